//! Writes a resume or a letter that was read from an export as a fixture's one revision of it.

use std::collections::{HashMap, HashSet};

use crate::{
    calendar::Day,
    fixture::{
        edit::Editor,
        format::{Letter, Resume},
        slug,
        written::{Document, Edit, Revision, Written},
    },
    reactive_resume::{
        DocumentKind, editor,
        schema::{LETTERS, RESUMES},
    },
    record::{Record, Records, Value, Writable},
    yaml::FORMAT,
};

/// Each document's key in the fixture.
pub(super) struct Keys<'a> {
    exported: &'a Records,
    /// By the document's kind and name, since exports of one account may repeat an id.
    by_name: HashMap<(&'a str, &'a str), String>,
}

impl<'a> Keys<'a> {
    pub fn of(exported: &'a Records) -> Self {
        let mut by_name = HashMap::new();
        for list in [RESUMES, LETTERS] {
            let mut taken = HashSet::new();
            for document in exported.list(list) {
                let name = document.text("name");
                by_name.insert((document.kind().name(), name), slug(name, &mut taken));
            }
        }
        Self { exported, by_name }
    }

    fn of_document(&self, document: &Record) -> String {
        self.by_name[&(document.kind().name(), document.text("name"))].clone()
    }

    /// The key of the document that a link leads to, if that was exported too.
    pub fn linked(&self, record: &Record, link: &str) -> Option<String> {
        self.exported
            .linked(record, link)
            .map(|document| self.of_document(document))
    }
}

pub(super) fn resume(record: &Record, person: &str, day: Day, keys: &Keys) -> Resume {
    let mut revision = revision(record, day);
    if record.text("full_name") == person {
        revision.edit.remove("full_name");
    } else {
        revision.edit.set("full_name", record.text("full_name"));
    }
    Resume {
        key: keys.of_document(record),
        name: record.text("name").into(),
        tags: record.texts("tags").into_iter().map(String::from).collect(),
        revisions: vec![revision],
    }
}

pub(super) fn letter(record: &Record, day: Day, keys: &Keys) -> Letter {
    let mut revision = revision(record, day);
    // Left out, it would be the revision's date.
    if record.get("letter_date").is_none() {
        revision.edit.set("letter_date", "");
    }
    Letter {
        key: keys.of_document(record),
        name: record.text("name").into(),
        resume: keys.linked(record, "resume"),
        revisions: vec![revision],
    }
}

fn revision<D: Document>(record: &Record, day: Day) -> Revision<D> {
    let mut revision = Revision::on(day);
    let content = Record::new(&D::KIND.kinds().content).with_values_of(record);
    if let Some(edit) = edit_for(&content, D::KIND) {
        revision.edit = edit;
    }
    revision
}

/// The keys that give this record. `None` if a fixture cannot hold it at all.
fn edit_for(record: &Record, document: DocumentKind) -> Option<Edit> {
    let mut edit = Edit::of(record.kind());
    for (field, value) in record.own_values() {
        if field.writable != Writable::No
            && !follows_from_the_rest(record, field.name())
            && let Some(written) = written(value, document)
        {
            edit.set(field.name(), written);
        }
    }
    // Whatever `validate` would refuse is left out. The caller's diff names it.
    while let Some(key) = first_refused_key(&edit, document) {
        edit.remove(&key)?;
    }
    let mut required = record
        .kind()
        .fields
        .iter()
        .filter(|field| field.writable == Writable::Required);
    required
        .all(|field| edit.get(field.name()).is_some())
        .then_some(edit)
}

fn follows_from_the_rest(record: &Record, field: &str) -> bool {
    match field {
        // Version 6 may keep its guess at the dates beside a period's free text.
        "start" | "end" => record.get("period").is_some(),
        // A custom section's list is named after its type.
        "type" => record
            .own_values()
            .any(|(list, _)| list.is_list() && list.name == record.text("type")),
        _ => false,
    }
}

fn first_refused_key(edit: &Edit, document: DocumentKind) -> Option<String> {
    let mut faults = Vec::new();
    Editor {
        format: FORMAT,
        document,
        faults: &mut faults,
    }
    .apply(edit, &mut Record::new(&edit.kind), "");
    let (place, _) = faults.first()?;
    place.split('.').nth(1).map(String::from)
}

fn written(value: &Value, document: DocumentKind) -> Option<Written> {
    Some(match value {
        Value::Text(text) => Written::Text(text.to_string()),
        Value::RichText(rich) => match editor::to_markdown(rich.html(), document) {
            Some(markdown) => Written::Text(markdown),
            None => Written::Html(rich.html().into()),
        },
        Value::Number(number) => Written::Text(number.to_string()),
        Value::Day(day) => Written::Text(day.to_string()),
        Value::Flag(flag) => Written::Flag(*flag),
        Value::Record(record) => Written::Record(edit_for(record, document)?),
        Value::List(items) => Written::List(
            items
                .iter()
                .filter_map(|item| written(item, document))
                .collect(),
        ),
        Value::Moment(_) | Value::Link(_) | Value::Json(_) => return None,
    })
}
