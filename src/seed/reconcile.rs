//! Before a resumed run writes: settles each write whose reply was lost, and checks that the journal
//! explains the account. It reads the lists only, since a key's quota may be what stopped the last run.

use std::collections::{HashMap, HashSet};

use super::{
    Plan, SeedError,
    journal::{Journal, State},
    plan::Action,
};
use crate::{
    account::{Account, Application},
    diagnostic::{counted, listed},
    reactive_resume::{Client, Generation, ReadOptions, Reader},
};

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
    let live = reader.listing().await?.into_outline();
    let applications: HashMap<_, _> = live
        .applications
        .iter()
        .map(|it| (it.id.as_str(), it))
        .collect();

    let mut settled = Vec::new();
    for number in (0..plan.writes()).filter(|step| journal.states[*step] == State::Sent) {
        let step = &plan.steps[number];
        let id = journal.id(step.record).unwrap_or_default();
        let application = applications.get(id);
        let applied = match step.action {
            Action::CreateResume { name, .. } => live
                .resumes
                .iter()
                .find(|it| it.name == name)
                .map(|it| Some(it.id.clone())),
            Action::CreateLetter { name, .. } => live
                .letters
                .iter()
                .find(|it| it.name == name)
                .map(|it| Some(it.id.clone())),
            Action::CreateApplication { details, .. } => live
                .applications
                .iter()
                .find(|it| it.details.company == details.company && it.details.role == details.role)
                .map(|it| Some(it.id.clone())),
            Action::FillResume { content } => (live.resumes.iter().any(|it| it.id == id)
                && reader.resume(id).await? == *content)
                .then_some(None),
            Action::EditLetter { content } => live
                .letters
                .iter()
                .any(|it| it.id == id && *it.current == *content)
                .then_some(None),
            Action::SaveVersion { of, name } => reader
                .version_names(of, id)
                .await?
                .iter()
                .any(|(_, saved)| saved == name)
                .then_some(None),
            // If only its date is still missing, as can happen on 5.2, entering it again sets that and adds nothing.
            Action::EnterStage { stage, .. }
                if number == step.record + 1 && plan.moves_on_first_day(step.record) =>
            {
                application
                    .is_some_and(|it| {
                        it.stage == stage.stage
                            && it.stages.iter().all(|entry| entry.date == stage.date)
                    })
                    .then_some(None)
            }
            Action::EnterStage { stage, .. } => application
                .is_some_and(|it| {
                    it.stage == stage.stage
                        && it.stages.iter().all(|entry| entry.date <= stage.date)
                        && it
                            .stages
                            .iter()
                            .any(|entry| entry.stage == stage.stage && entry.date == stage.date)
                })
                .then_some(None),
            Action::AddInterview { interview } => application
                .is_some_and(|it| it.interviews.contains(interview))
                .then_some(None),
            Action::AddNote { note } => application
                .is_some_and(|it| it.notes.contains(note))
                .then_some(None),
        };
        settled.extend(applied.map(|id| (number, id)));
    }

    // The file is amended only once the account is known to be ours.
    for (step, id) in &settled {
        journal.states[*step] = State::Done(id.clone());
    }
    let strangers = unexplained(plan, journal, &live, &applications);
    if !strangers.is_empty() {
        return Err(SeedError::CannotResume(format!(
            "the journal does not explain the account: {}; undo that",
            listed(strangers, 10)
        )));
    }
    settled
        .into_iter()
        .try_for_each(|(step, id)| journal.done(step, id))
        .map_err(SeedError::Journal)
}

fn unexplained(
    plan: &Plan,
    journal: &Journal,
    live: &Account,
    applications: &HashMap<&str, &Application>,
) -> Vec<String> {
    let resumes = live
        .resumes
        .iter()
        .map(|it| (it.id.as_str(), format!("resume {:?}", it.name)));
    let letters = live
        .letters
        .iter()
        .map(|it| (it.id.as_str(), format!("letter {:?}", it.name)));
    let records: Vec<_> = resumes
        .chain(letters)
        .chain(live.applications.iter().map(|it| {
            (
                it.id.as_str(),
                format!("application {:?}", it.details.label()),
            )
        }))
        .collect();
    let live_ids: HashSet<_> = records.iter().map(|(id, _)| *id).collect();
    let created: HashMap<_, _> = (0..plan.writes())
        .filter_map(|step| Some((journal.id(step)?, step)))
        .collect();

    // Each write to an application adds one entry to its timeline.
    let mut entries = vec![0..=0; plan.writes()];
    for (number, step) in plan.steps.iter().enumerate() {
        let (least, most) = entries[step.record].clone().into_inner();
        let undated_stage = journal.states[number] == State::Sent
            && matches!(step.action, Action::EnterStage { .. });
        entries[step.record] = least + usize::from(journal.is_done(number))
            ..=most + usize::from(journal.is_done(number) || undated_stage);
    }

    let mut found = Vec::new();
    for (id, name) in &records {
        let timeline = applications
            .get(id)
            .map(|it| it.stages.len() + it.interviews.len() + it.notes.len() + it.extras.len());
        match created.get(id) {
            None => found.push(format!("{name} is extra")),
            Some(step) if plan.subject(*step) != *name => {
                found.push(format!("{} is now {name}", plan.subject(*step)))
            }
            Some(step) if timeline.is_some_and(|count| !entries[*step].contains(&count)) => {
                found.push(format!("the timeline of {name} has changed"))
            }
            Some(_) => {}
        }
    }
    found.extend(
        (0..plan.writes())
            .filter(|step| journal.id(*step).is_some_and(|id| !live_ids.contains(id)))
            .map(|step| format!("{} is gone", plan.subject(step))),
    );
    found.extend(
        (live.trash > 0).then(|| format!("Trash holds {}", counted(live.trash, "document"))),
    );
    found
}
