//! An account with every setting that the model has no field for, so that no change escapes the diff.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use serde_json::{Map, Value};

use super::{Generation, ReadOptions, Reader, ServerError, ToolSource, references::text};
use crate::{
    account::{Account, Difference, Extras, diff},
    mcp::{McpError, Tool, ToolResult, Tools},
};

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
const MODELLED_IN_ITEMS: &str = "id company position location description school degree area name proficiency keywords period dates";

/// Notes each record's unmodelled settings as the reader fetches it.
struct Noting<'a, T>(&'a T, RefCell<HashMap<String, Extras>>);

impl<T: Tools> Tools for Noting<'_, T> {
    async fn call(
        &self,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<ToolResult, McpError> {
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
            self.1
                .borrow_mut()
                .insert(text(record, "id").to_owned(), extras);
        }
        Ok(result)
    }
}

fn flatten(path: String, value: &Value, extras: &mut Extras) {
    let is_modelled_list = ["experience", "education", "skills"].iter().any(|section| {
        path.strip_prefix("data.sections.")
            .and_then(|rest| rest.strip_suffix(".items"))
            == Some(section)
    });
    match value {
        Value::Object(entries) => entries
            .iter()
            .for_each(|(key, value)| flatten(format!("{path}.{key}"), value, extras)),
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
        _ => drop(
            extras.insert(
                path,
                value
                    .as_str()
                    .map_or_else(|| value.to_string(), str::to_owned),
            ),
        ),
    }
}

pub(crate) async fn account(tools: &impl Tools, catalog: &[Tool]) -> Result<Account, ServerError> {
    let noting = Noting(tools, RefCell::default());
    let mut account = Reader::new(
        &ToolSource::new(&noting, catalog),
        ReadOptions::quickest(Generation::V6, 1),
    )
    .account()
    .await?;
    let mut extras = noting.1.into_inner();
    let mut take = |id: &str| extras.remove(id).unwrap_or_default();
    account
        .resumes
        .iter_mut()
        .map(Arc::make_mut)
        .for_each(|it| it.extras = take(&it.id));
    account
        .letters
        .iter_mut()
        .map(Arc::make_mut)
        .for_each(|it| it.extras = take(&it.id));
    account
        .applications
        .iter_mut()
        .for_each(|it| it.extras = take(&it.id));
    Ok(account)
}

/// What differs between two whole accounts. An item that comes or goes is one change, not two.
pub(crate) fn changes(before: &Account, after: &Account) -> Vec<Difference> {
    let mut changes = diff(before, after);
    changes.retain(|it| match (&it.expected, &it.found) {
        _ if !(it.field.starts_with("data.sections.") && it.field.ends_with(']')) => true,
        (Some(_), Some(_)) => true,
        // Under a new id, an item could smuggle in what no request for an item asks for.
        (None, Some(added)) => serde_json::from_str::<Value>(added)
            .is_ok_and(|item| item["hidden"] == true || !text(&item["website"], "url").is_empty()),
        _ => false,
    });
    changes
}
