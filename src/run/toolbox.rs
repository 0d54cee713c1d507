//! Which of a server's tools the model is shown and may call, in a form that both providers accept.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{exchange::Effect, output_schema::OutputSchema};
use crate::mcp::{Catalog, LIST_RESOURCES, READ_RESOURCE, Tool, is_for_models, is_read_only};

/// OpenAI's limit on a name, and the lower of the two.
const LONGEST_NAME: usize = 64;
/// OpenAI's limit on the tools of one request.
pub(crate) const MOST_OPENAI_TOOLS: usize = 128;

/// By default only tools that say they are read-only are offered and run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    /// Glob patterns of further tools to allow.
    pub allowed: Vec<String>,
    /// Glob patterns of tools that are neither shown nor run, whatever else allows them.
    pub denied: Vec<String>,
    /// Allow every tool.
    pub allow_writes: bool,
    /// Show every tool, whether or not it may be called.
    pub offer_all: bool,
}

impl Policy {
    /// Equality, whatever the order of the patterns.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.allow_writes == other.allow_writes
            && self.offer_all == other.offer_all
            && BTreeSet::from_iter(&self.allowed) == BTreeSet::from_iter(&other.allowed)
            && BTreeSet::from_iter(&self.denied) == BTreeSet::from_iter(&other.denied)
    }
}

/// A tool as the model is shown it. Logs store a digest of the fields that are serialized, in this order.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Offered {
    /// What the model calls it.
    pub name: String,
    pub server_name: Arc<str>,
    pub description: String,
    pub schema: Value,
    pub allowed: bool,
    #[serde(skip)]
    pub action: Action,
    #[serde(skip)]
    pub effect: Effect,
    #[serde(skip)]
    pub output_schema: Option<OutputSchema>,
}

/// What calling a tool asks of the server.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Action {
    #[default]
    CallTool,
    ListResources,
    ReadResource,
}

#[derive(Default)]
pub(crate) struct Toolbox {
    /// The server's tools, and then ours for its resources.
    pub offered: Vec<Offered>,
    /// The tools that the policy keeps from the model.
    pub withheld: Vec<String>,
    /// Whether a tool that may be called is not marked read-only, or all are allowed.
    pub may_write: bool,
}

impl Toolbox {
    /// The catalog's tools, and the means to reach its resources.
    pub fn of(catalog: &Catalog, policy: &Policy) -> Self {
        let mut toolbox = Self::new(&catalog.tools, policy);
        if !catalog.has_resources {
            return toolbox;
        }
        for tool in resource_tools() {
            if toolbox.find(&tool.name).is_some() || toolbox.withholds(&tool.name) {
                // The server has a tool of that name, and it comes first.
            } else if matches_any(&policy.denied, &tool.name) {
                toolbox.withheld.push(tool.name);
            } else {
                toolbox.offered.push(tool);
            }
        }
        toolbox
    }

    pub fn new(catalog: &[Tool], policy: &Policy) -> Self {
        let mut taken: HashSet<_> = catalog
            .iter()
            .map(|tool| tool.name.to_string())
            .filter(|name| acceptable(name) == *name)
            .collect();
        let mut toolbox = Self {
            may_write: policy.allow_writes,
            ..Self::default()
        };
        let mut seen = HashSet::new();
        for tool in catalog {
            // Providers refuse a name that is listed twice.
            if !is_for_models(tool) || !seen.insert(&tool.name) {
                continue;
            }
            let allowed = policy.allow_writes
                || is_read_only(tool)
                || matches_any(&policy.allowed, &tool.name);
            if matches_any(&policy.denied, &tool.name) || !(allowed || policy.offer_all) {
                toolbox.withheld.push(tool.name.to_string());
                continue;
            }
            // A tool that does not say may write.
            toolbox.may_write |= allowed && !is_read_only(tool);
            toolbox.offered.push(Offered {
                name: free_name(&tool.name, &mut taken),
                server_name: tool.name.as_ref().into(),
                description: tool.description.as_deref().unwrap_or_default().to_owned(),
                schema: portable(json!(tool.input_schema)),
                allowed,
                action: Action::CallTool,
                effect: effect_of(tool),
                output_schema: tool.output_schema.clone().map(OutputSchema::new),
            });
        }
        toolbox
    }

