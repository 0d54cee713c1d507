//! `--config`: a server from an `mcp.json`, as desktop clients and editors write it.

mod entry;
mod expansion;
mod template;

use std::path::Path;

use url::Url;

use self::{
    entry::{ChildEntry, Entry, HttpEntry},
    expansion::{Expansion, workspace},
    template::with_braces,
};
use super::{
    Exit, Failure,
    env_file::EnvFile,
    environment::{Environment, READ_KEY},
    model::web_address,
    server_args::is_the_app,
    server_values::{ServerValues, is_transport_header},
    terminal,
};
use crate::{
    Key,
    diagnostic::Complaint,
    files::read_text,
    mcp::{ChildCommand, HeaderName, HeaderValue},
    secret::{is_secret_name, likely_secrets, scrub},
};

/// Claude Code keeps its servers in one file with much else.
const LARGEST_MIB: u64 = 16;

/// The entry with its `${…}` filled in, and without the variables and headers that flags override.
pub(super) enum Configured {
    Child(ChildCommand),
    Http(Address),
}

pub(super) struct Address {
    pub url: Url,
    pub headers: Vec<(HeaderName, Key)>,
    pub plain_headers: Vec<(HeaderName, HeaderValue)>,
    /// The variables that went into these.
    pub variables: Vec<String>,
    /// What looks secret in those.
    pub secrets: Vec<Key>,
}

impl Address {
    pub fn plain(url: Url) -> Self {
        Self {
            url,
            headers: Vec::new(),
            plain_headers: Vec::new(),
            variables: Vec::new(),
            secrets: Vec::new(),
        }
    }
}

pub(super) fn load(
    path: &Path,
    wanted: Option<&str>,
    flags: &ServerValues,
    environment: &Environment,
) -> Result<Configured, Failure> {
    let text = read_text(path, LARGEST_MIB)?;
    let current = std::env::current_dir().unwrap_or_default();
    let (name, entry) = entry::select(&text, wanted, &current.to_string_lossy())
        .map_err(|it| Failure::new(Exit::Usage, format!("{}: {it}", path.display())))?;
    let home = std::env::home_dir();
    let reader = Reader {
        place: format!("{}: server `{name}`", path.display()),
        expansion: Expansion {
            environment,
            flags,
            workspace: workspace(&current.join(path), &current, home.as_deref()),
            allowed_key: None,
            variables: Vec::new(),
            secrets: Vec::new(),
        },
    };
    match Entry::parse(&entry) {
        Ok(Entry::Child(entry)) => reader.child(&entry).map(Configured::Child),
        Ok(Entry::Http(entry)) => reader.http(&entry).map(Configured::Http),
        Err(complaint) => Err(Failure::new(
            Exit::Usage,
            format!("{}: {complaint}", reader.place),
        )),
    }
}

struct Reader<'a> {
    /// The file and the server, for errors.
    place: String,
    expansion: Expansion<'a>,
}

