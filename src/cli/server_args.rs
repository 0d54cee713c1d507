//! The flags that name an MCP server.

use std::{ffi::OsString, path::PathBuf};

use secrecy::ExposeSecret;
use url::Url;

use super::{
    Exit, Failure, child_secrets,
    config::{self, Configured},
    environment::{Environment, READ_KEY},
    model::web_address,
    server_values::ServerValues,
    target::{self, Target},
};
use crate::{
    Key,
    mcp::{ChildCommand, HeaderName, Server},
    reactive_resume::Origin,
    secret::{likely_secrets, scrub},
};

const KEY_HEADER: HeaderName = HeaderName::from_static("x-api-key");

#[derive(clap::Args)]
pub(super) struct ServerArgs {
    /// Any MCP server over streamable HTTP [default: /mcp at MCP_EVALUATION_APP_URL]
    #[arg(long, conflicts_with_all = ["command", "config"])]
    url: Option<String>,
    /// Take the server from an mcp.json, as desktop clients and editors write it
    #[arg(long, value_name = "FILE", conflicts_with = "command")]
    config: Option<PathBuf>,
    /// Which server of that file [default: its only one]
    #[arg(long, value_name = "NAME", requires = "config", conflicts_with_all = ["url", "command"])]
    server: Option<String>,
    /// Send a header that is not secret; it is never redacted
    #[arg(long, value_name = "NAME=VALUE")]
    header: Vec<String>,
    /// Send the header NAME with the secret value of the variable VAR
    #[arg(long, value_name = "NAME=VAR")]
    header_env: Vec<String>,
    /// Give a child server a variable that is not secret; it is never redacted
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// Give a child server a secret variable from the shell or .env
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    /// Any MCP server as a program on standard input and output
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// The server that the flags name.
pub(super) struct ChosenServer {
    pub server: Server,
    /// If it may be a local Reactive Resume, the way to its REST API.
    pub reactive_resume: Option<Target>,
    /// Secrets that are no whole header, such as one in the address. They must be redacted too.
    pub secrets: Vec<Key>,
}

impl ServerArgs {
    /// For a flag that chooses the server another way to conflict with.
    pub const FLAGS: [&str; 8] = [
        "url",
        "config",
        "server",
        "header",
        "header_env",
        "env",
        "pass_env",
        "command",
    ];

    /// The command, the address, the config's entry, or else the Reactive Resume that the environment names.
    pub fn choose(&self, environment: &Environment) -> Result<ChosenServer, Failure> {
        let values = self.values(environment)?;
        if let Some(path) = &self.config {
            return match config::load(path, self.server.as_deref(), &values, environment)? {
                Configured::Child(command) => self.child(command, values, environment),
                Configured::Http(address) => self.http(address, values, environment),
            };
        }
        if let [program, arguments @ ..] = &self.command[..] {
            let command = ChildCommand {
                program: program.clone(),
                arguments: arguments.to_vec(),
                ..ChildCommand::default()
            };
            return self.child(command, values, environment);
        }
        if let Some(url) = &self.url {
            let url = web_address(url).map_err(|cause| {
                Failure::new(Exit::Usage, format!("--url cannot be used: {cause}"))
            })?;
            return self.http(config::Address::plain(url), values, environment);
        }
        self.reactive_resume(values, environment)
    }

    fn values(&self, environment: &Environment) -> Result<ServerValues, Failure> {
        let mut values = ServerValues::default();
        for pair in &self.env {
            values.add_env(pair, environment)?;
        }
        for name in &self.pass_env {
            values.add_pass_env(name, environment)?;
        }
        for pair in &self.header {
            values.add_header(pair, environment)?;
        }
        for pair in &self.header_env {
            values.add_header_env(pair, environment)?;
        }
        Ok(values)
    }

