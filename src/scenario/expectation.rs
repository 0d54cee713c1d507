//! The changes that a scenario expects, and how they are matched with those that an attempt made.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::format::names;
use crate::{account::Difference, diagnostic::Complaint, question::Scalar};

/// A change to a field, or to a whole record, with exactly one test.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expectation {
    /// A document's name, an application's company or `company / role`, or `Trash`.
    pub record: String,
    /// As reports name it, such as `headline`, `skills.keywords` or `experience[Harbor Systems].position`.
    pub field: Option<String>,
    /// Its whole new value.
    #[schemars(with = "Option<Scalar>")]
    pub becomes: Option<String>,
    /// The first text gives way to the second, and the rest stays.
    pub replaces: Option<Vec<String>>,
    /// A list gains these values, or one new item or record that has these values.
    pub gains: Option<Vec<String>>,
    /// It is gone.
    #[serde(default)]
    pub removed: bool,
}

/// The expectations that no change meets, and the changes that none asks for. Each change meets one at most.
pub(super) fn match_changes<'a>(
    expectations: &'a [Expectation],
    changes: &'a [Difference],
) -> (Vec<&'a Expectation>, Vec<&'a Difference>) {
    let mut stray: Vec<_> = changes.iter().collect();
    let mut take = |matching: &dyn Fn(&Difference) -> bool| {
        stray
            .iter()
            .position(|change| matching(change))
            .map(|position| stray.remove(position))
            .is_some()
    };
    let unmet: Vec<_> = expectations
        .iter()
        .filter(|it| !take(&|change| is_at(it, change) && passes(it, change)))
        .collect();
    // A wrong value in the right place is one fault, not two.
    unmet
        .iter()
        .for_each(|it| _ = take(&|change| is_at(it, change)));
    (unmet, stray)
}

fn is_at(it: &Expectation, change: &Difference) -> bool {
    let field = it.field.as_deref().unwrap_or_default();
    names(&it.record, &change.record) && (field == change.field || field == change.path)
}

fn passes(it: &Expectation, change: &Difference) -> bool {
    fn values(list: &str) -> BTreeSet<&str> {
        list.split(", ").collect()
    }
    let (before, after) = (change.expected.as_deref(), change.found.as_deref());
    match (
        &it.becomes,
        it.replaces.as_deref(),
        &it.gains,
        before,
        after,
    ) {
        (Some(value), .., after) => after == Some(value),
        (_, Some([old, new]), _, Some(before), Some(after)) => before.replace(old, new) == after,
        (.., Some(texts), None, Some(after))
            if change.field.is_empty() || change.field.ends_with(']') =>
        {
            let values: Vec<_> = after
                .split([';', '(', ')'])
                .flat_map(|part| part.split_once(": "))
                .map(|(_, value)| value)
                .collect();
            texts.iter().all(|text| {
                values
                    .iter()
                    .any(|value| value == text || value.split(", ").any(|item| item == text))
            })
        }
        (.., Some(added), before, Some(after)) => {
            let wanted: BTreeSet<_> = before
                .into_iter()
                .chain(added.iter().map(String::as_str))
                .flat_map(values)
                .collect();
            values(after) == wanted && after.split(", ").count() == wanted.len()
        }
        _ => it.removed && after.is_none(),
    }
}

pub(super) fn describe(it: &Expectation) -> String {
    let test = match (&it.becomes, it.replaces.as_deref(), &it.gains) {
        (Some(value), ..) => format!("to become {value:?}"),
        (_, Some([old, new]), _) => {
            format!("to have {old:?} replaced by {new:?}, and the rest kept")
        }
        (.., Some(texts)) => format!("to gain {texts:?}"),
        _ => "to be removed".into(),
    };
    format!(
        "{:?}{} {test}",
        it.record,
        it.field
            .as_ref()
            .map(|field| format!(" {field}"))
            .unwrap_or_default()
    )
}

pub(super) fn unclear_test(it: &Expectation) -> Option<Complaint> {
    let tests = [
        it.becomes.is_some(),
        it.replaces.is_some(),
        it.gains.is_some(),
        it.removed,
    ]
    .into_iter()
    .filter(|given| *given)
    .count();
    let is_whole = it.replaces.as_ref().is_none_or(|texts| texts.len() == 2)
        && it.gains.as_ref().is_none_or(|texts| !texts.is_empty());
    (tests != 1 || !is_whole).then(|| {
        Complaint::new(
            "an expected change takes exactly one test",
            "give one of `becomes: VALUE`, `replaces: [OLD, NEW]`, `gains: [TEXT]` and `removed: true`",
        )
    })
}
