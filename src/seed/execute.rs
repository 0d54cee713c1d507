//! Carries out a plan: steps overlap wherever none waits for another, and none is ever repeated.

use std::{collections::VecDeque, time::Duration};

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use tokio_util::sync::CancellationToken;

use super::{
    Cause, Plan,
    action::{Action, Sent},
    batch::Batch,
    journal::Journal,
    plan::Step,
    queue::StepQueue,
};
use crate::reactive_resume::{Activity, Client, Generation, NewApplication, ServerError};

/// After Ctrl-C, how long writes under way get to tell us their ids.
const GRACE: Duration = Duration::from_secs(3);

/// How far a request has brought a step.
pub(super) enum Done {
    /// With the new record's id, if the step creates one.
    Wholly(Option<String>),
    /// A batch has entered the stage as of today, which gave this timeline.
    ButForItsDate(Vec<Activity>),
}

/// Requests under way, for one step or for a batch.
type Sending<'a> = BoxFuture<'a, Result<Vec<(usize, Done)>, Cause>>;

struct Execution<'a> {
    plan: &'a Plan<'a>,
    client: &'a Client,
    generation: Generation,
    journal: &'a mut Journal,
    queue: StepQueue<'a>,
    /// The steps that a batch has left to be dated.
    undated: VecDeque<(usize, Vec<Activity>)>,
}

/// Stops at the first failure, once the writes under way have ended.
pub(super) async fn execute(
    plan: &Plan<'_>,
    client: &Client,
    generation: Generation,
    journal: &mut Journal,
    stop: &CancellationToken,
    on_write: &mut dyn FnMut(),
) -> Result<(), Cause> {
    let mut execution = Execution {
        plan,
        client,
        generation,
        queue: StepQueue::new(plan, generation, |step| journal.is_done(step)),
        journal,
        undated: VecDeque::new(),
    };
    let mut under_way = FuturesUnordered::new();
    // Only the first failure is kept.
    let mut failure = None;
    let mut grace_over = std::pin::pin!(async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    });

    loop {
        while failure.is_none() && !stop.is_cancelled() && under_way.len() < client.concurrency {
            match execution.start_next(under_way.is_empty()) {
                Ok(Some(sending)) => under_way.push(sending),
                Ok(None) => break,
                Err(cause) => failure = Some(cause),
            }
        }

        let finished = tokio::select! {
            finished = under_way.next() => finished,
            () = &mut grace_over => None,
        };
        // With none, either nothing is under way or we have stopped waiting for it.
        let Some(result) = finished else {
            break;
        };
        if let Err(cause) = result.and_then(|steps| execution.record(steps, on_write)) {
            failure.get_or_insert(cause);
        }
    }

    match failure {
        Some(cause) => Err(cause),
        None if execution.journal.finished() < plan.writes() => Err(Cause::Interrupted),
        None => Ok(()),
    }
}

impl<'a> Execution<'a> {
    /// `is_idle` says that nothing is under way, so that a batch can grow no larger.
    fn start_next(&mut self, is_idle: bool) -> Result<Option<Sending<'a>>, Cause> {
        if let Some((number, timeline)) = self.undated.pop_front() {
            return Ok(Some(self.send_step(number, Some(timeline))));
        }
        let mut ready = self.queue.pop_ready();
        if ready.is_none() && is_idle {
            if let Some(steps) = self.queue.release_batch() {
                for &number in &steps {
                    self.journal.sending(number).map_err(Cause::Journal)?;
                }
                return Ok(Some(self.send_batch(steps)));
            }
            ready = self.queue.pop_ready();
        }
        let Some(number) = ready else {
            return Ok(None);
        };
        self.journal.sending(number).map_err(Cause::Journal)?;
        Ok(Some(self.send_step(number, None)))
    }

    /// With a `timeline`, only the step's date is left to send.
    fn send_step(&self, number: usize, timeline: Option<Vec<Activity>>) -> Sending<'a> {
        let Self {
            plan,
            client,
            generation,
            ..
        } = *self;
        let action = &plan.steps[number].action;
        let ids = Ids::of(&plan.steps[number], self.journal);
        let dated_late = is_dated_late(plan, number, generation);
        Box::pin(async move {
            if generation == Generation::V5 && plan.steps[number].is_overwritten {
                return Ok(vec![(number, Done::Wholly(None))]);
            }
            let result = match timeline.zip(action.stage_move(generation)) {
                Some((timeline, entry)) => {
                    let dating = client.date_stage(&ids.record, timeline, entry, dated_late);
                    dating.await.map(|()| None)
                }
                None => perform(client, generation, action, ids, dated_late).await,
            };
            match result {
                Ok(id) => Ok(vec![(number, Done::Wholly(id))]),
                Err(error) => Err(Cause::Write {
                    step: number,
                    description: plan.describe(number),
                    error,
                }),
            }
        })
    }

    fn send_batch(&self, steps: Vec<usize>) -> Sending<'a> {
        let Self { plan, client, .. } = *self;
        let batch = Batch::new(plan, &steps, |number| {
            Ids::of(&plan.steps[number], self.journal)
        });
        Box::pin(async move {
            batch
                .send(plan, client)
                .await
                .map_err(|error| Cause::Batch {
                    steps: steps.len(),
                    error,
                })
        })
    }

    /// Takes note of every step, even if the journal's file cannot be told of one.
    fn record(
        &mut self,
        steps: Vec<(usize, Done)>,
        on_write: &mut dyn FnMut(),
    ) -> Result<(), Cause> {
        let mut journalled = Ok(());
        for (number, done) in steps {
            match done {
                Done::ButForItsDate(timeline) => self.undated.push_back((number, timeline)),
                Done::Wholly(id) => {
                    journalled = journalled.and(self.journal.done(number, id));
                    on_write();
                    self.queue.finish(number);
                }
            }
        }
        journalled.map_err(Cause::Journal)
    }
}

/// Whether a step creates an application undated, or is the next one, which supplies the date.
/// [`Plan::moves_on_first_day`] says why 5.2 needs that.
pub(super) fn is_dated_late(plan: &Plan, number: usize, generation: Generation) -> bool {
    let create_step = plan.steps[number].record;
    generation == Generation::V5
        && number <= create_step + 1
        && plan.moves_on_first_day(create_step)
}

/// The server's ids of the records that a step names.
#[derive(Default)]
pub(super) struct Ids {
    /// Empty for a step that creates its record, which has no id yet.
    pub record: String,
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

    /// `None` for any other action than the creation of an application.
    pub fn new_application<'a>(
        &'a self,
        action: &Action<'a>,
        generation: Generation,
        undated: bool,
    ) -> Option<NewApplication<'a>> {
        let Action::CreateApplication {
            details: Sent(record),
            ..
        } = *action
        else {
            return None;
        };
        Some(NewApplication {
            record,
            // The guards refuse a first stage that the server has no word for.
            first_stage: action.stage_move(generation)?,
            undated,
            resume: self.resume.as_deref(),
            letter: self.letter.as_deref(),
        })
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
        Action::CreateApplication { .. } => {
            let new = ids.new_application(action, generation, dated_late);
            let new = new.expect("the guards have passed it");
            return client.create_application(&new).await.map(Some);
        }
        Action::FillResume {
            content: Sent(content),
        } => client.fill_resume(id, content, generation).await?,
        Action::EditLetter {
            content: Sent(content),
        } => client.edit_letter(id, content).await?,
        Action::SaveVersion { of, name } => client.save_version(of, id, name).await?,
        Action::EnterStage { .. } => match action.stage_move(generation) {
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
