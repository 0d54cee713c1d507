//! One attempt's session, and getting it back when the server crashes or hangs.
//!
//! It is the call that is tried again, and never the attempt. Asking the model anew would give it a second chance
//! whenever its first one broke the server, and so raise its score.

use std::{cell::RefCell, ops::ControlFlow, rc::Rc, sync::Arc, time::Duration};

use super::{
    connections::{Connections, Link},
    exchange::{AttemptServer, Cause, Effect, Exchange},
};
use crate::mcp::{Catalog, McpError, Request};

/// How often a call may break the server before that is held against the attempt.
const MOST_TRIES: u32 = 3;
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

impl Memory {
    fn is_empty(&self) -> bool {
        self.requests.is_empty() && !self.has_written
    }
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

    /// Continues with an error after which another try may do better.
    async fn try_once(&self, request: &Request, effect: Effect) -> ControlFlow<Exchange, McpError> {
        let (link, is_new) = match self.live_link().await {
            Ok(found) => found,
            Err(error) => return ControlFlow::Break(Exchange::Unavailable(error)),
        };
        if is_new && let Err(error) = self.catch_up(&link).await {
            link.give_up();
            return ControlFlow::Continue(error);
        }
        let answer = link.connection().send_unredacted(request).await;
        if let Err(error) = &answer {
            match Cause::of(error) {
                Cause::Answer => {}
                Cause::Refusal => return ControlFlow::Break(Exchange::Unavailable(error.clone())),
                Cause::Gateway | Cause::Outage => return ControlFlow::Continue(error.clone()),
                Cause::Break => {
                    link.give_up();
                    return ControlFlow::Continue(error.clone());
                }
            }
        }
        // A later read may work only because of what came before it.
        if effect == Effect::Reads && self.memory.borrow().is_empty() {
            self.connections.note_answered(request);
        }
        self.remember(request, effect);
        ControlFlow::Break(Exchange::Answered(answer))
    }

    /// Tells a new session what the old one was told.
    async fn catch_up(&self, link: &Link) -> Result<(), McpError> {
        let requests = self.memory.borrow().requests.clone();
        for request in &requests {
            link.resend(request).await?;
        }
        Ok(())
    }

    fn remember(&self, request: &Request, effect: Effect) {
        if !self
            .link()
            .is_some_and(|link| link.connection().keeps_state())
        {
            return;
        }
        let mut memory = self.memory.borrow_mut();
        if effect == Effect::MayWrite {
            memory.has_written = true;
        } else {
            memory.requests.push(request.clone());
        }
    }

    /// If the request may be to blame, the model is told, as a real client would tell it, and goes on in a new session.
    async fn after_only_try(&self, error: McpError) -> Exchange {
        match Cause::of(&error) {
            Cause::Break => {}
            Cause::Gateway if self.connections.check_health().await == Some(true) => {}
            _ => return Exchange::Unavailable(error),
        }
        if let Some(link) = self.link() {
            link.give_up();
        }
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
        effect: Effect,
        on_retry: &mut dyn FnMut(&McpError),
    ) -> Exchange {
        let may_repeat = effect != Effect::MayWrite && !self.memory.borrow().has_written;
        let mut tries = 0;
        let last_error = loop {
            tries += 1;
            let tried = {
                let _among_others = self.connections.traffic.read().await;
                self.try_once(&request, effect).await
            };
            let error = match tried {
                ControlFlow::Break(exchange) => return exchange,
                ControlFlow::Continue(error) => error,
            };
            if !may_repeat {
                return self.after_only_try(error).await;
            }
            on_retry(&error);
            if Cause::of(&error) != Cause::Break {
                tokio::time::sleep(PAUSE_AFTER_OUTAGE * tries).await;
            }
            if tries + 1 == MOST_TRIES {
                break error;
            }
        };

        // A crash takes other attempts' calls with it. So the try that decides the blame is made alone.
        let _alone = self.connections.traffic.write().await;
        let is_healthy = self.connections.check_health().await;
        if is_healthy == Some(false) {
            return Exchange::Unavailable(last_error);
        }
        match self.try_once(&request, effect).await {
            ControlFlow::Break(exchange) => exchange,
            ControlFlow::Continue(error) => match (Cause::of(&error), is_healthy) {
                (Cause::Break, _) | (Cause::Gateway, Some(true)) => Exchange::BrokeServer(error),
                _ => Exchange::Unavailable(error),
            },
        }
    }
}
