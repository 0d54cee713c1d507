//! An application as the API shows it.
//!
//! A stored application keeps its activity in the order of writing, and leaves out each key of 6.1 that has its default
//! or follows from the rest. That keeps a large account small.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    stages::lane_id,
    timeline::{newest_first, timeline},
};
use crate::sandbox::{
    Version,
    store::{Store, fill, text},
};

pub(super) fn show(store: &Store, stored: &Value) -> Value {
    let mut shown = with_defaults(store, stored);
    timeline(&mut shown).sort_by(newest_first);
    if store.version >= Version::V6_1 {
        shown["replyVersion"] = json!(hex::encode(hash(stored)));
        shown["contactsVersion"] = json!(hex::encode(hash(&stored["contacts"])));
        if let Some(keys) = shown.as_object_mut() {
            keys.shift_remove("submittedAt");
        }
    }
    shown
}

/// The whole record, as the server's database holds it.
pub(in crate::sandbox) fn with_defaults(store: &Store, stored: &Value) -> Value {
    let mut record = stored.clone();
    if store.version < Version::V6_1 {
        return record;
    }
    let defaults = json!({
        "laneId": lane_id(store, text(stored, "status")),
        "trashedAt": null,
        "followUpDateOnly": false,
        "postingFileUrl": null,
        "postingFileName": null,
        "submittedAt": null,
    });
    fill(&mut record, defaults);
    for entry in timeline(&mut record) {
        let defaults = match text(entry, "type") {
            "stage" => json!({
                "laneId": lane_id(store, text(entry, "stage")),
                "laneLabel": null,
                "closedReason": null,
                "canonicalTransition": true,
            }),
            "interview" => json!({ "participants": [], "audience": "other", "timezone": "UTC" }),
            _ => continue,
        };
        fill(entry, defaults);
    }
    record
}

pub(super) fn hash(value: &Value) -> [u8; 32] {
    Sha256::digest(value.to_string()).into()
}
