//! `verify`

use serde_json::json;

use super::{
    Exit, Failure, Global, Outcome, block_on,
    environment::{Environment, READ_KEY},
    proof, suite,
    target::{self, Target},
    terminal,
};
use crate::{
    fixture::Suite,
    reactive_resume::{ReadOptions, ServerError},
    sandbox,
    seed::{self, Route, Unsupported},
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

async fn verify(args: &Args, suite: &Suite, target: &Target) -> Result<Outcome, Failure> {
    let client = target.client(args.concurrency);
    let server = client
        .identify()
        .await
        .map_err(|error| Failure::new(Exit::Refused, error))?;
    Unsupported::check(suite, server.generation)
        .map_err(|error| Failure::new(Exit::Refused, error))?;
    let page_size = args
        .page_size
        .map_or_else(|| seed::default_page_size(suite), usize::from);
    let options = ReadOptions {
        generation: server.generation,
        page_size,
        concurrency: args.concurrency.into(),
    };
    let routes = [(Route::Rest, Via::Mcp), (Route::Mcp, Via::Rest)]
        .into_iter()
        .filter(|(_, other)| args.via != *other);
    let results = futures::future::join_all(
        routes.map(async |(route, _)| (route, seed::verify(suite, &client, route, options).await)),
    )
    .await;

    let exit_for = |error: &ServerError| match error {
        ServerError::QuotaSpent if client.key_was_accepted() => Exit::Unfinished,
        ServerError::Paging { .. } => Exit::Wrong,
        _ if error.is_not_found() => Exit::Wrong,
        _ => Exit::Refused,
    };
    let exit = results
        .iter()
        .map(|(_, result)| {
            result
                .as_ref()
                .map_or_else(exit_for, |proof| Exit::unless(proof.holds()))
        })
        .max()
        .unwrap_or(Exit::Held);
    let (mut text, mut facts, mut shown) = (
        format!("Read {server} at {}.\n\n", target.origin),
        Vec::new(),
        String::new(),
    );
    let (mut verdicts, mut errors) = (String::new(), Vec::new());
    for (route, result) in &results {
        match result {
            Ok(proof) => {
                // When both routes give the same answers, once is enough.
                let answers = proof::answers(proof);
                if answers != shown && !answers.is_empty() {
                    text += &if shown.is_empty() {
                        format!("{answers}\n")
                    } else {
                        format!("By {route}:\n{answers}\n")
                    };
                    shown = answers;
                }
                verdicts += &proof::verdict(proof, &route.to_string());
                facts.push(json!({ "route": route, "ok": proof.holds(), "drift": proof.drift, "answers": proof.answers, "remarks": proof.remarks }));
            }
            Err(error) => {
                errors.push(format!("{route}: {error}"));
                verdicts += &format!("✗ {route}: {error}\n");
                facts.push(json!({ "route": route, "ok": false, "error": error.to_string() }));
            }
        }
    }
    if errors.len() == results.len() {
        return Err(Failure::new(exit, errors.join("\n       ")).with("routes", facts));
    }
    let is_empty = |proof: &seed::Proof| {
        proof.drift.len() == suite.account().records()
            && proof
                .drift
                .iter()
                .all(|it| it.difference.field.is_empty() && it.difference.found.is_none())
    };
    if results
        .iter()
        .any(|(_, result)| result.as_ref().is_ok_and(is_empty))
    {
        verdicts += &format!(
            "Next: the account is empty; `resume-eval seed --seed{}` fills it.\n",
            suite::flag(&suite.location)
        );
    }
    Ok(Outcome::new(
        exit,
        text + &verdicts,
        json!({ "suite": suite.location.to_string(), "server": server, "page_size": page_size, "routes": facts }),
    ))
}
