//! Why seeding was refused or stopped, and what it left on the server.

use std::path::PathBuf;

use super::{
    Plan,
    journal::{Journal, State},
};
use crate::{
    diagnostic::bullets,
    files::FileError,
    fixture::Suite,
    reactive_resume::{Census, Generation, Server, ServerError},
};

/// Why seeding did not finish. With all but `Stopped`, nothing was written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum SeedError {
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(
        "the account is not empty: it holds {0}. Seeding deletes nothing; --new-account makes an empty one"
    )]
    NotEmpty(Census),
    #[error("the key cannot write; set MCP_EVALUATION_API_KEY to a key with full access")]
    ReadOnlyKey,
    #[error("{} exists. If it is the journal of a run that did not finish, add --resume to go on with it; to start afresh on an empty account, name a new file with --journal", .0.display())]
    JournalExists(PathBuf),
    #[error(transparent)]
    Journal(FileError),
    #[error(
        "{0}; a new account is noted there before it is made, so run this in a directory that you can write to"
    )]
    Note(FileError),
    #[error("cannot resume: {0}, or delete the journal and start again on an empty account")]
    CannotResume(String),
    #[error("interrupted")]
    Interrupted,
    #[error("{}", .0.cause)]
    Stopped(Box<Stopped>),
}

/// Why a server's version cannot store a suite.
#[derive(Debug, thiserror::Error)]
pub enum Unsupported {
    /// The features that the suite needs and 5.2 lacks.
    #[error("Reactive Resume 5.2 cannot store all of this suite, and would drop some of it without an error. It lacks:\n{}Use version 6, or a suite made by `resume-eval synthesize DIR --server 5.2`", bullets(.0))]
    Lacks(Vec<String>),
    /// The places where the suite goes past a limit of 6.1, each with its cure.
    #[error("Reactive Resume 6.1 would refuse part of this suite:\n{}Version 6.0 stores it as it is", bullets(.0))]
    OverLimits(Vec<String>),
}

impl Unsupported {
    /// Refuses a suite that this server, by its version, cannot hold.
    pub fn check(suite: &Suite, server: &Server) -> Result<(), Self> {
        if server.generation == Generation::V5 {
            let missing = suite.needs_beyond_5_2();
            if !missing.is_empty() {
                return Err(Self::Lacks(missing));
            }
        } else if server.is_at_least_6_1() {
            let faults = suite.beyond_limits_of_6_1();
            if !faults.is_empty() {
                return Err(Self::OverLimits(faults));
            }
        }
        Ok(())
    }
}

/// A run that began to write and did not finish. Nothing was deleted.
#[derive(Debug)]
pub struct Stopped {
    /// What ended it.
    pub cause: Cause,
    /// How many of the plan's writes are done.
    pub done: usize,
    /// Each record created, with its id.
    pub created: Vec<(String, String)>,
    /// Writes that went out and may or may not have been applied.
    pub in_doubt: Vec<String>,
}

/// What ended a run.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Cause {
    #[error("step {step} failed, {description}: {error}")]
    Write {
        step: usize,
        description: String,
        error: ServerError,
    },
    #[error("a batch of {steps} steps failed: {error}")]
    Batch { steps: usize, error: ServerError },
    #[error("all is written, but it could not be read back: {0}")]
    ReadBack(ServerError),
    #[error(transparent)]
    Journal(FileError),
    #[error("interrupted")]
    Interrupted,
}

impl Cause {
    /// Whether this is a failure of that step which surely left the server unchanged.
    fn rules_out(&self, number: usize) -> bool {
        match self {
            Self::Write { step, error, .. } => *step == number && !error.leaves_doubt(),
            _ => false,
        }
    }
}

impl Stopped {
    /// The error for a run that ended early, with what the journal knows of its writes.
    pub(super) fn by(cause: Cause, plan: &Plan, journal: &Journal) -> SeedError {
        let mut created = Vec::new();
        let mut in_doubt = Vec::new();
        for step in 0..plan.writes() {
            if let Some(id) = journal.id(step) {
                created.push((plan.subject(step), id.to_owned()));
            }
            if journal.states[step] == State::Sent && !cause.rules_out(step) {
                in_doubt.push(format!("step {step}, {}", plan.describe(step)));
            }
        }
        SeedError::Stopped(Box::new(Self {
            cause,
            done: journal.finished(),
            created,
            in_doubt,
        }))
    }
}
