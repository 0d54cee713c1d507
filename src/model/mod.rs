//! Asking a model: plain requests, a few retries, and one pause that all attempts share.

mod messages;
mod wire;

use std::{cell::Cell, time::Duration};

use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use url::Url;

pub use self::wire::Api;
pub(crate) use self::{
    messages::Messages,
    wire::{Completion, Preamble, Stop},
};
use crate::{
    diagnostic::shortened,
    http,
    run::toolbox::Offered,
    secret::{Key, scrub},
};

const RETRIES: u32 = 4;
/// Fewer, since each takes so long to show.
const MOST_HANGS: u32 = 3;
/// What the providers' SDKs give one request.
pub(crate) const USUAL_REQUEST_TIME: Duration = Duration::from_secs(600);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// A model at a provider. It remembers whether the provider has answered, so make a new one for each run.
pub struct Provider {
    pub(crate) api: Api,
    pub(crate) model: String,
    pub(crate) max_tokens: Option<u32>,
    url: Url,
    pub(crate) key: Option<Key>,
    headers: HeaderMap,
    http: reqwest::Client,
    /// No request goes out before this.
    paused_until: Cell<Instant>,

    /// Whether the model has ever replied.
    pub(crate) has_replied: Cell<bool>,
    /// Whether the provider has ever answered, if only with an error.
    pub(crate) was_reached: Cell<bool>,
    /// Whether a request has ever failed to connect.
    pub(crate) was_unreachable: Cell<bool>,
    /// Whether it has refused in a way that no retry can mend.
    pub(crate) was_refused: Cell<bool>,
}

/// Why no request can be sent to a provider's address.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnusableAddress(String);

#[derive(Debug, thiserror::Error)]
pub(crate) enum ModelError {
    /// The conversation is too long for the model.
    #[error("{0}")]
    Overflow(String),
    /// The request is too large for something on the way to the model.
    #[error("{0}")]
    TooLarge(String),
    /// The model wrote a tool call that the provider could not accept.
    #[error("{0}")]
    MalformedCall(String),
    /// This request failed; another may not.
    #[error("{0}")]
    Outage(String),
    /// Every request would fail.
    #[error("{0}")]
    Fatal(String),
}

impl ModelError {
    /// Whether the request might be taken without its images: a model may lack vision, and an image may be damaged.
    pub fn may_be_about_images(&self) -> bool {
        match self {
            Self::TooLarge(_) => true,
            Self::Outage(cause) => cause.to_lowercase().contains("image"),
            Self::Overflow(_) | Self::MalformedCall(_) | Self::Fatal(_) => false,
        }
    }
}

/// When a request counts as hung, and who is told before it is sent again.
#[derive(Clone, Copy)]
pub(crate) struct Patience<'a> {
    pub time: Duration,
    pub on_hang: &'a dyn Fn(&str),
}

enum Failure {
    Final(ModelError),
    Passing {
        cause: String,
        wait: Option<Duration>,
        affects_all: bool,
    },
}

impl Provider {
    /// `base` is as the provider's own SDK takes it. `max_tokens` limits one reply; by default that is 4096 for
    /// Anthropic, and left to the server for OpenAI.
    pub fn new(
        api: Api,
        base: &Url,
        key: Option<Key>,
        model: String,
        max_tokens: Option<u32>,
    ) -> Result<Self, UnusableAddress> {
        let mut url = base.clone();
        let path = if api == Api::Anthropic {
            ["v1", "messages"]
        } else {
            ["chat", "completions"]
        };
        url.path_segments_mut()
            .map_err(|()| UnusableAddress("it is not an HTTP address".into()))?
            .pop_if_empty()
            .extend(path);
        let mut headers = HeaderMap::new();
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        let (name, prefix) = if api == Api::Anthropic {
            ("x-api-key", "")
        } else {
            ("authorization", "Bearer ")
        };
        if let Some(key) = &key {
            headers.insert(name, key.header(prefix));
        }
        if api == Api::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let http = http::client_for(&url).map_err(|error| UnusableAddress(http::cause(&error)))?;
        Ok(Self {
            api,
            model,
            max_tokens,
            url,
            key,
            headers,
            http,
            paused_until: Cell::new(Instant::now()),

            has_replied: Cell::new(false),
            was_reached: Cell::new(false),
            was_unreachable: Cell::new(false),
            was_refused: Cell::new(false),
        })
    }

    pub(crate) fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub(crate) fn preamble(&self, system: &str, tools: &[Offered]) -> Preamble {
        self.api
            .preamble(&self.model, self.max_tokens, system, tools)
    }

    pub(crate) async fn complete(
        &self,
        preamble: &Preamble,
        messages: &str,
    ) -> Result<Completion, ModelError> {
        let patience = Patience {
            time: USUAL_REQUEST_TIME,
            on_hang: &|_| (),
        };
        self.complete_within(patience, preamble, messages).await
    }

