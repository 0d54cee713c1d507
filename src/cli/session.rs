//! What `run` and `scenarios` share: their flags, the run's directory and log, progress, and the closing report.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::ProgressBar;
use serde_json::json;

use super::{
    Exit, Failure, Global, Outcome, environment::Environment, model::ModelArgs, report::run_name,
    suite::quoted, target, terminal,
};
use crate::{
    Key,
    calendar::Moment,
    diagnostic::listed,
    model::{Api, Provider},
    report::Report,
    run::{
        self, Run, Settings, Task, Transcripts,
        agent::{Agent, Halt},
        log::{At, Event, Log, log_path},
        record::digest,
        toolbox::{MOST_OPENAI_TOOLS, Toolbox},
    },
    secret::scrub,
};

const RUNS: &str = "runs";

#[derive(clap::Args)]
pub(super) struct SessionArgs {
    #[command(flatten)]
    pub model: ModelArgs,
    /// Attempts at once [default: 16, or 1 if they may write to a shared server]
    #[arg(long, value_name = "N", value_parser = target::concurrency())]
    pub concurrency: Option<u16>,
    /// Attempts at each task, for pass^k
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=i64::from(run::MOST_TRIALS)))]
    trials: u32,
    /// Model requests in one attempt [default: 20 for a question, 10 for a scenario]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub max_turns: Option<u32>,
    /// Seconds for one attempt [default: 600 for a question, 120 for a scenario]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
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
    pub min_score: Option<f64>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .filter(|seconds| (0.001..=86_400.0).contains(seconds))
        .map(Duration::from_secs_f64)
        .ok_or("give a number of seconds, up to 86400")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("give a number from 0 to 1, such as 0.8")
}

/// What a command brings to a session.
pub(super) struct Work<'a> {
    pub command: &'static str,
    pub provider: &'a Provider,
    pub toolbox: &'a Toolbox,
    pub server: String,
    pub max_turns: u32,
    pub tasks: &'a [Task],

    /// Struck from the log.
    pub keys: Vec<Key>,
    pub transcripts: Transcripts,
}

pub(super) struct Session<'a> {
    args: &'a SessionArgs,
    directory: PathBuf,
    pub log: Log,
    /// What a resumed run holds already.
    pub earlier: Option<Run>,
    pub pending: Vec<At>,
    pub bar: ProgressBar,
    is_new: bool,
    transcripts: Transcripts,
}

impl<'a> Session<'a> {
    pub fn open(args: &'a SessionArgs, work: Work, verbose: bool) -> Result<Self, Failure> {
        let Work {
            command,
            provider,
            toolbox,
            tasks,
            ..
        } = work;
        if provider.api == Api::Openai && toolbox.offered.len() > MOST_OPENAI_TOOLS {
            return Err(Failure::new(
                Exit::Refused,
                format!(
                    "{} tools would be offered, and the OpenAI API takes {MOST_OPENAI_TOOLS}; offer fewer, or use --provider anthropic",
                    toolbox.offered.len()
                ),
            ));
        }
        if let Some(task) = tasks.iter().find(|task| {
            task.expected
                .iter()
                .chain([&task.prompt])
                .any(|text| scrub(&work.keys, text.clone()) != *text)
        }) {
            return Err(Failure::new(
                Exit::Usage,
                format!(
                    "question {} holds the value of a key or of a --header-env, which is struck from all that a model sees; reword it, or pass that value another way",
                    task.id
                ),
            ));
        }
        let settings = Settings {
            command: command.into(),
            provider: provider.api.to_string(),
            provider_origin: provider.origin(),
            model: provider.model.clone(),
            server: work.server,
            trials: args.trials,
            max_turns: work.max_turns,
            max_tokens: provider.max_tokens,
            tools_offered: toolbox.offered.len(),
            tools_digest: digest(&toolbox.offered),
            tasks_digest: digest(
                &tasks
                    .iter()
                    .map(|task| (&task.prompt, &task.expected, &task.conditions))
                    .collect::<Vec<_>>(),
            ),
        };
        let directory = directory(args, command)?;
        let (mut log, earlier) = if args.resume {
            let (log, earlier) = Log::reopen(&directory, work.transcripts, work.keys)?;
            earlier
                .iter()
                .try_for_each(|run| check_unchanged(&run.settings, &settings))?;
            log.begin(&settings, tasks, earlier.as_ref())?;
            (log, earlier)
        } else if directory.is_dir() && log_path(&directory).exists() {
            return Err(Failure::new(
                Exit::Refused,
                format!(
                    "{} holds a run already; add --resume to go on with it, or choose another --out",
                    directory.display()
                ),
            ));
        } else {
            (Log::create(&directory, &settings, tasks, work.keys)?, None)
        };

        let pending = run::pending(tasks.len(), args.trials, earlier.as_ref());
        let bar = if verbose {
            ProgressBar::hidden()
        } else {
            terminal::progress_bar(pending.len(), "attempts")
        };
        if verbose {
            let ids: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
            log.watcher = Some(Box::new(move |event| narrate(event, &ids)));
        }
        Ok(Self {
            args,
            directory,
            log,
            earlier,
            pending,
            bar,
            is_new: !args.resume,
            transcripts: work.transcripts,
        })
    }

