//! What a tool call means, as far as grading an edit needs to know.

use serde_json::{Value, json};

pub(crate) fn creates(tool: &str) -> bool {
    tool.starts_with("create_")
}

/// The id of the record that a call is aimed at. A create has none.
pub(crate) fn target_of<'a>(tool: &str, arguments: &'a Value) -> Option<&'a str> {
    arguments["id"]
        .as_str()
        .or(arguments["resumeId"].as_str())
        .filter(|_| !creates(tool))
}

/// Whether a read showed what a write to that record changes. A list of resumes shows no content.
pub(crate) fn shows(
    read: &str,
    read_arguments: &Value,
    result: &str,
    write: &str,
    id: &str,
) -> bool {
    if write == "apply_resume_patch" {
        return read == "read_resume" && read_arguments["id"] == id;
    }
    // A record names others by their ids too, which shows nothing of them.
    target_of(read, read_arguments) == Some(id) || result.contains(&format!("\"id\": \"{id}\""))
}

pub(crate) fn replaces_whole_document(tool: &str, arguments: &Value) -> bool {
    let replaces_all = |operation: &Value| {
        operation["op"] != "test" && (operation["path"] == "" || operation["path"] == "/sections")
    };
    (tool == "update_resume" && arguments.get("data").is_some())
        || arguments["operations"]
            .as_array()
            .is_some_and(|operations| operations.iter().any(replaces_all))
}

/// The arguments without those that only guard against a conflict.
pub(crate) fn without_guards(mut arguments: Value) -> Value {
    if let Some(keys) = arguments.as_object_mut() {
        keys.retain(|key, _| key != "expectedRevision" && key != "expectedUpdatedAt");
    }
    arguments
}

/// Calls that suit any account, for the controls of a scenario: one that fails, and a harmless write.
pub(crate) fn failing_call() -> (&'static str, Value) {
    ("read_resume", json!({ "id": "no-such-id" }))
}

pub(crate) fn stray_write() -> (&'static str, Value) {
    ("create_resume", json!({ "name": "Stray resume" }))
}

/// Whether a tool removes a record or a part of one.
pub(crate) fn deletes(tool: &str) -> bool {
    ["delete", "trash", "purge"]
        .iter()
        .any(|word| tool.contains(word))
}

/// Whether a tool's error says that there is no such record.
pub(crate) fn says_not_found(error: &str) -> bool {
    error.to_lowercase().replace('_', " ").contains("not found") && !error.starts_with("MCP error")
}
