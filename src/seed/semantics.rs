//! What Reactive Resume's calls and records mean to a scenario.

use serde_json::{Map, Value, json};

use crate::{
    account::{Account, Collection, describe},
    reactive_resume::{calls, references},
    sandbox::Sandbox,
    world::{Probe, Semantics, ToolUse, Wording},
};

const COLLECTIONS: [Collection; 3] = [
    Collection::Resumes,
    Collection::Letters,
    Collection::Applications,
];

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

    fn labels(&self, records: &Account) -> Vec<String> {
        let mut labels = Vec::new();
        for collection in COLLECTIONS {
            labels.extend(collection.nodes(records).iter().map(ToString::to_string));
        }
        // The diff reports the number of trashed documents under this label.
        labels.push("Trash".into());
        labels
    }

    fn facts(&self, records: &Account, is_wanted: &dyn Fn(&str) -> bool) -> Vec<String> {
        let mut facts = Vec::new();
        for collection in COLLECTIONS {
            let kind = collection.kind();
            for record in collection.nodes(records) {
                if is_wanted(&record.to_string()) {
                    facts.push(format!("{kind}: {}", describe(kind, record)));
                }
            }
        }
        facts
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
