//! An application's activity: its stages, notes and interviews.

use serde_json::{Value, json};

use super::save;
use crate::{
    calendar::{Day, Moment},
    sandbox::{
        fault::{Fault, Outcome},
        store::{Store, copy, items, new_id, now, text},
    },
};

const INTERVIEW: &[&str] = &["kind", "durationMinutes", "location", "notes"];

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

fn append(store: &mut Store, input: &Value, entry: Value) -> Outcome {
    let mut application = store.applications.remove(text(input, "id"))?;
    timeline(&mut application).push(entry);
    Ok(save(store, application))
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
    Ok(save(store, application))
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
    }
    save_edited_timeline(store, application)
}

pub(in crate::sandbox) fn delete_entry(store: &mut Store, input: Value) -> Outcome {
    let (mut application, position) = with_entry(store, &input)?;
    if items(&application, "activity")
        .iter()
        .position(|entry| entry["stage"] == application["status"])
        == Some(position)
    {
        return Err(Fault::bad_request(
            "The entry of the current stage cannot be deleted.",
        ));
    }
    timeline(&mut application).remove(position);
    save_edited_timeline(store, application)
}

fn save_edited_timeline(store: &mut Store, mut application: Value) -> Outcome {
    let entries = items(&application, "activity");
    let latest = |matching: &dyn Fn(&Value) -> bool| {
        entries
            .iter()
            .filter(|entry| matching(entry))
            .map(|entry| text(entry, "at"))
            .max()
    };
    let day = |at: Option<&str>| at.and_then(|at| at.get(..10)).map(str::to_owned);
    if day(latest(&|entry| entry["type"] == "stage"))
        > day(latest(&|entry| entry["stage"] == application["status"]))
    {
        return Err(Fault::bad_request(
            "No other stage can be dated after the current one.",
        ));
    }
    application["appliedAt"] = json!(
        latest(&|entry| entry["stage"] == "applied")
            .or(entries.iter().map(|entry| text(entry, "at")).min())
    );
    Ok(save(store, application))
}
