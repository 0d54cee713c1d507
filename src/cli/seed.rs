//! `seed`: prints the plan, or carries it out and says how that went.

use std::path::PathBuf;

use indicatif::ProgressBar;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure, Global, Outcome, block_on, dry_run,
    environment::{Environment, WRITE_KEY},
    kept_account, proof, suite,
    target::{self, Target},
    terminal,
};
use crate::{
    diagnostic::{bullets, counted},
    fixture::Suite,
    sandbox::{self, Sandbox},
    seed::{self, Plan, SeedError, Seeded, Stopped},
    table::table,
};

pub(super) const DEFAULT_JOURNAL: &str = "seed-journal.jsonl";

/// Print the plan for filling an empty account; with --seed, carry it out and read it back
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval seed                       a dry run: no key, no network
  resume-eval seed --seed --sandbox      seed the stand-in
  resume-eval seed --seed --new-account  sign up at MCP_EVALUATION_APP_URL, and seed that account
  resume-eval seed --seed                seed the empty account of MCP_EVALUATION_API_KEY
  resume-eval seed --seed --resume       go on after a stop")]
pub(super) struct Args {
    /// Really write
    #[arg(long)]
    seed: bool,
    /// Write to a stand-in inside this process, not to your server
    #[arg(long)]
    sandbox: bool,
    /// Sign up a made-up user, seed that account, and put its keys and password in .env
    #[arg(long, conflicts_with = "sandbox")]
    new_account: bool,
    /// How many requests may be under way at once
    #[arg(long, value_name = "N", default_value_t = target::DEFAULT_CONCURRENCY, value_parser = target::concurrency())]
    concurrency: u16,
    /// Go on from the journal of a run that stopped
    #[arg(long, requires = "seed", conflicts_with = "sandbox")]
    resume: bool,
    /// Where writes are recorded until the run succeeds [default: seed-journal.jsonl]
    #[arg(long, value_name = "FILE", conflicts_with = "sandbox")]
    journal: Option<PathBuf>,
}

impl Args {
    pub fn is_dry_run(&self) -> bool {
        !self.seed
    }

    /// A sandbox ends with this process, so there would be nothing to resume.
    fn journal(&self) -> Option<PathBuf> {
        (!self.sandbox).then(|| self.journal.clone().unwrap_or(DEFAULT_JOURNAL.into()))
    }
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load_fresh(global)?;
    let plan = Plan::new(&suite.history);
    if args.seed {
        block_on(async |stop| execute(args, &suite, &plan, stop).await)
    } else {
        Ok(dry_run::describe(&suite, &plan, global))
    }
}

async fn execute(
    args: &Args,
    suite: &Suite,
    plan: &Plan<'_>,
    stop: CancellationToken,
) -> Result<Outcome, Failure> {
    suite::announce(suite);
    let _lock = if args.new_account {
        kept_account::lock_directory()?
    } else {
        None
    };
    let target = choose_target(args, suite, &stop).await?;
    let client = target.client(args.concurrency);
    let journal = args.journal();
    let bar = terminal::progress_bar(plan.writes(), "writes");
    let result = seed::seed(
        suite,
        plan,
        &client,
        seed::Options {
            journal: journal.as_deref(),
            resume: args.resume,
            stop,
            progress: Some(&|done| show_progress(&bar, done, plan.writes())),
        },
    )
    .await;
    bar.finish_and_clear();

    let flag = suite::flag(&suite.location);
    let seeded = result.map_err(|error| failure(error, plan, args, &flag))?;
    let text = summary(&seeded, &target, &next_step(&seeded, args, &flag));
    let mut facts = json!(seeded);
    facts["suite"] = json!(suite.location.to_string());
    facts["origin"] = json!(target.origin.to_string());
    facts["requests"] = json!(client.requests());
    Ok(Outcome::new(
        Exit::unless(seeded.proof.holds()),
        text,
        facts,
    ))
}

