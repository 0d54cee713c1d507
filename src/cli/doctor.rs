//! `doctor`

use std::{collections::BTreeSet, fmt::Display, path::PathBuf};

use serde::Serialize;
use serde_json::json;

use super::{
    Exit, Failure, Global, Outcome, block_on,
    environment::{APP_URL, Environment, READ_KEY, WRITE_KEY},
    suite, target,
};
use crate::{
    Key,
    account::{Account, diff},
    diagnostic::{counted, listed},
    files::{Existing, write_atomically},
    fixture::Suite,
    mcp::{Tool, is_read_only},
    question::Solver,
    reactive_resume::{
        Census, Client, Generation, Origin, ReadOptions, Reader, tool_for, unreachable_tools,
    },
    sandbox,
    seed::Unsupported,
};

const MODEL_TIME: std::time::Duration = std::time::Duration::from_secs(300);

/// Check the server, the keys, the account, the tools and the model, in order. It changes nothing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  resume-eval doctor\n  resume-eval doctor --save-catalog tools.json"
)]
pub(super) struct Args {
    /// Check a stand-in inside this process, not your server
    #[arg(long)]
    sandbox: bool,
    /// Store the server's tool list, for `sandbox --catalog` and `scenarios --catalog`
    #[arg(long, value_name = "FILE")]
    save_catalog: Option<PathBuf>,
    #[command(flatten)]
    model: super::model::ModelArgs,
}

#[derive(Serialize)]
struct Check {
    layer: &'static str,
    status: &'static str,
    detail: String,
}

#[derive(Default)]
struct Checks {
    done: Vec<Check>,
    worst: Option<Exit>,
}

impl Checks {
    fn note(&mut self, layer: &'static str, status: &'static str, detail: impl Display) {
        self.done.push(Check {
            layer,
            status,
            detail: detail.to_string(),
        });
    }

    fn fail(&mut self, layer: &'static str, exit: Exit, detail: impl Display) {
        self.worst = self.worst.max(Some(exit));
        self.note(layer, "failed", detail);
    }

    /// The value, or a failure noted against the layer.
    fn require<T>(&mut self, layer: &'static str, result: Result<T, impl Display>) -> Option<T> {
        result
            .map_err(|error| self.fail(layer, Exit::Refused, error))
            .ok()
    }
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    block_on(async |stop| {
        let (mut checks, environment) = (Checks::default(), Environment::load()?);
        let embedded = match args.sandbox {
            true => Some(
                target::Target::embedded(
                    &target::seeded_sandbox(&suite, &stop).await?,
                    sandbox::READ_KEY,
                )
                .await?,
            ),
            false => None,
        };
        let (origin, keys) = match &embedded {
            Some(target) => (
                Ok(target.origin.clone()),
                [sandbox::WRITE_KEY, sandbox::READ_KEY].map(|key| Key::new(key).ok()),
            ),
            None => (
                target::origin(&environment).map_err(|failure| failure.message),
                [environment.key(WRITE_KEY)?, environment.key(READ_KEY)?],
            ),
        };
        let catalog = stop
            .run_until_cancelled(check_server(&mut checks, &suite, origin, keys))
            .await
            .ok_or_else(|| Failure::new(Exit::Unfinished, "interrupted"))?;
        if let Some((path, tools)) = args.save_catalog.as_ref().zip(catalog) {
            write_atomically(
                path,
                &format!("{:#}\n", json!({ "tools": tools })),
                Existing::Replace,
            )?;
            checks.note("Saved", "ok", path.display());
        }

        match args
            .model
            .name(&environment)?
            .map(|_| args.model.provider(None, &environment))
        {
            None => checks.note(
                "Model",
                "warning",
                "not checked; give --model, or set MCP_EVALUATION_MODEL",
            ),
            Some(Err(failure)) => checks.fail("Model", failure.exit, failure.message),
            Some(Ok(provider)) => {
                let probe = stop
                    .run_until_cancelled(tokio::time::timeout(
                        MODEL_TIME,
                        crate::run::probe::probe(&provider),
                    ))
                    .await;
                match probe.and_then(Result::ok).unwrap_or_else(|| {
                    Err("no verdict before it was stopped or time ran out".into())
                }) {
                    Ok(finding) => {
                        checks.note("Model", "ok", format_args!("{} {finding}", provider.model))
                    }
                    Err(finding) => checks.fail(
                        "Model",
                        if provider.has_replied.get() {
                            Exit::Wrong
                        } else {
                            Exit::Refused
                        },
                        format_args!("{}: {finding}", provider.model),
                    ),
                }
            }
        }

        let line = |check: &Check| {
            let mark = match check.status {
                "ok" => "✓",
                "failed" => "✗",
                _ => "!",
            };
            format!(
                "{mark} {:<14} {}\n",
                check.layer,
                check.detail.replace('\n', &format!("\n{:17}", ""))
            )
        };
        let text = format!(
            "{}\n{}",
            suite::heading(&suite),
            checks.done.iter().map(line).collect::<String>()
        );
        Ok(Outcome::new(
            checks.worst.unwrap_or(Exit::Held),
            text,
            json!({ "suite": suite.location.to_string(), "checks": checks.done }),
        ))
    })
}

