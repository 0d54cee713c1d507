//! `run` meets a server as a real client would: instructions, resources, images, schemas, and kinds that it cannot serve.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::{
    Reply, Request, Server, Workspace, evaluation,
    model::{Conversation, Turn, model, obey, relay, reply, respond},
};

fn tool(name: &str) -> Value {
    json!({ "name": name, "inputSchema": {}, "annotations": { "readOnlyHint": true } })
}

fn text(text: &str) -> Value {
    json!({ "result": { "content": [{ "type": "text", "text": text }] } })
}

fn asking(calls: &str, model: &Server) -> Workspace {
    let workspace = Workspace::new().with_model(model);
    workspace.write("qa.xml", evaluation(&[(calls, "42")]));
    workspace
}

fn last_offered(model: &Server) -> Vec<String> {
    let tools = model.requests().pop().unwrap().body["tools"].take();
    let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
    tools.as_array().unwrap().iter().map(name).collect()
}

fn last_results(model: &Server) -> Vec<String> {
    let results = Conversation::of(&model.requests().pop().unwrap()).results;
    results.into_iter().map(|(.., text)| text).collect()
}

/// `server`, with each of its replies passed through `edit`.
fn edited(
    server: Server,
    edit: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static,
) -> Server {
    Server::scripted(move |request| edit(request, server.answer(request)))
}

/// `server`, with these fields in its reply to the handshake.
fn greeting(server: Server, fields: Value) -> Server {
    edited(server, move |request, reply| {
        if request.body["method"] != "initialize" {
            return reply;
        }
        reply.edited(|body| json_patch::merge(&mut body["result"], &fields))
    })
}

fn events(messages: &[&str]) -> Reply {
    let body: String = messages
        .iter()
        .map(|data| format!("data: {data}\n\n"))
        .collect();
    Reply::new(200, body).header("content-type", "text/event-stream")
}

#[test]
fn the_model_gets_the_servers_instructions_by_both_apis() {
    let server = greeting(
        Server::lookup(),
        json!({ "instructions": "Amounts are in cents." }),
    );
    for (provider, place) in [
        ("anthropic", "/system/0/text"),
        ("openai", "/messages/0/content"),
    ] {
        let model = model(relay);
        Workspace::asking(1, &model)
            .run_on(&server, &format!("--provider {provider}"))
            .exits(0);
        model.assert_every_request(|request| {
            let system = request.body.pointer(place).unwrap().as_str().unwrap();
            system.contains("Amounts are in cents.") && system.ends_with("NOT_FOUND.")
        });
    }
}

#[test]
fn the_model_lists_and_reads_resources() {
    let server = Server::mcp(json!([tool("lookup")]), |request| {
        match (
            request.body["method"].as_str().unwrap(),
            request.body["params"]["uri"].as_str(),
        ) {
            ("resources/list", _) => json!({ "result": { "resources": [
                { "uri": "notes://answer", "name": "answer" },
                { "uri": "ui://view", "name": "view" },
            ] } }),
            ("resources/read", Some(uri @ "notes://answer")) => {
                json!({ "result": { "contents": [{ "uri": uri, "text": "42" }] } })
            }
            ("resources/read", _) => {
                json!({ "error": { "code": -32002, "message": "no such note" } })
            }
            _ => json!({ "error": { "code": -32601, "message": "Method not found" } }),
        }
    });
    let server = greeting(server, json!({ "capabilities": { "resources": {} } }));
    let model = model(|conversation| match conversation.results.last() {
        Some((.., text)) => respond(text),
        None => Turn::Call(vec![
            ("list_mcp_resources", json!({})),
            ("read_mcp_resource", json!({})),
            ("read_mcp_resource", json!({ "uri": "notes://other" })),
            ("read_mcp_resource", json!({ "uri": "notes://answer" })),
        ]),
    });
    Workspace::asking(1, &model)
        .run_on(&server, "--min-score 1")
        .exits(0)
        .never_says("server error");
    insta::assert_snapshot!(last_results(&model).join("\n"), @r#"
    {"uri":"notes://answer","name":"answer"}
    [resume-eval, not the tool] The call was not made, because it needs a `uri`, as a string.
    MCP error -32002: no such note
    42
    "#);

    Workspace::asking(1, &model)
        .run_on(&server, "--deny-tool *_mcp_resource*")
        .exits(0);
    assert_eq!(last_offered(&model), ["lookup"]);

    let without_tools = edited(server, |request, reply| {
        if request.body["method"] != "tools/list" {
            return reply;
        }
        let error = json!({ "code": -32601, "message": "Method not found" });
        Reply::new(
            200,
            json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error }),
        )
    });
    Workspace::asking(1, &model)
        .run_on(&without_tools, "--min-score 1")
        .exits(0);
}

