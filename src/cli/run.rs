//! `run`

use std::{ffi::OsString, path::PathBuf, time::Duration};

use super::{
    Exit, Failure, Global, Outcome, block_on_one_thread,
    environment::{Environment, READ_KEY},
    model::web_address,
    questions,
    session::{self, ProgressView, SessionArgs},
    target::{self, Target},
};
use crate::{
    Key,
    mcp::{ChildCommand, HeaderName, Server},
    run::{self, Kind, Policy, Progress, ToolAccess},
    seed::ServedSandbox,
};

/// Have a model answer an evaluation.xml through an MCP server's tools
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval run --sandbox --model M
  resume-eval run --model M --trials 3 --min-score 0.8
  resume-eval run qa.xml --model M --url https://mcp.example.com/mcp --header-env Authorization=MY_TOKEN
  resume-eval run qa.xml --model M -- python server.py")]
pub(super) struct Args {
    /// The questions [default: the suite's]
    file: Option<PathBuf>,
    /// Use a stand-in inside this process, not your server
    #[arg(long, conflicts_with_all = ["url", "command"])]
    sandbox: bool,
    /// Any MCP server over streamable HTTP [default: /mcp at MCP_EVALUATION_APP_URL]
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// Send the header NAME with the value of the variable VAR
    #[arg(long, value_name = "NAME=VAR", requires = "url")]
    header_env: Vec<String>,
    /// Also allow tools whose names match, though they are not marked read-only
    #[arg(long, value_name = "GLOB")]
    allow_tool: Vec<String>,
    /// Allow every tool
    #[arg(long)]
    allow_writes: bool,
    /// Show the model every tool; calls to those not allowed are blocked and counted
    #[arg(long)]
    offer_all_tools: bool,
    /// Seconds for one tool call
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = session::seconds)]
    call_timeout: Duration,
    #[command(flatten)]
    session: SessionArgs,
    /// Any MCP server as a program on standard input and output
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let (questions, suite) = questions::load(args.file.as_deref(), args.sandbox, global)?;
    let environment = Environment::load()?;
    block_on_one_thread(async |stop| {
        let provider = args.session.provider(Kind::Questions, &environment)?;
        let policy = Policy {
            allowed: args.allow_tool.clone(),
            allow_writes: args.allow_writes,
            offer_all: args.offer_all_tools,
        };
        let sandbox = match &suite {
            Some(suite) if args.sandbox => {
                Some(ServedSandbox::start(&target::seeded_sandbox(suite, &stop).await?).await?)
            }
            _ => None,
        };
        // A large suite takes much memory, and the run has no more use for it.
        drop(suite);
        let server = match &sandbox {
            Some(sandbox) if policy.allows_more_than_reading() => {
                sandbox.mcp_server(sandbox.write_key())
            }
            Some(sandbox) => sandbox.mcp_server(sandbox.read_key()),
            None => users_server(args, &environment)?,
        };
        let tools = ToolAccess {
            server,
            policy,
            call_timeout: args.call_timeout,
        };

        let view = ProgressView::new(global, &environment)?;
        let show = move |progress: Progress| view.show(progress);
        let options = args.session.options(&environment, &stop, &show);
        let outcome = run::ask(questions, &tools, &provider, &options).await?;
        // This clears the progress bar.
        drop(show);
        Ok(args.session.render(&outcome, global))
    })
}

/// The command, the address, or else the Reactive Resume that the environment names.
fn users_server(args: &Args, environment: &Environment) -> Result<Server, Failure> {
    if let [program, arguments @ ..] = &args.command[..] {
        return Ok(Server::child(ChildCommand {
            program: program.clone(),
            arguments: arguments.to_vec(),
            withheld: environment.variables_with_keys(),
        }));
    }
    let Some(url) = &args.url else {
        let target = Target::configured(environment, READ_KEY)?;
        return Ok(Server {
            endpoint: target.client(1).mcp_endpoint(),
            name: format!("{}/mcp", target.origin),
            has_built_in_catalog: false,
        });
    };
    let url = web_address(url)
        .map_err(|cause| Failure::new(Exit::Usage, format!("--url cannot be used: {cause}")))?;
    let mut headers = Vec::new();
    for pair in &args.header_env {
        headers.push(header(pair, environment)?);
    }
    // Reactive Resume's key goes to its own origin, and to no other.
    let is_the_app =
        target::origin(environment).is_ok_and(|origin| origin.url([]).origin() == url.origin());
    if is_the_app
        && headers.is_empty()
        && let Some(key) = environment.key(READ_KEY)?
    {
        headers.push((HeaderName::from_static("x-api-key"), key));
    }
    Ok(Server::http(url, headers))
}

/// The errors never repeat the argument, in case a value was typed in place of a variable's name.
fn header(pair: &str, environment: &Environment) -> Result<(HeaderName, Key), Failure> {
    let Some((name, variable)) = split_header(pair) else {
        return Err(Failure::new(
            Exit::Usage,
            "--header-env takes a header's name and a variable's name, as in Authorization=MY_TOKEN",
        ));
    };
    if let Some(key) = environment.key(variable.trim())? {
        return Ok((name, key));
    }
    let looks_like_a_name = variable
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown = if looks_like_a_name {
        variable
    } else {
        "its variable"
    };
    Err(Failure::new(
        Exit::Usage,
        format!(
            "--header-env {name}: {shown} is not set; export it, with the header's whole value"
        ),
    ))
}

fn split_header(pair: &str) -> Option<(HeaderName, &str)> {
    let (name, variable) = pair.split_once('=')?;
    Some((name.trim().parse().ok()?, variable))
}
