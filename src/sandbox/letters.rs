//! Cover letters: revisions, sanitised HTML, and the style that they take from a resume.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock},
};

use serde_json::{Value, json};

use super::{
    Version,
    applications::letter_links,
    documents,
    fault::{Fault, Outcome},
    resume_data::BLANK,
    store::{Content, Document, Kind, Store, copy, fill, new_id, page, text},
};
use crate::calendar::Moment;

static SANITISER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut builder = ammonia::Builder::empty();
    builder
        .tags(
            "p br strong b em i u s strike ul ol li blockquote h1 h2 h3 h4 h5 h6 hr span mark a"
                .split(' ')
                .collect(),
        )
        .tag_attributes(HashMap::from([
            ("a", HashSet::from(["href", "title"])),
            ("ol", HashSet::from(["start"])),
        ]))
        .generic_attributes(HashSet::from(["style"]))
        .filter_style_properties(HashSet::from(["text-align", "color", "background-color"]))
        .url_schemes(HashSet::from(["http", "https", "mailto", "tel"]))
        .link_rel(None);
    builder
});

/// Takes the letter's own fields from `input`.
fn edit(body: &mut Value, input: &Value) {
    copy(
        &[
            "name",
            "recipientName",
            "recipientCompany",
            "letterDate",
            "greeting",
            "signOff",
        ],
        input,
        body,
    );
    for (key, html) in ["content", "recipient"]
        .into_iter()
        .filter_map(|key| Some((key, input[key].as_str()?)))
    {
        let clean = SANITISER.clean(html).to_string();
        body[key] = json!(
            clean
                .replace("<br>", "<br />")
                .replace("<hr>", "<hr />")
                .replace("&nbsp;", "\u{A0}")
        );
    }
}

/// A letter's content as a version or a record shows it.
pub(super) fn show_content(content: &Content) -> Value {
    let (mut body, source) = (
        Value::clone(&content.body),
        content.style.as_ref().unwrap_or(&BLANK),
    );
    let design = source["metadata"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !matches!(key.as_str(), "notes" | "layout"));
    body["style"] = Value::from_iter([
        ("basics", source["basics"].clone()),
        ("picture", source["picture"].clone()),
        (
            "metadata",
            design
                .map(|(key, value)| (key.clone(), value.clone()))
                .collect(),
        ),
        ("sectionId", json!("library-cover-letter")),
        ("itemId", json!("library-cover-letter-item")),
    ]);
    body
}

fn show_with(letter: &Document, content: &Content) -> Value {
    let mut shown = letter.row.clone();
    if let (Value::Object(shown), Value::Object(content)) = (&mut shown, show_content(content)) {
        shown.extend(content);
    }
    shown
}

/// The content with the sender and design that the linked resume has now.
pub(super) fn live_content(store: &Store, letter: &Document) -> Content {
    let mut content = letter.content.clone();
    if let Ok(resume) = store.resumes.get(text(&letter.row, "sourceResumeId")) {
        let mut style = resume.content.body.clone();
        for (link, keys) in [
            ("senderLinked", &["basics", "picture"][..]),
            ("designLinked", &["metadata"]),
        ] {
            if letter.row[link] != true {
                copy(
                    keys,
                    content.style.as_ref().unwrap_or(&BLANK),
                    Arc::make_mut(&mut style),
                );
            }
        }
        content.style = Some(style);
    }
    content
}

pub(super) fn read(store: &mut Store, input: Value) -> Outcome {
    Ok(show(store, store.letters.get(text(&input, "id"))?))
}

/// A letter as a read of it alone shows it.
pub(super) fn show(store: &Store, letter: &Document) -> Value {
    let mut shown = show_with(letter, &live_content(store, letter));
    if store.version >= Version::V6_1 {
        shown["aiUsage"] = Value::Null;
    }
    shown
}

pub(super) fn list(store: &mut Store, input: Value) -> Outcome {
    let search = text(&input, "search").to_lowercase();
    let links: Vec<_> = [
        ("resumeId", "sourceResumeId"),
        ("applicationId", "sourceApplicationId"),
    ]
    .into_iter()
    .filter_map(|(filter, key)| Some((key, input.get(filter)?)))
    .collect();
    let listed = |letter: &&Document| {
        letter.trashed_at.is_none()
            && links.iter().all(|(key, id)| letter.row[key] == **id)
            && (search.is_empty() || text(&letter.row, "name").to_lowercase().contains(&search))
    };
    Ok(page(
        store.letters.newest_first().filter(listed),
        &input,
        |letter| show_with(letter, &letter.content),
    ))
}

