//! What `run` and `scenarios` share: their flags, progress on the terminal, and the closing report.

use std::{cell::OnceCell, path::PathBuf, time::Duration};

use indicatif::ProgressBar;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure, Global, Outcome, environment::Environment, model::ModelArgs, report::run_name,
    suite::quoted, target, terminal,
};
use crate::{
    model::Provider,
    report::Report,
    run::{self, Directory, Kind, Options, Progress, RunError},
};

#[derive(clap::Args)]
pub(super) struct SessionArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Attempts at once [default: 16, or 1 if they may write to a shared server]
    #[arg(long, value_name = "N", value_parser = target::concurrency())]
    concurrency: Option<u16>,
    /// Attempts at each task, for pass^k [default: 1]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=i64::from(run::MOST_TRIALS)))]
    trials: Option<u32>,
    /// Model requests in one attempt [default: 20 for a question, 10 for a scenario]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    max_turns: Option<u32>,
    /// Seconds of the model's own time in one attempt [default: 600 for a question, 120 for a scenario]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Seconds after which a request to the model is sent again [default: twice --timeout, up to 600 or --timeout]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    request_timeout: Option<Duration>,
    /// Stop once this many tokens are spent; requests under way may go over
    #[arg(long, value_name = "N")]
    token_budget: Option<u64>,
    /// The run's directory [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on with the run in --out, or else the latest under runs/
    #[arg(long)]
    resume: bool,
    /// Exit with 1 if the score is under this, from 0 to 1
    #[arg(long, value_name = "X", value_parser = share)]
    min_score: Option<f64>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds) if (0.001..=86_400.0).contains(&seconds) => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err("give a number of seconds, up to 86400"),
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(share) if (0.0..=1.0).contains(&share) => Ok(share),
        _ => Err("give a number from 0 to 1, such as 0.8"),
    }
}

impl SessionArgs {
    /// The model to run. A resumed run has its stored model and API, unless others are named.
    pub fn provider(&self, kind: Kind, environment: &Environment) -> Result<Provider, Failure> {
        let stored = if self.resume {
            self.directory().stored_settings(kind)
        } else {
            None
        };
        self.model.provider(stored.as_ref(), environment)
    }

    pub fn options<'a>(
        &self,
        environment: &Environment,
        stop: &CancellationToken,
        progress: &'a dyn Fn(Progress),
    ) -> Options<'a> {
        Options {
            directory: self.directory(),
            resume: self.resume,
            trials: self.trials,
            max_turns: self.max_turns,
            timeout: self.timeout,
            request_timeout: self.request_timeout,
            concurrency: self.concurrency.map(usize::from),
            token_budget: self.token_budget,
            secrets: environment.all_keys(),
            stop: stop.clone(),
            progress: Some(progress),
        }
    }

    pub fn check_directory(&self, kind: Kind) -> Result<(), RunError> {
        self.directory().check(kind, self.resume)
    }

    fn directory(&self) -> Directory {
        self.out.clone().map(Directory::At).unwrap_or_default()
    }

    /// The run's report, with what to do next.
    pub fn render(&self, outcome: &run::Outcome, global: &Global) -> Outcome {
        if let Some(cause) = &outcome.stopped_by {
            terminal::note(&format!("error: the run stopped: {cause}"));
        }
        let name = run_name(&outcome.directory);
        let report = Report::new(&name, &outcome.run);
        let (exit, advice) = self.conclude(&report, &quoted(&outcome.directory));
        // A large run's report is costly, so only the form that is printed is made.
        if !global.json {
            return Outcome::new(exit, report.brief() + &advice, json!({}));
        }
        let mut facts = report.to_json(false);
        facts["directory"] = json!(outcome.directory.to_string_lossy());
        facts["stopped_by"] = json!(outcome.stopped_by);
        Outcome::new(exit, String::new(), facts)
    }

    fn conclude(&self, report: &Report, path: &str) -> (Exit, String) {
        if report.summary.unfinished > 0 {
            let advice = format!(
                "Next: the command that started it, with `--resume --out {path}`, retries what is unfinished, and repeats nothing else."
            );
            return (Exit::Unfinished, advice);
        }
        if report.summary.redacted > 0 {
            let advice = format!(
                "Next: give each value that is no secret by --header NAME=VALUE or --env NAME=VALUE, and add `--resume --out {path}`. \
                 If it is a real secret, stop the server from echoing it."
            );
            return (Exit::Unfinished, advice);
        }
        // Rounding must not fail a score that equals the minimum.
        if let Some(least) = self.min_score
            && report
                .summary
                .score
                .is_none_or(|score| score < least - 1e-9)
        {
            let advice = format!(
                "✗ The score is under --min-score {least}.\nNext: `resume-eval report {path}` explains each failure."
            );
            return (Exit::Wrong, advice);
        }
        if self.min_score.is_some() && report.summary.replayed > 0 {
            let samples = report.summary.samples;
            let asked = samples + report.summary.replayed;
            let advice = format!(
                "✗ --min-score needs every trial to be a true sample, and only {samples} of {asked} are; the rest were replayed.\n\
                 Next: turn the gateway's cache off, and start a new run."
            );
            return (Exit::Unfinished, advice);
        }
        let advice = format!(
            "Next: `resume-eval report {path} -o report.html` writes a page with every transcript."
        );
        (Exit::Held, advice)
    }
}

