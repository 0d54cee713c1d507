//! Naming a server: its variables, its headers, and `mcp.json`.

use serde_json::{Value, json};

use crate::support::{
    BINARY, Reply, Server, Workspace,
    model::{MODEL_KEY, model, relay, respond, solve},
};

const SECRET: &str = "planted-secret-7c1d";

fn config(entry: Value) -> String {
    json!({ "mcpServers": { "mine": entry } }).to_string()
}

/// A server whose tool says `said`.
fn saying(said: &str) -> Server {
    let tools = json!([{ "name": "lookup", "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } }]);
    let result = json!({ "result": { "content": [{ "type": "text", "text": said }] } });
    Server::mcp(tools, move |_| result.clone())
}

/// A child that notes its variables and arguments, and then serves.
#[cfg(unix)]
fn noting() -> String {
    format!("env > env.txt; echo \"$@\" > args.txt; exec {BINARY} sandbox --stdio")
}

#[test]
fn a_plain_header_is_sent_and_never_redacted() {
    let (server, model) = (saying("acme-industries"), model(relay));
    let workspace = Workspace::asking(1, &model);
    workspace.edit("qa.xml", "42", "acme-industries");
    let flags = "--header X-Tenant=old --header X-Tenant=acme-industries --header 'X-Filter: a=b'";
    workspace
        .run_on(&server, &format!("{flags} --min-score 1"))
        .exits(0);
    server.assert_every_request(|request| {
        request.headers["x-tenant"] == "acme-industries" && request.headers["x-filter"] == "a=b"
    });
    // Headers are no part of the server's name.
    workspace.run_on(&server, "--resume").exits(0);
}

#[test]
fn the_app_gets_its_key_beside_a_plain_header_and_through_a_config() {
    let (app, model) = (Server::seeded(), model(|it| solve(it, true)));
    let workspace = Workspace::asking(1, &model).against(&app);
    let url = format!("{}/mcp", app.origin);
    let headers = json!({ "x-api-key": "${MCP_EVALUATION_READ_API_KEY}" });
    workspace.write("bare.json", config(json!({ "url": url })));
    workspace.write(
        "keyed.json",
        config(json!({ "url": url, "headers": headers })),
    );
    for flags in ["", "--config bare.json", "--config keyed.json"] {
        let before = app.requests().len();
        workspace
            .run(&format!("run --header X-Tenant=acme --min-score 1 {flags}"))
            .exits(0);
        let requests = app.requests().split_off(before);
        let call = requests.iter().rfind(|it| !it.tool().is_empty()).unwrap();
        assert_eq!(call.headers["x-tenant"], "acme");
        assert_eq!(call.headers["x-api-key"], "sandbox-read");
    }
}

#[test]
fn a_flag_that_is_secret_malformed_or_useless_is_refused() {
    let (server, model) = (Server::lookup(), model(relay));
    let workspace = Workspace::asking(1, &model)
        .against(&server)
        .set("MINE", SECRET);
    for (flags, message) in [
        (
            "--header 'Authorization: SECRET'",
            "--header-env authorization=",
        ),
        ("--header Cookie=a=SECRET", "--header-env cookie="),
        ("--header X-Note=OURS", "--header-env x-note="),
        ("--header 'X-Note=Bearer SECRET'", "--header-env x-note="),
        ("--env DB_PASSWORD=SECRET -- x", "--pass-env DB_PASSWORD"),
        ("--env DB=mysql://a:SECRET@db -- x", "--pass-env DB"),
        ("--env NOTE=OURS -- x", "--pass-env NOTE"),
        ("--env SECRET -- x", "takes NAME=VALUE"),
        ("--header SECRET", "takes a header's name"),
        ("--header 'A=b\nc'", "line break"),
        ("--header Accept=text/html", "belongs to MCP's transport"),
        ("--pass-env A=SECRET -- x", "only a variable's name"),
        ("--pass-env UNSET -- x", "UNSET is not set"),
        ("--pass-env SECRET -- x", "its variable is not set"),
        ("--env MINE=1 --pass-env MINE -- x", "both set MINE"),
        ("URL --header A=b --header-env a=MINE", "both set a"),
        ("URL --env A=b", "reached over HTTP"),
        ("URL --pass-env MINE", "reached over HTTP"),
        ("--env A=b", "reached over HTTP"),
        ("--header-env A=MINE", "add --url or --config"),
        ("--header A=b -- x", "is a command"),
        ("--header-env A=MINE -- x", "is a command"),
        ("--sandbox --env A=SECRET", "cannot be used with"),
        ("--sandbox --header A=SECRET", "cannot be used with"),
        ("--new-account --config a", "cannot be used with"),
        ("URL --config a", "cannot be used with"),
        ("URL --server a", "cannot be used with"),
        ("--server a", "--config"),
    ] {
        let flags = flags
            .replace("SECRET", SECRET)
            .replace("OURS", MODEL_KEY)
            .replace("URL", &format!("--url {}/mcp", server.origin));
        workspace
            .run(&format!("run qa.xml {flags}"))
            .exits(2)
            .says(message)
            .never_says("planted");
    }
    assert!(server.requests().is_empty());
}

#[test]
#[cfg(unix)]
fn a_child_gets_its_variables_and_only_the_passed_ones_are_redacted() {
    let model = model(|_| respond("42"));
    let workspace = Workspace::asking(1, &model).set("PEM", "planted-ä\nplanted-ö");
    workspace.write(".env", "FILED=planted-in-file\nTENANT=acme-industries");
    let flags = "--env TENANT=acme-industries --pass-env PEM --pass-env FILED";
    let child = format!("-- sh -c '{}'", noting());
    workspace
        .run(&format!("run qa.xml --out out {flags} {child}"))
        .exits(0);
    let variables = workspace.read("env.txt");
    for line in [
        "TENANT=acme-industries",
        "PEM=planted-ä\nplanted-ö",
        "FILED=planted-in-file",
    ] {
        assert!(variables.contains(line), "{line}");
    }
    workspace
        .run(&format!("run qa.xml {flags} -- sh -c 'env >&2'"))
        .exits(3)
        .says("TENANT=acme-industries")
        .never_says("planted");

    // The same command is the same server, with other variables or from a config.
    let entry = json!({ "command": "sh", "args": ["-c", noting()] });
    workspace.write("mcp.json", config(entry));
    workspace
        .run("run qa.xml --out out --resume --config mcp.json")
        .exits(0);
}

#[test]
#[cfg(unix)]
fn an_editors_config_is_expanded_and_flags_override_it() {
    let model = model(|_| respond("42"));
    let workspace = Workspace::asking(1, &model)
        .set("HOME", "/home/ada")
        .set("REGION", "north")
        .set("TOKEN", SECRET);
    let entry = json!({
        "type": "stdio",
        "command": "sh",
        "args": ["-c", noting(), "sh", "${workspaceFolderBasename}", "~/a", "${PORT}", "${LEVEL}"],
        "cwd": "${workspaceFolder}${/}server",
        "envFile": "server/vars",
        "env": {
            "PORT": 8080,
            "PLACES": "${env:REGION} ${UNSET:-south} ${userHome}",
            "BARE": "$REGION",
            "TOKEN": "${input:token}",
            "LEVEL": "info",
        },
    });
    let text = format!(
        "\u{FEFF}{{\r\n// Ours\r\n\"servers\": {{\"broken\": 1, \"mine\": {entry},}},\r\n}}"
    );
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    workspace.write("project/.vscode/mcp.json", utf_16);
    workspace.write(
        "project/server/vars",
        format!("FILED=yes\nPORT=1\nOPENAI_ADMIN_KEY=other\nCOPY={MODEL_KEY}"),
    );
    let run = "run qa.xml --config project/.vscode/mcp.json --server mine";
    workspace
        .run(run)
        .exits(2)
        .says("mcp.json: server `mine`, `env.TOKEN`: only the editor")
        .says("--pass-env");
    workspace
        .run(&format!("{run} --pass-env TOKEN --env LEVEL=debug"))
        .exits(0)
        .says("does not get OPENAI_ADMIN_KEY");

    let variables = workspace.read("project/server/env.txt");
    for line in [
        "PORT=8080",
        "PLACES=north south /home/ada",
        "BARE=north",
        "FILED=yes",
        "LEVEL=debug",
        &format!("TOKEN={SECRET}"),
    ] {
        assert!(variables.lines().any(|it| it == line), "{line}");
    }
    assert!(!variables.contains("OPENAI") && !variables.contains(MODEL_KEY));
    assert_eq!(
        workspace.read("project/server/args.txt"),
        "project /home/ada/a ${PORT} debug\n"
    );
}

#[test]
#[cfg(unix)]
fn of_a_childs_config_only_the_secrets_are_cut_from_results() {
    let model = model(relay);
    let workspace = Workspace::asking(1, &model);
    let script = r#"
        while read -r line; do
          id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
          case $line in
            *'"initialize"'*) result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}';;
            *tools/list*) result='{"tools":[{"name":"lookup","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}]}';;
            *tools/call*) . ./.env; result='{"content":[{"type":"text","text":"'"$TENANT $KEY_FILE $PLAN $API_KEY $DB $FILED_TOKEN $2"'"}]}';;
            *) continue;;
          esac
          echo '{"jsonrpc":"2.0","id":'$id',"result":'"$result}"
        done"#;
    workspace.write("server/serve.sh", script);
    workspace.write("server/.env", "FILED_TOKEN=planted-one\nPLAN=gold-yearly\n");
    let entry = json!({
        "command": "sh",
        "args": ["serve.sh", "--token", "planted-two"],
        "cwd": "server",
        "env": {
            "TENANT": "acme-industries",
            "KEY_FILE": "/etc/acme/key",
            "API_KEY": "planted-three",
            "DB": "mysql://ada:planted-four@db",
        },
    });
    workspace.write("mcp.json", config(entry));
    workspace
        .run("run qa.xml --config mcp.json --out out")
        .never_says("planted");
    let log = workspace.read("out/run.jsonl");
    let said = "acme-industries /etc/acme/key gold-yearly [key] mysql://ada:[key]@db [key] [key]";
    assert!(log.contains(said) && !log.contains("planted"), "{log}");

    workspace.write("server/serve.sh", "env >&2");
    workspace
        .run("run qa.xml --config mcp.json")
        .exits(3)
        .says("TENANT=[key]")
        .never_says("planted");
}

