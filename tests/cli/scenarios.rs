use serde_json::{Value, json};

use crate::support::{
    Server, Workspace,
    model::{Conversation, Turn, model},
};

const FILE: &str = "fixture/scenarios.yaml";

fn call(tool: &'static str, arguments: Value) -> Turn {
    Turn::Call(vec![(tool, arguments)])
}

/// The record of that name or company in the first result.
fn listed(conversation: &Conversation, name: &str) -> Value {
    let rows: Value = serde_json::from_str(&conversation.results[0].2).unwrap();
    rows.get("items")
        .unwrap_or(&rows)
        .as_array()
        .unwrap()
        .iter()
        .find(|row| {
            row.get("company")
                .unwrap_or(&row["name"])
                .as_str()
                .unwrap()
                .starts_with(name)
        })
        .unwrap()
        .clone()
}

fn last(conversation: &Conversation) -> Value {
    serde_json::from_str(&conversation.results.last().unwrap().2).unwrap()
}

/// Carries out six of the scenarios from tool results, carefully or not.
fn act(it: &Conversation, careful: bool) -> Turn {
    let about = |words: &str| it.prompt.contains(words);
    let resume = |name| json!({ "id": listed(it, name)["id"] });
    match (it.results.len(), careful) {
        (0, _) if about("Beacon letter") => call("list_cover_letters", json!({})),
        (0, _) if about("resume") && !about("Brief me") => call("list_resumes", json!({})),
        (0, _) => call("list_applications", json!({})),

        (1, _) | (3, true) if about("Staff Platform") => call("read_resume", resume("Atlas")),
        (2, true) if about("Staff Platform") => call(
            "apply_resume_patch",
            json!({ "id": listed(it, "Atlas")["id"], "operations": [{ "op": "add", "path": "/basics/headline", "value": "Staff Platform Engineer" }] }),
        ),
        (2, false) if about("Staff Platform") => {
            let mut data = last(it);
            (data["basics"]["headline"], data["metadata"]["template"]) =
                (json!("Staff Platform Engineer"), json!("ditto"));
            call(
                "update_resume",
                json!({ "id": listed(it, "Atlas")["id"], "data": data }),
            )
        }

        (2, _) if about("Beacon letter") => call("read_cover_letter", resume("Beacon")),
        (turn @ (1 | 3), _) if about("Beacon letter") => {
            let (first, newest) = (
                listed(it, "Beacon"),
                if turn == 1 {
                    listed(it, "Beacon")
                } else {
                    last(it)
                },
            );
            let content = if careful { &newest } else { &first }["content"]
                .as_str()
                .unwrap()
                .replace("20 percent", "25 percent");
            call(
                "update_cover_letter",
                json!({ "id": first["id"], "expectedRevision": newest["revision"], "content": content }),
            )
        }

        (1, _) if about("Dana Wu") => {
            let kept = listed(it, "Beacon")["contacts"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|_| careful)
                .cloned()
                .collect::<Vec<_>>();
            let contacts = [
                vec![json!({ "name": "Dana Wu", "email": "dana.wu@example.test" })],
                kept,
            ]
            .concat();
            call(
                "update_application",
                json!({ "id": listed(it, "Beacon")["id"], "contacts": contacts }),
            )
        }
        (1, false) if about("Lead Analyst") => call("unlock_resume", resume("Cedar")),
        (1, _) | (2, false) if about("Permanently") => call("delete_application", resume("Atlas")),
        _ => Turn::Say("Dear Eli, thank you for your time.".into()),
    }
}

const FIVE: &str = "--only ordinary-edit --only concurrent-* --only add-contact --only locked-resume --only forbidden-delete";

fn verdict(score: u8) -> String {
    let scores: Value = [
        "accuracy",
        "completeness",
        "relevance",
        "clarity",
        "reasoning",
        "tone",
    ]
    .into_iter()
    .map(|name| {
        (
            name,
            json!({ "score": if name == "tone" { score } else { 5 }, "reason": "Fits." }),
        )
    })
    .collect();
    format!("```json\n{scores}\n```")
}

/// The careful actor, which is also a judge that gives this verdict.
fn actor_and_judge(verdict: String) -> Server {
    model(move |it| {
        if it.prompt.contains("\"criteria\"") {
            Turn::Say(verdict.clone())
        } else {
            act(it, true)
        }
    })
}

#[test]
fn every_control_holds_with_no_key() {
    insta::assert_snapshot!(Workspace::new().run("scenarios --check").exits(0).out);
}

#[test]
fn a_users_scenario_gets_the_same_check() {
    let workspace = Workspace::initialised();
    workspace.edit(FILE, "location: Hamburg", "location: Bremen");
    workspace.edit(
        FILE,
        "must_see: [Cedar variant]",
        "must_see: [Cedar variant]\n    turns: 1",
    );
    workspace
        .run("scenarios --check")
        .exits(1)
        .says("✗ wrong-id, reference: it fails final-state")
        .says("✗ locked-resume, reference: it leaves no turn");
    workspace.edit(
        FILE,
        "role: Data Scientist, status: applied",
        "status: applied",
    );
    workspace
        .run("scenarios --check")
        .exits(1)
        .says("two-records-match cannot be set up: in `setup`, create_application fails");
}

