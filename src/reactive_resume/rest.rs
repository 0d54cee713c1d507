//! The REST transport: one request, its time limit, a 429 waited out, and its failure named.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use reqwest::{Method, header::HeaderMap};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use super::{Origin, ServerError, pace::Pacer, wire};
use crate::{
    calendar::Moment,
    diagnostic::{listed, shortened},
    http,
    secret::Key,
};

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const MOST_WAITS: u32 = 12;

/// A connection to one local server with one key.
pub struct Client {
    http: reqwest::Client,
    pub(super) origin: Origin,
    pub(super) key: Key,
    pub(crate) concurrency: usize,
    pub(super) permits: Semaphore,
    pacer: Pacer,
    key_was_accepted: AtomicBool,
    requests: AtomicUsize,
}

pub(super) struct Reply {
    /// The method and path, for messages.
    request: String,
    pub status: u16,
    headers: HeaderMap,
    body: String,
}

impl Client {
    /// A client that has at most `concurrency` requests under way.
    pub fn new(origin: Origin, key: Key, concurrency: usize) -> Self {
        let concurrency = concurrency.max(1);
        Self {
            http: http::client_for(&origin.url([]))
                .expect("a plain HTTP client needs nothing from the system"),
            origin,
            key,
            concurrency,
            permits: Semaphore::new(concurrency),
            pacer: Pacer::default(),
            key_was_accepted: AtomicBool::new(false),
            requests: AtomicUsize::new(0),
        }
    }

    /// Where it connects.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// How many requests it has sent.
    pub fn requests(&self) -> usize {
        self.requests.load(Relaxed)
    }

    /// Whether any request has got past the key check.
    pub(crate) fn key_was_accepted(&self) -> bool {
        self.key_was_accepted.load(Relaxed)
    }

    pub(super) fn note_key_accepted(&self) {
        self.key_was_accepted.store(true, Relaxed);
    }

