//! The one comparison of two accounts, used by read-back, `verify` and scenario grading.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    fmt,
};

use serde::{Deserialize, Serialize};

use super::{
    Account, Collection, Extras,
    field::{Kind, Node},
};
use crate::diagnostic::shortened;

/// One thing on which two accounts disagree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// `application`, `resume`, `letter` or `account`.
    pub kind: String,
    /// A document's name, or an application's `company / role`.
    pub record: String,
    /// The path inside the record, such as `experience[Harbor Systems].employer`; empty for a whole record.
    pub field: String,
    /// `None` when only the other side has it.
    pub expected: Option<String>,
    /// `None` when only the other side has it.
    pub found: Option<String>,
    /// `field` without the names of list items: `experience.employer`.
    pub path: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.kind, self.record)?;
        if self.field.is_empty() {
            return f.write_str(if self.found.is_some() {
                ": extra"
            } else {
                ": missing"
            });
        }
        let (expected, found) = self.excerpts();
        write!(f, " {}: expected {expected}, found {found}", self.field)
    }
}

impl Difference {
    /// In words, where `expected` is how things were and `found` is what they became.
    pub fn as_change(&self) -> String {
        let (before, after) = self.excerpts();
        let what = match (self.field.is_empty(), &self.expected, &self.found) {
            (true, None, _) => "added".into(),
            (true, ..) => "removed".into(),
            (false, None, _) => format!("{} added: {after}", self.field),
            (false, _, None) => format!("{} removed: {before}", self.field),
            _ => format!("{} {before} → {after}", self.field),
        };
        format!("{} {:?}: {what}", self.kind, self.record)
    }

    /// Both sides, quoted, and cut so that the place where they part stays in view.
    fn excerpts(&self) -> (String, String) {
        let sides = [&self.expected, &self.found].map(|side| side.as_deref().unwrap_or_default());
        let shared = sides[0]
            .chars()
            .zip(sides[1].chars())
            .take_while(|(a, b)| a == b)
            .count();
        let skip = if shared > 80 { shared - 30 } else { 0 };
        let excerpt = |side: &Option<String>| match side {
            Some(text) if skip > 0 => {
                format!(
                    "{:?}",
                    shortened(
                        &"…"
                            .chars()
                            .chain(text.chars().skip(skip))
                            .collect::<String>(),
                        160
                    )
                )
            }
            Some(text) => format!("{:?}", shortened(text, 160)),
            None => "nothing".to_owned(),
        };
        (excerpt(&self.expected), excerpt(&self.found))
    }
}

/// Pairs records by id where both accounts have ids, else by name, and compares every field.
pub fn diff(expected: &Account, found: &Account) -> Vec<Difference> {
    let mut differences = Vec::new();
    for collection in [
        Collection::Resumes,
        Collection::Letters,
        Collection::Applications,
    ] {
        let (left, right) = (collection.nodes(expected), collection.nodes(found));
        let by_id = left.iter().chain(&right).all(|node| id(*node).is_some());
        let key = |node: Node| {
            if by_id {
                id(node).unwrap_or_default().to_owned()
            } else {
                pairing_name(node)
            }
        };
        for pair in pair_up(&left, &right, &[&key]) {
            let (expected, found) = (
                pair.0.map(|index| left[index]),
                pair.1.map(|index| right[index]),
            );
            let record = expected.or(found).expect("a pair has a side");
            Comparison {
                kind: collection.kind(),
                record,
                differences: &mut differences,
            }
            .records(collection.kind(), Place::default(), expected, found);
        }
    }
    if expected.trash != found.trash {
        differences.push(Difference {
            kind: "account".into(),
            record: "Trash".into(),
            field: "documents".into(),
            expected: Some(expected.trash.to_string()),
            found: Some(found.trash.to_string()),
            path: "documents".into(),
        });
    }
    differences
}

fn id(node: Node<'_>) -> Option<&str> {
    stored(node).map(|(id, _)| id).filter(|id| !id.is_empty())
}

fn stored(node: Node<'_>) -> Option<(&str, &Extras)> {
    match node {
        Node::Application(it) => Some((&it.id, &it.extras)),
        Node::Resume(it) => Some((&it.id, &it.extras)),
        Node::Letter(it) => Some((&it.id, &it.extras)),
        _ => None,
    }
}

fn pairing_name(node: Node) -> String {
    match node {
        Node::Application(it) => [it.details.company.as_str(), &it.details.role].join("\0"),
        _ => node.to_string(),
    }
}

type Pair = (Option<usize>, Option<usize>);

/// Matches items by each key in turn; what no key matches stands alone.
fn pair_up(left: &[Node], right: &[Node], keys: &[&dyn Fn(Node) -> String]) -> Vec<Pair> {
    let mut partners = vec![None; left.len()];
    let mut free: BTreeSet<usize> = (0..right.len()).collect();
    for key in keys {
        let mut waiting = HashMap::<String, VecDeque<usize>>::new();
        for &index in &free {
            waiting
                .entry(key(right[index]))
                .or_default()
                .push_back(index);
        }
        for (partner, node) in partners
            .iter_mut()
            .zip(left)
            .filter(|(partner, _)| partner.is_none())
        {
            *partner = waiting
                .get_mut(&key(*node))
                .and_then(VecDeque::pop_front)
                .inspect(|index| {
                    free.remove(index);
                });
        }
    }
    let paired = partners
        .into_iter()
        .enumerate()
        .map(|(index, partner)| (Some(index), partner));
    paired
        .chain(free.into_iter().map(|index| (None, Some(index))))
        .collect()
}

