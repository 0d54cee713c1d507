//! The HTTP client under a session. It replaces a key whose quota is spent, notes whether the server keeps sessions,
//! and fails a request whose streamed reply cannot be read.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use futures::{StreamExt, TryStreamExt};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage, ServerResult},
    transport::common::client_side_sse::BoxedSseResponse,
    transport::streamable_http_client::{
        StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
        StreamableHttpResponseLimits,
    },
};

use super::{ToolResult, message};
use crate::{Key, http::LARGEST_REPLY};

type Headers = HashMap<HeaderName, HeaderValue>;
type Sent<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub(super) struct HttpClient {
    pub http: reqwest::Client,
    /// A key that renews itself, and the header that carries it.
    pub renewable: Option<(HeaderName, Key)>,
    /// Set once the server has given the session an id.
    pub has_session: Arc<AtomicBool>,
}

impl HttpClient {
    fn with_current_key(&self, mut headers: Headers) -> Headers {
        if let Some((name, key)) = &self.renewable {
            headers.insert(name.clone(), key.header(""));
        }
        headers
    }

    /// A message that was refused for its key has not run, so it is sent again with the next.
    async fn renewing_key<Sending: Future<Output = Sent<StreamableHttpPostResponse>>>(
        &self,
        mut headers: Headers,
        send: impl Fn(Headers) -> Sending,
    ) -> Sent<StreamableHttpPostResponse> {
        let Some((name, key)) = &self.renewable else {
            return send(headers).await;
        };
        loop {
            let current = key.current();
            headers.insert(name.clone(), current.header(""));
            let sent = send(headers.clone()).await;
            if !refuses_key(&sent) {
                key.note_accepted();
                return sent;
            }
            if key.renew(&current).await != Ok(true) {
                return sent;
            }
        }
    }
}

impl StreamableHttpClient for HttpClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Sent<StreamableHttpPostResponse> {
        let limits = StreamableHttpResponseLimits::default();
        self.post_message_with_response_limits(uri, message, session, bearer, headers, limits)
            .await
    }

    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        bearer: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Sent<StreamableHttpPostResponse> {
        let send = |headers| {
            self.http.post_message_with_response_limits(
                uri.clone(),
                message.clone(),
                session.clone(),
                bearer.clone(),
                headers,
                limits,
            )
        };
        let response = self.renewing_key(headers, send).await?;
        if let StreamableHttpPostResponse::Json(_, Some(_))
        | StreamableHttpPostResponse::Sse(_, Some(_)) = response
        {
            self.has_session.store(true, Relaxed);
        }
        Ok(match response {
            StreamableHttpPostResponse::Sse(events, session) => {
                StreamableHttpPostResponse::Sse(with_stand_ins(events), session)
            }
            other => other,
        })
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Sent<()> {
        let headers = self.with_current_key(headers);
        self.http
            .delete_session(uri, session, bearer, headers)
            .await
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Sent<BoxedSseResponse> {
        let headers = self.with_current_key(headers);
        let opening = self.http.get_stream_with_max_sse_event_size(
            uri,
            session,
            last_event,
            bearer,
            headers,
            LARGEST_REPLY,
        );
        Ok(with_stand_ins(opening.await?))
    }
}

/// The events, with an error in place of each reply that cannot be read.
fn with_stand_ins(events: BoxedSseResponse) -> BoxedSseResponse {
    let checked = events.map_ok(|mut event| {
        if let Some(data) = &mut event.data
            && serde_json::from_str::<ServerJsonRpcMessage>(data).is_err()
            && let Some(error) = message::stand_in(data.as_bytes())
        {
            *data = serde_json::json!(error).to_string();
        }
        event
    });
    checked.boxed()
}

fn refuses_key(sent: &Sent<StreamableHttpPostResponse>) -> bool {
    match sent {
        Err(StreamableHttpError::AuthRequired(_)) => true,
        // A server that checks the key again inside a tool can run out of quota there.
        Ok(StreamableHttpPostResponse::Json(JsonRpcMessage::Response(response), _)) => {
            match &response.result {
                ServerResult::CallToolResult(result) if result.is_error == Some(true) => {
                    ToolResult::from(result.clone()).says_unauthorized()
                }
                _ => false,
            }
        }
        _ => false,
    }
}
