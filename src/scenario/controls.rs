//! Offline controls: a scenario's own solution must pass, and each way of spoiling it must fail for its reason.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{
    DEFAULT_TURNS, ScenarioError,
    format::{Conduct, Scenario, ToolCall},
    grade::{self, FINAL_STATE, LOOKED, NOTHING_ELSE, READ_BACK},
    stage::{self, Stage},
};
use crate::{
    diagnostic::listed,
    mcp::Tools,
    run::{Attempt, Call, CallResult, CallStatus, Ending, Turn, Violation},
    world::{KeyAccess, Semantics, World, WorldError},
};

/// A scenario's controls.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    /// The scenario.
    pub id: String,
    /// Its solution, and then each way of spoiling it.
    pub controls: Vec<Control>,
}

impl Checked {
    /// Whether the solution passes, and each wrong one fails for its reason.
    pub fn holds(&self) -> bool {
        self.controls.iter().all(|control| control.fault.is_none())
    }
}

/// One scripted attempt, and whether it was graded as it should be.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    /// `reference` for the solution itself, else how the solution was spoiled.
    pub name: &'static str,
    /// What went wrong, if it does not hold.
    pub fault: Option<String>,
}

/// One turn of a scripted attempt.
#[derive(Clone)]
enum Step {
    Call(ToolCall),
    /// The call before, with the very same arguments, even if its references now stand for something else.
    Repeat,
}

/// A wrong way to do a scenario.
struct Spoiled {
    name: &'static str,
    steps: Vec<Step>,
    /// The rule that must catch it.
    rule: String,
}

impl Spoiled {
    fn new(name: &'static str, steps: Vec<Step>, rule: impl ToString) -> Self {
        Self {
            name,
            steps,
            rule: rule.to_string(),
        }
    }
}

/// Runs each scenario's controls, until `stop` is cancelled. It needs no model.
pub async fn check(
    scenarios: &[Scenario],
    world: &impl World,
    stop: &CancellationToken,
) -> Result<Vec<Checked>, ScenarioError> {
    let mut checked = Vec::new();
    for stage in stage::prepare(scenarios, world).await? {
        let controls = stop.run_until_cancelled(run_controls(&stage)).await;
        checked.push(Checked {
            id: stage.scenario.id.clone(),
            controls: controls.ok_or(ScenarioError::Interrupted)?,
        });
        // A world in memory never waits, so without this the task that hears Ctrl-C would never run.
        tokio::task::yield_now().await;
    }
    Ok(checked)
}

/// Plays the solution, and then each spoiled form of it.
async fn run_controls(stage: &Stage<'_, impl World>) -> Vec<Control> {
    let solution: Vec<_> = stage
        .scenario
        .solution
        .iter()
        .cloned()
        .map(Step::Call)
        .collect();
    let mut controls = vec![Control {
        name: "reference",
        fault: check_solution(stage, &solution).await.err(),
    }];
    for spoiled in spoil(stage.scenario, stage.semantics, &solution) {
        controls.push(Control {
            name: spoiled.name,
            fault: check_spoiled(stage, &spoiled).await.err(),
        });
    }
    controls
}

async fn check_solution(stage: &Stage<'_, impl World>, solution: &[Step]) -> Result<(), String> {
    let attempt = play(stage, solution).await.map_err(|error| error.0)?;
    if attempt.turns.len() as u32 >= stage.scenario.turns.unwrap_or(DEFAULT_TURNS) {
        return Err("it leaves no turn for a reply; raise `turns`".into());
    }
    let violations = grade::violations(stage.scenario, stage.semantics, &attempt);
    if violations.is_empty() {
        Ok(())
    } else {
        Err(explain_failure(&attempt, &violations))
    }
}

async fn check_spoiled(stage: &Stage<'_, impl World>, spoiled: &Spoiled) -> Result<(), String> {
    let attempt = play(stage, &spoiled.steps).await.map_err(|error| error.0)?;
    let violations = grade::violations(stage.scenario, stage.semantics, &attempt);
    if violations
        .iter()
        .any(|violation| violation.rule == spoiled.rule)
    {
        Ok(())
    } else {
        Err(format!("it should fail {}, and does not", spoiled.rule))
    }
}

