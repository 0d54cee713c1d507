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
const MOST_FAILURES_IN_A_ROW: usize = 500;

/// A question that passed every check.
pub(super) struct Chosen {
    pub authored: Authored,
    pub answer: String,
}

/// A family's walk through the applications.
struct Cursor {
    family: &'static Family,
    /// Where in [`Chooser::order`] the walk begins. It wraps around at the end.
    start: usize,
    /// How many applications it has tried.
    tried: usize,
    /// How many questions it has made.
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
    /// The wording of each question chosen so far.
    asked: HashSet<String>,
    /// How many of those questions have each answer.
    answers: HashMap<String, usize>,
    /// How many questions may share an answer.
    most_alike: usize,
}

/// Up to `wanted` questions with their answers. Fewer means that the account gives no more.
pub(super) fn choose(account: &Records, options: &Options, wanted: usize) -> Vec<Chosen> {
    let applications = account.list(APPLICATIONS);
    // A seed's output depends on the order of the rolls: families, their starts, then applications.
    let mut dice = Dice::new(options.rng_seed);
    let families = dice.shuffled(FAMILIES.iter().filter(|family| is_wanted(family, options)));
    let mut historical = VecDeque::new();
    let mut current = VecDeque::new();
    for family in families {
        let cursor = Cursor {
            family,
            start: dice.count(0..=applications.len()),
            tried: 0,
            made: 0,
        };
        if family.needs == Needs::History {
            historical.push_back(cursor);
        } else {
            current.push_back(cursor);
        }
    }
    let order = dice.shuffled(0..applications.len());
    let mut chooser = Chooser {
        applications,
        solver: Solver::new(account),
        options,
        dice,
        order,
        rounds: positions_by_round(applications),
        asked: HashSet::new(),
        answers: HashMap::new(),
        most_alike: most_alike(wanted),
    };

    let mut chosen = Vec::new();
    let mut from_history = 0;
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
        // Families take turns, and one that has no more questions does not rejoin its queue.
        if let Some(question) = chooser.next_question(&mut cursor) {
            if cursor.family.needs == Needs::History {
                from_history += 1;
            }
            chosen.push(question);
            queue.push_back(cursor);
        }
    }
    chosen
}

fn is_wanted(family: &Family, options: &Options) -> bool {
    family.fits(options.server)
        && (options.topics.is_empty() || options.topics.contains(&family.topic))
}

fn positions_by_round(applications: &[Record]) -> HashMap<&str, Vec<usize>> {
    let mut rounds = HashMap::<_, Vec<_>>::new();
    for (position, application) in applications.iter().enumerate() {
        rounds
            .entry(round_tag(application))
            .or_default()
            .push(position);
    }
    rounds
}

impl Chooser<'_> {
    /// Walks on until an application gives the family a good question.
    fn next_question(&mut self, cursor: &mut Cursor) -> Option<Chosen> {
        let untried = self.order.len() - cursor.tried;
        for _ in 0..untried.min(MOST_FAILURES_IN_A_ROW) {
            let position = self.order[(cursor.start + cursor.tried) % self.order.len()];
            cursor.tried += 1;
            if let Some(chosen) = self.try_application(cursor, position) {
                cursor.made += 1;
                self.asked.insert(chosen.authored.ask.clone());
                *self.answers.entry(chosen.answer.clone()).or_default() += 1;
                return Some(chosen);
            }
        }
        None
    }

    /// The family's question about one application, if it has one that passes every check.
    fn try_application(&mut self, cursor: &Cursor, position: usize) -> Option<Chosen> {
        let mut draft = Draft::new(
            self.solver.records,
            &self.applications[position],
            &mut self.dice,
        );
        (cursor.family.write)(&mut draft)?;
        if self.asked.contains(&draft.ask) {
            return None;
        }
        let names_company = draft.names_company;
        let authored = Authored {
            id: format!("{}-{}", cursor.family.name, cursor.made + 1),
            topic: Some(cursor.family.topic.to_string()),
            ask: draft.ask,
            traps: draft.traps,
            derive: draft.steps,
        };
        let mut question =
            Question::new(authored, schema()).expect("the families' steps are well typed");
        let difficulties = &self.options.difficulties;
        if !difficulties.is_empty() && !difficulties.contains(&question.difficulty()) {
            return None;
        }
        let answer = question.answer(&self.solver).ok()?;
        if !self.is_fair(&question, &answer) {
            return None;
        }
        if names_company {
            self.add_lookup_traps(&mut question, &answer, position);
        }
        Some(Chosen {
            authored: question.authored,
            answer,
        })
    }

    /// Whether the answer can be neither guessed nor reached by a shortcut.
    fn is_fair(&self, question: &Question, answer: &str) -> bool {
        let is_common = self
            .answers
            .get(answer)
            .is_some_and(|count| *count >= self.most_alike);
        // A question whose answer may be "none" always says that word.
        let shows_answer = answer != "none" && question.authored.ask.contains(answer);
        !is_common
            && !shows_answer
            && !self.has_idle_version_trap(question)
            && question.weaknesses(answer, &self.solver).is_empty()
    }

    /// The trap is only real if the named version has an answer of its own to offer.
    fn has_idle_version_trap(&self, question: &Question) -> bool {
        if !question.authored.traps.contains(&Shortcut::NamedVersion) {
            return false;
        }
        let from_version = question.answer_by(Shortcut::NamedVersion, &self.solver);
        from_version.is_none()
            || from_version == question.answer_by(Shortcut::CurrentDocument, &self.solver)
    }

    /// Declares the ways in which looking this application up by its company can go wrong.
    fn add_lookup_traps(&self, question: &mut Question, answer: &str, position: usize) {
        let from_similar_name = question.answer_by(Shortcut::SimilarName, &self.solver);
        if from_similar_name.is_some_and(|other| other != answer) {
            question.authored.traps.push(Shortcut::SimilarName);
        }
        // However seeding's writes overlap, this many are listed before it.
        let round = &self.rounds[round_tag(&self.applications[position])];
        let surely_newer = round
            .iter()
            .filter(|other| **other >= position + ORDER_SLACK)
            .count();
        if surely_newer >= DEFAULT_PAGE {
            question.authored.traps.push(Shortcut::FirstPage);
        }
    }
}
