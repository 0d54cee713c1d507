//! What the sandbox and the app share as MCP servers.

use std::sync::Arc;

use rmcp::{
    ServerHandler, ServiceExt,
    service::ServerInitializeError,
    transport::{
        StreamableHttpServerConfig, StreamableHttpService,
        streamable_http_server::session::never::NeverSessionManager,
    },
};

const LARGEST_REQUEST: usize = 4 << 20;

/// Serves on standard input and output, until the input ends.
pub(crate) async fn serve_stdio(handler: impl ServerHandler) -> Result<(), String> {
    match handler.serve(rmcp::transport::stdio()).await {
        Ok(running) => running
            .waiting()
            .await
            .map(drop)
            .map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

/// Streamable HTTP with JSON replies and no sessions. The caller checks Host and Origin.
pub(crate) fn stateless_service<H: ServerHandler + Clone>(
    handler: H,
) -> StreamableHttpService<H, NeverSessionManager> {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(LARGEST_REQUEST)
        .disable_allowed_hosts();
    StreamableHttpService::new(
        move || Ok(handler.clone()),
        Arc::new(NeverSessionManager::default()),
        config,
    )
}
