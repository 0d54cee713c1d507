//! Why a run has no outcome.

use std::path::PathBuf;

use super::toolbox::MOST_OPENAI_TOOLS;
use crate::{FileError, McpError, diagnostic::listed, reactive_resume::GATEWAY};

const ALLOW_MORE: &str =
    "Allow tools by name with --allow-tool GLOB, or all of them with --allow-writes";

/// Why a run has no [`Outcome`](super::Outcome). With all but `ReadBack`, no tokens were spent.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// An option is outside its range.
    #[error("{name} must be from 1 to {most}")]
    OutOfRange {
        /// The option.
        name: &'static str,
        /// Its highest value.
        most: usize,
    },
    /// There is nothing to ask.
    #[error("there are no tasks to run")]
    NoTasks,
    /// It was stopped before it began.
    #[error("interrupted")]
    Interrupted,
    /// The server could not be reached, or did not list its tools.
    #[error("{server}: {source}")]
    Connect {
        /// The server's name.
        server: String,
        /// What went wrong.
        source: McpError,
    },
    /// A pattern of the policy matches no tool.
    #[error("{flag} `{pattern}` matches none of the server's tools; {help}")]
    NoSuchTool {
        /// The flag that gives such patterns.
        flag: &'static str,
        /// The pattern.
        pattern: String,
        /// The nearest name, or else some of the names.
        help: String,
    },
    /// None of these tools, which are all that the server lists, may be called.
    #[error("the server marks none of its tools read-only, or those are denied, so none would be run. It lists: {}. {ALLOW_MORE}", listed(.0, 10))]
    NoToolAllowed(Vec<String>),
    /// The questions need these tools, and cannot call them.
    #[error("the suite's questions need {}, which the server does not list or does not mark read-only, or which you denied. {ALLOW_MORE}", listed(.0, 10))]
    ToolsMissing(Vec<String>),
    /// The tools that are needed lie behind a gateway that may not be called.
    #[error(
        "the server offers tools that the questions need only through its gateway, which is not marked read-only. Add --allow-tool {GATEWAY}; with a read-only key it can still only read"
    )]
    BehindGateway,
    /// This many tools are more than the provider takes.
    #[error(
        "{0} tools would be offered, and the OpenAI API takes {MOST_OPENAI_TOOLS}; offer fewer with --deny-tool, or use --provider anthropic"
    )]
    TooManyTools(usize),
    /// The task with this id holds one of the run's secrets.
    #[error(
        "question {0} holds the value of a key, a --header-env or a --pass-env, which is redacted from all that a model sees; if it is no secret, pass it with --header or --env"
    )]
    SecretInTask(String),
    /// A new run was asked for in this directory, which has a log.
    #[error("{} holds a run already; add --resume to go on with it, or choose another --out", .0.display())]
    AlreadyExists(PathBuf),
    /// This directory holds no run of the kind that was to be resumed.
    #[error("there is nothing under {}/ to resume; name the run with --out", .0.display())]
    NothingToResume(PathBuf),
    /// The stored run differs in these ways from the one asked for.
    #[error("cannot resume, since the results would not compare: {}. Restore that, or start a new run", listed(.0, 10))]
    Changed(Vec<String>),
    /// The log could not be opened or begun.
    #[error(transparent)]
    Log(#[from] FileError),
    /// The provider refused a new run, or was never reached, for this cause. Its log has been removed.
    #[error("{0}\nNothing was spent.")]
    NeverAnswered(String),
    /// The run has ended, but its log could not be read.
    #[error(transparent)]
    ReadBack(FileError),
}
