//! A scratch directory to run the binary in, and servers for it to talk to.

pub mod model;
mod server;
mod server_5_2;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

pub use self::server::{Reply, Request, Server, api, rpc, runtime};

pub const BINARY: &str = match option_env!("RESUME_EVAL_BINARY") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_resume-eval"),
};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file from outside the repository. Tests that need one are ignored unless asked for.
pub fn recording(path: &str) -> PathBuf {
    Path::new(
        &std::env::var_os("RESUME_EVAL_RECORDINGS")
            .expect("RESUME_EVAL_RECORDINGS names the recordings' folder"),
    )
    .join(path)
}

pub struct Workspace {
    directory: TempDir,
    variables: Vec<(String, String)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Workspace {
    /// Empty, so that the built-in suite applies.
    pub fn new() -> Self {
        Self {
            directory: TempDir::new().unwrap(),
            variables: Vec::new(),
        }
    }

    /// With a copy of the built-in suite.
    pub fn initialised() -> Self {
        let workspace = Self::new();
        workspace.run("init .").exits(0);
        workspace
    }

    /// With a generated suite.
    pub fn synthesized(options: &str) -> Self {
        let workspace = Self::new();
        workspace.run(&format!("synthesize . {options}")).exits(0);
        workspace
    }

    /// With one of `tests/suites`.
    pub fn with_suite(name: &str) -> Self {
        let folder = repository("tests/suites").join(name);
        assert!(folder.is_dir(), "there is no suite {name}");
        let workspace = Self::new();
        for file in ["fixture/account.yaml", "fixture/questions.yaml"] {
            let text = fs::read_to_string(folder.join(file))
                .or_else(|_| fs::read_to_string(repository(file)));
            workspace.write(file, text.unwrap());
        }
        // Some of the suites are invalid on purpose.
        let ran = workspace.run("generate");
        assert!(matches!(ran.code, Some(0 | 1)), "{}", ran.all());
        workspace
    }

    pub fn set(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Points the commands at a server that takes the sandbox's keys.
    pub fn against(self, server: &Server) -> Self {
        self.set("MCP_EVALUATION_APP_URL", &server.origin)
            .set("MCP_EVALUATION_API_KEY", "sandbox-write")
            .set("MCP_EVALUATION_READ_API_KEY", "sandbox-read")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old:?}");
        self.write(name, text.replacen(old, new, 1));
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.directory.path()).env_clear();
        command
            .envs(
                std::env::vars()
                    .filter(|(name, _)| ["PATH", "SYSTEMROOT"].contains(&name.as_str())),
            )
            .envs(self.variables.clone());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}:\n{}", self.all()))
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.err, self.out)
    }

    /// For snapshots: without ports and ids.
    pub fn steady(&self) -> String {
        let text = regex::Regex::new(r"127\.0\.0\.1:\d+")
            .unwrap()
            .replace_all(&self.all(), "127.0.0.1:PORT")
            .into_owned();
        regex::Regex::new("[0-9a-f]{8}-[0-9a-f-]{27}")
            .unwrap()
            .replace_all(&text, "ID")
            .into_owned()
    }
}

#[cfg(unix)]
pub fn interrupt(child: &std::process::Child) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..6_000 {
        if condition() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    panic!("it never happened");
}

/// A child that is ended with the test.
pub struct Running(pub std::process::Child);

impl Running {
    pub fn first_line(&mut self) -> String {
        std::io::BufRead::lines(std::io::BufReader::new(self.0.stdout.take().unwrap()))
            .next()
            .unwrap()
            .unwrap()
    }

    /// Ends it, and gives what it wrote to standard error.
    pub fn stop(mut self) -> String {
        self.0.kill().unwrap();
        std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub fn evaluation(pairs: &[(&str, &str)]) -> String {
    resume_eval::question::xml::write(pairs.iter().map(|(question, answer)| {
        resume_eval::question::xml::Pair {
            question: (*question).into(),
            answer: (*answer).into(),
        }
    }))
}
