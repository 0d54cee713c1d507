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
    let name = suite.location.path("evaluation.xml").display().to_string();
    let derived = suite.evaluation_xml();
    let remedy = format!("run `resume-eval generate{}`", flag(&suite.location));
    let Some(committed) = suite.location.read_evaluation()? else {
        return Err(Failure::new(
            Exit::Wrong,
            format!("{name} is missing; {remedy}"),
        ));
    };
    // Git and editors may change line ends, which XML readers ignore.
    let committed = committed.replace("\r\n", "\n");
    if committed.trim_end() == derived.trim_end() {
        return Ok(suite);
    }
    let diff = unified_diff(&name, &committed, &derived);
    let message = format!("{name} is stale; {remedy}\n{}", first_lines(&diff));
    Err(Failure::new(Exit::Wrong, message).with("diff", diff))
}

fn unified_diff(name: &str, committed: &str, derived: &str) -> String {
    // The shortest diff of two large files can take long to find; a coarser one will do.
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(committed, derived);
    diff.unified_diff()
        .context_radius(1)
        .header(name, "derived from the fixture")
        .to_string()
}

/// The start of a diff, and how many lines are left out.
fn first_lines(diff: &str) -> String {
    let lines: Vec<_> = diff.lines().take(LONGEST_DIFF).collect();
    let mut shown = lines.join("\n");
    let left_out = diff.lines().count() - lines.len();
    if left_out > 0 {
        shown += &format!("\n… and {} more", counted(left_out, "line"));
    }
    shown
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
    match shlex::try_quote(&path) {
        Ok(quoted) => quoted.into_owned(),
        // Only a NUL byte cannot be quoted.
        Err(_) => path.to_string(),
    }
}

/// Says which suite is in use, and how large it is.
pub(super) fn heading(suite: &Suite) -> String {
    let account = suite.account();
    let counts = [
        counted(account.list(RESUMES).len(), "resume"),
        counted(account.list(LETTERS).len(), "letter"),
        counted(account.list(APPLICATIONS).len(), "application"),
        counted(suite.questions.len(), "question"),
    ];
    format!("Suite: {} ({})\n", suite.location, counts.join(", "))
}

/// For commands whose standard output is something else, or comes much later.
pub(super) fn announce(suite: &Suite) {
    terminal::note(&heading(suite));
}
