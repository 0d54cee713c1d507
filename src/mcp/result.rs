//! A result of the server, as text.

use rmcp::model::CallToolResult;
use serde_json::Value;

/// What a tool gave back.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// All text blocks, with a line in place of each block of another kind.
    pub text: String,
    /// Its `structuredContent`.
    pub structured: Option<Value>,
    /// Its `isError`.
    pub is_error: bool,
}

impl ToolResult {
    /// Whether the tool failed because the key was refused inside it.
    pub(crate) fn says_unauthorized(&self) -> bool {
        let first_line = self.text.lines().next().unwrap_or_default();
        self.is_error && first_line.ends_with(": Unauthorized")
    }
}

impl From<CallToolResult> for ToolResult {
    fn from(result: CallToolResult) -> Self {
        let block = |block: rmcp::model::ContentBlock| match block {
            rmcp::model::ContentBlock::Text(text) => text.text,
            other => {
                let other = serde_json::json!(other);
                match (other["resource"]["text"].as_str(), other["type"].as_str()) {
                    (Some(text), _) => text.to_owned(),
                    (None, Some("resource_link")) => other.to_string(),
                    (None, kind) => format!(
                        "[resume-eval passes on text only; a block of type {} was left out]",
                        kind.unwrap_or("unknown")
                    ),
                }
            }
        };
        let text = result
            .content
            .into_iter()
            .map(block)
            .reduce(|text, next| text + "\n" + &next)
            .unwrap_or_default();
        Self {
            text,
            structured: result.structured_content,
            is_error: result.is_error == Some(true),
        }
    }
}
