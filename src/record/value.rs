//! The typed values that records hold. Cloning one shares it.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::{Record, RichText};
use crate::calendar::{Day, Moment};

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Plain text, or a word from a list.
    Text(Arc<str>),
    /// Text with markup.
    RichText(Arc<RichText>),
    /// A whole or decimal number.
    Number(Decimal),
    /// True or false.
    Flag(bool),
    /// A calendar day.
    Day(Day),
    /// An instant.
    Moment(Moment),
    /// The id of another record.
    Link(Arc<str>),
    /// A record inside another.
    Record(Arc<Record>),
    /// Several values of one type.
    List(Arc<[Value]>),
    /// What the schema does not describe, as compact JSON with sorted keys.
    Json(Arc<str>),
}

impl Value {
    /// Plain text, the text of rich text, or a link's id.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Link(text) => Some(text),
            Self::RichText(rich) => Some(rich.text()),
            _ => None,
        }
    }

    /// The record, if it is one.
    pub fn as_record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            _ => None,
        }
    }

    /// A list's items, or else the value itself.
    pub fn items(&self) -> &[Value] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) | Self::Link(text) => text.is_empty(),
            Self::RichText(rich) => rich.html().is_empty(),
            Self::List(items) => items.is_empty(),
            _ => false,
        }
    }

    pub(crate) fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// The number as a server that keeps 64-bit floats gives it back. `None` if it is out of our range.
    pub(crate) fn from_float(number: f64) -> Option<Self> {
        let decimal = Decimal::from_str_exact(&number.to_string()).ok()?;
        Some(Self::Number(decimal.normalize()))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<&String> for Value {
    fn from(text: &String) -> Self {
        Self::Text(text.as_str().into())
    }
}

impl From<RichText> for Value {
    fn from(rich: RichText) -> Self {
        Self::RichText(Arc::new(rich))
    }
}

impl From<u32> for Value {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<usize> for Value {
    fn from(number: usize) -> Self {
        Self::Number(number.into())
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<Day> for Value {
    fn from(day: Day) -> Self {
        Self::Day(day)
    }
}

impl From<Moment> for Value {
    fn from(moment: Moment) -> Self {
        Self::Moment(moment)
    }
}

impl From<Record> for Value {
    fn from(record: Record) -> Self {
        Self::Record(Arc::new(record))
    }
}
