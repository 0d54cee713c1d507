//! The link between a letter and an application in 6.1, where each has at most one of the other.
//!
//! Both ends always agree, so a letter's `sourceApplicationId` is all that is needed to find its application. A write
//! sets its own end; the functions here check and change the other records.

use serde_json::{Value, json};

use super::{save, snapshots};
use crate::sandbox::{
    Version,
    fault::Outcome,
    store::{Kind, Store, text},
};

/// Checks that an application may exchange the letter `before` for `after`.
pub(super) fn check_for_application(store: &Store, before: &Value, after: &Value) -> Outcome<()> {
    if store.version < Version::V6_1 || before == after {
        return Ok(());
    }
    if let Some(id) = before.as_str() {
        store.letters.get(id)?.check_unlocked(Kind::Letter)?;
    }
    if let Some(id) = after.as_str() {
        let letter = store.letters.get(id)?;
        letter.check_unlocked(Kind::Letter)?;
        check_unpinned(store, &letter.row["sourceApplicationId"])?;
    }
    Ok(())
}

pub(super) fn follow_application(
    store: &mut Store,
    application_id: &str,
    before: &Value,
    after: &Value,
) -> Outcome<()> {
    if store.version < Version::V6_1 || before == after {
        return Ok(());
    }
    release_letter(store, before)?;
    if let Some(id) = after.as_str() {
        let letter = store.touch(Kind::Letter, id)?;
        let earlier_application = std::mem::replace(
            &mut letter.row["sourceApplicationId"],
            json!(application_id),
        );
        release_application(store, &earlier_application);
    }
    Ok(())
}

/// Checks that a letter may exchange the application `before` for `after`.
pub(in crate::sandbox) fn check_for_letter(
    store: &Store,
    before: &Value,
    after: &Value,
) -> Outcome<()> {
    if store.version < Version::V6_1 || before == after {
        return Ok(());
    }
    if let Some(id) = after.as_str() {
        let application = store.applications.get(id)?;
        if let Ok(displaced) = store.letters.get(text(application, "coverLetterId")) {
            displaced.check_unlocked(Kind::Letter)?;
        }
    }
    check_unpinned(store, before)?;
    check_unpinned(store, after)
}

pub(in crate::sandbox) fn follow_letter(
    store: &mut Store,
    letter_id: &str,
    before: &Value,
    after: &Value,
) -> Outcome<()> {
    if store.version < Version::V6_1 || before == after {
        return Ok(());
    }
    release_application(store, before);
    if let Some(id) = after.as_str() {
        let mut application = store.applications.remove(id)?;
        let displaced = std::mem::replace(&mut application["coverLetterId"], json!(letter_id));
        save(store, application);
        release_letter(store, &displaced)?;
    }
    Ok(())
}

/// An application that has submitted its letter keeps it, even in Trash.
fn check_unpinned(store: &Store, application_id: &Value) -> Outcome<()> {
    let id = application_id.as_str().unwrap_or_default();
    match store
        .applications
        .get(id)
        .or_else(|_| store.trashed_applications.get(id))
    {
        Ok(application) if !application["sentCoverLetterVersionId"].is_null() => {
            Err(snapshots::pinned())
        }
        _ => Ok(()),
    }
}

fn release_letter(store: &mut Store, letter_id: &Value) -> Outcome<()> {
    if let Some(id) = letter_id.as_str() {
        store.touch(Kind::Letter, id)?.row["sourceApplicationId"] = Value::Null;
    }
    Ok(())
}

fn release_application(store: &mut Store, application_id: &Value) {
    let id = application_id.as_str().unwrap_or_default();
    if let Ok(mut application) = store.applications.remove(id) {
        application["coverLetterId"] = Value::Null;
        save(store, application);
    } else if let Ok(application) = store.trashed_applications.get_mut(id) {
        application["coverLetterId"] = Value::Null;
    }
}
