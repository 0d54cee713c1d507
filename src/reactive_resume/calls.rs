//! What a tool call means, as far as grading an edit needs to know.

use serde_json::Value;

use crate::{mcp::READ_RESOURCE, world::ToolUse};

/// Whether a tool makes a new record.
pub(crate) fn creates(tool: &str) -> bool {
    tool.starts_with("create_")
}

/// Whether a tool removes a record or a part of one.
pub(crate) fn deletes(tool: &str) -> bool {
    ["delete", "trash", "purge"]
        .iter()
        .any(|word| tool.contains(word))
}

/// The id of the record that a call is aimed at.
pub(crate) fn target(call: ToolUse<'_>) -> Option<&str> {
    // A create may hold a `resumeId`, but only to link to that resume.
    if creates(call.tool) {
        return None;
    }
    call.arguments["id"]
        .as_str()
        .or(call.arguments["resumeId"].as_str())
}

/// Whether `read`, which gave `result`, showed what `write` changes.
pub(crate) fn shows(read: ToolUse, result: &str, write: ToolUse) -> bool {
    // A write that is aimed at no record, such as a create, may follow any read.
    let Some(id) = target(write) else {
        return true;
    };
    if read.tool == READ_RESOURCE {
        return read.arguments["uri"] == format!("resume://{id}");
    }
    // A patch changes content, which a list of resumes does not show.
    if write.tool == "apply_resume_patch" {
        return read.tool == "read_resume" && read.arguments["id"] == id;
    }
    // The id must stand under the key `id`: a record also holds the ids of others, and shows nothing of them.
    target(read) == Some(id) || result.contains(&format!("\"id\": \"{id}\""))
}

/// Whether a call replaces a resume's whole data, or all of its sections.
pub(crate) fn replaces_whole_resume(call: ToolUse) -> bool {
    if call.tool == "update_resume" && call.arguments.get("data").is_some() {
        return true;
    }
    let Some(operations) = call.arguments["operations"].as_array() else {
        return false;
    };
    operations.iter().any(|operation| {
        operation["op"] != "test" && (operation["path"] == "" || operation["path"] == "/sections")
    })
}

/// The arguments without those that only guard against a conflict.
pub(crate) fn without_guards(arguments: &Value) -> Value {
    let mut arguments = arguments.clone();
    if let Some(keys) = arguments.as_object_mut() {
        keys.retain(|key, _| key != "expectedRevision" && key != "expectedUpdatedAt");
    }
    arguments
}

/// Whether a tool's error says that there is no such record.
pub(crate) fn says_not_found(error: &str) -> bool {
    // "MCP error -32602: Tool … not found" is about a tool, not a record.
    error.to_lowercase().replace('_', " ").contains("not found") && !error.starts_with("MCP error")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reading_a_resume_as_a_resource_shows_that_resume_alone() {
        let read = ToolUse {
            tool: READ_RESOURCE,
            arguments: &json!({ "uri": "resume://a" }),
        };
        for (id, is_shown) in [("a", true), ("b", false)] {
            let write = ToolUse {
                tool: "apply_resume_patch",
                arguments: &json!({ "id": id }),
            };
            assert_eq!(shows(read, "", write), is_shown);
        }
    }
}