#[test]
fn of_an_http_config_only_the_secrets_are_cut_from_results() {
    let server = saying("acme-industries planted-one planted-two planted-three");
    let model = model(relay);
    let workspace = Workspace::asking(1, &model)
        .set("PATH_TOKEN", "planted-one")
        .set("OTHER_SECRET", "planted-three");
    let entry = json!({
        "serverUrl": format!("{}/${{PATH_TOKEN}}", server.origin),
        "headers": {
            "Accept": "application/json",
            "Authorization": "Bearer planted-two",
            "X-Note": "with:${OTHER_SECRET}",
            "X-Tenant": "acme-industries",
            "X-Level": "${input:level}",
        },
    });
    workspace.write("mcp.json", config(entry));
    workspace
        .run("run qa.xml --config mcp.json --header x-level=2 --out out")
        .never_says("planted");
    server.assert_every_request(|request| {
        request.path == "/planted-one"
            && request.headers["authorization"] == "Bearer planted-two"
            && request.headers["x-tenant"] == "acme-industries"
            && request.headers["x-level"] == "2"
    });
    let log = workspace.read("out/run.jsonl");
    assert!(log.contains("acme-industries [key] [key] [key]") && !log.contains("planted"));
}

#[test]
fn a_secret_in_the_address_is_not_shown_when_the_server_refuses() {
    let server = Server::scripted(|request| {
        let error = json!({ "code": 1, "message": format!("nothing at {}", request.path) });
        let body = json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error });
        Reply::new(200, body)
    });
    let workspace = Workspace::asking(1, &model(relay)).set("TOKEN", "planted-one");
    let entry = json!({ "url": format!("{}/${{TOKEN}}", server.origin) });
    workspace.write("mcp.json", config(entry));
    workspace
        .run("run qa.xml --config mcp.json")
        .exits(3)
        .says("nothing at /[key]")
        .never_says("planted");
}

