//! The few formulas that reports use.

/// Wilson's 95% interval for a mean score over `questions`. Trials of one question are not independent,
/// so more of them never narrow it.
pub(super) fn interval(score: f64, questions: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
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

/// The two-sided sign test: how often fair coins would split at least this unevenly.
pub(super) fn sign_test(better: usize, worse: usize) -> f64 {
    let n = better + worse;
    // In logarithms, since 2^-n underflows.
    let terms = (0..=better.min(worse)).scan(-(n as f64) * 2_f64.ln(), |log_term, k| {
        let term = log_term.exp();
        *log_term += ((n - k) as f64 / (k + 1) as f64).ln();
        Some(term)
    });
    (2.0 * terms.sum::<f64>()).min(1.0)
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
        assert!(
            close(sign_test(5, 0), 0.0625)
                && close(sign_test(2, 8), 0.1094)
                && close(sign_test(0, 0), 1.0)
                && close(sign_test(2_000, 2_000), 1.0)
        );
        assert_eq!(
            [0.5, 0.95].map(|share| quantile(&[1, 2, 3, 4], share)),
            [2, 4]
        );
    }
}
