//! Reading one message of a server. The SDK skips what it cannot read, which leaves the request waiting.

use std::sync::LazyLock;

use regex::bytes::Regex;
use rmcp::{
    ErrorData,
    model::{ErrorCode, RequestId, ServerJsonRpcMessage},
};

/// The code of an error that stands in for a reply which could not be read. No server uses it.
pub(super) const UNREADABLE: i32 = i32::MIN;

/// A reply's id, which comes either before or after all of its result.
static REPLY_ID: LazyLock<Regex> = LazyLock::new(|| {
    let version = r#""jsonrpc"\s*:\s*"2\.0""#;
    let id = r#""id"\s*:\s*(\d+)"#;
    let outcome = r#""(?:result|error)""#;
    let id_first = format!(r"{id}\s*,\s*(?:{version}\s*,\s*)?{outcome}");
    let id_last = format!(r"{outcome}.*{id}\s*(?:,\s*{version}\s*)?\}}\s*$");
    let pattern = format!(r"(?s-u)^\s*\{{\s*(?:{version}\s*,\s*)?(?:{id_first}|{id_last})");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The message, or an error in place of a reply that cannot be read. `None` for anything else, such as a line of a log.
pub(super) fn read(bytes: &[u8]) -> Option<ServerJsonRpcMessage> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    serde_json::from_slice(bytes)
        .ok()
        .or_else(|| stand_in(bytes))
}

/// The error for the request that these bytes, which are no message, were meant to answer.
pub(super) fn stand_in(bytes: &[u8]) -> Option<ServerJsonRpcMessage> {
    let found = REPLY_ID.captures(bytes)?;
    let digits = found.get(1).or(found.get(2))?.as_bytes();
    let id = str::from_utf8(digits).ok()?.parse().ok()?;
    let cause = match serde_json::from_slice::<serde_json::Value>(bytes) {
        Err(error) => format!("it is not valid JSON ({error})"),
        // A structured log may have an id and a result too.
        Ok(value) if value.get("jsonrpc").is_none() => return None,
        Ok(_) => "it is not a JSON-RPC response".into(),
    };
    let error = ErrorData::new(ErrorCode(UNREADABLE), cause, None);
    Some(ServerJsonRpcMessage::error(
        error,
        Some(RequestId::Number(id)),
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read_text(text: &str) -> Value {
        json!(read(text.as_bytes()))
    }

    #[test]
    fn an_unreadable_reply_fails_its_own_request_in_any_order_of_keys() {
        for result in [r#"{"id": 9, "x": NaN}"#, r#"{"x": "\ud83d", "id": 9}"#] {
            for line in [
                format!(r#"{{"jsonrpc": "2.0", "id": 7, "result": {result}}}"#),
                format!(r#"{{"id":7,"jsonrpc":"2.0","result":{result}}}"#),
                format!(r#"{{"result":{result},"jsonrpc":"2.0","id":7}}"#),
                format!("{{\"result\":{result},\"id\":7,\"jsonrpc\":\"2.0\"}}\r"),
                format!(r#"{{"jsonrpc":"2.0","id":7,"result":{result}"#),
            ] {
                let message = read_text(&line);
                assert_eq!(message["id"], 7, "{line}");
                let cause = message["error"]["message"].as_str().unwrap();
                assert!(cause.starts_with("it is not valid JSON"), "{cause}");
            }
        }
        let codeless = read_text(r#"{"jsonrpc":"2.0","id":7,"error":"no"}"#);
        assert_eq!(
            codeless["error"]["message"],
            "it is not a JSON-RPC response"
        );
    }

    #[test]
    fn what_a_server_logs_fails_no_request() {
        for line in [
            "Listening on stdio",
            r#"sending {"jsonrpc":"2.0","id":7,"result":{}}"#,
            r#"{"id":7,"result":"cached"}"#,
            r#"{"jsonrpc":"2.0","id":7,"method":"ping","params":NaN}"#,
        ] {
            assert_eq!(read_text(line), Value::Null, "{line}");
        }
        let marked = read_text("\u{FEFF}{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{}}");
        assert_eq!(marked["result"], json!({}));
    }
}
