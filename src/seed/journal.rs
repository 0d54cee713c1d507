//! The record of which writes went out and which came back. It holds no key.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Plan, SeedError};
use crate::{files::FileError, journal::Appender, reactive_resume::Origin};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Entry {
    Seed {
        format: u32,
        origin: String,
        plan: String,
    },
    /// Written before the request, so that a kill cannot hide a write.
    Sent { step: usize },
    Done {
        step: usize,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum State {
    Waiting,
    /// It may or may not have been applied.
    Sent,
    /// With the new record's id, if the step creates one.
    Done(Option<String>),
}

/// The state of every step, mirrored to a file if there is one.
pub(super) struct Journal {
    pub states: Vec<State>,
    file: Option<Appender>,
}

fn header(plan: &Plan, origin: &Origin) -> Entry {
    Entry::Seed {
        format: FORMAT,
        origin: origin.to_string(),
        plan: plan.fingerprint(),
    }
}

impl Journal {
    pub fn start(path: Option<&Path>, plan: &Plan, origin: &Origin) -> Result<Self, FileError> {
        let create = |path| {
            let mut file = Appender::create(path)?;
            file.append(&header(plan, origin))
                .inspect_err(|_| drop(std::fs::remove_file(path)))?;
            Ok(file)
        };
        Ok(Self {
            states: vec![State::Waiting; plan.writes()],
            file: path.map(create).transpose()?,
        })
    }

    pub fn resume(path: &Path, plan: &Plan, origin: &Origin) -> Result<Self, SeedError> {
        let (mut states, mut found) = (vec![State::Waiting; plan.writes()], None);
        let fingerprint = plan.fingerprint();
        let mut file = Appender::reopen(path, |entry| {
            let (step, state) = match (entry, &found) {
                (Entry::Seed { format: FORMAT, origin, plan }, None) => {
                    found = Some((origin, plan));
                    return Ok(());
                }
                (Entry::Seed { format, .. }, None) => {
                    return Err(format!(
                        "it has format {format}, and this release reads {FORMAT}; upgrade resume-eval"
                    ));
                }
                (Entry::Seed { .. }, Some(_)) | (_, None) => {
                    return Err("a journal has one `seed` line, its first; restore the file".into());
                }
                (_, Some((_, plan))) if *plan != fingerprint => return Ok(()),
                (Entry::Sent { step }, _) => (step, State::Sent),
                (Entry::Done { step, id }, _) => (step, State::Done(id)),
            };
            // Only what a real run could have written is trusted: a step follows those that it waits for.
            let possible = plan.steps.get(step).is_some_and(|it| {
                let has_its_id = !matches!(&state, State::Done(id) if id.is_some() != (it.record == step));
                has_its_id
                    && !matches!(states[step], State::Done(_))
                    && it.after.iter().all(|earlier| matches!(states[*earlier], State::Done(_)))
            });
            possible.then(|| states[step] = state).ok_or_else(|| {
                format!("step {step} does not fit the plan here; restore the file, or start again on an empty account")
            })
        })
        .map_err(SeedError::Journal)?;
        match found {
            // Killed before its first line.
            None => file
                .append(&header(plan, origin))
                .map_err(SeedError::Journal)?,
            Some((_, plan)) if plan != fingerprint => {
                return Err(SeedError::CannotResume(
                    "the suite's account has changed since the journal was started; restore it"
                        .into(),
                ));
            }
            Some((was, _)) if was != origin.to_string() => {
                return Err(SeedError::CannotResume(format!(
                    "the journal is for {was}, not {origin}; set MCP_EVALUATION_APP_URL back"
                )));
            }
            Some(_) => {}
        }
        Ok(Self {
            states,
            file: Some(file),
        })
    }

    pub fn sending(&mut self, step: usize) -> Result<(), FileError> {
        self.append(&Entry::Sent { step })?;
        self.states[step] = State::Sent;
        Ok(())
    }

    pub fn done(&mut self, step: usize, id: Option<String>) -> Result<(), FileError> {
        self.states[step] = State::Done(id.clone());
        self.append(&Entry::Done { step, id })
    }

    fn append(&mut self, entry: &Entry) -> Result<(), FileError> {
        self.file.as_mut().map_or(Ok(()), |file| file.append(entry))
    }

    /// The id of the record that a step created, once it has.
    pub fn id(&self, step: usize) -> Option<&str> {
        if let State::Done(id) = &self.states[step] {
            id.as_deref()
        } else {
            None
        }
    }

    pub fn is_done(&self, step: usize) -> bool {
        matches!(self.states[step], State::Done(_))
    }

    pub fn finished(&self) -> usize {
        (0..self.states.len())
            .filter(|step| self.is_done(*step))
            .count()
    }
}
