//! The client against traffic recorded from Reactive Resume 5.2.7.

use serde_json::{Value, json};

use crate::support::{Reply, Request, Server, Workspace, recording};

/// The exchange with a label such as `seed:health`.
pub fn exchange(label: &str) -> Value {
    let (file, label) = label.split_once(':').unwrap();
    let text = std::fs::read_to_string(recording(&format!(
        "reactive-resume/5.2.7/exchanges/{file}.jsonl"
    )))
    .unwrap();
    text.lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .find(|it| {
            it["note"]
                .as_str()
                .unwrap()
                .starts_with(&format!("{label}:"))
        })
        .unwrap()
}

pub fn replay(label: &str) -> Reply {
    let response = &exchange(label)["response"];
    let is_json = response["headers"]["content-type"]
        .as_str()
        .is_some_and(|kind| kind.contains("json"));
    Reply::new(
        response["status"].as_u64().unwrap() as u16,
        if is_json {
            response["body"].to_string()
        } else {
            response["body"].as_str().unwrap_or_default().to_owned()
        },
    )
}

/// An empty 5.2.7, unless `choose` names another recording.
pub fn recorded_server(
    choose: impl Fn(&Request) -> Option<&'static str> + Send + Sync + 'static,
) -> Server {
    Server::scripted(move |request| {
        replay(choose(request).unwrap_or_else(|| {
            match (
                request.method.as_str(),
                request.path.trim_start_matches("/api/openapi"),
            ) {
                ("GET", "/api/health") => "seed:health",
                ("GET", "/resumes") => "seed:empty-resumes",
                ("GET", "/applications?includeArchived=true") => "seed:empty-applications",
                ("POST", "/resumes") if !request.is_write() => "errors:resume-missing-fields",
                ("POST", "/resumes") => "seed:resume-1-create",
                ("POST", "/applications") => "seed:application-1-create",
                ("PUT", path) if path.starts_with("/resumes/") => "seed:resume-1-fill",
                _ => "errors:absent-cover-letters-get",
            }
        }))
    })
}

