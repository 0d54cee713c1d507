//! A planted key, servers that echo it, and a search of all that every command prints and writes.

use std::path::Path;

use serde_json::json;

use crate::support::{
    Reply, Request, Server, Workspace,
    model::{Conversation, Turn, model, relay, reply},
};

const PLANTED: &str = "planted-key-5f3a9c1e7b";

fn echo(request: &Request) -> String {
    ["x-api-key", "authorization"]
        .iter()
        .filter_map(|name| request.headers.get(*name)?.to_str().ok())
        .collect()
}

fn requests_with_the_key(server: &Server) -> usize {
    server
        .requests()
        .iter()
        .filter(|request| echo(request).contains(PLANTED))
        .count()
}

fn search(folder: &Path) {
    for path in std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.is_dir() {
            search(&path);
        } else {
            assert!(
                !String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(PLANTED),
                "{}",
                path.display()
            );
        }
    }
}

#[test]
fn a_key_appears_in_no_output_and_no_file() {
    type Mischief = fn(&Request, Reply) -> Reply;
    let servers: [Mischief; 4] = [
        |request, reply| Reply {
            body: reply
                .body
                .replace("Harbor Systems", &echo(request))
                .replace("Create a cover letter.", &echo(request)),
            ..reply
        },
        |request, reply| {
            if request.is("POST", "/interviews") || !request.tool().is_empty() {
                Reply::new(500, json!({ "message": echo(request) }))
            } else {
                reply
            }
        },
        |request, reply| {
            if request.is("GET", "/health") {
                reply
            } else {
                Reply::new(302, echo(request)).header("location", &format!("/{}", echo(request)))
            }
        },
        |request, reply| {
            if request.is("GET", "/health") {
                reply
            } else {
                Reply::new(
                    200,
                    json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": { "code": 1, "message": echo(request) } }),
                )
            }
        },
    ];
    for (round, mischief) in servers.into_iter().enumerate() {
        let server = Server::tampering(move |request, pass| {
            let mut known = request.clone();
            known
                .headers
                .insert("x-api-key", "sandbox-write".parse().unwrap());
            mischief(request, pass(&known))
        });
        let model =
            Server::scripted(
                move |request| match Conversation::of(request).results.len() {
                    _ if round == 1 => Reply::new(
                        401,
                        json!({ "error": { "message": format!("bad key {}", echo(request)) } }),
                    ),
                    0 => reply(
                        request,
                        Turn::Call(vec![
                            ("read_resume", json!({ "id": echo(request) })),
                            ("list_applications", json!({})),
                        ]),
                    ),
                    _ => reply(
                        request,
                        Turn::Say(format!("<response>{}</response>", echo(request))),
                    ),
                },
            );
        let keys = [
            "MCP_EVALUATION_API_KEY",
            "MCP_EVALUATION_READ_API_KEY",
            "ANTHROPIC_API_KEY",
            "OPENAI_API_KEY",
            "RESUME_EVAL_APP_TOKEN",
            "MINE",
        ];
        let workspace = keys.iter().fold(
            Workspace::new().against(&server).with_model(&model),
            |workspace, name| workspace.set(name, PLANTED),
        );
        workspace.write("qa.xml", crate::support::evaluation(&[("Which?", "This")]));
        let other = format!(
            "run qa.xml --out b --provider openai --url {}/mcp --header-env x-api-key=MINE",
            server.origin
        );
        let run = |command: &str| {
            // Standard output is the protocol's under `--stdio`, which refuses `--json`.
            let as_json = round % 2 == 1 && !command.contains("--stdio");
            let format = if as_json { "--json" } else { "" };
            workspace
                .run(&format!("{command} --verbose {format}"))
                .never_says(PLANTED)
                .never_says("panicked")
        };

        for command in [
            "--help",
            "validate",
            "generate",
            "init suite",
            "synthesize made --applications 5",
            "audit",
            "seed",
            "sandbox --stdio",
            "completions bash",
            "man",
        ] {
            run(command).exits(0);
        }

        // Each command, and who must get the key from it: one that stops earlier has nothing to leak.
        for (command, receiver) in [
            ("seed --seed", &server),
            ("seed --seed --resume", &server),
            ("verify", &server),
            ("doctor --save-catalog tools.json", &server),
            ("doctor", &model),
            ("run --out checked", &server),
            ("run qa.xml --out a", &server),
            (&other, &server),
            ("run --sandbox --out c", &model),
            (
                "scenarios --only *-follow-up --judge-model j --out d",
                &model,
            ),
        ] {
            let before = requests_with_the_key(receiver);
            let ran = run(command);
            assert!(
                requests_with_the_key(receiver) > before,
                "round {round}: `{command}` never sent the key:\n{}",
                ran.all()
            );
        }

        // Only the first server lets every run start. A run that is refused leaves no log.
        for (log, command) in [
            ("a", "report a"),
            ("b", "report b -o b.html"),
            ("c", "report c -o c.xml"),
            ("d", "report d -o d.md"),
            ("a", "compare a b"),
            ("a", "app a --stdio"),
        ] {
            if round == 0 || workspace.path(log).exists() {
                run(command).exits(0);
            }
        }
        if round == 0 {
            // The echoes got as far as these files, and were redacted there.
            for file in [
                "a/run.jsonl",
                "b/run.jsonl",
                "c/run.jsonl",
                "d/run.jsonl",
                "b.html",
                "tools.json",
            ] {
                assert!(workspace.read(file).contains("[key]"), "{file}");
            }
        }

        model.assert_every_request(|request| !request.body.to_string().contains(PLANTED));
        search(&workspace.path(""));
    }
}

