//! `init`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Exit, Failure, Outcome, suite};
use crate::{files::create_all, fixture::Location};

/// Start a suite of your own from a copy of the built-in one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  resume-eval init my-suite")]
pub(super) struct Args {
    /// Where to put it. Nothing there is overwritten
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub(super) fn run(args: &Args) -> Result<Outcome, Failure> {
    let mut files = Location::BuiltIn.read()?.into_named();
    files.extend(crate::scenario::starter_files());
    files.extend(
        Location::BuiltIn
            .read_evaluation()?
            .map(|xml| ("evaluation.xml".into(), xml)),
    );
    let location = create_suite(&args.directory, &files)?;
    let names: Vec<_> = files.iter().map(|(name, _)| name.as_str()).collect();
    let flag = suite::flag(&location);
    let text = format!(
        "✓ Copied the built-in suite to {location}:\n  {}\nNext: edit the files in fixture/, then run `resume-eval generate{flag}` and `resume-eval validate{flag}`.",
        names.join("\n  ")
    );
    Ok(Outcome::new(
        Exit::Held,
        text,
        json!({ "suite": location.to_string(), "files": names }),
    ))
}

/// Writes a new suite, unless one is there under either spelling of its files.
pub(super) fn create_suite(
    directory: &Path,
    files: &[(String, String)],
) -> Result<Location, Failure> {
    let location = Location::Directory(directory.to_owned());
    if let Some(taken) = ["account", "questions", "scenarios"]
        .iter()
        .flat_map(|stem| location.yaml_paths(stem))
        .find(|path| path.exists())
    {
        return Err(Failure::new(
            Exit::Refused,
            format!(
                "{} exists, and nothing is overwritten; choose another directory",
                taken.display()
            ),
        ));
    }
    create_all(directory, files)?;
    Ok(location)
}
