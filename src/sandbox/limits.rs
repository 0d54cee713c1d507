//! The limits of a production server, which the stand-in applies on request.

use std::{
    collections::{HashMap, VecDeque},
    time::Duration,
};

use serde_json::{Value, json};

use super::fault::{Fault, Outcome};
use crate::calendar::Moment;

const WRITE_WINDOW_MS: i64 = 60_000;
const QUOTA_REST_MS: i64 = 3_600_000;

/// How slow and how strict the stand-in is. By default it is neither.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// Added to every request.
    pub latency: Duration,
    /// Requests that each key may make before an hour's rest.
    pub quota: Option<usize>,
    /// Writes a minute to each record, and to all creates together.
    pub write_limit: Option<usize>,
}

#[derive(Default)]
pub(super) struct Limits {
    pub conditions: Conditions,
    /// For each key, its accepted requests and the time of the last.
    spent: HashMap<String, (usize, i64)>,
    writes: HashMap<String, VecDeque<i64>>,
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
        let Some(quota) = self.conditions.quota else {
            return true;
        };
        let now = Moment::now().epoch_millis();
        let (count, last) = self.spent.entry(key.to_owned()).or_default();
        if now - *last >= QUOTA_REST_MS {
            *count = 0;
        }
        let admitted = *count < quota;
        if admitted {
            (*count, *last) = (*count + 1, now);
        }
        admitted
    }

    pub fn admit_write(&mut self, input: &Value) -> Outcome<()> {
        let Some(limit) = self.conditions.write_limit else {
            return Ok(());
        };
        let now = Moment::now().epoch_millis();
        let recent = self
            .writes
            .entry(
                input["resumeId"]
                    .as_str()
                    .or(input["id"].as_str())
                    .unwrap_or_default()
                    .to_owned(),
            )
            .or_default();
        recent.retain(|at| now - at < WRITE_WINDOW_MS);
        if recent.len() >= limit {
            let reset = recent.front().unwrap_or(&now) + WRITE_WINDOW_MS;
            return Err(Fault::new(429, "TOO_MANY_REQUESTS", "Too Many Requests")
                .with(json!({ "limit": limit, "remaining": 0, "reset": reset })));
        }
        recent.push_back(now);
        Ok(())
    }
}
