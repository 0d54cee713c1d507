//! `cargo bench [-- SECTION…]`: every command as a whole process, beside the peers that are installed.
//! docs/performance.md has the method and the variables.

mod live;
mod measure;
mod mock;
mod stdio;
mod whole;

use std::{cell::Cell, path::Path, time::Duration};

use self::measure::{Bench, Sample, Served, heading, median, peer, ratio, row};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let scratch = tempfile::tempdir().unwrap();
    let bench = Bench {
        directory: scratch.path().to_owned(),
        variables: Vec::new(),
    };
    let sections = [
        ("built-in", built_in as fn(&Bench)),
        ("latency", latency),
        ("scale", scale),
        ("resumes", resumes),
        ("run", run),
        ("peers", peers),
        ("stdio", stdio::stdio),
        ("reports", reports),
        ("live", live::live),
    ];
    for name in &wanted {
        assert!(
            sections.iter().any(|(known, _)| known == name),
            "there is no section {name}"
        );
    }
    for (_, section) in sections
        .iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
    {
        section(&bench);
    }
}

/// A directory name that has not been used.
fn fresh() -> String {
    thread_local!(static COUNT: Cell<u32> = const { Cell::new(0) });
    format!("made-{}", COUNT.replace(COUNT.get() + 1))
}

fn against(bench: &Bench, origin: &str, key: &str) -> Bench {
    bench.with(
        [
            ("MCP_EVALUATION_APP_URL", origin),
            ("MCP_EVALUATION_API_KEY", key),
            ("MCP_EVALUATION_READ_API_KEY", key),
        ]
        .map(|(name, value)| (name, value.to_owned())),
    )
}

/// The mock as both model and server, for us and for the peers.
fn mocked(bench: &Bench, latency_ms: u64, tools: usize) -> Bench {
    let runtime = Box::leak(Box::new(
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap(),
    ));
    let origin = mock::start(runtime, Duration::from_millis(latency_ms), tools);
    let addresses = [
        ("ANTHROPIC_BASE_URL", origin.clone()),
        ("OPENAI_BASE_URL", format!("{origin}/v1")),
        ("MOCK_BASE_URL", format!("{origin}/v1")),
    ];
    let words = [
        // A placeholder would not be searched for, and so would hide the cost of redacting.
        ("ANTHROPIC_API_KEY", "key-for-the-benchmark-0123456789"),
        ("MOCK_API_KEY", "none"),
        ("MCP_EVALUATION_MODEL", "scripted"),
    ]
    .map(|(name, value)| (name, value.to_owned()));
    against(bench, &origin, "none").with(addresses).with(words)
}

fn questions(bench: &Bench, count: usize) -> String {
    let file = format!("{count}.xml");
    std::fs::write(bench.directory.join(&file), mock::questions(count)).unwrap();
    file
}

fn run_ours(bench: &Bench, count: usize, flags: &str) -> Sample {
    let file = questions(bench, count);
    median(|| {
        bench.ours(
            &format!("run {file} --out {} {flags}", fresh()),
            "Score: 100%",
        )
    })
}

/// One run of Inspect AI, as a row.
fn inspect_ai(program: &Path, bench: &Bench, count: usize, flags: &str) -> Option<Sample> {
    let task = Path::new(REPOSITORY).join("benches/speed/inspect_task.py");
    std::fs::copy(task, bench.directory.join("task.py")).unwrap();
    let arguments = format!(
        "eval task.py -T file={} --model openai-api/mock/scripted --display plain {flags}",
        questions(bench, count)
    );
    let sample = bench.once(program, &arguments, "1.000")?;
    Some(row(format!("Inspect AI {flags}").trim(), sample))
}

