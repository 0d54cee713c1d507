//! Markdown as the server's editor would store it, and back.

mod page;
mod plain_signs;

use htmd::{
    HtmlToMarkdown,
    options::{BrStyle, BulletListMarker, NestingDepthLimit, Options as MarkdownStyle},
};
use pulldown_cmark::{Options, Parser};
use quick_xml::escape::partial_escape;

use self::{
    page::Page,
    plain_signs::{as_meant, check_is_no_figure, last_closing_tags},
};
use super::DocumentKind;
use crate::{diagnostic::Complaint, record::RichText};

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
    let mut page = Page::new(document);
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
