//! Collects the problems of one file, and finds the place of each.

use std::collections::BTreeSet;

use validator::{Validate, ValidationErrors, ValidationErrorsKind};

use super::{Located, MOST_PROBLEMS, tree::Node};
use crate::diagnostic::{Complaint, Diagnostic, SourceFile};

/// The problems of one file. Places are paths such as `applications.3.resume`.
pub(crate) struct Problems<'a> {
    file: &'a SourceFile,
    root: Option<Node<'a>>,
    found: Vec<Located>,
    /// Where the reader put stand-in values, which would only earn second complaints.
    unread: BTreeSet<usize>,
}

impl<'a> Problems<'a> {
    /// Starts from what the reader found. It put a stand-in value at each of those places.
    pub(super) fn new(file: &'a SourceFile, root: Node<'a>, found: Vec<Located>) -> Self {
        let unread = found.iter().map(|(span, _)| span.start).collect();
        Self {
            file,
            root: Some(root),
            found,
            unread,
        }
    }

    /// For a file that gave no value to check further.
    pub(super) fn unreadable(file: &'a SourceFile, found: Vec<Located>) -> Self {
        Self {
            file,
            root: None,
            found,
            unread: BTreeSet::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    pub fn add(&mut self, place: &str, complaint: Complaint) {
        let span = match &self.root {
            Some(root) => root.at(place).span(),
            None => 0..0,
        };
        if !self.unread.contains(&span.start) && self.found.len() <= MOST_PROBLEMS {
            self.found.push((span, complaint));
        }
    }

    /// Whether all that lies at a place was read without a stand-in.
    pub fn is_whole(&self, place: &str) -> bool {
        let Some(root) = &self.root else { return false };
        self.unread.range(root.at(place).span()).next().is_none()
    }

    /// Applies a rule to every scalar in the file.
    pub fn check_each_text(&mut self, rule: impl Fn(&str) -> Option<Complaint>) {
        self.check_each_entry(|_, text| rule(text));
    }

    /// The same for a rule that also needs the key that a scalar stands under.
    pub fn check_each_entry(&mut self, rule: impl Fn(&str, &str) -> Option<Complaint>) {
        let Some(root) = &self.root else { return };
        root.each_text("", &mut |key, node, text| {
            if let Some(complaint) = rule(key, text) {
                self.found.push((node.span(), complaint));
            }
        });
    }

    /// Applies the `validator` rules of the file's type.
    pub fn check_fields(&mut self, file: &impl Validate) {
        if let Err(errors) = file.validate() {
            self.add_field_errors("", &errors);
        }
    }

    /// A rule's `message` says what is wrong, and its `code` gives the cure.
    fn add_field_errors(&mut self, prefix: &str, errors: &ValidationErrors) {
        for (field, kind) in errors.errors() {
            let place = format!("{prefix}{field}");
            match kind {
                ValidationErrorsKind::Struct(inner) => {
                    self.add_field_errors(&format!("{place}."), inner)
                }
                ValidationErrorsKind::List(items) => {
                    for (index, inner) in items {
                        self.add_field_errors(&format!("{place}.{index}."), inner);
                    }
                }
                ValidationErrorsKind::Field(errors) => {
                    for error in errors {
                        let message = error
                            .message
                            .as_deref()
                            .unwrap_or("this value is not allowed");
                        self.add(&place, Complaint::new(message, &*error.code));
                    }
                }
            }
        }
    }

    pub fn into_diagnostics(mut self) -> Vec<Diagnostic> {
        // An aliased value is checked once for each use. Sorting brings the repeats together.
        self.found.sort_by(|(a_span, a), (b_span, b)| {
            a_span
                .start
                .cmp(&b_span.start)
                .then_with(|| a.message.cmp(&b.message))
        });
        self.found.dedup();
        if let Some((span, _)) = self.found.get(MOST_PROBLEMS).cloned() {
            self.found.truncate(MOST_PROBLEMS);
            self.found.push((
                span,
                Complaint::new(
                    format!("the list stops here, after {MOST_PROBLEMS} problems"),
                    "mend those, and check again",
                ),
            ));
        }
        self.file.locate(self.found)
    }
}
