//! The reads that rebuild an account, as MCP tool calls.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use serde_json::{Value, json};

use super::{
    Client, DocumentKind, Generation, ServerError,
    query::{Listed, Page, Query, Reply, Source},
    rest::REQUEST_TIMEOUT,
};
use crate::{
    diagnostic::shortened,
    mcp::{Connection, Endpoint, McpError, Tool, ToolResult, Tools},
};

/// Later servers can hide their `api_*` tools behind this one.
const GATEWAY: &str = "api_execute";

/// The tools that reading an account takes on any server.
const READING_TOOLS: [&str; 3] = ["list_applications", "list_resumes", "read_resume"];
/// Those that version 6 adds to them.
const READING_TOOLS_OF_6: [&str; 7] = [
    "list_cover_letters",
    "api_resume_list_versions",
    "api_resume_get_version",
    "api_cover_letters_list_versions",
    "api_cover_letters_get_version",
    "api_documents_counts",
    "get_application_stats",
];

/// Whether a tool can be called, directly or through the gateway, given which tools can be called directly.
pub(crate) fn is_reachable(tool: &str, is_callable: impl Fn(&str) -> bool) -> bool {
    is_callable(tool) || (tool.starts_with("api_") && is_callable(GATEWAY))
}

/// Those of `needed` that a catalog gives no way to call.
pub(crate) fn unreachable_tools<'a>(
    needed: impl IntoIterator<Item = &'a str>,
    listed: &[Tool],
) -> Vec<&'a str> {
    needed
        .into_iter()
        .filter(|tool| !is_reachable(tool, |name| listed.iter().any(|it| it.name == name)))
        .collect()
}

fn call_for(query: &Query) -> (&'static str, Value) {
    use DocumentKind::{Letter, Resume};
    match query {
        Query::Counts => ("api_documents_counts", json!({})),
        Query::Stats => ("get_application_stats", json!({})),
        Query::List(Listed::Applications, None) => {
            ("list_applications", json!({ "includeArchived": true }))
        }
        Query::List(Listed::Applications, page) => ("list_applications", paged(json!({}), *page)),
        Query::List(Listed::Resumes, page) => ("list_resumes", paged(json!({}), *page)),
        Query::List(Listed::Letters, page) => ("list_cover_letters", paged(json!({}), *page)),
        Query::Resume(id) => ("read_resume", json!({ "id": id })),
        Query::Versions(Resume, id, page) => (
            "api_resume_list_versions",
            paged(json!({ "resumeId": id }), Some(*page)),
        ),
        Query::Versions(Letter, id, page) => (
            "api_cover_letters_list_versions",
            paged(json!({ "id": id }), Some(*page)),
        ),
        Query::Version(Resume, id, version) => (
            "api_resume_get_version",
            json!({ "resumeId": id, "versionId": version }),
        ),
        Query::Version(Letter, id, version) => (
            "api_cover_letters_get_version",
            json!({ "id": id, "versionId": version }),
        ),
    }
}

fn paged(mut arguments: Value, page: Option<Page>) -> Value {
    if let Some(Page { limit, offset }) = page {
        arguments["limit"] = json!(limit);
        arguments["offset"] = json!(offset);
    }
    arguments
}

/// An account as tool calls show it. It keeps what their text alone showed, which is all that a model sees.
pub(crate) struct ToolSource<'a, T> {
    tools: &'a T,
    listed: HashSet<&'a str>,
    texts: RefCell<TextOnly>,
    text_fell_short: Cell<bool>,
}

/// Replays the text of earlier results, with no further calls.
#[derive(Default)]
pub(crate) struct TextOnly(HashMap<Query, Box<dyn Any>>);

impl<'a, T: Tools> ToolSource<'a, T> {
    pub fn new(tools: &'a T, catalog: &'a [Tool]) -> Self {
        Self {
            tools,
            listed: catalog.iter().map(|tool| &*tool.name).collect(),
            texts: RefCell::default(),
            text_fell_short: Cell::new(false),
        }
    }

    /// The text of the results, if it said less or other than their structured content.
    pub fn into_text_only(self) -> Option<TextOnly> {
        self.text_fell_short.get().then(|| self.texts.into_inner())
    }
}

