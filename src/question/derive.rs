//! The interpreter: walks records by a program, to exactly one value.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use regex::Regex;
use rust_decimal::Decimal;

use super::{
    Shortcut, Solver, StepError,
    program::{Op, Program, Test, in_terms_of},
    shortcut::{DEFAULT_PAGE, similar_name},
};
use crate::{
    diagnostic::{Complaint, listed, shortened},
    record::{Field, Located, Node, Records, Role, Scalar},
};

/// Watches a derivation: explanations, costs and the blame for drift are all built on this.
pub(crate) trait Observer<'a> {
    /// Whether to fail where the result may rest on a typo of the author's.
    const REFUSES_TYPOS: bool = false;

    /// The server's list, once its own filters are applied.
    fn listed(&mut self, _records: &[Node<'a>]) {}
    fn read(&mut self, _record: Located<'a>, _field: &Arc<Field>) {}
    fn finished_step(&mut self, _selection: &[Node<'a>]) {}
}

impl Observer<'_> for () {}

impl<'a> Solver<'a> {
    /// Runs a program, making the mistake of `shortcut` if one is given.
    pub(crate) fn run(
        &self,
        program: &Program,
        shortcut: Option<Shortcut>,
        observer: &mut impl Observer<'a>,
    ) -> Result<String, StepError> {
        self.run_from(self.candidates(program), program, shortcut, observer)
    }

    /// The program's result, if any, found as quickly as the indexes allow.
    pub(super) fn result(&self, program: &Program) -> Option<String> {
        self.run_from(self.matches(program), program, None, &mut ())
            .ok()
    }

    pub(super) fn values_at(&self, node: Node<'a>, path: &[Arc<Field>]) -> BTreeSet<Scalar<'a>> {
        Walk {
            records: self.records,
            shortcut: None,
            observer: &mut (),
        }
        .values(node, path)
    }

    fn run_from(
        &self,
        mut selection: Vec<Node<'a>>,
        program: &Program,
        shortcut: Option<Shortcut>,
        observer: &mut impl Observer<'a>,
    ) -> Result<String, StepError> {
        let mut walk = Walk {
            records: self.records,
            shortcut,
            observer,
        };
        walk.observer.finished_step(&selection);
        let list_filters = program.list_filters();
        for (index, op) in program.ops.iter().enumerate() {
            if index == list_filters {
                walk.receive_list(&mut selection);
            }
            let is_own_condition = index >= list_filters && matches!(op, Op::Where(..));
            if is_own_condition && shortcut == Some(Shortcut::FirstRecord) {
                continue;
            }
            if let Op::None(word) = op
                && selection.is_empty()
            {
                walk.observer.finished_step(&selection);
                return Ok(word.clone());
            }
            selection = walk.apply(op, selection).map_err(|complaint| StepError {
                step: index + 1,
                complaint,
            })?;
            walk.observer.finished_step(&selection);
        }
        match the_one(selection) {
            Ok(answer) => Ok(answer.to_string()),
            Err(complaint) => Err(StepError {
                step: program.ops.len(),
                complaint,
            }),
        }
    }
}

struct Walk<'a, 'o, O> {
    records: &'a Records,
    shortcut: Option<Shortcut>,
    observer: &'o mut O,
}

impl<'a, O: Observer<'a>> Walk<'a, '_, O> {
    fn receive_list(&mut self, records: &mut Vec<Node<'a>>) {
        let seen = match self.shortcut {
            Some(Shortcut::FirstPage) => DEFAULT_PAGE,
            Some(Shortcut::FirstRecord) => 1,
            _ => records.len(),
        };
        // The server lists the newest first, and ours are oldest first.
        records.drain(..records.len().saturating_sub(seen));
        self.observer.listed(records);
    }

    fn apply(&mut self, op: &Op, selection: Vec<Node<'a>>) -> Result<Vec<Node<'a>>, Complaint> {
        Ok(match op {
            Op::Follow(path) => self.follow(&selection, path),
            Op::Where(path, test) => self.filter(selection, path, test)?,
            Op::One => vec![the_one(selection)?],
            Op::Extreme { path, greatest } => vec![self.extreme(selection, path, *greatest)?],
            Op::Extract(pattern) => extract(pattern, &selection),
            Op::Except(values, among) => self.except(selection, values, among)?,
            Op::Count => vec![Node::Value(Scalar::Number(selection.len().into()))],
            Op::Sum(path) => vec![Node::Value(Scalar::Number(sum(
                &self.follow(&selection, path)
            )?))],
            Op::None(_) => {
                return Err(Complaint::new(
                    format!("`none` expects nothing, but finds {}", sample(&selection)),
                    "narrow the conditions, or ask for that value",
                ));
            }
        })
    }

    /// Every read of the records goes through here.
    fn follow(&mut self, nodes: &[Node<'a>], path: &[Arc<Field>]) -> Vec<Node<'a>> {
        let Some((field, rest)) = path.split_first() else {
            return nodes.to_vec();
        };
        let mut found = Vec::new();
        for &node in nodes {
            match node {
                Node::Record(record) => {
                    self.observer.read(record, field);
                    self.records.read(record, field, &mut found);
                }
                // A time's one field is its day.
                Node::Value(Scalar::Moment(moment)) => {
                    found.push(Node::Value(Scalar::Day(moment.day())))
                }
                Node::Value(_) => {}
            }
        }
        if let Some(shortcut) = self.shortcut {
            found = found
                .into_iter()
                .filter_map(|node| shortcut.misread(node, field, self.records))
                .collect();
        }
        // A record that several others link to is still one record.
        if field.is_link() && found.len() > 1 {
            let mut seen = HashSet::new();
            found.retain(|node| seen.insert(node.located().map(Located::identity)));
        }
        if rest.is_empty() {
            found
        } else {
            self.follow(&found, rest)
        }
    }

    fn values(&mut self, node: Node<'a>, path: &[Arc<Field>]) -> BTreeSet<Scalar<'a>> {
        self.follow(&[node], path)
            .into_iter()
            .filter_map(Node::scalar)
            .collect()
    }

    fn filter(
        &mut self,
        selection: Vec<Node<'a>>,
        path: &[Arc<Field>],
        test: &Test,
    ) -> Result<Vec<Node<'a>>, Complaint> {
        let mistaken = match test {
            Test::Is(wanted) if self.shortcut == Some(Shortcut::SimilarName) => {
                similar_name(wanted, &path[0], &selection).map(|other| Test::Is(other.to_owned()))
            }
            _ => None,
        };
        let applied = mistaken.as_ref().unwrap_or(test);
        let (kept, dropped): (Vec<_>, Vec<_>) = selection
            .into_iter()
            .partition(|node| self.passes(*node, path, applied));
        if O::REFUSES_TYPOS
            && let Test::Is(wanted) = test
        {
            let unmatched = self.follow(&dropped, path);
            check_not_a_typo(
                wanted,
                unmatched.into_iter().filter_map(Node::scalar),
                kept.is_empty(),
            )?;
        }
        Ok(kept)
    }

    fn passes(&mut self, node: Node<'a>, path: &[Arc<Field>], test: &Test) -> bool {
        if let Test::DiffersFrom(other) = test {
            return self.reaches_document(node, path)
                && self.reaches_document(node, other)
                && self.values(node, path) != self.values(node, other);
        }
        let found = self.follow(&[node], path);
        match test {
            Test::Absent(absent) => found.is_empty() == *absent,
            _ => found
                .into_iter()
                .filter_map(Node::scalar)
                .any(|value| value_passes(value, test)),
        }
    }

    /// A resume that was never sent has not "changed since".
    fn reaches_document(&mut self, node: Node<'a>, path: &[Arc<Field>]) -> bool {
        let links = path
            .iter()
            .take_while(|field| leads_to_document(field))
            .count();
        !self.follow(&[node], &path[..links]).is_empty()
    }

    fn except(
        &mut self,
        selection: Vec<Node<'a>>,
        values: &[Arc<Field>],
        among: &[Arc<Field>],
    ) -> Result<Vec<Node<'a>>, Complaint> {
        let mut missing = BTreeSet::new();
        for node in selection {
            let present = self.values(node, among);
            for value in self.values(node, values).difference(&present) {
                if O::REFUSES_TYPOS
                    && let Scalar::Text(text) = value
                {
                    check_not_a_typo(text, present.iter().copied(), false)?;
                }
                missing.insert(*value);
            }
        }
        Ok(missing.into_iter().map(Node::Value).collect())
    }

    fn extreme(
        &mut self,
        selection: Vec<Node<'a>>,
        path: &[Arc<Field>],
        greatest: bool,
    ) -> Result<Node<'a>, Complaint> {
        let mut ranked = Vec::new();
        for node in selection {
            if let Some(value) = extreme_of(self.values(node, path), greatest) {
                ranked.push((value, node));
            }
        }
        let best = extreme_of(ranked.iter().map(|(value, _)| *value), greatest)
            .ok_or_else(nothing_left)?;
        let winners: Vec<_> = ranked
            .iter()
            .filter(|(value, _)| *value == best)
            .map(|(_, node)| *node)
            .collect();
        match winners[..] {
            [winner] => Ok(winner),
            _ => Err(Complaint::new(
                format!(
                    "the answer rests on a tie at {best} between {}",
                    sample(&winners)
                ),
                "change one of those records, or add a `where` that leaves one",
            )),
        }
    }
}

fn leads_to_document(field: &Field) -> bool {
    field.is_link() || field.is_snapshot() || field.role == Role::Versions
}

fn value_passes(value: Scalar, test: &Test) -> bool {
    match (test, value) {
        (Test::Is(wanted), Scalar::Text(text)) => text == wanted,
        (Test::Contains(part), Scalar::Text(text)) => text.to_lowercase().contains(part),
        (Test::Between(low, high), _) => {
            in_terms_of(value, *low) >= *low && in_terms_of(value, *high) <= *high
        }
        _ => false,
    }
}

fn extreme_of<'a>(
    values: impl IntoIterator<Item = Scalar<'a>>,
    greatest: bool,
) -> Option<Scalar<'a>> {
    if greatest {
        values.into_iter().max()
    } else {
        values.into_iter().min()
    }
}

fn extract<'a>(pattern: &Regex, selection: &[Node<'a>]) -> Vec<Node<'a>> {
    let mut captured = Vec::new();
    for text in selection.iter().copied().filter_map(Node::text) {
        for found in pattern.captures_iter(text).filter_map(|found| found.get(1)) {
            captured.push(Node::Value(Scalar::Text(found.as_str())));
        }
    }
    captured
}

/// Refuses when a reader would take one of the `unmatched` values for `wanted`: it differs only in case or
/// spacing or, where nothing matched at all, by a letter or two.
fn check_not_a_typo<'a>(
    wanted: &str,
    unmatched: impl Iterator<Item = Scalar<'a>>,
    nothing_matched: bool,
) -> Result<(), Complaint> {
    for value in unmatched {
        if let Scalar::Text(other) = value
            && (letters(wanted).eq(letters(other)) || (nothing_matched && is_near(wanted, other)))
        {
            return Err(Complaint::new(
                format!("the answer rests on {wanted:?} not being {other:?}"),
                "spell the two alike, or make them plainly different",
            ));
        }
    }
    Ok(())
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .filter(|c| !c.is_whitespace())
        .flat_map(char::to_lowercase)
}

