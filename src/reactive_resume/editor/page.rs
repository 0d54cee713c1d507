//! Writes Markdown's events as the editor's HTML.

use std::collections::HashSet;

use pulldown_cmark::{Event, Tag, TagEnd};
use quick_xml::escape::partial_escape;

use super::opened_tag;
use crate::{diagnostic::Complaint, reactive_resume::DocumentKind};

/// The editor's inline markup, in the order in which it nests them, outermost first.
pub(super) const MARKS: &[&str] = &[
    "a", "span", "strong", "b", "code", "em", "i", "s", "u", "mark",
];

#[derive(Clone, PartialEq)]
struct Mark {
    /// Its place in [`MARKS`].
    rank: usize,
    opening: String,
}

pub(super) struct Page {
    document: DocumentKind,
    pub html: String,
    /// Whether a paragraph or a heading is open.
    in_text: bool,
    /// The marks that the next text has, by rank.
    wanted: Vec<Mark>,
    /// The marks that are open in `html`.
    open: Vec<Mark>,
    /// The address of each link so far.
    pub linked: HashSet<String>,
}

impl Page {
    pub fn new(document: DocumentKind) -> Self {
        Self {
            document,
            html: String::new(),
            in_text: false,
            wanted: Vec::new(),
            open: Vec::new(),
            linked: HashSet::new(),
        }
    }

    pub fn add(&mut self, event: &Event, previous: Option<&Event>) -> Result<(), Complaint> {
        // The editor starts every list item with a paragraph.
        if previous == Some(&Event::Start(Tag::Item)) {
            self.start_text();
        }
        match event {
            Event::Start(tag) => self.start(tag)?,
            Event::End(tag) => self.end(*tag),
            Event::Text(text) => self.text(text),
            Event::SoftBreak => self.text(" "),
            Event::HardBreak => self.inline("<br>"),
            Event::Rule => self.block("<hr>"),
            Event::Code(code) => {
                self.mark("code", "<code>");
                self.text(code);
                self.unmark("code");
            }
            Event::InlineHtml(html) => self.inline_html(html),
            // The others come only from extensions that are off, or inside what `start` refuses.
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, tag: &Tag) -> Result<(), Complaint> {
        match tag {
            Tag::Paragraph => self.start_text(),
            Tag::Heading { level, .. } => {
                self.block(&format!("<{level}>"));
                self.in_text = true;
            }
            Tag::BlockQuote(_) => self.block("<blockquote>"),
            Tag::List(None) => self.block("<ul>"),
            Tag::List(Some(1)) => self.block("<ol>"),
            Tag::List(Some(first)) => self.block(&format!("<ol start=\"{first}\">")),
            Tag::Item => self.block("<li>"),
            Tag::Strong => self.mark("strong", "<strong>"),
            Tag::Emphasis => self.mark("em", "<em>"),
            Tag::Strikethrough => self.mark("s", "<s>"),
            Tag::Link {
                link_type,
                dest_url,
                title,
                ..
            } => {
                self.linked.insert(dest_url.to_string());
                let scheme = if *link_type == pulldown_cmark::LinkType::Email {
                    "mailto:"
                } else {
                    ""
                };
                self.mark(
                    "a",
                    &link(&format!("{scheme}{dest_url}"), title, self.document),
                );
            }
            Tag::CodeBlock(_) => {
                return Err(Complaint::new(
                    "Markdown reads part of this as a code block, which the server's editor does not have",
                    "remove the ``` fence, or indent the line by fewer than four spaces",
                ));
            }
            Tag::Image { .. } => {
                return Err(Complaint::new(
                    "Markdown reads part of this as an image, which the server's editor does not have",
                    "remove the `!` to make it a link, or write `\\!`",
                ));
            }
            _ => {
                return Err(Complaint::new(
                    "Markdown reads a line that starts with a tag as a block of HTML",
                    "write all of it as HTML, starting with `<p>`; or write `\\<` for the sign itself",
                ));
            }
        }
        Ok(())
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(level) => self.end_text(&format!("</{level}>")),
            TagEnd::BlockQuote(_) => self.block("</blockquote>"),
            TagEnd::List(is_ordered) => self.block(if is_ordered { "</ol>" } else { "</ul>" }),
            TagEnd::Item => self.block("</li>"),
            TagEnd::Strong => self.unmark("strong"),
            TagEnd::Emphasis => self.unmark("em"),
            TagEnd::Strikethrough => self.unmark("s"),
            TagEnd::Link => self.unmark("a"),
            _ => self.end_text("</p>"),
        }
    }

    /// The editor's own tags mean what they say. Any other, as in `List<String>`, is text.
    fn inline_html(&mut self, html: &str) {
        let is_closing = html.starts_with("</");
        let name = opened_tag(&html.replacen("</", "<", 1)).unwrap_or_default();
        match name.as_str() {
            "br" => self.inline("<br>"),
            name if !MARKS.contains(&name) => self.text(html),
            name if is_closing => self.unmark(name),
            name => self.mark(name, html),
        }
    }

    fn start_text(&mut self) {
        if !self.in_text {
            self.html += "<p>";
            self.in_text = true;
        }
    }

    fn end_text(&mut self, closing: &str) {
        if self.in_text {
            self.wanted.clear();
            self.sync_marks();
            self.html += closing;
            self.in_text = false;
        }
    }

    fn block(&mut self, tag: &str) {
        self.end_text("</p>");
        self.html += tag;
    }

    fn text(&mut self, text: &str) {
        self.inline(&partial_escape(text).replace('\u{A0}', "&nbsp;"));
    }

    fn inline(&mut self, html: &str) {
        self.start_text();
        self.sync_marks();
        self.html += html;
    }

    fn mark(&mut self, name: &str, opening: &str) {
        self.unmark(name);
        let rank = MARKS
            .iter()
            .position(|known| *known == name)
            .unwrap_or_default();
        let place = self.wanted.partition_point(|mark| mark.rank < rank);
        self.wanted.insert(
            place,
            Mark {
                rank,
                opening: opening.into(),
            },
        );
    }

    fn unmark(&mut self, name: &str) {
        self.wanted.retain(|mark| MARKS[mark.rank] != name);
    }

    /// Closes and opens tags until those that are open are those that are wanted.
    fn sync_marks(&mut self) {
        // The editor lets code have no other mark.
        let code = self.wanted.iter().find(|mark| MARKS[mark.rank] == "code");
        let wanted = code.map_or(&self.wanted[..], std::slice::from_ref);
        let kept = self
            .open
            .iter()
            .zip(wanted)
            .take_while(|(open, wanted)| open == wanted)
            .count();
        for mark in self.open.drain(kept..).rev() {
            self.html += &format!("</{}>", MARKS[mark.rank]);
        }
        for mark in &wanted[kept..] {
            self.html += &mark.opening;
            self.open.push(mark.clone());
        }
    }
}

fn link(address: &str, title: &str, document: DocumentKind) -> String {
    let mut tag = String::from("<a");
    // The server strips these two from a letter.
    if document == DocumentKind::Resume {
        tag += r#" target="_blank" rel="noopener noreferrer nofollow""#;
    }
    tag += &format!(" href=\"{}\"", attribute(address));
    if !title.is_empty() {
        tag += &format!(" title=\"{}\"", attribute(title));
    }
    tag + ">"
}

fn attribute(value: &str) -> String {
    partial_escape(value).replace('"', "&quot;")
}
