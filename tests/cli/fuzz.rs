//! Mutates good input at random and requires that no reader panics. `FUZZ_SECONDS=180` runs each for that
//! long from a new seed; without it each makes a few hundred seeded tries.

use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng, seq::IndexedRandom};
use resume_eval::{
    Key,
    diagnostic::SourceFile,
    fixture::{Location, Suite},
    question::{Audit, Solver, xml},
    reactive_resume::Client,
    report::{Comparison, Format, Report},
    run::{Run, Transcripts},
    seed::{self, Plan, SeedError},
};
use serde_json::{Value, json};

use crate::support::{Server, Workspace, repository, rpc, runtime};

const SPLINTERS: &[&str] = &[
    "",
    "0",
    "-1",
    "1e99",
    "4294967295",
    "18446744073709551615",
    "null",
    "true",
    "[]",
    "{}",
    "[",
    "{",
    "\"",
    "'",
    ": ",
    "- ",
    "\n",
    "\r",
    "\t",
    "#",
    "&a ",
    "*a",
    "<<: ",
    "é",
    "🙂",
    "\u{0}",
    "&",
    "&#xD800;",
    "<",
    "</qa_pair>",
    "<answer>",
    "<![CDATA[",
    "2024-02-30",
    "2999-12-31T23:59:60Z",
    ".application",
    ".date",
    "/-",
    "~",
];

/// What a reader made of one input.
enum Input {
    Accepted,
    Refused,
}

/// Fails unless inputs of both kinds come up, since the checks of the other kind would never run.
fn fuzz(tries: usize, mut attempt: impl FnMut(&mut ChaCha8Rng) -> Input) {
    let length = std::env::var("FUZZ_SECONDS")
        .ok()
        .map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (start, first) = (
        Instant::now(),
        if length.is_some() {
            rand::random::<u32>().into()
        } else {
            0
        },
    );
    let seeds = (first..)
        .take_while(|seed| length.map_or(*seed < tries as u64, |length| start.elapsed() < length));
    let mut accepted = 0;
    let mut refused = 0;
    for seed in seeds {
        let tried = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            attempt(&mut ChaCha8Rng::seed_from_u64(seed))
        }));
        match tried {
            Ok(Input::Accepted) => accepted += 1,
            Ok(Input::Refused) => refused += 1,
            Err(_) => panic!("seed {seed} panics"),
        }
    }
    println!("{accepted} inputs accepted, {refused} refused");
    assert!(accepted >= 5 && refused >= 5, "too few inputs of one kind");
}

/// Swaps, drops or repeats a few words or lines, or puts something awkward in their place.
fn mutated(text: &str, dice: &mut ChaCha8Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..dice.random_range(1..4) {
        let mut parts: Vec<_> = if dice.random_bool(0.3) {
            text.split_inclusive('\n').collect()
        } else {
            words(&text)
        };
        let (Some(&other), at) = (parts.choose(dice), dice.random_range(0..parts.len().max(1)))
        else {
            break;
        };
        match dice.random_range(0..4) {
            0 => parts[at] = other,
            1 => parts.insert(at, other),
            2 => parts.insert(at, SPLINTERS.choose(dice).unwrap()),
            _ => parts[at] = SPLINTERS.choose(dice).unwrap(),
        }
        text = parts.concat();
    }
    text
}

