//! What resumes and letters have in common: one list, locks and Trash.

use serde_json::{Value, json};

use super::{
    Version,
    fault::{Fault, Outcome},
    store::{Document, Kind, Store, copy, page, text},
};
use crate::calendar::Moment;

impl Kind {
    pub fn named_in(input: &Value) -> Self {
        if input["type"] == "resume" {
            Self::Resume
        } else {
            Self::Letter
        }
    }

    /// An application's keys for its link and its snapshot.
    pub fn link_keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Resume => ("resumeId", "sentResumeVersionId"),
            Self::Letter => ("coverLetterId", "sentCoverLetterVersionId"),
        }
    }
}

fn all(store: &Store) -> impl Iterator<Item = (&'static str, &Document)> {
    store
        .resumes
        .newest_first()
        .map(|it| ("resume", it))
        .chain(store.letters.newest_first().map(|it| ("letter", it)))
}

pub(super) fn counts(store: &mut Store, _: Value) -> Outcome {
    let live = |wanted| {
        all(store)
            .filter(|(kind, document)| *kind == wanted && document.trashed_at.is_none())
            .count()
    };
    Ok(
        json!({ "resume": live("resume"), "letter": live("letter"), "trash": all(store).filter(|(_, document)| document.trashed_at.is_some()).count() }),
    )
}

pub(super) fn list(store: &mut Store, input: Value) -> Outcome {
    let mut documents: Vec<_> = all(store)
        .filter(|(_, document)| input["trashed"] == document.trashed_at.is_some())
        .collect();
    documents.sort_by_key(|(_, document)| std::cmp::Reverse(text(&document.row, "updatedAt")));
    Ok(page(documents.into_iter(), &input, |(kind, document)| {
        let mut row = json!({ "type": kind, "tags": document.tags, "trashedAt": document.trashed_at, "application": null });
        copy(
            &["id", "name", "isLocked", "createdAt", "updatedAt"],
            &document.row,
            &mut row,
        );
        if let Ok(application) = store
            .applications
            .get(text(&document.row, "sourceApplicationId"))
        {
            copy(
                &["id", "company", "role"],
                application,
                &mut row["application"],
            );
        }
        row
    }))
}

pub(super) fn set_locked(store: &mut Store, kind: Kind, input: &Value) -> Outcome {
    copy(
        &["isLocked"],
        input,
        &mut store.touch(kind, text(input, "id"))?.row,
    );
    Ok(Value::Null)
}

pub(super) fn trash(store: &mut Store, kind: Kind, id: &str) -> Outcome {
    store.documents(kind).get(id)?.check_unlocked(kind)?;
    store.touch(kind, id)?.trashed_at = Some(Moment::now().utc());
    Ok(Value::Null)
}

pub(super) fn restore(store: &mut Store, input: Value) -> Outcome {
    store
        .touch(Kind::named_in(&input), text(&input, "id"))?
        .trashed_at = None;
    Ok(Value::Null)
}

fn unlink(application: &mut Value, kind: Kind) {
    let (link, snapshot) = kind.link_keys();
    application[link] = Value::Null;
    application[snapshot] = Value::Null;
}

pub(super) fn purge(store: &mut Store, input: Value) -> Outcome {
    let (kind, id) = (Kind::named_in(&input), text(&input, "id"));
    if store.documents(kind).get(id)?.trashed_at.is_none() {
        return Err(Fault::bad_request(
            "Only a document in Trash can be deleted for good.",
        ));
    }
    let purged = store.documents(kind).remove(id)?;
    store.slugs.remove(text(&purged.row, "slug"));
    if kind == Kind::Letter && store.version >= Version::V6_1 {
        // The letter knows its one application, so the others need no look.
        let owner = text(&purged.row, "sourceApplicationId");
        let live = store.applications.get_mut(owner);
        if let Ok(application) = live.or_else(|_| store.trashed_applications.get_mut(owner)) {
            unlink(application, kind);
        }
        return Ok(Value::Null);
    }
    let (link, _) = kind.link_keys();
    for application in store
        .applications
        .all_mut()
        .chain(store.trashed_applications.all_mut())
    {
        if application[link] == id {
            unlink(application, kind);
        }
    }
    for letter in store
        .letters
        .all_mut()
        .filter(|letter| letter.row["sourceResumeId"] == id)
    {
        letter.row["sourceResumeId"] = Value::Null;
    }
    Ok(Value::Null)
}