/// Stops at the first layer that the later ones stand on. Returns the tool list if it got that far.
async fn check_server(
    checks: &mut Checks,
    suite: &Suite,
    origin: Result<Origin, String>,
    keys: [Option<Key>; 2],
) -> Option<Vec<Tool>> {
    let origin = checks.require("Origin", origin)?;
    checks.note("Origin", "ok", format_args!("{origin} ({APP_URL})"));
    let connect = |key: Key| Client::new(origin.clone(), key, target::DEFAULT_CONCURRENCY.into());
    // The health check sends no key.
    let server = checks.require("Server", connect(Key::new("").ok()?).identify().await)?;
    match Unsupported::check(suite, server.generation) {
        Ok(()) => checks.note("Server", "ok", format_args!("{server}, healthy")),
        Err(error) => checks.fail("Server", Exit::Refused, error),
    }

    let mut reader = None;
    let none_is_set = keys.iter().all(Option::is_none);
    for (key, (layer, variable, purpose)) in keys.into_iter().zip([
        ("Writing key", WRITE_KEY, "`seed --seed`"),
        ("Read-only key", READ_KEY, "`verify` and `run`"),
    ]) {
        let unset = format!("{variable} is not set; it is needed for {purpose}");
        match key.map(connect) {
            None if none_is_set => checks.fail(layer, Exit::Usage, unset),
            None => checks.note(layer, "warning", unset),
            Some(client) => {
                let Some(census) =
                    check_key(checks, layer, variable, &client, server.generation).await
                else {
                    continue;
                };
                if let Some((_, other)) = reader
                    .replace((client, census))
                    .filter(|(_, other)| *other != census)
                {
                    checks.fail("Keys", Exit::Wrong, format_args!("they open different accounts (one holds {other}, the other {census}); make both keys in one account"));
                }
            }
        }
    }
    let (client, census) = reader?;
    check_account(checks, suite, &client, census, server.generation).await;

    let session = checks.require(
        "MCP",
        client
            .mcp_session()
            .await
            .map_err(|error| format!("{error}; check that /mcp is served at this origin")),
    )?;
    checks.note("MCP", "ok", session.connection.describe());
    let solver = Solver::new(suite.account());
    let needed: BTreeSet<_> = suite
        .questions
        .iter()
        .flat_map(|question| question.cost(&solver).lookups)
        .map(tool_for)
        .collect();
    match unreachable_tools(needed.iter().copied(), &session.catalog)[..] {
        [] => checks.note("Tools", "ok", format_args!("the questions need {}", listed(&needed, 20))),
        ref missing => checks.fail(
            "Tools",
            Exit::Refused,
            format_args!(
                "the questions need {}, which the server does not list; check its version and MCP_API_TOOLS",
                listed(missing, 20)
            ),
        ),
    }
    let size = |tools: Vec<&Tool>| {
        format!(
            "{}, {} KB",
            counted(tools.len(), "tool"),
            tools
                .iter()
                .map(
                    |tool| json!([tool.name, tool.description, tool.input_schema])
                        .to_string()
                        .len()
                )
                .sum::<usize>()
                .div_ceil(1_000)
        )
    };
    let read_only = size(
        session
            .catalog
            .iter()
            .filter(|tool| is_read_only(tool))
            .collect(),
    );
    checks.note(
        "Catalog",
        "ok",
        format_args!(
            "{} as a model is sent them; read-only: {read_only}",
            size(session.catalog.iter().collect())
        ),
    );
    Some(session.catalog)
}

/// What the account holds, if the key can read it.
async fn check_key(
    checks: &mut Checks,
    layer: &'static str,
    variable: &str,
    client: &Client,
    generation: Generation,
) -> Option<Census> {
    let probes = async {
        Ok((
            client.census(generation).await?,
            client.key_can_write().await?,
        ))
    };
    let (census, can_write) = checks.require(
        layer,
        probes
            .await
            .map_err(|error: crate::reactive_resume::ServerError| format!("{variable}: {error}")),
    )?;
    match (variable == WRITE_KEY, can_write, generation) {
        (true, true, _) => checks.note(layer, "ok", "may read and write"),
        (true, false, _) => checks.fail(
            layer,
            Exit::Refused,
            format_args!("may only read; set {variable} to a key with full access"),
        ),
        (false, false, _) => checks.note(layer, "ok", "may only read"),
        (false, true, Generation::V5) => checks.note(
            layer,
            "warning",
            "may also write, as every key on 5.2 may; `run` still offers only read-only tools",
        ),
        (false, true, Generation::V6) => checks.note(
            layer,
            "warning",
            format_args!("may also write; set {variable} to a key with read access only"),
        ),
    }
    Some(census)
}

async fn check_account(
    checks: &mut Checks,
    suite: &Suite,
    client: &Client,
    census: Census,
    generation: Generation,
) -> Option<()> {
    let flag = suite::flag(&suite.location);
    if census == Census::default() {
        checks.note(
            "Account",
            "ok",
            format_args!("empty; `resume-eval seed --seed{flag}` fills it"),
        );
        return None;
    }
    let live: Account = checks
        .require(
            "Account",
            Reader::new(
                client,
                ReadOptions::quickest(generation, client.concurrency),
            )
            .listing()
            .await,
        )?
        .into_outline();
    // The lists show which records exist; their content is for `verify` to judge.
    match diff(suite.account(), &live).iter().filter(|difference| difference.field.is_empty()).count() + live.trash {
        0 => checks.note("Account", "ok", format_args!("seeded with this suite's records; `resume-eval verify{flag}` proves their content")),
        _ if std::path::Path::new(super::seed::DEFAULT_JOURNAL).exists() => checks.fail("Account", Exit::Wrong, format_args!("partly seeded; `resume-eval seed --seed --resume{flag}` goes on from the journal here")),
odd => checks.fail("Account", Exit::Wrong, format_args!("holds {census}: neither empty nor this suite ({} missing or extra); use a new account, or the right --suite", counted(odd, "record"))),
    }
    Some(())
}
