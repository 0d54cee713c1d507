//! The command that starts a server, and the environment that it gets.

use std::{ffi::OsString, path::PathBuf};

use secrecy::{ExposeSecret, SecretString};
use tokio::process::Command;

use crate::secret::Key;

/// All that a child inherits: what a program needs in order to start, on Unix and then on Windows.
const INHERITED: [&str; 25] = [
    "HOME",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LOGNAME",
    "PATH",
    "SHELL",
    "TERM",
    "TMPDIR",
    "TZ",
    "USER",
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
];

/// A program and how to start it.
#[derive(Clone, Debug, Default)]
pub struct ChildCommand {
    /// The program to run.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// Where it runs; by default, here.
    pub directory: Option<PathBuf>,
    /// Its variables, beside a few such as `PATH` and `HOME`. It inherits no others. Of two with one name, the later counts.
    pub variables: Vec<(String, SecretString)>,
    /// Redacted from all that it says.
    pub secrets: Vec<Key>,
    /// Values that may be secret. They are redacted from its standard error only, where that damages no data.
    pub possible_secrets: Vec<Key>,
}

impl ChildCommand {
    pub(super) fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env_clear();
        for name in INHERITED {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        for (name, value) in &self.variables {
            command.env(name, value.expose_secret());
        }
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        command
    }
}
