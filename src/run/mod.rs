//! A model at work on tasks through MCP tools: the providers, the loop and the log.

pub(crate) mod agent;
pub(crate) mod log;
pub(crate) mod probe;
pub(crate) mod record;
pub(crate) mod toolbox;

use futures::{StreamExt, stream};
use tokio_util::sync::CancellationToken;

use self::{agent::Halt, log::At};
pub use self::{
    log::Transcripts,
    record::{
        Attempt, Call, CallResult, CallStatus, Ending, Evidence, Grade, Judgement, Run, Score,
        Settings, Task, Turn, Usage, Violation,
    },
};

pub(crate) const MOST_TRIALS: u32 = 1_000;
/// After this many outages in a row, and at least one for each attempt under way, more tries only cost tokens.
const MOST_OUTAGES: usize = 8;

/// The Python evaluator's convention, so that answers compare.
pub(crate) const QUESTION_PROMPT: &str = "\
Answer the user's question from what the tools return. Do not guess, and do not ask the user anything.

End with a message that has these three parts, in this order:
<summary>The calls you made, and how the answer follows from them.</summary>
<feedback>What helped or hindered you in the tools' names, descriptions, arguments, results and errors, and what would improve them.</feedback>
<response>The answer.</response>

The response is compared with the expected answer character by character, so give only the value, in the format \
that the question asks for, with no explanation, quotes or final full stop. If the tools cannot give the answer, \
respond NOT_FOUND.";

/// The attempts that `earlier` has not finished. Trials go one after another, so that a stopped run covers every task.
pub(crate) fn pending(tasks: usize, trials: u32, earlier: Option<&Run>) -> Vec<At> {
    let finished: std::collections::HashSet<_> = earlier
        .iter()
        .flat_map(|run| &run.attempts)
        .filter(|it| it.is_finished())
        .map(|it| (it.task, it.trial))
        .collect();
    (0..trials)
        .flat_map(|trial| (0..tasks).map(move |task| (task, trial)))
        .filter(|at| !finished.contains(at))
        .collect()
}

/// Runs `attempt` on each, `concurrency` at a time. It gives back each attempt's ending.
pub(crate) async fn drive(
    pending: Vec<At>,
    concurrency: usize,
    stop: &CancellationToken,
    attempt: impl AsyncFn(At) -> Result<Ending, Halt>,
) -> Result<(), Halt> {
    let (mut endings, mut outages) = (
        stream::iter(pending)
            .map(|at| attempt(at))
            .buffer_unordered(concurrency),
        0,
    );
    while let Some(ending) = stop
        .run_until_cancelled(endings.next())
        .await
        .ok_or_else(|| Halt("interrupted".into()))?
    {
        match ending? {
            Ending::Unfinished(cause) if outages + 1 >= MOST_OUTAGES.max(concurrency) => {
                return Err(Halt(format!(
                    "{} attempts in a row could not finish: {cause}",
                    outages + 1
                )));
            }
            Ending::Unfinished(_) => outages += 1,
            _ => outages = 0,
        }
    }
    Ok(())
}
