//! Finding a server's entry in an `mcp.json`, in each client's spelling. Pure.
//!
//! No complaint quotes a value, since any may be a secret.

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

use crate::diagnostic::{Complaint, listed};

/// What editors accept: JSON with comments and trailing commas. More leniency would guess at typos.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A server as the file has it, with no variable expanded yet.
#[cfg_attr(test, derive(Debug, PartialEq))]
pub(super) enum Entry {
    Child(ChildEntry),
    Http(HttpEntry),
}

#[cfg_attr(test, derive(Debug, Default, PartialEq))]
pub(super) struct ChildEntry {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<String>,
    pub env_file: Option<String>,
}

#[cfg_attr(test, derive(Debug, PartialEq))]
pub(super) struct HttpEntry {
    pub url: String,
    pub headers: Vec<(String, String)>,
}

/// The name and the unchecked entry of the wanted server, or of the only one. `project` is the current directory.
pub(super) fn select(
    text: &str,
    wanted: Option<&str>,
    project: &str,
) -> Result<(String, Value), Complaint> {
    let file: Value = jsonc_parser::parse_to_serde_value(text, &SYNTAX).map_err(|error| {
        let line = error.line_display();
        let column = error.column_display();
        let cause = error.kind().to_string().to_lowercase();
        Complaint::new(
            format!("line {line}, column {column}: {cause}"),
            r"write JSON, with \\ for each backslash; comments and trailing commas are allowed",
        )
    })?;
    let mut servers = Map::new();
    for section in [
        &file["mcpServers"],
        // VS Code's mcp.json, then its settings.json in both spellings.
        &file["servers"],
        &file["mcp"]["servers"],
        &file["mcp.servers"],
        // Zed.
        &file["context_servers"],
        // Claude Code's own file, where a project's servers win over the user's.
        &file["projects"][project]["mcpServers"],
    ] {
        servers.extend(section.as_object().cloned().unwrap_or_default());
    }
    if servers.is_empty() {
        return Err(Complaint::new(
            "it lists no servers",
            "put them in an object named `mcpServers`, `servers` or `context_servers`",
        ));
    }
    let name = match wanted {
        Some(name) => name.to_owned(),
        None => only_name(&servers)?,
    };
    match servers.get(&name) {
        Some(entry) => Ok((name, entry.clone())),
        None => Err(Complaint::unknown(
            "server",
            &name,
            servers.keys().map(String::as_str),
        )),
    }
}

fn only_name(servers: &Map<String, Value>) -> Result<String, Complaint> {
    let names: Vec<_> = servers.keys().collect();
    match names[..] {
        [name] => Ok(name.clone()),
        _ => Err(Complaint::new(
            format!("it lists {} servers", names.len()),
            format!("choose one with --server: {}", listed(names, 30)),
        )),
    }
}

impl Entry {
    pub fn parse(entry: &Value) -> Result<Self, Complaint> {
        // Some files of Cline's keep all this under `transport`.
        let entry = match &entry["transport"] {
            nested @ Value::Object(_) => nested,
            _ => entry,
        };
        let kind = first_text(entry, &["type", "transportType", "transport"])?;
        let url = first_text(entry, &["httpUrl", "serverUrl", "url"])?;
        let has_command = !entry["command"].is_null() && entry["command"] != "";
        let kind = kind.map(|kind| kind.to_lowercase().replace(['-', '_'], ""));
        match (kind.as_deref(), url) {
            (Some("sse"), _) => Err(Complaint::new(
                "its type is `sse`: a legacy HTTP+SSE server, which is not supported",
                "use the server's streamable HTTP address, often /mcp, with the type `http`",
            )),
            (None, Some(_)) if has_command => Err(Complaint::new(
                "it has both a `command` and a URL",
                "remove one, or add the `type` `stdio` or `http`",
            )),
            (None | Some("stdio" | "local"), _) if has_command => {
                ChildEntry::parse(entry).map(Self::Child)
            }
            (None | Some("http" | "streamablehttp" | "remote"), Some(url)) => {
                let headers = pairs(entry, "headers")?;
                Ok(Self::Http(HttpEntry { url, headers }))
            }
            (None | Some("stdio" | "local" | "http" | "streamablehttp" | "remote"), _) => {
                Err(Complaint::new(
                    "it does not say where the server is",
                    "give a `command` for the type `stdio`, or a `url` for the type `http`",
                ))
            }
            (Some(_), _) => Err(Complaint::new(
                "its `type` is not supported",
                "use `stdio` or `http`",
            )),
        }
    }
}

impl ChildEntry {
    fn parse(entry: &Value) -> Result<Self, Complaint> {
        // Older versions of Zed nest the program, as `path`, with its arguments and variables.
        let (launch, program_key) = match &entry["command"] {
            nested @ Value::Object(_) => (nested, "path"),
            _ => (entry, "command"),
        };
        let Some(command) = first_text(launch, &[program_key])? else {
            return Err(Complaint::new(
                "`command` has no `path`",
                "name the program there",
            ));
        };
        Ok(Self {
            command,
            args: arguments(launch)?,
            env: pairs(launch, "env")?,
            cwd: first_text(entry, &["cwd"])?,
            env_file: first_text(entry, &["envFile"])?,
        })
    }
}

/// The value of the first of these keys that has one.
fn first_text(entry: &Value, keys: &[&str]) -> Result<Option<String>, Complaint> {
    for key in keys {
        match &entry[key] {
            Value::Null => {}
            Value::String(text) if text.is_empty() => {}
            Value::String(text) => return Ok(Some(text.clone())),
            _ => return Err(not_text(key)),
        }
    }
    Ok(None)
}

