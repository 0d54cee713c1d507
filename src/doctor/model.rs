//! Whether a model can call a tool, and whether a long result really reaches it.

use std::time::Duration;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::{Check, Fault, Status};
use crate::{
    model::{Messages, Provider},
    run::{CallResult, CallStatus, toolbox::Offered},
};

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// About the size of one page of applications.
const LEDGER_BYTES: usize = 40_000;

/// Has the model call a tool and read a long result, in two requests. It gives up if `stop` is cancelled.
pub async fn check_model(provider: &Provider, stop: &CancellationToken) -> Check {
    let timed = tokio::time::timeout(TIME_LIMIT, probe(provider));
    let result = match stop.run_until_cancelled(timed).await {
        Some(Ok(result)) => result,
        None | Some(Err(_)) => Err("no verdict before it was stopped or time ran out".into()),
    };
    let model = &provider.model;
    match result {
        Ok(finding) => Check::new("Model", Status::Ok, format!("{model} {finding}")),
        Err(finding) => {
            let fault = if provider.has_replied.get() {
                Fault::Wrong
            } else {
                Fault::Refused
            };
            Check::new(
                "Model",
                Status::Failed(fault),
                format!("{model}: {finding}"),
            )
        }
    }
}

/// A sentence on what worked, or on what did not.
async fn probe(provider: &Provider) -> Result<String, String> {
    let tool = Offered {
        name: "read_ledger".into(),
        server_name: "read_ledger".into(),
        description: "Returns the ledger.".into(),
        schema: json!({ "type": "object", "properties": {} }),
        allowed: true,
        ..Offered::default()
    };
    let preamble = provider.preamble("You check that tools work.", &[tool]);
    let mut messages = Messages::new(
        provider.api,
        "Call read_ledger. Its last line holds a passcode. Then reply with that passcode alone.",
    );
    let mut first = provider
        .complete(&preamble, messages.as_str())
        .await
        .map_err(|error| error.to_string())?;
    if first.turn.calls.is_empty() {
        return Err(
            "it replies, but made no tool call; choose a model and a gateway that support tools"
                .into(),
        );
    }

    let passcode = format!("{:016x}", rand::random::<u64>());
    let mut ledger: String = (0..LEDGER_BYTES / 40)
        .map(|line| format!("Entry {line:04}: nothing of note was filed.\n"))
        .collect();
    ledger += &format!("The passcode is {passcode}");
    let result = CallResult::new(CallStatus::Ok, ledger, Duration::ZERO);
    for call in &mut first.turn.calls {
        call.result = Some(result.clone());
    }
    messages.add_turn(&first.message, &first.turn.calls, &[]);
    let size = result.bytes / 1_000;
    match provider.complete(&preamble, messages.as_str()).await {
        Ok(second) if second.turn.text.contains(&passcode) => Ok(format!(
            "calls tools, and read the end of a {size} KB result"
        )),
        Ok(_) => Err(format!(
            "it calls tools, but did not give back a token from the end of a {size} KB result; a gateway may be cutting results short"
        )),
        Err(error) => Err(format!(
            "it calls tools, but failed on a {size} KB result: {error}"
        )),
    }
}
