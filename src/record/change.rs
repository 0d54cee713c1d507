//! One difference, typed and complete in itself, and the words that people read for it.

use std::{fmt, sync::Arc};

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Compared, Field, Record, Records, RichText, Type, Value};
use crate::{
    calendar::{Day, Moment},
    diagnostic::shortened,
};

/// One thing on which two sets of records disagree. Against a fixture, `before` is the fixture's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The kind of the record, such as `resume`.
    pub kind: String,
    /// What the record is called.
    pub record: String,
    /// The way to the value inside the record; empty if the whole record came or went.
    pub path: Vec<PathStep>,
    /// `None` if it was not there.
    pub before: Option<ChangeValue>,
    /// `None` if it is gone.
    pub after: Option<ChangeValue>,
}

/// A field and, if it is a list of records, one of its items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathStep {
    /// The field's name.
    pub field: String,
    /// What the item is called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<String>,
}

/// A [`Value`] that needs no schema and no other record, so that a log can keep it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeValue {
    /// Plain text, or a word from a list.
    Text(Arc<str>),
    /// Text with markup.
    RichText(Arc<RichText>),
    /// A whole or decimal number.
    Number(Decimal),
    /// True or false.
    Flag(bool),
    /// A calendar day.
    Day(Day),
    /// An instant.
    Moment(Moment),
    /// What the linked record is called.
    Link(String),
    /// The fields of a record that are set, by name.
    Record(Vec<(String, ChangeValue)>),
    /// Several values.
    List(Vec<ChangeValue>),
    /// What the schema does not describe.
    Json(Arc<str>),
}

impl ChangeValue {
    /// `field` is `None` for a value that the schema does not name.
    pub(super) fn of(value: &Value, field: Option<&Field>, records: Option<&Records>) -> Self {
        match value {
            Value::Text(text) => Self::Text(text.clone()),
            Value::RichText(rich) => Self::RichText(rich.clone()),
            Value::Number(number) => Self::Number(*number),
            Value::Flag(flag) => Self::Flag(*flag),
            Value::Day(day) => Self::Day(*day),
            Value::Moment(moment) => Self::Moment(*moment),
            Value::Json(json) => Self::Json(json.clone()),
            Value::Record(record) => Self::of_record(record, records),
            Value::List(items) => Self::List(
                items
                    .iter()
                    .map(|item| Self::of(item, field, records))
                    .collect(),
            ),
            Value::Link(id) => match (field.map(|field| &field.value_type), records) {
                (Some(Type::Link(collection)), Some(records)) => {
                    Self::Link(records.link_target(collection, id).label())
                }
                _ => Self::Link(id.to_string()),
            },
        }
    }

    /// What a record says, without ids and what else its server made up.
    pub(crate) fn of_record(record: &Record, records: Option<&Records>) -> Self {
        let mut fields = Vec::new();
        for (field, value) in record.own_values() {
            if field.compared == Compared::Always {
                fields.push((field.name.clone(), Self::of(value, Some(field), records)));
            }
        }
        for (path, value) in &record.unknown {
            fields.push((path.clone(), Self::of(value, None, records)));
        }
        Self::Record(fields)
    }

    /// A list's items, or else the value itself.
    pub fn items(&self) -> &[ChangeValue] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// With its markup and its type, for where two values would otherwise read alike.
    fn exactly(&self) -> String {
        match self {
            Self::RichText(rich) => rich.html().to_owned(),
            Self::Text(text) => format!("'{text}'"),
            other => other.to_string(),
        }
    }
}

/// For people. It is never parsed back.
impl fmt::Display for ChangeValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Json(text) => f.write_str(text),
            Self::Link(label) => f.write_str(label),
            Self::RichText(rich) => f.write_str(rich.text()),
            Self::Number(number) => number.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
            Self::Day(day) => day.fmt(f),
            Self::Moment(moment) => f.write_str(&moment.utc()),
            Self::List(items) => f.write_str(
                &items
                    .iter()
                    .map(as_list_item)
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            Self::Record(fields) => {
                let parts: Vec<_> = fields
                    .iter()
                    .map(|(name, value)| format!("{name}: {}", as_part(value)))
                    .collect();
                f.write_str(&parts.join("; "))
            }
        }
    }
}

fn as_part(value: &ChangeValue) -> String {
    match value {
        ChangeValue::Record(_) => format!("({value})"),
        _ => value.to_string(),
    }
}

fn as_list_item(item: &ChangeValue) -> String {
    match item {
        // Unquoted, it would read as two items.
        ChangeValue::Text(text) if text.contains(", ") => item.exactly(),
        _ => as_part(item),
    }
}

impl Change {
    /// The path with its items, as in `experience[Harbor Systems].employer`.
    pub fn field(&self) -> String {
        let mut steps = Vec::new();
        for PathStep { field, item } in &self.path {
            steps.push(
                item.as_ref()
                    .map_or(field.clone(), |item| format!("{field}[{item}]")),
            );
        }
        steps.join(".")
    }

    /// The path as a question writes it: `experience.employer`.
    pub fn field_path(&self) -> String {
        self.path
            .iter()
            .map(|step| step.field.as_str())
            .collect::<Vec<_>>()
            .join(".")
    }

    /// Both sides in words, before and after.
    pub fn texts(&self) -> [Option<String>; 2] {
        let sides = [&self.before, &self.after];
        let texts = sides.map(|side| side.as_ref().map(ToString::to_string));
        let is_blank = texts.iter().flatten().all(String::is_empty);
        if texts[0] == texts[1] || is_blank {
            return sides.map(|side| side.as_ref().map(ChangeValue::exactly));
        }
        texts
    }

    /// In words, as something that was done: `resume "Main": headline "A" → "B"`.
    pub fn as_edit(&self) -> String {
        let [before, after] = self.excerpts();
        let field = self.field();
        let what = match (&self.before, &self.after) {
            (None, _) if self.path.is_empty() => "added".into(),
            _ if self.path.is_empty() => "removed".into(),
            (None, _) => format!("{field} added: {after}"),
            (_, None) => format!("{field} removed: {before}"),
            _ => format!("{field} {before} → {after}"),
        };
        format!("{} {:?}: {what}", self.kind, self.record)
    }

    /// In words, as a departure from a fixture: `resume "Main" headline: expected "A", found "B"`.
    pub fn as_drift(&self) -> String {
        let record = format!("{} {:?}", self.kind, self.record);
        if self.path.is_empty() {
            return format!(
                "{record}: {}",
                if self.after.is_some() {
                    "extra"
                } else {
                    "missing"
                }
            );
        }
        let [expected, found] = self.excerpts();
        format!(
            "{record} {}: expected {expected}, found {found}",
            self.field()
        )
    }

    /// Both sides, quoted, and cut so that the place where they part stays in view.
    fn excerpts(&self) -> [String; 2] {
        let texts = self.texts();
        let [before, after] = texts
            .each_ref()
            .map(|text| text.as_deref().unwrap_or_default());
        let shared = before
            .chars()
            .zip(after.chars())
            .take_while(|(a, b)| a == b)
            .count();
        let skipped = if shared > 80 { shared - 30 } else { 0 };
        texts.map(|text| text.map_or("nothing".into(), |text| excerpt(&text, skipped)))
    }
}

fn excerpt(text: &str, skipped: usize) -> String {
    let ellipsis = if skipped > 0 { "…" } else { "" };
    let rest: String = ellipsis.chars().chain(text.chars().skip(skipped)).collect();
    format!("{:?}", shortened(&rest, 160))
}
