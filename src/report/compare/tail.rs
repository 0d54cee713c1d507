//! The chance that a sum of independent terms comes to at least what was observed.

/// The widest term is rounded to this many steps. It divides by 1 to 6, so a few trials need no
/// rounding. A test of the rounded sum is still an exact test.
const STEPS: f64 = 60.0;
/// Past this many multiplications, the sum has enough outcomes to be taken as normal.
const MOST_WORK: usize = 500_000;

/// One part of the sum: the value that it took, and all that it could have taken.
pub(super) struct Term {
    pub observed: f64,
    pub outcomes: Vec<Outcome>,
}

pub(super) struct Outcome {
    pub value: f64,
    pub chance: f64,
}

/// A term in whole steps above its lowest outcome.
struct RoundedTerm {
    observed: i64,
    /// Each is a number of steps, and its chance.
    outcomes: Vec<(usize, f64)>,
    highest: usize,
}

pub(super) fn upper_tail(terms: &[Term]) -> f64 {
    let widest = terms.iter().map(Term::width).fold(0.0, f64::max);
    if widest == 0.0 {
        return 1.0;
    }
    let step = widest / STEPS;
    let mut rounded: Vec<_> = terms.iter().map(|term| term.rounded(step)).collect();
    let factor = divide_by_common_factor(&mut rounded);

    let outcomes: usize = rounded.iter().map(|term| term.outcomes.len()).sum();
    let highest: usize = rounded.iter().map(|term| term.highest).sum();
    if outcomes.saturating_mul(highest) <= MOST_WORK {
        exact_tail(&rounded)
    } else {
        approximate_tail(terms, step * factor as f64)
    }
}

impl Term {
    fn lowest(&self) -> f64 {
        let values = self.outcomes.iter().map(|outcome| outcome.value);
        values.fold(f64::INFINITY, f64::min)
    }

    fn width(&self) -> f64 {
        let values = self.outcomes.iter().map(|outcome| outcome.value);
        values.fold(f64::NEG_INFINITY, f64::max) - self.lowest()
    }

    fn rounded(&self, step: f64) -> RoundedTerm {
        let lowest = self.lowest();
        let mut rounded = RoundedTerm {
            observed: ((self.observed - lowest) / step).round() as i64,
            outcomes: Vec::new(),
            highest: 0,
        };
        for outcome in &self.outcomes {
            let steps = ((outcome.value - lowest) / step).round() as usize;
            rounded.outcomes.push((steps, outcome.chance));
            rounded.highest = rounded.highest.max(steps);
        }
        rounded
    }
}

/// Makes a step as large as it can be, so that a sum of coin tosses counts in ones. Returns
/// the factor.
fn divide_by_common_factor(terms: &mut [RoundedTerm]) -> usize {
    let mut factor = 0;
    for term in terms.iter() {
        for &(steps, _) in &term.outcomes {
            factor = greatest_common_divisor(factor, steps);
        }
    }
    for term in terms {
        term.observed /= factor as i64;
        term.highest /= factor;
        for (steps, _) in &mut term.outcomes {
            *steps /= factor;
        }
    }
    factor
}

fn greatest_common_divisor(mut a: usize, mut b: usize) -> usize {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// Works out the chance of every total, adding one term at a time.
fn exact_tail(terms: &[RoundedTerm]) -> f64 {
    let mut chances = vec![1.0];
    for term in terms {
        let mut next = vec![0.0; chances.len() + term.highest];
        for &(steps, chance) in &term.outcomes {
            for (sum, earlier) in next[steps..].iter_mut().zip(&chances) {
                *sum += earlier * chance;
            }
        }
        chances = next;
    }
    let observed: i64 = terms.iter().map(|term| term.observed).sum();
    chances.iter().skip(observed.max(0) as usize).sum()
}

/// `step` is the distance between two totals that the terms can come to.
fn approximate_tail(terms: &[Term], step: f64) -> f64 {
    let mut excess = 0.0;
    let mut variance = 0.0;
    for term in terms {
        let mut mean = 0.0;
        for outcome in &term.outcomes {
            mean += outcome.chance * outcome.value;
        }
        for outcome in &term.outcomes {
            variance += outcome.chance * (outcome.value - mean).powi(2);
        }
        excess += term.observed - mean;
    }
    // The observed total belongs to the tail, so the tail starts half a step below it.
    normal_tail((excess - step / 2.0) / variance.sqrt())
}

/// The standard normal's upper tail, to seven places: Abramowitz and Stegun, formula 26.2.17.
fn normal_tail(z: f64) -> f64 {
    const COEFFICIENTS: [f64; 5] = [
        1.330_274_429,
        -1.821_255_978,
        1.781_477_937,
        -0.356_563_782,
        0.319_381_530,
    ];
    let t = 1.0 / (1.0 + 0.231_641_9 * z.abs());
    let mut polynomial = 0.0;
    for coefficient in COEFFICIENTS {
        polynomial = (polynomial + coefficient) * t;
    }
    let tail = polynomial * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
    if z < 0.0 { 1.0 - tail } else { tail }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn die(observed: f64) -> Term {
        let outcomes = (1..=6).map(|face| Outcome {
            value: f64::from(face),
            chance: 1.0 / 6.0,
        });
        Term {
            observed,
            outcomes: outcomes.collect(),
        }
    }

    #[test]
    fn two_dice_reach_ten_one_time_in_six() {
        assert!((upper_tail(&[die(4.0), die(6.0)]) - 1.0 / 6.0).abs() < 1e-12);
    }

    #[test]
    fn a_long_sum_is_approximated_closely() {
        // 200 dice that come to 750, which is too much work to be done exactly.
        let mut dice: Vec<_> = (0..150).map(|_| die(4.0)).collect();
        dice.extend((0..50).map(|_| die(3.0)));
        let rounded: Vec<_> = dice.iter().map(|term| term.rounded(1.0)).collect();
        let exact = exact_tail(&rounded);
        let error = (upper_tail(&dice) - exact).abs();
        assert!(error > 1e-9 && error < 1e-4, "{error}");
    }

    #[test]
    fn the_normal_tail_agrees_with_tables() {
        for (z, tail) in [(0.0, 0.5), (1.959_964, 0.025), (-1.0, 0.841_345)] {
            assert!((normal_tail(z) - tail).abs() < 1e-6, "{z}");
        }
    }
}
