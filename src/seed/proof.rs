//! Holds a live account against its suite: the records by diff, the answers by deriving them again.

use std::{borrow::Cow, collections::HashMap};

use serde::Serialize;

use crate::{
    account::{Account, Difference, diff},
    fixture::Suite,
    question::Solver,
    reactive_resume::Generation,
};

/// What a reading of the server showed.
#[derive(Debug, Serialize)]
pub struct Proof {
    /// Where the records differ from the fixture.
    pub drift: Vec<Drift>,
    /// Each question, derived from the live records.
    pub answers: Vec<LiveAnswer>,
    /// Oddities that change no verdict.
    pub remarks: Vec<String>,
}

/// A difference and what it does to the evaluation.
#[derive(Debug, Serialize)]
pub struct Drift {
    /// The record and field, expected beside found.
    #[serde(flatten)]
    pub difference: Difference,
    /// The questions that read it and now have another answer.
    pub questions: Vec<String>,
}

/// One question's answer from the fixture and from the server.
#[derive(Debug, Serialize)]
pub struct LiveAnswer {
    /// The question.
    pub id: String,
    /// From the fixture.
    pub expected: String,
    /// From the server, if its records give one.
    pub found: Option<String>,
    /// Why they give none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The text of the tool results does not give the answer; only their `structuredContent` does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_structured_content: bool,
}

impl LiveAnswer {
    /// Whether the server gives the fixture's answer.
    pub fn agrees(&self) -> bool {
        self.found.as_ref() == Some(&self.expected) && !self.needs_structured_content
    }
}

impl Proof {
    /// Compares `live` with what a server of that generation should hold.
    pub fn new(
        suite: &Suite,
        live: &Account,
        generation: Generation,
        remarks: Vec<String>,
    ) -> Self {
        let expected = match generation {
            Generation::V5 => Cow::Owned(suite.account().without_snapshots()),
            Generation::V6 => Cow::Borrowed(suite.account()),
        };
        let (fixture_solver, live_solver) = (Solver::new(&expected), Solver::new(live));
        let mut drift: Vec<_> = diff(&expected, live)
            .into_iter()
            .map(|difference| Drift {
                difference,
                questions: Vec::new(),
            })
            .collect();
        let (mut answers, mut by_record) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for (position, it) in drift.iter().enumerate() {
            by_record
                .entry((it.difference.kind.clone(), it.difference.record.clone()))
                .or_default()
                .push(position);
        }
        for (question, expected) in suite.questions.iter().zip(&suite.answers) {
            let derived = question.answer(&live_solver);
            let answer = LiveAnswer {
                id: question.authored.id.clone(),
                expected: expected.clone(),
                problem: derived.as_ref().err().map(ToString::to_string),
                found: derived.ok(),
                needs_structured_content: false,
            };
            if !answer.agrees() {
                let footprint = question.footprint([&fixture_solver, &live_solver]);
                for &position in footprint
                    .records()
                    .filter_map(|record| by_record.get(record))
                    .flatten()
                {
                    if footprint.touches(&drift[position].difference) {
                        drift[position].questions.push(answer.id.clone());
                    }
                }
            }
            answers.push(answer);
        }
        Self {
            drift,
            answers,
            remarks,
        }
    }

    /// Whether records and answers all agree.
    pub fn holds(&self) -> bool {
        self.drift.is_empty() && self.answers.iter().all(LiveAnswer::agrees)
    }
}
