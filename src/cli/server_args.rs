//! The flags that name an MCP server.

use std::ffi::OsString;

use super::{
    Exit, Failure, child_secrets,
    environment::{Environment, READ_KEY},
    model::web_address,
    target::{self, Target},
};
use crate::{
    Key,
    mcp::{ChildCommand, HeaderName, Server},
    reactive_resume::Origin,
};

const KEY_HEADER: HeaderName = HeaderName::from_static("x-api-key");

#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// Any MCP server over streamable HTTP [default: /mcp at MCP_EVALUATION_APP_URL]
    #[arg(long, conflicts_with = "command")]
    url: Option<String>,
    /// Send the header NAME with the value of the variable VAR
    #[arg(long, value_name = "NAME=VAR", requires = "url")]
    header_env: Vec<String>,
    /// Any MCP server as a program on standard input and output
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl ServerArgs {
    /// The command, the address, or else the Reactive Resume that the environment names. If it may be
    /// a local Reactive Resume, also the way to its REST API.
    pub fn choose(&self, environment: &Environment) -> Result<(Server, Option<Target>), Failure> {
        if let [program, arguments @ ..] = &self.command[..] {
            let mut command = ChildCommand {
                program: program.clone(),
                arguments: arguments.to_vec(),
                ..ChildCommand::default()
            };
            child_secrets::add(&mut command, environment);
            return Ok((Server::child(command), None));
        }
        let Some(url) = &self.url else {
            let target = Target::configured(environment, READ_KEY)?;
            return Ok((mcp_server(&target), Some(target)));
        };
        let url = web_address(url)
            .map_err(|cause| Failure::new(Exit::Usage, format!("--url cannot be used: {cause}")))?;
        let mut headers = Vec::new();
        for pair in &self.header_env {
            headers.push(header(pair, environment)?);
        }
        // Reactive Resume's key goes to its own origin, and to no other.
        let origin = url.origin().ascii_serialization().parse::<Origin>().ok();
        let is_the_app = origin.is_some() && origin == target::origin(environment).ok();
        if is_the_app && headers.is_empty() && environment.key(READ_KEY)?.is_some() {
            headers.push((KEY_HEADER, Target::configured(environment, READ_KEY)?.key));
        }
        // Under any other name, such as localhost for 127.0.0.1, it is asked what it is.
        let key = headers.iter().find(|(name, _)| name == KEY_HEADER);
        let target = origin
            .zip(key)
            .map(|(origin, (_, key))| Target::new(origin, key.clone()));
        Ok((Server::http(url, headers), target))
    }
}

pub(super) fn mcp_server(target: &Target) -> Server {
    Server {
        endpoint: target.client(1).mcp_endpoint(),
        name: format!("{}/mcp", target.origin),
        has_built_in_catalog: false,
    }
}

/// The errors never repeat the argument, in case a value was typed in place of a variable's name.
fn header(pair: &str, environment: &Environment) -> Result<(HeaderName, Key), Failure> {
    let Some((name, variable)) = split_header(pair) else {
        return Err(Failure::new(
            Exit::Usage,
            "--header-env takes a header's name and a variable's name, as in Authorization=MY_TOKEN",
        ));
    };
    if let Some(key) = environment.key(variable.trim())? {
        return Ok((name, key));
    }
    let looks_like_a_name = variable
        .chars()
        .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let shown = if looks_like_a_name {
        variable
    } else {
        "its variable"
    };
    Err(Failure::new(
        Exit::Usage,
        format!(
            "--header-env {name}: {shown} is not set; export it, with the header's whole value"
        ),
    ))
}

fn split_header(pair: &str) -> Option<(HeaderName, &str)> {
    let (name, variable) = pair.split_once('=')?;
    Some((name.trim().parse().ok()?, variable))
}
