//! Type-checks written steps into a program that cannot name a field wrongly.

use std::sync::Arc;

use regex::{Regex, RegexBuilder};

use super::{
    Condition, Except, Step, StepError,
    path::{Path, Subject},
};
use crate::{
    calendar::{Day, Moment},
    diagnostic::Complaint,
    record::{Field, Scalar, Schema},
};

const MOST_STEPS: usize = 40;

/// `ops[i]` is the written step `i + 1`; step 0 names the collection.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub collection: String,
    /// The fields that the collection's list tool can filter by.
    filters: Vec<String>,
    pub(super) ops: Vec<Op>,
}

#[derive(Clone, Debug)]
pub(super) enum Op {
    Follow(Path),
    Where(Path, Test),
    One,
    Extreme { path: Path, greatest: bool },
    Extract(Regex),
    Except(Path, Path),
    Count,
    Sum(Path),
    None(String),
}

#[derive(Clone, Debug)]
pub(super) enum Test {
    Is(String),
    /// In lower case.
    Contains(String),
    Absent(bool),
    Between(Scalar<'static>, Scalar<'static>),
    DiffersFrom(Path),
}

impl Program {
    pub fn compile(steps: &[Step], schema: &Schema) -> Result<Self, Vec<StepError>> {
        let collection = first_step(steps, schema)
            .map_err(|complaint| vec![StepError { step: 0, complaint }])?;
        let collection = schema.collection(collection);
        if steps.len() > MOST_STEPS {
            let message = format!("a derivation has at most {MOST_STEPS} steps");
            return Err(vec![StepError::new(
                MOST_STEPS,
                &message,
                "ask something simpler",
            )]);
        }
        let mut subject = Subject::Record(collection.kind.clone());
        let mut ops = Vec::new();
        let mut errors = Vec::new();
        for (index, step) in steps.iter().enumerate().skip(1) {
            match (Compiler {
                schema,
                subject: &subject,
            })
            .step(step)
            {
                Ok((op, next)) => {
                    ops.push(op);
                    subject = next;
                }
                Err(complaint) => {
                    errors.push(StepError {
                        step: index,
                        complaint,
                    });
                    // Later steps can be checked only while their subject is known.
                    if !step.only_narrows() {
                        return Err(errors);
                    }
                }
            }
        }
        let last = steps.len() - 1;
        if let Some(step) = steps[..last]
            .iter()
            .position(|step| matches!(step, Step::None(_)))
        {
            errors.push(StepError::new(
                step + 1,
                "no step can follow `none`, which gives the answer",
                "remove this step",
            ));
        }
        if !subject.is_value() {
            let message = format!("the derivation ends on a record ({subject}), not a value");
            errors.push(StepError::new(
                last,
                &message,
                "end with `read`, `except`, `count`, `sum` or `none`",
            ));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Self {
            collection: collection.name.clone(),
            filters: collection.filters.clone(),
            ops,
        })
    }

    /// Every field that the program names.
    pub fn fields(&self) -> Vec<&Arc<Field>> {
        let mut fields = Vec::new();
        for op in &self.ops {
            match op {
                Op::Where(first, Test::DiffersFrom(second)) | Op::Except(first, second) => {
                    fields.extend(first.iter().chain(second));
                }
                Op::Follow(path)
                | Op::Where(path, _)
                | Op::Extreme { path, .. }
                | Op::Sum(path) => fields.extend(path),
                Op::One | Op::Extract(_) | Op::Count | Op::None(_) => {}
            }
        }
        fields
    }

    /// The value that its first condition wants in the list's first filter, if that is the condition.
    pub fn first_filter(&self) -> Option<&str> {
        match self.ops.first()? {
            Op::Where(path, Test::Is(wanted)) if self.filters.first() == Some(&path[0].name) => {
                Some(wanted)
            }
            _ => None,
        }
    }

    /// How many leading conditions the server's list can apply itself.
    pub(super) fn list_filters(&self) -> usize {
        self.ops
            .iter()
            .take_while(|op| self.is_list_filter(op))
            .count()
    }

    fn is_list_filter(&self, op: &Op) -> bool {
        matches!(op, Op::Where(path, Test::Is(_)) if path.len() == 1 && self.filters.contains(&path[0].name))
    }
}

