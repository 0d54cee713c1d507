//! A task's attempts in full: as JSON for the page, the app and `--format json`, and as lines for the rest.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Judged, Row};
use crate::{
    diagnostic::shortened,
    run::{Call, CallStatus, Judgement},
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
        "id": task.id, "topic": task.topic, "prompt": task.prompt, "expected": task.expected,
        "status": row.status(), "passed": row.passed(), "samples": row.samples(), "derivation": task.derivation, "attempts": attempts,
    })
}

pub(crate) fn attempt_json(
    judged: &Judged,
    with_transcript: bool,
    result_text: &mut dyn FnMut(&Arc<str>) -> Value,
) -> Value {
    let attempt = judged.attempt;
    let mut shown = json!({
        "trial": attempt.trial + 1, "status": judged.status, "given": judged.given(), "reasons": judged.reasons,
        "feedback": attempt.tagged("feedback"), "turns": attempt.turns.len(), "usage": attempt.usage(), "millis": attempt.millis,
    });
    if attempt.evidence.is_some() {
        (shown["changes"], shown["judge"]) = (json!(changes(judged)), json!(scores(judged)));
    }
    if with_transcript {
        let mut call_json = |call: &Call| match &call.result {
            Some(result) => {
                json!({ "tool": call.tool, "arguments": call.arguments, "status": result.status, "bytes": result.bytes, "micros": result.micros, "result": result_text(&result.text) })
            }
            None => json!({ "tool": call.tool, "arguments": call.arguments, "status": "not-run" }),
        };
        shown["transcript"] = attempt
            .turns
            .iter()
            .map(
                |turn| json!({ "text": turn.text, "calls": turn.calls.iter().map(&mut call_json).collect::<Vec<_>>() }),
            )
            .collect();
    }
    shown
}

/// What a scenario's attempt changed, a line each.
pub(super) fn changes(judged: &Judged) -> Vec<String> {
    judged
        .attempt
        .evidence
        .iter()
        .flat_map(|evidence| &evidence.changes)
        .map(|change| change.as_edit())
        .collect()
}

/// The judge's scores, a line each.
pub(super) fn scores(judged: &Judged) -> Vec<String> {
    match judged
        .attempt
        .grade
        .as_ref()
        .and_then(|grade| grade.judgement.as_ref())
    {
        Some(Judgement::Scored(judge, scores)) => scores
            .iter()
            .map(|it| {
                format!(
                    "{} {} of 5 ({judge}): {}",
                    it.criterion, it.score, it.reason
                )
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// The calls in order, a line each.
pub(super) fn calls(judged: &Judged) -> Vec<String> {
    let line = |call: &Call| {
        let outcome = match &call.result {
            None => "not run".into(),
            Some(result) if result.status == CallStatus::Ok => format!("{} bytes", result.bytes),
            Some(result) => format!(
                "failed: {}",
                shortened(result.text.lines().next().unwrap_or_default(), 160)
            ),
        };
        format!(
            "{} {} → {outcome}",
            call.tool,
            shortened(&call.arguments, 240)
        )
    };
    judged.attempt.calls().map(line).collect()
}

/// All that explains an attempt, as labelled groups of lines. Empty groups are left out.
pub(super) fn explanation(row: &Row, judged: &Judged) -> Vec<(&'static str, Vec<String>)> {
    let attempt = judged.attempt;
    let one = |text: Option<&str>| {
        text.filter(|text| !text.is_empty())
            .map(|text| shortened(text, 2_000))
            .into_iter()
            .collect()
    };
    let groups = [
        ("Why", judged.reasons.clone()),
        (
            "Derivation",
            row.task
                .derivation
                .iter()
                .map(|hop| format!("{} → {}", hop.step, hop.result))
                .collect(),
        ),
        ("Calls", calls(judged)),
        ("Changes", changes(judged)),
        (
            "Reply",
            one(attempt.tagged("summary").or(Some(attempt.reply()))),
        ),
        ("Judge", scores(judged)),
        ("Feedback", one(attempt.tagged("feedback"))),
    ];
    groups
        .into_iter()
        .filter(|(_, lines)| !lines.is_empty())
        .collect()
}
