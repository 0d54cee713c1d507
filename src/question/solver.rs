//! Records with the indexes that make many questions quick.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex, OnceLock},
};

use super::{
    derive::sample,
    program::{Op, Program, Test},
};
use crate::record::{Field, Node, Record, Records, Scalar, Type};

/// Records made ready for many questions.
pub struct Solver<'a> {
    pub(crate) records: &'a Records,
    /// One for each collection of the schema.
    indexes: Vec<Index<'a>>,
    /// How many records link to each, by its collection and id.
    inbound_links: HashMap<(&'a str, &'a str), usize>,
    /// The bytes of each row that has been listed, by its record's identity. Most questions list the same rows.
    pub(super) row_bytes: Mutex<HashMap<(usize, usize), usize>>,
}

#[derive(Default)]
struct Index<'a> {
    /// By the values of the list's first filter. They are in lower case, so that a typo of case is seen.
    by_filter: HashMap<String, Vec<Node<'a>>>,
    /// By the text at a path, for each path that a program has started with. Built on first use.
    by_path: Mutex<HashMap<Vec<String>, ByText<'a>>>,
    first_records: OnceLock<String>,
}

type ByText<'a> = HashMap<&'a str, Vec<Node<'a>>>;

impl<'a> Solver<'a> {
    /// Indexes the records.
    pub fn new(records: &'a Records) -> Self {
        let mut indexes = Vec::new();
        for collection in &records.schema().collections {
            let mut index = Index::default();
            if let Some(filter) = collection.filters.first() {
                for record in records.list(&collection.name) {
                    let values: BTreeSet<_> = record
                        .texts(filter)
                        .into_iter()
                        .map(str::to_lowercase)
                        .collect();
                    for value in values {
                        index
                            .by_filter
                            .entry(value)
                            .or_default()
                            .push(Node::of(record));
                    }
                }
            }
            indexes.push(index);
        }
        let mut inbound_links = HashMap::new();
        for record in records.all() {
            for (field, value) in record.own_values() {
                // Only a link that a snapshot is taken through adds a version to its target.
                if let (Type::Link(collection), Some(id)) = (&field.value_type, value.as_text())
                    && record.kind().has_snapshot_of(field)
                {
                    *inbound_links.entry((collection.as_str(), id)).or_default() += 1;
                }
            }
        }
        Self {
            records,
            indexes,
            inbound_links,
            row_bytes: Mutex::default(),
        }
    }

    /// The records that a program starts from: all that its first condition could keep.
    pub(super) fn candidates(&self, program: &Program) -> Vec<Node<'a>> {
        let position = self.records.schema().position(&program.collection);
        if let Some(wanted) = program.first_filter()
            && let Some(records) = self.indexes[position].by_filter.get(&wanted.to_lowercase())
        {
            return records.clone();
        }
        self.nodes(&program.collection)
    }

    /// Only the records that a program's first condition keeps, if it is an `is`. The others are
    /// never looked at, so this suits no run that is observed or that takes a shortcut.
    pub(super) fn matches(&self, program: &Program) -> Vec<Node<'a>> {
        let Some(Op::Where(path, Test::Is(wanted))) = program.ops.first() else {
            return self.nodes(&program.collection);
        };
        let index = &self.indexes[self.records.schema().position(&program.collection)];
        let mut by_path = index.by_path.lock().expect("never poisoned");
        let names = path.iter().map(|field| field.name.clone()).collect();
        let by_text = by_path
            .entry(names)
            .or_insert_with(|| self.index_by(&program.collection, path));
        by_text.get(wanted.as_str()).cloned().unwrap_or_default()
    }

    fn index_by(&self, collection: &str, path: &[Arc<Field>]) -> ByText<'a> {
        let mut by_text = ByText::new();
        for record in self.nodes(collection) {
            for value in self.values_at(record, path) {
                if let Scalar::Text(text) = value {
                    by_text.entry(text).or_default().push(record);
                }
            }
        }
        by_text
    }

    pub(super) fn nodes(&self, collection: &str) -> Vec<Node<'a>> {
        self.records.list(collection).iter().map(Node::of).collect()
    }

    /// The first few of a whole list, by name.
    pub(super) fn first_records(&self, collection: &str) -> String {
        let index = &self.indexes[self.records.schema().position(collection)];
        index
            .first_records
            .get_or_init(|| sample(&self.nodes(collection)))
            .clone()
    }

    /// How many other records may keep a snapshot of this one.
    pub(super) fn submissions(&self, collection: &str, record: &Record) -> usize {
        self.inbound_links
            .get(&(collection, record.id()))
            .copied()
            .unwrap_or_default()
    }
}
