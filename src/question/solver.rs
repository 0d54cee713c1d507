//! Records with the indexes that make many questions quick.

use std::{
    collections::{BTreeSet, HashMap},
    sync::OnceLock,
};

use super::{
    derive::sample,
    program::{Op, Program, Test},
};
use crate::record::{Node, Record, Records, Type};

/// Records made ready for many questions.
pub struct Solver<'a> {
    pub(crate) records: &'a Records,
    /// One for each collection of the schema.
    indexes: Vec<Index<'a>>,
    /// How many records link to each, by its collection and id.
    inbound_links: HashMap<(&'a str, &'a str), usize>,
}

#[derive(Default)]
struct Index<'a> {
    /// By the values of the list's first filter. They are in lower case, so that a typo of case is seen.
    by_filter: HashMap<String, Vec<Node<'a>>>,
    first_records: OnceLock<String>,
}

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
        }
    }

    /// The records that a program starts from: all that its first condition could keep.
    pub(super) fn candidates(&self, program: &Program) -> Vec<Node<'a>> {
        let schema = self.records.schema();
        let position = schema.position(&program.collection);
        if let Some(Op::Where(path, Test::Is(wanted))) = program.ops.first()
            && schema.collections[position].filters.first() == Some(&path[0].name)
            && let Some(records) = self.indexes[position].by_filter.get(&wanted.to_lowercase())
        {
            return records.clone();
        }
        self.nodes(&program.collection)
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
