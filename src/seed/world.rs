//! Reactive Resume on the sandbox, as a [`World`].

use serde_json::{Map, Value};

use super::{Plan, ReactiveResume};
use crate::{
    fixture::Suite,
    mcp::{McpError, Tool, ToolResult, Tools},
    reactive_resume::{Generation, ReadOptions, Reader, ToolSource, references},
    record::Records,
    sandbox::{Access, Permission, Sandbox, resources},
    world::{Caller, Instance, KeyAccess, Semantics, World, WorldError},
};

/// What a run's log calls the sandbox.
pub(super) const SANDBOX_NAME: &str = "the sandbox (a stand-in)";

/// A suite's account on the sandbox. Each instance is a copy in memory, called with no network in between.
pub struct SandboxWorld<'a> {
    suite: &'a Suite,
    seeded: Sandbox,
    has_built_in_catalog: bool,
}

impl<'a> SandboxWorld<'a> {
    /// `seeded` holds the suite's account. The world never changes it.
    pub fn new(suite: &'a Suite, seeded: Sandbox) -> Self {
        Self {
            suite,
            seeded,
            has_built_in_catalog: true,
        }
    }

    /// Shows the model these tools in place of the sandbox's own.
    pub fn with_catalog(self, tools: Vec<Tool>) -> Self {
        Self {
            seeded: self.seeded.with_catalog(Some(tools)),
            has_built_in_catalog: false,
            ..self
        }
    }
}

impl World for SandboxWorld<'_> {
    type Instance = SandboxInstance;

    fn name(&self) -> &str {
        SANDBOX_NAME
    }

    fn tools(&self) -> &[Tool] {
        self.seeded.tools()
    }

    fn instructions(&self) -> Option<&str> {
        Some(resources::instructions(self.seeded.version()))
    }

    fn has_resources(&self) -> bool {
        true
    }

    fn has_built_in_catalog(&self) -> bool {
        self.has_built_in_catalog
    }

    fn fingerprint(&self) -> String {
        Plan::new(&self.suite.history).fingerprint()
    }

    fn semantics(&self) -> &dyn Semantics {
        &ReactiveResume
    }

    async fn fresh(&self) -> Result<SandboxInstance, WorldError> {
        Ok(SandboxInstance(self.seeded.fork()))
    }
}

/// One copy of a [`SandboxWorld`]'s account.
pub struct SandboxInstance(Sandbox);

impl SandboxInstance {
    /// A saved catalog may lack tools that set-up and reading need, so the admin has the sandbox's own.
    fn admin(&self) -> AdminSession {
        AdminSession(self.0.clone().with_catalog(None))
    }
}

impl Instance for SandboxInstance {
    async fn copy(&self) -> Result<Self, WorldError> {
        Ok(Self(self.0.fork()))
    }

    async fn call(
        &self,
        caller: Caller,
        tool: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        if caller == Caller::Admin {
            return self.admin().call(tool, arguments).await;
        }
        Ok(self
            .0
            .call_tool(access_of(caller), tool, Some(arguments))
            .into())
    }

    async fn list_resources(&self) -> Result<ToolResult, McpError> {
        Ok(ToolResult::of_listing(
            vec![resources::schema_resource()],
            vec![resources::resume_template()],
        ))
    }

    async fn read_resource(&self, caller: Caller, uri: &str) -> Result<ToolResult, McpError> {
        let contents = self.0.read_resource(access_of(caller), uri)?;
        Ok(ToolResult::of_contents(vec![contents]))
    }

    async fn records(&self) -> Result<Records, WorldError> {
        let admin = self.admin();
        let source = ToolSource::new(&admin, admin.0.tools());
        Reader::new(&source, ReadOptions::quickest(Generation::V6, 1))
            .account()
            .await
            .map_err(|error| WorldError(format!("the sandbox could not be read: {error}")))
    }

    async fn resolve(&self, kind: &str, name: &str) -> Option<Value> {
        references::resolve(&self.admin(), kind, name).await
    }
}

fn access_of(caller: Caller) -> Access {
    match caller {
        Caller::Admin | Caller::Model(KeyAccess::Full) => Access::FULL,
        Caller::Model(KeyAccess::NoDelete) => Access(&[Permission::Read, Permission::Write]),
        Caller::Model(KeyAccess::ReadOnly) => Access::READ,
    }
}

/// The sandbox with every permission.
struct AdminSession(Sandbox);

impl Tools for AdminSession {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        Ok(self.0.call_tool(Access::FULL, name, Some(arguments)).into())
    }
}