fn seed_small(choose: fn(&Request) -> Option<&'static str>) -> crate::support::Ran {
    Workspace::with_suite("small")
        .against(&recorded_server(choose))
        .run("seed --seed --concurrency 1")
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn guards_read_recorded_replies() {
    let server = recorded_server(|_| None);
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(3)
        .says("5.2 cannot store");
    assert_eq!(server.writes(), 0);
    seed_small(|it| {
        it.path
            .contains("includeArchived")
            .then_some("errors:archived-included")
    })
    .exits(3)
    .says("not empty");
    seed_small(|it| it.is("GET", "/resumes").then_some("seed:read-resumes"))
        .exits(3)
        .says("2 resumes");
    seed_small(|it| {
        it.headers.contains_key("x-api-key").then(|| {
            if it.is("GET", "session") {
                "errors:bad-key-probe"
            } else {
                "errors:bad-key"
            }
        })
    })
    .exits(3)
    .says("does not accept the key");
    seed_small(|it| {
        it.headers.contains_key("x-api-key").then(|| {
            if it.is("GET", "session") {
                "errors:quota-exhausted-probe"
            } else {
                "errors:quota-exhausted"
            }
        })
    })
    .exits(3)
    .says("quota");
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn recorded_failures_are_explained() {
    seed_small(|it| it.is_write().then_some("errors:duplicate-slug"))
        .exits(4)
        .says("400 RESUME_SLUG_ALREADY_EXISTS");
    seed_small(|it| (it.method == "PUT").then_some("errors:put-empty-company"))
        .exits(4)
        .says("data.sections.experience.items.0.company");
    seed_small(|it| (it.method == "PUT").then_some("errors:quota-exhausted"))
        .exits(4)
        .says("quota");
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn a_recorded_account_is_read_back() {
    let listed = std::sync::atomic::AtomicBool::new(false);
    let server = recorded_server(move |request| {
        let written = listed.fetch_or(request.is_write(), std::sync::atomic::Ordering::SeqCst);
        let reads = [
            "seed:read-resumes",
            "seed:read-applications",
            "seed:read-resume-1",
            "seed:read-resume-2",
        ];
        let writes = ["seed:stage-applied", "seed:backdate-applied"];
        reads
            .into_iter()
            .filter(|_| written)
            .chain(writes)
            .find(|label| {
                let recorded = &exchange(label)["request"];
                recorded["path"] == request.path.as_str()
                    && recorded["method"] == request.method.as_str()
            })
    });
    let workspace = Workspace::new().against(&server);
    let stages = json!([{ "stage": "saved", "date": "2026-02-02" }, { "stage": "applied", "date": "2026-02-09" }]);
    workspace.write("fixture/account.yaml", json!({ "format": 1, "person": { "name": "M" }, "applications": [{ "company": "Fernwood Robotics", "role": "Staff Engineer", "stages": stages }] }).to_string());
    workspace.write("fixture/questions.yaml", "format: 1\nquestions: [{ id: day, ask: When?, derive: [from: applications, where: { path: role, is: Staff Engineer }, follow: stages, where: { path: stage, is: applied }, read: date] }]");
    workspace.run("generate").exits(0);
    let report = workspace.run("seed --seed --json").exits(1).json();
    assert_eq!(report["answers"][0]["found"], "2026-02-09");
    let backdating = exchange("seed:backdate-applied")["request"]["body"].take();
    assert!(
        server
            .requests()
            .iter()
            .any(|request| request.method == "PUT" && request.body == backdating)
    );
    let drift = report["drift"].to_string();
    for fact in [
        "Harborlight Systems",
        "Built billing for R&D teams.",
        "Zoë Núñez-Ito",
        "2026-04-01T08:00:00.000Z",
        "Priya Raman",
        "screening 2026-02-18",
    ] {
        assert!(drift.contains(fact), "{fact}");
    }
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn recorded_tool_results_give_the_account_that_rest_gives() {
    let verify = |labels: &'static [&'static str]| {
        let server = Server::scripted(move |request| {
            let matches = |label: &&&str| {
                let recorded = &exchange(label)["request"];
                let call = |body: &Value| {
                    json!([
                        body["method"],
                        body["params"]["name"],
                        body["params"]["arguments"]["id"]
                    ])
                };
                recorded["path"] == request.path.as_str()
                    && call(&recorded["body"]) == call(&request.body)
            };
            match labels
                .iter()
                .chain(&["seed:health", "mcp:initialize", "mcp:initialized"])
                .find(matches)
            {
                Some(label) if label.starts_with("mcp") && !request.body["id"].is_null() => {
                    replay(label).edited(|reply| reply["id"] = request.body["id"].clone())
                }
                Some(label) => replay(label),
                None if request.body["method"] == "tools/list" => {
                    let tools: Value = serde_json::from_slice(
                        &std::fs::read(recording("reactive-resume/5.2.7/mcp-tools.json")).unwrap(),
                    )
                    .unwrap();
                    Reply::new(
                        200,
                        json!({ "jsonrpc": "2.0", "id": request.body["id"], "result": tools }),
                    )
                }
                None => replay("errors:absent-cover-letters-get"),
            }
        });
        let routes = Workspace::with_suite("small")
            .against(&server)
            .run("verify --json")
            .exits(1)
            .json()["routes"]
            .take();
        assert!(!routes[0]["drift"].as_array().unwrap().is_empty());
        assert_eq!(routes[0]["drift"], routes[1]["drift"]);
        routes[1]["drift"].to_string()
    };
    assert!(
        !verify(&[
            "seed:empty-resumes",
            "seed:empty-applications",
            "mcp:empty-list-resumes",
            "mcp:empty-list-applications"
        ])
        .contains("Harborlight")
    );
    let rest_and_mcp = &[
        "seed:read-resumes",
        "seed:read-applications",
        "seed:read-resume-1",
        "seed:read-resume-2",
        "mcp:list-resumes",
        "mcp:list-applications",
        "mcp:read-resume-1",
        "mcp:read-resume-2",
    ];
    assert!(verify(rest_and_mcp).contains("Harborlight"));
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn evaluation_files_as_people_write_them() {
    use crate::support::model::{model, respond};
    let expected: Value = serde_json::from_slice(
        &std::fs::read(recording("evaluation-files/expected.json")).unwrap(),
    )
    .unwrap();
    let (server, model) = (Server::lookup(), model(|_| respond("?")));
    let expected = expected.as_object().unwrap();
    let mut files = std::fs::read_dir(recording("evaluation-files"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".xml"))
        .peekable();
    assert!(files.peek().is_some());
    for file in files {
        let expected = &expected[&file];
        let workspace = Workspace::new().with_model(&model);
        workspace.write(
            "qa.xml",
            std::fs::read(recording("evaluation-files").join(&file)).unwrap(),
        );
        let asked = model.requests().len();
        let ran = workspace.run_on(&server, "--json");
        let causes: &[&str] = match file.as_str() {
            "bad-bare-ampersand.xml" => &["qa.xml:7", "&amp;"],
            "bad-angle-bracket-template.xml" => &["qa.xml:3", "<hive>, <kilos>"],
            "bad-answer-element-renamed.xml" => {
                &["pair 1 has no <answer>", "pair 2", "expected_answer"]
            }
            "bad-no-qa-pair.xml" => &["sit in <evaluation> elements"],
            "placeholder-and-empty-answers.xml" => &["pair 5 has an empty", "pair 6 has an empty"],
            _ => {
                let tasks = ran.exits(0).never_says("warning").json()["tasks"].take();
                let answers: Value = tasks
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|task| task["expected"].clone())
                    .collect();
                assert_eq!(
                    answers,
                    if file == "markup-inside-text.xml" {
                        json!(["6", "Gull Rock Light"])
                    } else {
                        expected["answers"].clone()
                    },
                    "{file}"
                );
                continue;
            }
        };
        causes
            .iter()
            .fold(ran.exits(2), |ran, cause| ran.says(cause));
        assert_eq!(model.requests().len(), asked);
    }
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn replies_of_a_real_model_server() {
    let recorded = std::fs::read_to_string(recording("providers/llama-server.jsonl")).unwrap();
    // For each recording: the exit code, the ending, and the number of tool calls.
    let endings = [
        (0, "hit the turn limit", 2),
        (0, "hit the turn limit", 2),
        (0, "cut off", 0),
        (0, "cut off", 0),
        (3, "the first request is too long for the model", 0),
        // A 500 for a malformed request cannot be told from an outage. It is no wrong answer.
        (4, "'messages' is required", 0),
    ];
    assert_eq!(recorded.lines().count(), endings.len());
    for (line, (exit, ending, calls)) in recorded.lines().zip(endings) {
        let exchange: Value = serde_json::from_str(line).unwrap();
        let provider = if exchange["request"]["path"] == "/v1/messages" {
            "anthropic"
        } else {
            "openai"
        };
        let model = Server::scripted(move |_| {
            Reply::new(
                exchange["response"]["status"].as_u64().unwrap() as u16,
                &exchange["response"]["body"],
            )
        });
        let tools = ["list_jobs", "get_job"].map(|name| json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } }));
        let server = Server::mcp(json!(tools), |_| json!({ "result": { "content": [] } }));
        Workspace::asking(1, &model)
            .run_on(&server, &format!("--provider {provider} --max-turns 2"))
            .exits(exit)
            .says(ending);
        assert_eq!(server.calls().len(), calls);
    }
}

#[test]
#[ignore = "needs RESUME_EVAL_RECORDINGS"]
fn the_servers_sample_resume_is_sent_as_it_was_exported() {
    let workspace = Workspace::new();
    crate::import::import_sample(&workspace);
    workspace.run("verify --sandbox").exits(0).says("6 of 6");

    let server = recorded_server(|_| None);
    // The recording lists no resume afterwards, so read-back finds it missing.
    workspace.against(&server).run("seed --seed").exits(1);
    let mut sent = server
        .requests()
        .into_iter()
        .find(|request| request.method == "PUT")
        .unwrap()
        .body["data"]
        .take();
    // 5.2 drops these two settings of version 6.
    sent["picture"].as_object_mut().unwrap().remove("fit");
    sent["metadata"]["page"]
        .as_object_mut()
        .unwrap()
        .remove("dateFormat");
    assert_eq!(sent, crate::import::sample_as_imported());
}
