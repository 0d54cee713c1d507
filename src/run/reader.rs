//! Builds a [`Run`] from the events of its log.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};

use super::{
    Attempt, CallResult, MOST_TRIALS, Run, Settings, Turn, format_1,
    kept::Kept,
    log::{At, Event, FORMAT, log_path},
};
use crate::{files::FileError, journal};

const MISPLACED: &str = "it does not fit the lines before it; restore the file";
/// Far more than any log's first line.
const LONGEST_HEADER: u64 = 1 << 20;

/// Whether to keep calls' arguments and results, and what the model said on the way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transcripts {
    /// Keep them.
    Keep,
    /// Keep only what scores need, which takes far less memory.
    Skip,
}

impl Run {
    /// Reads a run's directory, or its log, whether or not the run has ended.
    pub fn open(directory: &Path, transcripts: Transcripts) -> Result<Self, FileError> {
        let path = log_path(directory);
        if !path.exists() {
            let cause =
                "there is no such log; name the directory that `run` or `scenarios` printed";
            return Err(FileError::on("read", &path)(io::Error::new(
                io::ErrorKind::NotFound,
                cause,
            )));
        }
        let mut reader = Reader::new(transcripts);
        journal::read(&path, |event| reader.add(event))?;
        reader.finish().ok_or_else(|| {
            let cause = "it is empty; the run was stopped before it began";
            FileError::on("read", &path)(io::Error::other(cause))
        })
    }
}

/// The settings in a log's first line.
pub(super) fn stored_settings(directory: &Path) -> Option<Settings> {
    let file = File::open(log_path(directory)).ok()?.take(LONGEST_HEADER);
    let mut events = serde_json::Deserializer::from_reader(io::BufReader::new(file)).into_iter();
    match events.next()?.ok()? {
        Event::Run { settings, .. } => Some(settings.into_owned()),
        _ => None,
    }
}

/// A tool's result, as much of it as is kept.
#[derive(Clone)]
struct Text {
    kept: Arc<str>,
    bytes: u32,
}

/// Takes a log's events in order. It checks every position in them, so that users of a [`Run`] may index by those.
pub(super) struct Reader {
    transcripts: Transcripts,
    /// `None` until the first line.
    run: Option<Run>,
    /// Where each attempt stands among the run's.
    positions: HashMap<At, usize>,
    /// Of attempts that are unfinished. A try that was killed kept nothing, and leaves the one before it here.
    pub kept: HashMap<At, Kept>,
    /// Long results, by digest.
    texts: HashMap<String, Text>,
    /// Every call to a tool shares one copy of its name.
    tool_names: HashSet<Arc<str>>,
    /// Shared by every result that is not kept.
    empty: Arc<str>,
}

impl Reader {
    pub fn new(transcripts: Transcripts) -> Self {
        Self {
            transcripts,
            run: None,
            positions: HashMap::new(),
            kept: HashMap::new(),
            texts: HashMap::new(),
            tool_names: HashSet::new(),
            empty: "".into(),
        }
    }