    pub(crate) async fn complete_within(
        &self,
        patience: Patience<'_>,
        preamble: &Preamble,
        messages: &str,
    ) -> Result<Completion, ModelError> {
        let mut retries = 0;
        let mut hangs = 0;
        loop {
            while self.paused_until.get() > Instant::now() {
                sleep_until(self.paused_until.get()).await;
            }
            let start = Instant::now();
            let Ok(reply) = timeout(patience.time, self.request(preamble.body(messages))).await
            else {
                let seconds = patience.time.as_secs_f64();
                let cause = format!("no reply from {} within {seconds} s", self.origin());
                hangs += 1;
                if hangs == MOST_HANGS {
                    return Err(ModelError::Outage(format!(
                        "{cause}, on {hangs} tries; --timeout raises it, or --request-timeout"
                    )));
                }
                (patience.on_hang)(&cause);
                continue;
            };
            let (cause, asked, affects_all) = match reply {
                Ok(completion) => {
                    self.has_replied.set(true);
                    return Ok(Completion {
                        time: start.elapsed(),
                        ..completion
                    });
                }
                Err(Failure::Final(error)) => {
                    self.was_refused
                        .update(|refused| refused || matches!(error, ModelError::Fatal(_)));
                    return Err(error);
                }
                Err(Failure::Passing {
                    cause,
                    wait,
                    affects_all,
                }) => (cause, wait, affects_all),
            };
            if retries == RETRIES || asked > Some(LONGEST_PAUSE) {
                return Err(ModelError::Outage(format!(
                    "{cause}, after {} tries",
                    retries + 1
                )));
            }
            let pause = asked.unwrap_or(FIRST_PAUSE * (1 << retries));
            if affects_all {
                self.paused_until
                    .set(self.paused_until.get().max(Instant::now() + pause));
            }

            // Those that failed together should not come back together.
            sleep(pause + FIRST_PAUSE.mul_f64(rand::random())).await;
            retries += 1;
        }
    }

    async fn request(&self, body: String) -> Result<Completion, Failure> {
        let lost = |cause: String| Failure::Passing {
            cause: format!("no reply from {} ({cause})", self.origin()),
            wait: None,
            affects_all: false,
        };
        let response = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(body)
            .send()
            .await
            .map_err(|error| {
                self.was_unreachable.update(|was| was || error.is_connect());
                lost(http::cause(&error))
            })?;
        self.was_reached.set(true);
        let (status, wait) = (
            response.status().as_u16(),
            http::retry_after(response.headers()),
        );
        let body = http::body(response).await.map_err(lost)?;
        let body = scrub(self.key.as_slice(), body);
        match (status, self.api.parse(&body)) {
            (200..300, Ok(completion)) => Ok(Completion { body, ..completion }),
            _ => Err(self.classify(status, &body, wait)),
        }
    }

    fn classify(&self, status: u16, body: &str, wait: Option<Duration>) -> Failure {
        let reply: Value = serde_json::from_str(body).unwrap_or_default();
        let error = reply
            .get("error")
            .or(reply[0].get("error"))
            .unwrap_or(&reply);
        // Some gateways answer 200 and put the real status in the body.
        let status = error["code"]
            .as_u64()
            .filter(|_| status == 200)
            .and_then(|code| code.try_into().ok())
            .unwrap_or(status);
        let message = shortened(
            error["message"].as_str().or(error.as_str()).unwrap_or(body),
            500,
        );
        let says = |signs: &[&str]| {
            [
                message.to_lowercase(),
                error["type"].to_string(),
                error["code"].to_string(),
            ]
            .iter()
            .any(|text| signs.iter().any(|sign| text.contains(sign)))
        };
        let cause = format!("{} answers {status}: {message}", self.origin());
        let variables = self.api.to_string().to_uppercase();
        let fatal = |cure: String| Failure::Final(ModelError::Fatal(format!("{cause}; {cure}")));
        match status {
            400 | 413 | 422 | 500
                if says(&[
                    "maximum number of tokens allowed",
                    "context_length",
                    "context length",
                    "context_size",
                    "context size",
                    "context window",
                    "context limit",
                    "prompt is too long",
                ]) =>
            {
                Failure::Final(ModelError::Overflow(cause))
            }
            // Groq's way to say so.
            400 if says(&["tool_use_failed"]) => {
                self.has_replied.set(true);
                Failure::Final(ModelError::MalformedCall(cause))
            }
            413 => Failure::Final(ModelError::TooLarge(cause)),
            _ if status == 402
                || says(&["insufficient_quota", "credit balance", "usage limits"]) =>
            {
                fatal("the account has run out of credit".into())
            }
            // Once the key has worked, a 403 is about this request, as when a filter stops it.
            403 if self.has_replied.get() => Failure::Final(ModelError::Outage(cause)),
            401 | 403 => fatal(format!("check {variables}_API_KEY")),
            404 => fatal(format!(
                "check the model's name ({}) and {variables}_BASE_URL",
                self.model
            )),
            300..400 => fatal(format!(
                "redirects are never followed; set {variables}_BASE_URL to where it points"
            )),
            429 | 503 | 529 => Failure::Passing {
                cause,
                wait,
                affects_all: true,
            },
            408 | 409 | 500.. => Failure::Passing {
                cause,
                wait,
                affects_all: false,
            },
            200..300 if self.has_replied.get() || reply.get("error").is_some() => {
                Failure::Passing {
                    cause: format!("{cause}, which is not a reply"),
                    wait,
                    affects_all: false,
                }
            }
            200..300 => fatal(format!(
                "that is not a reply in the {} format; check --provider and {variables}_BASE_URL",
                self.api
            )),
            _ if self.has_replied.get() => Failure::Final(ModelError::Outage(cause)),
            _ => fatal("check --model, --max-tokens and the tools' schemas".into()),
        }
    }
}
