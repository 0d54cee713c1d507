//! The client on what 6.1 changed, with the sandbox as each version.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use resume_eval::sandbox::{Sandbox, Version};
use serde_json::{Value, json};

use crate::support::{
    Reply, Request, Running, Server, Workspace,
    model::{model, respond},
};

#[test]
fn a_generated_suite_seeds_and_verifies_on_both_versions() {
    for (version, planned) in [
        (Version::V6_0, "requests"),
        (Version::V6_1, "requests_on_6_1"),
    ] {
        let server = Server::of(version);
        let workspace = Workspace::synthesized("--applications 60 --rng-seed 3").against(&server);
        workspace
            .run("seed --seed")
            .exits(0)
            .says(&format!("a stand-in for Reactive Resume {version}"))
            .never_says("warning");
        // An edit of a letter that a link overtakes is two requests more.
        let planned = workspace.run("seed --json").json()[planned]
            .as_u64()
            .unwrap() as usize;
        let sent = server.requests().len();
        assert!(
            (planned..planned * 11 / 10).contains(&sent),
            "{sent} for {planned}"
        );
        workspace.run("verify").exits(0).never_says("warning");
    }
}

#[test]
fn stages_of_one_day_keep_their_order() {
    let workspace = Workspace::with_suite("rejected");
    workspace.edit("fixture/account.yaml", "2025-01-20", "2025-01-07");
    for version in [Version::V6_0, Version::V6_1] {
        let server = Server::of(version);
        let mut seed = workspace.command("seed --seed");
        seed.env("MCP_EVALUATION_APP_URL", &server.origin);
        seed.env("MCP_EVALUATION_API_KEY", "sandbox-write");
        assert!(seed.status().unwrap().success(), "{version}");
    }
}

#[test]
fn a_letter_is_edited_though_a_link_has_just_raised_its_revision() {
    let is_first = AtomicBool::new(true);
    let server = Server::tampering(move |request, pass| {
        if request.body["expectedRevision"].is_number() && is_first.swap(false, SeqCst) {
            let body = json!({ "expectedRevision": request.body["expectedRevision"] });
            assert_eq!(
                pass(&Request {
                    body,
                    ..request.clone()
                })
                .status,
                200
            );
        }
        pass(request)
    });
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(0);

    let server =
        Server::tampering(
            |request, pass| match request.body["expectedRevision"].is_number() {
                true => Reply::new(409, json!({ "code": "CONFLICT" })),
                false => pass(request),
            },
        );
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(4)
        .says("409 CONFLICT");
}

#[test]
fn a_letters_link_that_mirrors_none_is_drift() {
    let server = Server::of(Version::V6_0);
    let workspace = Workspace::new().against(&server);
    workspace.run("seed --seed").exits(0);
    let letter = format!(
        "/cover-letters/{}",
        server.id_of("/cover-letters", "Beacon")
    );
    let application = server.id_of("/applications", "Atlas");
    server.api(
        "PUT",
        &letter,
        json!({ "expectedRevision": 1, "applicationId": application }),
    );
    workspace
        .run("verify")
        .exits(1)
        .says("application: expected nothing, found \"Atlas Health");
}

/// A suite that 6.0 stores, past one of 6.1's limits, and the cure that it is given.
fn suites_past_a_limit() -> Vec<(Workspace, &'static str)> {
    let application = |number: usize, more: Value| {
        let mut application = more;
        application["company"] = json!(format!("C{number}"));
        application["role"] = json!("R");
        application["stages"] = json!([{ "stage": "applied", "date": "2025-01-07" }]);
        application
    };
    let revisions = |key: &str| json!([{ "date": "2025-01-01", key: "Hello" }]);
    let follow_ups: Vec<_> = (0..101)
        .map(|number| application(number, json!({ "follow_up": "2025-02-01T09:00:00Z" })))
        .collect();
    let accounts = [
        (
            json!({ "applications": follow_ups }),
            "remove `follow_up` from 1 of them",
        ),
        (
            json!({
                "letters": [{ "key": "all", "name": "To all", "revisions": revisions("text") }],
                "applications": [application(0, json!({ "letter": "all" })), application(1, json!({ "letter": "all" }))],
            }),
            "give each a letter of its own",
        ),
        (
            json!({ "applications": [
                application(0, json!({ "url": "https://jobs.example.test/7" })),
                application(1, json!({ "url": "https://jobs.example.test/7?utm_source=mail" })),
            ] }),
            "change or remove the `url` of one",
        ),
        (
            json!({
                "resumes": [{ "key": "long", "name": "x".repeat(65), "revisions": revisions("headline") }],
                "applications": [application(0, json!({}))],
            }),
            "shorten its first eight words",
        ),
    ];
    let mut suites = Vec::new();
    for (mut account, cure) in accounts {
        account["format"] = json!(2);
        account["person"] = json!({ "name": "Noor" });
        let workspace = Workspace::new();
        workspace.write("fixture/account.yaml", account.to_string());
        workspace.write("fixture/questions.yaml", "format: 2\nquestions: [{ id: all, ask: How many?, derive: [from: applications, count] }]");
        workspace.run("generate").exits(0);
        suites.push((workspace, cure));
    }
    suites
}

