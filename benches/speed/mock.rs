//! A scripted model and an MCP server, cheap enough not to be the bottleneck.
//!
//! A question names a key. Each `lookup` gives the next, and the fourth gives the answer, so a runner that
//! does not pass results on scores nothing.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router, extract::DefaultBodyLimit, http::StatusCode, response::IntoResponse,
    routing::post, serve::ListenerExt,
};
use resume_eval::question::xml::{self, Pair};
use serde_json::{Value, json};

pub fn questions(count: usize) -> String {
    xml::write((0..count).map(|number| Pair {
        question: format!("Follow the chain from KEY<{number}.0> to its end."),
        answer: format!("{number}.4"),
    }))
}

/// Serves both on one port, and returns its origin.
pub fn start(runtime: &tokio::runtime::Runtime, latency: Duration, tools: usize) -> String {
    let catalog = Arc::new(catalog(tools));
    let model = move |openai| {
        async move |body: String| {
            if !latency.is_zero() {
                tokio::time::sleep(latency).await;
            }
            Json(reply(&body, openai))
        }
    };
    let app = Router::new()
        .route("/v1/messages", post(model(false)))
        .route("/v1/chat/completions", post(model(true)))
        .route(
            "/mcp",
            post(async move |Json(request): Json<Value>| serve(&request, &catalog)),
        )
        .layer(DefaultBodyLimit::disable());
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(
        axum::serve(
            listener.tap_io(|stream| stream.set_nodelay(true).unwrap()),
            app,
        )
        .into_future(),
    );
    origin
}

/// With 119 tools it is about 340 KB, as Reactive Resume 6's is.
fn catalog(tools: usize) -> Value {
    let tool = |name: String, properties: Value| json!({ "name": name, "description": "Looks a key up.", "inputSchema": { "type": "object", "properties": properties }, "annotations": { "readOnlyHint": true } });
    let field = json!({ "type": "string", "description": "One of the many optional settings that this tool takes, described at the usual length." });
    let others = (1..tools).map(|number| {
        tool(
            format!("other_{number}"),
            (0..21)
                .map(|field_number| (format!("field_{field_number}"), field.clone()))
                .collect(),
        )
    });
    [tool(
        "lookup".into(),
        json!({ "key": { "type": "string", "description": "The key." } }),
    )]
    .into_iter()
    .chain(others)
    .collect()
}

fn serve(request: &Value, catalog: &Value) -> axum::response::Response {
    let (key, value) = match request["method"].as_str().unwrap_or_default() {
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        "initialize" => (
            "result",
            json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": { "name": "chain", "version": "1" } }),
        ),
        "tools/list" => ("result", json!({ "tools": catalog })),
        "tools/call" => {
            let (chain, link) = request["params"]["arguments"]["key"]
                .as_str()
                .unwrap()
                .split_once('.')
                .unwrap();
            (
                "result",
                json!({ "content": [{ "type": "text", "text": format!("Next is KEY<{chain}.{}>", link.parse::<u8>().unwrap() + 1) }] }),
            )
        }
        _ => (
            "error",
            json!({ "code": -32601, "message": "Method not found" }),
        ),
    };
    Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: value })).into_response()
}

fn reply(body: &str, openai: bool) -> Value {
    let key = body
        .rsplit_once("KEY<")
        .and_then(|(_, rest)| rest.split_once('>'))
        .map(|(key, _)| key);
    let answer = key.is_none_or(|key| key.ends_with(".4")).then(|| {
        format!(
            "<summary>Followed it.</summary><feedback>None.</feedback><response>{}</response>",
            key.unwrap_or("none")
        )
    });
    // A prompt with no key is a scenario's: look once, then reply.
    let call = match key {
        None if !body.contains("tool_result") => Some(("list_applications", json!({}))),
        _ => answer.is_none().then(|| ("lookup", json!({ "key": key }))),
    };
    let id = uuid::Uuid::now_v7().simple().to_string();
    if openai {
        let calls = call.as_ref().map(|(name, input)| json!([{ "id": id, "type": "function", "function": { "name": name, "arguments": input.to_string() } }]));
        let choice = json!({ "index": 0, "finish_reason": if call.is_some() { "tool_calls" } else { "stop" }, "message": { "role": "assistant", "content": answer, "tool_calls": calls } });
        return json!({ "id": id, "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110 } });
    }
    let block = call.as_ref().map_or(
        json!({ "type": "text", "text": answer }),
        |(name, input)| json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
    );
    json!({ "id": id, "type": "message", "role": "assistant", "model": "scripted", "content": [block], "stop_reason": if call.is_some() { "tool_use" } else { "end_turn" }, "usage": { "input_tokens": 100, "output_tokens": 10 } })
}
