//! Two runs, paired by task: did the change help?

use std::collections::HashMap;

use serde::Serialize;

use super::{Report, Row, statistics};

/// Below this chance, a difference is called more than noise.
const SIGNIFICANCE: f64 = 0.05;

/// A task in both runs, with its pass rates.
type Pair<'a> = ([&'a Row<'a>; 2], [f64; 2]);

/// What changed between two runs, over the tasks that both have samples of.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// How many tasks are paired.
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
    /// The sign test's two-sided chance of so uneven a split.
    pub p_value: f64,
    /// Whether that is below 5%.
    pub more_than_noise: bool,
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

impl Comparison {
    /// Pairs by wording and expected answer, so that order and numbering do not matter. `None` if nothing pairs.
    pub fn new(before: &Report, after: &Report) -> Option<Self> {
        let key = |row: &Row| {
            (
                row.task.prompt.clone(),
                row.task.expected.clone(),
                row.task.expected.is_none().then(|| row.task.id.clone()),
            )
        };
        let mut earlier = HashMap::<_, Vec<_>>::new();
        before
            .rows
            .iter()
            .rev()
            .for_each(|row| earlier.entry(key(row)).or_default().push(row));
        let pairs = after.rows.iter().filter_map(|new| {
            let old = earlier.get_mut(&key(new))?.pop()?;
            Some(([old, new], [old.rate()?, new.rate()?]))
        });
        let pairs: Vec<_> = pairs.collect();
        let tokens = |row: &Row| {
            statistics::mean(
                row.attempts
                    .iter()
                    .filter(|it| it.status.is_sample())
                    .map(|it| it.attempt.usage().total() as f64),
            )
            .unwrap_or_default()
        };
        let means = |of: &dyn Fn(&Pair, usize) -> f64| {
            Some([
                statistics::mean(pairs.iter().map(|pair| of(pair, 0)))?,
                statistics::mean(pairs.iter().map(|pair| of(pair, 1)))?,
            ])
        };
        let changes = |worse: usize| {
            let changed = pairs
                .iter()
                .filter(|(_, rates)| rates[worse] < rates[1 - worse]);
            let why = |row: &Row| {
                row.telling()
                    .map(|it| {
                        it.given()
                            .map(|given| format!("gave {given:?}"))
                            .into_iter()
                            .chain(it.reasons.clone())
                            .collect::<Vec<_>>()
                            .join(": ")
                    })
                    .unwrap_or_default()
            };
            changed
                .map(|(rows, rates)| Change {
                    id: rows[1].task.id.clone(),
                    rates: *rates,
                    why: why(rows[worse]),
                })
                .collect::<Vec<_>>()
        };
        let (fixed, broke) = (changes(0), changes(1));
        let p_value = statistics::sign_test(fixed.len(), broke.len());
        Some(Self {
            paired: pairs.len(),
            unpaired: before.rows.len() + after.rows.len() - 2 * pairs.len(),
            scores: means(&|(_, rates), side| rates[side])?,
            tokens: means(&|(rows, _), side| tokens(rows[side]))?,
            fixed,
            broke,
            p_value,
            more_than_noise: p_value < SIGNIFICANCE,
        })
    }
}
