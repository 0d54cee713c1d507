//! How good questions are: how far they reach, what they cost, and which shortcuts get them right.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use strum::VariantArray;

use super::{Cost, Question, Shortcut, Solver, program::Op};
use crate::record::Type;

/// The turns that `run` allows by default. The last is the answer, and a model may make one call a turn.
pub(crate) const DEFAULT_TURNS: usize = 20;
/// The context that a question must fit.
const CONTEXT_TOKENS: usize = 200_000;
/// Set aside for the prompt, the catalog and the model's own words.
const RESERVED_TOKENS: usize = 25_000;

/// Words with which a question usually states its answer's format.
const FORMAT_CUES: [&str; 6] = ["answer", "reply", "respond", "give ", "format", "write "];

/// By the number of hops.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Difficulty {
    /// One or two hops
    Easy,
    /// Three hops
    Medium,
    /// Four or more
    Hard,
}

/// What the audit finds of one question.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// The question.
    pub id: String,
    /// Its topic, or `other`.
    pub topic: String,
    /// How many kinds of record the derivation visits.
    pub hops: usize,
    /// By hops.
    pub difficulty: Difficulty,
    /// What a direct solver fetches.
    #[serde(flatten)]
    pub cost: Cost,
    /// Whether current documents alone give another answer, or none.
    pub needs_history: bool,
    /// Conditions without which the answer is the same.
    pub droppable: Vec<Droppable>,
    /// The shortcuts that reach the right answer.
    pub passed_by: Vec<Shortcut>,
    /// The shortcuts that it is meant to defeat.
    pub traps: Vec<Shortcut>,
    /// Why `--strict` fails it.
    pub weaknesses: Vec<String>,
}

/// A condition that the answer does not depend on.
#[derive(Clone, Debug, Serialize)]
pub struct Droppable {
    /// The step, in words.
    pub step: String,
    /// It is a stage or a tag that the server's list filters by, so it saves a solver work, and is no weakness.
    pub narrows_list: bool,
}

/// The audit of a whole suite.
#[derive(Debug, Serialize)]
pub struct Audit {
    /// One for each question.
    pub questions: Vec<Finding>,
    /// The best constant answer.
    pub commonest_answer: String,
    /// How many questions it gets right.
    pub commonest_answer_score: usize,
    /// How many questions each shortcut gets right.
    pub shortcut_scores: BTreeMap<Shortcut, usize>,
    /// Coverage.
    pub topics: BTreeMap<String, Coverage>,
    /// Why `--strict` fails the suite as a whole.
    pub weaknesses: Vec<String>,
}

/// The questions of one topic.
#[derive(Debug, Default, Serialize)]
pub struct Coverage {
    /// How many.
    pub questions: usize,
    /// How many of them need history.
    pub need_history: usize,
    /// How many of each difficulty.
    pub difficulties: BTreeMap<Difficulty, usize>,
}

/// How many questions may share an answer: 5%, and always one.
pub(crate) fn most_alike(questions: usize) -> usize {
    (questions / 20).max(1)
}

impl Question {
    /// How many kinds of record the derivation visits.
    pub fn hops(&self) -> usize {
        let mut visited = HashSet::from([self.program.collection.as_str()]);
        for field in self.program.fields() {
            match &field.value_type {
                Type::Record(kind) => visited.insert(kind.name()),
                Type::Link(collection) => visited.insert(collection),
                _ => continue,
            };
        }
        visited.len()
    }

    /// By hops.
    pub fn difficulty(&self) -> Difficulty {
        match self.hops() {
            ..=2 => Difficulty::Easy,
            3 => Difficulty::Medium,
            _ => Difficulty::Hard,
        }
    }

    /// Its topic, or `other`.
    pub fn topic(&self) -> &str {
        self.authored.topic.as_deref().unwrap_or("other")
    }

    /// The question without the condition at this position, if it then has the same answer.
    fn without_condition(&self, position: usize, answer: &str, solver: &Solver) -> Option<Self> {
        if !matches!(self.program.ops[position], Op::Where(..)) {
            return None;
        }
        let mut shorter = self.clone();
        shorter.program.ops.remove(position);
        let other = solver.result(&shorter.program)?;
        (other == answer).then_some(shorter)
    }

    fn is_passed_by(&self, shortcut: Shortcut, answer: &str, solver: &Solver) -> bool {
        self.answer_by(shortcut, solver).as_deref() == Some(answer)
    }

