//! The stand-in's tools. Names, arguments, result shapes and hints follow the server; the descriptions are ours.

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use super::{
    Permission, Version,
    operations::{OPERATIONS, Operation},
    server_version::PerVersion,
    shape::Shape,
};

pub(super) struct Entry {
    pub name: &'static str,
    pub operation: &'static Operation,
    /// How its errors begin: `Error <label>: …`.
    pub label: String,
    /// Whether it leaves the checks that a schema cannot show to the operation.
    pub is_direct: bool,
    /// Its arguments, which may be fewer than the operation's.
    pub input: Shape,
    /// What it passes to the operation beside them.
    pub preset: Value,
    hints: &'static str,
    description: &'static str,
}

/// A hand-written tool: name, operation, error label, hints (Destructive, Idempotent, Open-world), description.
const WRITTEN: &[[&str; 5]] = &[
    [
        "list_resumes",
        "resume.list",
        "listing resumes",
        "",
        "List resumes with their ids, names, tags and lock state, but not their content. Trash is left out. A full page gives a nextOffset.",
    ],
    [
        "read_resume",
        "resume.getById",
        "getting resume",
        "",
        "Read a resume's content as it is now. For what was submitted with an application, or saved earlier, read a version instead.",
    ],
    [
        "list_resume_tags",
        "resume.tags",
        "listing resume tags",
        "",
        "List every tag in use on resumes.",
    ],
    [
        "create_resume",
        "resume.create",
        "creating resume",
        "",
        "Create a blank resume and return its id.",
    ],
    [
        "apply_resume_patch",
        "resume.patch",
        "patching resume",
        "DO",
        "Edit parts of a resume with JSON Patch operations, all or none. Read it first. Paths start inside its data, as in /sections/skills/items/0/keywords/-. An item's period is printed from its dates, so change those.",
    ],
    [
        "update_resume",
        "resume.update",
        "updating resume",
        "DO",
        "Change a resume's name, slug, tags or visibility. Giving data replaces the whole document; to edit content, use apply_resume_patch.",
    ],
    [
        "lock_resume",
        "resume.setLocked",
        "locking resume",
        "I",
        "Lock a resume, so that it cannot be edited, restored or moved to Trash.",
    ],
    [
        "unlock_resume",
        "resume.setLocked",
        "unlocking resume",
        "I",
        "Unlock a resume. The user locked it for a reason, so ask before you do.",
    ],
    [
        "delete_resume",
        "resume.delete",
        "deleting resume",
        "DO",
        "Move a resume to Trash.",
    ],
    [
        "list_cover_letters",
        "coverLetters.list",
        "listing cover letters",
        "",
        "List cover letters with their current content and revision, and the total. To find an application's letter, use its coverLetterId.",
    ],
    [
        "read_cover_letter",
        "coverLetters.getById",
        "reading cover letter",
        "",
        "Read a cover letter as it is now, with its revision. For what was submitted, read a version instead.",
    ],
    [
        "create_cover_letter",
        "coverLetters.create",
        "creating cover letter",
        "",
        "Create a cover letter.",
    ],
    [
        "update_cover_letter",
        "coverLetters.update",
        "updating cover letter",
        "D",
        "Change a cover letter's fields; those left out are kept. It is refused if the letter has changed since the revision that you give.",
    ],
    [
        "delete_cover_letter",
        "coverLetters.delete",
        "deleting cover letter",
        "DO",
        "Move a cover letter to Trash.",
    ],
    [
        "list_applications",
        "applications.list",
        "listing applications",
        "",
        "List whole job applications, last edited first: contacts, requirements, linked documents, the ids of the submitted versions, and an activity of stages, notes and interviews (times in UTC). Filter by status or tags. If a page is full, ask for the next.",
    ],
    [
        "read_application",
        "applications.getById",
        "reading application",
        "",
        "Read one job application, as list_applications shows it.",
    ],
    [
        "list_application_tags",
        "applications.tags",
        "listing application tags",
        "",
        "List every tag in use on applications.",
    ],
    [
        "get_application_stats",
        "applications.stats",
        "getting application stats",
        "",
        "Count applications: in all, by stage and by source.",
    ],
    [
        "create_application",
        "applications.create",
        "creating application",
        "",
        "Create a job application and return its id. At applied or a later stage, its linked documents are snapshotted as submitted.",
    ],
    [
        "update_application",
        "applications.update",
        "updating application",
        "D",
        "Change an application's fields; those left out are kept. A list that you give replaces the stored one whole.",
    ],
    [
        "add_application_note",
        "applications.addNote",
        "adding application note",
        "",
        "Add a dated note to an application's activity.",
    ],
    [
        "add_application_interview",
        "applications.addInterview",
        "adding interview",
        "",
        "Add an interview to an application's activity. Its status does not change.",
    ],
    [
        "update_application_interview",
        "applications.updateInterview",
        "updating interview",
        "D",
        "Change an interview; fields left out are kept.",
    ],
    [
        "update_application_timeline_entry",
        "applications.updateTimelineEntry",
        "updating timeline entry",
        "D",
        "Change the date of a stage or note, or the text of a note.",
    ],
    [
        "delete_application_timeline_entry",
        "applications.deleteTimelineEntry",
        "deleting timeline entry",
        "D",
        "Remove an interview, a note or an earlier stage from an application's activity.",
    ],
    [
        "delete_application",
        "applications.delete",
        "deleting application",
        "DO",
        "Delete an application for good. Applications have no Trash.",
    ],
];

