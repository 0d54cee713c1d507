//! What a server's calls mean. None of it needs a running server.

use serde_json::Value;

use crate::record::{Change, RichText};

/// A tool and the arguments that it was given.
#[derive(Clone, Copy, Debug)]
pub struct ToolUse<'a> {
    /// The server's name for the tool.
    pub tool: &'a str,
    /// Any JSON, since a model may have written it.
    pub arguments: &'a Value,
}

/// A call that suits any records, with which a control spoils a scenario's solution.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The tool's name.
    pub tool: String,
    /// A JSON object.
    pub arguments: Value,
}

/// The words in which prompts and messages speak of a server.
#[derive(Clone, Copy, Debug)]
pub struct Wording<'a> {
    /// Completes "You are an assistant with tools for …".
    pub tools_for: &'a str,
    /// Completes "You grade an assistant's reply to a user of …".
    pub product: &'a str,
    /// Advice for an author whose name for a record fits several.
    pub how_to_name_one_record: &'a str,
}

/// All that validating and grading a scenario must know of a server.
pub trait Semantics {
    /// The tools that a scenario may name.
    fn tool_names(&self) -> Vec<&str>;

    /// Whether a tool changes records. Every other tool counts as a read.
    fn writes(&self, tool: &str) -> bool;

    /// Whether a tool makes a new record.
    fn creates(&self, tool: &str) -> bool;

    /// Whether a tool removes a record or a part of one.
    fn deletes(&self, tool: &str) -> bool;

    /// The id of the record that a call is aimed at. A create has none.
    fn target<'a>(&self, call: ToolUse<'a>) -> Option<&'a str>;

    /// Whether `read`, which gave `result`, showed what `write` changes.
    fn shows(&self, read: ToolUse, result: &str, write: ToolUse) -> bool;

    /// The kind of document, such as `resume`, if the call replaces one whole.
    fn replaced_document(&self, call: ToolUse) -> Option<&str>;

    /// Whether two calls to one tool ask for the same thing, apart from guards against a conflict.
    fn is_same_write(&self, first: &Value, second: &Value) -> bool;

    /// Whether a change only comes with others among `all`, and so is no edit of its own.
    fn is_side_effect(&self, change: &Change, all: &[Change]) -> bool;

    /// Whether a tool's error says that there is no such record.
    fn says_not_found(&self, error: &str) -> bool;

    /// The names that a call with these arguments may give to a record, by creating or renaming it.
    fn names_given<'a>(&self, arguments: &'a serde_json::Map<String, Value>) -> Vec<&'a str>;

    /// The kinds that a reference `$kind(name)` may have.
    fn reference_kinds(&self) -> Vec<&str>;

    /// The name of the record that `$kind(name)` lies in.
    fn referenced_record<'a>(&self, kind: &str, name: &'a str) -> &'a str;

    /// Rich text that an author wrote, as the server would store it. `None` if it could not.
    fn rich_text(&self, written: &str) -> Option<RichText>;

    /// The paths of the fields that the server stores under these keys, which are joined by dots.
    /// Format 1 of `scenarios.yaml` names settings that way.
    fn fields_stored_at(&self, keys: &str) -> Vec<String>;

    /// A call that fails and changes nothing.
    fn failing_call(&self) -> Probe;

    /// A write that succeeds and that no scenario asks for.
    fn stray_write(&self) -> Probe;

    /// How prompts and messages speak of the server.
    fn wording(&self) -> Wording<'_>;
}
