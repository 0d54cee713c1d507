//! `compare`

use std::{collections::HashMap, sync::Mutex};

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{
    Server, Workspace, evaluation,
    model::{model, relay, respond, solve},
};

/// Runs the questions into the directory `name`. `passes` is given a question's number and how
/// often it has been asked before.
fn run(
    workspace: &Workspace,
    name: &str,
    questions: &[String],
    trials: usize,
    passes: fn(usize, usize) -> bool,
) {
    let asked = Mutex::new(HashMap::new());
    let model = model(move |conversation| {
        let digits = conversation
            .prompt
            .replace(|c: char| !c.is_ascii_digit(), "");
        let number: usize = digits.parse().unwrap();
        let mut asked = asked.lock().unwrap();
        let times = asked.entry(number).or_insert(0);
        let answer = if passes(number, *times) { "42" } else { "41" };
        *times += 1;
        respond(answer)
    });
    let pairs: Vec<_> = questions.iter().map(|text| (text.as_str(), "42")).collect();
    let runner = Workspace::new().with_model(&model);
    runner.write("qa.xml", evaluation(&pairs));
    runner
        .run_on(&Server::lookup(), &format!("--trials {trials}"))
        .exits(0);
    workspace.write(&format!("{name}/run.jsonl"), runner.read("out/run.jsonl"));
}

fn numbered(count: usize) -> Vec<String> {
    let numbers = 1..=count;
    numbers
        .map(|number| format!("Question {number}?"))
        .collect()
}

#[test]
fn compare_says_what_changed_and_whether_it_is_noise() {
    let mut workspace = Workspace::new();
    let models = [
        ("idle", model(|_| respond("NOT_FOUND"))),
        ("hurried", model(|it| solve(it, false))),
        ("careful", model(|it| solve(it, true))),
    ];
    for (name, model) in &models {
        workspace = workspace.with_model(model);
        workspace
            .run(&format!("run --sandbox --out {name}"))
            .exits(0);
    }
    assert_snapshot!(workspace.run("compare hurried careful").exits(0).out);
    workspace
        .run("compare idle careful")
        .exits(0)
        .says("✓ Better, by more than noise (p = 0.0020)");
    let worse = workspace.run("compare careful idle --json").exits(0).json();
    assert_eq!(
        json!([worse["broke"].as_array().unwrap().len(), worse["tokens"]]),
        json!([10, [330.0, 110.0]])
    );

    let relay = model(relay);
    let other = Workspace::asking(1, &relay);
    other.run_on(&Server::lookup(), "").exits(0);
    workspace
        .run(&format!("compare idle {}", other.path("out").display()))
        .exits(2)
        .says("no finished question in common");
}

#[test]
fn one_trial_against_six_tells_a_regression_from_the_same_model() {
    let workspace = Workspace::new();
    let questions = numbered(20);
    // Both fail one attempt in ten.
    run(&workspace, "one", &questions, 1, |number, _| {
        number % 10 != 0
    });
    run(&workspace, "six", &questions, 6, |number, trial| {
        (number + trial) % 10 != 1
    });
    let same = workspace.run("compare one six --json").exits(0).json();
    // Counting changed questions would call this worse.
    assert_eq!(same["fixed"].as_array().unwrap().len(), 2);
    assert_eq!(same["broke"].as_array().unwrap().len(), 10);
    assert_eq!(same["more_than_noise"], false);
    assert!(same["interval"][0].as_f64().unwrap() < 0.0);
    assert!(same["interval"][1].as_f64().unwrap() > 0.0);

    run(&workspace, "worse", &questions, 6, |number, trial| {
        (number + trial) % 5 < 2
    });
    let worse = workspace.run("compare one worse").exits(0);
    assert_snapshot!(worse.out[worse.out.find("Score:").unwrap()..]);
}

#[test]
fn the_score_says_which_run_is_better_and_the_count_of_changes_does_not() {
    let workspace = Workspace::new();
    let questions = numbered(25);
    run(&workspace, "before", &questions, 6, |number, trial| {
        number <= 12 || trial > 0
    });
    run(&workspace, "after", &questions, 6, |number, _| number > 12);
    workspace
        .run("compare before after")
        .exits(0)
        .says("Fixed: 13")
        .says("Broke: 12")
        .says("✗ Worse, by more than noise");
}

#[test]
fn a_question_that_stands_many_times_is_one_question() {
    let workspace = Workspace::new();
    let mut repeated = vec!["Question 1?".to_owned(); 8];
    repeated.push("Question 2?".into());
    run(&workspace, "before", &repeated, 1, |_, times| times < 2);
    let rewrapped = vec!["Question\n  1?".to_owned(); 8];
    run(&workspace, "after", &rewrapped, 1, |_, _| true);

    let comparison = workspace.run("compare before after --json").exits(0).json();
    assert_eq!(comparison["paired"], 1);
    assert_eq!(comparison["unpaired"], 1);
    assert_eq!(comparison["scores"], json!([0.25, 1.0]));
    assert_eq!(comparison["detectable_change"], json!(null));
    workspace
        .run("compare before after")
        .exits(0)
        .says("25% → 100%  gave \"41\"")
        .says("within noise")
        .says("too small to show any change");
}
