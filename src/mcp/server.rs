//! A server with a name that is safe to store and to print.

use reqwest::header::{HeaderName, HeaderValue};
use url::Url;

use super::{ChildCommand, Endpoint};
use crate::{digest::digest, secret::Key};

/// A longer path may hold a key.
const LONGEST_PLAIN_PATH: usize = 16;

/// An MCP server to evaluate.
#[derive(Clone, Debug)]
pub struct Server {
    /// Where it is.
    pub endpoint: Endpoint,
    /// What logs and messages call it. It holds no secret.
    pub name: String,
    /// Whether its tool list ships with resume-eval, so that a change in it is none of the user's making.
    pub has_built_in_catalog: bool,
}

impl Server {
    /// A server over streamable HTTP. The headers go to this address and no other.
    pub fn http(url: Url, headers: Vec<(HeaderName, Key)>) -> Self {
        // Some services put the key in the path or the query.
        let path = if url.query().is_none() && url.path().len() <= LONGEST_PLAIN_PATH {
            url.path().to_owned()
        } else {
            format!("/… ({})", &digest(&url.as_str())[..8])
        };
        Self {
            name: format!("{}{path}", url.origin().ascii_serialization()),
            endpoint: Endpoint::Http {
                url,
                headers,
                plain_headers: Vec::new(),
            },
            has_built_in_catalog: false,
        }
    }

    /// Also sends these headers, which are not secret and never redacted. A child has no use for them.
    pub fn with_plain_headers(mut self, headers: Vec<(HeaderName, HeaderValue)>) -> Self {
        if let Endpoint::Http { plain_headers, .. } = &mut self.endpoint {
            plain_headers.extend(headers);
        }
        self
    }

    /// A program that speaks MCP on its standard input and output.
    pub fn child(command: ChildCommand) -> Self {
        // Arguments may hold a secret, so the name has only their digest.
        let arguments: Vec<_> = command
            .arguments
            .iter()
            .map(|argument| argument.to_string_lossy())
            .collect();
        Self {
            name: format!(
                "{} ({})",
                command.program.display(),
                &digest(&arguments)[..8]
            ),
            endpoint: Endpoint::Child(command),
            has_built_in_catalog: false,
        }
    }
}
