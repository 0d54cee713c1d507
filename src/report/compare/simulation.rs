//! Seeded simulations of models whose ability is known. `docs/compare.md` quotes what they print.

use super::{
    counts::{Counts, Tally, score_difference},
    precision::{detectable_change, interval},
    significance::{SIGNIFICANCE, p_value, swapping_questions},
};

const DESIGNS: [Trials; 6] = [
    Trials::Fixed(1, 1),
    Trials::Fixed(1, 6),
    Trials::Fixed(6, 1),
    Trials::Fixed(3, 3),
    Trials::Fixed(2, 10),
    Trials::Ragged(2, 6),
];
/// A model's chance of passing each question; a list is repeated over the questions.
const ABILITIES: [&[f64]; 5] = [&[0.5], &[0.9], &[0.98], &[0.1], &[0.95, 0.5, 1.0, 0.1, 0.8]];
const CORRELATIONS: [f64; 3] = [0.0, 0.5, 1.0];
const NO_EFFECT: Effect = Effect::Spread(0.0);
const EFFECTS: [Effect; 4] = [
    Effect::Spread(0.2),
    Effect::Spread(0.95),
    Effect::Concentrated(0.2),
    Effect::Concentrated(0.6),
];

/// Draws a pair of runs, and says whether something happened in it.
type Event = fn(&Case, &mut Dice) -> bool;

/// Before and after.
#[derive(Clone, Copy, Debug)]
enum Trials {
    Fixed(usize, usize),
    /// Each question has from one sample up to so many.
    Ragged(usize, usize),
}

impl Trials {
    fn label(self) -> String {
        match self {
            Self::Fixed(before, after) => format!("{before} v {after}"),
            Self::Ragged(before, after) => format!("1-{before} v 1-{after}"),
        }
    }
}

/// What becomes of the model between the runs.
#[derive(Clone, Copy, Debug)]
enum Effect {
    /// Every question loses this share of its passes.
    Spread(f64),
    /// Each question, with this chance, never passes again.
    Concentrated(f64),
}

#[derive(Clone, Copy, Debug)]
struct Case {
    questions: usize,
    trials: Trials,
    abilities: &'static [f64],
    /// Between two trials of one question in one run.
    correlation: f64,
    effect: Effect,
}

/// A linear congruential generator, because `rand`'s are slow in a debug build.
struct Dice(u64);

impl Dice {
    /// From 0 up to 1.
    fn roll(&mut self) -> f64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn one_to(&mut self, most: usize) -> usize {
        1 + (self.roll() * most as f64) as usize
    }

    /// Pólya's urn: each trial leans towards the earlier ones, and at correlation 1 repeats them.
    fn tally(&mut self, samples: usize, ability: f64, correlation: f64) -> Tally {
        let mut passed = usize::from(self.roll() < ability);
        for earlier in 1..samples {
            let chance = ((1.0 - correlation) * ability + correlation * passed as f64)
                / (1.0 - correlation + correlation * earlier as f64);
            passed += usize::from(self.roll() < chance);
        }
        Tally { passed, samples }
    }
}

impl Case {
    fn draw(&self, dice: &mut Dice) -> Vec<Counts> {
        let mut questions = Vec::with_capacity(self.questions);
        for &ability in self.abilities.iter().cycle().take(self.questions) {
            let (before, after) = match self.trials {
                Trials::Fixed(before, after) => (before, after),
                Trials::Ragged(before, after) => (dice.one_to(before), dice.one_to(after)),
            };
            let later_ability = match self.effect {
                Effect::Spread(loss) => ability * (1.0 - loss),
                Effect::Concentrated(loss) if dice.roll() < loss => 0.0,
                Effect::Concentrated(_) => ability,
            };
            questions.push(Counts {
                before: dice.tally(before, ability, self.correlation),
                after: dice.tally(after, later_ability, self.correlation),
            });
        }
        questions
    }

    fn with(self, effect: Effect) -> Self {
        Self { effect, ..self }
    }

    fn score_before(&self) -> f64 {
        let abilities = self.abilities.iter().cycle().take(self.questions);
        abilities.sum::<f64>() / self.questions as f64
    }

    fn true_difference(&self) -> f64 {
        let (Effect::Spread(loss) | Effect::Concentrated(loss)) = self.effect;
        -loss * self.score_before()
    }
}

/// Every ability and correlation, under each of the effects.
fn cases(questions: usize, trials: Trials, effects: &[Effect]) -> Vec<Case> {
    let mut cases = Vec::new();
    for &effect in effects {
        for abilities in ABILITIES {
            for correlation in CORRELATIONS {
                cases.push(Case {
                    questions,
                    trials,
                    abilities,
                    correlation,
                    effect,
                });
            }
        }
    }
    cases
}

fn is_more_than_noise(questions: &[Counts]) -> bool {
    // The first condition follows from the second, and mostly spares its cost.
    swapping_questions(questions) < SIGNIFICANCE && p_value(questions) < SIGNIFICANCE
}

fn raises_alarm(case: &Case, dice: &mut Dice) -> bool {
    is_more_than_noise(&case.draw(dice))
}

fn finds_regression(case: &Case, dice: &mut Dice) -> bool {
    let questions = case.draw(dice);
    score_difference(&questions) < 0.0 && is_more_than_noise(&questions)
}

fn interval_misses(case: &Case, dice: &mut Dice) -> bool {
    let questions = case.draw(dice);
    let [low, high] = interval(&questions, p_value(&questions));
    !(low..=high).contains(&case.true_difference())
}

