use std::{
    collections::HashSet,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Ran, Reply, Request, Server, Workspace};

fn verify(
    arguments: &str,
    script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
) -> Ran {
    let workspace = Workspace::new();
    let server = Server::seeded_with(&workspace, script);
    workspace
        .against(&server)
        .run(&format!("verify {arguments}"))
}

/// The request for another offset of the applications.
fn at_offset(request: &Request, from: &str, to: &str) -> Request {
    let path = if request.is("GET", "/applications") {
        request.path.replace(from, to)
    } else {
        request.path.clone()
    };
    Request {
        path,
        ..request.clone()
    }
}

#[test]
fn proves_the_ten_answers_by_both_routes() {
    assert_snapshot!(Workspace::new().run("verify --sandbox").exits(0).steady());
}

#[test]
fn it_only_reads_pages_by_one_and_fetches_nothing_twice() {
    let server = Server::seeded();
    Workspace::new()
        .against(&server)
        .set("MCP_EVALUATION_API_KEY", "not\nusable")
        .run("verify")
        .exits(0);
    let (requests, mut seen) = (server.requests(), HashSet::new());
    for request in &requests {
        assert!(
            seen.insert(format!(
                "{} {} {} {}",
                request.path,
                request.body["method"],
                request.tool(),
                request.body["params"]["arguments"]
            )),
            "{request:?}"
        );
        assert!(request.method == "GET" || request.path == "/mcp");
    }
    assert!(
        seen.iter()
            .any(|call| call.contains("/applications?limit=1&offset=3"))
    );
    assert!(
        seen.iter()
            .any(|call| call.contains(r#"list_applications {"limit":1,"offset":3}"#))
    );
}

#[test]
fn each_kind_of_drift_is_named() {
    // Here a second application may take a letter.
    let server = Server::of(resume_eval::sandbox::Version::V6_0);
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(0);
    let atlas = server.id_of("/applications", "Atlas");
    server.api(
        "PATCH",
        &format!("/applications/{atlas}"),
        json!({ "requirements": ["Python", "Go"], "location": "Oslo" }),
    );
    server.api("POST", "/applications", json!({ "company": "Stray", "role": "Extra", "requirements": ["Python"], "coverLetterId": server.id_of("/cover-letters", "Beacon") }));
    server.api(
        "DELETE",
        &format!("/cover-letters/{}", server.id_of("/cover-letters", "Cedar")),
        json!({ "expectedRevision": 2 }),
    );
    let cedar = server.id_of("/resumes", "Cedar");
    server.api(
        "DELETE",
        &format!(
            "/resumes/{cedar}/versions/{}",
            server.api("GET", &format!("/resumes/{cedar}/versions"), Value::Null)[1]["id"]
                .as_str()
                .unwrap()
        ),
        Value::Null,
    );
    server.api(
        "PATCH",
        &format!("/resumes/{cedar}"),
        json!({ "operations": [{ "op": "replace", "path": "/basics/email", "value": "other@example.test" }] }),
    );
    assert_snapshot!(
        Workspace::new()
            .against(&server)
            .run("verify")
            .exits(1)
            .steady()
    );
}

#[test]
fn a_snapshot_that_is_wrong_over_mcp_alone_is_caught() {
    let ran = verify("", |request, pass| {
        let reply = pass(request);
        if request.tool() == "api_cover_letters_get_version" {
            Reply {
                body: reply.body.replace("35 percent", "15 percent"),
                ..reply
            }
        } else {
            reply
        }
    });
    ran.exits(1)
        .says("✓ REST")
        .says("✗ MCP")
        .says("sent_letter.text: expected")
        .says("changes the answer to submitted-reporting-claim");
}

#[test]
fn an_answer_only_in_structured_content_is_named() {
    let ran = verify("--via mcp --json", |request, pass| match request.tool() {
        "api_cover_letters_get_version" => pass(request)
            .edited(|reply| reply["result"]["content"][0]["text"] = json!("Here is the version.")),
        _ => pass(request),
    });
    let route = ran.exits(1).json()["routes"][0].take();
    let hidden: Vec<_> = route["answers"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["needs_structured_content"] == true)
        .map(|it| it["id"].as_str().unwrap())
        .collect();
    assert_eq!(
        hidden,
        [
            "submitted-reporting-claim",
            "technical-interview-start",
            "interview-length",
            "baseline-version-name"
        ]
    );
    assert_eq!(route["drift"], json!([]));
}

#[test]
fn a_list_that_skips_repeats_or_never_ends_is_caught() {
    let with_own_times = |reply: Reply| {
        reply.edited(|rows| {
            rows.as_array_mut()
                .into_iter()
                .flatten()
                .for_each(|row| row["updatedAt"] = row["followUpAt"].clone())
        })
    };
    for (from, to, fault) in [
        ("offset=1", "offset=0", "skips"),
        ("offset=2", "offset=9", "skips"),
        ("offset=3", "offset=0", "repeats"),
        ("offset=", "ignored=", "never ends"),
    ] {
        let ran = verify("--via rest", move |request, pass| {
            if request.is("GET", "/applications") {
                with_own_times(pass(&at_offset(request, from, to)))
            } else {
                pass(request)
            }
        });
        ran.exits(1)
            .says(&format!("the list of applications {fault}"));
    }
}

#[test]
fn ties_and_passing_glitches_are_not_blamed_on_the_data() {
    let tied = |reply: Reply| {
        reply.edited(|rows| {
            rows.as_array_mut()
                .into_iter()
                .flatten()
                .for_each(|row| row["updatedAt"] = json!("2025-01-01T00:00:00.000Z"))
        })
    };
    verify("--via rest", move |request, pass| {
        if request.is("GET", "/applications") {
            tied(pass(&at_offset(request, "offset=1", "offset=0")))
        } else {
            pass(request)
        }
    })
    .exits(0)
    .says("same millisecond");
    let glitches = AtomicUsize::new(0);
    let once = move |request: &Request| {
        request.path.ends_with("applications?limit=1&offset=1")
            && glitches.fetch_add(1, SeqCst) == 0
    };
    verify("--via rest", move |request, pass| {
        pass(&if once(request) {
            at_offset(request, "offset=1", "offset=0")
        } else {
            request.clone()
        })
    })
    .exits(0)
    .says("whole on the next");
}

fn without_generated_tools(reply: Reply) -> Reply {
    reply.edited(|reply| {
        reply["result"]["tools"]
            .as_array_mut()
            .unwrap()
            .retain(|tool| !tool["name"].as_str().unwrap().starts_with("api_"))
    })
}

#[test]
fn an_absent_tool_or_server_is_exit_3() {
    verify("", |request, pass| {
        if request.body["method"] == "tools/list" {
            without_generated_tools(pass(request))
        } else {
            pass(request)
        }
    })
    .exits(3)
    .says("✓ REST")
    .says("api_resume_get_version");
    verify("--via mcp", |request, pass| {
        if request.path == "/mcp" {
            Reply::new(307, "").header("location", "/elsewhere")
        } else {
            pass(request)
        }
    })
    .exits(3)
    .says("never followed");
    let server = Server::sandbox();
    let workspace = Workspace::new().against(&server);
    workspace
        .run("verify")
        .exits(1)
        .says("the account is empty");
    let workspace = workspace.set("MCP_EVALUATION_READ_API_KEY", "no-such-key");
    workspace
        .run("verify")
        .exits(3)
        .says("MCP: the server does not accept the key");
    drop(server);
    crate::support::wait_until(|| {
        workspace
            .run("verify")
            .exits(3)
            .err
            .contains("nothing answers")
    });
}

#[test]
fn tools_behind_a_gateway_are_reached() {
    let ran = verify("--via mcp", |request, pass| {
        match (request.body["method"].as_str(), request.tool()) {
            (Some("tools/list"), _) => without_generated_tools(pass(request)).edited(|reply| {
                reply["result"]["tools"]
                    .as_array_mut()
                    .unwrap()
                    .push(json!({ "name": "api_execute", "inputSchema": { "type": "object" } }))
            }),
            (_, "api_execute") => {
                let mut inner = request.clone();
                inner.body["params"] = request.body["params"]["arguments"].clone();
                pass(&inner)
            }
            (_, tool) if tool.starts_with("api_") => Reply::new(500, ""),
            _ => pass(request),
        }
    });
    ran.exits(0);
}

#[test]
fn a_quota_spent_halfway_is_exit_4() {
    for via in ["rest", "mcp"] {
        let count = AtomicUsize::new(0);
        let spent = json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32603, "message": "Unauthorized" } });
        verify(&format!("--via {via}"), move |request, pass| {
            if count.fetch_add(1, SeqCst) < 12 {
                pass(request)
            } else {
                Reply::new(401, &spent)
            }
        })
        .exits(4)
        .says("quota");
    }
}

