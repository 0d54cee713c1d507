//! Records under a schema, and the one comparison of two sets of them. It is pure, and knows no server.
//!
//! A [`Schema`] is data: kinds of record and their fields. [`Records`] holds typed values under a
//! schema, whether they came from a fixture or from a server. [`diff`] gives each [`Change`]
//! between two of those.

mod change;
mod diff;
#[cfg(test)]
pub(crate) mod example;
pub(crate) mod json;
mod node;
mod records;
mod rich_text;
mod schema;
mod value;

pub use self::{
    change::{Change, ChangeValue, PathStep},
    diff::{Diff, diff},
    records::{Record, Records},
    rich_text::RichText,
    schema::{Field, Kind, Schema},
    value::Value,
};
pub(crate) use self::{
    diff::is_as_stated,
    node::{Located, Node, Scalar},
    records::Origin,
    rich_text::Mark,
    schema::{Access, Collection, Compared, Label, Limit, Role, Shape, Type, WhenUnset, Writable},
};
