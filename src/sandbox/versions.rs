//! The version history that resumes and letters share.

use serde_json::{Value, json};

use super::{
    fault::{Fault, Outcome},
    letters, resumes,
    store::{Content, Document, Kind, SavedVersion, Store, copy, new_id, page, text},
};
use crate::calendar::Moment;

const AUTOMATIC_GAP_MS: i64 = 120_000;

impl Document {
    pub fn save_version(&mut self, kind: &'static str, name: Option<&str>) -> &mut SavedVersion {
        let version = SavedVersion {
            id: new_id(),
            kind,
            name: name.map(str::to_owned),
            created_at: Moment::now(),
            session: None,
            content: self.content.clone(),
        };
        self.versions.push_mut(version)
    }

    /// At most one every two minutes; an editing session gets one at once, and then overwrites it.
    pub fn save_automatic_version(&mut self, session: Option<&str>) {
        let due = |version: &SavedVersion| {
            Moment::now().epoch_millis() - version.created_at.epoch_millis() >= AUTOMATIC_GAP_MS
        };
        match (
            session,
            self.versions
                .iter()
                .position(|version| session.is_some() && version.session.as_deref() == session),
        ) {
            (_, Some(own)) if due(&self.versions[own]) => drop(self.versions.remove(own)),
            (Some(_), None) => {}
            (None, _) if self.versions.last().is_none_or(due) => {}
            _ => return,
        }
        self.save_version("auto", None).session = session.map(str::to_owned);
    }

    fn version(&self, input: &Value) -> Outcome<&SavedVersion> {
        self.versions
            .iter()
            .find(|version| input["versionId"] == version.id.as_str())
            .ok_or_else(Fault::not_found)
    }
}

fn row(version: &SavedVersion) -> Value {
    json!({ "id": version.id, "kind": version.kind, "name": version.name, "createdAt": version.created_at.utc() })
}

fn document_id(kind: Kind, input: &Value) -> &str {
    text(
        input,
        if kind == Kind::Resume {
            "resumeId"
        } else {
            "id"
        },
    )
}

/// Saves what a reader of the document would see now, and returns the version's row.
pub(super) fn freeze(
    store: &mut Store,
    kind: Kind,
    id: &str,
    version_kind: &'static str,
    name: Option<&str>,
) -> Outcome {
    let content = match kind {
        Kind::Resume => store.resumes.get(id)?.content.clone(),
        Kind::Letter => letters::live_content(store, store.letters.get(id)?),
    };
    let version = store
        .documents(kind)
        .get_mut(id)?
        .save_version(version_kind, name);
    version.content = content;
    Ok(row(version))
}

pub(super) fn list(store: &mut Store, kind: Kind, input: Value) -> Outcome {
    Ok(page(
        store
            .documents(kind)
            .get(document_id(kind, &input))?
            .versions
            .iter()
            .rev(),
        &input,
        row,
    ))
}

pub(super) fn create(store: &mut Store, kind: Kind, input: Value) -> Outcome {
    freeze(
        store,
        kind,
        document_id(kind, &input),
        "named",
        input["name"].as_str(),
    )
}

pub(super) fn read(store: &mut Store, kind: Kind, input: Value) -> Outcome {
    let version = store
        .documents(kind)
        .get(document_id(kind, &input))?
        .version(&input)?;
    Ok(show(kind, version))
}

/// A version with its content.
pub(super) fn show(kind: Kind, version: &SavedVersion) -> Value {
    let mut shown = row(version);
    shown["data"] = if kind == Kind::Resume {
        Value::clone(&version.content.body)
    } else {
        letters::show_content(&version.content)
    };
    shown
}

pub(super) fn restore(store: &mut Store, kind: Kind, input: Value) -> Outcome {
    let id = document_id(kind, &input);
    let document = store.documents(kind).get(id)?;
    let content: Content = document.version(&input)?.content.clone();
    document.check_unlocked(kind)?;
    freeze(store, kind, id, "before-restore", None)?;
    let server_version = store.version;
    let document = store.touch(kind, id)?;
    document.content = content;
    document.save_version("restored", None);
    if kind == Kind::Resume {
        return Ok(resumes::show(server_version, document));
    }
    copy(&["name"], &document.content.body, &mut document.row);
    letters::read(store, input)
}

pub(super) fn delete(store: &mut Store, kind: Kind, input: Value) -> Outcome {
    let document = store.documents(kind).get_mut(document_id(kind, &input))?;
    if document.version(&input)?.kind != "named" {
        return Err(Fault::not_found());
    }
    document
        .versions
        .retain(|version| input["versionId"] != version.id.as_str());
    Ok(Value::Null)
}
