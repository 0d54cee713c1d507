//! Connecting to any MCP server, over streamable HTTP or a child's standard streams.

mod child;
mod error;
mod renewing;
mod server;

use std::{collections::HashMap, time::Duration};

pub use reqwest::header::{HeaderName, HeaderValue};
pub use rmcp::model::Tool;
use rmcp::{
    RoleClient,
    model::{
        CallToolRequest, CallToolRequestParams, CallToolResult, ClientConfig, Implementation,
        ProtocolVersion, ServerResult,
    },
    service::{ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RunningService},
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::{Map, Value};
use url::Url;

pub use self::{child::ChildCommand, error::McpError, server::Server};
use crate::{
    http,
    json::rewrite_strings,
    secret::{Key, scrub},
};

const MOST_TOOL_PAGES: usize = 1_000;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// For the handshake and the tool list: a child may have to be downloaded before it can answer.
const LEAST_PATIENCE: Duration = Duration::from_secs(30);
const MOST_WAITS: usize = 8;

/// Where a server is.
#[derive(Clone, Debug)]
pub enum Endpoint {
    /// Streamable HTTP. The headers go to this address and no other.
    Http {
        /// The endpoint, such as `http://127.0.0.1:3000/mcp`.
        url: Url,
        /// Sent with every request.
        headers: Vec<(HeaderName, Key)>,
        /// Sent too, and not secret, so never redacted.
        plain_headers: Vec<(HeaderName, HeaderValue)>,
    },
    /// A program that speaks MCP on its standard input and output.
    Child(ChildCommand),
}

impl Endpoint {
    /// What must be redacted from all that it says.
    pub(crate) fn keys(&self) -> Vec<Key> {
        match self {
            Self::Http { headers, .. } => headers.iter().map(|(_, key)| key.clone()).collect(),
            Self::Child(command) => command.secrets.clone(),
        }
    }
}

/// What a tool gave back.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// All text blocks, with a line in place of each block of another kind.
    pub text: String,
    /// Its `structuredContent`.
    pub structured: Option<Value>,
    /// Its `isError`.
    pub is_error: bool,
}

impl ToolResult {
    /// Whether the tool failed because the key was refused inside it.
    pub(crate) fn says_unauthorized(&self) -> bool {
        let first_line = self.text.lines().next().unwrap_or_default();
        self.is_error && first_line.ends_with(": Unauthorized")
    }
}

/// Something that runs tools: a connection, or a sandbox in this process.
pub(crate) trait Tools {
    async fn call(&self, name: &str, arguments: Map<String, Value>)
    -> Result<ToolResult, McpError>;
}

/// A server that has finished its handshake.
pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    keys: Vec<Key>,
    timeout: Duration,
    child_errors: child::ErrorTail,
}

impl Connection {
    /// Connects. `timeout` bounds the handshake and each later request.
    pub async fn open(endpoint: &Endpoint, timeout: Duration) -> Result<Self, McpError> {
        let keys = endpoint.keys();
        let child_errors = match endpoint {
            Endpoint::Child(command) => child::ErrorTail::of(command),
            Endpoint::Http { .. } => child::ErrorTail::default(),
        };
        let patience = timeout.max(LEAST_PATIENCE);
        let attempt = async |mode| {
            tokio::time::timeout(patience, handshake(endpoint, mode, &child_errors))
                .await
                .unwrap_or(Err(McpError::Timeout(patience)))
        };
        // Most servers know only `initialize`, and some hang on anything else; the newest know only `server/discover`.
        let service = match attempt(ClientLifecycleMode::Initialize).await {
            Err(refusal @ (McpError::Protocol { .. } | McpError::Status(400))) => {
                attempt(ClientLifecycleMode::Discover {
                    preferred_versions: vec![ProtocolVersion::LATEST],
                })
                .await
                .map_err(|_| refusal)
            }
            other => other,
        };
        match service {
            Ok(service) => Ok(Self {
                service,
                keys,
                timeout,
                child_errors,
            }),
            Err(error) => Err(error
                .with_child_errors(child_errors.settled().await)
                .scrubbed(&keys)),
        }
    }

    /// The server's name and version, and the protocol version agreed.
    pub fn describe(&self) -> String {
        let info = self.service.peer_info();
        let server = info
            .as_ref()
            .and_then(|info| info.server_info.as_ref())
            .map_or("an unnamed server".into(), |it| {
                format!("{} {}", it.name, it.version)
            });
        let protocol = info
            .map(|info| format!(", protocol {}", info.protocol_version))
            .unwrap_or_default();
        self.scrub(format!("{server}{protocol}"))
    }

    /// Every page of the tool list.
    pub async fn tools(&self) -> Result<Vec<Tool>, McpError> {
        let patience = self.timeout.max(LEAST_PATIENCE);
        let listing = tokio::time::timeout(
            patience,
            self.service.list_all_tools_with_max_pages(MOST_TOOL_PAGES),
        )
        .await;
        let tools = listing
            .map_err(|_| McpError::Timeout(patience))?
            .map_err(|error| McpError::from(error).scrubbed(&self.keys))?;
        let mut tools = serde_json::json!(tools.items);
        self.scrub_all(&mut tools);
        serde_json::from_value(tools).map_err(|error| McpError::Broken(error.to_string()))
    }

