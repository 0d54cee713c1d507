//! A suite from Reactive Resume's own JSON exports, with real people's addresses and numbers replaced.

mod applications;
mod documents;
mod export;
mod phones;
mod privacy;
mod questions;
mod visible;

use std::collections::HashSet;

use serde::Serialize;

use self::{export::Contents, privacy::Scrubber};
pub use self::{export::Export, privacy::Replacement};
use crate::{
    calendar::Moment,
    diagnostic::{Diagnostics, counted, shortened},
    files::FileError,
    fixture::{
        History, Location, Suite, SuiteFiles,
        format::{AccountFile, Person, QuestionsFile},
    },
    reactive_resume::{
        Listing,
        schema::{APPLICATIONS, LETTERS, RESUMES},
    },
    record::{Change, Record, Records, diff},
    yaml::{self, FORMAT},
};

/// A new suite, and how it differs from the exports.
#[derive(Debug)]
pub struct Imported {
    /// The account and the starter questions.
    pub files: SuiteFiles,
    /// The same, checked.
    pub suite: Suite,
    /// What was done to the exports on the way.
    pub notes: Notes,
}

/// All the ways in which a suite differs from its exports.
#[derive(Debug, Default, Serialize)]
pub struct Notes {
    /// Email addresses and phone numbers.
    pub replaced: Vec<Replacement>,
    /// What a fixture's rules made necessary.
    pub changed: Vec<String>,
    /// What a fixture cannot hold.
    pub not_carried: Vec<String>,
}

/// Why no suite was made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum ImportError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(
        "{file} is not an export of Reactive Resume 5.2 or 6: {cause}. Expected the JSON download of one resume (an object with `basics`, `sections` and `metadata`) or of a whole account (an object with `resumes`)"
    )]
    NotAnExport { file: String, cause: String },
    #[error("the exports hold no resume, letter or application; export an account that has some")]
    Empty,
    #[error("the exports hold something that a fixture cannot")]
    Invalid(Diagnostics),
}

/// Makes a suite that validates. It reads no file and writes none.
pub fn import(exports: Vec<Export>) -> Result<Imported, ImportError> {
    let mut notes = Notes::default();
    let mut contents = Contents::default();
    for export in exports {
        contents.add(export, &mut notes);
    }
    Scrubber::default().scrub(&mut contents, &mut notes);
    let owner = contents.owner.as_str().map(String::from);
    let exported =
        with_distinct_names(contents.into_listing(&mut notes), &mut notes).into_records();
    if exported.listed() == 0 {
        return Err(ImportError::Empty);
    }

    let file = account_file(&exported, owner);
    let comment = "Imported from Reactive Resume. Names and links are still the export's.";
    let account = yaml::write("account", comment, &file);
    let questions = questions::starters(&History::replay(file, &mut Vec::new()).account);
    let files = SuiteFiles {
        location: Location::Directory(".".into()),
        account,
        questions: yaml::write(
            "questions",
            "Starters; add your own.",
            &QuestionsFile {
                format: FORMAT,
                questions,
            },
        ),
    };
    let suite = Suite::check(&files).map_err(ImportError::Invalid)?;
    note_losses(suite.account(), &exported, &mut notes);
    Ok(Imported {
        files,
        suite,
        notes,
    })
}

/// A fixture tells records apart by name, where the server has ids.
fn with_distinct_names(mut listing: Listing, notes: &mut Notes) -> Listing {
    rename_repeats(&mut listing.resumes, "name", notes);
    rename_repeats(&mut listing.letters, "name", notes);
    rename_repeats(&mut listing.applications, "role", notes);
    listing
}