/// Takes the change that runs of an unchanged model say they would show, and makes it happen.
fn misses_stated_change(case: &Case, dice: &mut Dice) -> bool {
    loop {
        let unchanged = case.with(NO_EFFECT).draw(dice);
        let loss = detectable_change(&unchanged).unwrap() / case.score_before();
        // A score cannot fall below zero.
        if loss <= 1.0 {
            let effect = match case.effect {
                Effect::Spread(_) => Effect::Spread(loss),
                Effect::Concentrated(_) => Effect::Concentrated(loss),
            };
            return !finds_regression(&case.with(effect), dice);
        }
    }
}

fn misses_regression(case: &Case, dice: &mut Dice) -> bool {
    !finds_regression(case, dice)
}

/// Measures how often an event happens in each case, and fails if that is more than `limit`, in
/// their mean or, beyond sampling error, in any one. `effort` is the questions drawn for a case.
fn measure(cases: &[Case], event: Event, effort: usize, limit: f64) -> Rates {
    let mut dice = Dice(1);
    let mut rates = Rates::default();
    for case in cases {
        let pairs = effort / case.questions;
        let mut times = 0;
        for _ in 0..pairs {
            times += usize::from(event(case, &mut dice));
        }
        let rate = times as f64 / pairs as f64;
        // Four standard errors, because there are hundreds of cases.
        let sampling_error = 4.0 * (limit * (1.0 - limit) / pairs as f64).sqrt();
        assert!(rate <= limit + sampling_error, "{rate} for {case:?}");
        rates.mean += rate / cases.len() as f64;
        rates.highest = rates.highest.max(rate);
    }
    assert!(rates.mean <= limit, "{} for {cases:?}", rates.mean);
    rates
}

#[derive(Default)]
struct Rates {
    mean: f64,
    highest: f64,
}

fn false_alarms(questions: usize, trials: Trials, effort: usize) -> Rates {
    let cases = cases(questions, trials, &[NO_EFFECT]);
    measure(&cases, raises_alarm, effort, 0.05)
}

fn interval_errors(questions: usize, trials: Trials, effort: usize) -> Rates {
    let cases = cases(questions, trials, &EFFECTS);
    measure(&cases, interval_misses, effort, 0.05)
}

fn stated_changes_missed(questions: usize, trials: Trials, effort: usize) -> Rates {
    // Only the kind of effect matters here, and the score needs room to fall by the stated change.
    let mut cases = cases(questions, trials, &[NO_EFFECT, Effect::Concentrated(0.0)]);
    let room = if questions < 50 { 0.85 } else { 0.45 };
    cases.retain(|case| case.score_before() > room);
    measure(&cases, misses_stated_change, effort, 0.2)
}

/// Independent trials of a model that falls from 90% to `score` on every question.
fn regression(questions: usize, trials: Trials, score: f64) -> Case {
    Case {
        questions,
        trials,
        abilities: &[0.9],
        correlation: 0.0,
        effect: Effect::Spread(1.0 - score / 0.9),
    }
}

#[test]
fn a_model_differs_from_itself_at_most_one_time_in_twenty() {
    for trials in DESIGNS {
        for questions in [3, 10, 20, 50] {
            false_alarms(questions, trials, 10_000);
        }
    }
}

#[test]
fn a_plain_regression_is_nearly_always_found() {
    for trials in [Trials::Fixed(1, 6), Trials::Fixed(3, 3)] {
        measure(
            &[regression(20, trials, 0.4)],
            misses_regression,
            20_000,
            0.03,
        );
    }
}

#[test]
fn the_interval_holds_the_true_difference() {
    for trials in DESIGNS {
        for questions in [3, 20] {
            interval_errors(questions, trials, 2_000);
        }
    }
}

#[test]
fn the_stated_change_is_found_four_times_in_five() {
    for trials in DESIGNS {
        for questions in [10, 50] {
            stated_changes_missed(questions, trials, 2_000);
        }
    }
}

/// Prints a Markdown table, with a row for each design and a column for each number of questions.
fn print_table(title: &str, sizes: &[usize], cell: impl Fn(usize, Trials) -> String) {
    let headings: Vec<_> = sizes.iter().map(usize::to_string).collect();
    println!("\n{title}\n\n| Trials | {} |", headings.join(" | "));
    println!("|---|{}", "--:|".repeat(sizes.len()));
    for trials in DESIGNS {
        let cells: Vec<_> = sizes.iter().map(|&size| cell(size, trials)).collect();
        println!("| {} | {} |", trials.label(), cells.join(" | "));
    }
}

impl Rates {
    fn percentages(&self) -> String {
        format!("{:.1} ({:.1})", 100.0 * self.mean, 100.0 * self.highest)
    }
}

#[test]
#[ignore = "takes most of a minute"]
fn the_whole_grid() {
    let scale = match std::env::var("SIMULATION_SCALE") {
        Ok(scale) => scale.parse().unwrap(),
        Err(_) => 1,
    };
    print_table("False alarms", &[3, 6, 10, 20, 50, 200], |size, trials| {
        false_alarms(size, trials, 30_000 * scale).percentages()
    });
    for score in [0.4, 0.7] {
        let title = format!("Power, from 0.9 to {score}");
        print_table(&title, &[10, 20, 50, 200], |size, trials| {
            let case = regression(size, trials, score);
            let found = measure(&[case], finds_regression, 20_000 * scale, 1.0);
            format!("{:.0}", 100.0 * found.mean)
        });
    }
    print_table("Intervals that miss", &[3, 20, 200], |size, trials| {
        interval_errors(size, trials, 4_000 * scale).percentages()
    });
    print_table("Stated changes missed", &[10, 20, 200], |size, trials| {
        stated_changes_missed(size, trials, 4_000 * scale).percentages()
    });
}