    fn child(
        &self,
        mut command: ChildCommand,
        values: ServerValues,
        environment: &Environment,
    ) -> Result<ChosenServer, Failure> {
        if !self.header.is_empty() || !self.header_env.is_empty() {
            return Err(Failure::new(
                Exit::Usage,
                "--header and --header-env are for a server over HTTP, and this one is a command; use --env or --pass-env",
            ));
        }
        child_secrets::add(&mut command, environment);
        for (name, value) in values.plain_variables {
            // The user says that it is no secret, though `.env` may hold it too.
            command.secrets.retain(|key| key.expose() != value);
            command.possible_secrets.retain(|key| key.expose() != value);
            command.variables.push((name, value.into()));
        }
        for (name, value) in values.secret_variables {
            command.secrets.push(Key::to_redact(value.expose_secret()));
            command.variables.push((name, value));
        }
        let secrets = command.secrets.clone();
        let mut server = Server::child(command);
        server.name = scrub(&secrets, server.name);
        Ok(ChosenServer {
            server,
            reactive_resume: None,
            secrets: Vec::new(),
        })
    }

    fn http(
        &self,
        address: config::Address,
        values: ServerValues,
        environment: &Environment,
    ) -> Result<ChosenServer, Failure> {
        self.refuse_variables(&address.variables)?;
        let mut headers = address.headers;
        for header in values.secret_headers {
            headers.push((header.name, header.key));
        }
        // Reactive Resume's key goes to its own origin, and to no other.
        if is_the_app(&address.url, environment)
            && headers.is_empty()
            && environment.key(READ_KEY)?.is_some()
        {
            headers.push((KEY_HEADER, Target::configured(environment, READ_KEY)?.key));
        }
        // Under any other name, such as localhost for 127.0.0.1, it is asked what it is.
        let key = headers.iter().find(|(name, _)| name == KEY_HEADER);
        let reactive_resume = local_origin(&address.url)
            .zip(key)
            .map(|(origin, (_, key))| Target::new(origin, key.clone()));

        let mut secrets = address.secrets;
        secrets.extend(likely_secrets("", address.url.as_str()));
        let mut server = Server::http(address.url, headers)
            .with_plain_headers([address.plain_headers, values.plain_headers].concat());
        server.name = scrub(&secrets, server.name);
        Ok(ChosenServer {
            server,
            reactive_resume,
            secrets,
        })
    }

    fn reactive_resume(
        &self,
        values: ServerValues,
        environment: &Environment,
    ) -> Result<ChosenServer, Failure> {
        self.refuse_variables(&[])?;
        if !self.header_env.is_empty() {
            return Err(Failure::new(
                Exit::Usage,
                "--header-env needs the address that its secret may go to; add --url or --config",
            ));
        }
        let target = Target::configured(environment, READ_KEY)?;
        Ok(ChosenServer {
            server: mcp_server(&target).with_plain_headers(values.plain_headers),
            reactive_resume: Some(target),
            secrets: Vec::new(),
        })
    }

    /// An HTTP server has no variables. `--pass-env` may only let its config read one of `referenced`.
    fn refuse_variables(&self, referenced: &[String]) -> Result<(), Failure> {
        if self.env.is_empty() && self.pass_env.iter().all(|name| referenced.contains(name)) {
            return Ok(());
        }
        Err(Failure::new(
            Exit::Usage,
            "--env and --pass-env are for a server that is a command, and this one is reached over HTTP; use --header or --header-env",
        ))
    }
}

pub(super) fn mcp_server(target: &Target) -> Server {
    Server {
        endpoint: target.client(1).mcp_endpoint(),
        name: format!("{}/mcp", target.origin),
        has_built_in_catalog: false,
    }
}

fn local_origin(url: &Url) -> Option<Origin> {
    url.origin().ascii_serialization().parse().ok()
}

/// Whether the address is on the origin of the Reactive Resume that the environment names.
pub(super) fn is_the_app(url: &Url, environment: &Environment) -> bool {
    let origin = local_origin(url);
    origin.is_some() && origin == target::origin(environment).ok()
}