fn rename_repeats(records: &mut [Record], field: &str, notes: &mut Notes) {
    let mut taken = HashSet::new();
    for record in records {
        let label = record.label();
        let original = Some(record.text(field))
            .filter(|text| !text.is_empty())
            .unwrap_or("Untitled")
            .to_owned();
        record.set(field, &original);
        let mut number = 1;
        while !taken.insert(record.label()) {
            number += 1;
            record.set(field, &numbered(&original, number));
        }
        if record.label() != label {
            let kind = record.kind().name();
            notes.changed.push(format!(
                "{kind} {label:?} is now {:?}, since each needs a name of its own",
                record.label()
            ));
        }
    }
}

/// A long name gives up its end for the number, so that it stays within the server's limit.
fn numbered(name: &str, number: usize) -> String {
    const ALWAYS_FITS: usize = 55;
    let suffix = format!(" ({number})");
    let room = name.chars().count().saturating_sub(suffix.len());
    let kept: String = name.chars().take(room.max(ALWAYS_FITS)).collect();
    kept + &suffix
}

fn account_file(exported: &Records, owner: Option<String>) -> AccountFile {
    let full_names = exported
        .list(RESUMES)
        .iter()
        .map(|resume| resume.text("full_name"));
    let name = full_names
        .chain(owner.as_deref())
        .find(|name| !name.is_empty())
        .unwrap_or("Unnamed");
    let keys = documents::Keys::of(exported);
    let applications: Vec<_> = exported
        .list(APPLICATIONS)
        .iter()
        .map(|record| applications::written(record, &keys))
        .collect();
    // Every document must exist by the time that the first application is sent.
    let first_stage = applications
        .iter()
        .flat_map(|application| &application.stages)
        .map(|entry| entry.date)
        .min();
    let day = first_stage.unwrap_or_else(|| Moment::now().day());
    AccountFile {
        format: FORMAT,
        person: Person {
            name: name.into(),
            ..Person::default()
        },
        resumes: exported
            .list(RESUMES)
            .iter()
            .map(|resume| documents::resume(resume, name, day, &keys))
            .collect(),
        letters: exported
            .list(LETTERS)
            .iter()
            .map(|letter| documents::letter(letter, day, &keys))
            .collect(),
        applications,
    }
}

/// The diff says what was lost, so that nothing can be dropped unmentioned.
fn note_losses(fixture: &Records, exported: &Records, notes: &mut Notes) {
    let sent = fixture
        .all()
        .flat_map(Record::own_values)
        .filter(|(field, _)| field.is_snapshot())
        .count();
    if sent > 0 {
        let documents = counted(sent, "document");
        notes.not_carried.push(format!(
            "{documents} as submitted; each application sends today's instead"
        ));
    }
    if fixture
        .list(LETTERS)
        .iter()
        .any(|letter| letter.get("resume").is_none())
    {
        notes
            .not_carried
            .push("the sender and design of a letter that follows no resume".into());
    }
    if fixture.list(RESUMES).iter().any(has_picture) {
        notes
            .not_carried
            .push("the picture's file; only its address is kept".into());
    }
    let found = diff(&fixture.without_snapshots(), exported);
    for change in &found.changes {
        // A download of one resume has no slug.
        if change.after.is_some() || change.field() != "slug" {
            notes.not_carried.push(describe_loss(change));
        }
    }
    for field in found.unknown_fields {
        let what = if crate::reactive_resume::schema::is_listed(&field) {
            "a setting of 6.1 that a fixture cannot state"
        } else {
            "a field that this release does not know"
        };
        notes.not_carried.push(format!("{field}, {what}"));
    }
}

fn has_picture(resume: &Record) -> bool {
    resume
        .record("picture")
        .is_some_and(|picture| picture.get("url").is_some())
}

fn describe_loss(change: &Change) -> String {
    let [kept, exported] = change.texts().map(|text| {
        text.map_or("nothing".into(), |text| {
            format!("{:?}", shortened(&text, 60))
        })
    });
    format!(
        "{} {:?} {}: {exported} in the export, {kept} here",
        change.kind,
        change.record,
        change.field()
    )
}
