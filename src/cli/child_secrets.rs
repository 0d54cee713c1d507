//! What must be redacted from all that a child server says.

use secrecy::ExposeSecret;

use super::{env_file::EnvFile, environment::Environment};
use crate::{Key, mcp::ChildCommand, secret::likely_secrets};

/// Adds our own keys, and the secrets in the child's variables, its arguments and any `.env` that it may read.
pub(super) fn add(command: &mut ChildCommand, environment: &Environment) {
    command.secrets.extend(environment.all_keys());

    // An unreadable file is the child's business, and no reason to refuse the run.
    let own_file = command
        .directory
        .as_ref()
        .and_then(|directory| EnvFile::read_in(directory).ok());
    let mut variables = environment.file().possible_variables();
    if let Some(file) = &own_file {
        variables.extend(file.possible_variables());
    }
    for (name, value) in &command.variables {
        variables.push((name, value.expose_secret()));
    }
    variables.sort_unstable();
    variables.dedup();
    for (name, value) in variables {
        command.secrets.extend(likely_secrets(name, value));
        command.possible_secrets.push(Key::to_redact(value));
    }

    // The argument after a flag such as `--token` goes by that flag's name.
    let mut flag = String::new();
    for argument in &command.arguments {
        let argument = argument.to_string_lossy();
        let is_flag = argument.starts_with('-');
        let name = if is_flag { "" } else { &flag };
        command.secrets.extend(likely_secrets(name, &argument));
        flag.clear();
        if is_flag && !argument.contains('=') {
            flag += &argument;
        }
    }
}
