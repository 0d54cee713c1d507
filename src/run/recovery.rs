//! Getting past a server that crashes, hangs or restarts, and deciding whether a call is to blame.
//!
//! It is the call that is tried again, and never the attempt. Asking the model anew would give it a second chance
//! whenever its first one broke the server, and so raise its score.

use std::{cell::Cell, sync::Arc, time::Duration};

use super::{
    connections::Connections,
    exchange::{AttemptServer, Cause, Effect, Exchange},
    own_session::{Failure, OwnSession},
};
use crate::mcp::{Catalog, McpError, Request};

/// A strike is a call during which the server broke. This many fail the attempt.
const MOST_STRIKES: u32 = 3;
/// Tries that never reached the server, before the attempt is left unfinished.
const MOST_OUTAGES: u32 = 3;
const PAUSE_AFTER_OUTAGE: Duration = Duration::from_millis(250);

/// One attempt's server.
pub(super) struct Recovering<'a> {
    connections: &'a Connections,
    session: OwnSession<'a>,
    /// Those that no retry got past, in this run or before it was resumed.
    strikes: Cell<u32>,
    /// Whether it had any before it was resumed.
    is_suspect: bool,
}

/// How the tries of one call have gone.
#[derive(Default)]
struct Tries {
    strikes: u32,
    outages: u32,
}

impl<'a> Recovering<'a> {
    pub fn new(connections: &'a Connections, earlier_strikes: u32) -> Self {
        Self {
            connections,
            session: OwnSession::new(connections),
            strikes: Cell::new(earlier_strikes),
            is_suspect: earlier_strikes > 0,
        }
    }

    /// One try. An error is one after which the request is to be sent again.
    async fn try_once(
        &self,
        request: &Request,
        effect: Effect,
        tries: &mut Tries,
    ) -> Result<Exchange, Failure> {
        let decides = self.strikes.get() + tries.strikes + 1 >= MOST_STRIKES;
        // A crash takes other attempts' calls with it, so only a call that runs alone can be blamed.
        let is_alone = decides || self.is_suspect || tries.strikes + tries.outages >= 2;
        let _turn = self.connections.take_turn(is_alone).await;
        let mut is_proved_healthy = false;
        if decides {
            match self.connections.check_health().await {
                Ok(is_proved) => is_proved_healthy = is_proved,
                Err(error) => return Ok(Exchange::Unavailable(error)),
            }
        }

        let failure = match self.session.send(request, effect).await {
            Ok(answer) => return Ok(Exchange::Answered(answer)),
            Err(failure) => failure,
        };
        let is_strike = matches!(failure.cause, Cause::Break | Cause::Gateway);
        if failure.cause == Cause::Refusal {
            return Ok(Exchange::Unavailable(failure.error));
        }
        if is_strike && decides {
            // A gateway says the same of a server that is down for all.
            let is_to_blame = failure.cause == Cause::Break || is_proved_healthy;
            return Ok(if is_to_blame {
                Exchange::BrokeServer(failure.error)
            } else {
                Exchange::Unavailable(failure.error)
            });
        }

        if is_strike {
            tries.strikes += 1;
        } else {
            tries.outages += 1;
        }
        if failure.is_safe_to_repeat && tries.outages < MOST_OUTAGES {
            Err(failure)
        } else if is_strike && self.may_be_to_blame(failure.cause, is_alone).await {
            // The model is told, as a real client would tell it, and goes on in a new session.
            self.session.forget();
            Ok(Exchange::InDoubt(failure.error))
        } else {
            Ok(Exchange::Unavailable(failure.error))
        }
    }

    /// For a call that cannot be tried again, whether nothing else explains its failure.
    async fn may_be_to_blame(&self, cause: Cause, was_alone: bool) -> bool {
        if self.connections.is_crowded() && !was_alone {
            return false;
        }
        cause == Cause::Break || matches!(self.connections.check_health().await, Ok(true))
    }
}

impl AttemptServer for Recovering<'_> {
    async fn catalog(&self) -> Result<Arc<Catalog>, McpError> {
        self.session.catalog().await
    }

    async fn send(
        &self,
        request: Request,
        effect: Effect,
        on_retry: &mut dyn FnMut(&McpError),
    ) -> Exchange {
        let mut tries = Tries::default();
        loop {
            match self.try_once(&request, effect, &mut tries).await {
                Ok(answered @ Exchange::Answered(_)) => return answered,
                Ok(other) => {
                    self.strikes.update(|strikes| strikes + tries.strikes);
                    return other;
                }
                Err(failure) => {
                    on_retry(&failure.error);
                    if failure.cause != Cause::Break {
                        tokio::time::sleep(PAUSE_AFTER_OUTAGE * (tries.strikes + tries.outages))
                            .await;
                    }
                }
            }
        }
    }

    fn strikes(&self) -> u32 {
        self.strikes.get()
    }
}
