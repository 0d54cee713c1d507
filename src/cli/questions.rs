//! The questions of a run, with all that a suite knows about those that are its own.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use strum::VariantArray;

use super::{Exit, Failure, Global, suite, terminal};
use crate::{
    account::Lookup,
    fixture::{Location, Suite},
    question::{Question, Shortcut, Solver, xml},
    reactive_resume::tool_for,
    run::Task,
};

pub(super) struct Questions {
    pub tasks: Vec<Task>,
    /// The tools that the suite's own questions cannot be answered without.
    pub needed_tools: BTreeSet<&'static str>,
    pub suite: Option<Suite>,
}

impl Questions {
    pub fn load(file: Option<&Path>, needs_suite: bool, global: &Global) -> Result<Self, Failure> {
        let Some(path) = file else {
            let suite = suite::load_fresh(global)?;
            suite::announce(&suite);
            return Ok(Self::new(suite.pairs().collect(), Some(suite)));
        };
        let evaluation = xml::parse(&xml::read_file(path)?)
            .map_err(|problems| Failure::problems(Exit::Usage, path.display(), problems))?;
        evaluation
            .warnings
            .iter()
            .for_each(|warning| terminal::note(&format!("warning: {warning}")));
        let beside = path
            .parent()
            .filter(|folder| folder.join("fixture").is_dir() && *folder != Path::new(""))
            .map(Path::to_owned);
        // Someone else's file does not need our suite to be in order.
        let suite = match suite::load_from(Location::choose(global.suite.clone().or(beside))) {
            Err(failure) if needs_suite || global.suite.is_some() => return Err(failure),
            suite => suite.ok(),
        };
        let questions = Self::new(evaluation.pairs, suite);
        questions
            .suite
            .iter()
            .filter(|_| needs_suite || !questions.needed_tools.is_empty())
            .for_each(suite::announce);
        Ok(questions)
    }

    fn new(pairs: Vec<xml::Pair>, suite: Option<Suite>) -> Self {
        let solver = suite.as_ref().map(|suite| Solver::new(suite.account()));
        let mut known: HashMap<_, _> = suite
            .iter()
            .flat_map(|suite| suite.pairs().zip(&suite.questions))
            .collect();
        let mut needed_tools = BTreeSet::new();
        let task = |(index, pair): (usize, xml::Pair)| {
            let known = known.remove(&pair).zip(solver.as_ref());
            let task = Task {
                id: (index + 1).to_string(),
                prompt: pair.question,
                expected: Some(pair.answer),
                ..Task::default()
            };
            let Some((question, solver)) = known else {
                return task;
            };
            needed_tools.extend(question.cost(solver).lookups.into_iter().map(tool_for));
            explained(task, question, solver)
        };
        let tasks = pairs.into_iter().enumerate().map(task).collect();
        Self {
            tasks,
            needed_tools,
            suite,
        }
    }
}

fn explained(task: Task, question: &Question, solver: &Solver) -> Task {
    let wrong = |shortcut: Shortcut| {
        question
            .answer_by(shortcut, solver)
            .filter(|answer| Some(answer) != task.expected.as_ref())
    };
    let needs_history = question.answer_by(Shortcut::CurrentDocument, solver) != task.expected;
    let is_history = |lookup: &Lookup| {
        needs_history && !matches!(lookup, Lookup::List(_) | Lookup::Resume | Lookup::Letter)
    };
    Task {
        id: question.authored.id.clone(),
        topic: Some(question.topic().to_owned()),
        derivation: question.explain(solver),
        mistakes: Shortcut::VARIANTS
            .iter()
            .filter_map(|shortcut| Some((wrong(*shortcut)?, shortcut.mistake().to_owned())))
            .collect(),
        history_tools: question
            .cost(solver)
            .lookups
            .into_iter()
            .filter(is_history)
            .map(|lookup| tool_for(lookup).to_owned())
            .collect(),
        ..task
    }
}
