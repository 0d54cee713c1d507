//! The command line: one file per command, arguments in, a rendered result out.

mod app;
mod audit;
mod child_secrets;
mod compare;
mod config;
mod doctor;
mod dry_run;
mod env_file;
mod environment;
mod generate;
mod init;
mod kept_account;
mod manual;
mod model;
mod outcome;
mod proof;
mod questions;
mod report;
mod run;
mod run_account;
mod sandbox;
mod scenarios;
mod seed;
mod server_args;
mod server_values;
mod session;
mod suite;
mod synthesize;
mod target;
mod terminal;
mod throwaway;
mod validate;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tokio_util::sync::CancellationToken;

use self::outcome::{Exit, Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  resume-eval seed --seed --sandbox      the whole job, with no server and no key
  resume-eval init my-suite              start a suite of your own
  resume-eval validate --suite my-suite  check it and derive its answers

Exit codes: 0 all held; 1 checked and found wrong; 2 bad usage or input;
3 refused or unreachable, nothing written; 4 started and could not finish.";

/// Evaluations with provable answers for Reactive Resume's MCP server
#[derive(Parser)]
#[command(name = "resume-eval", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Options for every command")]
    global: Global,
}

#[derive(clap::Args)]
struct Global {
    /// The directory that holds fixture/ [default: the current one if it does, else the built-in suite]
    #[arg(long, global = true, value_name = "DIR")]
    suite: Option<std::path::PathBuf>,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    json: bool,
    /// Show each step of a dry run, and each turn and tool call of a model (also ENABLE_LOGGING=true)
    #[arg(long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    Validate(validate::Args),
    Generate(generate::Args),
    Init(init::Args),
    Seed(seed::Args),
    Verify(verify::Args),
    Sandbox(sandbox::Args),
    Synthesize(synthesize::Args),
    Audit(audit::Args),
    Run(run::Args),
    Scenarios(scenarios::Args),
    Report(report::Args),
    Compare(compare::Args),
    Doctor(doctor::Args),
    App(app::Args),
    Completions(manual::Completions),
    Man(manual::Man),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let Cli { command, global } = Cli::parse();
    match &command {
        // A shell runs these when it starts, in any directory.
        Command::Completions(_) | Command::Man(_) => {}
        Command::Seed(args) => throwaway::clear_up(!args.is_dry_run()),
        _ => throwaway::clear_up(true),
    }
    let result = match command {
        Command::Validate(args) => validate::run(&args, &global),
        Command::Generate(args) => generate::run(&args, &global),
        Command::Init(args) => init::run(&args),
        Command::Seed(args) => seed::run(&args, &global),
        Command::Verify(args) => verify::run(&args, &global),
        Command::Doctor(args) => doctor::run(&args, &global),
        Command::Synthesize(args) => synthesize::run(&args),
        Command::Audit(args) => audit::run(&args, &global),
        Command::Run(args) => run::run(&args, &global),
        Command::Report(args) => report::run(&args, &global),
        Command::Compare(args) => compare::run(&args),
        Command::Scenarios(args) => scenarios::run(&args, &global),
        Command::App(args) => app::run(&args, &global),
        Command::Completions(args) => Ok(manual::completions(&args)),
        Command::Man(args) => manual::man(&args),
        Command::Sandbox(args) => sandbox::run(&args, &global),
    };
    outcome::finish(result, global.json)
}

/// Runs a command that uses the network. Its token is cancelled by Ctrl-C or a request to terminate.
fn block_on(
    command: impl AsyncFnOnce(CancellationToken) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    run_on(&mut tokio::runtime::Builder::new_multi_thread(), command)
}

/// The same for a command that mostly waits, where handing work between threads would cost more than the work.
fn block_on_one_thread(
    command: impl AsyncFnOnce(CancellationToken) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    run_on(&mut tokio::runtime::Builder::new_current_thread(), command)
}

fn run_on(
    builder: &mut tokio::runtime::Builder,
    command: impl AsyncFnOnce(CancellationToken) -> Result<Outcome, Failure>,
) -> Result<Outcome, Failure> {
    let runtime = builder
        .enable_all()
        .build()
        .map_err(|error| Failure::new(Exit::Refused, format!("cannot start: {error}")))?;
    let stop = CancellationToken::new();
    let cancel_on_drop = stop.clone().drop_guard();
    runtime.spawn(async move {
        interrupted().await;
        drop(cancel_on_drop);
        // A second one means now. All that is stored has been written as it happened.
        interrupted().await;
        std::process::exit(Exit::Unfinished as i32);
    });
    let result = runtime.block_on(command(stop));
    // A blocked read of standard input would otherwise hold the process.
    runtime.shutdown_background();
    result
}

async fn interrupted() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { Ok(()) = tokio::signal::ctrl_c() => (), _ = terminate.recv() => () };
    }
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}
