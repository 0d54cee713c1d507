//! Markdown as the server's editor would store it, and back.

use std::collections::{HashMap, HashSet};

use htmd::{
    HtmlToMarkdown,
    options::{BrStyle, BulletListMarker, NestingDepthLimit, Options as MarkdownStyle},
};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use quick_xml::escape::partial_escape;

use super::DocumentKind;
use crate::{diagnostic::Complaint, record::RichText};

/// The editor's inline markup, in the order in which it nests them, outermost first.
const MARKS: &[&str] = &[
    "a", "span", "strong", "b", "code", "em", "i", "s", "u", "mark",
];
const BLOCKS: &[&str] = &[
    "p",
    "ul",
    "ol",
    "blockquote",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
];
/// Far beyond any list of lists, and low enough for the stack.
const DEEPEST: usize = 100;
/// In bytes, far above what the server takes. A tag is written again wherever its mark reopens.
const LONGEST_HTML: usize = 4 << 20;
/// With more, HTML stays HTML. Parsing nested tags takes time by the square of their number.
const MOST_TAGS_TO_CONVERT: usize = 4000;

/// Text that starts with one of the editor's block tags is exact HTML. Any other is Markdown.
pub(crate) fn to_html(written: &str, document: DocumentKind) -> Result<String, Complaint> {
    if opened_tag(written).is_some_and(|name| BLOCKS.contains(&name.as_str())) {
        return Ok(written.to_owned());
    }
    let mut page = Page {
        document,
        html: String::new(),
        in_text: false,
        wanted: Vec::new(),
        open: Vec::new(),
        linked: HashSet::new(),
    };
    let mut parser = Parser::new_ext(written, Options::ENABLE_STRIKETHROUGH).into_offset_iter();
    let closings = last_closing_tags(written);
    let mut previous = None;
    for (event, place) in &mut parser {
        let source = &written[place.clone()];
        check_is_no_figure(&event, &written[..place.start], source)?;
        let is_closed = |name: &str| closings.get(name).is_some_and(|last| *last > place.start);
        let event = as_meant(event, source, is_closed);
        page.add(&event, previous.as_ref())?;
        previous = Some(event);
        if page.html.len() > LONGEST_HTML {
            let message = "as HTML this is more than the server takes";
            return Err(Complaint::new(message, "shorten it"));
        }
    }
    // A line such as `[Team]: backend` defines a link, and would vanish.
    for (label, definition) in parser.reference_definitions().iter() {
        if !page.linked.contains(&*definition.dest) {
            return Err(Complaint::new(
                format!(
                    "Markdown reads `[{label}]:` as the definition of a link, and would drop that line"
                ),
                "write `\\[` for the bracket",
            ));
        }
    }
    // The editor keeps an empty paragraph after a closing list or heading, for the cursor.
    if !page.html.is_empty() && !page.html.ends_with("</p>") {
        page.html += "<p></p>";
    }
    Ok(page.html)
}

/// Where each closing tag, as it is spelt, stands last.
fn last_closing_tags(written: &str) -> HashMap<&str, usize> {
    let mut places = HashMap::new();
    for (place, _) in written.match_indices("</") {
        places.insert(tag_name(&written[place + 2..]), place);
    }
    places
}

fn tag_name(rest: &str) -> &str {
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric());
    &rest[..end.unwrap_or(rest.len())]
}

/// Gives back as text what Markdown takes for markup and nobody means so: `~5~10`, and the `<U>` of `Vec<U>`.
fn as_meant<'a>(event: Event<'a>, source: &str, is_closed: impl Fn(&str) -> bool) -> Event<'a> {
    match event {
        Event::Start(Tag::Strikethrough) | Event::End(TagEnd::Strikethrough)
            if !source.starts_with("~~") =>
        {
            Event::Text("~".into())
        }
        Event::InlineHtml(html) => {
            let name = tag_name(&html[1..]);
            if MARKS.contains(&name.to_ascii_lowercase().as_str()) && !is_closed(name) {
                Event::Text(html)
            } else {
                Event::InlineHtml(html)
            }
        }
        other => other,
    }
}

/// Refuses figures that Markdown would take for markup, and so drop a sign or a year from.
fn check_is_no_figure(event: &Event, before: &str, source: &str) -> Result<(), Complaint> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (reading, cure) = match event {
        Event::Start(Tag::BlockQuote(_))
            if source.trim_start_matches(['>', '=']).starts_with(is_digit) =>
        {
            (
                "`>` before a figure as the start of a quotation",
                "write `\\>` for the sign, or put a space after it for a quotation",
            )
        }
        Event::Start(Tag::Emphasis)
            if before.ends_with(is_digit) && source[1..].starts_with(is_digit) =>
        {
            (
                "`*` between figures as emphasis",
                "write `\\*` for the sign",
            )
        }
        Event::Start(Tag::List(Some(1000..))) => (
            "a year at the start of a line as a list's first number",
            "put a backslash after the year, as in `2019\\.`",
        ),
        _ => return Ok(()),
    };
    Err(Complaint::new(format!("Markdown reads {reading}"), cure))
}

/// Markdown that [`to_html`] turns into exactly this HTML, if there is any.
pub(crate) fn to_markdown(html: &str, document: DocumentKind) -> Option<String> {
    if html.matches('<').count() > MOST_TAGS_TO_CONVERT {
        return None;
    }
    let style = MarkdownStyle {
        bullet_list_marker: BulletListMarker::Dash,
        br_style: BrStyle::Backslash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        nesting_depth_limit: NestingDepthLimit::Error(DEEPEST),
        ..MarkdownStyle::default()
    };
    let markdown = HtmlToMarkdown::builder()
        .options(style)
        .build()
        .convert(html)
        .ok()?;
    let markdown = markdown.trim();
    let stored = to_html(markdown, document).ok()?;
    // A letter is respelt by the server anyway.
    let is_same = stored == html
        || (document == DocumentKind::Letter && RichText::new(stored) == RichText::new(html));
    is_same.then(|| markdown.to_owned())
}

