//! Mistakes that a hurried solver makes. The interpreter can make each one on purpose.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::record::{Field, Located, Node, Records, Role, Scalar};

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

    /// What a solver who takes this shortcut sees in place of `node`, which `field` led to.
    pub(super) fn misread<'a>(
        self,
        node: Node<'a>,
        field: &Field,
        records: &'a Records,
    ) -> Option<Node<'a>> {
        match (self, &field.role, node) {
            (Self::CurrentDocument, Role::Versions, _) => None,
            (
                Self::CurrentDocument | Self::NamedVersion,
                Role::SnapshotOf(link),
                Node::Record(Located { owner, .. }),
            ) => {
                let mut record = records.linked(owner, link)?;
                if self == Self::NamedVersion {
                    let (_, versions) = record
                        .own_values()
                        .find(|(field, _)| field.role == Role::Versions)?;
                    record = versions.items().last()?.as_record()?;
                }
                Some(Node::Record(Located { record, owner }))
            }
            (Self::LocalTime, _, Node::Value(Scalar::Moment(at))) => {
                Some(Node::Value(Scalar::Moment(at.local_clock_as_utc())))
            }
            _ => Some(node),
        }
    }
}

/// Another name in `selection` that is a letter or two from `wanted`, if `field` holds proper names.
pub(super) fn similar_name<'a>(
    wanted: &str,
    field: &Arc<Field>,
    selection: &[Node<'a>],
) -> Option<&'a str> {
    if field.role != Role::ProperName {
        return None;
    }
    let mut names = selection
        .iter()
        .filter_map(|node| node.located()?.record.value(field)?.as_text());
    // Comparing lengths first spares most of the slower measure.
    names.find(|name| {
        *name != wanted
            && name.len().abs_diff(wanted.len()) <= 4
            && strsim::levenshtein(name, wanted) <= 2
    })
}
