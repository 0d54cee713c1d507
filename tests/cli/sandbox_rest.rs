//! The stand-in against its contract, by raw HTTP.

use std::io::{BufRead, BufReader};

use resume_eval::sandbox::{Conditions, Sandbox, Version};
use serde_json::{Value, json};

use crate::{
    sandbox_client::{empty_6_0, in_front_of, seeded_6_0},
    support::{Request, Server, Workspace, api},
};

const NONE: Value = Value::Null;

#[track_caller]
fn refusal(server: &Server, method: &str, path: &str, body: Value) -> String {
    let reply = api(&server.origin, method, path, body);
    format!(
        "{} {}",
        reply.status,
        reply.json()["code"].as_str().unwrap()
    )
}

#[test]
fn the_command_prints_its_origin_first_and_refuses_a_taken_port() {
    let workspace = Workspace::new();
    let mut child = workspace.command("sandbox --port 0").spawn().unwrap();
    let origin = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let counts = api(&origin, "GET", "/documents/counts", NONE).json();
    let second = workspace.run(&format!(
        "sandbox --empty --port {}",
        origin.rsplit(':').next().unwrap()
    ));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(origin.starts_with("http://127.0.0.1:"));
    assert_eq!(counts, json!({ "resume": 3, "letter": 2, "trash": 0 }));
    second.exits(3).says("--port");
}

#[test]
fn checks_host_origin_key_and_permission() {
    let server = empty_6_0();
    let status = |method: &str, path: &str, headers: &[(&str, &str)]| {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        Request {
            method: method.into(),
            path: format!("/api/openapi{path}"),
            headers,
            body: NONE,
        }
        .send(&server.origin)
        .status
    };
    let read = ("x-api-key", "sandbox-read");
    assert_eq!(
        status("GET", "/resumes", &[read, ("origin", &server.origin)]),
        200
    );
    assert_eq!(
        status("GET", "/resumes", &[read, ("host", "rebound.example")]),
        403
    );
    assert_eq!(
        status(
            "GET",
            "/resumes",
            &[read, ("origin", "http://page.example")]
        ),
        403
    );
    assert_eq!(status("GET", "/resumes", &[]), 401);
    assert_eq!(status("POST", "/resumes", &[read]), 403);
    assert_eq!(status("DELETE", "/resumes/x", &[read]), 403);
    assert_eq!(status("GET", "/nothing", &[]), 404);
}

#[test]
fn validates_and_rewrites_input() {
    let server = empty_6_0();
    let issues = api(
        &server.origin,
        "POST",
        "/applications",
        json!({ "company": " ", "sourceUrl": "", "stageEnteredAt": "2023-02-29" }),
    )
    .json();
    let paths: Vec<_> = issues["data"]["issues"]
        .as_array()
        .unwrap()
        .iter()
        .map(|issue| issue["path"][0].as_str().unwrap())
        .collect();
    assert_eq!(paths, ["company", "role", "stageEnteredAt", "sourceUrl"]);
    assert_eq!(
        refusal(
            &server,
            "POST",
            "/applications",
            json!({ "company": "A", "role": "B", "followUpAt": "2024-09-01T10:00:00-04:00" })
        ),
        "400 BAD_REQUEST"
    );
    assert_eq!(
        refusal(
            &server,
            "POST",
            "/applications",
            json!({ "company": "A", "role": "B", "resumeId": "x" })
        ),
        "404 NOT_FOUND"
    );

    let id = server.api("POST", "/applications", json!({ "company": " A ", "role": "B", "typo": 1, "stageEnteredAt": "2024-09-01", "closedReason": "withdrew", "followUpAt": "2024-09-01T10:00:00+02:00" }));
    let path = format!("/applications/{}/interviews", id.as_str().unwrap());
    let stored = server.api(
        "POST",
        &path,
        json!({ "at": "2024-09-10T09:00:00-04:00", "kind": "other", "durationMinutes": "45" }),
    );
    assert_eq!(
        json!([
            stored["company"],
            stored.get("typo"),
            stored["closedReason"],
            stored["followUpAt"],
            stored["appliedAt"]
        ]),
        json!([
            "A",
            null,
            null,
            "2024-09-01T08:00:00.000Z",
            "2024-09-01T12:00:00.000Z"
        ])
    );
    assert_eq!(
        json!([
            stored["activity"][0]["at"],
            stored["activity"][0]["durationMinutes"]
        ]),
        json!(["2024-09-10T13:00:00.000Z", 45])
    );

    let letter = server.api(
        "POST",
        "/cover-letters",
        json!({ "name": "L", "content": "<div>R&D<br><script>x</script>&quot;<b>hi" }),
    );
    assert_eq!(letter["content"], "R&amp;D<br />\"<b>hi</b>");
}

