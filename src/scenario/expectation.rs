//! The changes that a scenario expects, and how they are matched with those that an attempt made.

use std::fmt;

use super::{
    change_test::Test,
    format::{ExpectedChange, names},
    format_1,
};
use crate::{diagnostic::Complaint, record::Change, world::Semantics};

/// One change that must be made.
#[derive(Clone, Debug)]
pub(crate) struct Expectation {
    pub record: String,
    /// Empty for the whole record.
    pub field: String,
    /// Further names that the field may have in a change.
    pub other_names: Vec<String>,
    /// Whether it is of a file that knew text only, and no markup.
    pub is_format_1: bool,
    pub test: Test,
}

/// What is left over when expectations and changes have been paired.
pub(super) struct Matching<'a> {
    pub unmet: Vec<&'a Expectation>,
    pub unexpected: Vec<&'a Change>,
}

pub(super) fn match_changes<'a>(
    expectations: &'a [Expectation],
    changes: &'a [Change],
) -> Matching<'a> {
    let mut unmet = Vec::new();
    let mut unexpected: Vec<_> = changes.iter().collect();
    for expectation in expectations {
        // Each change meets one expectation at most.
        match unexpected
            .iter()
            .position(|change| expectation.is_about(change) && expectation.is_met_by(change))
        {
            Some(index) => drop(unexpected.remove(index)),
            None => unmet.push(expectation),
        }
    }
    // A wrong value in the right place is one fault, not two.
    for expectation in &unmet {
        if let Some(index) = unexpected
            .iter()
            .position(|change| expectation.is_about(change))
        {
            unexpected.remove(index);
        }
    }
    Matching { unmet, unexpected }
}

impl Expectation {
    pub fn new(written: &ExpectedChange, semantics: &dyn Semantics) -> Result<Self, Complaint> {
        let mut tests = Vec::new();
        tests.extend(
            written
                .becomes
                .as_ref()
                .map(|value| Some(Test::becomes(value, semantics))),
        );
        tests.extend(written.replaces.as_deref().map(Test::replaces));
        tests.extend(
            written
                .gains
                .clone()
                .map(|texts| (!texts.is_empty()).then_some(Test::Gains(texts))),
        );
        tests.extend(written.removed.then_some(Some(Test::Removed)));
        let [Some(test)] = &tests[..] else {
            return Err(Complaint::new(
                "an expected change takes exactly one test",
                "give one of `becomes: VALUE`, `replaces: [OLD, NEW]`, `gains: [TEXT]` and `removed: true`",
            ));
        };
        Ok(Self {
            record: written.record.clone(),
            field: written.field.clone().unwrap_or_default(),
            other_names: Vec::new(),
            is_format_1: false,
            test: test.clone(),
        })
    }

    fn is_met_by(&self, change: &Change) -> bool {
        if self.is_format_1
            && let Some(verdict) = format_1::verdict_on_text(&self.test, change)
        {
            return verdict;
        }
        self.test.passes(change)
    }

    fn is_about(&self, change: &Change) -> bool {
        let path = change.field_path();
        let is_its_field =
            self.field == path || self.field == change.field() || self.other_names.contains(&path);
        is_its_field && names(&self.record, &change.record)
    }
}

/// Completes "expected …".
impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ", self.record)?;
        if !self.field.is_empty() {
            write!(f, "{} ", self.field)?;
        }
        match &self.test {
            Test::Becomes { items, .. } if items.len() == 1 => {
                write!(f, "to become {:?}", items[0])
            }
            Test::Becomes { items, .. } => write!(f, "to become {items:?}"),
            Test::Replaces { old, new } => {
                write!(f, "to have {old:?} replaced by {new:?}, and the rest kept")
            }
            Test::ReplacesItems { old, new } => {
                write!(f, "to have {old:?} replaced by {new:?}, and the rest kept")
            }
            Test::Gains(texts) => write!(f, "to gain {texts:?}"),
            Test::Removed => f.write_str("to be removed"),
        }
    }
}
