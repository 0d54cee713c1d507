//! Running a tool: its arguments checked, its operation performed, its result or error put as the server puts it.

use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool};
use serde_json::{Value, json};

use super::{
    Access, Permission, Sandbox, Version,
    catalog::{ENTRIES, Entry, TOOLS},
    fault::Fault,
    shape::{Coerce, Issue, Shape},
    store::{copy, items, text},
};
use crate::calendar::Moment;

impl Sandbox {
    /// The tools that it lists to a key that may write.
    pub(crate) fn tools(&self) -> &[Tool] {
        self.catalog.as_deref().unwrap_or(TOOLS.get(self.version))
    }

    /// The tools that it lists to this key. The others can still be called.
    pub(crate) fn tools_for(&self, access: Access) -> Vec<Tool> {
        let mut tools = self.tools().to_vec();
        if self.version >= Version::V6_1 && !access.can_write() {
            // A saved catalog may have the gateway, which every key is shown.
            tools.retain(|tool| is_marked_read_only(tool) || tool.name == "api_execute");
        }
        tools
    }

    /// The tools that it implements in any version. The newest has them all.
    pub(crate) fn tool_names() -> Vec<&'static str> {
        ENTRIES
            .get(Version::V6_1)
            .iter()
            .map(|entry| entry.name)
            .collect()
    }

    /// Whether a tool changes the account, whatever a catalog says of it.
    pub(crate) fn tool_writes(name: &str) -> bool {
        ENTRIES
            .get(Version::V6_1)
            .iter()
            .any(|entry| entry.name == name && entry.operation.permission != Permission::Read)
    }

    pub(crate) fn call_tool(
        &self,
        access: Access,
        name: &str,
        arguments: Option<JsonObject>,
    ) -> CallToolResult {
        match self.run_tool(access, name, arguments) {
            Ok((text, structured)) => {
                let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
                (result.structured_content, result.is_error) = (Some(structured), None);
                result
            }
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        }
    }

    fn run_tool(
        &self,
        access: Access,
        name: &str,
        arguments: Option<JsonObject>,
    ) -> Result<(String, Value), String> {
        let listed = self
            .tools()
            .iter()
            .find(|tool| tool.name == name)
            .ok_or_else(|| format!("MCP error -32602: Tool {name} not found"))?;
        let entry = ENTRIES
            .get(self.version)
            .iter()
            .find(|entry| entry.name == name);
        let entry = entry.ok_or_else(|| {
            format!("The stand-in lists {name} from a saved catalog, but does not implement it. Nothing was done.")
        })?;
        let mut input = check_arguments(entry, listed, arguments)?;
        copy(&["isLocked"], &entry.preset, &mut input);
        if let Ok(at) = text(&input, "followUpAt").parse::<Moment>() {
            input["followUpAt"] = json!(at.utc());
        }
        if name == "update_resume"
            && input
                .as_object()
                .is_some_and(|given| given.keys().all(|key| key == "id" || key == "sessionId"))
        {
            return Err(explain(
                entry,
                &Fault::bad_request("Give at least one field to change."),
            ));
        }
        let output = self
            .perform(entry.operation, access, input.clone())
            .map_err(|fault| explain(entry, &fault))?;
        Ok(present(self.version, entry, &input, output))
    }
}

fn is_marked_read_only(tool: &Tool) -> bool {
    tool.annotations
        .as_ref()
        .is_some_and(|hints| hints.read_only_hint == Some(true))
}

fn check_arguments(
    entry: &Entry,
    listed: &Tool,
    arguments: Option<JsonObject>,
) -> Result<Value, String> {
    let invalid = |cause: String| {
        format!(
            "MCP error -32602: Input validation error: Invalid arguments for tool {}: {cause}",
            entry.name
        )
    };
    let arguments = arguments
        .ok_or_else(|| invalid("Invalid input: expected object, received undefined".into()))?;
    let is_known = |key: &str| {
        matches!(&entry.input, Shape::Object(keys) if keys.iter().any(|it| it.name == key))
            || listed
                .input_schema
                .get("properties")
                .is_some_and(|it| it.get(key).is_some())
    };
    let strict = !entry.is_generated() && entry.name != "update_application_timeline_entry";
    if let Some(unknown) = arguments.keys().find(|key| strict && !is_known(key)) {
        return Err(invalid(format!("Unrecognized key: {unknown:?}")));
    }
    let given = Value::Object(arguments);
    let mut input = given.clone();
    let issues = entry.input.conform(&mut input, Coerce::No);
    // A schema cannot show that a name of spaces is blank, or what an email must be; the handler finds those.
    let is_unshown = |issue: &Issue| {
        let value = issue.path.iter().fold(&given, |value, step| {
            step.as_u64().map_or_else(
                || &value[step.as_str().unwrap_or_default()],
                |index| &value[index as usize],
            )
        });
        value.as_str().is_some_and(|text| {
            !text.is_empty()
                && (text.trim().is_empty() || issue.path.last() == Some(&json!("email")))
        })
    };
    match issues
        .iter()
        .map(Issue::describe)
        .collect::<Vec<_>>()
        .join("; ")
    {
        _ if issues.is_empty() => Ok(input),
        cause if !issues.iter().all(is_unshown) => Err(invalid(cause)),
        _ if entry.is_direct => Err(explain(
            entry,
            &Fault::bad_request("Input validation failed"),
        )),
        cause => Err(format!("Error {}: Invalid input: {cause}", entry.label)),
    }
}

