//! Finds the ids that a scenario names as `$kind(name)`.

use serde_json::{Map, Value, json};

use crate::mcp::Tools;

/// The kinds of reference that [`resolve`] knows.
pub(crate) const KINDS: [&str; 7] = [
    "resume",
    "letter",
    "application",
    "revision",
    "version",
    "interview",
    "sent",
];

/// The most rows that the server gives at once.
const PAGE_SIZE: usize = 100;

/// The name of the record that `$kind(name)` lies in.
pub(crate) fn record_name<'a>(kind: &str, name: &'a str) -> &'a str {
    match name.split_once(" / ") {
        Some((document, _version)) if kind == "version" => document,
        _ => name,
    }
}

/// What a scenario's `$kind(name)` stands for now. `None` if there is no such record, or several.
pub(crate) async fn resolve(tools: &impl Tools, kind: &str, name: &str) -> Option<Value> {
    let (record, key) = match kind {
        "resume" => (resume(tools, name).await?, "id"),
        "letter" => (letter(tools, name).await?, "id"),
        "revision" => (letter(tools, name).await?, "revision"),
        "application" => (application(tools, name).await?, "id"),
        "sent" => (application(tools, name).await?, "sentResumeVersionId"),
        "interview" => (interview(tools, name).await?, "id"),
        "version" => (version(tools, name).await?, "id"),
        _ => return None,
    };
    Some(record[key].clone())
}

async fn resume(tools: &impl Tools, name: &str) -> Option<Value> {
    let resumes = list(tools, "list_resumes", json!({})).await;
    only_match(resumes, |resume| resume["name"] == name)
}

async fn letter(tools: &impl Tools, name: &str) -> Option<Value> {
    let letters = list(tools, "list_cover_letters", json!({})).await;
    only_match(letters, |letter| letter["name"] == name)
}

/// `name` is `COMPANY` or `COMPANY / ROLE`.
async fn application(tools: &impl Tools, name: &str) -> Option<Value> {
    let applications = list(tools, "list_applications", json!({})).await;
    only_match(applications, |application| {
        let company = text(application, "company");
        company == name || format!("{company} / {}", text(application, "role")) == name
    })
}

/// The only interview of the application with that name.
async fn interview(tools: &impl Tools, name: &str) -> Option<Value> {
    let application = application(tools, name).await?;
    let timeline = application["activity"].as_array()?.clone();
    only_match(timeline, |entry| entry["type"] == "interview")
}

/// `name` is `DOCUMENT / VERSION`, where the document is a resume or else a letter.
async fn version(tools: &impl Tools, name: &str) -> Option<Value> {
    let (document, version_name) = name.split_once(" / ")?;
    let versions = if let Some(resume) = resume(tools, document).await {
        let arguments = json!({ "resumeId": resume["id"] });
        list(tools, "api_resume_list_versions", arguments).await
    } else {
        let arguments = json!({ "id": letter(tools, document).await?["id"] });
        list(tools, "api_cover_letters_list_versions", arguments).await
    };
    only_match(versions, |version| {
        version["kind"] == "named" && version["name"] == version_name
    })
}

pub(super) fn text<'a>(record: &'a Value, key: &str) -> &'a str {
    record[key].as_str().unwrap_or_default()
}

fn only_match(mut rows: Vec<Value>, matches: impl Fn(&Value) -> bool) -> Option<Value> {
    rows.retain(matches);
    if rows.len() == 1 { rows.pop() } else { None }
}

/// Every page of a list. A page that cannot be read ends it.
async fn list(tools: &impl Tools, tool: &str, arguments: Value) -> Vec<Value> {
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    arguments.insert("limit".into(), json!(PAGE_SIZE));
    let mut rows = Vec::new();
    loop {
        arguments.insert("offset".into(), json!(rows.len()));
        let page = page(tools, tool, arguments.clone())
            .await
            .unwrap_or_default();
        let is_last = page.len() < PAGE_SIZE;
        rows.extend(page);
        if is_last {
            return rows;
        }
    }
}

async fn page(tools: &impl Tools, tool: &str, arguments: Map<String, Value>) -> Option<Vec<Value>> {
    let result = tools.call(tool, arguments).await.ok()?;
    result.structured?["items"].as_array().cloned()
}
