use serde_json::json;

use crate::support::{Reply, Server, Workspace};

#[test]
fn a_sound_set_up_fits_one_screen() {
    insta::assert_snapshot!(Workspace::new().run("doctor --sandbox").exits(0).steady());
}

#[test]
fn it_names_the_failing_layer_and_changes_nothing() {
    let server = Server::sandbox();
    let doctor = |name: &str, value: &str| {
        Workspace::new()
            .against(&server)
            .set(name, value)
            .run("doctor")
    };
    doctor("UNUSED", "1")
        .exits(0)
        .says("empty; `resume-eval seed --seed`");
    doctor("MCP_EVALUATION_APP_URL", &format!("{}/mcp", server.origin))
        .exits(3)
        .says("✗ Origin")
        .never_says("Server");
    doctor("MCP_EVALUATION_API_KEY", "sandbox-read")
        .exits(3)
        .says("✗ Writing key    may only read");
    doctor("MCP_EVALUATION_READ_API_KEY", "no-such-key")
        .exits(3)
        .says("✗ Read-only key");
    doctor("MCP_EVALUATION_READ_API_KEY", "sandbox-write")
        .exits(0)
        .says("may also write");
    Workspace::new()
        .set("MCP_EVALUATION_APP_URL", &server.origin)
        .run("doctor")
        .exits(2)
        .says("is not set");
    assert_eq!(server.writes(), 0);
    server.api("POST", "/resumes", json!({ "name": "Mine", "tags": [] }));
    doctor("UNUSED", "1").exits(1).says("✗ Account");

    let server = Server::tampering(|request, pass| {
        if request.path == "/mcp" {
            Reply::new(404, "").header("content-type", "text/html")
        } else {
            pass(request)
        }
    });
    Workspace::new()
        .against(&server)
        .run("doctor")
        .exits(3)
        .says("✗ MCP")
        .never_says("Catalog");
    let server = Server::tampering(|request, pass| {
        let reply = pass(request);
        Reply {
            body: reply.body.replace("api_resume_get_version", "renamed"),
            ..reply
        }
    });
    Workspace::new()
        .against(&server)
        .run("doctor")
        .exits(3)
        .says("✗ Tools          the questions need api_resume_get_version");
}

#[test]
fn it_finds_out_whether_results_reach_the_model() {
    use crate::support::model::{Turn, model};
    let seeing = |most: usize| {
        model(move |it| {
            it.results.last().map_or(
                Turn::Call(vec![("read_ledger", json!({}))]),
                |(.., text)| Turn::Say(text.chars().take(most).skip(text.len() - 40).collect()),
            )
        })
    };
    for provider in ["anthropic", "openai"] {
        let doctor = |model: &Server| {
            Workspace::new()
                .with_model(model)
                .run(&format!("doctor --sandbox --provider {provider}"))
        };
        doctor(&seeing(usize::MAX)).exits(0).says("✓ Model");
        doctor(&seeing(10_000))
            .exits(1)
            .says("cutting results short");
        doctor(&model(|_| Turn::Say("No.".into())))
            .exits(1)
            .says("made no tool call");
        doctor(&Server::scripted(|_| Reply::new(401, "{}")))
            .exits(3)
            .says("_API_KEY");
    }
}

#[test]
fn keys_of_two_accounts_are_noticed() {
    let other = Server::seeded();
    let server = Server::tampering(move |request, pass| {
        if request
            .headers
            .get("x-api-key")
            .is_some_and(|key| key == "sandbox-read")
        {
            request.send(&other.origin)
        } else {
            pass(request)
        }
    });
    Workspace::new()
        .against(&server)
        .run("doctor")
        .exits(1)
        .says("different accounts");
}
