//! Replaces email addresses and phone numbers with reserved ones, wherever they stand in an export,
//! and removes what else a fixture may not hold.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value as Json;

use super::{
    Notes,
    export::Contents,
    phones::{self, digits, is_reserved, significant_digits},
    visible::Visible,
};
use crate::{
    diagnostic::counted,
    fixture::values::{is_unprintable, real_addresses},
};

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
            each_text(record, &mut Vec::new(), &mut |path, text| {
                if path.last().is_some_and(|key| key == "phone") {
                    self.scrub_phone_field(text);
                }
            });
        }
        for record in records {
            each_text(record, &mut Vec::new(), &mut |path, text| {
                self.scrub_text(path, text)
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

    fn scrub_text(&mut self, path: &[String], text: &mut String) {
        // A control character that breaks a line still parts two words.
        let mut tidy = text
            .replace("\r\n", "\n")
            .replace(['\r', '\u{B}', '\u{C}', '\u{85}'], " ")
            .replace(is_unprintable, "");
        // A stylesheet is kept exactly.
        if !path.iter().any(|key| key == "stylesheet") {
            tidy = tidy.trim().to_owned();
        }
        self.tidied += usize::from(tidy != *text);
        *text = self.without_addresses(&tidy);
        let key = path.last().map_or("", String::as_str);
        let is_machines = MACHINE_KEYS.contains(&key) || key.ends_with("Id") || key.ends_with("At");
        if !is_machines {
            *text = self.without_numbers(text);
        }
    }

    fn without_addresses(&mut self, text: &str) -> String {
        let visible = Visible::of(text);
        let places = real_addresses(&visible.text).collect();
        visible.replace(places, |place| self.address_for(&visible.text[place]))
    }

    fn without_numbers(&mut self, text: &str) -> String {
        let visible = Visible::of(text);
        let places = phones::find(&visible.text, |digits| self.numbers.contains_key(digits));
        visible.replace(places, |place| {
            let is_in_link = visible.text[..place.start].ends_with([':', '/', '=']);
            let number = self.number_for(&visible.text[place]);
            if is_in_link {
                number.replace(' ', "")
            } else {
                number
            }
        })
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

/// Visits every string, with the keys that lead to it.
// Not as a `parent` and a `key`: Rust 1.95's optimiser miscompiles a function that calls itself with
// one parameter in another's place, and takes `parent` for a constant.
fn each_text(
    json: &mut Json,
    path: &mut Vec<String>,
    visit: &mut impl FnMut(&[String], &mut String),
) {
    match json {
        Json::String(text) => visit(path, text),
        Json::Array(items) => {
            for item in items {
                each_text(item, path, visit);
            }
        }
        Json::Object(keys) => {
            for (key, value) in keys {
                path.push(key.clone());
                each_text(value, path, visit);
                path.pop();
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
            (
                "o'brien@corp.com, 'x&#x40;corp.com'",
                "person1@example.test, 'person2@example.test'",
            ),
            (
                "ご連絡はtaro@corp.co.jpまで",
                "ご連絡はperson1@example.testまで",
            ),
            ("jane@<b>corp.com</b>", "person1@example.test<b></b>"),
            (
                "<b>Phone:</b> 98765&nbsp;43210",
                "<b>Phone:</b> +1 202 555 0101",
            ),
            ("Senior\u{B}Engineer\u{0}", "Senior Engineer"),
            (
                "a@example.com, react@18.2, 50%40",
                "a@example.com, react@18.2, 50%40",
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
}
