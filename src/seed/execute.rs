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
    on_write: &mut dyn FnMut(),
) -> Result<(), Cause> {
    let mut queue = StepQueue::new(plan, journal);
    let mut under_way = FuturesUnordered::new();
    // Only the first failure is kept.
    let mut failure = None;
    let mut grace_over = std::pin::pin!(async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    });

    loop {
        while failure.is_none() && !stop.is_cancelled() && under_way.len() < client.concurrency {
            let Some(number) = queue.pop_ready() else {
                break;
            };
            if let Err(error) = journal.sending(number) {
                failure = Some(Cause::Journal(error));
                break;
            }
            let step = &plan.steps[number];
            let ids = Ids::of(step, journal);
            let dated_late = is_dated_late(plan, number, generation);
            under_way.push(async move {
                let result = perform(client, generation, &step.action, ids, dated_late).await;
                (number, result)
            });
        }

        let finished = tokio::select! {
            finished = under_way.next() => finished,
            () = &mut grace_over => None,
        };
        // Either nothing is under way, or we have stopped waiting for it.
        let Some((number, result)) = finished else {
            break;
        };
        match result {
            Ok(id) => {
                if let Err(error) = journal.done(number, id) {
                    failure.get_or_insert(Cause::Journal(error));
                }
                on_write();
                queue.finish(number);
            }
            Err(error) => {
                failure.get_or_insert(Cause::Write {
                    step: number,
                    description: plan.describe(number),
                    error,
                });
            }
        }
    }

    match failure {
        Some(cause) => Err(cause),
        None if journal.finished() < plan.writes() => Err(Cause::Interrupted),
        None => Ok(()),
    }
}

/// The steps still to send. A step is ready once all that it waits for are done.
struct StepQueue {
    /// For each step, how many unfinished steps it waits for.
    waiting_for: Vec<usize>,
    /// For each step, the steps that wait for it.
    dependents: Vec<Vec<usize>>,
    /// Reversed, so that the step earliest in the plan comes out first.
    ready: BinaryHeap<Reverse<usize>>,
}

impl StepQueue {
    /// Leaves out the steps that an earlier run finished.
    fn new(plan: &Plan, journal: &Journal) -> Self {
        let mut queue = Self {
            waiting_for: vec![0; plan.writes()],
            dependents: vec![Vec::new(); plan.writes()],
            ready: BinaryHeap::new(),
        };
        for (number, step) in plan.steps.iter().enumerate() {
            for &earlier in &step.after {
                if !journal.is_done(earlier) {
                    queue.waiting_for[number] += 1;
                    queue.dependents[earlier].push(number);
                }
            }
            if queue.waiting_for[number] == 0 && !journal.is_done(number) {
                queue.ready.push(Reverse(number));
            }
        }
        queue
    }

    fn pop_ready(&mut self) -> Option<usize> {
        let Reverse(number) = self.ready.pop()?;
        Some(number)
    }

    /// Makes ready the steps that waited only for this one.
    fn finish(&mut self, number: usize) {
        for &dependent in &self.dependents[number] {
            self.waiting_for[dependent] -= 1;
            if self.waiting_for[dependent] == 0 {
                self.ready.push(Reverse(dependent));
            }
        }
    }
}

/// Whether a step creates an application undated, or is the next one, which supplies the date.
/// [`Plan::moves_on_first_day`] says why 5.2 needs that.
fn is_dated_late(plan: &Plan, number: usize, generation: Generation) -> bool {
    let create_step = plan.steps[number].record;
    generation == Generation::V5
        && number <= create_step + 1
        && plan.moves_on_first_day(create_step)
}

/// The server's ids of the records that a step names.
struct Ids {
    /// Empty for a step that creates its record, which has no id yet.
    record: String,
    resume: Option<String>,
    letter: Option<String>,
}

impl Ids {
    fn of(step: &Step, journal: &Journal) -> Self {
        let resume_step = match step.action {
            Action::CreateLetter { resume, .. } | Action::CreateApplication { resume, .. } => {
                resume
            }
            _ => None,
        };
        let letter_step = match step.action {
            Action::CreateApplication { letter, .. } => letter,
            _ => None,
        };
        Self {
            record: id_created_by(Some(step.record), journal).unwrap_or_default(),
            resume: id_created_by(resume_step, journal),
            letter: id_created_by(letter_step, journal),
        }
    }
}

fn id_created_by(step: Option<usize>, journal: &Journal) -> Option<String> {
    journal.id(step?).map(str::to_owned)
}

/// Sends one write. Returns the id of the record created, if any.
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
            let first_stage = stage.with_reason(closed_reason);
            let new = NewApplication {
                record,
                // The guards have refused a first stage that the server has no word for.
                first_stage: first_stage.in_words_of(generation).unwrap_or(first_stage),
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
        } => match stage.with_reason(closed_reason).in_words_of(generation) {
            Some(entry) => client.enter_stage(id, entry, dated_late).await?,
            None => client.archive(id).await?,
        },
        Action::AddInterview {
            interview: Sent(interview),
        } => client.add_interview(id, interview).await?,
        Action::AddNote { note: Sent(note) } => client.add_note(id, note).await?,
    }
    Ok(None)
}
