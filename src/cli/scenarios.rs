//! `scenarios`

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde_json::json;
use wildmatch::WildMatch;

use super::{
    Exit, Failure, Global, Outcome, block_on_one_thread,
    environment::Environment,
    sandbox::read_catalog,
    session::{self, Session, SessionArgs, Work},
    suite, target,
};
use crate::{
    diagnostic::{counted, listed},
    fixture::Suite,
    model::Api,
    run::{
        self, Attempt, Ending, Judgement, Run, Task, Transcripts,
        agent::Limits,
        log::Log,
        toolbox::{Policy, Toolbox},
    },
    scenario::{self, Grader, Scenario, Stage, controls},
    seed::{ReactiveResume, SandboxWorld},
    table::table,
    world::{Semantics, World},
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
    judge_provider: Option<Api>,
    #[command(flatten)]
    session: SessionArgs,
}

/// The suite's scenarios, checked; none if it has no such file.
pub(super) fn load(suite: &Suite) -> Result<Vec<Scenario>, Failure> {
    let Some(file) = scenario::read(&suite.location)? else {
        return Ok(Vec::new());
    };
    scenario::check(
        &file,
        &ReactiveResume,
        &ReactiveResume.labels(suite.account()),
    )
    .map_err(|problems| Failure::problems(Exit::Wrong, &file.name, problems))
}

pub(super) fn run(args: &Args, global: &Global) -> Result<Outcome, Failure> {
    let suite = suite::load(global)?;
    let mut scenarios = load(&suite)?;
    let ids = listed(scenarios.iter().map(|it| &it.id), 30);
    scenarios.retain(|it| {
        args.only.is_empty()
            || args
                .only
                .iter()
                .any(|pattern| WildMatch::new(pattern).matches(&it.id))
    });
    if scenarios.is_empty() {
        let cause = if ids.is_empty() {
            "the suite has no fixture/scenarios.yaml; `resume-eval init DIR` writes an example"
                .into()
        } else {
            format!("--only matches none of: {ids}")
        };
        return Err(Failure::new(Exit::Usage, cause));
    }
    let catalog = args.catalog.as_deref().map(read_catalog).transpose()?;
    suite::announce(&suite);
    block_on_one_thread(async |stop| {
        let mut world = SandboxWorld::new(&suite, target::seeded_sandbox(&suite, &stop).await?);
        if let Some(tools) = catalog {
            world = world.with_catalog(tools);
        }
        let mut stages = Vec::new();
        for scenario in &scenarios {
            stages.push(Stage::new(scenario, &world).await.map_err(|cause| {
                Failure::new(
                    Exit::Wrong,
                    format!("the scenario {} cannot be set up: {cause}", scenario.id),
                )
            })?);
        }
        if args.check {
            return stop
                .run_until_cancelled(check(&stages))
                .await
                .ok_or_else(|| Failure::new(Exit::Unfinished, "interrupted"));
        }
        let environment = Environment::load()?;
        let judge = args
            .judge_model
            .clone()
            .map(|model| {
                args.session
                    .model
                    .provider_of(model, args.judge_provider, &environment)
            })
            .transpose()?;
        let grader = Grader {
            stages: &stages,
            judge: judge.as_ref(),
            concurrency: args
                .session
                .concurrency
                .unwrap_or(target::DEFAULT_CONCURRENCY)
                .into(),
            stop: &stop,
        };
        let account = world.fingerprint();
        let tasks: Vec<_> = scenarios
            .iter()
            .map(|scenario| scenario.task(&account, world.semantics()))
            .collect();
        match &args.regrade {
            Some(directory) => {
                regrade(directory, &tasks, &grader, args, &environment, global).await
            }
            None => attempt(args, &tasks, &world, &grader, &environment, global).await,
        }
    })
}

