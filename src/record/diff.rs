//! The one comparison of two sets of records, used by read-back, `verify` and scenario grading.
//! Everything is compared unless the schema says otherwise.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    sync::Arc,
};

use super::{
    Change, ChangeValue, Compared, Field, Located, Origin, PathStep, Record, Records, Shape, Type,
    Value, json,
};

/// What a comparison found.
#[derive(Debug, Default)]
pub struct Diff {
    /// In the order of the schema.
    pub changes: Vec<Change>,
    /// Against a fixture, the server's fields that the schema does not name, as `kind.field`.
    /// A fixture cannot say what they should hold. Between two readings they are compared like any other.
    pub unknown_fields: BTreeSet<String>,
}

/// Pairs records by id if both sets were read from a server, and else by what they are called.
pub fn diff(before: &Records, after: &Records) -> Diff {
    let mut comparison = Comparison {
        before: Some(before),
        after: Some(after),
        against_fixture: before.origin == Origin::Fixture,
        ..Comparison::default()
    };
    for collection in &before.schema().collections {
        let old: Vec<_> = before.list(&collection.name).iter().collect();
        let new: Vec<_> = after.list(&collection.name).iter().collect();
        let key: Key = if comparison.against_fixture {
            label_key
        } else {
            id_key
        };
        for pair in pair_up(&old, &new, &[key]) {
            comparison.subject = pair
                .before
                .map(|index| old[index])
                .or(pair.after.map(|index| new[index]));
            comparison.records(
                pair.before.map(|index| old[index]),
                pair.after.map(|index| new[index]),
            );
        }
    }
    comparison.found
}

/// Whether a server's record holds what a fixture states. The two are of one kind, and hold no links.
pub(crate) fn is_as_stated(stated: &Record, stored: &Record) -> bool {
    let mut comparison = Comparison {
        against_fixture: true,
        subject: Some(stated),
        ..Comparison::default()
    };
    comparison.fields(stated, stored);
    comparison.found.changes.is_empty()
}

#[derive(Default)]
struct Comparison<'a> {
    /// Where each side's links lead.
    before: Option<&'a Records>,
    after: Option<&'a Records>,
    against_fixture: bool,
    /// The record of a collection that is being compared.
    subject: Option<&'a Record>,
    /// The way into it so far. It is put into words only for a change, since most records have none.
    path: Vec<(&'a str, Option<&'a Record>)>,
    found: Diff,
}

impl<'a> Comparison<'a> {
    fn records(&mut self, before: Option<&'a Record>, after: Option<&'a Record>) {
        match (before, after) {
            (Some(before), Some(after)) => self.fields(before, after),
            _ => self.report(
                None,
                before.map(|record| ChangeValue::of_record(record, self.before)),
                after.map(|record| ChangeValue::of_record(record, self.after)),
            ),
        }
    }

    fn fields(&mut self, before: &'a Record, after: &'a Record) {
        for field in &before.kind().fields {
            let is_stated = before.own(field).is_some();
            let is_compared = match field.compared {
                Compared::Always => true,
                Compared::WhereStated => is_stated || !self.against_fixture,
                Compared::Never => false,
            };
            if is_compared && (is_stated || after.own(field).is_some()) {
                self.path.push((&field.name, None));
                self.values(
                    field,
                    compared_value(before, field),
                    compared_value(after, field),
                );
                self.path.pop();
            }
        }
        self.unknown_fields(before, after);
    }

    fn values(&mut self, field: &'a Field, before: Option<&'a Value>, after: Option<&'a Value>) {
        if let Type::Record(_) | Type::Group(_) = field.value_type
            && let (Some(old), Some(new)) = (as_records(before), as_records(after))
        {
            return match field.shape {
                Shape::One => self.records(old.first().copied(), new.first().copied()),
                Shape::List | Shape::Unordered => self.lists(field, &old, &new),
            };
        }
        if let (Some(Value::Json(old)), Some(Value::Json(new))) = (before, after) {
            return self.json(old, new);
        }
        // A fixture's links hold its own keys, so there the records that they lead to are compared.
        let by_label = self.against_fixture && field.is_link();
        if before == after && !by_label {
            return;
        }
        let old = before.map(|value| ChangeValue::of(value, Some(field), self.before));
        let new = after.map(|value| ChangeValue::of(value, Some(field), self.after));
        if !by_label || old != new {
            self.report(None, old, new);
        }
    }

    fn lists(&mut self, field: &Field, before: &[&'a Record], after: &[&'a Record]) {
        if self.are_equal_in_order(before, after) {
            return;
        }
        let mut kept_positions = Vec::new();
        for pair in pair_up(before, after, &[content_key, label_key, any_key]) {
            let old = pair.before.map(|index| before[index]);
            let new = pair.after.map(|index| after[index]);
            match (old, new) {
                (Some(old), Some(new)) if !resembles(old, new) => {
                    self.item(Some(old), None);
                    self.item(None, Some(new));
                }
                _ => {
                    kept_positions.extend(pair.before.and(pair.after));
                    self.item(old, new);
                }
            }
        }
        if field.shape == Shape::List && !kept_positions.is_sorted() {
            self.report(None, Some(labels(before)), Some(labels(after)));
        }
    }