#[test]
fn a_429_over_mcp_is_waited_out() {
    static READS: AtomicUsize = AtomicUsize::new(0);
    verify("--via mcp", |request, pass| {
        if request.tool() == "read_resume" && READS.fetch_add(1, SeqCst) == 0 {
            Reply::new(429, "{}").header("retry-after", "1")
        } else {
            pass(request)
        }
    })
    .exits(0);
    // Three resumes, and the call that was refused.
    assert_eq!(READS.load(SeqCst), 4);
}

#[test]
fn content_that_no_fixture_writes_is_drift_too() {
    let server = Server::seeded();
    let hide =
        json!({ "op": "replace", "path": "/sections/experience/items/0/hidden", "value": true });
    let add = json!({ "op": "add", "path": "/sections/languages/items/-", "value": { "id": "1", "hidden": false, "language": "Welsh", "fluency": "" } });
    server.api(
        "PATCH",
        &format!("/resumes/{}", server.id_of("/resumes", "Beacon")),
        json!({ "operations": [hide, add] }),
    );
    server.api(
        "PATCH",
        &format!("/applications/{}", server.id_of("/applications", "Beacon")),
        json!({ "notes": "Now 90 minutes" }),
    );
    server.api(
        "PATCH",
        &format!(
            "/cover-letters/{}",
            server.id_of("/cover-letters", "Beacon")
        ),
        json!({ "expectedRevision": 2, "recipient": "<p>Other</p>" }),
    );
    Workspace::new()
        .against(&server)
        .run("verify")
        .exits(1)
        .says("experience[Northwind Labs].hidden")
        .says("languages[Welsh]")
        .says("Now 90 minutes")
        .says(r#"address: expected nothing, found "Other""#);
}
