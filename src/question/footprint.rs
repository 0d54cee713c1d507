//! The records and fields that a derivation touched, for blaming a changed answer on a change.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{Question, Solver, derive::Observer};
use crate::record::{Change, Field, Located, Node};

/// A record of a collection, as a [`Change`] names it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct RecordName {
    kind: String,
    label: String,
}

impl From<&Change> for RecordName {
    fn from(change: &Change) -> Self {
        Self {
            kind: change.kind.clone(),
            label: change.record.clone(),
        }
    }
}

pub(crate) struct Footprint {
    /// The fields read from each record that was listed or reached.
    reads: HashMap<RecordName, HashSet<String>>,
    /// Every field that the derivation names.
    named: HashSet<String>,
}

impl Footprint {
    /// What the question reads in either set of records.
    pub fn of(question: &Question, solvers: [&Solver; 2]) -> Self {
        let named = question
            .program
            .fields()
            .into_iter()
            .map(|field| field.name.clone())
            .collect();
        let mut footprint = Self {
            reads: HashMap::new(),
            named,
        };
        for solver in solvers {
            // What it read on the way to a failure counts too.
            solver.run(&question.program, None, &mut footprint).ok();
        }
        footprint
    }

    pub fn records(&self) -> impl Iterator<Item = &RecordName> {
        self.reads.keys()
    }

    pub fn touches(&self, change: &Change) -> bool {
        let Some(read) = self.reads.get(&change.into()) else {
            return false;
        };
        match change.path.split_first() {
            None => true,
            Some((first, rest)) => {
                read.contains(&first.field)
                    && rest.iter().all(|step| self.named.contains(&step.field))
            }
        }
    }

    fn fields_read_from(&mut self, located: Located) -> &mut HashSet<String> {
        let name = RecordName {
            kind: located.record.kind().name.clone(),
            label: located.to_string(),
        };
        self.reads.entry(name).or_default()
    }
}

impl Observer<'_> for Footprint {
    fn listed(&mut self, records: &[Node]) {
        for located in records.iter().filter_map(|node| node.located()) {
            self.fields_read_from(located);
        }
    }

    fn read(&mut self, located: Located, field: &Arc<Field>) {
        if !located.is_inner() {
            self.fields_read_from(located).insert(field.name.clone());
        }
    }
}
