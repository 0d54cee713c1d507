//! An account that we make: signing up, making keys, and deleting it again.

use std::{fmt, sync::Arc, time::Duration};

use futures::future::BoxFuture;
use reqwest::Method;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    Client, Generation, Login, Origin, ServerError,
    rest::{Credential, LONGEST_WAIT, MOST_WAITS, Reply},
    wire,
};
use crate::{Key, secret::KeyMaker};

/// The name of each key in the server's settings.
const KEY_NAME: &str = "resume-eval";

/// What a key may do. On 5.2 every key has full access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Only read.
    Read,
    /// Read, write and delete.
    Full,
}

/// Told, in a sentence, of each wait for the server's limit on sign-ups, sign-ins or keys.
pub type OnWait = Arc<dyn Fn(&str) + Send + Sync>;

/// A user on a local server. Clones share its session.
#[derive(Clone)]
pub struct Account(Arc<Inner>);

struct Inner {
    /// Its key is the password, which is never sent as one but is redacted from every reply.
    client: Client,
    login: Login,
    session: tokio::sync::Mutex<Option<Session>>,
    on_wait: OnWait,
}

#[derive(Clone)]
struct Session {
    generation: Generation,
    cookie: Key,
}

impl fmt::Debug for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.login().email, self.origin())
    }
}

impl Account {
    /// It sends nothing yet, and signs in when it first has to.
    pub fn new(origin: Origin, login: Login, on_wait: OnWait) -> Self {
        Self(Arc::new(Inner {
            client: Client::new(origin, login.password.clone(), 1),
            login,
            session: tokio::sync::Mutex::default(),
            on_wait,
        }))
    }

    /// Its email address and password.
    pub fn login(&self) -> &Login {
        &self.0.login
    }

    /// Its server.
    pub fn origin(&self) -> &Origin {
        self.0.client.origin()
    }

    /// `stop` ends only a wait: a sign-up that has gone out is seen through, so that it can be undone.
    pub(crate) async fn sign_up(&self, stop: &CancellationToken) -> Result<(), ServerError> {
        let body = json!({
            "name": "Evaluation User",
            "username": self.login().username(),
            "email": self.login().email,
            "password": self.login().password.expose(),
        });
        let session = self.open_session("sign-up", body, stop).await?;
        *self.0.session.lock().await = Some(session);
        Ok(())
    }

    /// A new key, which is not replaced when it is spent.
    pub async fn make_key(&self, access: Access) -> Result<Key, ServerError> {
        let client = &self.0.client;
        let (url, body) = match self.session().await?.generation {
            Generation::V5 => (
                self.auth(&["api-key", "create"]),
                json!({ "name": KEY_NAME }),
            ),
            Generation::V6 => (
                client.api(&["auth", "api-keys"]),
                json!({ "name": KEY_NAME, "expiresIn": null, "access": access }),
            ),
        };
        let reply = self.send_signed_in(Method::POST, url, Some(body)).await?;
        // The reply is never quoted, since it may hold a key.
        let made = reply.json::<wire::NewKey>().ok();
        made.and_then(|made| Key::new(&made.key).ok())
            .ok_or_else(|| reply.unintelligible("it holds no key".into()))
    }

    /// `key`, and another of that access each time its quota is spent, provided that it is this account's.
    pub fn renewing(&self, key: Key, access: Access) -> Key {
        key.renewed_by(Renewer {
            account: self.clone(),
            access,
        })
    }

    /// A new key, which is replaced each time its quota is spent.
    pub async fn endless_key(&self, access: Access) -> Result<Key, ServerError> {
        Ok(self.renewing(self.make_key(access).await?, access))
    }

