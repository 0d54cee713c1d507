//! The routes and inputs of resumes.

use super::{FLAG, NAME, Operation, all_optional, id, operation, paging, since_6_1};
use crate::sandbox::{
    Version, documents, resumes,
    shape::{Shape, TEXT, UNBOUNDED, list, optional, required, text, trimmed},
    store::{self, Kind},
};

pub(super) fn resume_operations(version: Version) -> Vec<Operation> {
    let slug = match version {
        Version::V6_0 => NAME,
        Version::V6_1 => trimmed(1, resumes::LONGEST_SLUG),
    };
    let guard = since_6_1(version, [optional("expectedUpdatedAt", Shape::Time)]);
    let sharing = since_6_1(version, resumes::SHARING.map(|name| optional(name, FLAG)));
    let resume = id("id", "The resume's id.");
    let naming = [
        required("name", NAME),
        optional("slug", slug),
        required("tags", list(TEXT)),
    ];
    let content = [
        optional("data", Shape::AnyObject).about("Replaces the whole document."),
        optional("isPublic", FLAG),
        optional("showDownloadButtons", FLAG),
        optional("sessionId", text(0, 64)),
    ];
    let step = Shape::Object(vec![
        required(
            "op",
            Shape::OneOf(&["add", "remove", "replace", "move", "copy", "test"]),
        ),
        required("path", TEXT)
            .about("A JSON Pointer into the resume's data, such as /basics/headline."),
        optional("from", TEXT),
        optional("value", Shape::Any),
    ]);
    let patch = [
        required("operations", Shape::List(Box::new(step), 1..=UNBOUNDED)),
        optional("expectedUpdatedAt", Shape::Time)
            .about("Refuse the patch if the resume was saved at any other time."),
    ];
    let tags =
        optional("tags", list(TEXT)).about("Keep only resumes that carry all of these tags.");
    let sort = optional(
        "sort",
        Shape::OneOf(&["lastUpdatedAt", "createdAt", "name"]),
    );
    vec![
        operation(
            "resume.list",
            &["GET /resumes"],
            [&[tags, sort], &paging()],
            resumes::list,
        ),
        operation("resume.tags", &["GET /resumes/tags"], [], resumes::tags),
        operation(
            "resume.create",
            &["POST /resumes"],
            [
                &naming,
                &[optional("withSampleData", FLAG), optional("autoName", FLAG)],
            ],
            resumes::create,
        ),
        operation(
            "resume.getById",
            &["GET /resumes/{id}"],
            [&resume],
            resumes::read,
        ),
        operation(
            "resume.update",
            &["PUT /resumes/{id}", "PATCH /resumes/{id}/metadata"],
            [&resume, &all_optional(&naming), &content, &sharing, &guard],
            resumes::update,
        ),
        operation(
            "resume.patch",
            &["PATCH /resumes/{id}"],
            [&resume, &patch],
            resumes::patch,
        ),
        operation(
            "resume.setLocked",
            &["POST /resumes/{id}/lock"],
            [&resume, &[required("isLocked", FLAG)], &guard],
            resumes::set_locked,
        ),
        operation(
            "resume.delete",
            &["DELETE /resumes/{id}"],
            [&resume],
            |store, input| documents::trash(store, Kind::Resume, store::text(&input, "id")),
        ),
    ]
}
