//! Making one call that a model asks for, and wording what came of it.

use serde_json::{Map, Value};
use tokio::time::Instant;

use super::{
    Call, CallResult, CallStatus, Fault, FaultKind,
    exchange::{AttemptServer, Exchange, fault_kind},
    log::{At, Log},
    toolbox::{Action, Offered},
};
use crate::{
    diagnostic::shortened,
    mcp::{Image, McpError, Request, ToolResult},
};

/// Starts every message of ours, so that none is taken for a tool's.
pub(crate) const OURS: &str = "[resume-eval, not the tool]";
const LONGEST_ERROR: usize = 4_000;

/// Whether a call that the model asked for may be made.
#[derive(Clone, Copy)]
pub(super) enum Permission<'a> {
    Allowed(&'a Offered),
    Blocked,
    NoSuchTool,
}

/// What a call came to.
pub(super) struct Answer {
    pub result: CallResult,
    /// The model is shown them, but the log keeps only their number.
    pub images: Vec<Image>,
    /// Whether the call broke the server on every try.
    pub broke_server: bool,
}

/// The same, before it is redacted.
struct Draft {
    status: CallStatus,
    text: String,
    images: Vec<Image>,
    fault: Option<Fault>,
    broke_server: bool,
}

/// Makes or declines the call. An error means that the server cannot be had.
pub(super) async fn answer(
    call: &Call,
    permission: Permission<'_>,
    server: &impl AttemptServer,
    log: &Log<'_>,
    at: At,
) -> Result<Answer, McpError> {
    let start = Instant::now();
    let draft = match permission {
        Permission::Allowed(tool) => make(call, tool, server, log, at).await?,
        Permission::Blocked => Draft::ours(
            CallStatus::Blocked,
            "The call was not made, because this evaluation does not allow that tool.",
        ),
        Permission::NoSuchTool => Draft::ours(
            CallStatus::Invalid,
            &format!("There is no tool named {:?}.", call.tool),
        ),
    };
    let text = log.scrub(draft.text.clone());
    let is_redacted = text != draft.text;
    let mut result = CallResult::new(draft.status, text, start.elapsed());
    result.is_redacted = is_redacted;
    result.images = draft.images.len() as u32;
    result.fault = draft.fault.map(|fault| {
        let detail = shortened(&log.scrub(fault.detail), LONGEST_ERROR);
        Box::new(Fault { detail, ..fault })
    });
    Ok(Answer {
        result,
        images: draft.images,
        broke_server: draft.broke_server,
    })
}

async fn make(
    call: &Call,
    tool: &Offered,
    server: &impl AttemptServer,
    log: &Log<'_>,
    at: At,
) -> Result<Draft, McpError> {
    let request = match request_for(call, tool) {
        Ok(request) => request,
        Err(cause) => {
            let text = format!("The call was not made, because {cause}");
            return Ok(Draft::ours(CallStatus::Invalid, &text));
        }
    };
    let mut interruption = None;
    let mut on_retry = |error: &McpError| {
        log.write_retry(at, &format!("{}: {error}", call.tool));
        // The first says what happened. Later ones say only that the server was still down.
        interruption.get_or_insert_with(|| Fault {
            kind: FaultKind::Interrupted,
            detail: error.to_string(),
        });
    };
    let exchange = server.send(request, tool.effect, &mut on_retry);
    let mut draft = match exchange.await {
        Exchange::Answered(Ok(result)) => Draft::of_result(result, tool),
        Exchange::Answered(Err(error)) => Draft::of_error(&error, error.to_string()),
        Exchange::InDoubt(error) => Draft::of_error(
            &error,
            format!(
                "{OURS} The server crashed or hung during the call, which may or may not have taken effect. \
                 The next call goes to a new session."
            ),
        ),
        Exchange::BrokeServer(error) => Draft {
            broke_server: true,
            ..Draft::of_error(
                &error,
                format!("{OURS} The server crashed or hung on every try."),
            )
        },
        Exchange::Unavailable(error) => return Err(error),
    };
    // The model never hears of an interruption that a retry got past, but the maintainer should.
    draft.fault = draft.fault.or(interruption);
    Ok(draft)
}

/// The error completes "because …".
fn request_for(call: &Call, tool: &Offered) -> Result<Request, String> {
    // Some models send nothing at all to a tool that takes no arguments.
    let arguments: Map<String, Value> = if call.arguments.trim().is_empty() {
        Map::new()
    } else {
        serde_json::from_str(&call.arguments)
            .map_err(|error| format!("its arguments are not a JSON object: {error}"))?
    };
    match tool.action {
        Action::CallTool => Ok(Request::Tool {
            name: call.tool.to_string(),
            arguments,
        }),
        Action::ListResources => Ok(Request::ListResources),
        Action::ReadResource => match arguments.get("uri").and_then(Value::as_str) {
            Some(uri) => Ok(Request::ReadResource { uri: uri.into() }),
            None => Err("it needs a `uri`, as a string.".into()),
        },
    }
}

fn fault_of(error: &McpError) -> Option<Fault> {
    Some(Fault {
        kind: fault_kind(error)?,
        detail: match error {
            // The kind says the rest.
            McpError::Unusable(cause) | McpError::Broken(cause) => cause.clone(),
            other => other.to_string(),
        },
    })
}

impl Draft {
    fn new(status: CallStatus, text: String) -> Self {
        Self {
            status,
            text,
            images: Vec::new(),
            fault: None,
            broke_server: false,
        }
    }

    fn ours(status: CallStatus, text: &str) -> Self {
        Self::new(status, format!("{OURS} {text}"))
    }

    fn of_error(error: &McpError, text: String) -> Self {
        Self {
            fault: fault_of(error),
            ..Self::new(CallStatus::Error, text)
        }
    }

    fn of_result(result: ToolResult, tool: &Offered) -> Self {
        let mut draft = Self::new(CallStatus::Ok, result.text);
        draft.images = result.images;
        if result.is_error {
            draft.status = CallStatus::Error;
        } else if let Some(schema) = &tool.output_schema
            && let Some(detail) = schema.violation(result.structured.as_ref())
        {
            let kind = FaultKind::OutputSchema;
            draft.fault = Some(Fault { kind, detail });
        }

        let is_blank = draft.text.trim().is_empty();
        match result.structured {
            Some(structured) if is_blank => draft.text = structured.to_string(),
            Some(structured) if result.lacks_text_block => draft.text += &format!("\n{structured}"),
            None if is_blank => draft.text = format!("{OURS} The tool returned no text."),
            _ => {}
        }
        draft
    }
}
