//! The stand-in's tools against their contract, by raw JSON-RPC.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::{
    sandbox_client::{empty_6_0, seeded_6_0},
    support::{Workspace, rpc},
};

const READ: (&str, &str) = ("x-api-key", "sandbox-read");

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn the_transport_is_stateless_json_behind_a_key() {
    let server = empty_6_0();
    let hello = rpc(
        &server.origin,
        &[READ],
        "initialize",
        json!({ "protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } }),
    );
    assert_eq!(hello.json()["result"]["protocolVersion"], "2025-03-26");
    assert_eq!(
        (
            hello.headers["content-type"].to_str().unwrap(),
            hello.headers.get("mcp-session-id")
        ),
        ("application/json", None)
    );
    let status = |headers: &[(&str, &str)]| rpc(&server.origin, headers, "ping", json!({})).status;
    assert_eq!(
        [
            status(&[READ]),
            status(&[]),
            status(&[READ, ("origin", "http://page.example")])
        ],
        [200, 401, 403]
    );
    assert_eq!(
        rpc(&server.origin, &[READ], "no/such", json!({})).json()["error"]["code"],
        -32601
    );
}

#[test]
fn the_catalog_has_the_servers_names_arguments_and_hints() {
    let tools =
        rpc(&empty_6_0().origin, &[READ], "tools/list", json!({})).json()["result"]["tools"].take();
    let line = |tool: &Value| {
        let required = |name: &str| {
            tool["inputSchema"]["required"]
                .as_array()
                .is_some_and(|it| it.contains(&json!(name)))
        };
        let arguments: Vec<_> = tool["inputSchema"]["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(|name| format!("{name}{}", if required(name) { "" } else { "?" }))
            .collect();
        let hints: Vec<_> = tool["annotations"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, set)| **set == true)
            .map(|(hint, _)| hint.trim_end_matches("Hint"))
            .collect();
        format!(
            "{}({}) {}\n",
            tool["name"].as_str().unwrap(),
            arguments.join(", "),
            hints.join(" ")
        )
    };
    insta::assert_snapshot!(
        tools
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect::<String>()
    );
}

#[test]
fn results_have_the_servers_shapes() {
    let server = seeded_6_0();
    let page = |tool: &str, limit: u8| server.tool(tool, json!({ "limit": limit }));
    assert_eq!(
        page("list_resumes", 3)["structuredContent"]["nextOffset"],
        3
    );
    assert_eq!(
        page("list_cover_letters", 2)["structuredContent"].get("nextOffset"),
        Some(&Value::Null)
    );
    assert!(text(&page("list_applications", 1)).starts_with("[\n  {\n    \"id\""));
    let id = server.id_of("/resumes", "Atlas");
    let read = server.tool("read_resume", json!({ "id": id }));
    assert_eq!(
        serde_json::from_str::<Value>(text(&read)).unwrap(),
        read["structuredContent"]["data"]
    );
    assert_eq!(
        (read.get("isError"), &read["structuredContent"]["name"]),
        (None, &json!("Atlas variant"))
    );
    assert_eq!(
        server.tool("list_application_tags", json!({}))["structuredContent"],
        json!({ "items": ["mcp-evaluation"] })
    );
    assert_eq!(
        server.tool(
            "api_documents_trash",
            json!({ "type": "resume", "id": id, "ignored": 1 })
        )["structuredContent"],
        json!({ "result": null })
    );
    assert_eq!(
        server.tool("api_documents_counts", json!({}))["structuredContent"],
        json!({ "resume": 2, "letter": 2, "trash": 1 })
    );
}

#[test]
fn a_version_is_restored_and_what_it_replaced_is_kept() {
    let server = seeded_6_0();
    let id = server.id_of("/resumes", "Beacon");
    let versions = || {
        server.tool("api_resume_list_versions", json!({ "resumeId": id }))["structuredContent"]["items"].take()
    };
    let restored = server.tool(
        "api_resume_restore_version",
        json!({ "resumeId": id, "versionId": versions()[1]["id"] }),
    );
    assert!(text(&restored).contains("Harbor Systems"));
    assert_eq!(
        json!([versions()[0]["kind"], versions()[1]["kind"]]),
        json!(["restored", "before-restore"])
    );
    assert!(
        text(&server.tool(
            "api_resume_get_version",
            json!({ "resumeId": id, "versionId": versions()[1]["id"] })
        ))
        .contains("Northwind Labs")
    );
}

#[test]
fn errors_are_of_the_servers_kinds() {
    let server = seeded_6_0();
    let (resume, letter) = (
        server.id_of("/resumes", "Atlas"),
        server.id_of("/cover-letters", "Cedar"),
    );
    let patch = json!({ "id": resume, "operations": [{ "op": "remove", "path": "/sections/skills/items/7" }] });
    let mut results = vec![
        rpc(
            &server.origin,
            &[READ],
            "tools/call",
            json!({ "name": "lock_resume", "arguments": { "id": resume } }),
        )
        .json()["result"]
            .take(),
    ];
    results.push(
        rpc(
            &server.origin,
            &[READ],
            "tools/call",
            json!({ "name": "list_resumes" }),
        )
        .json()["result"]
            .take(),
    );
    results.extend([
        server.tool("no_such_tool", json!({})),
        server.tool("list_resumes", json!({ "limit": 101 })),
        server.tool("list_resumes", json!({ "page": 2 })),
        server.tool("create_application", json!({ "company": " ", "role": "B" })),
        server.tool(
            "api_resume_get_version",
            json!({ "resumeId": resume, "versionId": "x" }),
        ),
        server.tool(
            "update_cover_letter",
            json!({ "id": letter, "expectedRevision": 1 }),
        ),
        server.tool("update_resume", json!({ "id": resume })),
        server.tool("apply_resume_patch", patch.clone()),
    ]);
    server.tool("lock_resume", json!({ "id": resume }));
    results.push(server.tool("apply_resume_patch", patch));
    assert!(
        results
            .iter()
            .all(|result| result["isError"] == true && result.get("structuredContent").is_none())
    );
    insta::assert_snapshot!(results.iter().map(text).collect::<Vec<_>>().join("\n---\n"));
}

#[test]
fn a_saved_catalog_is_served_over_stdio() {
    let workspace = Workspace::new();
    workspace
        .run("doctor --sandbox --save-catalog tools.json")
        .exits(0);
    workspace.edit(
        "tools.json",
        "List every tag in use on resumes.",
        "New wording.",
    );
    workspace.edit("tools.json", "\"create_resume\"", "\"export_pdf\"");
    let mut child = workspace
        .command("sandbox --stdio --catalog tools.json")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()).lines(),
    );
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params })
        )
        .unwrap();
        output.next().unwrap().unwrap()
    };
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } }),
    );
    assert!(ask("tools/list", json!({})).contains("New wording."));
    assert!(
        ask(
            "tools/call",
            json!({ "name": "list_resume_tags", "arguments": {} })
        )
        .contains("mcp-evaluation")
    );
    assert!(
        ask(
            "tools/call",
            json!({ "name": "export_pdf", "arguments": {} })
        )
        .contains("does not implement")
    );
    drop(input);
    assert!(child.wait().unwrap().success());

    workspace.write("tools.json", "[{}]");
    workspace
        .run("sandbox --stdio --catalog tools.json")
        .exits(2)
        .says("tool 1");
}
