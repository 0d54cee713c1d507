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
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(300);
pub(super) const MOST_WAITS: u32 = 12;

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

/// How a request says who sends it.
#[derive(Clone, Copy)]
pub(super) enum Credential<'a> {
    None,
    Key(&'a Key),
    /// The server's own origin and, once signed in, the session's cookie.
    Browser(Option<&'a Key>),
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

    /// For what needs no key, such as [`Client::identify`].
    pub fn without_key(origin: Origin) -> Self {
        Self::new(origin, Key::new("").expect("no text is no bad text"), 1)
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
        self.key.note_accepted();
    }

    pub(super) fn api(&self, path: &[&str]) -> Url {
        self.origin
            .url(["api", "openapi"].iter().chain(path).copied())
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, url: Url) -> Result<T, ServerError> {
        self.call(Method::GET, url, None, "reads").await?.json()
    }

    /// Sends with the key. Only a 429, and a 401 with a new key, are repeated: they are sure to have changed nothing.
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
            let key = self.key.current();
            let reply = self
                .exchange(method.clone(), url.clone(), body, Credential::Key(&key))
                .await?;
            match reply.status {
                200..300 => {
                    self.note_key_accepted();
                    return Ok(reply);
                }
                401 if self.key.renew(&key).await.map_err(ServerError::NoNewKey)? => continue,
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

    /// A wrong key and a spent one get the same 401. On 5.2 the session route tells them apart; on 6 it ignores keys.
    pub(super) async fn explain_401(&self) -> ServerError {
        if self.key_was_accepted() {
            return ServerError::QuotaSpent;
        }
        let url = self.origin.url(["api", "auth", "get-session"]);
        let reply = self.exchange(Method::GET, url, None, Credential::Key(&self.key));
        match reply.await.map(|reply| reply.fault().code).as_deref() {
            Ok("RATE_LIMITED") => ServerError::QuotaSpent,
            Ok("INVALID_API_KEY") => ServerError::BadKey,
            _ => ServerError::BadOrSpentKey,
        }
    }

    pub(super) async fn exchange(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        credential: Credential<'_>,
    ) -> Result<Reply, ServerError> {
        let _permit = self.permits.acquire().await;
        self.requests.fetch_add(1, Relaxed);
        let request = format!("{method} {}", url.path());
        let mut builder = self
            .http
            .request(method, url)
            .timeout(REQUEST_TIMEOUT)
            .header("accept", "application/json");
        builder = match credential {
            Credential::None => builder,
            Credential::Key(key) => builder.header("x-api-key", key.header("")),
            Credential::Browser(None) => builder.header("origin", self.origin.to_string()),
            Credential::Browser(Some(cookie)) => builder
                .header("origin", self.origin.to_string())
                .header("cookie", cookie.header("")),
        };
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
                body: self.scrub(body, credential),
            }),
            Err(cause) => Err(ServerError::Lost { request, cause }),
        }
    }

    fn scrub(&self, text: String, credential: Credential) -> String {
        let text = self.key.scrub(text.into());
        match credential {
            Credential::Browser(Some(cookie)) => cookie.scrub(text).into_owned(),
            _ => text.into_owned(),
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

    /// As a `Cookie` header takes it. Its name has a prefix if the server believes itself behind HTTPS.
    pub fn session_cookie(&self) -> Option<Key> {
        for header in self.headers.get_all("set-cookie") {
            let cookie = header.to_str().ok()?.split(';').next()?;
            if cookie.contains("session_token=") {
                return Key::new(cookie).ok();
            }
        }
        None
    }

    pub fn fault(&self) -> wire::Fault {
        self.json().unwrap_or_else(|_| wire::Fault {
            message: self.body.clone(),
            ..Default::default()
        })
    }

    pub fn rejection(&self) -> ServerError {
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

    pub fn rejection_because(&self, reason: String) -> ServerError {
        ServerError::Rejected {
            request: self.request.clone(),
            status: self.status,
            code: shortened(&self.fault().code, 60),
            reason: shortened(&reason, 600),
        }
    }

    /// How long a 429 asks us to wait, and the limit that it names.
    pub fn wait(&self, earlier_waits: u32) -> (Duration, Option<u32>) {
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
            .max(self.sign_in_wait())
            .unwrap_or(Duration::from_secs(1 << earlier_waits.min(4)));
        (
            asked.saturating_add(Duration::from_millis(25)),
            data["limit"]
                .as_u64()
                .and_then(|limit| limit.try_into().ok()),
        )
    }

    /// The routes for signing up and in have a header of their own.
    fn sign_in_wait(&self) -> Option<Duration> {
        http::seconds(self.headers.get("x-retry-after")?.to_str().ok()?)
    }
}
