//! All that the statistics need to know of a question: how often it passed in each run.

/// One question in one run. It has at least one sample.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tally {
    pub passed: usize,
    pub samples: usize,
}

/// One question in both runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counts {
    pub before: Tally,
    pub after: Tally,
}

impl Tally {
    pub fn failed(self) -> usize {
        self.samples - self.passed
    }

    pub fn rate(self) -> f64 {
        self.passed as f64 / self.samples as f64
    }
}

impl Counts {
    /// How far the pass rate rose.
    pub fn difference(&self) -> f64 {
        self.after.rate() - self.before.rate()
    }

    /// Each side is the passes and the samples.
    #[cfg(test)]
    pub fn of(before: (usize, usize), after: (usize, usize)) -> Self {
        let [before, after] = [before, after].map(|(passed, samples)| Tally { passed, samples });
        Self { before, after }
    }
}

/// How far the score rose. There is at least one question.
pub(super) fn score_difference(questions: &[Counts]) -> f64 {
    questions.iter().map(Counts::difference).sum::<f64>() / questions.len() as f64
}
