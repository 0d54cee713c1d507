//! Kills at random moments, and a disk that fills.

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use resume_eval::sandbox::Conditions;
use serde_json::Value;

use crate::support::{
    Running, Server, Workspace,
    model::{Conversation, model, relay},
    wait_until,
};

/// Kills a command once `server` has seen a random number of further requests. False if it ended first.
fn kill_at_random(
    workspace: &Workspace,
    arguments: &str,
    server: &Server,
    most: usize,
    dice: &mut ChaCha8Rng,
) -> bool {
    let goal = server.requests().len() + dice.random_range(0..most);
    let child = std::cell::RefCell::new(Running(workspace.command(arguments).spawn().unwrap()));
    wait_until(|| {
        server.requests().len() >= goal || child.borrow_mut().0.try_wait().unwrap().is_some()
    });
    std::thread::sleep(Duration::from_micros(dice.random_range(0..3_000)));
    let ended = child.borrow_mut().0.try_wait().unwrap();
    drop(child);
    assert!(
        ended.is_none_or(|status| status.success()),
        "{}",
        workspace.run(arguments).all()
    );
    // A request that was under way must land before the account is read again, as it would while a person types.
    std::thread::sleep(Duration::from_millis(150));
    ended.is_none()
}

#[test]
#[ignore = "slow"]
fn seed_survives_a_hundred_kills() {
    let (mut dice, mut kills) = (ChaCha8Rng::seed_from_u64(1), 0);
    while kills < 100 {
        let server = Server::limited(Conditions {
            latency: Duration::from_millis(2),
            ..Conditions::default()
        });
        let workspace = Workspace::synthesized(&format!("--applications 12 --rng-seed {kills}"))
            .against(&server);
        let is_complete = || !workspace.path("seed-journal.jsonl").exists() && server.writes() > 0;
        while !is_complete()
            && kill_at_random(&workspace, "seed --seed --resume", &server, 40, &mut dice)
        {
            kills += 1;
            if kills % 12 == 0 && !is_complete() {
                workspace.run("seed --seed --resume").exits(0);
            }
        }
        workspace.run("verify --via rest").exits(0);
    }
}

fn finished(workspace: &Workspace) -> Vec<Value> {
    let log = std::fs::read_to_string(workspace.path("out/run.jsonl")).unwrap_or_default();
    log.split_inclusive('\n')
        .filter(|line| line.ends_with('\n') && line.contains(r#""ending":"replied""#))
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["at"][0].take())
        .collect()
}

#[test]
#[ignore = "slow"]
fn run_survives_a_hundred_kills() {
    let (mut dice, mut kills) = (ChaCha8Rng::seed_from_u64(2), 0);
    while kills < 100 {
        let (model, server) = (model(relay), Server::lookup());
        let workspace = Workspace::asking(200, &model);
        loop {
            let (done, asked) = (finished(&workspace), model.requests().len());
            let resume = if workspace.path("out/run.jsonl").exists() {
                "--resume"
            } else {
                ""
            };
            let was_killed = kill_at_random(
                &workspace,
                &format!("run qa.xml --url {}/mcp --out out {resume}", server.origin),
                &model,
                80,
                &mut dice,
            );
            assert!(finished(&workspace).starts_with(&done));
            let again = model.requests()[asked..]
                .iter()
                .map(Conversation::of)
                .find(|it| {
                    done.iter().any(|task| {
                        it.prompt == format!("Question {}?", task.as_u64().unwrap() + 1)
                    })
                });
            assert!(again.is_none());
            kills += 1;
            if !was_killed {
                kills -= 1;
                break;
            }
        }
        assert_eq!(finished(&workspace).len(), 200);
        workspace.run("report out").exits(0).says("(200 of 200");
    }
}

/// With a limit on the size of files, writes fail part-way as on a full disk.
#[cfg(unix)]
fn with_room_for(blocks: usize, workspace: &Workspace, arguments: &str) -> crate::support::Ran {
    workspace
        .program("sh")
        .args([
            "-c",
            &format!(
                "trap '' XFSZ; ulimit -f {blocks}; exec {} {arguments}",
                crate::support::BINARY
            ),
        ])
        .output()
        .unwrap()
        .into()
}

#[test]
#[cfg(unix)]
fn a_full_disk_loses_nothing() {
    let server = Server::sandbox();
    let workspace = Workspace::initialised().against(&server);
    with_room_for(0, &workspace, "seed --seed")
        .exits(2)
        .says("Nothing was written");
    with_room_for(1, &workspace, "seed --seed")
        .exits(4)
        .says("cannot write seed-journal.jsonl");
    workspace.run("seed --seed --resume").exits(0);
    assert_eq!(server.writes(), 21);

    let before = workspace.read("evaluation.xml");
    workspace.edit("fixture/account.yaml", "minutes: 45", "minutes: 50");
    with_room_for(1, &workspace, "generate")
        .exits(2)
        .says("cannot write");
    assert_eq!(workspace.read("evaluation.xml"), before);

    let (model, server) = (model(relay), Server::lookup());
    let workspace = Workspace::asking(20, &model);
    with_room_for(
        16,
        &workspace,
        &format!(
            "run qa.xml --url {}/mcp --out out --concurrency 2",
            server.origin
        ),
    )
    .exits(4)
    .says("cannot write")
    .says("Score: 100%");
    workspace
        .run_on(&server, "--resume")
        .exits(0)
        .says("(20 of 20");
    assert_eq!(finished(&workspace).len(), 20);
}