/// A whole record on one line.
pub(crate) fn describe(kind: Kind, node: Node) -> String {
    let parts = kind
        .fields()
        .filter(|field| field.yields != Kind::Application)
        .filter_map(|field| {
            let inner = |node: Node| {
                if field.yields.is_value() || field.yields.is_listed() {
                    node.to_string()
                } else {
                    format!("({})", describe(field.yields, node))
                }
            };
            let values: Vec<_> = field.of(node).into_iter().map(inner).collect();
            (!values.is_empty()).then(|| format!("{}: {}", field.name, values.join(", ")))
        });
    parts.collect::<Vec<_>>().join("; ")
}

/// A path into a record, kept as a chain so that equal records cost no formatting.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    parent: Option<&'a Place<'a>>,
    field: &'a str,
    item: Option<Node<'a>>,
}

impl Place<'_> {
    fn render(&self, with_items: bool) -> String {
        let parent = self
            .parent
            .map(|parent| parent.render(with_items))
            .unwrap_or_default();
        let dot = if parent.is_empty() { "" } else { "." };
        let item = self
            .item
            .filter(|_| with_items)
            .map(|item| format!("[{item}]"))
            .unwrap_or_default();
        format!("{parent}{dot}{}{item}", self.field)
    }
}

struct Comparison<'a> {
    kind: Kind,
    record: Node<'a>,
    differences: &'a mut Vec<Difference>,
}

impl Comparison<'_> {
    fn report(&mut self, place: Place, expected: Option<String>, found: Option<String>) {
        self.differences.push(Difference {
            kind: self.kind.to_string(),
            record: self.record.to_string(),
            field: place.render(true),
            expected,
            found,
            path: place.render(false),
        });
    }

    fn records(&mut self, kind: Kind, place: Place, expected: Option<Node>, found: Option<Node>) {
        let (Some(expected), Some(found)) = (expected, found) else {
            return self.report(
                place,
                expected.map(|node| describe(kind, node)),
                found.map(|node| describe(kind, node)),
            );
        };
        for field in kind
            .fields()
            .filter(|field| field.yields != Kind::Application)
        {
            let place = Place {
                parent: Some(&place),
                field: field.name,
                item: None,
            };
            let (left, right) = (field.of(expected), field.of(found));
            if field.yields.is_value() || field.yields.is_listed() {
                if left.len() != right.len()
                    || !left
                        .iter()
                        .zip(&right)
                        .all(|(a, b)| same_value_or_link(*a, *b))
                {
                    self.report(place, joined(&left), joined(&right));
                }
            } else {
                self.lists(field.yields, place, &left, &right);
            }
        }
        if let (Some((_, left)), Some((_, right))) = (stored(expected), stored(found)) {
            for name in left.keys().chain(right.keys()).collect::<BTreeSet<_>>() {
                if left.get(name) != right.get(name) {
                    self.report(
                        Place {
                            field: name,
                            ..place
                        },
                        left.get(name).cloned(),
                        right.get(name).cloned(),
                    );
                }
            }
        }
    }

    fn lists(&mut self, kind: Kind, place: Place, left: &[Node], right: &[Node]) {
        // Most lists are equal item for item, and need no pairing.
        let before = self.differences.len();
        if left.len() == right.len() {
            left.iter()
                .zip(right)
                .for_each(|(a, b)| self.records(kind, place, Some(*a), Some(*b)));
            if self.differences.len() == before {
                return;
            }
            self.differences.truncate(before);
        }
        let pairs = pair_up(
            left,
            right,
            &[
                &|node| describe(kind, node),
                &|node| node.to_string(),
                &|_| String::new(),
            ],
        );
        for (expected, found) in &pairs {
            let (expected, found) = (
                expected.map(|index| left[index]),
                found.map(|index| right[index]),
            );
            let sides = match expected.zip(found) {
                Some((a, b)) if !resembles(kind, a, b) => vec![(expected, None), (None, found)],
                _ => vec![(expected, found)],
            };
            for (expected, found) in sides {
                let item = expected.or(found).filter(|_| !kind.is_snapshot());
                self.records(kind, Place { item, ..place }, expected, found);
            }
        }
        // Interviews and notes may be written in any order, and the server sorts them.
        let ordered = matches!(
            kind,
            Kind::Job | Kind::Study | Kind::Skill | Kind::Contact | Kind::Stage
        );
        if ordered
            && !pairs
                .iter()
                .filter_map(|(left, right)| left.and(*right))
                .is_sorted()
        {
            self.report(place, joined(left), joined(right));
        }
    }
}

/// Whether two list items are one item that was edited, and not one that went and one that came.
fn resembles(kind: Kind, a: Node, b: Node) -> bool {
    let fields = kind
        .fields()
        .filter(|field| field.yields != Kind::Application)
        .map(|field| (joined(&field.of(a)), joined(&field.of(b))));
    let (alike, unlike): (Vec<_>, Vec<_>) = fields
        .filter(|(a, b)| a.is_some() || b.is_some())
        .partition(|(a, b)| a == b);
    kind.is_snapshot() || a.to_string() == b.to_string() || alike.len() >= unlike.len()
}

fn same_value_or_link(a: Node, b: Node) -> bool {
    match (a.value(), id(a), id(b)) {
        (Some(value), ..) => Some(value) == b.value(),
        (None, Some(a), Some(b)) => a == b,
        _ => a.to_string() == b.to_string(),
    }
}

fn joined(nodes: &[Node]) -> Option<String> {
    (!nodes.is_empty()).then(|| {
        nodes
            .iter()
            .map(Node::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    })
}
