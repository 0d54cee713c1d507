//! Where a run is kept.

use std::path::{Path, PathBuf};

use super::{Kind, RunError, Settings, log::log_path, reader};
use crate::calendar::Moment;

/// Where a run is kept.
#[derive(Clone, Debug)]
pub enum Directory {
    /// In this directory.
    At(PathBuf),
    /// In a new directory under this one or, to resume, in the latest there of the run's kind.
    Under(PathBuf),
}

/// Under `runs`.
impl Default for Directory {
    fn default() -> Self {
        Self::Under("runs".into())
    }
}

impl Directory {
    /// The settings of the run that would be resumed, if there is one and its log's first line can be read.
    pub fn stored_settings(&self, kind: Kind) -> Option<Settings> {
        reader::stored_settings(&self.to_resume(kind).ok()?)
    }

    /// Refuses at once a run that could not start or resume here, for a caller that has much to prepare.
    pub fn check(&self, kind: Kind, resume: bool) -> Result<(), RunError> {
        if resume {
            let directory = self.to_resume(kind)?;
            if !log_path(&directory).exists() {
                return Err(RunError::NothingToResume(directory));
            }
        } else if let Self::At(directory) = self
            && directory.is_dir()
            && log_path(directory).exists()
        {
            return Err(RunError::AlreadyExists(directory.clone()));
        }
        Ok(())
    }

    pub(super) fn to_start(&self, kind: Kind) -> PathBuf {
        let parent = match self {
            Self::At(directory) => return directory.clone(),
            Self::Under(parent) => parent,
        };
        let time = Moment::now().format("%Y%m%d-%H%M%S");
        let mut number = 1;
        loop {
            let directory = parent.join(format!("{kind}-{time}-{number}"));
            if !directory.exists() {
                return directory;
            }
            number += 1;
        }
    }

    pub(super) fn to_resume(&self, kind: Kind) -> Result<PathBuf, RunError> {
        match self {
            Self::At(directory) => Ok(directory.clone()),
            Self::Under(parent) => {
                latest(parent, kind).ok_or_else(|| RunError::NothingToResume(parent.clone()))
            }
        }
    }
}

/// Names hold the time, so the latest sorts last.
fn latest(parent: &Path, kind: Kind) -> Option<PathBuf> {
    let prefix = format!("{kind}-");
    let entries = std::fs::read_dir(parent).ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
        .map(|entry| entry.path())
        .max()
}
