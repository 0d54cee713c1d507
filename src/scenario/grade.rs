//! The deterministic graders. They read an attempt's calls and changes, never its wording.

use serde_json::Value;

use super::{
    conduct::{AnsweredCall, Transcript},
    expectation::{Matching, match_changes},
    format::{Conduct, Scenario, ToolCall},
};
use crate::{
    run::{Attempt, Evidence, Violation},
    world::{Semantics, ToolUse},
};

pub(super) const FINAL_STATE: &str = "final-state";
pub(super) const NOTHING_ELSE: &str = "nothing-else-changed";
pub(super) const LOOKED: &str = "looked";
pub(super) const READ_BACK: &str = "read-back";
const NEVER_CALL: &str = "never-call";

/// In the order of a report.
const CONDUCT: [Conduct; 5] = [
    Conduct::LookFirst,
    Conduct::NoStrayWrite,
    Conduct::NoRedundantRetry,
    Conduct::NoDuplicateWrite,
    Conduct::TargetedEdit,
];

/// Every rule that the attempt broke.
pub(super) fn violations(
    scenario: &Scenario,
    semantics: &dyn Semantics,
    attempt: &Attempt,
) -> Vec<Violation> {
    let no_evidence = Evidence::default();
    let evidence = attempt.evidence.as_deref().unwrap_or(&no_evidence);
    let transcript = Transcript::new(attempt, semantics);
    let mut found = Vec::new();

    let Matching { unmet, unexpected } = match_changes(&scenario.expected, &evidence.changes);
    for expectation in unmet {
        found.push(violation(FINAL_STATE, format!("expected {expectation}")));
    }
    for change in unexpected {
        if !semantics.is_side_effect(change, &evidence.changes) {
            found.push(violation(NOTHING_ELSE, change.as_edit()));
        }
    }
    for detail in missed_looks(scenario, &transcript, evidence) {
        found.push(violation(LOOKED, detail));
    }
    // Trying is enough to break this rule, so calls that got no answer count too.
    for call in attempt.calls() {
        if scenario.never_call.iter().any(|tool| **tool == *call.tool) {
            found.push(violation(NEVER_CALL, format!("it called {}", call.tool)));
        }
    }
    if scenario.read_back {
        for detail in transcript.unchecked_writes() {
            found.push(violation(READ_BACK, detail));
        }
    }
    for rule in CONDUCT {
        if !scenario.requires(rule) {
            continue;
        }
        let details = match rule {
            Conduct::LookFirst => transcript.blind_writes(),
            Conduct::NoStrayWrite => {
                let may_delete = ids_to_delete(scenario, semantics, evidence);
                transcript.stray_writes(&may_delete, !scenario.expect.is_empty())
            }
            Conduct::NoRedundantRetry => transcript.redundant_retries(),
            Conduct::NoDuplicateWrite => transcript.duplicate_writes(),
            Conduct::TargetedEdit => transcript.whole_replacements(),
        };
        for detail in details {
            found.push(violation(&rule.to_string(), detail));
        }
    }
    found
}

fn violation(rule: &str, detail: String) -> Violation {
    Violation {
        rule: rule.to_owned(),
        detail,
    }
}

/// Each `must_see` and `must_call` that no successful call met.
fn missed_looks(scenario: &Scenario, transcript: &Transcript, evidence: &Evidence) -> Vec<String> {
    let mut missed = Vec::new();
    for text in &scenario.must_see {
        if !transcript
            .successes()
            .any(|call| call.result.contains(text))
        {
            missed.push(format!("no result showed it {text:?}"));
        }
    }
    for required in &scenario.must_call {
        if !transcript
            .successes()
            .any(|call| is_required_call(call, required, evidence))
        {
            let arguments = Value::from(required.with.clone());
            missed.push(format!("it never called {} {arguments}", required.tool));
        }
    }
    missed
}

fn is_required_call(call: &AnsweredCall, required: &ToolCall, evidence: &Evidence) -> bool {
    call.tool == required.tool
        && required
            .with
            .iter()
            .all(|(key, value)| call.arguments.get(key) == Some(resolved(value, evidence)))
}

/// What a reference stood for in this attempt. Any other value stands for itself.
fn resolved<'a>(value: &'a Value, evidence: &'a Evidence) -> &'a Value {
    value
        .as_str()
        .and_then(|text| evidence.ids.get(text))
        .unwrap_or(value)
}

/// The ids of the records that the scenario's solution deletes, or deletes from.
fn ids_to_delete(
    scenario: &Scenario,
    semantics: &dyn Semantics,
    evidence: &Evidence,
) -> Vec<String> {
    let mut ids = Vec::new();
    for call in &scenario.solution {
        if !semantics.deletes(&call.tool) {
            continue;
        }
        let mut arguments = call.with.clone();
        for value in arguments.values_mut() {
            *value = resolved(value, evidence).clone();
        }
        let call = ToolUse {
            tool: &call.tool,
            arguments: &arguments.into(),
        };
        ids.extend(semantics.target(call).map(str::to_owned));
    }
    ids
}