/// A tool that the server generates from an operation: name, operation, hints, description.
const GENERATED: &[[&str; 4]] = &[
    [
        "api_resume_list_versions",
        "resume.listVersions",
        "",
        "List a resume's versions, newest first. Kind named was saved by the user; kind sent was submitted with an application.",
    ],
    [
        "api_resume_get_version",
        "resume.getVersion",
        "",
        "Read one version of a resume. For the resume as submitted, give the application's resumeId and sentResumeVersionId.",
    ],
    [
        "api_resume_create_version",
        "resume.createVersion",
        "",
        "Save a resume's current content as a named version.",
    ],
    [
        "api_resume_restore_version",
        "resume.restoreVersion",
        "D",
        "Make a version the resume's current content. What it replaces is kept as a version.",
    ],
    [
        "api_resume_delete_version",
        "resume.deleteVersion",
        "D",
        "Delete a named version of a resume.",
    ],
    [
        "api_cover_letters_list_versions",
        "coverLetters.listVersions",
        "",
        "List a cover letter's versions, newest first. Kind named was saved by the user; kind sent was submitted with an application.",
    ],
    [
        "api_cover_letters_get_version",
        "coverLetters.getVersion",
        "",
        "Read one version of a cover letter. For the letter as submitted, give the application's coverLetterId and sentCoverLetterVersionId.",
    ],
    [
        "api_cover_letters_create_version",
        "coverLetters.createVersion",
        "",
        "Save a cover letter's current content as a named version.",
    ],
    [
        "api_cover_letters_restore_version",
        "coverLetters.restoreVersion",
        "D",
        "Make a version the cover letter's current content. What it replaces is kept as a version.",
    ],
    [
        "api_cover_letters_delete_version",
        "coverLetters.deleteVersion",
        "D",
        "Delete a named version of a cover letter.",
    ],
    [
        "api_documents_list",
        "documents.list",
        "",
        "List resumes and cover letters together, or those in Trash.",
    ],
    [
        "api_documents_counts",
        "documents.counts",
        "",
        "Count resumes, cover letters and documents in Trash.",
    ],
    [
        "api_documents_set_locked",
        "documents.setLocked",
        "D",
        "Lock or unlock a resume or a cover letter.",
    ],
    [
        "api_documents_trash",
        "documents.trash",
        "D",
        "Move a resume or a cover letter to Trash.",
    ],
    [
        "api_documents_restore",
        "documents.restore",
        "D",
        "Bring a resume or a cover letter back from Trash.",
    ],
    [
        "api_documents_purge",
        "documents.purge",
        "D",
        "Delete a document in Trash for good.",
    ],
];

/// The tools of application Trash, in the form of [`WRITTEN`]. The first takes the place of its namesake there.
const TRASH_IN_6_1: &[[&str; 5]] = &[
    [
        "delete_application",
        "applications.delete",
        "deleting application",
        "D",
        "Move an application to Trash. api_applications_list_trash and api_applications_restore bring it back; api_applications_purge, given the time listed in Trash, removes it for good.",
    ],
    [
        "bulk_delete_applications",
        "applications.bulkDelete",
        "",
        "D",
        "Move several applications to Trash, from where they can be restored.",
    ],
    [
        "api_applications_list_trash",
        "applications.listTrash",
        "applications.listTrash",
        "",
        "List the applications that are in Trash.",
    ],
    [
        "api_applications_trash",
        "applications.trash",
        "applications.trash",
        "DO",
        "Keep an application in Trash for 30 days, during which it can be restored.",
    ],
    [
        "api_applications_bulk_trash",
        "applications.bulkTrash",
        "applications.bulkTrash",
        "DO",
        "Put several applications in Trash.",
    ],
    [
        "api_applications_restore",
        "applications.restore",
        "applications.restore",
        "DO",
        "Bring an application back from Trash. Give the time that Trash lists for it; any other is refused.",
    ],
    [
        "api_applications_purge",
        "applications.purge",
        "applications.purge",
        "D",
        "Delete an application in Trash for good, unless it has been restored since it was listed. Its resume and letter stay.",
    ],
];

