//! Signing up and in, keys, and keeping accounts apart.

use resume_eval::sandbox::{Conditions, Version};
use serde_json::{Value, json};

use crate::{
    sandbox_client::{BOTH, Client, NONE, by, column, job, pick, string},
    support::Reply,
};

const SIGN_UP: &str = "POST /api/auth/sign-up/email";
const SIGN_IN: &str = "POST /api/auth/sign-in/email";
const CREATE_KEY: &str = "POST /auth/api-keys";
const DELETE_ACCOUNT: &str = "DELETE /auth/account";

fn form(username: &str) -> Value {
    json!({ "name": "N", "email": format!("{username}@example.test"), "username": username, "password": "long enough" })
}

fn form_with(key: &str, value: &str) -> Value {
    let mut form = form("other");
    form[key] = json!(value);
    form
}

#[track_caller]
fn cookie(reply: &Reply) -> &str {
    assert_eq!(reply.status, 200, "{reply:?}");
    reply.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap()
}

/// A client with a new account's cookie.
fn sign_up(client: &Client, username: &str) -> Client {
    client.with(&[(
        "cookie",
        cookie(&client.with(&[]).send(SIGN_UP, form(username))),
    )])
}

fn key_request(access: &str) -> Value {
    json!({ "name": "K", "expiresIn": null, "access": access })
}

fn new_key(session: &Client, access: &str) -> String {
    string(&session.ok(CREATE_KEY, key_request(access))["key"])
}

#[test]
fn a_sign_up_is_checked() {
    for version in BOTH {
        let client = Client::new(version).with(&[]);
        assert_eq!(
            pick(&client.get("/flags"), "disableSignups disableEmailAuth"),
            json!({ "disableSignups": false, "disableEmailAuth": false })
        );
        sign_up(&client, "mira");
        for (form, refusal) in [
            (form_with("email", "no address"), "400 VALIDATION_ERROR"),
            (form_with("email", ""), "400 VALIDATION_ERROR"),
            (form_with("password", "1234567"), "400 PASSWORD_TOO_SHORT"),
            (
                form_with("password", &"p".repeat(65)),
                "400 PASSWORD_TOO_LONG",
            ),
            (form_with("username", "a!b"), "400 USERNAME_TOO_SHORT"),
            (
                form_with("username", "Mira"),
                "400 USERNAME_IS_ALREADY_TAKEN",
            ),
            (
                form_with("email", "MIRA@example.test"),
                "422 USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL",
            ),
        ] {
            assert_eq!(client.outcome(SIGN_UP, form), refusal);
        }
        assert_eq!(client.sandbox.accounts(), 1);
        assert_eq!(
            client.outcome(SIGN_UP, form("api")),
            by(version, "200", "422 USERNAME_IS_ALREADY_TAKEN")
        );
        let nameless = client.send(
            SIGN_UP,
            pick(
                &form_with("email", "mira@elsewhere.test"),
                "name email password",
            ),
        );
        assert_eq!(nameless.status, by(version, 400, 200));
        assert_eq!(
            nameless.json()["user"]["username"],
            by(version, NONE, json!("mira-1"))
        );
    }
}

#[test]
fn a_cookie_needs_an_origin_and_a_foreign_one_is_refused() {
    let client = Client::new(Version::V6_1);
    let try_with = |headers: &[_]| client.with(headers).outcome(SIGN_UP, form("mira"));
    assert_eq!(
        try_with(&[("origin", "http://page.example")]),
        "403 INVALID_ORIGIN"
    );
    assert_eq!(try_with(&[("cookie", "a=b")]), "403 MISSING_OR_NULL_ORIGIN");
    assert_eq!(
        try_with(&[("cookie", "a=b"), ("origin", client.origin())]),
        "200"
    );
    assert_eq!(
        client
            .with(&[("cookie", "a=b")])
            .outcome(SIGN_IN, form("mira")),
        "403 MISSING_OR_NULL_ORIGIN"
    );
}

#[test]
fn signing_in_gives_a_session_that_a_key_does_not() {
    for version in BOTH {
        let client = Client::new(version);
        sign_up(&client, "other");
        for wrong in [form_with("password", "not the one"), form("nobody")] {
            assert_eq!(
                client.outcome(SIGN_IN, wrong),
                "401 INVALID_EMAIL_OR_PASSWORD"
            );
        }
        let session = client.with(&[("cookie", cookie(&client.send(SIGN_IN, form("other"))))]);
        assert_eq!(
            session.get("/api/auth/get-session")["user"]["username"],
            "other"
        );
        for key in ["sandbox-write", "wrong", &new_key(&session, "full")] {
            let reply = client.with_key(key).send("GET /api/auth/get-session", NONE);
            assert_eq!((reply.status, reply.body.as_str()), (200, "null"));
        }
    }
}

#[test]
fn only_a_cookie_makes_a_key() {
    for version in BOTH {
        let session = sign_up(&Client::new(version), "mira");
        let full = new_key(&session, "full");
        assert_eq!(full.starts_with("rr_"), by(version, false, true));
        assert_eq!(
            session
                .with_key(&full)
                .outcome(CREATE_KEY, key_request("full")),
            "403 FORBIDDEN"
        );
        assert_eq!(
            session.with(&[]).outcome(CREATE_KEY, key_request("full")),
            "401 UNAUTHORIZED"
        );
        assert_eq!(
            session.outcome(CREATE_KEY, json!({ "name": "K", "access": "full" })),
            "400 BAD_REQUEST"
        );
        assert_eq!(
            session
                .send(
                    CREATE_KEY,
                    json!({ "name": "K", "access": "full", "expiresIn": 60 })
                )
                .status,
            500
        );
        let reader = session.with_key(&new_key(&session, "read"));
        assert_eq!(reader.outcome("GET /resumes", NONE), "200");
        assert_eq!(
            reader.outcome("POST /applications", job(json!({}))),
            "403 FORBIDDEN"
        );
    }
}

