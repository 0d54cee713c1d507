//! The questions that `run` is given: a file's, or else the suite's.

use std::path::{Path, PathBuf};

use super::{Exit, Failure, Global, suite, terminal};
use crate::{
    fixture::{Location, Suite},
    question::xml,
    run::Questions,
};

/// The questions, and the suite if there is one. There always is if `needs_suite`.
pub(super) fn load(
    file: Option<&Path>,
    needs_suite: bool,
    global: &Global,
) -> Result<(Questions, Option<Suite>), Failure> {
    let Some(path) = file else {
        let suite = suite::load_fresh(global)?;
        suite::announce(&suite);
        return Ok((Questions::of_suite(&suite), Some(suite)));
    };
    let evaluation = xml::parse(&xml::read_file(path)?)
        .map_err(|problems| Failure::problems(Exit::Usage, path.display(), problems))?;
    for warning in &evaluation.warnings {
        terminal::note(&format!("warning: {warning}"));
    }
    let location = Location::choose(global.suite.clone().or_else(|| suite_beside(path)));
    let suite = match suite::load_from(location) {
        Ok(suite) => Some(suite),
        Err(failure) if needs_suite || global.suite.is_some() => return Err(failure),
        // Someone else's file does not need our suite to be in order.
        Err(_) => None,
    };
    let questions = Questions::new(evaluation.pairs, suite.as_ref());
    if let Some(suite) = &suite
        && (needs_suite || !questions.needed_tools().is_empty())
    {
        suite::announce(suite);
    }
    Ok((questions, suite))
}

/// The file's directory, if it is a suite's and not the current one.
fn suite_beside(file: &Path) -> Option<PathBuf> {
    let directory = file.parent()?;
    let is_suite = directory != Path::new("") && directory.join("fixture").is_dir();
    is_suite.then(|| directory.to_owned())
}
