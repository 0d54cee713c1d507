//! Undoing JSON, percent and HTML escapes, and finding where the result came from.
//!
//! Decoders in libraries take one kind of escape, want it well formed, and tell no positions. An echo mixes kinds.

use std::ops::Range;

/// Of an HTML entity, from `&` to `;`.
const LONGEST_ENTITY: usize = 20;

struct Escape {
    source: Range<usize>,
    meaning: Meaning,
}

enum Meaning {
    Byte(u8),
    Character(char),
}

impl Meaning {
    fn len(&self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Character(character) => character.len_utf8(),
        }
    }
}

/// The text with one layer of escapes undone. `None` if it has none.
pub(super) fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let mut escape = next_escape(text, 0)?;
    let mut plain = Vec::with_capacity(text.len());
    let mut copied = 0;
    loop {
        plain.extend_from_slice(&text[copied..escape.source.start]);
        match escape.meaning {
            Meaning::Byte(byte) => plain.push(byte),
            Meaning::Character(character) => {
                plain.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        copied = escape.source.end;
        match next_escape(text, copied) {
            Some(next) => escape = next,
            None => break,
        }
    }
    plain.extend_from_slice(&text[copied..]);
    Some(plain)
}

/// Turns ranges of `unescape(text)`, which are in order and apart, into ranges of `text`.
pub(super) fn move_to_source(text: &[u8], ranges: &mut [Range<usize>]) {
    let mut upcoming = next_escape(text, 0);
    // How much shorter the escapes so far have made the text.
    let mut saved = 0;
    for range in ranges {
        for offset in [&mut range.start, &mut range.end] {
            while let Some(escape) = &upcoming
                && escape.source.start < *offset + saved
            {
                saved += escape.source.len() - escape.meaning.len();
                upcoming = next_escape(text, escape.source.end);
            }
            *offset += saved;
        }
    }
}

fn next_escape(text: &[u8], from: usize) -> Option<Escape> {
    for offset in memchr::memchr3_iter(b'\\', b'%', b'&', &text[from..]) {
        let start = from + offset;
        let rest = &text[start..];
        let found = match rest[0] {
            b'\\' => json_escape(rest),
            b'%' => percent_escape(rest),
            _ => html_entity(rest),
        };
        if let Some((length, meaning)) = found {
            return Some(Escape {
                source: start..start + length,
                meaning,
            });
        }
    }
    None
}

fn json_escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let byte = match *text.get(1)? {
        // Python and JavaScript print an apostrophe this way too.
        same @ (b'"' | b'\'' | b'/' | b'\\') => same,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        // A byte, as Python prints those outside ASCII.
        b'x' => return percent_escape(&text[1..]).map(|(_, byte)| (4, byte)),
        b'u' => return unicode_escape(text),
        _ => return None,
    };
    Some((2, Meaning::Byte(byte)))
}

fn unicode_escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let first = code_unit(text)?;
    let units = std::iter::once(first).chain(code_unit(&text[6..]));
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((6 * character.len_utf16(), Meaning::Character(character)))
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let mut bytes = [0; 2];
    hex::decode_to_slice(text.strip_prefix(b"\\u")?.get(..4)?, &mut bytes).ok()?;
    Some(u16::from_be_bytes(bytes))
}

fn percent_escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let mut byte = [0];
    hex::decode_to_slice(text.get(1..3)?, &mut byte).ok()?;
    Some((3, Meaning::Byte(byte[0])))
}

fn html_entity(text: &[u8]) -> Option<(usize, Meaning)> {
    let length = 1 + memchr::memchr(b';', &text[..text.len().min(LONGEST_ENTITY)])?;
    let decoded = html_escape::decode_html_entities(str::from_utf8(&text[..length]).ok()?);
    // What is no entity comes back as it was, and is then more than one character.
    Some((length, Meaning::Character(decoded.parse().ok()?)))
}
