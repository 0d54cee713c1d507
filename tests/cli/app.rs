use std::io::Write;

use serde_json::{Value, json};

use crate::support::{
    Running, Workspace,
    model::{Turn, model, solve},
    rpc,
};

const TOKEN: (&str, &str) = ("authorization", "Bearer app-token-for-tests");

/// `before` reads only current documents and writes markup; `after` is right.
pub fn with_two_runs() -> Workspace {
    let hurried = model(|it| match solve(it, false) {
        Turn::Say(text) => Turn::Say(text.replace("The tools were clear.", crate::report::MARKUP)),
        calls => calls,
    });
    let (workspace, careful) = (
        Workspace::new().with_model(&hurried),
        model(|it| solve(it, true)),
    );
    workspace.run("run --sandbox --out before").exits(0);
    let workspace = workspace.with_model(&careful);
    workspace
        .run("run --sandbox --out after --trials 7")
        .exits(0);
    workspace.set("RESUME_EVAL_APP_TOKEN", "app-token-for-tests")
}

pub fn serve(workspace: &Workspace, flags: &str) -> (Running, String) {
    let mut app = Running(
        workspace
            .command(&format!("app before after --port 0 {flags}"))
            .spawn()
            .unwrap(),
    );
    let url = app.first_line();
    (app, url)
}

fn call(url: &str, tool: &str, arguments: Value) -> Value {
    rpc(
        url.trim_end_matches("/mcp"),
        &[TOKEN],
        "tools/call",
        json!({ "name": tool, "arguments": arguments }),
    )
    .json()["result"]
        .take()
}

fn data(url: &str, scope: Value) -> Value {
    serde_json::from_str(
        call(url, "get_run_data", scope)["content"][0]["text"]
            .as_str()
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn the_tools_give_a_scopes_numbers_paged_and_bounded() {
    let workspace = with_two_runs();
    let (_app, url) = serve(&workspace, "");
    assert!(
        call(&url, "show_run", json!({}))["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains("Score: 50%")
    );
    let counts = |scope| {
        let summary = data(&url, scope)["summary"].take();
        json!([summary["passed"], summary["samples"]])
    };
    assert_eq!(counts(json!({ "topic": "snapshots" })), json!([0, 3]));
    assert_eq!(
        counts(json!({ "run": "after", "tool": "api_resume_get_version", "search": "KAFKA" })),
        json!([7, 7])
    );
    assert_eq!(counts(json!({ "status": "failed" })), json!([0, 5]));

    let (mut offset, mut trials) = (json!(0), Vec::new());
    while !offset.is_null() {
        let mut page = data(
            &url,
            json!({ "run": "after", "task": "interview-length", "offset": offset }),
        );
        assert!(
            page.to_string().len() < 70_000
                && page["task"]["derivation"][0]["step"] == "from applications"
        );
        trials.extend(
            page["attempts"]
                .as_array()
                .unwrap()
                .iter()
                .map(|attempt| attempt["trial"].as_u64().unwrap()),
        );
        offset = page["next_offset"].take();
    }
    assert_eq!(trials, [1, 2, 3, 4, 5, 6, 7]);
    for scope in [
        json!({ "run": "../before" }),
        json!({ "task": "nope" }),
        json!({ "status": "fail" }),
        json!({ "path": "run.jsonl" }),
    ] {
        assert_eq!(call(&url, "get_run_data", scope)["isError"], true);
    }
}

#[test]
fn http_wants_its_token_its_host_and_its_origin() {
    let workspace = with_two_runs();
    let (_app, url) = serve(&workspace, "--allow-host https://tunnel.example/");
    let origin = url.trim_end_matches("/mcp");
    let status = |headers: &[(&str, &str)]| rpc(origin, headers, "tools/list", json!({})).status;
    assert_eq!(
        [
            status(&[TOKEN]),
            status(&[TOKEN, ("host", "tunnel.example")])
        ],
        [200, 200]
    );
    assert_eq!(
        [
            status(&[]),
            status(&[("authorization", "Bearer app-token-for-test")])
        ],
        [401, 401]
    );
    assert_eq!(
        [
            ("host", "other.example"),
            ("origin", "https://page.example"),
            ("origin", "null")
        ]
        .map(|header| status(&[TOKEN, header])),
        [403; 3]
    );
    assert!(
        rpc(
            origin,
            &[TOKEN],
            "resources/read",
            json!({ "uri": "file:///before/run.jsonl" })
        )
        .json()["error"]
            .is_object()
    );

    workspace
        .run(&format!(
            "app before --port {}",
            origin.rsplit(':').next().unwrap()
        ))
        .exits(3)
        .says("--port");
    workspace
        .run("app before missing --stdio")
        .exits(2)
        .says("missing");
}

#[test]
fn a_token_is_made_and_canaries_are_logged() {
    let workspace = with_two_runs();
    let (app, url) = serve(&workspace, "--canary");
    let result = call(&url, "get_run_data", json!({ "for_view": true }));
    let canary = result["_meta"]["canary"].as_str().unwrap();
    assert!(result["content"][0]["text"].is_string());
    assert!(!result["content"].to_string().contains(canary));
    let log = app.stop();
    assert!(log.contains(&format!("Pushed {canary}")) && !log.contains("app-token"));

    let (app, url) = serve(&workspace.set("RESUME_EVAL_APP_TOKEN", ""), "");
    assert_eq!(
        rpc(
            url.trim_end_matches("/mcp"),
            &[("authorization", "Bearer ")],
            "ping",
            json!({})
        )
        .status,
        401
    );
    assert_eq!(app.stop().matches("Bearer token").count(), 1);
}

#[test]
fn it_speaks_stdio() {
    let workspace = with_two_runs();
    let mut app = Running(
        workspace
            .command("app before --stdio")
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
    writeln!(
        app.0.stdin.as_mut().unwrap(),
        "{}",
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello })
    )
    .unwrap();
    assert!(app.first_line().contains("io.modelcontextprotocol/ui"));
}
