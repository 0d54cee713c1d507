//! Where the server's shape for a resume differs from the schema's: the summary's place, the items
//! of custom sections, items' ids and periods.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::{Generation, periods};
use crate::record::{Kind, Record, json};

/// The body of the request that stores a resume's content: `{ "data": … }`.
pub(crate) fn encode(content: &Record, generation: Generation) -> Json {
    let mut body = json::encode(content);
    let data = &mut body["data"];
    let summary = data["sections"]
        .as_object_mut()
        .and_then(|sections| sections.shift_remove("summary"));
    data["summary"] = summary.unwrap_or_default();
    number_items(&mut data["basics"]["customFields"], "field");
    for (name, section) in data["sections"].as_object_mut().into_iter().flatten() {
        number_items(&mut section["items"], name);
    }
    for section in objects(&mut data["customSections"]) {
        let mut items = section_type(section)
            .and_then(|key| section.shift_remove(&key))
            .unwrap_or(Json::Array(Vec::new()));
        number_items(&mut items, section["id"].as_str().unwrap_or_default());
        section.insert("items".into(), items);
    }
    each_item(data, &mut |item| periods::to_stored(item, generation));
    body
}

/// Reads a resume, a version or a snapshot: anything whose `data` is a resume's.
pub(crate) fn decode(kind: &Arc<Kind>, mut stored: Json) -> Option<Record> {
    if let Some(data) = stored.get_mut("data").filter(|data| data.is_object()) {
        each_item(data, &mut periods::from_stored);
        for section in data.get_mut("customSections").into_iter().flat_map(objects) {
            if let Some(key) = section_type(section)
                && let Some(items) = section.swap_remove("items")
            {
                section.insert(key, items);
            }
        }
        if data["sections"].is_object() {
            data["sections"]["summary"] = data["summary"].take();
        }
    }
    json::decode(kind, stored)
}

fn section_type(section: &Map<String, Json>) -> Option<String> {
    section.get("type")?.as_str().map(String::from)
}

fn objects(list: &mut Json) -> impl Iterator<Item = &mut Map<String, Json>> {
    list.as_array_mut()
        .into_iter()
        .flatten()
        .filter_map(Json::as_object_mut)
}

/// Gives each item that has no id one made from its place, as its first key.
fn number_items(items: &mut Json, prefix: &str) {
    for (index, item) in objects(items).enumerate() {
        let id = item
            .shift_remove("id")
            .unwrap_or_else(|| format!("{prefix}-{}", index + 1).into());
        if let Some(roles) = item.get_mut("roles") {
            number_items(roles, &format!("{}-role", id.as_str().unwrap_or_default()));
        }
        item.shift_insert(0, "id".into(), id);
    }
}

/// Visits the items of every section, and the roles within them.
fn each_item(data: &mut Json, visit: &mut impl FnMut(&mut Map<String, Json>)) {
    for (key, value) in data.as_object_mut().into_iter().flatten() {
        let sections: Vec<&mut Json> = match (key.as_str(), value) {
            ("sections", Json::Object(sections)) => sections.values_mut().collect(),
            ("customSections", Json::Array(sections)) => sections.iter_mut().collect(),
            _ => continue,
        };
        for item in sections
            .into_iter()
            .filter_map(|section| section.get_mut("items"))
            .flat_map(objects)
        {
            visit(item);
            for role in item.get_mut("roles").into_iter().flat_map(objects) {
                visit(role);
            }
        }
    }
}