/// The name of the collection that the steps start from.
fn first_step<'a>(steps: &[Step], schema: &'a Schema) -> Result<&'a str, Complaint> {
    let names = schema.listed_collections();
    let Some(Step::From(written)) = steps.first() else {
        let help = format!("begin with `from:` and one of: {}", names.join(", "));
        return Err(Complaint::new("a derivation starts with `from`", help));
    };
    let known = names
        .iter()
        .find(|name| crate::yaml::is_same_word(name, written));
    known
        .copied()
        .ok_or_else(|| Complaint::unknown("value", written, names.iter().copied()))
}

/// Checks one step against what the step before it leaves.
struct Compiler<'a> {
    schema: &'a Schema,
    subject: &'a Subject,
}

impl Compiler<'_> {
    /// The step's operation, and what it leaves.
    fn step(&self, step: &Step) -> Result<(Op, Subject), Complaint> {
        let subject = self.subject.clone();
        match step {
            Step::From(_) => Err(Complaint::new(
                "`from` can only be the first step",
                "use `follow` to move along a link",
            )),
            Step::Follow(written) => match self.resolve(written)? {
                (_, end) if end.is_value() => Err(Complaint::new(
                    format!("`{written}` is a value, not a record"),
                    "use `read`",
                )),
                (path, end) => Ok((Op::Follow(path), end)),
            },
            Step::Read(written) => self
                .path_to_value(written)
                .map(|(path, end)| (Op::Follow(path), end)),
            Step::Where(condition) => Ok((self.condition(condition)?, subject)),
            Step::One => Ok((Op::One, subject)),
            Step::Earliest(path) => self.extreme(path, false, &[Subject::Day, Subject::Moment]),
            Step::Latest(path) => self.extreme(path, true, &[Subject::Day, Subject::Moment]),
            Step::Smallest(path) => self.extreme(path, false, &[Subject::Number]),
            Step::Largest(path) => self.extreme(path, true, &[Subject::Number]),
            Step::Extract(_) if subject != Subject::Text => Err(Complaint::new(
                format!("`extract` works on text, not on a {subject}"),
                "`read` a text field first",
            )),
            Step::Extract(pattern) => Ok((Op::Extract(compile_pattern(pattern)?), Subject::Text)),
            Step::Except(Except { values, among }) => {
                let (values, end) = self.path_to_value(values)?;
                Ok((Op::Except(values, self.comparable_path(among, &end)?), end))
            }
            Step::Count => Ok((Op::Count, Subject::Number)),
            Step::Sum(Some(written)) => {
                let path = self.path_to(
                    written,
                    &[Subject::Number],
                    "name a number, such as `interviews.minutes`",
                )?;
                Ok((Op::Sum(path), Subject::Number))
            }
            Step::Sum(None) if matches!(subject, Subject::Number | Subject::Text) => {
                Ok((Op::Sum(Path::new()), Subject::Number))
            }
            Step::Sum(None) => Err(Complaint::new(
                format!("`sum` adds numbers, not a {subject}"),
                "name the numbers, as in `sum: interviews.minutes`",
            )),
            Step::None(word) => Ok((Op::None(word.clone()), Subject::Text)),
        }
    }

    fn extreme(
        &self,
        written: &str,
        greatest: bool,
        accepted: &[Subject],
    ) -> Result<(Op, Subject), Complaint> {
        let help =
            "`earliest` and `latest` order dates and times; `smallest` and `largest` order numbers";
        let path = self.path_to(written, accepted, help)?;
        Ok((Op::Extreme { path, greatest }, self.subject.clone()))
    }

    fn condition(&self, condition: &Condition) -> Result<Op, Complaint> {
        let written = &condition.path;
        // Only `absent` can test a record.
        let (path, end) = match condition.absent {
            Some(_) if condition.tests() == 1 => self.resolve(written)?,
            _ => self.path_to_value(written)?,
        };
        let test = match condition {
            _ if condition.tests() != 1 => {
                return Err(Complaint::new(
                    "`where` takes exactly one test",
                    "give one of `is`, `contains`, `absent`, `between` and `differs_from`; use another `where` for a second",
                ));
            }
            Condition { is: Some(text), .. } => is_test(written, &end, text)?,
            Condition {
                contains: Some(_), ..
            } if end != Subject::Text => {
                return Err(wrong_test("contains", written, &end));
            }
            Condition {
                contains: Some(text),
                ..
            } => Test::Contains(text.to_lowercase()),
            Condition {
                between: Some(bounds),
                ..
            } => between_test(written, &end, bounds)?,
            Condition {
                differs_from: Some(other),
                ..
            } => Test::DiffersFrom(self.comparable_path(other, &end)?),
            Condition { absent, .. } => Test::Absent(*absent == Some(true)),
        };
        Ok(Op::Where(path, test))
    }

    fn resolve(&self, written: &str) -> Result<(Path, Subject), Complaint> {
        self.subject.resolve(written, self.schema)
    }

    fn path_to_value(&self, written: &str) -> Result<(Path, Subject), Complaint> {
        match self.resolve(written)? {
            (path, end) if end.is_value() => Ok((path, end)),
            (_, end) => Err(end.needs_a_field(written)),
        }
    }

    fn comparable_path(&self, written: &str, other: &Subject) -> Result<Path, Complaint> {
        self.path_to(
            written,
            std::slice::from_ref(other),
            "compare values of one type",
        )
    }

    fn path_to(&self, written: &str, accepted: &[Subject], help: &str) -> Result<Path, Complaint> {
        match self.resolve(written)? {
            (path, end) if accepted.contains(&end) => Ok(path),
            (_, end) => Err(Complaint::new(
                format!("`{written}` is a {end}, where a {} is needed", accepted[0]),
                help,
            )),
        }
    }
}

