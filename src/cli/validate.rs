//! `validate`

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
        text += &format!(
            "✓ Its {} well formed; `resume-eval scenarios --check` runs their controls.\n",
            counted(scenarios, "scenario") + if scenarios == 1 { " is" } else { " are" }
        );
    }
    facts["scenarios"] = json!(scenarios);
    Ok(Outcome::new(Exit::Held, text, facts))
}

/// Each answer, and whether current documents alone would give it.
pub(super) fn describe(suite: &Suite, explain: bool) -> (String, Value) {
    let solver = Solver::new(suite.account());
    let derived = suite
        .questions
        .iter()
        .zip(&suite.answers)
        .map(|(question, answer)| {
            let current = question.answer_by(Shortcut::CurrentDocument, &solver);
            let hops = if explain {
                question.explain(&solver)
            } else {
                Vec::new()
            };
            Derived {
                id: &question.authored.id,
                question: &question.authored.ask,
                answer,
                needs_history: current.as_ref() != Some(answer),
                from_current_documents: current,
                hops,
            }
        });
    let derived: Vec<_> = derived.collect();
    let current = |it: &Derived| match &it.from_current_documents {
        _ if !it.needs_history => "the same".to_owned(),
        Some(other) => format!("wrong: {other}"),
        None => "no answer".to_owned(),
    };
    let body = if explain {
        let block = |it: &Derived| {
            let hops = table(
                it.hops
                    .iter()
                    .map(|hop| [format!("  {}", hop.step), format!("→ {}", hop.result)]),
            );
            format!(
                "{}\n  {}\n{hops}  Answer: {} (from current documents alone, {})\n\n",
                it.id,
                it.question,
                it.answer,
                current(it)
            )
        };
        derived.iter().map(block).collect()
    } else {
        let header = ["Question", "Answer", "From current documents alone"].map(String::from);
        table(
            [header].into_iter().chain(
                derived
                    .iter()
                    .map(|it| [it.id.to_owned(), it.answer.to_owned(), current(it)]),
            ),
        ) + "\n"
    };
    let needing_history = derived.iter().filter(|it| it.needs_history).count();
    let text = format!(
        "{}\n{body}✓ The fixture is valid, and evaluation.xml holds its {} ({needing_history} from history).\n",
        suite::heading(suite),
        counted(derived.len(), "answer")
    );
    (
        text,
        json!({ "suite": suite.location.to_string(), "questions": derived }),
    )
}
