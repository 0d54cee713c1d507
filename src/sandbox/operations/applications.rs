//! The routes and inputs of applications.

use super::{NAME, Operation, all_optional, id, operation, paging, tag_filter};
use crate::sandbox::{
    applications::{self, timeline},
    shape::{Shape, TEXT, TRIMMED, list, nullable, optional, required, text, trimmed, whole},
};

const STAGES: Shape = Shape::OneOf(&[
    "saved",
    "applied",
    "screening",
    "interview",
    "offer",
    "closed",
]);

pub(super) fn application_operations() -> Vec<Operation> {
    let application = id("id", "The application's id.");
    let entry = id(
        "entryId",
        "The id of an entry in the application's activity.",
    );
    let contact = [
        required("name", NAME),
        optional("role", TRIMMED).or(""),
        optional("type", TRIMMED).or(""),
        optional("email", Shape::Email).or(""),
        optional("phone", TRIMMED).or(""),
    ];
    let mut fields = vec![
        required("company", NAME),
        required("role", NAME),
        optional("status", STAGES),
        optional("stageEnteredAt", Shape::Date).about("The day on which the new status began."),
        nullable(
            "closedReason",
            Shape::OneOf(&["not-selected", "withdrew", "accepted-other", "no-response"]),
        ),
        optional("tags", list(TEXT)).about("Replaces all tags."),
        optional("requirements", list(TEXT)).about("Replaces all requirements."),
        optional("contacts", list(Shape::Object(contact.into()))).about("Replaces all contacts."),
        nullable("sourceUrl", Shape::WebAddress),
        nullable("jobDescription", text(0, 20_000)),
        nullable("followUpAt", TEXT).about("An ISO date and time with Z or an offset."),
        nullable("postingSource", Shape::Any),
    ];
    fields.extend(
        ["location", "salary", "source", "followUpNote"].map(|name| nullable(name, TRIMMED)),
    );
    fields.extend(
        [
            "resumeId",
            "coverLetterId",
            "notes",
            "resumeFileUrl",
            "resumeFileName",
            "coverLetterUrl",
            "coverLetterName",
        ]
        .map(|name| nullable(name, TEXT)),
    );
    let interview = [
        required("at", Shape::Time).about("The start, with Z or an offset. It is stored in UTC."),
        required(
            "kind",
            Shape::OneOf(&["screening", "technical", "behavioral", "onsite", "other"]),
        ),
        optional("durationMinutes", whole(5.0, 1440.0)),
        optional("location", trimmed(0, 500)),
        optional("notes", trimmed(0, 5_000)),
    ];
    let note = [required("text", NAME), optional("date", Shape::Date)];
    vec![
        operation(
            "applications.list",
            &["GET /applications"],
            [&[optional("status", STAGES), tag_filter()], &paging()],
            applications::list,
        ),
        operation(
            "applications.stats",
            &["GET /applications/stats"],
            [],
            applications::stats,
        ),
        operation(
            "applications.tags",
            &["GET /applications/tags"],
            [],
            applications::tags,
        ),
        operation(
            "applications.create",
            &["POST /applications"],
            [&fields],
            applications::create,
        ),
        operation(
            "applications.getById",
            &["GET /applications/{id}"],
            [&application],
            applications::read,
        ),
        operation(
            "applications.update",
            &["PATCH /applications/{id}", "PUT /applications/{id}"],
            [&application, &all_optional(&fields)],
            applications::update,
        ),
        operation(
            "applications.delete",
            &["DELETE /applications/{id}"],
            [&application],
            applications::delete,
        ),
        operation(
            "applications.addNote",
            &["POST /applications/{id}/notes"],
            [&application, &note],
            timeline::add_note,
        ),
        operation(
            "applications.addInterview",
            &["POST /applications/{id}/interviews"],
            [&application, &interview],
            timeline::add_interview,
        ),
        operation(
            "applications.updateInterview",
            &[
                "PATCH /applications/{id}/interviews/{entryId}",
                "PUT /applications/{id}/interviews/{entryId}",
            ],
            [&application, &entry, &all_optional(&interview)],
            timeline::update_interview,
        ),
        operation(
            "applications.updateTimelineEntry",
            &[
                "PATCH /applications/{id}/timeline/{entryId}",
                "PUT /applications/{id}/timeline/{entryId}",
            ],
            [&application, &entry, &all_optional(&note)],
            timeline::update_entry,
        ),
        operation(
            "applications.deleteTimelineEntry",
            &["DELETE /applications/{id}/timeline/{entryId}"],
            [&application, &entry],
            timeline::delete_entry,
        ),
    ]
}
