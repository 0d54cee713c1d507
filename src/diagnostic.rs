//! Problems in files that people write: a place, what is wrong there, and the cure.

use std::{fmt, ops::Range};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

/// What is wrong and how to mend it, before it is tied to a place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}; {help}")]
pub struct Complaint {
    /// What is wrong.
    pub message: String,
    /// The cure.
    pub help: String,
}

impl Complaint {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }

    /// `word` is not one of `known`: offers the nearest, or else the choices.
    pub(crate) fn unknown<'a>(
        what: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let help = match nearest(word, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => "there are none to choose from; add it first".into(),
            None => format!("use one of: {}", listed(known, 30)),
        };
        Self::new(format!("unknown {what} `{word}`"), help)
    }
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::jaro_winkler(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness >= 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, candidate)| candidate)
}

/// Joins the first `most` items with commas, and counts the rest.
pub(crate) fn listed<T: fmt::Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

/// `1 resume`, `2 resumes`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` characters, with a mark if there were more.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A file's name, as messages show it, and its text.
#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path to show.
    pub name: String,
    /// The whole text.
    pub text: String,
}

/// A complaint at a place in a file.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnostic {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// The text around the place.
    pub snippet: String,
    /// What is wrong and how to mend it.
    #[serde(flatten)]
    pub complaint: Complaint,
    #[serde(skip)]
    underlined: Range<usize>,
}

impl SourceFile {
    /// Ties complaints at byte ranges to their lines, in the file's order.
    pub(crate) fn locate(&self, mut complaints: Vec<(Range<usize>, Complaint)>) -> Vec<Diagnostic> {
        // A minified file is one huge line, and each diagnostic must not copy it.
        const CONTEXT: usize = 240;
        complaints.sort_by_key(|(span, _)| span.start);
        let text = self.text.as_str();
        let (mut line, mut column, mut line_start, mut scanned) = (1, 1, 0, 0);
        let locate_one = |(span, complaint): (Range<usize>, Complaint)| {
            let start = text.floor_char_boundary(span.start.min(text.trim_end().len()));
            for (offset, character) in text[scanned..start].char_indices() {
                column += 1;
                if character == '\n' {
                    (line, column, line_start) = (line + 1, 1, scanned + offset + 1);
                }
            }
            scanned = start;
            let from = text.floor_char_boundary(line_start.max(start.saturating_sub(CONTEXT)));
            let ahead = &text[start..text.floor_char_boundary(start + CONTEXT)];
            let to = start + ahead.find(['\r', '\n']).unwrap_or(ahead.len());
            let end = text.floor_char_boundary(span.end.clamp(start, to));
            Diagnostic {
                file: self.name.clone(),
                line,
                column,
                snippet: text[from..to].to_owned(),
                complaint,
                underlined: start - from..end - from,
            }
        };
        complaints.into_iter().map(locate_one).collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let snippet = Snippet::source(&self.snippet)
            .path(&self.file)
            .line_start(self.line)
            .annotation(AnnotationKind::Primary.span(self.underlined.clone()));
        let group = Level::ERROR
            .primary_title(shortened(&self.complaint.message, 600))
            .element(snippet)
            .element(Level::HELP.message(&self.complaint.help));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// Every problem found in one reading.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{}", self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n"))]
pub struct Diagnostics(pub Vec<Diagnostic>);

/// One line for each of the first items, and one that counts the rest.
pub(crate) fn bullets(items: &[String]) -> String {
    const MOST: usize = 20;
    let mut text = String::new();
    for item in items.iter().take(MOST) {
        text += &format!("  - {item}\n");
    }
    if items.len() > MOST {
        text += &format!("  … and {} more\n", items.len() - MOST);
    }
    text
}
