//! The SDK's nested errors, reduced to the cases that callers act on.

use std::time::Duration;

use rmcp::{
    ServiceError,
    service::ClientInitializeError,
    transport::{DynamicTransportError, streamable_http_client::StreamableHttpError},
};

use super::message::UNREADABLE;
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
    #[error(
        "the MCP server does not accept the key (401), and offers OAuth, which resume-eval does not do. If a key was \
         sent, it is wrong or out of quota; otherwise get an access token, and send it with --header-env Authorization=VAR"
    )]
    OAuth,
    #[error(
        "this is a legacy HTTP+SSE server, and resume-eval speaks only streamable HTTP and stdio; give its streamable \
         address, which often ends in /mcp, or its command after --"
    )]
    LegacySse,
    #[error(
        "the MCP server ended during the handshake. It inherits only a few variables, such as PATH and HOME; give it \
         others with --env NAME=VALUE, or secrets with --pass-env NAME{}", quoting(.0)
    )]
    DiedAtStart(String),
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
    #[error("the MCP server has forgotten the session")]
    SessionLost,
    #[error("the MCP server's reply cannot be used: {0}")]
    Unusable(String),
    #[error("the connection to the MCP server failed: {0}")]
    Broken(String),
}

/// What ends a message about a child that said this as it died.
pub(super) fn quoting(last_words: &str) -> String {
    if last_words.is_empty() {
        String::new()
    } else {
        format!(". Its last words were:\n{last_words}")
    }
}

impl McpError {
    /// Whether the server refused the key, or the lack of one.
    pub(crate) fn refuses_key(&self) -> bool {
        matches!(self, Self::Unauthorized | Self::OAuth)
    }

    pub(super) fn scrubbed(mut self, keys: &[Key]) -> Self {
        if let Self::Unreachable(text)
        | Self::Broken(text)
        | Self::Unusable(text)
        | Self::DiedAtStart(text)
        | Self::Protocol { message: text, .. } = &mut self
        {
            *text = shortened(&scrub(keys, std::mem::take(text)), 4_000);
        }
        self
    }

    /// The SDK gives most statuses, and a body that it cannot parse, only as text.
    fn from_description(text: &str) -> Self {
        let status = text
            .strip_prefix("HTTP ")
            .and_then(|rest| rest.get(..3)?.parse().ok());
        if let Some(status) = status {
            return Self::from_status(status, None);
        }
        match text.strip_prefix("could not parse JSON response as ServerJsonRpcMessage: ") {
            // The start of the body follows, and may end in half of a key.
            Some(rest) => {
                let cause = rest.split(": ").next().unwrap_or_default();
                Self::Unusable(format!("it is not valid JSON-RPC ({cause})"))
            }
            None => Self::Broken(text.to_owned()),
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
        let message = error.message.into_owned();
        match error.code.0 {
            UNREADABLE => Self::Unusable(message),
            code => Self::Protocol { code, message },
        }
    }
}

impl From<DynamicTransportError> for McpError {
    fn from(error: DynamicTransportError) -> Self {
        match error
            .error
            .downcast_ref::<StreamableHttpError<reqwest::Error>>()
        {
            Some(StreamableHttpError::AuthRequired(challenge))
                if challenge
                    .www_authenticate_header
                    .contains("resource_metadata") =>
            {
                Self::OAuth
            }
            Some(StreamableHttpError::AuthRequired(_)) => Self::Unauthorized,
            Some(StreamableHttpError::SessionExpired) => Self::SessionLost,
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
            Some(StreamableHttpError::UnexpectedServerResponse(text)) => {
                Self::from_description(text)
            }
            Some(StreamableHttpError::ResponseBodyTooLarge { max_size }) => {
                Self::Unusable(format!("it is over the limit of {} MiB", max_size >> 20))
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
            ServiceError::TransportClosed => Self::Broken("it closed the connection".into()),
            ServiceError::ResponseDecode { .. }
            | ServiceError::UnexpectedResponse
            | ServiceError::ListPaginationExceeded { .. } => Self::Unusable(error.to_string()),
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
            ClientInitializeError::NoCompatibleProtocolVersion { .. }
            | ClientInitializeError::ResponseDecode { .. } => Self::Unusable(error.to_string()),
            ClientInitializeError::ConnectionClosed(_) => {
                Self::Broken("it closed the connection during the handshake".into())
            }
            other => Self::Broken(other.to_string()),
        }
    }
}
