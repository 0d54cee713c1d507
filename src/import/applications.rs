//! Writes an application that was read from an export as a fixture's. What a fixture's rules refuse,
//! such as a tag given twice, is left out; the caller's diff names it.

use std::collections::HashSet;

use validator::Validate;

use super::documents::Keys;
use crate::{
    calendar::Moment,
    fixture::format::{Application, Contact, Interview, Note, StageEntry},
    reactive_resume::{
        limits,
        schema::{InterviewKind, Stage},
    },
    record::{Record, Value},
};

pub(super) fn written(record: &Record, keys: &Keys) -> Application {
    let stages = stages(record);
    let is_closed = stages
        .last()
        .is_some_and(|last| last.stage == Stage::Closed);
    Application {
        key: None,
        company: record.text("company").into(),
        role: record.text("role").into(),
        tags: distinct_texts(record, "tags"),
        resume: keys.linked(record, "resume"),
        letter: keys.linked(record, "letter"),
        location: text(record, "location"),
        salary: text(record, "salary"),
        source: text(record, "source"),
        url: text(record, "url").filter(|url| limits::web_address(url).is_ok()),
        // A replaced address may have made it longer.
        description: text(record, "description")
            .filter(|text| limits::fits::<20_000>(text).is_ok()),
        requirements: distinct_texts(record, "requirements"),
        stages,
        closed_reason: record
            .text("closed_reason")
            .parse()
            .ok()
            .filter(|_| is_closed),
        follow_up: record.moment("follow_up"),
        follow_up_note: text(record, "follow_up_note"),
        contacts: contacts(record),
        interviews: interviews(record),
        notes: notes(record),
    }
}

fn text(record: &Record, field: &str) -> Option<String> {
    record.get(field).and_then(Value::as_text).map(String::from)
}

fn distinct_texts(record: &Record, field: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    record
        .texts(field)
        .into_iter()
        .filter(|text| seen.insert(*text))
        .map(String::from)
        .collect()
}

/// A history in which each entry is a move, and which ends at the current stage.
fn stages(record: &Record) -> Vec<StageEntry> {
    let mut entries = Vec::new();
    for entry in record.records("stages") {
        if let (Ok(stage), Some(date)) = (entry.text("stage").parse(), entry.day("date")) {
            entries.push(StageEntry { stage, date });
        }
    }
    entries.push(StageEntry {
        // A stage that we have no word for.
        stage: record.text("stage").parse().unwrap_or(Stage::Closed),
        date: entries
            .last()
            .map_or_else(|| Moment::now().day(), |last| last.date),
    });
    entries.dedup_by_key(|entry| entry.stage);
    entries
}

fn contacts(record: &Record) -> Vec<Contact> {
    let mut contacts = Vec::new();
    let mut seen = HashSet::new();
    for stored in record.records("contacts") {
        let contact = Contact {
            name: stored.text("name").into(),
            role: text(stored, "role"),
            kind: text(stored, "type"),
            email: text(stored, "email"),
            phone: text(stored, "phone"),
        };
        if contact.validate().is_ok() && seen.insert((stored.text("name"), stored.text("email"))) {
            contacts.push(contact);
        }
    }
    contacts
}

fn interviews(record: &Record) -> Vec<Interview> {
    let mut interviews = Vec::new();
    let mut seen = HashSet::new();
    for stored in record.records("interviews") {
        let Some(at) = stored.moment("at") else {
            continue;
        };
        let minutes = match stored.get("minutes") {
            Some(Value::Number(minutes)) => u32::try_from(*minutes).ok(),
            _ => None,
        };
        let interview = Interview {
            at,
            kind: stored.text("kind").parse().unwrap_or(InterviewKind::Other),
            minutes,
            location: text(stored, "location"),
            notes: text(stored, "notes"),
        };
        if interview.validate().is_ok() && seen.insert(at) {
            interviews.push(interview);
        }
    }
    interviews
}

fn notes(record: &Record) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut seen = HashSet::new();
    for stored in record.records("notes") {
        if let (Some(date), Some(text)) = (stored.day("date"), text(stored, "text"))
            && seen.insert((date, text.clone()))
        {
            notes.push(Note { date, text });
        }
    }
    notes
}
