//! Loading the chosen suite, as every command that takes one does.

use super::{Exit, Failure, Global, terminal};
use crate::{
    diagnostic::counted,
    fixture::{Location, Suite},
    reactive_resume::schema::{APPLICATIONS, LETTERS, RESUMES},
};

/// The most lines of a diff that an error shows.
const LONGEST_DIFF: usize = 200;

/// The checked suite, whatever its `evaluation.xml` holds.
pub(super) fn load(global: &Global) -> Result<Suite, Failure> {
    load_from(Location::choose(global.suite.clone()))
}

pub(super) fn load_from(location: Location) -> Result<Suite, Failure> {
    let files = location.read()?;
    Suite::check(&files).map_err(|problems| {
        Failure::problems(
            Exit::Wrong,
            format_args!("the suite ({})", files.location),
            problems,
        )
        .with("suite", files.location.to_string())
    })
}

/// The checked suite, provided that its `evaluation.xml` says what its records do.
pub(super) fn load_fresh(global: &Global) -> Result<Suite, Failure> {
    let suite = load(global)?;
    let (name, derived) = (
        suite.location.path("evaluation.xml").display().to_string(),
        suite.evaluation_xml(),
    );
    let cure = format!("run `resume-eval generate{}`", flag(&suite.location));
    // Git and editors may change line ends, which XML readers ignore.
    match suite
        .location
        .read_evaluation()?
        .map(|text| text.replace("\r\n", "\n"))
    {
        Some(committed) if committed.trim_end() == derived.trim_end() => Ok(suite),
        Some(committed) => {
            let diff = similar::TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&committed, &derived);
            let diff = diff
                .unified_diff()
                .context_radius(1)
                .header(&name, "derived from the fixture")
                .to_string();
            let more = diff
                .lines()
                .count()
                .checked_sub(LONGEST_DIFF)
                .map(|lines| format!("\n… and {} more", counted(lines, "line")))
                .unwrap_or_default();
            let shown = diff
                .lines()
                .take(LONGEST_DIFF)
                .collect::<Vec<_>>()
                .join("\n");
            Err(Failure::new(
                Exit::Wrong,
                format!("{name} is stale; {cure}\n{shown}{more}"),
            )
            .with("diff", diff))
        }
        None => Err(Failure::new(
            Exit::Wrong,
            format!("{name} is missing; {cure}"),
        )),
    }
}

/// What a suggested command needs in order to use the same suite.
pub(super) fn flag(location: &Location) -> String {
    match location {
        Location::Directory(directory) if directory.as_os_str() != "." => {
            format!(" --suite {}", quoted(directory))
        }
        _ => String::new(),
    }
}

/// A path as it can be pasted into a shell.
pub(super) fn quoted(path: &std::path::Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), Into::into)
}

/// Says which suite is in use, and how large it is.
pub(super) fn heading(suite: &Suite) -> String {
    let account = suite.account();
    let counts = [
        (account.list(RESUMES).len(), "resume"),
        (account.list(LETTERS).len(), "letter"),
        (account.list(APPLICATIONS).len(), "application"),
        (suite.questions.len(), "question"),
    ];
    format!(
        "Suite: {} ({})\n",
        suite.location,
        counts.map(|(count, noun)| counted(count, noun)).join(", ")
    )
}

/// For commands whose standard output is something else, or comes much later.
pub(super) fn announce(suite: &Suite) {
    terminal::note(&heading(suite));
}
