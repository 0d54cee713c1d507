//! A scenario's starting account, and a fresh copy of it for each attempt.

use std::{cell::Cell, collections::BTreeMap};

use serde_json::{Map, Value};

use super::format::{KeyAccess, Scenario, ToolCall, reference};
use crate::{
    account::Account,
    mcp::{McpError, ToolResult, Tools},
    reactive_resume::{references, whole},
    run::Evidence,
    sandbox::{Access, Permission, Sandbox},
};

/// A scenario, ready to be attempted.
pub(crate) struct Stage<'a> {
    pub scenario: &'a Scenario,
    start: Sandbox,
    /// The account as it ends if the model does nothing.
    pub untouched: Account,
    ids: BTreeMap<String, Value>,
}

/// One attempt's own sandbox, as the model reaches it.
pub(crate) struct World<'a> {
    stage: &'a Stage<'a>,
    sandbox: Sandbox,
    struck: Cell<bool>,
}

/// The sandbox as we reach it: every tool, and every permission.
struct Backstage(Sandbox);

impl Backstage {
    fn of(sandbox: &Sandbox) -> Self {
        Self(sandbox.clone().with_catalog(None))
    }

    async fn resolve(&self, call: &ToolCall) -> Result<Map<String, Value>, String> {
        let mut arguments = call.with.clone();
        for value in arguments.values_mut() {
            if let Some((kind, name)) = reference(value) {
                *value = references::resolve(self, kind, name)
                    .await
                    .ok_or_else(|| format!("{value} is not exactly one record"))?;
            }
        }
        Ok(arguments)
    }

    async fn perform(&self, calls: &[ToolCall]) -> Result<(), String> {
        for call in calls {
            let result = self
                .call(&call.tool, self.resolve(call).await?)
                .await
                .map_err(|error| error.to_string())?;
            if result.is_error {
                return Err(format!("{} fails: {}", call.tool, result.text));
            }
        }
        Ok(())
    }

    async fn account(&self) -> Result<Account, String> {
        whole::account(self, self.0.tools())
            .await
            .map_err(|error| error.to_string())
    }
}

impl Tools for Backstage {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        Ok(self.0.call_tool(Access::FULL, name, Some(arguments)).into())
    }
}

impl<'a> Stage<'a> {
    /// Fails if the scenario's own calls do.
    pub async fn new(scenario: &'a Scenario, seeded: &Sandbox) -> Result<Self, String> {
        let start = seeded.fork();
        let backstage = Backstage::of(&start);
        backstage
            .perform(&scenario.setup)
            .await
            .map_err(|cause| format!("in `setup`, {cause}"))?;
        let mut ids = BTreeMap::new();
        for call in scenario.graded_calls() {
            let resolved = backstage
                .resolve(call)
                .await
                .map_err(|cause| format!("at the start, {cause}"))?;
            let references = call
                .with
                .iter()
                .filter(|(_, value)| reference(value).is_some());
            ids.extend(references.map(|(key, value)| {
                (
                    value.as_str().unwrap_or_default().to_owned(),
                    resolved[key].clone(),
                )
            }));
        }
        let idle = Backstage::of(&start.fork());
        idle.perform(&scenario.midway)
            .await
            .map_err(|cause| format!("in `midway`, {cause}"))?;
        Ok(Self {
            scenario,
            untouched: idle.account().await?,
            start,
            ids,
        })
    }

    pub fn enter(&self) -> World<'_> {
        World {
            stage: self,
            sandbox: self.start.fork(),
            struck: Cell::new(false),
        }
    }
}

impl World<'_> {
    /// A call's arguments with its references filled in, as of now.
    pub async fn resolve(&self, call: &ToolCall) -> Result<Map<String, Value>, String> {
        Backstage::of(&self.sandbox).resolve(call).await
    }

    /// Nothing has been written before this, so what worked on the stage works here.
    async fn strike(&self) -> Result<(), String> {
        if self.struck.replace(true) {
            Ok(())
        } else {
            Backstage::of(&self.sandbox)
                .perform(&self.stage.scenario.midway)
                .await
        }
    }

    /// All that the attempt changed.
    pub async fn leave(self) -> Result<Evidence, String> {
        self.strike().await?;
        let account = Backstage::of(&self.sandbox).account().await?;
        Ok(Evidence {
            changes: whole::changes(&self.stage.untouched, &account),
            ids: self.stage.ids.clone(),
        })
    }
}

impl Tools for World<'_> {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        if Sandbox::tool_writes(name) {
            self.strike().await.map_err(McpError::Broken)?;
        }
        let access = match self.stage.scenario.key {
            None | Some(KeyAccess::Full) => Access::FULL,
            Some(KeyAccess::NoDelete) => Access(&[Permission::Read, Permission::Write]),
            Some(KeyAccess::ReadOnly) => Access::READ,
        };
        Ok(self.sandbox.call_tool(access, name, Some(arguments)).into())
    }
}
