//! The Reactive Resume that a command talks to: the user's, or a sandbox inside this process.

use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure,
    environment::{APP_URL, Environment, WRITE_KEY},
    terminal, throwaway,
};
use crate::{
    Key,
    fixture::Suite,
    reactive_resume::{Access, Account, Client, Origin},
    sandbox::{Conditions, Sandbox, Version},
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
    /// Accept only this many requests from each key, and 3 sign-ups a minute, as a real server does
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
    pub fn new(origin: Origin, key: Key) -> Self {
        Self {
            origin,
            key,
            _sandbox: None,
        }
    }

    /// The user's server, with the key in `key_variable`.
    pub fn configured(environment: &Environment, key_variable: &str) -> Result<Self, Failure> {
        let origin = origin(environment)?;
        let Some(mut key) = environment.key(key_variable)? else {
            return Err(Failure::new(
                Exit::Usage,
                format!(
                    "{key_variable} is not set; `resume-eval seed --seed --new-account` makes an account and puts its keys in .env. Or export a key of your own, or try --sandbox"
                ),
            ));
        };
        if let Some(account) = saved_account(environment, &origin) {
            let access = if key_variable == WRITE_KEY {
                Access::Full
            } else {
                Access::Read
            };
            key = account.renewing(key, access);
        }
        Ok(Self::new(origin, key))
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

/// The account that `seed --new-account` has put in `.env`, if any.
pub(super) fn saved_account(environment: &Environment, origin: &Origin) -> Option<Account> {
    let login = environment.saved_login()?;
    Some(Account::new(origin.clone(), login, throwaway::on_wait()))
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

/// A sandbox that holds the suite, of the newest version that can.
pub(super) async fn seeded_sandbox(
    suite: &Suite,
    stop: &CancellationToken,
) -> Result<Sandbox, Failure> {
    seeded_sandbox_of(suite, seed::sandbox_version(suite), stop).await
}

/// For commands whose result does not name the server's version.
pub(super) fn announce_sandbox(sandbox: &Sandbox) {
    terminal::note(&format!(
        "The sandbox stands in for Reactive Resume {}.",
        sandbox.version()
    ));
}

/// Filled under a progress bar.
pub(super) async fn seeded_sandbox_of(
    suite: &Suite,
    version: Version,
    stop: &CancellationToken,
) -> Result<Sandbox, Failure> {
    let bar = terminal::progress_bar(0, "writes to the sandbox");
    let sandbox = seed::sandbox_with_progress(suite, version, stop, &|done, writes| {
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
