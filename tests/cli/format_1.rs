//! A format-1 suite, journal and logs keep their meaning.
//!
//! `tests/formats/suite-1/written` holds what release 0.1.0 made of that suite. Never write those files again with a
//! later build: they stand for what users have on disk. `ORIGIN` takes the place of a server's address, and
//! `<record N>` of the id of the Nth record that seeding created.

use std::fs;

use resume_eval::sandbox::Version;
use serde_json::{Value, json};

use crate::support::{
    Server, Workspace,
    model::{Conversation, Turn, model, respond},
    repository,
};

const SUITE: &str = "tests/formats/suite-1";
const LOG: &str = "stored/run.jsonl";

fn suite() -> Workspace {
    let workspace = Workspace::new();
    for file in [
        "fixture/account.yaml",
        "fixture/questions.yaml",
        "fixture/scenarios.yaml",
        "evaluation.xml",
    ] {
        workspace.write(file, fs::read(repository(SUITE).join(file)).unwrap());
    }
    workspace
}

fn written(file: &str) -> String {
    fs::read_to_string(repository(SUITE).join("written").join(file)).unwrap()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What 0.1.0 reported of the log of `run` or of `scenarios`, without the transcripts.
fn old_report(command: &str) -> Value {
    serde_json::from_str(&written(&format!("{command}-report.json"))).unwrap()
}

/// Requires equal values, and names the first place where they differ.
#[track_caller]
fn assert_same(found: &Value, old: &Value, place: &str) {
    match (found, old) {
        (Value::Object(found), Value::Object(old)) => {
            let mut found_keys: Vec<_> = found.keys().collect();
            let mut old_keys: Vec<_> = old.keys().collect();
            found_keys.sort();
            old_keys.sort();
            assert_eq!(found_keys, old_keys, "the keys of {place}");
            for (key, value) in old {
                assert_same(&found[key], value, &format!("{place}.{key}"));
            }
        }
        (Value::Array(found), Value::Array(old)) => {
            assert_eq!(found.len(), old.len(), "the length of {place}");
            for (index, value) in old.iter().enumerate() {
                assert_same(&found[index], value, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(found, old, "{place}"),
    }
}

#[test]
fn the_questions_have_the_same_answers() {
    let workspace = suite();
    let report = workspace.run("validate --json").exits(0).json();
    let old = json!(json_lines(&written("answers.jsonl")));
    assert_same(&report["questions"], &old, "questions");
    assert_eq!(
        workspace.run("generate -o -").exits(0).out,
        workspace.read("evaluation.xml")
    );
    workspace.run("verify --sandbox").exits(0).says("25 of 25");
}

#[test]
fn the_plan_is_the_same() {
    let report = suite().run("seed --json").exits(0).json();
    let old = json!(json_lines(&written("plan.jsonl")));
    assert_same(&report["plan"], &old, "plan");
}

/// Requires that the server got the writes that 0.1.0 sent, and no others.
#[track_caller]
fn assert_got_the_old_writes(server: &Server) {
    let mut old = written("requests.jsonl");
    for write in json_lines(&old) {
        if let Some(placeholder) = write["creates"].as_str() {
            old = old.replace(placeholder, &id_created_by(&write, server));
        }
    }
    let mut old = json_lines(&old);
    for write in &mut old {
        write.as_object_mut().unwrap().remove("creates");
    }

    let mut found = Vec::new();
    for request in server.requests() {
        if request.is_write() {
            let path = request.path.trim_start_matches("/api/openapi");
            found.push(json!({ "method": request.method, "path": path, "body": request.body }));
        }
    }
    assert_same(&json!(found), &json!(old), "writes");
}

fn id_created_by(write: &Value, server: &Server) -> String {
    let list = server.api("GET", write["path"].as_str().unwrap(), Value::Null);
    let rows = list.get("items").unwrap_or(&list).as_array().unwrap();
    // In this suite no two applications have one role.
    let body = &write["body"];
    let row = rows
        .iter()
        .find(|row| row["name"] == body["name"] && row["role"] == body["role"])
        .unwrap_or_else(|| panic!("nothing was created like {body}"));
    row["id"].as_str().unwrap().to_owned()
}

#[test]
fn seeding_sends_the_same_requests() {
    let server = Server::of(Version::V6_0);
    suite()
        .against(&server)
        .run("seed --seed --concurrency 1")
        .exits(0);
    assert_got_the_old_writes(&server);
}

#[test]
fn a_stopped_journal_is_finished() {
    // The journal ends as the 16th write goes out, so that write may or may not have arrived.
    for arrived in [15, 16] {
        let server = Server::of(Version::V6_0);
        let mut journal = written("seed-journal.jsonl").replace("ORIGIN", &server.origin);
        let mut writes = written("requests.jsonl");
        for index in 0..arrived {
            let write = &json_lines(&writes)[index];
            server.api(
                write["method"].as_str().unwrap(),
                write["path"].as_str().unwrap(),
                write["body"].clone(),
            );
            if let Some(placeholder) = write["creates"].as_str() {
                let id = id_created_by(write, &server);
                journal = journal.replace(placeholder, &id);
                writes = writes.replace(placeholder, &id);
            }
        }

        let workspace = suite().against(&server);
        workspace.write("seed-journal.jsonl", journal);
        workspace
            .run("seed --seed --resume --concurrency 1")
            .exits(0)
            .says("every record matches the fixture, and 25 of 25 answers agree");
        assert_got_the_old_writes(&server);
    }
}

#[test]
fn every_kind_of_expectation_can_be_met() {
    suite()
        .run("scenarios --check")
        .exits(0)
        .says("All 62 controls hold");
}

#[test]
fn every_kind_of_expectation_refuses_a_near_miss() {
    // The scenario, a piece of its solution, what takes its place, and the expectation that is then unmet.
    #[rustfmt::skip]
    let near_misses = [
        ("becomes-text", r#"value: "*Principal* E"#, r#"value: "Principal E"#, "headline to become"),
        ("becomes-text", "<p>Now *plain*", "<p>Now <em>plain</em>", "summary to become"),
        ("becomes-text", "items/0/position", "items/1/position", "position to become"),
        ("becomes-text", "value: [Go, Rust]", "value: [Rust, Go]", "keywords to become"),
        ("becomes-values", "durationMinutes: 90", "durationMinutes: 9", "minutes to become"),
        ("becomes-values", "09:00:00+01:00", "09:00:00+00:00", "at to become"),
        ("becomes-values", "tags: [a, b]", "tags: [a, b, c]", "tags to become"),
        ("becomes-link", "resumeId: $resume(Spare)", "resumeId: *main-id", "resume to become"),
        ("replaces", "value: Senior Engineer", "value: Senior", "headline to have"),
        ("replaces", "<p>I ship *fast*", "<p>I ship <em>fast</em>", "summary to have"),
        ("replaces", "<p>1. Built the platform.</p>", "<p>Built the platform.</p>", "description to have"),
        ("replaces", "keywords/1", "keywords/0", "keywords to have"),
        ("gains", "[Helm, SQL, Kafka", "[Helm, Kafka", "requirements to gain"),
        ("gains", "email: cy@", "email: xcy@", "contacts to gain"),
        ("gains", "[new, local]", "[new, locals]", r#""Pier" to gain"#),
        ("resume-items", "[AWS, Helm]", "[AWS, Helms]", "skills to gain"),
        ("resume-items", "education/items/0", "experience/items/0", "education[Elm College] to be removed"),
        ("removed", "salary: null", r#"salary: "0""#, "salary to be removed"),
        ("removed", "tool: delete_resume", "tool: lock_resume", r#""Spare" to be removed"#),
        ("settings", "value: ditto", "value: pikachu", "template to become"),
        ("settings", "/skills/hidden", "/education/hidden", "hidden to become"),
        ("settings", "isPublic: true", "isPublic: false", "isPublic to become"),
        ("notes", "notes: Ask Bo", "notes: Ask Ada", "notes to become"),
        ("notes", "date: 2024-04-02", "date: 2024-04-03", "notes to gain"),
    ];
    for (scenario, right, wrong, unmet) in near_misses {
        let workspace = suite();
        workspace.edit("fixture/scenarios.yaml", right, wrong);
        workspace
            .run(&format!("scenarios --check --only {scenario}"))
            .exits(1)
            .says(&format!("✗ {scenario}, reference: it fails final-state"))
            .says(unmet);
    }
}

#[test]
fn the_logs_give_the_same_reports() {
    for command in ["run", "scenarios"] {
        let workspace = suite();
        workspace.write(LOG, written(&format!("{command}.jsonl")));
        let text = workspace.run("report stored").exits(0).out;
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.retain(|line| !line.starts_with("Right with no tool call"));
        // One scenario has one sample, and 0.1.0 took this over the others alone.
        let old =
            written(&format!("{command}-report.txt")).replace("pass^1 54.5%, pass^2 0%.\n", "");
        assert_eq!(lines.concat(), old);

        // Transcripts would repeat the whole log here. The snapshots of `report.rs` pin them.
        let mut report = workspace.run("report stored --format json").exits(0).json();
        for task in report["tasks"].as_array_mut().unwrap() {
            for attempt in task["attempts"].as_array_mut().unwrap() {
                attempt.as_object_mut().unwrap().remove("transcript");
            }
        }
        let mut old = old_report(command);
        old["summary"]["pass_k"].as_array_mut().unwrap().truncate(1);
        remove_new_keys(&mut report["summary"], &old["summary"]);
        assert_same(&report, &old, command);
    }
}

/// A summary may gain keys.
fn remove_new_keys(found: &mut Value, old: &Value) {
    if let Value::Object(fields) = found {
        fields.retain(|key, _| old.get(key).is_some());
        for (key, value) in fields {
            remove_new_keys(value, &old[key]);
        }
    }
}

/// Each attempt's status, and the rule behind each of its faults. Their wording is free to change.
fn verdicts(report: &Value) -> Vec<String> {
    let mut verdicts = Vec::new();
    for task in report["tasks"].as_array().unwrap() {
        for attempt in task["attempts"].as_array().unwrap() {
            let mut verdict = format!("{} {} {}", task["id"], attempt["trial"], attempt["status"]);
            if attempt["status"] == "failed" {
                for reason in attempt["reasons"].as_array().unwrap() {
                    let rule = reason.as_str().unwrap().split(':').next().unwrap();
                    verdict += &format!(", {rule}");
                }
            }
            verdicts.push(verdict);
        }
    }
    verdicts
}

#[test]
fn grading_the_stored_changes_again_gives_the_same_verdicts() {
    let log = written("scenarios.jsonl");
    // With its grades left in, a regrade that did nothing would pass.
    let ungraded: String = log
        .split_inclusive('\n')
        .filter(|line| !line.starts_with(r#"{"event":"graded""#))
        .collect();
    assert!(ungraded.len() < log.len());

    let old = verdicts(&old_report("scenarios"));
    assert_eq!(old.len(), 22);
    for log in [log, ungraded] {
        let workspace = suite();
        workspace.write(LOG, log);
        // Exit 4, since one attempt is unfinished.
        workspace.run("scenarios --regrade stored").exits(4);
        let report = workspace.run("report stored --json").exits(0).json();
        assert_same(&json!(verdicts(&report)), &json!(old), "verdicts");
    }
}

/// Resumes a stored log, and keeps a copy of it as the run `before`.
fn resumed(command: &str, flags: &str, model: &Server) -> Workspace {
    let workspace = suite().with_model(model);
    let log = written(&format!("{command}.jsonl")).replace("ORIGIN", &model.origin);
    workspace.write(LOG, &log);
    workspace.write("before/run.jsonl", &log);
    workspace
        .run(&format!("{command} {flags} --resume --out stored"))
        .exits(0);

    // What was unfinished now passes, and the rest is as it was.
    let expected: Vec<_> = verdicts(&old_report(command))
        .iter()
        .map(|verdict| verdict.replace("unfinished", "passed"))
        .collect();
    let report = workspace.run("report stored --json").exits(0).json();
    assert_same(&json!(verdicts(&report)), &json!(expected), "verdicts");
    workspace
}

#[test]
fn a_run_is_resumed_and_compared() {
    // One attempt met an outage, and the run was killed during the last.
    let model = model(|conversation| {
        if conversation.prompt.contains("Answer NONE") {
            respond("NONE")
        } else {
            respond("screening")
        }
    });
    let workspace = resumed("run", "--sandbox", &model);
    assert_eq!(model.requests().len(), 2);

    let comparison = workspace
        .run("compare before stored --json")
        .exits(0)
        .json();
    assert_eq!(comparison["paired"], 23);
    assert_eq!(comparison["fixed"], json!([]));
    assert_eq!(comparison["broke"], json!([]));
}

/// Carries out the scenario `conditions`, whose second trial is unfinished.
fn move_to_ulm(conversation: &Conversation) -> Turn {
    let list = ("list_applications", json!({}));
    let Some(Value::Array(applications)) = conversation.result(&list) else {
        return Turn::Call(vec![list]);
    };
    let lead = applications.iter().find(|row| row["role"] == "Lead");
    let id = &lead.unwrap()["id"];
    match conversation.results.len() {
        1 => Turn::Call(vec![(
            "update_application",
            json!({ "id": id, "location": "Ulm" }),
        )]),
        2 => Turn::Call(vec![("read_application", json!({ "id": id }))]),
        _ => Turn::Say("Done.".into()),
    }
}

#[test]
fn scenarios_are_resumed_graded_again_and_compared() {
    let model = model(move_to_ulm);
    let workspace = resumed("scenarios", "--trials 2", &model);
    assert_eq!(model.requests().len(), 4);

    // The log now holds the changes of two releases.
    workspace
        .run("scenarios --regrade stored")
        .exits(0)
        .says("(12 of 22");

    let comparison = workspace
        .run("compare before stored --json")
        .exits(0)
        .json();
    assert_eq!(comparison["paired"], 11);
    assert_eq!(comparison["fixed"], json!([]));
    assert_eq!(comparison["broke"], json!([]));
}
