//! Logs and seed journals with the NUL bytes that a power cut leaves.

use std::{
    fs::OpenOptions,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use crate::support::{
    Reply, Server, Workspace,
    model::{model, respond},
};

const LOG: &str = "out/run.jsonl";
const JOURNAL: &str = "seed-journal.jsonl";

/// A finished run of three questions.
struct Finished {
    model: Server,
    server: Server,
    workspace: Workspace,
    log: String,
    /// The length of the log up to the end of the first attempt.
    first_attempt: usize,
}

impl Finished {
    fn new() -> Self {
        let model = model(|_| respond("42"));
        let server = Server::lookup();
        let workspace = Workspace::asking(3, &model);
        workspace.run_on(&server, "--concurrency 1").exits(0);
        let log = workspace.read(LOG);
        let ending = log.find(r#"{"event":"finished""#).unwrap();
        let first_attempt = ending + log[ending..].find('\n').unwrap() + 1;
        Self {
            model,
            server,
            workspace,
            log,
            first_attempt,
        }
    }

    /// Resumes to the end, and gives the number of questions that were asked for it.
    #[track_caller]
    fn resume(&self) -> usize {
        let earlier = self.model.requests().len();
        self.workspace.run_on(&self.server, "--resume").exits(0);
        assert!(!self.workspace.read(LOG).contains('\0'));
        assert_eq!(self.passed(), 3);
        self.model.requests().len() - earlier
    }

    #[track_caller]
    fn passed(&self) -> u64 {
        let report = self.workspace.run("report out --format json").exits(0);
        report.json()["summary"]["passed"].as_u64().unwrap()
    }
}

fn nuls(count: usize) -> String {
    "\0".repeat(count)
}

/// What may follow the last whole line.
fn endings() -> [String; 6] {
    [
        nuls(1),
        nuls(200_000),
        format!("{{\"ev{}", nuls(4_096)),
        format!("{{\"event\":\"started\",\"at{}", nuls(4_096)),
        format!("{}\n", nuls(4_096)),
        format!("{{\"event\":\"sta{0}\r\n{0}\n", nuls(100)),
    ]
}

#[test]
fn a_log_that_ends_in_nuls_reports_and_resumes() {
    let run = Finished::new();
    let kept = &run.log[..run.first_attempt];
    for ending in endings() {
        let damaged = format!("{kept}{ending}");
        run.workspace.write(LOG, &damaged);
        assert_eq!(run.passed(), 1);
        assert_eq!(run.workspace.read(LOG), damaged);
        assert_eq!(run.resume(), 2);
        assert!(run.workspace.read(LOG).starts_with(kept));
    }
}

#[test]
fn the_nuls_may_be_longer_than_any_line() {
    let run = Finished::new();
    let file = OpenOptions::new().write(true).open(run.workspace.path(LOG));
    file.unwrap().set_len(129 << 20).unwrap();
    assert_eq!(run.passed(), 3);
}

#[test]
fn a_log_of_nothing_but_nuls_starts_again() {
    let run = Finished::new();
    run.workspace.write(LOG, nuls(4_096));
    run.workspace.run("report out").exits(2).says("it is empty");
    assert_eq!(run.resume(), 3);
}

#[test]
fn nuls_in_the_middle_are_named_and_the_cure_works() {
    let run = Finished::new();
    let (kept, rest) = run.log.split_at(run.first_attempt);
    let whole_lines = kept.lines().count();
    let last_line = rest.lines().last().unwrap();
    for damaged in [
        format!("{kept}{}{}{}", &rest[..15], nuls(100), &rest[115..]),
        format!("{kept}{}\n{rest}", nuls(200_000)),
        format!("{kept}{}{last_line}\n", nuls(100)),
    ] {
        run.workspace.write(LOG, &damaged);
        let report = run.workspace.run("report out");
        for ran in [report, run.workspace.run_on(&run.server, "--resume")] {
            ran.exits(2)
                .says(&format!("run.jsonl: line {}: NUL bytes", whole_lines + 1))
                .says(&format!("`head -n {whole_lines}`"));
        }
        assert_eq!(run.workspace.read(LOG), damaged);

        let head: String = damaged.split_inclusive('\n').take(whole_lines).collect();
        run.workspace.write(LOG, head);
        assert_eq!(run.resume(), 2);
    }
}

/// A seed that was stopped at its fourth write.
fn stopped_seed() -> (Server, Workspace) {
    let writes = AtomicUsize::new(0);
    let server = Server::tampering(move |request, pass| {
        if request.is_write() && writes.fetch_add(1, SeqCst) == 3 {
            return Reply::lost();
        }
        pass(request)
    });
    let workspace = Workspace::with_suite("small").against(&server);
    workspace.run("seed --seed --concurrency 1").exits(4);
    (server, workspace)
}

#[test]
fn a_seed_journal_that_ends_in_nuls_resumes() {
    for ending in endings() {
        let (_server, workspace) = stopped_seed();
        workspace.write(JOURNAL, workspace.read(JOURNAL) + &ending);
        workspace
            .run("seed --seed --resume")
            .exits(0)
            .says("every record matches");
    }
}

#[test]
fn records_that_a_seed_journal_lost_are_not_created_twice() {
    let (server, workspace) = stopped_seed();
    let writes = server.writes();
    workspace.write(JOURNAL, nuls(4_096));
    workspace
        .run("seed --seed --resume")
        .exits(3)
        .says("is extra");
    assert_eq!(server.writes(), writes);
}

#[test]
fn another_file_with_nuls_is_left_as_it_is() {
    let server = Server::sandbox();
    let workspace = Workspace::new().against(&server);
    for content in [
        "my notes\0\0\0",
        "my notes\n\0\0\0",
        "{\"name\":\0\0\0",
        "\0\0\0\u{18}ftypmp42",
        "\0\0\0\nmy notes\n",
        "{\0\"\0a\0\"\0",
    ] {
        workspace.write("other", content);
        workspace
            .run("seed --seed --resume --journal other")
            .exits(2)
            .says("other: line 1: resume-eval did not write this");
        assert_eq!(workspace.read("other"), content);
    }
}
