//! One attempt's session, and getting it back when the server crashes or hangs.
//!
//! It is the call that is tried again, and never the attempt. Asking the model anew would give it a second chance
//! whenever its first one broke the server, and so raise its score.

use std::{cell::RefCell, rc::Rc, sync::Arc, time::Duration};

use super::{
    connections::{Connections, Link},
    exchange::{AttemptServer, Cause, Exchange},
};
use crate::mcp::{Catalog, McpError, Request, ToolResult};

/// How often a call may break the server before that is held against the attempt.
pub(crate) const MOST_TRIES: u32 = 3;
const PAUSE_AFTER_OUTAGE: Duration = Duration::from_millis(250);

pub(super) struct AttemptSession<'a> {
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
    /// Breaks that the model was left to deal with.
    breaks: u32,
}

impl<'a> AttemptSession<'a> {
    pub fn new(connections: &'a Connections) -> Self {
        Self {
            connections,
            link: RefCell::default(),
            memory: RefCell::default(),
        }
    }

    fn link(&self) -> Option<Rc<Link>> {
        self.link.borrow().clone()
    }

    /// The attempt's session, and whether it is a new one.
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

    /// The outer error is that of a session which could not be opened.
    async fn try_once(&self, request: &Request) -> Result<Result<ToolResult, McpError>, McpError> {
        let (link, is_new) = self.live_link().await?;
        let mut requests = Vec::new();
        if is_new {
            requests = self.memory.borrow().requests.clone();
        }
        for earlier in &requests {
            if let Err(error) = link.connection().send_unredacted(earlier).await
                && Cause::of(&error) != Cause::Answer
            {
                link.give_up();
                return Ok(Err(error));
            }
        }
        let sent = link.connection().send_unredacted(request).await;
        if let Err(error) = &sent
            && Cause::of(error) == Cause::Break
        {
            link.give_up();
        }
        Ok(sent)
    }

    fn remember(&self, request: Request, is_safe_to_repeat: bool) {
        if !self
            .link()
            .is_some_and(|link| link.connection().keeps_state())
        {
            return;
        }
        let mut memory = self.memory.borrow_mut();
        if is_safe_to_repeat {
            memory.requests.push(request);
        } else {
            memory.has_written = true;
        }
    }

    /// The model is told, as a real client would tell it, and goes on in a session that starts afresh.
    fn leave_to_model(&self, error: McpError) -> Exchange {
        let mut memory = self.memory.borrow_mut();
        *memory = Memory {
            breaks: memory.breaks + 1,
            ..Memory::default()
        };
        if memory.breaks < MOST_TRIES {
            Exchange::InDoubt(error)
        } else {
            Exchange::BrokeServer(error)
        }
    }
}

impl AttemptServer for AttemptSession<'_> {
    async fn catalog(&self) -> Result<Arc<Catalog>, McpError> {
        if let Some(link) = self.link() {
            link.refresh_catalog().await;
            return Ok(link.catalog());
        }
        let link = self.connections.take().await?;
        self.link.replace(Some(link.clone()));
        Ok(link.catalog())
    }

    async fn send(
        &self,
        request: Request,
        is_safe_to_repeat: bool,
        on_retry: &mut dyn FnMut(&McpError),
    ) -> Exchange {
        let may_repeat = is_safe_to_repeat && !self.memory.borrow().has_written;
        let mut tries = 0;
        loop {
            tries += 1;
            let is_last = tries == MOST_TRIES;
            // A crash takes other attempts' calls with it. So the try that decides the blame is made alone.
            let tried = if is_last {
                let _alone = self.connections.traffic.write().await;
                self.try_once(&request).await
            } else {
                let _among_others = self.connections.traffic.read().await;
                self.try_once(&request).await
            };
            let error = match tried {
                Err(no_session) => return Exchange::Unavailable(no_session),
                Ok(Err(error)) if Cause::of(&error) != Cause::Answer => error,
                Ok(answer) => {
                    self.remember(request, is_safe_to_repeat);
                    return Exchange::Answered(answer);
                }
            };
            match Cause::of(&error) {
                Cause::Break if !may_repeat => return self.leave_to_model(error),
                Cause::Break if is_last => return Exchange::BrokeServer(error),
                Cause::Break => on_retry(&error),
                Cause::Outage if may_repeat && !is_last => {
                    on_retry(&error);
                    tokio::time::sleep(PAUSE_AFTER_OUTAGE * tries).await;
                }
                _ => return Exchange::Unavailable(error),
            }
        }
    }
}
