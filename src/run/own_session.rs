//! One attempt's MCP session. If it is lost, a new one is told what the old one was.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use super::{
    connections::{Connections, Link},
    exchange::{Cause, Effect},
};
use crate::mcp::{Catalog, McpError, Request, ToolResult};

pub(super) struct OwnSession<'a> {
    connections: &'a Connections,
    link: RefCell<Option<Rc<Link>>>,
    memory: RefCell<Memory>,
}

/// What the server may remember of this attempt.
#[derive(Default)]
struct Memory {
    /// A new session is sent these first.
    requests: Vec<Request>,
    /// Whether there was also one that must not be sent twice.
    has_written: bool,
}

/// A request that the server did not answer.
pub(super) struct Failure {
    pub error: McpError,
    pub cause: Cause,
    /// Whether a new session could be sent it, with nothing written twice or forgotten.
    pub is_safe_to_repeat: bool,
}

impl<'a> OwnSession<'a> {
    pub fn new(connections: &'a Connections) -> Self {
        Self {
            connections,
            link: RefCell::default(),
            memory: RefCell::default(),
        }
    }

    /// The first call takes the session.
    pub async fn catalog(&self) -> Result<Arc<Catalog>, McpError> {
        if let Some(link) = self.link() {
            link.refresh_catalog().await;
            return Ok(link.catalog());
        }
        let link = self.connections.take().await?;
        self.link.replace(Some(link.clone()));
        Ok(link.catalog())
    }

    /// The server's answer, good or bad. After a failure, the next request goes to a new session.
    pub async fn send(
        &self,
        request: &Request,
        effect: Effect,
    ) -> Result<Result<ToolResult, McpError>, Failure> {
        let (link, is_new) = self.live_link().await.map_err(|error| Failure {
            error,
            // Opening has been tried patiently already.
            cause: Cause::Refusal,
            is_safe_to_repeat: false,
        })?;
        if is_new && let Err(error) = self.catch_up(&link).await {
            return Err(self.failure(&link, error, is_new, Effect::Reads));
        }
        match link.connection().send_unredacted(request).await {
            Err(error) if Cause::of(&error) != Cause::Answer => {
                Err(self.failure(&link, error, is_new, effect))
            }
            Err(_) if link.connection().is_forgotten().await => {
                Err(self.failure(&link, McpError::SessionLost, is_new, effect))
            }
            answer => {
                self.remember(&link, request, effect);
                Ok(answer)
            }
        }
    }

    /// The next session starts afresh.
    pub fn forget(&self) {
        self.memory.take();
    }

    fn link(&self) -> Option<Rc<Link>> {
        self.link.borrow().clone()
    }

    /// The session, and whether it is a new one.
    async fn live_link(&self) -> Result<(Rc<Link>, bool), McpError> {
        match self.link() {
            // No new session could stand in for one that has written, so the request must fail on this one.
            Some(link) if !link.is_lost() || self.memory.borrow().has_written => Ok((link, false)),
            _ => {
                let link = self.connections.replacement().await?;
                self.link.replace(Some(link.clone()));
                Ok((link, true))
            }
        }
    }

    async fn catch_up(&self, link: &Link) -> Result<(), McpError> {
        let requests = self.memory.borrow().requests.clone();
        for request in &requests {
            link.resend(request).await?;
        }
        Ok(())
    }

    fn failure(&self, link: &Link, error: McpError, is_new: bool, effect: Effect) -> Failure {
        let cause = match error {
            // A session that was opened a moment ago has not expired.
            McpError::SessionLost if is_new => Cause::Break,
            _ => Cause::of(&error),
        };
        if cause != Cause::Refusal {
            link.give_up();
        }
        let was_never_sent = matches!(error, McpError::Unreachable(_));
        let is_harmless = effect != Effect::MayWrite || was_never_sent;
        Failure {
            error,
            cause,
            is_safe_to_repeat: is_harmless && !self.memory.borrow().has_written,
        }
    }

    fn remember(&self, link: &Link, request: &Request, effect: Effect) {
        let mut memory = self.memory.borrow_mut();
        // A later read may work only because of what came before it.
        if effect == Effect::Reads && memory.requests.is_empty() && !memory.has_written {
            self.connections.note_answered(request);
        }
        if !link.connection().keeps_state() {
            return;
        }
        if effect == Effect::MayWrite {
            memory.has_written = true;
        } else {
            memory.requests.push(request.clone());
        }
    }
}
