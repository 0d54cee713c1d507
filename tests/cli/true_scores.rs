//! A scripted model of known ability gets that score, and the report says what bears on it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use serde_json::{Value, json};

use crate::support::{
    Reply, Server, Workspace, evaluation,
    model::{Conversation, Turn, model, obey, relay, reply, respond},
};

fn lookup_tool() -> Value {
    json!([{ "name": "lookup", "inputSchema": {}, "annotations": { "readOnlyHint": true } }])
}

/// Sends a bad argument in every other attempt, and answers with what it is told.
fn right_half_the_time() -> Server {
    let attempts = AtomicUsize::new(0);
    model(move |conversation| match conversation.results.last() {
        Some((.., text)) => respond(text),
        None => {
            let is_bad = attempts.fetch_add(1, SeqCst).is_multiple_of(2);
            Turn::Call(vec![("lookup", json!({ "bad": is_bad }))])
        }
    })
}

#[test]
fn a_server_error_for_a_bad_argument_is_scored_once_and_counted() {
    type Refusal = fn(&Value) -> Reply;
    fn rpc_error(id: &Value, code: i32) -> Reply {
        let error = json!({ "code": code, "message": "no" });
        Reply::new(200, json!({ "jsonrpc": "2.0", "id": id, "error": error }))
    }
    let refusals: [(Refusal, usize); 6] = [
        (|id| rpc_error(id, -32603), 5),
        (|id| rpc_error(id, -32000), 5),
        (
            |_| Reply::new(500, "Oops").header("content-type", "text/plain"),
            5,
        ),
        (|_| Reply::lost(), 5),
        (
            |_| Reply::new(502, "").header("content-type", "text/html"),
            5,
        ),
        // This one rightly blames the argument.
        (|id| rpc_error(id, -32602), 0),
    ];
    for (refusal, server_errors) in refusals {
        let lookup = Server::lookup();
        let server = Server::scripted(move |request| {
            if request.body["params"]["arguments"]["bad"] == true {
                refusal(&request.body["id"])
            } else {
                lookup.answer(request)
            }
        });
        let model = right_half_the_time();
        let workspace = Workspace::asking(10, &model);
        workspace.run_on(&server, "").exits(0);
        let asked = model.requests().len();
        let summary =
            workspace.run_on(&server, "--resume --json").exits(0).json()["summary"].take();
        assert_eq!(summary["score"], 0.5);
        assert_eq!(summary["server_errors"], server_errors);
        assert_eq!(model.requests().len(), asked);
    }
}

/// Gives a long result for a bad argument, and otherwise what `answer` does.
fn wordy(answer: impl Fn() -> String + Send + Sync + 'static) -> Server {
    Server::mcp(lookup_tool(), move |request| {
        let is_bad = request.body["params"]["arguments"]["bad"] == true;
        let text = if is_bad {
            "long ".repeat(2_000)
        } else {
            answer()
        };
        json!({ "result": { "content": [{ "type": "text", "text": text }] } })
    })
}

#[test]
fn resuming_keeps_the_choices_that_left_an_attempt_unfinished() {
    for provider in ["anthropic", "openai"] {
        let model = Arc::new(right_half_the_time());
        let limit = Arc::new(AtomicUsize::new(5_000));
        let proxy = Server::scripted({
            let (model, limit) = (model.clone(), limit.clone());
            move |request| {
                if request.body.to_string().len() > limit.load(SeqCst) {
                    return Reply::new(413, "");
                }
                model.answer(request)
            }
        });
        let server = wordy(|| "42".into());
        let workspace = Workspace::asking(6, &proxy);
        workspace
            .run_on(&server, &format!("--provider {provider}"))
            .exits(4);
        workspace
            .run_on(&server, "--resume")
            .exits(4)
            .says("3 attempts unfinished");
        limit.store(usize::MAX, SeqCst);
        workspace
            .run_on(&server, "--resume")
            .exits(0)
            .says("Score: 50% (3 of 6")
            .says("Tokens: 1200 in");
        assert_eq!(model.requests().len(), 12);
    }
}

#[test]
fn a_kept_conversation_that_is_refused_does_not_hold_up_the_others() {
    let model = Server::scripted(|request| {
        let conversation = Conversation::of(request);
        if conversation.prompt == "Question 1?" && !conversation.results.is_empty() {
            return Reply::new(400, "{}");
        }
        reply(request, relay(&conversation))
    });
    let server = Server::lookup();
    let workspace = Workspace::asking(2, &model);
    workspace
        .run_on(&server, "--concurrency 1 --token-budget 1")
        .exits(4);
    workspace
        .run_on(&server, "--concurrency 1 --resume")
        .exits(4)
        .says("(1 of 1");
}

