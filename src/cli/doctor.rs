//! `doctor`

use std::path::{Path, PathBuf};

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure, Global, Outcome, block_on,
    environment::{Environment, READ_KEY, WRITE_KEY},
    seed::DEFAULT_JOURNAL,
    suite, target,
};
use crate::{
    diagnostic::counted,
    doctor::{self, Catalog, Check, Diagnosis, Fault, Setup, Status},
    files::{Existing, write_atomically},
    fixture::Suite,
    seed::ServedSandbox,
};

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

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    block_on(async |stop| {
        let environment = Environment::load()?;
        let Diagnosis {
            mut checks,
            catalog,
        } = check_server(args, &suite, &environment, &stop).await?;
        if let (Some(path), Some(catalog)) = (&args.save_catalog, catalog) {
            checks.push(save_catalog(path, &catalog)?);
        }
        checks.push(check_model(args, &environment, &stop).await?);
        Ok(render(&suite, &checks))
    })
}

fn save_catalog(path: &Path, catalog: &Catalog) -> Result<Check, Failure> {
    let text = format!("{:#}\n", json!({ "tools": catalog.tools }));
    write_atomically(path, &text, Existing::Replace)?;
    let tools = counted(catalog.tools.len(), "tool");
    let path = path.display();
    Ok(if catalog.is_read_only_part {
        let detail =
            format!("{path}: only the read-only part, {tools}; set {WRITE_KEY} to save the whole");
        Check::new("Saved", Status::Warning, detail)
    } else {
        Check::new(
            "Saved",
            Status::Ok,
            format!("{path}: the whole catalog, {tools}"),
        )
    })
}

async fn check_server(
    args: &Args,
    suite: &Suite,
    environment: &Environment,
    stop: &CancellationToken,
) -> Result<Diagnosis, Failure> {
    // It serves until this function returns.
    let sandbox;
    let setup = if args.sandbox {
        sandbox = ServedSandbox::start(&target::seeded_sandbox(suite, stop).await?).await?;
        Setup::new(sandbox.origin(), sandbox.write_key(), sandbox.read_key())
    } else {
        let write_key = environment.key(WRITE_KEY)?;
        let read_key = environment.key(READ_KEY)?;
        let origin = match target::origin(environment) {
            Ok(origin) => origin,
            Err(failure) => {
                let check = Check::new("Origin", Status::Failed(Fault::Refused), failure.message);
                return Ok(Diagnosis {
                    checks: vec![check],
                    catalog: None,
                });
            }
        };
        Setup {
            account: target::saved_account(environment, &origin),
            origin,
            write_key,
            read_key,
            has_journal: Path::new(DEFAULT_JOURNAL).exists(),
            command_suffix: String::new(),
        }
    };
    let setup = Setup {
        command_suffix: suite::flag(&suite.location),
        ..setup
    };
    stop.run_until_cancelled(doctor::check_server(suite, &setup))
        .await
        .ok_or_else(|| Failure::new(Exit::Unfinished, "interrupted"))
}

async fn check_model(
    args: &Args,
    environment: &Environment,
    stop: &CancellationToken,
) -> Result<Check, Failure> {
    if args.model.name(environment)?.is_none() {
        let detail = "not checked; give --model, or set MCP_EVALUATION_MODEL";
        return Ok(Check::new("Model", Status::Warning, detail));
    }
    Ok(match args.model.provider(None, environment) {
        Ok(provider) => doctor::check_model(&provider, stop).await,
        Err(failure) => {
            let fault = match failure.exit {
                Exit::Usage => Fault::NotGiven,
                _ => Fault::Refused,
            };
            Check::new("Model", Status::Failed(fault), failure.message)
        }
    })
}

fn render(suite: &Suite, checks: &[Check]) -> Outcome {
    let mut text = suite::heading(suite) + "\n";
    for check in checks {
        let mark = match check.status {
            Status::Ok => "✓",
            Status::Warning => "!",
            Status::Failed(_) => "✗",
        };
        // Further lines stand under the first, past the mark and the layer.
        let detail = check.detail.replace('\n', &format!("\n{:17}", ""));
        text += &format!("{mark} {:<14} {detail}\n", check.layer);
    }
    let exit = match checks.iter().filter_map(Check::fault).max() {
        None => Exit::Held,
        Some(Fault::Wrong) => Exit::Wrong,
        Some(Fault::NotGiven) => Exit::Usage,
        Some(Fault::Refused) => Exit::Refused,
    };
    Outcome::new(
        exit,
        text,
        json!({ "suite": suite.location.to_string(), "checks": checks }),
    )
}