/// The data of the resume that `input` links, after checking both of its links.
fn linked_resume(store: &Store, input: &Value) -> Outcome<Option<Arc<Value>>> {
    input["applicationId"]
        .as_str()
        .map(|id| store.applications.get(id))
        .transpose()?;
    input["resumeId"]
        .as_str()
        .map(|id| Ok(store.resumes.get(id)?.content.body.clone()))
        .transpose()
}

fn relink(letter: &mut Document, input: &Value, resume: Option<Arc<Value>>) {
    if let Some(id) = input.get("resumeId") {
        letter.row["sourceResumeId"] = id.clone();
        (letter.row["senderLinked"], letter.row["designLinked"]) =
            (json!(resume.is_some()), json!(resume.is_some()));
        letter.content.style = resume.or(letter.content.style.take());
    }
    if let Some(id) = input.get("applicationId") {
        letter.row["sourceApplicationId"] = id.clone();
    }
    copy(
        &["name", "senderLinked", "designLinked"],
        input,
        &mut letter.row,
    );
    if input.get("template").is_some() || input.get("metadata").is_some() {
        let design = &mut Arc::make_mut(letter.content.style.get_or_insert_with(|| BLANK.clone()))
            ["metadata"];
        copy(
            &["template", "page", "design", "typography"],
            &input["metadata"],
            design,
        );
        copy(&["template"], input, design);
        letter.row["designLinked"] = json!(false);
    }
}

pub(super) fn create(store: &mut Store, input: Value) -> Outcome {
    let id = new_id();
    let resume = linked_resume(store, &input)?;
    letter_links::check_for_letter(store, &Value::Null, &input["applicationId"])?;
    let layout =
        input["layout"]
            .as_str()
            .unwrap_or(if text(&input, "recipient").trim().is_empty() {
                "structured"
            } else {
                "freeform"
            });
    let mut body = json!({ "name": "", "recipient": "", "content": "", "layout": layout, "recipientName": "", "recipientCompany": "", "letterDate": Moment::now().day() });
    if store.version >= Version::V6_1 {
        fill(
            &mut body,
            json!({ "greeting": null, "signOff": null, "aiOperationIds": [] }),
        );
    }
    if let Ok(application) = store.applications.get_mut(text(&input, "applicationId")) {
        (body["recipientName"], body["recipientCompany"]) = (
            json!(text(&application["contacts"][0], "name")),
            application["company"].clone(),
        );
        if store.version == Version::V6_0 && application["coverLetterId"].is_null() {
            application["coverLetterId"] = json!(id);
        }
    }
    edit(&mut body, &input);
    let row = json!({ "id": id, "name": "", "sourceResumeId": null, "sourceApplicationId": null, "senderLinked": false, "designLinked": false, "isLocked": false, "revision": 1 });
    let letter = store.letters.put(
        &id,
        Document::new(
            row,
            Vec::new(),
            Content {
                body: Arc::new(body),
                style: None,
            },
        ),
    );
    relink(letter, &input, resume);
    letter.save_version("created", None);
    letter_links::follow_letter(store, &id, &Value::Null, &input["applicationId"])?;
    Ok(show(store, store.letters.get(&id)?))
}

/// A lock is reported ahead of a stale revision.
fn check_writable(store: &Store, input: &Value) -> Outcome<()> {
    let letter = store.letters.get(text(input, "id"))?;
    letter.check_unlocked(Kind::Letter)?;
    (letter.row["revision"] == input["expectedRevision"])
        .then_some(())
        .ok_or_else(|| Fault::new(409, "CONFLICT", "The letter has changed since it was read."))
}

pub(super) fn update(store: &mut Store, input: Value) -> Outcome {
    check_writable(store, &input)?;
    let resume = linked_resume(store, &input)?;
    let id = text(&input, "id");
    let application_before = store.letters.get(id)?.row["sourceApplicationId"].clone();
    let application = input.get("applicationId").unwrap_or(&application_before);
    letter_links::check_for_letter(store, &application_before, application)?;
    letter_links::follow_letter(store, id, &application_before, application)?;
    let letter = store.touch(Kind::Letter, id)?;
    edit(Arc::make_mut(&mut letter.content.body), &input);
    relink(letter, &input, resume);
    letter.save_automatic_version(input["sessionId"].as_str());
    read(store, input)
}

pub(super) fn delete(store: &mut Store, input: Value) -> Outcome {
    check_writable(store, &input)?;
    documents::trash(store, Kind::Letter, text(&input, "id"))
}