async fn choose_target(
    args: &Args,
    suite: &Suite,
    stop: &CancellationToken,
) -> Result<Target, Failure> {
    if args.sandbox {
        let sandbox = Sandbox::new(seed::sandbox_version(suite));
        return Target::embedded(&sandbox, sandbox::WRITE_KEY).await;
    }
    let environment = Environment::load()?;
    if !args.new_account {
        return Target::configured(&environment, WRITE_KEY);
    }
    let earlier_journal = args.journal().filter(|journal| journal.exists());
    // The command that stopped has made the account already, even if it wrote nothing to it.
    if args.resume && (earlier_journal.is_some() || environment.saved_login().is_some()) {
        return kept_account::reopen(&environment).await;
    }
    if let Some(journal) = earlier_journal {
        let error = SeedError::JournalExists(journal);
        return Err(Failure::new(
            Exit::Refused,
            format!("{error}\nNothing was written."),
        ));
    }
    kept_account::make(suite, &environment, stop).await
}

fn show_progress(bar: &ProgressBar, done: usize, writes: usize) {
    let first = bar.position() == 0;
    bar.set_position(done as u64);
    if first {
        // What an earlier run wrote says nothing of this one's speed.
        bar.reset_eta();
    }
    if done == writes {
        bar.set_message("(reading back)");
    }
}

fn summary(seeded: &Seeded, target: &Target, next: &str) -> String {
    let writes = counted(seeded.writes, "write");
    let answers = proof::answers(&seeded.proof);
    let warnings = proof::warnings(&[&seeded.proof]);
    let verdict = proof::verdict(&seeded.proof, "Read back over REST");
    let text = format!(
        "Seeded {} at {} with {writes}.\n\n{answers}\n{warnings}{verdict}Next: {next}",
        seeded.server, target.origin
    );
    // With no answers to show, their place would be a gap.
    text.replace("\n\n\n", "\n")
}

fn next_step(seeded: &Seeded, args: &Args, suite_flag: &str) -> String {
    if !seeded.proof.holds() {
        "the server did not store what was sent, so these answers cannot be trusted on it. Nothing was deleted; mend the cause and seed a new, empty account.".into()
    } else if args.sandbox {
        format!(
            "this sandbox is gone. To seed a real server, set MCP_EVALUATION_APP_URL and run `resume-eval seed --seed --new-account{suite_flag}`."
        )
    } else if args.new_account {
        format!(
            "`resume-eval verify{suite_flag}` proves the answers through MCP, and `resume-eval run{suite_flag} --model M` puts them to a model."
        )
    } else {
        format!(
            "put a read-only key in MCP_EVALUATION_READ_API_KEY, then `resume-eval verify{suite_flag}` proves the answers through MCP."
        )
    }
}

fn failure(error: SeedError, plan: &Plan, args: &Args, suite_flag: &str) -> Failure {
    let exit = match &error {
        SeedError::Stopped(stopped) => return unfinished(stopped, plan, args, suite_flag),
        SeedError::Journal(_) => Exit::Usage,
        _ => Exit::Refused,
    };
    Failure::new(exit, format!("{error}\nNothing was written."))
}

/// Says what a stopped run left on the server, and how to go on.
fn unfinished(stopped: &Stopped, plan: &Plan, args: &Args, suite_flag: &str) -> Failure {
    let mut text = format!(
        "{}\n{} of {} are done, and nothing was deleted.\n",
        stopped.cause,
        stopped.done,
        counted(plan.writes(), "write")
    );
    if !stopped.created.is_empty() {
        let rows = stopped
            .created
            .iter()
            .map(|(record, id)| [id.clone(), record.clone()]);
        text += &format!("Created:\n{}", table(rows));
    }
    if !stopped.in_doubt.is_empty() {
        text += &format!("Sent, and perhaps applied:\n{}", bullets(&stopped.in_doubt));
    }
    if !args.sandbox {
        let journal = match &args.journal {
            Some(path) => format!(" --journal {}", suite::quoted(path)),
            None => String::new(),
        };
        let account = if args.new_account {
            " --new-account"
        } else {
            ""
        };
        text += &format!(
            "Next: `resume-eval seed --seed --resume{account}{suite_flag}{journal}` goes on from here, and repeats nothing."
        );
    }
    let created: Vec<_> = stopped
        .created
        .iter()
        .map(|(record, id)| json!({ "record": record, "id": id }))
        .collect();
    Failure::new(Exit::Unfinished, text)
        .with("done", stopped.done)
        .with("created", created)
        .with("in_doubt", &stopped.in_doubt)
}
