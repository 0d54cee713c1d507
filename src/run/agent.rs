//! One attempt: ask the model, answer every call of its turn, and go on until it replies or a limit is hit.

use std::{borrow::Cow, cell::Cell, rc::Rc, sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    calling::{self, Permission},
    exchange::AttemptServer,
    kept::{Kept, KeptReply, Replies},
    log::{At, Event, Log},
    offer::{Framing, Offer},
    record::{Attempt, Ending, Turn},
    toolbox::Toolbox,
};
use crate::{
    files::FileError,
    mcp::{Image, McpError},
    model::{Completion, Messages, ModelError, Patience, Stop},
};

/// What all of a run's attempts share.
pub(crate) struct Agent<'a> {
    pub framing: Framing<'a>,
    /// Of the catalog that the run began with.
    pub first_offer: Rc<Offer>,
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

/// The server cannot be had.
impl From<McpError> for Break {
    fn from(error: McpError) -> Self {
        // Every other attempt would meet the same.
        if error.refuses_key() || matches!(error, McpError::Redirected) {
            Self::Run(Halt(error.to_string()))
        } else {
            Self::Attempt(Ending::Unfinished(error.to_string()))
        }
    }
}

/// What one attempt keeps track of, beside its turns.
struct Conversation<'a, S: AttemptServer> {
    agent: &'a Agent<'a>,
    server: &'a S,
    at: At,
    limits: Limits,
    offer: Rc<Offer>,
    messages: Messages,
    start: Instant,
    /// `None` once the attempt has finished.
    replies: Option<Replies>,
}

/// An attempt that is stopped is simply dropped, so this is the one place that every unfinished attempt passes.
impl<S: AttemptServer> Drop for Conversation<'_, S> {
    fn drop(&mut self) {
        let Some(replies) = self.replies.take() else {
            return;
        };
        let kept = Kept {
            replies: replies.into_kept(self.messages.as_str()),
            strikes: self.server.strikes(),
        };
        if kept != Kept::default() {
            // Without it the attempt only begins afresh.
            self.agent
                .log
                .write(&Event::Kept { at: self.at, kept })
                .ok();
        }
    }
}

impl Agent<'_> {
    /// `earlier` are the replies of its last try. The caller logs the ending, since it may have evidence to add.
    pub async fn attempt(
        &self,
        at: At,
        prompt: &str,
        server: &impl AttemptServer,
        limits: Limits,
        earlier: Vec<KeptReply>,
    ) -> Result<Attempt, Halt> {
        self.log.write(&Event::Started { at })?;
        let mut attempt = Attempt::new(at);
        let mut conversation = Conversation {
            agent: self,
            server,
            at,
            limits,
            offer: self.first_offer.clone(),
            messages: Messages::new(self.framing.provider.api, prompt),
            start: Instant::now(),
            replies: Some(Replies::new(earlier)),
        };
        attempt.ending = match conversation.run(&mut attempt.turns).await {
            Err(Break::Attempt(Ending::Unfinished(cause))) => {
                Ending::Unfinished(self.log.scrub(cause))
            }
            Ok(ending) | Err(Break::Attempt(ending)) => ending,
            Err(Break::Run(halt)) => {
                attempt.ending = Ending::Unfinished(self.log.scrub(halt.0.clone()));
                // The log may be what failed.
                self.log.write_ending(&attempt).ok();
                return Err(halt);
            }
        };
        if attempt.is_finished() {
            conversation.replies = None;
        }
        attempt.millis = conversation.start.elapsed().as_millis() as u64;
        attempt.is_catalog_redacted = conversation.offer.is_redacted();
        Ok(attempt)
    }
}

