//! A child and all that it starts, which end when we do, however we end.
//!
//! No handler runs on SIGKILL, and a launcher such as `npx` does not pass a signal on. So a tiny shell leads the
//! group, and reads a pipe that only we hold. When the pipe closes, it kills the group and itself with it.

use std::io;

use tokio::process::Command;

#[cfg(unix)]
pub(super) struct ProcessGroup {
    leader: tokio::process::Child,
}

#[cfg(unix)]
impl ProcessGroup {
    /// Each line asks the group to terminate.
    const LEADER: &str =
        "trap '' TERM HUP INT; while read -r _; do kill -s TERM 0; done; kill -s KILL 0";

    /// A new group, which `command` will join.
    pub fn for_command(command: &mut Command) -> io::Result<Self> {
        use std::process::Stdio;

        let leader = Command::new("/bin/sh")
            .args(["-c", Self::LEADER])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| io::Error::other(format!("/bin/sh, which watches it: {error}")))?;
        let id = leader.id().expect("it has not been waited for");
        command.process_group(id as i32);
        Ok(Self { leader })
    }

    pub async fn terminate(&mut self) {
        use tokio::io::AsyncWriteExt;

        if let Some(pipe) = &mut self.leader.stdin {
            pipe.write_all(b"\n").await.ok();
        }
    }

    /// Dropping the group kills it too, but does not wait.
    pub async fn kill(mut self) {
        // Waiting closes the pipe first.
        self.leader.wait().await.ok();
    }
}

/// Elsewhere only the child itself is ended.
#[cfg(not(unix))]
pub(super) struct ProcessGroup;

#[cfg(not(unix))]
impl ProcessGroup {
    pub fn for_command(_: &mut Command) -> io::Result<Self> {
        Ok(Self)
    }

    pub async fn terminate(&mut self) {}

    pub async fn kill(self) {}
}
