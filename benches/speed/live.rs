//! Seeding a real server, beside an earlier build. Each run has an account of its own, which is then deleted.

use std::{path::Path, sync::Arc};

use resume_eval::{CancellationToken, reactive_resume::Access, seed::Throwaway};
use serde_json::Value;

use super::{
    against,
    measure::{BINARY, Bench, Sample, heading, peer, ratio, row},
};

const APPLICATIONS: usize = 150;
/// The server's first runs are slow, while its code is compiled.
const WARM_UP_ROUNDS: usize = 2;
const ROUNDS: usize = 7;

/// One way of seeding, and how each of its runs went.
struct Contender<'a> {
    name: &'a str,
    program: &'a Path,
    flags: &'a str,
    samples: Vec<Sample>,
    requests: u64,
}

pub fn live(bench: &Bench) {
    let Ok(origin) = std::env::var("RESUME_EVAL_LIVE_URL") else {
        return eprintln!("RESUME_EVAL_LIVE_URL is not set, so no real server is measured");
    };
    let baseline = peer("RESUME_EVAL_BASELINE");
    // Every later build reads what an earlier one writes.
    let writer = baseline.as_deref().unwrap_or(Path::new(BINARY));
    let synthesize = format!("synthesize live --applications {APPLICATIONS} --server 5.2");
    bench.once(writer, &synthesize, "Wrote").unwrap();

    let mut contenders = vec![
        Contender::new("`seed --seed`", Path::new(BINARY), ""),
        Contender::new(
            "`seed --seed --concurrency 1`",
            Path::new(BINARY),
            "--concurrency 1",
        ),
    ];
    if let Some(baseline) = &baseline {
        contenders.push(Contender::new("0.1.0, `seed --seed`", baseline, ""));
        contenders.push(Contender::new(
            "0.1.0, `seed --seed --concurrency 1`",
            baseline,
            "--concurrency 1",
        ));
    }
    // They take turns, so that none meets a warmer server than another.
    for _ in 0..WARM_UP_ROUNDS + ROUNDS {
        for contender in &mut contenders {
            in_new_account(bench, &origin, |bench| contender.seed(bench));
        }
    }

    heading(&format!("A real server, {APPLICATIONS} applications"));
    let medians: Vec<_> = contenders.iter_mut().map(Contender::print_median).collect();
    if let [ours, ours_one_by_one, earlier, earlier_one_by_one] = medians[..] {
        ratio(
            "0.1.0 one at a time over the default",
            earlier_one_by_one,
            ours,
        );
        ratio("0.1.0 over today, by default", earlier, ours);
        ratio(
            "0.1.0 over today, one at a time",
            earlier_one_by_one,
            ours_one_by_one,
        );
    }
    in_new_account(bench, &origin, |bench| {
        bench.ours("seed --seed --suite live", "every record matches");
        row("`verify`", bench.ours("verify --suite live", "✓ MCP"));
    });
}

impl<'a> Contender<'a> {
    fn new(name: &'a str, program: &'a Path, flags: &'a str) -> Self {
        Self {
            name,
            program,
            flags,
            samples: Vec::new(),
            requests: 0,
        }
    }

    fn seed(&mut self, bench: &Bench) {
        let arguments = format!("seed --seed --suite live --json {}", self.flags);
        self.samples.push(
            bench
                .once(self.program, &arguments, "\"ok\": true")
                .unwrap(),
        );
        let output = std::fs::read_to_string(bench.directory.join("output.txt")).unwrap();
        let facts: Value = serde_json::from_str(&output[output.find('{').unwrap()..]).unwrap();
        self.requests = facts["requests"].as_u64().unwrap();
    }

    fn print_median(&mut self) -> Sample {
        let samples = &mut self.samples[WARM_UP_ROUNDS..];
        samples.sort_by(|a, b| a.wall.total_cmp(&b.wall));
        let each = self.requests as f64 / APPLICATIONS as f64;
        row(
            &format!("{}: {each:.1} requests an application", self.name),
            samples[ROUNDS / 2],
        )
    }
}

fn in_new_account(bench: &Bench, origin: &str, work: impl FnOnce(&Bench)) {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let notes = bench.directory.join("accounts");
    let on_wait = Arc::new(|line: &str| eprintln!("{line}"));
    let never = CancellationToken::new();
    let server = origin.parse().unwrap();
    let throwaway = runtime
        .block_on(Throwaway::sign_up(&server, &notes, on_wait, &never))
        .unwrap();
    let key = runtime
        .block_on(throwaway.account.make_key(Access::Full))
        .unwrap();
    work(&against(bench, origin, key.expose()));
    runtime.block_on(throwaway.delete()).unwrap();
}
