//! The ways in which talking to the server goes wrong.

use super::{KEY_QUOTA, LIFT_QUOTA};

/// A request that did not give what was asked for. No variant holds a key.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum ServerError {
    #[error(
        "nothing answers at {origin} ({cause}); start the server, or set MCP_EVALUATION_APP_URL to its origin"
    )]
    Unreachable { origin: String, cause: String },
    #[error("{request} got no whole reply ({cause})")]
    Lost { request: String, cause: String },
    #[error(
        "{request} was redirected ({status} to {location}), and redirects are never followed; set MCP_EVALUATION_APP_URL to the server's own origin"
    )]
    Redirected {
        request: String,
        status: u16,
        location: String,
    },
    #[error(
        "the server does not accept the key (401), and says that it is wrong; check it, or make a new one in the server's settings under API Keys"
    )]
    BadKey,
    #[error("the key gets 401 because its quota of {KEY_QUOTA} requests is spent; {LIFT_QUOTA}")]
    QuotaSpent,
    #[error(
        "the server does not accept the key (401), and this version does not say why. Either the key is wrong: check it. Or its quota of {KEY_QUOTA} requests is spent: {LIFT_QUOTA}"
    )]
    BadOrSpentKey,
    #[error(
        "the key gets 401, as it does when its quota is spent, and no other could be made: {0}"
    )]
    NoNewKey(String),
    #[error("the server knows no user with that email address and password")]
    UnknownLogin,
    #[error("{request} was refused with {status} {code}: {reason}")]
    Rejected {
        request: String,
        status: u16,
        code: String,
        reason: String,
    },
    #[error("the reply to {request} is not understood: {cause}")]
    Unintelligible { request: String, cause: String },
    #[error("the list of {list} {fault}, also when it is read again")]
    Paging { list: String, fault: String },
    #[error("the server does not list the tool {0}; check its version and MCP_API_TOOLS")]
    ToolAbsent(String),
    #[error("the tool {tool} failed: {reason}")]
    Tool {
        tool: String,
        not_found: bool,
        reason: String,
    },
    #[error(transparent)]
    Mcp(crate::mcp::McpError),
}

impl ServerError {
    /// Whether the server has no such record.
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(
            self,
            Self::Rejected { status: 404, .. }
                | Self::Tool {
                    not_found: true,
                    ..
                }
        )
    }

    /// Whether a write that failed this way may still have been applied.
    pub(crate) fn leaves_doubt(&self) -> bool {
        matches!(
            self,
            Self::Lost { .. }
                | Self::Unintelligible { .. }
                | Self::Redirected { .. }
                | Self::Rejected { status: 500.., .. }
        )
    }
}
