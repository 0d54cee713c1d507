//! A server run as a child process.

use std::{
    ffi::OsString,
    path::PathBuf,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use rmcp::transport::TokioChildProcess;
use secrecy::{ExposeSecret, SecretString};
use tokio::{io::AsyncReadExt, process::Command};

use super::McpError;
use crate::secret::{Key, scrub};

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

/// The end of what a child wrote to standard error, which usually says why it died.
#[derive(Clone, Default)]
pub(super) struct ErrorTail {
    bytes: Arc<Mutex<Vec<u8>>>,
    secrets: Vec<Key>,
}

impl ChildCommand {
    pub(super) fn spawn(&self, errors: &ErrorTail) -> Result<TokioChildProcess, McpError> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).kill_on_drop(true);
        command.env_clear();
        for name in INHERITED {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        for (name, value) in &self.variables {
            command.env(name, value.expose_secret());
        }
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let spawned = TokioChildProcess::builder(command)
            .max_line_length(crate::http::LARGEST_REPLY)
            .stderr(Stdio::piped())
            .spawn();
        let (child, stderr) = spawned.map_err(|error| {
            McpError::Unreachable(format!("cannot start {}: {error}", self.program.display()))
        })?;
        if let Some(mut stderr) = stderr {
            let tail = errors.clone();
            tokio::spawn(async move {
                let mut chunk = [0; 4_096];
                while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
                    tail.push(&chunk[..length]);
                }
            });
        }
        Ok(child)
    }
}

impl ErrorTail {
    const SHOWN: usize = 1_500;
    /// Far more than is shown, so that no secret is cut in two before it is redacted.
    const KEPT: usize = 64 << 10;

    pub fn of(command: &ChildCommand) -> Self {
        Self {
            bytes: Arc::default(),
            secrets: [&command.secrets[..], &command.possible_secrets].concat(),
        }
    }

    fn push(&self, bytes: &[u8]) {
        let mut tail = self.bytes.lock().expect("never poisoned");
        tail.extend_from_slice(bytes);
        let excess = tail.len().saturating_sub(Self::KEPT);
        tail.drain(..excess);
    }

    pub fn text(&self) -> String {
        let bytes = self.bytes.lock().expect("never poisoned");
        let text = scrub(&self.secrets, String::from_utf8_lossy(&bytes).into_owned());
        let start = text.ceil_char_boundary(text.len().saturating_sub(Self::SHOWN));
        text[start..].trim().to_owned()
    }

    /// The text, once a child that has just ended has had a moment to be heard.
    pub async fn settled(&self) -> String {
        tokio::time::sleep(Duration::from_millis(50)).await;
        self.text()
    }
}
