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

    let program = command.program.to_string_lossy();
    let arguments = command.arguments.iter().map(|it| it.to_string_lossy());
    let arguments: Vec<_> = arguments.collect();
    command.secrets.extend(in_arguments(&arguments));
    // A whole command line may stand in one argument, as after `sh -c`, or by mistake in place of the program.
    for line in arguments.iter().chain([&program]) {
        if let Some(words @ [_, _, ..]) = shlex::split(line).as_deref() {
            command.secrets.extend(in_arguments(words));
        }
    }
}

fn in_arguments(arguments: &[impl AsRef<str>]) -> Vec<Key> {
    let mut secrets = Vec::new();
    // The argument after a flag such as `--token` goes by that flag's name.
    let mut flag = "";
    for argument in arguments {
        let argument = argument.as_ref();
        if argument.starts_with('-') {
            secrets.extend(likely_secrets("", argument));
            flag = if argument.contains('=') { "" } else { argument };
        } else {
            secrets.extend(likely_secrets(flag, argument));
            flag = "";
        }
    }
    secrets
}
