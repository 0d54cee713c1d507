//! Holding a tool's results to the `outputSchema` that it declares.

use std::sync::{Arc, OnceLock};

use jsonschema::Validator;
use serde_json::{Map, Value};

/// Compiled when it is first needed, since most of a catalog is never called.
#[derive(Clone, Debug)]
pub(crate) struct OutputSchema {
    schema: Arc<Map<String, Value>>,
    validator: OnceLock<Result<Validator, String>>,
}

impl OutputSchema {
    pub fn new(schema: Arc<Map<String, Value>>) -> Self {
        Self {
            schema,
            validator: OnceLock::new(),
        }
    }

    /// The first way in which a successful result breaks the schema. It quotes no value.
    pub fn violation(&self, structured: Option<&Value>) -> Option<String> {
        let Some(structured) = structured else {
            return Some("the result has no structuredContent".into());
        };
        let validator = match self.validator.get_or_init(|| self.compile()) {
            Ok(validator) => validator,
            Err(cause) => return Some(format!("the schema itself cannot be used: {cause}")),
        };
        let error = validator.validate(structured).err()?;
        let place = error.instance_path();
        Some(format!("at structuredContent{place}: {}", error.masked()))
    }

    /// The crate is built without its means to fetch a `$ref` from an address or a file.
    fn compile(&self) -> Result<Validator, String> {
        // In MCP's default dialect a `format` is only a remark.
        let options = jsonschema::options().should_validate_formats(false);
        let schema = Value::Object((*self.schema).clone());
        options.build(&schema).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn violation(schema: Value, result: Value) -> Option<String> {
        let schema = OutputSchema::new(serde_json::from_value(schema).unwrap());
        schema.violation(Some(&result))
    }

    #[test]
    fn a_violation_names_its_place_and_no_value() {
        let schema = json!({ "properties": { "total": { "type": "number" } } });
        assert_eq!(violation(schema.clone(), json!({ "total": 1 })), None);
        assert_eq!(
            violation(schema, json!({ "total": "private" })).unwrap(),
            r#"at structuredContent/total: value is not of type "number""#
        );
    }

    #[test]
    fn the_order_of_keys_and_formats_do_not_count() {
        let fixed = json!({ "const": { "a": 1, "b": 2 } });
        assert_eq!(violation(fixed, json!({ "b": 2, "a": 1 })), None);
        let draft_7 = "http://json-schema.org/draft-07/schema#";
        let email = json!({ "$schema": draft_7, "format": "email" });
        assert_eq!(violation(email, json!("")), None);
    }

    #[test]
    fn a_schema_that_leads_nowhere_is_the_tools_fault_too() {
        let found = violation(json!({ "$ref": "#/$defs/absent" }), json!({})).unwrap();
        assert!(found.starts_with("the schema itself cannot be used"));
    }
}
