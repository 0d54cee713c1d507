//! `run`: a session for each attempt, servers that crash or hang, and children that must not outlive us.
#![cfg(unix)]

use std::{
    collections::HashMap,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::{
    Reply, Request, Server, Workspace, evaluation,
    model::{Conversation, Turn, model, obey, relay, respond},
    wait_until,
};

const CHILD: &str = "-- sh server.sh";

/// Each question lists the calls to make, as `obey` reads them.
fn workspace(model: &Server, pairs: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new().with_model(model);
    workspace.write("qa.xml", evaluation(pairs));
    workspace.write("server.sh", include_str!("support/stdio_server.sh"));
    workspace
}

fn report(workspace: &Workspace, flags: &str) -> Value {
    let command = format!("run qa.xml --out out --json {flags} {CHILD}");
    workspace.run(&command).exits(0).json()
}

fn lines(workspace: &Workspace, file: &str) -> Vec<String> {
    let text = std::fs::read_to_string(workspace.path(file)).unwrap_or_default();
    text.lines().map(String::from).collect()
}

fn statuses(report: &Value) -> Vec<&str> {
    let tasks = report["tasks"].as_array().unwrap();
    tasks
        .iter()
        .map(|task| task["status"].as_str().unwrap())
        .collect()
}

const FORGETFUL: [(&str, &str); 3] = [
    ("select a, selected", "a"),
    ("select b, selected", "b"),
    ("selected", "none"),
];

#[test]
fn each_attempt_has_its_own_process_unless_one_is_shared() {
    let model = model(obey);
    let own = workspace(&model, &FORGETFUL);
    assert_eq!(report(&own, "--trials 3")["summary"]["passed"], 9);
    assert_eq!(lines(&own, "started").len(), 9);

    let shared = workspace(&model, &FORGETFUL);
    let report = report(&shared, "--shared-session --concurrency 1");
    assert_eq!(statuses(&report), ["passed", "passed", "failed"]);
    assert_eq!(lines(&shared, "started").len(), 1);
}

#[test]
fn the_next_process_starts_while_an_attempt_is_at_work() {
    let started = Arc::new(std::sync::OnceLock::<std::path::PathBuf>::new());
    let path = started.clone();
    let model = model(move |conversation| {
        wait_until(|| {
            std::fs::read_to_string(path.wait())
                .unwrap()
                .lines()
                .count()
                > 1
        });
        obey(conversation)
    });
    let workspace = workspace(&model, &FORGETFUL);
    started.set(workspace.path("started")).unwrap();
    assert_eq!(
        report(&workspace, "--concurrency 1")["summary"]["passed"],
        3
    );
}

/// A server over HTTP that remembers a selection for each session. `forgets` says when it has lost them all, after
/// which it answers those with `status`.
fn with_sessions(
    status: u16,
    forgets: impl Fn(&Request) -> bool + Send + Sync + 'static,
) -> Server {
    let read_only = json!({ "readOnlyHint": true });
    let tool = |name| json!({ "name": name, "inputSchema": {}, "annotations": read_only });
    let plain = Server::mcp(json!([tool("select"), tool("selected")]), |_| json!({}));
    let sessions = Mutex::new(HashMap::new());
    let count = AtomicUsize::new(0);
    Server::scripted(move |request| {
        let mut sessions = sessions.lock().unwrap();
        if request.body["method"] == "initialize" {
            let id = count.fetch_add(1, SeqCst).to_string();
            sessions.insert(id.clone(), json!("none"));
            return plain.answer(request).header("mcp-session-id", &id);
        }
        if forgets(request) {
            sessions.clear();
        }
        let id = request.headers["mcp-session-id"].to_str().unwrap();
        let Some(selected) = sessions.get_mut(id) else {
            let error = json!({ "code": -32000, "message": "Bad Request" });
            return Reply::new(
                status,
                json!({ "jsonrpc": "2.0", "id": null, "error": error }),
            );
        };
        match request.tool() {
            "" => return plain.answer(request),
            "select" => *selected = request.body["params"]["arguments"]["with"].clone(),
            _ => {}
        }
        let result = json!({ "content": [{ "type": "text", "text": selected }] });
        Reply::new(
            200,
            json!({ "jsonrpc": "2.0", "id": request.body["id"], "result": result }),
        )
    })
}

fn count(server: &Server, is_counted: fn(&Request) -> bool) -> usize {
    server.requests().into_iter().filter(is_counted).count()
}

#[test]
fn over_http_only_a_server_with_sessions_gets_a_handshake_for_each_attempt() {
    let is_handshake = |request: &Request| request.body["method"] == "initialize";
    let model = model(obey);
    let stateful = with_sessions(404, |_| false);
    workspace(&model, &FORGETFUL)
        .run_on(&stateful, "--trials 2 --min-score 1")
        .exits(0);
    assert_eq!(count(&stateful, is_handshake), 6);
    assert_eq!(count(&stateful, |request| request.method == "DELETE"), 6);

    let stateless = Server::lookup();
    workspace(&model, &[("lookup", "42")])
        .run_on(&stateless, "--trials 6 --min-score 1")
        .exits(0);
    assert_eq!(count(&stateless, is_handshake), 1);
}

#[test]
fn a_session_that_the_server_forgot_is_rebuilt_with_what_it_was_told() {
    for status in [404, 400] {
        let has_forgotten = AtomicBool::new(false);
        let server = with_sessions(status, move |request| {
            request.tool() == "selected" && !has_forgotten.swap(true, SeqCst)
        });
        workspace(&model(obey), &FORGETFUL)
            .run_on(&server, "--min-score 1")
            .exits(0)
            .says("retrying: selected: the MCP server has forgotten the session");
    }
}

#[test]
fn a_restart_over_http_costs_only_the_attempt_that_caused_it() {
    let sessions = with_sessions(404, |request| request.tool() == "crash");
    let down_until = Mutex::new(Instant::now());
    let supervised = Server::scripted(move |request| {
        if Instant::now() < *down_until.lock().unwrap() {
            return Reply::new(503, "").header("content-type", "text/html");
        }
        if !is_poison(request) {
            return sessions.answer(request);
        }
        *down_until.lock().unwrap() = Instant::now() + Duration::from_millis(800);
        let mut crash = request.clone();
        crash.body["params"]["name"] = json!("crash");
        sessions.answer(&crash);
        Reply::lost()
    });
    let model = model(|conversation| {
        std::thread::sleep(Duration::from_millis(100));
        obey(conversation)
    });
    let pairs = [
        ("select poison", "poison"),
        ("select a, selected, selected", "a"),
        ("select b, selected", "b"),
    ];
    let ran = workspace(&model, &pairs)
        .run_on(&supervised, "--json")
        .exits(0);
    assert_eq!(statuses(&ran.json()), ["failed", "passed", "passed"]);
}

#[test]
fn a_process_that_may_write_starts_only_when_the_last_has_ended() {
    let model = model(obey);
    let workspace = workspace(
        &model,
        &[("save a", "42"), ("save b", "42"), ("save c", "42")],
    );
    let launcher = "echo load >>order; sh server.sh; sleep 0.1; echo store >>order";
    workspace.write("launcher.sh", launcher);
    workspace
        .run("run qa.xml --allow-tool save -- sh launcher.sh")
        .exits(0);
    assert_eq!(lines(&workspace, "order"), ["load", "store"].repeat(3));
}

#[test]
fn a_question_that_crashes_the_server_costs_that_attempt_alone() {
    let model = model(obey);
    let pairs = [
        ("slow, slow", "42"),
        ("crash", "42"),
        ("slow, lookup", "42"),
        ("lookup, slow", "42"),
    ];
    for flags in [
        "",
        "--concurrency 1",
        "--shared-session",
        "--shared-session --concurrency 1",
    ] {
        let workspace = workspace(&model, &pairs);
        let report = report(&workspace, flags);
        assert_eq!(
            statuses(&report),
            ["passed", "failed", "passed", "passed"],
            "{flags}"
        );
        let attempt = &report["tasks"][1]["attempts"][0];
        assert_eq!(attempt["turns"], 1);
        assert_eq!(
            attempt["reasons"][0],
            "the tool crash crashed or hung the server on every try"
        );
        let fault = &report["summary"]["tools"]["crash"]["faults"]["disconnected"];
        assert!(
            fault["example"]
                .to_string()
                .contains("Segmentation fault in crash"),
            "{fault}"
        );

        let asked = model.requests().len();
        self::report(&workspace, &format!("{flags} --resume"));
        assert_eq!(model.requests().len(), asked);
    }
}

#[test]
fn a_model_that_breaks_the_server_half_the_time_scores_half() {
    let attempts = AtomicUsize::new(0);
    let model = model(move |conversation| match conversation.results.last() {
        Some((.., text)) => respond(text),
        None => Turn::Call(vec![(
            ["crash", "lookup"][attempts.fetch_add(1, SeqCst) % 2],
            json!({}),
        )]),
    });
    let workspace = workspace(&model, &[("What is it?", "42")]);
    assert_eq!(report(&workspace, "--trials 8")["summary"]["score"], 0.5);
}

#[test]
fn a_call_that_crashes_for_want_of_an_earlier_one_is_to_blame() {
    let model = model(obey);
    let workspace = workspace(&model, &[("select a, needy", "42"), ("needy", "42")]);
    assert_eq!(
        statuses(&report(&workspace, "--concurrency 1")),
        ["passed", "failed"]
    );
}

#[test]
fn a_passing_crash_or_hang_is_hidden_from_the_model_and_shown_to_the_user() {
    let model = model(obey);
    let workspace = workspace(
        &model,
        &[("select a, crash_once", "a"), ("hang_once", "42")],
    );
    workspace
        .run(&format!(
            "run qa.xml --call-timeout 2 --min-score 1 {CHILD}"
        ))
        .exits(0)
        .says("[1 trial 1] retrying: crash_once: the connection to the MCP server failed")
        .says("[2 trial 1] retrying: hang_once: the MCP server did not answer within 2 s")
        .says("were: Segmentation fault in crash_once\n")
        .says("2 server errors, in calls to crash_once, hang_once")
        .says("crash_once  was interrupted, then answered");
    assert_eq!(model.requests().len(), 5);
}

#[test]
fn a_call_that_always_hangs_fails_its_attempt() {
    let model = model(obey);
    let workspace = workspace(&model, &[("hang", "42")]);
    let report = report(&workspace, "--call-timeout 0.3");
    assert_eq!(statuses(&report), ["failed"]);
    assert_eq!(
        report["summary"]["tools"]["hang"]["faults"]["timed-out"]["calls"],
        1
    );
    assert_eq!(lines(&workspace, "calls"), ["hang"; 3]);
}

#[test]
fn a_write_is_never_repeated_and_the_model_is_told_instead() {
    let model = model(obey);
    for (calls, status, told) in [
        ("save_and_crash, lookup", "passed", 1),
        // The new process would have forgotten what was saved.
        ("save, crash_once, lookup", "passed", 1),
        (
            "save_and_crash, save_and_crash, save_and_crash, lookup",
            "failed",
            2,
        ),
    ] {
        let workspace = workspace(&model, &[(calls, "42")]);
        assert_eq!(statuses(&report(&workspace, "--allow-writes")), [status]);
        assert!(calls.starts_with(&lines(&workspace, "calls").join(", ")));
        let last = model.requests().pop().unwrap().body.to_string();
        assert_eq!(
            last.matches("may or may not have taken effect").count(),
            told
        );
    }
}

#[test]
fn a_tool_with_no_hint_may_write_so_attempts_take_turns() {
    let model = model(obey);
    let pairs = [("slow a", "42"), ("slow b", "42"), ("slow c", "42")];
    report(&workspace(&model, &pairs), "--allow-tool save");
    let requests = model.requests();
    assert!(
        requests
            .iter()
            .map(|request| Conversation::of(request).prompt)
            .is_sorted()
    );
}

#[test]
fn a_tool_that_one_session_adds_is_offered_there_and_nowhere_else() {
    let model = model(obey);
    let workspace = workspace(&model, &[("unlock, unlocked", "42"), ("unlocked", "42")]);
    let report = report(&workspace, "--concurrency 1");
    assert_eq!(statuses(&report), ["passed", "failed"]);
    let offers = |request: &Request| request.body["tools"].to_string().contains("unlocked");
    let offered: Vec<_> = model.requests().iter().map(offers).collect();
    assert_eq!(offered, [false, true, true, false, false]);
}

#[test]
fn a_line_that_is_not_json_fails_its_call_at_once() {
    let model = model(obey);
    workspace(&model, &[("nan", "42"), ("nan, lookup", "42")])
        .run(&format!("run qa.xml {CHILD}"))
        .exits(0)
        .says("it is not valid JSON")
        .says("(1 of 2")
        .never_says("retrying");
}

#[test]
fn a_server_that_dies_at_start_or_cannot_run_twice_gets_its_cure() {
    let model = model(obey);
    let workspace = workspace(&model, &FORGETFUL[..2]);
    workspace
        .run("run qa.xml -- sh -c 'echo TOKEN is not set >&2'")
        .exits(3)
        .says("TOKEN is not set")
        .says("--pass-env NAME");
    workspace
        .run("run qa.xml -- 'sh server.sh'")
        .exits(3)
        .says("give its arguments apart");
    workspace
        .run("run qa.xml -- sh -c 'mkdir lock && exec sh server.sh'")
        .exits(4)
        .says("add --shared-session")
        .says("(1 of 1");
}

#[test]
fn a_server_that_is_gone_is_no_score() {
    let model = model(relay);
    let lookup = Server::lookup();
    let is_gone = AtomicBool::new(false);
    let server = Server::scripted(move |request| {
        let is_call = !request.tool().is_empty();
        if is_gone.fetch_or(is_call, SeqCst) || is_call {
            Reply::lost()
        } else {
            lookup.answer(request)
        }
    });
    Workspace::asking(12, &model)
        .run_on(&server, "")
        .exits(4)
        .says("No score");
    // The attempts share one round of tries, and do not each make their own.
    assert!(count(&server, |request| request.body["method"] == "initialize") < 20);
}

/// A server whose calls fail as `fault` says, given how many have come before.
fn faltering(fault: impl Fn(usize) -> Option<Reply> + Send + Sync + 'static) -> Server {
    let tools = json!([
        { "name": "lookup", "inputSchema": {}, "annotations": { "readOnlyHint": true } },
        { "name": "set", "inputSchema": {}, "annotations": { "idempotentHint": true } },
        { "name": "add", "inputSchema": {} },
    ]);
    let plain = Server::mcp(
        tools,
        |_| json!({ "result": { "content": [{ "type": "text", "text": "42" }] } }),
    );
    let calls = AtomicUsize::new(0);
    Server::scripted(move |request| match request.tool() {
        "" => plain.answer(request),
        _ => fault(calls.fetch_add(1, SeqCst)).unwrap_or_else(|| plain.answer(request)),
    })
}

fn bad_gateway() -> Reply {
    Reply::new(502, "").header("content-type", "text/html")
}

#[test]
fn a_call_is_not_blamed_while_one_that_used_to_work_fails_too() {
    let model = model(obey);
    for (fault, call) in [
        (Reply::lost(), "lookup"),
        (bad_gateway(), "lookup"),
        (bad_gateway(), "add"),
    ] {
        let server = faltering(move |calls| (calls > 0).then(|| fault.clone()));
        workspace(&model, &[("lookup a", "42"), (call, "42")])
            .run_on(&server, "--allow-writes")
            .exits(4)
            .says("Score: 100% (1 of 1");
    }
}

#[test]
fn after_a_gateways_error_only_an_idempotent_write_is_sent_again() {
    let model = model(obey);
    for (write, calls, score) in [
        ("set", ["lookup", "set", "set"], "100%"),
        ("add", ["lookup", "add", "lookup"], "0%"),
    ] {
        let server = faltering(|calls| (calls == 1).then(bad_gateway));
        workspace(&model, &[(&format!("lookup, {write}"), "42")])
            .run_on(&server, "--allow-writes")
            .exits(0)
            .says(&format!("Score: {score}"));
        assert_eq!(server.calls(), calls);
    }
}

fn is_poison(request: &Request) -> bool {
    request.body["params"]["arguments"]["with"] == "poison"
}

#[test]
fn the_try_that_decides_the_blame_overlaps_no_other_call() {
    let lookup = Server::lookup();
    let under_way = AtomicUsize::new(0);
    let neighbours = Arc::new(Mutex::new(Vec::new()));
    let seen = neighbours.clone();
    let server = Server::scripted(move |request| {
        if is_poison(request) {
            std::thread::sleep(Duration::from_millis(100));
            seen.lock().unwrap().push(under_way.load(SeqCst));
            return Reply::lost();
        }
        if !request.tool().is_empty() {
            under_way.fetch_add(1, SeqCst);
            std::thread::sleep(Duration::from_millis(700));
            under_way.fetch_sub(1, SeqCst);
        }
        lookup.answer(request)
    });
    workspace(
        &model(obey),
        &[("lookup poison", "42"), ("lookup, lookup", "42")],
    )
    .run_on(&server, "")
    .exits(0)
    .says("(1 of 2");
    assert_eq!(neighbours.lock().unwrap()[2..], [0]);
}

#[test]
fn a_call_that_stops_a_server_on_each_resume_fails_in_the_end() {
    let lookup = Server::lookup();
    let is_down = Arc::new(AtomicBool::new(false));
    let down = is_down.clone();
    let server = Server::scripted(
        move |request| match down.fetch_or(is_poison(request), SeqCst) {
            // Unlike a closed port, this is not waited for.
            true => Reply::new(429, "").header("retry-after", "999"),
            false if is_poison(request) => Reply::lost(),
            false => lookup.answer(request),
        },
    );
    let model = model(obey);
    let workspace = workspace(&model, &[("lookup", "42"), ("lookup poison", "42")]);
    for (flags, exit) in [("--concurrency 1", 4), ("--resume", 4), ("--resume", 0)] {
        is_down.store(false, SeqCst);
        workspace.run_on(&server, flags).exits(exit);
    }
    workspace
        .run("report out")
        .says("(1 of 2")
        .says("crashed or hung");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn a_write_that_is_lost_among_others_is_judged_alone_on_resuming() {
    let model = model(obey);
    let workspace = workspace(&model, &[("save_and_crash", "42"), ("slow, save", "42")]);
    let flags = "--shared-session --allow-writes --concurrency 2";
    workspace
        .run(&format!("run qa.xml --out out {flags} {CHILD}"))
        .exits(4);
    assert_eq!(
        statuses(&report(&workspace, &format!("{flags} --resume"))),
        ["failed", "passed"]
    );
}

fn shell(command: &str) -> bool {
    let output = Command::new("sh").args(["-c", command]).output().unwrap();
    output.status.success()
}

/// A zombie has ended, and only waits to be collected.
fn is_running(id: &str) -> bool {
    shell(&format!("kill -0 {id} && ! grep -qs ') Z' /proc/{id}/stat"))
}

#[test]
fn no_child_and_nothing_that_it_started_outlives_us() {
    // A launcher, a helper and a server, none of which heeds a signal or the end of its input.
    let stubborn = "trap '' TERM HUP INT; sleep 600 & echo $! $$ >>family; sh server.sh; sleep 600";
    let model = model(obey);
    for signal in ["KILL", "HUP", "TERM", "INT", "none"] {
        let call = if signal == "none" { "lookup" } else { "hang" };
        let workspace = workspace(&model, &[(call, "42")]);
        workspace.write("launcher.sh", stubborn);
        let mut run = workspace
            .command("run qa.xml --trials 2 -- sh launcher.sh")
            .spawn()
            .unwrap();
        wait_until(|| lines(&workspace, "calls").len() == 2);
        let family = workspace.read("family") + &workspace.read("started");
        assert_eq!(family.split_whitespace().count(), 6);
        if signal != "none" {
            assert!(family.split_whitespace().all(is_running));
            assert!(shell(&format!("kill -s {signal} {}", run.id())));
        }
        run.wait().unwrap();
        wait_until(|| !family.split_whitespace().any(is_running));
    }
}

#[test]
fn a_child_gets_time_to_clean_up_and_then_a_request_to_terminate() {
    let model = model(obey);
    let workspace = workspace(&model, &[("lookup", "42")]);
    let launcher =
        "trap 'echo asked >>end; exit' TERM; sh server.sh; sleep 0.2; echo saved >>end; sleep 600";
    workspace.write("launcher.sh", launcher);
    workspace.run("run qa.xml -- sh launcher.sh").exits(0);
    assert_eq!(lines(&workspace, "end"), ["saved", "asked"]);
}
