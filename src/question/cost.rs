//! What a direct solver must fetch to answer: it follows the derivation, and asks for nothing twice.

use std::{collections::HashSet, sync::Arc};

use serde::Serialize;

use super::{Solver, derive::Observer};
use crate::record::{Access, Collection, Field, Located, Node, Record, Type, Value};

/// The largest page that a list tool gives.
const PAGE: usize = 100;
/// The bytes of one row in a list of versions.
const VERSION_ROW_BYTES: usize = 220;
/// The quotes, comma and indentation around one text in a list.
const LIST_ITEM_BYTES: usize = 17;

/// Tool calls and the size of their results.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cost {
    /// How many calls, with pages of 100.
    pub calls: usize,
    /// An estimate from above of the results' text.
    pub bytes: usize,
    /// The tools called, in the order of first use.
    #[serde(skip)]
    pub(crate) tools: Vec<String>,
    /// Those of them that reach versions and snapshots.
    #[serde(skip)]
    pub(crate) history_tools: Vec<String>,
}

pub(super) struct Meter<'s, 'a> {
    solver: &'s Solver<'a>,
    /// The collection that the derivation starts from.
    start: &'s Collection,
    fetched: HashSet<Request>,
    pub cost: Cost,
}

/// A tool, by its place in [`Cost::tools`], and the record that it is asked about.
#[derive(PartialEq, Eq, Hash)]
struct Request {
    tool: usize,
    record: Option<(usize, usize)>,
}

impl<'s, 'a> Meter<'s, 'a> {
    pub fn new(solver: &'s Solver<'a>, start: &str) -> Self {
        let start = solver.records.schema().collection(start);
        Self {
            solver,
            start,
            fetched: HashSet::new(),
            cost: Cost::default(),
        }
    }

    /// Notes a request, and says whether it has not been made before.
    fn is_new(&mut self, tool: &str, record: Option<Located>) -> bool {
        let known = self.cost.tools.iter().position(|known| known == tool);
        let tool = known.unwrap_or_else(|| {
            self.cost.tools.push(tool.into());
            self.cost.tools.len() - 1
        });
        self.fetched.insert(Request {
            tool,
            record: record.map(Located::identity),
        })
    }

    fn charge(&mut self, rows: usize, bytes: usize) {
        // A full page must be followed by another, which may be empty.
        self.cost.calls += rows / PAGE + 1;
        self.cost.bytes += bytes;
    }

    fn note_history_tool(&mut self, tool: &str) {
        if !self.cost.history_tools.iter().any(|known| known == tool) {
            self.cost.history_tools.push(tool.into());
        }
    }

    fn list(&mut self, collection: &Collection, rows: impl ExactSizeIterator<Item = &'a Record>) {
        if collection
            .list_tool
            .as_ref()
            .is_some_and(|tool| self.is_new(tool, None))
        {
            let count = rows.len();
            let mut known = self.solver.row_bytes.lock().expect("never poisoned");
            let mut bytes = 0;
            for row in rows {
                bytes += *known
                    .entry(Located::alone(row).identity())
                    .or_insert_with(|| row_bytes(collection, row));
            }
            self.charge(count, bytes);
        }
    }

    fn list_versions(
        &mut self,
        tool: &str,
        located: Located,
        field: &Arc<Field>,
        collection: &Collection,
    ) {
        if self.is_new(tool, Some(located)) {
            // Beside the named ones stand a version for each submission, the first, and an automatic one.
            let named = located
                .record
                .value(field)
                .map_or(0, |versions| versions.items().len());
            let rows = named + self.solver.submissions(&collection.name, located.record) + 2;
            self.charge(rows, rows * VERSION_ROW_BYTES);
            self.note_history_tool(tool);
        }
    }

    fn fetch(&mut self, located: Located) {
        if let Some(tool) = &located.record.kind().read_tool
            && self.is_new(tool, Some(located))
        {
            self.charge(1, record_bytes(located.record));
            if located.is_inner() {
                self.note_history_tool(tool);
            }
        }
    }
}

impl<'a> Observer<'a> for Meter<'_, 'a> {
    fn listed(&mut self, records: &[Node<'a>]) {
        let rows: Vec<_> = records
            .iter()
            .filter_map(|node| node.located())
            .map(|located| located.record)
            .collect();
        self.list(self.start, rows.into_iter());
    }

    fn read(&mut self, located: Located<'a>, field: &Arc<Field>) {
        let records = self.solver.records;
        let Some(collection) = records.schema().collection_of(located.record.kind()) else {
            // Its owner, and the list that it was found in, have been read already.
            if field.access != Access::InList && !matches!(field.value_type, Type::Owner(_)) {
                self.fetch(located);
            }
            return;
        };
        let is_listed = collection.name == self.start.name;
        match &field.access {
            Access::Tool(tool) => self.list_versions(tool, located, field, collection),
            Access::InList => self.list(collection, records.list(&collection.name).iter()),
            Access::WithRecord if is_listed && collection.short_row_bytes.is_none() => {}
            Access::WithRecord => self.fetch(located),
        }
    }
}

// A test holds these estimates to the sandbox's results.

fn row_bytes(collection: &Collection, record: &Record) -> usize {
    match collection.short_row_bytes {
        Some(frame_bytes) => frame_bytes + bytes_shown(record, &Access::InList),
        None => record_bytes(record),
    }
}

/// Without its versions and snapshots.
pub(crate) fn record_bytes(record: &Record) -> usize {
    record.kind().frame_bytes + bytes_shown(record, &Access::WithRecord)
}

fn bytes_shown(record: &Record, access: &Access) -> usize {
    let shown = record
        .own_values()
        .filter(|(field, _)| field.access == *access && !field.is_snapshot());
    shown.map(|(_, value)| value_bytes(value)).sum()
}

fn value_bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) | Value::Json(text) => escaped_length(text),
        Value::RichText(rich) => escaped_length(rich.html()),
        Value::Record(record) => record_bytes(record),
        Value::List(items) => items
            .iter()
            .map(|item| value_bytes(item) + LIST_ITEM_BYTES)
            .sum(),
        // The frame has room for these.
        Value::Number(_) | Value::Flag(_) | Value::Day(_) | Value::Moment(_) | Value::Link(_) => 0,
    }
}

/// The length of the text inside a JSON string.
fn escaped_length(text: &str) -> usize {
    text.len()
        + text
            .bytes()
            .filter(|byte| matches!(byte, b'"' | b'\\' | b'\n' | b'\t'))
            .count()
}
