//! `synthesize` and `audit`

use std::collections::BTreeSet;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Server, Workspace};

const FILES: [&str; 3] = [
    "fixture/account.yaml",
    "fixture/questions.yaml",
    "evaluation.xml",
];

fn findings(workspace: &Workspace) -> Vec<Value> {
    workspace.run("audit --strict --json").exits(0).json()["questions"]
        .as_array()
        .unwrap()
        .clone()
}

fn distinct(findings: &[Value], of: impl Fn(&Value) -> Vec<String>) -> BTreeSet<String> {
    findings.iter().flat_map(of).collect()
}

#[test]
fn a_seed_gives_the_same_bytes_everywhere() {
    let digest = |seed: u8| {
        let workspace = Workspace::synthesized(&format!("--applications 60 --rng-seed {seed}"));
        hex::encode(Sha256::digest(
            FILES.map(|file| workspace.read(file)).concat(),
        ))
    };
    assert_ne!(digest(1), digest(2));
    insta::assert_snapshot!(digest(1));
}

#[test]
fn a_generated_suite_is_varied_and_passes_every_command() {
    let workspace = Workspace::synthesized("--applications 130 --questions 200 --rng-seed 3");
    workspace
        .run("seed")
        .exits(0)
        .says("FLAG_DISABLE_API_RATE_LIMIT");
    workspace.run("seed --seed --sandbox").exits(0);
    workspace
        .run("verify --sandbox")
        .exits(0)
        .says("200 of 200");
    workspace
        .run("synthesize .")
        .exits(3)
        .says("nothing is overwritten");

    let findings = findings(&workspace);
    assert!(
        distinct(&findings, |it| vec![
            it["id"]
                .as_str()
                .unwrap()
                .rsplit_once('-')
                .unwrap()
                .0
                .into()
        ])
        .len()
            >= 20
    );
    assert_eq!(
        distinct(&findings, |it| vec![it["hops"].to_string()]),
        ["1", "2", "3", "4", "5"].map(String::from).into()
    );
    assert_eq!(
        distinct(&findings, |it| vec![it["topic"].to_string()]).len(),
        9
    );
    assert_eq!(
        distinct(&findings, |it| it["traps"]
            .as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect())
        .len(),
        5
    );
    assert!(
        workspace
            .read("evaluation.xml")
            .contains("<answer>none</answer>")
    );
    assert!(!workspace.read(FILES[0]).is_ascii());
}

#[test]
fn any_seed_and_size_passes_the_strict_audit() {
    for (seed, applications) in [2, 3, 5, 12, 44, 45, 90].into_iter().enumerate() {
        for server in ["6", "5.2"] {
            let workspace = Workspace::synthesized(&format!(
                "--applications {applications} --rng-seed {seed} --server {server}"
            ));
            workspace.run("audit --strict").exits(0);
            assert_eq!(
                workspace.run("seed --json").exits(0).json()["needs_beyond_5_2"] == json!([]),
                server == "5.2"
            );
        }
    }
}

#[test]
fn topic_and_difficulty_select() {
    let findings = findings(&Workspace::synthesized(
        "--rng-seed 4 --questions 12 --topic versions,snapshots --difficulty hard",
    ));
    assert_eq!(
        distinct(&findings, |it| vec![format!(
            "{} {}",
            it["topic"], it["difficulty"]
        )]),
        [r#""snapshots" "hard""#, r#""versions" "hard""#]
            .map(String::from)
            .into()
    );
}

#[test]
fn a_small_account_is_not_padded() {
    let workspace = Workspace::new();
    let available = workspace
        .run("synthesize s --applications 2 --questions 500 --rng-seed 1 --json")
        .exits(2)
        .says("gives only")
        .json()["available"]
        .take();
    assert!(!workspace.path("s").exists());
    workspace
        .run(&format!(
            "synthesize s --applications 2 --questions {available} --rng-seed 1"
        ))
        .exits(0);
}

#[test]
fn the_audit_tells_the_truth_about_the_built_in_ten() {
    insta::assert_snapshot!(Workspace::new().run("audit --strict").exits(1).all());
    Workspace::new().run("audit").exits(0);
}

#[test]
fn each_weakness_is_found() {
    let workspace = Workspace::synthesized("--applications 500 --questions 1 --rng-seed 1");
    let questions = [
        "{ id: a, ask: 'Answer how many.', derive: [from: applications, follow: sent_resume.skills, where: { path: name, is: Nothing }, count] }",
        "{ id: b, ask: 'Is it 500?', traps: [local-time], derive: [from: applications, count] }",
        "{ id: c, ask: 'Answer how many again.', derive: [from: applications, count] }",
    ];
    workspace.write(
        FILES[1],
        format!("format: 1\nquestions: [{}]", questions.join(",")),
    );
    let mut ran = workspace.run("audit --strict").exits(1);
    for weakness in [
        "do not fit 20 turns",
        "over a context of 200000",
        "b contains its answer",
        "b does not seem to state",
        "b sets the trap local-time",
        "always answering \"500\" scores 2 of 3",
        "under half",
    ] {
        ran = ran.says(weakness);
    }
}

#[test]
fn costs_and_the_first_page_trap_hold_on_the_sandbox() {
    let workspace = Workspace::synthesized("--applications 88 --questions 120 --rng-seed 5");
    // The estimates are of this version's results.
    let server = Server::of(resume_eval::sandbox::Version::V6_0);
    let workspace = workspace.against(&server);
    workspace.run("seed --seed").exits(0);
    let questions = workspace.run("validate --json").exits(0).json()["questions"].take();
    let questions = questions.as_array().unwrap();
    let findings = findings(&workspace);
    assert_eq!(findings.len(), questions.len());
    let text = |tool: &str, arguments: Value| {
        let result = server.tool(tool, arguments);
        // An error's text would lack the company too.
        assert_eq!(result.get("isError"), None, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    };
    let (mut trapped, mut measured) = (0, 0);
    for (finding, question) in findings.iter().zip(questions) {
        let ask = question["question"].as_str().unwrap();
        let Some(company) = ask
            .split_once("Look up the application to ")
            .and_then(|(_, rest)| rest.split(',').next())
        else {
            continue;
        };
        let tags = json!([ask.split('"').nth(1)]);
        if finding["traps"]
            .as_array()
            .unwrap()
            .contains(&json!("first-page"))
        {
            assert!(
                !text("list_applications", json!({ "tags": tags }))
                    .contains(&format!("\"{company}\"")),
                "{ask}"
            );
            trapped += 1;
        }
        let list = text("list_applications", json!({ "tags": tags, "limit": 100 }));
        let it = serde_json::from_str::<Vec<Value>>(&list)
            .unwrap()
            .into_iter()
            .find(|it| it["company"] == company)
            .unwrap();
        let document = match finding["id"].as_str().unwrap().rsplit_once('-').unwrap().0 {
            "sent-headline" => text(
                "api_resume_get_version",
                json!({ "resumeId": it["resumeId"], "versionId": it["sentResumeVersionId"] }),
            ),
            "current-claim" => text("read_cover_letter", json!({ "id": it["coverLetterId"] })),
            _ => continue,
        };
        let (actual, stated) = (
            (list.len() + document.len()) as u64,
            finding["bytes"].as_u64().unwrap(),
        );
        assert!(
            (actual..actual * 3 / 2).contains(&stated) && finding["calls"] == 2,
            "{actual} bytes, stated as {finding}"
        );
        measured += 1;
    }
    assert!(trapped > 5 && measured > 2);
}
