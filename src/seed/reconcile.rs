//! Before a resumed run writes: settles each write whose reply was lost, and checks that the journal
//! explains the account. It reads the lists only, since a key's quota may be what stopped the last run.

use std::collections::{HashMap, HashSet};

use super::{
    Plan, SeedError,
    action::{Action, Sent, StageEntry},
    journal::{Journal, State},
};
use crate::{
    diagnostic::{counted, listed},
    reactive_resume::{
        Client, Generation, ReadOptions, Reader, ServerError,
        schema::{APPLICATIONS, LETTERS, RESUMES},
    },
    record::{Record, Records, is_as_stated},
};

/// Together these hold every entry of an application's timeline.
const TIMELINE_LISTS: [&str; 4] = ["stages", "interviews", "notes", "other_activity"];

pub(super) async fn reconcile(
    plan: &Plan<'_>,
    client: &Client,
    generation: Generation,
    journal: &mut Journal,
) -> Result<(), SeedError> {
    let reader = Reader::new(
        client,
        ReadOptions::quickest(generation, client.concurrency),
    );
    let listing = reader.listing().await?;
    let trash = listing.trash;
    let live = listing.into_records();

    let ids = ids_by_name(&live);
    let mut settled = Vec::new();
    for (number, step) in plan.steps.iter().enumerate() {
        if journal.states[number] != State::Sent {
            continue;
        }
        if step.record == number {
            if let Some(&id) = ids.get(&plan.subject(number)) {
                settled.push((number, Some(id.to_owned())));
            }
        } else if was_applied(
            plan,
            number,
            journal.id(step.record).unwrap_or_default(),
            &live,
            &reader,
        )
        .await?
        {
            settled.push((number, None));
        }
    }

    // The file is amended only once the account is known to be ours.
    for (step, id) in &settled {
        journal.states[*step] = State::Done(id.clone());
    }
    let mut oddities = unexplained(plan, generation, journal, &live);
    for (count, noun) in [
        (trash.documents, "document"),
        (trash.applications, "application"),
    ] {
        if count > 0 {
            oddities.push(format!("Trash holds {}", counted(count, noun)));
        }
    }
    if !oddities.is_empty() {
        let cause = format!(
            "the journal does not explain the account: {}; undo that",
            listed(oddities, 10)
        );
        return Err(SeedError::CannotResume(cause));
    }
    for (step, id) in settled {
        journal.done(step, id).map_err(SeedError::Journal)?;
    }
    Ok(())
}

/// The id of each record, by what a plan calls it. A fixture's names are unique.
fn ids_by_name(live: &Records) -> HashMap<String, &str> {
    let mut ids = HashMap::new();
    for list in [RESUMES, LETTERS, APPLICATIONS] {
        for record in live.list(list) {
            ids.insert(name_of(record), record.id());
        }
    }
    ids
}

/// As [`Plan::subject`] gives it.
fn name_of(record: &Record) -> String {
    format!("{} {:?}", record.kind().name(), record.label())
}

/// Whether a write to the existing record `id` went through.
async fn was_applied(
    plan: &Plan<'_>,
    number: usize,
    id: &str,
    live: &Records,
    reader: &Reader<'_, Client>,
) -> Result<bool, ServerError> {
    let step = &plan.steps[number];
    Ok(match (&step.action, live.find(APPLICATIONS, id)) {
        (Action::FillResume { content }, _) => {
            live.find(RESUMES, id).is_some() && holds(&reader.resume(id).await?, *content)
        }
        (Action::EditLetter { content }, _) => live
            .find(LETTERS, id)
            .is_some_and(|letter| holds(letter, *content)),
        (Action::SaveVersion { of, name }, _) => reader
            .version_names(*of, id)
            .await?
            .iter()
            .any(|version| version.name == *name),
        (Action::EnterStage { .. }, Some(application))
            if application.get("archived") == Some(&true.into()) =>
        {
            step.action.archives_on_5_2()
        }
        (Action::EnterStage { stage, .. }, Some(application)) => {
            let dates_both = number == step.record + 1 && plan.moves_on_first_day(step.record);
            has_entered(application, *stage, dates_both)
        }
        (Action::AddInterview { interview }, Some(application)) => application
            .records("interviews")
            .into_iter()
            .any(|stored| holds(stored, *interview)),
        (Action::AddNote { note }, Some(application)) => application
            .records("notes")
            .into_iter()
            .any(|stored| holds(stored, *note)),
        _ => false,
    })
}

fn holds(stored: &Record, Sent(sent): Sent) -> bool {
    is_as_stated(sent, &Record::new(sent.kind()).with_values_of(stored))
}

/// If only its date is still missing, as can happen on 5.2, entering it again sets that and adds nothing.
fn has_entered(application: &Record, wanted: StageEntry, dates_both: bool) -> bool {
    let entries = StageEntry::all_of(application);
    let are_dated = entries
        .iter()
        .all(|entry| entry.date == wanted.date || (!dates_both && entry.date < wanted.date));
    application.text("stage") == wanted.stage && are_dated && entries.contains(&wanted)
}

fn unexplained(
    plan: &Plan,
    generation: Generation,
    journal: &Journal,
    live: &Records,
) -> Vec<String> {
    let mut creators = HashMap::new();
    // Each write to an application adds one entry to its timeline.
    let mut timeline_lengths = vec![0..=0; plan.writes()];
    for (number, step) in plan.steps.iter().enumerate() {
        creators.extend(journal.id(number).map(|id| (id, number)));
        if generation == Generation::V5 && step.action.archives_on_5_2() {
            continue;
        }
        let is_done = journal.is_done(number);
        let may_lack_date = journal.states[number] == State::Sent
            && matches!(step.action, Action::EnterStage { .. });
        let lengths = &mut timeline_lengths[step.record];
        *lengths = lengths.start() + usize::from(is_done)
            ..=lengths.end() + usize::from(is_done || may_lack_date);
    }

    let mut found = Vec::new();
    let mut live_ids = HashSet::new();
    for list in [RESUMES, LETTERS, APPLICATIONS] {
        for record in live.list(list) {
            live_ids.insert(record.id());
            let name = name_of(record);
            match creators.get(record.id()) {
                None => found.push(format!("{name} is extra")),
                Some(&step) if plan.subject(step) != name => {
                    found.push(format!("{} is now {name}", plan.subject(step)))
                }
                Some(&step)
                    if list == APPLICATIONS
                        && !timeline_lengths[step].contains(&timeline_length(record)) =>
                {
                    found.push(format!("the timeline of {name} has changed"));
                }
                Some(_) => {}
            }
        }
    }
    for step in 0..plan.writes() {
        if journal.id(step).is_some_and(|id| !live_ids.contains(id)) {
            found.push(format!("{} is gone", plan.subject(step)));
        }
    }
    found
}

fn timeline_length(application: &Record) -> usize {
    TIMELINE_LISTS
        .iter()
        .map(|list| application.items(list).len())
        .sum()
}