#[test]
fn a_scenario_has_the_sandboxs_instructions_and_resources_too() {
    let model = model(|conversation| match conversation.results.len() {
        0 => Turn::Call(vec![
            ("list_mcp_resources", json!({})),
            (
                "read_mcp_resource",
                json!({ "uri": "resume://_meta/schema" }),
            ),
        ]),
        _ => Turn::Say("Done.".into()),
    });
    Workspace::new()
        .with_model(&model)
        .run("scenarios --only *-follow-up")
        .exits(0);
    model.assert_every_request(|request| {
        request.body["system"].to_string().contains("list_resumes")
    });
    let results = last_results(&model);
    assert!(
        results[0].contains("resume://{id}") && results[1].contains("$schema"),
        "{results:?}"
    );
}

#[test]
fn a_server_without_sessions_can_announce_a_new_tool_ahead_of_a_result() {
    let is_unlocked = AtomicBool::new(false);
    let server = Server::mcp(json!([tool("unlock")]), |_| text("42"));
    let server = edited(server, move |request, reply| {
        if request.tool() == "unlock" {
            is_unlocked.store(true, SeqCst);
            let notice = json!({ "jsonrpc": "2.0", "method": "notifications/tools/list_changed" });
            events(&[&notice.to_string(), &reply.body])
        } else if request.body["method"] == "tools/list" && is_unlocked.load(SeqCst) {
            reply.edited(|body| body["result"]["tools"] = json!([tool("unlock"), tool("unlocked")]))
        } else {
            reply
        }
    });
    asking("unlock, unlocked", &model(obey))
        .run_on(&server, "--min-score 1")
        .exits(0);
    assert_eq!(server.calls(), ["unlock", "unlocked"]);
}

fn meant_for(name: &str, audiences: Value) -> Value {
    let mut tool = tool(name);
    tool["_meta"] = json!({ "ui": { "visibility": audiences } });
    tool
}

#[test]
fn tools_for_an_app_and_denied_tools_are_neither_shown_nor_run() {
    let tools = json!([
        meant_for("lookup", json!(["model", "app"])),
        meant_for("redraw", json!(["app"])),
        tool("export_all"),
    ]);
    let server = Server::mcp(tools, |_| text("42"));
    let model = model(obey);
    asking("redraw, export_all, lookup", &model)
        .run_on(
            &server,
            "--allow-writes --offer-all-tools --deny-tool export_*",
        )
        .exits(0);
    assert_eq!(last_offered(&model), ["lookup"]);
    assert_eq!(server.calls(), ["lookup"]);
}

