//! The two request and reply formats. Assistant messages are kept as raw JSON and sent back intact.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use crate::run::{
    record::{Call, Turn, Usage},
    toolbox::Offered,
};

/// What the Python evaluator sends; Anthropic's API requires a limit.
const ANTHROPIC_MAX_TOKENS: u32 = 4_096;

/// A provider's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Api {
    /// Anthropic's Messages API
    Anthropic,
    /// OpenAI's Chat Completions API, or any server like it
    Openai,
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Done,
    TokenLimit,
    ContextFull,
}

pub(crate) struct Completion {
    pub turn: Turn,
    pub stop: Stop,
    /// The assistant's message, to be sent back.
    pub message: String,
    /// All that the provider sent, if it came just now.
    pub body: String,
    /// How long the request took that gave it, without pauses and failed requests.
    pub time: Duration,
}

/// A request's body up to the conversation, serialized once for all attempts.
pub(crate) struct Preamble(String);

impl Preamble {
    pub fn body(&self, messages: &str) -> String {
        [&self.0, messages, "]}"].concat()
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Api {
    pub(crate) fn preamble(
        self,
        model: &str,
        max_tokens: Option<u32>,
        system: &str,
        tools: &[Offered],
    ) -> Preamble {
        let mut body = json!({ "model": model });
        let described = tools.iter().map(|tool| match self {
            Self::Anthropic => json!({ "name": tool.name, "description": tool.description, "input_schema": tool.schema }),
            Self::Openai => json!({ "type": "function", "function": { "name": tool.name, "description": tool.description, "parameters": tool.schema } }),
        });
        if !tools.is_empty() {
            body["tools"] = described.collect();
        }
        let mut first_message = String::new();
        match self {
            Self::Anthropic => {
                body["max_tokens"] = json!(max_tokens.unwrap_or(ANTHROPIC_MAX_TOKENS));
                // Tools come before the system prompt, so this one mark caches both. OpenAI caches unasked.
                body["system"] = json!([{ "type": "text", "text": system, "cache_control": { "type": "ephemeral" } }]);
            }
            Self::Openai => {
                if let Some(limit) = max_tokens {
                    body["max_completion_tokens"] = json!(limit);
                }
                first_message = format!("{},", json!({ "role": "system", "content": system }));
            }
        }
        let body = body.to_string();
        Preamble(format!(
            r#"{},"messages":[{first_message}"#,
            &body[..body.len() - 1]
        ))
    }

    pub(crate) fn user_message(text: &str) -> String {
        json!({ "role": "user", "content": text }).to_string()
    }

    pub(crate) fn parse(self, body: &str) -> serde_json::Result<Completion> {
        match self {
            Self::Anthropic => parse_message(body),
            Self::Openai => parse_chat_completion(body),
        }
    }
}

fn count(usage: &Value, pointer: &str) -> u64 {
    usage
        .pointer(pointer)
        .and_then(Value::as_u64)
        .unwrap_or_default()
}

fn parse_message(body: &str) -> serde_json::Result<Completion> {
    #[derive(Deserialize)]
    struct Message<'a> {
        id: Option<Box<str>>,
        #[serde(borrow)]
        content: &'a RawValue,
        stop_reason: Option<&'a str>,
        #[serde(default)]
        usage: Value,
    }
    #[derive(Deserialize)]
    struct Block<'a> {
        r#type: &'a str,
        text: Option<String>,
        id: Option<Box<str>>,
        name: Option<String>,
        #[serde(borrow)]
        input: Option<&'a RawValue>,
    }
    let message: Message = serde_json::from_str(body)?;
    let (mut texts, mut calls) = (Vec::new(), Vec::new());
    for block in serde_json::from_str::<Vec<Block>>(message.content.get())? {
        match block.r#type {
            "text" => texts.extend(block.text),
            "tool_use" => calls.push(Call {
                id: block.id.unwrap_or_default(),
                tool: block.name.unwrap_or_default().into(),
                arguments: block.input.map_or("", RawValue::get).into(),
                result: None,
            }),
            _ => {}
        }
    }
    let cached = count(&message.usage, "/cache_read_input_tokens");
    let input = count(&message.usage, "/input_tokens")
        .saturating_add(count(&message.usage, "/cache_creation_input_tokens"))
        .saturating_add(cached);
    Ok(Completion {
        turn: Turn {
            id: message.id.unwrap_or_default(),
            text: texts.concat().into(),
            calls,
            usage: Usage {
                input,
                cached,
                output: count(&message.usage, "/output_tokens"),
            },
        },
        stop: match message.stop_reason {
            // A refusal can end a reply in the middle of a call, too.
            Some("max_tokens" | "refusal") => Stop::TokenLimit,
            Some("model_context_window_exceeded") => Stop::ContextFull,
            _ => Stop::Done,
        },
        body: String::new(),
        time: Duration::ZERO,
        message: format!(
            r#"{{"role":"assistant","content":{}}}"#,
            message.content.get()
        ),
    })
}

