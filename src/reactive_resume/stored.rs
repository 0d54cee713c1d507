//! The account's records as the server sends them. Each is read by the schema as soon as it
//! arrives, since a record is far smaller than its JSON.

use std::{marker::PhantomData, sync::Arc};

use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Map, Value as Json};

use super::{closing, query::Reply, resume_json, schema::KINDS};
use crate::{
    calendar::Moment,
    record::{Access, Kind, Record, json},
};

/// A record that was read from a reply of the form `F`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stored<F> {
    pub record: Record,
    /// The diff ignores it, but lists are sorted by it.
    pub updated_at: Option<Moment>,
    form: PhantomData<F>,
}

/// One form that a record takes in replies.
pub(crate) trait Form: Clone + PartialEq + 'static {
    /// Without this key, a reply is not such a record.
    const REQUIRED: &str;

    fn kind() -> &'static Arc<Kind>;

    fn decode(stored: Json) -> Option<Record>;
}

macro_rules! forms {
    ($($(#[$doc:meta])* $name:ident: $required:literal, $kind:expr, $decode:expr;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct $name;

        impl Form for $name {
            const REQUIRED: &str = $required;

            fn kind() -> &'static Arc<Kind> {
                &$kind
            }

            fn decode(stored: Json) -> Option<Record> {
                $decode(Self::kind(), stored)
            }
        }
    )+};
}

forms! {
    /// A resume in a list, which has no content.
    ResumeRow: "id", KINDS.resume.current, json::decode;
    /// What reading a resume adds to its row.
    Resume: "data", KINDS.resume.current, decode_resume;
    /// A resume's row and content together.
    ExportedResume: "data", KINDS.resume.current, resume_json::decode;
    ResumeVersion: "data", KINDS.resume.version, resume_json::decode;
    SentResume: "data", KINDS.resume.sent, resume_json::decode;
    Letter: "id", KINDS.letter.current, decode_letter;
    LetterVersion: "data", KINDS.letter.version, json::decode;
    SentLetter: "data", KINDS.letter.sent, json::decode;
    Application: "id", KINDS.application, decode_application;
}

impl<F: Form> Default for Stored<F> {
    fn default() -> Self {
        Self {
            record: Record::new(F::kind()),
            updated_at: None,
            form: PhantomData,
        }
    }
}

impl<F: Form> Reply for Stored<F> {
    fn from_json(stored: Json) -> serde_json::Result<Self> {
        let updated_at = stored["updatedAt"]
            .as_str()
            .and_then(|text| text.parse().ok());
        let record = if stored[F::REQUIRED].is_null() {
            None
        } else {
            F::decode(stored)
        };
        let record = record.ok_or_else(|| serde_json::Error::missing_field(F::REQUIRED))?;
        Ok(Self {
            record,
            updated_at,
            form: PhantomData,
        })
    }
}

impl<'de, F: Form> Deserialize<'de> for Stored<F> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Json::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// The tool's text has only the content, so what the row has is taken from the row on every route.
fn decode_resume(kind: &Arc<Kind>, stored: Json) -> Option<Record> {
    let mut record = resume_json::decode(kind, stored)?;
    for field in kind
        .fields
        .iter()
        .filter(|field| field.access == Access::InList)
    {
        record.set_field(field, None);
    }
    Some(record)
}

fn decode_letter(kind: &Arc<Kind>, stored: Json) -> Option<Record> {
    let mut letter = json::decode(kind, stored)?;
    // While a letter follows a resume, its own copy is stale and is never shown.
    for (link, copies) in [
        ("sender_linked", ["sender", "picture"]),
        ("design_linked", ["template", "design"]),
    ] {
        if letter.get(link) == Some(&true.into()) {
            for copy in copies {
                letter.set_or_clear(copy, None);
            }
        }
    }
    Some(letter)
}

fn decode_application(kind: &Arc<Kind>, mut stored: Json) -> Option<Record> {
    closing::translate(&mut stored);
    if let Some(Json::Array(activity)) = stored.get_mut("activity") {
        let timeline = sort_activity(std::mem::take(activity));
        stored["activity"] = Json::Null;
        stored["timeline"] = timeline.into();
    }
    json::decode(kind, stored)
}

/// The entries of each type, oldest first.
fn sort_activity(mut activity: Vec<Json>) -> Map<String, Json> {
    // 6.1 numbers the stages in the order of writing. Older servers list those of one instant in
    // that order, and this sort keeps it.
    activity.sort_by_cached_key(|entry| (start_of(entry), entry["writeSequence"].as_u64()));
    let mut timeline = Map::new();
    for mut entry in activity {
        let list = ["stage", "interview", "note"]
            .into_iter()
            .find(|known| entry["type"] == *known);
        let start = start_of(&entry);
        if let Some(keys) = entry.as_object_mut() {
            keys.swap_remove(if list.is_some() { "type" } else { "id" });
            if let (Some("stage" | "note"), Some(start)) = (list, start) {
                keys.swap_remove("at");
                keys.insert("date".into(), start.day().to_string().into());
            }
        }
        if let Json::Array(entries) = timeline
            .entry(list.unwrap_or("other"))
            .or_insert(Json::Array(Vec::new()))
        {
            entries.push(entry);
        }
    }
    timeline
}

fn start_of(entry: &Json) -> Option<Moment> {
    entry["at"].as_str()?.parse().ok()
}
