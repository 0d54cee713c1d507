//! `run`

use std::{path::PathBuf, time::Duration};

use tokio_util::sync::CancellationToken;

use super::{
    Failure, Global, Outcome, block_on_one_thread,
    environment::Environment,
    questions, run_account,
    server_args::{ServerArgs, mcp_server},
    session::{self, ProgressView, SessionArgs},
    target, throwaway,
};
use crate::{
    Key,
    fixture::Suite,
    mcp::Server,
    model::Provider,
    reactive_resume::{Access, GATEWAY},
    run::{self, Kind, Policy, Progress, Questions, RunError, ToolAccess},
    seed::ServedSandbox,
};

/// Have a model answer an evaluation.xml through an MCP server's tools
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval run --sandbox --model M
  resume-eval run --new-account --model M
  resume-eval run --model M --trials 3 --min-score 0.8
  resume-eval run qa.xml --model M --url https://mcp.example.com/mcp --header-env Authorization=MY_TOKEN
  resume-eval run qa.xml --model M -- python server.py
  resume-eval run qa.xml --model M --config .vscode/mcp.json --server docs")]
pub(super) struct Args {
    /// The questions [default: the suite's]
    file: Option<PathBuf>,
    /// Use a stand-in inside this process, not your server
    #[arg(long, conflicts_with_all = ServerArgs::FLAGS)]
    sandbox: bool,
    /// Use an account that is made, seeded and then deleted, at MCP_EVALUATION_APP_URL
    #[arg(long, conflicts_with = "sandbox", conflicts_with_all = ServerArgs::FLAGS)]
    new_account: bool,
    #[command(flatten)]
    server: ServerArgs,
    /// Also allow tools whose names match, though they are not marked read-only
    #[arg(long, value_name = "GLOB")]
    allow_tool: Vec<String>,
    /// Neither show nor run tools whose names match, whatever else allows them
    #[arg(long, value_name = "GLOB")]
    deny_tool: Vec<String>,
    /// Allow every tool
    #[arg(long)]
    allow_writes: bool,
    /// Show the model every tool that the server lists; calls to those not allowed are blocked and counted
    #[arg(long)]
    offer_all_tools: bool,
    /// Seconds for one tool call
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = session::seconds)]
    call_timeout: Duration,
    /// Let all attempts share one MCP session, for a server that is slow to start or cannot run twice at once
    #[arg(long)]
    shared_session: bool,
    #[command(flatten)]
    session: SessionArgs,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let seeds = args.sandbox || args.new_account;
    let (questions, suite) = questions::load(args.file.as_deref(), seeds, global)?;
    let environment = Environment::load()?;
    block_on_one_thread(async |stop| {
        let asking = Asking {
            args,
            global,
            provider: args.session.provider(Kind::Questions, &environment)?,
            environment: &environment,
            stop: &stop,
        };
        match suite {
            Some(suite) if args.sandbox => asking.on_sandbox(questions, suite).await,
            Some(suite) if args.new_account => asking.in_new_account(questions, suite).await,
            suite => asking.on_users_server(questions, suite).await,
        }
    })
}

impl Args {
    fn policy(&self) -> Policy {
        Policy {
            allowed: self.allow_tool.clone(),
            denied: self.deny_tool.clone(),
            allow_writes: self.allow_writes,
            offer_all: self.offer_all_tools,
        }
    }

    /// The key for an account of our own. From 6.1, a read-only key is not even shown the other tools.
    fn access(&self) -> Access {
        // The gateway reads too, and then the key is all that keeps it from writing.
        let names_more = self.allow_tool.iter().any(|pattern| pattern != GATEWAY);
        if self.allow_writes || self.offer_all_tools || names_more {
            Access::Full
        } else {
            Access::Read
        }
    }
}

/// A run that has its model, and has yet to get its server.
///
/// Each way to one takes the suite and drops it before the questions are put, since a large one takes much memory.
struct Asking<'a> {
    args: &'a Args,
    global: &'a Global,
    provider: Provider,
    environment: &'a Environment,
    stop: &'a CancellationToken,
}

impl Asking<'_> {
    async fn on_sandbox(&self, questions: Questions, suite: Suite) -> Result<Outcome, Failure> {
        let sandbox = target::seeded_sandbox(&suite, self.stop).await?;
        drop(suite);
        target::announce_sandbox(&sandbox);
        let served = ServedSandbox::start(&sandbox).await?;
        let key = match self.args.access() {
            Access::Full => served.write_key(),
            Access::Read => served.read_key(),
        };
        self.ask(questions, served.mcp_server(key), Vec::new())
            .await
    }

    async fn in_new_account(&self, questions: Questions, suite: Suite) -> Result<Outcome, Failure> {
        // Sign-ups are few, so none is spent on a run that cannot start.
        self.args.session.check_directory(Kind::Questions)?;
        let origin = target::origin(self.environment)?;
        let throwaway = throwaway::sign_up(&suite, &origin, self.stop).await?;
        let filled =
            run_account::fill(&suite, &throwaway.account, self.args.access(), self.stop).await;
        drop(suite);
        let result = match filled {
            Ok(target) => self.ask(questions, mcp_server(&target), Vec::new()).await,
            Err(failure) => Err(failure),
        };
        throwaway::delete(throwaway).await;
        result
    }

    async fn on_users_server(
        &self,
        questions: Questions,
        suite: Option<Suite>,
    ) -> Result<Outcome, Failure> {
        let chosen = self.args.server.choose(self.environment)?;
        if let Some((suite, target)) = suite.zip(chosen.reactive_resume)
            && !questions.own().is_empty()
        {
            let checking = run_account::require_right(&suite, questions.own(), &target);
            self.stop
                .run_until_cancelled(checking)
                .await
                .ok_or(RunError::Interrupted)??;
        }
        self.ask(questions, chosen.server, chosen.secrets).await
    }

    /// `secrets` are redacted beside our own keys and the server's.
    async fn ask(
        &self,
        questions: Questions,
        server: Server,
        secrets: Vec<Key>,
    ) -> Result<Outcome, Failure> {
        let session = &self.args.session;
        let tools = ToolAccess {
            server,
            policy: self.args.policy(),
            call_timeout: self.args.call_timeout,
            shared_session: self.args.shared_session,
        };
        let view = ProgressView::new(self.global, self.environment)?;
        let show = move |progress: Progress| view.show(progress);
        let mut options = session.options(self.environment, self.stop, &show);
        options.secrets.extend(secrets);
        let outcome = run::ask(questions, &tools, &self.provider, &options).await?;
        // This clears the progress bar.
        drop(show);
        Ok(session.render(&outcome, self.global))
    }
}
