//! Writing a suite's account to a local server, and proving that it arrived.

mod action;
mod batch;
mod error;
mod execute;
mod guard;
mod journal;
mod plan;
mod precheck;
mod proof;
mod queue;
mod read_back;
mod reconcile;
mod requests;
mod sandbox;
mod schedule;
mod semantics;
mod throwaway;
mod verify;
mod world;

use std::path::Path;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

pub(crate) use self::guard::require_fit;
pub use self::{
    error::{Cause, SeedError, Stopped, Unsupported},
    plan::Plan,
    precheck::{Mismatch, precheck},
    proof::{Drift, LiveAnswer, Proof},
    sandbox::{SandboxError, ServedSandbox, sandbox, sandbox_version, sandbox_with_progress},
    semantics::ReactiveResume,
    throwaway::Throwaway,
    verify::{Route, default_page_size, verify},
    world::{SandboxInstance, SandboxWorld},
};
use self::{guard::guard, journal::Journal, read_back::read_back};
use crate::{
    fixture::Suite,
    reactive_resume::{Client, Server},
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

impl Options<'_> {
    fn report_progress(&self, done: usize) {
        if let Some(progress) = self.progress {
            progress(done);
        }
    }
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

/// Runs the guards, executes the plan, reads the account back, and removes the journal if all agrees.
pub async fn seed(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: Options<'_>,
) -> Result<Seeded, SeedError> {
    let Written {
        server,
        journal,
        writes,
    } = write(suite, plan, client, &options).await?;
    let reading = read_back(suite, client, server.generation);
    let proof = match options.stop.run_until_cancelled(reading).await {
        Some(Ok(proof)) => proof,
        Some(Err(error)) => return Err(Stopped::by(Cause::ReadBack(error), plan, &journal)),
        None => return Err(Stopped::by(Cause::Interrupted, plan, &journal)),
    };
    // Closes and unlocks the file before it is removed.
    drop(journal);
    if let Some(path) = options.journal
        && proof.holds()
    {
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
    write(suite, plan, client, &options).await?;
    Ok(())
}

/// A run that has made all its writes and is not yet read back.
struct Written {
    server: Server,
    journal: Journal,
    /// How many of the writes this run made; an earlier run made the rest.
    writes: usize,
}

/// Runs the guards and executes the plan.
async fn write(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: &Options<'_>,
) -> Result<Written, SeedError> {
    let guards = guard(suite, plan, client, options);
    let Some(guarded) = options.stop.run_until_cancelled(guards).await else {
        return Err(SeedError::Interrupted);
    };
    let (server, mut journal) = guarded?;

    let done_before = journal.finished();
    let mut done = done_before;
    options.report_progress(done);
    execute::execute(
        plan,
        client,
        server.generation,
        &mut journal,
        &options.stop,
        &mut || {
            done += 1;
            options.report_progress(done);
        },
    )
    .await
    .map_err(|cause| Stopped::by(cause, plan, &journal))?;
    Ok(Written {
        server,
        journal,
        writes: plan.writes() - done_before,
    })
}
