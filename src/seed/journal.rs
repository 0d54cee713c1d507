//! The record of which writes went out and which came back. It holds no key.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Plan, SeedError};
use crate::{files::FileError, journal::Appender, reactive_resume::Origin};

const FORMAT: u32 = 1;
const MISPLACED_HEADER: &str = "a journal has one `seed` line, its first; restore the file";

/// One line of the file.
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

impl State {
    fn is_done(&self) -> bool {
        matches!(self, Self::Done(_))
    }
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

/// Creates a journal file that holds only its header.
fn create_file(path: &Path, plan: &Plan, origin: &Origin) -> Result<Appender, FileError> {
    let mut file = Appender::create(path)?;
    if let Err(error) = file.append(&header(plan, origin)) {
        // Left behind, it would make the next run ask for --resume.
        std::fs::remove_file(path).ok();
        return Err(error);
    }
    Ok(file)
}

/// What a journal's first line says that it belongs to.
struct Header {
    origin: String,
    fingerprint: String,
}

/// Rebuilds the state of every step from the lines of an earlier run's journal.
struct Replay<'a> {
    plan: &'a Plan<'a>,
    /// Of `plan`, to compare with the header's.
    fingerprint: String,
    header: Option<Header>,
    states: Vec<State>,
}

impl Replay<'_> {
    fn apply(&mut self, entry: Entry) -> Result<(), String> {
        match entry {
            Entry::Seed {
                format,
                origin,
                plan,
            } => self.set_header(
                format,
                Header {
                    origin,
                    fingerprint: plan,
                },
            ),
            Entry::Sent { step } => self.set_state(step, State::Sent),
            Entry::Done { step, id } => self.set_state(step, State::Done(id)),
        }
    }

    fn set_header(&mut self, format: u32, header: Header) -> Result<(), String> {
        if self.header.is_some() {
            return Err(MISPLACED_HEADER.into());
        }
        if format != FORMAT {
            return Err(format!(
                "it has format {format}, and this release reads {FORMAT}; upgrade resume-eval"
            ));
        }
        self.header = Some(header);
        Ok(())
    }

    fn set_state(&mut self, step: usize, state: State) -> Result<(), String> {
        let Some(header) = &self.header else {
            return Err(MISPLACED_HEADER.into());
        };
        if header.fingerprint != self.fingerprint {
            // Another plan's step numbers mean nothing here. `check_header` reports the mismatch.
            return Ok(());
        }
        if !self.is_possible(step, &state) {
            return Err(format!(
                "step {step} does not fit the plan here; restore the file, or start again on an empty account"
            ));
        }
        self.states[step] = state;
        Ok(())
    }

    /// Only what a real run could have written is trusted: a step follows those that it needs,
    /// is done only once, and has an id exactly if it creates a record.
    fn is_possible(&self, number: usize, state: &State) -> bool {
        let Some(step) = self.plan.steps.get(number) else {
            return false;
        };
        let creates_record = step.record == number;
        if let State::Done(id) = state
            && id.is_some() != creates_record
        {
            return false;
        }
        !self.states[number].is_done()
            && step
                .needs()
                .iter()
                .all(|&earlier| self.states[earlier].is_done())
    }
}

/// Refuses the journal of another plan or another server.
fn check_header(header: &Header, fingerprint: &str, origin: &Origin) -> Result<(), SeedError> {
    if header.fingerprint != fingerprint {
        return Err(SeedError::CannotResume(
            "the suite's account has changed since the journal was started; restore it".into(),
        ));
    }
    if header.origin != origin.to_string() {
        return Err(SeedError::CannotResume(format!(
            "the journal is for {}, not {origin}; set MCP_EVALUATION_APP_URL back",
            header.origin
        )));
    }
    Ok(())
}

impl Journal {
    /// A new journal. Without a path it is kept in memory only.
    pub fn start(path: Option<&Path>, plan: &Plan, origin: &Origin) -> Result<Self, FileError> {
        let file = match path {
            Some(path) => Some(create_file(path, plan, origin)?),
            None => None,
        };
        Ok(Self {
            states: vec![State::Waiting; plan.writes()],
            file,
        })
    }

    /// Reopens the journal of an earlier run of the same plan on the same server.
    pub fn resume(path: &Path, plan: &Plan, origin: &Origin) -> Result<Self, SeedError> {
        let mut replay = Replay {
            plan,
            fingerprint: plan.fingerprint(),
            header: None,
            states: vec![State::Waiting; plan.writes()],
        };
        let mut file =
            Appender::reopen(path, |entry| replay.apply(entry)).map_err(SeedError::Journal)?;
        match &replay.header {
            Some(header) => check_header(header, &replay.fingerprint, origin)?,
            // Killed before its first line.
            None => file
                .append(&header(plan, origin))
                .map_err(SeedError::Journal)?,
        }
        Ok(Self {
            states: replay.states,
            file: Some(file),
        })
    }

    /// Call before sending. If this fails, the write must not go out.
    pub fn sending(&mut self, step: usize) -> Result<(), FileError> {
        self.append(&Entry::Sent { step })?;
        self.states[step] = State::Sent;
        Ok(())
    }

    pub fn done(&mut self, step: usize, id: Option<String>) -> Result<(), FileError> {
        // The write has happened, even if the file cannot be told.
        self.states[step] = State::Done(id.clone());
        self.append(&Entry::Done { step, id })
    }

    fn append(&mut self, entry: &Entry) -> Result<(), FileError> {
        match &mut self.file {
            Some(file) => file.append(entry),
            None => Ok(()),
        }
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
        self.states[step].is_done()
    }

    /// How many steps are done.
    pub fn finished(&self) -> usize {
        self.states.iter().filter(|state| state.is_done()).count()
    }
}
