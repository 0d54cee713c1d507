//! A task's attempts in full: as JSON for the page, the app and `--format json`, and as lines for the rest.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Judged, Row};
use crate::{
    diagnostic::{counted, shortened},
    run::{Call, CallResult, CallStatus, Judgement},
};

/// `result_text` decides how a tool result appears, since results can be far larger than all else.
pub(crate) fn task_json(
    row: &Row,
    with_transcripts: bool,
    result_text: &mut dyn FnMut(&Arc<str>) -> Value,
) -> Value {
    let attempts: Vec<_> = row
        .attempts
        .iter()
        .map(|judged| attempt_json(judged, with_transcripts, result_text))
        .collect();
    let task = row.task;
    json!({
        "id": task.id,
        "topic": task.topic,
        "prompt": task.prompt,
        "expected": task.expected,
        "status": row.status(),
        "passed": row.passed(),
        "samples": row.samples(),
        "derivation": task.derivation,
        "attempts": attempts,
    })
}

pub(crate) fn attempt_json(
    judged: &Judged,
    with_transcript: bool,
    result_text: &mut dyn FnMut(&Arc<str>) -> Value,
) -> Value {
    let attempt = judged.attempt;
    let mut shown = json!({
        "trial": attempt.trial + 1,
        "status": judged.status,
        "given": judged.given(),
        "reasons": judged.reasons,
        "feedback": attempt.tagged("feedback"),
        "turns": attempt.turns.len(),
        "usage": attempt.usage(),
        "millis": attempt.millis,
    });
    // Only a scenario's attempt has evidence.
    if attempt.evidence.is_some() {
        shown["changes"] = json!(changes(judged));
        shown["judge"] = json!(scores(judged));
    }
    if with_transcript {
        let mut turns = Vec::new();
        for turn in &attempt.turns {
            let calls: Vec<_> = turn
                .calls
                .iter()
                .map(|call| call_json(call, result_text))
                .collect();
            turns.push(json!({ "text": turn.text, "calls": calls }));
        }
        shown["transcript"] = Value::Array(turns);
    }
    shown
}

fn call_json(call: &Call, result_text: &mut dyn FnMut(&Arc<str>) -> Value) -> Value {
    let Some(result) = &call.result else {
        return json!({ "tool": call.tool, "arguments": call.arguments, "status": "not-run" });
    };
    let mut shown = json!({
        "tool": call.tool,
        "arguments": call.arguments,
        "status": result.status,
        "bytes": result.bytes,
        "micros": result.micros,
        "result": result_text(&result.text),
    });
    let remarks = remarks(result);
    if !remarks.is_empty() {
        shown["remarks"] = json!(remarks);
    }
    shown
}

/// What a result's text does not show.
fn remarks(result: &CallResult) -> Vec<String> {
    let mut remarks = Vec::new();
    if result.images > 0 {
        remarks.push(format!("with {}", counted(result.images as usize, "image")));
    }
    if result.is_redacted {
        remarks.push("a secret was cut out of it".into());
    }
    // The text of an error may say it all.
    if let Some(fault) = &result.fault
        && !result.text.contains(&fault.detail)
    {
        remarks.push(format!("{}: {}", fault.kind, shortened(&fault.detail, 300)));
    }
    remarks
}

/// What a scenario's attempt changed, a line each.
pub(super) fn changes(judged: &Judged) -> Vec<String> {
    let Some(evidence) = &judged.attempt.evidence else {
        return Vec::new();
    };
    evidence
        .changes
        .iter()
        .map(|change| change.as_edit())
        .collect()
}

/// The judge's scores, a line each.
pub(super) fn scores(judged: &Judged) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(grade) = &judged.attempt.grade
        && let Some(Judgement::Scored(judge, scores)) = &grade.judgement
    {
        for score in scores {
            lines.push(format!(
                "{} {} of 5 ({judge}): {}",
                score.criterion, score.score, score.reason
            ));
        }
    }
    lines
}

/// The calls in order, a line each.
pub(super) fn calls(judged: &Judged) -> Vec<String> {
    judged.attempt.calls().map(call_line).collect()
}

fn call_line(call: &Call) -> String {
    let outcome = match &call.result {
        None => "not run".into(),
        Some(result) if result.status == CallStatus::Ok => format!("{} bytes", result.bytes),
        Some(result) => {
            let first_line = result.text.lines().next().unwrap_or_default();
            format!("failed: {}", shortened(first_line, 160))
        }
    };
    let arguments = shortened(&call.arguments, 240);
    let mut line = format!("{} {arguments} → {outcome}", call.tool);
    for remark in call.result.iter().flat_map(remarks) {
        line += &format!("; {remark}");
    }
    line
}

/// All that explains an attempt, as labelled groups of lines. Empty groups are left out.
pub(super) fn explanation(row: &Row, judged: &Judged) -> Vec<(&'static str, Vec<String>)> {
    let attempt = judged.attempt;
    let reply = attempt.tagged("summary").unwrap_or(attempt.reply());
    let feedback = attempt.tagged("feedback").unwrap_or_default();
    let mut groups = vec![
        ("Why", judged.reasons.clone()),
        ("Derivation", derivation(row)),
        ("Calls", calls(judged)),
        ("Changes", changes(judged)),
        ("Reply", excerpt(reply)),
        ("Judge", scores(judged)),
        ("Feedback", excerpt(feedback)),
    ];
    groups.retain(|(_, lines)| !lines.is_empty());
    groups
}

/// The hops that lead to the expected answer, a line each.
fn derivation(row: &Row) -> Vec<String> {
    let hops = &row.task.derivation;
    hops.iter()
        .map(|hop| format!("{} → {}", hop.step, hop.result))
        .collect()
}

/// The start of a text as a group of one line, or an empty group if there is no text.
fn excerpt(text: &str) -> Vec<String> {
    if text.is_empty() {
        Vec::new()
    } else {
        vec![shortened(text, 2_000)]
    }
}
