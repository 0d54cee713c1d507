//! The `${…}` in a config's text, in each client's spelling. Pure.

use crate::diagnostic::Complaint;

#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    Variable {
        name: &'a str,
        default: Option<&'a str>,
        /// All of `${…}`.
        written: &'a str,
    },
    WorkspaceFolder,
    WorkspaceName,
    Home,
}

pub(super) fn pieces(text: &str) -> Result<Vec<Piece<'_>>, Complaint> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find("${")
        && let Some(length) = rest[start..].find('}')
    {
        pieces.push(Piece::Text(&rest[..start]));
        pieces.push(reference(&rest[start..=start + length])?);
        rest = &rest[start + length + 1..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}

/// Gemini also takes `$NAME`. That counts only as the last word of a value, since a password may hold a `$`.
pub(super) fn with_braces(value: &str) -> String {
    match value.rsplit_once('$') {
        Some((before, name))
            if (before.is_empty() || before.ends_with(' '))
                && is_name(name)
                && name == name.to_uppercase() =>
        {
            format!("{before}${{{name}}}")
        }
        _ => value.to_owned(),
    }
}

fn reference(written: &str) -> Result<Piece<'_>, Complaint> {
    let inside = &written[2..written.len() - 1];
    match inside {
        "workspaceFolder" | "workspaceRoot" => return Ok(Piece::WorkspaceFolder),
        "workspaceFolderBasename" => return Ok(Piece::WorkspaceName),
        "userHome" => return Ok(Piece::Home),
        "pathSeparator" | "/" => return Ok(Piece::Text(std::path::MAIN_SEPARATOR_STR)),
        _ => {}
    }
    let variable = inside.strip_prefix("env:").unwrap_or(inside);
    let (name, default) = match variable.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (variable, None),
    };
    if default.is_some_and(|default| default.contains("${")) {
        return Err(Complaint::new(
            "one `${…}` is inside another",
            "write a plain default",
        ));
    }
    if is_name(name) {
        return Ok(Piece::Variable {
            name,
            default,
            written,
        });
    }
    match inside.split_once(':') {
        Some((kind @ ("input" | "command" | "config" | "file" | "workspaceFolder"), _)) => {
            Err(Complaint::new(
                format!("only the editor can fill in `${{{kind}:…}}`"),
                "write `${env:NAME}` there and export NAME, or override a variable with --pass-env, or a header with --header-env",
            ))
        }
        // Such as `${1%.txt}` in a shell's script.
        _ => Ok(Piece::Text(written)),
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_told_from_text() {
        for (written, name, default) in [
            ("${A}", "A", None),
            ("${env:A}", "A", None),
            ("${A:-http://b:1}", "A", Some("http://b:1")),
        ] {
            let variable = Piece::Variable {
                name,
                default,
                written,
            };
            assert_eq!(
                pieces(&format!("é{written}${{")).unwrap(),
                [Piece::Text("é"), variable, Piece::Text("${")]
            );
        }
        assert_eq!(pieces("${1%.txt}").unwrap()[1], Piece::Text("${1%.txt}"));
        assert!(pieces("${A:-${B}}").is_err());
        assert!(pieces("${file:/a}").is_err());
    }

    #[test]
    fn a_bare_variable_is_the_last_word() {
        assert_eq!(with_braces("Bearer $MY_TOKEN"), "Bearer ${MY_TOKEN}");
        for password in ["pa$WORD", "$ecret", "$2B", "$"] {
            assert_eq!(with_braces(password), password);
        }
    }
}