#[test]
fn each_new_limit_is_a_guard_on_6_1_alone() {
    for (workspace, cure) in suites_past_a_limit() {
        workspace.run("validate").exits(0);
        workspace.run("seed").exits(0).says(cure);
        workspace
            .run("seed --seed --sandbox")
            .exits(0)
            .says("Reactive Resume 6.0");
        workspace
            .run("sandbox --server 6.1 --port 0")
            .exits(3)
            .says(cure);

        let server = Server::of(Version::V6_1);
        let workspace = workspace.against(&server);
        for command in ["seed --seed", "seed --seed --new-account", "doctor"] {
            workspace.run(command).exits(3).says(cure);
        }
        assert_eq!(server.writes(), 0);
    }
}

#[test]
fn a_6_0_that_has_the_features_of_6_1_has_its_guards() {
    let sandbox = Sandbox::new(Version::V6_1);
    let server = Server::in_front_of(sandbox.clone(), |request, pass| {
        match request.is("GET", "/health") {
            true => pass(request).edited(|health| health["version"] = json!("6.0.9")),
            false => pass(request),
        }
    });
    let (workspace, cure) = suites_past_a_limit().remove(0);
    let workspace = workspace.against(&server);
    workspace.run("seed --seed").exits(3).says(cure);
    workspace
        .run("seed --seed --new-account")
        .exits(3)
        .says(cure);
    assert_eq!(sandbox.accounts(), 0);
    assert!(!workspace.path(".env").exists());
}

#[test]
fn a_large_generated_suite_is_within_the_limits() {
    let workspace = Workspace::synthesized("--applications 1000 --questions 1 --rng-seed 1");
    let facts = workspace.run("seed --json").exits(0).json();
    assert_eq!(facts["beyond_limits_of_6_1"], json!([]));
    assert_eq!(
        workspace
            .read("fixture/account.yaml")
            .matches("follow_up:")
            .count(),
        100
    );
}

fn trash_an_application(server: &Server) {
    let id = server.api(
        "POST",
        "/applications",
        json!({ "company": "A", "role": "B" }),
    );
    server.api(
        "DELETE",
        &format!("/applications/{}", id.as_str().unwrap()),
        Value::Null,
    );
}

#[test]
fn an_application_in_trash_is_not_nothing() {
    let server = Server::of(Version::V6_1);
    trash_an_application(&server);
    let workspace = Workspace::new().against(&server);
    workspace
        .run("seed --seed")
        .exits(3)
        .says("not empty: it holds 1 trashed application");

    let server = Server::seeded();
    trash_an_application(&server);
    let workspace = Workspace::new().against(&server);
    for route in workspace.run("verify --json").exits(1).json()["routes"]
        .as_array()
        .unwrap()
    {
        assert_eq!(route["drift"].as_array().unwrap().len(), 1);
        assert_eq!(route["drift"][0]["record"], "Trash");
        assert_eq!(route["drift"][0]["field"], "applications");
    }
    workspace
        .run("doctor")
        .exits(1)
        .says("1 record missing or extra");
}

#[test]
fn a_deleted_applications_move_to_trash_fails_no_scenario() {
    let workspace = Workspace::initialised();
    workspace.write(
        "fixture/scenarios.yaml",
        "format: 2
scenarios:
  - id: delete
    topic: deleting
    request: Delete my application to Beacon Robotics.
    expect: [{ record: Beacon Robotics, removed: true }]
    solution:
      - { tool: list_applications }
      - { tool: delete_application, with: { id: $application(Beacon Robotics) } }
",
    );
    workspace
        .run("scenarios --check")
        .exits(0)
        .says("stands in for Reactive Resume 6.1");
}

