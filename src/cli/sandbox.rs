//! `sandbox`

use super::{
    Exit, Failure, Global, Outcome, block_on, suite,
    target::{self, ConditionArgs},
    terminal,
};
use crate::sandbox::{READ_KEY, Sandbox, WRITE_KEY};

/// Serve an in-memory stand-in for Reactive Resume 6, seeded with the suite
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval sandbox --port 0
  resume-eval sandbox --empty --latency 30 --quota --write-limit")]
pub(super) struct Args {
    /// Start with an empty account
    #[arg(long)]
    empty: bool,
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 3000)]
    port: u16,
    #[command(flatten)]
    conditions: ConditionArgs,
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = (!args.empty).then(|| suite::load(global)).transpose()?;
    block_on(async |stop| {
        // A taken port is found before a large suite is seeded.
        let listener = target::bind(args.port).await?;
        let sandbox = match &suite {
            Some(suite) => target::seeded_sandbox(suite, &stop).await?,
            None => Sandbox::default(),
        };
        sandbox.set_conditions((&args.conditions).into());
        let listening = sandbox.serve(listener).map_err(|error| Failure::new(Exit::Refused, error))?;
        let first_line = if global.json {
            serde_json::json!({ "origin": listening.origin }).to_string()
        } else {
            listening.origin.clone()
        };
        terminal::print_verbatim(&format!("{first_line}\n")).ok();
        suite.iter().for_each(suite::announce);
        terminal::note(&format!(
            "This is a stand-in for Reactive Resume 6, not the real server, and it keeps nothing.\nKeys (header x-api-key): {WRITE_KEY}, {READ_KEY}. Ctrl-C stops it."
        ));
        stop.cancelled().await;
        Ok(Outcome::document(String::new()))
    })
}
