//! `run` when the model, the provider or the server goes wrong.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use serde_json::json;

use crate::support::{
    Reply, Request, Server, Workspace,
    model::{Conversation, Turn, model, relay, reply},
};

fn relayed(request: &Request) -> Reply {
    reply(request, relay(&Conversation::of(request)))
}

fn error(status: u16, message: &str) -> Reply {
    Reply::new(status, json!({ "error": { "message": message } })).header("retry-after", "0")
}

/// Relays until the conversation holds so many results.
fn refusing(results: usize, refusal: Reply) -> Server {
    Server::scripted(move |request| {
        if Conversation::of(request).results.len() < results {
            relayed(request)
        } else {
            refusal.clone()
        }
    })
}

#[test]
fn a_model_that_runs_out_of_turns_tokens_time_or_context_has_failed() {
    let endless = |pause| {
        model(move |_| {
            std::thread::sleep(Duration::from_millis(pause));
            Turn::Call(vec![("lookup", json!({}))])
        })
    };
    let (model, server) = (endless(0), Server::lookup());
    Workspace::asking(1, &model)
        .run_on(&server, "")
        .exits(0)
        .says("hit the turn limit")
        .says("Score: 0%");
    assert_eq!((model.requests().len(), server.calls().len()), (20, 19));
    Workspace::asking(1, &endless(20))
        .run_on(&server, "--timeout 2 --max-turns 999")
        .exits(0)
        .says("hit the time limit");
    Workspace::asking(1, &refusing(1, error(400, "prompt is too long: 9 > 8")))
        .run_on(&server, "")
        .exits(0)
        .says("overflowed its context");

    for provider in ["anthropic", "openai"] {
        let cut = Server::scripted(|request| {
            Reply::new(
                200,
                relayed(request)
                    .body
                    .replace(r#"reason":"tool_use""#, r#"reason":"max_tokens""#)
                    .replace(r#"reason":"tool_calls""#, r#"reason":"length""#),
            )
        });
        let server = Server::lookup();
        Workspace::asking(1, &cut)
            .run_on(&server, &format!("--provider {provider}"))
            .exits(0)
            .says("cut off");
        assert!(server.calls().is_empty());
    }
}

#[test]
fn passing_faults_are_retried() {
    for fault in [
        error(429, "slow down"),
        error(529, "overloaded"),
        error(500, "oops"),
        Reply::lost(),
        Reply::new(200, json!({ "error": { "code": 502 } })),
    ] {
        let count = AtomicUsize::new(0);
        let model = Server::scripted(move |request| {
            if count.fetch_add(1, SeqCst) % 4 == 1 {
                fault.clone()
            } else {
                relayed(request)
            }
        });
        Workspace::asking(3, &model)
            .run_on(&Server::lookup(), "--min-score 1")
            .exits(0);
        // Two turns for each question, and two that failed.
        assert_eq!(model.requests().len(), 8);
    }
}

#[test]
fn a_429_pauses_every_attempt() {
    let refused_at = std::sync::OnceLock::new();
    let model = Server::scripted(move |request| {
        let conversation = Conversation::of(request);
        match (
            conversation.prompt.as_str(),
            conversation.results.len(),
            refused_at.get(),
        ) {
            ("Question 1?", 0, None) => {
                refused_at.get_or_init(Instant::now);
                return error(429, "wait").header("retry-after", "2");
            }
            (_, 0, _) => std::thread::sleep(Duration::from_millis(700)),
            (_, _, Some(at)) if at.elapsed() < Duration::from_secs(2) => {
                return error(401, "came back too early");
            }
            _ => {}
        }
        relayed(request)
    });
    Workspace::asking(4, &model)
        .run_on(&Server::lookup(), "--min-score 1")
        .exits(0);
    // Two turns for each question, and the one that was refused.
    assert_eq!(model.requests().len(), 9);
}

#[test]
fn a_bad_key_or_unknown_model_stops_the_run_once() {
    for (fault, cure) in [
        (error(401, "invalid key"), "check ANTHROPIC_API_KEY"),
        (error(404, "no such model"), "check the model's name"),
        (
            Reply::new(307, "").header("location", "/x"),
            "never followed",
        ),
    ] {
        let model = Server::scripted(move |_| fault.clone());
        let workspace = Workspace::asking(100, &model);
        assert_eq!(
            workspace
                .run_on(&Server::lookup(), "")
                .exits(3)
                .all()
                .matches(cure)
                .count(),
            1
        );
        assert!(model.requests().len() <= 16 && !workspace.path("out").exists());
    }
}

#[test]
fn an_outage_is_counted_apart_and_resume_retries_only_that() {
    let down = Arc::new(AtomicBool::new(true));
    let is_down = down.clone();
    let model = Server::scripted(move |request| {
        if is_down.load(SeqCst) && Conversation::of(request).prompt == "Question 2?" {
            error(503, "down")
        } else {
            relayed(request)
        }
    });
    let (workspace, server) = (Workspace::asking(3, &model), Server::lookup());
    workspace
        .run_on(&server, "")
        .exits(4)
        .says("Score: 100% (2 of 2")
        .says("1 attempt unfinished")
        .says("--resume --out out");
    workspace
        .run("report out --format junit")
        .exits(0)
        .says("errors=\"1\"")
        .says("failures=\"0\"");
    down.store(false, SeqCst);
    let asked = model.requests().len();
    workspace
        .run_on(&server, "")
        .exits(3)
        .says("holds a run already");
    workspace
        .run_on(&server, "--resume --model other --trials 2")
        .exits(3)
        .says(r#"model was "scripted", and is now "other""#)
        .says("trials");
    workspace
        .run_on(&server, "--resume")
        .exits(0)
        .says("(3 of 3");
    assert_eq!(model.requests().len(), asked + 2);
    workspace.edit("qa.xml", "Question 1", "Another");
    workspace
        .run_on(&server, "--resume")
        .exits(3)
        .says("the tasks have changed");
}

#[test]
fn a_failing_server_a_hang_or_a_spent_budget_is_no_wrong_answer() {
    let (model, lookup) = (model(relay), Arc::new(Server::lookup()));
    let failing = |fault: fn() -> Reply| {
        let lookup = lookup.clone();
        Server::scripted(move |request| {
            if request.tool().is_empty() {
                request.send(&lookup.origin)
            } else {
                fault()
            }
        })
    };
    Workspace::asking(2, &model)
        .run_on(&failing(|| Reply::new(401, "{}")), "")
        .exits(4)
        .says("out of quota")
        .says("No score");
    Workspace::asking(500, &model)
        .run_on(
            &failing(|| Reply::new(502, "").header("content-type", "text/html")),
            "",
        )
        .exits(4)
        .says("16 attempts in a row");
    let hanging = || {
        std::thread::sleep(Duration::from_secs(2));
        Reply::lost()
    };
    Workspace::asking(1, &Server::scripted(move |_| hanging()))
        .run_on(&lookup, "--timeout 0.2")
        .exits(4)
        .says("within 0.4 s, on 3 tries")
        .says("--timeout raises it");
    Workspace::asking(5, &model)
        .run_on(&lookup, "--token-budget 400 --concurrency 1")
        .exits(4)
        .says("budget is spent")
        .says("(2 of 2");
}

#[test]
#[cfg(unix)]
fn ctrl_c_keeps_what_was_finished_and_what_was_started() {
    let slow = Arc::new(AtomicBool::new(true));
    let is_slow = slow.clone();
    let model = model(move |it| {
        crate::support::wait_until(|| {
            !(is_slow.load(SeqCst) && it.prompt == "Question 2?" && it.results.len() == 1)
        });
        relay(it)
    });
    let (workspace, server) = (Workspace::asking(3, &model), Server::lookup());
    let arguments = format!("run qa.xml --url {}/mcp --concurrency 1", server.origin);
    let child = workspace.command(&arguments).spawn().unwrap();
    crate::support::wait_until(|| model.requests().len() == 4);
    crate::support::interrupt(&child);
    crate::support::Ran::from(child.wait_with_output().unwrap())
        .exits(4)
        .says("interrupted")
        .says("(1 of 1");
    let directory = std::fs::read_dir(workspace.path("runs"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert_eq!(
        workspace
            .run(&format!("report {} --json", directory.display()))
            .json()["tasks"][1]["attempts"][0]["transcript"][0]["calls"][0]["result"],
        "42"
    );
    slow.store(false, SeqCst);
    workspace
        .run(&format!("{arguments} --resume"))
        .exits(0)
        .says("(3 of 3");
    // The second question is not asked its first turn again.
    assert_eq!(model.requests().len(), 7);
}

#[test]
fn one_retry_does_not_excuse_a_time_limit() {
    let count = AtomicUsize::new(0);
    let model = Server::scripted(move |request| {
        std::thread::sleep(Duration::from_millis(20));
        if count.fetch_add(1, SeqCst) == 3 {
            error(500, "oops")
        } else {
            reply(request, Turn::Call(vec![("lookup", json!({}))]))
        }
    });
    Workspace::asking(2, &model)
        .run_on(&Server::lookup(), "--timeout 3 --max-turns 999")
        .exits(0)
        .says("(0 of 2");
    assert!(model.requests().len() > 4, "the fault never came");
}

#[test]
fn slow_tools_and_pauses_take_none_of_the_models_time() {
    let lookup = Server::lookup();
    let slow_tool = Server::scripted(move |request| {
        if !request.tool().is_empty() {
            std::thread::sleep(Duration::from_millis(1_500));
        }
        request.send(&lookup.origin)
    });
    let has_paused = AtomicBool::new(false);
    let pausing = Server::scripted(move |request| {
        if has_paused.swap(true, SeqCst) {
            relayed(request)
        } else {
            error(429, "wait").header("retry-after", "1.5")
        }
    });
    Workspace::asking(1, &pausing)
        .run_on(&slow_tool, "--timeout 1 --min-score 1")
        .exits(0);
}

#[test]
fn a_late_reply_has_failed_but_a_hung_request_is_retried_in_sight() {
    let slow_at_first = |delay: u64| {
        let is_first = AtomicBool::new(true);
        model(move |it| {
            if is_first.swap(false, SeqCst) {
                std::thread::sleep(Duration::from_millis(delay));
            }
            relay(it)
        })
    };
    let server = Server::lookup();
    Workspace::asking(1, &slow_at_first(300))
        .run_on(&server, "--timeout 0.2 --request-timeout 30")
        .exits(0)
        .says("hit the time limit")
        .never_says("retrying");
    let hanging = slow_at_first(10_000);
    let workspace = Workspace::asking(1, &hanging);
    workspace
        .run_on(&server, "--timeout 1 --min-score 1")
        .exits(0)
        .says("[1 trial 1] retrying: no reply from")
        .says("within 2 s");
    assert!(workspace.read("out/run.jsonl").contains("retrying"));
}

#[test]
fn a_request_that_cannot_fit_is_refused_and_is_no_score() {
    let server = Server::lookup();
    let proxy = Reply::new(413, "<h1>Request Entity Too Large</h1>");
    for (refusal, cause) in [
        (proxy.clone(), "too large (413) for the provider or a proxy"),
        (
            error(400, "prompt is too long: 9 > 8"),
            "the first request is too long for the model's context",
        ),
    ] {
        for questions in [1, 40] {
            let model = refusing(0, refusal.clone());
            let workspace = Workspace::asking(questions, &model);
            workspace
                .run_on(&server, "")
                .exits(3)
                .says(cause)
                .never_says("Score");
            assert!(!workspace.path("out").exists());
        }
    }
    Workspace::asking(1, &refusing(1, proxy))
        .run_on(&server, "")
        .exits(4)
        .says("too large (413)")
        .says("No score");
}

#[test]
fn one_question_that_cannot_fit_does_not_stop_the_others() {
    let model = Server::scripted(|request| match &*Conversation::of(request).prompt {
        "Question 1?" => error(400, "prompt is too long: 9 > 8"),
        _ => relayed(request),
    });
    Workspace::asking(3, &model)
        .run_on(&Server::lookup(), "--concurrency 1")
        .exits(4)
        .says("Score: 100% (2 of 2")
        .says("the first request is too long");
}
