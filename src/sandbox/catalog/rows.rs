//! What is written down about each tool.
//!
//! A description is in our words, and says no more than the server's. Whatever it added would help a model here and
//! not there, and so make the questions easier than they are.

/// A hand-written tool: name, operation, error label, hints (Destructive, Idempotent, Open-world), description.
pub(super) const WRITTEN: &[[&str; 5]] = &[
    [
        "list_resumes",
        "resume.list",
        "listing resumes",
        "",
        "List resumes without their content: ids, names, slugs, tags, visibility, locks and times. This is where resume ids come from. It can filter by tags, and sort.",
    ],
    [
        "read_resume",
        "resume.getById",
        "getting resume",
        "",
        "Read all of a resume's data as JSON. Ids come from list_resumes, and resume://_meta/schema describes the structure. The structured result also has the record's own fields, such as updatedAt.",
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
        "Edit parts of a resume's data with JSON Patch operations. Read it first; resume://_meta/schema has the paths, such as /basics/headline or /sections/skills/items/-. An item's period is printed from its dates, so change those. Descriptions are HTML, and a new item needs a UUID and hidden: false. A locked resume cannot be patched; ask the user before you unlock it.",
    ],
    [
        "update_resume",
        "resume.update",
        "updating resume",
        "DO",
        "Change a resume's name, slug, tags, visibility or download settings, or replace all of its data. To edit content, prefer apply_resume_patch with expectedUpdatedAt. A locked resume cannot be updated; ask the user before you unlock it.",
    ],
    [
        "lock_resume",
        "resume.setLocked",
        "locking resume",
        "I",
        "Lock a resume, so that it cannot be edited or deleted until unlock_resume is called.",
    ],
    [
        "unlock_resume",
        "resume.setLocked",
        "unlocking resume",
        "I",
        "Unlock a resume, so that it can be edited and deleted again.",
    ],
    [
        "delete_resume",
        "resume.delete",
        "deleting resume",
        "DO",
        "Move a resume to Trash, where the user can restore it for 30 days. A locked one needs unlock_resume first.",
    ],
    [
        "list_cover_letters",
        "coverLetters.list",
        "listing cover letters",
        "",
        "List cover letters. This is where their ids come from. A letter is a document apart from any resume, and coverLetterId attaches it to an application.",
    ],
    [
        "read_cover_letter",
        "coverLetters.getById",
        "reading cover letter",
        "",
        "Read one cover letter. Ids come from list_cover_letters.",
    ],
    [
        "create_cover_letter",
        "coverLetters.create",
        "creating cover letter",
        "",
        "Create a cover letter. It may be linked to a resume or an application.",
    ],
    [
        "update_cover_letter",
        "coverLetters.update",
        "updating cover letter",
        "D",
        "Change a cover letter's name, recipient, content, template or links. Give its latest revision as expectedRevision; an older one is refused.",
    ],
    [
        "delete_cover_letter",
        "coverLetters.delete",
        "deleting cover letter",
        "DO",
        "Move a cover letter to Trash for 30 days. Give its latest revision as expectedRevision.",
    ],
    [
        "list_applications",
        "applications.list",
        "listing applications",
        "",
        "List job applications with their contacts, notes, document URLs and timelines. Start here before you read or change one.",
    ],
    [
        "read_application",
        "applications.getById",
        "reading application",
        "",
        "Read one whole job application, with its contacts, document URLs, follow-up and timeline.",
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
        "Count applications by stage and by source.",
    ],
    [
        "create_application",
        "applications.create",
        "creating application",
        "",
        "Create a job application. It needs a company and a role.",
    ],
    [
        "update_application",
        "applications.update",
        "updating application",
        "D",
        "Change an application's fields, stage or linked documents. What you give replaces what is stored, lists of contacts and tags too. When an application reaches applied, its linked resume is kept as a sent version.",
    ],
    [
        "add_application_note",
        "applications.addNote",
        "adding application note",
        "",
        "Add a note to an application's timeline.",
    ],
    [
        "add_application_interview",
        "applications.addInterview",
        "adding interview",
        "",
        "Add an interview to an application's timeline. delete_application_timeline_entry removes it.",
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
        "Change the date of a stage or note, or the text of a note. For an interview, use update_application_interview.",
    ],
    [
        "delete_application_timeline_entry",
        "applications.deleteTimelineEntry",
        "deleting timeline entry",
        "D",
        "Remove an interview, a note or an earlier stage from an application's timeline. The current stage cannot be removed.",
    ],
    [
        "delete_application",
        "applications.delete",
        "deleting application",
        "DO",
        "Delete a job application for good.",
    ],
];

/// A tool that the server generates from an operation: name, operation, hints, description.
pub(super) const GENERATED: &[[&str; 4]] = &[
    [
        "api_resume_list_versions",
        "resume.listVersions",
        "",
        "List a resume's history without the data, newest first: its creation, autosaves, named versions, restores and AI edits.",
    ],
    [
        "api_resume_get_version",
        "resume.getVersion",
        "",
        "Read one version of a resume with its data, to look at it before a restore.",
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
        "Write an earlier version's data back to the resume. The history is kept, and gains the restore.",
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
        "List a cover letter's history, newest first: editing sessions, named and sent versions, and restore points.",
    ],
    [
        "api_cover_letters_get_version",
        "coverLetters.getVersion",
        "",
        "Read one version of a cover letter, as it was at the time.",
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
pub(super) const TRASH_IN_6_1: &[[&str; 5]] = &[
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
pub(super) const HINTS_IN_6_1: &[[&str; 2]] = &[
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
pub(super) const DIRECT_IN_6_1: &[&str] = &[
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
