//! What a direct solver must fetch to answer: it follows the derivation, and asks for nothing twice.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::{Solver, derive::Observer};
use crate::account::{
    Collection, Lookup,
    field::{Field, Kind, Node},
};

/// The largest page that a list tool gives.
const PAGE: usize = 100;

/// Tool calls and the size of their results.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cost {
    /// How many calls, with pages of 100.
    pub calls: usize,
    /// An estimate from above of the results' text.
    pub bytes: usize,
    /// The kinds of call.
    #[serde(skip)]
    pub(crate) lookups: BTreeSet<Lookup>,
}

pub(super) struct Meter<'s, 'a> {
    pub solver: &'s Solver<'a>,
    pub collection: Collection,
    pub fetched: HashSet<(Lookup, Option<(Kind, usize)>)>,
    pub cost: Cost,
}

impl Meter<'_, '_> {
    /// `size` gives the rows and bytes of the result.
    fn fetch(
        &mut self,
        lookup: Lookup,
        record: Option<Node>,
        size: impl FnOnce() -> (usize, usize),
    ) {
        if self
            .fetched
            .insert((lookup, record.and_then(Node::identity)))
        {
            let (rows, bytes) = size();
            self.cost.calls += rows / PAGE + 1;
            self.cost.bytes += bytes;
            self.cost.lookups.insert(lookup);
        }
    }
}

impl<'a> Observer<'a> for Meter<'_, 'a> {
    fn listed(&mut self, records: &[Node<'a>]) {
        self.fetch(Lookup::List(self.collection), None, || list_size(records));
    }

    fn read(&mut self, node: Node<'a>, field: &'static Field) {
        let solver = self.solver;
        let versions = |named: usize| {
            // Beside the named ones stand a version for each submission, the first, and an automatic one.
            let rows = named + solver.submissions(node) + 2;
            (rows, rows * 220)
        };
        let document = || (1, document_size(node));
        match (node, field.name) {
            (Node::Resume(it), "versions") => {
                self.fetch(Lookup::ResumeVersions, Some(node), || {
                    versions(it.versions.len())
                })
            }
            (Node::Letter(it), "versions") => {
                self.fetch(Lookup::LetterVersions, Some(node), || {
                    versions(it.versions.len())
                })
            }
            // The text of a resume holds only its content.
            (Node::Resume(_), "name" | "tags" | "locked")
                if self.collection == Collection::Resumes => {}
            (Node::Resume(_), "name" | "tags" | "locked") => {
                self.fetch(Lookup::List(Collection::Resumes), None, || {
                    list_size(&Collection::Resumes.nodes(solver.account))
                })
            }
            (Node::Resume(_), _) => self.fetch(Lookup::Resume, Some(node), document),
            (Node::Letter(_), _) if self.collection != Collection::Letters => {
                self.fetch(Lookup::Letter, Some(node), document)
            }
            (Node::ResumeVersion(_) | Node::LetterVersion(_), "name") | (_, "application") => {}
            (Node::ResumeVersion(_) | Node::SentResume(..), _) => {
                self.fetch(Lookup::ResumeVersion, Some(node), document)
            }
            (Node::LetterVersion(_) | Node::SentLetter(..), _) => {
                self.fetch(Lookup::LetterVersion, Some(node), document)
            }
            _ => {}
        }
    }
}

// The constants are the keys, ids and settings around a record's own text, indented as tools print them.
// A test holds them to the sandbox's results.

fn list_size(records: &[Node]) -> (usize, usize) {
    let size = |record: &Node| match record {
        Node::Application(it) => {
            let entries =
                it.stages.len() + it.notes.len() + it.details.contacts.len() + it.interviews.len();
            1_150
                + 170 * entries
                + 60 * it.interviews.len()
                + 12 * (it.details.tags.len() + it.details.requirements.len())
                + json_size(&(&it.details, &it.interviews, &it.notes))
        }
        Node::Resume(it) => 360 + 2 * it.name.len() + json_size(&it.tags),
        letter => document_size(*letter),
    };
    (records.len(), records.iter().map(size).sum())
}

fn document_size(node: Node) -> usize {
    match (node.resume_content(), node.letter_content()) {
        (Some(it), _) => {
            let keywords: usize = it.skills.iter().map(|skill| skill.keywords.len()).sum();
            6_500
                + 520 * (it.experience.len() + it.education.len())
                + 260 * it.skills.len()
                + 16 * keywords
                + json_size(it)
        }
        (_, letter) => 2_900 + json_size(&letter),
    }
}

fn json_size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
