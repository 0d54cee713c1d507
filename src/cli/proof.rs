//! A [`Proof`] for people: the answers, then each difference.

use crate::{
    diagnostic::{counted, listed},
    seed::{LiveAnswer, Proof},
    table::table,
};

/// Above this many questions only the wrong answers are listed; `--json` has all.
const MOST_ANSWERS: usize = 40;
const MOST_DIFFERENCES: usize = 100;

pub(super) fn answers(proof: &Proof) -> String {
    let row = |answer: &LiveAnswer| {
        let found = match (&answer.found, &answer.problem) {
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
            format!("{} {}", if answer.agrees() { "✓" } else { "✗" }, answer.id),
            answer.expected.clone(),
            found,
        ]
    };
    table(
        proof
            .answers
            .iter()
            .filter(|answer| proof.answers.len() <= MOST_ANSWERS || !answer.agrees())
            .map(row),
    )
}

pub(super) fn verdict(proof: &Proof, route: &str) -> String {
    let agreeing = proof
        .answers
        .iter()
        .filter(|answer| answer.agrees())
        .count();
    let answers = format!("{agreeing} of {} answers agree", proof.answers.len());
    let mut text: String = proof
        .remarks
        .iter()
        .map(|remark| format!("warning: {remark}\n"))
        .collect();
    if proof.holds() {
        return text + &format!("✓ {route}: every record matches the fixture, and {answers}.\n");
    }
    text += &format!(
        "✗ {route}: {} from the fixture, and {answers}.\n",
        counted(proof.drift.len(), "difference")
    );
    for drift in proof.drift.iter().take(MOST_DIFFERENCES) {
        text += &format!("  {}\n", drift.difference);
        if !drift.questions.is_empty() {
            text += &format!(
                "    changes the answer to {}\n",
                listed(&drift.questions, 10)
            );
        }
    }
    if proof.drift.len() > MOST_DIFFERENCES {
        text += &format!(
            "  … and {} more, which --json lists\n",
            proof.drift.len() - MOST_DIFFERENCES
        );
    }
    text
}
