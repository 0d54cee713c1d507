//! Inputs for timing whole resumes.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use serde_json::{Value, json};

use crate::{
    REPOSITORY,
    measure::{Bench, Served},
};

/// A suite whose one resume has a long summary, and a new headline in each revision.
pub fn write_revisions(directory: &Path, count: usize) {
    let summary = "Plans routes. ".repeat(14_000);
    let mut revisions = vec![json!({ "date": "2025-01-06", "summary": summary.trim() })];
    for number in 1..count {
        revisions.push(json!({ "date": "2025-01-07", "headline": format!("Planner {number}") }));
    }
    let resume = json!({ "key": "main", "name": "Main", "revisions": revisions });
    let account = json!({ "format": 2, "person": { "name": "A" }, "resumes": [resume] });
    let questions =
        "format: 2\nquestions: [{ id: a, ask: Headline, derive: [from: resumes, read: headline] }]";
    fs::create_dir_all(directory.join("fixture")).unwrap();
    fs::write(directory.join("fixture/account.yaml"), account.to_string()).unwrap();
    fs::write(directory.join("fixture/questions.yaml"), questions).unwrap();
}

/// An account's export with that many copies of the tests' whole resume, as the sandbox stores it.
pub fn write_export(bench: &Bench, file: &str, count: usize) {
    let sandbox = Served::start(
        bench,
        &format!("sandbox --port 0 --suite {REPOSITORY}/tests/suites/whole"),
    );
    let resumes = format!("{}/api/openapi/resumes", sandbox.address);
    let id = get(&resumes)[0]["id"].take();
    let data = get(&format!("{resumes}/{}", id.as_str().unwrap()))["data"].take();
    // One at a time, since a child's peak memory is never reported as less than this process's own.
    let mut export = File::create(bench.directory.join(file)).unwrap();
    for number in 0..count {
        let opening = if number == 0 { r#"{"resumes":["# } else { "," };
        let resume = json!({ "name": format!("Resume {number}"), "data": data }).to_string();
        write!(export, "{opening}{resume}").unwrap();
    }
    write!(export, "]}}").unwrap();
}

fn get(url: &str) -> Value {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap();
    runtime.block_on(async {
        let response = client
            .get(url)
            .header("x-api-key", "sandbox-read")
            .send()
            .await
            .unwrap();
        response.json().await.unwrap()
    })
}
