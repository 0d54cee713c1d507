//! `scenarios.yaml` as people write it. The comments here reach editors through the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::expectation::Expectation;
use crate::world::{KeyAccess, Probe, Semantics};

/// Editing tasks, each graded by what a model does on a sandbox of its own.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScenariosFile {
    /// The format's version: 1.
    #[expect(dead_code, reason = "the file reader checks it")]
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
    pub(crate) expect: Vec<Expectation>,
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
