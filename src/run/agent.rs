//! One attempt: ask the model, answer every call of its turn, and go on until it replies or a limit is hit.

use std::{borrow::Cow, cell::Cell, time::Duration};

use serde_json::{Map, Value};
use tokio::time::Instant;

use super::{
    log::{At, Event, Log},
    record::{Attempt, Call, CallResult, CallStatus, Ending, Turn},
    toolbox::Toolbox,
};
use crate::{
    files::FileError,
    mcp::{McpError, ToolResult, Tools},
    model::{Api, Completion, ModelError, Patience, Preamble, Provider, Stop},
};

/// Starts every message of ours, so that none is taken for a tool's.
const OURS: &str = "[resume-eval, not the tool]";

/// JSON-RPC's internal error, and the SDKs' codes for a timeout and a closed connection.
const SERVER_FAULTS: [i32; 3] = [-32603, -32001, -32000];

/// What all of a run's attempts share.
pub(crate) struct Agent<'a> {
    pub provider: &'a Provider,
    pub preamble: Preamble,
    pub toolbox: &'a Toolbox,
    pub log: &'a Log<'a>,
    /// Tokens that the run may still spend.
    pub budget: Option<Cell<u64>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub turns: u32,
    /// For the model's own time: that of the requests which it answered.
    pub time: Duration,
    /// After this long, one request counts as hung.
    pub request_time: Duration,
}

/// A reason to stop the whole run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Halt(pub String);

impl From<FileError> for Halt {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}

/// Why a conversation stopped short.
enum Break {
    Attempt(Ending),
    Run(Halt),
}

impl From<FileError> for Break {
    fn from(error: FileError) -> Self {
        Self::Run(error.into())
    }
}

/// Whether a call that the model asked for may be made.
#[derive(Clone, Copy)]
enum Permission {
    Allowed,
    Blocked,
    NoSuchTool,
}

/// What one attempt keeps track of, beside its turns.
struct Conversation<'a, T> {
    agent: &'a Agent<'a>,
    tools: &'a T,
    at: At,
    limits: Limits,
    /// A server's internal error that no later call got past. The model is told, since it may find another way.
    server_fault: Option<String>,
}

impl Agent<'_> {
    /// The caller logs the ending, since it may have evidence to add.
    pub async fn attempt(
        &self,
        at: At,
        prompt: &str,
        tools: &impl Tools,
        limits: Limits,
    ) -> Result<Attempt, Halt> {
        self.log.write(&Event::Started { at })?;
        let start = Instant::now();
        let mut attempt = Attempt::new(at);
        let mut conversation = Conversation {
            agent: self,
            tools,
            at,
            limits,
            server_fault: None,
        };
        attempt.ending = match conversation.run(prompt, &mut attempt.turns).await {
            Ok(ending) | Err(Break::Attempt(ending)) => ending,
            Err(Break::Run(halt)) => {
                attempt.ending = Ending::Unfinished(halt.0.clone());
                // The log may be what failed.
                self.log.write_ending(&attempt).ok();
                return Err(halt);
            }
        };
        attempt.millis = start.elapsed().as_millis() as u64;
        Ok(attempt)
    }

    /// Gives each call the server's name for its tool, and says whether it may be made.
    fn admit_calls(&self, turn: &mut Turn) -> Vec<Permission> {
        let mut permissions = Vec::new();
        for call in &mut turn.calls {
            permissions.push(match self.toolbox.find(&call.tool) {
                Some(tool) => {
                    call.tool = tool.server_name.clone();
                    if tool.allowed {
                        Permission::Allowed
                    } else {
                        Permission::Blocked
                    }
                }
                None if self.toolbox.withholds(&call.tool) => Permission::Blocked,
                None => Permission::NoSuchTool,
            });
        }
        permissions
    }
}

