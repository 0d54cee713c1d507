//! A job application, with its contacts and its timeline.

use std::sync::Arc;

use strum::VariantNames;

use super::{
    ClosedReason, DocumentKinds, InterviewKind, LETTERS, RESUMES, Stage, fetched_kind, field, flag,
    kind as plain_kind, link, list_of, number, owning_application, text, word,
};
use crate::record::{Field, Kind, Label, Role, Type, WhenUnset};

/// The fields that are not read-only are those that its creation sends. Stages, links and the
/// timeline have writes of their own.
pub(super) fn kind(resume: &DocumentKinds, letter: &DocumentKinds) -> Arc<Kind> {
    let contact = vec![
        text("name"),
        text("role"),
        text("type"),
        text("email"),
        text("phone"),
    ];
    let stage = vec![word("stage", Stage::VARIANTS), field("date", Type::Day)];
    let note = vec![field("date", Type::Day), text("text")];
    let interview = vec![
        field("at", Type::Moment),
        word("kind", InterviewKind::VARIANTS),
        number("minutes").at("durationMinutes"),
        text("location"),
        text("notes"),
    ];
    let fields = vec![
        text("company").role(Role::ProperName),
        text("role"),
        word("stage", Stage::VARIANTS).at("status").read_only(),
        word("closed_reason", ClosedReason::VARIANTS).read_only(),
        text("tags").list(),
        nullable(text("location")),
        nullable(text("salary")),
        nullable(text("source")),
        nullable(text("url").at("sourceUrl")),
        nullable(text("description").at("jobDescription")),
        text("requirements").list(),
        nullable(field("follow_up", Type::Moment).at("followUpAt")),
        nullable(text("follow_up_note")),
        link("resume", RESUMES).at("resumeId").read_only(),
        link("letter", LETTERS).at("coverLetterId").read_only(),
        snapshot("resume", resume),
        snapshot("letter", letter),
        // The server has one list, `activity`, which `wire` sorts into these.
        list_of("stages", part("stage", stage, &["stage", "date"], 155))
            .at("timeline.stage")
            .read_only(),
        list_of(
            "interviews",
            part("interview", interview, &["kind", "at"], 280),
        )
        .unordered()
        .at("timeline.interview")
        .read_only(),
        list_of("contacts", part("contact", contact, &["name"], 220)),
        list_of("notes", part("note", note, &["date"], 190))
            .unordered()
            .at("timeline.note")
            .read_only(),
        field("other_activity", Type::Json)
            .list()
            .at("timeline.other")
            .read_only(),
        text("general_notes").at("notes").read_only(),
        flag("archived").read_only(),
        text("resume_file_url").read_only(),
        text("resume_file_name").read_only(),
        text("letter_file_url").at("coverLetterUrl").read_only(),
        text("letter_file_name").at("coverLetterName").read_only(),
        text("posting_file_url").read_only(),
        text("posting_file_name").read_only(),
        number("match_score").read_only(),
        field("posting_source", Type::Json).read_only(),
        field("ai_metadata", Type::Json).read_only(),
        text("id").read_only(),
        text("sent_resume_id").at("sentResumeVersionId").read_only(),
        text("sent_letter_id")
            .at("sentCoverLetterVersionId")
            .read_only(),
    ];
    Arc::new(Kind {
        label: label(&["company", "role"], " / "),
        ..fetched_kind("application", fields, "read_application", 1_320)
    })
}

fn nullable(field: Field) -> Field {
    field.when_unset(WhenUnset::Null)
}

fn snapshot(link: &str, document: &DocumentKinds) -> Field {
    let copy = field(&format!("sent_{link}"), Type::Record(document.sent.clone()));
    copy.at("").role(Role::SnapshotOf(link.into())).read_only()
}

/// A kind of record inside an application, from which a question can go back to it.
fn part(name: &str, mut fields: Vec<Field>, called_by: &[&str], frame_bytes: usize) -> Kind {
    fields.push(owning_application());
    Kind {
        label: label(called_by, " "),
        frame_bytes,
        ..plain_kind(name, fields)
    }
}

fn label(fields: &[&str], between: &'static str) -> Label {
    Label::Fields(fields.iter().map(|name| (*name).into()).collect(), between)
}
