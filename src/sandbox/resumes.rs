//! Resumes: create, list, read, replace and patch.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    fault::{Fault, Outcome},
    resume_data::{self, BLANK},
    shape::Issue,
    store::{Content, Document, Kind, Store, copy, items, new_id, page, sorted_tags, text},
};
use crate::calendar::Moment;

/// A patch that copies a document into itself doubles it with every operation.
const LARGEST_DATA: usize = 10_000_000;

fn row(resume: &Document) -> Value {
    let mut row = resume.row.clone();
    row["tags"] = json!(resume.tags);
    row
}

pub(super) fn show(resume: &Document) -> Value {
    let mut shown = row(resume);
    shown["data"] = Value::clone(&resume.content.body);
    shown["hasPassword"] = json!(false);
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
    let mut resume = show(store.resumes.get(text(&input, "id"))?);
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

pub(super) fn create(store: &mut Store, input: Value) -> Outcome {
    let slug = input["slug"]
        .as_str()
        .map(str::to_owned)
        .unwrap_or_else(|| {
            let base = Some(slugified(text(&input, "name")))
                .filter(|slug| !slug.is_empty())
                .unwrap_or("resume".into());
            let mut candidates =
                std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}-{number}")));
            candidates
                .find(|slug| !store.slugs.contains(slug))
                .unwrap_or_default()
        });
    if !store.slugs.insert(slug.clone()) {
        return Err(slug_taken());
    }
    let id = new_id();
    let row = json!({ "id": id, "name": input["name"], "slug": slug, "tags": [], "isPublic": false, "isLocked": false, "showDownloadButtons": true });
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

pub(super) fn update(store: &mut Store, mut input: Value) -> Outcome {
    let mut data = input.get_mut("data").map(Value::take);
    let mut issues = data.as_mut().map(resume_data::conform).unwrap_or_default();
    issues
        .iter_mut()
        .for_each(|issue| issue.path.insert(0, json!("data")));
    Fault::unless_valid(issues)?;
    let resume = store.resumes.get(text(&input, "id"))?;
    resume.check_unlocked(Kind::Resume)?;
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
    let resume = store.touch(Kind::Resume, text(&input, "id"))?;
    copy(
        &["name", "slug", "isPublic", "showDownloadButtons"],
        &input,
        &mut resume.row,
    );
    if input.get("tags").is_some() {
        resume.tags = items(&input, "tags").to_vec();
    }
    if let Some(data) = data {
        resume.content.body = Arc::new(data);
        resume.save_automatic_version(input["sessionId"].as_str());
    }
    Ok(show(resume))
}

pub(super) fn patch(store: &mut Store, input: Value) -> Outcome {
    let resume = store.resumes.get(text(&input, "id"))?;
    resume.check_unlocked(Kind::Resume)?;
    if text(&input, "expectedUpdatedAt")
        .parse::<Moment>()
        .is_ok_and(|expected| resume.row["updatedAt"] != expected.utc())
    {
        let conflict = Fault::new(
            409,
            "RESUME_VERSION_CONFLICT",
            "The resume has changed since it was read.",
        );
        return Err(conflict.with(json!({ "updatedAt": resume.row["updatedAt"] })));
    }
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
    let resume = store.touch(Kind::Resume, text(&input, "id"))?;
    resume.content.body = Arc::new(data);
    resume.save_version("ai", None);
    Ok(show(resume))
}
