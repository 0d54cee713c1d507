//! One session with a server.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use rmcp::{
    ClientHandler, RoleClient,
    model::{
        CallToolRequest, CallToolRequestParams, ClientConfig, Implementation, ProtocolVersion,
        ReadResourceRequestParams, ServerResult,
    },
    service::{NotificationContext, PeerRequestOptions, RunningService},
};
use serde_json::{Map, Value};

use super::{
    Catalog, Connector, Endpoint, McpError, Request, Tool, ToolResult, Tools, process::Process,
};
use crate::{
    json::rewrite_strings,
    secret::{Key, holds_any, scrub},
};

const MOST_PAGES: usize = 1_000;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// For the handshake and the tool list: a child may have to be downloaded before it can answer.
pub(super) const LEAST_PATIENCE: Duration = Duration::from_secs(30);
const MOST_WAITS: usize = 8;
const METHOD_NOT_FOUND: i32 = -32601;

/// A server that has finished its handshake.
pub struct Connection {
    pub(super) service: RunningService<RoleClient, Listener>,
    pub(super) keys: Vec<Key>,
    pub(super) timeout: Duration,
    pub(super) keeps_state: bool,
    pub(super) process: Option<Process>,
}

/// Our side of a session.
#[derive(Default)]
pub(super) struct Listener {
    tools_changed: AtomicBool,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        let name = Implementation::new("resume-eval", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(Default::default(), name)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.store(true, Relaxed);
    }
}

impl Connection {
    /// Connects. `timeout` bounds the handshake and each later request.
    pub async fn open(endpoint: &Endpoint, timeout: Duration) -> Result<Self, McpError> {
        Connector::new(endpoint, timeout)?.open().await
    }

    /// The server's name and version, and the protocol version agreed.
    pub fn describe(&self) -> String {
        let Some(info) = self.service.peer_info() else {
            return "an unnamed server".into();
        };
        let server = match &info.server_info {
            Some(server) => format!("{} {}", server.name, server.version),
            None => "an unnamed server".into(),
        };
        self.scrub(format!("{server}, protocol {}", info.protocol_version))
    }

    /// Every page of the tool list.
    pub async fn tools(&self) -> Result<Vec<Tool>, McpError> {
        Ok(self.catalog().await?.tools)
    }

    async fn unredacted_tools(&self) -> Result<Vec<Tool>, McpError> {
        self.service.service().tools_changed.store(false, Relaxed);
        let patience = self.timeout.max(LEAST_PATIENCE);
        let listing = waiting_out_limits(|| {
            within(
                patience,
                self.service.list_all_tools_with_max_pages(MOST_PAGES),
            )
        });
        match listing.await {
            Ok(tools) => Ok(tools.items),
            Err(error) => Err(self.with_last_words(error).await.scrubbed(&self.keys)),
        }
    }

    /// All that the server offers a model.
    pub(crate) async fn catalog(&self) -> Result<Catalog, McpError> {
        let mut catalog = Catalog::default();
        if let Some(info) = self.service.peer_info() {
            catalog.instructions = info.instructions.clone();
            catalog.has_resources = info.capabilities.resources.is_some();
        }
        catalog.tools = match self.unredacted_tools().await {
            Err(error) if catalog.has_resources && is_unknown_method(&error) => Vec::new(),
            listed => listed?,
        };
        if let Some(instructions) = &mut catalog.instructions
            && holds_any(&self.keys, instructions)
        {
            *instructions = self.scrub(instructions.clone());
            catalog.are_instructions_redacted = true;
        }
        for tool in &mut catalog.tools {
            let text = serde_json::to_string(tool).expect("a tool is plain data");
            if holds_any(&self.keys, &text) {
                *tool = serde_json::from_str(&self.scrub(text))
                    .map_err(|error| McpError::Unusable(error.to_string()))?;
                catalog.redacted_tools.push(tool.name.to_string());
            }
        }
        Ok(catalog)
    }

    /// Whether the server could remember anything of this session: it is a process, or it gave the session an id.
    pub(crate) fn keeps_state(&self) -> bool {
        self.keeps_state
    }

    /// Whether the tools should be listed again after a call.
    pub(crate) fn tools_may_have_changed(&self) -> bool {
        if self.service.service().tools_changed.load(Relaxed) {
            return true;
        }
        let Some(info) = self.service.peer_info() else {
            return false;
        };
        let tools = info.capabilities.tools.as_ref();
        let may_change = tools.is_some_and(|tools| tools.list_changed == Some(true));
        // A notice may arrive after the result of the call that caused it, and the newest protocol sends none
        // unasked. An older server without sessions can send one only ahead of that result.
        let is_newest = info.protocol_version > ProtocolVersion::LATEST_WITH_INITIALIZE;
        may_change && (self.keeps_state || is_newest)
    }

