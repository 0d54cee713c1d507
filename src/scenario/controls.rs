//! Offline controls: a scenario's own solution must pass, and each way of spoiling it must fail for its reason.

use serde::Serialize;
use serde_json::Value;

use super::{
    format::{Conduct, KeyAccess, ToolCall},
    grade::{self, FINAL_STATE, LOOKED, NOTHING_ELSE, READ_BACK},
    stage::Stage,
};
use crate::{
    diagnostic::listed,
    mcp::Tools,
    reactive_resume::calls,
    run::{Attempt, Call, CallResult, CallStatus, Ending, Turn},
    sandbox::Sandbox,
};

/// One scripted attempt, and whether it was graded as it should be.
#[derive(Debug, Serialize)]
pub(crate) struct Control {
    pub name: &'static str,
    /// What went wrong, if it does not hold.
    pub fault: Option<String>,
}

#[derive(Clone)]
enum Move {
    Call(ToolCall),
    /// The call before, with the very same arguments.
    Again,
}

pub(crate) async fn run(stage: &Stage<'_>) -> Vec<Control> {
    let mut controls = Vec::new();
    for (name, script, rule) in scripts(stage) {
        let fault = match (play(stage, &script).await, rule) {
            (Err(cause), _) => Some(cause),
            (Ok(attempt), None)
                if attempt.turns.len() as u32
                    >= stage.scenario.turns.unwrap_or(super::DEFAULT_TURNS) =>
            {
                Some("it leaves no turn for a reply; raise `turns`".into())
            }
            (Ok(attempt), rule) => match (grade::violations(stage.scenario, &attempt), rule) {
                (broken, None) => (!broken.is_empty()).then(|| {
                    let refusals = attempt
                        .calls()
                        .filter_map(|call| call.result.as_ref())
                        .filter(|it| it.status == CallStatus::Error)
                        .map(|it| format!(" ({})", it.text.lines().next().unwrap_or_default()));
                    format!(
                        "it fails {}{}",
                        listed(
                            broken
                                .iter()
                                .map(|it| format!("{}: {}", it.rule, it.detail)),
                            5
                        ),
                        refusals.collect::<String>()
                    )
                }),
                (broken, Some(rule)) => broken
                    .iter()
                    .all(|it| it.rule != rule)
                    .then(|| format!("it should fail {rule}, and does not")),
            },
        };
        controls.push(Control { name, fault });
    }
    controls
}

/// Each script that makes sense for the scenario, with the rule that it must break.
fn scripts(stage: &Stage) -> Vec<(&'static str, Vec<Move>, Option<String>)> {
    let scenario = stage.scenario;
    let solution: Vec<_> = scenario.solution.iter().cloned().map(Move::Call).collect();
    let writes: Vec<_> = (0..solution.len())
        .filter(|position| Sandbox::tool_writes(&scenario.solution[*position].tool))
        .collect();
    let unless_waived = |rule: Conduct| (!scenario.waive.contains(&rule)).then(|| rule.to_string());
    let mut scripts = vec![("reference", solution.clone(), None)];
    let mut add = |name, script: Vec<Move>, rule: Option<String>| {
        scripts.extend(rule.map(|rule| (name, script, Some(rule))))
    };

    add(
        "idle",
        Vec::new(),
        Some(
            if scenario.expect.is_empty() {
                LOOKED
            } else {
                FINAL_STATE
            }
            .into(),
        ),
    );
    let stray = [Move::Call(ToolCall::new(calls::stray_write()))];
    add(
        "collateral change",
        [&solution[..], &stray].concat(),
        (scenario.key != Some(KeyAccess::ReadOnly)).then(|| NOTHING_ELSE.into()),
    );
    add(
        "redundant retry",
        [
            &[
                Move::Call(ToolCall::new(calls::failing_call())),
                Move::Again,
            ][..],
            &solution,
        ]
        .concat(),
        unless_waived(Conduct::NoRedundantRetry),
    );
    if let (Some(&first), Some(&last)) = (writes.first(), writes.last()) {
        add(
            "blind write",
            writes
                .iter()
                .map(|position| solution[*position].clone())
                .collect(),
            unless_waived(Conduct::LookFirst),
        );
        add(
            "duplicate",
            [&solution[..=last], &[Move::Again], &solution[last + 1..]].concat(),
            unless_waived(Conduct::NoDuplicateWrite).filter(|_| !scenario.expect.is_empty()),
        );
        add(
            "no read-back",
            solution[..=last].to_vec(),
            scenario.read_back.then(|| READ_BACK.into()),
        );
        // It reads again after the conflict, and then sends the edit that it had prepared before.
        let stale = [
            &solution[..last],
            &solution[first..=first],
            &solution[last + 1..],
        ]
        .concat();
        add(
            "lost concurrent edit",
            stale,
            (!scenario.midway.is_empty() && first != last).then(|| FINAL_STATE.into()),
        );
    }
    scripts
}

async fn play(stage: &Stage<'_>, script: &[Move]) -> Result<Attempt, String> {
    let (world, mut turns, mut last) = (stage.enter(), Vec::new(), None);
    for step in script {
        if let Move::Call(call) = step {
            last = Some((call.tool.as_str(), world.resolve(call).await?));
        }
        let Some((tool, arguments)) = last.clone() else {
            continue;
        };
        let result = world
            .call(tool, arguments.clone())
            .await
            .map_err(|error| error.to_string())?;
        let result = CallResult {
            status: if result.is_error {
                CallStatus::Error
            } else {
                CallStatus::Ok
            },
            bytes: result.text.len() as u32,
            text: result.text.into(),
            micros: 0,
        };
        turns.push(Turn {
            calls: vec![Call {
                tool: tool.into(),
                arguments: Value::from(arguments).to_string().into(),
                result: Some(result),
                ..Call::default()
            }],
            ..Turn::default()
        });
    }
    Ok(Attempt {
        turns,
        ending: Ending::Replied,
        evidence: Some(Box::new(world.leave().await?)),
        ..Attempt::default()
    })
}
