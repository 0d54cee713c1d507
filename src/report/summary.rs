//! The numbers of a run, or of any part of it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Judged, Row, Status, ToolUse, score, statistics, tool_use};
use crate::{
    diagnostic::{counted, listed, shortened},
    run::{Attempt, FaultKind, Task, Usage},
};

/// Scores, costs and tool use over some tasks.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// How many tasks.
    pub tasks: usize,
    /// Attempts that passed.
    pub passed: usize,
    /// Attempts that count.
    pub samples: usize,
    /// Attempts that did not finish, or were never started.
    pub unfinished: usize,
    /// Attempts that a gateway replayed.
    pub replayed: usize,
    /// Attempts that failed after a secret was cut out of what the model read.
    pub redacted: usize,
    /// The ids of the questions that an attempt got right without calling a tool.
    pub passed_without_tools: Vec<String>,
    /// Calls that met an internal error, an unusable reply, a crash or a timeout.
    pub server_errors: usize,
    /// Results that broke their tool's `outputSchema`.
    pub schema_violations: usize,
    /// Samples whose criteria had no judge.
    pub not_judged: usize,
    /// The mean over different tasks of each one's pass rate; `None` with no sample.
    pub score: Option<f64>,
    /// Its 95% interval over tasks.
    pub interval: Option<[f64; 2]>,
    /// For k from 1 up, the chance that k attempts at a task all pass, as far as every task has that many samples.
    pub pass_k: Vec<f64>,
    /// The samples' model requests, added up.
    pub turns: usize,
    /// How many samples took each number of turns.
    pub turn_counts: BTreeMap<usize, usize>,
    /// Tokens, in all.
    pub usage: Usage,
    /// The samples' times, added up.
    pub seconds: f64,
    /// Scores by topic, for a suite's tasks.
    pub topics: BTreeMap<String, TopicScore>,
    /// Use of each tool.
    pub tools: BTreeMap<String, ToolUse>,
}

/// One topic's samples.
#[derive(Clone, Debug, Default, Serialize)]
#[allow(missing_docs, reason = "each is a count of what it names")]
pub struct TopicScore {
    pub passed: usize,
    pub samples: usize,
}

