//! HTML as a server stores it, with the text that a reader sees in it.

use std::{collections::BTreeMap, ops::Range, sync::OnceLock};

use html5gum::{DefaultEmitter, Tokenizer};
use serde::{Deserialize, Serialize};

/// Tags that start and end a paragraph of the text.
const BLOCKS: &[&str] = &[
    "p",
    "div",
    "li",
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
    "pre",
    "table",
    "tr",
    "td",
    "th",
    "dl",
    "dt",
    "dd",
    "section",
];

/// Text with markup. Two are equal if only their spelling differs, as with `<br>` and `<br />`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RichText {
    html: Box<str>,
    /// Most texts are only ever compared, so this is worked out on first use.
    #[serde(skip)]
    text: OnceLock<Box<str>>,
}

/// Markup that a reader sees, such as bold type, a list item or a link.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    /// One name for each effect: `b` is `strong`.
    pub tag: String,
    /// Those that change how it looks or where it leads.
    pub attributes: Attributes,
    /// The part of [`RichText::text`] that it covers.
    pub span: Range<usize>,
}

type Attributes = BTreeMap<String, String>;

#[derive(Debug, PartialEq)]
enum Token {
    Open(String, Attributes),
    Close(String),
    Text(String),
    Comment(String),
}

impl RichText {
    /// Takes any text as HTML.
    pub fn new(html: impl Into<Box<str>>) -> Self {
        Self {
            html: html.into(),
            text: OnceLock::new(),
        }
    }

    /// Exactly as it is stored.
    pub fn html(&self) -> &str {
        &self.html
    }

    /// What it says: single spaces, a line break for `<br>`, and a blank line between paragraphs and list items.
    pub fn text(&self) -> &str {
        self.text
            .get_or_init(|| Reading::of(&self.html).text.into())
    }

    /// Every character between its tags, with escapes undone and nothing tidied.
    pub(crate) fn characters(&self) -> String {
        let mut characters = String::new();
        for token in tokens(&self.html) {
            if let Token::Text(text) = token {
                characters += &text;
            }
        }
        characters
    }

    /// Its markup other than paragraphs and line breaks, which the text shows already. It is the
    /// same however the tags nest, and whether or not a run of bold words is split.
    pub(crate) fn marks(&self) -> Vec<Mark> {
        let Reading {
            text, mut marks, ..
        } = Reading::of(&self.html);
        marks.sort_by(|a, b| (&a.tag, a.span.start).cmp(&(&b.tag, b.span.start)));
        let mut joined: Vec<Mark> = Vec::new();
        for mark in marks {
            match joined.last_mut() {
                Some(last) if last.runs_on_as(&mark, &text) => {
                    last.span.end = last.span.end.max(mark.span.end);
                }
                _ => joined.push(mark),
            }
        }
        joined
    }
}

impl Mark {
    fn runs_on_as(&self, next: &Mark, text: &str) -> bool {
        let between = text.get(self.span.end..next.span.start).unwrap_or_default();
        self.tag == next.tag
            && self.attributes == next.attributes
            && !BLOCKS.contains(&self.tag.as_str())
            && self.tag != "img"
            && between.trim_start().is_empty()
    }
}

impl PartialEq for RichText {
    fn eq(&self, other: &Self) -> bool {
        self.html == other.html || tokens(&self.html) == tokens(&other.html)
    }
}

impl Eq for RichText {}

fn tokens(html: &str) -> Vec<Token> {
    let mut emitter = DefaultEmitter::default();
    // So that the inside of a script is not taken for tags.
    emitter.naively_switch_states(true);
    let mut tokens = Vec::new();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match (token, tokens.last_mut()) {
            (html5gum::Token::StartTag(tag), _) => {
                let mut attributes = Attributes::new();
                for (name, value) in &tag.attributes {
                    let name = string(name);
                    let value = if name == "style" {
                        tidy_style(&string(value))
                    } else {
                        string(value)
                    };
                    attributes.insert(name, value);
                }
                tokens.push(Token::Open(string(&tag.name), attributes));
            }
            (html5gum::Token::EndTag(tag), _) => tokens.push(Token::Close(string(&tag.name))),
            (html5gum::Token::String(more), Some(Token::Text(text))) => {
                text.push_str(&string(&more))
            }
            (html5gum::Token::String(text), _) => tokens.push(Token::Text(string(&text))),
            (html5gum::Token::Comment(text), _) => tokens.push(Token::Comment(string(&text))),
            // A reader sees nothing of a tag that never ends, but it is stored all the same.
            (html5gum::Token::Error(error), _) if *error == html5gum::Error::EofInTag => {
                let start = html.rfind('<').unwrap_or_default();
                tokens.push(Token::Comment(html[start..].into()));
            }
            _ => {}
        }
    }
    tokens
}