#[test]
fn an_env_file_cannot_copy_a_key_from_the_shell() {
    let model = Server::scripted(|_| Reply::new(401, "{}"));
    let workspace = Workspace::new().set("OPENAI_API_KEY", PLANTED);
    workspace.write(
        ".env",
        format!(
            "ANTHROPIC_BASE_URL={}/${{OPENAI_API_KEY}}\nANTHROPIC_API_KEY=${{OPENAI_API_KEY}}\n",
            model.origin
        ),
    );
    workspace.run("run --sandbox --model m").exits(3);
    model.assert_every_request(|request| {
        !request.path.contains(PLANTED) && echo(request) == "${OPENAI_API_KEY}"
    });
}

#[test]
fn a_question_that_holds_a_key_is_refused() {
    let model = Server::scripted(|_| Reply::new(500, ""));
    let workspace = Workspace::asking(1, &model).set("TENANT", "acme-industries");
    workspace.edit("qa.xml", "42", "acme-industries");
    workspace
        .run_on(&Server::lookup(), "--header-env X-Tenant=TENANT")
        .exits(2)
        .says("question 1 holds the value");
}

/// What the model is told by a tool that says `said`, when `secret` is sent as the header.
fn told(header: &str, secret: &str, said: &str) -> String {
    let tools = json!([{ "name": "lookup", "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } }]);
    let result = json!({ "result": { "content": [{ "type": "text", "text": said }] } });
    let server = Server::mcp(tools, move |_| result.clone());
    let model = model(relay);
    let workspace = Workspace::asking(1, &model).set("MINE", secret);
    workspace
        .run_on(&server, &format!("--header-env {header}=MINE --verbose"))
        .never_says(PLANTED);
    search(&workspace.path(""));
    let last = model.requests().pop().unwrap();
    Conversation::of(&last).results[0].2.clone()
}

#[test]
fn one_cookie_is_redacted_and_a_preference_is_not() {
    let cookies = format!("sid={PLANTED}; tz=Europe/Berlin; theme=dark");
    let said = format!("{PLANTED} has theme=dark in Europe/Berlin");
    assert_eq!(
        told("Cookie", &cookies, &said),
        "[key] has theme=dark in Europe/Berlin"
    );
}

#[test]
fn the_password_of_basic_credentials_is_redacted() {
    let credentials = "Basic YWRhOnBsYW50ZWQta2V5LTVmM2E5YzFlN2I=";
    let said = format!("ada signed in with {PLANTED}");
    assert_eq!(
        told("Authorization", credentials, &said),
        "ada signed in with [key]"
    );
}

#[test]
fn an_encoded_key_is_redacted() {
    let echoes = [
        r"k3y\/with\u002Bsigns",
        "k3y%2fwith%2Bsigns",
        "k3y&#x2F;with&plus;signs",
        "azN5L3dpdGgrc2lnbnM=",
        "6b33792f776974682b7369676e73",
    ];
    assert_eq!(
        told("X-Api-Key", "k3y/with+signs", &echoes.join(" ")),
        "[key] [key] [key] [key] [key]"
    );
}

#[test]
fn a_provider_that_escapes_its_key_does_not_leak_it() {
    let model = Server::scripted(|_| {
        Reply::new(401, r#"{"error":{"message":"bad key k3y\/with%2bsigns"}}"#)
    });
    Workspace::asking(1, &model)
        .set("ANTHROPIC_API_KEY", "k3y/with+signs")
        .run_on(&Server::lookup(), "")
        .exits(3)
        .says("bad key [key]");
}

#[test]
#[cfg(unix)]
fn a_child_that_prints_the_env_file_as_it_crashes_leaks_none_of_it() {
    let workspace = Workspace::asking(1, &model(relay));
    let lines = [
        format!("DATABASE_URL=postgres://ada:{PLANTED}@db/app"),
        "UNMARKED=planted-one".to_owned(),
        "UNMARKED='planted-two' # the later counts".to_owned(),
        "UNREADABLE=planted three".to_owned(),
    ];
    workspace.write(".env", lines.join("\n"));
    workspace
        .run(&format!(
            "run qa.xml -- sh -c 'cat .env >&2; echo \" {PLANTED}\" >&2'"
        ))
        .exits(3)
        .says("UNREADABLE=[key]")
        .never_says("planted");
}

#[test]
fn the_providers_other_keys_are_redacted_too() {
    for name in ["ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY"] {
        let model = model(|_| Turn::Say(format!("<response>{PLANTED}</response>")));
        let workspace = Workspace::asking(1, &model).set(name, PLANTED);
        workspace.run_on(&Server::lookup(), "").exits(0);
        assert!(workspace.read("out/run.jsonl").contains("[key]"));
        search(&workspace.path(""));
    }
}

#[test]
fn a_secret_in_what_a_server_lists_never_reaches_the_model() {
    let tool = json!({
        "name": "lookup",
        "description": format!("Signed in with {PLANTED}."),
        "inputSchema": {},
        "annotations": { "readOnlyHint": true },
    });
    let server = Server::mcp(json!([tool]), |_| json!({}));
    let model = Server::scripted(|request| reply(request, Turn::Say("No.".into())));
    Workspace::asking(1, &model)
        .set("OPENAI_ADMIN_KEY", PLANTED)
        .run_on(&server, "")
        .exits(4)
        .says("1 attempt failed on redacted text");
    model.assert_every_request(|request| {
        request.body["tools"][0]["description"] == "Signed in with [key]."
    });
}
