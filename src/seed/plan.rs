//! The writes that turn an empty account into a fixture's, as data: a dry run prints what `--seed` executes.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    action::{Action, Sent},
    schedule,
};
use crate::{diagnostic::listed, fixture::History};

/// Steps in an order that works one at a time. Each names the earlier ones that it must wait for.
#[derive(Debug, Serialize)]
pub struct Plan<'a> {
    pub(crate) steps: Vec<Step<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Step<'a> {
    /// The step that creates the record written to; a create names itself.
    pub record: usize,
    /// The steps that it needs, then those that only keep the server's lists in order.
    pub after: Vec<usize>,
    /// How many of `after` it needs.
    #[serde(skip)]
    pub needed: usize,
    /// Whether it fills a resume that a later step fills again. 5.2 keeps no trace of it, so is not sent it.
    #[serde(skip)]
    pub is_overwritten: bool,
    #[serde(flatten)]
    pub action: Action<'a>,
}

impl Step<'_> {
    /// The steps without which it would store something else, or fail.
    pub fn needs(&self) -> &[usize] {
        &self.after[..self.needed]
    }
}

impl<'a> Plan<'a> {
    /// Walks the calendar, so that each application is sent the revision current on its day.
    pub fn new(history: &'a History) -> Self {
        Self {
            steps: schedule::steps(history),
        }
    }

    /// Whether a step creates an application that moves on to its second stage the same day.
    ///
    /// 5.2 files a first stage at noon and later ones at the time of writing, which can swap the two.
    /// So there such an application is created undated, and both entries are dated by the next step.
    pub(super) fn moves_on_first_day(&self, step: usize) -> bool {
        let next = self.steps.get(step + 1).map(|next| &next.action);
        match (&self.steps[step].action, next) {
            (
                Action::CreateApplication { stage: first, .. },
                Some(next @ Action::EnterStage { stage, .. }),
            ) => first.date == stage.date && !next.archives_on_5_2(),
            _ => false,
        }
    }

    /// How many writes it makes.
    pub fn writes(&self) -> usize {
        self.steps.len()
    }

    /// Each kind of write in words, in the order of first use, with how many it has.
    pub fn summary(&self) -> Vec<(&'static str, usize)> {
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for step in &self.steps {
            let kind = step.action.kind();
            match counts.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, count)) => *count += 1,
                None => counts.push((kind, 1)),
            }
        }
        counts
    }

    /// Ties a journal to what it was writing. Stored journals hold this, so a test pins it.
    pub(crate) fn fingerprint(&self) -> String {
        let mut digest = Sha256::new();
        for step in &self.steps {
            digest.update(
                serde_json::to_vec(&(step.record, &step.action)).expect("a step is plain data"),
            );
        }
        hex::encode(digest.finalize())
    }

    /// The record that a step writes to, as in `resume "Beacon variant"`.
    pub(crate) fn subject(&self, step: usize) -> String {
        match &self.steps[self.steps[step].record].action {
            Action::CreateResume { name, .. } => format!("resume {name:?}"),
            Action::CreateLetter { name, .. } => format!("letter {name:?}"),
            Action::CreateApplication { details, .. } => {
                format!("application {:?}", details.0.label())
            }
            _ => unreachable!("a step's record is a create"),
        }
    }

    /// A step in words.
    pub(crate) fn describe(&self, step: usize) -> String {
        let subject = self.subject(step);
        match &self.steps[step].action {
            Action::CreateResume { .. } | Action::CreateLetter { .. } => {
                format!("create {subject}")
            }
            Action::FillResume { .. } if self.steps[step].record + 1 == step => {
                format!("fill {subject}")
            }
            Action::FillResume { .. } | Action::EditLetter { .. } => format!("edit {subject}"),
            Action::SaveVersion { name, .. } => format!("save version {name:?} of {subject}"),
            Action::CreateApplication { stage, .. } => {
                format!("create {subject}, {} {}", stage.stage, stage.date)
            }
            Action::EnterStage { stage, .. } => {
                format!("move {subject} to {} on {}", stage.stage, stage.date)
            }
            Action::AddInterview {
                interview: Sent(interview),
            } => {
                let start = interview.moment("at").unwrap_or_default().utc();
                format!(
                    "add {} interview at {start} to {subject}",
                    interview.text("kind")
                )
            }
            Action::AddNote { note: Sent(note) } => {
                format!("add note of {} to {subject}", note.label())
            }
        }
    }
}

/// One line a step, numbered from 0 as in the journal.
impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.steps.len().to_string().len();
        for (number, step) in self.steps.iter().enumerate() {
            write!(f, "  {number:>width$}  {}", self.describe(number))?;
            if !step.after.is_empty() {
                write!(f, "  (after {})", listed(&step.after, 3))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