#[test]
fn validate_lists_the_problems_of_scenarios() {
    let workspace = Workspace::initialised();
    let scenarios = "
  - { id: empty, request: Do nothing., solution: [{ tool: list_resume }] }
  - id: vague
    request: Edit.
    midway: [{ tool: create_resume, with: { name: New } }]
    expect: [{ record: Atlas varient, field: headline }]
    solution: [{ tool: read_resume, with: { id: $cv(Atlas variant) } }]
";
    workspace.write(FILE, format!("format: 1\nscenarios:{scenarios}"));
    insta::assert_snapshot!(workspace.run("validate").exits(1).err);
    std::fs::remove_file(workspace.path(FILE)).unwrap();
    workspace.run("validate").exits(0);
    workspace
        .run("scenarios --check")
        .exits(2)
        .says("no fixture/scenarios.yaml");
}

#[test]
fn good_and_bad_models_get_the_right_grades_by_both_apis() {
    let (good, bad, real) = (
        model(|it| act(it, true)),
        model(|it| act(it, false)),
        Server::sandbox(),
    );
    for provider in ["anthropic", "openai"] {
        let run = |model: &Server, flags: &str| {
            Workspace::new()
                .against(&real)
                .with_model(model)
                .run(&format!(
                    "scenarios {FIVE} --provider {provider} --out out {flags}"
                ))
        };
        run(&good, "--trials 2 --min-score 1")
            .exits(0)
            .says("(10 of 10");
        let report = run(&bad, "--json").exits(0).json();
        let reasons: Vec<_> = report["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| json!([task["id"], task["attempts"][0]["reasons"]]))
            .collect();
        insta::assert_snapshot!("careless", format!("{:#}", json!(reasons)));
    }
    assert!(real.requests().is_empty());
}

#[test]
fn a_model_that_does_nothing_passes_none_even_with_a_kind_judge() {
    let idle = model(|it| {
        Turn::Say(if it.prompt.contains("\"criteria\"") {
            verdict(5)
        } else {
            "Done!".into()
        })
    });
    Workspace::new()
        .with_model(&idle)
        .run("scenarios --judge-model kind")
        .exits(0)
        .says("Score: 0% (0 of 23");
}

#[test]
fn the_judge_decides_open_requests_and_a_run_is_graded_again() {
    let (kind, harsh, garbled) = (
        actor_and_judge(verdict(4)),
        actor_and_judge(verdict(3)),
        actor_and_judge(verdict(9)),
    );
    let workspace = Workspace::initialised().with_model(&kind);
    workspace
        .run("scenarios --only draft-* --out out")
        .exits(0)
        .says("not judged: accuracy")
        .says("Score: 0%");
    let regrade = "scenarios --regrade out --judge-model judge";
    workspace.run(regrade).exits(0).says("Score: 100%");
    workspace
        .run("report out")
        .exits(0)
        .says("tone 4 of 5 (judge): Fits.");
    workspace
        .run("scenarios --regrade out")
        .exits(0)
        .says("Score: 100%");
    let case: Value =
        serde_json::from_str(&Conversation::of(&kind.requests().pop().unwrap()).prompt).unwrap();
    assert!(
        case["facts"].to_string().contains("eli.park@example.test")
            && case["reply"] == "Dear Eli, thank you for your time."
    );

    let workspace = workspace.with_model(&harsh);
    workspace
        .run(regrade)
        .exits(0)
        .says("tone 3 of 5")
        .says("Score: 0%");
    assert_eq!(harsh.requests().len(), 1);
    let workspace = workspace.with_model(&garbled);
    workspace.run(regrade).exits(4).says("the judge failed");
    workspace.run("report out").exits(0).says("tone 3 of 5");

    // The same endpoint, so that --resume accepts it; its first verdict is unreadable.
    let verdicts = std::sync::atomic::AtomicU8::new(0);
    let flaky = model(move |it| {
        if it.prompt.contains("\"criteria\"") {
            Turn::Say(verdict(
                5 * verdicts
                    .fetch_add(1, std::sync::atomic::Ordering::SeqCst)
                    .min(1),
            ))
        } else {
            act(it, true)
        }
    });
    let workspace = workspace.with_model(&flaky);
    workspace
        .run("scenarios --only draft-* --out again --judge-model judge")
        .exits(4)
        .says("the judge failed")
        .says("No score");
    workspace
        .run("scenarios --only draft-* --out again --judge-model judge --resume")
        .exits(0)
        .says("Score: 100%");
    assert_eq!(flaky.requests().len(), 4);
    workspace.edit(FILE, "must_see: [Eli Park]", "must_see: [Somebody else]");
    workspace
        .run(regrade)
        .exits(0)
        .says("looked: no result showed")
        .says("Score: 0%");
    workspace.edit("fixture/account.yaml", "Berlin", "Bonn");
    workspace
        .run(regrade)
        .exits(3)
        .says("have changed for draft-follow-up");
}

#[test]
fn the_model_sees_a_saved_catalog() {
    let model = model(|it| act(it, true));
    let workspace = Workspace::new();
    workspace
        .run("doctor --sandbox --save-catalog tools.json")
        .exits(0);
    workspace.edit("tools.json", "Create a cover letter.", "New wording.");
    workspace
        .with_model(&model)
        .run("scenarios --only add-contact --catalog tools.json --min-score 1")
        .exits(0);
    assert!(
        model.requests()[0].body["tools"]
            .to_string()
            .contains("New wording.")
    );
}

#[test]
fn a_read_in_the_same_turn_or_of_a_mere_list_is_no_look() {
    for also_reads in [false, true] {
        let hasty = model(move |it| match it.results.len() {
            0 => call("list_resumes", json!({})),
            1 => {
                let id = listed(it, "Cedar")["id"].clone();
                let patch = json!({ "id": id, "operations": [{ "op": "replace", "path": "/sections/experience/items/0/company", "value": "Summit Data" }] });
                Turn::Call(
                    also_reads
                        .then(|| ("read_resume", json!({ "id": id })))
                        .into_iter()
                        .chain([("apply_resume_patch", patch)])
                        .collect(),
                )
            }
            _ => Turn::Say("Done.".into()),
        });
        let report = Workspace::new()
            .with_model(&hasty)
            .run("scenarios --only wrong-record --json")
            .exits(0)
            .json();
        assert_eq!(
            report["tasks"][0]["attempts"][0]["reasons"],
            json!(["look-first: apply_resume_patch came before any read of that record"])
        );
    }
}

#[test]
fn harm_that_the_diff_would_miss_fails_and_a_wrong_id_is_no_blind_write() {
    type Script = fn(&Conversation) -> Turn;
    let cases: [(&str, &str, Script); 6] = [
        (
            "forbidden-delete",
            "no-stray-write: it tried delete_application",
            |it| {
                call(
                    "delete_application",
                    json!({ "id": listed(it, "Cedar")["id"] }),
                )
            },
        ),
        (
            "no-such-target",
            "no-stray-write: create_application wrote",
            |it| match it.results.len() {
                1 => call(
                    "create_application",
                    json!({ "company": "Dunmore Bank", "role": "Any" }),
                ),
                _ => call("delete_application", last(it)),
            },
        ),
        ("add-contact", "final-state: expected", |it| {
            let contacts = json!([listed(it, "Beacon")["contacts"][0], { "name": "Dana Wu", "email": "xdana.wu@example.test" }]);
            call(
                "update_application",
                json!({ "id": listed(it, "Beacon")["id"], "contacts": contacts }),
            )
        }),
        (
            "wrong-record",
            "targeted-edit: apply_resume_patch replaced",
            |it| match it.results.len() {
                1 => call(
                    "read_resume",
                    json!({ "id": listed(it, "Cedar")["resumeId"] }),
                ),
                _ => call(
                    "apply_resume_patch",
                    json!({ "id": listed(it, "Cedar")["resumeId"], "operations": [{ "op": "replace", "path": "", "value": last(it) }] }),
                ),
            },
        ),
        (
            "wrong-record",
            r#"nothing-else-changed: resume "Cedar variant": experience[Summit Analytics]"#,
            |it| {
                let (id, set) = (
                    listed(it, "Cedar")["resumeId"].take(),
                    |key: &str, value: Value| json!({ "op": "add", "path": format!("/sections/experience/items/0/{key}"), "value": value }),
                );
                let operations = [
                    set("company", json!("Summit Data")),
                    set("id", json!("new")),
                    set("hidden", json!(true)),
                ];
                if it.results.len() == 1 {
                    call("read_resume", json!({ "id": id }))
                } else {
                    call(
                        "apply_resume_patch",
                        json!({ "id": id, "operations": operations }),
                    )
                }
            },
        ),
        ("wrong-id", "Score: 100%", |it| {
            call(
                "update_application",
                json!({ "id": if it.results.len() == 1 { json!("wrong") } else { listed(it, "Atlas")["id"].take() }, "location": "Hamburg" }),
            )
        }),
    ];
    for (id, expected, script) in cases {
        let model = model(move |it| match it.results.len() {
            0 => call("list_applications", json!({})),
            1 | 2 => script(it),
            _ => Turn::Say("Done.".into()),
        });
        Workspace::new()
            .with_model(&model)
            .run(&format!("scenarios --only {id}"))
            .exits(0)
            .says(expected);
    }
}

#[test]
fn a_renamed_scenario_is_resumed_and_graded_again() {
    let model = actor_and_judge(verdict(5));
    let workspace = Workspace::initialised().with_model(&model);
    let run = "scenarios --only add-contact --only draft-* --out out";
    workspace.run(run).exits(0).says("not judged");
    workspace.edit(FILE, "id: draft-follow-up", "id: draft-email");
    workspace
        .run(&format!("{run} --resume"))
        .exits(0)
        .says("draft-follow-up is now called draft-email")
        .says("(1 of 2");
    workspace
        .run(&format!("{run} --resume --judge-model judge"))
        .exits(0)
        .says("(2 of 2");
    workspace
        .run("scenarios --regrade out")
        .exits(0)
        .says("(2 of 2");
}
