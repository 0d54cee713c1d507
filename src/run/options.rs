//! How a caller steers a run, and hears of its progress.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::{Directory, Ending, MOST_TRIALS, Note, RunError, agent::Limits};
use crate::{Key, model::USUAL_REQUEST_TIME};

const MOST_TURNS: usize = 10_000;
const MOST_CONCURRENCY: usize = 512;

/// How to run. A resumed run takes `trials`, `max_turns` and the provider's reply limit from its log where they are
/// `None`, and refuses other values.
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// Where the log is kept.
    pub directory: Directory,
    /// Go on with the run that is there: retry what is unfinished, and repeat nothing else.
    pub resume: bool,
    /// Attempts at each task; 1 by default.
    pub trials: Option<u32>,
    /// Model requests in one attempt. By default 20 for a question, and a scenario's own or else 10.
    pub max_turns: Option<u32>,
    /// The model's own time in one attempt, without tools, pauses and failed requests. By default 600 s for a
    /// question, and a scenario's own or else 120 s.
    pub timeout: Option<Duration>,
    /// After this long a request to the model counts as hung, and is sent again. By default twice `timeout`, but no
    /// more than 600 s unless `timeout` is.
    pub request_timeout: Option<Duration>,
    /// Attempts at once. By default 16, or 1 if they may write to a shared server.
    pub concurrency: Option<usize>,
    /// Stops the run once this many tokens are spent. Requests under way may go over.
    pub token_budget: Option<u64>,
    /// Redacted from the log and from tool results, as the provider's key and the server's headers always are.
    pub secrets: Vec<Key>,
    /// Stops the run when cancelled. What has finished is kept, and the run can be resumed.
    pub stop: CancellationToken,
    /// Told of each step as it happens.
    pub progress: Option<&'a dyn Fn(Progress)>,
}

/// A step of a run. `task` is a task's id; trials and turns count from 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Progress<'a> {
    /// Something that differs on resuming, and does not stop it.
    Note(&'a Note),
    /// The log is open, and `pending` attempts are to be made.
    Began { pending: usize },
    /// A request goes to the model.
    Asking {
        task: &'a str,
        trial: u32,
        turn: usize,
    },
    /// A tool is called. `id` is the provider's for the call.
    Calling {
        task: &'a str,
        trial: u32,
        tool: &'a str,
        id: &'a str,
    },
    /// A request to the model or the server hung or broke off, and is sent again.
    Retrying {
        task: &'a str,
        trial: u32,
        cause: &'a str,
    },
    /// An attempt has ended.
    Ended {
        task: &'a str,
        trial: u32,
        ending: &'a Ending,
    },
}

impl Options<'_> {
    /// Refuses values with which a run would hang, or write a log that cannot be read.
    pub(crate) fn check(&self) -> Result<(), RunError> {
        let trials = self.trials.map(|trials| trials as usize);
        let max_turns = self.max_turns.map(|turns| turns as usize);
        check_range("trials", trials, MOST_TRIALS as usize)?;
        check_range("max_turns", max_turns, MOST_TURNS)?;
        check_range("concurrency", self.concurrency, MOST_CONCURRENCY)
    }

    /// The limits of an attempt that has these turns and this much time.
    pub(crate) fn limits(&self, turns: u32, time: Duration) -> Limits {
        // A reply that comes after the time limit shows a slow model, which has failed. Only silence is retried.
        let patience = time.saturating_mul(2).min(time.max(USUAL_REQUEST_TIME));
        Limits {
            turns,
            time,
            request_time: self.request_timeout.unwrap_or(patience),
        }
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(listener) = self.progress {
            listener(progress);
        }
    }
}

fn check_range(name: &'static str, value: Option<usize>, most: usize) -> Result<(), RunError> {
    match value {
        Some(value) if value == 0 || value > most => Err(RunError::OutOfRange { name, most }),
        _ => Ok(()),
    }
}