impl<T: Tools> Source for ToolSource<'_, T> {
    async fn fetch<R: Reply>(&self, query: Query) -> Result<R, ServerError> {
        let (tool, arguments) = call_for(&query);
        let (name, arguments) = match self.listed.contains(tool) {
            true => (tool, arguments),
            false if is_reachable(tool, |name| self.listed.contains(name)) => {
                (GATEWAY, json!({ "name": tool, "arguments": arguments }))
            }
            false => return Err(ServerError::ToolAbsent(tool.into())),
        };
        let result = self
            .tools
            .call(name, arguments.as_object().cloned().unwrap_or_default())
            .await?;
        if result.is_error {
            let not_found = super::calls::says_not_found(&result.text);
            return Err(ServerError::Tool {
                tool: tool.into(),
                not_found,
                reason: shortened(&result.text, 400),
            });
        }
        let unintelligible = |cause: String| ServerError::Unintelligible {
            request: format!("the tool {tool}"),
            cause: shortened(&cause, 300),
        };
        let (from_text, structured) = decode::<R>(&query, result);
        let record = match (structured, &from_text) {
            (Some(Ok(record)), _) => record,
            (_, Ok(record)) => record.clone(),
            (_, Err(cause)) => return Err(unintelligible(cause.to_string())),
        };
        // The totals check our paging; no answer depends on a model seeing them.
        let seen = if matches!(query, Query::Counts | Query::Stats) {
            record.clone()
        } else {
            from_text.unwrap_or_default()
        };
        self.text_fell_short
            .set(self.text_fell_short.get() || seen != record);
        self.texts.borrow_mut().0.insert(query, Box::new(seen));
        Ok(record)
    }
}

/// A result in the shape of the REST reply: once from its text, once from its structured content.
fn decode<R: Reply>(
    query: &Query,
    result: ToolResult,
) -> (serde_json::Result<R>, Option<serde_json::Result<R>>) {
    let is_array = matches!(
        query,
        Query::Versions(..) | Query::List(Listed::Applications | Listed::Resumes, _)
    );
    let unwrap = |mut value: Value| {
        if is_array && value.is_object() {
            value["items"].take()
        } else {
            value
        }
    };
    let from_text = match query {
        Query::Resume(_) => serde_json::from_str(&format!(r#"{{"data":{}}}"#, result.text)),
        // 5.2 says so in prose.
        Query::List(Listed::Resumes, None) if result.text.starts_with("No resumes") => {
            serde_json::from_str("[]")
        }
        _ if is_array && result.text.starts_with('{') => serde_json::from_str(&result.text)
            .map(unwrap)
            .and_then(serde_json::from_value),
        _ => serde_json::from_str(&result.text),
    };
    (
        from_text,
        result.structured.map(unwrap).map(serde_json::from_value),
    )
}

impl Source for TextOnly {
    async fn fetch<R: Reply>(&self, query: Query) -> Result<R, ServerError> {
        Ok(self
            .0
            .get(&query)
            .and_then(|record| record.downcast_ref())
            .cloned()
            .unwrap_or_default())
    }
}

/// The server's `/mcp`, sharing a REST client's key and its bound on requests under way.
pub(crate) struct Session<'a> {
    client: &'a Client,
    pub connection: Connection,
    pub catalog: Vec<Tool>,
}

impl Client {
    /// The server's MCP endpoint, with this client's key.
    pub(crate) fn mcp_endpoint(&self) -> Endpoint {
        Endpoint::Http {
            url: self.origin.url(["mcp"]),
            headers: vec![(
                reqwest::header::HeaderName::from_static("x-api-key"),
                self.key.clone(),
            )],
        }
    }

    pub(crate) async fn mcp_session(&self) -> Result<Session<'_>, ServerError> {
        let open = async {
            let _permit = self.permits.acquire().await;
            let connection = Connection::open(&self.mcp_endpoint(), REQUEST_TIMEOUT).await?;
            self.note_key_accepted();
            Ok(Session {
                client: self,
                catalog: connection.tools().await?,
                connection,
            })
        };
        match open.await {
            Err(McpError::Unauthorized) => Err(self.explain_401().await),
            other => Ok(other?),
        }
    }
}

impl Session<'_> {
    /// The tools that rebuilding an account takes and the server does not offer.
    pub fn missing_tools(&self, generation: Generation) -> Vec<&'static str> {
        let mut needed = READING_TOOLS.to_vec();
        if generation == Generation::V6 {
            needed.extend(READING_TOOLS_OF_6);
        }
        unreachable_tools(needed, &self.catalog)
    }
}

impl Tools for Session<'_> {
    async fn call(
        &self,
        name: &str,
        arguments: serde_json::Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        let _permit = self.client.permits.acquire().await;
        self.connection.call(name, arguments).await
    }
}

impl From<McpError> for ServerError {
    fn from(error: McpError) -> Self {
        // The handshake has shown that the key was good.
        if matches!(error, McpError::Unauthorized) {
            Self::QuotaSpent
        } else {
            Self::Mcp(error)
        }
    }
}
