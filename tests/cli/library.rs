//! What the commands do, through the public API alone.

use std::cell::Cell;

use resume_eval::{
    CancellationToken, Key,
    doctor::{self, Fault, Setup, Status},
    fixture::{Location, Suite},
    model::{Api, Provider},
    report::Report,
    run::{self, Directory, Options, Outcome, Progress, Questions, RunError, ToolAccess},
    scenario::{self, ScenarioError},
    seed::{self, ReactiveResume, SandboxWorld, ServedSandbox},
};
use serde_json::json;

use crate::support::{
    Server, Workspace,
    model::{Conversation, Turn, model, solve},
    runtime,
};

fn built_in() -> Suite {
    Suite::check(&Location::BuiltIn.read().unwrap()).unwrap()
}

fn provider(model: &Server) -> Provider {
    let base = model.origin.parse().unwrap();
    Provider::new(Api::Anthropic, &base, None, "scripted".into(), None).unwrap()
}

async fn serve(suite: &Suite) -> ServedSandbox {
    let sandbox = seed::sandbox(suite).await.unwrap();
    ServedSandbox::start(&sandbox).await.unwrap()
}

fn score(outcome: &Outcome) -> Option<f64> {
    Report::new("run", &outcome.run).summary.score
}

#[test]
fn a_run_starts_stops_and_resumes() {
    let model = model(|conversation| solve(conversation, true));
    let workspace = Workspace::new();
    let suite = built_in();
    runtime().block_on(async {
        let sandbox = serve(&suite).await;
        let tools = ToolAccess::read_only(sandbox.mcp_server(sandbox.read_key()));
        let ask = async |options: &Options<'_>| {
            run::ask(
                Questions::of_suite(&suite),
                &tools,
                &provider(&model),
                options,
            )
            .await
        };
        let in_runs = Options {
            directory: Directory::Under(workspace.path("runs")),
            concurrency: Some(1),
            ..Options::default()
        };

        let stop = CancellationToken::new();
        let ended = Cell::new(0);
        let stop_after_three = |progress: Progress| {
            if let Progress::Ended { .. } = progress {
                ended.set(ended.get() + 1);
                if ended.get() == 3 {
                    stop.cancel();
                }
            }
        };
        let first = Options {
            trials: Some(2),
            stop: stop.clone(),
            progress: Some(&stop_after_three),
            ..in_runs.clone()
        };
        let stopped = ask(&first).await.unwrap();
        assert_eq!(stopped.stopped_by.as_deref(), Some("interrupted"));
        assert_eq!(stopped.run.attempts.len(), 3);

        let again = Options {
            directory: Directory::At(stopped.directory.clone()),
            ..Options::default()
        };
        assert!(matches!(ask(&again).await, Err(RunError::AlreadyExists(_))));
        let other_trials = Options {
            resume: true,
            trials: Some(3),
            ..in_runs.clone()
        };
        assert!(matches!(
            ask(&other_trials).await,
            Err(RunError::Changed(_))
        ));
        let would_hang = Options {
            concurrency: Some(0),
            ..in_runs.clone()
        };
        assert!(matches!(
            ask(&would_hang).await,
            Err(RunError::OutOfRange { .. })
        ));

        let second = Options {
            resume: true,
            progress: Some(&stop_after_three),
            ..in_runs
        };
        let resumed = ask(&second).await.unwrap();
        assert_eq!(resumed.directory, stopped.directory);
        assert_eq!(resumed.stopped_by, None);
        assert_eq!(resumed.notes.len(), 1);
        assert_eq!(ended.get(), 20, "each attempt is made once");
        assert_eq!(score(&resumed), Some(1.0));
    });
}

/// Looks before it drafts the follow-up, and as a judge gives full marks.
fn drafter_and_judge(conversation: &Conversation) -> Turn {
    if conversation.prompt.contains("\"criteria\"") {
        let mut verdict = json!({});
        for criterion in [
            "accuracy",
            "completeness",
            "relevance",
            "clarity",
            "reasoning",
            "tone",
        ] {
            verdict[criterion] = json!({ "score": 5, "reason": "Fits." });
        }
        Turn::Say(verdict.to_string())
    } else if conversation.results.is_empty() {
        Turn::Call(vec![("list_applications", json!({}))])
    } else {
        Turn::Say("Dear Eli, thank you for your time.".into())
    }
}

#[test]
fn scenarios_are_checked_run_and_graded_again() {
    let model = model(drafter_and_judge);
    let workspace = Workspace::new();
    let suite = built_in();
    let all = scenario::load(&suite, &ReactiveResume).unwrap();
    let scenarios = scenario::select(all, &["draft-*".into(), "add-contact".into()]).unwrap();
    runtime().block_on(async {
        let world = SandboxWorld::new(&suite, seed::sandbox(&suite).await.unwrap());
        let stop = CancellationToken::new();
        let checked = scenario::check(&scenarios, &world, &stop).await.unwrap();
        assert_eq!(checked.len(), 2);
        assert!(checked.iter().all(|scenario| scenario.holds()));
        stop.cancel();
        let stopped = scenario::check(&scenarios, &world, &stop).await;
        assert!(matches!(stopped, Err(ScenarioError::Interrupted)));

        let provider = provider(&model);
        let out = workspace.path("out");
        let options = Options {
            directory: Directory::At(out.clone()),
            ..Options::default()
        };
        let unjudged = scenario::run(&scenarios, &world, &provider, None, &options).await;
        assert_eq!(score(&unjudged.unwrap()), Some(0.0));

        // The draft passes now. The contact was never added.
        let judged = scenario::regrade(&out, &scenarios, &world, Some(&provider), &options).await;
        assert_eq!(score(&judged.unwrap()), Some(0.5));
        let fewer = scenario::regrade(&out, &scenarios[..1], &world, None, &options).await;
        assert!(matches!(fewer, Err(ScenarioError::Changed(_))));
    });
}

#[test]
fn doctor_finds_the_layer_at_fault() {
    let no_tools = model(|_| Turn::Say("No.".into()));
    let suite = built_in();
    runtime().block_on(async {
        let sandbox = serve(&suite).await;
        let mut setup = Setup::new(sandbox.origin(), sandbox.write_key(), sandbox.read_key());
        let sound = doctor::check_server(&suite, &setup).await;
        assert_eq!(sound.checks.last().unwrap().layer, "Catalog");
        assert!(sound.checks.iter().all(|check| check.status == Status::Ok));
        assert!(!sound.catalog.unwrap().tools.is_empty());

        setup.read_key = Some(Key::new("no-such-key").unwrap());
        let mut failed = doctor::check_server(&suite, &setup).await.checks;
        failed.retain(|check| check.fault().is_some());
        assert_eq!(failed.len(), 1);
        assert_eq!(failed[0].layer, "Read-only key");

        let check = doctor::check_model(&provider(&no_tools), &CancellationToken::new()).await;
        assert_eq!(check.fault(), Some(Fault::Wrong));
    });
}