#[test]
fn a_kept_reply_is_not_used_once_a_result_differs() {
    let model = model(obey);
    let calls = AtomicUsize::new(0);
    let server = wordy(move || calls.fetch_add(1, SeqCst).to_string());
    let workspace = Workspace::new().with_model(&model);
    workspace.write("qa.xml", evaluation(&[("lookup, lookup", "3")]));
    workspace.run_on(&server, "--token-budget 200").exits(4);
    workspace
        .run_on(&server, "--resume")
        .exits(0)
        .says("(1 of 1");
    let turn = |request| Conversation::of(request).results.len();
    assert_eq!(
        model.requests().iter().map(turn).collect::<Vec<_>>(),
        [0, 1, 1, 2]
    );
}

#[test]
fn a_malformed_call_is_the_models_failure_and_no_outage() {
    let refusal =
        |code: &str| Reply::new(400, json!({ "error": { "code": code, "message": "no" } }));
    // One provider refuses the call itself, and the other any conversation that holds it.
    let strict = Server::scripted(move |_| refusal("tool_use_failed"));
    let forgetful = Server::scripted(move |request| {
        if request.body.to_string().contains("unclosed") {
            return refusal("bad_history");
        }
        reply(request, relay(&Conversation::of(request))).edited(|body| {
            if let Some(arguments) =
                body.pointer_mut("/choices/0/message/tool_calls/0/function/arguments")
            {
                *arguments = json!(r#"{"unclosed"#);
            }
        })
    });
    for (model, said) in [
        (strict, "refused as malformed"),
        (forgetful, "not a JSON object"),
    ] {
        Workspace::asking(1, &model)
            .run_on(&Server::lookup(), "--provider openai")
            .exits(0)
            .says("Score: 0% (0 of 1")
            .says(said);
    }
}

#[test]
fn the_report_shows_server_errors_beside_the_score() {
    let server = Server::mcp(
        lookup_tool(),
        |_| json!({ "error": { "code": -32603, "message": "database down" } }),
    );
    let ran = Workspace::asking(2, &model(relay))
        .run_on(&server, "")
        .exits(0);
    let timed = ["  Tool    Calls", "  lookup  2", "Tokens"];
    let mut lines: Vec<_> = ran.out.lines().skip(2).collect();
    lines.retain(|line| !timed.iter().any(|start| line.starts_with(start)));
    insta::assert_snapshot!(lines.join("\n"));
}

#[test]
fn endings_that_the_first_release_got_wrong_are_corrected_in_its_logs() {
    let server = Server::lookup();
    let model = model(|conversation| match &*conversation.prompt {
        "Question 2?" => Turn::Call(vec![("lookup", json!({}))]),
        _ => respond("wrong"),
    });
    let workspace = Workspace::asking(3, &model);
    workspace.run_on(&server, "--max-turns 2").exits(0);
    let mut log = String::new();
    for line in workspace.read("out/run.jsonl").lines() {
        let mut event: Value = serde_json::from_str(line).unwrap();
        match (event["event"].as_str().unwrap(), event["at"][0] == 2) {
            ("reply", true) => continue,
            ("finished", true) => event["ending"] = json!("context-overflow"),
            ("finished", false) => {
                let cause = "its last call met a fault of the server: MCP error -32603: no";
                event["ending"] = json!({ "unfinished": cause });
            }
            _ => {}
        }
        log += &format!("{event}\n");
    }
    workspace.write("out/run.jsonl", log);
    workspace
        .run("report out")
        .says("Score: 0% (0 of 2")
        .says("hit the turn limit")
        .says("the first request was too large");
    let asked = model.requests().len();
    workspace
        .run_on(&server, "--resume")
        .exits(0)
        .says("(0 of 3");
    assert_eq!(model.requests().len(), asked + 1);
}

#[test]
fn the_last_whole_pair_of_tags_is_the_answer() {
    let replies = [
        "I must end with a <response> tag. <response>42</response>",
        "<response>41</response> No: <response>42</response>, as <response> asks.",
        "<response>42</response> That was closed with </response>.",
        "<summary>Next come <response> and </response>.</summary><response>42</response>",
    ];
    let model = model(|conversation| Turn::Say(conversation.prompt.clone()));
    let workspace = Workspace::new().with_model(&model);
    workspace.write("qa.xml", evaluation(&replies.map(|reply| (reply, "42"))));
    workspace
        .run_on(&Server::lookup(), "")
        .exits(0)
        .says("(4 of 4");
}

#[test]
fn an_answer_in_a_reply_that_was_cut_off_does_not_pass() {
    let model = Server::scripted(|request| {
        let said = Turn::Say("<response>42</response> Wait, that is wro".into());
        let body = reply(request, said).body;
        Reply::new(
            200,
            body.replace("end_turn", "max_tokens")
                .replace(r#""stop""#, r#""length""#),
        )
    });
    for provider in ["anthropic", "openai"] {
        Workspace::asking(1, &model)
            .run_on(&Server::lookup(), &format!("--provider {provider}"))
            .exits(0)
            .says("cut off")
            .says("Score: 0%");
    }
}

#[test]
fn a_right_answer_with_no_tool_call_is_pointed_out() {
    let model = model(|conversation| match &*conversation.prompt {
        "Question 1?" => respond("42"),
        _ => relay(conversation),
    });
    Workspace::asking(2, &model)
        .run_on(&Server::lookup(), "")
        .exits(0)
        .says("(2 of 2")
        .says("Right with no tool call, which says nothing of the server: 1 question (1).");
}

#[test]
fn a_question_that_is_asked_twice_weighs_once() {
    let model = model(obey);
    let workspace = Workspace::new().with_model(&model);
    let pairs = [("lookup a", "42"), ("lookup\n  a", "42"), ("lookup b", "7")];
    workspace.write("qa.xml", evaluation(&pairs));
    workspace
        .run_on(&Server::lookup(), "")
        .exits(0)
        .says("Score: 50% (2 of 3 attempts), 95% interval 9.5% to 90.5%");
}

#[test]
fn the_gate_does_not_pass_on_replayed_trials() {
    let caching = Server::scripted(|request| {
        let conversation = Conversation::of(request);
        let id = format!("msg_{}_{}", conversation.prompt, conversation.results.len());
        reply(request, relay(&conversation)).edited(|body| {
            body["id"] = json!(id);
            body["content"][0]["id"] = json!("call_0");
        })
    });
    Workspace::asking(2, &caching)
        .run_on(&Server::lookup(), "--trials 3 --min-score 0.1")
        .exits(4)
        .says("only 2 of 6 are");
}

#[test]
fn pass_k_keeps_one_set_of_questions_when_trials_are_unfinished() {
    // The first question always passes. The second fails twice, and then its provider is down.
    let tries = AtomicUsize::new(0);
    let model = Server::scripted(move |request| match &*Conversation::of(request).prompt {
        "Question 1?" => reply(request, respond("42")),
        _ if tries.fetch_add(1, SeqCst) < 2 => reply(request, respond("7")),
        _ => Reply::new(400, "{}"),
    });
    let report = Workspace::asking(2, &model)
        .run_on(&Server::lookup(), "--trials 3 --concurrency 1 --json")
        .exits(4)
        .json();
    assert_eq!(report["summary"]["pass_k"], json!([0.5, 0.5]));
}

#[test]
fn a_failure_on_redacted_results_is_no_score_until_the_value_is_no_secret() {
    let server = Server::mcp(lookup_tool(), |request| {
        let text = match request.body["params"]["arguments"]["with"].as_str() {
            Some("clean") => "42",
            _ => "acme-industries",
        };
        json!({ "result": { "content": [{ "type": "text", "text": text }] } })
    });
    let model = model(|conversation| match &conversation.results[..] {
        [] => obey(conversation),
        _ if conversation.prompt == "lookup lucky" => respond("15"),
        [.., (_, _, text)] => respond(&text.len().to_string()),
    });
    let workspace = Workspace::new()
        .with_model(&model)
        .set("TENANT", "acme-industries");
    let pairs = [
        ("lookup", "15"),
        ("lookup lucky", "15"),
        ("lookup clean", "15"),
    ];
    workspace.write("qa.xml", evaluation(&pairs));
    for resume in ["", "--resume"] {
        workspace
            .run_on(&server, &format!("--header-env X-Tenant=TENANT {resume}"))
            .exits(4)
            .says("(1 of 2 attempts)")
            .says("1 attempt failed on redacted text and left out")
            .says("--header NAME=VALUE");
        assert_eq!(model.requests().len(), 6);
    }
    workspace
        .run("report out --format junit")
        .says(r#"failures="1" errors="1""#);
    // Both attempts that read redacted results are made again, the lucky one too.
    workspace
        .run_on(&server, "--resume --header X-Tenant=acme-industries")
        .exits(0)
        .says("(2 of 3 attempts)");
    assert_eq!(model.requests().len(), 10);
}
