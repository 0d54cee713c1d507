//! Type-checks written steps into a program that cannot name a field wrongly.

use regex::{Regex, RegexBuilder};

use super::{Condition, Step, StepError};
use crate::{
    account::{
        Collection,
        field::{Field, Kind, Value},
    },
    calendar::{Day, Moment},
    diagnostic::Complaint,
};

const MOST_STEPS: usize = 40;
const LONGEST_PATH: usize = 12;

pub(super) type Path = Vec<&'static Field>;

/// `ops[i]` is the written step `i + 1`; step 0 names the collection.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub collection: Collection,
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
    Between(Value<'static>, Value<'static>),
    DiffersFrom(Path),
}

impl Program {
    pub fn compile(steps: &[Step]) -> Result<Self, Vec<StepError>> {
        let error = |step, message: &str, help: &str| StepError {
            step,
            complaint: Complaint::new(message, help),
        };
        let Some(Step::From(collection)) = steps.first() else {
            return Err(vec![error(
                0,
                "a derivation starts with `from`",
                "begin with `from: applications`, `resumes` or `letters`",
            )]);
        };
        if steps.len() > MOST_STEPS {
            return Err(vec![error(
                MOST_STEPS,
                &format!("a derivation has at most {MOST_STEPS} steps"),
                "ask something simpler",
            )]);
        }
        let (mut kind, mut ops, mut errors) = (collection.kind(), Vec::new(), Vec::new());
        for (index, step) in steps.iter().enumerate().skip(1) {
            match compile_step(step, kind) {
                Ok((op, next)) => {
                    ops.push(op);
                    kind = next;
                }
                Err(complaint) => {
                    errors.push(StepError {
                        step: index,
                        complaint,
                    });
                    // Later steps can be checked only while their subject is known.
                    if !matches!(
                        step,
                        Step::Where(_)
                            | Step::Earliest(_)
                            | Step::Latest(_)
                            | Step::Smallest(_)
                            | Step::Largest(_)
                    ) {
                        return Err(errors);
                    }
                }
            }
        }
        if let Some(step) = steps[..steps.len() - 1]
            .iter()
            .position(|step| matches!(step, Step::None(_)))
        {
            errors.push(error(
                step + 1,
                "no step can follow `none`, which gives the answer",
                "remove this step",
            ));
        }
        if !kind.is_value() {
            errors.push(error(
                steps.len() - 1,
                &format!("the derivation ends on a record ({kind}), not a value"),
                "end with `read`, `except`, `count`, `sum` or `none`",
            ));
        }
        if errors.is_empty() {
            Ok(Self {
                collection: *collection,
                ops,
            })
        } else {
            Err(errors)
        }
    }

    /// Every field that the program names.
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        let paths = self.ops.iter().flat_map(|op| match op {
            Op::Where(first, Test::DiffersFrom(second)) | Op::Except(first, second) => {
                vec![first, second]
            }
            Op::Follow(path) | Op::Where(path, _) | Op::Extreme { path, .. } | Op::Sum(path) => {
                vec![path]
            }
            Op::One | Op::Extract(_) | Op::Count | Op::None(_) => vec![],
        });
        paths.flatten().copied()
    }

    /// How many leading conditions the server's list can apply: it filters by stage and tag alone.
    pub(super) fn list_filters(&self) -> usize {
        let is_filter = |op: &&Op| matches!(op, Op::Where(path, Test::Is(_)) if matches!(path[..], [Field { name: "tags" | "stage", .. }]));
        self.ops.iter().take_while(is_filter).count()
    }
}

fn compile_step(step: &Step, kind: Kind) -> Result<(Op, Kind), Complaint> {
    let extreme = |written: &str, greatest, accepted: &[Kind]| {
        let path = path_to(
            kind,
            written,
            accepted,
            "`earliest` and `latest` order dates and times; `smallest` and `largest` order numbers",
        )?;
        Ok((Op::Extreme { path, greatest }, kind))
    };
    match step {
        Step::From(_) => Err(Complaint::new(
            "`from` can only be the first step",
            "use `follow` to move along a link",
        )),
        Step::Follow(written) | Step::Read(written) => {
            let (path, end) = resolve(kind, written)?;
            match (step, end.is_value()) {
                (Step::Follow(_), true) => Err(Complaint::new(
                    format!("`{written}` is a value, not a record"),
                    "use `read`",
                )),
                (Step::Read(_), false) => Err(needs_a_value(written, end)),
                _ => Ok((Op::Follow(path), end)),
            }
        }
        Step::Where(condition) => {
            let (path, end) = resolve(kind, &condition.path)?;
            Ok((Op::Where(path, compile_test(condition, kind, end)?), kind))
        }
        Step::One => Ok((Op::One, kind)),
        Step::Earliest(path) => extreme(path, false, &[Kind::Day, Kind::Moment]),
        Step::Latest(path) => extreme(path, true, &[Kind::Day, Kind::Moment]),
        Step::Smallest(path) => extreme(path, false, &[Kind::Number]),
        Step::Largest(path) => extreme(path, true, &[Kind::Number]),
        Step::Extract(_) if kind != Kind::Text => Err(Complaint::new(
            format!("`extract` works on text, not on a {kind}"),
            "`read` a text field first",
        )),
        Step::Extract(pattern) => Ok((Op::Extract(compile_pattern(pattern)?), Kind::Text)),
        Step::Except(except) => {
            let (values, end) = resolve(kind, &except.values)?;
            if !end.is_value() {
                return Err(needs_a_value(&except.values, end));
            }
            Ok((
                Op::Except(
                    values,
                    path_to(kind, &except.among, &[end], "compare values of one type")?,
                ),
                end,
            ))
        }
        Step::Count => Ok((Op::Count, Kind::Number)),
        Step::Sum(Some(written)) => Ok((
            Op::Sum(path_to(
                kind,
                written,
                &[Kind::Number],
                "name a number, such as `interviews.minutes`",
            )?),
            Kind::Number,
        )),
        Step::Sum(None) if matches!(kind, Kind::Number | Kind::Text) => {
            Ok((Op::Sum(Path::new()), Kind::Number))
        }
        Step::Sum(None) => Err(Complaint::new(
            format!("`sum` adds numbers, not a {kind}"),
            "name the numbers, as in `sum: interviews.minutes`",
        )),
        Step::None(word) => Ok((Op::None(word.clone()), Kind::Text)),
    }
}