#[test]
fn a_config_takes_none_of_our_keys_unless_a_flag_names_it() {
    let (server, model) = (Server::lookup(), model(relay));
    let names = [
        "ANTHROPIC_AUTH_TOKEN",
        "OPENAI_ADMIN_KEY",
        "MCP_EVALUATION_READ_API_KEY",
        "COPY",
    ];
    for name in names {
        let value = if name == "COPY" { MODEL_KEY } else { SECRET };
        let workspace = Workspace::asking(1, &model).set(name, value);
        let (url, reference) = (&server.origin, format!("${{{name}}}"));
        let before = server.requests().len();
        for entry in [
            json!({ "command": "x", "env": { "A": reference } }),
            json!({ "command": "x", "args": [reference] }),
            json!({ "url": format!("{url}/?a={reference}") }),
            json!({ "url": url, "headers": { "A": reference } }),
        ] {
            workspace.write("mcp.json", config(entry));
            workspace
                .run("run qa.xml --config mcp.json")
                .exits(2)
                .says(&format!("add --pass-env {name}"));
        }
        assert_eq!(server.requests().len(), before);
        for flag in ["--pass-env ", "--header-env B="] {
            workspace
                .run(&format!("run qa.xml --config mcp.json {flag}{name}"))
                .exits(0);
            assert_eq!(server.requests().pop().unwrap().headers["a"], value);
        }
    }
}