/// Shows a run's progress: a bar, which is cleared when this is dropped, or with `--verbose` a line for each step.
pub(super) struct ProgressView {
    is_verbose: bool,
    bar: OnceCell<ProgressBar>,
}

impl ProgressView {
    pub fn new(global: &Global, environment: &Environment) -> Result<Self, Failure> {
        let is_verbose = global.verbose
            || environment
                .setting("ENABLE_LOGGING")?
                .is_some_and(|value| value.eq_ignore_ascii_case("true"));
        Ok(Self {
            is_verbose,
            bar: OnceCell::new(),
        })
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Note(note) => terminal::note(&format!("note: {note}")),
            Progress::Retrying { .. } => match self.bar.get() {
                Some(bar) => bar.suspend(|| narrate(progress)),
                None => narrate(progress),
            },
            _ if self.is_verbose => narrate(progress),
            Progress::Began { pending } => {
                self.bar
                    .get_or_init(|| terminal::progress_bar(pending, "attempts"));
            }
            Progress::Ended { .. } => {
                if let Some(bar) = self.bar.get() {
                    bar.inc(1);
                }
            }
            Progress::Asking { .. } | Progress::Calling { .. } => {}
        }
    }
}

fn narrate(progress: Progress) {
    let (task, trial, step) = match progress {
        Progress::Asking { task, trial, turn } => (task, trial, format!("turn {}", turn + 1)),
        Progress::Calling {
            task,
            trial,
            tool,
            id,
        } => (task, trial, format!("call {tool} ({id})")),
        Progress::Retrying { task, trial, cause } => {
            // A child's last words may follow, and the log has them all.
            let mut lines = cause.lines();
            let ends: Vec<_> = lines.next().into_iter().chain(lines.next_back()).collect();
            (task, trial, format!("retrying: {}", ends.join(" ")))
        }
        Progress::Ended {
            task,
            trial,
            ending,
        } => (task, trial, format!("ended: {}", json!(ending))),
        Progress::Note(_) | Progress::Began { .. } => return,
    };
    terminal::note(&format!("[{task} trial {}] {step}", trial + 1));
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        let exit = match error {
            RunError::Log(error) => return error.into(),
            RunError::OutOfRange { .. }
            | RunError::NoTasks
            | RunError::NoSuchTool { .. }
            | RunError::SecretInTask(_)
            | RunError::NothingToResume(_) => Exit::Usage,
            RunError::Interrupted
            | RunError::Connect { .. }
            | RunError::NoToolAllowed(_)
            | RunError::ToolsMissing(_)
            | RunError::BehindGateway
            | RunError::TooManyTools(_)
            | RunError::AlreadyExists(_)
            | RunError::Changed(_)
            | RunError::NeverAnswered(_) => Exit::Refused,
            RunError::ReadBack(_) => Exit::Unfinished,
        };
        Self::new(exit, error)
    }
}
