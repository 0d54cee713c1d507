//! Deleting applications: for good in 6.0, and by way of Trash in 6.1.

use serde_json::{Value, json};

use super::{Claim, save};
use crate::{
    calendar::Moment,
    sandbox::{
        Version,
        fault::{Fault, Outcome},
        store::{Store, copy, items, page, text, utc},
    },
};

const KEPT_FOR_MS: i64 = 30 * 24 * 3_600_000;

pub(in crate::sandbox) fn delete(store: &mut Store, input: Value) -> Outcome {
    delete_one(store, text(&input, "id"))?;
    Ok(Value::Null)
}

/// Ids that name no live application are passed over.
pub(in crate::sandbox) fn delete_many(store: &mut Store, input: Value) -> Outcome {
    let mut deleted = 0;
    for id in items(&input, "ids").iter().filter_map(Value::as_str) {
        if delete_one(store, id).is_ok() {
            deleted += 1;
        }
    }
    Ok(json!({ "deleted": deleted }))
}

fn delete_one(store: &mut Store, id: &str) -> Outcome<()> {
    let mut application = store.applications.remove(id)?;
    if store.version == Version::V6_0 {
        return Ok(());
    }
    let claim_before = Claim::of(store.version, &application);
    // The time tells one stay in Trash from the next, so it must be later than the restore between them.
    let at = Moment::now()
        .epoch_millis()
        .max(epoch_millis(&application["updatedAt"]) + 1);
    application["trashedAt"] = utc(at);
    application["updatedAt"] = utc(at);
    store
        .claims
        .replace(claim_before, Claim::of(store.version, &application));
    store.trashed_applications.put(id, application);
    Ok(())
}

pub(in crate::sandbox) fn list(store: &mut Store, input: Value) -> Outcome {
    Ok(page(store.trashed_applications.newest_first(), &input, row))
}

fn row(application: &Value) -> Value {
    let mut row = json!({});
    copy(
        &["id", "company", "role", "location", "status", "trashedAt"],
        application,
        &mut row,
    );
    row["expiresAt"] = utc(epoch_millis(&application["trashedAt"]) + KEPT_FOR_MS);
    row
}

pub(in crate::sandbox) fn restore(store: &mut Store, input: Value) -> Outcome {
    let mut application = listed(store, &input)?.clone();
    let claim_before = Claim::of(store.version, &application);
    application["trashedAt"] = Value::Null;
    let claim = Claim::of(store.version, &application);
    store.claims.check(&claim_before, &claim)?;
    store.claims.replace(claim_before, claim);
    store.trashed_applications.remove(text(&input, "id"))?;
    save(store, application);
    Ok(Value::Null)
}

pub(in crate::sandbox) fn purge(store: &mut Store, input: Value) -> Outcome {
    listed(store, &input)?;
    let application = store.trashed_applications.remove(text(&input, "id"))?;
    forget(store, &application);
    Ok(Value::Null)
}

pub(in crate::sandbox) fn empty(store: &mut Store, _: Value) -> Outcome {
    let trash = std::mem::take(&mut store.trashed_applications);
    for application in trash.newest_first() {
        forget(store, application);
    }
    Ok(json!({ "deleted": trash.newest_first().count() }))
}

/// Frees what a purged application held.
fn forget(store: &mut Store, application: &Value) {
    store
        .claims
        .replace(Claim::of(store.version, application), Claim::default());
    // The server's database clears this link by itself, so the revision stays.
    if let Ok(letter) = store.letters.get_mut(text(application, "coverLetterId")) {
        letter.row["sourceApplicationId"] = Value::Null;
    }
}

/// The application that `input` names, if it is in Trash since the time that `input` gives.
fn listed<'a>(store: &'a Store, input: &Value) -> Outcome<&'a Value> {
    let id = text(input, "id");
    let application = store
        .trashed_applications
        .get(id)
        .or_else(|_| store.applications.get(id))?;
    if application["trashedAt"] != utc(epoch_millis(&input["trashedAt"])) {
        return Err(Fault::new(
            409,
            "CONFLICT",
            "The application was not moved to Trash at that time.",
        ));
    }
    Ok(application)
}

fn epoch_millis(time: &Value) -> i64 {
    time.as_str()
        .and_then(|time| time.parse().ok())
        .map_or(0, Moment::epoch_millis)
}
