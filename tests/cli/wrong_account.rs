//! `run` checks the account before it asks a model anything.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{
    Reply, Server, Workspace, evaluation,
    model::{model, respond},
};

fn any_model() -> Server {
    model(|_| respond("35"))
}

fn rest_reads(server: &Server) -> Vec<String> {
    let paths = server.requests().into_iter().map(|request| request.path);
    paths
        .filter(|path| path.starts_with("/api/openapi"))
        .collect()
}

#[test]
fn an_account_that_was_never_seeded_costs_nothing() {
    let model = any_model();
    let server = Server::sandbox();
    let workspace = Workspace::initialised().against(&server).with_model(&model);
    assert_snapshot!(workspace.run("run").exits(3).all());
    workspace
        .run("run evaluation.xml")
        .exits(3)
        .says("the account is empty");
    workspace
        .run(&format!("run --url {}/mcp", server.origin))
        .exits(3)
        .says("the account is empty");
    let by_name = server.origin.replace("127.0.0.1", "localhost");
    workspace
        .run(&format!(
            "run --url {by_name}/mcp --header-env x-api-key=MCP_EVALUATION_READ_API_KEY"
        ))
        .exits(3)
        .says("the account is empty");
    assert!(model.requests().is_empty());
    assert!(!workspace.path("runs").exists());
}

#[test]
fn an_account_from_an_older_fixture_is_refused_with_the_differences() {
    let model = any_model();
    let server = Server::seeded();
    let workspace = Workspace::initialised().against(&server).with_model(&model);
    workspace.edit("fixture/account.yaml", "mara.lin@", "mara.lynn@");
    workspace.edit("fixture/account.yaml", "by 35", "by 36");
    workspace.run("generate").exits(0);
    assert_snapshot!(workspace.run("run").exits(3).all());
    let facts = workspace.run("run --json").exits(3).json();
    assert_eq!(facts["answers"].as_array().unwrap().len(), 2);
    assert!(model.requests().is_empty());
}

#[test]
fn a_difference_that_changes_no_answer_stops_nothing() {
    let model = any_model();
    let server = Server::seeded();
    let path = format!("/applications/{}", server.id_of("/applications", "Beacon"));
    server.api("PUT", &path, json!({ "salary": "More" }));
    server.api("POST", "/resumes", json!({ "name": "Extra", "tags": [] }));
    Workspace::new()
        .against(&server)
        .with_model(&model)
        .run("run")
        .exits(0);
}

#[test]
fn every_generated_answer_is_checked_from_a_part_of_the_account() {
    let model = any_model();
    let workspace = Workspace::synthesized("--applications 130 --questions 40 --rng-seed 2");
    let server = Server::seeded_with(&workspace, |request, pass| pass(request));
    let workspace = workspace.against(&server).with_model(&model);
    workspace.run("run").exits(0);
    let all = rest_reads(&server);
    assert_eq!(
        all.len(),
        all.iter().collect::<std::collections::HashSet<_>>().len()
    );
    workspace.run("verify --via rest").exits(0);
    let verified = rest_reads(&server).len() - all.len();
    assert!(all.len() < verified, "{} of {verified}", all.len());
}

#[test]
fn one_question_reads_only_what_it_rests_on() {
    let model = any_model();
    let workspace = Workspace::initialised();
    workspace.edit(
        "fixture/account.yaml",
        "role: Analytics Engineer\n",
        "role: Analytics Engineer\n    salary: Fair\n",
    );
    workspace.write(
        "fixture/questions.yaml",
        "format: 2
questions:
  - id: sent
    ask: To whom?
    derive: [from: applications, where: { path: salary, is: Fair }, read: sent_letter.company]
  - id: linked
    ask: Which letter?
    derive: [from: applications, where: { path: salary, is: Fair }, read: letter.name]
  - id: other
    ask: Who?
    derive: [from: resumes, where: { path: email, is: alex.cedar@example.test }, read: name]
",
    );
    std::fs::remove_file(workspace.path("fixture/scenarios.yaml")).unwrap();
    workspace.run("generate").exits(0);
    let server = Server::seeded_with(&workspace, |request, pass| pass(request));
    let workspace = workspace.against(&server).with_model(&model);
    workspace.write(
        "one.xml",
        evaluation(&[
            ("To whom?", "Cedar Analytics"),
            ("Which letter?", "Cedar letter"),
            ("Not the suite's?", "35"),
        ]),
    );
    workspace.run("run one.xml").exits(0);
    let reads = rest_reads(&server);
    assert_eq!(reads.len(), 4, "{reads:?}");
    assert!(
        reads[1].contains("/applications?")
            && reads[2..]
                .iter()
                .all(|path| path.contains("/cover-letters/")),
        "{reads:?}"
    );
}

#[test]
fn other_questions_and_other_servers_are_not_checked() {
    let model = any_model();
    let server = Server::sandbox();
    let workspace = Workspace::asking(1, &model).against(&server);
    workspace.run("run qa.xml").exits(0);
    assert_eq!(rest_reads(&server), [""; 0]);

    let only_mcp = Server::tampering(|request, pass| match request.path == "/mcp" {
        true => pass(request),
        false => Reply::new(404, ""),
    });
    let workspace = Workspace::new().against(&only_mcp).with_model(&model);
    workspace
        .run("run")
        .exits(0)
        .says("its account is not checked");
}

#[test]
fn an_account_that_cannot_be_read_is_not_taken_for_right() {
    let model = any_model();
    let server = Server::seeded_with(&Workspace::new(), |request, pass| {
        match request.path.contains("/versions/") {
            true => Reply::new(500, Value::Null),
            false => pass(request),
        }
    });
    let workspace = Workspace::new().against(&server).with_model(&model);
    workspace.run("run").exits(3).says("could not be checked");

    let old = Server::of_5_2();
    let workspace = workspace.against(&old);
    workspace
        .run("run")
        .exits(3)
        .says("5.2 cannot store all of this suite");
    assert!(model.requests().is_empty());
}

#[test]
fn an_account_that_holds_only_trash_is_not_called_empty() {
    let model = any_model();
    let server = Server::sandbox();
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
    let workspace = Workspace::new().against(&server).with_model(&model);
    workspace
        .run("run")
        .exits(3)
        .never_says("is empty")
        .says("`resume-eval seed --seed --new-account`");
}
