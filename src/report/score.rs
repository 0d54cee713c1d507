//! The score, its interval and pass^k, from each question's samples.

use std::collections::HashMap;

use super::{Row, statistics};

/// One question's samples, from every place where it stands in the run.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    passed: usize,
    samples: usize,
}

/// A tally for each different question that has a sample.
pub(super) fn tallies<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> Vec<Tally> {
    let mut tallies = Vec::new();
    let mut positions = HashMap::new();
    for row in rows.filter(|row| row.samples() > 0) {
        let position = *positions
            .entry(row.task.identity())
            .or_insert(tallies.len());
        if position == tallies.len() {
            tallies.push(Tally::default());
        }
        tallies[position].passed += row.passed();
        tallies[position].samples += row.samples();
    }
    tallies
}

/// For k from 1, the chance that k attempts at a question all pass. The first is the score.
///
/// It stops at the fewest samples that any question has. Leaving that question out of the higher k would change the
/// set of questions, and could make the chance rise.
pub(super) fn pass_k(tallies: &[Tally], trials: u32) -> Vec<f64> {
    let fewest = tallies.iter().map(|tally| tally.samples).min().unwrap_or(0);
    let mut chances = Vec::new();
    for k in 1..=fewest.min(trials as usize) {
        let each = tallies
            .iter()
            .map(|tally| statistics::all_pass(tally.passed, tally.samples, k));
        chances.extend(statistics::mean(each));
    }
    chances
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};

    use super::*;

    #[test]
    fn pass_k_never_rises_whichever_trials_are_unfinished() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let mut tallies = Vec::new();
            for _ in 0..random.random_range(1..5) {
                let samples = random.random_range(1..=5);
                let passed = random.random_range(0..=samples);
                tallies.push(Tally { passed, samples });
            }
            let chances = pass_k(&tallies, 5);
            assert!(!chances.is_empty());
            assert!(chances.is_sorted_by(|a, b| a >= b), "{chances:?}");
        }
    }
}
