//! What the server refuses or rewrites.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use validator::{ValidateEmail, ValidationError};

use crate::{
    diagnostic::{Complaint, shortened},
    record::RichText,
};

/// From 6.1, each follow-up takes one of an account's schedules.
pub(crate) const MOST_FOLLOW_UPS: usize = 100;
/// From 6.1.
pub(crate) const LONGEST_SLUG: usize = 64;

/// The markup that the server lets a letter keep.
static LETTER_MARKUP: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let tags = "p br strong b em i u s strike ul ol li blockquote h1 h2 h3 h4 h5 h6 hr span mark a";
    let mut rules = ammonia::Builder::empty();
    rules.tags(tags.split(' ').collect()).link_rel(None);
    rules.url_schemes(HashSet::from(["http", "https", "mailto", "tel"]));
    rules.tag_attributes(HashMap::from([
        ("a", ["href", "title"].into()),
        ("ol", ["start"].into()),
    ]));
    rules.generic_attributes(["style"].into());
    rules.filter_style_properties(["text-align", "color", "background-color"].into());
    rules
});

pub(crate) fn check_filled(text: &str) -> Result<(), Complaint> {
    if text.trim().is_empty() {
        return Err(Complaint::new("this cannot be empty", "give it some text"));
    }
    Ok(())
}

/// The server counts UTF-16 units, so an emoji counts twice.
pub(crate) fn check_length(text: &str, most: usize) -> Result<(), Complaint> {
    // Text has no more units than bytes, so most needs no counting.
    let length = if text.len() <= most {
        0
    } else {
        text.encode_utf16().count()
    };
    if length > most {
        let message = format!(
            "the server takes at most {most} characters here, and this has {length} (an emoji counts as two)"
        );
        return Err(Complaint::new(message, "shorten it"));
    }
    Ok(())
}

/// The server sanitises a letter's HTML, and a resume's not at all.
pub(crate) fn survives_sanitising(letter: &RichText) -> Result<(), Complaint> {
    // Most letters are bare paragraphs, and the sanitiser is slow.
    if is_bare_paragraphs(letter.html()) {
        return Ok(());
    }
    let kept = RichText::new(LETTER_MARKUP.clean(letter.html()).to_string());
    if kept == *letter {
        return Ok(());
    }
    Err(Complaint::new(
        format!(
            "the server would rewrite this letter's markup, to `{}`",
            shortened(kept.html(), 200)
        ),
        "close every tag, and keep to paragraphs, headings, lists, quotes, links, emphasis and colours",
    ))
}

fn is_bare_paragraphs(html: &str) -> bool {
    let mut paragraphs = html.split_terminator("</p>");
    html.ends_with("</p>")
        && paragraphs.all(|part| {
            part.strip_prefix("<p>")
                .is_some_and(|text| !text.contains('<'))
        })
}

// The rest are `validator` rules for the fixture's structs. There an error's code is its cure.

type Verdict = Result<(), ValidationError>;

fn as_rule(result: Result<(), Complaint>) -> Verdict {
    result.map_err(|Complaint { message, help }| ValidationError {
        code: help.into(),
        message: Some(message.into()),
        params: HashMap::new(),
    })
}

pub(crate) fn filled(text: &str) -> Verdict {
    as_rule(check_filled(text))
}

pub(crate) fn fits<const MOST: usize>(text: &str) -> Verdict {
    as_rule(check_length(text, MOST))
}

pub(crate) fn web_address(text: &str) -> Verdict {
    let is_web = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if text.is_empty() || (is_web && text.contains("://")) {
        return Ok(());
    }
    let message = "the server takes only an http or https address here";
    as_rule(Err(Complaint::new(
        message,
        "write it as in https://jobs.example.test/42",
    )))
}

/// The server's pattern is narrower than the standard's.
pub(crate) fn contact_email(text: &str) -> Verdict {
    let (user, domain) = text.split_once('@').unwrap_or_default();
    let is_plain_user = user.split('.').all(is_plain_word) && !user.ends_with('\'');
    let is_plain_domain = domain.is_ascii() && domain.contains('.');
    if text.is_empty() || (is_plain_user && is_plain_domain && text.validate_email()) {
        return Ok(());
    }
    as_rule(Err(Complaint::new(
        "the server refuses this email address",
        "use ASCII only, as in mara.lin@example.test",
    )))
}

fn is_plain_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_'+-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_letter_keeps_only_the_servers_markup() {
        for html in [
            "<p>a &amp; b</p><p></p>",
            "<p style=\"text-align: center;\">a<br><a href=\"tel:1\">b</a></p>",
        ] {
            assert_eq!(survives_sanitising(&RichText::new(html)), Ok(()), "{html}");
        }
        for html in [
            "<p>a",
            "<p><code>a</code></p>",
            "<p><a href=\"ftp://a.test\">a</a></p>",
            "<p>a<p>b</p>",
        ] {
            assert!(survives_sanitising(&RichText::new(html)).is_err(), "{html}");
        }
    }
}
