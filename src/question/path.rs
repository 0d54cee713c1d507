//! Paths such as `resume.skills.keywords`, resolved against a schema.

use std::{fmt, sync::Arc};

use crate::{
    diagnostic::Complaint,
    record::{Compared, Field, Kind, Schema, Type},
};

const LONGEST_PATH: usize = 12;

pub(super) type Path = Vec<Arc<Field>>;

/// What a step or a path leaves: records of one kind, or values of one type.
#[derive(Clone, Debug)]
pub(super) enum Subject {
    Record(Arc<Kind>),
    Text,
    /// Text from a closed list.
    Word(Arc<[String]>),
    Number,
    Day,
    Moment,
}

impl Subject {
    fn of(field: &Field, schema: &Schema) -> Self {
        if let Some(kind) = schema.kind_of(&field.value_type) {
            return Self::Record(kind.clone());
        }
        match &field.value_type {
            Type::Word(words) => Self::Word(words.clone()),
            Type::Flag => Self::Word(["true".into(), "false".into()].into()),
            Type::Number => Self::Number,
            Type::Day => Self::Day,
            Type::Moment => Self::Moment,
            _ => Self::Text,
        }
    }

    pub fn is_value(&self) -> bool {
        !matches!(self, Self::Record(_))
    }

    /// The fields that a question can read on it.
    fn fields(&self) -> Vec<Arc<Field>> {
        match self {
            Self::Record(kind) => kind
                .fields
                .iter()
                .filter(|field| is_derivable(field))
                .cloned()
                .collect(),
            // The interpreter works a time's UTC day out itself.
            Self::Moment => vec![Arc::new(Field::new("date", Type::Day))],
            _ => Vec::new(),
        }
    }

    fn field(&self, name: &str) -> Result<Arc<Field>, Complaint> {
        if let Self::Record(kind) = self
            && let Some(field) = kind.field(name).filter(|field| is_derivable(field))
        {
            return Ok(field.clone());
        }
        let fields = self.fields();
        match fields.iter().find(|field| field.name == name) {
            Some(field) => Ok(field.clone()),
            None if fields.is_empty() => Err(Complaint::new(
                format!("a {self} value has no field `{name}`"),
                "filter and choose among records before you `read` a value",
            )),
            None => Err(Complaint::unknown(
                &format!("{self} field"),
                name,
                fields.iter().map(|field| field.name()),
            )),
        }
    }

    /// The fields along a written path, and what lies at its end.
    pub fn resolve(&self, written: &str, schema: &Schema) -> Result<(Path, Self), Complaint> {
        let mut path = Path::new();
        let mut subject = self.clone();
        for name in written.split('.').map(str::trim) {
            let field = subject.field(name)?;
            subject = Self::of(&field, schema);
            path.push(field);
        }
        // Each turn from a list back to its owner multiplies the work.
        let turns = path
            .iter()
            .filter(|field| matches!(field.value_type, Type::Owner(_)))
            .count();
        if path.len() > LONGEST_PATH || turns > 1 {
            return Err(Complaint::new(
                format!("`{written}` goes round in circles"),
                "take the direct way",
            ));
        }
        // A group is there even when all its fields are empty, so counting or testing it would mislead.
        if path
            .last()
            .is_some_and(|field| matches!(field.value_type, Type::Group(_)))
        {
            return Err(subject.needs_a_field(written));
        }
        Ok((path, subject))
    }

    pub fn needs_a_field(&self, written: &str) -> Complaint {
        let fields = self.fields();
        let names: Vec<_> = fields.iter().map(|field| field.name()).collect();
        Complaint::new(
            format!("`{written}` is a record ({self}), not a value"),
            format!("go on to one of its fields: {}", names.join(", ")),
        )
    }
}

/// A fixture cannot say what the server makes up, so no answer may rest on that.
fn is_derivable(field: &Field) -> bool {
    field.compared == Compared::Always && !matches!(field.value_type, Type::Json)
}

impl PartialEq for Subject {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Record(kind), Self::Record(other)) => Arc::ptr_eq(kind, other),
            (Self::Word(words), Self::Word(other)) => words == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Record(kind) => kind.name(),
            Self::Text | Self::Word(_) => "text",
            Self::Number => "number",
            Self::Day => "date",
            Self::Moment => "time",
        })
    }
}
