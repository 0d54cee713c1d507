//! `init`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Exit, Failure, Outcome, suite};
use crate::{
    diagnostic::counted,
    files::create_all,
    fixture::Location,
    import::{self, Export, ImportError, Imported, Notes},
};

/// Above this many, a list of notes is cut short; `--json` has all.
const MOST_NOTES: usize = 40;

/// Start a suite of your own, from the built-in one or from Reactive Resume's JSON exports
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval init my-suite                     a copy of the built-in suite
  resume-eval init my-suite --from resume.json  your resume, with its addresses and numbers replaced")]
pub(super) struct Args {
    /// Where to put it. Nothing there is overwritten
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// JSON exports of single resumes or of whole accounts, from version 5.2 or 6
    #[arg(long, value_name = "FILE", num_args = 1..)]
    from: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Result<Outcome, Failure> {
    if args.from.is_empty() {
        copy_built_in(args)
    } else {
        from_exports(args)
    }
}

fn from_exports(args: &Args) -> Result<Outcome, Failure> {
    let exports = args.from.iter().map(|path| Export::read(path));
    let Imported {
        files,
        mut suite,
        notes,
    } = import::import(exports.collect::<Result<_, _>>()?)?;
    let mut files = files.into_named();
    files.push(("evaluation.xml".into(), suite.evaluation_xml()));
    suite.location = create_suite(&args.directory, &files)?;

    let needs = suite.needs_beyond_5_2();
    let mut text = format!("{}{}", suite::heading(&suite), describe(&notes));
    if !needs.is_empty() {
        text += &format!(
            "\nSeeding it takes Reactive Resume 6, for: {}.\n",
            needs.join(", ")
        );
    }
    text += &format!(
        "\nwarning: names remain, and so do places, links and all other text. Read {} before you share the suite or show it to a model.\n\
        ✓ Made the suite from {}.\n\
        Next: `resume-eval verify --sandbox{}` proves its starter questions; then add your own.",
        suite.location.path("fixture/account.yaml").display(),
        counted(args.from.len(), "export"),
        suite::flag(&suite.location),
    );
    let names: Vec<_> = files.iter().map(|(name, _)| name).collect();
    let facts =
        json!({ "suite": suite.location.to_string(), "files": names, "needs_beyond_5_2": needs });
    Ok(Outcome::new(
        Exit::Held,
        text,
        crate::json::merged([facts, json!(notes)]),
    ))
}

fn describe(notes: &Notes) -> String {
    let replaced = notes
        .replaced
        .iter()
        .map(|pair| format!("{} → {}", pair.original, pair.replacement));
    let replaced: Vec<_> = replaced.collect();
    let mut text = String::new();
    for (heading, lines) in [
        ("Replaced", &replaced),
        ("Changed", &notes.changed),
        ("Not carried", &notes.not_carried),
    ] {
        if !lines.is_empty() {
            text += &format!("\n{heading}:\n");
        }
        for line in lines.iter().take(MOST_NOTES) {
            text += &format!("  {line}\n");
        }
        if lines.len() > MOST_NOTES {
            text += &format!(
                "  … and {} more, which --json lists\n",
                lines.len() - MOST_NOTES
            );
        }
    }
    text
}

impl From<ImportError> for Failure {
    fn from(error: ImportError) -> Self {
        match error {
            ImportError::Invalid(problems) => Self::problems(
                Exit::Usage,
                "the suite that the exports would give, so nothing was written",
                problems,
            ),
            other => Self::new(Exit::Usage, other),
        }
    }
}

fn copy_built_in(args: &Args) -> Result<Outcome, Failure> {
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