    /// Deletes the user and all that it holds. `false` if the server has no such user.
    pub(crate) async fn delete(&self) -> Result<bool, ServerError> {
        let url = self.0.client.api(&["auth", "account"]);
        match self
            .send_signed_in(Method::DELETE, url, Some(json!({})))
            .await
        {
            Ok(_) => Ok(true),
            Err(ServerError::UnknownLogin) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Whether a key is this account's. The server lists only how each starts.
    pub(crate) async fn owns(&self, key: &Key) -> Result<bool, ServerError> {
        let url = self.auth(&["api-key", "list"]);
        let listed: wire::Keys = self.send_signed_in(Method::GET, url, None).await?.json()?;
        let mut starts = listed
            .api_keys
            .into_iter()
            .filter_map(|listed| listed.start);
        Ok(starts.any(|start| key.expose().starts_with(&start)))
    }

    fn auth(&self, path: &[&str]) -> Url {
        self.origin()
            .url(["api", "auth"].iter().chain(path).copied())
    }

    async fn session(&self) -> Result<Session, ServerError> {
        let mut session = self.0.session.lock().await;
        if let Some(session) = &*session {
            return Ok(session.clone());
        }
        let login = self.login();
        let body = json!({ "email": login.email, "password": login.password.expose() });
        let opened = self
            .open_session("sign-in", body, &CancellationToken::new())
            .await?;
        Ok(session.insert(opened).clone())
    }

    async fn open_session(
        &self,
        route: &str,
        body: Value,
        stop: &CancellationToken,
    ) -> Result<Session, ServerError> {
        // No password goes to anything but a Reactive Resume.
        let generation = self.0.client.identify().await?.generation;
        let url = self.auth(&[route, "email"]);
        let reply = self
            .send(Method::POST, url, Some(&body), None, stop)
            .await?;
        if reply.status != 200 {
            return Err(explain(&reply));
        }
        let cookie = reply.session_cookie().ok_or_else(|| {
            reply.unintelligible(
                "it sets no session cookie, as if the address had to be verified first; turn that off on this server".into(),
            )
        })?;
        Ok(Session { generation, cookie })
    }

    async fn send_signed_in(
        &self,
        method: Method,
        url: Url,
        body: Option<Value>,
    ) -> Result<Reply, ServerError> {
        let never = CancellationToken::new();
        let mut is_first_try = true;
        loop {
            let cookie = self.session().await?.cookie;
            let sending = self.send(
                method.clone(),
                url.clone(),
                body.as_ref(),
                Some(&cookie),
                &never,
            );
            let reply = sending.await?;
            match reply.status {
                200..300 => return Ok(reply),
                // A session expires, and 6.1 wants one of the last 24 hours for these requests.
                401 | 403 if is_first_try => *self.0.session.lock().await = None,
                _ => return Err(explain(&reply)),
            }
            is_first_try = false;
        }
    }

    /// Waits out the server's limit, which is far longer here than for writes, and so is announced.
    async fn send(
        &self,
        method: Method,
        url: Url,
        body: Option<&Value>,
        cookie: Option<&Key>,
        stop: &CancellationToken,
    ) -> Result<Reply, ServerError> {
        let credential = Credential::Browser(cookie);
        let mut waits = 0;
        loop {
            let reply = self
                .0
                .client
                .exchange(method.clone(), url.clone(), body, credential)
                .await?;
            let (wait, _) = reply.wait(waits);
            if reply.status != 429 || waits == MOST_WAITS || wait > LONGEST_WAIT {
                return Ok(reply);
            }
            self.announce(&url, wait);
            let sleep = tokio::time::sleep(wait);
            if stop.run_until_cancelled(sleep).await.is_none() {
                return Ok(reply);
            }
            waits += 1;
        }
    }

    fn announce(&self, url: &Url, wait: Duration) {
        let limited = match url.path() {
            "/api/auth/sign-up/email" => "sign-ups",
            "/api/auth/sign-in/email" => "sign-ins",
            _ => "requests about an account",
        };
        (self.0.on_wait)(&format!(
            "The server limits {limited}; waiting {} s. FLAG_DISABLE_API_RATE_LIMIT=true on the server lifts that.",
            wait.as_secs()
        ));
    }
}

/// Names the server's setting, where one is the cause.
fn explain(reply: &Reply) -> ServerError {
    let cure = match (reply.status, reply.fault().code.as_str()) {
        (_, "INVALID_EMAIL_OR_PASSWORD") => return ServerError::UnknownLogin,
        (_, "EMAIL_PASSWORD_SIGN_UP_DISABLED" | "EMAIL_PASSWORD_DISABLED") => {
            "it takes no sign-ups by email; start it without FLAG_DISABLE_SIGNUPS and FLAG_DISABLE_EMAIL_AUTH"
        }
        (_, "INVALID_ORIGIN") => {
            "it does not take this address for its own; set MCP_EVALUATION_APP_URL to the server's APP_URL"
        }
        (429, _) => "it limits these; wait, or start it with FLAG_DISABLE_API_RATE_LIMIT=true",
        _ => return reply.rejection(),
    };
    reply.rejection_because(cure.into())
}

struct Renewer {
    account: Account,
    access: Access,
}

impl KeyMaker for Renewer {
    fn replace<'a>(&'a self, refused: &'a Key) -> BoxFuture<'a, Result<Option<Key>, String>> {
        Box::pin(async move {
            // Otherwise a stranger's spent key would lead on into this account.
            let made = match self.account.owns(refused).await {
                Ok(true) => self.account.make_key(self.access).await.map(Some),
                Ok(false) | Err(ServerError::UnknownLogin) => Ok(None),
                Err(error) => Err(error),
            };
            made.map_err(|error| error.to_string())
        })
    }
}