    /// The error says what is wrong with the event's line.
    pub fn add(&mut self, event: Event<'static>) -> Result<(), String> {
        let Some(run) = &mut self.run else {
            self.run = Some(begin(event)?);
            return Ok(());
        };
        match event {
            Event::Run { .. } => return Err(MISPLACED.into()),
            Event::Task(task) => run.tasks.push(task.into_owned()),
            Event::Started { at } => {
                let (task, trial) = at;
                if task >= run.tasks.len() || trial >= run.settings.trials {
                    return Err(MISPLACED.into());
                }
                if let Some(&position) = self.positions.get(&at) {
                    run.attempts[position] = Attempt::new(at);
                } else {
                    self.positions.insert(at, run.attempts.len());
                    run.attempts.push(Attempt::new(at));
                }
            }
            Event::Asking { .. } | Event::Calling { .. } | Event::Retrying { .. } => {}
            Event::Reply { at, reply } => {
                let has_one_trial = run.settings.trials == 1;
                let turn = self.compact(reply.into_owned(), has_one_trial);
                self.attempt(at)?.turns.push(turn);
            }
            Event::Kept { at, kept } => {
                self.kept.insert(at, kept);
            }
            Event::Text { digest, text } => {
                self.texts.insert(digest.into_owned(), self.keep(&text));
            }
            Event::Result {
                at,
                call,
                status,
                micros,
                stored,
                text,
                images,
                redacted,
                fault,
            } => {
                let text = if stored {
                    self.texts.get(&*text).ok_or(MISPLACED)?.clone()
                } else {
                    self.keep(&text)
                };
                let turn = self.attempt(at)?.turns.last_mut().ok_or(MISPLACED)?;
                let call = turn.calls.get_mut(call).ok_or(MISPLACED)?;
                call.result = Some(CallResult {
                    status,
                    text: text.kept,
                    bytes: text.bytes,
                    micros,
                    images,
                    is_redacted: redacted,
                    fault,
                });
            }
            Event::Finished {
                at,
                ending,
                millis,
                catalog_redacted,
                evidence,
            } => {
                let attempt = self.attempt(at)?;
                // A list of the right size leaves no gap behind it, as shrinking in place would.
                attempt.turns = attempt.turns.drain(..).collect();
                attempt.ending = ending.into_owned();
                format_1::correct_ending(attempt);
                attempt.millis = millis;
                attempt.is_catalog_redacted = catalog_redacted;
                attempt.evidence = evidence.map(|evidence| Box::new(evidence.into_owned()));
                if attempt.is_finished() {
                    self.kept.remove(&at);
                }
            }
            Event::Graded { at, grade } => {
                self.attempt(at)?.grade = Some(Box::new(grade.into_owned()))
            }
        }
        Ok(())
    }

    /// `None` if the log was empty.
    pub fn finish(self) -> Option<Run> {
        let mut run = self.run?;
        run.attempts
            .sort_unstable_by_key(|attempt| (attempt.task, attempt.trial));
        Some(run)
    }

    fn attempt(&mut self, at: At) -> Result<&mut Attempt, String> {
        match (&mut self.run, self.positions.get(&at)) {
            (Some(run), Some(&position)) => Ok(&mut run.attempts[position]),
            _ => Err("it is about an attempt that was never started; restore the file".into()),
        }
    }

    fn keep(&self, text: &str) -> Text {
        let kept = match self.transcripts {
            Transcripts::Keep => text.into(),
            Transcripts::Skip => self.empty.clone(),
        };
        Text {
            kept,
            bytes: text.len() as u32,
        }
    }

    /// The turn in as little memory as will do, since a log may hold a great many.
    fn compact(&mut self, mut turn: Turn, has_one_trial: bool) -> Turn {
        // A copy of the right size leaves no gap behind it, as shrinking in place would.
        turn.calls = turn.calls.clone();
        for call in &mut turn.calls {
            if let Some(shared) = self.tool_names.get(&call.tool) {
                call.tool = shared.clone();
            } else {
                self.tool_names.insert(call.tool.clone());
            }
        }
        if self.transcripts == Transcripts::Keep {
            return turn;
        }
        // Only a turn without calls can hold the answer.
        if !turn.calls.is_empty() {
            turn.text = Box::default();
        }
        for call in &mut turn.calls {
            call.arguments = Box::default();
        }
        // Ids serve only to spot replays between trials.
        if has_one_trial {
            turn.id = Box::default();
            for call in &mut turn.calls {
                call.id = Box::default();
            }
        }
        turn
    }
}

/// The run that a log's first event begins.
fn begin(event: Event) -> Result<Run, String> {
    let Event::Run {
        format,
        settings,
        choices,
        ..
    } = event
    else {
        return Err(MISPLACED.into());
    };
    if !(1..=FORMAT).contains(&format) {
        return Err(format!(
            "it has format {format}, and this release reads 1 to {FORMAT}; upgrade resume-eval"
        ));
    }
    if !(1..=MOST_TRIALS).contains(&settings.trials) {
        return Err(MISPLACED.into());
    }
    Ok(Run {
        settings: settings.into_owned(),
        choices,
        tasks: Vec::new(),
        attempts: Vec::new(),
    })
}