    pub fn agent<'s>(
        &'s self,
        provider: &'s Provider,
        toolbox: &'s Toolbox,
        system: &str,
    ) -> Agent<'s> {
        Agent {
            provider,
            preamble: provider.preamble(system, &toolbox.offered),
            toolbox,
            log: &self.log,
            budget: self.args.token_budget.map(Cell::new),
        }
    }

    /// Reports the run from its log.
    pub fn close(
        self,
        result: Result<(), Halt>,
        provider: &Provider,
        global: &Global,
    ) -> Result<Outcome, Failure> {
        self.bar.finish_and_clear();
        let halt = result.err().map(|halt| self.log.scrub(halt.0));
        drop((self.log, self.earlier));
        let run = Run::open(&self.directory, self.transcripts)
            .map_err(|error| Failure::new(Exit::Unfinished, error))?;
        // A run that the model never answered has cost nothing and holds nothing.
        if self.is_new
            && !provider.has_replied.get()
            && run.attempts.iter().all(|attempt| !attempt.is_finished())
        {
            let outage = run.attempts.iter().rev().find_map(|attempt| {
                if let run::Ending::Unfinished(cause) = &attempt.ending {
                    Some(cause.clone())
                } else {
                    None
                }
            });
            if let Some(cause) = halt
                .as_ref()
                .filter(|_| provider.was_refused.get())
                .or(outage
                    .as_ref()
                    .filter(|_| provider.was_unreachable.get() && !provider.was_reached.get()))
            {
                std::fs::remove_file(log_path(&self.directory))
                    .and_then(|()| std::fs::remove_dir(&self.directory))
                    .ok();
                return Err(Failure::new(
                    Exit::Refused,
                    format!("{cause}\nNothing was spent."),
                ));
            }
        }
        halt.iter()
            .for_each(|cause| terminal::note(&format!("error: the run stopped: {cause}")));
        Ok(conclude(
            &self.directory,
            &run,
            halt,
            self.args.min_score,
            global,
        ))
    }
}

pub(super) fn conclude(
    directory: &Path,
    run: &Run,
    halt: Option<String>,
    min_score: Option<f64>,
    global: &Global,
) -> Outcome {
    let name = run_name(directory);
    let (report, path) = (Report::new(&name, run), quoted(directory));
    // Rounding must not fail a score that equals the minimum.
    let under = min_score.filter(|least| {
        report
            .summary
            .score
            .is_none_or(|score| score < least - 1e-9)
    });
    let (exit, ending) = match under {
        _ if report.summary.unfinished > 0 => (
            Exit::Unfinished,
            format!(
                "Next: the command that started it, with `--resume --out {path}`, retries what is unfinished, and repeats nothing else."
            ),
        ),
        Some(least) => (
            Exit::Wrong,
            format!(
                "✗ The score is under --min-score {least}.\nNext: `resume-eval report {path}` explains each failure."
            ),
        ),
        None => (
            Exit::Held,
            format!(
                "Next: `resume-eval report {path} -o report.html` writes a page with every transcript."
            ),
        ),
    };
    if !global.json {
        return Outcome::new(exit, report.brief() + &ending, json!({}));
    }
    let mut facts = report.to_json(false);
    (facts["directory"], facts["stopped_by"]) = (json!(directory.to_string_lossy()), json!(halt));
    Outcome::new(exit, String::new(), facts)
}

pub(super) fn is_verbose(global: &Global, environment: &Environment) -> Result<bool, Failure> {
    Ok(global.verbose
        || environment
            .setting("ENABLE_LOGGING")?
            .is_some_and(|value| value.eq_ignore_ascii_case("true")))
}

fn directory(args: &SessionArgs, command: &str) -> Result<PathBuf, Failure> {
    if let Some(directory) = &args.out {
        return Ok(directory.clone());
    }
    if !args.resume {
        let stem = Moment::now().format("%Y%m%d-%H%M%S");
        return Ok((1..)
            .map(|number| Path::new(RUNS).join(format!("{command}-{stem}-{number}")))
            .find(|path| !path.exists())
            .unwrap_or_default());
    }
    let runs = std::fs::read_dir(RUNS)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(&format!("{command}-"))
        });
    runs.map(|entry| entry.path()).max().ok_or_else(|| {
        Failure::new(
            Exit::Usage,
            "there is nothing under runs/ to resume; name the run with --out",
        )
    })
}

fn check_unchanged(earlier: &Settings, now: &Settings) -> Result<(), Failure> {
    let (earlier, now) = (json!(earlier), json!(now));
    let changed = earlier
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| now[name] != **value)
        .map(|(name, value)| match name.strip_suffix("_digest") {
            Some(what) => format!("the {what} have changed"),
            None => format!("{name} was {value}, and is now {}", now[name]),
        });
    match listed(changed, 10) {
        changes if changes.is_empty() => Ok(()),
        changes => Err(Failure::new(
            Exit::Refused,
            format!(
                "cannot resume, since the results would not compare: {changes}. Restore that, or start a new run"
            ),
        )),
    }
}

fn narrate(event: &Event, ids: &[String]) {
    let ((task, trial), what) = match event {
        Event::Asking { at, turn } => (at, format!("turn {}", turn + 1)),
        Event::Calling { at, id, tool, .. } => (at, format!("call {tool} ({id})")),
        Event::Finished { at, ending, .. } => (at, format!("ended: {}", json!(ending))),
        _ => return,
    };
    terminal::note(&format!("[{} trial {}] {what}", ids[*task], trial + 1));
}