impl<S: AttemptServer> Conversation<'_, S> {
    async fn run(&mut self, turns: &mut Vec<Turn>) -> Result<Ending, Break> {
        self.follow_catalog().await?;
        // The wait for a process to start is no part of the attempt.
        self.start = Instant::now();
        let mut model_time = Duration::ZERO;
        loop {
            let Completion {
                mut turn,
                stop,
                message,
                time,
                ..
            } = self.ask(turns.len()).await?;
            let offer = self.offer.clone();
            let permissions = admit_calls(&offer.toolbox, &mut turn);
            self.agent.log.write(&Event::Reply {
                at: self.at,
                reply: Cow::Borrowed(&turn),
            })?;
            let is_last_turn = turns.len() + 1 >= self.limits.turns as usize;
            let turn = turns.push_mut(turn);
            model_time += time;
            if model_time > self.limits.time {
                return Ok(Ending::TimeLimit);
            }
            if let Some(ending) = ending_after(turn, stop, is_last_turn) {
                return Ok(ending);
            }

            let images = self.answer_calls(turn, &permissions).await?;
            self.messages.add_turn(&message, &turn.calls, &images);
            self.follow_catalog().await?;
        }
    }

    /// Takes up any change in what the server offers.
    async fn follow_catalog(&mut self) -> Result<(), Break> {
        let catalog = self.server.catalog().await?;
        if !Arc::ptr_eq(&catalog, &self.offer.catalog) {
            self.offer = Rc::new(self.agent.framing.offer(catalog));
        }
        Ok(())
    }

    async fn ask(&mut self, turn: usize) -> Result<Completion, Break> {
        let agent = self.agent;
        let at = self.at;
        let provider = agent.framing.provider;
        if let Some(replies) = &mut self.replies
            && let Some(completion) = replies.recall(provider.api, turn, self.messages.as_str())
        {
            // So a refusal of the next request is about this attempt, and does not stop the run.
            provider.has_replied.set(true);
            return Ok(completion);
        }
        if agent.budget.as_ref().is_some_and(|left| left.get() == 0) {
            return Err(Break::Run(Halt("the token budget is spent".into())));
        }
        agent.log.write(&Event::Asking { at, turn })?;
        let patience = Patience {
            time: self.limits.request_time,
            on_hang: &|cause| agent.log.write_retry(at, cause),
        };
        let mut completion = loop {
            let preamble = &self.offer.preamble;
            match provider
                .complete_within(patience, preamble, self.messages.as_str())
                .await
            {
                Ok(completion) => break completion,
                Err(error) if error.may_be_about_images() && self.messages.drop_images() => {
                    agent
                        .log
                        .write_retry(at, &format!("without images, since {error}"));
                }
                Err(error) => return Err(self.break_for(error, turn)),
            }
        };
        if let Some(left) = &agent.budget {
            left.set(left.get().saturating_sub(completion.turn.usage.total()));
        }
        if let Some(replies) = &mut self.replies {
            replies.add(self.messages.as_str(), &mut completion);
        }
        Ok(completion)
    }

    /// What it means that a request got no reply.
    fn break_for(&self, error: ModelError, turn: usize) -> Break {
        let bytes = self.offer.preamble.bytes() + self.messages.as_str().len();
        let kilobytes = bytes.div_ceil(1_000);
        let cause = match error {
            ModelError::Fatal(cause) => return Break::Run(Halt(cause)),
            ModelError::Outage(cause) => return Break::Attempt(Ending::Unfinished(cause)),
            ModelError::MalformedCall(_) => return Break::Attempt(Ending::MalformedCall),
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
        self.agent.framing.provider.was_refused.set(true);
        Break::Attempt(Ending::Unfinished(cause))
    }

    /// Gives each call its result, and returns the images of each.
    async fn answer_calls(
        &self,
        turn: &mut Turn,
        permissions: &[Permission<'_>],
    ) -> Result<Vec<Vec<Image>>, Break> {
        let log = self.agent.log;
        let mut images = Vec::new();
        // One at a time and in order, since a call may depend on the one before it.
        for (index, call) in turn.calls.iter_mut().enumerate() {
            log.write(&Event::Calling {
                at: self.at,
                call: index,
                id: Cow::Borrowed(&call.id),
                tool: Cow::Borrowed(&call.tool),
            })?;
            let answer =
                calling::answer(call, permissions[index], self.server, log, self.at).await?;
            log.write_result(self.at, index, &answer.result)?;
            call.result = Some(answer.result);
            if answer.broke_server {
                return Err(Break::Attempt(Ending::BrokeServer(call.tool.to_string())));
            }
            images.push(answer.images);
        }
        Ok(images)
    }
}

/// Gives each call the server's name for its tool, and says whether it may be made.
fn admit_calls<'a>(toolbox: &'a Toolbox, turn: &mut Turn) -> Vec<Permission<'a>> {
    let mut permissions = Vec::new();
    for call in &mut turn.calls {
        permissions.push(match toolbox.find(&call.tool) {
            Some(tool) => {
                call.tool = tool.server_name.clone();
                if tool.allowed {
                    Permission::Allowed(tool)
                } else {
                    Permission::Blocked
                }
            }
            None if toolbox.withholds(&call.tool) => Permission::Blocked,
            None => Permission::NoSuchTool,
        });
    }
    permissions
}

/// How the attempt ends with this turn, or `None` if its calls are to be made.
fn ending_after(turn: &Turn, stop: Stop, is_last_turn: bool) -> Option<Ending> {
    match stop {
        Stop::ContextFull => Some(Ending::ContextOverflow),
        // A call that was cut off can look whole, and an answer may have been about to be taken back.
        Stop::TokenLimit => Some(Ending::CutOff),
        Stop::Done if turn.calls.is_empty() => Some(Ending::Replied),
        // The model would never see the results.
        Stop::Done if is_last_turn => Some(Ending::TurnLimit),
        Stop::Done => None,
    }
}
