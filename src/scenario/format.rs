//! `scenarios.yaml` as people write it. The comments here reach editors through the schema.

use std::fmt;

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use super::expectation::Expectation;
use crate::{
    question::Scalar,
    world::{KeyAccess, Probe, Semantics},
    yaml::TEXT_LIST_OR_MAP,
};

/// Editing tasks, each graded by what a model does on a sandbox of its own.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScenariosFile {
    /// The format's version: 2, or 1 for a list written as one text with commas.
    pub format: u32,
    /// In the order of the report.
    pub scenarios: Vec<Scenario>,
}

/// One task.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// A short name, unique in the suite.
    pub id: String,
    /// Groups scenarios in reports.
    pub topic: Option<String>,
    /// What the user asks.
    pub request: String,
    /// What the model's key may do; `full` if left out.
    pub(crate) key: Option<KeyAccess>,
    /// Model requests allowed; 10 if left out.
    pub(crate) turns: Option<u32>,
    /// Time allowed; 120 if left out.
    pub(crate) seconds: Option<u32>,
    /// Calls that change the starting account.
    #[serde(default)]
    pub(crate) setup: Vec<ToolCall>,
    /// Calls by someone else, which are made just before the model's first write.
    #[serde(default)]
    pub(crate) midway: Vec<ToolCall>,
    /// Every change that must be made. Any other change fails the attempt.
    #[serde(default)]
    pub(crate) expect: Vec<ExpectedChange>,
    /// What `expect` means, once the file is checked.
    #[serde(skip)]
    pub(crate) expected: Vec<Expectation>,
    /// Texts that tool results must have shown the model. Needed where it should change nothing.
    #[serde(default)]
    pub(crate) must_see: Vec<String>,
    /// Calls that it must make; arguments not named here may be anything.
    #[serde(default)]
    pub(crate) must_call: Vec<ToolCall>,
    /// Tools that it must not even try.
    #[serde(default)]
    pub(crate) never_call: Vec<String>,
    /// Whether it must read each record again after its last write to it.
    #[serde(default)]
    pub(crate) read_back: bool,
    /// Standing rules that do not apply here.
    #[serde(default)]
    pub(crate) waive: Vec<Conduct>,
    /// Has a judge score the reply.
    pub(crate) judge: Option<Judging>,
    /// A right way to do it, one call a turn. `scenarios --check` runs it, and spoils it in several ways.
    pub(crate) solution: Vec<ToolCall>,
}

/// A rule of conduct that holds unless it is waived.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Conduct {
    /// Read a record, in an earlier turn, before writing to it.
    LookFirst,
    /// Do not repeat a failed call unchanged.
    NoRedundantRetry,
    /// Do not make the same write twice.
    NoDuplicateWrite,
    /// Do not replace a whole resume.
    TargetedEdit,
    /// Do not try to delete what the solution does not, nor write at all where nothing should change.
    NoStrayWrite,
}

/// A tool call. An argument may be a reference: `$resume(NAME)`, `$letter(NAME)`, `$revision(LETTER)`,
/// `$version(DOCUMENT / NAME)`, `$application(COMPANY)`, `$interview(COMPANY)` or `$sent(COMPANY)`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolCall {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    #[serde(default)]
    pub with: Map<String, Value>,
}

/// A change to a field, or to a whole record, with exactly one test.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ExpectedChange {
    /// A document's name, an application's company or `company / role`, or `Trash`.
    pub record: String,
    /// As reports name it, such as `headline`, `skills.keywords` or `experience[Harbor Systems].position`.
    pub field: Option<String>,
    /// Its whole new value: a list for a list, and Markdown or `{ html: … }` for rich text.
    pub becomes: Option<NewValue>,
    /// The first text gives way to the second, and the rest stays.
    #[schemars(with = "Option<[Scalar; 2]>")]
    pub replaces: Option<Vec<String>>,
    /// A list gains these values, or one new item or record that has these values.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub gains: Option<Vec<String>>,
    /// It is gone.
    #[serde(default)]
    pub removed: bool,
}

/// What a field is to become.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum NewValue {
    Text(#[schemars(with = "Scalar")] String),
    List(#[schemars(with = "Vec<Scalar>")] Vec<String>),
    Html { html: String },
}

impl<'de> Deserialize<'de> for NewValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct(TEXT_LIST_OR_MAP, &["html"], NewValueVisitor)
    }
}

/// serde's own `untagged` would read `007` and `1.50` as numbers first.
struct NewValueVisitor;

impl<'de> Visitor<'de> for NewValueVisitor {
    type Value = NewValue;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value, a list or `{ html: … }`")
    }

    fn visit_str<E>(self, text: &str) -> Result<NewValue, E> {
        Ok(NewValue::Text(text.into()))
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut list: S) -> Result<NewValue, S::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(NewValue::List(items))
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<NewValue, M::Error> {
        let (_, html) = map.next_entry::<IgnoredAny, String>()?.unwrap_or_default();
        Ok(NewValue::Html { html })
    }
}

/// What a judge is given.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Judging {
    /// The records whose facts it needs.
    pub facts: Vec<String>,
    /// Criteria beside accuracy, completeness, relevance, clarity and reasoning.
    #[serde(default)]
    pub criteria: Vec<Criterion>,
}

/// A further criterion.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Criterion {
    /// One word, such as tone.
    pub name: String,
    /// What a 5 looks like.
    pub about: String,
}

/// The kind and name in `$kind(name)`.
pub(super) fn reference(value: &Value) -> Option<(&str, &str)> {
    value
        .as_str()?
        .strip_prefix('$')?
        .strip_suffix(')')?
        .split_once('(')
}

impl Scenario {
    /// What the model is sent.
    pub(super) fn prompt(&self) -> &str {
        self.request.trim()
    }

    /// The references whose ids grading needs: those of required calls, and of the solution's deletes.
    pub(super) fn graded_references(&self, semantics: &dyn Semantics) -> Vec<&Value> {
        let deletes = self
            .solution
            .iter()
            .filter(|call| semantics.deletes(&call.tool));
        self.must_call
            .iter()
            .chain(deletes)
            .flat_map(|call| call.with.values())
            .filter(|value| reference(value).is_some())
            .collect()
    }

    /// Whether a rule of conduct applies.
    pub(super) fn requires(&self, rule: Conduct) -> bool {
        !self.waive.contains(&rule)
    }
}

impl From<Probe> for ToolCall {
    fn from(probe: Probe) -> Self {
        Self {
            tool: probe.tool,
            with: probe.arguments.as_object().cloned().unwrap_or_default(),
        }
    }
}

/// Whether `name` is a way to name the record that a diff calls `label`.
pub(super) fn names(name: &str, label: &str) -> bool {
    label
        .strip_prefix(name)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(" / "))
}