fn words(text: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.split_inclusive(|c| !is_word(c))
        .flat_map(|part| {
            <[&str; 2]>::from(part.split_at(part.trim_end_matches(|c| !is_word(c)).len()))
        })
        .filter(|part| !part.is_empty())
        .collect()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

#[test]
fn fixtures_and_derivations() {
    let good = Location::BuiltIn.read().unwrap();
    fuzz(300, |dice| {
        let mut files = good.clone();
        let file = if dice.random() {
            &mut files.account
        } else {
            &mut files.questions
        };
        file.text = mutated(&file.text, dice);
        match Suite::check(&files) {
            Ok(suite) => {
                let file = SourceFile {
                    name: "generated".into(),
                    text: suite.evaluation_xml(),
                };
                assert_eq!(
                    xml::parse(&file).unwrap().pairs,
                    suite.pairs().collect::<Vec<_>>()
                );
                assert!(Plan::new(&suite.history).to_string().contains("create"));
                Audit::new(
                    &suite.questions,
                    &suite.answers,
                    &Solver::new(suite.account()),
                );
                Input::Accepted
            }
            Err(problems) => {
                assert!(problems.to_string().contains("help: "));
                Input::Refused
            }
        }
    });
}

#[test]
fn evaluation_files() {
    let good = "<?xml version=\"1.0\"?>\n<!DOCTYPE e [<!ENTITY x \"y\">]>\n<e a='1'>\n<!-- c -->\n<qa_pair>\n<question>Q &amp; <b>&x;</b></question>\n<answer><![CDATA[<é>]]>&#233;</answer>\n</qa_pair>\n</e>";
    fuzz(2_000, |dice| {
        match xml::parse(&SourceFile {
            name: "qa.xml".into(),
            text: mutated(good, dice),
        }) {
            Ok(evaluation) => {
                assert!(
                    !evaluation.pairs.is_empty()
                        && evaluation.pairs.iter().all(|pair| !pair.answer.is_empty())
                );
                Input::Accepted
            }
            Err(problems) => {
                assert!(problems.to_string().contains("qa.xml"));
                Input::Refused
            }
        }
    });
}

#[test]
fn run_logs() {
    let (workspace, logs) = (
        Workspace::new(),
        ["run", "scenarios"].map(|name| read(&format!("tests/formats/{name}-1.jsonl"))),
    );
    let mut compared = 0;
    fuzz(200, |dice| {
        workspace.write("run.jsonl", mutated(logs.choose(dice).unwrap(), dice));
        match Run::open(&workspace.path(""), Transcripts::Keep) {
            Ok(run) => {
                let report = Report::new("run", &run);
                assert!(
                    [
                        Format::Text,
                        Format::Markdown,
                        Format::Junit,
                        Format::Html,
                        Format::Json
                    ]
                    .iter()
                    .all(|format| !report.render(*format).is_empty())
                );
                // A log can lose every finished attempt, and then there is nothing to compare.
                if let Some(comparison) = Comparison::new(&report, &report) {
                    assert!(comparison.fixed.is_empty() && comparison.broke.is_empty());
                    compared += 1;
                }
                Input::Accepted
            }
            Err(error) => {
                assert!(error.to_string().contains("run.jsonl"));
                Input::Refused
            }
        }
    });
    assert!(compared > 0);
}

#[test]
fn seed_journals() {
    let workspace = Workspace::with_suite("small");
    let suite = Suite::check(&Location::Directory(workspace.path("")).read().unwrap()).unwrap();
    let (plan, path) = (Plan::new(&suite.history), workspace.path("journal.jsonl"));
    fuzz(300, |dice| {
        let sandbox = Server::sandbox();
        let id = sandbox.api(
            "POST",
            "/resumes",
            json!({ "name": "Backend & <API>", "tags": ["backend"] }),
        );
        workspace.write(
            "journal.jsonl",
            mutated(&read("tests/formats/seed-journal-1.jsonl"), dice)
                .replace("ORIGIN", &sandbox.origin)
                .replace("RESUME", id.as_str().unwrap()),
        );
        let client = Client::new(
            sandbox.origin.parse().unwrap(),
            Key::new("sandbox-write").unwrap(),
            4,
        );
        let options = seed::Options {
            journal: Some(&path),
            resume: true,
            ..Default::default()
        };
        // Whatever the journal says, it leads to the right account or is refused before any write.
        let writes_before = sandbox.writes();
        match runtime().block_on(seed::seed(&suite, &plan, &client, options)) {
            Ok(seeded) => {
                assert!(seeded.proof.holds());
                Input::Accepted
            }
            Err(SeedError::Journal(_) | SeedError::CannotResume(_)) => {
                assert_eq!(sandbox.writes(), writes_before);
                Input::Refused
            }
            Err(error) => panic!("the journal is not named as the cause: {error}"),
        }
    });
}

#[test]
fn the_sandboxs_requests() {
    let server = Server::seeded();
    let tools = rpc(
        &server.origin,
        &[("x-api-key", "sandbox-read")],
        "tools/list",
        json!({}),
    )
    .json()["result"]["tools"]
        .take();
    let ids = [
        ("/resumes", "Atlas"),
        ("/cover-letters", "Cedar"),
        ("/applications", "Beacon"),
    ]
    .map(|(list, name)| server.id_of(list, name));
    let activity =
        server.api("GET", &format!("/applications/{}", ids[2]), Value::Null)["activity"].take();
    let patch = json!([{ "op": "copy", "from": "/basics", "path": "/sections/skills/items/0" }, { "op": "replace", "path": "/sections/experience/items/0/dates/start", "value": "2020-01" }]);
    let mut plausible = vec![
        json!("resume"),
        json!("letter"),
        json!("applied"),
        json!("other"),
        json!("2024-09-01"),
        json!("2024-09-01T10:00:00+02:00"),
        json!(2),
        json!(false),
        json!([{ "name": "A" }]),
        patch,
    ];
    plausible.extend(
        ids.iter().map(|id| json!(id)).chain(
            activity
                .as_array()
                .unwrap()
                .iter()
                .map(|entry| entry["id"].clone()),
        ),
    );
    let mut rest_successes = 0;
    fuzz(500, |dice| {
        let tool = tools
            .as_array()
            .unwrap()
            .iter()
            .filter(|tool| {
                !["delete_application", "api_documents_purge"]
                    .contains(&tool["name"].as_str().unwrap())
            })
            .collect::<Vec<_>>()
            .choose(dice)
            .copied()
            .unwrap();
        let mut arguments = json!({});
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            let fitting: Vec<_> = plausible
                .iter()
                .filter(|value| {
                    (schema["type"] == "string") == value.is_string()
                        && (name.ends_with("d") == (value.to_string().len() == 38))
                })
                .collect();
            if tool["inputSchema"]["required"].to_string().contains(name) || dice.random_bool(0.1) {
                let value = schema["enum"]
                    .get(0)
                    .or(fitting.choose(dice).copied())
                    .unwrap_or(&Value::Null);
                arguments[name] = if dice.random_bool(0.2) {
                    serde_json::from_str(&mutated(&value.to_string(), dice)).unwrap_or_default()
                } else {
                    value.clone()
                };
            }
        }
        let result = server.tool(tool["name"].as_str().unwrap(), arguments.clone());
        assert!(result["content"][0]["text"].is_string());
        let path = format!(
            "/{}/{}{}",
            ["resumes", "cover-letters", "applications"]
                .choose(dice)
                .unwrap(),
            ids.choose(dice).unwrap(),
            [
                "",
                "/versions",
                "/notes",
                "/interviews",
                "/versions?limit=1e9&offset[]=1"
            ]
            .choose(dice)
            .unwrap()
        );
        let reply = crate::support::api(
            &server.origin,
            ["GET", "POST", "PUT", "PATCH"].choose(dice).unwrap(),
            &path,
            arguments,
        );
        if reply.status == 200 {
            rest_successes += 1;
        } else {
            assert!(
                reply.status < 500 && reply.json()["code"].is_string(),
                "{reply:?}"
            );
        }
        if result["isError"] == true {
            Input::Refused
        } else {
            Input::Accepted
        }
    });
    assert!(rest_successes > 0);
}
