//! The HTTP client of a session whose key is replaced when its quota is spent. The session goes on unbroken.

use std::{collections::HashMap, sync::Arc};

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    model::{ClientJsonRpcMessage, JsonRpcMessage, ServerResult},
    transport::common::client_side_sse::BoxedSseResponse,
    transport::streamable_http_client::{
        StreamableHttpClient, StreamableHttpError, StreamableHttpPostResponse,
        StreamableHttpResponseLimits,
    },
};

use super::ToolResult;
use crate::Key;

type Headers = HashMap<HeaderName, HeaderValue>;
type Sent<T> = Result<T, StreamableHttpError<reqwest::Error>>;

#[derive(Clone)]
pub(super) struct Renewing {
    pub http: reqwest::Client,
    /// The header that carries the key.
    pub header: HeaderName,
    pub key: Key,
}

impl Renewing {
    fn with_key(&self, mut headers: Headers, key: &Key) -> Headers {
        headers.insert(self.header.clone(), key.header(""));
        headers
    }
}

impl StreamableHttpClient for Renewing {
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

    /// A message that was refused for its key has not run, so it is sent again with the next.
    async fn post_message_with_response_limits(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        bearer: Option<String>,
        headers: Headers,
        limits: StreamableHttpResponseLimits,
    ) -> Sent<StreamableHttpPostResponse> {
        loop {
            let key = self.key.current();
            let sending = self.http.post_message_with_response_limits(
                uri.clone(),
                message.clone(),
                session.clone(),
                bearer.clone(),
                self.with_key(headers.clone(), &key),
                limits,
            );
            let sent = sending.await;
            if !refuses_key(&sent) {
                self.key.note_accepted();
                return sent;
            }
            if self.key.renew(&key).await != Ok(true) {
                return sent;
            }
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        bearer: Option<String>,
        headers: Headers,
    ) -> Sent<()> {
        let headers = self.with_key(headers, &self.key);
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
        let headers = self.with_key(headers, &self.key);
        self.http
            .get_stream(uri, session, last_event, bearer, headers)
            .await
    }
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
