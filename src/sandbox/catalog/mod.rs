//! The stand-in's tools. Names, arguments, result shapes and hints follow the server; the descriptions are ours.

mod rows;

use std::sync::Arc;

use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

use self::rows::{DIRECT_IN_6_1, GENERATED, HINTS_IN_6_1, TRASH_IN_6_1, WRITTEN};
use super::{
    Permission, Version,
    operations::{OPERATIONS, Operation},
    server_version::PerVersion,
    shape::Shape,
};

pub(super) struct Entry {
    pub name: &'static str,
    pub operation: &'static Operation,
    /// How its errors begin: `Error <label>: …`.
    pub label: String,
    /// Whether it leaves the checks that a schema cannot show to the operation.
    pub is_direct: bool,
    /// Its arguments, which may be fewer than the operation's.
    pub input: Shape,
    /// What it passes to the operation beside them.
    pub preset: Value,
    hints: &'static str,
    description: &'static str,
}

pub(super) static ENTRIES: PerVersion<Vec<Entry>> = PerVersion::new(entries);

pub(super) static TOOLS: PerVersion<Vec<Tool>> = PerVersion::new(|version| {
    ENTRIES
        .get(version)
        .iter()
        .map(|entry| entry.describe(version))
        .collect()
});

fn entries(version: Version) -> Vec<Entry> {
    let mut rows = WRITTEN.to_vec();
    for &[name, operation, hints, description] in GENERATED {
        rows.push([name, operation, operation, hints, description]);
    }
    if version >= Version::V6_1 {
        rows.retain(|[name, ..]| *name != "delete_application");
        rows.extend(TRASH_IN_6_1);
    }
    let mut entries = Vec::new();
    for row in rows {
        let mut entry = Entry::new(version, row);
        if version >= Version::V6_1 {
            entry.update_to_6_1();
        }
        entries.push(entry);
    }
    entries
}

impl Entry {
    fn new(
        version: Version,
        [name, operation, label, hints, description]: [&'static str; 5],
    ) -> Self {
        let operation = OPERATIONS
            .get(version)
            .iter()
            .find(|it| it.name == operation)
            .expect("each tool names an operation");
        let preset = if operation.name == "resume.setLocked" {
            json!({ "isLocked": name == "lock_resume" })
        } else {
            json!({})
        };
        let keys = operation
            .keys()
            .iter()
            // The two lock tools take only an id.
            .filter(|key| preset.get("isLocked").is_none() || key.name == "id")
            .cloned()
            .map(|key| match (name, key.name) {
                // The server describes these two only for its hand-written tools.
                (_, "limit") if name.starts_with("api_") => key.or(20).about(""),
                (_, "offset") if name.starts_with("api_") => key.or(0).about(""),
                (_, "limit") => key.or(20),
                (_, "offset") => key.or(0),
                ("create_resume", "tags") => key.or(json!([])),
                (_, "followUpAt") => super::shape::nullable(key.name, Shape::Time).about(key.about),
                _ => key,
            });
        Self {
            name,
            operation,
            label: label.to_owned(),
            is_direct: name.starts_with("api_"),
            input: Shape::Object(keys.collect()),
            preset,
            hints,
            description,
        }
    }

    fn update_to_6_1(&mut self) {
        if let Some([_, hints]) = HINTS_IN_6_1.iter().find(|[name, _]| *name == self.name) {
            self.hints = hints;
        }
        if DIRECT_IN_6_1.contains(&self.name) {
            self.label = format!("calling {}", self.name);
            self.is_direct = true;
        }
    }

    pub fn is_generated(&self) -> bool {
        self.name.starts_with("api_")
    }

    fn describe(&self, version: Version) -> Tool {
        let object = |schema: Value| Arc::new(schema.as_object().cloned().unwrap_or_default());
        let mut input = self.input.schema();
        if !self.is_generated() {
            input["additionalProperties"] = json!(false);
        }
        let reads = self.operation.permission == Permission::Read && !self.hints.contains('D');
        let mut hints = ToolAnnotations::new()
            .read_only(reads)
            .idempotent(reads || self.hints.contains('I'))
            .destructive(self.hints.contains('D'))
            .open_world(self.hints.contains('O'));
        let title = self.name.trim_start_matches("api_").replace('_', " ");
        if version >= Version::V6_1 {
            hints.title = Some(title.clone());
        }
        let mut tool = Tool::new(self.name, self.description, object(input))
            .with_title(title)
            .with_annotations(hints);
        tool.output_schema = Some(object(json!({ "type": "object" })));
        tool
    }
}
