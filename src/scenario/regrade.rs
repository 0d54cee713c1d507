//! Grades a stored run by today's rules, without running its model.

use std::path::Path;

use super::{Scenario, ScenarioError, grader::Grader, stage};
use crate::{
    model::Provider,
    run::{Kind, Options, Outcome, Run, Task, Transcripts, log::Log},
    world::World,
};

/// Grades the run in `directory` again, and appends the new grades to its log.
///
/// Without a `judge`, earlier judges' scores are kept. Of the options, `concurrency`, `secrets` and `stop` apply.
pub async fn regrade(
    directory: &Path,
    scenarios: &[Scenario],
    world: &impl World,
    judge: Option<&Provider>,
    options: &Options<'_>,
) -> Result<Outcome, ScenarioError> {
    options.check()?;
    let stages = stage::prepare(scenarios, world).await?;
    let (log, stored) = Log::reopen(directory, Transcripts::Keep, options.secrets.clone())?;
    let Some(stored) = stored.filter(|run| run.settings.command == Kind::Scenarios.to_string())
    else {
        return Err(ScenarioError::NotScenarios(directory.to_owned()));
    };

    let tasks = stage::tasks(scenarios, world);
    let mut matched = Vec::new();
    let mut changed = Vec::new();
    for task in &stored.tasks {
        match position_now(task, &tasks) {
            Some(position) => matched.push(&stages[position]),
            None => changed.push(task.id.clone()),
        }
    }
    if !changed.is_empty() {
        return Err(ScenarioError::Changed(changed));
    }

    let grader = Grader {
        stages: matched,
        judge,
        log: &log,
    };
    if let Err(halt) = grader.grade_stored(stored.attempts.iter(), options).await {
        return Err(ScenarioError::GradingStopped(log.scrub(halt.0)));
    }
    // The log is read again for its new grades, and one copy in memory is enough.
    drop(stored);
    Ok(Outcome {
        directory: directory.to_owned(),
        run: Run::open(directory, Transcripts::Keep)?,
        stopped_by: None,
        notes: Vec::new(),
    })
}

/// Which of today's tasks a stored one is: that of the same id or, if the id is gone, the only one that is the same.
fn position_now(stored: &Task, tasks: &[Task]) -> Option<usize> {
    let same: Vec<usize> = (0..tasks.len())
        .filter(|&position| tasks[position].substance() == stored.substance())
        .collect();
    match tasks.iter().position(|task| task.id == stored.id) {
        Some(position) => same.contains(&position).then_some(position),
        None if same.len() == 1 => Some(same[0]),
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn task(id: &str, prompt: &str) -> Task {
        Task {
            id: id.into(),
            prompt: prompt.into(),
            ..Task::default()
        }
    }

    #[test]
    fn a_renamed_task_is_found_unless_it_could_be_another() {
        let today = [task("a", "One"), task("b", "Two"), task("c", "Two")];
        assert_eq!(position_now(&task("c", "Two"), &today), Some(2));
        assert_eq!(position_now(&task("old", "One"), &today), Some(0));
        assert_eq!(position_now(&task("old", "Two"), &today), None);
        assert_eq!(position_now(&task("b", "One"), &today), None);
    }
}
