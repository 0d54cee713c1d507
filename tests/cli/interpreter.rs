//! Holds the interpreter to a naive one over plain JSON, on random derivations.

use std::sync::{Arc, LazyLock};

use proptest::{collection::vec, prelude::*, sample::select};
use resume_eval::{
    account::{Application, ResumeContent},
    fixture::Suite,
    question::{Question, Solver},
    reactive_resume::Generation,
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
static RECORDS: LazyLock<Vec<Value>> =
    LazyLock::new(|| SUITE.account().applications.iter().map(plain).collect());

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

fn plain(it: &Application) -> Value {
    let content = |content: &Arc<ResumeContent>| json!(**content);
    let mut record = json!(it.details);
    record["stage"] = json!(it.stage);
    record["interviews"] = it
        .interviews
        .iter()
        .map(|it| json!({ "at": it.at.utc(), "kind": it.kind, "minutes": it.minutes }))
        .collect();
    record["sent_resume"] = json!(it.sent_resume.as_ref().map(content));
    if let Some(resume) = &it.resume {
        record["resume"] = content(&resume.current);
        record["resume"]["versions"] = resume
            .versions
            .iter()
            .map(|version| json!({ "name": version.name }))
            .collect();
    }
    record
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

fn naive(steps: &[Value]) -> Option<String> {
    let mut left = RECORDS.clone();
    for step in &steps[1..] {
        let (name, operand) =
            step.as_object()
                .map_or((step.as_str().unwrap_or_default(), &Value::Null), |it| {
                    it.iter()
                        .next()
                        .map(|(name, operand)| (name.as_str(), operand))
                        .unwrap()
                });
        let path = operand.as_str().unwrap_or_default();
        left = match name {
            "where" => left.into_iter().filter(|it| passes(it, operand)).collect(),
            "one" => Some(left).filter(|left| left.len() == 1)?,
            "earliest" | "largest" => {
                let pick = |values: Vec<String>| {
                    if name == "largest" {
                        values.into_iter().max()
                    } else {
                        values.into_iter().min()
                    }
                };
                let best = pick(left.iter().flat_map(|it| texts(it, path)).collect())?;
                Some(
                    left.into_iter()
                        .filter(|it| texts(it, path).contains(&best))
                        .collect::<Vec<_>>(),
                )
                .filter(|left| left.len() == 1)?
            }
            "read" => left.iter().flat_map(|it| at(it, path)).collect(),
            "except" => left
                .iter()
                .flat_map(|it| {
                    at(it, operand["values"].as_str().unwrap())
                        .into_iter()
                        .filter(|value| !at(it, operand["in"].as_str().unwrap()).contains(value))
                })
                .collect(),
            "count" => vec![json!(left.len())],
            "sum" => vec![json!(
                left.iter()
                    .flat_map(|it| at(it, path))
                    .filter_map(|it| it.as_u64())
                    .sum::<u64>()
            )],
            _ => left.is_empty().then(|| vec![operand.clone()])?,
        };
    }
    left.dedup();
    (left.len() == 1).then(|| {
        left[0]
            .as_str()
            .map_or_else(|| left[0].to_string(), str::to_owned)
    })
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

proptest! {
    #![proptest_config(crate::random_fixtures::seeded(500))]

    #[test]
    fn agrees_with_a_naive_interpreter_in_any_order_of_records(steps in derivation()) {
        let question = Question::new(serde_json::from_value(json!({ "id": "q", "ask": "?", "derive": steps })).unwrap()).unwrap();
        let mut reversed = SUITE.account().clone();
        reversed.applications.reverse();
        let expected = naive(&steps);
        for account in [SUITE.account(), &reversed] {
            prop_assert_eq!(&question.answer(&Solver::new(account)).ok(), &expected);
        }
    }
}
