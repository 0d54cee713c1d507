//! One account in memory. Cloning is cheap, since documents share their content.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
};

use chrono::{DateTime, SecondsFormat};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    Version,
    applications::Claims,
    fault::{Fault, Outcome},
};
use crate::calendar::Moment;

#[derive(Clone, Default)]
pub(super) struct Store {
    pub version: Version,
    /// Whose it is.
    pub user: Value,
    pub resumes: Table<Document>,
    pub letters: Table<Document>,
    pub applications: Table<Value>,
    pub trashed_applications: Table<Value>,
    pub claims: Claims,
    /// For each application whose id the client chose, a hash of the request that made it.
    pub create_requests: HashMap<String, [u8; 32]>,
    pub slugs: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Resume,
    Letter,
}

#[derive(Clone)]
pub(super) struct Document {
    /// The record without its content.
    pub row: Value,
    pub tags: Vec<Value>,
    pub trashed_at: Option<String>,
    pub content: Content,
    /// Oldest first.
    pub versions: Vec<SavedVersion>,
}

#[derive(Clone)]
pub(super) struct Content {
    /// A resume's `data`, or a letter's fields.
    pub body: Arc<Value>,
    /// For a letter, the resume data that its sender and design are taken from.
    pub style: Option<Arc<Value>>,
}

#[derive(Clone)]
pub(super) struct SavedVersion {
    pub id: String,
    pub kind: &'static str,
    pub name: Option<String>,
    pub created_at: Moment,
    pub session: Option<String>,
    pub content: Content,
}

/// Records by id, in the order of their last write.
#[derive(Clone)]
pub(super) struct Table<T> {
    by_write: BTreeMap<Rank, T>,
    writes: HashMap<String, Rank>,
    clock: u64,
}

/// A record's place in its table. The fields are compared in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    millisecond: i64,
    id: Uuid,
    write: u64,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            by_write: BTreeMap::new(),
            writes: HashMap::new(),
            clock: 0,
        }
    }
}

impl<T> Table<T> {
    /// Stores the record as the newest.
    pub fn put(&mut self, id: &str, record: T) -> &mut T {
        self.put_at(id, Rank::default(), record)
    }

    /// For a table that is ordered by time, and within one millisecond by id.
    pub fn put_by_time(&mut self, id: &str, at: Moment, record: T) -> &mut T {
        let rank = Rank {
            millisecond: at.epoch_millis(),
            id: id.parse().unwrap_or_default(),
            write: 0,
        };
        self.put_at(id, rank, record)
    }

    fn put_at(&mut self, id: &str, mut rank: Rank, record: T) -> &mut T {
        self.clock += 1;
        rank.write = self.clock;
        if let Some(earlier) = self.writes.insert(id.to_owned(), rank) {
            self.by_write.remove(&earlier);
        }
        self.by_write.entry(rank).or_insert(record)
    }

    pub fn get(&self, id: &str) -> Outcome<&T> {
        self.writes
            .get(id)
            .and_then(|write| self.by_write.get(write))
            .ok_or_else(Fault::not_found)
    }

    /// For changes that do not count as a write.
    pub fn get_mut(&mut self, id: &str) -> Outcome<&mut T> {
        self.writes
            .get(id)
            .and_then(|write| self.by_write.get_mut(write))
            .ok_or_else(Fault::not_found)
    }

    pub fn remove(&mut self, id: &str) -> Outcome<T> {
        self.writes
            .remove(id)
            .and_then(|write| self.by_write.remove(&write))
            .ok_or_else(Fault::not_found)
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        self.by_write.values().rev()
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.by_write.values_mut()
    }
}

impl Store {
    pub fn new(version: Version, user: Value) -> Self {
        Self {
            version,
            user,
            ..Self::default()
        }
    }

    pub fn user_id(&self) -> &str {
        text(&self.user, "id")
    }

    pub fn documents(&mut self, kind: Kind) -> &mut Table<Document> {
        match kind {
            Kind::Resume => &mut self.resumes,
            Kind::Letter => &mut self.letters,
        }
    }

