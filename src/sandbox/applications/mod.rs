//! Applications: listing them, and the writes that create and change one.

mod claims;
pub(super) mod letter_links;
mod snapshots;
pub(super) mod stages;
pub(super) mod timeline;
pub(super) mod trash;
pub(super) mod view;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use self::claims::Claim;
pub(super) use self::claims::Claims;
use super::{
    Version,
    fault::{Fault, Outcome},
    store::{Store, copy, items, new_id, now, page, sorted_tags, text},
};
use crate::calendar::Moment;

const NULLABLE: &[&str] = &[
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

const OTHER_FIELDS: &[&str] = &[
    "company",
    "role",
    "tags",
    "requirements",
    "contacts",
    "followUpDateOnly",
    "postingFileUrl",
    "postingFileName",
];

pub(super) fn list(store: &mut Store, input: Value) -> Outcome {
    let status = input.get("status");
    let tags = items(&input, "tags");
    // A lane that does not exist holds nothing.
    let lane_stage = input["laneId"]
        .as_str()
        .map(|lane| stages::stage_of_lane(store, lane).unwrap_or_default());
    let listed = store.applications.newest_first().filter(|application| {
        status.is_none_or(|status| application["status"] == *status)
            && lane_stage.is_none_or(|stage| application["status"] == stage)
            && tags
                .iter()
                .all(|tag| items(application, "tags").contains(tag))
    });
    Ok(page(listed, &input, |application| {
        view::show(store, application)
    }))
}

pub(super) fn read(store: &mut Store, input: Value) -> Outcome {
    Ok(view::show(
        store,
        store.applications.get(text(&input, "id"))?,
    ))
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
    let Some(id) = input["newId"].as_str().map(str::to_owned) else {
        return insert(store, new_id(), &input);
    };
    input.sort_all_objects();
    let request = view::hash(&input);
    let earlier_request = store.create_requests.get(&id);
    let exists = store.applications.get(&id).is_ok();
    if exists && earlier_request == Some(&request) {
        return Ok(json!(id));
    }
    let is_used = exists
        || earlier_request.is_some()
        || store.trashed_applications.get(&id).is_ok()
        || store.resumes.get(&id).is_ok();
    if is_used {
        return Err(Fault::new(
            409,
            "CONFLICT",
            "That id was used for something else.",
        ));
    }
    let created = insert(store, id.clone(), &input)?;
    store.create_requests.insert(id, request);
    Ok(created)
}

fn insert(store: &mut Store, id: String, input: &Value) -> Outcome {
    let mut application = json!({ "id": id, "company": "", "role": "", "status": null, "tags": [], "requirements": [], "contacts": [] });
    for key in NULLABLE.iter().chain(&[
        "closedReason",
        "sentResumeVersionId",
        "sentCoverLetterVersionId",
        "sentCheckScore",
        "matchScore",
        "aiMetadata",
        "appliedAt",
    ]) {
        application[key] = Value::Null;
    }
    application["activity"] = json!([]);
    application["createdAt"] = now();
    write(store, application, input)?;
    Ok(json!(id))
}

pub(super) fn update(store: &mut Store, input: Value) -> Outcome {
    let application = store.applications.get(text(&input, "id"))?.clone();
    write(store, application, &input)?;
    read(store, input)
}

/// Changes `application`, which is new or a copy, and stores it unless a rule refuses the result.
fn write(store: &mut Store, mut application: Value, input: &Value) -> Outcome<()> {
    let claim_before = Claim::of(store.version, &application);
    let letter_before = application["coverLetterId"].clone();

    snapshots::check_links(store, &application, input)?;
    set_fields(store.version, &mut application, input)?;
    let moved = stages::apply(store, &mut application, input)?;
    if store.version >= Version::V6_1 && !moved && !has_fields(input) {
        return Ok(());
    }
    let claim = Claim::of(store.version, &application);
    store.claims.check(&claim_before, &claim)?;
    snapshots::check(store, &application)?;
    letter_links::check_for_application(store, &letter_before, &application["coverLetterId"])?;

    // Nothing has been stored so far, and nothing is refused from here on.
    store.claims.replace(claim_before, claim);
    snapshots::take(store, &mut application)?;
    letter_links::follow_application(
        store,
        text(&application, "id"),
        &letter_before,
        &application["coverLetterId"],
    )?;
    save(store, application);
    Ok(())
}

fn has_fields(input: &Value) -> bool {
    NULLABLE
        .iter()
        .chain(OTHER_FIELDS)
        .any(|key| input.get(key).is_some())
}

fn set_fields(version: Version, application: &mut Value, input: &Value) -> Outcome<()> {
    let follow_up_before = application["followUpAt"].clone();
    copy(NULLABLE, input, application);
    copy(OTHER_FIELDS, input, application);
    if let Some(at) = input["followUpAt"].as_str() {
        application["followUpAt"] = json!(follow_up(at)?.utc());
    }
    // Unless it is told, 6.1 takes midnight in UTC for a date with no time.
    if version >= Version::V6_1
        && application["followUpAt"] != follow_up_before
        && input.get("followUpDateOnly").is_none()
    {
        application["followUpDateOnly"] =
            json!(text(application, "followUpAt").ends_with("T00:00:00.000Z"));
    }
    Ok(())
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

fn save(store: &mut Store, mut application: Value) {
    let now = Moment::now();
    application["updatedAt"] = json!(now.utc());
    let id = text(&application, "id").to_owned();
    match store.version {
        Version::V6_0 => store.applications.put(&id, application),
        Version::V6_1 => store.applications.put_by_time(&id, now, application),
    };
}
