//! A scenario's starting records, and a fresh copy of them for each attempt.

use std::{cell::Cell, collections::BTreeMap};

use serde_json::{Map, Value};

use super::{
    ScenarioError,
    format::{Scenario, ToolCall, reference},
};
use crate::{
    digest::digest,
    mcp::{McpError, Request, ToolResult, Tools},
    record::{ChangeValue, Records, diff},
    run::{Evidence, Task},
    world::{Caller, Instance, KeyAccess, Semantics, World, WorldError},
};

/// A scenario, ready to be attempted.
pub(super) struct Stage<'a, W: World> {
    pub scenario: &'a Scenario,
    pub semantics: &'a dyn Semantics,
    /// The world after the scenario's `setup`. Attempts work on copies of it.
    start: W::Instance,
    /// The records as they end if the model does nothing.
    baseline: Records,
    /// What each reference that grading needs stands for at the start.
    ids: BTreeMap<String, Value>,
}

/// One attempt's own instance, as the model reaches it.
pub(super) struct AttemptTools<'a, W: World> {
    stage: &'a Stage<'a, W>,
    instance: W::Instance,
    midway_is_applied: Cell<bool>,
}

/// Sets every scenario up, so that a broken one is found before any tokens are spent.
pub(super) async fn prepare<'a, W: World>(
    scenarios: &'a [Scenario],
    world: &'a W,
) -> Result<Vec<Stage<'a, W>>, ScenarioError> {
    let mut stages = Vec::new();
    for scenario in scenarios {
        let stage = Stage::new(scenario, world).await;
        stages.push(stage.map_err(|source| ScenarioError::SetUp {
            id: scenario.id.clone(),
            source,
        })?);
    }
    Ok(stages)
}

/// The scenarios as a log stores them.
pub(super) fn tasks(scenarios: &[Scenario], world: &impl World) -> Vec<Task> {
    let fingerprint = world.fingerprint();
    let mut tasks = Vec::new();
    for scenario in scenarios {
        let graded = scenario.graded_references(world.semantics());
        let references: Vec<_> = graded.into_iter().filter_map(reference).collect();
        // All that decides what the model meets, and which ids its evidence holds. Other grading may change freely.
        // Old logs hold this digest, so neither the values nor their order may change.
        let conditions = (
            &fingerprint,
            &scenario.setup,
            &scenario.midway,
            scenario.key.map(|key| key as u8),
            scenario.turns,
            scenario.seconds,
            references,
        );
        tasks.push(Task {
            id: scenario.id.clone(),
            prompt: scenario.prompt().to_owned(),
            topic: scenario.topic.clone(),
            conditions: digest(&conditions),
            ..Task::default()
        });
    }
    tasks
}

impl<'a, W: World> Stage<'a, W> {
    /// Fails if the scenario's own calls do.
    async fn new(scenario: &'a Scenario, world: &'a W) -> Result<Self, WorldError> {
        let semantics = world.semantics();
        let start = world.fresh().await?;
        perform(&start, &scenario.setup)
            .await
            .map_err(|cause| WorldError(format!("in `setup`, {cause}")))?;

        let mut ids = BTreeMap::new();
        for value in scenario.graded_references(semantics) {
            let id = resolve_value(&start, value)
                .await
                .map_err(|cause| WorldError(format!("at the start, {cause}")))?;
            ids.insert(value.as_str().unwrap_or_default().to_owned(), id);
        }

        // The midway edits belong to the baseline, so that they are never taken for the model's.
        let idle = start.copy().await?;
        perform(&idle, &scenario.midway)
            .await
            .map_err(|cause| WorldError(format!("in `midway`, {cause}")))?;
        let baseline = idle.records().await?;
        Ok(Self {
            scenario,
            semantics,
            start,
            baseline,
            ids,
        })
    }

    pub async fn begin_attempt(&self) -> Result<AttemptTools<'_, W>, WorldError> {
        Ok(AttemptTools {
            stage: self,
            instance: self.start.copy().await?,
            midway_is_applied: Cell::new(false),
        })
    }

    /// For a judge, a description of each record whose label `is_wanted`.
    pub fn facts(&self, is_wanted: &dyn Fn(&str) -> bool) -> Vec<String> {
        let mut facts = Vec::new();
        for record in self
            .baseline
            .all()
            .filter(|record| is_wanted(&record.label()))
        {
            let description = ChangeValue::of_record(record, Some(&self.baseline));
            facts.push(format!("{}: {description}", record.kind().name()));
        }
        facts
    }
}

impl<W: World> AttemptTools<'_, W> {
    /// A call's arguments with its references filled in, as of now.
    pub async fn resolve(&self, call: &ToolCall) -> Result<Map<String, Value>, WorldError> {
        resolve_arguments(&self.instance, call).await
    }

    /// Does what the model asks.
    pub async fn send(&self, request: Request) -> Result<ToolResult, McpError> {
        match request {
            Request::Tool { name, arguments } => self.call(&name, arguments).await,
            Request::ListResources => self.instance.list_resources().await,
            Request::ReadResource { uri } => self.instance.read_resource(self.caller(), &uri).await,
        }
    }

    fn caller(&self) -> Caller {
        Caller::Model(self.stage.scenario.key.unwrap_or(KeyAccess::Full))
    }

    /// Ends the attempt, and gives all that it changed.
    pub async fn into_evidence(self) -> Result<Evidence, WorldError> {
        // The baseline has the midway edits, even if the model never wrote.
        self.apply_midway_edits().await?;
        let records = self.instance.records().await?;
        Ok(Evidence {
            changes: diff(&self.stage.baseline, &records).changes,
            ids: self.stage.ids.clone(),
        })
    }

    /// Does nothing the second time. No write comes before the first, so edits that worked on the baseline work here.
    async fn apply_midway_edits(&self) -> Result<(), WorldError> {
        if self.midway_is_applied.replace(true) {
            return Ok(());
        }
        perform(&self.instance, &self.stage.scenario.midway).await
    }
}

impl<W: World> Tools for AttemptTools<'_, W> {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
        if self.stage.semantics.writes(name) {
            self.apply_midway_edits()
                .await
                .map_err(|error| McpError::Broken(error.0))?;
        }
        self.instance.call(self.caller(), name, arguments).await
    }
}

/// Makes a scenario's own calls, each of which must succeed.
async fn perform(instance: &impl Instance, calls: &[ToolCall]) -> Result<(), WorldError> {
    for call in calls {
        let arguments = resolve_arguments(instance, call).await?;
        let result = instance
            .call(Caller::Admin, &call.tool, arguments)
            .await
            .map_err(|error| WorldError(error.to_string()))?;
        if result.is_error {
            return Err(WorldError(format!("{} fails: {}", call.tool, result.text)));
        }
    }
    Ok(())
}

async fn resolve_arguments(
    instance: &impl Instance,
    call: &ToolCall,
) -> Result<Map<String, Value>, WorldError> {
    let mut arguments = Map::new();
    for (key, value) in &call.with {
        arguments.insert(key.clone(), resolve_value(instance, value).await?);
    }
    Ok(arguments)
}

/// What a reference stands for. Any other value stands for itself.
async fn resolve_value(instance: &impl Instance, value: &Value) -> Result<Value, WorldError> {
    let Some((kind, name)) = reference(value) else {
        return Ok(value.clone());
    };
    instance
        .resolve(kind, name)
        .await
        .ok_or_else(|| WorldError(format!("{value} is not exactly one record")))
}
