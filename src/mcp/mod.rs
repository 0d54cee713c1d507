//! Connecting to any MCP server, over streamable HTTP or a child's standard streams.

mod child;
mod connection;
mod connector;
mod error;
mod http_client;
mod message;
mod process;
mod process_group;
mod refusal;
mod result;
mod server;

pub use reqwest::header::{HeaderName, HeaderValue};
pub use rmcp::model::Tool;
use serde_json::{Map, Value};
use url::Url;

pub(crate) use self::connector::Connector;
pub use self::{
    child::ChildCommand,
    connection::Connection,
    error::McpError,
    result::{Image, ToolResult},
    server::Server,
};
use crate::secret::Key;

/// The tools that a model is given for a server's resources.
pub(crate) const LIST_RESOURCES: &str = "list_mcp_resources";
pub(crate) const READ_RESOURCE: &str = "read_mcp_resource";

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

/// All that a server offers a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Catalog {
    pub tools: Vec<Tool>,
    pub instructions: Option<String>,
    pub has_resources: bool,
    pub are_instructions_redacted: bool,
    /// The tools that a secret was cut out of.
    pub redacted_tools: Vec<String>,
}

/// What a model can ask of a server.
#[derive(Clone, Debug)]
pub(crate) enum Request {
    Tool {
        name: String,
        arguments: Map<String, Value>,
    },
    ListResources,
    ReadResource {
        uri: String,
    },
}

/// Something that runs tools: a connection, or a sandbox in this process.
pub(crate) trait Tools {
    async fn call(&self, name: &str, arguments: Map<String, Value>)
    -> Result<ToolResult, McpError>;
}

/// Whether a tool says that it changes nothing.
pub fn is_read_only(tool: &Tool) -> bool {
    tool.annotations
        .as_ref()
        .is_some_and(|annotations| annotations.read_only_hint == Some(true))
}

/// Whether a host may show a tool to a model. Some are meant only for an app's view.
pub(crate) fn is_for_models(tool: &Tool) -> bool {
    let ui = tool.meta.as_ref().and_then(|meta| meta.get("ui"));
    match ui.and_then(|ui| ui["visibility"].as_array()) {
        Some(audiences) => audiences.iter().any(|audience| audience == "model"),
        None => true,
    }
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
