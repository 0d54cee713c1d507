//! `audit`

use serde_json::json;

use super::{Exit, Failure, Global, Outcome, suite};
use crate::{
    diagnostic::{counted, listed},
    question::{Audit, Difficulty, Finding, Shortcut, Solver},
    table::table,
};

/// Rate the questions: hops, cost, need for history, and what shortcuts score
#[derive(clap::Args)]
#[command(after_help = "Example:\n  resume-eval audit --suite big --strict")]
pub(super) struct Args {
    /// Exit with 1 if any question, or the suite as a whole, is weak
    #[arg(long)]
    strict: bool,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    let audit = Audit::new(
        &suite.questions,
        &suite.answers,
        &Solver::new(suite.account()),
    );
    let sections = [
        suite::heading(&suite),
        questions(&audit),
        shortcuts(&audit),
        topics(&audit),
        verdict(&audit, args.strict),
    ];
    let mut facts = json!(audit);
    (facts["suite"], facts["strong"]) =
        (json!(suite.location.to_string()), json!(audit.is_strong()));
    Ok(Outcome::new(
        Exit::unless(audit.is_strong() || !args.strict),
        sections.join("\n"),
        facts,
    ))
}

fn questions(audit: &Audit) -> String {
    let header = [
        "Question",
        "Hops",
        "Calls",
        "KB",
        "History",
        "Droppable",
        "Shortcuts that fail it",
    ]
    .map(String::from);
    let row = |it: &Finding| {
        let failing = audit
            .shortcut_scores
            .keys()
            .filter(|shortcut| !it.passed_by.contains(shortcut));
        let droppable = it
            .droppable
            .iter()
            .filter(|condition| !condition.narrows_list)
            .count();
        let numbers = [
            it.hops,
            it.cost.calls,
            it.cost.bytes.div_ceil(1_000),
            droppable,
        ]
        .map(|number| number.to_string());
        let [hops, calls, kilobytes, droppable] = numbers;
        [
            it.id.clone(),
            hops,
            calls,
            kilobytes,
            if it.needs_history { "yes" } else { "no" }.into(),
            droppable,
            listed(failing, 10),
        ]
    };
    table([header].into_iter().chain(audit.questions.iter().map(row)))
}

fn shortcuts(audit: &Audit) -> String {
    let total = audit.questions.len();
    let score = |right: usize| {
        format!(
            "{right} of {total} ({:.0}%)",
            100.0 * right as f64 / total as f64
        )
    };
    let row = |(shortcut, right): (&Shortcut, &usize)| {
        let trapped: Vec<_> = audit
            .questions
            .iter()
            .filter(|it| it.traps.contains(shortcut))
            .collect();
        let escaped = trapped
            .iter()
            .filter(|it| it.passed_by.contains(shortcut))
            .count();
        [
            shortcut.to_string(),
            score(*right),
            if trapped.is_empty() {
                "no question sets this trap".into()
            } else {
                format!("{escaped} of {}", trapped.len())
            },
        ]
    };
    let constant = [
        format!("always {:?}", audit.commonest_answer),
        score(audit.commonest_answer_score),
        String::new(),
    ];
    table(
        [
            ["Shortcut", "Scores", "On questions that set its trap"].map(String::from),
            constant,
        ]
        .into_iter()
        .chain(audit.shortcut_scores.iter().map(row)),
    )
}

fn topics(audit: &Audit) -> String {
    let rows = audit.topics.iter().map(|(topic, it)| {
        let [easy, medium, hard] = [Difficulty::Easy, Difficulty::Medium, Difficulty::Hard]
            .map(|level| it.difficulties.get(&level).unwrap_or(&0).to_string());
        [
            topic.clone(),
            it.questions.to_string(),
            it.need_history.to_string(),
            easy,
            medium,
            hard,
        ]
    });
    table(
        [[
            "Topic",
            "Questions",
            "Need history",
            "Easy",
            "Medium",
            "Hard",
        ]
        .map(String::from)]
        .into_iter()
        .chain(rows),
    )
}

fn verdict(audit: &Audit, strict: bool) -> String {
    let historical = audit.questions.iter().filter(|it| it.needs_history).count();
    let (calls, bytes) = audit.questions.iter().fold((0, 0), |(calls, bytes), it| {
        (it.cost.calls.max(calls), it.cost.bytes.max(bytes))
    });
    let mut text = format!(
        "{historical} of {} need history. None takes more than {} or {} KB.\n",
        counted(audit.questions.len(), "question"),
        counted(calls, "call"),
        bytes.div_ceil(1_000)
    );
    let of_questions = audit.questions.iter().flat_map(|it| {
        it.weaknesses
            .iter()
            .map(|weakness| format!("{} {weakness}", it.id))
    });
    for weakness in of_questions.chain(audit.weaknesses.iter().cloned()) {
        text += &format!("{} {weakness}\n", if strict { "✗" } else { "warning:" });
    }
    if audit.is_strong() {
        text + "✓ No weakness found.\n"
    } else {
        text
    }
}
