//! A conversation as its API is sent it.

use serde_json::{Value, json};

use super::Api;
use crate::{
    diagnostic::counted,
    mcp::Image,
    run::{Call, CallResult, CallStatus, calling::OURS},
};

/// What Anthropic takes. Chat Completions takes no image in a tool's result.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_IMAGE: usize = 5 << 20;

/// The messages so far, as JSON with commas between them.
pub(crate) struct Messages {
    api: Api,
    text: String,
    /// The same without images, once there is one.
    plain: Option<String>,
    takes_images: bool,
}

impl Messages {
    pub fn new(api: Api, prompt: &str) -> Self {
        Self {
            api,
            text: Api::user_message(prompt),
            plain: None,
            takes_images: api == Api::Anthropic,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Adds a reply of the model and the results of its calls. `images` has those of each call, or is empty.
    pub fn add_turn(&mut self, reply: &str, calls: &[Call], images: &[Vec<Image>]) {
        let images = if self.takes_images { images } else { &[] };
        if self.plain.is_none() && images.iter().flatten().any(is_acceptable) {
            self.plain = Some(self.text.clone());
        }
        if let Some(plain) = &mut self.plain {
            append_turn(self.api, plain, reply, calls, &[]);
        }
        append_turn(self.api, &mut self.text, reply, calls, images);
    }

    /// Leaves out every image, now and from now on. `false` if there was none.
    pub fn drop_images(&mut self) -> bool {
        let Some(plain) = self.plain.take() else {
            return false;
        };
        self.text = plain;
        self.takes_images = false;
        true
    }
}

fn is_acceptable(image: &Image) -> bool {
    IMAGE_TYPES.contains(&&*image.media_type) && (1..=LARGEST_IMAGE).contains(&image.data.len())
}

fn append_turn(api: Api, text: &mut String, reply: &str, calls: &[Call], images: &[Vec<Image>]) {
    let mut results = Vec::new();
    for (index, call) in calls.iter().enumerate() {
        if let Some(result) = &call.result {
            let images = images.get(index).map_or(&[][..], Vec::as_slice);
            results.push(result_json(api, &call.id, result, images).to_string());
        }
    }
    let results = results.join(",");
    text.extend([",", reply]);
    match api {
        Api::Anthropic => text.extend([r#",{"role":"user","content":["#, &results, "]}"]),
        Api::Openai => text.extend([",", &results]),
    }
}

fn result_json(api: Api, id: &str, result: &CallResult, images: &[Image]) -> Value {
    let shown: Vec<_> = images.iter().filter(|image| is_acceptable(image)).collect();
    let mut text = String::new();
    // This format has no flag for an error.
    if api == Api::Openai && result.status == CallStatus::Error {
        text += "[error] ";
    }
    let left_out = result.images as usize - shown.len();
    if left_out > 0 {
        let left_out = counted(left_out, "image");
        text += &format!("{OURS} This result had {left_out} that cannot be shown to you.\n");
    }
    text += &result.text;

    let mut message = match api {
        Api::Openai => json!({ "role": "tool", "tool_call_id": id }),
        Api::Anthropic => {
            let is_error = result.status != CallStatus::Ok;
            json!({ "type": "tool_result", "tool_use_id": id, "is_error": is_error })
        }
    };
    message["content"] = if shown.is_empty() {
        Value::String(text)
    } else {
        let mut blocks = vec![json!({ "type": "text", "text": text })];
        for Image { media_type, data } in shown {
            let source = json!({ "type": "base64", "media_type": media_type, "data": data });
            blocks.push(json!({ "type": "image", "source": source }));
        }
        Value::Array(blocks)
    };
    message
}
