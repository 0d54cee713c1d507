//! Two runs, paired by task: did the change help?

mod counts;
mod precision;
mod significance;
#[cfg(test)]
mod simulation;
mod tail;

use std::collections::HashMap;

use serde::Serialize;

use self::counts::{Counts, Tally};
use super::{Judged, Report, Row, Status, statistics::mean};

/// What changed between two runs, over the tasks that both have samples of.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// How many tasks are paired. One that stands twice in a run counts once.
    pub paired: usize,
    /// Tasks of either run that have no partner with a sample.
    pub unpaired: usize,
    /// The score of the paired tasks, before and after.
    pub scores: [f64; 2],
    /// Mean tokens for an attempt, before and after.
    pub tokens: [f64; 2],
    /// Tasks whose pass rate rose.
    pub fixed: Vec<Change>,
    /// Tasks whose pass rate fell.
    pub broke: Vec<Change>,
    /// The two-sided chance of so large a difference if nothing had changed.
    pub p_value: f64,
    /// Whether that is below 5%.
    pub more_than_noise: bool,
    /// The score after, less the score before.
    pub difference: f64,
    /// Its 95% interval, which leaves zero out exactly when the difference is more than noise.
    pub interval: [f64; 2],
    /// A change of score that runs like these would show at least four times in five. `None` if
    /// they are too small to show any.
    pub detectable_change: Option<f64>,
}

/// A task that went differently.
#[derive(Debug, Serialize)]
pub struct Change {
    /// Its id in the second run.
    pub id: String,
    /// Its pass rate before and after.
    pub rates: [f64; 2],
    /// What went wrong in the worse of the two.
    pub why: String,
}

/// A task in one run, with a row for each time that it stands there.
struct Question<'a> {
    rows: Vec<&'a Row<'a>>,
}

/// A task that has samples in both runs.
struct Pair<'a> {
    before: &'a Question<'a>,
    after: &'a Question<'a>,
}

impl Comparison {
    /// Pairs by wording and expected answer, so that order and numbering do not matter. `None` if
    /// nothing pairs.
    pub fn new(before: &Report, after: &Report) -> Option<Self> {
        let before = questions(before);
        let after = questions(after);
        let pairs = pair(&before, &after);
        let counts: Vec<_> = pairs.iter().map(Pair::counts).collect();
        let scores = [
            mean(counts.iter().map(|question| question.before.rate()))?,
            mean(counts.iter().map(|question| question.after.rate()))?,
        ];
        let tokens = [
            mean(pairs.iter().map(|pair| pair.before.mean_tokens()))?,
            mean(pairs.iter().map(|pair| pair.after.mean_tokens()))?,
        ];

        let mut fixed = Vec::new();
        let mut broke = Vec::new();
        for pair in &pairs {
            let difference = pair.counts().difference();
            if difference > 0.0 {
                fixed.push(pair.change(pair.before.why_it_failed()));
            } else if difference < 0.0 {
                broke.push(pair.change(pair.after.why_it_failed()));
            }
        }

        let p_value = significance::p_value(&counts);
        Some(Self {
            paired: pairs.len(),
            unpaired: before.len() + after.len() - 2 * pairs.len(),
            scores,
            tokens,
            fixed,
            broke,
            p_value,
            more_than_noise: p_value < significance::SIGNIFICANCE,
            difference: counts::score_difference(&counts),
            interval: precision::interval(&counts, p_value),
            detectable_change: precision::detectable_change(&counts),
        })
    }
}

/// A run's distinct tasks, in the order in which they first stand.
fn questions<'a>(report: &'a Report) -> Vec<Question<'a>> {
    let mut questions = Vec::new();
    let mut positions = HashMap::new();
    for row in &report.rows {
        let position = *positions
            .entry(row.task.identity())
            .or_insert(questions.len());
        if position == questions.len() {
            questions.push(Question { rows: Vec::new() });
        }
        questions[position].rows.push(row);
    }
    questions
}

/// In the second run's order.
fn pair<'a>(before: &'a [Question], after: &'a [Question]) -> Vec<Pair<'a>> {
    let mut earlier = HashMap::new();
    for question in before {
        earlier.insert(question.rows[0].task.identity(), question);
    }
    let mut pairs = Vec::new();
    for question in after {
        if let Some(partner) = earlier.get(&question.rows[0].task.identity())
            && partner.tally().samples > 0
            && question.tally().samples > 0
        {
            pairs.push(Pair {
                before: partner,
                after: question,
            });
        }
    }
    pairs
}

impl Question<'_> {
    fn tally(&self) -> Tally {
        Tally {
            passed: self.rows.iter().map(|row| row.passed()).sum(),
            samples: self.rows.iter().map(|row| row.samples()).sum(),
        }
    }

    fn samples(&self) -> impl Iterator<Item = &Judged<'_>> {
        let attempts = self.rows.iter().flat_map(|row| &row.attempts);
        attempts.filter(|judged| judged.status.is_sample())
    }

    fn mean_tokens(&self) -> f64 {
        let usages = self.samples().map(|judged| judged.attempt.usage());
        mean(usages.map(|usage| usage.total() as f64)).unwrap_or_default()
    }

    /// The answer and the reasons of its first sample that did not pass.
    fn why_it_failed(&self) -> String {
        let mut parts = Vec::new();
        if let Some(failure) = self
            .samples()
            .find(|judged| judged.status != Status::Passed)
        {
            if let Some(given) = failure.given() {
                parts.push(format!("gave {given:?}"));
            }
            parts.extend_from_slice(&failure.reasons);
        }
        parts.join(": ")
    }
}

impl Pair<'_> {
    fn counts(&self) -> Counts {
        Counts {
            before: self.before.tally(),
            after: self.after.tally(),
        }
    }

    fn change(&self, why: String) -> Change {
        Change {
            id: self.after.rows[0].task.id.clone(),
            rates: [self.before.tally().rate(), self.after.tally().rate()],
            why,
        }
    }
}
