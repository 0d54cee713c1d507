//! `sandbox`

use std::path::{Path, PathBuf};

use super::{
    Exit, Failure, Global, Outcome, block_on, suite,
    target::{self, ConditionArgs},
    terminal,
};
use crate::{
    files::read_text,
    mcp::{Tool, parse_catalog},
    sandbox::{Access, READ_KEY, Sandbox, Version, WRITE_KEY},
    seed::sandbox_version,
};

/// Serve an in-memory stand-in for Reactive Resume 6, seeded with the suite, over REST and MCP
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval sandbox --port 0 --server 6.0
  resume-eval sandbox --empty --latency 30 --quota --write-limit
  resume-eval sandbox --stdio --catalog tools.json")]
pub(super) struct Args {
    /// Start with an empty account
    #[arg(long)]
    empty: bool,
    /// The version to stand in for [default: the newest that can store the suite]
    #[arg(long, value_enum)]
    server: Option<Version>,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3000)]
    port: u16,
    /// Serve MCP on standard input and output instead, with no key
    #[arg(long, conflicts_with_all = ["port", "latency", "quota", "json"])]
    stdio: bool,
    /// With --stdio, allow only what the read-only key may do
    #[arg(long, requires = "stdio")]
    read_only: bool,
    /// List the tools of this saved tools/list in place of our own
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    #[command(flatten)]
    conditions: ConditionArgs,
}

pub(super) fn read_catalog(path: &Path) -> Result<Vec<Tool>, Failure> {
    let unusable = |cause| {
        Failure::new(
            Exit::Usage,
            format!(
                "cannot use {} as a catalog: {cause}; `resume-eval doctor --save-catalog FILE` writes one",
                path.display()
            ),
        )
    };
    parse_catalog(&read_text(path, 16)?).map_err(unusable)
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = (!args.empty).then(|| suite::load(global)).transpose()?;
    let catalog = args.catalog.as_deref().map(read_catalog).transpose()?;
    block_on(async |stop| {
        // A taken port is found before a large suite is seeded.
        let listener = if args.stdio {
            None
        } else {
            Some(target::bind(args.port).await?)
        };
        let sandbox = match &suite {
            Some(suite) => {
                let version = args.server.unwrap_or_else(|| sandbox_version(suite));
                target::seeded_sandbox_of(suite, version, &stop).await?
            }
            None => Sandbox::new(args.server.unwrap_or_default()),
        };
        let sandbox = sandbox.with_catalog(catalog);
        sandbox.set_conditions((&args.conditions).into());
        let announce = |how: &str| {
            suite.iter().for_each(suite::announce);
            terminal::note(&format!(
                "This is a stand-in for Reactive Resume {}, not the real server, and it keeps nothing.\n{how}",
                sandbox.version()
            ));
        };
        if let Some(listener) = listener {
            let listening = sandbox
                .serve(listener)
                .map_err(|error| Failure::new(Exit::Refused, error))?;
            terminal::announce_address("origin", &listening.origin, global.json);
            announce(&format!(
                "REST is at /api/openapi and MCP at /mcp. Keys (header x-api-key): {WRITE_KEY}, {READ_KEY}. Ctrl-C stops it."
            ));
            stop.cancelled().await;
        } else {
            announce("It speaks MCP on standard input and output.");
            let served = stop
                .run_until_cancelled(sandbox.serve_stdio(if args.read_only {
                    Access::READ
                } else {
                    Access::FULL
                }))
                .await;
            served
                .unwrap_or(Ok(()))
                .map_err(|error| Failure::new(Exit::Usage, error))?;
        }
        Ok(Outcome::document(String::new()))
    })
}