#[test]
fn a_pattern_that_matches_no_tool_is_an_error_with_the_nearest_name() {
    let model = model(relay);
    for (flags, said) in [
        (
            "--allow-tool lokup*",
            "--allow-tool `lokup*` matches none of the server's tools; did you mean `lookup`?",
        ),
        (
            "--deny-tool zzz",
            "--deny-tool `zzz` matches none of the server's tools; it lists: lookup",
        ),
    ] {
        Workspace::asking(1, &model)
            .run_on(&Server::lookup(), flags)
            .exits(2)
            .says(said);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn a_run_that_began_with_other_guidance_or_with_app_tools_resumes_with_a_note() {
    let model = model(relay);
    let is_later = std::sync::Arc::new(AtomicBool::new(false));
    let later = is_later.clone();
    let server = Server::mcp(json!([tool("lookup"), tool("redraw")]), |_| text("42"));
    let server = edited(server, move |request, reply| {
        match request.body["method"].as_str() {
            _ if !later.load(SeqCst) => reply,
            Some("initialize") => {
                reply.edited(|body| body["result"]["instructions"] = json!("New."))
            }
            Some("tools/list") if reply.body.contains("redraw") => reply
                .edited(|body| body["result"]["tools"][0] = meant_for("redraw", json!(["app"]))),
            _ => reply,
        }
    });
    let workspace = Workspace::asking(2, &model);
    workspace
        .run_on(&server, "--token-budget 200 --concurrency 1")
        .exits(4);
    is_later.store(true, SeqCst);
    workspace
        .run_on(&server, "--resume")
        .exits(0)
        .says("meant only for an app")
        .says("other instructions or resources");
}

fn with_chart() -> Server {
    Server::mcp(json!([tool("lookup")]), |_| {
        let image = |kind| json!({ "type": "image", "data": "aGk=", "mimeType": kind });
        let content = [image("image/png"), image("image/tiff")];
        json!({ "result": { "content": content, "structuredContent": { "total": 42 } } })
    })
}

#[test]
fn an_image_goes_where_the_api_takes_it_and_structured_content_goes_beside_it() {
    let model = model(relay);
    let workspace = Workspace::asking(1, &model);
    workspace.run_on(&with_chart(), "").exits(0);
    let body = model.requests().pop().unwrap().body;
    let ours = "[resume-eval, not the tool] This result had";
    assert_eq!(
        body["messages"][2]["content"][0]["content"],
        json!([
            { "type": "text", "text": format!("{ours} 1 image that cannot be shown to you.\n{{\"total\":42}}") },
            { "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "aGk=" } },
        ])
    );
    workspace.run("report out").says("with 2 images");

    Workspace::asking(1, &model)
        .run_on(&with_chart(), "--provider openai")
        .exits(0);
    assert_eq!(
        last_results(&model),
        [format!(
            "{ours} 2 images that cannot be shown to you.\n{{\"total\":42}}"
        )]
    );
}

#[test]
fn a_model_that_takes_no_images_goes_on_without_them() {
    let blind = Server::scripted(|request| {
        if request.body.to_string().contains("base64") {
            return Reply::new(
                400,
                json!({ "error": { "message": "Image input is not supported" } }),
            );
        }
        reply(request, obey(&Conversation::of(request)))
    });
    let ran = asking("lookup, lookup", &blind)
        .run_on(&with_chart(), "")
        .exits(0);
    assert_eq!(ran.err.matches("retrying: without images").count(), 1);
    assert!(
        last_results(&blind)
            .iter()
            .all(|text| text.contains("had 2 images"))
    );
}

#[test]
fn structured_content_goes_beside_a_link_but_not_beside_a_text_block() {
    let server = Server::mcp(json!([tool("link"), tool("prose")]), |request| {
        let block = match request.tool() {
            "link" => json!({ "type": "resource_link", "uri": "notes://1", "name": "n" }),
            _ => json!({ "type": "text", "text": "About forty." }),
        };
        json!({ "result": { "content": [block], "structuredContent": { "total": 42 } } })
    });
    let model = model(obey);
    asking("link, prose", &model).run_on(&server, "").exits(0);
    let results = last_results(&model);
    assert!(results[0].contains("notes://1") && results[0].ends_with("\n{\"total\":42}"));
    assert_eq!(results[1], "About forty.");
}

#[test]
fn a_result_that_breaks_its_output_schema_counts_against_the_tool_and_not_the_model() {
    let promising = |name| {
        let mut tool = tool(name);
        tool["outputSchema"] =
            json!({ "type": "object", "properties": { "total": { "type": "number" } } });
        tool
    };
    let tools = ["kept", "failing", "missing", "mistyped"].map(promising);
    let server = Server::mcp(json!(tools), |request| {
        let mut reply = text("42");
        match request.tool() {
            "kept" => reply["result"]["structuredContent"] = json!({ "total": 42 }),
            "mistyped" => reply["result"]["structuredContent"] = json!({ "total": "42" }),
            "failing" => reply["result"]["isError"] = json!(true),
            _ => {}
        }
        reply
    });
    let model = model(obey);
    let workspace = asking("kept, failing, missing, mistyped", &model);
    workspace
        .run_on(&server, "--min-score 1")
        .exits(0)
        .says("2 results broke the outputSchema of missing, mistyped.")
        .says("the result has no structuredContent")
        .says("at structuredContent/total");
    let summary = workspace.run("report out --json").json()["summary"].take();
    assert_eq!(summary["schema_violations"], 2);
    assert_eq!(
        summary["tools"]["mistyped"]["faults"]["output-schema"]["calls"],
        1
    );
    workspace
        .run("report out --format markdown")
        .says("## Faults of the server");
}

#[test]
fn a_reply_over_http_that_is_not_json_fails_its_call_at_once() {
    for is_streamed in [false, true] {
        let server = edited(Server::lookup(), move |request, reply| {
            let body = reply.body.replace(r#""42""#, "NaN");
            match request.tool() {
                "" => reply,
                _ if is_streamed => events(&[&body]),
                _ => Reply { body, ..reply },
            }
        });
        Workspace::asking(1, &model(relay))
            .run_on(&server, "")
            .exits(0)
            .says("gave an unusable reply")
            .says("it is not valid JSON");
        assert_eq!(server.calls().len(), 1);
    }
}

#[test]
fn a_legacy_server_and_an_oauth_server_are_named_as_such() {
    type Script = fn(&Request) -> Reply;
    let servers: [(Script, &str); 5] = [
        (
            |request| match &*request.method {
                "GET" => Reply::new(200, ": hello\n\nevent: endpoint\ndata: /messages\n\n"),
                _ => Reply::new(405, ""),
            },
            "legacy HTTP+SSE server",
        ),
        (|_| Reply::new(404, "Not found"), "HTTP status 404"),
        (
            |_| Reply::new(401, "").header("www-authenticate", r#"Bearer resource_metadata="/m""#),
            "offers OAuth",
        ),
        (
            |request| match &*request.path {
                "/.well-known/oauth-protected-resource" => {
                    Reply::new(200, json!({ "authorization_servers": [] }))
                }
                _ => Reply::new(401, ""),
            },
            "offers OAuth",
        ),
        (
            |_| Reply::new(401, ""),
            "it is missing, wrong, or out of quota",
        ),
    ];
    let model = model(relay);
    for (script, said) in servers {
        Workspace::asking(1, &model)
            .run_on(&Server::scripted(script), "")
            .exits(3)
            .says(said);
    }
}
