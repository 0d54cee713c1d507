//! Applies the rules, then the judge, and logs the grade: for a new attempt or a stored run.

use std::borrow::Cow;

use super::{grade, judge, stage::Stage};
use crate::{
    model::Provider,
    run::{
        Attempt, DEFAULT_CONCURRENCY, Ending, Grade, Judgement, Options,
        agent::Halt,
        log::{Event, Log},
        schedule,
    },
    world::World,
};

pub(super) struct Grader<'a, W: World> {
    /// The stage of each of the log's tasks, in the log's order.
    pub stages: Vec<&'a Stage<'a, W>>,
    pub judge: Option<&'a Provider>,
    pub log: &'a Log<'a>,
}

impl<W: World> Grader<'_, W> {
    /// Logs the attempt's grade. An unfinished attempt gets none.
    pub async fn grade(&self, attempt: &Attempt) -> Result<(), Halt> {
        if !attempt.is_finished() {
            return Ok(());
        }
        let mut grade = self.verdict(attempt).await?;
        // Grading again must not throw away a verdict that was paid for, unless it brings a new one.
        if let Some(paid_for @ Judgement::Scored(..)) = judgement_of(attempt) {
            match &grade.judgement {
                Some(Judgement::NotJudged(_)) => grade.judgement = Some(paid_for.clone()),
                Some(Judgement::Error(cause)) => {
                    return Err(Halt(format!("the judge failed: {cause}")));
                }
                Some(Judgement::Scored(..)) | None => {}
            }
        }
        self.log.write(&Event::Graded {
            at: (attempt.task, attempt.trial),
            grade: Cow::Owned(grade),
        })?;
        Ok(())
    }

    /// Grades those of the stored attempts that are finished.
    pub async fn grade_stored(
        &self,
        attempts: impl Iterator<Item = &Attempt>,
        options: &Options<'_>,
    ) -> Result<(), Halt> {
        let finished: Vec<_> = attempts.filter(|attempt| attempt.is_finished()).collect();
        let concurrency = options.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        schedule::drive(finished, concurrency, &options.stop, async |attempt| {
            self.grade(attempt).await?;
            Ok(attempt.ending.clone())
        })
        .await
    }

    async fn verdict(&self, attempt: &Attempt) -> Result<Grade, Halt> {
        let stage = self.stages[attempt.task];
        let violations = grade::violations(stage.scenario, stage.semantics, attempt);
        let judgement = match &stage.scenario.judge {
            // A broken rule is final, so then no tokens go on a judge.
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

/// Whether a stored attempt still waits for its grade, or for a judge's scores.
pub(super) fn lacks_verdict(attempt: &Attempt) -> bool {
    attempt.grade.is_none()
        || matches!(
            judgement_of(attempt),
            Some(Judgement::Error(_) | Judgement::NotJudged(_))
        )
}

fn judgement_of(attempt: &Attempt) -> Option<&Judgement> {
    attempt.grade.as_ref()?.judgement.as_ref()
}
