//! Questions whose answers are derived from an account, and the `evaluation.xml` that carries them.

mod audit;
mod cost;
mod derive;
mod matchable;
mod program;
mod shortcut;
mod step;
pub mod xml;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use self::{
    audit::{Audit, Coverage, Difficulty, Droppable, Finding},
    cost::Cost,
    derive::Solver,
    shortcut::Shortcut,
    step::{Authored, Condition, Except, Step},
};
pub(crate) use self::{
    audit::{DEFAULT_TURNS, most_alike},
    shortcut::DEFAULT_PAGE,
    step::Scalar,
};
use self::{derive::Observer, program::Program};
use crate::{
    account::{
        Difference,
        field::{Field, Kind, Node},
    },
    diagnostic::Complaint,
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

/// One step of a derivation and what was left after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hop {
    /// The step, in words.
    pub step: String,
    /// The first few records or values left.
    pub result: String,
}

impl Question {
    /// Checks every path and test against the account's fields.
    pub fn new(authored: Authored) -> Result<Self, Vec<StepError>> {
        Ok(Self {
            program: Program::compile(&authored.derive)?,
            authored,
        })
    }

    /// The one answer, if the account gives one that an evaluator can match.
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

    /// Each step with what it leaves.
    pub fn explain(&self, solver: &Solver) -> Vec<Hop> {
        let mut samples = Samples(Vec::new());
        solver.run(&self.program, None, &mut samples).ok();
        // The interpreter may start from an index, but the first step means the whole list.
        samples.0[0] = solver.first_records(self.program.collection);
        self.authored
            .derive
            .iter()
            .zip(samples.0)
            .map(|(step, result)| Hop {
                step: step.to_string(),
                result,
            })
            .collect()
    }

    /// What a solver that follows the derivation has to fetch.
    pub fn cost(&self, solver: &Solver) -> Cost {
        let mut meter = cost::Meter {
            solver,
            collection: self.program.collection,
            fetched: HashSet::new(),
            cost: Cost::default(),
        };
        solver.run(&self.program, None, &mut meter).ok();
        meter.cost
    }

    /// Whether any step names a submitted resume or letter.
    pub(crate) fn reads_snapshots(&self) -> bool {
        self.program
            .fields()
            .any(|field| field.yields.is_snapshot())
    }

    /// What the question reads in any of these accounts.
    pub(crate) fn footprint(&self, solvers: [&Solver; 2]) -> Footprint {
        let mut footprint = Footprint {
            reads: HashMap::new(),
            fields: self.program.fields().map(|field| field.name).collect(),
        };
        for solver in solvers {
            solver.run(&self.program, None, &mut footprint).ok();
        }
        footprint
    }
}

struct Sizes(Vec<usize>);

impl Observer<'_> for Sizes {
    const REFUSES_SLIPS: bool = true;

    fn finished_step(&mut self, selection: &[Node]) {
        self.0.push(selection.len());
    }
}

struct Samples(Vec<String>);

impl Observer<'_> for Samples {
    fn finished_step(&mut self, selection: &[Node]) {
        self.0.push(derive::sample(selection));
    }
}

/// The records and fields that a derivation touched, for blaming a changed answer on a difference.
pub(crate) struct Footprint {
    /// For each record, by kind and name, the fields read from it.
    reads: HashMap<(String, String), HashSet<&'static str>>,
    fields: HashSet<&'static str>,
}

impl Footprint {
    pub fn records(&self) -> impl Iterator<Item = &(String, String)> {
        self.reads.keys()
    }

    pub fn touches(&self, difference: &Difference) -> bool {
        let mut path = difference.path.split('.');
        let (first, read) = (
            path.next().unwrap_or_default(),
            self.reads
                .get(&(difference.kind.clone(), difference.record.clone())),
        );
        read.is_some_and(|read| first.is_empty() || read.contains(first))
            && path.all(|name| self.fields.contains(name))
    }

    fn note(&mut self, node: Node, field: &'static str) {
        if let Some((kind @ (Kind::Application | Kind::Resume | Kind::Letter), _)) = node.identity()
        {
            self.reads
                .entry((kind.to_string(), node.to_string()))
                .or_default()
                .insert(field);
        }
    }
}

impl Observer<'_> for Footprint {
    fn listed(&mut self, records: &[Node]) {
        records.iter().for_each(|record| self.note(*record, ""));
    }

    fn read(&mut self, node: Node, field: &'static Field) {
        self.note(node, field.name);
    }
}
