//! The tools and resources over MCP: stateless JSON at `/mcp`, or standard input and output.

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
        CallToolRequestParams, CallToolResponse, Implementation, ListResourceTemplatesResult,
        ListResourcesResult, ListToolsResult, PaginatedRequestParams, ProtocolVersion,
        ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ServerCapabilities,
        ServerConfig,
    },
    service::RequestContext,
};
use serde_json::json;

use super::{Access, Sandbox, accounts::Caller, resources};

#[derive(Clone)]
struct Handler {
    /// For a transport with no headers to carry a key.
    default_caller: Caller,
}

impl Handler {
    fn new(sandbox: &Sandbox, access: Access) -> Self {
        Self {
            default_caller: Caller {
                sandbox: sandbox.clone(),
                access,
                session: None,
            },
        }
    }

    fn caller<'a>(&'a self, context: &'a RequestContext<RoleServer>) -> &'a Caller {
        let parts = context.extensions.get::<axum::http::request::Parts>();
        let from_key = parts.and_then(|parts| parts.extensions.get::<Caller>());
        from_key.unwrap_or(&self.default_caller)
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let version = self.default_caller.sandbox.version;
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_resources()
                .enable_tools()
                .build(),
        )
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
        .with_server_info(
            Implementation::new("reactive-resume", version.reported())
                .with_title("Reactive Resume stand-in"),
        )
        .with_instructions(resources::instructions(version))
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
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let caller = self.caller(&context);
        Ok(ListToolsResult::with_all_items(
            caller.sandbox.tools_for(caller.access),
        ))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(vec![
            resources::schema_resource(),
        ]))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(vec![
            resources::resume_template(),
        ]))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let caller = self.caller(&context);
        let contents = caller.sandbox.read_resource(caller.access, &request.uri)?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = self.caller(&context);
        Ok(caller
            .sandbox
            .call_tool(caller.access, &request.name, request.arguments)
            .into())
    }
}

pub(super) fn routes(sandbox: &Sandbox) -> Router<Sandbox> {
    let handler = Handler::new(sandbox, Access(&[]));
    Router::new()
        .nest_service("/mcp", crate::serve::stateless_service(handler))
        .route_layer(middleware::from_fn_with_state(sandbox.clone(), admit))
}

fn refusal(status: StatusCode, header: (&'static str, &'static str), message: &str) -> Response {
    let body =
        json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32603, "message": message } });
    (status, [header], Json(body)).into_response()
}

async fn admit(State(sandbox): State<Sandbox>, mut request: Request, next: Next) -> Response {
    if request.method() != Method::POST {
        return refusal(
            StatusCode::METHOD_NOT_ALLOWED,
            ("allow", "POST"),
            "Method Not Allowed",
        );
    }
    let Some(caller) = sandbox.caller_by_key(request.headers()) else {
        return refusal(
            StatusCode::UNAUTHORIZED,
            ("www-authenticate", "Bearer"),
            sandbox.unauthorized_message(),
        );
    };
    request.extensions_mut().insert(caller);
    next.run(request).await
}

impl Sandbox {
    /// Serves the tools on standard input and output, until the input ends.
    pub(crate) async fn serve_stdio(&self, access: Access) -> Result<(), String> {
        crate::serve::serve_stdio(Handler::new(self, access)).await
    }
}
