//! Which attempts are made, in what order, and when to give up on the rest.

use std::collections::HashSet;

use futures::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use super::{
    Ending, Run,
    agent::Halt,
    log::At,
    resume::{Agreed, Note},
};

/// After this many outages in a row, and at least one for each attempt under way, more tries only cost tokens.
const MOST_OUTAGES: usize = 8;

/// The attempts that `earlier` has not finished.
pub(super) fn pending(tasks: usize, agreed: &Agreed, earlier: Option<&Run>) -> Vec<At> {
    // Those that passed go too: to repeat only the failures would raise the score.
    let repeats_redacted = agreed.notes.contains(&Note::FewerSecrets);
    let mut finished = HashSet::new();
    for attempt in earlier.iter().flat_map(|run| &run.attempts) {
        if attempt.is_finished() && !(repeats_redacted && attempt.saw_redaction()) {
            finished.insert((attempt.task, attempt.trial));
        }
    }
    // Trials go one after another, so that a stopped run covers every task.
    let mut pending = Vec::new();
    for trial in 0..agreed.settings.trials {
        for task in 0..tasks {
            if !finished.contains(&(task, trial)) {
                pending.push((task, trial));
            }
        }
    }
    pending
}

/// Runs `attempt` on each job, `concurrency` at a time, until all have ended or the run must stop.
pub(crate) async fn drive<Job>(
    jobs: Vec<Job>,
    concurrency: usize,
    stop: &CancellationToken,
    attempt: impl AsyncFn(Job) -> Result<Ending, Halt>,
) -> Result<(), Halt> {
    let mut endings = stream::iter(jobs)
        .map(|job| attempt(job))
        .buffer_unordered(concurrency);
    let mut outages = 0;
    loop {
        let Some(next) = stop.run_until_cancelled(endings.next()).await else {
            return Err(Halt("interrupted".into()));
        };
        let Some(ending) = next else {
            return Ok(());
        };
        let Ending::Unfinished(cause) = ending? else {
            outages = 0;
            continue;
        };
        outages += 1;
        if outages >= MOST_OUTAGES.max(concurrency) {
            return Err(Halt(format!(
                "{outages} attempts in a row could not finish: {cause}"
            )));
        }
    }
}
