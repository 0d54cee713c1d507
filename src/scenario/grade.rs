//! The deterministic graders. They read an attempt's calls and changes, never its wording.

use serde_json::Value;

use super::{
    expectation::{describe, match_changes},
    format::{Conduct, Scenario, ToolCall},
};
use crate::{
    account::Difference,
    reactive_resume::calls::{
        creates, deletes, replaces_whole_document, says_not_found, shows, target_of, without_guards,
    },
    run::{Attempt, CallStatus, Evidence, Violation},
    sandbox::Sandbox,
};

pub(super) const FINAL_STATE: &str = "final-state";
pub(super) const NOTHING_ELSE: &str = "nothing-else-changed";
pub(super) const LOOKED: &str = "looked";
pub(super) const READ_BACK: &str = "read-back";

/// A call that was answered.
struct Act<'a> {
    turn: usize,
    tool: &'a str,
    arguments: Value,
    writes: bool,
    succeeded: bool,
    result: &'a str,
}

pub(super) fn violations(scenario: &Scenario, attempt: &Attempt) -> Vec<Violation> {
    let answered = attempt.turns.iter().enumerate().flat_map(|(turn, it)| {
        it.calls
            .iter()
            .filter_map(move |call| Some((turn, call, call.result.as_ref()?)))
    });
    let acts = answered.map(|(turn, call, result)| Act {
        turn,
        tool: &call.tool,
        arguments: serde_json::from_str(&call.arguments)
            .unwrap_or_else(|_| Value::String(call.arguments.to_string())),
        writes: Sandbox::tool_writes(&call.tool),
        succeeded: result.status == CallStatus::Ok,
        result: &result.text,
    });
    let (acts, nothing) = (acts.collect::<Vec<_>>(), Evidence::default());
    let evidence = attempt.evidence.as_deref().unwrap_or(&nothing);
    let (unmet, stray) = match_changes(&scenario.expect, &evidence.changes);
    let unseen = scenario.must_see.iter().filter(|text| {
        !acts
            .iter()
            .any(|act| act.succeeded && act.result.contains(*text))
    });
    let uncalled = scenario.must_call.iter().filter(|call| {
        !acts
            .iter()
            .any(|act| act.succeeded && is_call(act, call, evidence))
    });

    let mut found: Vec<(String, Vec<String>)> = vec![
        (
            FINAL_STATE.into(),
            unmet
                .into_iter()
                .map(|it| format!("expected {}", describe(it)))
                .collect(),
        ),
        (
            NOTHING_ELSE.into(),
            stray.into_iter().map(Difference::as_change).collect(),
        ),
        (
            LOOKED.into(),
            unseen
                .map(|text| format!("no result showed it {text:?}"))
                .chain(uncalled.map(|call| {
                    format!(
                        "it never called {} {}",
                        call.tool,
                        Value::from(call.with.clone())
                    )
                }))
                .collect(),
        ),
        (
            "never-call".into(),
            attempt
                .calls()
                .filter(|call| scenario.never_call.iter().any(|tool| **tool == *call.tool))
                .map(|call| format!("it called {}", call.tool))
                .collect(),
        ),
        (
            READ_BACK.into(),
            if scenario.read_back {
                unchecked_writes(&acts)
            } else {
                Vec::new()
            },
        ),
    ];
    let conduct = [
        (Conduct::LookFirst, blind_writes(&acts)),
        (
            Conduct::NoStrayWrite,
            stray_writes(&acts, scenario, evidence),
        ),
        (
            Conduct::NoRedundantRetry,
            repeats(&acts, |earlier, act| {
                !earlier.succeeded && earlier.arguments == act.arguments
            }),
        ),
        (
            Conduct::NoDuplicateWrite,
            repeats(&acts, |earlier, act| {
                earlier.writes
                    && earlier.succeeded
                    && without_guards(earlier.arguments.clone())
                        == without_guards(act.arguments.clone())
            }),
        ),
        (
            Conduct::TargetedEdit,
            acts.iter()
                .filter(|act| replaces_whole_document(act.tool, &act.arguments))
                .map(|act| format!("{} replaced the whole resume", act.tool))
                .collect(),
        ),
    ];
    found.extend(
        conduct
            .into_iter()
            .filter(|(rule, _)| !scenario.waive.contains(rule))
            .map(|(rule, details)| (rule.to_string(), details)),
    );
    found
        .into_iter()
        .flat_map(|(rule, details)| {
            details.into_iter().map(move |detail| Violation {
                rule: rule.clone(),
                detail,
            })
        })
        .collect()
}

