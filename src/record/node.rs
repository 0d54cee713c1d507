//! Records as a graph to walk: from a node along a field to further nodes.

use std::{fmt, sync::Arc};

use rust_decimal::Decimal;

use super::{Field, Label, Record, Records, Type, Value};
use crate::calendar::{Day, Moment};

/// A record or a single value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node<'a> {
    Record(Located<'a>),
    Value(Scalar<'a>),
}

/// A record, with the record of a collection that it stands in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located<'a> {
    pub record: &'a Record,
    /// The record itself, unless it is inside another.
    pub owner: &'a Record,
}

/// A single value as a question sees it. Rich text is its text, and a flag is `true` or `false`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scalar<'a> {
    Text(&'a str),
    Number(Decimal),
    Day(Day),
    Moment(Moment),
}

impl<'a> Scalar<'a> {
    fn of(value: &'a Value) -> Option<Self> {
        Some(match value {
            Value::Text(text) | Value::Json(text) => Self::Text(text),
            Value::RichText(rich) => Self::Text(rich.text()),
            Value::Flag(flag) => Self::Text(if *flag { "true" } else { "false" }),
            Value::Number(number) => Self::Number(*number),
            Value::Day(day) => Self::Day(*day),
            Value::Moment(moment) => Self::Moment(*moment),
            Value::Link(_) | Value::Record(_) | Value::List(_) => return None,
        })
    }
}

impl<'a> Located<'a> {
    /// A record that stands in no other.
    pub fn alone(record: &'a Record) -> Self {
        Self {
            record,
            owner: record,
        }
    }

    /// Tells records apart within one account. Owners may share an inner record, so both count.
    pub fn identity(self) -> (usize, usize) {
        (
            std::ptr::from_ref(self.record).addr(),
            std::ptr::from_ref(self.owner).addr(),
        )
    }

    pub fn is_inner(self) -> bool {
        !std::ptr::eq(self.record, self.owner)
    }

    /// The values that it is called by, which tell it from the others of its list.
    pub fn label_parts(self) -> Vec<String> {
        match &self.record.kind().label {
            Label::Fields(names, _) => {
                let values = names.iter().filter_map(|name| self.record.get(name));
                values
                    .filter_map(Scalar::of)
                    .map(|value| value.to_string())
                    .collect()
            }
            Label::OfOwner(words) => {
                let mut parts = vec![words.clone()];
                if self.is_inner() {
                    parts.extend(Self::alone(self.owner).label_parts().into_iter().take(1));
                }
                parts
            }
        }
    }
}

impl<'a> Node<'a> {
    pub fn of(record: &'a Record) -> Self {
        Self::Record(Located::alone(record))
    }

    pub fn scalar(self) -> Option<Scalar<'a>> {
        match self {
            Self::Value(value) => Some(value),
            Self::Record(_) => None,
        }
    }

    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Value(Scalar::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn located(self) -> Option<Located<'a>> {
        match self {
            Self::Record(located) => Some(located),
            Self::Value(_) => None,
        }
    }
}

impl Records {
    /// Appends what `field` holds on a record, with links followed.
    pub(crate) fn read<'a>(
        &'a self,
        from: Located<'a>,
        field: &Arc<Field>,
        found: &mut Vec<Node<'a>>,
    ) {
        if let Type::Owner(_) = field.value_type {
            return found.push(Node::of(from.owner));
        }
        let Some(value) = from.record.value(field) else {
            return;
        };
        for item in value.items() {
            match (item, &field.value_type) {
                (Value::Record(record), _) => found.push(Node::Record(Located {
                    record,
                    owner: from.owner,
                })),
                (Value::Link(id), Type::Link(collection)) => {
                    found.push(Node::of(self.link_target(collection, id)))
                }
                _ => match Scalar::of(item) {
                    // Empty text means "not set", though in a list it is still an item.
                    Some(Scalar::Text("")) if !field.is_list() => {}
                    scalar => found.extend(scalar.map(Node::Value)),
                },
            }
        }
    }
}

/// What people call the record.
impl fmt::Display for Located<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.record.kind();
        let between = match kind.label {
            Label::Fields(_, between) => between,
            Label::OfOwner(_) => " ",
        };
        match self.label_parts().join(between) {
            label if label.is_empty() => f.write_str(&kind.name),
            label => f.write_str(&label),
        }
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Record(located) => located.fmt(f),
            Self::Value(value) => value.fmt(f),
        }
    }
}

/// The value as an answer states it.
impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Number(number) => number.normalize().fmt(f),
            Self::Day(day) => day.fmt(f),
            Self::Moment(moment) => f.write_str(&moment.utc()),
        }
    }
}
