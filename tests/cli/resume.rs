//! `seed --seed --resume`

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use resume_eval::sandbox::{Conditions, Sandbox};
use serde_json::{Value, json};

use crate::support::{Reply, Server, Workspace, repository};

/// Fails the write of that number once, before or after the sandbox has applied it.
fn failing_at(number: usize, applied: bool) -> Server {
    let writes = AtomicUsize::new(0);
    Server::tampering(move |request, pass| {
        if !request.is_write() || writes.fetch_add(1, SeqCst) != number {
            return pass(request);
        }
        if applied {
            pass(request);
        }
        Reply::lost()
    })
}

fn resumes_after_a_failure_at_every_step(workspace: fn() -> Workspace) {
    let steps = workspace().run("seed --json").json()["plan"]
        .as_array()
        .unwrap()
        .len();
    for step in 0..steps {
        for applied in [false, true] {
            let server = failing_at(step, applied);
            let workspace = workspace().against(&server);
            workspace
                .run(if step % 2 == 0 {
                    "seed --seed --concurrency 1"
                } else {
                    "seed --seed"
                })
                .exits(4);
            workspace.run("seed --seed --resume").exits(0);
            assert_eq!(
                server.writes(),
                steps + usize::from(!applied),
                "step {step}"
            );
        }
    }
}

#[test]
fn the_built_in_plan_resumes_from_every_step() {
    resumes_after_a_failure_at_every_step(Workspace::new);
}

#[test]
fn stages_and_notes_resume_from_every_step() {
    resumes_after_a_failure_at_every_step(|| Workspace::with_suite("small"));
}

#[test]
fn a_spent_key_is_replaced() {
    let sandbox = Sandbox::default();
    sandbox.set_conditions(Conditions {
        quota: Some(12),
        ..Conditions::default()
    });
    let server = Server::in_front_of(sandbox.clone(), |request, pass| pass(request));
    let workspace = Workspace::new().against(&server);
    workspace
        .run("seed --seed --journal j.jsonl")
        .exits(4)
        .says("--resume --journal j.jsonl");
    sandbox.set_conditions(Conditions::default());
    workspace
        .run("seed --seed --journal j.jsonl")
        .exits(3)
        .says("add --resume");
    workspace
        .run("seed --seed --resume")
        .exits(3)
        .says("there is no journal");
    workspace.write("j.jsonl", workspace.read("j.jsonl") + r#"{"event":"se"#);
    workspace
        .run("seed --seed --resume --journal j.jsonl")
        .exits(0);
}

#[test]
fn it_refuses_what_the_journal_does_not_explain() {
    type Change = fn(&Server, Workspace) -> Workspace;
    let changes: [(Change, &str); 5] = [
        (
            |server, workspace| {
                server.api(
                    "POST",
                    "/applications",
                    json!({ "company": "Mine", "role": "Too" }),
                );
                workspace
            },
            "application \"Mine / Too\" is extra",
        ),
        (
            |server, workspace| {
                server.api(
                    "DELETE",
                    &format!("/resumes/{}", server.id_of("/resumes", "Atlas")),
                    Value::Null,
                );
                workspace
            },
            "resume \"Atlas variant\" is gone",
        ),
        (
            |server, workspace| {
                server.api(
                    "POST",
                    &format!(
                        "/applications/{}/notes",
                        server.id_of("/applications", "Beacon")
                    ),
                    json!({ "text": "Hi" }),
                );
                workspace
            },
            "timeline",
        ),
        (
            |server, workspace| {
                workspace.set(
                    "MCP_EVALUATION_APP_URL",
                    &server.origin.replace("127.0.0.1", "localhost"),
                )
            },
            "the journal is for http://127.0.0.1",
        ),
        (
            |_, workspace| {
                workspace.edit("fixture/account.yaml", "Berlin", "Bonn");
                workspace
            },
            "account has changed",
        ),
    ];
    for (change, reason) in changes {
        let server = failing_at(16, false);
        let workspace = Workspace::initialised().against(&server);
        workspace.run("seed --seed --concurrency 1").exits(4);
        let workspace = change(&server, workspace);
        let before = server.writes();
        workspace.run("seed --seed --resume").exits(3).says(reason);
        assert_eq!(server.writes(), before);
    }
}

#[test]
fn another_file_is_never_taken_for_a_journal() {
    let server = Server::sandbox();
    let workspace = Workspace::new().against(&server);
    for content in ["my notes\n", "my notes"] {
        workspace.write("notes.txt", content);
        workspace
            .run("seed --seed --resume --journal notes.txt")
            .exits(2)
            .says("notes.txt: line 1");
        assert_eq!(workspace.read("notes.txt"), content);
    }
}

#[test]
fn a_format_1_journal_still_opens() {
    let server = Server::sandbox();
    let workspace = Workspace::with_suite("small").against(&server);
    let id = server.api(
        "POST",
        "/resumes",
        json!({ "name": "Backend & <API>", "tags": ["backend"] }),
    );
    let stored = std::fs::read_to_string(repository("tests/formats/seed-journal-1.jsonl")).unwrap();
    workspace.write(
        "seed-journal.jsonl",
        stored
            .replace("ORIGIN", &server.origin)
            .replace("RESUME", id.as_str().unwrap()),
    );
    workspace
        .run("seed --seed --resume")
        .exits(0)
        .says("every record matches");
    assert_eq!(server.id_of("/resumes", "Backend"), id);
}
