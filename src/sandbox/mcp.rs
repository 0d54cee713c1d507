//! The tools over MCP: stateless JSON at `/mcp`, or standard input and output.

use std::borrow::Cow;

use axum::{
    Json, Router,
    extract::{Request, State},
    http::{Method, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
        PaginatedRequestParams, ProtocolVersion, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::json;

use super::{Access, Sandbox, VERSION};

#[derive(Clone)]
struct Handler {
    sandbox: Sandbox,
    /// For a transport with no headers to carry a key.
    access: Access,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
            .with_server_info(
                Implementation::new("reactive-resume", VERSION)
                    .with_title("Reactive Resume stand-in"),
            )
            .with_instructions(
                "A stand-in for Reactive Resume that holds one invented account in memory.",
            )
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Cow::Borrowed(&[
            ProtocolVersion::V_2024_11_05,
            ProtocolVersion::V_2025_03_26,
            ProtocolVersion::V_2025_06_18,
            ProtocolVersion::V_2025_11_25,
        ])
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.sandbox.tools().to_vec(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let from_key = context
            .extensions
            .get::<axum::http::request::Parts>()
            .and_then(|parts| parts.extensions.get::<Access>());
        Ok(self
            .sandbox
            .call_tool(
                *from_key.unwrap_or(&self.access),
                &request.name,
                request.arguments,
            )
            .into())
    }
}

pub(super) fn routes(sandbox: &Sandbox) -> Router<Sandbox> {
    let handler = Handler {
        sandbox: sandbox.clone(),
        access: Access(&[]),
    };
    Router::new()
        .nest_service("/mcp", crate::serve::stateless_service(handler))
        .route_layer(middleware::from_fn_with_state(sandbox.clone(), admit))
}

async fn admit(State(sandbox): State<Sandbox>, mut request: Request, next: Next) -> Response {
    let refuse = |status: StatusCode, header: (&'static str, &'static str)| {
        (status, [header], Json(json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32603, "message": status.canonical_reason() } }))).into_response()
    };
    if request.method() != Method::POST {
        return refuse(StatusCode::METHOD_NOT_ALLOWED, ("allow", "POST"));
    }
    let Some(access) = sandbox.authenticate(request.headers()) else {
        return refuse(StatusCode::UNAUTHORIZED, ("www-authenticate", "Bearer"));
    };
    request.extensions_mut().insert(access);
    next.run(request).await
}

impl Sandbox {
    /// Serves the tools on standard input and output, until the input ends.
    pub(crate) async fn serve_stdio(&self, access: Access) -> Result<(), String> {
        crate::serve::serve_stdio(Handler {
            sandbox: self.clone(),
            access,
        })
        .await
    }
}