async fn check(stages: &[Stage<'_, impl World>]) -> Outcome {
    let mut results = Vec::new();
    for stage in stages {
        results.push((&stage.scenario.id, controls::run(stage).await));
        // Nothing above waits, so Ctrl-C would go unheard.
        tokio::task::yield_now().await;
    }
    let faults: Vec<_> = results
        .iter()
        .flat_map(|(id, controls)| {
            controls.iter().filter_map(move |it| {
                Some(format!("✗ {id}, {}: {}\n", it.name, it.fault.as_ref()?))
            })
        })
        .collect();
    let row = |(id, controls): &(&String, Vec<controls::Control>)| {
        [
            format!(
                "{} {id}",
                if controls.iter().all(|it| it.fault.is_none()) {
                    "✓"
                } else {
                    "✗"
                }
            ),
            listed(controls.iter().map(|it| it.name), 10),
        ]
    };
    let total = counted(
        results.iter().map(|(_, controls)| controls.len()).sum(),
        "control",
    );
    let verdict = if faults.is_empty() {
        format!(
            "✓ All {total} hold: each solution passes, and each wrong one fails for its reason."
        )
    } else {
        faults.concat()
    };
    let facts: Vec<_> = results
        .iter()
        .map(|(id, controls)| json!({ "id": id, "controls": controls }))
        .collect();
    Outcome::new(
        Exit::unless(faults.is_empty()),
        format!("{}\n{verdict}", table(results.iter().map(row))),
        json!({ "scenarios": facts }),
    )
}

async fn attempt(
    args: &Args,
    tasks: &[Task],
    world: &SandboxWorld<'_>,
    grader: &Grader<'_, impl World>,
    environment: &Environment,
    global: &Global,
) -> Result<Outcome, Failure> {
    let (provider, stages) = (args.session.model.provider(environment)?, grader.stages);
    let toolbox = Toolbox::new(
        world.tools(),
        &Policy {
            allow_writes: true,
            ..Policy::default()
        },
    );
    let work = Work {
        command: "scenarios",
        provider: &provider,
        toolbox: &toolbox,
        server: world.name().into(),
        max_turns: args.session.max_turns.unwrap_or(scenario::DEFAULT_TURNS),
        tasks,

        keys: environment.all_keys(),
        transcripts: Transcripts::Keep,
    };
    let session = Session::open(
        &args.session,
        work,
        session::is_verbose(global, environment)?,
    )?;
    let agent = session.agent(
        &provider,
        &toolbox,
        &scenario::system_prompt(world.semantics()),
    );
    let one = async |at: (usize, u32)| {
        let (stage, scenario) = (&stages[at.0], stages[at.0].scenario);
        let limits = Limits {
            turns: args
                .session
                .max_turns
                .or(scenario.turns)
                .unwrap_or(scenario::DEFAULT_TURNS),
            time: args
                .session
                .timeout
                .or(scenario
                    .seconds
                    .map(|seconds| Duration::from_secs(seconds.into())))
                .unwrap_or(scenario::DEFAULT_TIME),
        };
        let tools = stage
            .begin_attempt()
            .await
            .map_err(|error| run::agent::Halt(error.0))?;
        let mut attempt = agent
            .attempt(at, &tasks[at.0].prompt, &tools, limits)
            .await?;
        match tools.into_evidence().await {
            Ok(evidence) => attempt.evidence = Some(Box::new(evidence)),
            Err(cause) => attempt.ending = Ending::Unfinished(cause.0),
        }
        session.log.write_ending(&attempt)?;
        session.bar.inc(1);
        grader.grade(stage, &attempt, &session.log).await
    };
    let all = async {
        if let Some(earlier) = &session.earlier {
            let lacks_verdict = |it: &Attempt| {
                it.grade.as_ref().is_none_or(|grade| {
                    matches!(
                        grade.judgement,
                        Some(Judgement::Error(_) | Judgement::NotJudged(_))
                    )
                })
            };
            grader
                .grade_stored(earlier, &session.log, lacks_verdict)
                .await?;
        }
        run::drive(
            session.pending.clone(),
            grader.concurrency,
            grader.stop,
            one,
        )
        .await
    };
    let result = all.await;
    session.close(result, &provider, global)
}

async fn regrade(
    directory: &Path,
    tasks: &[Task],
    grader: &Grader<'_, impl World>,
    args: &Args,
    environment: &Environment,
    global: &Global,
) -> Result<Outcome, Failure> {
    let (log, run) = Log::reopen(directory, Transcripts::Keep, environment.all_keys())?;
    let run = run
        .filter(|run| run.settings.command == "scenarios")
        .ok_or_else(|| {
            Failure::new(
                Exit::Usage,
                format!(
                    "{} is not a run of `scenarios`; `report` scores questions afresh each time",
                    directory.display()
                ),
            )
        })?;
    let changed: Vec<_> = run
        .tasks
        .iter()
        .filter(|task| {
            !tasks.iter().any(|it| {
                (&it.id, &it.prompt, &it.conditions) == (&task.id, &task.prompt, &task.conditions)
            })
        })
        .collect();
    if !changed.is_empty() {
        return Err(Failure::new(
            Exit::Refused,
            format!(
                "the request, account, events or references have changed for {}; restore them, or run the model again",
                listed(changed.iter().map(|task| &task.id), 10)
            ),
        ));
    }
    let halt = grader
        .grade_stored(&run, &log, |_| true)
        .await
        .err()
        .map(|halt| log.scrub(halt.0));
    drop(log);
    if let Some(cause) = halt {
        return Err(Failure::new(
            Exit::Unfinished,
            format!(
                "{cause}\nAttempts that were not reached keep their earlier grades; run the same command again."
            ),
        ));
    }
    Ok(session::conclude(
        directory,
        &Run::open(directory, Transcripts::Keep)?,
        None,
        args.session.min_score,
        global,
    ))
}
