//! Which of a server's tools the model is shown and may call, in a form that both providers accept.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use crate::mcp::{Tool, is_read_only};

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
    /// Glob patterns of tools that are never run, whatever else allows them.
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
    }
}

/// A tool as the model is shown it. Logs store a digest of these fields, in this order.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Offered {
    /// What the model calls it.
    pub name: String,
    pub server_name: Arc<str>,
    pub description: String,
    pub schema: Value,
    pub allowed: bool,
}

pub(crate) struct Toolbox {
    pub offered: Vec<Offered>,
    /// The server's tools that the model is not shown.
    pub withheld: Vec<String>,
    /// Whether a tool that may be called says that it writes, or all are allowed.
    pub may_write: bool,
}

impl Toolbox {
    pub fn new(catalog: &[Tool], policy: &Policy) -> Self {
        let patterns: Vec<_> = policy
            .allowed
            .iter()
            .map(|pattern| WildMatch::new(pattern))
            .collect();
        let mut taken: HashSet<_> = catalog
            .iter()
            .map(|tool| tool.name.to_string())
            .filter(|name| acceptable(name) == *name)
            .collect();
        let mut toolbox = Self {
            offered: Vec::new(),
            withheld: Vec::new(),
            may_write: policy.allow_writes,
        };
        // Providers refuse a name that is listed twice.
        let mut seen = HashSet::new();
        for tool in catalog.iter().filter(|tool| seen.insert(&tool.name)) {
            let allowed = policy.allow_writes
                || is_read_only(tool)
                || patterns.iter().any(|pattern| pattern.matches(&tool.name));
            if !allowed && !policy.offer_all {
                toolbox.withheld.push(tool.name.to_string());
                continue;
            }
            toolbox.may_write |= allowed
                && tool
                    .annotations
                    .as_ref()
                    .is_some_and(|hints| hints.read_only_hint == Some(false));
            let mut name = acceptable(&tool.name);
            while name != tool.name && !taken.insert(name.clone()) {
                name = format!(
                    "{}_{}",
                    &name[..name.len().min(LONGEST_NAME - 6)],
                    taken.len()
                );
            }
            let description = tool.description.as_deref().unwrap_or_default().to_owned();
            toolbox.offered.push(Offered {
                name,
                server_name: tool.name.as_ref().into(),
                description,
                schema: portable(json!(tool.input_schema)),
                allowed,
            });
        }
        toolbox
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
