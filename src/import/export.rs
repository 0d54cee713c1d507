//! Recognising the server's exports, and taking their records out of them.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{ImportError, Notes};
use crate::{
    diagnostic::{counted, listed},
    files,
    reactive_resume::{
        Listing,
        schema::Trash,
        stored::{self, Form, Stored},
    },
    record::Record,
};

const LARGEST_EXPORT_MIB: u64 = 256;
/// The keys of an account's export that are not something left behind.
const USED_KEYS: [&str; 5] = [
    "exportedAt",
    "user",
    "resumes",
    "coverLetters",
    "applications",
];

/// One file that the server exported, in the shape of a whole account's.
#[derive(Debug)]
pub struct Export(Json);

impl Export {
    /// Reads a file. A resume that has no name in it is named after the file.
    pub fn read(path: &Path) -> Result<Self, ImportError> {
        let bytes = files::read_bytes(path, LARGEST_EXPORT_MIB)?;
        let file = path.display().to_string();
        if bytes.starts_with(b"PK\x03\x04") {
            let cause = "it is a ZIP archive; if it is an account's, unpack it and name the JSON files in it".into();
            return Err(ImportError::NotAnExport { file, cause });
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let text = files::decode(path, &bytes, encoding_rs::UTF_8).map_err(|error| error.cause());
        text.and_then(|text| Self::parse(&text, &name))
            .map_err(|cause| ImportError::NotAnExport { file, cause })
    }

    /// `name` is for a resume that has none. An error says why the text is no export.
    pub fn parse(text: &str, name: &str) -> Result<Self, String> {
        let mut json: Json =
            serde_json::from_str(text).map_err(|error| format!("it is not JSON ({error})"))?;
        if is_resume_data(&json) {
            json = json!({ "name": name, "data": json });
        }
        if is_resume_data(&json["data"]) {
            json = json!({ "resumes": [json] });
        } else if json["content"].is_string()
            && json["recipient"].is_string()
            && json["name"].is_string()
        {
            json = json!({ "resumes": [], "coverLetters": [json] });
        }
        let Some(resumes) = json["resumes"].as_array() else {
            return Err(what_it_is(&json));
        };
        if let Some(index) = resumes
            .iter()
            .position(|resume| !is_resume_data(&resume["data"]))
        {
            return Err(format!(
                "resume {} in it has no `data` of that version",
                index + 1
            ));
        }
        for list in ["coverLetters", "applications"] {
            let is_list_of_records = json[list]
                .as_array()
                .is_some_and(|items| items.iter().all(Json::is_object));
            if !json[list].is_null() && !is_list_of_records {
                return Err(format!("its `{list}` is not a list of records"));
            }
        }
        Ok(Self(json))
    }
}

/// Version 4 has the first three keys too, but keeps its summary among the sections.
fn is_resume_data(json: &Json) -> bool {
    ["basics", "sections", "metadata", "summary"]
        .iter()
        .all(|key| json[key].is_object())
}

fn what_it_is(json: &Json) -> String {
    match json.as_object() {
        None => "its JSON is not an object".into(),
        Some(_) if json["sections"]["summary"].is_object() => {
            "it looks like version 4's; import it into a newer server, and export it from there".into()
        }
        Some(_) if json["basics"].is_object() && json["work"].is_array() => {
            "it looks like the JSON Resume format; import it into the server, and export it from there".into()
        }
        Some(keys) if keys.is_empty() => "it is empty".into(),
        Some(keys) => format!("its keys are {}", listed(keys.keys().map(|key| format!("{key:?}")), 8)),
    }
}

/// The records of all the exports, still as the server's JSON.
#[derive(Default)]
pub(super) struct Contents {
    pub resumes: Vec<Json>,
    pub letters: Vec<Json>,
    pub applications: Vec<Json>,
    /// The name of an account's user.
    pub owner: Json,
}

impl Contents {
    pub fn add(&mut self, Export(mut account): Export, notes: &mut Notes) {
        for (key, value) in account.as_object().into_iter().flatten() {
            if !USED_KEYS.contains(&key.as_str()) && !value.is_null() {
                notes.not_carried.push(format!("the export's {key:?}"));
            }
        }
        if account["user"].is_object() && account["applications"].is_null() {
            notes
                .not_carried
                .push("any applications, since version 5.2 exports none".into());
        }
        if account["user"]["name"].is_string() {
            self.owner = account["user"]["name"].take();
        }
        self.resumes
            .extend(live_records(&mut account, "resumes", notes));
        self.letters
            .extend(live_records(&mut account, "coverLetters", notes));
        self.applications
            .extend(live_records(&mut account, "applications", notes));
    }

    pub fn into_listing(self, notes: &mut Notes) -> Listing {
        let mut resumes = self.resumes;
        for resume in &mut resumes {
            remove_letters(resume, notes);
        }
        Listing {
            resumes: decode::<stored::ExportedResume>(resumes),
            letters: decode::<stored::Letter>(self.letters),
            applications: decode::<stored::Application>(self.applications),
            trash: Trash::default(),
        }
    }
}

/// The records of one list that are not in Trash, each with an id.
fn live_records(account: &mut Json, list: &str, notes: &mut Notes) -> Vec<Json> {
    let mut records = account[list]
        .as_array_mut()
        .map(std::mem::take)
        .unwrap_or_default();
    let count = records.len();
    records.retain(|record| record["trashedAt"].is_null());
    if records.len() < count {
        notes.not_carried.push(format!(
            "{} of `{list}` in Trash",
            counted(count - records.len(), "record")
        ));
    }
    for record in &mut records {
        if !record["id"].is_string() {
            record["id"] = json!(uuid::Uuid::now_v7().to_string());
        }
        // It names the account, not the record.
        record["userId"] = Json::Null;
    }
    records
}

/// Version 6 would take a letter out of its resume, so a suite that had one could not be seeded there.
fn remove_letters(resume: &mut Json, notes: &mut Notes) {
    let sections = resume["data"]["customSections"].as_array_mut();
    let letters: Vec<_> = sections
        .into_iter()
        .flat_map(|all| all.extract_if(.., |section| section["type"] == "cover-letter"))
        .collect();
    for letter in letters {
        let pages = resume
            .pointer_mut("/data/metadata/layout/pages")
            .and_then(Json::as_array_mut);
        let mut note = format!(
            "the cover letter in custom section {}, which version 6 cannot keep in a resume",
            letter["title"]
        );
        if let Some(pages) = pages {
            let count = pages.len();
            pages.retain_mut(|page| stays_without(page, &letter["id"]));
            note += if pages.len() < count {
                ", and its page in the layout"
            } else {
                ", and its place in the layout"
            };
        }
        notes
            .not_carried
            .push(format!("resume {}: {note}", resume["name"]));
    }
}

/// Takes a section off a page. Returns `false` if it was all that the page held.
fn stays_without(page: &mut Json, section: &Json) -> bool {
    let mut held_it = false;
    let mut holds_others = false;
    for column in ["main", "sidebar"] {
        if let Some(Json::Array(sections)) = page.get_mut(column) {
            held_it |= sections.contains(section);
            sections.retain(|id| id != section);
            holds_others |= !sections.is_empty();
        }
    }
    holds_others || !held_it
}

fn decode<F: Form>(records: Vec<Json>) -> Vec<Record> {
    let stored = records
        .into_iter()
        .map(|json| Stored::<F>::deserialize(json).expect("it is an object with an id"));
    stored.map(|stored| stored.record).collect()
}
