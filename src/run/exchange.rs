//! What an attempt asks of its server, and whose doing each way of failing is.

use std::sync::Arc;

use super::FaultKind;
use crate::mcp::{Catalog, McpError, Request, ToolResult};

/// One attempt's way to a server.
pub(crate) trait AttemptServer {
    /// What the server offers now. It is the same `Arc` for as long as nothing has changed.
    async fn catalog(&self) -> Result<Arc<Catalog>, McpError>;

    /// `on_retry` is told of each interruption after which the request is sent again.
    async fn send(
        &self,
        request: Request,
        effect: Effect,
        on_retry: &mut dyn FnMut(&McpError),
    ) -> Exchange;

    /// How often the attempt may have broken the server, with no retry getting past it.
    fn strikes(&self) -> u32 {
        0
    }
}

/// What a request does, by its tool's hints.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Effect {
    Reads,
    /// It writes, but a second call does no more than the first.
    Idempotent,
    #[default]
    MayWrite,
}

/// What came of a request.
pub(crate) enum Exchange {
    /// The server's own answer, good or bad. It is not redacted yet.
    Answered(Result<ToolResult, McpError>),
    /// The server broke, and sending the request again could write twice or meet a session that has forgotten a write.
    InDoubt(McpError),
    /// It broke the server on every try.
    BrokeServer(McpError),
    /// The server cannot be had, which is not the request's doing.
    Unavailable(McpError),
}

/// What a failed request shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    /// The server read the request, and this is what it says to it.
    Answer,
    /// The server died or hung, perhaps of this request.
    Break,
    /// A gateway lost the server behind it, which is a break if that server answers other requests.
    Gateway,
    /// The request did not get through, and a later one may.
    Outage,
    /// No later request would get through either.
    Refusal,
}

impl Cause {
    pub fn of(error: &McpError) -> Self {
        match error {
            McpError::Protocol { .. } | McpError::Unusable(_) => Self::Answer,
            McpError::Status(502 | 504) => Self::Gateway,
            // These speak of the address or of the server's state, and not of the request.
            McpError::Status(404 | 405 | 408 | 501..) => Self::Outage,
            McpError::Status(_) => Self::Answer,
            McpError::Broken(_) | McpError::Timeout(_) => Self::Break,
            McpError::Unreachable(_) | McpError::DiedAtStart(_) | McpError::SessionLost => {
                Self::Outage
            }
            // The wait that a 429 asks for has been made already.
            McpError::RateLimited(_)
            | McpError::Unauthorized
            | McpError::OAuth
            | McpError::LegacySse
            | McpError::Redirected => Self::Refusal,
        }
    }
}

impl Exchange {
    /// For a server that is never asked twice.
    pub fn once(sent: Result<ToolResult, McpError>) -> Self {
        match sent {
            Err(error) if Cause::of(&error) != Cause::Answer => Self::Unavailable(error),
            answer => Self::Answered(answer),
        }
    }
}

/// What counts against the tool. An error that rightly blames the request, such as for invalid params, does not.
pub(super) fn fault_kind(error: &McpError) -> Option<FaultKind> {
    const RESOURCE_NOT_FOUND: i32 = -32002;
    match error {
        McpError::Protocol {
            code: RESOURCE_NOT_FOUND,
            ..
        } => None,
        // The internal error, the range kept for servers, and what Python's SDK gives for an exception.
        McpError::Protocol {
            code: -32603 | -32099..=-32000 | 0,
            ..
        }
        | McpError::Status(_) => Some(FaultKind::ServerError),
        McpError::Unusable(_) => Some(FaultKind::UnusableReply),
        McpError::Broken(_) | McpError::SessionLost => Some(FaultKind::Disconnected),
        McpError::Timeout(_) => Some(FaultKind::TimedOut),
        _ => None,
    }
}
