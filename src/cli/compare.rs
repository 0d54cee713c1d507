//! `compare`

use std::path::PathBuf;

use serde_json::json;

use super::{Exit, Failure, Outcome, report::run_name};
use crate::{
    diagnostic::counted,
    report::{Change, Comparison, Report},
    run::{Run, Transcripts},
    table::table,
};

/// Pair two runs by question: what was fixed, what broke, and whether it is more than noise
#[derive(clap::Args)]
#[command(after_help = "Example:\n  resume-eval compare runs/before runs/after")]
pub(super) struct Args {
    /// The run before the change
    before: PathBuf,
    /// The run after it
    after: PathBuf,
}

pub(super) fn run(args: &Args) -> Result<Outcome, Failure> {
    let runs = [
        Run::open(&args.before, Transcripts::Skip)?,
        Run::open(&args.after, Transcripts::Skip)?,
    ];
    let names = [&args.before, &args.after].map(|path| run_name(path));
    let [before, after] = [0, 1].map(|side| Report::new(&names[side], &runs[side]));
    let unrelated = || {
        Failure::new(
            Exit::Usage,
            "the two runs have no finished question in common; compare runs of the same evaluation.xml",
        )
    };
    let it = Comparison::new(&before, &after).ok_or_else(unrelated)?;

    let mut text = format!(
        "Before: {}, {}\nAfter:  {}, {}\n\n",
        before.name,
        before.subject(),
        after.name,
        after.subject()
    );
    for (title, mark, changes) in [("Fixed", "✓", &it.fixed), ("Broke", "✗", &it.broke)] {
        let row = |change: &Change| {
            [
                format!("{mark} {}", change.id),
                format!(
                    "{:.0}% → {:.0}%",
                    100.0 * change.rates[0],
                    100.0 * change.rates[1]
                ),
                change.why.clone(),
            ]
        };
        text += &format!(
            "{title}: {}\n{}\n",
            changes.len(),
            table(changes.iter().map(row))
        );
    }
    let left_out = if it.unpaired > 0 {
        format!(" ({} without a finished partner left out)", it.unpaired)
    } else {
        String::new()
    };
    text += &format!(
        "Score: {:.1}% → {:.1}% on {}{left_out}.\n",
        100.0 * it.scores[0],
        100.0 * it.scores[1],
        counted(it.paired, after.noun())
    );
    let growth = if it.tokens[0] > 0.0 {
        format!(" ({:+.1}%)", 100.0 * (it.tokens[1] / it.tokens[0] - 1.0))
    } else {
        String::new()
    };
    text += &format!(
        "Tokens an attempt: {:.0} → {:.0}{growth}.\n",
        it.tokens[0], it.tokens[1]
    );
    text += &match (it.more_than_noise, it.fixed.len() > it.broke.len()) {
        (true, true) => format!(
            "✓ Better, by more than noise (sign test, p = {:.4}).",
            it.p_value
        ),
        (true, false) => format!(
            "✗ Worse, by more than noise (sign test, p = {:.4}).",
            it.p_value
        ),
        (false, _) => format!(
            "The difference is within noise (sign test, p = {:.4}); it takes at least six changed questions to tell.",
            it.p_value
        ),
    };
    Ok(Outcome::new(Exit::Held, text, json!(it)))
}
