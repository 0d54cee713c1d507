//! `scenarios`

use std::path::PathBuf;

use serde_json::json;

use super::{
    Exit, Failure, Global, Outcome, block_on_one_thread,
    environment::Environment,
    model::ApiName,
    sandbox::read_catalog,
    session::{ProgressView, SessionArgs},
    suite, target,
};
use crate::{
    diagnostic::{counted, listed},
    fixture::Suite,
    model::{Api, Provider},
    run::{Kind, Progress},
    scenario::{self, Checked, Scenario, ScenarioError},
    seed::{ReactiveResume, SandboxWorld},
    table::table,
};

/// Have a model carry out the suite's editing tasks, each on a sandbox of its own, and grade what it does
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  resume-eval scenarios --check  no key and no model
  resume-eval scenarios --model M --judge-model J --trials 3
  resume-eval scenarios --regrade runs/before --judge-model J")]
pub(super) struct Args {
    /// Run the offline controls: scripted right and wrong solutions
    #[arg(long, conflicts_with_all = ["regrade", "resume", "judge_model"])]
    check: bool,
    /// Grade a stored run again, without running its model
    #[arg(long, value_name = "RUN", conflicts_with_all = ["resume", "out", "only"])]
    regrade: Option<PathBuf>,
    /// Only scenarios whose ids match
    #[arg(long, value_name = "GLOB")]
    only: Vec<String>,
    /// Show the model the tools of this saved tools/list in place of the sandbox's
    #[arg(long, value_name = "FILE")]
    catalog: Option<PathBuf>,
    /// The model that scores open replies. Without one they do not pass
    #[arg(long, value_name = "M")]
    judge_model: Option<String>,
    /// Its API [default: as --provider]
    #[arg(long, value_enum, ignore_case = true, requires = "judge_model")]
    judge_provider: Option<ApiName>,
    #[command(flatten)]
    session: SessionArgs,
}

/// The suite's scenarios, checked; none if it has no such file.
pub(super) fn load(suite: &Suite) -> Result<Vec<Scenario>, Failure> {
    Ok(scenario::load(suite, &ReactiveResume)?)
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    let scenarios = scenario::select(load(&suite)?, &args.only)?;
    let catalog = args.catalog.as_deref().map(read_catalog).transpose()?;
    suite::announce(&suite);
    block_on_one_thread(async |stop| {
        let sandbox = target::seeded_sandbox(&suite, &stop).await?;
        target::announce_sandbox(&sandbox);
        let mut world = SandboxWorld::new(&suite, sandbox);
        if let Some(tools) = catalog {
            world = world.with_catalog(tools);
        }
        if args.check {
            return Ok(render_controls(
                &scenario::check(&scenarios, &world, &stop).await?,
            ));
        }

        let environment = Environment::load()?;
        let view = ProgressView::new(global, &environment)?;
        let show = move |progress: Progress| view.show(progress);
        let options = args.session.options(&environment, &stop, &show);
        let outcome = if let Some(directory) = &args.regrade {
            let judge = judge(args, None, &environment)?;
            scenario::regrade(directory, &scenarios, &world, judge.as_ref(), &options).await?
        } else {
            let provider = args.session.provider(Kind::Scenarios, &environment)?;
            let judge = judge(args, Some(provider.api), &environment)?;
            scenario::run(&scenarios, &world, &provider, judge.as_ref(), &options).await?
        };
        // This clears the progress bar.
        drop(show);
        Ok(args.session.render(&outcome, global))
    })
}

/// The judge, if one is named. It has the API of the model that is run, unless it is given its own.
fn judge(
    args: &Args,
    models_api: Option<Api>,
    environment: &Environment,
) -> Result<Option<Provider>, Failure> {
    let Some(model) = args.judge_model.clone() else {
        return Ok(None);
    };
    let api = args.judge_provider.map(Api::from).or(models_api);
    args.session
        .model
        .provider_of(model, api, environment)
        .map(Some)
}

fn render_controls(scenarios: &[Checked]) -> Outcome {
    let mut rows = Vec::new();
    let mut faults = String::new();
    let mut total = 0;
    for scenario in scenarios {
        let mark = if scenario.holds() { "✓" } else { "✗" };
        let names = scenario.controls.iter().map(|control| control.name);
        rows.push([format!("{mark} {}", scenario.id), listed(names, 10)]);
        total += scenario.controls.len();
        for control in &scenario.controls {
            if let Some(fault) = &control.fault {
                faults += &format!("✗ {}, {}: {fault}\n", scenario.id, control.name);
            }
        }
    }
    let all_hold = faults.is_empty();
    let verdict = if all_hold {
        let total = counted(total, "control");
        format!(
            "✓ All {total} hold: each solution passes, and each wrong one fails for its reason."
        )
    } else {
        faults
    };
    Outcome::new(
        Exit::unless(all_hold),
        format!("{}\n{verdict}", table(rows)),
        json!({ "scenarios": scenarios }),
    )
}

impl From<ScenarioError> for Failure {
    fn from(error: ScenarioError) -> Self {
        let exit = match error {
            ScenarioError::File(error) => return error.into(),
            ScenarioError::Run(error) => return error.into(),
            ScenarioError::Invalid { file, problems } => {
                return Self::problems(Exit::Wrong, file, problems);
            }
            ScenarioError::SetUp { .. } => Exit::Wrong,
            ScenarioError::NoScenarios
            | ScenarioError::NoMatch(_)
            | ScenarioError::NotScenarios(_) => Exit::Usage,
            ScenarioError::Changed(_) => Exit::Refused,
            ScenarioError::Interrupted | ScenarioError::GradingStopped(_) => Exit::Unfinished,
        };
        Self::new(exit, error)
    }
}
