//! Seeding 5.2: its words for a closed application, and its bulk routes.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{Reply, Server, Workspace};

/// One application for each history, which is its stages with their days in January, and then any reason.
fn with_histories(histories: &[&str]) -> Workspace {
    let mut account = "format: 2\nperson: { name: Noor }\napplications:\n".to_owned();
    for (number, history) in histories.iter().enumerate() {
        let (stages, reason) = history.split_once(" as ").unwrap_or((history, "null"));
        let mut entries = Vec::new();
        for entry in stages.split(", ") {
            let (stage, day) = entry.split_once(' ').unwrap();
            entries.push(json!({ "stage": stage, "date": format!("2025-01-{day}") }));
        }
        account += &format!(
            "  - {{ company: C{number}, role: R, stages: {}, closed_reason: {reason}, notes: [{{ date: 2025-01-30, text: Hi }}] }}\n",
            json!(entries)
        );
    }
    let workspace = Workspace::new();
    workspace.write("fixture/account.yaml", account);
    ask(&workspace, "where: { path: stage, is: closed }, count");
    workspace
}

fn ask(workspace: &Workspace, steps: &str) {
    workspace.write(
        "fixture/questions.yaml",
        format!("format: 2\nquestions: [{{ id: closing, ask: Which?, derive: [from: applications, {steps}] }}]"),
    );
    workspace.run("generate").exits(0);
}

const HISTORIES: [&str; 7] = [
    "applied 07, closed 20 as not-selected",
    "applied 07, screening 09, closed 20",
    "applied 07, closed 07 as withdrew",
    "closed 08 as not-selected",
    "saved 08, applied 08, screening 08, offer 21",
    "saved 09, applied 10, interview 11",
    "applied 09, screening 12, closed 12 as not-selected",
];

fn stored(server: &Server, company: &str) -> Value {
    let list = server.api("GET", "/applications?includeArchived=true", Value::Null);
    let mut rows = list.as_array().unwrap().iter();
    rows.find(|row| row["company"] == company).unwrap().clone()
}

#[test]
fn a_rejection_is_stored_as_rejected() {
    let server = Server::of_5_2();
    let workspace = Workspace::with_suite("rejected").against(&server);
    workspace
        .run("seed --seed")
        .exits(0)
        .says("✓ turned-down  Tern Freight")
        .never_says("warning");
    let application = stored(&server, "Tern Freight");
    assert_eq!(application["status"], "rejected");
    assert_eq!(application["archived"], false);

    let path = format!("/applications/{}", application["id"].as_str().unwrap());
    server.api("PUT", &path, json!({ "archived": true }));
    workspace.run("verify --via rest").exits(1).says("archived");
}

#[test]
fn any_other_closing_is_archived_at_the_stage_reached() {
    let server = Server::of_5_2();
    let workspace = with_histories(&HISTORIES[..3]).against(&server);
    workspace
        .run("seed --seed")
        .exits(0)
        .says("✓ closing  3")
        .says("warning: 5.2 holds 2 closed applications as archived");
    let application = stored(&server, "C1");
    assert_eq!(application["status"], "screening");
    assert_eq!(application["archived"], true);
}

#[test]
fn a_closing_that_5_2_cannot_say_is_refused() {
    let server = Server::of_5_2();
    for history in ["closed 08", "applied 07, closed 08, applied 09, closed 10"] {
        let workspace = with_histories(&[history]).against(&server);
        workspace
            .run("seed --seed")
            .exits(3)
            .says("reopening after `closed`");
    }
    let workspace = with_histories(&HISTORIES[..3]).against(&server);
    for steps in [
        "where: { path: closed_reason, is: withdrew }, read: company",
        "where: { path: company, is: C1 }, follow: stages, where: { path: stage, is: closed }, read: date",
        // A model would see `rejected`.
        "where: { path: company, is: C0 }, read: stage",
        "where: { path: company, is: C0 }, read: closed_reason",
    ] {
        ask(&workspace, steps);
        workspace
            .run("seed --seed")
            .exits(3)
            .says("on which answers rest (closing)");
    }
    assert_eq!(server.writes(), 0);
}

#[test]
fn a_generated_suite_takes_under_two_requests_for_each_application() {
    let server = Server::of_5_2();
    let workspace =
        Workspace::synthesized("--applications 520 --questions 5 --server 5.2 --rng-seed 1")
            .against(&server);
    let planned = workspace.run("seed --json").exits(0).json()["requests_on_5_2"].take();
    workspace.run("seed --seed").exits(0);
    let requests = server.requests();
    let with_key = requests
        .iter()
        .filter(|request| request.headers.contains_key("x-api-key"));
    assert_eq!(with_key.count(), planned);
    assert!(requests.len() < 2 * 520, "{}", requests.len());
}

#[test]
fn batches_resume_from_every_write() {
    let whole = Server::of_5_2();
    with_histories(&HISTORIES)
        .against(&whole)
        .run("seed --seed")
        .exits(0);
    for route in ["/import", "/bulk-update"] {
        assert!(
            whole
                .requests()
                .iter()
                .any(|request| request.is("POST", route))
        );
    }
    for failing in 0..whole.writes() {
        for is_applied in [false, true] {
            let writes = AtomicUsize::new(0);
            let server = Server::tampering_with_5_2(move |request, pass| {
                if !request.is_write() || writes.fetch_add(1, SeqCst) != failing {
                    return pass(request);
                }
                if is_applied {
                    pass(request);
                }
                Reply::lost()
            });
            let workspace = with_histories(&HISTORIES).against(&server);
            workspace
                .run("seed --seed")
                .exits(4)
                .says("perhaps applied");
            workspace.run("seed --seed --resume").exits(0);
        }
    }
}

#[test]
fn a_batch_that_is_not_all_stored_stops_the_seeding() {
    for (route, list, reason) in [
        ("/import", "items", "it counts 6 of the 7 applications"),
        ("/bulk-update", "ids", "it counts 0 of the 1 applications"),
    ] {
        let server = Server::tampering_with_5_2(move |request, pass| {
            let mut request = request.clone();
            if request.is("POST", route) {
                request.body[list].as_array_mut().unwrap().pop();
            }
            pass(&request)
        });
        let workspace = with_histories(&HISTORIES).against(&server);
        workspace.run("seed --seed").exits(4).says(reason);
    }
    let server = Server::tampering_with_5_2(|request, pass| {
        let reply = pass(request);
        Reply {
            body: reply.body.replace("C4", "Other"),
            ..reply
        }
    });
    let workspace = with_histories(&HISTORIES).against(&server);
    workspace
        .run("seed --seed")
        .exits(4)
        .says("it lacks the application \"C4 / R\"");
}
