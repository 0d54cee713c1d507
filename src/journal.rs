//! Append-only JSON Lines that survive a kill: the seed journal and the run log.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::files::FileError;

const LONGEST_LINE: u64 = 128 << 20;

/// A file that only this process appends to.
pub(crate) struct Appender {
    file: File,
    path: PathBuf,
    /// The length up to the last whole line.
    length: u64,
    /// Whether part of a line may lie beyond that.
    torn: bool,
}

impl Appender {
    pub fn create(path: &Path) -> Result<Self, FileError> {
        Self::open(path, OpenOptions::new().create_new(true)).map_err(FileError::on("create", path))
    }

    /// Locks the file, passes each line to `visit`, and drops a last line that a kill cut short.
    pub fn reopen<T: DeserializeOwned>(
        path: &Path,
        visit: impl FnMut(T) -> Result<(), String>,
    ) -> Result<Self, FileError> {
        let mut appender =
            Self::open(path, &mut OpenOptions::new()).map_err(FileError::on("open", path))?;
        appender.length = read_from(&appender.file, visit).map_err(FileError::on("read", path))?;
        Ok(appender)
    }

    fn open(path: &Path, options: &mut OpenOptions) -> io::Result<Self> {
        let file = options.read(true).write(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => Err(io::Error::other(
                "another resume-eval is writing it; wait for that one to end",
            )),
            // Some file systems have no locks.
            _ => Ok(Self {
                file,
                path: path.to_owned(),
                length: 0,
                torn: true,
            }),
        }
    }

    /// One line, unbuffered. What a kill or a full disk left of an earlier one is overwritten.
    pub fn append(&mut self, entry: &impl Serialize) -> Result<(), FileError> {
        self.append_line(serde_json::to_string(entry).expect("an entry is plain data"))
    }

    pub fn append_line(&mut self, mut line: String) -> Result<(), FileError> {
        line.push('\n');
        let mut write = || {
            if std::mem::replace(&mut self.torn, true) {
                self.file.set_len(self.length)?;
                io::Seek::seek(&mut self.file, io::SeekFrom::Start(self.length))?;
            }
            self.file.write_all(line.as_bytes())
        };
        write().map_err(FileError::on("write", &self.path))?;
        self.torn = false;
        self.length += line.len() as u64;
        Ok(())
    }
}

/// Passes each whole line to `visit`, while another process may still be appending.
pub(crate) fn read<T: DeserializeOwned>(
    path: &Path,
    visit: impl FnMut(T) -> Result<(), String>,
) -> Result<(), FileError> {
    File::open(path)
        .and_then(|file| read_from(&file, visit))
        .map(drop)
        .map_err(FileError::on("read", path))
}

/// Returns the length up to the last whole line.
fn read_from<T: DeserializeOwned>(
    file: &File,
    mut visit: impl FnMut(T) -> Result<(), String>,
) -> io::Result<u64> {
    let (mut reader, mut line, mut length) =
        (BufReader::with_capacity(1 << 16, file), Vec::new(), 0);
    for number in 1.. {
        line.clear();
        let read = reader
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)? as u64;
        let damaged = |cause: String| io::Error::other(format!("line {number}: {cause}"));
        if read == LONGEST_LINE {
            return Err(damaged(format!(
                "it is over the limit of {} MiB",
                LONGEST_LINE >> 20
            )));
        }
        // Only a line of ours that was cut short may be dropped, never another file's last line.
        let start = br#"{"event":""#;
        if !line.ends_with(b"\n") && (line.starts_with(start) || start.starts_with(&line)) {
            break;
        }
        if !line.trim_ascii().is_empty() {
            let entry = serde_json::from_slice(&line).map_err(|error| {
                damaged(format!(
                    "resume-eval did not write this ({error}); restore the file, or name another"
                ))
            })?;
            visit(entry).map_err(damaged)?;
        }
        length += read;
    }
    Ok(length)
}
