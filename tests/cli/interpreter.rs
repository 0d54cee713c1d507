//! Holds the interpreter to a naive one over plain JSON, on random derivations.

use std::{cell::RefCell, collections::BTreeMap, sync::LazyLock};

use proptest::{collection::vec, prelude::*, sample::select, test_runner::TestRunner};
use resume_eval::{
    fixture::Suite,
    question::{Question, Solver},
    reactive_resume::{Generation, schema::APPLICATIONS},
    record::{self, Record},
    synthesize::{Options, synthesize},
};
use serde_json::{Value, json};

static SUITE: LazyLock<Suite> = LazyLock::new(|| {
    let options = Options {
        applications: 50,
        questions: Some(1),
        rng_seed: 9,
        server: Generation::V6,
        topics: vec![],
        difficulties: vec![],
    };
    Suite::check(&synthesize(&options).unwrap().files).unwrap()
});
static RECORDS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    SUITE
        .account()
        .list(APPLICATIONS)
        .iter()
        .map(plain)
        .collect()
});

/// Why a derivation has no answer, in the words of the interpreter's message.
const NOTHING: &str = "nothing is left";
const SEVERAL: &str = "results where it needs one";
const TIE: &str = "rests on a tie";
const NOT_NONE: &str = "`none` expects nothing";

const TEXTS: &[&str] = &[
    "tags",
    "stage",
    "company",
    "requirements",
    "contacts.type",
    "interviews.kind",
    "resume.headline",
    "sent_resume.headline",
    "sent_resume.skills.keywords",
    "resume.skills.keywords",
    "resume.versions.name",
];
const COMPARABLE: &[&str] = &[
    "requirements",
    "resume.skills.keywords",
    "sent_resume.skills.keywords",
    "resume.headline",
    "sent_resume.headline",
];

/// A record as JSON, with each linked record written out in its place.
fn plain(record: &Record) -> Value {
    let mut object = json!({});
    for name in record.kind().fields().iter().map(|field| field.name()) {
        object[name] = match SUITE.account().linked(record, name) {
            Some(linked) => plain(linked),
            None => record.get(name).map(plain_value).into(),
        };
    }
    object
}

fn plain_value(value: &record::Value) -> Value {
    match value {
        record::Value::Record(record) => plain(record),
        record::Value::List(items) => items.iter().map(plain_value).collect(),
        record::Value::Number(number) => number.to_string().parse().unwrap(),
        record::Value::Moment(moment) => json!(moment.utc()),
        other => json!(other.as_text()),
    }
}

fn at(record: &Value, path: &str) -> Vec<Value> {
    path.split('.').fold(vec![record.clone()], |found, name| {
        found
            .iter()
            .flat_map(|it| {
                it[name]
                    .as_array()
                    .cloned()
                    .unwrap_or(vec![it[name].clone()])
            })
            .filter(|it| !it.is_null())
            .collect()
    })
}

fn texts(record: &Value, path: &str) -> Vec<String> {
    let mut texts: Vec<_> = at(record, path)
        .iter()
        .map(|it| {
            it.as_str()
                .map_or_else(|| format!("{:0>9}", it.to_string()), str::to_owned)
        })
        .collect();
    texts.sort();
    texts.dedup();
    texts
}

fn passes(record: &Value, test: &Value) -> bool {
    let path = test["path"].as_str().unwrap();
    let values = texts(record, path);
    let exists =
        |path: &str| !path.contains("resume") || !record[path.split('.').next().unwrap()].is_null();
    match test
        .as_object()
        .unwrap()
        .iter()
        .next_back()
        .map(|(name, operand)| (name.as_str(), operand))
        .unwrap()
    {
        ("is", wanted) => values.iter().any(|it| wanted == it),
        ("contains", part) => values.iter().any(|it| {
            it.to_lowercase()
                .contains(&part.as_str().unwrap().to_lowercase())
        }),
        ("absent", absent) => *absent == values.is_empty(),
        ("between", days) => values
            .iter()
            .any(|it| (days[0].as_str()..=days[1].as_str()).contains(&it.get(..10))),
        (_, other) => {
            exists(path)
                && exists(other.as_str().unwrap())
                && values != texts(record, other.as_str().unwrap())
        }
    }
}

