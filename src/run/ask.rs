//! A run of questions: every attempt uses one connection to one server.

use std::{collections::BTreeSet, time::Duration};

use super::{
    DEFAULT_CONCURRENCY, Kind, Options, Outcome, Policy, Questions, RunError, schedule,
    session::{Opened, Session, Work},
    toolbox::Toolbox,
};
use crate::{
    mcp::{Connection, McpError, Server, Tool},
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
    let connected = options.stop.run_until_cancelled(connect(tools)).await;
    let (connection, catalog) =
        connected
            .ok_or(RunError::Interrupted)?
            .map_err(|source| RunError::Connect {
                server: server.name.clone(),
                source,
            })?;
    let toolbox = Toolbox::new(&catalog, &tools.policy);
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
    // Both can be large, and the attempts need neither.
    drop(earlier);
    drop(catalog);

    let limits = options.limits(
        session.turn_limit(None),
        options.timeout.unwrap_or(DEFAULT_TIME),
    );
    // The attempts share the server, so one's write could change another's answer.
    let default_concurrency = if toolbox.may_write {
        1
    } else {
        DEFAULT_CONCURRENCY
    };
    let concurrency = options.concurrency.unwrap_or(default_concurrency);
    let agent = session.agent(&toolbox, PROMPT);
    let result = schedule::drive(
        pending,
        concurrency,
        &options.stop,
        async |(task, trial)| {
            let attempt = agent
                .attempt((task, trial), &tasks[task].prompt, &connection, limits)
                .await?;
            session.log.write_ending(&attempt)?;
            Ok(attempt.ending)
        },
    )
    .await;

    // Closing reads the whole log, tasks and all, so make room first.
    drop(agent);
    drop(tasks);
    connection.close().await;
    session.close(result)
}

async fn connect(tools: &ToolAccess) -> Result<(Connection, Vec<Tool>), McpError> {
    let connection = Connection::open(&tools.server.endpoint, tools.call_timeout).await?;
    let catalog = connection.tools().await?;
    Ok((connection, catalog))
}

/// Refuses a run that could only fail.
fn check_tools(toolbox: &Toolbox, needed: &BTreeSet<String>) -> Result<(), RunError> {
    if !toolbox.offered.iter().any(|tool| tool.allowed) {
        let mut names = toolbox.withheld.clone();
        names.extend(toolbox.offered.iter().map(|tool| tool.name.clone()));
        return Err(RunError::NoToolAllowed(names));
    }
    let mut missing = Vec::new();
    for tool in needed {
        if !is_reachable(tool, |name| toolbox.allows(name)) {
            missing.push(tool.to_owned());
        }
    }
    // Its search is read-only, but finds only what its other half calls.
    let mut allowed = toolbox.offered.iter().filter(|tool| tool.allowed);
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
