//! A server on standard input and output, with a process for each attempt, beside Inspect AI doing the same.

use std::path::Path;

use crate::{
    REPOSITORY, fresh, inspect_ai,
    measure::{Bench, heading, peer, ratio, row},
    mocked, run_ours,
};

const QUESTIONS: usize = 100;

pub fn stdio(bench: &Bench) {
    let Some(python) = peer("RESUME_EVAL_PYTHON") else {
        return;
    };
    let bench = mocked(bench, 200, 1);
    for (file, kind) in [
        ("plain_server.py", "a plain Python server"),
        ("sdk_server.py", "a server on the Python SDK"),
    ] {
        heading(&format!(
            "{QUESTIONS} questions, 200 ms a reply, a process of {kind} for each"
        ));
        let server = format!("{} {REPOSITORY}/benches/speed/{file}", python.display());
        side_by_side(&bench, &server);
    }
}

/// The server notes each of its starts in the file that it is given.
fn side_by_side(bench: &Bench, server: &str) {
    let starts = bench.directory.join(fresh());
    let server = format!("{server} {}", starts.display());
    let ours = row("`run`", run_ours(bench, QUESTIONS, &format!("-- {server}")));
    assert!(take_count(&starts) >= QUESTIONS);
    let shared = format!("--shared-session -- {server}");
    row(
        "`run --shared-session`",
        run_ours(bench, QUESTIONS, &shared),
    );
    take_count(&starts);

    if let Some(inspect) = peer("RESUME_EVAL_INSPECT")
        && let Some(theirs) = inspect_ai(
            &inspect,
            &bench.with([("STDIO_SERVER", server)]),
            QUESTIONS,
            "",
        )
    {
        assert_eq!(take_count(&starts), QUESTIONS, "Inspect did other work");
        ratio("Inspect over `run`", theirs, ours);
    }
}

fn take_count(starts: &Path) -> usize {
    let count = std::fs::read_to_string(starts).unwrap().lines().count();
    std::fs::remove_file(starts).unwrap();
    count
}
