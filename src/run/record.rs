//! What a run consists of. The log stores these, and every report is made from them.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Fault, Policy, log::At};
use crate::{question::Hop, record::Change};

/// A run as its log shows it.
#[derive(Clone, Debug)]
pub struct Run {
    /// What was run, and how.
    pub settings: Settings,
    /// What lay behind those settings. The first release did not store it.
    pub choices: Option<Choices>,
    /// Its questions or scenarios.
    pub tasks: Vec<Task>,
    /// The latest try of each task and trial that was started, in that order.
    pub attempts: Vec<Attempt>,
}

/// What a run's tasks are. It is displayed as the command that runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Kind {
    /// Questions with known answers.
    #[strum(to_string = "run")]
    Questions,
    /// Editing tasks.
    #[strum(to_string = "scenarios")]
    Scenarios,
}

/// What tells the user's part in a run's settings from ours, when it is resumed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// Whether `max_turns` was given. If so, it overrides a scenario's own limit.
    pub max_turns_given: bool,
    /// Whether the tools were those that ship with resume-eval's sandbox.
    pub built_in_catalog: bool,
    /// Which of them were shown and allowed.
    pub policy: Policy,
    /// A digest of the server's instructions and of whether it has resources, if it has either.
    pub guidance: Option<String>,
    /// How many secrets were redacted from results.
    pub secrets: usize,
}

/// Everything that bears on the results. A resumed run keeps all of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// `run` or `scenarios`.
    pub command: String,
    /// `anthropic` or `openai`.
    pub provider: String,
    /// The provider's origin.
    pub provider_origin: String,
    /// The model's name.
    pub model: String,
    /// The MCP server, with nothing in it that could be a secret.
    pub server: String,
    /// Attempts at each task.
    pub trials: u32,
    /// Model requests in one attempt, unless a scenario sets its own.
    pub max_turns: u32,
    /// The limit on one reply, if one was given.
    pub max_tokens: Option<u32>,
    /// How many of the server's tools the model is shown.
    pub tools_offered: usize,
    /// A digest of those tools, and of which may be called.
    pub tools_digest: String,
    /// A digest of the tasks.
    pub tasks_digest: String,
}

/// A question or a scenario.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task {
    /// A suite's id, or the question's number.
    pub id: String,
    /// What the model is asked.
    pub prompt: String,
    /// A question's answer. A scenario is graded instead.
    pub expected: Option<String>,
    /// Known for a suite's tasks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// How the answer follows from the records.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub derivation: Vec<Hop>,
    /// Wrong answers that known shortcuts give, each with its mistake.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mistakes: Vec<(String, String)>,
    /// The tools that reach the history which the answer lies in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub history_tools: Vec<String>,
    /// For a scenario, a digest of its starting account and events.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub conditions: String,
}

/// One fresh conversation about one task.
#[derive(Clone, Debug, Default)]
pub struct Attempt {
    /// Its task's position.
    pub task: usize,
    /// Counted from 0.
    pub trial: u32,
    /// The model's replies, with what its calls gave.
    pub turns: Vec<Turn>,
    /// Why it ended.
    pub ending: Ending,
    /// From start to end.
    pub millis: u64,
    /// Whether a secret was cut out of the server's tools or instructions.
    pub is_catalog_redacted: bool,
    /// For a scenario, what became of the account.
    pub evidence: Option<Box<Evidence>>,
    /// For a scenario, its latest grade.
    pub grade: Option<Box<Grade>>,
}

/// One reply of the model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// The provider's id for it.
    pub id: Box<str>,
    /// Its words.
    pub text: Box<str>,
    /// The calls that it asks for.
    pub calls: Vec<Call>,
    /// What it cost.
    pub usage: Usage,
}

/// A tool call.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    /// The provider's id for it.
    pub id: Box<str>,
    /// The server's name for the tool.
    pub tool: Arc<str>,
    /// As the model wrote them, valid JSON or not.
    pub arguments: Box<str>,
    /// `None` if it never ran to an end.
    #[serde(skip)]
    pub result: Option<CallResult>,
}

/// What the model was told of a call.
#[derive(Clone, Debug)]
pub struct CallResult {
    /// Whose words they are, and whether they are an error.
    pub status: CallStatus,
    /// Empty if the run was read without transcripts.
    pub text: Arc<str>,
    /// The length of the text.
    pub bytes: u32,
    /// How long the tool took, in microseconds.
    pub micros: u32,
    /// How many images came with the text.
    pub images: u32,
    /// Whether a secret was cut out of the text.
    pub is_redacted: bool,
    /// What the call showed to be wrong with the server.
    pub fault: Option<Box<Fault>>,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CallStatus {
    /// The tool gave a result.
    Ok,
    /// The tool or its server gave an error.
    Error,
    /// Not run: the tool is not allowed.
    Blocked,
    /// Not run: there is no such tool, or the arguments are not a JSON object.
    Invalid,
}

/// Tokens. `input` includes `cached`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is a count of what it names")]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

/// Why an attempt ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// The model stopped calling tools.
    Replied,
    /// It was still calling tools on its last turn.
    TurnLimit,
    /// It was still working when time ran out.
    TimeLimit,
    /// The conversation outgrew its context.
    ContextOverflow,
    /// Its reply was cut off by the token limit.
    CutOff,
    /// It wrote a tool call that its provider refused to pass on.
    MalformedCall,
    /// Its call to this tool crashed or hung the server on every try.
    BrokeServer(String),
    /// Something other than the model stopped it. That is no wrong answer, and `--resume` tries again.
    Unfinished(String),
}

