//! The numbers of a run, or of any part of it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Row, Status, statistics};
use crate::run::{CallStatus, Usage};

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
    /// Samples whose criteria had no judge.
    pub not_judged: usize,
    /// The mean over tasks of each one's pass rate; `None` with no sample.
    pub score: Option<f64>,
    /// Its 95% interval over tasks.
    pub interval: Option<[f64; 2]>,
    /// For k from 1 up, the chance that k attempts at a task all pass.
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

/// One tool's calls.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ToolUse {
    /// Those that were answered.
    pub calls: usize,
    /// Those that the tool refused, or that were malformed.
    pub errors: usize,
    /// Those that were not allowed to run.
    pub blocked: usize,
    /// The median time of those that ran.
    pub median_ms: f64,
    /// Their 95th percentile.
    pub p95_ms: f64,
    /// The median size of their results.
    pub median_bytes: u32,
    /// The largest.
    pub largest_bytes: u32,
}

impl Summary {
    pub(crate) fn of<'a>(rows: impl Iterator<Item = &'a Row<'a>> + Clone, trials: u32) -> Self {
        let (mut summary, mut measures) = (
            Self::default(),
            BTreeMap::<&str, (ToolUse, Vec<u32>, Vec<u32>)>::new(),
        );
        for row in rows.clone() {
            let count = |status| row.attempts.iter().filter(|it| it.status == status).count();
            summary.tasks += 1;
            summary.passed += row.passed();
            summary.samples += row.samples();
            summary.replayed += count(Status::Replayed);
            summary.not_judged += count(Status::NotJudged);
            summary.unfinished += count(Status::Unfinished) + trials as usize - row.attempts.len();
            if let Some(topic) = &row.task.topic {
                let topic = summary.topics.entry(topic.clone()).or_default();
                (topic.passed, topic.samples) =
                    (topic.passed + row.passed(), topic.samples + row.samples());
            }
            for judged in &row.attempts {
                let attempt = judged.attempt;

                summary.usage = [summary.usage, attempt.usage()].into_iter().sum();
                if judged.status.is_sample() {
                    summary.turns += attempt.turns.len();
                    summary.seconds += attempt.millis as f64 / 1e3;
                    *summary.turn_counts.entry(attempt.turns.len()).or_default() += 1;
                }
                for (tool, result) in attempt
                    .calls()
                    .filter_map(|call| Some((&call.tool, call.result.as_ref()?)))
                {
                    let (usage, times, sizes) = measures.entry(tool).or_default();
                    usage.calls += 1;
                    usage.errors += usize::from(matches!(
                        result.status,
                        CallStatus::Error | CallStatus::Invalid
                    ));
                    usage.blocked += usize::from(result.status == CallStatus::Blocked);
                    if matches!(result.status, CallStatus::Ok | CallStatus::Error) {
                        times.push(result.micros);
                        sizes.push(result.bytes);
                    }
                }
            }
        }
        for (tool, (usage, mut times, mut sizes)) in measures {
            times.sort_unstable();
            sizes.sort_unstable();
            let [median_ms, p95_ms] =
                [0.5, 0.95].map(|share| f64::from(statistics::quantile(&times, share)) / 1e3);
            summary.tools.insert(
                tool.to_owned(),
                ToolUse {
                    median_ms,
                    p95_ms,
                    median_bytes: statistics::quantile(&sizes, 0.5),
                    largest_bytes: statistics::quantile(&sizes, 1.0),
                    ..usage
                },
            );
        }
        let pass = |k| {
            statistics::mean(
                rows.clone()
                    .filter(|row| row.samples() >= k)
                    .map(|row| statistics::all_pass(row.passed(), row.samples(), k)),
            )
        };
        summary.pass_k = (1..=trials as usize).map_while(pass).collect();
        summary.score = summary.pass_k.first().copied();
        summary.interval = summary
            .score
            .map(|score| statistics::interval(score, rows.filter(|row| row.samples() > 0).count()));
        summary
    }

    /// The score and what was left out of it, in a sentence or three.
    pub fn headline(&self) -> Vec<String> {
        let percent = |share: f64| format!("{:.1}%", 100.0 * share).replace(".0%", "%");
        let mut lines = vec![match self.score.zip(self.interval) {
            Some((score, [low, high])) => format!(
                "Score: {} ({} of {} attempts), 95% interval {} to {}",
                percent(score),
                self.passed,
                self.samples,
                percent(low),
                percent(high)
            ),
            None => "No score: no attempt finished".into(),
        }];
        if self.pass_k.len() > 1 {
            let shown = self
                .pass_k
                .iter()
                .enumerate()
                .filter(|(index, _)| *index < 5 || index + 1 == self.pass_k.len());
            lines.push(
                shown
                    .map(|(index, chance)| format!("pass^{} {}", index + 1, percent(*chance)))
                    .collect::<Vec<_>>()
                    .join(", "),
            );
        }
        let apart = [
            (self.unfinished, "unfinished and left out"),
            (
                self.replayed,
                "replayed from a gateway's cache and left out",
            ),
            (self.not_judged, "not judged, and so not passed"),
        ];
        lines.extend(
            apart
                .into_iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| {
                    format!("{} {what}", crate::diagnostic::counted(count, "attempt"))
                }),
        );
        let (
            Usage {
                input,
                cached,
                output,
            },
            attempts,
        ) = (self.usage, self.samples.max(1) as f64);
        lines.push(format!(
            "Tokens: {input} in ({cached} cached), {output} out. An attempt takes {:.1} turns and {:.2} s on average",
            self.turns as f64 / attempts,
            self.seconds / attempts
        ));
        lines
    }
}