#[test]
fn accounts_are_kept_apart_over_rest_and_mcp() {
    let public = Client::new(Version::V6_1);
    let sessions = [sign_up(&public, "first"), sign_up(&public, "second")];
    let clients = [
        public.with_key(&new_key(&sessions[0], "full")),
        public.with_key(&new_key(&sessions[1], "full")),
        public,
    ];
    let posting = json!({ "sourceUrl": "https://jobs.example.test/1" });
    let ids = clients
        .each_ref()
        .map(|client| client.application(posting.clone()));
    for (client, id) in clients.iter().zip(&ids) {
        assert_eq!(column(&client.get("/applications"), "id"), json!([id]));
        assert_eq!(
            column(
                &client.tool("list_applications", json!({}))["structuredContent"]["items"],
                "id"
            ),
            json!([id])
        );
    }
    assert_eq!(
        clients[0].outcome(&format!("GET /applications/{}", ids[1]), NONE),
        "404 NOT_FOUND"
    );
    assert_eq!(
        column(&sessions[0].get("/applications"), "id"),
        json!([ids[0]])
    );
    assert_eq!(
        sessions[0].rpc("ping", json!({})).status,
        401,
        "MCP takes no cookie"
    );
    assert_eq!(sessions[0].get("/api/auth/api-key/list")["total"], 1);
}

#[test]
fn a_quota_is_a_keys_and_only_the_cookie_shows_that_it_is_spent() {
    let client = Client::new(Version::V6_1);
    client.sandbox.set_conditions(Conditions {
        quota: Some(2),
        ..Conditions::default()
    });
    let session = sign_up(&client, "mira");
    let keys = [new_key(&session, "full"), new_key(&session, "read")];
    let read = |key: &str| client.with_key(key).send("GET /resumes", NONE).status;
    assert_eq!(
        [read(&keys[0]), read(&keys[0]), read(&keys[0])],
        [200, 200, 401]
    );
    let listed = session.get("/api/auth/api-key/list")["apiKeys"].take();
    assert_eq!(
        column(&listed, "start"),
        json!([keys[0][..6], keys[1][..6]])
    );
    assert_eq!(column(&listed, "requestCount"), json!([2, 0]));
    assert_eq!(column(&listed, "rateLimitMax"), json!([2, 2]));
    assert!(listed[0]["lastRequest"].is_string() && listed[1]["lastRequest"].is_null());
    assert_eq!(read(&keys[1]), 200);
    assert_eq!(
        client
            .with_key(&keys[1])
            .outcome("GET /api/auth/api-key/list", NONE),
        "401 UNAUTHORIZED"
    );
}

#[test]
fn the_write_limit_is_a_users() {
    let public = Client::new(Version::V6_1);
    public.sandbox.set_conditions(Conditions {
        write_limit: Some(1),
        ..Conditions::default()
    });
    let session = sign_up(&public, "mira");
    let keyed = public.with_key(&new_key(&session, "full"));
    let statuses = [public, session, keyed]
        .map(|client| client.send("POST /applications", job(json!({}))).status);
    assert_eq!(statuses, [200, 200, 429]);
}

#[test]
fn sign_ups_are_limited_only_with_a_quota() {
    for quota in [None, Some(1_000)] {
        let client = Client::new(Version::V6_1);
        client.sandbox.set_conditions(Conditions {
            quota,
            ..Conditions::default()
        });
        for username in ["one", "two", "three"] {
            sign_up(&client, username);
        }
        let fourth = client.send(SIGN_UP, form("four"));
        assert_eq!(fourth.status, if quota.is_some() { 429 } else { 200 });
        if quota.is_some() {
            let seconds: u64 = fourth.headers["x-retry-after"]
                .to_str()
                .unwrap()
                .parse()
                .unwrap();
            assert!((1..=60).contains(&seconds));
        }
    }
}

#[test]
fn a_deleted_account_takes_its_keys_and_sessions_along() {
    for version in BOTH {
        let public = Client::new(version);
        assert_eq!(public.outcome(DELETE_ACCOUNT, NONE), "403 FORBIDDEN");
        let session = sign_up(&public, "mira");
        let reader = public.with_key(&new_key(&session, "read"));
        let writer = public.with_key(&new_key(&session, "full"));
        assert_eq!(reader.outcome(DELETE_ACCOUNT, NONE), "403 FORBIDDEN");
        assert_eq!(
            writer.outcome(DELETE_ACCOUNT, NONE),
            by(version, "200", "403 FORBIDDEN")
        );
        assert_eq!(
            session.outcome(DELETE_ACCOUNT, NONE),
            by(version, "401 UNAUTHORIZED", "200")
        );
        assert_eq!(public.sandbox.accounts(), 0);
        for client in [&session, &reader, &writer] {
            assert_eq!(client.outcome("GET /resumes", NONE), "401 UNAUTHORIZED");
        }
        assert_eq!(session.get("/api/auth/get-session"), NONE);
        assert_eq!(
            public.outcome(SIGN_IN, form("mira")),
            "401 INVALID_EMAIL_OR_PASSWORD"
        );
        assert_eq!(
            public.outcome(SIGN_UP, form("mira")),
            by(version, "200", "422 USERNAME_IS_ALREADY_TAKEN")
        );
    }
}
