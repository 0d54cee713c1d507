//! Scores and statistics from a run's log, and the formats that show them. Nothing here does I/O.

mod compare;
pub(crate) mod html;
mod junit;
mod prose;
mod score;
mod statistics;
mod summary;
mod tool_use;
pub(crate) mod transcript;
mod verdict;

use serde_json::{Value, json};

pub use self::{
    compare::{Change, Comparison},
    summary::{Summary, TopicScore},
    tool_use::{FaultCount, ToolUse},
    verdict::Status,
};
use crate::run::{Attempt, Run, Task};

/// A run with each attempt judged.
pub struct Report<'a> {
    /// What the run is called: its directory's name.
    pub name: &'a str,
    /// The run itself.
    pub run: &'a Run,
    pub(crate) rows: Vec<Row<'a>>,
    /// Its numbers.
    pub summary: Summary,
}

/// A task and its attempts.
pub(crate) struct Row<'a> {
    pub task: &'a Task,
    pub attempts: Vec<Judged<'a>>,
}

pub(crate) struct Judged<'a> {
    pub attempt: &'a Attempt,
    pub status: Status,
    pub reasons: Vec<String>,
}

/// A way to render a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[allow(
    missing_docs,
    reason = "the names say it, and comments would clutter --help"
)]
pub enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "xml")]
    Junit,
    Html,
    Json,
}

impl<'a> Report<'a> {
    /// Judges every attempt.
    pub fn new(name: &'a str, run: &'a Run) -> Self {
        let mut rows: Vec<_> = run
            .tasks
            .iter()
            .map(|task| Row {
                task,
                attempts: Vec::with_capacity(run.settings.trials.min(8) as usize),
            })
            .collect();
        let replays = verdict::replays(run);
        for (position, attempt) in run.attempts.iter().enumerate() {
            let (status, reasons) = match replays.contains(&position) {
                true => (
                    Status::Replayed,
                    vec!["a gateway replayed an earlier trial's reply".into()],
                ),
                false => verdict::verdict(&run.tasks[attempt.task], attempt),
            };
            rows[attempt.task].attempts.push(Judged {
                attempt,
                status,
                reasons,
            });
        }
        let summary = Summary::of(rows.iter(), run.settings.trials);
        Self {
            name,
            run,
            rows,
            summary,
        }
    }

    /// The whole report in one format.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => prose::text(self, true),
            Format::Markdown => prose::markdown(self),
            Format::Junit => junit::render(self),
            Format::Html => html::standalone(self),
            Format::Json => format!("{:#}\n", self.to_json(true)),
        }
    }

    /// The text that ends a run: no transcripts and no feedback.
    pub(crate) fn brief(&self) -> String {
        prose::text(self, false)
    }

    pub(crate) fn to_json(&self, with_transcripts: bool) -> Value {
        let tasks = self
            .rows
            .iter()
            .map(|row| transcript::task_json(row, with_transcripts, &mut |text| json!(text)));
        json!({ "run": self.name, "settings": self.run.settings, "summary": self.summary, "tasks": tasks.collect::<Vec<_>>() })
    }

    /// Which model met which server.
    pub(crate) fn subject(&self) -> String {
        let settings = &self.run.settings;
        format!(
            "{} ({}) on {}, with {}",
            settings.model,
            settings.provider,
            settings.server,
            crate::diagnostic::counted(settings.tools_offered, "tool")
        )
    }

    /// `question` or `scenario`.
    pub(crate) fn noun(&self) -> &'static str {
        if self.run.settings.command == "scenarios" {
            "scenario"
        } else {
            "question"
        }
    }
}

impl<'a> Row<'a> {
    pub fn passed(&self) -> usize {
        self.attempts
            .iter()
            .filter(|it| it.status == Status::Passed)
            .count()
    }

    pub fn samples(&self) -> usize {
        self.attempts
            .iter()
            .filter(|it| it.status.is_sample())
            .count()
    }

    /// The attempt that says most: one that failed, else one that passed.
    pub fn telling(&self) -> Option<&Judged<'a>> {
        self.attempts.iter().min_by_key(|it| {
            [
                Status::Failed,
                Status::NotJudged,
                Status::Redacted,
                Status::Passed,
            ]
            .iter()
            .position(|status| *status == it.status)
            .unwrap_or(usize::MAX)
        })
    }

    /// Passed only if every sample did.
    pub fn status(&self) -> Status {
        self.telling().map_or(Status::Unfinished, |it| it.status)
    }
}

impl Judged<'_> {
    /// A question's answer as given.
    pub fn given(&self) -> Option<&str> {
        self.attempt.tagged("response")
    }
}
