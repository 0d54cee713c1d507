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
    let before_run = Run::open(&args.before, Transcripts::Skip)?;
    let after_run = Run::open(&args.after, Transcripts::Skip)?;
    let before_name = run_name(&args.before);
    let after_name = run_name(&args.after);
    let before = Report::new(&before_name, &before_run);
    let after = Report::new(&after_name, &after_run);
    let Some(comparison) = Comparison::new(&before, &after) else {
        return Err(Failure::new(
            Exit::Usage,
            "the two runs have no finished question in common; compare runs of the same evaluation.xml",
        ));
    };

    let lines = [
        format!("Before: {}, {}", before.name, before.subject()),
        format!("After:  {}, {}\n", after.name, after.subject()),
        changes("Fixed", "✓", &comparison.fixed),
        changes("Broke", "✗", &comparison.broke),
        scores(&comparison, after.noun()),
        difference(&comparison),
        tokens(&comparison),
        verdict(&comparison),
        sensitivity(&comparison, after.noun()),
    ];
    let text = lines.join("\n");
    Ok(Outcome::new(Exit::Held, text, json!(comparison)))
}

fn changes(title: &str, mark: &str, changes: &[Change]) -> String {
    let mut rows = Vec::new();
    for change in changes {
        let [before, after] = change.rates;
        rows.push([
            format!("{mark} {}", change.id),
            format!("{:.0}% → {:.0}%", 100.0 * before, 100.0 * after),
            change.why.clone(),
        ]);
    }
    format!("{title}: {}\n{}", changes.len(), table(rows))
}

fn scores(comparison: &Comparison, noun: &str) -> String {
    let [before, after] = comparison.scores;
    let left_out = match comparison.unpaired {
        0 => String::new(),
        unpaired => format!(" ({unpaired} without a finished partner left out)"),
    };
    format!(
        "Score: {:.1}% → {:.1}% on {}{left_out}.",
        100.0 * before,
        100.0 * after,
        counted(comparison.paired, noun)
    )
}

fn difference(comparison: &Comparison) -> String {
    let [low, high] = comparison.interval;
    format!(
        "Difference: {} points (95% interval {} to {}).",
        points(comparison.difference),
        points(low),
        points(high)
    )
}

/// Signed percentage points. Only zero is shown as zero, since an interval's verdict turns on that.
fn points(share: f64) -> String {
    let points = 100.0 * share;
    // Changes that cancel out leave a rounding error.
    if points.abs() < 1e-9 {
        return "0.0".into();
    }
    let decimals = (-points.abs().log10()).ceil().max(1.0) as usize;
    format!("{points:+.decimals$}")
}

fn tokens(comparison: &Comparison) -> String {
    let [before, after] = comparison.tokens;
    let growth = if before > 0.0 {
        format!(" ({:+.1}%)", 100.0 * (after / before - 1.0))
    } else {
        String::new()
    };
    format!("Tokens an attempt: {before:.0} → {after:.0}{growth}.")
}

fn verdict(comparison: &Comparison) -> String {
    let verdict = if !comparison.more_than_noise {
        "The difference is within noise"
    } else if comparison.difference > 0.0 {
        "✓ Better, by more than noise"
    } else {
        "✗ Worse, by more than noise"
    };
    if comparison.p_value < 0.0001 {
        format!("{verdict} (p < 0.0001).")
    } else {
        format!("{verdict} (p = {:.4}).", comparison.p_value)
    }
}

/// How large a change the runs could have seen.
fn sensitivity(comparison: &Comparison, noun: &str) -> String {
    let Some(change) = comparison.detectable_change else {
        return format!(
            "These runs are too small to show any change: that takes at least six {noun}s."
        );
    };
    let size = counted((100.0 * change).round() as usize, "point");
    let [before, _] = comparison.scores;
    let caveat = if change > before.max(1.0 - before) {
        format!("The score cannot move that far, so they may miss any change; add {noun}s.")
    } else {
        "They may miss a smaller one.".into()
    };
    format!("Runs like these show a change of {size} at least 4 times in 5. {caveat}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_is_shown_as_zero() {
        let shown = [0.125, -0.5, 0.0003, -1e-17].map(points);
        assert_eq!(shown, ["+12.5", "-50.0", "+0.03", "0.0"]);
    }
}
