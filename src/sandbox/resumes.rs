//! Resumes: create, list, read, replace and patch.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    Version, documents,
    fault::{Fault, Outcome},
    resume_data::{self, BLANK},
    shape::Issue,
    store::{Content, Document, Kind, Store, copy, fill, items, new_id, page, sorted_tags, text},
};
use crate::calendar::Moment;

/// A patch that copies a document into itself doubles it with every operation.
const LARGEST_DATA: usize = 10_000_000;

/// From 6.1 on.
pub(super) const LONGEST_SLUG: usize = 64;

/// The flags that 6.1 adds to a resume. All start false.
pub(super) const SHARING: [&str; 4] = [
    "allowWordDownload",
    "showInSearchEngines",
    "hideContactDetails",
    "isPrimary",
];

fn row(resume: &Document) -> Value {
    let mut row = resume.row.clone();
    row["tags"] = json!(resume.tags);
    row
}

pub(super) fn show(version: Version, resume: &Document) -> Value {
    let mut shown = row(resume);
    shown["data"] = Value::clone(&resume.content.body);
    shown["hasPassword"] = json!(false);
    if version >= Version::V6_1 {
        fill(&mut shown, json!({ "aiOperationIds": [], "aiUsage": null }));
    }
    shown
}

pub(super) fn list(store: &mut Store, input: Value) -> Outcome {
    let listed = |resume: &&Document| {
        resume.trashed_at.is_none()
            && items(&input, "tags")
                .iter()
                .all(|tag| resume.tags.contains(tag))
    };
    let mut resumes: Vec<_> = store.resumes.newest_first().filter(listed).collect();
    match text(&input, "sort") {
        "createdAt" => resumes.sort_by_key(|resume| text(&resume.row, "id")),
        "name" => resumes.sort_by_key(|resume| text(&resume.row, "name")),
        _ => {}
    }
    Ok(page(resumes.into_iter(), &input, row))
}

pub(super) fn tags(store: &mut Store, _: Value) -> Outcome {
    Ok(sorted_tags(
        store
            .resumes
            .newest_first()
            .filter(|resume| resume.trashed_at.is_none())
            .flat_map(|resume| &resume.tags),
    ))
}

pub(super) fn read(store: &mut Store, input: Value) -> Outcome {
    let mut resume = show(store.version, store.resumes.get(text(&input, "id"))?);
    resume["applicationId"] = Value::Null;
    Ok(resume)
}

fn slugified(name: &str) -> String {
    name.to_lowercase()
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
}

fn slug_taken() -> Fault {
    Fault::new(
        400,
        "RESUME_SLUG_ALREADY_EXISTS",
        "RESUME_SLUG_ALREADY_EXISTS",
    )
}

/// The name's slug, with `-2`, `-3` and so on until it is free.
fn free_slug(store: &Store, name: &str) -> String {
    let mut base = slugified(name);
    if base.is_empty() {
        base = "resume".into();
    }
    let mut suffix = String::new();
    let mut number = 1;
    loop {
        if store.version >= Version::V6_1 {
            base.truncate(LONGEST_SLUG - suffix.len());
        }
        let slug = format!("{}{suffix}", base.trim_end_matches('-'));
        if !store.slugs.contains(&slug) {
            return slug;
        }
        number += 1;
        suffix = format!("-{number}");
    }
}

pub(super) fn create(store: &mut Store, input: Value) -> Outcome {
    let slug = match input["slug"].as_str() {
        Some(slug) => slug.to_owned(),
        None => free_slug(store, text(&input, "name")),
    };
    if !store.slugs.insert(slug.clone()) {
        return Err(slug_taken());
    }
    let id = new_id();
    let mut row = json!({ "id": id, "name": input["name"], "slug": slug, "tags": [], "isPublic": false, "isLocked": false, "showDownloadButtons": true });
    if store.version >= Version::V6_1 {
        for flag in SHARING {
            row[flag] = json!(false);
        }
    }
    store
        .resumes
        .put(
            &id,
            Document::new(
                row,
                items(&input, "tags").to_vec(),
                Content {
                    body: BLANK.clone(),
                    style: None,
                },
            ),
        )
        .save_version("created", None);
    Ok(json!(id))
}

