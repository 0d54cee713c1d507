//! The routes and inputs that resumes and letters share: versions, locks and Trash.

use super::{FLAG, Operation, id, operation, paging};
use crate::sandbox::{
    Permission, Version, documents,
    shape::{ID, Shape, optional, required, trimmed},
    store::{self, Kind},
    versions,
};

pub(super) fn version_operations() -> Vec<Operation> {
    macro_rules! for_kind {
        ($router:literal, $base:literal, $kind:expr, $document:expr, $longest_name:literal) => {{
            let (document, version) = ($document, id("versionId", "The version's id."));
            [
                operation(
                    concat!($router, ".listVersions"),
                    &[concat!("GET ", $base)],
                    [&document, &paging()],
                    |store, input| versions::list(store, $kind, input),
                ),
                operation(
                    concat!($router, ".createVersion"),
                    &[concat!("POST ", $base)],
                    [&document, &[required("name", trimmed(1, $longest_name))]],
                    |store, input| versions::create(store, $kind, input),
                ),
                operation(
                    concat!($router, ".getVersion"),
                    &[concat!("GET ", $base, "/{versionId}")],
                    [&document, &version],
                    |store, input| versions::read(store, $kind, input),
                ),
                operation(
                    concat!($router, ".restoreVersion"),
                    &[concat!("POST ", $base, "/{versionId}/restore")],
                    [&document, &version],
                    |store, input| versions::restore(store, $kind, input),
                ),
                operation(
                    concat!($router, ".deleteVersion"),
                    &[concat!("DELETE ", $base, "/{versionId}")],
                    [&document, &version],
                    |store, input| versions::delete(store, $kind, input),
                ),
            ]
        }};
    }
    let of_resumes = for_kind!(
        "resume",
        "/resumes/{resumeId}/versions",
        Kind::Resume,
        id("resumeId", "The resume's id."),
        80
    );
    let of_letters = for_kind!(
        "coverLetters",
        "/cover-letters/{id}/versions",
        Kind::Letter,
        id("id", "The letter's id."),
        100
    );
    of_resumes.into_iter().chain(of_letters).collect()
}

pub(super) fn document_operations(version: Version) -> Vec<Operation> {
    let trash_permission = match version {
        Version::V6_0 => Permission::Write,
        Version::V6_1 => Permission::Delete,
    };
    let document = [
        required("type", Shape::OneOf(&["resume", "letter"])),
        required("id", ID).about("The document's id."),
    ];
    vec![
        operation(
            "documents.counts",
            &["GET /documents/counts"],
            [],
            documents::counts,
        ),
        operation(
            "documents.list",
            &["GET /documents"],
            [&[optional("trashed", FLAG).or(false)], &paging()],
            documents::list,
        ),
        operation(
            "documents.setLocked",
            &["POST /documents/lock"],
            [&document, &[required("isLocked", FLAG)]],
            |store, input| documents::set_locked(store, Kind::named_in(&input), &input),
        ),
        operation(
            "documents.trash",
            &["POST /documents/trash", "PUT /documents/{type}/{id}/trash"],
            [&document],
            |store, input| {
                documents::trash(store, Kind::named_in(&input), store::text(&input, "id"))
            },
        )
        .needing(trash_permission),
        operation(
            "documents.restore",
            &["POST /documents/restore"],
            [&document],
            documents::restore,
        ),
        operation(
            "documents.deleteFromTrash",
            &["DELETE /documents/{type}/{id}/trash"],
            [&document],
            documents::restore,
        ),
        operation(
            "documents.purge",
            &["DELETE /documents/{type}/{id}", "POST /documents/purge"],
            [&document],
            documents::purge,
        ),
    ]
}
