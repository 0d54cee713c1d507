//! A running child: messages over its standard streams, its last words, and its end.

use std::{
    io,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, future::ready, stream::BoxStream};
use rmcp::{
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{async_rw::JsonRpcMessageCodec, sink_stream::SinkStreamTransport},
};
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, ChildStdin, ChildStdout},
    time::{sleep, timeout},
};
use tokio_util::{
    codec::{AnyDelimiterCodec, FramedRead, FramedWrite},
    sync::CancellationToken,
    task::AbortOnDropHandle,
};

use super::{ChildCommand, McpError, message, process_group::ProcessGroup};
use crate::{
    http::LARGEST_REPLY,
    secret::{Key, scrub},
};

/// How long a child has to leave once its input is closed, and again once it is asked to terminate.
const GRACE: Duration = Duration::from_secs(2);

type Transport = SinkStreamTransport<
    FramedWrite<ChildStdin, JsonRpcMessageCodec<ClientJsonRpcMessage>>,
    BoxStream<'static, ServerJsonRpcMessage>,
>;

/// Dropping it kills the child, and all that the child started.
pub(super) struct Process {
    supervisor: AbortOnDropHandle<()>,
    closing: CancellationToken,
    errors: ErrorTail,
    secrets: Vec<Key>,
}

impl Process {
    pub fn start(command: &ChildCommand) -> Result<(Self, Transport), McpError> {
        let (mut child, group) = spawn(command).map_err(|error| {
            let program = command.program.display();
            let is_whole_line =
                error.kind() == io::ErrorKind::NotFound && program.to_string().contains(' ');
            let cure = if is_whole_line {
                "; give its arguments apart from it, in a config under `args`"
            } else {
                ""
            };
            McpError::Unreachable(format!("cannot start {program}: {error}{cure}"))
        })?;
        let stdin = child.stdin.take().expect("it is piped");
        let stdout = child.stdout.take().expect("it is piped");
        let stderr = child.stderr.take().expect("it is piped");

        let errors = ErrorTail::default();
        tokio::spawn(errors.clone().fill_from(stderr));
        let requests = FramedWrite::new(stdin, JsonRpcMessageCodec::default());
        let transport = SinkStreamTransport::new(requests, messages(stdout, errors.clone()));
        let closing = CancellationToken::new();
        let supervisor = tokio::spawn(supervise(child, group, closing.clone()));
        let process = Self {
            supervisor: AbortOnDropHandle::new(supervisor),
            closing,
            errors,
            secrets: [&command.secrets[..], &command.possible_secrets].concat(),
        };
        Ok((process, transport))
    }

    /// The end of its standard error, redacted, once a child that has just died has had a moment to be heard.
    pub async fn last_words(&self) -> String {
        sleep(Duration::from_millis(50)).await;
        self.errors.text(&self.secrets)
    }

    pub fn kill(&self) {
        self.supervisor.abort();
    }

    /// Gives it time to leave by itself. Its input must have been closed.
    pub async fn end(self) {
        self.closing.cancel();
        self.supervisor.await.ok();
    }
}

fn spawn(command: &ChildCommand) -> io::Result<(Child, ProcessGroup)> {
    let mut command = command.to_command();
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let group = ProcessGroup::for_command(&mut command)?;
    Ok((command.spawn()?, group))
}

async fn supervise(mut child: Child, mut group: ProcessGroup, closing: CancellationToken) {
    let has_ended = closing.run_until_cancelled(child.wait()).await.is_some();
    if !has_ended && timeout(GRACE, child.wait()).await.is_err() {
        group.terminate().await;
        timeout(GRACE, child.wait()).await.ok();
    }
    // What a dead server started may hold its output open, and so hide its death.
    group.kill().await;
    child.kill().await.ok();
}

fn messages(stdout: ChildStdout, errors: ErrorTail) -> BoxStream<'static, ServerJsonRpcMessage> {
    let codec = AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), LARGEST_REPLY);
    let read = move |line| match line {
        Ok::<tokio_util::bytes::Bytes, _>(line) => ready(message::read(&line)),
        // The stream ends after an error.
        Err(_) => {
            let limit = LARGEST_REPLY >> 20;
            errors.push(format!("\n(a reply is over the limit of {limit} MiB)").as_bytes());
            ready(None)
        }
    };
    FramedRead::new(stdout, codec).filter_map(read).boxed()
}

/// The end of what a child wrote to standard error, which usually says why it died.
#[derive(Clone, Default)]
struct ErrorTail(Arc<Mutex<Vec<u8>>>);

impl ErrorTail {
    const SHOWN: usize = 1_500;
    /// Far more than is shown, so that no secret is cut in two before it is redacted.
    const KEPT: usize = 64 << 10;

    async fn fill_from(self, mut stderr: ChildStderr) {
        let mut chunk = [0; 4_096];
        while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
            self.push(&chunk[..length]);
        }
    }

    fn push(&self, bytes: &[u8]) {
        let mut tail = self.0.lock().expect("never poisoned");
        tail.extend_from_slice(bytes);
        let excess = tail.len().saturating_sub(Self::KEPT);
        tail.drain(..excess);
    }

    fn text(&self, secrets: &[Key]) -> String {
        let bytes = self.0.lock().expect("never poisoned");
        let text = scrub(secrets, String::from_utf8_lossy(&bytes).into_owned());
        let start = text.ceil_char_boundary(text.len().saturating_sub(Self::SHOWN));
        text[start..].trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_at_the_edge_of_what_is_shown_is_not_cut_in_two() {
        let tail = ErrorTail::default();
        tail.push(b"token-0123456789abcdef");
        tail.push(&[b'.'; ErrorTail::SHOWN - 10]);
        let text = tail.text(&[Key::new("token-0123456789abcdef").unwrap()]);
        assert!(text.starts_with("[key]."), "{text}");
    }
}
