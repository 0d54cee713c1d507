//! One write of a plan, and its form as JSON, which `seed --json` prints and a journal holds a digest of.

use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    calendar::Day,
    fixture::format_1,
    reactive_resume::{DocumentKind, Generation, StageMove, editor},
    record::{Field, Record, Type, Value},
};

/// Links are the numbers of the steps that create the linked records.
#[derive(Debug, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action<'a> {
    CreateResume {
        name: &'a str,
        slug: &'a str,
        tags: Vec<&'a str>,
    },
    FillResume {
        content: Sent<'a>,
    },
    CreateLetter {
        name: &'a str,
        content: Sent<'a>,
        resume: Option<usize>,
    },
    EditLetter {
        content: Sent<'a>,
    },
    SaveVersion {
        of: DocumentKind,
        name: &'a str,
    },
    CreateApplication {
        details: Sent<'a>,
        stage: StageEntry<'a>,
        closed_reason: Option<&'a str>,
        resume: Option<usize>,
        letter: Option<usize>,
    },
    EnterStage {
        stage: StageEntry<'a>,
        closed_reason: Option<&'a str>,
    },
    AddInterview {
        interview: Sent<'a>,
    },
    AddNote {
        note: Sent<'a>,
    },
}

impl<'a> Action<'a> {
    /// As a summary counts it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::CreateResume { .. } => "resumes created",
            Self::FillResume { .. } => "resumes filled or edited",
            Self::CreateLetter { .. } => "letters created",
            Self::EditLetter { .. } => "letters edited",
            Self::SaveVersion { .. } => "versions saved",
            Self::CreateApplication { .. } => "applications created",
            Self::EnterStage { .. } => "later stages entered",
            Self::AddInterview { .. } => "interviews added",
            Self::AddNote { .. } => "notes added",
        }
    }

    /// The stage that it puts an application at, in that version's words. `None` if it does not, or archives.
    pub fn stage_move(&self, generation: Generation) -> Option<StageMove<'a>> {
        match *self {
            Self::CreateApplication {
                stage,
                closed_reason,
                ..
            }
            | Self::EnterStage {
                stage,
                closed_reason,
            } => stage.with_reason(closed_reason).in_words_of(generation),
            _ => None,
        }
    }

    /// Whether 5.2 carries this out by archiving, which adds nothing to the timeline.
    pub fn archives_on_5_2(&self) -> bool {
        matches!(self, Self::EnterStage { .. }) && self.stage_move(Generation::V5).is_none()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct StageEntry<'a> {
    pub stage: &'a str,
    pub date: Day,
}

impl<'a> StageEntry<'a> {
    pub fn all_of(application: &'a Record) -> Vec<Self> {
        let mut entries = Vec::new();
        for entry in application.records("stages") {
            entries.push(Self {
                stage: entry.text("stage"),
                date: entry.day("date").unwrap_or_default(),
            });
        }
        entries
    }

    fn with_reason(self, closed_reason: Option<&'a str>) -> StageMove<'a> {
        StageMove {
            stage: self.stage,
            date: self.date,
            closed_reason,
        }
    }
}

/// The part of a record that a write sends.
///
/// Whatever format 1 of the fixture could say has the same JSON as it had then, so that stored
/// journals and logs still fit: each of its keys, set or not, and plain paragraphs as their text.
/// Any other key follows only if it is set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sent<'a>(pub &'a Record);

impl Serialize for Sent<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let kind = self.0.kind();
        let first_keys = format_1::keys(kind);
        let mut map = serializer.serialize_map(None)?;
        for field in first_keys.iter().filter_map(|key| kind.field(key)) {
            map.serialize_entry(
                &field.name,
                &SentValue {
                    field,
                    value: self.0.own(field),
                },
            )?;
        }
        for field in kind.writable_fields() {
            if let Some(value) = self
                .0
                .own(field)
                .filter(|_| !first_keys.contains(&field.name()))
            {
                map.serialize_entry(
                    &field.name,
                    &SentValue {
                        field,
                        value: Some(value),
                    },
                )?;
            }
        }
        map.end()
    }
}

struct SentValue<'a> {
    field: &'a Field,
    value: Option<&'a Value>,
}

impl Serialize for SentValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let field = self.field;
        match self.value {
            None if field.is_list() => serializer.collect_seq([(); 0]),
            None if matches!(field.value_type, Type::Text | Type::RichText) => {
                serializer.serialize_str("")
            }
            None => serializer.serialize_none(),
            Some(Value::RichText(rich)) if editor::paragraphs(rich.text()) == rich.html() => {
                serializer.serialize_str(rich.text())
            }
            Some(Value::RichText(rich)) => serializer.collect_map([("html", rich.html())]),
            // With the offset that it was written with.
            Some(Value::Moment(moment)) => moment.serialize(serializer),
            Some(Value::Record(record)) => Sent(record).serialize(serializer),
            Some(Value::List(items)) => {
                serializer.collect_seq(items.iter().map(|item| SentValue {
                    field,
                    value: Some(item),
                }))
            }
            Some(other) => crate::record::json::encode_value(other).serialize(serializer),
        }
    }
}