impl Summary {
    pub(crate) fn of<'a>(rows: impl Iterator<Item = &'a Row<'a>> + Clone, trials: u32) -> Self {
        let mut summary = Self::default();
        for row in rows.clone() {
            summary.add(row, trials);
        }
        let judged = rows.clone().flat_map(|row| &row.attempts);
        summary.tools = tool_use::by_tool(judged.map(|judged| judged.attempt));
        for (kind, count) in summary.tools.values().flat_map(|usage| &usage.faults) {
            match kind {
                FaultKind::OutputSchema => summary.schema_violations += count.calls,
                _ => summary.server_errors += count.calls,
            }
        }
        let tallies = score::tallies(rows);
        summary.pass_k = score::pass_k(&tallies, trials);
        summary.score = summary.pass_k.first().copied();
        summary.interval = summary
            .score
            .map(|score| statistics::interval(score, tallies.len()));
        summary
    }

    fn add(&mut self, row: &Row, trials: u32) {
        self.tasks += 1;
        self.passed += row.passed();
        self.samples += row.samples();
        self.unfinished += trials as usize - row.attempts.len();
        if let Some(topic) = &row.task.topic {
            let topic = self.topics.entry(topic.clone()).or_default();
            topic.passed += row.passed();
            topic.samples += row.samples();
        }
        let is_hollow = |judged: &Judged| {
            judged.status == Status::Passed && is_unaided(row.task, judged.attempt)
        };
        if row.attempts.iter().any(is_hollow) {
            self.passed_without_tools.push(row.task.id.clone());
        }
        for Judged {
            attempt, status, ..
        } in &row.attempts
        {
            match status {
                Status::Passed | Status::Failed => {}
                Status::NotJudged => self.not_judged += 1,
                Status::Unfinished => self.unfinished += 1,
                Status::Replayed => self.replayed += 1,
                Status::Redacted => self.redacted += 1,
            }
            self.usage = [self.usage, attempt.usage()].into_iter().sum();
            if status.is_sample() {
                self.turns += attempt.turns.len();
                self.seconds += attempt.millis as f64 / 1e3;
                *self.turn_counts.entry(attempt.turns.len()).or_default() += 1;
            }
        }
    }

    /// The score and all that bears on it, a sentence each.
    pub fn headline(&self) -> Vec<String> {
        let mut lines = vec![self.score_line()];
        if self.pass_k.len() > 1 {
            lines.push(self.pass_k_line());
        }
        for (count, what) in [
            (self.unfinished, "unfinished and left out"),
            (
                self.replayed,
                "replayed from a gateway's cache and left out",
            ),
            (
                self.redacted,
                "failed on redacted text and left out, so the score may be too high; pass a value that is no secret with --header or --env",
            ),
            (self.not_judged, "not judged, and so not passed"),
        ] {
            if count > 0 {
                lines.push(format!("{} {what}", counted(count, "attempt")));
            }
        }
        if !self.passed_without_tools.is_empty() {
            lines.push(format!(
                "Right with no tool call, which says nothing of the server: {} ({})",
                counted(self.passed_without_tools.len(), "question"),
                listed(
                    self.passed_without_tools.iter().map(|id| on_one_line(id)),
                    5
                )
            ));
        }
        if self.server_errors > 0 {
            let tools = self.tools_with(|kind| kind != FaultKind::OutputSchema);
            lines.push(format!(
                "{}, in calls to {tools}",
                counted(self.server_errors, "server error")
            ));
        }
        if self.schema_violations > 0 {
            let tools = self.tools_with(|kind| kind == FaultKind::OutputSchema);
            let results = counted(self.schema_violations, "result");
            lines.push(format!("{results} broke the outputSchema of {tools}"));
        }
        let Usage {
            input,
            cached,
            output,
        } = self.usage;
        let attempts = self.samples.max(1) as f64;
        lines.push(format!(
            "Tokens: {input} in ({cached} cached), {output} out. An attempt takes {:.1} turns and {:.2} s on average",
            self.turns as f64 / attempts,
            self.seconds / attempts
        ));
        lines
    }

    fn score_line(&self) -> String {
        let Some((score, [low, high])) = self.score.zip(self.interval) else {
            let cause = if self.redacted > 0 {
                "counts"
            } else {
                "finished"
            };
            return format!("No score: no attempt {cause}");
        };
        format!(
            "Score: {} ({} of {} attempts), 95% interval {} to {}",
            percent(score),
            self.passed,
            self.samples,
            percent(low),
            percent(high)
        )
    }

    /// The first five and the last.
    fn pass_k_line(&self) -> String {
        let mut shown = Vec::new();
        for (k, chance) in (1..).zip(&self.pass_k) {
            if k <= 5 || k == self.pass_k.len() {
                shown.push(format!("pass^{k} {}", percent(*chance)));
            }
        }
        shown.join(", ")
    }

    fn tools_with(&self, is_wanted: fn(FaultKind) -> bool) -> String {
        let mut names = Vec::new();
        for (tool, usage) in &self.tools {
            if usage.faults.keys().copied().any(is_wanted) {
                names.push(on_one_line(tool));
            }
        }
        listed(names, 3)
    }
}

/// Whether a question was answered without the server. A scenario may rightly be declined so.
fn is_unaided(task: &Task, attempt: &Attempt) -> bool {
    let mut results = attempt.results();
    task.expected.is_some() && !results.any(|(_, result)| result.status.reached_server())
}

/// A name is someone else's text, and must not pass for a line of ours.
fn on_one_line(name: &str) -> String {
    shortened(name, 80).replace(char::is_control, " ")
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share).replace(".0%", "%")
}