fn compile_pattern(pattern: &str) -> Result<Regex, Complaint> {
    let regex = RegexBuilder::new(pattern)
        .size_limit(1 << 20)
        .build()
        .map_err(|error| {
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

fn compile_test(condition: &Condition, subject: Kind, end: Kind) -> Result<Test, Complaint> {
    let Condition {
        path,
        is,
        contains,
        absent,
        between,
        differs_from,
    } = condition;
    let mismatch = |test: &str| {
        Complaint::new(
            format!("`{test}` cannot test `{path}`, which is a {end}"),
            "`contains` tests text; `between` tests numbers, dates and times",
        )
    };
    match (is, contains, absent, between, differs_from) {
        (None, None, Some(absent), None, None) => Ok(Test::Absent(*absent)),
        _ if !end.is_value() => Err(needs_a_value(path, end)),
        (Some(text), None, None, None, None) => match end {
            Kind::Text => Ok(Test::Is(text.clone())),
            Kind::Word(words) => match words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
                Some(word) => Ok(Test::Is((*word).to_owned())),
                None => Err(Complaint::unknown(
                    &format!("value of `{path}`:"),
                    text,
                    words.iter().copied(),
                )),
            },
            _ => literal(end, text).map(|value| Test::Between(value, value)),
        },
        (None, Some(_), None, None, None) if end != Kind::Text => Err(mismatch("contains")),
        (None, Some(text), None, None, None) => Ok(Test::Contains(text.to_lowercase())),
        (None, None, None, Some(_), None) if matches!(end, Kind::Text | Kind::Word(_)) => {
            Err(mismatch("between"))
        }
        (None, None, None, Some(bounds), None) => {
            let [low, high] = bounds.as_slice() else {
                return Err(Complaint::new(
                    "`between` takes two values",
                    "write `between: [first, last]`",
                ));
            };
            match (literal(end, low)?, literal(end, high)?) {
                (low, high) if like(low, high) > like(high, low) => Err(Complaint::new(
                    format!("nothing lies between {low} and {high}"),
                    "put the lower bound first",
                )),
                (low, high) => Ok(Test::Between(low, high)),
            }
        }
        (None, None, None, None, Some(other)) => {
            path_to(subject, other, &[end], "compare values of one type").map(Test::DiffersFrom)
        }
        _ => Err(Complaint::new(
            "`where` takes exactly one test",
            "give one of `is`, `contains`, `absent`, `between` and `differs_from`; use another `where` for a second",
        )),
    }
}

/// `value` in the terms of `bound`: against a date, a time counts as its UTC day.
pub(super) fn like<'a>(value: Value<'a>, bound: Value) -> Value<'a> {
    match (value, bound) {
        (Value::Moment(moment), Value::Day(_)) => Value::Day(moment.day()),
        _ => value,
    }
}

fn literal(kind: Kind, text: &str) -> Result<Value<'static>, Complaint> {
    match kind {
        Kind::Number => text.parse().map(Value::Number).map_err(|_| {
            Complaint::new(
                format!("`{text}` is not a whole number"),
                "write digits only",
            )
        }),
        Kind::Moment if text.contains(':') => text.parse::<Moment>().map(Value::Moment),
        _ => text.parse::<Day>().map(Value::Day),
    }
}

fn needs_a_value(written: &str, end: Kind) -> Complaint {
    let fields: Vec<_> = end.fields().map(|field| field.name).collect();
    Complaint::new(
        format!("`{written}` is a record ({end}), not a value"),
        format!("go on to one of its fields: {}", fields.join(", ")),
    )
}

fn resolve(mut kind: Kind, written: &str) -> Result<(Path, Kind), Complaint> {
    let mut path = Path::new();
    for name in written.split('.').map(str::trim) {
        let field = kind
            .fields()
            .find(|field| field.name == name)
            .ok_or_else(|| match kind.fields().next() {
                Some(_) => Complaint::unknown(
                    &format!("{kind} field"),
                    name,
                    kind.fields().map(|field| field.name),
                ),
                None => Complaint::new(
                    format!("a {kind} value has no field `{name}`"),
                    "filter and choose among records before you `read` a value",
                ),
            })?;
        path.push(field);
        kind = field.yields;
    }
    // Each turn from a list back to its application multiplies the work.
    if path.len() > LONGEST_PATH
        || path
            .iter()
            .filter(|field| field.yields == Kind::Application)
            .count()
            > 1
    {
        return Err(Complaint::new(
            format!("`{written}` goes round in circles"),
            "take the direct way",
        ));
    }
    Ok((path, kind))
}

fn path_to(kind: Kind, written: &str, accepted: &[Kind], help: &str) -> Result<Path, Complaint> {
    match resolve(kind, written)? {
        (path, end) if accepted.contains(&end) => Ok(path),
        (_, end) => Err(Complaint::new(
            format!("`{written}` is a {end}, where a {} is needed", accepted[0]),
            help,
        )),
    }
}