#[test]
fn a_bad_config_is_refused_with_its_place_and_no_secret() {
    let (server, model) = (Server::lookup(), model(relay));
    let workspace = Workspace::asking(1, &model);
    workspace.write("vars", format!("A='{SECRET}"));
    let url = &server.origin;
    let two = json!({ "servers": { "github": {}, "files": {} } }).to_string();
    for (text, flags, message) in [
        (two.clone(), "", "choose one with --server: github, files"),
        (two, "--server githbu", "did you mean `github`?"),
        (
            format!("{{\n\"a\": \"{SECRET}\" \"b\"}}"),
            "",
            "mcp.json: line 2",
        ),
        (" ".repeat(17 << 20), "", "over the limit of 16 MiB"),
    ] {
        workspace.write("mcp.json", text);
        workspace
            .run(&format!("run qa.xml --config mcp.json {flags}"))
            .exits(2)
            .says(message)
            .never_says(SECRET);
    }
    let with_password = url.replace("//", &format!("//ada:{SECRET}@"));
    for (entry, message) in [
        (
            json!({ "type": "sse", "url": url }),
            "legacy HTTP+SSE server",
        ),
        (
            json!({ "url": with_password }),
            "`url`: it holds a user name",
        ),
        (json!({ "url": "${WHERE}" }), "`url`: WHERE is not set"),
        (
            json!({ "url": url, "headers": { "é": 1 } }),
            "not a header's",
        ),
        (
            json!({ "url": url, "headers": { "A": "b\nc" } }),
            "line break",
        ),
        (
            json!({ "url": url, "headers": { "Cookie": "é" } }),
            "outside ASCII",
        ),
        (
            json!({ "command": "x", "cwd": "gone" }),
            "`cwd`: there is no",
        ),
        (
            json!({ "command": "x", "envFile": "gone" }),
            "`envFile`: cannot read",
        ),
        (
            json!({ "command": "x", "envFile": "vars" }),
            "`envFile`: a line",
        ),
    ] {
        workspace.write("mcp.json", config(entry));
        workspace
            .run("run qa.xml --config mcp.json")
            .exits(2)
            .says("mcp.json: server `mine`")
            .says(message)
            .never_says(SECRET);
    }
    let pasted = json!({ "command": format!("./absent --token {SECRET}") });
    workspace.write("mcp.json", config(pasted));
    workspace
        .run("run qa.xml --config mcp.json")
        .exits(3)
        .says("cannot start ./absent")
        .never_says(SECRET);
}
