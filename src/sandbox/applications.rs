//! Applications: their fields, their timeline, and the snapshots that sending takes.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{
    fault::{Fault, Outcome},
    store::{Kind, Store, copy, items, new_id, now, page, sorted_tags, text},
    versions,
};
use crate::calendar::{Day, Moment};

const NULLABLE: &[&str] = &[
    "closedReason",
    "resumeId",
    "coverLetterId",
    "location",
    "salary",
    "source",
    "sourceUrl",
    "jobDescription",
    "postingSource",
    "notes",
    "resumeFileUrl",
    "resumeFileName",
    "coverLetterUrl",
    "coverLetterName",
    "followUpAt",
    "followUpNote",
];
const INTERVIEW: &[&str] = &["kind", "durationMinutes", "location", "notes"];

pub(super) fn list(store: &mut Store, input: Value) -> Outcome {
    let (status, tags) = (input.get("status"), items(&input, "tags"));
    let listed = |it: &&Value| {
        status.is_none_or(|status| it["status"] == *status)
            && tags.iter().all(|tag| items(it, "tags").contains(tag))
    };
    Ok(page(
        store.applications.newest_first().filter(listed),
        &input,
        Value::clone,
    ))
}

pub(super) fn read(store: &mut Store, input: Value) -> Outcome {
    store.applications.get(text(&input, "id")).cloned()
}

pub(super) fn tags(store: &mut Store, _: Value) -> Outcome {
    Ok(sorted_tags(
        store
            .applications
            .newest_first()
            .flat_map(|it| items(it, "tags")),
    ))
}

pub(super) fn stats(store: &mut Store, _: Value) -> Outcome {
    let tally = |key: &str| {
        let mut counts = BTreeMap::<_, usize>::new();
        store
            .applications
            .newest_first()
            .filter_map(|it| it[key].as_str())
            .for_each(|value| *counts.entry(value).or_default() += 1);
        counts
            .into_iter()
            .map(|(value, count)| json!({ key: value, "count": count }))
            .collect::<Vec<_>>()
    };
    Ok(
        json!({ "total": store.applications.newest_first().count(), "byStage": tally("status"), "bySource": tally("source") }),
    )
}

pub(super) fn create(store: &mut Store, mut input: Value) -> Outcome {
    let id = new_id();
    let mut application = json!({ "id": id, "company": "", "role": "", "status": null, "tags": [], "requirements": [], "contacts": [] });
    for key in NULLABLE.iter().chain(&[
        "sentResumeVersionId",
        "sentCoverLetterVersionId",
        "sentCheckScore",
        "matchScore",
        "aiMetadata",
        "appliedAt",
    ]) {
        application[key] = Value::Null;
    }
    (application["activity"], application["createdAt"]) = (json!([]), now());
    if input.get("status").is_none() {
        input["status"] = json!("saved");
    }
    write(store, application, &input).map(|_| json!(id))
}

pub(super) fn update(store: &mut Store, input: Value) -> Outcome {
    write(
        store,
        store.applications.get(text(&input, "id"))?.clone(),
        &input,
    )
}

pub(super) fn delete(store: &mut Store, input: Value) -> Outcome {
    store
        .applications
        .remove(text(&input, "id"))
        .map(|_| Value::Null)
}

fn write(store: &mut Store, mut application: Value, input: &Value) -> Outcome {
    for kind in [Kind::Resume, Kind::Letter] {
        let (link, snapshot) = kind.link_keys();
        input[link]
            .as_str()
            .map(|id| store.documents(kind).get(id))
            .transpose()?;
        if !application[snapshot].is_null()
            && input.get(link).is_some_and(|id| *id != application[link])
        {
            return Err(Fault::bad_request(
                "A document that has been submitted cannot be replaced.",
            ));
        }
    }
    copy(NULLABLE, input, &mut application);
    copy(
        &["company", "role", "tags", "requirements", "contacts"],
        input,
        &mut application,
    );
    if let Some(at) = input["followUpAt"].as_str() {
        application["followUpAt"] = json!(follow_up(at)?.utc());
    }
    if let Some(status) = input.get("status") {
        if *status != "closed" {
            application["closedReason"] = Value::Null;
        }
        if *status != application["status"] {
            let at = noon_or_now(input, "stageEnteredAt");
            if *status == "applied" || application["appliedAt"].is_null() {
                application["appliedAt"] = at.clone();
            }
            application["status"] = status.clone();
            timeline(&mut application)
                .push(json!({ "id": new_id(), "type": "stage", "at": at, "stage": status }));
        }
    }
    if !matches!(text(&application, "status"), "saved" | "closed") {
        take_snapshots(store, &mut application)?;
    }
    Ok(save(store, application))
}

/// The server's conversion of this one field refuses a negative offset, and reads a bare date as midnight.
fn follow_up(at: &str) -> Outcome<Moment> {
    let parsed = [at.to_owned(), format!("{at}Z"), format!("{at}T00:00:00Z")]
        .iter()
        .find_map(|at| at.parse().ok());
    parsed.filter(|_| at.matches('-').count() == 2).ok_or_else(|| {
        Fault::bad_request("Input validation failed").with(json!({ "issues": [{ "code": "invalid_type", "path": ["followUpAt"], "message": "Invalid input: expected date, received string" }] }))
    })
}

fn take_snapshots(store: &mut Store, application: &mut Value) -> Outcome<()> {
    for kind in [Kind::Resume, Kind::Letter] {
        let (link, snapshot) = kind.link_keys();
        if let (Some(id), true) = (application[link].as_str(), application[snapshot].is_null()) {
            application[snapshot] =
                versions::freeze(store, kind, id, "sent", application["company"].as_str())?["id"]
                    .take();
            if kind == Kind::Resume {
                // The real score comes from a linter that the stand-in does not have.
                application["sentCheckScore"] = json!(0);
            }
        }
    }
    Ok(())
}

fn noon_or_now(input: &Value, key: &str) -> Value {
    input[key]
        .as_str()
        .map_or_else(now, |date| json!(format!("{date}T12:00:00.000Z")))
}

fn timeline(application: &mut Value) -> &mut Vec<Value> {
    application["activity"]
        .as_array_mut()
        .expect("every application is made with a timeline")
}

fn save(store: &mut Store, mut application: Value) -> Value {
    timeline(&mut application).sort_by(|a, b| text(b, "at").cmp(text(a, "at")));
    application["updatedAt"] = now();
    let id = text(&application, "id").to_owned();
    store.applications.put(&id, application).clone()
}

fn append(store: &mut Store, input: &Value, entry: Value) -> Outcome {
    let mut application = store.applications.remove(text(input, "id"))?;
    timeline(&mut application).push(entry);
    Ok(save(store, application))
}

pub(super) fn add_note(store: &mut Store, input: Value) -> Outcome {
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

pub(super) fn add_interview(store: &mut Store, input: Value) -> Outcome {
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

pub(super) fn update_interview(store: &mut Store, input: Value) -> Outcome {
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

pub(super) fn update_entry(store: &mut Store, input: Value) -> Outcome {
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

pub(super) fn delete_entry(store: &mut Store, input: Value) -> Outcome {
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