impl Reader<'_> {
    fn child(mut self, entry: &ChildEntry) -> Result<ChildCommand, Failure> {
        let mut command = ChildCommand::default();
        if let Some(template) = &entry.env_file {
            self.add_env_file(template, &mut command)?;
        }
        for (name, template) in &entry.env {
            if !self.expansion.flags.sets_variable(name) {
                let value = self.expansion.text(&with_braces(template));
                let value = self.at(&format!("env.{name}"), value)?;
                command.variables.push((name.clone(), value.into()));
            }
        }

        let program = self.expansion.word(&entry.command, &[]);
        command.program = self.at("command", program)?.into();
        let child_variables: Vec<_> = command.variables.iter().map(|it| it.0.as_str()).collect();
        for (index, template) in entry.args.iter().enumerate() {
            let argument = self.expansion.word(template, &child_variables);
            let argument = self.at(&format!("args[{index}]"), argument)?;
            command.arguments.push(argument.into());
        }

        let directory = match &entry.cwd {
            Some(template) => self.expansion.path(template),
            None => Ok(self.expansion.workspace.clone()),
        };
        let directory = self.at("cwd", directory)?;
        // Starting the child would blame the program.
        if !directory.is_dir() {
            return Err(self.failure("cwd", "there is no such directory; correct it or create it"));
        }
        command.directory = Some(directory);
        command.secrets.extend(self.expansion.secrets);
        Ok(command)
    }

    fn add_env_file(&mut self, template: &str, command: &mut ChildCommand) -> Result<(), Failure> {
        let path = self.expansion.path(template);
        let path = self.at("envFile", path)?;
        let file = EnvFile::read_from(&path).map_err(|failure| {
            let message = scrub(&self.expansion.secrets, failure.message);
            self.failure("envFile", message)
        })?;
        if file.has_unreadable_line() {
            return Err(self.failure(
                "envFile",
                "a line of it cannot be read; write NAME=value, quote values that hold spaces, and close every quote",
            ));
        }
        for (name, value) in file.variables() {
            if self.expansion.flags.sets_variable(name) {
                continue;
            }
            // It is often the very `.env` that holds our keys.
            if self.expansion.is_withheld(name, value) {
                terminal::note(&format!(
                    "The server does not get {name} from its envFile, since that is one of resume-eval's own keys. Add --pass-env {name} if it should."
                ));
            } else {
                command.variables.push((name.to_owned(), value.into()));
            }
        }
        Ok(())
    }

    fn http(mut self, entry: &HttpEntry) -> Result<Address, Failure> {
        let environment = self.expansion.environment;
        let url = self.expansion.text(&entry.url);
        let url = web_address(&self.at("url", url)?).map_err(|cause| self.failure("url", cause))?;
        let url_variables = self.expansion.variables.clone();
        if is_the_app(&url, environment) {
            self.expansion.allowed_key = Some(READ_KEY);
        }
        let mut address = Address::plain(url);
        // A host's name is sent and shown in lower case.
        for secret in &self.expansion.secrets {
            let lower_case = Key::to_redact(&secret.expose().to_lowercase());
            address.secrets.push(lower_case);
        }
        for (name, template) in &entry.headers {
            self.add_header(name, template, &mut address)?;
        }

        let flagged = self.expansion.flags.secret_headers.iter();
        let sent = flagged.map(|header| &header.variable);
        for name in sent.chain(&self.expansion.variables) {
            for url_variable in &url_variables {
                environment.require_sendable(name, url_variable, &address.url)?;
            }
        }
        address.variables = self.expansion.variables;
        address.secrets.extend(self.expansion.secrets);
        Ok(address)
    }

    fn add_header(
        &mut self,
        written_name: &str,
        template: &str,
        address: &mut Address,
    ) -> Result<(), Failure> {
        let Ok(name) = written_name.parse::<HeaderName>() else {
            return Err(self.failure(
                "headers",
                "one name is not a header's; use letters, digits and `-`",
            ));
        };
        if is_transport_header(&name) || self.expansion.flags.sets_header(&name) {
            return Ok(());
        }
        let field = format!("headers.{written_name}");
        let secrets_before = self.expansion.secrets.len();
        let value = self.expansion.text(&with_braces(template));
        let value = self.at(&field, value)?;
        let is_secret = self.expansion.secrets.len() > secrets_before
            || is_secret_name(written_name)
            || !likely_secrets(written_name, &value).is_empty();
        if is_secret {
            let key = Key::new(&value).map_err(|cause| self.failure(&field, cause))?;
            address.headers.push((name, key));
        } else {
            let value = HeaderValue::from_str(value.trim()).map_err(|_| {
                self.failure(
                    &field,
                    "it holds a line break or another control character; remove it",
                )
            })?;
            address.plain_headers.push((name, value));
        }
        Ok(())
    }

    /// Gives a complaint its place.
    fn at<T>(&self, field: &str, result: Result<T, Complaint>) -> Result<T, Failure> {
        result.map_err(|complaint| self.failure(field, complaint))
    }

    fn failure(&self, field: &str, cause: impl std::fmt::Display) -> Failure {
        Failure::new(Exit::Usage, format!("{}, `{field}`: {cause}", self.place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_from_the_env_file_gets_nothing_from_the_shell() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        let entry = r#"{"url": "${CHOSEN_URL}", "headers": {"X-Token": "${PATH}"}}"#;
        std::fs::write(&path, format!(r#"{{"servers": {{"a": {entry}}}}}"#)).unwrap();
        for (url, expected) in [
            ("https://mcp.example", Some(Exit::Refused)),
            ("http://localhost:1", None),
        ] {
            let environment = Environment::with_file(&format!("CHOSEN_URL={url}"));
            let loaded = load(&path, None, &ServerValues::default(), &environment);
            assert_eq!(loaded.err().map(|failure| failure.exit), expected);
        }
    }
}
