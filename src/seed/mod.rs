//! Writing a suite's account to a local server, and proving that it arrived.

mod action;
mod execute;
mod journal;
mod plan;
mod proof;
mod reconcile;
mod sandbox;
mod schedule;
mod semantics;
mod verify;
mod world;

use std::path::{Path, PathBuf};

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use self::journal::{Journal, State};
pub use self::{
    plan::Plan,
    proof::{Drift, LiveAnswer, Proof},
    sandbox::{SandboxError, ServedSandbox, sandbox, sandbox_with_progress},
    semantics::ReactiveResume,
    verify::{Route, default_page_size, verify},
    world::{SandboxInstance, SandboxWorld},
};
use crate::{
    files::FileError,
    fixture::Suite,
    reactive_resume::{Census, Client, Generation, ReadOptions, Reader, Server, ServerError},
};

/// How to seed.
#[derive(Default)]
pub struct Options<'a> {
    /// Where to keep the journal. Without one a stopped run cannot be resumed.
    pub journal: Option<&'a Path>,
    /// Go on from the journal.
    pub resume: bool,
    /// Stops the run when cancelled.
    pub stop: CancellationToken,
    /// Told how many writes are done: once at the start, then after each.
    pub progress: Option<&'a dyn Fn(usize)>,
}

/// A run whose writes all went through.
#[derive(Debug, Serialize)]
pub struct Seeded {
    /// What was written to.
    pub server: Server,
    /// How many writes this run made.
    pub writes: usize,
    /// What reading back showed.
    #[serde(flatten)]
    pub proof: Proof,
}

/// Why seeding did not finish. With all but `Stopped`, nothing was written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum SeedError {
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(
        "the account is not empty: it holds {0}. Use a new account made for evaluation; resume-eval never deletes anything"
    )]
    NotEmpty(Census),
    #[error("the key cannot write; set MCP_EVALUATION_API_KEY to a key with full access")]
    ReadOnlyKey,
    #[error("{} exists. If it is the journal of a run that did not finish, add --resume to go on with it; to start afresh on an empty account, name a new file with --journal", .0.display())]
    JournalExists(PathBuf),
    #[error(transparent)]
    Journal(FileError),
    #[error("cannot resume: {0}, or delete the journal and start again on an empty account")]
    CannotResume(String),
    #[error("interrupted")]
    Interrupted,
    #[error("{}", .0.cause)]
    Stopped(Box<Stopped>),
}

/// The features that a suite needs and a server lacks.
#[derive(Debug, thiserror::Error)]
#[error("Reactive Resume 5.2 cannot store all of this suite, and would drop some of it without an error. It lacks:\n  - {}\nUse version 6, or a suite made by `resume-eval synthesize DIR --server 5.2`", .0.join("\n  - "))]
pub struct Unsupported(pub Vec<String>);

impl Unsupported {
    /// Refuses a suite that a server of this generation cannot hold.
    pub fn check(suite: &Suite, generation: Generation) -> Result<(), Self> {
        let missing = if generation == Generation::V5 {
            suite.needs_beyond_5_2()
        } else {
            Vec::new()
        };
        if missing.is_empty() {
            Ok(())
        } else {
            Err(Self(missing))
        }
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
    #[error("all is written, but it could not be read back: {0}")]
    ReadBack(ServerError),
    #[error(transparent)]
    Journal(FileError),
    #[error("interrupted")]
    Interrupted,
}

/// Runs the guards, executes the plan, reads the account back, and removes the journal if all agrees.
pub async fn seed(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: Options<'_>,
) -> Result<Seeded, SeedError> {
    let (server, journal, writes) = write(suite, plan, client, &options).await?;
    let reader = Reader::new(
        client,
        ReadOptions::quickest(server.generation, client.concurrency),
    );
    let read = options.stop.run_until_cancelled(reader.account()).await;
    let live = read
        .map_or(Err(Cause::Interrupted), |read| {
            read.map_err(Cause::ReadBack)
        })
        .map_err(|cause| Stopped::by(cause, plan, &journal))?;
    let proof = Proof::new(suite, &live, server.generation, reader.remarks.take());
    drop(journal);
    if let Some(path) = options.journal.filter(|_| proof.holds()) {
        // The account is right whether or not this works.
        std::fs::remove_file(path).ok();
    }
    Ok(Seeded {
        server,
        writes,
        proof,
    })
}

/// Seeds without reading back, for a sandbox that is about to be read anyway.
async fn fill(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: Options<'_>,
) -> Result<(), SeedError> {
    write(suite, plan, client, &options).await.map(drop)
}

/// Also returns how many writes were made.
async fn write(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: &Options<'_>,
) -> Result<(Server, Journal, usize), SeedError> {
    let (server, mut journal) = options
        .stop
        .run_until_cancelled(guard(suite, plan, client, options))
        .await
        .ok_or(SeedError::Interrupted)??;
    let done_before = journal.finished();
    let done = std::cell::Cell::new(done_before);
    let report = || {
        options
            .progress
            .iter()
            .for_each(|progress| progress(done.replace(done.get() + 1)))
    };
    report();
    execute::execute(
        plan,
        client,
        server.generation,
        &mut journal,
        &options.stop,
        &report,
    )
    .await
    .map_err(|cause| Stopped::by(cause, plan, &journal))?;
    Ok((server, journal, plan.writes() - done_before))
}

/// Everything that must hold before the first write.
async fn guard(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: &Options<'_>,
) -> Result<(Server, Journal), SeedError> {
    let mut earlier = match (options.journal.filter(|path| path.exists()), options.resume) {
        (Some(path), true) => Some(Journal::resume(path, plan, client.origin())?),
        (Some(path), false) => return Err(SeedError::JournalExists(path.to_owned())),
        (None, _) => None,
    };
    let server = client.identify().await?;
    Unsupported::check(suite, server.generation)?;
    match &mut earlier {
        Some(journal) => reconcile::reconcile(plan, client, server.generation, journal).await?,
        // With --resume and no journal, the last run stopped before its first write, if the account is empty.
        None => match client.census(server.generation).await? {
            census if census == Census::default() => {}
            census if options.resume => {
                return Err(SeedError::CannotResume(format!(
                    "there is no journal, and the account holds {census}. If the last run finished, `resume-eval verify` will say so; else name its journal with --journal"
                )));
            }
            census => return Err(SeedError::NotEmpty(census)),
        },
    }
    if !client.key_can_write().await? {
        return Err(SeedError::ReadOnlyKey);
    }
    let journal = earlier
        .map_or_else(
            || Journal::start(options.journal, plan, client.origin()),
            Ok,
        )
        .map_err(SeedError::Journal)?;
    Ok((server, journal))
}

impl Stopped {
    fn by(cause: Cause, plan: &Plan, journal: &Journal) -> SeedError {
        let refused = |number: usize| matches!(&cause, Cause::Write { step, error, .. } if *step == number && !error.leaves_doubt());
        let steps = 0..plan.writes();
        SeedError::Stopped(Box::new(Self {
            done: journal.finished(),
            created: steps
                .clone()
                .filter_map(|step| {
                    journal
                        .id(step)
                        .map(|id| (plan.subject(step), id.to_owned()))
                })
                .collect(),
            in_doubt: steps
                .filter(|step| journal.states[*step] == State::Sent && !refused(*step))
                .map(|step| format!("step {step}, {}", plan.describe(step)))
                .collect(),
            cause,
        }))
    }
}
