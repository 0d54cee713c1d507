//! Carries out a plan: steps overlap wherever none waits for another, and none is ever repeated.

use std::{cmp::Reverse, collections::BinaryHeap, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use tokio_util::sync::CancellationToken;

use super::{
    Cause, Plan,
    action::{Action, Sent},
    journal::Journal,
    plan::Step,
};
use crate::reactive_resume::{Client, Generation, NewApplication, ServerError};

/// After Ctrl-C, how long writes under way get to tell us their ids.
const GRACE: Duration = Duration::from_secs(3);

/// Stops at the first failure, once the writes under way have ended.
pub(super) async fn execute(
    plan: &Plan<'_>,
    client: &Client,
    generation: Generation,
    journal: &mut Journal,
    stop: &CancellationToken,
    on_write: &dyn Fn(),
) -> Result<(), Cause> {
    let mut waiting_for = vec![0; plan.writes()];
    let mut unlocks = vec![Vec::new(); plan.writes()];
    for (number, step) in plan.steps.iter().enumerate() {
        for &earlier in step
            .after
            .iter()
            .filter(|earlier| !journal.is_done(**earlier))
        {
            waiting_for[number] += 1;
            unlocks[earlier].push(number);
        }
    }
    let mut ready: BinaryHeap<_> = (0..plan.writes())
        .filter(|step| waiting_for[*step] == 0 && !journal.is_done(*step))
        .map(Reverse)
        .collect();
    let (mut under_way, mut failure) = (FuturesUnordered::new(), None);
    let mut patience = std::pin::pin!(async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    });

    loop {
        while failure.is_none() && !stop.is_cancelled() && under_way.len() < client.concurrency {
            let Some(Reverse(number)) = ready.pop() else {
                break;
            };
            match journal.sending(number) {
                Ok(()) => {
                    let (step, ids) = (&plan.steps[number], Ids::of(&plan.steps[number], journal));
                    let dated_late = generation == Generation::V5
                        && number <= step.record + 1
                        && plan.moves_on_first_day(step.record);
                    under_way.push(async move {
                        (
                            number,
                            perform(client, generation, &step.action, ids, dated_late).await,
                        )
                    });
                }
                Err(error) => failure = Some(Cause::Journal(error)),
            }
        }
        let finished = tokio::select! {
            finished = under_way.next() => finished,
            () = &mut patience => None,
        };
        match finished {
            Some((number, Ok(id))) => {
                failure = failure.or(journal.done(number, id).err().map(Cause::Journal));
                on_write();
                for &next in &unlocks[number] {
                    waiting_for[next] -= 1;
                    ready.extend((waiting_for[next] == 0).then_some(Reverse(next)));
                }
            }
            Some((number, Err(error))) => {
                failure = failure.or(Some(Cause::Write {
                    step: number,
                    description: plan.describe(number),
                    error,
                }))
            }
            None => break,
        }
    }
    failure
        .or((journal.finished() < plan.writes()).then_some(Cause::Interrupted))
        .map_or(Ok(()), Err)
}

/// The server's ids of the records that a step names.
struct Ids {
    record: String,
    resume: Option<String>,
    letter: Option<String>,
}

impl Ids {
    fn of(step: &Step, journal: &Journal) -> Self {
        let (resume, letter) = match step.action {
            Action::CreateLetter { resume, .. } => (resume, None),
            Action::CreateApplication { resume, letter, .. } => (resume, letter),
            _ => (None, None),
        };
        let id = |step: Option<usize>| journal.id(step?).map(str::to_owned);
        Self {
            record: id(Some(step.record)).unwrap_or_default(),
            resume: id(resume),
            letter: id(letter),
        }
    }
}

/// Returns the id of the record created, if any.
async fn perform(
    client: &Client,
    generation: Generation,
    action: &Action<'_>,
    ids: Ids,
    dated_late: bool,
) -> Result<Option<String>, ServerError> {
    let id = &ids.record;
    let resume = ids.resume.as_deref();
    match *action {
        Action::CreateResume {
            name,
            slug,
            ref tags,
        } => return client.create_resume(name, slug, tags).await.map(Some),
        Action::CreateLetter {
            name,
            content: Sent(content),
            ..
        } => {
            return client.create_letter(name, content, resume).await.map(Some);
        }
        Action::CreateApplication {
            details: Sent(record),
            stage,
            closed_reason,
            ..
        } => {
            let new = NewApplication {
                record,
                first_stage: stage.with_reason(closed_reason),
                undated: dated_late,
                resume,
                letter: ids.letter.as_deref(),
            };
            return client.create_application(new).await.map(Some);
        }
        Action::FillResume {
            content: Sent(content),
        } => client.fill_resume(id, content, generation).await?,
        Action::EditLetter {
            content: Sent(content),
        } => client.edit_letter(id, content).await?,
        Action::SaveVersion { of, name } => client.save_version(of, id, name).await?,
        Action::EnterStage {
            stage,
            closed_reason,
        } => {
            client
                .enter_stage(id, stage.with_reason(closed_reason), dated_late)
                .await?
        }
        Action::AddInterview {
            interview: Sent(interview),
        } => client.add_interview(id, interview).await?,
        Action::AddNote { note: Sent(note) } => client.add_note(id, note).await?,
    }
    Ok(None)
}
