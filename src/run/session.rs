//! What questions and scenarios share: opening a run's log, and reading the outcome from it.

use std::{
    cell::Cell,
    path::{Path, PathBuf},
    rc::Rc,
    sync::Arc,
};

use super::{
    Choices, Ending, Kind, Note, Options, Policy, Progress, Run, RunError, Settings, Task,
    Transcripts,
    agent::{Agent, Halt},
    log::{At, Event, Log, log_path},
    offer::Framing,
    resume::{Agreed, Request},
    schedule,
    toolbox::{MOST_OPENAI_TOOLS, Toolbox},
};
use crate::{
    Key,
    digest::digest,
    mcp::Catalog,
    model::{Api, Provider},
    secret::scrub,
};

/// A run that began, whether or not it came to its end. [`Report`](crate::report::Report) scores it.
#[derive(Debug)]
pub struct Outcome {
    /// Where its log is.
    pub directory: PathBuf,
    /// All that the log holds. A run of questions is read without transcripts; [`Run::open`] can keep them.
    pub run: Run,
    /// Why it stopped early, if it did. Single attempts may be unfinished even if it did not.
    pub stopped_by: Option<String>,
    /// What differed on resuming.
    pub notes: Vec<Note>,
}

/// What is to be run.
pub(crate) struct Work<'a> {
    pub kind: Kind,
    pub tasks: &'a [Task],
    pub default_turns: u32,
    pub server: &'a str,
    /// The keys that the server is sent.
    pub server_keys: Vec<Key>,
    pub catalog: &'a Catalog,
    pub built_in_catalog: bool,
    pub policy: &'a Policy,
    /// What the policy makes of the catalog.
    pub toolbox: &'a Toolbox,
}

/// A run under way.
pub(crate) struct Session<'a> {
    options: &'a Options<'a>,
    provider: &'a Provider,
    kind: Kind,
    directory: PathBuf,
    agreed: Agreed,
    pub log: Log<'a>,
}

/// A session, and where it stands.
pub(crate) struct Opened<'a> {
    pub session: Session<'a>,
    /// What a resumed run holds already. It has no more tasks than the work does.
    pub earlier: Option<Run>,
    pub pending: Vec<At>,
}

impl<'a> Session<'a> {
    /// Starts a run, or goes on with a stored one.
    pub fn open(
        work: Work,
        provider: &'a Provider,
        options: &'a Options<'a>,
    ) -> Result<Opened<'a>, RunError> {
        let mut secrets = options.secrets.clone();
        secrets.extend(provider.key.clone());
        secrets.extend(work.server_keys.iter().cloned());
        check_work(&work, provider, &secrets)?;
        let request = request(&work, provider, options);

        let directory;
        let mut log;
        let mut earlier = None;
        let agreed;
        if options.resume {
            directory = options.directory.to_resume(work.kind)?;
            (log, earlier) = Log::reopen(&directory, transcripts(work.kind), secrets)?;
            agreed = match &earlier {
                Some(earlier) => resume(request, earlier, work.tasks)?,
                // It was killed before its first line.
                None => request.start(),
            };
            log.begin(
                &agreed.settings,
                &agreed.choices,
                work.tasks,
                earlier.as_ref(),
            )?;
        } else {
            options.directory.check(work.kind, false)?;
            directory = options.directory.to_start(work.kind);
            agreed = request.start();
            log = Log::create(
                &directory,
                &agreed.settings,
                &agreed.choices,
                work.tasks,
                secrets,
            )?;
        }

        let pending = schedule::pending(work.tasks.len(), &agreed, earlier.as_ref());
        for note in &agreed.notes {
            options.report(Progress::Note(note));
        }
        options.report(Progress::Began {
            pending: pending.len(),
        });
        if options.progress.is_some() {
            let ids: Vec<_> = work.tasks.iter().map(|task| task.id.clone()).collect();
            log.watcher = Some(Box::new(move |event| report_event(event, &ids, options)));
        }
        let session = Self {
            options,
            provider,
            kind: work.kind,
            directory,
            agreed,
            log,
        };
        Ok(Opened {
            session,
            earlier,
            pending,
        })
    }

    /// The turn limit of a task, which may have one of its own.
    pub fn turn_limit(&self, own: Option<u32>) -> u32 {
        match own {
            Some(own) if !self.agreed.choices.max_turns_given => own,
            _ => self.agreed.settings.max_turns,
        }
    }

    pub fn agent<'s>(&'s self, catalog: Arc<Catalog>, prompt: &str) -> Agent<'s> {
        let framing = Framing {
            provider: self.provider,
            // The reply limit may come from the log, and not from the provider.
            max_tokens: self.agreed.settings.max_tokens,
            prompt: prompt.to_owned(),
            policy: self.agreed.choices.policy.clone(),
        };
        Agent {
            first_offer: Rc::new(framing.offer(catalog)),
            framing,
            log: &self.log,
            budget: self.options.token_budget.map(Cell::new),
        }
    }

    /// Reads the outcome from the log, so that it is the same as any later report's.
    pub fn close(self, result: Result<(), Halt>) -> Result<Outcome, RunError> {
        let stopped_by = result.err().map(|halt| self.log.scrub(halt.0));
        // This frees the log's memory before the run is read, and its lock before it may be removed.
        drop(self.log);
        let run = Run::open(&self.directory, transcripts(self.kind)).map_err(RunError::ReadBack)?;
        if !self.options.resume
            && let Some(cause) = why_never_answered(&run, self.provider, stopped_by.as_deref())
        {
            // Such a run has cost nothing and holds nothing.
            remove_run(&self.directory).ok();
            return Err(RunError::NeverAnswered(cause.to_owned()));
        }
        Ok(Outcome {
            directory: self.directory,
            run,
            stopped_by,
            notes: self.agreed.notes,
        })
    }
}