    /// All that makes it a weak question.
    pub(crate) fn weaknesses(&self, answer: &str, solver: &Solver) -> Vec<String> {
        let mut found = Vec::new();
        let cost = self.cost(solver);
        if cost.calls >= DEFAULT_TURNS {
            found.push(format!(
                "takes {} calls, which do not fit {DEFAULT_TURNS} turns",
                cost.calls
            ));
        }
        // Ids and times make JSON dense: about 2.5 bytes a token.
        let tokens = cost.bytes * 2 / 5 + RESERVED_TOKENS;
        if tokens > CONTEXT_TOKENS {
            found.push(format!(
                "takes about {tokens} tokens, over a context of {CONTEXT_TOKENS}"
            ));
        }
        let ask = self.authored.ask.to_lowercase();
        // A question whose answer is "none" has to say that word.
        let ends_in_none = matches!(self.program.ops.last(), Some(Op::None(_)));
        if !ends_in_none && holds_words(&ask, &answer.to_lowercase()) {
            found.push("contains its answer".into());
        }
        if !FORMAT_CUES.iter().any(|cue| ask.contains(cue)) {
            found.push("does not seem to state its answer's format".into());
        }
        for position in self.program.list_filters()..self.program.ops.len() {
            let Some(shorter) = self.without_condition(position, answer, solver) else {
                continue;
            };
            let mut weakness = format!(
                "has the same answer without `{}`",
                self.authored.derive[position + 1]
            );
            if cost.calls > 1 && shorter.cost(solver).calls == 1 {
                weakness += ", so the first list call gives it away";
            }
            found.push(weakness);
        }
        for trap in &self.authored.traps {
            if self.is_passed_by(*trap, answer, solver) {
                found.push(format!(
                    "sets the trap {trap}, but that shortcut gets it right"
                ));
            }
        }
        found
    }

    fn audit(&self, answer: &str, solver: &Solver) -> Finding {
        let mut passed_by = Shortcut::VARIANTS.to_vec();
        passed_by.retain(|shortcut| self.is_passed_by(*shortcut, answer, solver));
        let mut droppable = Vec::new();
        for position in 0..self.program.ops.len() {
            if self.without_condition(position, answer, solver).is_some() {
                droppable.push(Droppable {
                    step: self.authored.derive[position + 1].to_string(),
                    narrows_list: position < self.program.list_filters(),
                });
            }
        }
        Finding {
            id: self.authored.id.clone(),
            topic: self.topic().to_owned(),
            hops: self.hops(),
            difficulty: self.difficulty(),
            cost: self.cost(solver),
            needs_history: !passed_by.contains(&Shortcut::CurrentDocument),
            droppable,
            passed_by,
            traps: self.authored.traps.clone(),
            weaknesses: self.weaknesses(answer, solver),
        }
    }
}

/// Whether `words` stands in `text` other than as part of a longer word or number.
fn holds_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(at, _)| {
        !text[..at].ends_with(joins_words) && !text[at + words.len()..].starts_with(joins_words)
    })
}

fn joins_words(character: char) -> bool {
    character.is_alphanumeric() || character == '-'
}

/// The answer given most often, and how often. Of several, the first in alphabetical order.
fn commonest(answers: &[String]) -> (&str, usize) {
    let mut frequency = BTreeMap::<&str, usize>::new();
    for answer in answers {
        *frequency.entry(answer).or_default() += 1;
    }
    frequency
        .into_iter()
        .rev()
        .max_by_key(|(_, count)| *count)
        .unwrap_or_default()
}

impl Audit {
    /// Audits each question, and then the suite as a whole.
    pub fn new(questions: &[Question], answers: &[String], solver: &Solver) -> Self {
        let mut findings = Vec::new();
        let mut topics = BTreeMap::<_, Coverage>::new();
        let mut shortcut_scores: BTreeMap<_, _> = Shortcut::VARIANTS
            .iter()
            .map(|shortcut| (*shortcut, 0))
            .collect();
        for (question, answer) in questions.iter().zip(answers) {
            let finding = question.audit(answer, solver);
            let coverage = topics.entry(finding.topic.clone()).or_default();
            coverage.questions += 1;
            coverage.need_history += usize::from(finding.needs_history);
            *coverage.difficulties.entry(finding.difficulty).or_default() += 1;
            for shortcut in &finding.passed_by {
                *shortcut_scores.entry(*shortcut).or_default() += 1;
            }
            findings.push(finding);
        }

        let mut weaknesses = Vec::new();
        let total = findings.len();
        let (commonest, score) = commonest(answers);
        if score > most_alike(total) {
            weaknesses.push(format!(
                "always answering {commonest:?} scores {score} of {total}, over 5%"
            ));
        }
        let historical = findings
            .iter()
            .filter(|finding| finding.needs_history)
            .count();
        if 2 * historical < total
            && solver.records.versions() + solver.records.outdated_snapshots() > 0
        {
            weaknesses.push(format!(
                "only {historical} of {total} questions need history, under half"
            ));
        }
        Self {
            questions: findings,
            commonest_answer: commonest.to_owned(),
            commonest_answer_score: score,
            shortcut_scores,
            topics,
            weaknesses,
        }
    }

    /// Whether `--strict` passes it.
    pub fn is_strong(&self) -> bool {
        self.weaknesses.is_empty()
            && self
                .questions
                .iter()
                .all(|finding| finding.weaknesses.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::holds_words;

    #[test]
    fn an_answer_inside_a_longer_word_is_not_given_away() {
        assert!(holds_words("is it 20 or 30?", "20"));
        assert!(!holds_words("in 2024, or on 2019-04-20?", "20"));
    }
}