fn compile_pattern(pattern: &str) -> Result<Regex, Complaint> {
    let regex = RegexBuilder::new(pattern)
        .size_limit(1 << 20)
        .build()
        .map_err(|error| {
            // The lines before the last draw the pattern, which the diagnostic shows anyway.
            let error = error.to_string();
            let cause = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            Complaint::new(
                format!("the pattern is not a regular expression: {cause}"),
                r"mend it, and put it in single quotes: '(\d+) percent'",
            )
        })?;
    match regex.captures_len() - 1 {
        1 => Ok(regex),
        groups => Err(Complaint::new(
            format!("the pattern has {groups} capture groups"),
            "put exactly one pair of parentheses around the answer; group with (?:…)",
        )),
    }
}

fn is_test(path: &str, end: &Subject, text: &str) -> Result<Test, Complaint> {
    match end {
        Subject::Text => Ok(Test::Is(text.into())),
        Subject::Word(words) => match words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
            Some(word) => Ok(Test::Is(word.clone())),
            None => Err(Complaint::unknown(
                &format!("value of `{path}`:"),
                text,
                words.iter().map(String::as_str),
            )),
        },
        // A range of one, so that a date matches any time on its day.
        _ => literal(end, text).map(|value| Test::Between(value, value)),
    }
}

fn between_test(path: &str, end: &Subject, bounds: &[String]) -> Result<Test, Complaint> {
    if matches!(end, Subject::Text | Subject::Word(_)) {
        return Err(wrong_test("between", path, end));
    }
    let [low, high] = bounds else {
        return Err(Complaint::new(
            "`between` takes two values",
            "write `between: [first, last]`",
        ));
    };
    let low = literal(end, low)?;
    let high = literal(end, high)?;
    if in_terms_of(low, high) > in_terms_of(high, low) {
        return Err(Complaint::new(
            format!("nothing lies between {low} and {high}"),
            "put the lower bound first",
        ));
    }
    Ok(Test::Between(low, high))
}

fn wrong_test(test: &str, path: &str, end: &Subject) -> Complaint {
    Complaint::new(
        format!("`{test}` cannot test `{path}`, which is a {end}"),
        "`contains` tests text; `between` tests numbers, dates and times",
    )
}

/// Against a date, a time counts as its UTC day.
pub(super) fn in_terms_of<'a>(value: Scalar<'a>, bound: Scalar) -> Scalar<'a> {
    match (value, bound) {
        (Scalar::Moment(moment), Scalar::Day(_)) => Scalar::Day(moment.day()),
        _ => value,
    }
}

fn literal(subject: &Subject, text: &str) -> Result<Scalar<'static>, Complaint> {
    match subject {
        Subject::Number => rust_decimal::Decimal::from_str_exact(text)
            .map(Scalar::Number)
            .map_err(|_| {
                Complaint::new(
                    format!("`{text}` is not a number"),
                    "write digits only, as in 45 or 2.5",
                )
            }),
        Subject::Moment if text.contains(':') => text.parse::<Moment>().map(Scalar::Moment),
        _ => text.parse::<Day>().map(Scalar::Day),
    }
}
