//! `report`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::json;

use super::{Exit, Failure, Global, Outcome};
use crate::{
    files::{Existing, write_atomically},
    report::{Format, Report},
    run::{Run, Transcripts, log::log_path},
};

/// Show a run: its score, each answer, tool use and transcripts
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  resume-eval report runs/before\n  resume-eval report runs/before -o report.html"
)]
pub(super) struct Args {
    /// The run's directory
    run: PathBuf,
    /// [default: by the ending of -o, else text]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write here; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let (run, name) = (
        Run::open(&args.run, Transcripts::Keep)?,
        run_name(&args.run),
    );
    let report = Report::new(&name, &run);
    let output = args.output.as_ref().filter(|path| path.as_os_str() != "-");
    let by_ending =
        output.and_then(|path| Format::from_str(path.extension()?.to_str()?, true).ok());
    let format = args.format.or(by_ending).unwrap_or(if global.json {
        Format::Json
    } else {
        Format::Text
    });
    match output {
        Some(path) if path.canonicalize().ok() == log_path(&args.run).canonicalize().ok() => {
            Err(Failure::new(
                Exit::Usage,
                "-o names the run's own log; choose another file",
            ))
        }
        Some(path) => {
            let text = report.render(format);
            write_atomically(
                path,
                &if format == Format::Text {
                    super::terminal::plain(&text)
                } else {
                    text
                },
                Existing::Replace,
            )?;
            Ok(Outcome::new(
                Exit::Held,
                format!("✓ Wrote {}.", path.display()),
                json!({ "file": path.to_string_lossy() }),
            ))
        }
        None if global.json && format != Format::Json => Err(Failure::new(
            Exit::Usage,
            "--json and --format both claim standard output; drop one, or add -o FILE",
        )),
        None if global.json => Ok(Outcome::new(
            Exit::Held,
            String::new(),
            report.to_json(true),
        )),
        None if format == Format::Text => {
            Ok(Outcome::new(Exit::Held, report.render(format), json!({})))
        }
        None => Ok(Outcome::document(report.render(format))),
    }
}

/// The name of the run's directory.
pub(super) fn run_name(path: &Path) -> String {
    let log = log_path(path);
    let log = log.canonicalize().unwrap_or(log);
    log.parent()
        .and_then(Path::file_name)
        .map_or("run".into(), |name| name.to_string_lossy().into_owned())
}
