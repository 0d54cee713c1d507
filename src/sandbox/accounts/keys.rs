//! API keys: making one, and what the list of them shows.

use serde_json::{Value, json};

use super::{Accounts, random_text};
use crate::{
    calendar::Moment,
    sandbox::{
        Access, Version,
        fault::{Fault, Outcome},
        limits::{Limits, QUOTA_REST_MS},
        shape::{Coerce, Shape, required, trimmed, whole},
        store::{new_id, text, utc},
    },
};

const DAY_SECONDS: i64 = 24 * 3_600;
const LONGEST_NAME: usize = 32;
/// What a key's record states when no quota is applied.
const USUAL_QUOTA: usize = 1_000;

pub(super) struct ApiKey {
    id: String,
    name: String,
    prefix: Option<&'static str>,
    pub user_id: String,
    pub access: Access,
    /// In epoch milliseconds.
    created_at: i64,
    expires_at: Option<i64>,
}

impl ApiKey {
    pub fn has_expired(&self) -> bool {
        self.expires_at
            .is_some_and(|at| at <= Moment::now().epoch_millis())
    }

    fn show(&self, secret: &str, limits: &Limits) -> Value {
        let usage = limits.usage(secret);
        let permissions: Vec<_> = self.access.0.iter().map(ToString::to_string).collect();
        json!({
            "id": self.id,
            "configId": "default",
            "name": self.name,
            "start": secret[..6],
            "prefix": self.prefix,
            "referenceId": self.user_id,
            "enabled": true,
            "rateLimitEnabled": limits.conditions.quota.is_some(),
            "rateLimitTimeWindow": QUOTA_REST_MS,
            "rateLimitMax": limits.conditions.quota.unwrap_or(USUAL_QUOTA),
            "requestCount": usage.requests,
            "lastRequest": usage.last_request.map(utc),
            "remaining": null,
            "expiresAt": self.expires_at.map(utc),
            "createdAt": utc(self.created_at),
            "updatedAt": utc(usage.last_request.unwrap_or(self.created_at)),
            "permissions": { "api": permissions },
            "metadata": null,
        })
    }
}

pub(super) fn conform_request(input: &mut Value) -> Outcome<()> {
    let shape = Shape::Object(vec![
        required("name", trimmed(1, 64)),
        required("expiresIn", Shape::Nullable(Box::new(whole(1.0, f64::MAX)))),
        required("access", Shape::OneOf(&["read", "full"])),
    ]);
    Fault::unless_valid(shape.conform(input, Coerce::Yes))
}

impl Accounts {
    /// Gives the new key's secret.
    pub(super) fn create_key(
        &mut self,
        version: Version,
        user_id: &str,
        input: &Value,
    ) -> Outcome<String> {
        let name = text(input, "name");
        let lifetime = input["expiresIn"].as_i64();
        // These limits are those of the server's library, whose refusal the route does not catch.
        let is_lifetime_allowed =
            lifetime.is_none_or(|seconds| (DAY_SECONDS..=365 * DAY_SECONDS).contains(&seconds));
        if name.encode_utf16().count() > LONGEST_NAME || !is_lifetime_allowed {
            return Err(Fault::new(
                500,
                "INTERNAL_SERVER_ERROR",
                "Internal server error",
            ));
        }
        let prefix = (version >= Version::V6_1).then_some("rr_");
        let secret = format!("{}{}", prefix.unwrap_or_default(), random_text(64));
        let now = Moment::now().epoch_millis();
        let key = ApiKey {
            id: new_id(),
            name: name.to_owned(),
            prefix,
            user_id: user_id.to_owned(),
            access: if input["access"] == "read" {
                Access::READ
            } else {
                Access::FULL
            },
            created_at: now,
            expires_at: lifetime.map(|seconds| now + seconds * 1_000),
        };
        self.keys.insert(secret.clone(), key);
        Ok(secret)
    }

    /// Oldest first.
    pub(super) fn list_keys(&self, user_id: &str, limits: &Limits) -> Value {
        let mut keys: Vec<_> = self
            .keys
            .iter()
            .filter(|(_, key)| key.user_id == user_id)
            .collect();
        keys.sort_by_key(|(_, key)| &key.id);
        let shown: Vec<_> = keys
            .into_iter()
            .map(|(secret, key)| key.show(secret, limits))
            .collect();
        json!({ "apiKeys": shown, "total": shown.len() })
    }
}