    /// Most lists are equal item for item, and need no pairing.
    fn are_equal_in_order(&mut self, before: &[&'a Record], after: &[&'a Record]) -> bool {
        if before.len() != after.len() {
            return false;
        }
        let changes_so_far = self.found.changes.len();
        for (old, new) in before.iter().zip(after) {
            self.fields(old, new);
            if self.found.changes.len() > changes_so_far {
                self.found.changes.truncate(changes_so_far);
                return false;
            }
        }
        true
    }

    fn item(&mut self, before: Option<&'a Record>, after: Option<&'a Record>) {
        let list = self.path.len() - 1;
        self.path[list].1 = before.or(after);
        self.records(before, after);
        self.path[list].1 = None;
    }

    fn unknown_fields(&mut self, before: &Record, after: &Record) {
        if self.against_fixture {
            for (path, _) in &after.unknown {
                self.found
                    .unknown_fields
                    .insert(format!("{}.{path}", after.kind().name));
            }
        } else if before.unknown != after.unknown {
            self.leaves(&before.unknown, &after.unknown);
        }
    }

    /// Names the parts that differ in data that the schema does not describe.
    fn json(&mut self, before: &Arc<str>, after: &Arc<str>) {
        if before == after {
            return;
        }
        let changes_so_far = self.found.changes.len();
        if let (Some(old), Some(new)) = (json::parts(before), json::parts(after)) {
            self.leaves(&old, &new);
        }
        if self.found.changes.len() == changes_so_far {
            self.report(
                None,
                Some(ChangeValue::Json(before.clone())),
                Some(ChangeValue::Json(after.clone())),
            );
        }
    }

    fn leaves(&mut self, before: &[(String, Value)], after: &[(String, Value)]) {
        let mut sides = BTreeMap::<&str, [Option<&Value>; 2]>::new();
        for (side, leaves) in [before, after].into_iter().enumerate() {
            for (path, value) in leaves {
                sides.entry(path).or_default()[side] = Some(value);
            }
        }
        for (path, [old, new]) in sides {
            if old != new {
                let [old, new] =
                    [old, new].map(|side| side.map(|value| ChangeValue::of(value, None, None)));
                self.report(Some(path), old, new);
            }
        }
    }

    /// `inner` is the way on from the present path, into data that the schema does not describe.
    fn report(
        &mut self,
        inner: Option<&str>,
        before: Option<ChangeValue>,
        after: Option<ChangeValue>,
    ) {
        let subject = self.subject.expect("a comparison is of a record");
        let mut path = Vec::new();
        for (field, item) in &self.path {
            path.push(PathStep {
                field: (*field).into(),
                item: item.map(Record::label),
            });
        }
        path.extend(inner.map(|keys| PathStep {
            field: keys.into(),
            item: None,
        }));
        self.found.changes.push(Change {
            kind: subject.kind().name.clone(),
            record: subject.label(),
            path,
            before,
            after,
        });
    }
}

fn compared_value<'a>(record: &'a Record, field: &'a Field) -> Option<&'a Value> {
    let own = record
        .own(field)
        .filter(|value| Some(*value) != field.blank.as_ref());
    own.or(field.default.as_ref())
}

/// `None` if the server gave something else where records belong.
fn as_records(value: Option<&Value>) -> Option<Vec<&Record>> {
    value
        .map(Value::items)
        .unwrap_or_default()
        .iter()
        .map(Value::as_record)
        .collect()
}

fn labels(records: &[&Record]) -> ChangeValue {
    ChangeValue::List(
        records
            .iter()
            .map(|record| ChangeValue::Link(record.label()))
            .collect(),
    )
}

/// Whether two list items are one item that was edited, and not one that went and one that came.
fn resembles(before: &Record, after: &Record) -> bool {
    let mut alike = 0;
    let mut unlike = 0;
    for field in before
        .kind()
        .fields
        .iter()
        .filter(|field| field.compared == Compared::Always)
    {
        match (before.own(field), after.own(field)) {
            (None, None) => {}
            (old, new) if old == new => alike += 1,
            _ => unlike += 1,
        }
    }
    alike >= unlike || label_key(before) == label_key(after)
}

/// Records with equal keys are taken for the same record.
type Key = fn(&Record) -> Vec<String>;

fn id_key(record: &Record) -> Vec<String> {
    vec![record.id().to_owned()]
}

fn label_key(record: &Record) -> Vec<String> {
    Located::alone(record).label_parts()
}

fn content_key(record: &Record) -> Vec<String> {
    vec![ChangeValue::of_record(record, None).to_string()]
}

fn any_key(_: &Record) -> Vec<String> {
    Vec::new()
}

/// Positions in the two lists. At least one is set.
struct Pair {
    before: Option<usize>,
    after: Option<usize>,
}

