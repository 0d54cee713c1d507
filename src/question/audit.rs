//! How good questions are: how far they reach, what they cost, and which shortcuts get them right.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use strum::VariantArray;

use super::{Cost, Question, Shortcut, Solver, program::Op};
use crate::account::field::Kind;

/// The turns that `run` allows by default. The last is the answer, and a model may make one call a turn.
pub(crate) const DEFAULT_TURNS: usize = 20;
/// The context that a question must fit.
const CONTEXT_TOKENS: usize = 200_000;
/// Set aside for the prompt, the catalog and the model's own words.
const RESERVED_TOKENS: usize = 25_000;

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
        let records = self
            .program
            .fields()
            .map(|field| field.yields)
            .filter(|kind| !kind.is_value() && *kind != Kind::Application);
        1 + records.collect::<HashSet<_>>().len()
    }

    /// By hops.
    pub fn difficulty(&self) -> Difficulty {
        match self.hops() {
            ..=2 => Difficulty::Easy,
            3 => Difficulty::Medium,
            _ => Difficulty::Hard,
        }
    }

    /// Those of the conditions at these positions that can go with the same answer.
    fn droppable(
        &self,
        positions: std::ops::Range<usize>,
        answer: &str,
        solver: &Solver,
    ) -> Vec<(usize, Self)> {
        let conditions =
            positions.filter(|position| matches!(self.program.ops[*position], Op::Where(..)));
        let without = conditions.map(|position| {
            let mut question = self.clone();
            question.program.ops.remove(position);
            (position, question)
        });
        without
            .filter(|(_, question)| {
                solver
                    .run(&question.program, None, &mut ())
                    .is_ok_and(|other| other == answer)
            })
            .collect()
    }

    /// All that makes it a weak question.
    pub(crate) fn weaknesses(&self, answer: &str, solver: &Solver) -> Vec<String> {
        let (cost, ask, mut found) = (
            self.cost(solver),
            self.authored.ask.to_lowercase(),
            Vec::new(),
        );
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
        if !matches!(self.program.ops.last(), Some(Op::None(_)))
            && holds_words(&ask, &answer.to_lowercase())
        {
            found.push("contains its answer".into());
        }
        if !["answer", "reply", "respond", "give ", "format", "write "]
            .iter()
            .any(|cue| ask.contains(cue))
        {
            found.push("does not seem to state its answer's format".into());
        }
        for (position, shorter) in self.droppable(
            self.program.list_filters()..self.program.ops.len(),
            answer,
            solver,
        ) {
            let given_away = if cost.calls > 1 && shorter.cost(solver).calls == 1 {
                ", so the first list call gives it away"
            } else {
                ""
            };
            found.push(format!(
                "has the same answer without `{}`{given_away}",
                self.authored.derive[position + 1]
            ));
        }
        let failed_traps = self
            .authored
            .traps
            .iter()
            .filter(|trap| self.answer_by(**trap, solver).as_deref() == Some(answer));
        found.extend(
            failed_traps
                .map(|trap| format!("sets the trap {trap}, but that shortcut gets it right")),
        );
        found
    }

    fn audit(&self, answer: &str, solver: &Solver) -> Finding {
        let passed_by: Vec<_> = Shortcut::VARIANTS
            .iter()
            .copied()
            .filter(|shortcut| self.answer_by(*shortcut, solver).as_deref() == Some(answer))
            .collect();
        let droppable = self
            .droppable(0..self.program.ops.len(), answer, solver)
            .into_iter();
        Finding {
            id: self.authored.id.clone(),
            topic: self.topic().to_owned(),
            hops: self.hops(),
            difficulty: self.difficulty(),
            cost: self.cost(solver),
            needs_history: !passed_by.contains(&Shortcut::CurrentDocument),
            droppable: droppable
                .map(|(position, _)| Droppable {
                    step: self.authored.derive[position + 1].to_string(),
                    narrows_list: position < self.program.list_filters(),
                })
                .collect(),
            passed_by,
            traps: self.authored.traps.clone(),
            weaknesses: self.weaknesses(answer, solver),
        }
    }

    /// Its topic, or `other`.
    pub fn topic(&self) -> &str {
        self.authored.topic.as_deref().unwrap_or("other")
    }
}

/// Whether `words` stands in `text` other than as part of a longer word or number.
fn holds_words(text: &str, words: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '-';
    text.match_indices(words)
        .any(|(at, _)| !text[..at].ends_with(joins) && !text[at + words.len()..].starts_with(joins))
}

impl Audit {
    /// Audits each question, and then the suite as a whole.
    pub fn new(questions: &[Question], answers: &[String], solver: &Solver) -> Self {
        let findings: Vec<_> = questions
            .iter()
            .zip(answers)
            .map(|(question, answer)| question.audit(answer, solver))
            .collect();
        let mut frequency = BTreeMap::<&str, usize>::new();
        answers
            .iter()
            .for_each(|answer| *frequency.entry(answer).or_default() += 1);
        let (commonest, score) = frequency
            .into_iter()
            .rev()
            .max_by_key(|(_, count)| *count)
            .unwrap_or_default();
        let mut topics = BTreeMap::<_, Coverage>::new();
        for finding in &findings {
            let coverage = topics.entry(finding.topic.clone()).or_default();
            coverage.questions += 1;
            coverage.need_history += usize::from(finding.needs_history);
            *coverage.difficulties.entry(finding.difficulty).or_default() += 1;
        }

        let (total, historical) = (
            findings.len(),
            findings
                .iter()
                .filter(|finding| finding.needs_history)
                .count(),
        );
        let mut weaknesses = Vec::new();
        if score > most_alike(total) {
            weaknesses.push(format!(
                "always answering {commonest:?} scores {score} of {total}, over 5%"
            ));
        }
        if solver.account.has_history() && 2 * historical < total {
            weaknesses.push(format!(
                "only {historical} of {total} questions need history, under half"
            ));
        }
        let shortcut_scores = Shortcut::VARIANTS
            .iter()
            .map(|shortcut| {
                (
                    *shortcut,
                    findings
                        .iter()
                        .filter(|it| it.passed_by.contains(shortcut))
                        .count(),
                )
            })
            .collect();
        Self {
            commonest_answer: commonest.to_owned(),
            commonest_answer_score: score,
            shortcut_scores,
            topics,
            weaknesses,
            questions: findings,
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
