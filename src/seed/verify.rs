//! Rebuilds a seeded account over REST and through MCP, and proves each against the suite. It never writes.

use serde::Serialize;

use super::Proof;
use crate::{
    diagnostic::listed,
    fixture::Suite,
    question::Solver,
    reactive_resume::{
        Client, ReadOptions, Reader, ServerError, ToolSource,
        schema::{Trash, account_with_trash},
    },
    record::Origin,
};

/// Up to this many records a page holds one, so that even a small account exercises paging.
const SMALL_ACCOUNT: usize = 25;

/// A way to read the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Route {
    /// The REST API.
    Rest,
    /// Tool calls alone, as a model reads it.
    Mcp,
}

/// The page size that `verify` uses unless told.
pub fn default_page_size(suite: &Suite) -> usize {
    if suite.account().listed() <= SMALL_ACCOUNT {
        1
    } else {
        100
    }
}

/// Reads the account by one route, and holds it against the suite.
pub async fn verify(
    suite: &Suite,
    client: &Client,
    route: Route,
    options: ReadOptions,
) -> Result<Proof, ServerError> {
    if route == Route::Rest {
        let reader = Reader::new(client, options);
        return Ok(Proof::new(
            suite,
            &reader.account().await?,
            options.generation,
            reader.remarks.take(),
        ));
    }

    let session = client.mcp_session().await?;
    let missing = session.missing_tools(options.generation);
    if !missing.is_empty() {
        return Err(ServerError::ToolAbsent(listed(missing, 20)));
    }
    let source = ToolSource::new(&session, &session.catalog);
    let reader = Reader::new(&source, options);
    let mut proof = Proof::new(
        suite,
        &reader.account().await?,
        options.generation,
        reader.remarks.take(),
    );
    if let Some(text) = source.into_text_only() {
        // If the text cannot even be read as an account, it gives no answer.
        let seen = Reader::new(&text, options).account().await;
        let seen = seen.unwrap_or_else(|_| account_with_trash(Origin::Server, Trash::default()));
        let solver = Solver::new(&seen);
        for (question, answer) in suite.questions.iter().zip(&mut proof.answers) {
            answer.needs_structured_content =
                answer.agrees() && question.answer(&solver).ok() != answer.found;
        }
    }
    Ok(proof)
}