    /// Marks a document as written, and returns it to be changed. Check everything before this.
    pub fn touch(&mut self, kind: Kind, id: &str) -> Outcome<&mut Document> {
        let table = self.documents(kind);
        let mut document = table.remove(id)?;
        document.row["updatedAt"] = now();
        if let Some(revision) = document.row["revision"].as_u64() {
            document.row["revision"] = json!(revision + 1);
        }
        Ok(table.put(id, document))
    }
}

impl Document {
    pub fn new(row: Value, tags: Vec<Value>, content: Content) -> Self {
        let mut document = Self {
            row,
            tags,
            trashed_at: None,
            content,
            versions: Vec::new(),
        };
        document.row["createdAt"] = now();
        document.row["updatedAt"] = document.row["createdAt"].clone();
        document
    }

    pub fn check_unlocked(&self, kind: Kind) -> Outcome<()> {
        match kind {
            _ if self.row["isLocked"] != true => Ok(()),
            Kind::Resume => Err(Fault::new(403, "RESUME_LOCKED", "RESUME_LOCKED")),
            Kind::Letter => Err(Fault::new(
                400,
                "DOCUMENT_LOCKED",
                "This letter is locked. Unlock it before changing it.",
            )),
        }
    }
}

pub(super) fn new_id() -> String {
    Uuid::now_v7().to_string()
}

pub(super) fn now() -> Value {
    json!(Moment::now().utc())
}

pub(super) fn utc(epoch_millis: i64) -> Value {
    let time = DateTime::from_timestamp_millis(epoch_millis).unwrap_or_default();
    json!(time.to_rfc3339_opts(SecondsFormat::Millis, true))
}

/// A string that validation has let through, or nothing.
pub(super) fn text<'a>(input: &'a Value, key: &str) -> &'a str {
    input[key].as_str().unwrap_or_default()
}

pub(super) fn items<'a>(input: &'a Value, key: &str) -> &'a [Value] {
    input[key].as_array().map_or(&[], Vec::as_slice)
}

/// Copies those of `keys` that `from` has.
pub(super) fn copy(keys: &[&str], from: &Value, to: &mut Value) {
    for (key, value) in keys.iter().filter_map(|key| Some((key, from.get(key)?))) {
        to[key] = value.clone();
    }
}

/// Gives `record` each key of `defaults` that it lacks.
pub(super) fn fill(record: &mut Value, defaults: Value) {
    if let (Value::Object(record), Value::Object(defaults)) = (record, defaults) {
        for (key, value) in defaults {
            record.entry(key).or_insert(value);
        }
    }
}

/// The asked part of a list, with the total. With neither `limit` nor `offset`, that is all of it.
pub(super) fn page<T>(
    rows: impl Iterator<Item = T>,
    input: &Value,
    show: impl Fn(T) -> Value,
) -> Value {
    let (limit, offset) = (input["limit"].as_u64(), input["offset"].as_u64());
    let start = offset.unwrap_or(0);
    let wanted = start..start.saturating_add(limit.or(offset.map(|_| 20)).unwrap_or(u64::MAX));
    let (mut shown, mut total) = (Vec::new(), 0);
    for row in rows {
        if wanted.contains(&total) {
            shown.push(show(row));
        }
        total += 1;
    }
    Value::from_iter([("items", Value::Array(shown)), ("total", json!(total))])
}

/// The distinct tags, sorted.
pub(super) fn sorted_tags<'a>(tags: impl Iterator<Item = &'a Value>) -> Value {
    json!(
        tags.filter_map(Value::as_str)
            .collect::<std::collections::BTreeSet<_>>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_in_one_millisecond_are_listed_by_id() {
        let at = Moment::now();
        let earlier = new_id();
        let later = new_id();
        let mut table = Table::default();
        table.put_by_time(&later, at, "later id");
        table.put_by_time(&earlier, at, "earlier id");
        assert!(table.newest_first().eq(&["later id", "earlier id"]));
    }
}
