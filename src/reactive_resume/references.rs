//! Finds the ids that a scenario names as `$kind(name)`.

use serde_json::{Value, json};

use crate::{account::application_label, mcp::Tools};

/// The kinds of reference that [`resolve`] knows.
pub(crate) const REFERENCES: [&str; 7] = [
    "resume",
    "letter",
    "application",
    "revision",
    "version",
    "interview",
    "sent",
];

/// What a scenario's `$kind(name)` stands for now. `None` if there is no such record, or several.
pub(crate) async fn resolve(tools: &impl Tools, kind: &str, name: &str) -> Option<Value> {
    let named = async |tool, name: &str| {
        only(rows(tools, tool, json!({})).await, |row| {
            row["name"] == name
        })
    };
    let application = async || {
        only(rows(tools, "list_applications", json!({})).await, |row| {
            row["company"] == name
                || application_label(text(row, "company"), text(row, "role")) == name
        })
    };
    let found = match kind {
        "resume" => named("list_resumes", name).await?,
        "letter" => named("list_cover_letters", name).await?,
        "revision" => return Some(named("list_cover_letters", name).await?["revision"].take()),
        "application" => application().await?,
        "sent" => return Some(application().await?["sentResumeVersionId"].take()),
        "interview" => only(
            application().await?["activity"].as_array()?.clone(),
            |entry| entry["type"] == "interview",
        )?,
        _ => {
            let (document, version) = name.split_once(" / ")?;
            let versions = match named("list_resumes", document).await {
                Some(resume) => {
                    rows(
                        tools,
                        "api_resume_list_versions",
                        json!({ "resumeId": resume["id"] }),
                    )
                    .await
                }
                None => {
                    rows(
                        tools,
                        "api_cover_letters_list_versions",
                        json!({ "id": named("list_cover_letters", document).await?["id"] }),
                    )
                    .await
                }
            };
            only(versions, |row| {
                row["kind"] == "named" && row["name"] == version
            })?
        }
    };
    found.get("id").cloned()
}

pub(super) fn text<'a>(record: &'a Value, key: &str) -> &'a str {
    record[key].as_str().unwrap_or_default()
}

fn only(mut rows: Vec<Value>, matching: impl Fn(&Value) -> bool) -> Option<Value> {
    rows.retain(matching);
    rows.pop().filter(|_| rows.is_empty())
}

async fn rows(tools: &impl Tools, tool: &str, mut arguments: Value) -> Vec<Value> {
    let mut rows = Vec::new();
    loop {
        (arguments["limit"], arguments["offset"]) = (json!(100), json!(rows.len()));
        let page = tools
            .call(tool, arguments.as_object().cloned().unwrap_or_default())
            .await
            .ok()
            .and_then(|result| result.structured);
        let before = rows.len();
        rows.extend(
            page.and_then(|page| page["items"].as_array().cloned())
                .unwrap_or_default(),
        );
        if rows.len() < before + 100 {
            return rows;
        }
    }
}
