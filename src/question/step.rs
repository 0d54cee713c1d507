//! A question as it is written in `questions.yaml`: wording and derivation, never the answer.

use std::fmt;

use schemars::{JsonSchema, Schema, json_schema};
use serde::{Deserialize, Serialize};

use super::Shortcut;

/// One question.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename = "Question")]
pub struct Authored {
    /// A short name, unique in the suite.
    pub id: String,
    /// Groups questions in audits and reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The words that the model reads. State the answer's format.
    pub ask: String,
    /// Shortcuts that this question is meant to defeat; `audit` checks that it does.
    #[serde(
        default,
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "crate::yaml::inline_list"
    )]
    pub traps: Vec<Shortcut>,
    /// The steps that lead from the records to exactly one value.
    pub derive: Vec<Step>,
}

/// One step of a derivation. A path is field names joined by dots; it follows links and fans out over lists.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(transform = allow_bare_sum)]
pub enum Step {
    /// Start with every record of a list.
    From(String),
    /// Move to the records at a path.
    Follow(String),
    /// Keep what passes a test.
    #[serde(serialize_with = "crate::yaml::inline_map")]
    Where(Condition),
    /// Fail unless exactly one is left.
    One,
    /// Keep the record with the earliest date or time at a path. Fails on a tie.
    Earliest(String),
    /// Keep the record with the latest date or time at a path. Fails on a tie.
    Latest(String),
    /// Keep the record with the smallest number at a path. Fails on a tie.
    Smallest(String),
    /// Keep the record with the largest number at a path. Fails on a tie.
    Largest(String),
    /// Move to the values at a path.
    Read(String),
    /// Move to what the one capture group of a regular expression matches in the text.
    Extract(String),
    /// Move to the values at one path that are missing from another.
    #[serde(serialize_with = "crate::yaml::inline_map")]
    Except(Except),
    /// How many are left.
    Count,
    /// Add up the numbers that are left, or those at a path.
    Sum(Option<String>),
    /// Fail unless nothing is left, and answer with this word.
    None(String),
}

impl Step {
    /// Whether it keeps some of what it is given, and so leaves the same kind of thing.
    pub(super) fn only_narrows(&self) -> bool {
        matches!(
            self,
            Self::Where(_)
                | Self::Earliest(_)
                | Self::Latest(_)
                | Self::Smallest(_)
                | Self::Largest(_)
        )
    }
}

fn allow_bare_sum(schema: &mut Schema) {
    if let Some(choices) = schema
        .get_mut("oneOf")
        .and_then(|choices| choices.as_array_mut())
    {
        choices.push(json_schema!({ "const": "sum" }).into());
    }
}

/// A path and exactly one test. It passes if any value at the path does.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// What to test.
    pub path: String,
    /// Equal to this. A date matches any time on that UTC day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Scalar>")]
    pub is: Option<String>,
    /// Holds this text, in any letter case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Scalar>")]
    pub contains: Option<String>,
    /// `true`: nothing is there. `false`: something is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<bool>,
    /// From the first to the second, both included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<[Scalar; 2]>")]
    pub between: Option<Vec<String>>,
    /// Holds other values than this second path. Both documents must exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub differs_from: Option<String>,
}

impl Condition {
    /// How many tests are given.
    pub(super) fn tests(&self) -> usize {
        let given = [
            self.is.is_some(),
            self.contains.is_some(),
            self.absent.is_some(),
            self.between.is_some(),
            self.differs_from.is_some(),
        ];
        given.into_iter().filter(|is_given| *is_given).count()
    }
}

/// Two paths whose values are compared.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Except {
    /// The values to keep…
    pub values: String,
    /// …unless they are also here.
    #[serde(rename = "in")]
    pub among: String,
}

/// Tells editors that a value we read as text may look like a number or a flag.
pub(crate) struct Scalar;

impl JsonSchema for Scalar {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::From(collection) => write!(f, "from {collection}"),
            Self::Follow(path) => write!(f, "follow {path}"),
            Self::Where(condition) => write!(f, "where {condition}"),
            Self::One => f.write_str("one"),
            Self::Earliest(path) => write!(f, "earliest {path}"),
            Self::Latest(path) => write!(f, "latest {path}"),
            Self::Smallest(path) => write!(f, "smallest {path}"),
            Self::Largest(path) => write!(f, "largest {path}"),
            Self::Read(path) => write!(f, "read {path}"),
            Self::Extract(pattern) => write!(f, "extract /{pattern}/"),
            Self::Except(Except { values, among }) => write!(f, "{values} except those in {among}"),
            Self::Count => f.write_str("count"),
            Self::Sum(Some(path)) => write!(f, "sum {path}"),
            Self::Sum(None) => f.write_str("sum"),
            Self::None(word) => write!(f, "none, so {word:?}"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.path)?;
        match self {
            Self {
                is: Some(value), ..
            } => write!(f, "is {value:?}"),
            Self {
                contains: Some(text),
                ..
            } => write!(f, "contains {text:?}"),
            Self {
                between: Some(bounds),
                ..
            } => write!(f, "is between {}", bounds.join(" and ")),
            Self {
                differs_from: Some(other),
                ..
            } => write!(f, "differs from {other}"),
            Self {
                absent: Some(false),
                ..
            } => f.write_str("is present"),
            _ => f.write_str("is absent"),
        }
    }
}
