use std::{
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    time::{Duration, SystemTime},
};

use insta::assert_snapshot;
use resume_eval::sandbox::Conditions;
use serde_json::{Value, json};

use crate::support::{Ran, Reply, Server, Workspace};

fn seed(server: &Server) -> Ran {
    Workspace::new().against(server).run("seed --seed")
}

/// A guard fires: exit 3, and no write arrives.
#[track_caller]
fn assert_refused(server: &Server, workspace: Workspace, reason: &str) {
    let before = server.writes();
    workspace.run("seed --seed").exits(3).says(reason);
    assert_eq!(server.writes(), before);
    assert!(!workspace.path("seed-journal.jsonl").exists());
}

#[test]
fn the_sandbox_needs_no_key_and_leaves_no_file() {
    let workspace = Workspace::new().set("MCP_EVALUATION_API_KEY", "not\nusable");
    assert_snapshot!(workspace.run("seed --seed --sandbox").exits(0).steady());
    assert_eq!(std::fs::read_dir(workspace.path("")).unwrap().count(), 0);
}

#[test]
fn a_dry_run_reads_no_env_file_and_sends_nothing() {
    let server = Server::sandbox();
    let workspace = Workspace::new().against(&server);
    workspace.write(".env", b"\xFF");
    assert_snapshot!(workspace.run("seed").exits(0).all());
    assert!(server.requests().is_empty());
    workspace.run("seed --seed").exits(2).says(".env");
}

#[test]
fn a_dry_run_lists_its_steps_only_when_asked() {
    let ran = Workspace::new().run("seed --verbose").exits(0);
    assert_snapshot!(ran.out[ran.out.find("Plan:").unwrap()..]);
}

#[test]
fn the_printed_plan_is_what_is_executed() {
    let server = Server::sandbox();
    let workspace = Workspace::new().against(&server);
    let dry = workspace.run("seed --json").exits(0).json();
    workspace
        .run("seed --seed --concurrency 1")
        .exits(0)
        .says("`resume-eval verify`");
    let writes: Vec<_> = server
        .requests()
        .into_iter()
        .filter(|request| request.is_write())
        .collect();
    assert_eq!(writes.len(), dry["plan"].as_array().unwrap().len());
    for (step, write) in dry["plan"].as_array().unwrap().iter().zip(writes) {
        assert_eq!(
            (
                &step["name"],
                &step["details"]["company"],
                &step["interview"]["kind"]
            ),
            (
                &write.body["name"],
                &write.body["company"],
                &write.body["kind"]
            )
        );
    }
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.headers.contains_key("x-api-key"))
            .count(),
        dry["requests_on_6_1"]
    );
    assert!(!workspace.path("seed-journal.jsonl").exists());
}