/// Short words that differ by a letter are usually just different words.
fn is_near(wanted: &str, other: &str) -> bool {
    wanted.len() >= 6
        && other.len().abs_diff(wanted.len()) <= 2
        && strsim::osa_distance(wanted, other) <= wanted.len().div_ceil(10).min(2)
}

fn sum(nodes: &[Node]) -> Result<Decimal, Complaint> {
    let mut total = Decimal::ZERO;
    for node in nodes {
        let number = match node.scalar() {
            Some(Scalar::Number(number)) => Some(number),
            // In text, `1.200` could be a fraction or a thousand.
            _ => node.to_string().parse::<i64>().ok().map(Decimal::from),
        };
        total = number
            .and_then(|number| total.checked_add(number))
            .ok_or_else(|| {
                Complaint::new(
                    format!("`sum` cannot add {}", sample(&[*node])),
                    "`extract` whole numbers, digits only",
                )
            })?;
    }
    Ok(total)
}

/// Equal values are one answer; records never are.
fn the_one(mut selection: Vec<Node<'_>>) -> Result<Node<'_>, Complaint> {
    let mut seen = HashSet::new();
    selection.retain(|node| node.scalar().is_none_or(|value| seen.insert(value)));
    match selection[..] {
        [one] => Ok(one),
        [] => Err(nothing_left()),
        _ => Err(Complaint::new(
            format!(
                "the derivation gives {} results where it needs one: {}",
                selection.len(),
                sample(&selection)
            ),
            "add a `where` that leaves one; the order of records never decides",
        )),
    }
}

fn nothing_left() -> Complaint {
    Complaint::new(
        "the derivation gives no answer: nothing is left after this step",
        "check the conditions against the records; if there is meant to be none, end with `none: WORD`",
    )
}

/// The first few of a selection, by name.
pub(super) fn sample(nodes: &[Node]) -> String {
    if nodes.is_empty() {
        return "nothing".into();
    }
    listed(nodes.iter().copied().map(Quoted), 4)
}

/// Put into words only if it is among the few that are shown.
struct Quoted<'a>(Node<'a>);

impl std::fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", shortened(&self.0.to_string(), 60))
    }
}
