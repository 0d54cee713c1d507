//! How 5.2 says that an application is closed. This follows the server's own migration between 5.2 and 6.
//!
//! One that was not selected is at the stage `rejected`. Any other is archived at the stage that it had
//! reached, with no day and no reason.

use serde_json::{Value as Json, json};

use super::schema::{ClosedReason, Stage};
use crate::record::{Record, Value};

const REJECTED: &str = "rejected";

/// What 5.2 stores for a move to `stage`: a stage, or `None` if it archives the application.
pub(crate) fn stage_on_5_2<'a>(stage: &'a str, closed_reason: Option<&str>) -> Option<&'a str> {
    if stage.parse() != Ok(Stage::Closed) {
        return Some(stage);
    }
    let is_rejection = closed_reason?.parse() == Ok(ClosedReason::NotSelected);
    is_rejection.then_some(REJECTED)
}

/// Whether 5.2 stores a fixture's application as archived.
pub(crate) fn is_archived_on_5_2(application: &Record) -> bool {
    let closed_reason = application.get("closed_reason").and_then(Value::as_text);
    stage_on_5_2(application.text("stage"), closed_reason).is_none()
}

/// A fixture's application as it reads back from 5.2.
pub(crate) fn as_stored_on_5_2(application: &Record) -> Record {
    let mut stored = application.clone();
    if is_archived_on_5_2(application)
        && let Some((_closing, earlier)) = application.items("stages").split_last()
    {
        stored.set("stages", Value::list(earlier.iter().cloned()));
        stored.set_or_clear("closed_reason", None);
        stored.set("archived", true);
    }
    stored
}

/// Puts the JSON of an application from 5.2 in the words of version 6.
pub(super) fn translate(stored: &mut Json) {
    if stored["status"] == REJECTED {
        stored["status"] = json!(Stage::Closed);
        stored["closedReason"] = json!(ClosedReason::NotSelected);
    } else if stored["archived"] == true {
        stored["status"] = json!(Stage::Closed);
    }
    if let Some(Json::Array(activity)) = stored.get_mut("activity") {
        for entry in activity {
            if entry["stage"] == REJECTED {
                entry["stage"] = json!(Stage::Closed);
            }
        }
    }
}
