//! A scripted model, which is no model: it speaks both providers' formats and knows only what it is sent.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use super::{Reply, Request, Server, Workspace};

/// What a request shows of an attempt so far.
pub struct Conversation {
    pub prompt: String,
    /// Each call's tool and arguments, with its result's text.
    pub results: Vec<(String, Value, String)>,
    pub may_call_in_parallel: bool,
}

pub enum Turn {
    Call(Vec<(&'static str, Value)>),
    Say(String),
}

pub fn respond(answer: &str) -> Turn {
    Turn::Say(format!(
        "<summary>Looked it up.</summary><feedback>The tools were clear.</feedback><response>{answer}</response>"
    ))
}

fn text_of(content: &Value) -> String {
    content.as_str().map_or_else(
        || {
            content
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|block| block["text"].as_str())
                .collect()
        },
        str::to_owned,
    )
}

impl Conversation {
    /// Panics, as a provider refuses, if a call has no result.
    pub fn of(request: &Request) -> Self {
        let messages = request.body["messages"].as_array().unwrap();
        let blocks = || {
            messages
                .iter()
                .flat_map(|message| message["content"].as_array().into_iter().flatten())
        };
        let anthropic = blocks()
            .filter(|block| block["type"] == "tool_use")
            .map(|call| {
                let result = blocks()
                    .find(|block| block["tool_use_id"] == call["id"])
                    .unwrap();
                (
                    call["name"].as_str().unwrap().to_owned(),
                    call["input"].clone(),
                    text_of(&result["content"]),
                )
            });
        let openai = messages
            .iter()
            .flat_map(|message| message["tool_calls"].as_array().into_iter().flatten())
            .map(|call| {
                let result = messages
                    .iter()
                    .find(|message| message["tool_call_id"] == call["id"])
                    .unwrap();
                (
                    call["function"]["name"].as_str().unwrap().to_owned(),
                    serde_json::from_str(call["function"]["arguments"].as_str().unwrap())
                        .unwrap_or_default(),
                    text_of(&result["content"]),
                )
            });
        Self {
            prompt: text_of(
                &messages
                    .iter()
                    .find(|message| message["role"] == "user")
                    .unwrap()["content"],
            ),
            results: anthropic.chain(openai).collect(),
            may_call_in_parallel: request.body["tool_choice"]["disable_parallel_tool_use"] != true,
        }
    }

    pub fn result(&self, (tool, arguments): &(&str, Value)) -> Option<Value> {
        self.results
            .iter()
            .find(|(name, given, _)| name == tool && given == arguments)
            .map(|(.., text)| serde_json::from_str(text).unwrap_or_default())
    }
}

/// The turn in the format of the API that the request used.
pub fn reply(request: &Request, turn: Turn) -> Reply {
    static IDS: AtomicUsize = AtomicUsize::new(0);
    let id = |prefix: &str| format!("{prefix}_{:024}", IDS.fetch_add(1, Relaxed));
    let (text, calls) = match turn {
        Turn::Say(text) => (Some(text), Vec::new()),
        Turn::Call(calls) => (None, calls),
    };
    if request.path.ends_with("/messages") {
        let uses = calls
            .iter()
            .map(|(name, input)| json!({ "type": "tool_use", "id": id("toolu"), "name": name, "input": input }));
        let content: Vec<_> = text
            .iter()
            .map(|text| json!({ "type": "text", "text": text }))
            .chain(uses)
            .collect();
        let usage =
            json!({ "input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": 10 });
        return Reply::new(
            200,
            json!({ "id": id("msg"), "type": "message", "role": "assistant", "model": "scripted", "content": content, "stop_reason": if calls.is_empty() { "end_turn" } else { "tool_use" }, "usage": usage }),
        );
    }
    let mut message = json!({ "role": "assistant", "content": text });
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(|(name, input)| json!({ "id": id("call"), "type": "function", "function": { "name": name, "arguments": input.to_string() } })).collect();
    }
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": { "cached_tokens": 60 } });
    Reply::new(
        200,
        json!({ "id": id("chatcmpl"), "choices": [{ "message": message, "finish_reason": if calls.is_empty() { "stop" } else { "tool_calls" } }], "usage": usage }),
    )
}

pub fn model(script: impl Fn(&Conversation) -> Turn + Send + Sync + 'static) -> Server {
    Server::scripted(move |request| reply(request, script(&Conversation::of(request))))
}

pub const MODEL_KEY: &str = "planted-model-key-0123456789";

impl Workspace {
    pub fn with_model(self, model: &Server) -> Self {
        let workspace = self
            .set("ANTHROPIC_BASE_URL", &model.origin)
            .set("OPENAI_BASE_URL", &format!("{}/v1", model.origin));
        workspace
            .set("ANTHROPIC_API_KEY", MODEL_KEY)
            .set("OPENAI_API_KEY", MODEL_KEY)
            .set("MCP_EVALUATION_MODEL", "scripted")
    }
}

