//! A sandbox inside this process that holds a suite's account.

use std::io;

use tokio_util::sync::CancellationToken;

use super::{Options, Plan, SeedError, fill, world::SANDBOX_NAME};
use crate::{
    Key,
    fixture::Suite,
    mcp::Server,
    reactive_resume::{Client, Origin},
    sandbox::{Listening, READ_KEY, Sandbox, Version, WRITE_KEY},
};

/// Requests at once while the sandbox is filled.
const CONCURRENCY: usize = 16;

/// Why there is no sandbox to use.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum SandboxError {
    #[error("cannot listen on 127.0.0.1: {0}")]
    Listen(#[from] io::Error),
    #[error("cannot fill the sandbox: {0}")]
    Fill(#[from] SeedError),
}

/// The newest version that can store the suite.
pub fn sandbox_version(suite: &Suite) -> Version {
    if suite.beyond_limits_of_6_1().is_empty() {
        Version::V6_1
    } else {
        Version::V6_0
    }
}

/// A new sandbox of that [version](sandbox_version), which the real seeder has filled with the suite.
pub async fn sandbox(suite: &Suite) -> Result<Sandbox, SandboxError> {
    sandbox_with_progress(
        suite,
        sandbox_version(suite),
        &CancellationToken::new(),
        &|_, _| {},
    )
    .await
}

/// As [`sandbox`] but of any version, until `stop` is cancelled. `progress` is told how many writes are done, and how many there are.
pub async fn sandbox_with_progress(
    suite: &Suite,
    version: Version,
    stop: &CancellationToken,
    progress: &dyn Fn(usize, usize),
) -> Result<Sandbox, SandboxError> {
    let sandbox = Sandbox::new(version);
    let served = ServedSandbox::start(&sandbox).await?;
    let plan = Plan::new(&suite.history);
    let writes = plan.writes();
    let options = Options {
        stop: stop.clone(),
        progress: Some(&|done| progress(done, writes)),
        ..Options::default()
    };
    let client = Client::new(served.origin(), served.write_key(), CONCURRENCY);
    fill(suite, &plan, &client, options).await?;
    Ok(sandbox)
}

/// A sandbox on a free loopback port. Dropping it stops it.
pub struct ServedSandbox {
    listening: Listening,
}

impl ServedSandbox {
    /// Starts to serve it.
    pub async fn start(sandbox: &Sandbox) -> Result<Self, SandboxError> {
        Ok(Self {
            listening: sandbox.listen(0).await?,
        })
    }

    /// Where it listens.
    pub fn origin(&self) -> Origin {
        self.listening
            .origin
            .parse()
            .expect("the sandbox listens on loopback")
    }

    /// The key that may only read.
    pub fn read_key(&self) -> Key {
        Key::new(READ_KEY).expect("the sandbox's keys are plain words")
    }

    /// The key that may read, write and delete.
    pub fn write_key(&self) -> Key {
        Key::new(WRITE_KEY).expect("the sandbox's keys are plain words")
    }

    /// Its MCP server, reached with one of its keys.
    pub fn mcp_server(&self, key: Key) -> Server {
        Server {
            endpoint: Client::new(self.origin(), key, 1).mcp_endpoint(),
            // The port is left out, since it differs when a run is resumed.
            name: SANDBOX_NAME.into(),
            has_built_in_catalog: true,
        }
    }
}