    pub(super) fn api(&self, path: &[&str]) -> Url {
        self.origin
            .url(["api", "openapi"].iter().chain(path).copied())
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T, ServerError> {
        self.call(Method::GET, url, None, "reads").await?.json()
    }

    /// Sends with the key. Only a 429 is repeated, because only it is sure to have changed nothing.
    pub(super) async fn call(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        bucket: &str,
    ) -> Result<Reply, ServerError> {
        let mut waits = 0;
        loop {
            self.pacer.wait_turn(bucket).await;
            let reply = self
                .exchange(method.clone(), url.clone(), body, true)
                .await?;
            match reply.status {
                200..300 => {
                    self.note_key_accepted();
                    return Ok(reply);
                }
                401 => return Err(self.explain_401().await),
                429 if waits < MOST_WAITS => match reply.wait(waits) {
                    (wait, limit) if wait <= LONGEST_WAIT => {
                        self.pacer.refused(bucket, wait, limit)
                    }
                    (wait, _) => {
                        return Err(reply.rejection_because(format!(
                            "it asks for a wait of {} s",
                            wait.as_secs()
                        )));
                    }
                },
                _ => return Err(reply.rejection()),
            }
            waits += 1;
        }
    }

    /// A wrong key and a spent one get the same 401; only the session route tells them apart.
    pub(super) async fn explain_401(&self) -> ServerError {
        if self.key_was_accepted() {
            return ServerError::QuotaSpent;
        }
        match self
            .exchange(
                Method::GET,
                self.origin.url(["api", "auth", "get-session"]),
                None,
                true,
            )
            .await
        {
            Ok(reply) if reply.status == 429 && reply.fault().code == "RATE_LIMITED" => {
                ServerError::QuotaSpent
            }
            _ => ServerError::BadKey,
        }
    }

    pub(super) async fn exchange(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        with_key: bool,
    ) -> Result<Reply, ServerError> {
        let _permit = self.permits.acquire().await;
        self.requests.fetch_add(1, Relaxed);
        let request = format!("{method} {}", url.path());
        let mut builder = self
            .http
            .request(method, url)
            .timeout(REQUEST_TIMEOUT)
            .header("accept", "application/json");
        if with_key {
            builder = builder.header("x-api-key", self.key.header(""));
        }
        if let Some(body) = body {
            builder = builder.json(body);
        }
        let mut response = builder
            .send()
            .await
            .map_err(|error| match http::cause(&error) {
                cause if error.is_connect() => ServerError::Unreachable {
                    origin: self.origin.to_string(),
                    cause,
                },
                _ if error.is_timeout() => ServerError::Lost {
                    request: request.clone(),
                    cause: format!("timed out after {} s", REQUEST_TIMEOUT.as_secs()),
                },
                cause => ServerError::Lost {
                    request: request.clone(),
                    cause,
                },
            })?;
        let (status, headers) = (
            response.status().as_u16(),
            std::mem::take(response.headers_mut()),
        );
        if (300..400).contains(&status) {
            let location = headers
                .get("location")
                .and_then(|location| location.to_str().ok())
                .unwrap_or("nowhere");
            return Err(ServerError::Redirected {
                request,
                status,
                location: shortened(&self.key.scrub(location.into()), 200),
            });
        }
        match http::body(response).await {
            Ok(body) => Ok(Reply {
                request,
                status,
                headers,
                body: self.key.scrub(body.into()).into_owned(),
            }),
            Err(cause) => Err(ServerError::Lost { request, cause }),
        }
    }
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, ServerError> {
        serde_json::from_str(&self.body).map_err(|error| {
            let cause = if self.body.trim_start().starts_with('<') {
                "it is a web page, not JSON".into()
            } else {
                format!(
                    "{}, in `{}`",
                    shortened(&error.to_string(), 200),
                    shortened(&self.body, 120)
                )
            };
            self.unintelligible(cause)
        })
    }

    pub fn unintelligible(&self, cause: String) -> ServerError {
        ServerError::Unintelligible {
            request: self.request.clone(),
            cause,
        }
    }

    fn fault(&self) -> wire::Fault {
        self.json().unwrap_or_else(|_| wire::Fault {
            message: self.body.clone(),
            ..Default::default()
        })
    }

    fn rejection(&self) -> ServerError {
        let fault = self.fault();
        let issues = fault.data["issues"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|issue| {
                let path = issue["path"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|segment| {
                        segment
                            .as_str()
                            .map_or_else(|| segment.to_string(), str::to_owned)
                    });
                format!(
                    "{}: {}",
                    path.collect::<Vec<_>>().join("."),
                    issue["message"].as_str().unwrap_or_default()
                )
            });
        self.rejection_because(match listed(issues, 5) {
            issues if issues.is_empty() => fault.message.clone(),
            issues => format!("{} ({issues})", fault.message),
        })
    }

    fn rejection_because(&self, reason: String) -> ServerError {
        ServerError::Rejected {
            request: self.request.clone(),
            status: self.status,
            code: shortened(&self.fault().code, 60),
            reason: shortened(&reason, 600),
        }
    }

    /// How long a 429 asks us to wait, and the limit that it names.
    fn wait(&self, earlier_waits: u32) -> (Duration, Option<u32>) {
        let data = self.fault().data;
        let until_reset = data["reset"].as_i64().map(|reset| {
            Duration::from_millis(
                reset
                    .saturating_sub(Moment::now().epoch_millis())
                    .max(0)
                    .unsigned_abs(),
            )
        });
        let asked = until_reset
            .max(http::retry_after(&self.headers))
            .unwrap_or(Duration::from_secs(1 << earlier_waits.min(4)));
        (
            asked.saturating_add(Duration::from_millis(25)),
            data["limit"]
                .as_u64()
                .and_then(|limit| limit.try_into().ok()),
        )
    }
}
