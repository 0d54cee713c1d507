//! `run.jsonl`: each turn and call is written as it starts, so that a kill keeps its evidence.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::{HashMap, HashSet},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::record::{
    Attempt, CallResult, CallStatus, Ending, Evidence, Grade, Run, Settings, Task, Turn, digest_of,
};
use crate::{
    calendar::Moment,
    files::FileError,
    journal::{self, Appender},
    secret::{Key, scrub},
};

const FORMAT: u32 = 1;
const FILE: &str = "run.jsonl";
/// A longer result is stored once, however many attempts fetch it.
const LONGEST_INLINE: usize = 1_000;

/// An attempt: its task's position, and its trial.
pub(crate) type At = (usize, u32);

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event<'a> {
    Run {
        format: u32,
        started: Moment,
        tasks: usize,
        settings: Cow<'a, Settings>,
    },
    Task(Cow<'a, Task>),
    /// Discards any earlier try of the same attempt.
    Started {
        at: At,
    },
    Asking {
        at: At,
        turn: usize,
    },
    Reply {
        at: At,
        reply: Cow<'a, Turn>,
    },
    Calling {
        at: At,
        call: usize,
        id: Cow<'a, str>,
        tool: Cow<'a, str>,
    },
    Text {
        digest: Cow<'a, str>,
        text: Cow<'a, str>,
    },
    /// With `stored`, the text is the digest of an earlier `text` event.
    Result {
        at: At,
        call: usize,
        status: CallStatus,
        micros: u32,
        stored: bool,
        text: Cow<'a, str>,
    },
    Finished {
        at: At,
        ending: Cow<'a, Ending>,
        millis: u64,
        evidence: Option<Cow<'a, Evidence>>,
    },
    Graded {
        at: At,
        grade: Cow<'a, Grade>,
    },
}

/// Whether to keep calls' arguments and results, and what the model said on the way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transcripts {
    /// Keep them.
    Keep,
    /// Keep only what scores need, which takes far less memory.
    Skip,
}

/// Told of each event as it is written.
type Watcher = Box<dyn Fn(&Event)>;

/// The log of a run under way.
pub(crate) struct Log {
    file: RefCell<Appender>,
    stored: RefCell<HashSet<String>>,
    keys: Vec<Key>,
    pub watcher: Option<Watcher>,
}

pub(crate) fn log_path(directory: &Path) -> PathBuf {
    if directory.is_file() {
        directory.to_owned()
    } else {
        directory.join(FILE)
    }
}

impl Log {
    /// `keys` are struck from all that is written.
    pub fn create(
        directory: &Path,
        settings: &Settings,
        tasks: &[Task],
        keys: Vec<Key>,
    ) -> Result<Self, FileError> {
        std::fs::create_dir_all(directory).map_err(FileError::on("create", directory))?;
        let path = directory.join(FILE);
        let log = Self::new(Appender::create(&path)?, keys);
        log.begin(settings, tasks, None)
            .inspect_err(|_| drop(std::fs::remove_file(&path)))?;
        Ok(log)
    }

    /// The log and what it holds so far, which may be nothing if the run was killed at once.
    pub fn reopen(
        directory: &Path,
        transcripts: Transcripts,
        keys: Vec<Key>,
    ) -> Result<(Self, Option<Run>), FileError> {
        let mut builder = Builder::new(transcripts);
        let file = Appender::reopen(&log_path(directory), |event| builder.add(event))?;
        Ok((Self::new(file, keys), builder.finish()))
    }

    fn new(file: Appender, keys: Vec<Key>) -> Self {
        Self {
            file: file.into(),
            stored: RefCell::default(),
            keys,
            watcher: None,
        }
    }