    /// Ends the session, and the child if there is one.
    pub async fn close(mut self) {
        self.service
            .close_with_timeout(Duration::from_secs(5))
            .await
            .ok();
    }

    fn scrub(&self, text: String) -> String {
        scrub(&self.keys, text)
    }

    fn scrub_all(&self, value: &mut Value) {
        rewrite_strings(value, &|text| self.scrub(text));
    }

    async fn call_once(&self, parameters: CallToolRequestParams) -> Result<ToolResult, McpError> {
        let request = self.service.send_request_with_option(
            CallToolRequest::new(parameters).into(),
            PeerRequestOptions::with_timeout(self.timeout),
        );
        match request.await?.await_response().await? {
            ServerResult::CallToolResult(result) => Ok(result.into()),
            _ => Err(McpError::Broken(
                "its reply to a tool call is not a finished result; asking for input and tasks are not supported"
                    .into(),
            )),
        }
    }
}

impl Tools for Connection {
    /// A 429 is waited out, since the call has not run. Nothing else is repeated.
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        let parameters = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let mut waits = 0;
        loop {
            match self.call_once(parameters.clone()).await {
                Ok(mut result) => {
                    result
                        .structured
                        .iter_mut()
                        .for_each(|value| self.scrub_all(value));
                    return Ok(ToolResult {
                        text: self.scrub(result.text),
                        ..result
                    });
                }
                Err(McpError::RateLimited(wait)) if waits < MOST_WAITS && wait <= LONGEST_WAIT => {
                    tokio::time::sleep(wait).await
                }
                Err(error) => {
                    return Err(error
                        .with_child_errors(self.child_errors.text())
                        .scrubbed(&self.keys));
                }
            }
            waits += 1;
        }
    }
}

async fn handshake(
    endpoint: &Endpoint,
    mode: ClientLifecycleMode,
    child_errors: &child::ErrorTail,
) -> Result<RunningService<RoleClient, ClientConfig>, McpError> {
    let client = ClientConfig::new(
        Default::default(),
        Implementation::new("resume-eval", env!("CARGO_PKG_VERSION")),
    )
    .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    Ok(match endpoint {
        Endpoint::Http {
            url,
            headers,
            plain_headers,
        } => {
            let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
            config.custom_headers = headers
                .iter()
                .map(|(name, key)| (name.clone(), key.header("")))
                .chain(plain_headers.iter().cloned())
                .collect::<HashMap<_, _>>();
            // Our callers set the real bound.
            (
                config.max_concurrent_requests,
                config.channel_buffer_capacity,
            ) = (4_096, 256);
            (config.max_json_response_size, config.max_sse_event_size) =
                (http::LARGEST_REPLY, http::LARGEST_REPLY);
            let http = http::client_for(url)
                .map_err(|error| McpError::Unreachable(http::cause(&error)))?;
            match headers.iter().find(|(_, key)| key.is_renewable()).cloned() {
                Some((header, key)) => {
                    let http = renewing::Renewing { http, header, key };
                    let transport = StreamableHttpClientTransport::with_client(http, config);
                    client.serve_with_lifecycle(transport, mode).await?
                }
                None => {
                    let transport = StreamableHttpClientTransport::with_client(http, config);
                    client.serve_with_lifecycle(transport, mode).await?
                }
            }
        }
        Endpoint::Child(command) => {
            client
                .serve_with_lifecycle(command.spawn(child_errors)?, mode)
                .await?
        }
    })
}

impl From<CallToolResult> for ToolResult {
    fn from(result: CallToolResult) -> Self {
        let block = |block: rmcp::model::ContentBlock| match block {
            rmcp::model::ContentBlock::Text(text) => text.text,
            other => {
                let other = serde_json::json!(other);
                match (other["resource"]["text"].as_str(), other["type"].as_str()) {
                    (Some(text), _) => text.to_owned(),
                    (None, Some("resource_link")) => other.to_string(),
                    (None, kind) => format!(
                        "[resume-eval passes on text only; a block of type {} was left out]",
                        kind.unwrap_or("unknown")
                    ),
                }
            }
        };
        let text = result
            .content
            .into_iter()
            .map(block)
            .reduce(|text, next| text + "\n" + &next)
            .unwrap_or_default();
        Self {
            text,
            structured: result.structured_content,
            is_error: result.is_error == Some(true),
        }
    }
}

/// Whether a tool says that it changes nothing.
pub fn is_read_only(tool: &Tool) -> bool {
    tool.annotations
        .as_ref()
        .is_some_and(|annotations| annotations.read_only_hint == Some(true))
}

/// Reads a saved `tools/list`: the result, the whole reply, or the bare array.
pub(crate) fn parse_catalog(text: &str) -> Result<Vec<Tool>, String> {
    let saved: Value =
        serde_json::from_str(text).map_err(|error| format!("it is not JSON: {error}"))?;
    let tools = [&saved["result"]["tools"], &saved["tools"], &saved]
        .into_iter()
        .find_map(Value::as_array)
        .filter(|tools| !tools.is_empty())
        .ok_or("it lists no tools")?;
    let parse = |(index, tool): (usize, &Value)| {
        serde_json::from_value(tool.clone())
            .map_err(|error| format!("tool {} ({}): {error}", index + 1, tool["name"]))
    };
    tools.iter().enumerate().map(parse).collect()
}