#[test]
fn a_broken_export_alone_fails_no_read_back() {
    for export in [
        Reply::new(500, "{}"),
        Reply::new(200, json!({ "resumes": [] })),
    ] {
        let server = Server::tampering(move |request, pass| match request.is("GET", "/export") {
            true => export.clone(),
            false => pass(request),
        });
        Workspace::new()
            .against(&server)
            .run("seed --seed")
            .exits(0);
    }
    let server = Server::tampering(|request, pass| {
        let reply = pass(request);
        match request.is("GET", "/export") {
            true => Reply {
                body: reply.body.replace("Harbor", "Haven"),
                ..reply
            },
            false => reply,
        }
    });
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(0);
}

#[test]
fn the_sandbox_says_which_version_it_is() {
    for (flags, version) in [("", "6.1"), ("--empty", "6.1"), ("--server 6.0", "6.0")] {
        let workspace = Workspace::new();
        let mut sandbox = Running(
            workspace
                .command(&format!("sandbox --port 0 {flags}"))
                .spawn()
                .unwrap(),
        );
        let workspace = workspace.set("MCP_EVALUATION_APP_URL", &sandbox.first_line());
        let said = format!("a stand-in for Reactive Resume {version}");
        workspace.run("doctor").says(&said);
        assert!(sandbox.stop().contains(&said));
    }
}

#[test]
fn doctor_says_which_part_of_the_catalog_it_saved() {
    for (version, write_key, said, has_writing_tools) in [
        (Version::V6_1, "", "only the read-only part", false),
        (Version::V6_1, "sandbox-write", "the whole catalog", true),
        (Version::V6_0, "", "the whole catalog", true),
    ] {
        let server = Server::of(version);
        let workspace = Workspace::new()
            .against(&server)
            .set("MCP_EVALUATION_API_KEY", write_key);
        workspace
            .run("doctor --save-catalog tools.json")
            .exits(0)
            .says(said);
        assert_eq!(
            workspace.read("tools.json").contains("\"create_resume\""),
            has_writing_tools
        );
    }
}

/// Lists the gateway in place of the `api_*` tools, and has no Trash for applications behind it.
fn with_gateway(request: &Request, pass: &dyn Fn(&Request) -> Reply) -> Reply {
    if request.body["method"] == "tools/list" {
        return pass(request).edited(|reply| {
            let tools = reply["result"]["tools"].as_array_mut().unwrap();
            tools.retain(|tool| !tool["name"].as_str().unwrap().starts_with("api_"));
            for (name, reads) in [("api_search", true), ("api_execute", false)] {
                tools.push(json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": reads } }));
            }
        });
    }
    let mut request = request.clone();
    if request.tool() == "api_execute" {
        request.body["params"] = request.body["params"]["arguments"].take();
    }
    if request.tool() == "api_applications_list_trash" {
        request.body["params"]["name"] = json!("api_unknown");
    }
    pass(&request)
}

#[test]
fn a_gateway_is_named_with_the_flag_that_it_needs() {
    let model = model(|_| respond("35"));
    let server = Server::seeded_with(&Workspace::new(), with_gateway);
    let workspace = Workspace::new().against(&server).with_model(&model);
    workspace.run("verify --via mcp").exits(0);
    workspace
        .run("doctor")
        .says("give `run` --allow-tool api_execute");
    let asked = model.requests().len();
    workspace
        .run("run")
        .exits(3)
        .says("Add --allow-tool api_execute");
    assert_eq!(model.requests().len(), asked);
    workspace.run("run --allow-tool api_execute").exits(0);
    workspace.run("doctor --save-catalog tools.json");
    let stand_in = format!(
        "{} sandbox --stdio --read-only --catalog tools.json",
        crate::support::BINARY
    );
    workspace
        .run(&format!("run -- {stand_in}"))
        .exits(3)
        .says("Add --allow-tool api_execute");

    let tool = |name: &str, reads: bool| json!({ "name": name, "inputSchema": {}, "annotations": { "readOnlyHint": reads } });
    let only_gateway = Server::mcp(
        json!([tool("api_search", true), tool("api_execute", false)]),
        |_| json!({}),
    );
    Workspace::asking(1, &model)
        .run_on(&only_gateway, "")
        .exits(3)
        .says("Add --allow-tool api_execute");
}

#[test]
fn resuming_is_refused_while_an_application_is_in_trash() {
    let server = Server::tampering(|request, pass| match request.is("POST", "/interviews") {
        true => Reply::lost(),
        false => pass(request),
    });
    let workspace = Workspace::new().against(&server);
    workspace.run("seed --seed").exits(4);
    trash_an_application(&server);
    workspace
        .run("seed --seed --resume")
        .exits(3)
        .says("Trash holds 1 application");
}