fn explain(entry: &Entry, fault: &Fault) -> String {
    let hint = match (fault.status, fault.code) {
        (_, "RESUME_LOCKED") => "The resume is locked. Ask the user before calling unlock_resume.",
        (403, _) => "This account may not do that to this record.",
        (404, _) => "Take ids from list_resumes, list_cover_letters or list_applications.",
        (409, _) => "Read the document again, and make the change on what it holds now.",
        (400, _) => "Check the arguments against the tool's schema.",
        _ => return format!("Error {}: {}", entry.label, fault.message),
    };
    format!("Error {}: {}\n\nHint: {hint}", entry.label, fault.message)
}

/// A result's text and structured content.
fn present(version: Version, entry: &Entry, input: &Value, mut output: Value) -> (String, Value) {
    let pretty = |value: &Value| serde_json::to_string_pretty(value).unwrap_or_default();
    let message = |text: String| (text.clone(), json!({ "message": text }));
    let id = text(input, "id");
    match entry.name {
        "read_resume" => (pretty(&output["data"]), output),
        "create_resume" => (
            format!(
                "Created the resume {} (ID: {})",
                input["name"],
                output.as_str().unwrap_or_default()
            ),
            json!({ "id": output }),
        ),
        "create_application" => (pretty(&json!({ "id": output })), json!({ "id": output })),
        "apply_resume_patch" => {
            let operations: Vec<_> = items(input, "operations")
                .iter()
                .map(|it| format!("{} {}", text(it, "op"), text(it, "path")))
                .collect();
            (
                format!(
                    "Applied {} operation(s) to {}: {}",
                    operations.len(),
                    output["name"],
                    operations.join(", ")
                ),
                output,
            )
        }
        "update_resume" => {
            let mut summary = json!({});
            copy(
                &["id", "name", "slug", "tags", "isPublic", "hasPassword"],
                &output,
                &mut summary,
            );
            summary["shareUrl"] = Value::Null;
            (
                format!("{}\n\nThe resume is updated.", pretty(&summary)),
                summary,
            )
        }
        "lock_resume" => message(format!("The resume {id} is locked.")),
        "unlock_resume" => message(format!("The resume {id} is unlocked.")),
        "delete_resume" | "delete_cover_letter" => {
            message(format!("The document {id} is in Trash."))
        }
        "delete_application" if version >= Version::V6_1 => message(format!(
            "The application {id} is in Trash. api_applications_list_trash and api_applications_restore bring it back."
        )),
        "api_applications_list_trash" => (pretty(&output), output),
        "delete_application" => message(format!("The application {id} is deleted.")),
        _ if entry.operation.is_list() => {
            let [limit, offset] =
                ["limit", "offset"].map(|key| input[key].as_u64().unwrap_or_default());
            let end = offset.saturating_add(items(&output, "items").len() as u64);
            let (text, more) = match entry.name {
                "list_cover_letters" => (pretty(&output), Some(end) < output["total"].as_u64()),
                // Without a total, a full last page points at an empty one.
                _ => {
                    output.as_object_mut().map(|page| page.remove("total"));
                    (pretty(&output["items"]), end - offset == limit)
                }
            };
            if !entry.is_generated() {
                (output["limit"], output["offset"], output["nextOffset"]) =
                    (json!(limit), json!(offset), json!(more.then_some(end)));
            }
            (text, output)
        }
        _ => match output {
            Value::Object(_) => (pretty(&output), output),
            Value::Array(_) => (pretty(&output), json!({ "items": output })),
            _ => (pretty(&output), json!({ "result": output })),
        },
    }
}
