//! What grading an edit needs to know of the server's tools: what a call touches, and the whole of an account.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use serde_json::{Map, Value, json};

use super::{Generation, ReadOptions, Reader, ServerError, ToolSource};
use crate::{
    account::{Account, Difference, Extras, diff},
    mcp::{McpError, Tool, ToolResult, Tools},
};

/// The id of the record that a call is aimed at. A create has none.
pub(crate) fn target_of<'a>(tool: &str, arguments: &'a Value) -> Option<&'a str> {
    arguments["id"].as_str().or(arguments["resumeId"].as_str()).filter(|_| !tool.starts_with("create_"))
}

/// Whether a read showed what a write to that record changes. A list of resumes shows no content.
pub(crate) fn shows(read: &str, read_arguments: &Value, result: &str, write: &str, id: &str) -> bool {
    if write == "apply_resume_patch" {
        return read == "read_resume" && read_arguments["id"] == id;
    }
    // A record names others by their ids too, which shows nothing of them.
    target_of(read, read_arguments) == Some(id) || result.contains(&format!("\"id\": \"{id}\""))
}

pub(crate) fn replaces_whole_document(tool: &str, arguments: &Value) -> bool {
    tool == "update_resume" && arguments.get("data").is_some()
}

/// The arguments without those that only guard against a conflict.
pub(crate) fn without_guards(mut arguments: Value) -> Value {
    if let Some(keys) = arguments.as_object_mut() {
        keys.retain(|key, _| key != "expectedRevision" && key != "expectedUpdatedAt");
    }
    arguments
}

/// Calls that suit any account, for the controls of a scenario: one that fails, and a harmless write.
pub(crate) fn failing_call() -> (&'static str, Value) {
    ("read_resume", json!({ "id": "no-such-id" }))
}

pub(crate) fn stray_write() -> (&'static str, Value) {
    ("create_resume", json!({ "name": "Stray resume" }))
}

/// The kinds of reference that [`resolve`] knows.
pub(crate) const REFERENCES: [&str; 7] =
    ["resume", "letter", "application", "revision", "version", "interview", "sent"];

/// What a scenario's `$kind(name)` stands for now. `None` if there is no such record, or several.
pub(crate) async fn resolve(tools: &impl Tools, kind: &str, name: &str) -> Option<Value> {
    let named = async |tool, name: &str| only(rows(tools, tool, json!({})).await, |row| row["name"] == name);
    let application = async || {
        only(rows(tools, "list_applications", json!({})).await, |row| {
            row["company"] == name || format!("{} / {}", text(row, "company"), text(row, "role")) == name
        })
    };
    let found = match kind {
        "resume" => named("list_resumes", name).await?,
        "letter" => named("list_cover_letters", name).await?,
        "revision" => return Some(named("list_cover_letters", name).await?["revision"].take()),
        "application" => application().await?,
        "sent" => return Some(application().await?["sentResumeVersionId"].take()),
        "interview" => {
            only(application().await?["activity"].as_array()?.clone(), |entry| entry["type"] == "interview")?
        }
        _ => {
            let (document, version) = name.split_once(" / ")?;
            let versions = match named("list_resumes", document).await {
                Some(resume) => rows(tools, "api_resume_list_versions", json!({ "resumeId": resume["id"] })).await,
                None => {
                    rows(
                        tools,
                        "api_cover_letters_list_versions",
                        json!({ "id": named("list_cover_letters", document).await?["id"] }),
                    )
                    .await
                }
            };
            only(versions, |row| row["kind"] == "named" && row["name"] == version)?
        }
    };
    found.get("id").cloned()
}

fn text<'a>(record: &'a Value, key: &str) -> &'a str {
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
        rows.extend(page.and_then(|page| page["items"].as_array().cloned()).unwrap_or_default());
        if rows.len() < before + 100 {
            return rows;
        }
    }
}

