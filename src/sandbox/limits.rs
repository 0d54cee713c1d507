//! The limits of a production server, which the stand-in applies on request.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use serde_json::{Value, json};

use super::fault::{Fault, Outcome};
use crate::calendar::Moment;

const WINDOW_MS: i64 = 60_000;
pub(super) const QUOTA_REST_MS: i64 = 3_600_000;
const SIGN_UPS_A_MINUTE: usize = 3;

/// How slow and how strict the stand-in is. By default it is neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// Added to every request.
    pub latency: Duration,
    /// Requests that each key may make before an hour's rest. Setting it also limits sign-ups to 3 a minute.
    pub quota: Option<usize>,
    /// Writes a minute to each record, and to all of one account's creates together.
    pub write_limit: Option<usize>,
}

#[derive(Default)]
pub(super) struct Limits {
    pub conditions: Conditions,
    /// By key.
    usage: HashMap<String, Usage>,
    sign_ups: Usage,
    /// By user and record.
    writes: HashMap<String, VecDeque<i64>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// Those accepted since the last rest. Nothing is counted without a quota.
    pub requests: usize,
    /// In epoch milliseconds.
    pub last_request: Option<i64>,
}

impl Limits {
    pub fn new(conditions: Conditions) -> Self {
        Self {
            conditions,
            ..Self::default()
        }
    }

    /// Counts a request, unless the key is spent.
    pub fn admit_request(&mut self, key: &str) -> bool {
        let now = Moment::now().epoch_millis();
        let usage = self.usage.entry(key.to_owned()).or_default();
        if let Some(quota) = self.conditions.quota {
            if usage
                .last_request
                .is_some_and(|last| now - last >= QUOTA_REST_MS)
            {
                usage.requests = 0;
            }
            if usage.requests >= quota {
                return false;
            }
            usage.requests += 1;
        }
        usage.last_request = Some(now);
        true
    }

    pub fn usage(&self, key: &str) -> Usage {
        self.usage.get(key).copied().unwrap_or_default()
    }

    /// Counts a sign-up, or gives the seconds until one is allowed. Every caller has the same address.
    pub fn admit_sign_up(&mut self) -> Result<(), u64> {
        if self.conditions.quota.is_none() {
            return Ok(());
        }
        let now = Moment::now().epoch_millis();
        // As with a key, the count starts again only after a rest.
        let wait = self
            .sign_ups
            .last_request
            .map_or(0, |last| last + WINDOW_MS - now);
        if wait <= 0 {
            self.sign_ups.requests = 0;
        }
        if self.sign_ups.requests >= SIGN_UPS_A_MINUTE {
            return Err(wait.unsigned_abs().div_ceil(1_000));
        }
        self.sign_ups.requests += 1;
        self.sign_ups.last_request = Some(now);
        Ok(())
    }

    pub fn admit_write(&mut self, user_id: &str, input: &Value) -> Outcome<()> {
        let Some(limit) = self.conditions.write_limit else {
            return Ok(());
        };
        let now = Moment::now().epoch_millis();
        let record = input["resumeId"]
            .as_str()
            .or(input["id"].as_str())
            .unwrap_or_default();
        let recent = self
            .writes
            .entry(format!("{user_id} {record}"))
            .or_default();
        recent.retain(|at| now - at < WINDOW_MS);
        if recent.len() >= limit {
            let reset = recent.front().unwrap_or(&now) + WINDOW_MS;
            return Err(Fault::new(429, "TOO_MANY_REQUESTS", "Too Many Requests")
                .with(json!({ "limit": limit, "remaining": 0, "reset": reset })));
        }
        recent.push_back(now);
        Ok(())
    }
}
