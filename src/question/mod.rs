//! Questions whose answers are derived from records, and the `evaluation.xml` that carries them.

mod audit;
mod cost;
mod derive;
mod footprint;
mod matchable;
mod path;
mod program;
mod shortcut;
mod solver;
mod step;
pub mod xml;

use serde::{Deserialize, Serialize};

use self::program::Program;
pub use self::{
    audit::{Audit, Coverage, Difficulty, Droppable, Finding},
    cost::Cost,
    shortcut::Shortcut,
    solver::Solver,
    step::{Authored, Condition, Except, Step},
};
pub(crate) use self::{
    audit::{DEFAULT_TURNS, most_alike},
    cost::record_bytes,
    derive::Observer,
    footprint::{Footprint, RecordName},
    shortcut::DEFAULT_PAGE,
    step::Scalar,
};
use crate::{
    diagnostic::Complaint,
    record::{Node, Schema},
};

/// A question whose steps have been type-checked.
#[derive(Clone, Debug)]
pub struct Question {
    /// As it was written.
    pub authored: Authored,
    pub(crate) program: Program,
}

/// Why a derivation fails, and at which of its steps.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", complaint.message)]
pub struct StepError {
    /// Counted from 0.
    pub step: usize,
    /// What is wrong and how to mend it.
    pub complaint: Complaint,
}

impl StepError {
    fn new(step: usize, message: &str, help: &str) -> Self {
        Self {
            step,
            complaint: Complaint::new(message, help),
        }
    }
}

/// One step of a derivation and what was left after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    /// The step, in words.
    pub step: String,
    /// The first few records or values left.
    pub result: String,
}

impl Question {
    /// Checks every path and test against the schema.
    pub fn new(mut authored: Authored, schema: &Schema) -> Result<Self, Vec<StepError>> {
        let program = Program::compile(&authored.derive, schema)?;
        // It may have been written in another case.
        authored.derive[0] = Step::From(program.collection.clone());
        Ok(Self { authored, program })
    }

    /// The one answer, if the records give one that an evaluator can match.
    pub fn answer(&self, solver: &Solver) -> Result<String, StepError> {
        let mut sizes = Sizes(Vec::new());
        let answer = solver
            .run(&self.program, None, &mut sizes)
            .map_err(|mut error| {
                // Blame the step that emptied the selection, not the one that noticed.
                error.step = sizes
                    .0
                    .iter()
                    .position(|size| *size == 0)
                    .unwrap_or(error.step);
                error
            })?;
        matchable::check(&answer).map_err(|complaint| StepError {
            step: self.authored.derive.len() - 1,
            complaint,
        })?;
        Ok(answer)
    }

    /// What a solver who takes `shortcut` would answer, if anything.
    pub fn answer_by(&self, shortcut: Shortcut, solver: &Solver) -> Option<String> {
        solver.run(&self.program, Some(shortcut), &mut ()).ok()
    }

    /// Each step with what it leaves, as far as the derivation gets.
    pub fn explain(&self, solver: &Solver) -> Vec<Hop> {
        let mut samples = Samples(Vec::new());
        solver.run(&self.program, None, &mut samples).ok();
        // The interpreter may start from an index, but the first step means the whole list.
        samples.0[0] = solver.first_records(&self.program.collection);
        let steps = self.authored.derive.iter().zip(samples.0);
        steps
            .map(|(step, result)| Hop {
                step: step.to_string(),
                result,
            })
            .collect()
    }

    /// What a solver that follows the derivation has to fetch.
    pub fn cost(&self, solver: &Solver) -> Cost {
        let mut meter = cost::Meter::new(solver, &self.program.collection);
        solver.run(&self.program, None, &mut meter).ok();
        meter.cost
    }
}

/// How much each step leaves.
struct Sizes(Vec<usize>);

impl Observer<'_> for Sizes {
    const REFUSES_TYPOS: bool = true;

    fn finished_step(&mut self, selection: &[Node]) {
        self.0.push(selection.len());
    }
}

/// The first few of what each step leaves.
struct Samples(Vec<String>);

impl Observer<'_> for Samples {
    fn finished_step(&mut self, selection: &[Node]) {
        self.0.push(derive::sample(selection));
    }
}
