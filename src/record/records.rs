//! One record, and all the records of an account.

use std::{collections::HashMap, fmt, sync::Arc};

use super::{Field, Kind, Located, Role, Schema, Type, Value};
use crate::calendar::{Day, Moment};

/// The field that links name a record by.
const ID: &str = "id";
const UNLISTED: &str = "(in Trash or not listed)";

/// Values under a kind. Cloning one shares its texts, lists and inner records.
#[derive(Clone)]
pub struct Record {
    kind: Arc<Kind>,
    /// A bit for each field that has a value. A value that is empty, or its field's default, is not kept.
    present: u64,
    /// In the order of the fields. Most fields of most records are unset, and so take no room.
    values: Vec<Value>,
    /// What the server gave that the schema does not name, sorted by its path there.
    pub(super) unknown: Vec<(String, Value)>,
}

impl Record {
    /// A record with nothing set.
    pub(crate) fn new(kind: &Arc<Kind>) -> Self {
        Self {
            kind: kind.clone(),
            present: 0,
            values: Vec::new(),
            unknown: Vec::new(),
        }
    }

    /// Its kind.
    pub fn kind(&self) -> &Arc<Kind> {
        &self.kind
    }

    /// The value of the named field, or else that field's default.
    pub fn get(&self, name: &str) -> Option<&Value> {
        let field = self.kind.field(name)?;
        self.own(field).or(field.default.as_ref())
    }

    /// The same without a search, if `field` is of this record's kind.
    pub(crate) fn value(&self, field: &Arc<Field>) -> Option<&Value> {
        match self.kind.fields.get(field.position) {
            Some(own) if Arc::ptr_eq(own, field) => self.own(own).or(own.default.as_ref()),
            _ => self.get(&field.name),
        }
    }

    /// The value of one of its kind's fields, unless it has the default.
    pub(crate) fn own(&self, field: &Field) -> Option<&Value> {
        self.has(field.position)
            .then(|| &self.values[self.place_of(field.position)])
    }

    fn has(&self, position: usize) -> bool {
        self.present & (1 << position) != 0
    }

    /// Where a field's value stands or would stand: after those of the earlier fields.
    fn place_of(&self, position: usize) -> usize {
        (self.present & ((1 << position) - 1)).count_ones() as usize
    }

    fn store(&mut self, position: usize, value: Option<Value>) {
        let place = self.place_of(position);
        match (self.has(position), value) {
            (true, Some(value)) => self.values[place] = value,
            (true, None) => {
                self.values.remove(place);
                self.present &= !(1 << position);
            }
            (false, Some(value)) => {
                self.values.reserve_exact(1);
                self.values.insert(place, value);
                self.present |= 1 << position;
            }
            (false, None) => {}
        }
    }

    /// Each field that has a value other than its default.
    pub(crate) fn own_values(&self) -> impl Iterator<Item = (&Arc<Field>, &Value)> {
        // Only the set bits are visited, since looking at every field is slow on large accounts.
        let mut remaining = self.present;
        self.values.iter().map(move |value| {
            let position = remaining.trailing_zeros() as usize;
            remaining &= !(1 << position);
            (&self.kind.fields[position], value)
        })
    }

    /// The named field's text; empty if it has none.
    pub fn text(&self, name: &str) -> &str {
        self.get(name).and_then(Value::as_text).unwrap_or_default()
    }

    /// The texts of the named list.
    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.items(name).iter().filter_map(Value::as_text).collect()
    }

    /// The named inner record.
    pub fn record(&self, name: &str) -> Option<&Record> {
        self.get(name)?.as_record()
    }

    /// The records of the named list.
    pub fn records(&self, name: &str) -> Vec<&Record> {
        self.items(name)
            .iter()
            .filter_map(Value::as_record)
            .collect()
    }

    pub(crate) fn items(&self, name: &str) -> &[Value] {
        self.get(name).map(Value::items).unwrap_or_default()
    }

    pub(crate) fn day(&self, name: &str) -> Option<Day> {
        match self.get(name)? {
            Value::Day(day) => Some(*day),
            _ => None,
        }
    }

    pub(crate) fn moment(&self, name: &str) -> Option<Moment> {
        match self.get(name)? {
            Value::Moment(moment) => Some(*moment),
            _ => None,
        }
    }

    /// The server's id or, in a fixture, the key. Empty if it has none.
    pub fn id(&self) -> &str {
        self.text(ID)
    }

    /// What people call it, such as a document's name.
    pub fn label(&self) -> String {
        Located::alone(self).to_string()
    }

    /// Sets the named field. Panics if the kind has none of that name.
    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.set_or_clear(name, Some(value.into()));
    }

    pub(crate) fn set_or_clear(&mut self, name: &str, value: Option<Value>) {
        let field = self.kind.field(name);
        let field = field.unwrap_or_else(|| panic!("a {} has no field `{name}`", self.kind.name));
        self.store(
            field.position,
            value.filter(|value| is_worth_keeping(field, value)),
        );
    }

    /// Sets one of its kind's fields.
    pub(crate) fn set_field(&mut self, field: &Field, value: Option<Value>) {
        self.store(
            field.position,
            value.filter(|value| is_worth_keeping(field, value)),
        );
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set(name, value);
        self
    }

    /// Takes over what `other` has set in fields of the same name, and its unknown fields.
    pub(crate) fn with_values_of(mut self, other: &Record) -> Self {
        for (field, value) in other.own_values() {
            if self.kind.field(&field.name).is_some() {
                self.set(&field.name, value.clone());
            }
        }
        self.unknown.extend(other.unknown.iter().cloned());
        self.unknown.sort_by(|a, b| a.0.cmp(&b.0));
        // Where both have a value, this record's stays.
        self.unknown.dedup_by(|later, first| later.0 == first.0);
        self
    }
}