#[test]
fn resume_data_is_checked_and_periods_follow_dates() {
    let server = seeded_6_0();
    let path = format!("/resumes/{}", server.id_of("/resumes", "Atlas"));
    let patch = |path: &str, value: Value| json!({ "operations": [{ "op": "replace", "path": path, "value": value }] });
    server.api(
        "PATCH",
        &path,
        patch("/metadata/page/dateFormat", json!("short")),
    );
    let patched = server.api(
        "PATCH",
        &path,
        patch("/sections/experience/items/0/dates/start", json!("2022-03")),
    );
    assert_eq!(
        patched["data"]["sections"]["experience"]["items"][0]["period"],
        "Mar 2022 – 2024"
    );
    assert_eq!(
        refusal(
            &server,
            "PATCH",
            &path,
            patch("/sections/skills/items/0/level", json!(9))
        ),
        "400 INVALID_PATCH_OPERATIONS"
    );
    assert_eq!(
        refusal(&server, "PUT", &path, json!({ "data": { "basics": {} } })),
        "400 BAD_REQUEST"
    );
    let mut stale = patch("/basics/name", json!("B"));
    stale["expectedUpdatedAt"] = json!("2020-01-01T00:00:00Z");
    assert_eq!(
        refusal(&server, "PATCH", &path, stale),
        "409 RESUME_VERSION_CONFLICT"
    );
    assert_eq!(
        refusal(&server, "PUT", &path, json!({ "slug": "cedar-variant" })),
        "400 RESUME_SLUG_ALREADY_EXISTS"
    );
    server.api("POST", &format!("{path}/lock"), json!({ "isLocked": true }));
    assert_eq!(refusal(&server, "DELETE", &path, NONE), "403 RESUME_LOCKED");
}

#[test]
fn pages() {
    let server = seeded_6_0();
    let page = api(
        &server.origin,
        "GET",
        "/applications?limit=2&offset=2&tags[]=mcp-evaluation",
        NONE,
    );
    assert_eq!(
        (
            page.json().as_array().map(Vec::len),
            page.headers["x-total-count"].to_str().unwrap()
        ),
        (Some(1), "3")
    );
    assert_eq!(
        server.api("GET", "/cover-letters?offset=5", NONE),
        json!({ "items": [], "total": 2 })
    );
    for query in ["limit=101", "limit=0", "tags=alone"] {
        assert_eq!(
            refusal(&server, "GET", &format!("/applications?{query}"), NONE),
            "400 BAD_REQUEST"
        );
    }
}

#[test]
fn snapshots_are_taken_once_and_pin_the_link() {
    let server = seeded_6_0();
    let resume = server.id_of("/resumes", "Beacon");
    let id = server.api(
        "POST",
        "/applications",
        json!({ "company": "Later", "role": "B", "status": "closed", "resumeId": resume }),
    );
    let path = format!("/applications/{}", id.as_str().unwrap());
    assert_eq!(
        server.api("GET", &path, NONE).get("sentResumeVersionId"),
        Some(&NONE)
    );
    let sent =
        server.api("PATCH", &path, json!({ "status": "screening" }))["sentResumeVersionId"].clone();
    assert!(sent.is_string());
    assert_eq!(
        server.api("PATCH", &path, json!({ "status": "offer" }))["sentResumeVersionId"],
        sent
    );
    assert_eq!(
        refusal(&server, "PATCH", &path, json!({ "resumeId": null })),
        "400 BAD_REQUEST"
    );
    server.api("DELETE", &path, NONE);
    let versions = server.api("GET", &format!("/resumes/{resume}/versions"), NONE);
    let kinds: Vec<_> = versions
        .as_array()
        .unwrap()
        .iter()
        .map(|version| json!([version["kind"], version["name"]]))
        .collect();
    assert_eq!(
        json!(kinds),
        json!([
            ["sent", "Later"],
            ["sent", "Beacon Robotics"],
            ["named", "Beacon baseline"],
            ["created", null]
        ])
    );
}

#[test]
fn letters_have_revisions_and_go_through_trash() {
    let server = seeded_6_0();
    let id = server.id_of("/cover-letters", "Cedar");
    let (path, document) = (
        format!("/cover-letters/{id}"),
        format!("/documents/letter/{id}"),
    );
    assert_eq!(
        refusal(&server, "PATCH", &path, json!({ "expectedRevision": 1 })),
        "409 CONFLICT"
    );
    assert_eq!(
        refusal(&server, "DELETE", &document, NONE),
        "400 BAD_REQUEST"
    );
    server.api("DELETE", &path, json!({ "expectedRevision": 2 }));
    assert_eq!(server.api("GET", "/cover-letters", NONE)["total"], 1);
    assert_eq!(
        server.api("GET", "/documents?trashed=true", NONE)[0]["id"],
        id
    );
    assert_eq!(server.api("GET", &path, NONE)["revision"], 3);
    server.api("DELETE", &document, NONE);
    let application = server.api(
        "GET",
        &format!("/applications/{}", server.id_of("/applications", "Cedar")),
        NONE,
    );
    assert_eq!(
        (
            application.get("coverLetterId"),
            application.get("sentCoverLetterVersionId")
        ),
        (Some(&NONE), Some(&NONE))
    );
}

#[test]
fn the_write_limit_counts_each_bucket() {
    let sandbox = Sandbox::new(Version::V6_0);
    sandbox.set_conditions(Conditions {
        write_limit: Some(1),
        ..Conditions::default()
    });
    let server = in_front_of(sandbox);
    let resume = server.api("POST", "/resumes", json!({ "name": "A", "tags": [] }));
    let refused = api(
        &server.origin,
        "POST",
        "/applications",
        json!({ "company": "A", "role": "B" }),
    );
    assert_eq!(
        (refused.status, &refused.json()["data"]["limit"]),
        (429, &json!(1))
    );
    server.api(
        "POST",
        "/applications",
        json!({ "company": "A", "role": "B", "resumeId": resume }),
    );
}
