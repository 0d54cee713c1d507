//! The few formulas that reports use.

/// 95% of a normal distribution lies within this many standard deviations of its mean.
pub(super) const Z: f64 = 1.959_964;

/// Wilson's 95% interval for a mean score over `questions`. Trials of one question are not independent,
/// so more of them never narrow it.
pub(super) fn interval(score: f64, questions: usize) -> [f64; 2] {
    let n = questions as f64;
    let margin = Z * (score * (1.0 - score) / n + Z * Z / (4.0 * n * n)).sqrt();
    [-margin, margin]
        .map(|margin| ((score + Z * Z / (2.0 * n) + margin) / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
}

/// The chance that `k` of the samples, drawn without putting back, all passed.
pub(super) fn all_pass(passed: usize, samples: usize, k: usize) -> f64 {
    (0..k)
        .map(|drawn| passed.saturating_sub(drawn) as f64 / (samples - drawn) as f64)
        .product()
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

/// The value below which `share` of the sorted values lie.
pub(super) fn quantile(sorted: &[u32], share: f64) -> u32 {
    sorted
        .get(((sorted.len() as f64 * share).ceil() as usize).saturating_sub(1))
        .copied()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(a: f64, b: f64) -> bool {
        (a - b).abs() < 1e-4
    }

    #[test]
    fn agree_with_values_worked_out_by_hand() {
        assert!(
            close(interval(0.5, 10)[0], 0.2366)
                && close(interval(1.0, 10)[0], 0.7225)
                && close(interval(0.0, 10)[1], 0.2775)
        );
        assert!(close(all_pass(3, 4, 2), 0.5) && close(all_pass(1, 4, 2), 0.0));
        assert_eq!(
            [0.5, 0.95].map(|share| quantile(&[1, 2, 3, 4], share)),
            [2, 4]
        );
    }
}
