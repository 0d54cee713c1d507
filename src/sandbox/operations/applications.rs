//! The routes and inputs of applications.

use super::{FLAG, NAME, Operation, all_optional, id, operation, paging, since_6_1};
use crate::sandbox::{
    Permission, Version,
    applications::{self, stages, timeline, trash},
    shape::{
        ID, Key, Shape, TEXT, TRIMMED, list, nullable, optional, required, text, trimmed, whole,
    },
};

const STAGES: Shape = Shape::OneOf(stages::STAGES);

fn closed_reasons(version: Version) -> Shape {
    match version {
        Version::V6_0 => {
            Shape::OneOf(&["not-selected", "withdrew", "accepted-other", "no-response"])
        }
        Version::V6_1 => Shape::OneOf(&[
            "accepted",
            "not-selected",
            "withdrew",
            "accepted-other",
            "no-response",
        ]),
    }
}

fn interview_keys(version: Version) -> Vec<Key> {
    let mut keys = vec![
        required("at", Shape::Time).about("The start, with Z or an offset."),
        required(
            "kind",
            Shape::OneOf(&["screening", "technical", "behavioral", "onsite", "other"]),
        ),
        optional("durationMinutes", whole(5.0, 1440.0)),
        optional("location", trimmed(0, 500)),
        optional("notes", trimmed(0, 5_000)),
    ];
    let participant = Shape::Object(vec![
        required("name", trimmed(1, 200)),
        optional("role", trimmed(0, 200)).or(""),
        optional("profileUrl", Shape::WebAddress),
    ]);
    let audiences = Shape::OneOf(&[
        "recruiter",
        "hiring-manager",
        "practitioner",
        "panel",
        "other",
    ]);
    keys.extend(since_6_1(
        version,
        [
            optional("participants", Shape::List(Box::new(participant), 0..=20)),
            optional("audience", audiences),
            optional("timezone", trimmed(1, 100)),
        ],
    ));
    keys
}

pub(super) fn application_operations(version: Version) -> Vec<Operation> {
    let application = id("id", "The application's id.");
    let entry = id(
        "entryId",
        "The id of an entry in the application's timeline.",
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
        optional("stageEnteredAt", Shape::Date),
        nullable("closedReason", closed_reasons(version)),
        optional("tags", list(TEXT)),
        optional("requirements", list(TEXT)),
        optional("contacts", list(Shape::Object(contact.into()))),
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
    let lane = since_6_1(version, [optional("laneId", ID)]);
    fields.extend(since_6_1(
        version,
        [
            optional("followUpDateOnly", FLAG),
            nullable("postingFileUrl", TEXT),
            nullable("postingFileName", TEXT),
        ],
    ));
    let chosen_id = since_6_1(
        version,
        [optional("newId", Shape::Uuid)
            .about("An id of your choice, which makes the request safe to repeat.")],
    );
    let interview = interview_keys(version);
    let note = [required("text", NAME), optional("date", Shape::Date)];
    vec![
        operation(
            "applications.list",
            &["GET /applications"],
            [
                &[optional("status", STAGES), optional("tags", list(TEXT))],
                &lane,
                &paging(),
            ],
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
            [&fields, &lane, &chosen_id],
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
            [&application, &all_optional(&fields), &lane],
            applications::update,
        ),
        operation(
            "applications.delete",
            &["DELETE /applications/{id}"],
            [&application],
            trash::delete,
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

pub(super) fn application_trash_operations(version: Version) -> Vec<Operation> {
    if version < Version::V6_1 {
        return Vec::new();
    }
    let application = id("id", "The application's id.");
    let several = [required("ids", Shape::List(Box::new(TEXT), 1..=200))];
    let since = [required("trashedAt", Shape::Time)];
    let [limit, offset] = paging();
    vec![
        operation(
            "applications.listTrash",
            &["GET /applications/trash"],
            [&[limit.or(100), offset]],
            trash::list,
        ),
        operation(
            "applications.trash",
            &["POST /applications/{id}/trash"],
            [&application],
            trash::delete,
        )
        .needing(Permission::Delete),
        operation(
            "applications.bulkTrash",
            &["POST /applications/trash"],
            [&several],
            trash::delete_many,
        )
        .needing(Permission::Delete),
        operation(
            "applications.bulkDelete",
            &["POST /applications/bulk-delete"],
            [&several],
            trash::delete_many,
        )
        .needing(Permission::Delete),
        operation(
            "applications.restore",
            &["POST /applications/{id}/restore"],
            [&application, &since],
            trash::restore,
        ),
        operation(
            "applications.purge",
            &["DELETE /applications/{id}/trash"],
            [&application, &since],
            trash::purge,
        ),
        operation(
            "applications.emptyTrash",
            &["DELETE /applications/trash"],
            [],
            trash::empty,
        ),
    ]
}