/// The only item, or else why there is not exactly one.
fn only(mut left: Vec<Value>, if_several: &'static str) -> Result<Value, &'static str> {
    match left.len() {
        0 => Err(NOTHING),
        1 => Ok(left.remove(0)),
        _ => Err(if_several),
    }
}

fn naive_step(mut left: Vec<Value>, step: &Value) -> Result<Vec<Value>, &'static str> {
    let (name, operand) = match step.as_object().and_then(|keys| keys.iter().next()) {
        Some((name, operand)) => (name.as_str(), operand),
        None => (step.as_str().unwrap(), &Value::Null),
    };
    let path = operand.as_str().unwrap_or_default();
    Ok(match name {
        "where" => left
            .into_iter()
            .filter(|record| passes(record, operand))
            .collect(),
        "one" => vec![only(left, SEVERAL)?],
        "earliest" | "largest" => {
            let values = left.iter().flat_map(|record| texts(record, path));
            let best = if name == "largest" {
                values.max()
            } else {
                values.min()
            }
            .ok_or(NOTHING)?;
            left.retain(|record| texts(record, path).contains(&best));
            vec![only(left, TIE)?]
        }
        "read" => left.iter().flat_map(|record| at(record, path)).collect(),
        "except" => {
            let mut missing = Vec::new();
            for record in &left {
                let among = at(record, operand["in"].as_str().unwrap());
                let values = at(record, operand["values"].as_str().unwrap());
                missing.extend(values.into_iter().filter(|value| !among.contains(value)));
            }
            missing
        }
        "count" => vec![json!(left.len())],
        "sum" => {
            let numbers = left.iter().flat_map(|record| at(record, path));
            vec![json!(
                numbers.map(|number| number.as_u64().unwrap()).sum::<u64>()
            )]
        }
        _ if left.is_empty() => vec![operand.clone()],
        _ => return Err(NOT_NONE),
    })
}

fn naive(steps: &[Value]) -> Result<String, &'static str> {
    let mut left = RECORDS.clone();
    for step in &steps[1..] {
        left = naive_step(left, step)?;
    }
    left.dedup();
    let answer = only(left, SEVERAL)?;
    Ok(answer
        .as_str()
        .map_or_else(|| answer.to_string(), str::to_owned))
}

fn condition() -> impl Strategy<Value = Value> {
    let sample = |path: &str, record: usize| {
        RECORDS
            .iter()
            .cycle()
            .skip(record)
            .find_map(|it| texts(it, path).pop())
            .unwrap()
    };
    prop_oneof![
        3 => (select(TEXTS), 0..50_usize).prop_map(move |(path, record)| json!({ "path": path, "is": sample(path, record) })),
        1 => (select(COMPARABLE), 0..50_usize).prop_map(move |(path, record)| json!({ "path": path, "contains": sample(path, record).to_uppercase()[1..] })),
        1 => (select(TEXTS), any::<bool>()).prop_map(|(path, absent)| json!({ "path": path, "absent": absent })),
        1 => (select(COMPARABLE), select(COMPARABLE)).prop_map(|(path, other)| json!({ "path": path, "differs_from": other })),
        1 => (1..6, 0..3).prop_map(|(month, span)| json!({ "path": "interviews.at", "between": [format!("2023-0{month}-10"), format!("2023-0{}-20", month + span)] })),
    ]
}

fn derivation() -> impl Strategy<Value = Vec<Value>> {
    let choice = select(vec![
        None,
        None,
        Some(json!("one")),
        Some(json!({ "earliest": "interviews.at" })),
        Some(json!({ "largest": "interviews.minutes" })),
    ]);
    let ending = prop_oneof![
        select(TEXTS).prop_map(|path| json!({ "read": path })),
        (select(COMPARABLE), select(COMPARABLE))
            .prop_map(|(values, among)| json!({ "except": { "values": values, "in": among } })),
        select(vec![
            json!("count"),
            json!({ "sum": "interviews.minutes" }),
            json!({ "none": "none" })
        ]),
    ];
    (vec(condition(), 0..3), choice, ending).prop_map(|(conditions, choice, ending)| {
        [json!({ "from": "applications" })]
            .into_iter()
            .chain(conditions.into_iter().map(|it| json!({ "where": it })))
            .chain(choice)
            .chain([ending])
            .collect()
    })
}

#[test]
fn agrees_with_a_naive_interpreter_in_any_order_of_records() {
    let account = SUITE.account();
    let newest_first = account.list(APPLICATIONS).iter().rev().cloned().collect();
    let reversed = account.clone().with(APPLICATIONS, newest_first);
    let solvers = [Solver::new(account), Solver::new(&reversed)];
    let outcomes = RefCell::new(BTreeMap::<&str, usize>::new());
    let mut runner = TestRunner::new(crate::random_fixtures::seeded(500));
    let result = runner.run(&derivation(), |steps| {
        let authored = serde_json::from_value(json!({ "id": "q", "ask": "?", "derive": steps }));
        let question = Question::new(authored.unwrap(), account.schema()).unwrap();
        let expected = naive(&steps);
        for solver in &solvers {
            match (question.answer(solver), &expected) {
                (Ok(answer), Ok(expected)) => prop_assert_eq!(&answer, expected),
                (Err(error), Err(cause)) => {
                    prop_assert!(error.to_string().contains(cause), "{error}, not {cause}")
                }
                (answer, _) => prop_assert!(false, "{answer:?}, not {expected:?}"),
            }
        }
        *outcomes
            .borrow_mut()
            .entry(expected.err().unwrap_or("an answer"))
            .or_default() += 1;
        Ok(())
    });
    result.unwrap();
    // Agreeing that there is no answer proves little, so each outcome must occur, and answers often.
    let outcomes = outcomes.into_inner();
    assert_eq!(outcomes.len(), 5, "{outcomes:?}");
    assert!(outcomes["an answer"] >= 100, "{outcomes:?}");
}
