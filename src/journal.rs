//! Append-only JSON Lines that survive a kill or a power cut: the seed journal and the run log.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::files::FileError;

const LONGEST_LINE: u64 = 128 << 20;
/// How every line of ours begins.
const LINE_START: &[u8] = br#"{"event":""#;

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

    /// Locks the file, passes each line to `visit`, and drops a last line that a kill cut short,
    /// or the NUL bytes that a power cut left at the end.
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
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut line = Vec::new();
    let mut length = 0;
    let mut has_entries = false;
    for number in 1.. {
        line.clear();
        let read = reader
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)? as u64;
        let damaged = |cause: String| io::Error::other(format!("line {number}: {cause}"));
        // A power cut can leave a file's new length on the disk without its data, which then reads
        // as NULs. JSON holds none of its own. A device may give them without end.
        if let Some((written, rest)) = split_at_nul(&line)
            && could_be_ours(written)
            && file.metadata()?.is_file()
        {
            if is_blank(rest) && ends_blank(&mut reader)? {
                break;
            }
            // Many kinds of file begin with a NUL, and nobody should be told to cut those.
            if has_entries {
                return Err(damaged(lost_data(number - 1)));
            }
        }
        if read == LONGEST_LINE {
            return Err(damaged(format!(
                "it is over the limit of {} MiB",
                LONGEST_LINE >> 20
            )));
        }
        if !line.ends_with(b"\n") && could_be_ours(&line) {
            break;
        }
        if !line.trim_ascii().is_empty() {
            let entry = serde_json::from_slice(&line).map_err(|error| {
                damaged(format!(
                    "resume-eval did not write this ({error}); restore the file, or name another"
                ))
            })?;
            visit(entry).map_err(damaged)?;
            has_entries = true;
        }
        length += read;
    }
    Ok(length)
}

/// Only a line of ours that was cut short may be dropped, never another file's last line.
fn could_be_ours(partial_line: &[u8]) -> bool {
    partial_line.starts_with(LINE_START) || LINE_START.starts_with(partial_line)
}

fn split_at_nul(line: &[u8]) -> Option<(&[u8], &[u8])> {
    // `contains` is much the quicker search, and nearly every line has no NUL.
    if !line.contains(&0) {
        return None;
    }
    let position = line.iter().position(|&byte| byte == 0)?;
    Some(line.split_at(position))
}

/// Whether these are only NULs and line ends, such as the one that an editor adds on saving.
fn is_blank(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, 0 | b'\r' | b'\n'))
}

fn ends_blank(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let block = reader.fill_buf()?;
        if block.is_empty() {
            return Ok(true);
        }
        if !is_blank(block) {
            return Ok(false);
        }
        let length = block.len();
        reader.consume(length);
    }
}

/// Later lines build on the lost ones, so they cannot be read without them.
fn lost_data(whole_lines: usize) -> String {
    format!(
        "NUL bytes stand where data was lost, as after a power cut, and more follows them; restore the file, or move it aside, put its start in its place (`head -n {whole_lines}`), and go on from there with --resume"
    )
}
