//! `verify`

use serde_json::{Value, json};

use super::{
    Exit, Failure, Global, Outcome, block_on,
    environment::{Environment, READ_KEY},
    proof, suite,
    target::{self, Target},
    terminal,
};
use crate::{
    fixture::Suite,
    reactive_resume::{Client, ReadOptions, ServerError},
    sandbox,
    seed::{self, Proof, Route, Unsupported},
};

/// Read the seeded account over REST and through MCP, and prove every answer from each
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval verify --sandbox
  resume-eval verify --via mcp  read MCP_EVALUATION_APP_URL with MCP_EVALUATION_READ_API_KEY")]
pub(super) struct Args {
    /// Verify a stand-in inside this process, not your server
    #[arg(long)]
    sandbox: bool,
    /// The routes to read by
    #[arg(long, value_enum, ignore_case = true, default_value_t = Via::Both)]
    via: Via,
    /// Records to a page [default: 1 on accounts of up to 25 records, else 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=100))]
    page_size: Option<u8>,
    /// How many requests may be under way at once
    #[arg(long, value_name = "N", default_value_t = target::DEFAULT_CONCURRENCY, value_parser = target::concurrency())]
    concurrency: u16,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Via {
    Rest,
    Mcp,
    Both,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load_fresh(global)?;
    suite::announce(&suite);
    block_on(async |stop| {
        let target = match args.sandbox {
            true => {
                Target::embedded(
                    &target::seeded_sandbox(&suite, &stop).await?,
                    sandbox::READ_KEY,
                )
                .await?
            }
            false => Target::configured(&Environment::load()?, READ_KEY)?,
        };
        let _spinner = terminal::spinner("Reading the account");
        stop.run_until_cancelled(verify(args, &suite, &target))
            .await
            .unwrap_or_else(|| {
                Err(Failure::new(
                    Exit::Unfinished,
                    "interrupted; nothing was changed",
                ))
            })
    })
}

/// What one route showed.
struct Reading {
    route: Route,
    result: Result<Proof, ServerError>,
}

async fn verify(args: &Args, suite: &Suite, target: &Target) -> Result<Outcome, Failure> {
    let client = target.client(args.concurrency);
    let server = client
        .identify()
        .await
        .map_err(|error| Failure::new(Exit::Refused, error))?;
    Unsupported::check(suite, &server).map_err(|error| Failure::new(Exit::Refused, error))?;
    let page_size = args
        .page_size
        .map_or_else(|| seed::default_page_size(suite), usize::from);
    let options = ReadOptions {
        generation: server.generation,
        page_size,
        concurrency: args.concurrency.into(),
    };
    let routes: &[Route] = match args.via {
        Via::Rest => &[Route::Rest],
        Via::Mcp => &[Route::Mcp],
        Via::Both => &[Route::Rest, Route::Mcp],
    };
    let readings = routes.iter().map(async |&route| Reading {
        route,
        result: seed::verify(suite, &client, route, options).await,
    });
    let readings = futures::future::join_all(readings).await;

    let exits = readings.iter().map(|reading| reading.exit(&client));
    let exit = exits.max().unwrap_or(Exit::Held);
    let facts: Vec<_> = readings.iter().map(Reading::facts).collect();
    let errors: Vec<_> = readings.iter().filter_map(Reading::error).collect();
    if errors.len() == readings.len() {
        return Err(Failure::new(exit, errors.join("\n       ")).with("routes", facts));
    }
    let text = format!(
        "Read {server} at {}.\n\n{}",
        target.origin,
        describe(&readings, suite)
    );
    let facts = json!({
        "suite": suite.location.to_string(),
        "server": server,
        "page_size": page_size,
        "routes": facts,
    });
    Ok(Outcome::new(exit, text, facts))
}

impl Reading {
    fn exit(&self, client: &Client) -> Exit {
        match &self.result {
            Ok(proof) => Exit::unless(proof.holds()),
            Err(ServerError::QuotaSpent) if client.key_was_accepted() => Exit::Unfinished,
            Err(ServerError::Paging { .. }) => Exit::Wrong,
            Err(error) if error.is_not_found() => Exit::Wrong,
            Err(_) => Exit::Refused,
        }
    }

    fn error(&self) -> Option<String> {
        self.result
            .as_ref()
            .err()
            .map(|error| format!("{}: {error}", self.route))
    }

    fn facts(&self) -> Value {
        match &self.result {
            Ok(proof) => json!({
                "route": self.route,
                "ok": proof.holds(),
                "drift": proof.drift,
                "answers": proof.answers,
                "remarks": proof.remarks,
            "unknown_fields": proof.unknown_fields,
            }),
            Err(error) => json!({ "route": self.route, "ok": false, "error": error.to_string() }),
        }
    }
}

fn describe(readings: &[Reading], suite: &Suite) -> String {
    let mut text = String::new();
    let mut proofs = Vec::new();
    let mut shown = String::new();
    for reading in readings {
        let Ok(proof) = &reading.result else { continue };
        proofs.push(proof);
        // When both routes give the same answers, once is enough.
        let answers = proof::answers(proof);
        if answers != shown && !answers.is_empty() {
            if !shown.is_empty() {
                text += &format!("By {}:\n", reading.route);
            }
            text += &format!("{answers}\n");
            shown = answers;
        }
    }
    text += &proof::warnings(&proofs);
    for Reading { route, result } in readings {
        text += &match result {
            Ok(proof) => proof::verdict(proof, &route.to_string()),
            Err(error) => format!("✗ {route}: {error}\n"),
        };
    }
    if proofs.iter().any(|proof| found_nothing(proof, suite)) {
        let flag = suite::flag(&suite.location);
        text += &format!("Next: the account is empty; `resume-eval seed --seed{flag}` fills it.\n");
    }
    text
}

/// Whether every record is missing, and that is all.
fn found_nothing(proof: &Proof, suite: &Suite) -> bool {
    let mut changes = proof.drift.iter().map(|drift| &drift.change);
    changes.len() == suite.account().listed()
        && changes.all(|change| change.path.is_empty() && change.after.is_none())
}
