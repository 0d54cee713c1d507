//! Against a real Reactive Resume, from its address alone. Each account that is made is deleted again.

use serde_json::json;

use crate::support::{
    Reply, Request, Workspace,
    model::{Turn, model, respond},
};

fn live_url() -> String {
    std::env::var("RESUME_EVAL_LIVE_URL").expect("RESUME_EVAL_LIVE_URL names the server")
}

fn send(method: &str, path: &str, cookie: Option<&str>, body: serde_json::Value) -> Reply {
    let mut request = Request {
        method: method.into(),
        path: path.into(),
        body,
        ..Request::default()
    };
    request
        .headers
        .insert("origin", live_url().parse().unwrap());
    if let Some(cookie) = cookie {
        request.headers.insert("cookie", cookie.parse().unwrap());
    }
    request.send(&live_url())
}

/// Signs in with what `.env` holds, as its user would, and deletes the account.
fn delete_kept_account(workspace: &Workspace) {
    let file = workspace.read(".env");
    let saved = |start: &str| {
        file.lines()
            .find_map(|line| line.strip_prefix(start))
            .unwrap()
    };
    let login = json!({ "email": saved("MCP_EVALUATION_EMAIL="), "password": saved("MCP_EVALUATION_PASSWORD=") });
    let session = send("POST", "/api/auth/sign-in/email", None, login);
    let cookie = session.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next();
    assert_eq!(
        send("DELETE", "/api/openapi/auth/account", cookie, json!({})).status,
        200
    );
}

#[test]
#[ignore = "needs RESUME_EVAL_LIVE_URL"]
fn seeds_verifies_and_passes_doctor() {
    let workspace = Workspace::with_suite("small").set("MCP_EVALUATION_APP_URL", &live_url());
    // Stages of one day keep their order, and each way of closing is stored, in the past and in the future.
    let mut account = workspace.read("fixture/account.yaml");
    for day in ["2024-03-01", "2090-03-01"] {
        for reason in ["not-selected", "withdrew"] {
            let stages =
                ["saved", "applied", "closed"].map(|stage| json!({ "stage": stage, "date": day }));
            let application = json!({ "company": reason, "role": day, "stages": stages, "closed_reason": reason });
            account += &format!("  - {application}\n");
        }
    }
    workspace.write("fixture/account.yaml", account);
    workspace.run("generate").exits(0);
    workspace
        .run("seed --seed --new-account")
        .exits(0)
        .says("4 of 4 answers agree")
        .never_says("stand-in");
    workspace.run("seed --seed").exits(3).says("not empty");
    workspace
        .run("verify")
        .exits(0)
        .says("✓ REST")
        .says("✓ MCP");
    workspace
        .run("doctor")
        .exits(0)
        .says("seeded with this suite");
    delete_kept_account(&workspace);
}

#[test]
#[ignore = "needs RESUME_EVAL_LIVE_URL"]
fn runs_on_the_right_account_alone() {
    let model = model(|conversation| match conversation.results.last() {
        None => Turn::Call(vec![("list_resumes", json!({}))]),
        Some((.., text)) => respond(&text.contains(" CV (").to_string()),
    });
    let workspace = Workspace::synthesized("--applications 50 --questions 10 --server 5.2")
        .set("MCP_EVALUATION_APP_URL", &live_url())
        .with_model(&model);
    workspace
        .run("run --new-account --out new")
        .exits(0)
        .says("Deleted the throwaway account");
    assert!(
        workspace
            .read("new/run.jsonl")
            .contains("<response>true</response>")
    );

    workspace.run("seed --seed --new-account").exits(0);
    workspace.run("run").exits(0);
    workspace
        .run("synthesize other --applications 50 --server 5.2")
        .exits(0);
    workspace
        .run("run --suite other")
        .exits(3)
        .says("does not hold this suite");
    delete_kept_account(&workspace);
}
