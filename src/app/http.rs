//! The app over stateless HTTP on loopback. It may stand behind a tunnel, so it always wants its token.

use std::sync::Arc;

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
};
use sha2::{Digest, Sha256};
use url::Url;

use super::App;
use crate::{http::is_loopback, secret::Key};

/// Who may call.
pub(crate) struct Gate {
    pub token: Key,
    /// Host names beside loopback's, such as a tunnel's.
    pub hosts: Vec<String>,
}

impl Gate {
    fn refusal(&self, headers: &HeaderMap) -> Option<(StatusCode, &'static str)> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let is_ours = |address: &str| {
            Url::parse(address).is_ok_and(|url| {
                is_loopback(&url) || self.hosts.iter().any(|host| url.host_str() == Some(host))
            })
        };
        let (scheme, token) = header("authorization")
            .and_then(|value| value.split_once(' '))
            .unwrap_or_default();
        if !is_ours(&format!("http://{}", header("host").unwrap_or_default())) {
            Some((
                StatusCode::FORBIDDEN,
                "This Host is not allowed; name it with --allow-host.",
            ))
        } else if !header("origin").is_none_or(is_ours) {
            Some((
                StatusCode::FORBIDDEN,
                "This Origin is not allowed; name its host with --allow-host.",
            ))
        // Comparing digests takes the same time however much of the token is right.
        } else if !scheme.eq_ignore_ascii_case("bearer")
            || Sha256::digest(token.trim()) != Sha256::digest(self.token.header("").as_bytes())
        {
            Some((
                StatusCode::UNAUTHORIZED,
                "Send the header `Authorization: Bearer TOKEN`.",
            ))
        } else {
            None
        }
    }
}

pub(crate) fn router(app: App, gate: Gate) -> Router {
    Router::new()
        .route_service("/mcp", crate::serve::stateless_service(app))
        .layer(middleware::from_fn_with_state(Arc::new(gate), admit))
}

async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    match gate.refusal(request.headers()) {
        Some(refusal @ (StatusCode::UNAUTHORIZED, _)) => {
            ([("www-authenticate", "Bearer")], refusal).into_response()
        }
        Some(refusal) => refusal.into_response(),
        None => next.run(request).await,
    }
}
