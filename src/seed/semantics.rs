//! What Reactive Resume's calls and records mean to a scenario.

use serde_json::{Map, Value, json};

use crate::{
    reactive_resume::{
        DocumentKind, calls, editor, references,
        schema::{KINDS, schema},
    },
    record::{Change, ChangeValue, RichText},
    sandbox::Sandbox,
    world::{Probe, Semantics, ToolUse, Wording},
};

/// The [`Semantics`] of Reactive Resume's MCP server.
#[derive(Clone, Copy, Debug)]
pub struct ReactiveResume;

impl Semantics for ReactiveResume {
    fn tool_names(&self) -> Vec<&str> {
        Sandbox::tool_names()
    }

    fn writes(&self, tool: &str) -> bool {
        Sandbox::tool_writes(tool)
    }

    fn creates(&self, tool: &str) -> bool {
        calls::creates(tool)
    }

    fn deletes(&self, tool: &str) -> bool {
        calls::deletes(tool)
    }

    fn target<'a>(&self, call: ToolUse<'a>) -> Option<&'a str> {
        calls::target(call)
    }

    fn shows(&self, read: ToolUse, result: &str, write: ToolUse) -> bool {
        calls::shows(read, result, write)
    }

    fn replaced_document(&self, call: ToolUse) -> Option<&str> {
        calls::replaces_whole_resume(call).then_some("resume")
    }

    fn is_same_write(&self, first: &Value, second: &Value) -> bool {
        calls::without_guards(first) == calls::without_guards(second)
    }

    /// 6.1 puts a deleted application in Trash, where 6.0 has none. One scenario must fit both.
    fn is_side_effect(&self, change: &Change, all: &[Change]) -> bool {
        if change.kind != KINDS.trash.name() || change.field_path() != "applications" {
            return false;
        }
        let (Some(ChangeValue::Number(before)), Some(ChangeValue::Number(after))) =
            (&change.before, &change.after)
        else {
            return false;
        };
        let mut deleted = 0;
        for other in all {
            let is_gone = other.path.is_empty() && other.after.is_none();
            deleted += usize::from(is_gone && other.kind == KINDS.application.name());
        }
        after - before == deleted.into()
    }

    fn says_not_found(&self, error: &str) -> bool {
        calls::says_not_found(error)
    }

    fn names_given<'a>(&self, arguments: &'a Map<String, Value>) -> Vec<&'a str> {
        ["name", "company"]
            .into_iter()
            .filter_map(|key| arguments.get(key)?.as_str())
            .collect()
    }

    fn reference_kinds(&self) -> Vec<&str> {
        references::KINDS.to_vec()
    }

    fn referenced_record<'a>(&self, kind: &str, name: &'a str) -> &'a str {
        references::record_name(kind, name)
    }

    fn rich_text(&self, written: &str) -> Option<RichText> {
        editor::to_html(written, DocumentKind::Resume)
            .ok()
            .map(RichText::new)
    }

    fn fields_stored_at(&self, keys: &str) -> Vec<String> {
        // The schema has the summary among the sections.
        let keys = keys.replace("data.summary.", "data.sections.summary.");
        let keys: Vec<_> = keys.split('.').map(String::from).collect();
        schema()
            .collections
            .iter()
            .filter_map(|collection| collection.kind.path_stored_at(&keys))
            .collect()
    }

    fn failing_call(&self) -> Probe {
        Probe {
            tool: "read_resume".into(),
            arguments: json!({ "id": "no-such-id" }),
        }
    }

    fn stray_write(&self) -> Probe {
        Probe {
            tool: "create_resume".into(),
            arguments: json!({ "name": "Stray resume" }),
        }
    }

    fn wording(&self) -> Wording<'_> {
        Wording {
            tools_for: "the user's Reactive Resume account: resumes, cover letters and job applications",
            product: "a resume app",
            how_to_name_one_record: "write an application as `COMPANY / ROLE`, and give documents different names",
        }
    }
}
