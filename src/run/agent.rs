//! One attempt: ask the model, answer every call of its turn, and go on until it replies or a limit is hit.

use std::{borrow::Cow, cell::Cell, time::Duration};

use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use super::{
    log::{At, Event, Log},
    record::{Attempt, Call, CallResult, CallStatus, Ending},
    toolbox::Toolbox,
};
use crate::{
    files::FileError,
    mcp::{McpError, Tools},
    model::{Api, Completion, ModelError, Preamble, Provider, Stop},
};

/// Starts every message of ours, so that none is taken for a tool's.
const OURS: &str = "[resume-eval, not the tool]";

pub(crate) struct Agent<'a> {
    pub provider: &'a Provider,
    pub preamble: Preamble,
    pub toolbox: &'a Toolbox,
    pub log: &'a Log,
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

/// Tells time that the model used from time that it was kept waiting.
struct Clock {
    last_progress: Instant,
    longest_step: Duration,
    /// On pauses and failed requests.
    lost: Duration,
}

impl Clock {
    fn step(&mut self, lost: Duration) {
        *self = Self {
            last_progress: Instant::now(),
            longest_step: self.longest_step.max(self.last_progress.elapsed()),
            lost: self.lost + lost,
        };
    }

    /// Whether a time limit went mostly on retries, or ended on a request that hung.
    fn was_kept_waiting(&self, limit: Duration) -> bool {
        let pending = self.last_progress.elapsed();
        self.lost + pending > limit / 2 || pending > (limit / 4).max(self.longest_step * 3)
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
        let (mut attempt, mut clock) = (
            Attempt {
                task: at.0,
                trial: at.1,
                ..Attempt::default()
            },
            Clock {
                last_progress: start,
                longest_step: Duration::ZERO,
                lost: Duration::ZERO,
            },
        );
        attempt.ending = match timeout_at(
            start + limits.time,
            self.converse(&mut attempt, prompt, tools, limits.turns, &mut clock),
        )
        .await
        {
            Ok(Ok(())) => Ending::Replied,
            Ok(Err(Break::Attempt(ending))) => ending,
            Ok(Err(Break::Run(halt))) => {
                // The log may be what failed.
                self.log
                    .write_ending(&Attempt {
                        ending: Ending::Unfinished(halt.0.clone()),
                        ..attempt
                    })
                    .ok();
                return Err(halt);
            }
            Err(_) if clock.was_kept_waiting(limits.time) => Ending::Unfinished(format!(
                "the time limit of {} s went on waiting for the provider or the server; --timeout raises it",
                limits.time.as_secs_f64()
            )),
            Err(_) => Ending::TimeLimit,
        };
        attempt.millis = start.elapsed().as_millis() as u64;
        Ok(attempt)
    }

    async fn converse(
        &self,
        attempt: &mut Attempt,
        prompt: &str,
        tools: &impl Tools,
        turns: u32,
        clock: &mut Clock,
    ) -> Result<(), Break> {
        let (at, mut messages) = ((attempt.task, attempt.trial), Api::user_message(prompt));
        // A server's internal error that no later call got past. The model is told, since it may find another way.
        let mut server_fault = None;
        for number in 1..=turns {
            let Completion {
                mut turn,
                stop,
                message,
                delay,
            } = self.ask(at, attempt.turns.len(), &messages).await?;
            clock.step(delay);
            let offered: Vec<_> = turn
                .calls
                .iter()
                .map(|call| self.toolbox.find(&call.tool))
                .collect();
            for (call, tool) in turn.calls.iter_mut().zip(&offered) {
                call.tool = tool.map_or(call.tool.clone(), |tool| tool.server_name.clone());
            }
            self.log.write(&Event::Reply {
                at,
                reply: Cow::Borrowed(&turn),
            })?;
            let turn = attempt.turns.push_mut(turn);
            match stop {
                Stop::ContextFull => return Err(Break::Attempt(Ending::ContextOverflow)),
                // A call that was cut off can look whole.
                Stop::TokenLimit
                    if !turn.calls.is_empty() || !turn.text.contains("</response>") =>
                {
                    return Err(Break::Attempt(Ending::CutOff));
                }
                _ if turn.calls.is_empty() => {
                    return server_fault.map_or(Ok(()), |cause| {
                        Err(Break::Attempt(Ending::Unfinished(cause)))
                    });
                }
                // The model would never see these results.
                _ if number == turns => break,
                _ => {}
            }

            // One at a time and in order, since a call may depend on the one before it.
            for (index, (call, tool)) in turn.calls.iter_mut().zip(offered).enumerate() {
                self.log.write(&Event::Calling {
                    at,
                    call: index,
                    id: Cow::Borrowed(&call.id),
                    tool: Cow::Borrowed(&call.tool),
                })?;
                let started = Instant::now();
                let (status, text) = self
                    .run_call(
                        call,
                        tool.map(|tool| tool.allowed),
                        tools,
                        &mut server_fault,
                    )
                    .await?;
                let result = CallResult {
                    status,
                    bytes: text.len() as u32,
                    text: self.log.scrub(text).into(),
                    micros: started.elapsed().as_micros().try_into().unwrap_or(u32::MAX),
                };
                self.log.write_result(at, index, &result)?;
                call.result = Some(result);
                clock.step(Duration::ZERO);
            }
            messages.extend([",", &message]);
            self.provider.api.append_results(&mut messages, &turn.calls);
        }
        Err(Break::Attempt(
            server_fault.map_or(Ending::TurnLimit, Ending::Unfinished),
        ))
    }

