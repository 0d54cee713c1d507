//! The routes and inputs of cover letters.

use super::{FLAG, Operation, all_optional, id, operation, paging, since_6_1};
use crate::sandbox::{
    Version, letters,
    resume_data::TEMPLATES,
    shape::{ID, Shape, nullable, optional, required, text, trimmed, whole},
};

pub(super) fn letter_operations(version: Version) -> Vec<Operation> {
    let letter = id("id", "The letter's id.");
    let revision = [required("expectedRevision", whole(1.0, f64::MAX))
        .about("The revision that you last read.")];
    let mut fields = vec![
        required("name", trimmed(1, 100)),
        optional("content", text(0, 100_000)),
        optional("recipient", text(0, 20_000)),
        optional("recipientName", trimmed(0, 200)),
        optional("recipientCompany", trimmed(0, 200)),
        nullable("letterDate", Shape::Date),
        optional("template", Shape::OneOf(TEMPLATES)),
    ];
    fields.extend(since_6_1(
        version,
        [
            nullable("greeting", trimmed(0, 2_000)),
            nullable("signOff", trimmed(0, 2_000)),
        ],
    ));
    let links = [optional("resumeId", ID), optional("applicationId", ID)];
    let relinks = [
        nullable("resumeId", ID),
        nullable("applicationId", ID),
        optional("senderLinked", FLAG),
        optional("designLinked", FLAG),
        optional("metadata", Shape::AnyObject),
        optional("sessionId", text(0, 64)),
    ];
    let search = optional("search", trimmed(0, 100)).about("Filter by the letter's name.");
    let [limit, offset] = paging();
    vec![
        operation(
            "coverLetters.list",
            &["GET /cover-letters"],
            [&[search], &links, &[limit.or(20), offset]],
            letters::list,
        ),
        operation(
            "coverLetters.create",
            &["POST /cover-letters"],
            [
                &fields,
                &links,
                &[optional(
                    "layout",
                    Shape::OneOf(&["structured", "freeform"]),
                )],
            ],
            letters::create,
        ),
        operation(
            "coverLetters.getById",
            &["GET /cover-letters/{id}"],
            [&letter],
            letters::read,
        ),
        operation(
            "coverLetters.update",
            &["PATCH /cover-letters/{id}", "PUT /cover-letters/{id}"],
            [&letter, &revision, &all_optional(&fields), &relinks],
            letters::update,
        ),
        operation(
            "coverLetters.delete",
            &["DELETE /cover-letters/{id}"],
            [&letter, &revision],
            letters::delete,
        ),
    ]
}
