//! A result of the server, as text and images.

use rmcp::model::{CallToolResult, ContentBlock, Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

/// What a tool gave back.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// All text blocks, links and embedded texts in order, with a line in place of what is neither text nor an image.
    pub text: String,
    /// Whether none of that text came in a text block.
    pub lacks_text_block: bool,
    /// Its images, in order.
    pub images: Vec<Image>,
    /// Its `structuredContent`.
    pub structured: Option<Value>,
    /// Its `isError`.
    pub is_error: bool,
}

/// An image in a result.
#[derive(Clone, Debug)]
pub struct Image {
    /// Such as `image/png`.
    pub media_type: String,
    /// In base64.
    pub data: String,
}

impl ToolResult {
    /// Whether the tool failed because the key was refused inside it.
    pub(crate) fn says_unauthorized(&self) -> bool {
        let first_line = self.text.lines().next().unwrap_or_default();
        self.is_error && first_line.ends_with(": Unauthorized")
    }

    /// What reading a resource gave.
    pub(crate) fn of_contents(contents: Vec<ResourceContents>) -> Self {
        let mut result = Self::default();
        for content in contents {
            result.add_resource(content);
        }
        result
    }

    /// A server's resources and the patterns of more, a line each.
    pub(crate) fn of_listing(resources: Vec<Resource>, templates: Vec<ResourceTemplate>) -> Self {
        let resources = resources.iter().map(|resource| json!(resource));
        let templates = templates.iter().map(|template| json!(template));
        let mut result = Self::default();
        for mut entry in resources.chain(templates) {
            // An app's view and an icon are for a host to draw.
            if entry["uri"]
                .as_str()
                .is_some_and(|uri| uri.starts_with("ui://"))
            {
                continue;
            }
            if let Some(fields) = entry.as_object_mut() {
                fields.retain(|name, _| name != "icons" && name != "_meta");
            }
            result.add_text(entry.to_string());
        }
        result
    }

    fn add_text(&mut self, text: String) {
        if self.text.is_empty() {
            self.text = text;
        } else {
            self.text.extend(["\n", &text]);
        }
    }

    fn add_resource(&mut self, content: ResourceContents) {
        match content {
            ResourceContents::TextResourceContents { text, .. } => self.add_text(text),
            ResourceContents::BlobResourceContents {
                mime_type: Some(media_type),
                blob,
                ..
            } if media_type.starts_with("image/") => self.images.push(Image {
                media_type,
                data: blob,
            }),
            other => self.leave_out(&json!(other)["mimeType"]),
        }
    }

    fn leave_out(&mut self, kind: &Value) {
        let kind = kind.as_str().unwrap_or("unknown");
        self.add_text(format!(
            "[resume-eval passes on text and images only; a block of type {kind} was left out]"
        ));
    }
}

impl From<CallToolResult> for ToolResult {
    fn from(given: CallToolResult) -> Self {
        let mut result = Self {
            lacks_text_block: true,
            structured: given.structured_content,
            is_error: given.is_error == Some(true),
            ..Self::default()
        };
        for block in given.content {
            match block {
                ContentBlock::Text(block) => {
                    result.lacks_text_block &= block.text.trim().is_empty();
                    result.add_text(block.text);
                }
                ContentBlock::Image(image) => result.images.push(Image {
                    media_type: image.mime_type,
                    data: image.data,
                }),
                ContentBlock::Resource(embedded) => result.add_resource(embedded.resource),
                ContentBlock::ResourceLink(_) => result.add_text(json!(block).to_string()),
                other => result.leave_out(&json!(other)["type"]),
            }
        }
        result
    }
}