fn string(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Sanitisers respace `color: red;` as `color:red`.
fn tidy_style(style: &str) -> String {
    let mut declarations = Vec::new();
    for declaration in style.split(';').filter(|part| !part.trim().is_empty()) {
        declarations.push(
            declaration
                .split(':')
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(":"),
        );
    }
    declarations.join(";")
}

/// One pass over HTML, as a reader sees it.
#[derive(Default)]
struct Reading {
    text: String,
    marks: Vec<Mark>,
    /// The positions in `marks` of those not yet closed, by tag.
    open: BTreeMap<String, Vec<usize>>,
    /// What goes before the next word, if one comes.
    gap: &'static str,
}

impl Reading {
    fn of(html: &str) -> Self {
        let mut reading = Self::default();
        let mut is_code = false;
        for token in tokens(html) {
            match token {
                Token::Open(tag, attributes) => {
                    is_code = tag == "script" || tag == "style";
                    reading.open_tag(&tag, attributes);
                }
                Token::Close(tag) => {
                    is_code = false;
                    reading.close_tag(&tag);
                }
                Token::Text(text) if !is_code => reading.add_text(&text),
                Token::Text(_) | Token::Comment(_) => {}
            }
        }
        for position in reading.open.values().flatten() {
            reading.marks[*position].span.end = reading.text.len();
        }
        for mark in &mut reading.marks {
            // A mark opens before the gap that precedes its first word is written.
            let covered = &reading.text[mark.span.clone()];
            mark.span.start += covered.len() - covered.trim_start().len();
        }
        reading
    }

    fn open_tag(&mut self, tag: &str, mut attributes: Attributes) {
        if tag == "br" {
            return self.widen_gap(if self.gap == "\n" { "\n\n" } else { "\n" });
        }
        if BLOCKS.contains(&tag) {
            self.widen_gap("\n\n");
        }
        attributes.retain(|name, _| ["href", "src", "start", "style"].contains(&name.as_str()));
        if tag == "p" && attributes.is_empty() {
            return;
        }
        let tag = usual_name(tag).to_owned();
        if !matches!(tag.as_str(), "hr" | "img") {
            self.open
                .entry(tag.clone())
                .or_default()
                .push(self.marks.len());
        }
        self.marks.push(Mark {
            tag,
            attributes,
            span: self.text.len()..self.text.len(),
        });
    }

    fn close_tag(&mut self, tag: &str) {
        if BLOCKS.contains(&tag) {
            self.widen_gap("\n\n");
        }
        if let Some(position) = self.open.get_mut(usual_name(tag)).and_then(Vec::pop) {
            self.marks[position].span.end = self.text.len();
        }
    }

    fn add_text(&mut self, text: &str) {
        for character in text.chars() {
            if character.is_whitespace() {
                self.widen_gap(" ");
                continue;
            }
            if !self.text.is_empty() {
                self.text.push_str(self.gap);
            }
            self.gap = "";
            self.text.push(character);
        }
    }

    fn widen_gap(&mut self, gap: &'static str) {
        let width = |gap| {
            ["", " ", "\n", "\n\n"]
                .iter()
                .position(|known| *known == gap)
        };
        if width(gap) > width(self.gap) {
            self.gap = gap;
        }
    }
}

fn usual_name(tag: &str) -> &str {
    match tag {
        "b" => "strong",
        "i" => "em",
        "strike" | "del" => "s",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::RichText;

    #[test]
    fn the_text_is_what_a_reader_sees() {
        for (html, text) in [
            ("<p>R&amp;D <b>lead</b>er</p><p></p>", "R&D leader"),
            (
                "<p>Led:</p><ul><li><p>one</p></li><li>two</li></ul>",
                "Led:\n\none\n\ntwo",
            ),
            ("a<br>b<br /><br />c&nbsp;\n d", "a\nb\n\nc d"),
            (
                "<p>routes\u{200b} and e\u{301}</p>",
                "routes\u{200b} and e\u{301}",
            ),
            ("1 < 2 & <script>a<b</script><!-- no -->3", "1 < 2 & 3"),
        ] {
            assert_eq!(RichText::new(html).text(), text, "{html}");
        }
    }

    #[test]
    fn only_spelling_may_differ_between_equals() {
        let stored = RichText::new("<p style='color: red;'>a&nbsp;&quot;<br></p>");
        assert_eq!(
            stored,
            RichText::new("<P style=\"color:red\">a\u{a0}\"<br /></P>")
        );
        for other in [
            "<p>a&nbsp;\"<br></p>",
            "<p style='color:red'>a \"<br></p>",
            "<p style='color:red'>a&nbsp;\"</p>",
            "<p style='color:red'>a&nbsp;\"<br></p><b class",
        ] {
            assert_ne!(stored, RichText::new(other), "{other}");
        }
    }

    #[test]
    fn a_mark_knows_the_words_that_it_covers() {
        let rich = RichText::new("<p>Led the <b>routing team</b>.</p><ul><li><p>Hired</p></li>");
        let marks: Vec<_> = rich
            .marks()
            .into_iter()
            .map(|mark| format!("{} {}", mark.tag, &rich.text()[mark.span]))
            .collect();
        assert_eq!(marks, ["li Hired", "strong routing team", "ul Hired"]);
    }

    #[test]
    fn marks_do_not_depend_on_how_tags_nest_or_split() {
        let marks = |html| RichText::new(html).marks();
        assert_eq!(
            marks("<b><i>a b</i></b>"),
            marks("<i><b>a</b> <b>b</b></i>")
        );
        assert_ne!(marks("<b>a b c</b>"), marks("<b>a</b> b <b>c</b>"));
        assert_ne!(
            marks("<li><p>a</p><p>b</p></li>"),
            marks("<li>a</li><li>b</li>")
        );
    }
}
