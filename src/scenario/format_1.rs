//! Gives the expectations of a format-1 `scenarios.yaml` the meaning that they had: plain text in
//! place of Markdown, a list as one text with commas, and settings by the server's own keys.

use serde_json::Value;

use super::{
    Scenario,
    expectation::{Expectation, Test},
};
use crate::world::Semantics;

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
        if let Test::Becomes { rich_text, .. } = &mut expectation.test {
            *rich_text = None;
        }
        if is_about_a_list(expectation) {
            splitter.split_lists(&mut expectation.test);
        }
    }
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
