//! An account that is deleted after use, and the note on disk by which it still can be after a kill.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::SeedError;
use crate::{
    FileError, Key,
    files::{read_text, write_privately},
    reactive_resume::{Account, Login, OnWait, Origin, ServerError},
};

/// An account that this program made, and has yet to delete or keep.
///
/// If it is dropped, the account stays and so does its note, for [`Throwaway::left_in`] to find.
pub struct Throwaway {
    /// The account.
    pub account: Account,
    note: PathBuf,
    /// The note, locked for as long as the account is in use.
    _lock: File,
}

#[derive(Deserialize)]
struct Note {
    origin: String,
    email: String,
    password: String,
}

impl Throwaway {
    /// Signs up a made-up user. Its note goes into `folder` first, readable by its owner alone.
    pub async fn sign_up(
        origin: &Origin,
        folder: &Path,
        on_wait: OnWait,
        stop: &CancellationToken,
    ) -> Result<Self, SeedError> {
        let login = Login::invent();
        let note = folder.join(format!("{}.json", login.username()));
        let text = json!({
            "origin": origin.to_string(),
            "email": login.email,
            "password": login.password.expose(),
        });
        let throwaway = Self {
            _lock: write_privately(&note, &format!("{text}\n")).map_err(SeedError::Note)?,
            account: Account::new(origin.clone(), login, on_wait),
            note,
        };
        let Err(error) = throwaway.account.sign_up(stop).await else {
            return Ok(throwaway);
        };
        if error.leaves_doubt() {
            // If this fails too, the note stays.
            throwaway.delete().await.ok();
        } else {
            throwaway.keep();
        }
        if stop.is_cancelled() {
            return Err(SeedError::Interrupted);
        }
        Err(error.into())
    }

    /// The accounts whose notes lie in `folder`, and that no running command is using.
    pub fn left_in(folder: &Path, on_wait: &OnWait) -> Vec<Result<Self, FileError>> {
        let mut left = Vec::new();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let note = entry.path();
            if note.extension().is_some_and(|ending| ending == "json") {
                left.extend(Self::open(note, on_wait).transpose());
            }
        }
        left
    }

    /// `None` if it is in use, or has just been removed.
    fn open(note: PathBuf, on_wait: &OnWait) -> Result<Option<Self>, FileError> {
        let lock = match File::open(&note) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(FileError::on("open", &note))?,
        };
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) || !note.exists() {
            return Ok(None);
        }
        let Some((origin, login)) = parse(&read_text(&note, 1)?) else {
            let cause = io::Error::other(
                "it is not the note of an account that resume-eval made; remove it",
            );
            return Err(FileError::on("use", &note)(cause));
        };
        Ok(Some(Self {
            account: Account::new(origin, login, on_wait.clone()),
            note,
            _lock: lock,
        }))
    }

    /// Where its note is.
    pub fn note(&self) -> &Path {
        &self.note
    }

    /// Deletes the account, and then its note. `false` if the server has no such account.
    pub async fn delete(self) -> Result<bool, ServerError> {
        let was_there = self.account.delete().await?;
        self.keep();
        Ok(was_there)
    }

    /// Removes the note, so that no later command deletes the account.
    pub fn keep(self) -> Account {
        fs::remove_file(&self.note).ok();
        if let Some(folder) = self.note.parent() {
            // This fails, as it should, while the folder holds another note.
            fs::remove_dir(folder).ok();
        }
        self.account
    }
}

/// Only a user of our own making, on this machine, is ever deleted.
fn parse(text: &str) -> Option<(Origin, Login)> {
    let note: Note = serde_json::from_str(text).ok()?;
    let login = Login {
        email: note.email,
        password: Key::new(&note.password).ok()?,
    };
    let origin = note.origin.parse().ok()?;
    login.is_invented().then_some((origin, login))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_names_only_an_invented_user_on_this_machine() {
        let parses = |origin: &str, email: &str| {
            let note = json!({ "origin": origin, "email": email, "password": "0123456789abcdef" });
            parse(&note.to_string()).is_some()
        };
        let invented = Login::invent().email;
        assert!(parses("http://127.0.0.1:3000", &invented));
        assert!(!parses("http://example.com", &invented));
        assert!(!parses("http://127.0.0.1:3000", "mira@example.test"));
        assert!(!parses(
            "http://127.0.0.1:3000",
            "resume-eval-mira@example.test"
        ));
    }
}