    /// Writes what `earlier` lacks of the opening lines.
    pub fn begin(
        &self,
        settings: &Settings,
        tasks: &[Task],
        earlier: Option<&Run>,
    ) -> Result<(), FileError> {
        if earlier.is_none() {
            self.write(&Event::Run {
                format: FORMAT,
                started: Moment::now(),
                tasks: tasks.len(),
                settings: Cow::Borrowed(settings),
            })?;
        }
        tasks
            .iter()
            .skip(earlier.map_or(0, |run| run.tasks.len()))
            .try_for_each(|task| self.write(&Event::Task(Cow::Borrowed(task))))
    }

    pub fn write(&self, event: &Event) -> Result<(), FileError> {
        self.watcher.iter().for_each(|watch| watch(event));
        let line = serde_json::to_string(event).expect("an event is plain data");
        self.file.borrow_mut().append_line(self.scrub(line))
    }

    pub fn scrub(&self, text: String) -> String {
        scrub(&self.keys, text)
    }

    pub fn write_result(&self, at: At, call: usize, result: &CallResult) -> Result<(), FileError> {
        let stored = result.text.len() > LONGEST_INLINE;
        let text = if stored {
            Cow::Owned(digest_of(result.text.as_bytes()))
        } else {
            Cow::Borrowed(&*result.text)
        };
        if stored && !self.stored.borrow().contains(&*text) {
            self.write(&Event::Text {
                digest: Cow::Borrowed(&text),
                text: Cow::Borrowed(&result.text),
            })?;
            self.stored.borrow_mut().insert(text.to_string());
        }
        self.write(&Event::Result {
            at,
            call,
            status: result.status,
            micros: result.micros,
            stored,
            text,
        })
    }

    pub fn write_ending(&self, attempt: &Attempt) -> Result<(), FileError> {
        let (ending, evidence) = (
            Cow::Borrowed(&attempt.ending),
            attempt.evidence.as_deref().map(Cow::Borrowed),
        );
        self.write(&Event::Finished {
            at: (attempt.task, attempt.trial),
            ending,
            millis: attempt.millis,
            evidence,
        })
    }
}

impl Run {
    /// Reads a run's directory, or its log, whether or not the run has ended.
    pub fn open(directory: &Path, transcripts: Transcripts) -> Result<Self, FileError> {
        let (path, mut builder) = (log_path(directory), Builder::new(transcripts));
        if !path.exists() {
            return Err(FileError::on("read", &path)(io::Error::new(
                io::ErrorKind::NotFound,
                "there is no such log; name the directory that `run` or `scenarios` printed",
            )));
        }
        journal::read(&path, |event| builder.add(event))?;
        builder.finish().ok_or_else(|| {
            FileError::on("read", &path)(io::Error::other(
                "it is empty; the run was stopped before it began",
            ))
        })
    }
}

struct Builder {
    transcripts: Transcripts,
    run: Option<Run>,
    /// Where each attempt stands in `attempts`.
    positions: HashMap<At, usize>,
    attempts: Vec<Attempt>,
    /// Stored results and their lengths, by digest.
    texts: HashMap<String, (Arc<str>, usize)>,
    tool_names: HashSet<Arc<str>>,
    nothing: Arc<str>,
}

impl Builder {
    fn new(transcripts: Transcripts) -> Self {
        Self {
            transcripts,
            run: None,
            positions: HashMap::new(),
            attempts: Vec::new(),
            texts: HashMap::new(),
            tool_names: HashSet::new(),
            nothing: "".into(),
        }
    }

    fn keep(&self, text: &str) -> (Arc<str>, usize) {
        (
            if self.transcripts == Transcripts::Keep {
                text.into()
            } else {
                self.nothing.clone()
            },
            text.len(),
        )
    }

    fn attempt(&mut self, at: At) -> Result<&mut Attempt, String> {
        self.positions
            .get(&at)
            .map(|position| &mut self.attempts[*position])
            .ok_or_else(|| "it is about an attempt that was never started; restore the file".into())
    }

