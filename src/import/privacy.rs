//! Replaces email addresses and phone numbers with reserved ones, wherever they stand in an export,
//! and removes what else a fixture may not hold.

use std::{collections::HashMap, ops::Range, sync::LazyLock};

use regex::Regex;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Notes, export::Contents};
use crate::{
    diagnostic::counted,
    fixture::values::{is_unprintable, real_addresses},
};

/// Groups of digits, as a phone number has them.
static DIGIT_GROUPS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\+?(?:\(\+?[0-9]+\)|[0-9]+)(?:[ \u{A0}./\u{2010}-\u{2013}-]?(?:\([0-9]+\)|[0-9]+))*")
});
static NORTH_AMERICAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b[0-9]{3}(?:\) ?|[ .-])[0-9]{3}[ .-][0-9]{4}\b"));
static YEAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:19|20)[0-9]{2}\b"));
/// Words after which any number of the right length is a phone's.
static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:tel|sms|fax|cell|mobile?|(?:tele)?phone|telefon|whatsapp|wa\.me|call(?: me)?(?: at| on)?)\W{1,3}$",
    )
});

/// Numbers that agree in this many last digits are one number, with or without its prefixes.
const SIGNIFICANT_DIGITS: usize = 7;
/// In digits, by the international numbering plan.
const LONGEST_NUMBER: usize = 15;
/// The keys of ids and times, whose digits are no phone's.
const MACHINE_KEYS: [&str; 8] = [
    "id",
    "main",
    "sidebar",
    "at",
    "period",
    "date",
    "raw",
    "letterDate",
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// An address or a number, and what stands in its place.
#[derive(Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Replacement {
    pub original: String,
    pub replacement: String,
}

/// Gives each original the same replacement everywhere.
#[derive(Default)]
pub(super) struct Scrubber {
    /// By the address in lower case.
    addresses: HashMap<String, String>,
    /// By the significant digits.
    numbers: HashMap<String, String>,
    replaced: Vec<Replacement>,
    tidied: usize,
}

impl Scrubber {
    pub fn scrub(mut self, contents: &mut Contents, notes: &mut Notes) {
        let Contents {
            resumes,
            letters,
            applications,
            owner,
        } = contents;
        let mut records: Vec<_> = resumes
            .iter_mut()
            .chain(letters)
            .chain(applications)
            .chain([owner])
            .collect();
        // Phone fields go first, so that their numbers are known however other text spells them.
        for record in &mut records {
            each_text(record, "", "", &mut |_, key, text| {
                if key == "phone" {
                    self.scrub_phone_field(text);
                }
            });
        }
        for record in records {
            each_text(record, "", "", &mut |parent, key, text| {
                self.scrub_text(parent, key, text)
            });
        }
        notes.replaced = self.replaced;
        if self.tidied > 0 {
            let texts = counted(self.tidied, "text");
            notes.changed.push(format!(
                "{texts} lost control characters, or spaces at the start or end"
            ));
        }
    }

    fn scrub_phone_field(&mut self, text: &mut String) {
        // An extension or a short local number is a number too.
        if digits(text).len() >= 4 && !is_reserved(text) {
            *text = self.number_for(text.trim());
        }
    }

    fn scrub_text(&mut self, parent: &str, key: &str, text: &mut String) {
        let mut tidy = text.replace("\r\n", "\n").replace(is_unprintable, "");
        // A stylesheet is kept exactly.
        if parent != "source" {
            tidy = tidy.trim().to_owned();
        }
        self.tidied += usize::from(tidy != *text);
        *text = self.without_addresses(tidy);
        let is_machines = MACHINE_KEYS.contains(&key) || key.ends_with("Id") || key.ends_with("At");
        if !is_machines {
            *text = self.without_numbers(text);
        }
    }

    fn without_addresses(&mut self, mut text: String) -> String {
        // A link may have the sign escaped.
        let unescaped = text.replace("%40", "@").replace("&#64;", "@");
        if real_addresses(&unescaped).count() > real_addresses(&text).count() {
            text = unescaped;
        }
        let places = real_addresses(&text).collect();
        replace_places(&text, places, |place| self.address_for(&text[place]))
    }

    fn without_numbers(&mut self, text: &str) -> String {
        let candidates = DIGIT_GROUPS.find_iter(text).map(|found| found.range());
        let places = candidates
            .filter(|place| self.is_phone_number(text, place.clone()))
            .collect();
        replace_places(text, places, |place| {
            let is_in_link = text[..place.start].ends_with([':', '/', '=']);
            let number = self.number_for(&text[place]);
            if is_in_link {
                number.replace(' ', "")
            } else {
                number
            }
        })
    }