/// llama.cpp and vLLM refuse a conversation that holds arguments which they cannot parse. The model's mistake would then
/// pass for an outage, and be tried again. The call's result tells the model what was wrong.
fn blank_malformed_arguments(call: &mut Value) {
    if let Some(Value::String(arguments)) = call.pointer_mut("/function/arguments")
        && !serde_json::from_str::<Value>(arguments).is_ok_and(|value| value.is_object())
    {
        *arguments = "{}".into();
    }
}

fn parse_chat_completion(body: &str) -> serde_json::Result<Completion> {
    #[derive(Deserialize)]
    struct ChatCompletion {
        id: Option<Box<str>>,
        choices: [Choice; 1],
        #[serde(default)]
        usage: Value,
    }
    #[derive(Deserialize)]
    struct Choice {
        message: serde_json::Map<String, Value>,
        finish_reason: Option<String>,
    }
    let ChatCompletion {
        id,
        choices:
            [
                Choice {
                    mut message,
                    finish_reason,
                },
            ],
        usage,
    } = serde_json::from_str(body)?;
    if finish_reason.as_deref() == Some("error") {
        return Err(serde::de::Error::custom("the provider broke off its reply"));
    }
    let text = match message.get("content") {
        Some(Value::Array(parts)) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect(),
        content => content
            .and_then(Value::as_str)
            .unwrap_or_default()
            .to_owned(),
    };
    let calls = message
        .get_mut("tool_calls")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|call| call.is_object())
        .enumerate()
        .map(|(index, call)| {
            // Some servers give no id, and a result needs one.
            if call["id"].as_str().is_none_or(str::is_empty) {
                call["id"] = json!(format!("call_{index}"));
            }
            let (field, arguments) = (
                |value: &Value| value.as_str().unwrap_or_default().to_owned(),
                &call["function"]["arguments"],
            );
            Call {
                id: field(&call["id"]).into(),
                tool: field(&call["function"]["name"]).into(),
                arguments: if arguments.is_object() {
                    arguments.to_string()
                } else {
                    field(arguments)
                }
                .into(),
                result: None,
            }
        });
    let calls = calls.collect();
    if let Some(Value::Array(calls)) = message.get_mut("tool_calls") {
        calls.iter_mut().for_each(blank_malformed_arguments);
    }
    let usage = Usage {
        input: count(&usage, "/prompt_tokens"),
        cached: count(&usage, "/prompt_tokens_details/cached_tokens"),
        output: count(&usage, "/completion_tokens"),
    };
    // Strict servers refuse the empty extras that they themselves sent; reasoning fields go back as they came.
    message.retain(|key, value| {
        key == "content" || !(value.is_null() || value.as_array().is_some_and(Vec::is_empty))
    });
    let stop = if matches!(finish_reason.as_deref(), Some("length" | "content_filter")) {
        Stop::TokenLimit
    } else {
        Stop::Done
    };
    Ok(Completion {
        turn: Turn {
            id: id.unwrap_or_default(),
            text: text.into(),
            calls,
            usage,
        },
        stop,
        body: String::new(),
        time: Duration::ZERO,
        message: Value::Object(message).to_string(),
    })
}
