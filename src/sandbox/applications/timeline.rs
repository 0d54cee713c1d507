//! An application's activity: its stages, notes and interviews.

use std::cmp::Ordering;

use serde_json::{Value, json};

use super::{save, view};
use crate::{
    calendar::{Day, Moment},
    sandbox::{
        Version,
        fault::{Fault, Outcome},
        store::{Store, copy, items, new_id, now, text},
    },
};

const INTERVIEW: &[&str] = &[
    "kind",
    "durationMinutes",
    "location",
    "notes",
    "participants",
    "audience",
    "timezone",
];

pub(super) fn noon_or_now(input: &Value, key: &str) -> Value {
    input[key]
        .as_str()
        .map_or_else(now, |date| json!(format!("{date}T12:00:00.000Z")))
}

pub(super) fn timeline(application: &mut Value) -> &mut Vec<Value> {
    application["activity"]
        .as_array_mut()
        .expect("every application is made with a timeline")
}

/// The place of a stage entry among those written, from 1. Other entries, and all of 6.0, have 0.
pub(super) fn write_sequence(entry: &Value) -> u64 {
    entry["writeSequence"].as_u64().unwrap_or(0)
}

/// The order in which entries are shown.
pub(super) fn newest_first(a: &Value, b: &Value) -> Ordering {
    text(b, "at")
        .cmp(text(a, "at"))
        .then_with(|| write_sequence(b).cmp(&write_sequence(a)))
}

/// The entry of the current stage: in 6.1 the last written, and in 6.0 the first shown.
fn current_stage(application: &Value) -> Option<&Value> {
    items(application, "activity")
        .iter()
        .filter(|entry| entry["stage"] == application["status"])
        .min_by(|a, b| {
            write_sequence(b)
                .cmp(&write_sequence(a))
                .then_with(|| newest_first(a, b))
        })
}

fn save_and_show(store: &mut Store, application: Value) -> Outcome {
    let id = text(&application, "id").to_owned();
    save(store, application);
    Ok(view::show(store, store.applications.get(&id)?))
}

fn append(store: &mut Store, input: &Value, entry: Value) -> Outcome {
    let mut application = store.applications.remove(text(input, "id"))?;
    timeline(&mut application).push(entry);
    save_and_show(store, application)
}

pub(in crate::sandbox) fn add_note(store: &mut Store, input: Value) -> Outcome {
    append(
        store,
        &input,
        json!({ "id": new_id(), "type": "note", "at": noon_or_now(&input, "date"), "text": input["text"] }),
    )
}

fn edit_interview(entry: &mut Value, input: &Value) {
    if let Ok(at) = text(input, "at").parse::<Moment>() {
        entry["at"] = json!(at.utc());
    }
    copy(INTERVIEW, input, entry);
}

pub(in crate::sandbox) fn add_interview(store: &mut Store, input: Value) -> Outcome {
    let mut entry = json!({ "id": new_id(), "type": "interview", "at": null, "kind": null, "durationMinutes": 60, "location": "", "notes": "" });
    edit_interview(&mut entry, &input);
    append(store, &input, entry)
}

/// A copy of the application, and the position of the entry that `input` names.
fn with_entry(store: &Store, input: &Value) -> Outcome<(Value, usize)> {
    let application = store.applications.get(text(input, "id"))?;
    let position = items(application, "activity")
        .iter()
        .position(|entry| entry["id"] == input["entryId"])
        .ok_or_else(Fault::not_found)?;
    Ok((application.clone(), position))
}

pub(in crate::sandbox) fn update_interview(store: &mut Store, input: Value) -> Outcome {
    let (mut application, position) = with_entry(store, &input)?;
    let entry = &mut timeline(&mut application)[position];
    if entry["type"] != "interview" {
        return Err(Fault::bad_request(
            "That timeline entry is not an interview.",
        ));
    }
    edit_interview(entry, &input);
    save_and_show(store, application)
}

pub(in crate::sandbox) fn update_entry(store: &mut Store, input: Value) -> Outcome {
    let (mut application, position) = with_entry(store, &input)?;
    let entry = &mut timeline(&mut application)[position];
    match (text(entry, "type"), input.get("date"), input.get("text")) {
        ("interview", ..) => {
            return Err(Fault::bad_request(
                "Change an interview through its own route.",
            ));
        }
        (_, None, None) => return Err(Fault::bad_request("Give a date or a text to change.")),
        ("stage", _, Some(_)) => return Err(Fault::bad_request("A stage entry has no text.")),
        _ => copy(&["text"], &input, entry),
    }
    if let (Ok(at), Ok(day)) = (
        text(entry, "at").parse::<Moment>(),
        text(&input, "date").parse::<Day>(),
    ) {
        entry["at"] = json!(at.moved_to(day).utc());
        if store.version >= Version::V6_1 && entry["type"] == "stage" {
            entry["dateUnknown"] = json!(false);
        }
    }
    let edited = entry.clone();
    save_edited_timeline(store, application, &edited)
}

pub(in crate::sandbox) fn delete_entry(store: &mut Store, input: Value) -> Outcome {
    let (mut application, position) = with_entry(store, &input)?;
    if current_stage(&application).is_some_and(|entry| entry["id"] == input["entryId"]) {
        return Err(Fault::bad_request(
            "The entry of the current stage cannot be deleted.",
        ));
    }
    let removed = timeline(&mut application).remove(position);
    save_edited_timeline(store, application, &removed)
}

fn day(entry: &Value) -> Option<&str> {
    text(entry, "at").get(..10)
}

/// Whether an entry only changed the reason for closing.
fn is_change_of_reason(entry: &Value) -> bool {
    entry["canonicalTransition"] == false
}

fn save_edited_timeline(store: &mut Store, mut application: Value, edited: &Value) -> Outcome {
    // 6.1 looks at the stages again only when one of them was edited.
    if store.version >= Version::V6_1 && edited["type"] != "stage" {
        return save_and_show(store, application);
    }
    let entries = items(&application, "activity");
    let current_day = current_stage(&application).and_then(day);
    if entries
        .iter()
        .any(|entry| entry["type"] == "stage" && day(entry) > current_day)
    {
        return Err(Fault::bad_request(
            "No other stage can be dated after the current one.",
        ));
    }
    if !is_change_of_reason(edited) {
        application["appliedAt"] = json!(applied_at(entries));
    }
    save_and_show(store, application)
}

/// The time of the latest `applied` entry, or else of the oldest entry.
fn applied_at(entries: &[Value]) -> Option<&str> {
    let applied = entries
        .iter()
        .filter(|entry| entry["stage"] == "applied")
        .map(|entry| text(entry, "at"))
        .max();
    let oldest = entries
        .iter()
        .filter(|entry| !is_change_of_reason(entry))
        .map(|entry| text(entry, "at"))
        .min();
    applied.or(oldest)
}