/// What a scenario's attempt did to its account.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// `before` is the account as it would be had the model done nothing.
    #[serde(deserialize_with = "super::format_1::changes")]
    pub changes: Vec<Change>,
    /// The ids behind the scenario's references, which differ from one sandbox to the next.
    pub ids: std::collections::BTreeMap<String, serde_json::Value>,
}

/// A scenario's verdict on an attempt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grade {
    /// The deterministic rules that it broke.
    pub violations: Vec<Violation>,
    /// `None` if the scenario asks for no judge.
    pub judgement: Option<Judgement>,
}

/// A broken rule.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Violation {
    /// The rule's name.
    pub rule: String,
    /// What broke it.
    pub detail: String,
}

/// What came of asking a judge.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Judgement {
    /// No judge was named, so these criteria are open.
    NotJudged(Vec<String>),
    /// The judge could not be reached or understood.
    Error(String),
    /// The judge's name and scores.
    Scored(String, Vec<Score>),
}

/// One criterion, scored from 1 to 5.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Score {
    pub criterion: String,
    pub score: u8,
    pub reason: String,
}

impl Default for Ending {
    fn default() -> Self {
        Self::Unfinished("the run was stopped".into())
    }
}

impl CallResult {
    pub(crate) fn new(status: CallStatus, text: String, time: Duration) -> Self {
        Self {
            status,
            bytes: text.len() as u32,
            text: text.into(),
            micros: time.as_micros().try_into().unwrap_or(u32::MAX),
            images: 0,
            is_redacted: false,
            fault: None,
        }
    }
}

impl CallStatus {
    /// Whether the call was made.
    pub fn reached_server(self) -> bool {
        matches!(self, Self::Ok | Self::Error)
    }
}

impl Usage {
    /// Input and output together.
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |a, b| Self {
            input: a.input.saturating_add(b.input),
            cached: a.cached.saturating_add(b.cached),
            output: a.output.saturating_add(b.output),
        })
    }
}

impl Task {
    /// All that decides an attempt's outcome; an id or a topic does not. Logs store a digest of it, in this order.
    pub(crate) fn substance(&self) -> (&String, &Option<String>, &String) {
        (&self.prompt, &self.expected, &self.conditions)
    }

    /// Equal for a question that is asked twice, or in two runs, however its lines are wrapped.
    pub(crate) fn identity(&self) -> (String, &str) {
        let words: Vec<_> = self.prompt.split_whitespace().collect();
        // Scenarios have no answer, and two may make the same request of different accounts.
        (
            words.join(" "),
            self.expected.as_deref().unwrap_or(&self.id),
        )
    }
}

impl Attempt {
    pub(crate) fn new((task, trial): At) -> Self {
        Self {
            task,
            trial,
            ..Self::default()
        }
    }

    /// Whether it came to an end of the model's making.
    pub fn is_finished(&self) -> bool {
        !matches!(self.ending, Ending::Unfinished(_))
    }

    /// The model's last words, if it ended by replying.
    pub fn reply(&self) -> &str {
        self.turns
            .last()
            .filter(|_| self.ending == Ending::Replied)
            .map_or("", |turn| &turn.text)
    }

    /// What stands in the reply's last whole pair of `<tag>` and `</tag>`, trimmed. A tag that is only mentioned has
    /// no partner, and so does not count.
    pub fn tagged(&self, tag: &str) -> Option<&str> {
        let open = format!("<{tag}>");
        let close = format!("</{tag}>");
        let (before_last_close, _) = self.reply().rsplit_once(&close)?;
        let (_, after_open) = before_last_close.rsplit_once(&open)?;
        after_open.split(&close).next().map(str::trim)
    }

    /// Every call, in order.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.turns.iter().flat_map(|turn| &turn.calls)
    }

    /// What its answered calls gave, each with its tool.
    pub fn results(&self) -> impl Iterator<Item = (&str, &CallResult)> {
        self.calls()
            .filter_map(|call| Some((&*call.tool, call.result.as_ref()?)))
    }

    /// Whether a secret was cut out of anything that the model read.
    pub fn saw_redaction(&self) -> bool {
        self.is_catalog_redacted || self.results().any(|(_, result)| result.is_redacted)
    }

    /// The tokens of all its turns.
    pub fn usage(&self) -> Usage {
        self.turns.iter().map(|turn| turn.usage).sum()
    }
}
