//! Writes a suite's files as YAML.

use serde::{Serialize, Serializer};

use crate::diagnostic::SourceFile;

/// A new file of a suite, which starts with the line that gives editors its schema, and a comment.
pub(crate) fn write(stem: &str, comment: &str, value: &impl Serialize) -> SourceFile {
    let mut text = format!("# yaml-language-server: $schema=schema/{stem}.json\n# {comment}\n");
    serde_saphyr::to_fmt_writer(&mut text, value).expect("a fixture is plain data");
    SourceFile {
        name: format!("fixture/{stem}.yaml"),
        text,
    }
}

/// Writes `[a, b]` on one line.
pub(crate) fn inline_list<T: Serialize, S: Serializer>(
    items: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde_saphyr::FlowSeq(items).serialize(serializer)
}

/// Writes `{ key: value }` on one line.
pub(crate) fn inline_map<T: Serialize, S: Serializer>(
    value: &T,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde_saphyr::FlowMap(value).serialize(serializer)
}

/// Writes a list with one `{ key: value }` item to a line.
pub(crate) fn inline_items<T: Serialize, S: Serializer>(
    items: &[T],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(items.iter().map(serde_saphyr::FlowMap))
}