    fn is_phone_number(&self, text: &str, place: Range<usize>) -> bool {
        let number = &text[place.clone()];
        let before = &text[..place.start];
        let count = digits(number).len();
        let is_inside_a_word = before.ends_with(char::is_alphanumeric)
            || text[place.end..].starts_with(char::is_alphanumeric);
        if count < SIGNIFICANT_DIGITS || is_reserved(number) {
            return false;
        }
        if self.numbers.contains_key(&significant_digits(number)) || NORTH_AMERICAN.is_match(number)
        {
            return true;
        }
        let opening = number.trim_start_matches('(');
        let is_international = opening.starts_with('+') && count >= 8;
        // Most countries start a national number with 0. So does a date, but that has a year.
        let is_national = opening.starts_with('0') && count >= 9 && !YEAR.is_match(number);
        let words_before = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
        let is_announced = ANNOUNCEMENT.is_match(words_before) && !YEAR.is_match(number);
        count <= LONGEST_NUMBER
            && !is_inside_a_word
            && (is_international || is_national || is_announced)
    }

    fn address_for(&mut self, original: &str) -> String {
        let next = format!("person{}@example.test", self.addresses.len() + 1);
        let replacement = self
            .addresses
            .entry(original.to_lowercase())
            .or_insert_with(|| {
                self.replaced.push(Replacement {
                    original: original.into(),
                    replacement: next.clone(),
                });
                next
            });
        replacement.clone()
    }

    fn number_for(&mut self, original: &str) -> String {
        // 555-0100 to 555-0199 are kept for fiction in every North American area code.
        let count = self.numbers.len();
        let next = format!("+1 {} 555 01{:02}", 202 + count / 100, count % 100);
        let replacement = self
            .numbers
            .entry(significant_digits(original))
            .or_insert_with(|| {
                self.replaced.push(Replacement {
                    original: original.into(),
                    replacement: next.clone(),
                });
                next
            });
        replacement.clone()
    }
}

fn digits(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_numeric())
        .collect()
}

fn significant_digits(number: &str) -> String {
    digits(number)
        .chars()
        .rev()
        .take(SIGNIFICANT_DIGITS)
        .collect()
}

fn is_reserved(number: &str) -> bool {
    let digits = digits(number);
    let national = digits.strip_prefix('1').unwrap_or(&digits);
    national.len() == 10 && national.get(3..8) == Some("55501")
}

/// `places` are in order. One that overlaps the one before it loses the overlap.
fn replace_places(
    text: &str,
    places: Vec<Range<usize>>,
    mut replacement: impl FnMut(Range<usize>) -> String,
) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for place in places {
        result += &text[copied..place.start.max(copied)];
        copied = place.end;
        result += &replacement(place);
    }
    result + &text[copied..]
}

/// Visits every string, with its key and the key above that.
fn each_text(
    json: &mut Json,
    parent: &str,
    key: &str,
    visit: &mut impl FnMut(&str, &str, &mut String),
) {
    match json {
        Json::String(text) => visit(parent, key, text),
        Json::Array(items) => {
            for item in items {
                each_text(item, parent, key, visit);
            }
        }
        Json::Object(keys) => {
            for (inner_key, value) in keys {
                each_text(value, key, inner_key, visit);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn scrubbed(text: &str) -> String {
        let mut contents = Contents {
            resumes: vec![json!({ "text": text, "phone": "291 4756" })],
            ..Contents::default()
        };
        Scrubber::default().scrub(&mut contents, &mut Notes::default());
        contents.resumes[0]["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn addresses_and_numbers_go_wherever_they_stand() {
        for (text, expected) in [
            (
                "A.B@Gmail.com, or a.b@gmail.com.",
                "person1@example.test, or person1@example.test.",
            ),
            (
                "<a href=\"mailto:a%40corp.de\">",
                "<a href=\"mailto:person1@example.test\">",
            ),
            ("Ring 2914756 today", "Ring +1 202 555 0100 today"),
            (
                "<a href=\"tel:7654321\">(415) 867-5309</a>",
                "<a href=\"tel:+12025550101\">+1 202 555 0102</a>",
            ),
            (
                "+49 (0)30 123456-78 or 06 12 34 56 79",
                "+1 202 555 0101 or +1 202 555 0102",
            ),
        ] {
            assert_eq!(scrubbed(text), expected);
        }
    }

    #[test]
    fn other_figures_stay() {
        for text in [
            "2014-2018, 01.02.2020-03.04.2021, 2021-03-04",
            "EUR 95,000 - 110,000, or 1200000 users",
            "019bef5a-0477-7700-9680-500200000003",
            "a@example.com, +1 415 555 0123, react@18.2",
        ] {
            assert_eq!(scrubbed(text), text);
        }
    }
}
