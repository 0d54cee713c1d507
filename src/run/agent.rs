//! One attempt: ask the model, answer every call of its turn, and go on until it replies or a limit is hit.

use std::{borrow::Cow, cell::Cell, time::Duration};

use serde_json::{Map, Value};
use tokio::time::{Instant, timeout};

use super::{
    clock::Clock,
    log::{At, Event, Log},
    record::{Attempt, Call, CallResult, CallStatus, Ending, Turn},
    toolbox::Toolbox,
};
use crate::{
    files::FileError,
    mcp::{McpError, ToolResult, Tools},
    model::{Api, Completion, ModelError, Preamble, Provider, Stop},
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
    pub time: Duration,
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
    clock: Clock,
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
            clock: Clock::start(),
            server_fault: None,
        };
        // The turns live outside the future, so that they survive its timeout.
        let talk = conversation.run(prompt, limits.turns, &mut attempt.turns);
        attempt.ending = match timeout(limits.time, talk).await {
            Ok(Ok(ending) | Err(Break::Attempt(ending))) => ending,
            Ok(Err(Break::Run(halt))) => {
                attempt.ending = Ending::Unfinished(halt.0.clone());
                // The log may be what failed.
                self.log.write_ending(&attempt).ok();
                return Err(halt);
            }
            Err(_) if conversation.clock.was_kept_waiting(limits.time) => {
                Ending::Unfinished(format!(
                    "the time limit of {} s went on waiting for the provider or the server; --timeout raises it",
                    limits.time.as_secs_f64()
                ))
            }
            Err(_) => Ending::TimeLimit,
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
    async fn run(
        &mut self,
        prompt: &str,
        most_turns: u32,
        turns: &mut Vec<Turn>,
    ) -> Result<Ending, Break> {
        let agent = self.agent;
        let mut messages = Api::user_message(prompt);
        loop {
            let Completion {
                mut turn,
                stop,
                message,
                delay,
            } = self.ask(turns.len(), &messages).await?;
            self.clock.step(delay);
            let permissions = agent.admit_calls(&mut turn);
            agent.log.write(&Event::Reply {
                at: self.at,
                reply: Cow::Borrowed(&turn),
            })?;
            let is_last_turn = turns.len() + 1 >= most_turns as usize;
            let turn = turns.push_mut(turn);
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
        let completion = match agent.provider.complete(&agent.preamble, messages).await {
            Ok(completion) => completion,
            Err(ModelError::Overflow) => return Err(Break::Attempt(Ending::ContextOverflow)),
            Err(ModelError::Outage(cause)) => {
                return Err(Break::Attempt(Ending::Unfinished(cause)));
            }
            Err(ModelError::Fatal(cause)) => return Err(Break::Run(Halt(cause))),
        };
        if let Some(left) = &agent.budget {
            left.set(left.get().saturating_sub(completion.turn.usage.total()));
        }
        Ok(completion)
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
        self.clock.step(Duration::ZERO);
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