    fn add(&mut self, event: Event<'static>) -> Result<(), String> {
        let misplaced = || Err("it does not fit the lines before it; restore the file".into());
        match (event, &mut self.run) {
            (
                Event::Run {
                    format: FORMAT,
                    settings,
                    ..
                },
                None,
            ) if (1..=super::MOST_TRIALS).contains(&settings.trials) => {
                self.run = Some(Run {
                    settings: settings.into_owned(),
                    tasks: Vec::new(),
                    attempts: Vec::new(),
                })
            }
            (Event::Run { format, .. }, None) if format != FORMAT => {
                return Err(format!(
                    "it has format {format}, and this release reads {FORMAT}; upgrade resume-eval"
                ));
            }
            (Event::Run { .. }, _) | (_, None) => return misplaced(),
            (Event::Task(task), Some(run)) => run.tasks.push(task.into_owned()),
            (Event::Started { at }, Some(run))
                if at.0 >= run.tasks.len() || at.1 >= run.settings.trials =>
            {
                return misplaced();
            }
            (Event::Started { at }, _) => {
                let fresh = Attempt {
                    task: at.0,
                    trial: at.1,
                    ..Attempt::default()
                };
                match *self.positions.entry(at).or_insert(self.attempts.len()) {
                    position if position < self.attempts.len() => self.attempts[position] = fresh,
                    _ => self.attempts.push(fresh),
                }
            }
            (Event::Asking { .. } | Event::Calling { .. }, _) => {}
            (Event::Reply { at, reply }, _) => {
                let mut turn = reply.into_owned();
                self.slim(&mut turn);
                self.attempt(at)?.turns.push(turn);
            }
            (Event::Text { digest, text }, _) => {
                drop(self.texts.insert(digest.into_owned(), self.keep(&text)))
            }
            (
                Event::Result {
                    at,
                    call,
                    status,
                    micros,
                    stored,
                    text,
                },
                _,
            ) => {
                let Some((text, bytes)) = (if stored {
                    self.texts.get(&*text).cloned()
                } else {
                    Some(self.keep(&text))
                }) else {
                    return misplaced();
                };
                let Some(call) = self
                    .attempt(at)?
                    .turns
                    .last_mut()
                    .and_then(|turn| turn.calls.get_mut(call))
                else {
                    return misplaced();
                };
                call.result = Some(CallResult {
                    status,
                    text,
                    bytes: bytes as u32,
                    micros,
                });
            }
            (
                Event::Finished {
                    at,
                    ending,
                    millis,
                    evidence,
                },
                _,
            ) => {
                let attempt = self.attempt(at)?;
                attempt.turns = attempt.turns.drain(..).collect();
                (attempt.ending, attempt.millis, attempt.evidence) = (
                    ending.into_owned(),
                    millis,
                    evidence.map(|it| Box::new(it.into_owned())),
                );
            }
            (Event::Graded { at, grade }, _) => {
                self.attempt(at)?.grade = Some(Box::new(grade.into_owned()))
            }
        }
        Ok(())
    }

    fn slim(&mut self, turn: &mut Turn) {
        // Ids serve only to spot replays between trials.
        let (skip, one_trial) = (
            self.transcripts == Transcripts::Skip,
            self.run
                .as_ref()
                .is_some_and(|run| run.settings.trials == 1),
        );
        // A copy of the right size leaves no gap behind it, as shrinking in place would.
        turn.calls = turn.calls.clone();
        for call in &mut turn.calls {
            self.tool_names.insert(call.tool.clone());
            call.tool = self.tool_names.get(&call.tool).cloned().unwrap_or_default();
            if skip {
                call.arguments = Box::default();
            }
        }
        if skip && !turn.calls.is_empty() {
            turn.text = Box::default();
        }
        if skip && one_trial {
            turn.id = Box::default();
            turn.calls
                .iter_mut()
                .for_each(|call| call.id = Box::default());
        }
    }

    fn finish(mut self) -> Option<Run> {
        self.attempts
            .sort_unstable_by_key(|attempt| (attempt.task, attempt.trial));
        Some(Run {
            attempts: self.attempts,
            ..self.run?
        })
    }
}
