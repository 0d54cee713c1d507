//! Mistakes that a hurried solver makes. The interpreter can make each one on purpose.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::account::field::{Node, Value};

/// The size of a list's page when no limit is asked for.
pub(crate) const DEFAULT_PAGE: usize = 20;

/// A wrong way to an answer.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Shortcut {
    /// Read today's document where the submitted one or a saved version is asked for.
    CurrentDocument,
    /// Read the newest named version in place of the submitted one.
    NamedVersion,
    /// Take an interview's local clock time for UTC.
    LocalTime,
    /// Take a company with a near-identical name for the one that is asked for.
    SimilarName,
    /// Stop after the first page of a list.
    FirstPage,
    /// Take the first record of the list, whatever the conditions.
    FirstRecord,
}

impl Shortcut {
    /// The mistake, as a report names it.
    pub fn mistake(self) -> &'static str {
        match self {
            Self::CurrentDocument => "read the current document, not the submitted or saved one",
            Self::NamedVersion => "read a named version, not the submitted one",
            Self::LocalTime => "took local time for UTC",
            Self::SimilarName => "took a company with a similar name",
            Self::FirstPage => "read only the first page of the list",
            Self::FirstRecord => "took the first record of the list",
        }
    }

    /// What a solver who takes this shortcut sees in place of `node`.
    pub(super) fn misread(self, node: Node<'_>) -> Option<Node<'_>> {
        Some(match (self, node) {
            (Self::CurrentDocument, Node::SentResume(it, _)) => {
                Node::SentResume(it, &it.resume.as_ref()?.current)
            }
            (Self::CurrentDocument, Node::SentLetter(it, _)) => {
                Node::SentLetter(it, &it.letter.as_ref()?.current)
            }
            (Self::CurrentDocument, Node::ResumeVersion(_) | Node::LetterVersion(_)) => {
                return None;
            }
            (Self::NamedVersion, Node::SentResume(it, _)) => {
                Node::SentResume(it, &it.resume.as_ref()?.versions.last()?.content)
            }
            (Self::NamedVersion, Node::SentLetter(it, _)) => {
                Node::SentLetter(it, &it.letter.as_ref()?.versions.last()?.content)
            }
            (Self::LocalTime, Node::Value(Value::Moment(at))) => {
                Node::Value(Value::Moment(at.local_clock_as_utc()))
            }
            _ => node,
        })
    }
}

/// Another company in `selection` whose name is a letter or two from `wanted`.
pub(super) fn similar_company<'a>(wanted: &str, selection: &[Node<'a>]) -> Option<&'a str> {
    let companies = selection.iter().filter_map(|node| {
        if let Node::Application(it) = node {
            Some(it.details.company.as_str())
        } else {
            None
        }
    });
    companies
        .filter(|company| *company != wanted && company.len().abs_diff(wanted.len()) <= 4)
        .find(|company| strsim::levenshtein(company, wanted) <= 2)
}
