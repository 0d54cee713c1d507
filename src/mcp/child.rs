//! A server run as a child process.

use std::{
    ffi::OsString,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use rmcp::transport::TokioChildProcess;
use tokio::{io::AsyncReadExt, process::Command};

use super::McpError;

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct ChildCommand {
    /// The program to run.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// Variables that it must not inherit.
    pub withheld: Vec<OsString>,
}

/// The end of what a child wrote to standard error, which usually says why it died.
#[derive(Clone, Default)]
pub(super) struct ErrorTail(Arc<Mutex<Vec<u8>>>);

impl ChildCommand {
    pub(super) fn spawn(&self, errors: &ErrorTail) -> Result<TokioChildProcess, McpError> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).kill_on_drop(true);
        for name in &self.withheld {
            command.env_remove(name);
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
    const LENGTH: usize = 1_500;

    fn push(&self, bytes: &[u8]) {
        let mut tail = self.0.lock().expect("never poisoned");
        tail.extend_from_slice(bytes);
        let excess = tail.len().saturating_sub(Self::LENGTH);
        tail.drain(..excess);
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0.lock().expect("never poisoned"))
            .trim()
            .to_owned()
    }

    /// The text, once a child that has just ended has had a moment to be heard.
    pub async fn settled(&self) -> String {
        tokio::time::sleep(Duration::from_millis(50)).await;
        self.text()
    }
}