fn arguments(entry: &Value) -> Result<Vec<String>, Complaint> {
    let items = match &entry["args"] {
        Value::Null => return Ok(Vec::new()),
        Value::Array(items) => items,
        _ => {
            return Err(Complaint::new(
                "`args` is not a list",
                r#"write each argument by itself, as in ["--port", "80"]"#,
            ));
        }
    };
    let mut arguments = Vec::new();
    for (index, item) in items.iter().enumerate() {
        arguments.push(scalar(item).ok_or_else(|| not_text(&format!("args[{index}]")))?);
    }
    Ok(arguments)
}

fn pairs(entry: &Value, key: &str) -> Result<Vec<(String, String)>, Complaint> {
    let object = match &entry[key] {
        Value::Null => return Ok(Vec::new()),
        Value::Object(object) => object,
        _ => {
            return Err(Complaint::new(
                format!("`{key}` is not an object"),
                r#"write it as {"NAME": "value"}"#,
            ));
        }
    };
    let mut pairs = Vec::new();
    for (name, value) in object {
        // Such a name has its value in it.
        if name.is_empty() || name.contains(['=', ':', ' ']) {
            return Err(Complaint::new(
                format!("a name in `{key}` is empty, or holds `=`, `:` or a space"),
                r#"write it as {"NAME": "value"}"#,
            ));
        }
        // VS Code takes null for unset.
        if !value.is_null() {
            let text = scalar(value).ok_or_else(|| not_text(&format!("{key}.{name}")))?;
            pairs.push((name.clone(), text));
        }
    }
    Ok(pairs)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        // Clients are written in JavaScript, which prints 80.0 as 80.
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn not_text(place: &str) -> Complaint {
    Complaint::new(
        format!("`{place}` is not text"),
        "write one string, in double quotes",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Entry, Complaint> {
        Entry::parse(&select(text, None, "/project")?.1)
    }

    fn with_entry(entry: &str) -> Result<Entry, Complaint> {
        parsed(&format!(r#"{{"mcpServers": {{"a": {entry}}}}}"#))
    }

    #[test]
    fn each_client_has_its_place_for_servers() {
        for text in [
            r#"{"mcpServers": {"a": @}}"#,
            r#"{/* VS Code */ "servers": {"a": @,}, "inputs": [],} // ends"#,
            r#"{"mcp": {"servers": {"a": @}}}"#,
            r#"{"mcp.servers": {"a": @}}"#,
            r#"{"context_servers": {"a": @}}"#,
            r#"{"mcpServers": {"a": 1}, "projects": {"/project": {"mcpServers": {"a": @}}}}"#,
        ] {
            let text = text.replace('@', r#"{"command": "node"}"#);
            assert!(matches!(parsed(&text), Ok(Entry::Child(_))), "{text}");
        }
    }

    #[test]
    fn each_spelling_of_a_command_is_read() {
        let expected = Ok(Entry::Child(ChildEntry {
            command: "node".into(),
            args: vec!["80".into()],
            env: vec![("A".into(), "1".into()), ("B".into(), "true".into())],
            ..ChildEntry::default()
        }));
        for entry in [
            r#"{"command": "node", @, "autoApprove": []}"#,
            r#"{"type": "stdio", "command": "node", @, "url": "ignored"}"#,
            r#"{"command": {"path": "node", @}}"#,
            r#"{"transport": {"type": "stdio", "command": "node", @}}"#,
        ] {
            let rest = r#""args": [80], "env": {"A": 1.0, "B": true, "C": null}"#;
            assert_eq!(with_entry(&entry.replace('@', rest)), expected, "{entry}");
        }
    }

    #[test]
    fn each_spelling_of_an_address_is_read() {
        let expected = Ok(Entry::Http(HttpEntry {
            url: "u".into(),
            headers: Vec::new(),
        }));
        for entry in [
            r#"{"url": "u", "command": ""}"#,
            r#"{"serverUrl": "u"}"#,
            r#"{"httpUrl": "u", "url": "legacy"}"#,
            r#"{"type": "streamableHttp", "url": "u"}"#,
            r#"{"type": "streamable-http", "url": "u"}"#,
        ] {
            assert_eq!(with_entry(entry), expected, "{entry}");
        }
    }

    #[test]
    fn a_bad_entry_is_explained_and_not_quoted() {
        for (entry, message) in [
            (r#"{"type": "sse", "url": "hush"}"#, "legacy HTTP+SSE"),
            (r#"{"type": "hush", "url": "u"}"#, "`type` is not supported"),
            (r#"{"command": "hush", "url": "u"}"#, "both"),
            (r#"{"type": "http", "command": "hush"}"#, "does not say"),
            (r#""hush""#, "does not say"),
            (r#"{"command": ["hush"]}"#, "`command` is not text"),
            (r#"{"command": {"args": ["hush"]}}"#, "no `path`"),
            (r#"{"command": "c", "args": "hush"}"#, "not a list"),
            (r#"{"command": "c", "args": [["hush"]]}"#, "`args[0]`"),
            (r#"{"command": "c", "env": ["hush"]}"#, "not an object"),
            (r#"{"command": "c", "env": {"A": ["hush"]}}"#, "`env.A`"),
            (r#"{"url": "u", "headers": {"A: hush": 1}}"#, "a name in"),
            ("{\n\"url\": hush}", "line 2, column 8"),
            (&"[".repeat(100_000), "nesting depth"),
        ] {
            let complaint = with_entry(entry).unwrap_err().to_string();
            assert!(complaint.contains(message), "{complaint}");
            assert!(!complaint.contains("hush"), "{complaint}");
        }
        for empty in ["", "[]", r#"{"mcpServers": []}"#] {
            assert_eq!(parsed(empty).unwrap_err().message, "it lists no servers");
        }
    }
}
