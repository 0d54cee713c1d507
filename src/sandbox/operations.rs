//! Every operation of the stand-in: its routes, its input and what it runs. REST and MCP both use this table.

use std::sync::LazyLock;

use serde_json::Value;

use super::{
    Permission, applications, documents,
    fault::Outcome,
    letters,
    resume_data::TEMPLATES,
    resumes,
    shape::{
        ID, Key, Shape, TEXT, TRIMMED, UNBOUNDED, list, nullable, optional, required, text,
        trimmed, whole,
    },
    store::{self, Kind, Store},
    versions,
};

pub(super) struct Operation {
    /// Its path in the server's router, which MCP names and errors are made from.
    pub name: &'static str,
    /// Such as `GET /resumes/{id}`. The first decides the permission.
    pub routes: &'static [&'static str],
    pub input: Shape,
    pub run: fn(&mut Store, Value) -> Outcome,
}

impl Operation {
    pub fn permission(&self) -> Permission {
        match self.routes[0].split(' ').next() {
            Some("GET") => Permission::Read,
            Some("DELETE") => Permission::Delete,
            _ => Permission::Write,
        }
    }

    pub fn keys(&self) -> &[Key] {
        if let Shape::Object(keys) = &self.input {
            keys
        } else {
            &[]
        }
    }

    /// Whether `run` gives `{items, total}`.
    pub fn is_list(&self) -> bool {
        self.keys().iter().any(|key| key.name == "offset")
    }
}

pub(super) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    [
        resume_operations(),
        letter_operations(),
        version_operations(),
        document_operations(),
        application_operations(),
    ]
    .into_iter()
    .flatten()
    .collect()
});

fn operation<const N: usize>(
    name: &'static str,
    routes: &'static [&'static str],
    keys: [&[Key]; N],
    run: fn(&mut Store, Value) -> Outcome,
) -> Operation {
    Operation {
        name,
        routes,
        input: Shape::Object(keys.concat()),
        run,
    }
}

const FLAG: Shape = Shape::Flag;
const NAME: Shape = trimmed(1, UNBOUNDED);
const STAGES: Shape = Shape::OneOf(&[
    "saved",
    "applied",
    "screening",
    "interview",
    "offer",
    "closed",
]);

fn id(name: &'static str, about: &'static str) -> [Key; 1] {
    [required(name, ID).about(about)]
}

fn paging() -> [Key; 2] {
    [
        optional("limit", whole(1.0, 100.0)).about("How many records to return."),
        optional("offset", whole(0.0, f64::MAX)).about("How many records to skip."),
    ]
}

fn tag_filter() -> Key {
    optional("tags", list(TEXT)).about("Keep only records that carry all of these tags.")
}

fn all_optional(keys: &[Key]) -> Vec<Key> {
    keys.iter()
        .map(|key| Key {
            required: false,
            ..key.clone()
        })
        .collect()
}

fn resume_operations() -> Vec<Operation> {
    let resume = id("id", "The resume's id.");
    let naming = [
        required("name", NAME),
        optional("slug", NAME),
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
        required("operations", Shape::List(Box::new(step), 1)),
        optional("expectedUpdatedAt", Shape::Time)
            .about("Refuse the patch if the resume was saved at any other time."),
    ];
    let sort = optional(
        "sort",
        Shape::OneOf(&["lastUpdatedAt", "createdAt", "name"]),
    );
    vec![
        operation(
            "resume.list",
            &["GET /resumes"],
            [&[tag_filter(), sort], &paging()],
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
            [&resume, &all_optional(&naming), &content],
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
            [&resume, &[required("isLocked", FLAG)]],
            |store, input| documents::set_locked(store, Kind::Resume, &input),
        ),
        operation(
            "resume.delete",
            &["DELETE /resumes/{id}"],
            [&resume],
            |store, input| documents::trash(store, Kind::Resume, store::text(&input, "id")),
        ),
    ]
}

fn letter_operations() -> Vec<Operation> {
    let letter = id("id", "The letter's id.");
    let revision = [required("expectedRevision", whole(1.0, f64::MAX))
        .about("The revision that you last read.")];
    let fields = [
        required("name", trimmed(1, 100)),
        optional("content", text(0, 100_000)).about("The whole body, as HTML."),
        optional("recipient", text(0, 20_000)).about("A free-form address block, as HTML."),
        optional("recipientName", trimmed(0, 200)),
        optional("recipientCompany", trimmed(0, 200)),
        nullable("letterDate", Shape::Date),
        optional("template", Shape::OneOf(TEMPLATES)),
    ];
    let links = [optional("resumeId", ID), optional("applicationId", ID)];
    let relinks = [
        nullable("resumeId", ID),
        nullable("applicationId", ID),
        optional("senderLinked", FLAG),
        optional("designLinked", FLAG),
        optional("metadata", Shape::AnyObject),
        optional("sessionId", text(0, 64)),
    ];
    let search = optional("search", trimmed(0, 100)).about("Part of the letter's name.");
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

fn version_operations() -> Vec<Operation> {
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

fn document_operations() -> Vec<Operation> {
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
        ),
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

fn application_operations() -> Vec<Operation> {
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
            applications::add_note,
        ),
        operation(
            "applications.addInterview",
            &["POST /applications/{id}/interviews"],
            [&application, &interview],
            applications::add_interview,
        ),
        operation(
            "applications.updateInterview",
            &[
                "PATCH /applications/{id}/interviews/{entryId}",
                "PUT /applications/{id}/interviews/{entryId}",
            ],
            [&application, &entry, &all_optional(&interview)],
            applications::update_interview,
        ),
        operation(
            "applications.updateTimelineEntry",
            &[
                "PATCH /applications/{id}/timeline/{entryId}",
                "PUT /applications/{id}/timeline/{entryId}",
            ],
            [&application, &entry, &all_optional(&note)],
            applications::update_entry,
        ),
        operation(
            "applications.deleteTimelineEntry",
            &["DELETE /applications/{id}/timeline/{entryId}"],
            [&application, &entry],
            applications::delete_entry,
        ),
    ]
}
