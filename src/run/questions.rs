//! The questions of a run, with all that a suite knows about those that are its own.

use std::collections::{BTreeSet, HashMap};

use strum::VariantArray;

use super::Task;
use crate::{
    fixture::Suite,
    question::{Question, Shortcut, Solver, xml::Pair},
};

/// What [`ask`](super::ask()) puts to a model.
#[derive(Clone, Debug)]
pub struct Questions {
    pub(super) tasks: Vec<Task>,
    pub(super) needed_tools: BTreeSet<String>,
    own: Vec<usize>,
}

impl Questions {
    /// All of a suite's questions.
    pub fn of_suite(suite: &Suite) -> Self {
        Self::new(suite.pairs().collect(), Some(suite))
    }

    /// Any questions with their answers. Those that are the suite's own get its ids, topics and diagnoses.
    pub fn new(pairs: Vec<Pair>, suite: Option<&Suite>) -> Self {
        let solver = suite.map(|suite| Solver::new(suite.account()));
        let mut known = HashMap::new();
        if let Some(suite) = suite {
            known.extend(suite.pairs().zip(suite.questions.iter().enumerate()));
        }

        let mut tasks = Vec::with_capacity(pairs.len());
        let mut needed_tools = BTreeSet::new();
        let mut own = Vec::new();
        for (index, pair) in pairs.into_iter().enumerate() {
            // A pair that is repeated is the suite's only the first time, so that ids stay unique.
            let question = known.remove(&pair);
            let mut task = Task {
                id: (index + 1).to_string(),
                prompt: pair.question,
                expected: Some(pair.answer),
                ..Task::default()
            };
            if let (Some((position, question)), Some(solver)) = (question, &solver) {
                own.push(position);
                needed_tools.extend(question.cost(solver).tools);
                explain(&mut task, question, solver);
            }
            tasks.push(task);
        }
        Self {
            tasks,
            needed_tools,
            own,
        }
    }

    /// The positions in the suite of those that are its own, as [`precheck`](crate::seed::precheck()) takes them.
    pub fn own(&self) -> &[usize] {
        &self.own
    }

    /// The tools that the suite's own questions cannot be answered without.
    pub fn needed_tools(&self) -> &BTreeSet<String> {
        &self.needed_tools
    }
}

/// Adds what a report needs in order to say why an answer is wrong.
fn explain(task: &mut Task, question: &Question, solver: &Solver) {
    task.id = question.authored.id.clone();
    task.topic = Some(question.topic().to_owned());
    task.derivation = question.explain(solver);
    for &shortcut in Shortcut::VARIANTS {
        if let Some(answer) = question.answer_by(shortcut, solver)
            && Some(&answer) != task.expected.as_ref()
        {
            task.mistakes.push((answer, shortcut.mistake().to_owned()));
        }
    }
    let needs_history = question.answer_by(Shortcut::CurrentDocument, solver) != task.expected;
    if needs_history {
        task.history_tools = question.cost(solver).history_tools;
    }
}
