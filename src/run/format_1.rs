//! What differs in format 1 of the log. Two of its endings were wrong, and are corrected as they are read.
//!
//! It kept a scenario's changes as text. This reads them as typed changes that
//! print the same. A format-1 log that is resumed gets typed changes, so both may stand in one file.

use serde::{Deserialize, Deserializer};

use super::{Attempt, Ending};
use crate::record::{Change, ChangeValue, PathStep};

/// The fields that held several texts, joined by commas.
const LISTS_OF_TEXT: [&str; 3] = ["tags", "requirements", "keywords"];

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Typed(Change),
    Text(TextChange),
}

#[derive(Deserialize)]
struct TextChange {
    kind: String,
    record: String,
    /// Such as `experience[Harbor Systems].employer`.
    field: String,
    /// The same without its items: `experience.employer`.
    path: String,
    expected: Option<String>,
    found: Option<String>,
}

pub(super) fn changes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Change>, D::Error> {
    let mut changes = Vec::new();
    for stored in Vec::deserialize(deserializer)? {
        changes.push(match stored {
            Stored::Typed(change) => change,
            Stored::Text(change) => change.into_typed(),
        });
    }
    Ok(changes)
}

impl TextChange {
    fn into_typed(self) -> Change {
        let whole_field = PathStep {
            field: self.field.clone(),
            item: None,
        };
        let path = steps(&self.field, &self.path).unwrap_or_else(|| vec![whole_field]);
        Change {
            before: self.expected.map(|text| typed(path.last(), &text)),
            after: self.found.map(|text| typed(path.last(), &text)),
            kind: self.kind,
            record: self.record,
            path,
        }
    }
}

/// An item's name may hold dots and brackets, so `path` says where each field starts.
fn steps(mut field: &str, path: &str) -> Option<Vec<PathStep>> {
    let mut steps = Vec::new();
    let mut names = path.split_terminator('.').peekable();
    while let Some(name) = names.next() {
        field = field.strip_prefix(name)?;
        let mut item = None;
        if let Some(rest) = field.strip_prefix('[') {
            let end = match names.peek() {
                Some(next) => rest.find(&format!("].{next}"))?,
                None => rest.rfind(']')?,
            };
            item = Some(rest[..end].to_owned());
            field = &rest[end + 1..];
        }
        field = field.strip_prefix('.').unwrap_or(field);
        steps.push(PathStep {
            field: name.into(),
            item,
        });
    }
    field.is_empty().then_some(steps)
}

/// `last` is the end of the change's path.
fn typed(last: Option<&PathStep>, text: &str) -> ChangeValue {
    let value = match last {
        Some(PathStep { field, item: None }) if is_list_of_records(field) => list_of_texts(text),
        Some(PathStep { field, item: None }) if !field.starts_with("sent_") => {
            field_value(field, text)
        }
        _ => record(text),
    };
    // Text that only looked like structure stays text.
    if value.to_string() == text {
        value
    } else {
        ChangeValue::Text(text.into())
    }
}

/// A change to one of these as a whole is a new order of its items, each given by its name.
fn is_list_of_records(field: &str) -> bool {
    ["experience", "education", "skills", "contacts", "stages"].contains(&field)
}

fn list_of_texts(text: &str) -> ChangeValue {
    ChangeValue::List(
        text.split(", ")
            .map(|item| ChangeValue::Text(item.into()))
            .collect(),
    )
}

fn field_value(field: &str, text: &str) -> ChangeValue {
    if LISTS_OF_TEXT.contains(&field) {
        list_of_texts(text)
    } else {
        ChangeValue::Text(text.into())
    }
}

/// Reads `name: Data; keywords: SQL, Go; jobs: (employer: A), (employer: B)`.
fn record(text: &str) -> ChangeValue {
    let mut fields = Vec::<(&str, String)>::new();
    for part in split_outside_brackets(text, "; ") {
        match (
            part.split_once(": ")
                .filter(|(name, _)| is_field_name(name)),
            fields.last_mut(),
        ) {
            (Some((name, value)), _) => fields.push((name, value.into())),
            // A semicolon inside a value.
            (None, Some((_, value))) => *value += &format!("; {part}"),
            (None, None) => return ChangeValue::Text(text.into()),
        }
    }
    let typed = fields.into_iter().map(|(name, value)| {
        (
            name.to_owned(),
            inner_records(&value).unwrap_or_else(|| field_value(name, &value)),
        )
    });
    ChangeValue::Record(typed.collect())
}

fn is_field_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_lowercase() || c == '_')
}

fn inner_records(text: &str) -> Option<ChangeValue> {
    let mut records = Vec::new();
    for part in split_outside_brackets(text, ", ") {
        let inside = part.strip_prefix('(')?.strip_suffix(')')?;
        // Format 1 nests three deep. A limit on brackets keeps a damaged log from exhausting the stack.
        if inside.matches('(').count() > 1_000 {
            return None;
        }
        records.push(Some(record(inside)).filter(|inner| matches!(inner, ChangeValue::Record(_)))?);
    }
    Some(ChangeValue::List(records))
}

fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (position, character) in text.char_indices() {
        match character {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 && text[position..].starts_with(separator) => {
                parts.push(&text[start..position]);
                start = position + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

/// Corrects the two endings that 0.1.0 got wrong, which no later release writes.
pub(super) fn correct_ending(attempt: &mut Attempt) {
    match (&attempt.ending, attempt.turns.last()) {
        // The model had ended it, so resuming would give it a second chance.
        (Ending::Unfinished(cause), Some(last))
            if cause.starts_with("its last call met a fault of the server") =>
        {
            attempt.ending = if last.calls.is_empty() {
                Ending::Replied
            } else {
                Ending::TurnLimit
            };
        }
        // The model never saw the question.
        (Ending::ContextOverflow, None) => {
            let cause = "the first request was too large for the model's context, or for a proxy";
            attempt.ending = Ending::Unfinished(cause.into());
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn migrated(field: &str, path: &str, found: &str) -> Change {
        let stored = TextChange {
            kind: "resume".into(),
            record: "Main".into(),
            field: field.into(),
            path: path.into(),
            expected: None,
            found: Some(found.into()),
        };
        let change = stored.into_typed();
        assert_eq!([change.field(), change.field_path()], [field, path]);
        assert_eq!(change.after.as_ref().unwrap().to_string(), found);
        change
    }

    #[test]
    fn a_list_gets_its_items_back_and_other_text_keeps_its_commas() {
        let keywords = migrated(
            "skills[Node.js [v2]].keywords",
            "skills.keywords",
            "SQL, Go",
        );
        assert_eq!(keywords.path[0].item.as_deref(), Some("Node.js [v2]"));
        assert_eq!(keywords.after.unwrap().items().len(), 2);
        assert_eq!(
            migrated("location", "location", "Ulm, DE")
                .after
                .unwrap()
                .items()
                .len(),
            1
        );
    }

    #[test]
    fn a_record_gets_its_fields_back() {
        let change = migrated(
            "",
            "",
            "name: A; B (c); skills: (name: Data; keywords: SQL, Go), (name: Ops)",
        );
        let Some(ChangeValue::Record(fields)) = change.after else {
            panic!("{change:?}")
        };
        assert_eq!(
            fields[0],
            ("name".into(), ChangeValue::Text("A; B (c)".into()))
        );
        assert_eq!(fields[1].1.items().len(), 2);
    }
}