fn built_in(bench: &Bench) {
    heading("The built-in suite");
    let validate = row("`validate`", median(|| bench.ours("validate", "is valid")));
    if let Some(tsx) = peer("RESUME_EVAL_TSX") {
        std::fs::write(bench.directory.join("empty.ts"), "").unwrap();
        ratio(
            "tsx over `validate`",
            row(
                "tsx, an empty script",
                median(|| bench.once(&tsx, "empty.ts", "").unwrap()),
            ),
            validate,
        );
    }
    row(
        "`init`",
        median(|| bench.ours(&format!("init {}", fresh()), "Copied")),
    );
    for (command, proof) in [
        ("generate -o -", "</evaluation>"),
        ("audit", "questions need history"),
        ("seed", "Nothing was sent"),
        ("seed --seed --sandbox", "10 of 10 answers agree"),
        ("verify --sandbox", "✓ MCP"),
        ("doctor --sandbox", "✓ Catalog"),
        ("scenarios --check", "controls hold"),
    ] {
        row(
            &format!("`{command}`"),
            median(|| bench.ours(command, proof)),
        );
    }
    let bench = mocked(bench, 0, 1);
    let sample = row(
        "`scenarios --trials 20`: 460 attempts of one call",
        median(|| {
            bench.ours(
                &format!("scenarios --trials 20 --out {}", fresh()),
                "of 460",
            )
        }),
    );
    row(
        "the same, for one attempt",
        Sample {
            wall: sample.wall / 460.0,
            cpu: sample.cpu / 460.0,
            ..sample
        },
    );
}

fn latency(bench: &Bench) {
    heading("Against a sandbox with 30 ms of latency");
    for (command, state) in [("seed --seed", "--empty"), ("verify", "")] {
        let [overlapped, serial] = ["", " --concurrency 1"].map(|flag| {
            let sample = median(|| {
                let sandbox =
                    Served::start(bench, &format!("sandbox --port 0 --latency 30 {state}"));
                against(bench, &sandbox.address, "sandbox-write")
                    .ours(&format!("{command}{flag}"), "10 of 10")
            });
            row(&format!("`{command}{flag}`"), sample)
        });
        ratio("one at a time over the default", serial, overlapped);
    }
}

fn scale(bench: &Bench) {
    for applications in [1_000, 10_000, 100_000] {
        heading(&format!(
            "{applications} applications and 1000 questions, from a new seed"
        ));
        let mut suite = String::new();
        let synthesize = || {
            suite = fresh();
            bench.ours(
                &format!("synthesize {suite} --applications {applications} --questions 1000"),
                "Wrote",
            )
        };
        row("`synthesize`", median(synthesize));
        for (command, proof) in [
            ("validate", "is valid"),
            ("generate", "with 1000 questions"),
            ("audit --strict", "No weakness found"),
            ("seed", "Nothing was sent"),
            ("seed --seed --sandbox", "1000 of 1000 answers agree"),
            ("verify --sandbox", "✓ MCP"),
        ] {
            row(
                &format!("`{command}`"),
                median(|| bench.ours(&format!("{command} --suite {suite}"), proof)),
            );
        }
    }
}

fn resumes(bench: &Bench) {
    heading("1000 revisions of a resume with a 200 KB summary");
    whole::write_revisions(&bench.directory.join("revised"), 1_000);
    bench.ours("generate --suite revised", "Wrote");
    row(
        "`validate`",
        median(|| bench.ours("validate --suite revised", "is valid")),
    );
    row(
        "`verify --sandbox`",
        median(|| bench.ours("verify --sandbox --suite revised", "✓ MCP")),
    );

    for count in [1, 100, 1_000] {
        heading(&format!(
            "An export of {count} × a resume with every section"
        ));
        whole::write_export(bench, "export.json", count);
        let mut suite = String::new();
        let import = || {
            suite = fresh();
            bench.ours(
                &format!("init {suite} --from export.json"),
                "Made the suite",
            )
        };
        row("`init --from`", median(import));
        row(
            "`validate`",
            median(|| bench.ours(&format!("validate --suite {suite}"), "is valid")),
        );
        let verify = format!("verify --sandbox --suite {suite}");
        row(
            "`verify --sandbox`",
            median(|| bench.ours(&verify, "✓ MCP")),
        );
    }
}