/// Matches records by each key in turn; what no key matches stands alone.
fn pair_up(before: &[&Record], after: &[&Record], keys: &[Key]) -> Vec<Pair> {
    let mut pairs: Vec<_> = (0..before.len())
        .map(|index| Pair {
            before: Some(index),
            after: None,
        })
        .collect();
    let mut unmatched: BTreeSet<usize> = (0..after.len()).collect();
    for key in keys {
        let mut waiting = HashMap::<_, VecDeque<usize>>::new();
        for &index in &unmatched {
            waiting
                .entry(key(after[index]))
                .or_default()
                .push_back(index);
        }
        for (pair, record) in pairs.iter_mut().zip(before) {
            if pair.after.is_none()
                && let Some(index) = waiting.get_mut(&key(record)).and_then(VecDeque::pop_front)
            {
                pair.after = Some(index);
                unmatched.remove(&index);
            }
        }
    }
    pairs.extend(unmatched.into_iter().map(|index| Pair {
        before: None,
        after: Some(index),
    }));
    pairs
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::record::{
        RichText,
        example::{author, book, chapter, library},
    };

    fn compare(origin: Origin, before: Record, after: Record) -> Diff {
        diff(
            &library(origin, vec![before], vec![]),
            &library(Origin::Server, vec![after], vec![]),
        )
    }

    fn edits(before: Record, after: Record) -> Vec<String> {
        compare(Origin::Server, before, after)
            .changes
            .iter()
            .map(Change::as_edit)
            .collect()
    }

    fn with_chapters(chapters: &[(&str, u32)]) -> Record {
        book("Emma").with(
            "chapters",
            Value::list(chapters.iter().map(|(title, pages)| chapter(title, *pages))),
        )
    }

    #[test]
    fn one_item_with_a_comma_is_not_two() {
        let tagged = |tags: &[&str]| book("Emma").with("tags", Value::list(tags.iter().copied()));
        assert_eq!(
            edits(tagged(&["a", "b"]), tagged(&["a, b"])),
            [r#"book "Emma": tags "a, b" → "'a, b'""#]
        );
    }

    #[test]
    fn markup_is_shown_where_only_it_differs() {
        let blurb = |html: &str| book("Emma").with("blurb", RichText::new(html));
        assert_eq!(
            edits(blurb("<p>A</p>"), blurb("<b>A</b>")),
            [r#"book "Emma": blurb "<p>A</p>" → "<b>A</b>""#]
        );
        assert_eq!(
            edits(blurb("<p>A</p>"), blurb("<p>B</p>")),
            [r#"book "Emma": blurb "A" → "B""#]
        );
    }

    #[test]
    fn items_are_edited_added_removed_or_moved() {
        let start = || with_chapters(&[("One", 1), ("Two", 2)]);
        for (chapters, expected) in [
            (
                &[("One", 1), ("Deux", 2)][..],
                &[r#"chapters[Two].title "Two" → "Deux""#][..],
            ),
            (
                &[("Zero", 0), ("One", 1), ("Two", 2)],
                &[r#"chapters[Zero] added: "title: Zero; pages: 0""#],
            ),
            (
                &[("Two", 2), ("One", 1)],
                &[r#"chapters "One, Two" → "Two, One""#],
            ),
            (
                &[("One", 1), ("Six", 6)],
                &[
                    r#"chapters[Two] removed: "title: Two; pages: 2""#,
                    r#"chapters[Six] added: "title: Six; pages: 6""#,
                ],
            ),
        ] {
            let expected: Vec<_> = expected
                .iter()
                .map(|edit| format!("book \"Emma\": {edit}"))
                .collect();
            assert_eq!(edits(start(), with_chapters(chapters)), expected);
        }
    }

    #[test]
    fn what_a_fixture_cannot_know_counts_only_between_readings() {
        let stored =
            json!({ "info": { "title": "Emma", "isbn": "1" }, "shelf": "B", "savedAt": 5 });
        let stored = json::decode(book("").kind(), stored).unwrap();
        let against_fixture = compare(Origin::Fixture, book("Emma"), stored.clone());
        assert_eq!(against_fixture.changes, []);
        assert_eq!(
            against_fixture.unknown_fields,
            BTreeSet::from(["book.info.isbn".to_owned()])
        );
        assert_eq!(
            compare(
                Origin::Fixture,
                book("Emma").with("shelf", "A"),
                stored.clone()
            )
            .changes
            .len(),
            1
        );
        assert_eq!(
            edits(book("Emma"), stored),
            [
                r#"book "Emma": shelf added: "B""#,
                r#"book "Emma": info.isbn added: "1""#
            ]
        );
    }

    #[test]
    fn a_fixtures_link_is_compared_by_where_it_leads() {
        let linked = |origin, id: &str, jane: &str| {
            let emma = book("Emma").with("author", Value::Link(id.into()));
            library(
                origin,
                vec![emma],
                vec![author(jane, "Jane"), author("7", "Mary")],
            )
        };
        let fixture = linked(Origin::Fixture, "jane", "jane");
        assert_eq!(
            diff(&fixture, &linked(Origin::Server, "1", "1")).changes,
            []
        );
        assert_eq!(
            diff(&fixture, &linked(Origin::Server, "7", "1")).changes[0].as_drift(),
            r#"book "Emma" author: expected "Jane", found "Mary""#
        );
    }
}
