//! Why scenarios could not be loaded, checked, run or graded.

use std::path::PathBuf;

use crate::{
    FileError,
    diagnostic::{Diagnostics, counted, listed},
    run::RunError,
    world::WorldError,
};

/// Why scenarios could not be loaded, checked, run or graded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScenarioError {
    /// The scenarios' file, or a stored run, could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file breaks the format's rules.
    #[error("{} in {file}", counted(problems.0.len(), "problem"))]
    Invalid {
        /// Its name.
        file: String,
        /// Each problem, with its place.
        problems: Diagnostics,
    },
    /// There are none to choose from.
    #[error("the suite has no fixture/scenarios.yaml; `resume-eval init DIR` writes an example")]
    NoScenarios,
    /// The patterns match none of these ids.
    #[error("--only matches none of: {}", listed(.0, 30))]
    NoMatch(Vec<String>),
    /// A scenario's own calls fail.
    #[error("the scenario {id} cannot be set up: {source}")]
    SetUp {
        /// The scenario.
        id: String,
        /// What failed.
        source: WorldError,
    },
    /// The controls were stopped.
    #[error("interrupted")]
    Interrupted,
    /// The run could not begin, or could not be read.
    #[error(transparent)]
    Run(#[from] RunError),
    /// This directory holds no run of scenarios to grade.
    #[error("{} is not a run of `scenarios`; `report` scores questions afresh each time", .0.display())]
    NotScenarios(PathBuf),
    /// The stored attempts at these scenarios met other conditions than today's.
    #[error("the request, account, events or references have changed for {}; restore them, or run the model again", listed(.0, 10))]
    Changed(Vec<String>),
    /// Grading a stored run stopped, for this cause.
    #[error(
        "{0}\nAttempts that were not reached keep their earlier grades; run the same command again."
    )]
    GradingStopped(String),
}