    /// Whether a server over HTTP refuses even to list its tools. Many say with a 400, and no 404, that a session is gone.
    pub(crate) async fn is_forgotten(&self) -> bool {
        if !self.keeps_state || self.process.is_some() {
            return false;
        }
        let listing = within(self.timeout, self.service.list_tools(None)).await;
        listing.is_err_and(|error| {
            !is_unknown_method(&error) && !matches!(error, McpError::RateLimited(_))
        })
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.service.is_transport_closed()
    }

    /// Ends the child at once, if there is one.
    pub(crate) fn kill(&self) {
        if let Some(process) = &self.process {
            process.kill();
        }
    }

    /// Ends the session, and the child if there is one.
    pub async fn close(mut self) {
        let patience = Duration::from_secs(5);
        self.service.close_with_timeout(patience).await.ok();
        if let Some(process) = self.process {
            process.end().await;
        }
    }

    /// What the server answers, of which the caller must redact all that it keeps or passes on.
    pub(crate) async fn send_unredacted(&self, request: &Request) -> Result<ToolResult, McpError> {
        match waiting_out_limits(|| self.send_once(request)).await {
            Ok(result) => Ok(result),
            Err(error) => Err(self.with_last_words(error).await),
        }
    }

    async fn send_once(&self, request: &Request) -> Result<ToolResult, McpError> {
        match request {
            Request::Tool { name, arguments } => self.call_once(name, arguments.clone()).await,
            Request::ListResources => self.list_resources().await,
            Request::ReadResource { uri } => {
                let reading = self
                    .service
                    .read_resource(ReadResourceRequestParams::new(uri));
                let read = within(self.timeout, reading).await?;
                Ok(ToolResult::of_contents(read.contents))
            }
        }
    }

    async fn call_once(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        let parameters = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        let request = self.service.send_request_with_option(
            CallToolRequest::new(parameters).into(),
            PeerRequestOptions::with_timeout(self.timeout),
        );
        match request.await?.await_response().await? {
            ServerResult::CallToolResult(result) => Ok(result.into()),
            _ => Err(McpError::Unusable(
                "it is not a tool's result: it has a block that MCP does not define, asks for input, or starts a task"
                    .into(),
            )),
        }
    }

    async fn list_resources(&self) -> Result<ToolResult, McpError> {
        let listing = self.service.list_all_resources_with_max_pages(MOST_PAGES);
        let resources = match within(self.timeout, listing).await {
            Err(error) if is_unknown_method(&error) => Vec::new(),
            listed => listed?.items,
        };
        let listing = self
            .service
            .list_all_resource_templates_with_max_pages(MOST_PAGES);
        let templates = match within(self.timeout, listing).await {
            // Many servers have none, and say so with an error.
            Err(McpError::Protocol { .. }) => Vec::new(),
            listed => listed?.items,
        };
        Ok(ToolResult::of_listing(resources, templates))
    }

    async fn with_last_words(&self, error: McpError) -> McpError {
        match (error, &self.process) {
            (McpError::Broken(cause), Some(process)) => {
                McpError::Broken(cause + &super::error::quoting(&process.last_words().await))
            }
            (error, _) => error,
        }
    }

    fn scrub(&self, text: String) -> String {
        scrub(&self.keys, text)
    }
}

impl Tools for Connection {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        let name = name.to_owned();
        let sent = self
            .send_unredacted(&Request::Tool { name, arguments })
            .await;
        let mut result = sent.map_err(|error| error.scrubbed(&self.keys))?;
        if let Some(structured) = &mut result.structured {
            rewrite_strings(structured, &|text| self.scrub(text));
        }
        result.text = self.scrub(result.text);
        Ok(result)
    }
}

fn is_unknown_method(error: &McpError) -> bool {
    matches!(error, McpError::Protocol { code, .. } if *code == METHOD_NOT_FOUND)
}

/// The outcome of one of the SDK's requests, if it comes in time.
pub(super) async fn within<T, E: Into<McpError>>(
    time: Duration,
    request: impl Future<Output = Result<T, E>>,
) -> Result<T, McpError> {
    match tokio::time::timeout(time, request).await {
        Ok(outcome) => outcome.map_err(Into::into),
        Err(_) => Err(McpError::Timeout(time)),
    }
}

/// A 429 is waited out, since its request has not run. Nothing else is repeated.
pub(super) async fn waiting_out_limits<T, Sending: Future<Output = Result<T, McpError>>>(
    send: impl Fn() -> Sending,
) -> Result<T, McpError> {
    for _ in 0..MOST_WAITS {
        match send().await {
            Err(McpError::RateLimited(wait)) if wait <= LONGEST_WAIT => {
                tokio::time::sleep(wait).await
            }
            outcome => return outcome,
        }
    }
    send().await
}
