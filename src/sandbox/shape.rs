//! What an input must look like. One description checks it, rewrites it as the server does, and
//! gives its JSON Schema.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};
use validator::ValidateEmail;

use crate::calendar::{Day, Moment};

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Text {
        least: usize,
        most: usize,
        trimmed: bool,
    },
    Number {
        least: f64,
        most: f64,
        whole: bool,
    },
    Flag,
    OneOf(&'static [&'static str]),
    Date,
    Time,
    WebAddress,
    Email,
    Uuid,
    /// Its items, and how many there may be.
    List(Box<Shape>, RangeInclusive<usize>),
    Object(Vec<Key>),
    Nullable(Box<Shape>),
    AnyObject,
    Any,
}

#[derive(Clone, Debug)]
pub(super) struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    pub default: Option<Value>,
    pub about: &'static str,
}

pub(super) const UNBOUNDED: usize = usize::MAX;
pub(super) const TEXT: Shape = text(0, UNBOUNDED);
pub(super) const TRIMMED: Shape = trimmed(0, UNBOUNDED);
pub(super) const ID: Shape = text(1, UNBOUNDED);

pub(super) const fn text(least: usize, most: usize) -> Shape {
    Shape::Text {
        least,
        most,
        trimmed: false,
    }
}

pub(super) const fn trimmed(least: usize, most: usize) -> Shape {
    Shape::Text {
        least,
        most,
        trimmed: true,
    }
}

pub(super) const fn number(least: f64, most: f64) -> Shape {
    Shape::Number {
        least,
        most,
        whole: false,
    }
}

pub(super) const fn whole(least: f64, most: f64) -> Shape {
    Shape::Number {
        least,
        most,
        whole: true,
    }
}

pub(super) fn list(item: Shape) -> Shape {
    Shape::List(Box::new(item), 0..=UNBOUNDED)
}

pub(super) fn required(name: &'static str, shape: Shape) -> Key {
    Key {
        name,
        shape,
        required: true,
        default: None,
        about: "",
    }
}

pub(super) fn optional(name: &'static str, shape: Shape) -> Key {
    Key {
        required: false,
        ..required(name, shape)
    }
}

pub(super) fn nullable(name: &'static str, shape: Shape) -> Key {
    optional(name, Shape::Nullable(Box::new(shape)))
}

impl Key {
    pub fn or(self, default: impl Into<Value>) -> Self {
        Self {
            required: false,
            default: Some(default.into()),
            ..self
        }
    }

    fn schema(&self) -> Value {
        let mut schema = self.shape.schema();
        if !self.about.is_empty() {
            schema["description"] = json!(self.about);
        }
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }

    pub fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }
}

#[derive(Debug)]
pub(super) struct Issue {
    pub code: &'static str,
    pub path: Vec<Value>,
    pub message: String,
}

impl Issue {
    pub fn describe(&self) -> String {
        let path: Vec<_> = self
            .path
            .iter()
            .map(|segment| {
                segment
                    .as_str()
                    .map_or_else(|| segment.to_string(), str::to_owned)
            })
            .collect();
        if path.is_empty() {
            self.message.clone()
        } else {
            format!("{} at {}", self.message, path.join("."))
        }
    }
}

/// Whether numbers and flags may arrive as text, as they may over REST.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coerce {
    Yes,
    No,
}

impl Shape {
    /// Checks `value` and rewrites it in place: trimmed, with defaults, without unknown keys.
    pub fn conform(&self, value: &mut Value, coerce: Coerce) -> Vec<Issue> {
        let mut issues = Vec::new();
        self.check(value, coerce, &mut issues);
        issues
    }

    fn check(&self, value: &mut Value, coerce: Coerce, issues: &mut Vec<Issue>) {
        if let (Coerce::Yes, Self::Number { .. } | Self::Flag, Value::String(text)) =
            (coerce, self, &*value)
            && let Ok(converted) = serde_json::from_str(text)
        {
            *value = converted;
        }
        let mut fault = |code, message: String| {
            issues.push(Issue {
                code,
                path: Vec::new(),
                message,
            })
        };
        match (self, value) {
            (Self::Any, _)
            | (Self::Nullable(_), Value::Null)
            | (Self::Flag, Value::Bool(_))
            | (Self::AnyObject, Value::Object(_)) => {}
            (Self::Nullable(inner), value) => inner.check(value, coerce, issues),
            (
                Self::Text {
                    least,
                    most,
                    trimmed,
                },
                Value::String(text),
            ) => {
                if *trimmed && text.trim().len() != text.len() {
                    *text = text.trim().to_owned();
                }
                if text.len() < *least {
                    fault(
                        "too_small",
                        format!("Too small: expected string to have >={least} characters"),
                    );
                } else if text.len() > *most && text.encode_utf16().count() > *most {
                    fault(
                        "too_big",
                        format!("Too big: expected string to have <={most} characters"),
                    );
                }
            }
            (Self::Number { least, most, whole }, value @ Value::Number(_)) => {
                match value.as_f64().unwrap_or(f64::NAN) {
                    number if *whole && number.fract() != 0.0 => fault(
                        "invalid_type",
                        "Invalid input: expected int, received number".into(),
                    ),
                    number if number < *least => fault(
                        "too_small",
                        format!("Too small: expected number to be >={least}"),
                    ),
                    number if number > *most => fault(
                        "too_big",
                        format!("Too big: expected number to be <={most}"),
                    ),
                    number if *whole => *value = json!(number as i64),
                    _ => {}
                }
            }
            (Self::OneOf(words), Value::String(word)) if words.contains(&word.as_str()) => {}
            (Self::OneOf(words), _) => fault(
                "invalid_value",
                format!("Invalid option: expected one of {}", words.join("|")),
            ),
            (
                Self::Date | Self::Time | Self::WebAddress | Self::Email | Self::Uuid,
                Value::String(text),
            ) => {
                if let Err(expected) = self.check_format(text) {
                    fault(
                        "invalid_format",
                        format!("Invalid input: expected {expected}"),
                    );
                }
            }
            (Self::List(_, count), Value::Array(items)) if items.len() < *count.start() => fault(
                "too_small",
                format!(
                    "Too small: expected array to have >={} items",
                    count.start()
                ),
            ),
            (Self::List(_, count), Value::Array(items)) if items.len() > *count.end() => fault(
                "too_big",
                format!("Too big: expected array to have <={} items", count.end()),
            ),
            (Self::List(item, _), Value::Array(items)) => {
                for (index, value) in items.iter_mut().enumerate() {
                    within(
                        || json!(index),
                        issues,
                        |issues| item.check(value, coerce, issues),
                    );
                }
            }
            (Self::Object(keys), Value::Object(entries)) => {
                check_keys(keys, entries, coerce, issues)
            }
            (_, other) => fault(
                "invalid_type",
                format!(
                    "Invalid input: expected {}, received {}",
                    self.type_name(),
                    json_type(other)
                ),
            ),
        }
    }

