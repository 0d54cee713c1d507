//! `generate`

use std::path::PathBuf;

use serde_json::json;

use super::{Exit, Failure, Global, Outcome, suite};
use crate::{
    diagnostic::counted,
    files::{Existing, write_atomically},
    fixture::Location,
};

/// Write evaluation.xml from the fixture's derived answers
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  resume-eval generate --suite my-suite\n  resume-eval generate -o -"
)]
pub(super) struct Args {
    /// Write here instead; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    let xml = suite.evaluation_xml();
    let path = args
        .output
        .clone()
        .unwrap_or_else(|| suite.location.path("evaluation.xml"));
    let mut facts =
        json!({ "suite": suite.location.to_string(), "questions": suite.questions.len() });
    if path.as_os_str() == "-" {
        suite::announce(&suite);
        facts["xml"] = json!(xml);
        return Ok(if global.json {
            Outcome::new(Exit::Held, String::new(), facts)
        } else {
            Outcome::document(xml)
        });
    }

    let unchanged = path.is_file() && std::fs::read(&path).is_ok_and(|old| old == xml.as_bytes());
    // A file in the current directory is not the built-in suite's to replace.
    let existing = if args.output.is_none() && suite.location == Location::BuiltIn {
        Existing::Keep
    } else {
        Existing::Replace
    };
    if existing == Existing::Keep && path.exists() && !unchanged {
        return Err(Failure::new(
            Exit::Refused,
            "evaluation.xml exists here, and the built-in suite never overwrites it; name a file with -o, or your own suite with --suite",
        ));
    }
    if path
        .extension()
        .is_some_and(|extension| extension == "yaml" || extension == "yml")
    {
        return Err(Failure::new(
            Exit::Usage,
            format!(
                "{} is named like a fixture file; give -o a name that ends in .xml",
                path.display()
            ),
        ));
    }
    if !unchanged {
        write_atomically(&path, &xml, existing)?;
    }
    (facts["file"], facts["changed"]) = (json!(path.to_string_lossy()), json!(!unchanged));
    let verdict = if unchanged {
        format!("{} is up to date", path.display())
    } else {
        format!("Wrote {}", path.display())
    };
    Ok(Outcome::new(
        Exit::Held,
        format!(
            "{}✓ {verdict}, with {}.",
            suite::heading(&suite),
            counted(suite.questions.len(), "question")
        ),
        facts,
    ))
}
