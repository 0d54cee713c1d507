//! Signs of ordinary resume text that Markdown would take for markup.

use std::collections::HashMap;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::page::MARKS;
use crate::diagnostic::Complaint;

/// Where each closing tag, as it is spelt, stands last.
pub(super) fn last_closing_tags(written: &str) -> HashMap<&str, usize> {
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
pub(super) fn as_meant<'a>(
    event: Event<'a>,
    source: &str,
    is_closed: impl Fn(&str) -> bool,
) -> Event<'a> {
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
pub(super) fn check_is_no_figure(
    event: &Event,
    before: &str,
    source: &str,
) -> Result<(), Complaint> {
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
