//! A [`Proof`] for people: the answers, then each difference.

use std::collections::BTreeSet;

use crate::{
    diagnostic::{counted, listed},
    seed::{Drift, LiveAnswer, Proof},
    table::table,
};

/// Above this many questions only the wrong answers are listed; `--json` has all.
const MOST_ANSWERS: usize = 40;
const MOST_DIFFERENCES: usize = 100;

pub(super) fn answers(proof: &Proof) -> String {
    let shows_all = proof.answers.len() <= MOST_ANSWERS;
    table(
        proof
            .answers
            .iter()
            .filter(|answer| shows_all || !answer.agrees())
            .map(row),
    )
}

fn row(answer: &LiveAnswer) -> [String; 3] {
    let mark = if answer.agrees() { "✓" } else { "✗" };
    let objection = match (&answer.found, &answer.problem) {
        _ if answer.agrees() => String::new(),
        _ if answer.needs_structured_content => {
            "but only from structuredContent, which a model usually does not see".into()
        }
        (Some(found), _) => format!("but the server gives {found:?}"),
        (None, problem) => format!(
            "but on the server {}",
            problem.as_deref().unwrap_or_default()
        ),
    };
    [
        format!("{mark} {}", answer.id),
        answer.expected.clone(),
        objection,
    ]
}

/// Each remark and each unknown field once, however many readings met it.
pub(super) fn warnings(proofs: &[&Proof]) -> String {
    let remarks: BTreeSet<_> = proofs.iter().flat_map(|proof| &proof.remarks).collect();
    let mut text: String = remarks
        .iter()
        .map(|remark| format!("warning: {remark}\n"))
        .collect();
    let unknown_fields: BTreeSet<_> = proofs
        .iter()
        .flat_map(|proof| &proof.unknown_fields)
        .collect();
    if !unknown_fields.is_empty() {
        text += &format!(
            "warning: the server has fields that this release does not know, so the fixture is not compared with them: {}\n",
            listed(unknown_fields, MOST_DIFFERENCES)
        );
    }
    text
}

pub(super) fn verdict(proof: &Proof, route: &str) -> String {
    let agreeing = proof
        .answers
        .iter()
        .filter(|answer| answer.agrees())
        .count();
    let answers = format!("{agreeing} of {} answers agree", proof.answers.len());
    if proof.holds() {
        return format!("✓ {route}: every record matches the fixture, and {answers}.\n");
    }
    let mut text = format!(
        "✗ {route}: {} from the fixture, and {answers}.\n",
        counted(proof.drift.len(), "difference")
    );
    text += &differences(&proof.drift, MOST_DIFFERENCES);
    text
}

/// The first few, each with the answers that it changes.
pub(super) fn differences(all: &[Drift], most: usize) -> String {
    let mut text = String::new();
    for drift in all.iter().take(most) {
        text += &format!("  {}\n", drift.change.as_drift());
        if !drift.questions.is_empty() {
            text += &format!(
                "    changes the answer to {}\n",
                listed(&drift.questions, 10)
            );
        }
    }
    if all.len() > most {
        text += &format!("  … and {} more, which --json lists\n", all.len() - most);
    }
    text
}
