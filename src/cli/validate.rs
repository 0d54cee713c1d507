//! `validate`: checks a suite, and shows the answer derived for each question.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Exit, Failure, Global, Outcome, suite};
use crate::{
    diagnostic::counted,
    fixture::Suite,
    question::{Hop, Shortcut, Solver},
    table::table,
};

/// Check the fixture, derive every answer, and compare with evaluation.xml
#[derive(clap::Args)]
#[command(after_help = "Example:\n  resume-eval validate --suite my-suite --explain")]
pub(super) struct Args {
    /// Show each hop of each derivation
    #[arg(long)]
    explain: bool,
}

/// A question and its answer, as `--json` prints them.
#[derive(Serialize)]
struct Derived<'a> {
    id: &'a str,
    question: &'a str,
    answer: &'a str,
    needs_history: bool,
    from_current_documents: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hops: Vec<Hop>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load_fresh(global)?;
    let scenarios = super::scenarios::load(&suite)?.len();
    let (mut text, mut facts) = describe(&suite, args.explain);
    if scenarios > 0 {
        let verb = if scenarios == 1 { "is" } else { "are" };
        text += &format!(
            "✓ Its {} {verb} well formed; `resume-eval scenarios --check` runs their controls.\n",
            counted(scenarios, "scenario")
        );
    }
    facts["scenarios"] = json!(scenarios);
    Ok(Outcome::new(Exit::Held, text, facts))
}

/// Each answer, and whether current documents alone would give it.
pub(super) fn describe(suite: &Suite, explain: bool) -> (String, Value) {
    let derived = derive_all(suite, explain);
    let body = if explain {
        derived.iter().map(explanation).collect()
    } else {
        answer_table(&derived)
    };
    let needing_history = derived
        .iter()
        .filter(|question| question.needs_history)
        .count();
    let text = format!(
        "{}\n{body}✓ The fixture is valid, and evaluation.xml holds its {} ({needing_history} from history).\n",
        suite::heading(suite),
        counted(derived.len(), "answer")
    );
    let facts = json!({ "suite": suite.location.to_string(), "questions": derived });
    (text, facts)
}

fn derive_all(suite: &Suite, explain: bool) -> Vec<Derived<'_>> {
    let solver = Solver::new(suite.account());
    let mut derived = Vec::new();
    for (question, answer) in suite.questions.iter().zip(&suite.answers) {
        let current = question.answer_by(Shortcut::CurrentDocument, &solver);
        let hops = if explain {
            question.explain(&solver)
        } else {
            Vec::new()
        };
        derived.push(Derived {
            id: &question.authored.id,
            question: &question.authored.ask,
            answer,
            needs_history: current.as_ref() != Some(answer),
            from_current_documents: current,
            hops,
        });
    }
    derived
}

fn answer_table(derived: &[Derived]) -> String {
    let header = ["Question", "Answer", "From current documents alone"].map(String::from);
    let mut rows = vec![header];
    for question in derived {
        rows.push([
            question.id.to_owned(),
            question.answer.to_owned(),
            without_history(question),
        ]);
    }
    table(rows) + "\n"
}

/// One question, with each hop of its derivation.
fn explanation(derived: &Derived) -> String {
    let rows = derived
        .hops
        .iter()
        .map(|hop| [format!("  {}", hop.step), format!("→ {}", hop.result)]);
    format!(
        "{}\n  {}\n{}  Answer: {} (from current documents alone, {})\n\n",
        derived.id,
        derived.question,
        table(rows),
        derived.answer,
        without_history(derived)
    )
}

/// How the answer from current documents alone compares with the true one.
fn without_history(derived: &Derived) -> String {
    if !derived.needs_history {
        return "the same".to_owned();
    }
    match &derived.from_current_documents {
        Some(other) => format!("wrong: {other}"),
        None => "no answer".to_owned(),
    }
}
