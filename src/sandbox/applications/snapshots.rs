//! The versions of its documents that an application keeps when it is sent.

use serde_json::{Value, json};

use super::stages;
use crate::sandbox::{
    Version,
    fault::{Fault, Outcome},
    store::{Kind, Store, now, text},
    versions,
};

pub(super) fn pinned() -> Fault {
    Fault::bad_request("A document that has been submitted cannot be replaced.")
}

/// Checks that the documents which `input` links exist, and replace none that was submitted.
pub(super) fn check_links(store: &mut Store, application: &Value, input: &Value) -> Outcome<()> {
    for kind in [Kind::Resume, Kind::Letter] {
        let (link, snapshot) = kind.link_keys();
        let Some(id) = input.get(link) else { continue };
        if let Some(id) = id.as_str() {
            store.documents(kind).get(id)?;
        }
        if !application[snapshot].is_null() && *id != application[link] {
            return Err(pinned());
        }
    }
    Ok(())
}

/// 6.0 catches up on every write in a sent stage; 6.1 has only the first move into one.
fn are_due(store: &Store, application: &Value) -> bool {
    stages::is_sent(application)
        && (store.version == Version::V6_0 || application["submittedAt"].is_null())
}

/// 6.1 does not submit a document that is in Trash.
pub(super) fn check(store: &mut Store, application: &Value) -> Outcome<()> {
    if store.version < Version::V6_1 || !are_due(store, application) {
        return Ok(());
    }
    for kind in [Kind::Resume, Kind::Letter] {
        let (link, _) = kind.link_keys();
        if let Ok(document) = store.documents(kind).get(text(application, link))
            && document.trashed_at.is_some()
        {
            return Err(Fault::new(
                404,
                "NOT_FOUND",
                "A linked document is in Trash. Restore it before submitting.",
            ));
        }
    }
    Ok(())
}

pub(super) fn take(store: &mut Store, application: &mut Value) -> Outcome<()> {
    if !are_due(store, application) {
        return Ok(());
    }
    if store.version >= Version::V6_1 {
        application["submittedAt"] = now();
    }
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
