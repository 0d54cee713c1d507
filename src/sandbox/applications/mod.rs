//! Applications: their fields, and the snapshots that sending takes.

pub(super) mod timeline;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use self::timeline::{noon_or_now, timeline};
use super::{
    fault::{Fault, Outcome},
    store::{Kind, Store, copy, items, new_id, now, page, sorted_tags, text},
    versions,
};
use crate::calendar::Moment;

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

fn save(store: &mut Store, mut application: Value) -> Value {
    timeline(&mut application).sort_by(|a, b| text(b, "at").cmp(text(a, "at")));
    application["updatedAt"] = now();
    let id = text(&application, "id").to_owned();
    store.applications.put(&id, application).clone()
}