/// The hints that 6.1 sets differently.
const HINTS_IN_6_1: &[[&str; 2]] = &[
    ["lock_resume", "D"],
    ["unlock_resume", "D"],
    ["delete_cover_letter", "D"],
    ["api_resume_restore_version", "DO"],
    // On the server, listing Trash also purges what has expired.
    ["api_documents_list", "D"],
    ["api_documents_trash", "DO"],
    ["api_documents_restore", "DO"],
];

/// The hand-written tools that 6.1 passes straight to their operation.
const DIRECT_IN_6_1: &[&str] = &[
    "list_resume_tags",
    "read_cover_letter",
    "create_cover_letter",
    "update_cover_letter",
    "read_application",
    "list_application_tags",
    "get_application_stats",
    "add_application_note",
    "add_application_interview",
    "update_application_interview",
    "update_application_timeline_entry",
    "delete_application_timeline_entry",
    "bulk_delete_applications",
];

pub(super) static ENTRIES: PerVersion<Vec<Entry>> = PerVersion::new(entries);

pub(super) static TOOLS: PerVersion<Vec<Tool>> = PerVersion::new(|version| {
    ENTRIES
        .get(version)
        .iter()
        .map(|entry| entry.describe(version))
        .collect()
});

fn entries(version: Version) -> Vec<Entry> {
    let mut rows = WRITTEN.to_vec();
    for &[name, operation, hints, description] in GENERATED {
        rows.push([name, operation, operation, hints, description]);
    }
    if version >= Version::V6_1 {
        rows.retain(|[name, ..]| *name != "delete_application");
        rows.extend(TRASH_IN_6_1);
    }
    let mut entries = Vec::new();
    for row in rows {
        let mut entry = Entry::new(version, row);
        if version >= Version::V6_1 {
            entry.update_to_6_1();
        }
        entries.push(entry);
    }
    entries
}

impl Entry {
    fn new(
        version: Version,
        [name, operation, label, hints, description]: [&'static str; 5],
    ) -> Self {
        let operation = OPERATIONS
            .get(version)
            .iter()
            .find(|it| it.name == operation)
            .expect("each tool names an operation");
        let preset = if operation.name == "resume.setLocked" {
            json!({ "isLocked": name == "lock_resume" })
        } else {
            json!({})
        };
        let keys = operation
            .keys()
            .iter()
            // The two lock tools take only an id.
            .filter(|key| preset.get("isLocked").is_none() || key.name == "id")
            .cloned()
            .map(|key| match (name, key.name) {
                (_, "limit") => key.or(20),
                (_, "offset") => key.or(0),
                ("create_resume", "tags") => key.or(json!([])),
                (_, "followUpAt") => super::shape::nullable(key.name, Shape::Time).about(key.about),
                _ => key,
            });
        Self {
            name,
            operation,
            label: label.to_owned(),
            is_direct: name.starts_with("api_"),
            input: Shape::Object(keys.collect()),
            preset,
            hints,
            description,
        }
    }

    fn update_to_6_1(&mut self) {
        if let Some([_, hints]) = HINTS_IN_6_1.iter().find(|[name, _]| *name == self.name) {
            self.hints = hints;
        }
        if DIRECT_IN_6_1.contains(&self.name) {
            self.label = format!("calling {}", self.name);
            self.is_direct = true;
        }
    }

    pub fn is_generated(&self) -> bool {
        self.name.starts_with("api_")
    }

    fn describe(&self, version: Version) -> Tool {
        let object = |schema: Value| Arc::new(schema.as_object().cloned().unwrap_or_default());
        let mut input = self.input.schema();
        if !self.is_generated() {
            input["additionalProperties"] = json!(false);
        }
        let reads = self.operation.permission == Permission::Read && !self.hints.contains('D');
        let mut hints = ToolAnnotations::new()
            .read_only(reads)
            .idempotent(reads || self.hints.contains('I'))
            .destructive(self.hints.contains('D'))
            .open_world(self.hints.contains('O'));
        let title = self.name.trim_start_matches("api_").replace('_', " ");
        if version >= Version::V6_1 {
            hints.title = Some(title.clone());
        }
        let mut tool = Tool::new(self.name, self.description, object(input))
            .with_title(title)
            .with_annotations(hints);
        tool.output_schema = Some(object(json!({ "type": "object" })));
        tool
    }
}
