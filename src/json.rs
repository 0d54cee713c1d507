//! Two things that serde_json leaves to its users.

use serde_json::Value;

/// One object with the keys of all.
pub(crate) fn merged<const N: usize>(objects: [Value; N]) -> Value {
    Value::Object(
        objects
            .into_iter()
            .filter_map(|object| {
                if let Value::Object(keys) = object {
                    Some(keys)
                } else {
                    None
                }
            })
            .flatten()
            .collect(),
    )
}

/// Rewrites every string in the value.
pub(crate) fn rewrite_strings(value: &mut Value, rewrite: &impl Fn(String) -> String) {
    match value {
        Value::String(text) => *text = rewrite(std::mem::take(text)),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| rewrite_strings(item, rewrite)),
        Value::Object(entries) => entries
            .values_mut()
            .for_each(|item| rewrite_strings(item, rewrite)),
        _ => {}
    }
}
