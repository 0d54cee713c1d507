//! Finding secrets in text, however the other side encoded them.

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_NO_PAD},
};

use super::{
    escapes::{move_to_source, unescape},
    looks::is_placeholder,
    parts::parts_of,
};

/// How many times over an echo may have been escaped, as by a URL in JSON in JSON in a line of the log.
const MOST_LAYERS: usize = 4;

/// Every spelling of one secret. It is not `Debug`, since it holds them.
pub(super) struct Matcher {
    spellings: AhoCorasick,
    /// Whether a spelling holds a quote, a backslash or a line break, which all JSON escapes.
    is_escaped_by_json: bool,
}

impl Matcher {
    /// `None` for a placeholder.
    pub fn new(secret: &str) -> Option<Self> {
        let mut spellings = Vec::new();
        for part in parts_of(secret) {
            spellings.extend(spellings_of(&part));
        }
        if spellings.is_empty() {
            return None;
        }
        spellings.sort();
        spellings.dedup();
        let is_escaped_by_json = spellings
            .iter()
            .any(|spelling| spelling.contains(['"', '\'', '\\', '\n', '\r', '\t']));
        let spellings = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            // A DFA takes far longer to build, and the prefilter does nearly all the searching.
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(spellings)
            .expect("a secret is far smaller than the automaton's limit");
        Some(Self {
            spellings,
            is_escaped_by_json,
        })
    }
}

/// Escapes are not among these: they are undone in the text instead.
fn spellings_of(part: &str) -> Vec<String> {
    let mut spellings = vec![part.to_owned()];
    // What looks like an escape in the secret is undone along with those of the text.
    let mut layer = part.as_bytes().to_vec();
    for _ in 0..MOST_LAYERS {
        let Some(plain) = unescape(&layer) else { break };
        let readable = String::from_utf8(plain.clone()).ok();
        spellings.extend(readable.filter(|text| !is_placeholder(text)));
        layer = plain;
    }
    // As a form writes a space.
    spellings.push(part.replace(' ', "+"));
    spellings.push(hex::encode(part));
    spellings.push(hex::encode_upper(part));
    for encoded in base64_spellings(part) {
        spellings.push(encoded.replace('+', "-").replace('/', "_"));
        spellings.push(encoded);
    }
    spellings
}

/// Base64 takes three bytes at a time, so a secret has three spellings, by how many bytes come before it.
fn base64_spellings(part: &str) -> Vec<String> {
    let mut spellings = vec![STANDARD.encode(part), STANDARD_NO_PAD.encode(part)];
    for before in 0..3_usize {
        let encoded = STANDARD.encode([&[0; 2][..before], part.as_bytes()].concat());
        // A character at either end may have bits of the neighbours too.
        let start = (before * 8).div_ceil(6);
        let end = (before + part.len()) * 8 / 6;
        spellings.push(encoded[start..end].to_owned());
    }
    spellings
}

/// Where the secrets are, in order and apart.
pub(super) fn find(matchers: &[&Matcher], text: &str) -> Vec<Range<usize>> {
    find_within(matchers, text.as_bytes(), MOST_LAYERS)
}

fn find_within(matchers: &[&Matcher], text: &[u8], layers: usize) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for matcher in matchers {
        ranges.extend(matcher.spellings.find_iter(text).map(|it| it.range()));
    }
    if layers > 0
        && may_hide_a_secret(matchers, text)
        && let Some(plain) = unescape(text)
    {
        let mut hidden = find_within(matchers, &plain, layers - 1);
        move_to_source(text, &mut hidden);
        ranges.extend(hidden);
    }
    merged(ranges)
}

/// Most text is JSON whose only escapes are quotes and line breaks. Few secrets have those, so it need not be copied.
fn may_hide_a_secret(matchers: &[&Matcher], text: &[u8]) -> bool {
    matchers.iter().any(|matcher| matcher.is_escaped_by_json)
        || memchr::memchr2(b'%', b'&', text).is_some()
        || memchr::memmem::find(text, b"\\u").is_some()
        || memchr::memmem::find(text, b"\\/").is_some()
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut apart: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match apart.last_mut() {
            Some(last) if range.start < last.end => last.end = last.end.max(range.end),
            _ => apart.push(range),
        }
    }
    apart
}