fn run(bench: &Bench) {
    heading("`run`, with a scripted model that replies at once");
    let bench = mocked(bench, 0, 1);
    for count in [100, 1_000, 10_000] {
        row(&format!("{count} questions"), run_ours(&bench, count, ""));
    }
    row(
        "1000 questions, `--provider openai`",
        run_ours(&bench, 1_000, "--provider openai"),
    );
}

fn peers(bench: &Bench) {
    let (python, inspect) = (
        peer("MCP_BUILDER_SKILL").and(peer("RESUME_EVAL_PYTHON")),
        peer("RESUME_EVAL_INSPECT"),
    );
    let evaluation_py = |bench: &Bench, count: usize| {
        let arguments = format!(
            "{REPOSITORY}/contrib/mcp_builder.py {}",
            questions(bench, count)
        );
        Some(row(
            "`evaluation.py`",
            bench.once(python.as_ref()?, &arguments, &format!("{count}/{count}"))?,
        ))
    };
    let inspect_ai =
        |bench: &Bench, count, flags| inspect_ai(inspect.as_ref()?, bench, count, flags);
    let beside = |ours: Sample, peers: [(&str, Option<Sample>); 2]| {
        peers
            .into_iter()
            .filter_map(|(name, sample)| Some((name, sample?)))
            .for_each(|(name, sample)| ratio(&format!("{name} over ours"), sample, ours));
    };

    heading("100 questions of 4 calls, 200 ms a reply");
    let slow = mocked(bench, 200, 1);
    beside(
        row("`run`", run_ours(&slow, 100, "")),
        [
            ("evaluation.py", evaluation_py(&slow, 100)),
            ("Inspect", inspect_ai(&slow, 100, "")),
        ],
    );
    let ours = row(
        "`run --concurrency 100`",
        run_ours(&slow, 100, "--concurrency 100"),
    );
    beside(
        ours,
        [
            ("", None),
            (
                "Inspect's best",
                inspect_ai(&slow, 100, "--max-connections 100 --no-log-realtime"),
            ),
        ],
    );

    heading("1000 questions, no latency");
    let quick = mocked(bench, 0, 1);
    beside(
        row("`run`", run_ours(&quick, 1_000, "")),
        [("evaluation.py", evaluation_py(&quick, 1_000)), ("", None)],
    );

    // Inspect times out on its own connections with more questions than this.
    heading("10 questions, 119 tools, no latency");
    let large = mocked(bench, 0, 119);
    beside(
        row("`run`", run_ours(&large, 10, "")),
        [
            ("evaluation.py", evaluation_py(&large, 10)),
            ("Inspect", inspect_ai(&large, 10, "")),
        ],
    );
    heading("100 questions, 119 tools, no latency");
    beside(
        row("`run`", run_ours(&large, 100, "")),
        [("evaluation.py", evaluation_py(&large, 100)), ("", None)],
    );
}

fn reports(bench: &Bench) {
    let bench = mocked(bench, 0, 1);
    for count in [500, 5_000] {
        heading(&format!("A run of {count} attempts"));
        let run = fresh();
        bench.ours(
            &format!("run {} --out {run}", questions(&bench, count)),
            "Score: 100%",
        );
        for format in ["txt", "md", "xml", "json", "html"] {
            row(
                &format!("`report -o report.{format}`"),
                median(|| bench.ours(&format!("report {run} -o report.{format}"), "Wrote")),
            );
        }
        row(
            "`compare`",
            median(|| bench.ours(&format!("compare {run} {run}"), "within noise")),
        );
        if peer("RESUME_EVAL_NODE_MODULES").is_some() {
            let bench = bench.with([(
                "RESUME_EVAL_APP_TOKEN",
                "token-for-the-benchmark".to_owned(),
            )]);
            let app = Served::start(&bench, &format!("app {run} --port 0"));
            assert!(
                bench
                    .command(
                        "node",
                        &format!("{REPOSITORY}/benches/speed/browser.mjs {}", app.address)
                    )
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }
}