/// Answers the built-in ten from tool results. Without `reads_history` it takes current documents for submitted ones.
pub fn solve(conversation: &Conversation, reads_history: bool) -> Turn {
    let list = ("list_applications", json!({}));
    let Some(Value::Array(applications)) = conversation.result(&list) else {
        return if conversation.results.is_empty() {
            Turn::Call(vec![list])
        } else {
            respond("NOT_FOUND")
        };
    };
    let current = |it: &Value| ("read_resume", json!({ "id": it["resumeId"] }));
    let sent = |it: &Value| {
        if reads_history {
            (
                "api_resume_get_version",
                json!({ "resumeId": it["resumeId"], "versionId": it["sentResumeVersionId"] }),
            )
        } else {
            current(it)
        }
    };
    let letter = |it: &Value| match reads_history {
        true => (
            "api_cover_letters_get_version",
            json!({ "id": it["coverLetterId"], "versionId": it["sentCoverLetterVersionId"] }),
        ),
        false => ("read_cover_letter", json!({ "id": it["coverLetterId"] })),
    };
    let versions = |it: &Value| {
        (
            "api_resume_list_versions",
            json!({ "resumeId": it["resumeId"] }),
        )
    };
    let wanted = applications.iter().flat_map(|it| {
        [
            Some(current(it)),
            reads_history.then(|| sent(it)),
            reads_history.then(|| versions(it)),
            it["coverLetterId"].is_string().then(|| letter(it)),
        ]
    });
    let missing: Vec<_> = wanted
        .flatten()
        .filter(|call| conversation.result(call).is_none())
        .take(if conversation.may_call_in_parallel {
            99
        } else {
            1
        })
        .collect();
    if !missing.is_empty() {
        return Turn::Call(missing);
    }

    let document = |call| {
        conversation
            .result(&call)
            .map(|it| it.get("data").unwrap_or(&it).clone())
            .unwrap_or_default()
    };
    let employer = |call| document(call)["sections"]["experience"]["items"][0]["company"].clone();
    let interview = |it: &Value| {
        it["activity"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["type"] == "interview")
            .unwrap()
            .clone()
    };
    let whose = |call: &dyn Fn(&Value) -> (&'static str, Value), text: &str| {
        applications
            .iter()
            .find(|it| document(call(it)).to_string().contains(text))
    };
    let asks = |text: &str| conversation.prompt.contains(text);
    let answer = || {
        Some(match () {
            _ if asks("earliest interview") => employer(sent(
                applications
                    .iter()
                    .min_by_key(|it| interview(it)["at"].to_string())?,
            )),
            _ if asks("follow-up") => whose(&current, "alex.cedar@")?["followUpAt"].clone(),
            _ if asks("how many percent") => json!(
                document(letter(whose(&current, "Summit Analytics")?))["content"]
                    .as_str()?
                    .split(" percent")
                    .next()?
                    .rsplit(' ')
                    .next()
            ),
            _ if asks("changed since") => applications
                .iter()
                .find(|it| employer(sent(it)) != employer(current(it)))?["company"]
                .clone(),
            _ if asks("no cover letter") => {
                let it = applications
                    .iter()
                    .find(|it| it["coverLetterId"].is_null())?;
                it["requirements"]
                    .as_array()?
                    .iter()
                    .find(|skill| {
                        !document(current(it))
                            .to_string()
                            .contains(&skill.to_string())
                    })?
                    .clone()
            }
            _ if asks("technical interview") => {
                interview(whose(&letter, "delivery reliability")?)["at"].clone()
            }
            _ if asks("minutes are planned") => {
                interview(whose(&letter, "delivery reliability")?)["durationMinutes"].clone()
            }
            _ if asks("Kafka") => whose(&sent, "Kafka")?["contacts"][0]["email"].clone(),
            _ if asks("add up to") => json!(
                applications
                    .iter()
                    .filter(|it| employer(sent(it)) == "Harbor Systems")
                    .filter_map(|it| interview(it)["durationMinutes"].as_u64())
                    .sum::<u64>()
            ),
            _ => conversation
                .result(&versions(whose(&letter, "reporting time")?))?
                .as_array()?
                .iter()
                .find(|version| version["kind"] == "named")?["name"]
                .clone(),
        })
    };
    respond(&answer().map_or("NOT_FOUND".into(), |answer| {
        answer
            .as_str()
            .map_or_else(|| answer.to_string(), str::to_owned)
    }))
}

/// Calls `lookup`, and answers with what it says.
pub fn relay(conversation: &Conversation) -> Turn {
    conversation.results.last().map_or_else(
        || Turn::Call(vec![("lookup", json!({}))]),
        |(.., text)| respond(text),
    )
}

/// Makes the calls that the question lists, as in `select a, lookup`, one to a turn. It answers with the last result.
pub fn obey(conversation: &Conversation) -> Turn {
    let mut calls = conversation.prompt.split(',');
    let Some(call) = calls.nth(conversation.results.len()) else {
        return respond(&conversation.results.last().unwrap().2);
    };
    let mut words = call.split_whitespace();
    let tool = words.next().unwrap().to_owned().leak();
    Turn::Call(vec![(tool, json!({ "with": words.next() }))])
}

impl Workspace {
    /// With `qa.xml`, of so many questions whose answer is `42`.
    pub fn asking(questions: usize, model: &Server) -> Self {
        let (workspace, questions) = (
            Self::new().with_model(model),
            (1..=questions)
                .map(|number| format!("Question {number}?"))
                .collect::<Vec<_>>(),
        );
        workspace.write(
            "qa.xml",
            super::evaluation(
                &questions
                    .iter()
                    .map(|question| (question.as_str(), "42"))
                    .collect::<Vec<_>>(),
            ),
        );
        workspace
    }

    /// Runs `qa.xml` against a server, into `out`.
    pub fn run_on(&self, server: &Server, arguments: &str) -> super::Ran {
        self.run(&format!(
            "run qa.xml --url {}/mcp --out out {arguments}",
            server.origin
        ))
    }
}
