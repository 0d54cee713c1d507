//! Applies the rules, then the judge, and logs the grade: for a new attempt or a stored run.

use std::{borrow::Cow, collections::HashMap};

use tokio_util::sync::CancellationToken;

use super::{Stage, grade, judge};
use crate::run::{
    self, Attempt, Ending, Grade, Judgement, Run,
    agent::Halt,
    log::{Event, Log},
};
use crate::{model::Provider, world::World};

pub(crate) struct Grader<'a, W: World> {
    pub stages: &'a [Stage<'a, W>],
    pub judge: Option<&'a Provider>,
    pub concurrency: usize,
    pub stop: &'a CancellationToken,
}

impl<W: World> Grader<'_, W> {
    pub async fn grade(
        &self,
        stage: &Stage<'_, W>,
        attempt: &Attempt,
        log: &Log,
    ) -> Result<Ending, Halt> {
        if attempt.is_finished() {
            let mut grade = self.verdict(stage, attempt).await?;
            // Grading again must not throw away a verdict that was paid for, unless it brings a new one.
            match (
                &grade.judgement,
                attempt.grade.as_ref().and_then(|it| it.judgement.as_ref()),
            ) {
                (Some(Judgement::NotJudged(_)), Some(earlier @ Judgement::Scored(..))) => {
                    grade.judgement = Some(earlier.clone())
                }
                (Some(Judgement::Error(cause)), Some(Judgement::Scored(..))) => {
                    return Err(Halt(format!("the judge failed: {cause}")));
                }
                _ => {}
            }
            log.write(&Event::Graded {
                at: (attempt.task, attempt.trial),
                grade: Cow::Owned(grade),
            })?;
        }
        Ok(attempt.ending.clone())
    }

    /// Grades those of a stored run's finished attempts that `wanted` picks.
    pub async fn grade_stored(
        &self,
        run: &Run,
        log: &Log,
        wanted: impl Fn(&Attempt) -> bool,
    ) -> Result<(), Halt> {
        let stages: HashMap<_, _> = self
            .stages
            .iter()
            .map(|stage| (&stage.scenario.id, stage))
            .collect();
        let attempts: HashMap<_, _> = run
            .attempts
            .iter()
            .filter(|it| it.is_finished() && wanted(it))
            .map(|it| ((it.task, it.trial), it))
            .collect();
        run::drive(
            attempts.keys().copied().collect(),
            self.concurrency,
            self.stop,
            async |at| {
                self.grade(stages[&run.tasks[at.0].id], attempts[&at], log)
                    .await
            },
        )
        .await
    }

    /// A broken rule is final, so then no tokens go on a judge.
    async fn verdict(&self, stage: &Stage<'_, W>, attempt: &Attempt) -> Result<Grade, Halt> {
        let violations = grade::violations(stage.scenario, stage.semantics, attempt);
        let judgement = match &stage.scenario.judge {
            Some(judging) if violations.is_empty() && attempt.ending == Ending::Replied => {
                Some(judge::judge(self.judge, stage, judging, attempt).await?)
            }
            _ => None,
        };
        Ok(Grade {
            violations,
            judgement,
        })
    }
}
