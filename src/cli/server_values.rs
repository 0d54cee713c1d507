//! `--env`, `--pass-env`, `--header` and `--header-env`, checked.
//!
//! No error repeats a value, or an argument that could be one typed in place of a name.

use secrecy::SecretString;

use super::{Exit, Failure, environment::Environment};
use crate::{
    Key,
    mcp::{HeaderName, HeaderValue},
    secret::{holds_any, is_plainly_secret, is_secret_name},
};

/// The transport sets these, and refuses or garbles a request that has them twice.
const TRANSPORT_HEADERS: [&str; 5] = [
    "accept",
    "content-length",
    "content-type",
    "last-event-id",
    "mcp-session-id",
];

/// The variables and headers that flags give a server.
#[derive(Default)]
pub(super) struct ServerValues {
    /// From `--env`.
    pub plain_variables: Vec<(String, String)>,
    /// From `--pass-env`.
    pub secret_variables: Vec<(String, SecretString)>,
    /// From `--header`.
    pub plain_headers: Vec<(HeaderName, HeaderValue)>,
    /// From `--header-env`.
    pub secret_headers: Vec<SecretHeader>,
}

pub(super) struct SecretHeader {
    pub name: HeaderName,
    pub variable: String,
    pub key: Key,
}

impl ServerValues {
    pub fn add_env(&mut self, pair: &str, environment: &Environment) -> Result<(), Failure> {
        let Some((name, value)) = pair.split_once('=').filter(|(name, _)| is_variable(name)) else {
            return Err(usage(
                "--env takes NAME=VALUE, as in LOG_LEVEL=debug; to pass on a variable that is already set, use --pass-env NAME",
            ));
        };
        if is_plainly_secret(name, value) || holds_any(&environment.all_keys(), value) {
            return Err(usage(format!(
                "--env {name} holds a secret, and --env is never redacted; export {name} or put it in .env, and use --pass-env {name}"
            )));
        }
        self.plain_variables.push((name.into(), value.into()));
        Ok(())
    }

    /// Call it after [`Self::add_env`].
    pub fn add_pass_env(&mut self, name: &str, environment: &Environment) -> Result<(), Failure> {
        if !is_variable(name) {
            return Err(usage(
                "--pass-env takes only a variable's name, as in --pass-env MY_TOKEN; its value comes from the shell or .env",
            ));
        }
        if self.plain_variable(name).is_some() {
            return Err(usage(format!(
                "--env and --pass-env both set {name}; leave one out"
            )));
        }
        let Some(value) = environment.secret(name)? else {
            return Err(usage(format!(
                "--pass-env: {} is not set; export it or put it in .env",
                shown(name)
            )));
        };
        self.secret_variables.push((name.into(), value));
        Ok(())
    }

    pub fn add_header(&mut self, pair: &str, environment: &Environment) -> Result<(), Failure> {
        let Some((name, value)) = split_header(pair, &['=', ':']) else {
            return Err(usage(
                "--header takes a header's name and its value, as in X-Tenant=acme or 'X-Tenant: acme'",
            ));
        };
        refuse_transport_header(&name)?;
        if is_secret_name(name.as_str())
            || is_plainly_secret("", value)
            || holds_any(&environment.all_keys(), value)
        {
            return Err(usage(format!(
                "--header {name} holds a secret, and --header is never redacted; put the value in a variable, and use --header-env {name}=VARIABLE"
            )));
        }
        let Ok(value) = HeaderValue::from_str(value) else {
            return Err(usage(format!(
                "--header {name} holds a line break or another control character; remove it"
            )));
        };
        self.plain_headers.retain(|(earlier, _)| *earlier != name);
        self.plain_headers.push((name, value));
        Ok(())
    }

    /// Call it after [`Self::add_header`].
    pub fn add_header_env(&mut self, pair: &str, environment: &Environment) -> Result<(), Failure> {
        let Some((name, variable)) = split_header(pair, &['=']) else {
            return Err(usage(
                "--header-env takes a header's name and a variable's name, as in Authorization=MY_TOKEN",
            ));
        };
        refuse_transport_header(&name)?;
        if self.plain_headers.iter().any(|(plain, _)| *plain == name) {
            return Err(usage(format!(
                "--header and --header-env both set {name}; leave one out"
            )));
        }
        let Some(key) = environment.key(variable)? else {
            return Err(usage(format!(
                "--header-env {name}: {} is not set; export it, with the header's whole value",
                shown(variable)
            )));
        };
        self.secret_headers.push(SecretHeader {
            name,
            variable: variable.into(),
            key,
        });
        Ok(())
    }

    /// Of two with one name, the later.
    pub fn plain_variable(&self, name: &str) -> Option<&str> {
        let (_, value) = self.plain_variables.iter().rfind(|(it, _)| it == name)?;
        Some(value)
    }

    pub fn sets_variable(&self, name: &str) -> bool {
        self.plain_variable(name).is_some()
            || self.secret_variables.iter().any(|(it, _)| it == name)
    }

    pub fn sets_header(&self, name: &HeaderName) -> bool {
        self.plain_headers.iter().any(|(it, _)| it == name)
            || self.secret_headers.iter().any(|header| header.name == name)
    }

    /// Whether the user has named this variable as one whose value the server may have.
    pub fn hands_over(&self, variable: &str) -> bool {
        self.secret_variables.iter().any(|(it, _)| it == variable)
            || self.secret_headers.iter().any(|it| it.variable == variable)
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

pub(super) fn is_transport_header(name: &HeaderName) -> bool {
    TRANSPORT_HEADERS.contains(&name.as_str())
}

fn refuse_transport_header(name: &HeaderName) -> Result<(), Failure> {
    if is_transport_header(name) {
        return Err(usage(format!(
            "the header {name} belongs to MCP's transport, which sets it; leave it out"
        )));
    }
    Ok(())
}

fn split_header<'a>(pair: &'a str, separators: &[char]) -> Option<(HeaderName, &'a str)> {
    let (name, value) = pair.split_once(separators)?;
    Some((name.trim().parse().ok()?, value.trim()))
}

/// The name, unless it could be a value.
fn shown(variable: &str) -> &str {
    let is_upper_case = variable
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    if is_upper_case && !is_plainly_secret("", variable) {
        variable
    } else {
        "its variable"
    }
}

fn usage(message: impl std::fmt::Display) -> Failure {
    Failure::new(Exit::Usage, message)
}
