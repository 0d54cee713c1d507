//! Tells from a refused handshake what kind of server it is, where that is one that we cannot speak to.

use std::time::Duration;

use reqwest::{Client, header::HeaderMap};
use url::Url;

use super::McpError;

const PATIENCE: Duration = Duration::from_secs(3);
/// Far more than the first event of a legacy stream.
const LONGEST_OPENING: usize = 16 << 10;

/// A more telling error than `error`, if there is one. Only the server's own origin is asked.
pub(super) async fn explain(
    error: McpError,
    http: &Client,
    url: &Url,
    headers: &HeaderMap,
) -> McpError {
    match error {
        McpError::Status(400 | 404 | 405)
            if soon(opens_legacy_stream(http, url, headers)).await =>
        {
            McpError::LegacySse
        }
        McpError::Unauthorized if soon(publishes_oauth(http, url)).await => McpError::OAuth,
        other => other,
    }
}

async fn soon(question: impl Future<Output = reqwest::Result<bool>>) -> bool {
    matches!(tokio::time::timeout(PATIENCE, question).await, Ok(Ok(true)))
}

/// Whether a GET opens a stream that names an `endpoint`, as the transport of 2024-11-05 does.
async fn opens_legacy_stream(
    http: &Client,
    url: &Url,
    headers: &HeaderMap,
) -> reqwest::Result<bool> {
    let request = http.get(url.clone()).headers(headers.clone());
    let mut response = request.header("accept", "text/event-stream").send().await?;
    let mut opening = String::new();
    while opening.len() < LONGEST_OPENING
        && let Some(chunk) = response.chunk().await?
    {
        opening += &String::from_utf8_lossy(&chunk);
        if opening.contains("event: endpoint") || opening.contains("event:endpoint") {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the server has the metadata of RFC 9728, for this endpoint or for all of them.
async fn publishes_oauth(http: &Client, url: &Url) -> reqwest::Result<bool> {
    for suffix in [url.path(), ""] {
        let mut address = url.clone();
        address.set_query(None);
        address.set_path(&format!("/.well-known/oauth-protected-resource{suffix}"));
        let response = http.get(address).send().await?;
        let body = crate::http::body(response).await.unwrap_or_default();
        if body.contains("\"authorization_servers\"") {
            return Ok(true);
        }
    }
    Ok(false)
}
