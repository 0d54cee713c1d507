//! The Reactive Resume that a command talks to: the user's, or a sandbox inside this process.

use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure,
    environment::{APP_URL, Environment},
};
use crate::{
    Key,
    fixture::Suite,
    reactive_resume::{Client, Origin},
    sandbox::{Conditions, Sandbox},
    seed::{self, SandboxError, ServedSandbox},
};

pub(super) const DEFAULT_CONCURRENCY: u16 = 16;

pub(super) fn concurrency() -> clap::builder::RangedI64ValueParser<u16> {
    clap::value_parser!(u16).range(1..=512)
}

/// How slow and strict a sandbox is.
#[derive(clap::Args)]
pub(super) struct ConditionArgs {
    /// Delay each request by this many milliseconds
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u32,
    /// Accept only this many requests from each key, as a real server does
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1000")]
    quota: Option<usize>,
    /// Accept only this many writes a minute to each record, as a real server does
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "300")]
    write_limit: Option<usize>,
}

impl From<&ConditionArgs> for Conditions {
    fn from(args: &ConditionArgs) -> Self {
        Self {
            latency: Duration::from_millis(args.latency.into()),
            quota: args.quota,
            write_limit: args.write_limit,
        }
    }
}

pub(super) struct Target {
    pub origin: Origin,
    pub key: Key,
    _sandbox: Option<ServedSandbox>,
}

impl Target {
    /// The user's server, with the key in `key_variable`.
    pub fn configured(environment: &Environment, key_variable: &str) -> Result<Self, Failure> {
        let origin = origin(environment)?;
        let missing = || {
            Failure::new(
                Exit::Usage,
                format!(
                    "{key_variable} is not set; make a key in the server's settings under API Keys and export it or put it in .env, or try --sandbox"
                ),
            )
        };
        Ok(Self {
            origin,
            key: environment.key(key_variable)?.ok_or_else(missing)?,
            _sandbox: None,
        })
    }

    /// `sandbox` on a free port, with one of its public keys.
    pub async fn embedded(sandbox: &Sandbox, key: &str) -> Result<Self, Failure> {
        let served = ServedSandbox::start(sandbox).await?;
        Ok(Self {
            origin: served.origin(),
            key: Key::new(key).expect("the sandbox's keys are plain words"),
            _sandbox: Some(served),
        })
    }

    pub fn client(&self, concurrency: u16) -> Client {
        Client::new(self.origin.clone(), self.key.clone(), concurrency.into())
    }
}

pub(super) fn origin(environment: &Environment) -> Result<Origin, Failure> {
    let text = environment
        .setting(APP_URL)?
        .unwrap_or_else(|| "http://127.0.0.1:3000".into());
    text.parse()
        .map_err(|error| Failure::new(Exit::Refused, format!("{APP_URL} is refused: {error}")))
}

pub(super) async fn bind(port: u16) -> Result<TcpListener, Failure> {
    let taken = |error| {
        Failure::new(
            Exit::Refused,
            format!(
                "cannot listen on 127.0.0.1:{port}: {error}; choose another with --port, or --port 0 for any free one"
            ),
        )
    };
    TcpListener::bind((std::net::Ipv4Addr::LOCALHOST, port))
        .await
        .map_err(taken)
}

/// A sandbox that holds the suite, filled under a progress bar.
pub(super) async fn seeded_sandbox(
    suite: &Suite,
    stop: &CancellationToken,
) -> Result<Sandbox, Failure> {
    let bar = super::terminal::progress_bar(0, "writes to the sandbox");
    let sandbox = seed::sandbox_with_progress(suite, stop, &|done, writes| {
        bar.update(|state| {
            state.set_len(writes as u64);
            state.set_pos(done as u64);
        });
    })
    .await?;
    Ok(sandbox)
}

impl From<SandboxError> for Failure {
    fn from(error: SandboxError) -> Self {
        Self::new(Exit::Refused, error)
    }
}
