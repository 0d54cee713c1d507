//! The report as an MCP App: a view for the user, and a data tool for the model.

pub(crate) mod http;
mod tools;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams,
        ReadResourceResponse, ReadResourceResult, ServerConfig,
    },
    service::RequestContext,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::report::{Report, html};

const VIEW_URI: &str = "ui://resume-eval/report.html";
const VIEW_TYPE: &str = "text/html;profile=mcp-app";

#[derive(Clone)]
pub(crate) struct App {
    pub runs: &'static [Report<'static>],
    /// If set, each push carries a random token, and this is told it.
    pub canary: Option<fn(&str)>,
}

/// The SDK has no types for this extension's fields, so its results are built from their JSON.
fn typed<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("it has the shape that the protocol gives")
}

/// It names no outside origin, so a host allows none.
fn view_settings() -> Value {
    json!({ "ui": { "csp": { "connectDomains": [], "resourceDomains": [] }, "prefersBorder": true } })
}

impl App {
    /// A result's text for the model, and its `_meta`, which only the view is given.
    fn answer(&self, tool: &str, arguments: Value) -> Result<(String, Value), String> {
        let invalid = |error: serde_json::Error| format!("invalid arguments: {error}");
        let choose = |name: &Option<String>| {
            tools::choose(self.runs, name.as_deref()).map_err(|complaint| complaint.to_string())
        };
        if tool == tools::SHOW {
            let (text, overview) = tools::show(
                choose(
                    &serde_json::from_value::<tools::Show>(arguments)
                        .map_err(invalid)?
                        .run,
                )?,
                self.runs,
            );
            return Ok((
                text,
                json!({ "overview": overview, "canary": self.canary.is_some() }),
            ));
        }
        let scope: tools::Scope = serde_json::from_value(arguments).map_err(invalid)?;
        if let Some(log) = self
            .canary
            .filter(|_| scope.for_view && scope.run.is_none())
        {
            let token = format!("canary-{:012x}", rand::random::<u64>() >> 16);
            log(&token);
            return Ok(("For the view.".into(), json!({ "canary": token })));
        }
        let data =
            tools::data(choose(&scope.run)?, &scope).map_err(|complaint| complaint.to_string())?;
        Ok(if scope.for_view {
            ("For the view.".into(), json!({ "detail": data }))
        } else {
            (data.to_string(), Value::Null)
        })
    }
}

impl ServerHandler for App {
    fn get_info(&self) -> ServerConfig {
        let capabilities = typed(
            json!({ "tools": {}, "resources": {}, "extensions": { "io.modelcontextprotocol/ui": { "mimeTypes": [VIEW_TYPE] } } }),
        );
        ServerConfig::new(capabilities).with_server_info(Implementation::new(
            "resume-eval",
            env!("CARGO_PKG_VERSION"),
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list(self.runs)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if ![tools::SHOW, tools::DATA].contains(&&*request.name) {
            return Err(ErrorData::invalid_params("there is no such tool", None));
        }
        let result = match self.answer(&request.name, request.arguments.unwrap_or_default().into())
        {
            Ok((text, meta)) => {
                CallToolResult::success(vec![ContentBlock::text(text)]).with_meta(typed(meta))
            }
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(vec![typed(
            json!({ "uri": VIEW_URI, "name": "report", "mimeType": VIEW_TYPE, "_meta": view_settings() }),
        )]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if request.uri != VIEW_URI {
            return Err(ErrorData::resource_not_found(
                "there is no such resource",
                None,
            ));
        }
        let page = html::page("", include_str!("hosted.js"));
        Ok(ReadResourceResult::new(vec![typed(
            json!({ "uri": VIEW_URI, "mimeType": VIEW_TYPE, "text": page, "_meta": view_settings() }),
        )])
        .into())
    }
}