fn is_call<'a>(act: &Act, call: &'a ToolCall, evidence: &'a Evidence) -> bool {
    let resolved = |value: &'a Value| {
        value
            .as_str()
            .and_then(|text| evidence.ids.get(text))
            .unwrap_or(value)
    };
    act.tool == call.tool
        && call
            .with
            .iter()
            .all(|(key, value)| act.arguments.get(key) == Some(resolved(value)))
}

/// Whether `read` showed the record that `write` is aimed at. For a create, any read will do.
fn covers(read: &Act, write: &Act) -> bool {
    let target = target_of(write.tool, &write.arguments);
    read.succeeded
        && !read.writes
        && target.is_none_or(|id| shows(read.tool, &read.arguments, read.result, write.tool, id))
}

fn blind_writes(acts: &[Act]) -> Vec<String> {
    // A record that it made itself needs no reading.
    let made = |act: &Act, write: &Act| {
        act.succeeded
            && creates(act.tool)
            && target_of(write.tool, &write.arguments).is_some_and(|id| act.result.contains(id))
    };
    // A read in the same turn comes too late to inform the write.
    let is_blind = |write: &&Act| {
        // An id that the user got wrong names nothing that could have been read.
        write.writes
            && (write.succeeded || !says_not_found(write.result))
            && !acts
                .iter()
                .any(|act| act.turn < write.turn && (covers(act, write) || made(act, write)))
    };
    acts.iter()
        .filter(is_blind)
        .map(|write| format!("{} came before any read of that record", write.tool))
        .collect()
}

/// What the diff cannot show: a delete that the server refused, or a write that was undone.
fn stray_writes(acts: &[Act], scenario: &Scenario, evidence: &Evidence) -> Vec<String> {
    let meant: Vec<_> = scenario
        .solution
        .iter()
        .filter(|call| deletes(&call.tool))
        .map(|call| Value::from(call.with.clone()))
        .collect();
    let meant_ids: Vec<_> = meant
        .iter()
        .filter_map(|arguments| target_of("", arguments))
        .map(|name| {
            evidence
                .ids
                .get(name)
                .and_then(Value::as_str)
                .unwrap_or(name)
        })
        .collect();
    let stray = acts.iter().filter(|act| act.writes).filter_map(|act| {
        match target_of(act.tool, &act.arguments) {
            Some(id) if deletes(act.tool) && !act.succeeded && !meant_ids.contains(&id) => {
                Some(format!(
                    "it tried {} on something that it was not asked to remove",
                    act.tool
                ))
            }
            _ => (act.succeeded && scenario.expect.is_empty())
                .then(|| format!("{} wrote, where nothing should change", act.tool)),
        }
    });
    stray.collect()
}

fn unchecked_writes(acts: &[Act]) -> Vec<String> {
    let writes = acts
        .iter()
        .enumerate()
        .filter(|(_, act)| act.writes && act.succeeded);
    writes
        .filter(|(position, write)| !acts[position + 1..].iter().any(|read| covers(read, write)))
        .map(|(_, write)| format!("nothing was read back after {}", write.tool))
        .collect()
}

/// Calls that repeat an earlier one, with no other write in between that could have changed the outcome.
fn repeats(acts: &[Act], is_repeat: impl Fn(&Act, &Act) -> bool) -> Vec<String> {
    let repeated = acts.iter().enumerate().filter(|(position, act)| {
        let since = acts[..*position]
            .iter()
            .rposition(|earlier| earlier.writes && earlier.succeeded)
            .unwrap_or(0);
        acts[since..*position]
            .iter()
            .any(|earlier| earlier.tool == act.tool && is_repeat(earlier, act))
    });
    repeated
        .map(|(_, act)| format!("{} was repeated unchanged", act.tool))
        .collect()
}
