//! Gives the expectations of a format-1 `scenarios.yaml` the meaning that they had: plain text in
//! place of Markdown, a list as one text with commas, and settings by the server's own keys.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Scenario, change_test::Test, expectation::Expectation};
use crate::{
    record::{Change, ChangeValue},
    world::Semantics,
};

/// The fields that format 1 knew as lists.
const LISTS: [&str; 8] = [
    "tags",
    "requirements",
    "keywords",
    "experience",
    "education",
    "skills",
    "contacts",
    "stages",
];

pub(super) fn migrate(scenario: &mut Scenario, semantics: &dyn Semantics) {
    let solution: Value = scenario
        .solution
        .iter()
        .map(|call| Value::from(call.with.clone()))
        .collect();
    let splitter = Splitter {
        solution: solution.to_string(),
    };
    for expectation in &mut scenario.expected {
        expectation.other_names = semantics.fields_stored_at(&expectation.field);
        expectation.is_format_1 = true;
        if is_about_a_list(expectation) {
            splitter.split_lists(&mut expectation.test);
        }
    }
}

/// Format 1 saw the words of rich text, or its HTML if it did not know the field, and took any text
/// with commas for a list. `None` where it agrees with format 2.
pub(super) fn verdict_on_text(test: &Test, change: &Change) -> Option<bool> {
    use ChangeValue::{RichText, Text};
    Some(match (test, &change.before, change.after.as_ref()?) {
        (Test::Becomes { items, .. }, _, RichText(after)) if items.len() == 1 => {
            words(&items[0]) == words(after.text()) || items[0] == after.html()
        }
        (Test::Replaces { old, new }, Some(RichText(before)), RichText(after)) => {
            let earlier = words(before.text());
            let has_new_words =
                earlier.contains(old) && words(&earlier.replace(old, new)) == words(after.text());
            let has_new_paragraphs =
                old.contains('\n') && before.text().replace(old, new) == after.text();
            has_new_words || has_new_paragraphs || before.html().replace(old, new) == after.html()
        }
        (Test::Gains(texts), before, after @ (Text(_) | RichText(_))) => {
            let mut wanted = texts.clone();
            wanted.extend(before.as_ref().map(ToString::to_string));
            let wanted: BTreeSet<_> = wanted.iter().flat_map(|text| text.split(", ")).collect();
            let after = after.to_string();
            let mut found: Vec<_> = after.split(", ").collect();
            found.sort_unstable();
            found.into_iter().eq(wanted)
        }
        _ => return None,
    })
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_about_a_list(expectation: &Expectation) -> bool {
    expectation
        .field
        .rsplit('.')
        .next()
        .is_some_and(|name| LISTS.contains(&name))
}

struct Splitter {
    /// The arguments of the scenario's solution, as JSON.
    solution: String,
}

impl Splitter {
    fn split_lists(&self, test: &mut Test) {
        match test {
            Test::Becomes { items, .. } | Test::Gains(items) => {
                *items = items.iter().flat_map(|text| self.items(text)).collect();
            }
            Test::Replaces { old, new }
                if self.items(old).len() > 1 || self.items(new).len() > 1 =>
            {
                *test = Test::ReplacesItems {
                    old: self.items(old),
                    new: self.items(new),
                };
            }
            _ => {}
        }
    }

    /// `a, b` could be two items or one. It is one if the solution writes it as one.
    fn items(&self, text: &str) -> Vec<String> {
        if self.solution.contains(&Value::from(text).to_string()) {
            return vec![text.to_owned()];
        }
        text.split(", ").map(String::from).collect()
    }
}