    async fn ask(&self, at: At, turn: usize, messages: &str) -> Result<Completion, Break> {
        if self.budget.as_ref().is_some_and(|left| left.get() == 0) {
            return Err(Break::Run(Halt("the token budget is spent".into())));
        }
        self.log.write(&Event::Asking { at, turn })?;
        let completion = self
            .provider
            .complete(&self.preamble, messages)
            .await
            .map_err(|error| match error {
                ModelError::Overflow => Break::Attempt(Ending::ContextOverflow),
                ModelError::Outage(cause) => Break::Attempt(Ending::Unfinished(cause)),
                ModelError::Fatal(cause) => Break::Run(Halt(cause)),
            })?;
        self.budget.iter().for_each(|left| {
            left.update(|left| left.saturating_sub(completion.turn.usage.total()))
        });
        Ok(completion)
    }

    /// `allowed` is `None` for a tool that was not offered.
    async fn run_call(
        &self,
        call: &Call,
        allowed: Option<bool>,
        tools: &impl Tools,
        server_fault: &mut Option<String>,
    ) -> Result<(CallStatus, String), Break> {
        let arguments = if call.arguments.trim().is_empty() {
            Ok(Map::new())
        } else {
            serde_json::from_str::<Map<String, Value>>(&call.arguments)
        };
        let arguments = match (allowed, arguments) {
            (Some(true), Ok(arguments)) => arguments,
            (Some(true), Err(error)) => {
                return Ok((
                    CallStatus::Invalid,
                    format!(
                        "{OURS} The call was not made, because its arguments are not a JSON object: {error}"
                    ),
                ));
            }
            (None, _)
                if !self
                    .toolbox
                    .withheld
                    .iter()
                    .any(|name| **name == *call.tool) =>
            {
                return Ok((
                    CallStatus::Invalid,
                    format!("{OURS} There is no tool named {:?}.", call.tool),
                ));
            }
            _ => {
                return Ok((
                    CallStatus::Blocked,
                    format!(
                        "{OURS} The call was not made, because this evaluation only allows reading."
                    ),
                ));
            }
        };
        match tools.call(&call.tool, arguments).await {
            Ok(result) => {
                *server_fault = None;
                let text = if result.text.is_empty() {
                    result.structured.map_or_else(
                        || format!("{OURS} The tool returned no text."),
                        |it| it.to_string(),
                    )
                } else {
                    result.text
                };
                Ok((
                    if result.is_error {
                        CallStatus::Error
                    } else {
                        CallStatus::Ok
                    },
                    text,
                ))
            }
            // The server's own verdict on the call.
            Err(error @ McpError::Protocol { code, .. }) => {
                *server_fault = matches!(code, -32603 | -32001 | -32000)
                    .then(|| format!("its last call met a fault of the server: {error}"));
                Ok((CallStatus::Error, error.to_string()))
            }
            Err(error @ (McpError::Unauthorized | McpError::Redirected)) => {
                Err(Break::Run(Halt(error.to_string())))
            }
            Err(error) => Err(Break::Attempt(Ending::Unfinished(error.to_string()))),
        }
    }
}