    fn check_format(&self, text: &mut String) -> Result<(), &'static str> {
        *text = text.trim().to_owned();
        let (valid, expected) = match self {
            Self::Date => (
                text.parse::<Day>()
                    .is_ok_and(|day| day.to_string() == *text),
                "a real date as YYYY-MM-DD",
            ),
            Self::Time => {
                let spelled_fully = text.get(10..11) == Some("T")
                    && text.get(16..17) == Some(":")
                    && (text.ends_with('Z') || text.as_bytes()[text.len() - 3] == b':');
                (
                    spelled_fully && text.parse::<Moment>().is_ok(),
                    "an ISO date and time with seconds and Z or an offset",
                )
            }
            Self::Uuid => (
                text.len() == 36 && text.parse::<uuid::Uuid>().is_ok(),
                "a UUID",
            ),
            Self::WebAddress => (
                url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https")),
                "an http or https URL",
            ),
            _ => (
                text.is_empty() || (text.is_ascii() && text.validate_email()),
                "an email address",
            ),
        };
        if valid { Ok(()) } else { Err(expected) }
    }

    pub fn schema(&self) -> Value {
        let mut schema = json!({ "type": self.type_name() });
        let mut set = |key: &str, value: Value, applies: bool| {
            if applies {
                schema[key] = value;
            }
        };
        match self {
            Self::Any => return json!({}),
            Self::Nullable(inner) => {
                return json!({ "anyOf": [inner.schema(), { "type": "null" }] });
            }
            Self::Text { least, most, .. } => {
                set("minLength", json!(least), *least > 0);
                set("maxLength", json!(most), *most != UNBOUNDED);
            }
            Self::Number { least, most, .. } => {
                set("minimum", json!(*least as i64), true);
                set("maximum", json!(*most as i64), *most != f64::MAX);
            }
            Self::OneOf(words) => set("enum", json!(words), true),
            Self::Date => set("format", json!("date"), true),
            Self::Uuid => set("format", json!("uuid"), true),
            Self::Time => set("format", json!("date-time"), true),
            Self::List(item, count) => {
                set("items", item.schema(), true);
                set("minItems", json!(count.start()), *count.start() > 0);
                set("maxItems", json!(count.end()), *count.end() != UNBOUNDED);
            }
            Self::Object(keys) => {
                let required: Vec<_> = keys
                    .iter()
                    .filter(|key| key.required)
                    .map(|key| key.name)
                    .collect();
                set(
                    "properties",
                    keys.iter().map(|key| (key.name, key.schema())).collect(),
                    true,
                );
                set("required", json!(required), !required.is_empty());
            }
            Self::Flag | Self::WebAddress | Self::Email | Self::AnyObject => {}
        }
        schema
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Number { whole: true, .. } => "integer",
            Self::Number { .. } => "number",
            Self::Flag => "boolean",
            Self::List(..) => "array",
            Self::Object(_) | Self::AnyObject => "object",
            Self::Nullable(inner) => inner.type_name(),
            _ => "string",
        }
    }
}

fn check_keys(
    keys: &[Key],
    entries: &mut Map<String, Value>,
    coerce: Coerce,
    issues: &mut Vec<Issue>,
) {
    let mut known = 0;
    for key in keys {
        within(
            || json!(key.name),
            issues,
            |issues| match (entries.get_mut(key.name), &key.default) {
                (Some(value), _) => {
                    known += 1;
                    key.shape.check(value, coerce, issues);
                }
                (None, Some(default)) => {
                    known += 1;
                    entries.insert(key.name.into(), default.clone());
                }
                (None, None) if key.required => issues.push(Issue {
                    code: "invalid_type",
                    path: Vec::new(),
                    message: format!(
                        "Invalid input: expected {}, received undefined",
                        key.shape.type_name()
                    ),
                }),
                (None, None) => {}
            },
        );
    }
    if known < entries.len() {
        entries.retain(|name, _| keys.iter().any(|key| key.name == name));
    }
}

/// Puts `segment` before the path of each issue that `check` adds.
fn within(
    segment: impl Fn() -> Value,
    issues: &mut Vec<Issue>,
    check: impl FnOnce(&mut Vec<Issue>),
) {
    let before = issues.len();
    check(issues);
    issues[before..]
        .iter_mut()
        .for_each(|issue| issue.path.insert(0, segment()));
}

fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
