//! The interpreter: walks an account's records by a program, to exactly one value.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::OnceLock,
};

use super::{
    Shortcut, StepError,
    program::{Op, Program, Test, like},
    shortcut::{DEFAULT_PAGE, similar_company},
};
use crate::{
    account::{
        Account, Collection,
        field::{Field, Kind, Node, Value},
    },
    diagnostic::{Complaint, listed, shortened},
};

/// An account made ready for many questions.
pub struct Solver<'a> {
    pub(crate) account: &'a Account,
    /// By tag in lower case, so that a slip of case is seen.
    by_tag: HashMap<String, Vec<Node<'a>>>,
    /// How many applications link to each document.
    uses: HashMap<(Kind, usize), usize>,
    first_records: [OnceLock<String>; 3],
}

/// Watches a derivation: explanations, costs and the blame for drift are all built on this.
pub(crate) trait Observer<'a> {
    /// Whether to fail where the result may rest on a slip of the author's.
    const REFUSES_SLIPS: bool = false;

    /// The server's list, once its own filters are applied.
    fn listed(&mut self, _records: &[Node<'a>]) {}
    fn read(&mut self, _node: Node<'a>, _field: &'static Field) {}
    fn finished_step(&mut self, _selection: &[Node<'a>]) {}
}

impl Observer<'_> for () {}

impl<'a> Solver<'a> {
    /// Indexes the account.
    pub fn new(account: &'a Account) -> Self {
        let mut by_tag = HashMap::<_, Vec<_>>::new();
        let mut uses = HashMap::new();
        for application in &account.applications {
            let documents = [
                application.resume.as_deref().map(Node::Resume),
                application.letter.as_deref().map(Node::Letter),
            ];
            documents
                .into_iter()
                .flatten()
                .filter_map(Node::identity)
                .for_each(|document| *uses.entry(document).or_default() += 1);
            for tag in application
                .details
                .tags
                .iter()
                .map(|tag| tag.to_lowercase())
                .collect::<BTreeSet<_>>()
            {
                by_tag
                    .entry(tag)
                    .or_default()
                    .push(Node::Application(application));
            }
        }
        Self {
            account,
            by_tag,
            uses,
            first_records: Default::default(),
        }
    }

    /// The first few of a whole list, by name.
    pub(super) fn first_records(&self, collection: Collection) -> String {
        self.first_records[collection as usize]
            .get_or_init(|| sample(&collection.nodes(self.account)))
            .clone()
    }

    pub(super) fn submissions(&self, document: Node) -> usize {
        document
            .identity()
            .and_then(|document| self.uses.get(&document))
            .copied()
            .unwrap_or_default()
    }

    pub(crate) fn run(
        &self,
        program: &Program,
        shortcut: Option<Shortcut>,
        observer: &mut impl Observer<'a>,
    ) -> Result<String, StepError> {
        let mut walk = Walk { shortcut, observer };
        let mut selection = match program.ops.first() {
            Some(Op::Where(path, Test::Is(tag)))
                if program.collection == Collection::Applications && path[0].name == "tags" =>
            {
                self.by_tag
                    .get(&tag.to_lowercase())
                    .cloned()
                    .unwrap_or_else(|| program.collection.nodes(self.account))
            }
            _ => program.collection.nodes(self.account),
        };
        walk.observer.finished_step(&selection);
        let list_filters = program.list_filters();
        for (index, op) in program.ops.iter().enumerate() {
            if index == list_filters {
                walk.receive_list(&mut selection);
            }
            if shortcut == Some(Shortcut::FirstRecord)
                && index >= list_filters
                && matches!(op, Op::Where(..))
            {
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
        the_one(selection)
            .map(|answer| answer.to_string())
            .map_err(|complaint| StepError {
                step: program.ops.len(),
                complaint,
            })
    }
}

struct Walk<'o, O> {
    shortcut: Option<Shortcut>,
    observer: &'o mut O,
}

impl<'a, O: Observer<'a>> Walk<'_, O> {
    fn receive_list(&mut self, records: &mut Vec<Node<'a>>) {
        let seen = match self.shortcut {
            Some(Shortcut::FirstPage) => DEFAULT_PAGE,
            Some(Shortcut::FirstRecord) => 1,
            _ => records.len(),
        };
        // The server lists the newest first.
        records.drain(..records.len().saturating_sub(seen));
        self.observer.listed(records);
    }

    fn apply(&mut self, op: &Op, selection: Vec<Node<'a>>) -> Result<Vec<Node<'a>>, Complaint> {
        Ok(match op {
            Op::Follow(path) => self.follow(&selection, path),
            Op::Where(path, test) => {
                let mistaken = match test {
                    Test::Is(wanted)
                        if self.shortcut == Some(Shortcut::SimilarName)
                            && path[0].name == "company" =>
                    {
                        similar_company(wanted, &selection).map(|other| Test::Is(other.to_owned()))
                    }
                    _ => None,
                };
                let (kept, dropped): (Vec<_>, Vec<_>) = selection
                    .into_iter()
                    .partition(|node| self.passes(*node, path, mistaken.as_ref().unwrap_or(test)));
                if let (Test::Is(wanted), true) = (test, O::REFUSES_SLIPS) {
                    check_not_a_slip(wanted, &self.follow(&dropped, path), kept.is_empty())?;
                }
                kept
            }
            Op::One => vec![the_one(selection)?],
            Op::Extreme { path, greatest } => vec![self.extreme(selection, path, *greatest)?],
            Op::Extract(pattern) => {
                let texts = selection.iter().filter_map(|node| {
                    if let Node::Value(Value::Text(text)) = node {
                        Some(*text)
                    } else {
                        None
                    }
                });
                let captures = texts
                    .flat_map(|text| pattern.captures_iter(text).filter_map(|found| found.get(1)));
                captures
                    .map(|capture| Node::Value(Value::Text(capture.as_str())))
                    .collect()
            }
            Op::Except(values, among) => {
                let mut missing = BTreeSet::new();
                for node in selection {
                    let among = self.values(node, among);
                    for value in self.values(node, values).difference(&among) {
                        if let (Value::Text(text), true) = (value, O::REFUSES_SLIPS) {
                            check_not_a_slip(
                                text,
                                &among.iter().copied().map(Node::Value).collect::<Vec<_>>(),
                                false,
                            )?;
                        }
                        missing.insert(*value);
                    }
                }
                missing.into_iter().map(Node::Value).collect()
            }
            Op::Count => vec![Node::Value(Value::Number(selection.len() as i64))],
            Op::Sum(path) => vec![Node::Value(Value::Number(sum(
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

    /// Every read of the account goes through here.
    fn follow(&mut self, nodes: &[Node<'a>], path: &[&'static Field]) -> Vec<Node<'a>> {
        let Some((field, rest)) = path.split_first() else {
            return nodes.to_vec();
        };
        let mut found = Vec::new();
        for &node in nodes {
            self.observer.read(node, field);
            (field.read)(node, &mut found);
        }
        if let Some(shortcut) = self.shortcut {
            found = found
                .into_iter()
                .filter_map(|node| shortcut.misread(node))
                .collect();
        }
        if field.yields.is_listed() && found.len() > 1 {
            let mut seen = HashSet::new();
            found.retain(|node| seen.insert(node.identity()));
        }
        if rest.is_empty() {
            found
        } else {
            self.follow(&found, rest)
        }
    }

    fn values(&mut self, node: Node<'a>, path: &[&'static Field]) -> BTreeSet<Value<'a>> {
        self.follow(&[node], path)
            .into_iter()
            .filter_map(Node::value)
            .collect()
    }

    fn passes(&mut self, node: Node<'a>, path: &[&'static Field], test: &Test) -> bool {
        let mut any = |holds: &dyn Fn(Value) -> bool| {
            self.follow(&[node], path)
                .into_iter()
                .filter_map(Node::value)
                .any(holds)
        };
        match test {
            Test::Is(wanted) => any(&|value| value == Value::Text(wanted)),
            Test::Contains(part) => any(
                &|value| matches!(value, Value::Text(text) if text.to_lowercase().contains(part)),
            ),
            Test::Between(low, high) => {
                any(&|value| like(value, *low) >= *low && like(value, *high) <= *high)
            }
            Test::Absent(absent) => self.follow(&[node], path).is_empty() == *absent,
            Test::DiffersFrom(other) => {
                self.reaches_document(node, path)
                    && self.reaches_document(node, other)
                    && self.values(node, path) != self.values(node, other)
            }
        }
    }

    /// A resume that was never sent has not "changed since".
    fn reaches_document(&mut self, node: Node<'a>, path: &[&'static Field]) -> bool {
        let is_document = |kind: Kind| kind.is_listed() || kind.is_snapshot() || kind.is_version();
        let links = path
            .iter()
            .take_while(|field| is_document(field.yields))
            .count();
        !self.follow(&[node], &path[..links]).is_empty()
    }

    fn extreme(
        &mut self,
        selection: Vec<Node<'a>>,
        path: &[&'static Field],
        greatest: bool,
    ) -> Result<Node<'a>, Complaint> {
        let pick = |values: BTreeSet<Value<'a>>| {
            if greatest {
                values.last().copied()
            } else {
                values.first().copied()
            }
        };
        let ranked: Vec<_> = selection
            .into_iter()
            .filter_map(|node| Some((pick(self.values(node, path))?, node)))
            .collect();
        let best =
            pick(ranked.iter().map(|(value, _)| *value).collect()).ok_or_else(nothing_left)?;
        match ranked
            .iter()
            .filter(|(value, _)| *value == best)
            .map(|(_, node)| *node)
            .collect::<Vec<_>>()[..]
        {
            [winner] => Ok(winner),
            ref tied => Err(Complaint::new(
                format!(
                    "the answer rests on a tie at {best} between {}",
                    sample(tied)
                ),
                "change one of those records, or add a `where` that leaves one",
            )),
        }
    }
}

/// Refuses when a reader would take one of the `unmatched` values for `wanted`: it differs only in case or
/// spacing or, where nothing matched at all, by a letter or two.
fn check_not_a_slip(
    wanted: &str,
    unmatched: &[Node],
    nothing_matched: bool,
) -> Result<(), Complaint> {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars()
            .filter(|c| !c.is_whitespace())
            .flat_map(char::to_lowercase)
    }
    let is_near = |other: &str| {
        nothing_matched
            && wanted.len() >= 6
            && other.len().abs_diff(wanted.len()) <= 2
            && strsim::osa_distance(wanted, other) <= wanted.len().div_ceil(10).min(2)
    };
    let mut texts = unmatched.iter().filter_map(|node| {
        if let Node::Value(Value::Text(text)) = node {
            Some(*text)
        } else {
            None
        }
    });
    match texts.find(|other| letters(wanted).eq(letters(other)) || is_near(other)) {
        Some(other) => Err(Complaint::new(
            format!("the answer rests on {wanted:?} not being {other:?}"),
            "spell the two alike, or make them plainly different",
        )),
        None => Ok(()),
    }
}

fn sum(nodes: &[Node]) -> Result<i64, Complaint> {
    nodes.iter().try_fold(0_i64, |total, node| {
        let number = node
            .to_string()
            .parse()
            .ok()
            .and_then(|number| total.checked_add(number));
        number.ok_or_else(|| {
            Complaint::new(
                format!("`sum` cannot add {}", sample(&[*node])),
                "`extract` whole numbers, digits only",
            )
        })
    })
}

/// Equal values are one answer; records never are.
fn the_one(mut selection: Vec<Node<'_>>) -> Result<Node<'_>, Complaint> {
    let mut seen = HashSet::new();
    selection.retain(|node| node.value().is_none_or(|value| seen.insert(value)));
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
    struct Quoted<'a>(Node<'a>);
    impl std::fmt::Display for Quoted<'_> {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{:?}", shortened(&self.0.to_string(), 60))
        }
    }
    listed(nodes.iter().copied().map(Quoted), 4)
}
