//! `run`

use std::{collections::BTreeSet, ffi::OsString, path::PathBuf, time::Duration};

use reqwest::header::HeaderName;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure, Global, Outcome, block_on_one_thread,
    environment::{Environment, READ_KEY},
    model::web_address,
    questions::Questions,
    session::{self, Session, SessionArgs, Work},
    target::{self, Target},
};
use crate::{
    diagnostic::listed,
    mcp::{ChildCommand, Connection, Endpoint, McpError},
    question::DEFAULT_TURNS,
    reactive_resume::is_reachable,
    run::{
        self, QUESTION_PROMPT, Transcripts,
        agent::Limits,
        record::digest,
        toolbox::{Policy, Toolbox},
    },
    sandbox,
};

const DEFAULT_TIME: Duration = Duration::from_secs(600);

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

/// A server, what the log calls it, and the sandbox behind it, if any.
struct Server(Endpoint, String, Option<Target>);

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let questions = Questions::load(args.file.as_deref(), args.sandbox, global)?;
    let environment = Environment::load()?;
    block_on_one_thread(async |stop| {
        let provider = args.session.model.provider(&environment)?;
        let Server(endpoint, server, _sandbox) =
            server(args, &questions, &environment, &stop).await?;
        let connect = async {
            let connection = Connection::open(&endpoint, args.call_timeout).await?;
            Ok::<_, McpError>((connection.tools().await?, connection))
        };
        let connected = stop
            .run_until_cancelled(connect)
            .await
            .ok_or_else(|| Failure::new(Exit::Refused, "interrupted"))?;
        let (catalog, connection) =
            connected.map_err(|error| Failure::new(Exit::Refused, format!("{server}: {error}")))?;
        let toolbox = Toolbox::new(
            &catalog,
            &Policy {
                allowed: args.allow_tool.clone(),
                allow_writes: args.allow_writes,
                offer_all: args.offer_all_tools,
            },
        );
        check_tools(&toolbox, &questions.needed_tools)?;

        let mut keys = environment.all_keys();
        if let Endpoint::Http { headers, .. } = &endpoint {
            keys.extend(headers.iter().map(|(_, key)| key.clone()));
        }
        let (tasks, limits) = (
            questions.tasks,
            Limits {
                turns: args.session.max_turns.unwrap_or(DEFAULT_TURNS as u32),
                time: args.session.timeout.unwrap_or(DEFAULT_TIME),
            },
        );
        drop((questions.suite, catalog));
        let work = Work {
            command: "run",
            provider: &provider,
            toolbox: &toolbox,
            server,
            max_turns: limits.turns,
            tasks: &tasks,

            keys,
            transcripts: Transcripts::Skip,
        };
        let mut session = Session::open(
            &args.session,
            work,
            session::is_verbose(global, &environment)?,
        )?;
        session.earlier = None;
        let concurrency = args.session.concurrency.unwrap_or(if toolbox.may_write {
            1
        } else {
            target::DEFAULT_CONCURRENCY
        });
        let agent = session.agent(&provider, &toolbox, QUESTION_PROMPT);
        let result = run::drive(
            session.pending.clone(),
            concurrency.into(),
            &stop,
            async |at| {
                let attempt = agent
                    .attempt(at, &tasks[at.0].prompt, &connection, limits)
                    .await?;
                session.log.write_ending(&attempt)?;
                session.bar.inc(1);
                Ok(attempt.ending)
            },
        )
        .await;
        drop((agent, tasks));
        connection.close().await;
        session.close(result, &provider, global)
    })
}

