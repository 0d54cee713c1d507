//! Records from a server's JSON and back, by the paths in their schema. Reading loses nothing:
//! a key that the schema does not name, or a value of another type, is kept for the diff.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::{Field, Kind, Record, RichText, Type, Value, WhenUnset};

/// `None` if the JSON is not an object.
pub(crate) fn decode(kind: &Arc<Kind>, json: Json) -> Option<Record> {
    match json {
        Json::Object(keys) => Some(decode_object(kind, keys)),
        _ => None,
    }
}

fn decode_object(kind: &Arc<Kind>, mut keys: Map<String, Json>) -> Record {
    let mut record = Record::new(kind);
    for field in &kind.fields {
        match take(&mut keys, &field.stored_at) {
            None | Some(Json::Null) => {}
            Some(Json::Array(items)) if field.is_list() => {
                let items = items
                    .into_iter()
                    .map(|item| decode_value(&field.value_type, item));
                record.set_field(field, Some(Value::list(items)));
            }
            Some(other) if field.is_list() => record.set_field(field, Some(undescribed(other))),
            Some(json) => record.set_field(field, Some(decode_value(&field.value_type, json))),
        }
    }
    collect_leaves("", keys, &mut record.unknown);
    record
        .unknown
        .retain(|(path, _)| !kind.ignored_keys.contains(path));
    record.unknown.sort_by(|a, b| a.0.cmp(&b.0));
    record
}

/// Removes the value at a path.
fn take(keys: &mut Map<String, Json>, path: &[String]) -> Option<Json> {
    match path {
        [] => None,
        [key] => keys.swap_remove(key),
        [key, rest @ ..] => take(keys.get_mut(key)?.as_object_mut()?, rest),
    }
}

fn decode_value(value_type: &Type, json: Json) -> Value {
    let typed = match (value_type, &json) {
        (Type::Text | Type::Word(_), Json::String(text)) => Some(text.into()),
        (Type::RichText, Json::String(html)) => Some(RichText::new(html.as_str()).into()),
        (Type::Link(_), Json::String(id)) => Some(Value::Link(id.as_str().into())),
        (Type::Number, Json::Number(number)) => number.as_f64().and_then(Value::from_float),
        (Type::Flag, Json::Bool(flag)) => Some(Value::Flag(*flag)),
        (Type::Day, Json::String(text)) => text.parse().ok().map(Value::Day),
        (Type::Moment, Json::String(text)) => text.parse().ok().map(Value::Moment),
        _ => None,
    };
    match (typed, value_type, json) {
        (Some(value), ..) => value,
        (None, Type::Record(kind) | Type::Group(kind), Json::Object(keys)) => {
            decode_object(kind, keys).into()
        }
        (None, _, other) => undescribed(other),
    }
}

fn undescribed(mut json: Json) -> Value {
    // A database may give keys back in any order.
    json.sort_all_objects();
    Value::Json(json.to_string().into())
}

/// Flattens objects to their leaves, each with its keys joined by dots. Null is no value.
fn collect_leaves(prefix: &str, keys: Map<String, Json>, leaves: &mut Vec<(String, Value)>) {
    for (key, json) in keys {
        match json {
            Json::Null => {}
            Json::Object(inner) => collect_leaves(&format!("{prefix}{key}."), inner, leaves),
            Json::String(text) => leaves.push((format!("{prefix}{key}"), text.as_str().into())),
            Json::Bool(flag) => leaves.push((format!("{prefix}{key}"), flag.into())),
            other => leaves.push((format!("{prefix}{key}"), undescribed(other))),
        }
    }
}

/// The leaves of a [`Value::Json`], if it is an object.
pub(super) fn parts(json: &str) -> Option<Vec<(String, Value)>> {
    let mut leaves = Vec::new();
    collect_leaves("", serde_json::from_str(json).ok()?, &mut leaves);
    Some(leaves)
}

/// The fields that a fixture writes, as the server takes them.
pub(crate) fn encode(record: &Record) -> Json {
    let mut object = Json::Object(Map::new());
    for field in record.kind().writable_fields() {
        let Some(json) = encode_field(record, field) else {
            continue;
        };
        let mut place = &mut object;
        for key in &field.stored_at {
            place = &mut place[key];
        }
        // An earlier field may be stored inside this one's object.
        merge(place, json);
    }
    object
}

fn merge(place: &mut Json, json: Json) {
    match (place, json) {
        (place @ Json::Object(_), Json::Object(keys)) => {
            for (key, value) in keys {
                merge(&mut place[key], value);
            }
        }
        (place, json) => *place = json,
    }
}

fn encode_field(record: &Record, field: &Field) -> Option<Json> {
    if let Some(value) = record.own(field) {
        return Some(encode_value(value));
    }
    match (field.when_unset, &field.default) {
        (WhenUnset::Omitted, _) => None,
        (WhenUnset::Null, _) => Some(Json::Null),
        (WhenUnset::Default, Some(default)) => Some(encode_value(default)),
        (WhenUnset::Default, None) if field.is_list() => Some(Json::Array(Vec::new())),
        (WhenUnset::Default, None) => Some("".into()),
    }
}

pub(crate) fn encode_value(value: &Value) -> Json {
    match value {
        Value::Text(text) | Value::Link(text) => Json::from(&**text),
        Value::RichText(rich) => rich.html().into(),
        Value::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
        Value::Flag(flag) => (*flag).into(),
        Value::Day(day) => day.to_string().into(),
        // Some of the server's fields refuse a negative offset.
        Value::Moment(moment) => moment.utc().into(),
        Value::Record(record) => encode(record),
        Value::List(items) => items.iter().map(encode_value).collect(),
        Value::Json(json) => serde_json::from_str(json).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::record::example::{book, chapter};

    #[test]
    fn a_record_goes_there_and_back() {
        let emma = book("Emma").with("chapters", Value::list([chapter("One", 12)]));
        let json = encode(&emma);
        assert_eq!(json["info"], json!({ "title": "Emma" }));
        assert_eq!(json["cover"], "paper");
        assert_eq!(
            json["chapters"],
            json!([{ "title": "One", "pages": 12, "hidden": false }])
        );
        assert_eq!(decode(emma.kind(), json), Some(emma));
    }

    #[test]
    fn a_value_of_another_type_is_kept() {
        let read = decode(
            book("").kind(),
            json!({ "tags": "a", "cover": 7, "chapters": [true] }),
        )
        .unwrap();
        assert_eq!(read.get("tags"), Some(&Value::Json("\"a\"".into())));
        assert_eq!(read.get("cover"), Some(&Value::Json("7".into())));
        assert_eq!(read.items("chapters"), [Value::Json("true".into())]);
    }
}