/// Scenarios are graded from their transcripts. Questions need none, and there may be very many.
fn transcripts(kind: Kind) -> Transcripts {
    match kind {
        Kind::Questions => Transcripts::Skip,
        Kind::Scenarios => Transcripts::Keep,
    }
}

fn check_work(work: &Work, provider: &Provider, secrets: &[Key]) -> Result<(), RunError> {
    if work.tasks.is_empty() {
        return Err(RunError::NoTasks);
    }
    let offered = work.toolbox.offered.len();
    if provider.api == Api::Openai && offered > MOST_OPENAI_TOOLS {
        return Err(RunError::TooManyTools(offered));
    }
    // Secrets are redacted from tool results, so such a task could never be passed.
    for task in work.tasks {
        let mut texts = task.expected.iter().chain([&task.prompt]);
        if texts.any(|text| scrub(secrets, text.clone()) != *text) {
            return Err(RunError::SecretInTask(task.id.clone()));
        }
    }
    Ok(())
}

fn request<'a>(work: &Work<'a>, provider: &Provider, options: &Options) -> Request<'a> {
    let tasks: Vec<_> = work.tasks.iter().map(Task::substance).collect();
    Request {
        settings: Settings {
            command: work.kind.to_string(),
            provider: provider.api.to_string(),
            provider_origin: provider.origin(),
            model: provider.model.clone(),
            server: work.server.to_owned(),
            trials: options.trials.unwrap_or(1),
            max_turns: options.max_turns.unwrap_or(work.default_turns),
            max_tokens: provider.max_tokens,
            tools_offered: work.toolbox.server_tools().len(),
            tools_digest: digest(&work.toolbox.server_tools()),
            tasks_digest: digest(&tasks),
        },
        choices: Choices {
            max_turns_given: options.max_turns.is_some(),
            built_in_catalog: work.built_in_catalog,
            policy: work.policy.clone(),
            guidance: guidance_digest(work.catalog),
            secrets: work.server_keys.len() + options.secrets.len(),
        },
        trials_given: options.trials.is_some(),
        catalog: &work.catalog.tools,
    }
}

fn guidance_digest(catalog: &Catalog) -> Option<String> {
    let has_guidance = catalog.instructions.is_some() || catalog.has_resources;
    has_guidance.then(|| digest(&(&catalog.instructions, catalog.has_resources)))
}

fn resume(request: Request, earlier: &Run, tasks: &[Task]) -> Result<Agreed, RunError> {
    let mut agreed = request.resume(earlier)?;
    // Attempts name their tasks by position. The digests agree, so only an edited log can have too many.
    if earlier.tasks.len() > tasks.len() {
        let change = format!(
            "the log holds {} tasks, and there are now {}",
            earlier.tasks.len(),
            tasks.len()
        );
        return Err(RunError::Changed(vec![change]));
    }
    for (stored, task) in earlier.tasks.iter().zip(tasks) {
        if stored.id != task.id {
            agreed.notes.push(Note::Renamed {
                stored: stored.id.clone(),
                now: task.id.clone(),
            });
        }
    }
    Ok(agreed)
}

fn report_event(event: &Event, ids: &[String], options: &Options) {
    options.report(match event {
        Event::Asking {
            at: (task, trial),
            turn,
        } => Progress::Asking {
            task: &ids[*task],
            trial: *trial,
            turn: *turn,
        },
        Event::Calling {
            at: (task, trial),
            id,
            tool,
            ..
        } => Progress::Calling {
            task: &ids[*task],
            trial: *trial,
            tool,
            id,
        },
        Event::Retrying {
            at: (task, trial),
            cause,
        } => Progress::Retrying {
            task: &ids[*task],
            trial: *trial,
            cause,
        },
        Event::Finished {
            at: (task, trial),
            ending,
            ..
        } => Progress::Ended {
            task: &ids[*task],
            trial: *trial,
            ending,
        },
        _ => return,
    });
}

/// The cause, if the provider refused the run or was never reached, and so never replied.
fn why_never_answered<'a>(
    run: &'a Run,
    provider: &Provider,
    stopped_by: Option<&'a str>,
) -> Option<&'a str> {
    if provider.has_replied.get() || run.attempts.iter().any(|attempt| attempt.is_finished()) {
        return None;
    }
    if provider.was_refused.get() && stopped_by.is_some() {
        return stopped_by;
    }
    let never_reached = provider.was_unreachable.get() && !provider.was_reached.get();
    match &run.attempts.last()?.ending {
        Ending::Unfinished(cause) if never_reached || provider.was_refused.get() => Some(cause),
        _ => None,
    }
}

/// The directory stays if it holds anything else.
fn remove_run(directory: &Path) -> std::io::Result<()> {
    std::fs::remove_file(log_path(directory))?;
    std::fs::remove_dir(directory)
}