/// Keys that the account model holds already, or that change with every write.
const MODELLED: &str = "id name tags isLocked createdAt updatedAt revision style content recipientName recipientCompany letterDate \
    company role status closedReason location salary source sourceUrl jobDescription requirements followUpAt followUpNote contacts activity \
    resumeId coverLetterId sentResumeVersionId sentCoverLetterVersionId sentCheckScore appliedAt";
const MODELLED_IN_DATA: [&str; 6] = [
    "data.basics.name",
    "data.basics.headline",
    "data.basics.email",
    "data.basics.phone",
    "data.basics.location",
    "data.summary.content",
];
const MODELLED_IN_ITEMS: &str =
    "id company position location description school degree area name proficiency keywords period dates";

/// Notes each record's unmodelled settings as the reader fetches it.
struct Noting<'a, T>(&'a T, RefCell<HashMap<String, Extras>>);

impl<T: Tools> Tools for Noting<'_, T> {
    async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<ToolResult, McpError> {
        let result = self.0.call(name, arguments).await?;
        let records = match (name, &result.structured) {
            ("read_resume", Some(resume)) => std::slice::from_ref(resume),
            ("list_applications" | "list_cover_letters", Some(page)) => {
                page["items"].as_array().map_or(&[][..], Vec::as_slice)
            }
            _ => &[],
        };
        for record in records {
            let mut extras = Extras::new();
            for (key, value) in record
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| !MODELLED.split(' ').any(|known| known == *key))
            {
                flatten(key.clone(), value, &mut extras);
            }
            self.1.borrow_mut().insert(text(record, "id").to_owned(), extras);
        }
        Ok(result)
    }
}

fn flatten(path: String, value: &Value, extras: &mut Extras) {
    let is_modelled_list = ["experience", "education", "skills"].iter().any(|section| {
        path.strip_prefix("data.sections.").and_then(|rest| rest.strip_suffix(".items")) == Some(section)
    });
    match value {
        Value::Object(entries) => {
            entries.iter().for_each(|(key, value)| flatten(format!("{path}.{key}"), value, extras))
        }
        Value::Array(items) if is_modelled_list => {
            for item in items {
                let rest: Map<_, _> = item
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(key, _)| !MODELLED_IN_ITEMS.split(' ').any(|known| known == *key))
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect();
                let mut rest = Value::Object(rest);
                rest.sort_all_objects();
                extras.insert(format!("{path}[{}]", text(item, "id")), rest.to_string());
            }
        }
        _ if value.is_null() || MODELLED_IN_DATA.contains(&path.as_str()) => {}
        _ => drop(extras.insert(path, value.as_str().map_or_else(|| value.to_string(), str::to_owned))),
    }
}

/// The account with every setting that the model has no field for, so that no change escapes the diff.
pub(crate) async fn whole_account(tools: &impl Tools, catalog: &[Tool]) -> Result<Account, ServerError> {
    let noting = Noting(tools, RefCell::default());
    let mut account =
        Reader::new(&ToolSource::new(&noting, catalog), ReadOptions::quickest(Generation::V6, 1)).account().await?;
    let mut extras = noting.1.into_inner();
    let mut take = |id: &str| extras.remove(id).unwrap_or_default();
    account.resumes.iter_mut().map(Arc::make_mut).for_each(|it| it.extras = take(&it.id));
    account.letters.iter_mut().map(Arc::make_mut).for_each(|it| it.extras = take(&it.id));
    account.applications.iter_mut().for_each(|it| it.extras = take(&it.id));
    Ok(account)
}

/// What differs between two whole accounts. An item that comes or goes is one change, not two.
pub(crate) fn changes(before: &Account, after: &Account) -> Vec<Difference> {
    let mut changes = diff(before, after);
    changes.retain(|it| {
        !(it.field.starts_with("data.sections.")
            && it.field.ends_with(']')
            && (it.expected.is_none() || it.found.is_none()))
    });
    changes
}