impl<T: Tools> Conversation<'_, T> {
    async fn run(&mut self, prompt: &str, turns: &mut Vec<Turn>) -> Result<Ending, Break> {
        let agent = self.agent;
        let mut messages = Api::user_message(prompt);
        let mut model_time = Duration::ZERO;
        loop {
            let Completion {
                mut turn,
                stop,
                message,
                time,
            } = self.ask(turns.len(), &messages).await?;
            model_time += time;
            let permissions = agent.admit_calls(&mut turn);
            agent.log.write(&Event::Reply {
                at: self.at,
                reply: Cow::Borrowed(&turn),
            })?;
            let is_last_turn = turns.len() + 1 >= self.limits.turns as usize;
            let turn = turns.push_mut(turn);
            if model_time > self.limits.time {
                return Ok(Ending::TimeLimit);
            }
            if let Some(ending) = self.ending_after(turn, stop, is_last_turn) {
                return Ok(ending);
            }

            // One at a time and in order, since a call may depend on the one before it.
            for (index, call) in turn.calls.iter_mut().enumerate() {
                call.result = Some(self.answer(index, call, permissions[index]).await?);
            }
            messages.extend([",", &message]);
            agent
                .provider
                .api
                .append_results(&mut messages, &turn.calls);
        }
    }

    /// How the attempt ends with this turn, or `None` if its calls are to be made.
    fn ending_after(&mut self, turn: &Turn, stop: Stop, is_last_turn: bool) -> Option<Ending> {
        let has_calls = !turn.calls.is_empty();
        let ending = match stop {
            Stop::ContextFull => return Some(Ending::ContextOverflow),
            // A call that was cut off can look whole.
            Stop::TokenLimit if has_calls || !turn.text.contains("</response>") => {
                return Some(Ending::CutOff);
            }
            _ if !has_calls => Ending::Replied,
            // The model would never see the results.
            _ if is_last_turn => Ending::TurnLimit,
            _ => return None,
        };
        // What follows a fault of the server says nothing about the model.
        Some(self.server_fault.take().map_or(ending, Ending::Unfinished))
    }

    async fn ask(&self, turn: usize, messages: &str) -> Result<Completion, Break> {
        let agent = self.agent;
        if agent.budget.as_ref().is_some_and(|left| left.get() == 0) {
            return Err(Break::Run(Halt("the token budget is spent".into())));
        }
        agent.log.write(&Event::Asking { at: self.at, turn })?;
        let patience = Patience {
            time: self.limits.request_time,
            on_hang: &|cause| agent.log.write_retry(self.at, cause),
        };
        let asking = agent
            .provider
            .complete_within(patience, &agent.preamble, messages);
        let completion = match asking.await {
            Ok(completion) => completion,
            Err(error) => return Err(self.break_for(error, turn, messages)),
        };
        if let Some(left) = &agent.budget {
            left.set(left.get().saturating_sub(completion.turn.usage.total()));
        }
        Ok(completion)
    }

    /// What it means that a request got no reply.
    fn break_for(&self, error: ModelError, turn: usize, messages: &str) -> Break {
        let agent = self.agent;
        let kilobytes = (agent.preamble.bytes() + messages.len()).div_ceil(1_000);
        let cause = match error {
            ModelError::Fatal(cause) => return Break::Run(Halt(cause)),
            ModelError::Outage(cause) => return Break::Attempt(Ending::Unfinished(cause)),
            // The model chose the calls that filled its context.
            ModelError::Overflow(_) if turn > 0 => return Break::Attempt(Ending::ContextOverflow),
            ModelError::Overflow(cause) => format!(
                "the first request is too long for the model's context, with {kilobytes} KB of tools, prompt and question; \
                 offer fewer tools with --deny-tool, lower --max-tokens, or give the model a larger context ({cause})"
            ),
            ModelError::TooLarge(cause) => format!(
                "a request of {kilobytes} KB is too large (413) for the provider or a proxy before it; \
                 raise its limit on size, or offer fewer tools with --deny-tool ({cause})"
            ),
        };
        // Other questions may fit. If none does, the run is refused for this cause.
        agent.provider.was_refused.set(true);
        Break::Attempt(Ending::Unfinished(cause))
    }

    /// Makes or declines one call, and logs it.
    async fn answer(
        &mut self,
        index: usize,
        call: &Call,
        permission: Permission,
    ) -> Result<CallResult, Break> {
        let log = self.agent.log;
        log.write(&Event::Calling {
            at: self.at,
            call: index,
            id: Cow::Borrowed(&call.id),
            tool: Cow::Borrowed(&call.tool),
        })?;
        let start = Instant::now();
        let (status, text) = match permission {
            Permission::Allowed => self.call_tool(call).await?,
            Permission::Blocked => (
                CallStatus::Blocked,
                format!(
                    "{OURS} The call was not made, because this evaluation only allows reading."
                ),
            ),
            Permission::NoSuchTool => (
                CallStatus::Invalid,
                format!("{OURS} There is no tool named {:?}.", call.tool),
            ),
        };
        let result = CallResult::new(status, log.scrub(text), start.elapsed());
        log.write_result(self.at, index, &result)?;
        Ok(result)
    }

    async fn call_tool(&mut self, call: &Call) -> Result<(CallStatus, String), Break> {
        let arguments = match parse_arguments(&call.arguments) {
            Ok(arguments) => arguments,
            Err(error) => {
                let text = format!(
                    "{OURS} The call was not made, because its arguments are not a JSON object: {error}"
                );
                return Ok((CallStatus::Invalid, text));
            }
        };
        match self.tools.call(&call.tool, arguments).await {
            Ok(result) => {
                self.server_fault = None;
                let status = if result.is_error {
                    CallStatus::Error
                } else {
                    CallStatus::Ok
                };
                Ok((status, text_for_model(result)))
            }
            // The server's own verdict on the call.
            Err(error @ McpError::Protocol { code, .. }) => {
                self.server_fault = SERVER_FAULTS
                    .contains(&code)
                    .then(|| format!("its last call met a fault of the server: {error}"));
                Ok((CallStatus::Error, error.to_string()))
            }
            // Every other attempt would meet the same.
            Err(error @ (McpError::Unauthorized | McpError::Redirected)) => {
                Err(Break::Run(Halt(error.to_string())))
            }
            Err(error) => Err(Break::Attempt(Ending::Unfinished(error.to_string()))),
        }
    }
}

/// Some models send nothing at all to a tool that takes no arguments.
fn parse_arguments(text: &str) -> serde_json::Result<Map<String, Value>> {
    if text.trim().is_empty() {
        Ok(Map::new())
    } else {
        serde_json::from_str(text)
    }
}

fn text_for_model(result: ToolResult) -> String {
    if !result.text.is_empty() {
        return result.text;
    }
    match result.structured {
        Some(structured) => structured.to_string(),
        None => format!("{OURS} The tool returned no text."),
    }
}
