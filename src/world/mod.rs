//! What differs between the servers that a scenario can run on.
//!
//! A [`World`] makes fresh [`Instance`]s, and its [`Semantics`] say what a tool call means. Scenarios use nothing
//! else of a server. [`SandboxWorld`](crate::seed::SandboxWorld) is Reactive Resume on the sandbox.

#![allow(
    async_fn_in_trait,
    reason = "a run's attempts share one thread, so no future needs to be `Send`"
)]

mod semantics;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::semantics::{Probe, Semantics, ToolUse, Wording};
use crate::{
    mcp::{McpError, Tool, ToolResult},
    record::Records,
};

/// A server, and the records that each of its instances starts with.
pub trait World {
    /// One set of records on the server.
    type Instance: Instance;

    /// What a run's log calls the server. It holds no secret.
    fn name(&self) -> &str;

    /// The tools that a model is shown.
    fn tools(&self) -> &[Tool];

    /// What the server tells a model about its tools.
    fn instructions(&self) -> Option<&str> {
        None
    }

    /// Whether its instances have resources to list and read.
    fn has_resources(&self) -> bool {
        false
    }

    /// Whether the list of tools ships with resume-eval, so that a change in it is none of the user's making.
    fn has_built_in_catalog(&self) -> bool;

    /// A digest of the starting records. A stored run is resumed or graded again only while it stays the same.
    fn fingerprint(&self) -> String;

    /// What its calls and records mean.
    fn semantics(&self) -> &dyn Semantics;

    /// A new instance that holds the starting records.
    async fn fresh(&self) -> Result<Self::Instance, WorldError>;
}

/// One set of records, which no other instance can see or change.
pub trait Instance: Sized {
    /// Another instance with the same records under the same ids.
    async fn copy(&self) -> Result<Self, WorldError>;

    /// Calls a tool.
    async fn call(
        &self,
        caller: Caller,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError>;

    /// Its resources and their templates, as text for a model.
    async fn list_resources(&self) -> Result<ToolResult, McpError> {
        Ok(ToolResult::default())
    }

    /// Reads a resource.
    async fn read_resource(&self, _caller: Caller, uri: &str) -> Result<ToolResult, McpError> {
        Err(rmcp::ErrorData::resource_not_found(format!("there is no {uri}"), None).into())
    }

    /// Everything that it holds now.
    async fn records(&self) -> Result<Records, WorldError>;

    /// What the reference `$kind(name)` stands for now. `None` if no record has that name, or several do.
    async fn resolve(&self, kind: &str, name: &str) -> Option<Value>;
}

/// Who makes a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    /// The model, which has the tools that it is shown and a key with this access.
    Model(KeyAccess),
    /// The scenario itself, which has every tool and every permission.
    Admin,
}

// A scenario's stored digest holds the variant's position, so add new variants at the end.
/// What a key may do.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum KeyAccess {
    Full,
    NoDelete,
    ReadOnly,
}

/// Why an instance could not be made, prepared or read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WorldError(pub String);
