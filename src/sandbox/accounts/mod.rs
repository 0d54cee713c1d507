//! The accounts that people sign up for, beside the public one, and whose key or cookie a request carries.

mod keys;
pub(super) mod routes;
mod sign_up;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex},
};

use axum::http::HeaderMap;
use rand::distr::{Alphanumeric, SampleString};
use serde_json::{Value, json};

use self::keys::ApiKey;
use super::{
    Access, READ_KEY, Sandbox, Version, WRITE_KEY,
    fault::{Fault, Outcome},
    locked,
    store::{Store, new_id, now, text},
};
use crate::calendar::Moment;

const PUBLIC_USER_ID: &str = "00000000-0000-7000-8000-000000000000";
const SESSION_COOKIE: &str = "better-auth.session_token";
const SESSION_SECONDS: i64 = 7 * 24 * 3_600;

#[derive(Default)]
pub(super) struct Accounts {
    by_id: HashMap<String, Account>,
    /// By their secret.
    keys: HashMap<String, ApiKey>,
    /// By the value of their cookie.
    sessions: HashMap<String, Session>,
    /// The usernames of deleted accounts.
    released_usernames: HashSet<String>,
}

struct Account {
    user: Value,
    /// As it was sent: it guards nothing but invented records in memory.
    password: String,
    store: Arc<Mutex<Store>>,
}

#[derive(Clone)]
pub(super) struct Session {
    id: String,
    token: String,
    user_id: String,
    /// In epoch milliseconds.
    started_at: i64,
}

/// Whom a request is from.
#[derive(Clone)]
pub(super) struct Caller {
    /// The sandbox, acting on the caller's account.
    pub sandbox: Sandbox,
    pub access: Access,
    /// Set if it came by the cookie, and not by a key.
    pub session: Option<Session>,
}

fn user(version: Version, id: &str, name: &str, email: &str, username: &str) -> Value {
    let created_at = now();
    let mut user = json!({
        "id": id,
        "name": name,
        "email": email,
        "username": username,
        "displayUsername": username,
        "image": null,
        "emailVerified": false,
        "createdAt": created_at,
        "updatedAt": created_at,
    });
    if version >= Version::V6_1 {
        user["timezone"] = json!("UTC");
        user["locale"] = Value::Null;
    }
    user
}

/// The owner of the two public keys, who has no password.
pub(super) fn public_user(version: Version) -> Value {
    user(
        version,
        PUBLIC_USER_ID,
        "Stand-in",
        "stand-in@example.test",
        "stand-in",
    )
}

fn random_text(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}

impl Session {
    fn expires_at(&self) -> i64 {
        self.started_at + SESSION_SECONDS * 1_000
    }
}

impl Accounts {
    fn find(&self, key: &str, value: &str) -> Option<&Account> {
        self.by_id
            .values()
            .find(|account| account.user[key] == value)
    }

    /// Gives the session's token, and its cookie's value.
    fn start_session(&mut self, user_id: &str) -> (String, String) {
        let token = random_text(32);
        // The server signs the token, so the token alone is no cookie.
        let cookie = format!("{token}.{}%3D", random_text(43));
        let session = Session {
            id: new_id(),
            token: token.clone(),
            user_id: user_id.to_owned(),
            started_at: Moment::now().epoch_millis(),
        };
        self.sessions.insert(cookie.clone(), session);
        (token, cookie)
    }

    fn session(&self, headers: &HeaderMap) -> Option<&Session> {
        let cookies = headers.get("cookie")?.to_str().ok()?;
        let value = cookies.split(';').find_map(|cookie| {
            cookie
                .trim()
                .strip_prefix(SESSION_COOKIE)?
                .strip_prefix('=')
        })?;
        self.sessions
            .get(value)
            .filter(|session| Moment::now().epoch_millis() < session.expires_at())
    }

    /// Says whether there was such an account.
    fn delete(&mut self, user_id: &str) -> bool {
        let Some(account) = self.by_id.remove(user_id) else {
            return false;
        };
        self.keys.retain(|_, key| key.user_id != user_id);
        self.sessions
            .retain(|_, session| session.user_id != user_id);
        self.released_usernames
            .insert(text(&account.user, "username").to_owned());
        true
    }
}

impl Sandbox {
    /// How many accounts have signed up and still exist. The public one is not counted.
    pub fn accounts(&self) -> usize {
        locked(&self.accounts).by_id.len()
    }

    /// The caller by `x-api-key`. The request counts against the key's quota.
    pub(super) fn caller_by_key(&self, headers: &HeaderMap) -> Option<Caller> {
        let secret = headers.get("x-api-key")?.to_str().ok()?;
        let caller = match secret {
            WRITE_KEY => self.caller(&self.store, Access::FULL),
            READ_KEY => self.caller(&self.store, Access::READ),
            _ => {
                let accounts = locked(&self.accounts);
                let key = accounts.keys.get(secret).filter(|key| !key.has_expired())?;
                self.caller(&accounts.by_id.get(&key.user_id)?.store, key.access)
            }
        };
        locked(&self.limits).admit_request(secret).then_some(caller)
    }

    /// The caller by a key or, failing that, by the cookie.
    pub(super) fn caller_by_key_or_cookie(&self, headers: &HeaderMap) -> Outcome<Caller> {
        self.caller_by_key(headers)
            .or_else(|| self.caller_by_cookie(headers))
            .ok_or_else(|| Fault::new(401, "UNAUTHORIZED", self.unauthorized_message()))
    }

    fn caller_by_cookie(&self, headers: &HeaderMap) -> Option<Caller> {
        let accounts = locked(&self.accounts);
        let session = accounts.session(headers)?;
        let mut caller = self.caller(&accounts.by_id.get(&session.user_id)?.store, Access::FULL);
        caller.session = Some(session.clone());
        Some(caller)
    }

    fn caller(&self, store: &Arc<Mutex<Store>>, access: Access) -> Caller {
        Caller {
            sandbox: Self {
                store: store.clone(),
                ..self.clone()
            },
            access,
            session: None,
        }
    }
}
