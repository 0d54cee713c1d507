//! How each tool was used, and what went wrong with it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::statistics::quantile;
use crate::run::{Attempt, CallResult, CallStatus, FaultKind};

/// One tool's calls.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ToolUse {
    /// Those that were answered.
    pub calls: usize,
    /// Those that the tool refused, or that were malformed.
    pub errors: usize,
    /// Those that were not allowed to run.
    pub blocked: usize,
    /// Those that showed a fault of the server, by its kind.
    pub faults: BTreeMap<FaultKind, FaultCount>,
    /// The median time of those that ran.
    pub median_ms: f64,
    /// Their 95th percentile.
    pub p95_ms: f64,
    /// The median size of their results.
    pub median_bytes: u32,
    /// The largest.
    pub largest_bytes: u32,
}

/// One kind of fault of one tool.
#[derive(Clone, Debug, Serialize)]
pub struct FaultCount {
    /// How many calls showed it.
    pub calls: usize,
    /// The detail of the first.
    pub example: String,
}

#[derive(Default)]
struct Measures {
    usage: ToolUse,
    micros: Vec<u32>,
    bytes: Vec<u32>,
}

pub(super) fn by_tool<'a>(
    attempts: impl Iterator<Item = &'a Attempt>,
) -> BTreeMap<String, ToolUse> {
    let mut measures = BTreeMap::<&str, Measures>::new();
    for (tool, result) in attempts.flat_map(Attempt::results) {
        measures.entry(tool).or_default().add(result);
    }
    let mut tools = BTreeMap::new();
    for (tool, measures) in measures {
        tools.insert(tool.to_owned(), measures.finish());
    }
    tools
}

impl Measures {
    fn add(&mut self, result: &CallResult) {
        self.usage.calls += 1;
        match result.status {
            CallStatus::Ok => {}
            CallStatus::Error | CallStatus::Invalid => self.usage.errors += 1,
            CallStatus::Blocked => self.usage.blocked += 1,
        }
        if result.status.reached_server() {
            self.micros.push(result.micros);
            self.bytes.push(result.bytes);
        }
        if let Some(fault) = &result.fault {
            let count = self
                .usage
                .faults
                .entry(fault.kind)
                .or_insert_with(|| FaultCount {
                    calls: 0,
                    example: fault.detail.clone(),
                });
            count.calls += 1;
        }
    }

    fn finish(mut self) -> ToolUse {
        self.micros.sort_unstable();
        self.bytes.sort_unstable();
        ToolUse {
            median_ms: f64::from(quantile(&self.micros, 0.5)) / 1e3,
            p95_ms: f64::from(quantile(&self.micros, 0.95)) / 1e3,
            median_bytes: quantile(&self.bytes, 0.5),
            largest_bytes: quantile(&self.bytes, 1.0),
            ..self.usage
        }
    }
}