fn check_unchanged(resume: &Document, input: &Value) -> Outcome<()> {
    match text(input, "expectedUpdatedAt").parse::<Moment>() {
        Ok(expected) if resume.row["updatedAt"] != expected.utc() => {
            let conflict = Fault::new(
                409,
                "RESUME_VERSION_CONFLICT",
                "The resume has changed since it was read.",
            );
            Err(conflict.with(json!({ "updatedAt": resume.row["updatedAt"] })))
        }
        _ => Ok(()),
    }
}

pub(super) fn set_locked(store: &mut Store, input: Value) -> Outcome {
    let id = text(&input, "id");
    check_unchanged(store.resumes.get(id)?, &input)?;
    documents::set_locked(store, Kind::Resume, &input)?;
    Ok(match store.version {
        Version::V6_0 => Value::Null,
        Version::V6_1 => show(store.version, store.resumes.get(id)?),
    })
}

pub(super) fn update(store: &mut Store, mut input: Value) -> Outcome {
    let mut data = input.get_mut("data").map(Value::take);
    let mut issues = data.as_mut().map(resume_data::conform).unwrap_or_default();
    issues
        .iter_mut()
        .for_each(|issue| issue.path.insert(0, json!("data")));
    Fault::unless_valid(issues)?;
    let resume = store.resumes.get(text(&input, "id"))?;
    resume.check_unlocked(Kind::Resume)?;
    check_unchanged(resume, &input)?;
    if let Some(slug) = input["slug"]
        .as_str()
        .filter(|slug| resume.row["slug"] != *slug)
    {
        if slugified(slug) != slug {
            return Err(Fault::new(
                400,
                "INVALID_SLUG",
                "A slug is lowercase letters and digits with single dashes.",
            ));
        }
        store
            .slugs
            .insert(slug.to_owned())
            .then_some(())
            .ok_or_else(slug_taken)?;
        store.slugs.remove(text(&resume.row, "slug"));
    }
    if input["isPrimary"] == true {
        // An account has one primary resume at most.
        for other in store.resumes.all_mut() {
            other.row["isPrimary"] = json!(false);
        }
    }
    let version = store.version;
    let resume = store.touch(Kind::Resume, text(&input, "id"))?;
    copy(
        &["name", "slug", "isPublic", "showDownloadButtons"],
        &input,
        &mut resume.row,
    );
    copy(&SHARING, &input, &mut resume.row);
    if input.get("tags").is_some() {
        resume.tags = items(&input, "tags").to_vec();
    }
    if let Some(data) = data {
        resume.content.body = Arc::new(data);
        resume.save_automatic_version(input["sessionId"].as_str());
    }
    Ok(show(version, resume))
}

pub(super) fn patch(store: &mut Store, input: Value) -> Outcome {
    let resume = store.resumes.get(text(&input, "id"))?;
    resume.check_unlocked(Kind::Resume)?;
    check_unchanged(resume, &input)?;
    let failed = |cause: String| {
        Fault::new(
            400,
            "INVALID_PATCH_OPERATIONS",
            format!("The patch was not applied: {cause}"),
        )
    };
    let mut data = Value::clone(&resume.content.body);
    for (index, operation) in items(&input, "operations").iter().enumerate() {
        let at_fault = |cause: String| {
            failed(format!(
                "operation {index} ({} {}): {cause}",
                text(operation, "op"),
                text(operation, "path")
            ))
        };
        let parsed = serde_json::from_value(operation.clone())
            .map_err(|error| at_fault(error.to_string()))?;
        json_patch::patch(&mut data, &[parsed])
            .map_err(|error| at_fault(error.kind.to_string()))?;
        if text(operation, "path").matches('/').count() > 16
            || (operation["op"] == "copy" && data.to_string().len() > LARGEST_DATA)
        {
            return Err(at_fault("the resume grows too large".into()));
        }
    }
    if let Some(issue) = resume_data::conform(&mut data).first() {
        return Err(failed(format!(
            "the result is not a valid resume: {}",
            Issue::describe(issue)
        )));
    }
    let version = store.version;
    let resume = store.touch(Kind::Resume, text(&input, "id"))?;
    resume.content.body = Arc::new(data);
    resume.save_version("ai", None);
    Ok(show(version, resume))
}