/// Plain text as paragraphs: a blank line starts one, and other line breaks are spaces.
pub(crate) fn paragraphs(plain: &str) -> String {
    let mut html = String::with_capacity(plain.len() + 8);
    let mut in_paragraph = false;
    // The last, empty line closes the last paragraph.
    for line in plain.lines().chain([""]) {
        if line.trim().is_empty() && in_paragraph {
            html += "</p>";
            in_paragraph = false;
        }
        for word in line.split_whitespace() {
            html += if in_paragraph { " " } else { "<p>" };
            html += &partial_escape(word);
            in_paragraph = true;
        }
    }
    html
}

/// The name of the tag that `html` starts with, as in `<u>` or `<a href="…">`.
fn opened_tag(html: &str) -> Option<String> {
    let (name, _) = html.strip_prefix('<')?.split_once(['>', ' ', '/', '\n'])?;
    Some(name.to_ascii_lowercase())
}

#[derive(Clone, PartialEq)]
struct Mark {
    /// Its place in [`MARKS`].
    rank: usize,
    opening: String,
}

struct Page {
    document: DocumentKind,
    html: String,
    /// Whether a paragraph or a heading is open.
    in_text: bool,
    /// The marks that the next text has, by rank.
    wanted: Vec<Mark>,
    /// The marks that are open in `html`.
    open: Vec<Mark>,
    /// The address of each link so far.
    linked: HashSet<String>,
}

impl Page {
    fn add(&mut self, event: &Event, previous: Option<&Event>) -> Result<(), Complaint> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn html(markdown: &str) -> String {
        to_html(markdown, DocumentKind::Resume).unwrap()
    }

    #[test]
    fn markdown_is_stored_as_the_editor_stores_it() {
        for (markdown, stored) in [
            ("", ""),
            (
                "One\nline.\n\nR&D\\\nnext",
                "<p>One line.</p><p>R&amp;D<br>next</p>",
            ),
            (
                "Led **it**.\n- a\n- b",
                "<p>Led <strong>it</strong>.</p><ul><li><p>a</p></li><li><p>b</p></li></ul><p></p>",
            ),
            (
                "3. a\n\n   - b",
                "<ol start=\"3\"><li><p>a</p><ul><li><p>b</p></li></ul></li></ol><p></p>",
            ),
            (
                "## Aims\n> ***far***",
                "<h2>Aims</h2><blockquote><p><strong><em>far</em></strong></p></blockquote><p></p>",
            ),
            (
                "<u>Java</u>: List<String>",
                "<p><u>Java</u>: List&lt;String&gt;</p>",
            ),
            (
                "[a](https://example.test/?b&c)",
                "<p><a target=\"_blank\" rel=\"noopener noreferrer nofollow\" href=\"https://example.test/?b&amp;c\">a</a></p>",
            ),
            ("**a `b`**", "<p><strong>a </strong><code>b</code></p>"),
            ("~5~10 ~~x~~", "<p>~5~10 <s>x</s></p>"),
            (
                "a ~b~ Vec<U>, <a> and <u>c</u>",
                "<p>a ~b~ Vec&lt;U&gt;, &lt;a&gt; and <u>c</u></p>",
            ),
            ("<p>*Exact* & raw", "<p>*Exact* & raw"),
        ] {
            assert_eq!(html(markdown), stored, "{markdown}");
        }
    }

    #[test]
    fn what_the_editor_lacks_is_refused() {
        for (markdown, cause) in [
            ("a\n\n    b", "code block"),
            ("![a](b)", "image"),
            ("- >99% uptime", "quotation"),
            ("a 5*3*2 grid", "emphasis"),
            ("2019. Joined", "year"),
            (
                &format!(
                    "x <span title='{}'>{}</span>",
                    "y".repeat(100_000),
                    "[a](b) c ".repeat(100)
                ),
                "more than",
            ),
            ("[Team]: backend", "definition"),
            ("a\n\n<div>b</div>", "block of HTML"),
        ] {
            assert!(
                to_html(markdown, DocumentKind::Resume)
                    .unwrap_err()
                    .message
                    .contains(cause),
                "{markdown}"
            );
        }
    }

    #[test]
    fn html_becomes_markdown_only_if_nothing_is_lost() {
        let list = html("Led **it**.\n\n- a\n- 2 * 3");
        assert_eq!(
            html(&to_markdown(&list, DocumentKind::Resume).unwrap()),
            list
        );
        for exact in [
            "<p><u>a</u></p>",
            "<ul><li>a</li></ul>",
            "no tags",
            "<p>a & b</p>",
        ] {
            assert_eq!(to_markdown(exact, DocumentKind::Resume), None, "{exact}");
        }
    }

    #[test]
    fn every_character_of_plain_text_is_read_back() {
        let printable = ('\0'..=char::MAX).filter(|c| !c.is_control() && !c.is_whitespace());
        let text: String = printable.collect();
        assert!(RichText::new(paragraphs(&text)).text() == text);
    }

    #[test]
    fn plain_text_has_only_paragraphs() {
        assert_eq!(
            paragraphs("- *a*\n  <b>\n \n\nc\u{A0}d"),
            "<p>- *a* &lt;b&gt;</p><p>c d</p>"
        );
    }
}