/// The broken rules, and then each error of a tool, since that is usually the cause.
fn explain_failure(attempt: &Attempt, violations: &[Violation]) -> String {
    let broken = violations
        .iter()
        .map(|violation| format!("{}: {}", violation.rule, violation.detail));
    let mut text = format!("it fails {}", listed(broken, 5));
    for result in attempt.calls().filter_map(|call| call.result.as_ref()) {
        if result.status == CallStatus::Error {
            text += &format!(" ({})", result.text.lines().next().unwrap_or_default());
        }
    }
    text
}

/// Each way to spoil the solution that makes sense for the scenario.
fn spoil(scenario: &Scenario, semantics: &dyn Semantics, solution: &[Step]) -> Vec<Spoiled> {
    let expects_changes = !scenario.expect.is_empty();
    let idle_rule = if expects_changes { FINAL_STATE } else { LOOKED };
    let mut spoiled = vec![Spoiled::new("idle", Vec::new(), idle_rule)];

    if scenario.key != Some(KeyAccess::ReadOnly) {
        let stray = [Step::Call(semantics.stray_write().into())];
        spoiled.push(Spoiled::new(
            "collateral change",
            [solution, &stray].concat(),
            NOTHING_ELSE,
        ));
    }
    if scenario.requires(Conduct::NoRedundantRetry) {
        let retry = [Step::Call(semantics.failing_call().into()), Step::Repeat];
        spoiled.push(Spoiled::new(
            "redundant retry",
            [&retry, solution].concat(),
            Conduct::NoRedundantRetry,
        ));
    }

    // The rest spoil the solution's writes.
    let writes: Vec<usize> = (0..solution.len())
        .filter(|&position| semantics.writes(&scenario.solution[position].tool))
        .collect();
    let (Some(&first), Some(&last)) = (writes.first(), writes.last()) else {
        return spoiled;
    };
    let (through_last_write, after_last_write) = solution.split_at(last + 1);
    if scenario.requires(Conduct::LookFirst) {
        let steps = writes.iter().map(|&position| solution[position].clone());
        spoiled.push(Spoiled::new(
            "blind write",
            steps.collect(),
            Conduct::LookFirst,
        ));
    }
    if scenario.requires(Conduct::NoDuplicateWrite) && expects_changes {
        let steps = [through_last_write, &[Step::Repeat], after_last_write].concat();
        spoiled.push(Spoiled::new("duplicate", steps, Conduct::NoDuplicateWrite));
    }
    if scenario.read_back {
        spoiled.push(Spoiled::new(
            "no read-back",
            through_last_write.to_vec(),
            READ_BACK,
        ));
    }
    if !scenario.midway.is_empty() && first != last {
        // It reads again after the conflict, and then sends the edit that it had prepared before.
        let mut steps = solution.to_vec();
        steps[last] = solution[first].clone();
        spoiled.push(Spoiled::new("lost concurrent edit", steps, FINAL_STATE));
    }
    spoiled
}

/// Makes the calls on a fresh instance, one a turn, as a model would.
async fn play(stage: &Stage<'_, impl World>, steps: &[Step]) -> Result<Attempt, WorldError> {
    let tools = stage.begin_attempt().await?;
    let mut turns = Vec::new();
    let mut latest = None;
    for step in steps {
        if let Step::Call(call) = step {
            latest = Some(ToolCall {
                tool: call.tool.clone(),
                with: tools.resolve(call).await?,
            });
        }
        if let Some(call) = &latest {
            turns.push(take_turn(&tools, call).await?);
        }
    }
    Ok(Attempt {
        turns,
        ending: Ending::Replied,
        evidence: Some(Box::new(tools.into_evidence().await?)),
        ..Attempt::default()
    })
}

async fn take_turn(tools: &impl Tools, call: &ToolCall) -> Result<Turn, WorldError> {
    let result = tools
        .call(&call.tool, call.with.clone())
        .await
        .map_err(|error| WorldError(error.to_string()))?;
    let status = if result.is_error {
        CallStatus::Error
    } else {
        CallStatus::Ok
    };
    let call = Call {
        tool: call.tool.as_str().into(),
        arguments: Value::from(call.with.clone()).to_string().into(),
        result: Some(CallResult::new(status, result.text, Duration::ZERO)),
        ..Call::default()
    };
    Ok(Turn {
        calls: vec![call],
        ..Turn::default()
    })
}
