//! Naming a server: its variables and its headers.

use serde_json::json;

use crate::support::{
    BINARY, Server, Workspace,
    model::{MODEL_KEY, model, relay, respond},
};

const SECRET: &str = "planted-secret-7c1d";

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
        ("--header-env A=MINE", "add --url"),
        ("--header A=b -- x", "is a command"),
        ("--header-env A=MINE -- x", "is a command"),
        ("--sandbox --env A=SECRET", "cannot be used with"),
        ("--sandbox --header A=SECRET", "cannot be used with"),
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
}
