//! How a command ends: what is printed where, and the exit code.

use std::{fmt::Display, io::ErrorKind, process::ExitCode};

use serde::Serialize;
use serde_json::{Value, json};

use super::terminal;
use crate::{FileError, diagnostic::Diagnostics, diagnostic::counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Held = 0,
    Wrong = 1,
    Usage = 2,
    Refused = 3,
    Unfinished = 4,
}

impl Exit {
    pub fn unless(held: bool) -> Self {
        if held { Self::Held } else { Self::Wrong }
    }
}

/// A result, good or bad, for standard output.
pub(super) struct Outcome {
    exit: Exit,
    body: Body,
}

enum Body {
    /// For people, and its facts for `--json`.
    Report(String, Value),
    /// A file's text, which no terminal rule may alter.
    Document(String),
}

impl Outcome {
    pub fn new(exit: Exit, text: String, facts: Value) -> Self {
        Self {
            exit,
            body: Body::Report(text, facts),
        }
    }

    pub fn document(text: String) -> Self {
        Self {
            exit: Exit::Held,
            body: Body::Document(text),
        }
    }
}

/// No result, and why, for standard error.
pub(super) struct Failure {
    pub exit: Exit,
    pub message: String,
    /// Printed before the message.
    preamble: String,
    facts: Box<Value>,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Self {
        Self {
            exit,
            message: message.to_string(),
            preamble: String::new(),
            facts: Box::new(json!({})),
        }
    }

    pub fn with(mut self, key: &str, facts: impl Serialize) -> Self {
        self.facts[key] = json!(facts);
        self
    }

    pub fn problems(exit: Exit, subject: impl Display, diagnostics: Diagnostics) -> Self {
        let failure = Self::new(
            exit,
            format!("{} in {subject}", counted(diagnostics.0.len(), "problem")),
        );
        Self {
            preamble: format!("{diagnostics}\n\n"),
            ..failure
        }
        .with("problems", diagnostics)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::new(
            if error.kind() == ErrorKind::AlreadyExists {
                Exit::Refused
            } else {
                Exit::Usage
            },
            error,
        )
    }
}

pub(super) fn finish(result: Result<Outcome, Failure>, as_json: bool) -> ExitCode {
    let document = |exit: Exit, facts: Value| {
        format!(
            "{:#}\n",
            crate::json::merged([
                json!({ "ok": exit == Exit::Held, "exit": exit as u8 }),
                facts
            ])
        )
    };
    let (exit, printed) = match result {
        Ok(Outcome {
            exit,
            body: Body::Document(text),
        }) => (exit, terminal::print_verbatim(&text)),
        Ok(Outcome {
            exit,
            body: Body::Report(_, facts),
        }) if as_json => (exit, terminal::print_verbatim(&document(exit, facts))),
        Ok(Outcome {
            exit,
            body: Body::Report(text, _),
        }) => (exit, terminal::print(&text)),
        Err(mut failure) => {
            terminal::note(&format!("{}error: {}", failure.preamble, failure.message));
            failure.facts["error"] = json!(failure.message);
            (
                failure.exit,
                if as_json {
                    terminal::print_verbatim(&document(failure.exit, *failure.facts))
                } else {
                    Ok(())
                },
            )
        }
    };
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            terminal::note(&format!("error: cannot write the result: {error}"));
            ExitCode::from(Exit::Unfinished as u8)
        }
        _ => ExitCode::from(exit as u8),
    }
}
