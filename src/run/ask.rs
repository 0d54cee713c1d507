//! A run of questions: connecting, checking the tools, and making the attempts.

use std::{collections::BTreeSet, time::Duration};

use wildmatch::WildMatch;

use super::{
    DEFAULT_CONCURRENCY, Kind, Options, Outcome, Policy, Questions, RunError,
    connections::{Connections, Demand, Fresh},
    recovery::Recovering,
    schedule,
    session::{Opened, Session, Work},
    toolbox::Toolbox,
};
use crate::{
    Key,
    diagnostic::{listed, nearest},
    mcp::{Connector, McpError, Server},
    model::Provider,
    question::DEFAULT_TURNS,
    reactive_resume::{GATEWAY, GATEWAY_SEARCH, is_reachable},
};

const DEFAULT_TIME: Duration = Duration::from_secs(600);

/// The Python evaluator's convention, so that answers compare.
const PROMPT: &str = "\
Answer the user's question from what the tools return. Do not guess, and do not ask the user anything.

End with a message that has these three parts, in this order:
<summary>The calls you made, and how the answer follows from them.</summary>
<feedback>What helped or hindered you in the tools' names, descriptions, arguments, results and errors, and what would improve them.</feedback>
<response>The answer.</response>

The response is compared with the expected answer character by character, so give only the value, in the format \
that the question asks for, with no explanation, quotes or final full stop. If the tools cannot give the answer, \
respond NOT_FOUND.";

/// The tools that a model answers with.
#[derive(Clone, Debug)]
pub struct ToolAccess {
    /// The server that has them.
    pub server: Server,
    /// Which of them are shown, and which may be called.
    pub policy: Policy,
    /// Time for one call.
    pub call_timeout: Duration,
    /// Let all attempts use one session, and so one process, in place of one each.
    pub shared_session: bool,
}

impl ToolAccess {
    /// The server's read-only tools, with a minute for each call.
    pub fn read_only(server: Server) -> Self {
        Self {
            server,
            policy: Policy::default(),
            call_timeout: Duration::from_secs(60),
            shared_session: false,
        }
    }
}

/// Has a model answer questions with a server's tools, or goes on with a stored run of them.
///
/// A run that is stopped once it has begun still has an [`Outcome`], which says why.
pub async fn ask(
    questions: Questions,
    tools: &ToolAccess,
    provider: &Provider,
    options: &Options<'_>,
) -> Result<Outcome, RunError> {
    options.check()?;
    let server = &tools.server;
    let connecting = options
        .stop
        .run_until_cancelled(connect(tools, &options.secrets));
    let connected = connecting.await.ok_or(RunError::Interrupted)?;
    let (connector, first) = connected.map_err(|source| RunError::Connect {
        server: server.name.clone(),
        source,
    })?;
    let catalog = first.catalog.clone();
    let toolbox = Toolbox::of(&catalog, &tools.policy);
    check_patterns(&toolbox, "--allow-tool", &tools.policy.allowed)?;
    check_patterns(&toolbox, "--deny-tool", &tools.policy.denied)?;
    check_tools(&toolbox, &questions.needed_tools)?;

    let tasks = questions.tasks;
    let work = Work {
        kind: Kind::Questions,
        tasks: &tasks,
        default_turns: DEFAULT_TURNS as u32,
        server: &server.name,
        server_keys: server.endpoint.keys(),
        catalog: &catalog,
        built_in_catalog: server.has_built_in_catalog,
        policy: &tools.policy,
        toolbox: &toolbox,
    };
    let Opened {
        session,
        earlier,
        pending,
    } = Session::open(work, provider, options)?;
    // It can be large, and the attempts do not need it.
    drop(earlier);

    let time = options.timeout.unwrap_or(DEFAULT_TIME);
    let limits = options.limits(session.turn_limit(None), time);
    // Sessions and processes share their server's data, so one attempt's write could change another's answer.
    let may_write = toolbox.may_write;
    let default_concurrency = if may_write { 1 } else { DEFAULT_CONCURRENCY };
    drop(toolbox);
    let concurrency = options.concurrency.unwrap_or(default_concurrency);
    let demand = Demand {
        attempts: pending.len(),
        concurrency,
        wants_shared: tools.shared_session,
        may_write,
    };
    let connections = Connections::new(connector, first, demand);
    let agent = session.agent(catalog, PROMPT);
    let result = schedule::drive(pending, concurrency, &options.stop, async |at| {
        let kept = session.log.take_kept(at);
        let server = Recovering::new(&connections, kept.strikes);
        let attempt = agent
            .attempt(at, &tasks[at.0].prompt, &server, limits, kept.replies)
            .await?;
        session.log.write_ending(&attempt)?;
        Ok(attempt.ending)
    })
    .await;

    // Closing reads the whole log, tasks and all, so make room first.
    drop(agent);
    drop(tasks);
    connections.close().await;
    session.close(result)
}

async fn connect(tools: &ToolAccess, secrets: &[Key]) -> Result<(Connector, Fresh), McpError> {
    let connector = Connector::new(&tools.server.endpoint, tools.call_timeout)?.redacting(secrets);
    match Fresh::open(&connector).await {
        Ok(first) => Ok((connector, first)),
        Err(error) => Err(connector.explain(error).await),
    }
}

/// A pattern that matches nothing is a typo, which would leave a tool missing, or free to run.
fn check_patterns(
    toolbox: &Toolbox,
    flag: &'static str,
    patterns: &[String],
) -> Result<(), RunError> {
    for pattern in patterns {
        let glob = WildMatch::new(pattern);
        if toolbox.names().any(|name| glob.matches(name)) {
            continue;
        }
        let help = match nearest(&pattern.replace(['*', '?'], ""), toolbox.names()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("it lists: {}", listed(toolbox.names(), 10)),
        };
        let pattern = pattern.clone();
        return Err(RunError::NoSuchTool {
            flag,
            pattern,
            help,
        });
    }
    Ok(())
}

/// Refuses a run that could only fail.
fn check_tools(toolbox: &Toolbox, needed: &BTreeSet<String>) -> Result<(), RunError> {
    // Resources are enough only where they are all that the server has: otherwise a flag has been forgotten.
    let tools = toolbox.server_tools();
    let has_only_resources =
        tools.is_empty() && toolbox.withheld.is_empty() && !toolbox.offered.is_empty();
    if !has_only_resources && !tools.iter().any(|tool| tool.allowed) {
        let mut names = toolbox.withheld.clone();
        names.extend(tools.iter().map(|tool| tool.name.clone()));
        return Err(RunError::NoToolAllowed(names));
    }
    let mut missing = Vec::new();
    for tool in needed {
        if !is_reachable(tool, |name| toolbox.allows(name)) {
            missing.push(tool.to_owned());
        }
    }
    // Its search is read-only, but finds only what its other half calls.
    let mut allowed = tools.iter().filter(|tool| tool.allowed);
    let can_only_search = allowed.all(|tool| &*tool.server_name == GATEWAY_SEARCH);
    let is_listed = toolbox.withholds(GATEWAY) || toolbox.find(GATEWAY).is_some();
    if is_listed && !toolbox.allows(GATEWAY) && (can_only_search || !missing.is_empty()) {
        return Err(RunError::BehindGateway);
    }
    if missing.is_empty() {
        Ok(())
    } else {
        Err(RunError::ToolsMissing(missing))
    }
}
