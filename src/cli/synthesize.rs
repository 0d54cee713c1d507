//! `synthesize`

use std::path::PathBuf;

use serde_json::json;

use super::{Exit, Failure, Outcome, init, suite};
use crate::{
    diagnostic::counted,
    question::Difficulty,
    reactive_resume::Generation,
    synthesize::{self, Topic},
};

/// Write a new suite: an invented account of any size, with hard, fair questions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval synthesize big --applications 1000 --questions 200 --rng-seed 1
  resume-eval synthesize old --server 5.2 --topic links,contacts")]
pub(super) struct Args {
    /// Where to put it. Nothing there is overwritten
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// How many applications
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    applications: u32,
    /// How many questions [default: 50, or as many as a small account gives]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    questions: Option<u32>,
    /// The same number gives the same suite [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    rng_seed: Option<u64>,
    /// Keep to what this version of Reactive Resume stores
    #[arg(long, value_enum, default_value = "6")]
    server: Generation,
    /// Ask only about these
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    topic: Vec<Topic>,
    /// Keep only these
    #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
    difficulty: Vec<Difficulty>,
}

pub(super) fn run(args: &Args) -> Result<Outcome, Failure> {
    let options = synthesize::Options {
        applications: args.applications as usize,
        questions: args.questions.map(|count| count as usize),
        rng_seed: args
            .rng_seed
            .unwrap_or_else(|| rand::random::<u32>().into()),
        server: args.server,
        topics: args.topic.clone(),
        difficulties: args.difficulty.clone(),
    };
    if let Some(topic) = args.topic.iter().find(|topic| !topic.fits(args.server)) {
        return Err(Failure::new(
            Exit::Usage,
            format!(
                "Reactive Resume {} stores nothing to ask about {topic}; drop that topic, or --server",
                args.server
            ),
        ));
    }
    let made = synthesize::synthesize(&options).map_err(|error| {
        Failure::new(Exit::Usage, format!("{error}. Nothing was written"))
            .with("available", error.0)
    })?;
    let mut files = made.files.into_named();
    files.push(("evaluation.xml".into(), made.evaluation));
    let location = init::create_suite(&args.directory, &files)?;
    let flag = suite::flag(&location);
    let text = format!(
        "✓ Wrote a suite of {} and {} to {location}, with --rng-seed {}.\nNext: `resume-eval audit{flag}` rates its questions, and `resume-eval seed{flag}` shows what seeding takes.",
        counted(options.applications, "application"),
        counted(made.questions, "question"),
        options.rng_seed
    );
    Ok(Outcome::new(
        Exit::Held,
        text,
        json!({ "suite": location.to_string(), "applications": options.applications, "questions": made.questions, "rng_seed": options.rng_seed }),
    ))
}
