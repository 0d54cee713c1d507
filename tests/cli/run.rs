//! `run`: the loop, what is offered, and where it connects.

use serde_json::{Value, json};

use crate::support::{
    BINARY, Reply, Server, Workspace,
    model::{Conversation, MODEL_KEY, Turn, model, relay, reply, respond, solve},
};

const PROVIDERS: [&str; 2] = ["anthropic", "openai"];

fn tool(name: &str, read_only: Option<bool>) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": read_only } })
}

fn text(text: &str) -> Value {
    json!({ "result": { "content": [{ "type": "text", "text": text }] } })
}

fn offered(model: &Server) -> Vec<String> {
    let tools = model.requests().pop().unwrap().body["tools"].take();
    tools
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| {
            tool.get("function").unwrap_or(tool)["name"]
                .as_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
fn a_solver_that_knows_only_tool_results_scores_in_full_by_both_apis() {
    for provider in PROVIDERS {
        let model = model(|it| solve(it, true));
        let report = Workspace::new()
            .with_model(&model)
            .run(&format!(
                "run --sandbox --provider {provider} --min-score 1 --json"
            ))
            .exits(0)
            .json();
        assert_eq!(
            json!([report["summary"]["passed"], report["summary"]["usage"]]),
            json!([10, { "input": 3000, "cached": 1800, "output": 300 }])
        );
        let request = &model.requests()[0];
        let (header, value) = if provider == "openai" {
            ("authorization", format!("Bearer {MODEL_KEY}"))
        } else {
            ("x-api-key", MODEL_KEY.into())
        };
        assert_eq!(
            (
                request.headers[header].to_str().unwrap(),
                request.headers.get("transfer-encoding"),
                request.body.get("stream")
            ),
            (&*value, None, None)
        );
        assert_eq!(
            request.body["system"][0]["cache_control"].is_object(),
            provider == "anthropic"
        );
        assert!(offered(&model).len() == 17 && !offered(&model).contains(&"update_resume".into()));
    }
}

#[test]
fn a_reader_of_current_documents_is_diagnosed_and_an_idle_model_scores_nothing() {
    let hurried = model(|it| solve(it, false));
    let ran = Workspace::new()
        .with_model(&hurried)
        .run("run --sandbox --out out --min-score 0.6")
        .exits(1)
        .says("Score: 50% (5 of 10 attempts), 95% interval 23.7% to 76.3%");
    insta::assert_snapshot!(ran.out.split("\n  Tool ").next().unwrap());
    Workspace::new()
        .with_model(&model(|_| respond("NOT_FOUND")))
        .run("run --sandbox")
        .exits(0)
        .says("Score: 0% (0 of 10");
}

#[test]
fn the_app_gets_the_read_key_and_no_other_origin_does() {
    let (app, other, solver) = (
        Server::seeded(),
        Server::lookup(),
        model(|it| solve(it, true)),
    );
    Workspace::new()
        .against(&app)
        .with_model(&solver)
        .run("run --min-score 1")
        .exits(0);
    app.assert_every_request(|request| {
        request.is("GET", "/health") || request.headers["x-api-key"] == "sandbox-read"
    });
    let relay = model(relay);
    let workspace = Workspace::asking(1, &relay)
        .against(&app)
        .set("MINE", "Bearer my-own-token");
    workspace
        .run_on(&other, "--header-env Authorization=MINE --min-score 1")
        .exits(0);
    other.assert_every_request(|request| {
        request.headers["authorization"] == "Bearer my-own-token"
            && !request.headers.contains_key("x-api-key")
    });
    workspace
        .run_on(&other, "--header-env Authorization=UNSET")
        .exits(2)
        .says("UNSET is not set");
}

#[test]
#[cfg(unix)]
fn a_child_server_works_and_gets_none_of_our_keys() {
    let model = model(|it| solve(it, true));
    let workspace = Workspace::new()
        .with_model(&model)
        .set("COPY", MODEL_KEY)
        .set("MCP_EVALUATION_API_KEY", "x")
        .set("ANTHROPIC_AUTH_TOKEN", "token")
        .set("HOME", "/home/someone");
    workspace
        .run(&format!(
            "run --min-score 1 -- sh -c 'env > env.txt; exec {BINARY} sandbox --stdio'"
        ))
        .exits(0);
    let inherited = workspace.read("env.txt");
    assert!(
        inherited.contains("HOME=/home/someone")
            && !inherited.contains("TOKEN")
            && !inherited.contains(MODEL_KEY)
            && !inherited.contains("API_KEY")
    );
    workspace
        .run("run -- sh -c 'echo no module named mcp >&2'")
        .exits(3)
        .says("no module named mcp");
    workspace
        .run("run -- ./absent")
        .exits(3)
        .says("cannot start ./absent");
}

#[test]
fn a_server_that_knows_only_the_newest_protocol_works() {
    let server = Server::scripted(|request| {
        let (key, value) = match request.body["method"].as_str().unwrap() {
            "server/discover" => (
                "result",
                json!({ "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} }, "ttlMs": 0, "cacheScope": "private" }),
            ),
            "tools/list" => (
                "result",
                json!({ "resultType": "complete", "tools": [tool("lookup", Some(true))], "ttlMs": 0, "cacheScope": "private" }),
            ),
            "tools/call" => (
                "result",
                json!({ "resultType": "complete", "content": [{ "type": "text", "text": "42" }] }),
            ),
            _ => (
                "error",
                json!({ "code": -32601, "message": "Method not found" }),
            ),
        };
        Reply::new(
            200,
            json!({ "jsonrpc": "2.0", "id": request.body["id"], key: value }),
        )
    });
    Workspace::asking(1, &model(relay))
        .run_on(&server, "--min-score 1")
        .exits(0);
}

#[test]
fn only_read_only_tools_are_offered_and_run() {
    let writer = model(|it| {
        if it.results.is_empty() {
            Turn::Call(vec![
                ("erase", json!({})),
                ("plain", json!({})),
                ("lookup", json!({})),
            ])
        } else {
            relay(it)
        }
    });
    for (flags, shown, run, blocked) in [
        ("", "lookup", "lookup", 1),
        ("--offer-all-tools", "lookup erase plain", "lookup", 1),
        ("--allow-tool pl*", "lookup plain", "plain lookup", 1),
        (
            "--allow-writes",
            "lookup erase plain",
            "erase plain lookup",
            0,
        ),
    ] {
        let server = Server::mcp(
            json!([
                tool("lookup", Some(true)),
                tool("erase", Some(false)),
                tool("plain", None)
            ]),
            |_| text("42"),
        );
        let report = Workspace::asking(1, &writer)
            .run_on(&server, &format!("{flags} --json"))
            .exits(0)
            .json();
        assert_eq!(
            (offered(&writer).join(" "), server.calls().join(" ")),
            (shown.into(), run.into())
        );
        assert_eq!(report["summary"]["tools"]["erase"]["blocked"], blocked);
    }
    let asked = writer.requests().len();
    Workspace::asking(1, &writer)
        .run_on(&Server::mcp(json!([tool("plain", None)]), |_| text("")), "")
        .exits(3)
        .says("--allow-tool GLOB")
        .says("--allow-writes");
    let server = Server::lookup();
    Workspace::new()
        .with_model(&writer)
        .run(&format!("run --url {}/mcp", server.origin))
        .exits(3)
        .says("questions need api_cover_letters_get_version");
    assert_eq!(writer.requests().len(), asked);
}

#[test]
fn attempts_overlap_unless_they_may_write() {
    for (flags, in_order) in [("", false), ("--allow-writes", true)] {
        let model = model(|it| {
            std::thread::sleep(std::time::Duration::from_millis(100));
            relay(it)
        });
        Workspace::asking(4, &model)
            .run_on(&Server::lookup(), flags)
            .exits(0);
        assert_eq!(
            model
                .requests()
                .iter()
                .map(|request| Conversation::of(request).prompt)
                .is_sorted(),
            in_order
        );
    }
}

#[test]
fn every_call_is_answered_and_our_faults_are_marked_as_ours() {
    for provider in PROVIDERS {
        let server = Server::mcp(
            json!([
                tool("fails", Some(true)),
                tool("rpc", Some(true)),
                tool("data", Some(true))
            ]),
            |request| match request.tool() {
                "fails" => {
                    json!({ "result": { "isError": true, "content": [{ "type": "text", "text": "one" }, { "type": "image", "data": "", "mimeType": "image/png" }, { "type": "text", "text": "two" }] } })
                }
                "rpc" => json!({ "error": { "code": -32602, "message": "bad id" } }),
                _ => json!({ "result": { "content": [], "structuredContent": { "n": 1 } } }),
            },
        );
        let calls = || {
            vec![
                ("fails", json!({})),
                ("rpc", json!({})),
                ("data", json!({})),
                ("invented", json!({})),
                ("data", json!([1])),
            ]
        };
        let model = model(move |it| {
            if it.results.is_empty() {
                Turn::Call(calls())
            } else {
                respond("42")
            }
        });
        Workspace::asking(1, &model)
            .run_on(&server, &format!("--provider {provider}"))
            .exits(0);
        let request = model.requests().pop().unwrap();
        let results: Vec<_> = Conversation::of(&request)
            .results
            .into_iter()
            .map(|(.., text)| text)
            .collect();
        assert_eq!(results.len(), 5);
        assert!(
            results[0].contains("one\n")
                && results[0].ends_with("\ntwo")
                && results[1].contains("bad id")
                && results[2] == r#"{"n":1}"#,
            "{results:?}"
        );
        assert!(
            results[3..]
                .iter()
                .all(|text| text.starts_with("[resume-eval, not the tool]"))
        );
        assert!(
            request.body["messages"][2]["content"][0]["is_error"] == true
                || results[0].starts_with("[error]")
        );
        assert_eq!(server.calls(), ["fails", "rpc", "data"]);
    }
}

#[test]
fn reasoning_goes_back_intact() {
    let thought = json!({ "type": "thinking", "thinking": "Hm.", "signature": "c2ln" });
    for provider in PROVIDERS {
        let planted = thought.clone();
        let model = Server::scripted(move |request| {
            reply(request, relay(&Conversation::of(request))).edited(|body| {
                match body["content"].as_array_mut() {
                    Some(blocks) => blocks.insert(0, planted.clone()),
                    None => body["choices"][0]["message"]["reasoning_details"] = json!([planted]),
                }
            })
        });
        Workspace::asking(1, &model)
            .run_on(
                &Server::lookup(),
                &format!("--provider {provider} --min-score 1"),
            )
            .exits(0);
        assert!(
            model.requests()[1].body["messages"]
                .to_string()
                .contains(&thought.to_string())
        );
    }
}

#[test]
fn names_and_schemas_are_made_acceptable() {
    let long = "x".repeat(100);
    let odd = json!({ "name": "files.read", "annotations": { "readOnlyHint": true }, "inputSchema": { "anyOf": [{ "properties": { "paths": { "type": "array" } } }] } });
    let server = Server::mcp(
        json!([odd, tool("files_read", Some(true)), tool(&long, Some(true))]),
        |_| text("42"),
    );
    let model = model(|it| {
        if it.results.is_empty() {
            Turn::Call(vec![("files_read_1", json!({}))])
        } else {
            relay(it)
        }
    });
    Workspace::asking(1, &model)
        .run_on(&server, "--min-score 1")
        .exits(0);
    assert_eq!(
        (offered(&model), server.calls()),
        (
            vec!["files_read_1".into(), "files_read".into(), "x".repeat(64)],
            vec!["files.read".into()]
        )
    );
    assert_eq!(
        model.requests()[0].body["tools"][0]["input_schema"],
        json!({ "type": "object", "properties": { "paths": { "type": "array", "items": {} } } })
    );

    let many = Server::mcp(
        (0..129)
            .map(|number| tool(&format!("t{number}"), Some(true)))
            .collect(),
        |_| text(""),
    );
    Workspace::asking(1, &model)
        .run_on(&many, "--provider openai")
        .exits(3)
        .says("takes 128");
}

#[test]
fn the_last_response_counts_and_near_misses_stay_wrong() {
    let cases = [
        (
            "5",
            "<response>4</response> no: <response> 5\n</response>",
            "",
        ),
        (
            "True",
            "<response>true</response>",
            "near miss: letter case",
        ),
        ("a b", "<response>a  b</response>", "near miss: spacing"),
        (
            "1000",
            "<response>1,000.0</response>",
            "near miss: number format",
        ),
        (
            "Pier",
            "<response>`Pier`.</response>",
            "near miss: quotes or punctuation",
        ),
        (
            "R&D",
            "<response>R&amp;D</response>",
            "near miss: character encoding",
        ),
        (
            "2024-09-10T13:00:00.000Z",
            "<response>2024-09-10T13:00:00Z</response>",
            "near miss: time format",
        ),
        ("6", "6", "gave no <response>"),
    ];
    let model = model(|it| Turn::Say(it.prompt.clone()));
    let workspace = Workspace::new().with_model(&model);
    workspace.write(
        "qa.xml",
        crate::support::evaluation(&cases.map(|(expected, said, _)| (said, expected))),
    );
    let report = workspace
        .run_on(&Server::lookup(), "--json")
        .exits(0)
        .json();
    for (index, (.., reason)) in cases.iter().enumerate() {
        let attempt = &report["tasks"][index]["attempts"][0];
        assert_eq!(
            (
                attempt["reasons"][0].as_str().unwrap_or_default(),
                attempt["status"] == "passed"
            ),
            (*reason, reason.is_empty())
        );
    }
}

#[test]
fn replayed_trials_are_no_samples_but_numbered_ones_are() {
    let with_ids = |id: fn(&Conversation) -> String| {
        let model = Server::scripted(move |request| {
            let conversation = Conversation::of(request);
            reply(request, relay(&conversation)).edited(|body| {
                (body["id"], body["content"][0]["id"]) = (json!(id(&conversation)), json!("call_0"))
            })
        });
        let summary = Workspace::asking(2, &model)
            .run_on(&Server::lookup(), "--trials 3 --json")
            .exits(0)
            .json()["summary"]
            .take();
        json!([summary["samples"], summary["replayed"], summary["pass_k"]])
    };
    assert_eq!(
        with_ids(|it| format!("msg_{}_{}", it.prompt, it.results.len())),
        json!([2, 4, [1.0]])
    );
    assert_eq!(
        with_ids(|it| format!("msg_{}", it.results.len())),
        json!([6, 0, [1.0, 1.0, 1.0]])
    );
}

#[test]
fn verbose_names_each_turn_and_call() {
    let model = model(relay);
    Workspace::asking(1, &model)
        .set("ENABLE_LOGGING", "true")
        .run_on(&Server::lookup(), "")
        .exits(0)
        .says("[1 trial 1] turn 2")
        .says("call lookup (toolu_");
    Workspace::new()
        .run("run --sandbox")
        .exits(2)
        .says("give --model");
}
