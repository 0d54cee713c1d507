//! How closely two runs measure a difference: its interval, and the size of change they would show.

use super::{
    counts::{Counts, score_difference},
    significance::SIGNIFICANCE,
};
use crate::report::statistics::Z;

/// 80% of a normal distribution lies below this many standard deviations above its mean.
const Z_POWER: f64 = 0.841_621;
/// The interval counts this many imagined questions as fixed, and as many as broken, in the manner
/// of Agresti and Coull. Runs that happen to agree then still leave room for a change.
const IMAGINED: f64 = 1.5;

/// The 95% interval of the score difference, over questions. It holds zero exactly when the
/// p-value says that the difference is within noise.
pub(super) fn interval(questions: &[Counts], p_value: f64) -> [f64; 2] {
    let count = questions.len() as f64 + 2.0 * IMAGINED;
    let center = questions.iter().map(Counts::difference).sum::<f64>() / count;
    let variance = (sum_of_squares(questions) + 2.0 * IMAGINED) / count - center * center;
    let margin = Z * (variance / (count - 1.0)).sqrt();
    let low = (center - margin).max(-1.0);
    let high = (center + margin).min(1.0);

    if p_value >= SIGNIFICANCE {
        return [low.min(0.0), high.max(0.0)];
    }
    // The test has ruled zero out. A normal tail shrinks with the square of the distance, which
    // tells how far beyond zero its evidence reaches. A tiny p-value is not precise enough for that.
    let difference = score_difference(questions);
    let reach = 1.0 - (SIGNIFICANCE.ln() / p_value.max(1e-9).ln()).sqrt();
    if difference > 0.0 {
        [low.max(difference * reach), high]
    } else {
        [low, high.min(difference * reach)]
    }
}

/// The smallest change of score, in whole points, that runs as large and as noisy as these would
/// show four times in five. `None` if they could show none.
pub(super) fn detectable_change(questions: &[Counts]) -> Option<f64> {
    let count = questions.len() as f64;
    let noise = sum_of_squares(questions) / count - score_difference(questions).powi(2);
    for points in 1..=100 {
        let change = f64::from(points) / 100.0;
        // The hardest change to see is one that turns a few questions from right to wrong, or
        // back. It adds its own size to the mean square.
        let mean_square = (noise + change).min(1.0);
        // An exact test asks for about one question more than the normal curve does.
        let threshold = Z * (count * mean_square).sqrt() + 1.0;
        let spread = (count * (mean_square - change * change)).max(0.0).sqrt();
        if count * change - Z_POWER * spread >= threshold {
            return Some(change);
        }
    }
    None
}

fn sum_of_squares(questions: &[Counts]) -> f64 {
    let differences = questions.iter().map(Counts::difference);
    differences.map(|difference| difference * difference).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::report::compare::significance::p_value;

    fn unchanged(questions: usize) -> Vec<Counts> {
        vec![Counts::of((3, 3), (3, 3)); questions]
    }

    #[test]
    fn runs_that_agree_leave_room_for_a_change() {
        let [low, high] = interval(&unchanged(20), 1.0);
        assert_eq!(low, -high);
        assert!((high - 0.1509).abs() < 1e-4, "{high}");
    }

    #[test]
    fn it_takes_six_questions_to_show_any_change() {
        let all_broke = [Counts::of((9, 9), (0, 9)); 6];
        assert!(p_value(&all_broke[..5]) >= SIGNIFICANCE);
        assert_eq!(detectable_change(&unchanged(5)), None);
        assert!(p_value(&all_broke) < SIGNIFICANCE);
        assert_eq!(detectable_change(&unchanged(6)), Some(1.0));
    }

    fn tally() -> impl Strategy<Value = (usize, usize)> {
        (1..12_usize).prop_flat_map(|samples| (0..=samples, Just(samples)))
    }

    proptest! {
        #[test]
        fn the_interval_holds_the_difference_and_agrees_with_the_verdict(
            groups in prop::collection::vec((tally(), tally(), 1..12_usize), 1..4),
        ) {
            let mut questions = Vec::new();
            for (before, after, copies) in groups {
                questions.extend(vec![Counts::of(before, after); copies]);
            }
            let p_value = p_value(&questions);
            let [low, high] = interval(&questions, p_value);
            prop_assert!(low < high);
            prop_assert!((low..=high).contains(&score_difference(&questions)));
            prop_assert_eq!((low..=high).contains(&0.0), p_value >= SIGNIFICANCE);
        }
    }
}
