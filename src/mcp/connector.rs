//! Opening sessions with one server.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    ClientCacheConfig,
    model::ProtocolVersion,
    service::{ClientLifecycleMode, ClientServiceExt},
    transport::{
        StreamableHttpClientTransport, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use url::Url;

use super::{
    ChildCommand, Connection, Endpoint, McpError,
    connection::{LEAST_PATIENCE, Listener, waiting_out_limits, within},
    http_client::HttpClient,
    process::Process,
    refusal,
};
use crate::{Key, http};

/// The way to a server. Its sessions over HTTP share their connections and certificates.
#[derive(Clone)]
pub(crate) struct Connector {
    route: Route,
    keys: Vec<Key>,
    timeout: Duration,
}

#[derive(Clone)]
enum Route {
    Http(HttpRoute),
    Child(ChildCommand),
}

#[derive(Clone)]
struct HttpRoute {
    client: reqwest::Client,
    url: Url,
    headers: HashMap<HeaderName, HeaderValue>,
    renewable: Option<(HeaderName, Key)>,
}

impl Connector {
    /// `timeout` bounds each request.
    pub fn new(endpoint: &Endpoint, timeout: Duration) -> Result<Self, McpError> {
        let route = match endpoint {
            Endpoint::Child(command) => Route::Child(command.clone()),
            Endpoint::Http {
                url,
                headers,
                plain_headers,
            } => {
                let mut all = HashMap::from_iter(plain_headers.iter().cloned());
                for (name, key) in headers {
                    all.insert(name.clone(), key.header(""));
                }
                Route::Http(HttpRoute {
                    client: http::client_for(url)
                        .map_err(|error| McpError::Unreachable(http::cause(&error)))?,
                    url: url.clone(),
                    headers: all,
                    renewable: headers.iter().find(|(_, key)| key.is_renewable()).cloned(),
                })
            }
        };
        Ok(Self {
            route,
            keys: endpoint.keys(),
            timeout,
        })
    }

    /// Redacts these too, from what the server lists and from errors.
    pub fn redacting(mut self, secrets: &[Key]) -> Self {
        self.keys.extend_from_slice(secrets);
        self
    }

    /// Whether each session is a process.
    pub fn starts_processes(&self) -> bool {
        matches!(self.route, Route::Child(_))
    }

    /// How long a handshake may take.
    pub fn patience(&self) -> Duration {
        self.timeout.max(LEAST_PATIENCE)
    }

    /// A new session.
    pub async fn open(&self) -> Result<Connection, McpError> {
        // Most servers know only `initialize`, and some hang on anything else; the newest know only `server/discover`.
        let opened = match self.handshake(ClientLifecycleMode::Initialize).await {
            Err(refusal @ (McpError::Protocol { .. } | McpError::Status(400))) => {
                let preferred_versions = vec![ProtocolVersion::LATEST];
                let mode = ClientLifecycleMode::Discover { preferred_versions };
                self.handshake(mode).await.map_err(|_| refusal)
            }
            other => other,
        };
        let connection = opened.map_err(|error| error.scrubbed(&self.keys))?;
        // The server is what is being tested, so no reply may come from the SDK's cache.
        let uncached = ClientCacheConfig::disabled();
        connection.service.set_response_cache_config(uncached).await;
        Ok(connection)
    }

    /// A more telling error than one that `open` gave, if asking the server shows any.
    pub async fn explain(&self, error: McpError) -> McpError {
        let Route::Http(route) = &self.route else {
            return error;
        };
        let headers = route.headers.clone().into_iter().collect();
        refusal::explain(error, &route.client, &route.url, &headers).await
    }

    async fn handshake(&self, mode: ClientLifecycleMode) -> Result<Connection, McpError> {
        match &self.route {
            Route::Http(route) => waiting_out_limits(|| self.over_http(route, mode.clone())).await,
            Route::Child(command) => self.over_stdio(command, mode).await,
        }
    }

    async fn over_http(
        &self,
        route: &HttpRoute,
        mode: ClientLifecycleMode,
    ) -> Result<Connection, McpError> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(route.url.as_str());
        config.custom_headers = route.headers.clone();
        // Our callers set the real bound.
        config.max_concurrent_requests = 4_096;
        config.channel_buffer_capacity = 256;
        config.max_json_response_size = http::LARGEST_REPLY;
        config.max_sse_event_size = http::LARGEST_REPLY;
        // A new session has forgotten what the old one was told, so the caller must hear of it.
        config.reinit_on_expired_session = false;
        let has_session = Arc::default();
        let client = HttpClient {
            http: route.client.clone(),
            renewable: route.renewable.clone(),
            has_session: Arc::clone(&has_session),
        };
        let transport = StreamableHttpClientTransport::with_client(client, config);
        let serving = Listener::default().serve_with_lifecycle(transport, mode);
        Ok(Connection {
            service: within(self.patience(), serving).await?,
            keys: self.keys.clone(),
            timeout: self.timeout,
            keeps_state: has_session.load(Relaxed),
            process: None,
        })
    }

    async fn over_stdio(
        &self,
        command: &ChildCommand,
        mode: ClientLifecycleMode,
    ) -> Result<Connection, McpError> {
        let (process, transport) = Process::start(command)?;
        let serving = Listener::default().serve_with_lifecycle(transport, mode);
        match within(self.patience(), serving).await {
            Ok(service) => Ok(Connection {
                service,
                keys: self.keys.clone(),
                timeout: self.timeout,
                keeps_state: true,
                process: Some(process),
            }),
            Err(McpError::Broken(_)) => Err(McpError::DiedAtStart(process.last_words().await)),
            Err(error) => Err(error),
        }
    }
}
