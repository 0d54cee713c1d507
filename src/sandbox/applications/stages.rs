//! Moving an application between stages. The lanes of 6.1 are its six default ones, one to a stage.

use serde_json::{Value, json};

use super::timeline::{noon_or_now, timeline, write_sequence};
use crate::sandbox::{
    Version,
    fault::{Fault, Outcome},
    store::{Store, items, new_id, text},
};

pub(in crate::sandbox) const STAGES: &[&str] = &[
    "saved",
    "applied",
    "screening",
    "interview",
    "offer",
    "closed",
];

pub(in crate::sandbox) fn lane_id(store: &Store, stage: &str) -> String {
    format!("application-lane:{}:{stage}", store.user_id())
}

pub(super) fn stage_of_lane(store: &Store, lane: &str) -> Option<&'static str> {
    STAGES
        .iter()
        .copied()
        .find(|stage| lane_id(store, stage) == lane)
}

/// The stage that `input` names, by its status or its lane.
fn asked_stage<'a>(store: &Store, input: &'a Value) -> Outcome<Option<&'a str>> {
    let status = input["status"].as_str();
    let Some(lane) = input["laneId"].as_str() else {
        return Ok(status);
    };
    match stage_of_lane(store, lane) {
        None => Err(Fault::bad_request("The account has no such lane.")),
        Some(stage) if status.is_some_and(|status| status != stage) => {
            Err(Fault::bad_request("That lane belongs to another status."))
        }
        stage => Ok(stage),
    }
}

/// Gives the application the stage and the reason for closing that `input` asks for. Says whether it added an entry.
pub(super) fn apply(store: &Store, application: &mut Value, input: &Value) -> Outcome<bool> {
    let asked = asked_stage(store, input)?;
    let current = application["status"].as_str();
    let stage = asked.or(current).unwrap_or("saved").to_owned();
    let stage_changed = current != Some(&stage);

    let mut reason = input
        .get("closedReason")
        .unwrap_or(&application["closedReason"])
        .clone();
    if stage != "closed" {
        match store.version {
            // An update that names no status stores the reason as it is sent.
            Version::V6_0 if asked.is_none() && !stage_changed => {}
            Version::V6_1 if !input["closedReason"].is_null() => {
                return Err(Fault::bad_request(
                    "Only a closed application has a reason for closing.",
                ));
            }
            _ => reason = Value::Null,
        }
    }
    let reason_changed = reason != application["closedReason"];
    application["closedReason"] = reason;

    let needs_entry = stage_changed || (reason_changed && store.version >= Version::V6_1);
    if !needs_entry {
        return Ok(false);
    }
    let at = noon_or_now(input, "stageEnteredAt");
    if stage == "applied" || application["appliedAt"].is_null() {
        application["appliedAt"] = at.clone();
    }
    application["status"] = json!(stage);
    let mut entry = json!({ "id": new_id(), "type": "stage", "at": at, "stage": stage });
    if store.version >= Version::V6_1 {
        let last = items(application, "activity")
            .iter()
            .map(write_sequence)
            .max();
        entry["writeSequence"] = json!(last.unwrap_or(0) + 1);
        if !application["closedReason"].is_null() {
            entry["closedReason"] = application["closedReason"].clone();
        }
        if !stage_changed {
            entry["canonicalTransition"] = json!(false);
        }
    }
    timeline(application).push(entry);
    Ok(true)
}

pub(super) fn is_sent(application: &Value) -> bool {
    !matches!(text(application, "status"), "saved" | "closed")
}
