//! `run.jsonl`: each turn and call is written as it starts, so that a kill keeps its evidence.

use std::{
    borrow::Cow,
    cell::RefCell,
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    Fault,
    kept::Kept,
    reader::{Reader, Transcripts},
    record::{
        Attempt, CallResult, CallStatus, Choices, Ending, Evidence, Grade, Run, Settings, Task,
        Turn,
    },
};
use crate::{
    calendar::Moment,
    digest::digest_of,
    files::FileError,
    journal::Appender,
    secret::{Key, scrub},
};

pub(super) const FORMAT: u32 = 2;
const FILE: &str = "run.jsonl";
/// A longer result is stored once, however many attempts fetch it.
const LONGEST_INLINE: usize = 1_000;

/// An attempt: its task's position, and its trial.
pub(crate) type At = (usize, u32);

/// One line of a log.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event<'a> {
    Run {
        format: u32,
        started: Moment,
        tasks: usize,
        settings: Cow<'a, Settings>,
        #[serde(default)]
        choices: Option<Choices>,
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
        #[serde(default, skip_serializing_if = "is_default")]
        images: u32,
        #[serde(default, skip_serializing_if = "is_default")]
        redacted: bool,
        #[serde(default, skip_serializing_if = "is_default")]
        fault: Option<Box<Fault>>,
    },
    /// A request hung or broke off, and is sent again.
    Retrying {
        at: At,
        cause: Cow<'a, str>,
    },
    /// What an attempt that could not finish takes into its next try.
    Kept {
        at: At,
        kept: Kept,
    },
    Finished {
        at: At,
        ending: Cow<'a, Ending>,
        millis: u64,
        #[serde(default, skip_serializing_if = "is_default")]
        catalog_redacted: bool,
        evidence: Option<Cow<'a, Evidence>>,
    },
    Graded {
        at: At,
        grade: Cow<'a, Grade>,
    },
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Told of each event as it is written.
type Watcher<'a> = Box<dyn Fn(&Event) + 'a>;

/// The log of a run under way.
pub(crate) struct Log<'a> {
    file: RefCell<Appender>,
    /// The digests of the long results that this process has written.
    stored: RefCell<HashSet<String>>,
    /// What the log held, when it was reopened, of attempts that have not begun again.
    kept: RefCell<HashMap<At, Kept>>,
    /// Redacted from all that is written.
    secrets: Vec<Key>,
    pub watcher: Option<Watcher<'a>>,
}

/// The log in a run's directory. The path of a log stands for itself.
pub(crate) fn log_path(directory: &Path) -> PathBuf {
    if directory.is_file() {
        directory.to_owned()
    } else {
        directory.join(FILE)
    }
}

impl Log<'_> {
    /// A new log, with its opening lines.
    pub fn create(
        directory: &Path,
        settings: &Settings,
        choices: &Choices,
        tasks: &[Task],
        secrets: Vec<Key>,
    ) -> Result<Self, FileError> {
        std::fs::create_dir_all(directory).map_err(FileError::on("create", directory))?;
        let path = directory.join(FILE);
        let log = Self::new(Appender::create(&path)?, secrets);
        if let Err(error) = log.begin(settings, choices, tasks, None) {
            // Left behind, it would make the next try fail as a run that exists already.
            std::fs::remove_file(&path).ok();
            return Err(error);
        }
        Ok(log)
    }

    /// The log and what it holds so far, which may be nothing if the run was killed at once.
    pub fn reopen(
        directory: &Path,
        transcripts: Transcripts,
        secrets: Vec<Key>,
    ) -> Result<(Self, Option<Run>), FileError> {
        let mut reader = Reader::new(transcripts);
        let file = Appender::reopen(&log_path(directory), |event| reader.add(event))?;
        let mut log = Self::new(file, secrets);
        log.kept = std::mem::take(&mut reader.kept).into();
        Ok((log, reader.finish()))
    }

    fn new(file: Appender, secrets: Vec<Key>) -> Self {
        Self {
            file: file.into(),
            stored: RefCell::default(),
            kept: RefCell::default(),
            secrets,
            watcher: None,
        }
    }

    /// Writes what `earlier` lacks of the opening lines.
    pub fn begin(
        &self,
        settings: &Settings,
        choices: &Choices,
        tasks: &[Task],
        earlier: Option<&Run>,
    ) -> Result<(), FileError> {
        if earlier.is_none() {
            self.write(&Event::Run {
                format: FORMAT,
                started: Moment::now(),
                tasks: tasks.len(),
                settings: Cow::Borrowed(settings),
                choices: Some(choices.clone()),
            })?;
        }
        let written = earlier.map_or(0, |run| run.tasks.len());
        for task in tasks.iter().skip(written) {
            self.write(&Event::Task(Cow::Borrowed(task)))?;
        }
        Ok(())
    }

    pub fn write(&self, event: &Event) -> Result<(), FileError> {
        if let Some(watcher) = &self.watcher {
            watcher(event);
        }
        let line = serde_json::to_string(event).expect("an event is plain data");
        self.file.borrow_mut().append_line(self.scrub(line))
    }

    /// The text with the run's secrets redacted.
    pub fn scrub(&self, text: String) -> String {
        scrub(&self.secrets, text)
    }

    pub fn write_result(&self, at: At, call: usize, result: &CallResult) -> Result<(), FileError> {
        let stored = result.text.len() > LONGEST_INLINE;
        let text = if stored {
            Cow::Owned(self.store_once(&result.text)?)
        } else {
            Cow::Borrowed(&*result.text)
        };
        self.write(&Event::Result {
            at,
            call,
            status: result.status,
            micros: result.micros,
            stored,
            text,
            images: result.images,
            redacted: result.is_redacted,
            fault: result.fault.clone(),
        })
    }

    /// Writes a long text unless it is there already, and gives its digest.
    fn store_once(&self, text: &str) -> Result<String, FileError> {
        let digest = digest_of(text.as_bytes());
        if !self.stored.borrow().contains(&digest) {
            self.write(&Event::Text {
                digest: Cow::Borrowed(&digest),
                text: Cow::Borrowed(text),
            })?;
            self.stored.borrow_mut().insert(digest.clone());
        }
        Ok(digest)
    }

    /// What was kept of the attempt's last try.
    pub fn take_kept(&self, at: At) -> Kept {
        self.kept.borrow_mut().remove(&at).unwrap_or_default()
    }

    pub fn write_retry(&self, at: At, cause: &str) {
        let cause = Cow::Owned(self.scrub(cause.to_owned()));
        // If the log cannot be written, the next line that matters stops the run.
        self.write(&Event::Retrying { at, cause }).ok();
    }

    pub fn write_ending(&self, attempt: &Attempt) -> Result<(), FileError> {
        self.write(&Event::Finished {
            at: (attempt.task, attempt.trial),
            ending: Cow::Borrowed(&attempt.ending),
            millis: attempt.millis,
            catalog_redacted: attempt.is_catalog_redacted,
            evidence: attempt.evidence.as_deref().map(Cow::Borrowed),
        })
    }
}
