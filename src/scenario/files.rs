//! A suite's `scenarios.yaml`: loading it, and choosing from it.

use wildmatch::WildMatch;

use super::{Scenario, ScenarioError, rules};
use crate::{
    fixture::{Location, Suite},
    record::Record,
    world::Semantics,
};

const BUILT_IN: &str = include_str!("../../fixture/scenarios.yaml");
const SCHEMA: &str = include_str!("../../fixture/schema/scenarios.json");

/// The suite's scenarios, checked against its records; none if it has no such file.
pub fn load(suite: &Suite, semantics: &dyn Semantics) -> Result<Vec<Scenario>, ScenarioError> {
    let location = &suite.location;
    let has_file = location
        .yaml_paths("scenarios")
        .iter()
        .any(|path| path.exists());
    if *location != Location::BuiltIn && !has_file {
        return Ok(Vec::new());
    }
    let file = location.read_yaml("scenarios", BUILT_IN)?;
    let labels: Vec<_> = suite.account().all().map(Record::label).collect();
    rules::check(&file, semantics, &labels).map_err(|problems| ScenarioError::Invalid {
        file: file.name,
        problems,
    })
}

/// Those whose ids match one of the glob patterns, or all if there is no pattern. It is an error if that leaves none.
pub fn select(
    mut scenarios: Vec<Scenario>,
    patterns: &[String],
) -> Result<Vec<Scenario>, ScenarioError> {
    if scenarios.is_empty() {
        return Err(ScenarioError::NoScenarios);
    }
    if patterns.is_empty() {
        return Ok(scenarios);
    }
    let ids = scenarios
        .iter()
        .map(|scenario| scenario.id.clone())
        .collect();
    let patterns: Vec<_> = patterns
        .iter()
        .map(|pattern| WildMatch::new(pattern))
        .collect();
    scenarios.retain(|scenario| patterns.iter().any(|pattern| pattern.matches(&scenario.id)));
    if scenarios.is_empty() {
        Err(ScenarioError::NoMatch(ids))
    } else {
        Ok(scenarios)
    }
}

/// The built-in scenarios and their schema, each with its path in a new suite.
pub(crate) fn starter_files() -> [(String, String); 2] {
    [
        ("fixture/scenarios.yaml".into(), BUILT_IN.into()),
        ("fixture/schema/scenarios.json".into(), SCHEMA.into()),
    ]
}
