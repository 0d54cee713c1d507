//! The SDK's nested errors, reduced to the cases that callers act on.

use std::time::Duration;

use rmcp::{
    ServiceError,
    service::ClientInitializeError,
    transport::{DynamicTransportError, streamable_http_client::StreamableHttpError},
};

use crate::{
    diagnostic::shortened,
    http,
    secret::{Key, scrub},
};

/// A request that got no result. A tool's own error is a result, not one of these.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum McpError {
    #[error("the MCP server cannot be reached: {0}")]
    Unreachable(String),
    #[error("the MCP server does not accept the key (401): it is missing, wrong, or out of quota")]
    Unauthorized,
    #[error("the MCP server keeps answering 429, and asks for a wait of {} s", .0.as_secs())]
    RateLimited(Duration),
    #[error(
        "the MCP server answers with a redirect, which is never followed; give the address that it points to"
    )]
    Redirected,
    #[error("the MCP server answers with HTTP status {0}")]
    Status(u16),
    #[error("the MCP server did not answer within {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("MCP error {code}: {message}")]
    Protocol { code: i32, message: String },
    #[error("the connection to the MCP server failed: {0}")]
    Broken(String),
}

impl McpError {
    pub(super) fn scrubbed(mut self, keys: &[Key]) -> Self {
        if let Self::Unreachable(text) | Self::Broken(text) | Self::Protocol { message: text, .. } =
            &mut self
        {
            *text = shortened(&scrub(keys, std::mem::take(text)), 4_000);
        }
        self
    }

    pub(super) fn with_child_errors(self, tail: String) -> Self {
        match self {
            Self::Broken(cause) if !tail.is_empty() => {
                Self::Broken(format!("{cause}. Its last words were:\n{tail}"))
            }
            other => other,
        }
    }

    fn from_status(status: u16, retry_after: Option<&str>) -> Self {
        match status {
            300..=399 => Self::Redirected,
            401 => Self::Unauthorized,
            429 => Self::RateLimited(
                retry_after
                    .and_then(http::seconds)
                    .unwrap_or(Duration::from_secs(2)),
            ),
            _ => Self::Status(status),
        }
    }
}

impl From<rmcp::ErrorData> for McpError {
    fn from(error: rmcp::ErrorData) -> Self {
        Self::Protocol {
            code: error.code.0,
            message: error.message.into_owned(),
        }
    }
}

impl From<DynamicTransportError> for McpError {
    fn from(error: DynamicTransportError) -> Self {
        match error
            .error
            .downcast_ref::<StreamableHttpError<reqwest::Error>>()
        {
            Some(StreamableHttpError::AuthRequired(_)) => Self::Unauthorized,
            Some(StreamableHttpError::InsufficientScope(_)) => Self::Status(403),
            Some(StreamableHttpError::HttpStatus(error)) => {
                Self::from_status(error.status, error.retry_after.as_deref())
            }
            Some(StreamableHttpError::Client(error)) if error.is_connect() => {
                Self::Unreachable(http::cause(error))
            }
            Some(StreamableHttpError::Client(error)) => Self::Broken(http::cause(error)),
            Some(StreamableHttpError::UnexpectedContentType(kind)) => Self::Broken(format!(
                "it answers with {}, not MCP; check the address",
                kind.as_deref().unwrap_or("no content type")
            )),
            // The SDK gives other statuses only as text: `HTTP 401 Unauthorized: …`.
            Some(StreamableHttpError::UnexpectedServerResponse(text)) => {
                match text
                    .strip_prefix("HTTP ")
                    .and_then(|rest| rest.get(..3)?.parse().ok())
                {
                    Some(status) => Self::from_status(status, None),
                    None => Self::Broken(text.to_string()),
                }
            }
            _ => Self::Broken(http::cause(&*error.error)),
        }
    }
}

impl From<ServiceError> for McpError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => error.into(),
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::Timeout { timeout } => Self::Timeout(timeout),
            other => Self::Broken(other.to_string()),
        }
    }
}

impl From<ClientInitializeError> for McpError {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::JsonRpcError(error) => error.into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::ConnectionClosed(_) => {
                Self::Broken("it closed the connection during the handshake".into())
            }
            other => Self::Broken(other.to_string()),
        }
    }
}
