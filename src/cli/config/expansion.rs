//! Filling in a config's `${…}`, without letting it collect our own keys.

use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;

use super::template::{Piece, pieces};
use crate::{
    Key,
    cli::{environment::Environment, server_values::ServerValues},
    diagnostic::Complaint,
    secret::likely_secrets,
};

pub(super) struct Expansion<'a> {
    pub environment: &'a Environment,
    pub flags: &'a ServerValues,
    pub workspace: PathBuf,
    /// A key of ours that this server would be sent anyway.
    pub allowed_key: Option<&'static str>,
    /// The variables that have been read so far.
    pub variables: Vec<String>,
    /// What looks secret in their values.
    pub secrets: Vec<Key>,
}

impl Expansion<'_> {
    pub fn text(&mut self, template: &str) -> Result<String, Complaint> {
        self.expand(template, &[])
    }

    /// A path or an argument. Those of `child_variables` that we lack are left for the child, as `mcp-remote` expects.
    pub fn word(&mut self, template: &str, child_variables: &[&str]) -> Result<String, Complaint> {
        match template.strip_prefix("~/") {
            Some(rest) => Ok(format!(
                "{}/{}",
                home()?,
                self.expand(rest, child_variables)?
            )),
            None => self.expand(template, child_variables),
        }
    }

    pub fn path(&mut self, template: &str) -> Result<PathBuf, Complaint> {
        let path = self.word(template, &[])?;
        Ok(self.workspace.join(path))
    }

    /// Whether this is, or holds, a key of ours that the user has not handed over.
    pub fn is_withheld(&self, name: &str, value: &str) -> bool {
        self.environment.is_own_key(name, value)
            && !self.flags.hands_over(name)
            && self.allowed_key != Some(name)
    }

    fn expand(&mut self, template: &str, child_variables: &[&str]) -> Result<String, Complaint> {
        let mut text = String::new();
        for piece in pieces(template)? {
            match piece {
                Piece::Text(plain) => text += plain,
                Piece::Home => text += &home()?,
                Piece::WorkspaceFolder => text += &self.workspace.to_string_lossy(),
                Piece::WorkspaceName => {
                    text += &self
                        .workspace
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy();
                }
                Piece::Variable {
                    name,
                    default,
                    written,
                } => {
                    let left_for_child = child_variables.contains(&name).then_some(written);
                    let value = self.variable(name)?;
                    let Some(value) = value.as_deref().or(default).or(left_for_child) else {
                        return Err(Complaint::new(
                            format!("{name} is not set"),
                            format!(
                                "export it, put it in .env, or give a default, as in `${{{name}:-}}`"
                            ),
                        ));
                    };
                    text += value;
                }
            }
        }
        Ok(text)
    }

    fn variable(&mut self, name: &str) -> Result<Option<String>, Complaint> {
        if let Some(value) = self.flags.plain_variable(name) {
            return Ok(Some(value.to_owned()));
        }
        let value = self
            .environment
            .secret(name)
            .map_err(|failure| Complaint::new(format!("{name} cannot be read"), failure.message))?;
        let Some(value) = value else {
            return Ok(None);
        };
        let value = value.expose_secret();
        if self.is_withheld(name, value) {
            return Err(Complaint::new(
                format!(
                    "{name} holds one of resume-eval's own keys, which a config cannot take by itself"
                ),
                format!("if this server should have it, add --pass-env {name}"),
            ));
        }
        self.variables.push(name.to_owned());
        if self.flags.hands_over(name) {
            self.secrets.push(Key::to_redact(value));
        } else {
            self.secrets.extend(likely_secrets(name, value));
        }
        Ok(Some(value.to_owned()))
    }
}

fn home() -> Result<String, Complaint> {
    match std::env::home_dir() {
        Some(home) => Ok(home.to_string_lossy().into_owned()),
        None => Err(Complaint::new("the home directory is unknown", "set HOME")),
    }
}

/// The folder that an editor would have open: the project that holds the file, or else the current directory.
pub(super) fn workspace(config: &Path, current: &Path, home: Option<&Path>) -> PathBuf {
    const EDITOR_FOLDERS: [&str; 5] = [".cursor", ".gemini", ".roo", ".vscode", ".zed"];
    let folder = config.parent().unwrap_or(current);
    let project = if EDITOR_FOLDERS.iter().any(|name| folder.ends_with(name)) {
        folder.parent()
    } else {
        config.ends_with(".mcp.json").then_some(folder)
    };
    // A file in the home directory serves every project.
    let project = project.filter(|project| Some(*project) != home);
    project.unwrap_or(current).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workspace_is_the_project_that_holds_the_file() {
        for (config, expected) in [
            ("/project/.vscode/mcp.json", "/project"),
            ("/project/.mcp.json", "/project"),
            ("/home/.cursor/mcp.json", "/current"),
            ("/home/Claude/claude_desktop_config.json", "/current"),
        ] {
            let found = workspace(config.as_ref(), "/current".as_ref(), Some("/home".as_ref()));
            assert_eq!(found, Path::new(expected));
        }
    }
}