fn is_worth_keeping(field: &Field, value: &Value) -> bool {
    match &field.default {
        Some(default) => value != default,
        None => !value.is_empty(),
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kind, &other.kind)
            && self.present == other.present
            && self.values == other.values
            && self.unknown == other.unknown
    }
}

impl Eq for Record {}

/// Without the schema, which would drown the values.
impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct(&self.kind.name);
        for (field, value) in self.own_values() {
            shown.field(&field.name, value);
        }
        for (path, value) in &self.unknown {
            shown.field(path, value);
        }
        shown.finish()
    }
}

/// Where records came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    /// Its ids are its own keys, and it cannot know all that a server adds.
    Fixture,
    Server,
}

/// All that one account holds.
#[derive(Clone, Debug)]
pub struct Records {
    schema: Arc<Schema>,
    pub(super) origin: Origin,
    /// One for each of the schema's collections.
    lists: Vec<List>,
}

#[derive(Clone, Debug)]
struct List {
    /// In the order of writing, oldest first.
    records: Vec<Record>,
    positions_by_id: HashMap<Arc<str>, usize>,
    /// What a link leads to if its record is in no list. It has only a name, which says so.
    unlisted: Record,
}

impl Records {
    pub(crate) fn new(schema: &Arc<Schema>, origin: Origin) -> Self {
        let mut lists = Vec::new();
        for collection in &schema.collections {
            let mut unlisted = Record::new(&collection.kind);
            unlisted.store(0, Some(UNLISTED.into()));
            lists.push(List {
                records: Vec::new(),
                positions_by_id: HashMap::new(),
                unlisted,
            });
        }
        Self {
            schema: schema.clone(),
            origin,
            lists,
        }
    }

    /// With these records as the named collection, oldest first.
    pub fn with(mut self, collection: &str, records: Vec<Record>) -> Self {
        let list = &mut self.lists[self.schema.position(collection)];
        list.positions_by_id.clear();
        for (position, record) in records.iter().enumerate() {
            if let Some(Value::Text(id)) = record.get(ID) {
                list.positions_by_id.insert(id.clone(), position);
            }
        }
        list.records = records;
        self
    }

    /// What these records are described by.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The records of a collection, oldest first. Panics if the schema has none of that name.
    pub fn list(&self, collection: &str) -> &[Record] {
        &self.lists[self.schema.position(collection)].records
    }

    pub(crate) fn find(&self, collection: &str, id: &str) -> Option<&Record> {
        let list = &self.lists[self.schema.position(collection)];
        Some(&list.records[*list.positions_by_id.get(id)?])
    }

    /// Where a link leads. A link to a record that is not listed is still a link, and not an absent one.
    pub(super) fn link_target(&self, collection: &str, id: &str) -> &Record {
        let unlisted = &self.lists[self.schema.position(collection)].unlisted;
        self.find(collection, id).unwrap_or(unlisted)
    }

    /// The record that the named link of `record` leads to.
    pub fn linked(&self, record: &Record, link: &str) -> Option<&Record> {
        match &record.kind.field(link)?.value_type {
            Type::Link(collection) => self.find(collection, record.text(link)),
            _ => None,
        }
    }

    /// The records of every collection.
    pub fn all(&self) -> impl Iterator<Item = &Record> {
        self.lists.iter().flat_map(|list| &list.records)
    }

    /// How many records the server's lists show.
    pub fn listed(&self) -> usize {
        let mut count = 0;
        for collection in &self.schema.collections {
            if collection.list_tool.is_some() {
                count += self.list(&collection.name).len();
            }
        }
        count
    }

    /// How many earlier versions its records keep.
    pub(crate) fn versions(&self) -> usize {
        let values = self.all().flat_map(Record::own_values);
        values
            .filter(|(field, _)| field.role == Role::Versions)
            .map(|(_, versions)| versions.items().len())
            .sum()
    }

    /// How many snapshots differ from the record that they were taken of.
    pub(crate) fn outdated_snapshots(&self) -> usize {
        let mut count = 0;
        for record in self.all() {
            for (field, value) in record.own_values() {
                if let (Role::SnapshotOf(link), Value::Record(snapshot)) = (&field.role, value)
                    && let Some(current) = self.linked(record, link)
                    && snapshot
                        .kind
                        .writable_fields()
                        .any(|field| snapshot.value(field) != current.value(field))
                {
                    count += 1;
                }
            }
        }
        count
    }

    /// The records as a server that takes no snapshots would hold them.
    pub(crate) fn without_snapshots(&self) -> Self {
        let mut copy = self.clone();
        for record in copy.lists.iter_mut().flat_map(|list| &mut list.records) {
            let kind = record.kind.clone();
            for field in kind.fields.iter().filter(|field| field.is_snapshot()) {
                record.set_field(field, None);
            }
        }
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::example::{author, book, library};

    #[test]
    fn a_default_is_read_but_not_kept() {
        let plain = book("Emma");
        assert_eq!(plain.text("cover"), "paper");
        assert_eq!(
            plain
                .clone()
                .with("cover", "paper")
                .with("tags", Value::list::<&str>([])),
            plain
        );
        // Empty text is a value of its own where the default is not empty.
        assert_eq!(plain.with("cover", "").get("cover"), Some(&"".into()));
    }

    #[test]
    fn a_link_leads_to_the_record_with_that_id() {
        let emma = book("Emma").with("author", Value::Link("a1".into()));
        let lost = book("Lost").with("author", Value::Link("a2".into()));
        let records = library(Origin::Server, vec![], vec![author("a1", "Jane")]);
        assert_eq!(
            records.linked(&emma, "author").map(Record::label),
            Some("Jane".into())
        );
        assert_eq!(records.linked(&lost, "author"), None);
    }
}