#[test]
fn an_origin_with_more_than_a_host_is_refused() {
    let server = Server::sandbox();
    for (url, reason) in [
        (format!("{}/api", server.origin), "has a path"),
        (server.origin.replace("//", "//me:hunter2@"), "user name"),
        (server.origin.replace("http", "https"), "plain HTTP"),
    ] {
        Workspace::new()
            .against(&server)
            .set("MCP_EVALUATION_APP_URL", &url)
            .run("seed --seed")
            .exits(3)
            .says(reason)
            .never_says("hunter2");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn localhost_works_and_proxies_are_ignored() {
    let (server, proxy) = (Server::sandbox(), Server::scripted(|_| Reply::new(502, "")));
    let workspace = Workspace::new().against(&server).set(
        "MCP_EVALUATION_APP_URL",
        &server.origin.replace("127.0.0.1", "localhost"),
    );
    ["HTTP_PROXY", "http_proxy", "ALL_PROXY"]
        .iter()
        .fold(workspace, |workspace, name| {
            workspace.set(name, &proxy.origin)
        })
        .run("seed --seed")
        .exits(0);
    assert!(proxy.requests().is_empty());
}

#[test]
fn a_redirect_stops_the_run_wherever_it_comes() {
    for (method, path, code) in [
        ("GET", "/health", 3),
        ("GET", "/counts", 3),
        ("POST", "/interviews", 4),
        ("GET", "/export", 4),
    ] {
        let server = Server::tampering(move |request, pass| {
            if request.is(method, path) {
                Reply::new(307, "").header("location", "/elsewhere")
            } else {
                pass(request)
            }
        });
        seed(&server).exits(code).says("never followed");
        server.assert_every_request(|request| request.path != "/elsewhere");
        assert_eq!(server.writes() == 0, code == 3);
    }
}

#[test]
fn an_account_that_holds_anything_is_refused() {
    for (list, body, trash, held) in [
        (
            "/resumes",
            json!({ "name": "Mine", "tags": [] }),
            false,
            "1 resume",
        ),
        (
            "/resumes",
            json!({ "name": "Mine", "tags": [] }),
            true,
            "1 trashed document",
        ),
        (
            "/cover-letters",
            json!({ "name": "Mine" }),
            false,
            "1 letter",
        ),
        (
            "/applications",
            json!({ "company": "A", "role": "B", "status": "closed" }),
            false,
            "1 application",
        ),
    ] {
        let server = Server::sandbox();
        let id = server.api("POST", list, body);
        if trash {
            server.api(
                "DELETE",
                &format!("/resumes/{}", id.as_str().unwrap()),
                Value::Null,
            );
        }
        assert_refused(
            &server,
            Workspace::new().against(&server),
            &format!("not empty: it holds {held}"),
        );
    }
}

#[test]
fn a_reply_that_is_not_understood_is_never_empty() {
    for path in ["/counts", "/applications"] {
        for body in [
            "<html>Sign in</html>",
            r#"{"error":"down"}"#,
            "null",
            "",
            "{}",
            "[0,0,0]",
        ] {
            let server = Server::tampering(move |request, pass| {
                if request.is("GET", path) {
                    Reply::new(200, body)
                } else {
                    pass(request)
                }
            });
            assert_refused(
                &server,
                Workspace::new().against(&server),
                "Nothing was written",
            );
        }
    }
}

#[test]
fn another_or_an_unhealthy_server_gets_no_key() {
    for (reply, reason) in [
        (Reply::new(200, "<html>"), "is not Reactive Resume"),
        (
            Reply::new(
                503,
                json!({ "service": "reactive-resume", "status": "unhealthy" }),
            ),
            "database",
        ),
    ] {
        let server = Server::scripted(move |_| reply.clone());
        assert_refused(&server, Workspace::new().against(&server), reason);
        server.assert_every_request(|request| !request.headers.contains_key("x-api-key"));
    }
}

#[test]
fn a_key_that_cannot_write_is_refused() {
    let server = Server::sandbox();
    let with_key = |key| {
        Workspace::new()
            .against(&server)
            .set("MCP_EVALUATION_API_KEY", key)
    };
    assert_refused(&server, with_key("sandbox-read"), "the key cannot write");
    assert_refused(&server, with_key("no-such-key"), "does not accept the key");
    with_key("")
        .run("seed --seed")
        .exits(2)
        .says("MCP_EVALUATION_API_KEY is not set");
}

#[test]
fn a_5_2_server_is_refused_what_it_cannot_store() {
    let server = Server::scripted(|request| {
        if request.is("GET", "/health") {
            Reply::new(
                200,
                json!({ "service": "reactive-resume", "status": "healthy" }),
            )
        } else {
            Reply::new(404, "NOT_FOUND")
        }
    });
    assert_snapshot!(seed(&server).exits(3).all());
    assert_eq!(server.writes(), 0);
}

#[test]
fn a_failed_write_names_what_exists_and_is_not_repeated() {
    let server = Server::tampering(|request, pass| match request.is("POST", "/applications") {
        true => Reply::new(
            500,
            json!({ "code": "OOPS", "message": format!("bad header {:?}", request.headers["x-api-key"].to_str().unwrap()) }),
        ),
        false => pass(request),
    });
    let workspace = Workspace::new().against(&server);
    let ran = workspace
        .run("seed --seed --concurrency 1")
        .exits(4)
        .never_says("sandbox-write");
    assert_snapshot!(ran.steady());
    assert!(
        !workspace
            .read("seed-journal.jsonl")
            .contains("sandbox-write")
    );
    assert_eq!(
        server
            .requests()
            .iter()
            .filter(|request| request.is("POST", "/applications") || request.method == "DELETE")
            .count(),
        1
    );
    ran.says(&server.id_of("/resumes", "Cedar"));
}

#[test]
fn a_late_401_is_the_quota_and_a_first_one_may_be() {
    let server = Server::limited(Conditions {
        quota: Some(10),
        ..Conditions::default()
    });
    seed(&server)
        .exits(4)
        .says("because its quota of 1000 requests is spent")
        .says("FLAG_DISABLE_API_RATE_LIMIT");
    seed(&server)
        .exits(3)
        .says("Either the key is wrong")
        .says("Or its quota of 1000 requests is spent");
}

#[test]
fn on_5_2_a_spent_key_is_told_from_a_wrong_one() {
    for (status, code, said, unsaid) in [
        (429, "RATE_LIMITED", "is spent", "wrong"),
        (403, "INVALID_API_KEY", "says that it is wrong", "spent"),
    ] {
        let server = Server::tampering_with_5_2(move |request, pass| {
            if request.is("GET", "/get-session") {
                Reply::new(status, json!({ "code": code }))
            } else if request.headers.contains_key("x-api-key") {
                Reply::new(401, json!({ "code": "UNAUTHORIZED" }))
            } else {
                pass(request)
            }
        });
        let workspace = Workspace::with_suite("small").against(&server);
        workspace
            .run("seed --seed")
            .exits(3)
            .says(said)
            .never_says(unsaid);
    }
}

#[test]
fn a_429_is_waited_out_as_the_server_says() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as usize;
    let reset = AtomicUsize::new(0);
    let server = Server::tampering(move |request, pass| {
        if !request.is("POST", "/versions") {
            return pass(request);
        }
        match reset.compare_exchange(0, now() + 400, SeqCst, SeqCst) {
            Ok(_) => Reply::new(
                429,
                json!({ "code": "TOO_MANY_REQUESTS", "data": { "limit": 300, "reset": reset.load(SeqCst) } }),
            ),
            Err(reset) if now() < reset => Reply::new(500, "too early"),
            Err(_) => pass(request),
        }
    });
    let workspace = Workspace::new().against(&server);
    workspace.run("seed --seed --concurrency 1").exits(0);
    // The refused write was sent twice.
    let plan = workspace.run("seed --json").exits(0).json()["plan"].take();
    assert_eq!(server.writes(), plan.as_array().unwrap().len() + 1);

    let server = Server::tampering(|request, pass| {
        if request.is_write() {
            Reply::new(429, "").header("retry-after", "3600")
        } else {
            pass(request)
        }
    });
    seed(&server).exits(4).says("a wait of 3600 s");
}

#[test]
#[ignore = "waits for the 30 s limit"]
fn a_silent_server_times_out() {
    let server = Server::tampering(|request, pass| {
        if request.is("POST", "/interviews") {
            std::thread::sleep(Duration::from_secs(32));
        }
        pass(request)
    });
    seed(&server)
        .exits(4)
        .says("timed out after 30 s")
        .says("perhaps applied");
}

#[test]
fn a_server_that_drops_data_fails_the_read_back() {
    let server = Server::tampering(|request, pass| {
        let mut request = request.clone();
        if request.is("POST", "/applications") && request.body["company"] == "Atlas Health" {
            request.body["requirements"] = json!(["Python"]);
        }
        if request.body["name"] == "Beacon letter baseline" {
            request.body["name"] = json!("Renamed");
        }
        pass(&request)
    });
    assert_snapshot!(seed(&server).exits(1).steady());
}

#[test]
fn writes_overlap_and_history_survives_any_timing() {
    static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let server = Server::tampering(|request, pass| {
        if request.is_write() {
            MOST.fetch_max(UNDER_WAY.fetch_add(1, SeqCst) + 1, SeqCst);
            // A slow submission tempts the later edit to overtake it.
            std::thread::sleep(Duration::from_millis(
                if request.is("POST", "/applications") {
                    200
                } else {
                    20
                },
            ));
            UNDER_WAY.fetch_sub(1, SeqCst);
        }
        pass(request)
    });
    seed(&server).exits(0);
    assert!(MOST.load(SeqCst) > 1);
}

#[test]
#[cfg(unix)]
fn ctrl_c_names_what_was_created() {
    let server = Server::limited(Conditions {
        latency: Duration::from_millis(100),
        ..Conditions::default()
    });
    let workspace = Workspace::new().against(&server);
    let child = workspace
        .command("seed --seed --concurrency 1")
        .spawn()
        .unwrap();
    crate::support::wait_until(|| server.writes() > 0);
    crate::support::interrupt(&child);
    Ran::from(child.wait_with_output().unwrap())
        .exits(4)
        .says("interrupted")
        .says(&server.id_of("/resumes", "Beacon"));
    workspace.run("seed --seed --resume").exits(0);
}

#[test]
fn the_env_file_is_read_as_people_save_it_and_the_shell_wins() {
    let server = Server::sandbox();
    let file = format!(
        "\u{FEFF}# mine\r\nOTHER=two words\r\nexport MCP_EVALUATION_APP_URL = {}/\r\nMCP_EVALUATION_API_KEY=\"sandbox-write\" # full\r\n",
        server.origin
    );
    let workspace = Workspace::new();
    workspace.write(".env", &file);
    let workspace = workspace.set("MCP_EVALUATION_API_KEY", "sandbox-read");
    workspace.run("seed --seed").exits(3).says("cannot write");
    let workspace = workspace.set("MCP_EVALUATION_API_KEY", "");
    workspace.run("seed --seed").exits(0);
    workspace.write(".env", "MCP_EVALUATION_API_KEY='half-quoted-secret");
    workspace
        .run("seed --seed")
        .exits(2)
        .says(".env:1")
        .never_says("half-quoted-secret");
}

#[test]
fn an_oversized_reply_is_refused() {
    let server = Server::scripted(|_| Reply::new(200, " ".repeat(65 << 20)));
    assert_refused(
        &server,
        Workspace::new().against(&server),
        "over the limit of 64 MiB",
    );
}

#[test]
fn a_sent_document_that_changes_needs_snapshots() {
    let workspace = Workspace::with_suite("small");
    assert_eq!(
        workspace.run("seed --json").exits(0).json()["needs_beyond_5_2"],
        json!([])
    );
    workspace.edit(
        "fixture/account.yaml",
        "date: 2024-02-01\n",
        "date: 2024-02-02\n",
    );
    assert_eq!(
        workspace.run("seed --json").exits(0).json()["needs_beyond_5_2"],
        json!(["snapshots of documents that change after they are sent (1 document)"])
    );
}
