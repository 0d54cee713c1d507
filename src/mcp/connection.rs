//! One session with a server.

use std::{collections::HashMap, time::Duration};

use rmcp::{
    RoleClient,
    model::{
        CallToolRequest, CallToolRequestParams, ClientConfig, Implementation, ProtocolVersion,
        ServerResult,
    },
    service::{ClientLifecycleMode, ClientServiceExt, PeerRequestOptions, RunningService},
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::{Map, Value};

use super::{Endpoint, McpError, Tool, ToolResult, Tools, child, http_client};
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
                    let http = http_client::Renewing { http, header, key };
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
