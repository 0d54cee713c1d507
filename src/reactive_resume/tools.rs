//! The reads that rebuild an account, as MCP tool calls.

use std::{
    any::Any,
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use serde_json::{Map, Value, json};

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
pub(crate) const GATEWAY: &str = "api_execute";
/// Finds the tools that the gateway calls.
pub(crate) const GATEWAY_SEARCH: &str = "api_search";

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
        Query::ApplicationTrash => ("api_applications_list_trash", json!({})),
        Query::List(Listed::Applications, None) => {
            ("list_applications", json!({ "includeArchived": true }))
        }
        Query::List(Listed::Applications, page) => ("list_applications", paged(json!({}), *page)),
        Query::List(Listed::Resumes, page) => ("list_resumes", paged(json!({}), *page)),
        Query::List(Listed::Letters, page) => ("list_cover_letters", paged(json!({}), *page)),
        Query::Tagged(tag, None) => (
            "list_applications",
            json!({ "tags": [tag], "includeArchived": true }),
        ),
        Query::Tagged(tag, page) => ("list_applications", paged(json!({ "tags": [tag] }), *page)),
        Query::Letter(id) => ("read_cover_letter", json!({ "id": id })),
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

impl<T: Tools> ToolSource<'_, T> {
    /// Calls a tool directly or, if only the gateway is listed, through that.
    async fn call(&self, tool: &str, arguments: Value) -> Result<ToolResult, ServerError> {
        if !is_reachable(tool, |name| self.listed.contains(name)) {
            return Err(ServerError::ToolAbsent(tool.into()));
        }
        let result = if self.listed.contains(tool) {
            self.tools.call(tool, object(arguments)).await?
        } else {
            self.tools
                .call(
                    GATEWAY,
                    object(json!({ "name": tool, "arguments": arguments })),
                )
                .await?
        };
        if result.says_unauthorized() {
            return Err(ServerError::QuotaSpent);
        }
        // An operation's own errors start with this word. The gateway's, for an unknown name, do not.
        if result.is_error && !self.listed.contains(tool) && !result.text.starts_with("Error") {
            return Err(ServerError::ToolAbsent(tool.into()));
        }
        if result.is_error {
            return Err(ServerError::Tool {
                tool: tool.into(),
                not_found: super::calls::says_not_found(&result.text),
                reason: shortened(&result.text, 400),
            });
        }
        Ok(result)
    }
}

impl<T: Tools> Source for ToolSource<'_, T> {
    async fn fetch<R: Reply>(&self, query: Query) -> Result<R, ServerError> {
        let (tool, arguments) = call_for(&query);
        let ToolResult {
            text, structured, ..
        } = self.call(tool, arguments).await?;
        let structured = structured.map(|content| rest_shape(&query, content));
        // Usually the text is just the structured content, printed, and one reading does for both.
        // The totals only check our paging, so no answer depends on a model seeing them.
        let mut text_may_differ = !matches!(
            query,
            Query::Counts | Query::Stats | Query::ApplicationTrash
        ) && structured
            .as_ref()
            .is_some_and(|content| !is_printed_as(&query, content, &text));
        let reply = match structured.map(R::from_json) {
            Some(Ok(reply)) => reply,
            _ => {
                text_may_differ = false;
                decode_text(&query, &text).map_err(|cause| ServerError::Unintelligible {
                    request: format!("the tool {tool}"),
                    cause: shortened(&cause.to_string(), 300),
                })?
            }
        };
        let seen = if text_may_differ {
            decode_text(&query, &text).unwrap_or_default()
        } else {
            reply.clone()
        };
        if seen != reply {
            self.text_fell_short.set(true);
        }
        self.texts.borrow_mut().0.insert(query, Box::new(seen));
        Ok(reply)
    }
}

fn object(arguments: Value) -> Map<String, Value> {
    arguments.as_object().cloned().unwrap_or_default()
}

fn is_printed_as(query: &Query, content: &Value, text: &str) -> bool {
    // A resume's text is its data alone, and its row has the rest.
    let content = if matches!(query, Query::Resume(_)) {
        &content["data"]
    } else {
        content
    };
    let mut printed = Vec::with_capacity(text.len());
    serde_json::to_writer_pretty(&mut printed, content).is_ok() && printed == text.as_bytes()
}

/// Whether REST answers the query with a bare array, which a tool may wrap as `{ "items": … }`.
fn gives_array(query: &Query) -> bool {
    matches!(
        query,
        Query::Versions(..)
            | Query::Tagged(..)
            | Query::List(Listed::Applications | Listed::Resumes, _)
    )
}

fn rest_shape(query: &Query, mut content: Value) -> Value {
    if gives_array(query) && content.is_object() {
        content["items"].take()
    } else {
        content
    }
}

/// Reads a result's text as the REST reply to the same query.
fn decode_text<R: Reply>(query: &Query, text: &str) -> serde_json::Result<R> {
    match query {
        Query::Resume(_) => serde_json::from_str(&format!(r#"{{"data":{text}}}"#)),
        // 5.2 says so in prose.
        Query::List(Listed::Resumes, None) if text.starts_with("No resumes") => {
            serde_json::from_str("[]")
        }
        _ if gives_array(query) && text.starts_with('{') => {
            R::from_json(rest_shape(query, serde_json::from_str(text)?))
        }
        _ => serde_json::from_str(text),
    }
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
            plain_headers: Vec::new(),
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
            Ok::<_, McpError>(Session {
                client: self,
                catalog: connection.tools().await?,
                connection,
            })
        };
        match open.await {
            Err(error) if error.refuses_key() => Err(self.explain_401().await),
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
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        let _permit = self.client.permits.acquire().await;
        self.connection.call(name, arguments).await
    }
}

impl From<McpError> for ServerError {
    fn from(error: McpError) -> Self {
        // The handshake has shown that the key was good.
        if error.refuses_key() {
            Self::QuotaSpent
        } else {
            Self::Mcp(error)
        }
    }
}
