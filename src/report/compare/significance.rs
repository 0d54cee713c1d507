//! How often chance alone would move the score so far.
//!
//! Two permutation tests must agree, because each is fooled where the other is exact. Swapping
//! whole questions fails for unequal trials: one trial that nearly always passes beats the mean of
//! six far more often than it loses. Shuffling trials fails when those of one run go together, as
//! at temperature 0.

use super::{
    counts::{Counts, score_difference},
    tail::{Outcome, Term, upper_tail},
};

/// Below this chance, a difference is called more than noise.
pub(super) const SIGNIFICANCE: f64 = 0.05;
/// With many trials most outcomes are rarer than this, and would only coarsen the rounding.
const NEGLIGIBLE: f64 = 1e-15;

/// Two-sided. With one trial in each run, it is the exact sign test.
pub(super) fn p_value(questions: &[Counts]) -> f64 {
    swapping_questions(questions).max(shuffling_trials(questions))
}

/// The p-value if each question's change was as likely to go the other way.
pub(super) fn swapping_questions(questions: &[Counts]) -> f64 {
    let direction = score_difference(questions).signum();
    let mut terms = Vec::new();
    for question in questions {
        let observed = direction * question.difference();
        if observed != 0.0 {
            let outcomes = [observed, -observed].map(|value| Outcome { value, chance: 0.5 });
            terms.push(Term {
                observed,
                outcomes: outcomes.into(),
            });
        }
    }
    two_sided(&terms)
}

/// The p-value if each question's passes were dealt at random to its trials in both runs.
fn shuffling_trials(questions: &[Counts]) -> f64 {
    let direction = score_difference(questions).signum();
    let mut terms = Vec::new();
    for question in questions {
        let mut outcomes = Vec::new();
        for (deal, chance) in deals(question) {
            if chance > NEGLIGIBLE {
                let value = direction * deal.difference();
                outcomes.push(Outcome { value, chance });
            }
        }
        // A question that always or never passed can be dealt only one way.
        if outcomes.len() > 1 {
            let observed = direction * question.difference();
            terms.push(Term { observed, outcomes });
        }
    }
    two_sided(&terms)
}

fn two_sided(terms: &[Term]) -> f64 {
    (2.0 * upper_tail(terms)).min(1.0)
}

/// Every way to share a question's passes between the runs, with its hypergeometric chance.
fn deals(question: &Counts) -> Vec<(Counts, f64)> {
    let passes = question.before.passed + question.after.passed;
    let mut deal = *question;
    deal.before.passed = passes.min(deal.before.samples);
    deal.after.passed = passes - deal.before.passed;

    // Move one pass at a time to the second run. Weights are logarithms, since they overflow.
    let mut log_weight = 0.0;
    let mut heaviest: f64 = 0.0;
    let mut deals = vec![(deal, log_weight)];
    while deal.before.passed > 0 && deal.after.passed < deal.after.samples {
        let ways_there = deal.before.passed as f64 * deal.after.failed() as f64;
        deal.before.passed -= 1;
        deal.after.passed += 1;
        let ways_back = deal.after.passed as f64 * deal.before.failed() as f64;
        log_weight += (ways_there / ways_back).ln();
        heaviest = heaviest.max(log_weight);
        deals.push((deal, log_weight));
    }

    let mut total = 0.0;
    for (_, weight) in &mut deals {
        *weight = (*weight - heaviest).exp();
        total += *weight;
    }
    for (_, weight) in &mut deals {
        *weight /= total;
    }
    deals
}

#[cfg(test)]
mod tests {
    use super::*;

    fn single_trials(fixed: usize, broke: usize) -> Vec<Counts> {
        let mut questions = vec![Counts::of((1, 1), (1, 1)); 3];
        questions.extend(vec![Counts::of((0, 1), (1, 1)); fixed]);
        questions.extend(vec![Counts::of((1, 1), (0, 1)); broke]);
        questions
    }

    fn sign_test(fixed: usize, broke: usize) -> f64 {
        let changed = fixed + broke;
        let mut chance = 0.5_f64.powi(changed as i32);
        let mut tail = 0.0;
        for fewer in 0..=fixed.min(broke) {
            tail += chance;
            chance *= (changed - fewer) as f64 / (fewer + 1) as f64;
        }
        (2.0 * tail).min(1.0)
    }

    #[test]
    fn with_one_trial_each_it_is_the_sign_test() {
        for fixed in 0..25 {
            for broke in 0..25 {
                let error = p_value(&single_trials(fixed, broke)) - sign_test(fixed, broke);
                assert!(error.abs() < 1e-12, "{fixed} fixed, {broke} broke");
            }
        }
        // Approximated, at this size.
        assert!((p_value(&single_trials(480, 420)) - sign_test(480, 420)).abs() < 1e-4);
    }

    #[test]
    fn more_trials_that_reveal_rare_failures_are_no_change() {
        let questions = [Counts::of((1, 1), (5, 6)); 12];
        assert!(swapping_questions(&questions) < 0.001);
        // Each question's one failure falls among the six trials 6 times in 7.
        let expected = 2.0 * (6.0_f64 / 7.0).powi(12);
        assert!((p_value(&questions) - expected).abs() < 1e-12);
    }

    #[test]
    fn one_question_is_no_verdict_however_many_trials_it_has() {
        let mut questions = vec![Counts::of((6, 6), (6, 6)); 19];
        questions.push(Counts::of((6, 6), (0, 6)));
        // Two of the 924 ways to choose 6 trials of 12 are so uneven.
        assert!((shuffling_trials(&questions) - 2.0 / 924.0).abs() < 1e-12);
        assert_eq!(p_value(&questions), 1.0);
    }

    #[test]
    fn a_thousand_trials_show_a_small_change_in_every_question() {
        let shifted = [Counts::of((500, 1_000), (520, 1_000)); 10];
        // The sum is 2.83 standard deviations from zero.
        assert!((0.003..0.007).contains(&p_value(&shifted)));
        let reversed = [Counts::of((1_000, 1_000), (0, 1_000)); 10];
        assert_eq!(p_value(&reversed), sign_test(0, 10));
    }

    #[test]
    fn ten_thousand_questions_with_ragged_trials_are_quick() {
        let mut questions = Vec::new();
        for number in 0..10_000 {
            let samples = 2 + number % 11;
            questions.push(Counts::of((1, 2), (number % (samples + 1) / 2, samples)));
        }
        let start = std::time::Instant::now();
        assert!(p_value(&questions) < 1e-9);
        assert!(start.elapsed().as_secs() < 5);
    }
}