    /// Those of the offered tools that are the server's own.
    pub fn server_tools(&self) -> &[Offered] {
        let count = self
            .offered
            .partition_point(|tool| tool.action == Action::CallTool);
        &self.offered[..count]
    }

    /// Every name that a pattern could match.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let offered = self.offered.iter().map(|tool| &*tool.server_name);
        offered.chain(self.withheld.iter().map(String::as_str))
    }

    pub fn find(&self, name: &str) -> Option<&Offered> {
        self.offered.iter().find(|tool| tool.name == name)
    }

    pub fn withholds(&self, server_name: &str) -> bool {
        self.withheld.iter().any(|name| name == server_name)
    }

    pub fn allows(&self, server_name: &str) -> bool {
        self.offered
            .iter()
            .any(|tool| tool.allowed && *tool.server_name == *server_name)
    }
}

fn effect_of(tool: &Tool) -> Effect {
    let hints = tool.annotations.as_ref();
    if is_read_only(tool) {
        Effect::Reads
    } else if hints.is_some_and(|hints| hints.idempotent_hint == Some(true)) {
        Effect::Idempotent
    } else {
        Effect::MayWrite
    }
}

fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns
        .iter()
        .any(|pattern| WildMatch::new(pattern).matches(name))
}

/// A model can call only tools, so these stand for `resources/list` and `resources/read`.
fn resource_tools() -> [Offered; 2] {
    let tool = |name: &str, action, description: &str, schema| Offered {
        name: name.into(),
        server_name: name.into(),
        description: description.into(),
        schema,
        allowed: true,
        action,
        effect: Effect::Reads,
        output_schema: None,
    };
    let uri = json!({ "uri": { "type": "string" } });
    [
        tool(
            LIST_RESOURCES,
            Action::ListResources,
            "Lists the MCP server's resources, and its templates for the URIs of more.",
            json!({ "type": "object", "properties": {} }),
        ),
        tool(
            READ_RESOURCE,
            Action::ReadResource,
            "Reads a resource of the MCP server by its URI, from the list, a template or a link in a result.",
            json!({ "type": "object", "properties": uri, "required": ["uri"] }),
        ),
    ]
}

/// An acceptable form of the name that no other tool has.
fn free_name(server_name: &str, taken: &mut HashSet<String>) -> String {
    let mut name = acceptable(server_name);
    while name != server_name && !taken.insert(name.clone()) {
        let stem = &name[..name.len().min(LONGEST_NAME - 6)];
        name = format!("{stem}_{}", taken.len());
    }
    name
}

/// MCP allows dots and longer names; the providers do not.
fn acceptable(name: &str) -> String {
    let name: String = name
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '-' {
                c
            } else {
                '_'
            }
        })
        .take(LONGEST_NAME)
        .collect();
    if name.is_empty() { "_".into() } else { name }
}

/// Both providers want a plain object at the top, and OpenAI wants `items` in every array.
fn portable(mut schema: Value) -> Value {
    schema["type"] = json!("object");
    if !schema["properties"].is_object() {
        schema["properties"] = json!({});
    }
    for combinator in ["oneOf", "anyOf", "allOf"] {
        let branches = schema
            .as_object_mut()
            .and_then(|keys| keys.shift_remove(combinator))
            .unwrap_or_default();
        for (name, property) in branches
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|branch| branch["properties"].as_object())
            .flatten()
        {
            match &mut schema["properties"][name] {
                known if known.is_null() => *known = property.clone(),
                known if known != property => *known = json!({ "anyOf": [known.take(), property] }),
                _ => {}
            }
        }
    }
    give_arrays_items(&mut schema);
    schema
}

fn give_arrays_items(schema: &mut Value) {
    match schema {
        Value::Object(keys) => {
            if keys.get("type").is_some_and(|kind| kind == "array") {
                keys.entry("items").or_insert(json!({}));
            }
            keys.values_mut().for_each(give_arrays_items);
        }
        Value::Array(schemas) => schemas.iter_mut().for_each(give_arrays_items),
        _ => {}
    }
}