async fn server(
    args: &Args,
    questions: &Questions,
    environment: &Environment,
    stop: &CancellationToken,
) -> Result<Server, Failure> {
    if let [program, arguments @ ..] = &args.command[..] {
        // Arguments may hold a secret, so the log has only their digest.
        let name = format!(
            "{} ({})",
            program.display(),
            &digest(
                &arguments
                    .iter()
                    .map(|it| it.to_string_lossy())
                    .collect::<Vec<_>>()
            )[..8]
        );
        return Ok(Server(
            Endpoint::Child(ChildCommand {
                program: program.clone(),
                arguments: arguments.to_vec(),
                withheld: environment.variables_with_keys(),
            }),
            name,
            None,
        ));
    }
    if let Some(url) = &args.url {
        let url = web_address(url)
            .map_err(|cause| Failure::new(Exit::Usage, format!("--url cannot be used: {cause}")))?;
        let mut headers: Vec<_> = args
            .header_env
            .iter()
            .map(|pair| header(pair, environment))
            .collect::<Result<_, _>>()?;
        let is_the_app =
            target::origin(environment).is_ok_and(|origin| origin.url([]).origin() == url.origin());
        if is_the_app && headers.is_empty() {
            headers.extend(
                environment
                    .key(READ_KEY)?
                    .map(|key| (HeaderName::from_static("x-api-key"), key)),
            );
        }
        // Some services put the key in the path or the query.
        let path = if url.query().is_none() && url.path().len() <= 16 {
            url.path().to_owned()
        } else {
            format!("/… ({})", &digest(&url.as_str())[..8])
        };
        let name = format!("{}{path}", url.origin().ascii_serialization());
        return Ok(Server(Endpoint::Http { url, headers }, name, None));
    }
    let (target, name) = match questions.suite.as_ref().filter(|_| args.sandbox) {
        Some(suite) => {
            let key = if args.allow_writes || !args.allow_tool.is_empty() {
                sandbox::WRITE_KEY
            } else {
                sandbox::READ_KEY
            };
            (
                Target::embedded(&target::seeded_sandbox(suite, stop).await?, key).await?,
                Some("the sandbox (a stand-in)".into()),
            )
        }
        None => (Target::configured(environment, READ_KEY)?, None),
    };
    Ok(Server(
        target.client(1).mcp_endpoint(),
        name.unwrap_or_else(|| format!("{}/mcp", target.origin)),
        Some(target),
    ))
}

/// The errors never repeat the argument, in case a value was typed in place of a variable's name.
fn header(pair: &str, environment: &Environment) -> Result<(HeaderName, crate::Key), Failure> {
    let usage = || {
        Failure::new(
            Exit::Usage,
            "--header-env takes a header's name and a variable's name, as in Authorization=MY_TOKEN",
        )
    };
    let (name, variable) = pair.split_once('=').ok_or_else(usage)?;
    let name: HeaderName = name.trim().parse().map_err(|_| usage())?;
    let shown = if variable
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    {
        variable
    } else {
        "its variable"
    };
    let key = environment.key(variable.trim())?.ok_or_else(|| {
        Failure::new(
            Exit::Usage,
            format!(
                "--header-env {name}: {shown} is not set; export it, with the header's whole value"
            ),
        )
    })?;
    Ok((name, key))
}

fn check_tools(toolbox: &Toolbox, needed: &BTreeSet<&str>) -> Result<(), Failure> {
    let cure = "Allow tools by name with --allow-tool GLOB, or all of them with --allow-writes";
    if !toolbox.offered.iter().any(|tool| tool.allowed) {
        let names = toolbox
            .withheld
            .iter()
            .chain(toolbox.offered.iter().map(|tool| &tool.name));
        return Err(Failure::new(
            Exit::Refused,
            format!(
                "the server marks none of its tools read-only, so none would be run. It lists: {}. {cure}",
                listed(names, 10)
            ),
        ));
    }
    let lacking: Vec<_> = needed
        .iter()
        .filter(|tool| !is_reachable(tool, |name| toolbox.allows(name)))
        .collect();
    if lacking.is_empty() {
        return Ok(());
    }
    Err(Failure::new(
        Exit::Refused,
        format!(
            "the suite's questions need {}, which the server does not list or does not mark read-only. {cure}",
            listed(lacking, 10)
        ),
    ))
}
