//! Reading text within a size limit, and writing files whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

/// A file that could not be read or written.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {source}", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    source: io::Error,
}

impl FileError {
    pub(crate) fn on(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self {
            action,
            path: path.to_owned(),
            source,
        }
    }

    /// What went wrong, without the file's name.
    pub(crate) fn cause(&self) -> String {
        self.source.to_string()
    }

    /// Why the system refused.
    pub fn kind(&self) -> io::ErrorKind {
        self.source.kind()
    }
}

pub(crate) fn read_bytes(path: &Path, most_mib: u64) -> Result<Vec<u8>, FileError> {
    let read = || {
        let (file, most) = (File::open(path)?, most_mib << 20);
        let mut bytes = Vec::new();
        // A pipe or a device has no length to check beforehand.
        if file.metadata()?.len() > most
            || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most
        {
            return Err(io::Error::other(format!(
                "it is over the limit of {most_mib} MiB; split it or name another file"
            )));
        }
        Ok(bytes)
    };
    read().map_err(FileError::on("read", path))
}

/// Reads UTF-8, or whatever a byte-order mark announces.
pub(crate) fn read_text(path: &Path, most_mib: u64) -> Result<String, FileError> {
    decode(path, &read_bytes(path, most_mib)?, encoding_rs::UTF_8)
}

pub(crate) fn decode(
    path: &Path,
    bytes: &[u8],
    encoding: &'static encoding_rs::Encoding,
) -> Result<String, FileError> {
    let (text, encoding, malformed) = encoding.decode(bytes);
    if malformed {
        let line = text
            .split('\u{FFFD}')
            .next()
            .unwrap_or_default()
            .split('\n')
            .count();
        let cause = format!(
            "line {line} is not valid {}; save the file as UTF-8",
            encoding.name()
        );
        return Err(FileError::on("read", path)(io::Error::other(cause)));
    }
    Ok(text.into_owned())
}

/// Whether a write may replace a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Existing {
    Replace,
    Keep,
}

/// Writes beside the target and renames, so that no reader sees half a file.
pub(crate) fn write_atomically(
    path: &Path,
    text: &str,
    existing: Existing,
) -> Result<(), FileError> {
    let write = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            // Renaming over a pipe or a device would replace it.
            return fs::write(path, text);
        }
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut draft =
            tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
        draft.as_file_mut().write_all(text.as_bytes())?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        match existing {
            Existing::Replace => draft.persist(&target)?,
            Existing::Keep => draft.persist_noclobber(&target)?,
        };
        Ok(())
    };
    write().map_err(FileError::on("write", path))
}

/// As [`write_atomically`], for secrets: only the owner can read the file, from its first byte on.
/// It is locked before it takes its name, and until the result is dropped.
pub(crate) fn write_privately(path: &Path, text: &str) -> Result<File, FileError> {
    let write = || {
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        // Some file systems have no locks.
        draft.as_file().try_lock().ok();
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&target)?)
    };
    write().map_err(FileError::on("write", path))
}

/// Creates all of `files` under `folder`, or none of them. Nothing is overwritten.
pub(crate) fn create_all(folder: &Path, files: &[(String, String)]) -> Result<(), FileError> {
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        let cause = io::Error::new(
            io::ErrorKind::AlreadyExists,
            "it already exists, and nothing is overwritten; choose another directory",
        );
        return Err(FileError::on("create", taken)(cause));
    }
    for (index, (path, (_, text))) in paths.iter().zip(files).enumerate() {
        write_atomically(path, text, Existing::Keep).inspect_err(|_| {
            for written in &paths[..index] {
                fs::remove_file(written).ok();
            }
        })?;
    }
    Ok(())
}
