//! A model at work on tasks through MCP tools: starting, stopping and resuming a run, and its log.
//!
//! [`ask`] puts [`Questions`] to a model, and [`scenario::run`](crate::scenario::run) gives it editing tasks. Both take
//! [`Options`] and write a log, which [`Run::open`] reads. A run's attempts share one thread, so its future is not
//! `Send`: await it, and do not spawn it.

pub(crate) mod agent;
mod ask;
pub(crate) mod calling;
mod connections;
mod directory;
mod error;
pub(crate) mod exchange;
mod fault;
mod format_1;
pub(crate) mod kept;
pub(crate) mod log;
pub(crate) mod offer;
mod options;
mod output_schema;
mod own_session;
mod questions;
mod reader;
pub(crate) mod record;
mod recovery;
mod resume;
pub(crate) mod schedule;
pub(crate) mod session;
pub(crate) mod toolbox;

pub use self::{
    ask::{ToolAccess, ask},
    directory::Directory,
    error::RunError,
    fault::{Fault, FaultKind},
    options::{Options, Progress},
    questions::Questions,
    reader::Transcripts,
    record::{
        Attempt, Call, CallResult, CallStatus, Choices, Ending, Evidence, Grade, Judgement, Kind,
        Run, Score, Settings, Task, Turn, Usage, Violation,
    },
    resume::Note,
    session::Outcome,
    toolbox::Policy,
};

/// The most attempts at one task.
pub const MOST_TRIALS: u32 = 1_000;
/// Attempts at once, unless [`Options::concurrency`] says otherwise.
pub const DEFAULT_CONCURRENCY: usize = 16;
