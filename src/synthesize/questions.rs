//! Chooses questions from the families, keeping only those that the audit finds nothing against.

use std::collections::{HashMap, HashSet, VecDeque};

use super::{
    Options,
    dice::Dice,
    draft::{Draft, round_tag},
    families::{FAMILIES, Family, Needs},
};
use crate::{
    fixture::ORDER_SLACK,
    question::{Authored, DEFAULT_PAGE, Question, Shortcut, Solver, most_alike},
    reactive_resume::schema::{APPLICATIONS, schema},
    record::{Record, Records},
};

/// A family that fails this often in a row has run dry; trying all of a large account would take seconds.
const PATIENCE: usize = 500;

/// A family's walk through the applications.
struct Cursor {
    family: &'static Family,
    start: usize,
    tried: usize,
    made: usize,
}

struct Chooser<'a> {
    applications: &'a [Record],
    solver: Solver<'a>,
    options: &'a Options,
    dice: Dice,
    /// The applications in the order in which they are tried.
    order: Vec<usize>,
    /// The positions of the applications of each round.
    rounds: HashMap<&'a str, Vec<usize>>,
    asked: HashSet<String>,
    answers: HashMap<String, usize>,
    most_alike: usize,
}

/// Up to `wanted` questions with their answers. Fewer means that the account gives no more.
pub(super) fn choose(
    account: &Records,
    options: &Options,
    wanted: usize,
) -> Vec<(Authored, String)> {
    let applications = account.list(APPLICATIONS);
    let mut dice = Dice::new(options.rng_seed);
    let mut rounds = HashMap::<_, Vec<_>>::new();
    for (position, application) in applications.iter().enumerate() {
        rounds
            .entry(round_tag(application))
            .or_default()
            .push(position);
    }
    let suits = |family: &&Family| {
        family.fits(options.server)
            && (options.topics.is_empty() || options.topics.contains(&family.topic))
    };
    let cursors = dice
        .shuffled(FAMILIES.iter().filter(suits))
        .into_iter()
        .map(|family| Cursor {
            family,
            start: dice.count(0..=applications.len()),
            tried: 0,
            made: 0,
        });
    let (mut historical, mut current): (VecDeque<_>, VecDeque<_>) =
        cursors.partition(|cursor| cursor.family.needs == Needs::History);
    let order = dice.shuffled(0..applications.len());
    let mut chooser = Chooser {
        applications,
        solver: Solver::new(account),
        options,
        dice,
        order,
        rounds,
        asked: HashSet::new(),
        answers: HashMap::new(),
        most_alike: most_alike(wanted),
    };

    let (mut chosen, mut from_history) = (Vec::new(), 0);
    while chosen.len() < wanted {
        // At least half need history, unless the chosen topics and difficulty have none at all.
        let may_be_current =
            2 * from_history > chosen.len() || (from_history == 0 && historical.is_empty());
        let queue = if may_be_current && !current.is_empty() {
            &mut current
        } else {
            &mut historical
        };
        let Some(mut cursor) = queue.pop_front() else {
            break;
        };
        if let Some(question) = chooser.next(&mut cursor) {
            from_history += usize::from(cursor.family.needs == Needs::History);
            chosen.push(question);
            queue.push_back(cursor);
        }
    }
    chosen
}

impl Chooser<'_> {
    fn next(&mut self, cursor: &mut Cursor) -> Option<(Authored, String)> {
        for _ in 0..PATIENCE.min(self.order.len() - cursor.tried) {
            let position = self.order[(cursor.start + cursor.tried) % self.order.len()];
            cursor.tried += 1;
            if let Some((authored, answer)) = self.attempt(cursor, position) {
                cursor.made += 1;
                self.asked.insert(authored.ask.clone());
                *self.answers.entry(answer.clone()).or_default() += 1;
                return Some((authored, answer));
            }
        }
        None
    }

    fn attempt(&mut self, cursor: &Cursor, position: usize) -> Option<(Authored, String)> {
        let application = &self.applications[position];
        let mut draft = Draft {
            account: self.solver.records,
            application,
            dice: &mut self.dice,
            ask: String::new(),
            steps: Vec::new(),
            traps: Vec::new(),
            names_company: false,
        };
        (cursor.family.write)(&mut draft)?;
        let Draft {
            ask,
            steps,
            traps,
            names_company,
            ..
        } = draft;
        if self.asked.contains(&ask) {
            return None;
        }
        let authored = Authored {
            id: format!("{}-{}", cursor.family.name, cursor.made + 1),
            topic: Some(cursor.family.topic.to_string()),
            ask,
            traps,
            derive: steps,
        };
        let mut question =
            Question::new(authored, schema()).expect("the families' steps are well typed");
        if !(self.options.difficulties.is_empty()
            || self.options.difficulties.contains(&question.difficulty()))
        {
            return None;
        }
        let answer = question.answer(&self.solver).ok()?;
        let by = |shortcut| question.answer_by(shortcut, &self.solver);
        let is_common = self
            .answers
            .get(&answer)
            .is_some_and(|count| *count >= self.most_alike);
        let shows_answer = answer != "none" && question.authored.ask.contains(&answer);
        // The trap is only real if the named version has an answer of its own to offer.
        let hollow = question.authored.traps.contains(&Shortcut::NamedVersion)
            && (by(Shortcut::NamedVersion).is_none()
                || by(Shortcut::NamedVersion) == by(Shortcut::CurrentDocument));
        if is_common
            || shows_answer
            || hollow
            || !question.weaknesses(&answer, &self.solver).is_empty()
        {
            return None;
        }

        // However seeding's writes overlap, this many are listed before it.
        let surely_newer = self.rounds[round_tag(application)]
            .iter()
            .filter(|other| **other >= position + ORDER_SLACK)
            .count();
        let similar = (names_company
            && by(Shortcut::SimilarName).is_some_and(|other| other != answer))
        .then_some(Shortcut::SimilarName);
        question.authored.traps.extend(
            similar.into_iter().chain(
                (names_company && surely_newer >= DEFAULT_PAGE).then_some(Shortcut::FirstPage),
            ),
        );
        Some((question.authored, answer))
    }
}
