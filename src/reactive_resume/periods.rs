//! An item's period or date. A record has `start` and `end`, or else free text. Version 5.2 stores
//! only text; 6 stores `dates`, and prints the text from them.

use serde_json::{Map, Value as Json, json};

use super::Generation;

/// Between the ends of a period, as version 6 prints it.
const DASH: &str = " – ";
pub(crate) const PRESENT: &str = "present";

/// Each end is `YYYY`, `YYYY-MM` or empty, and `end` may be `present`.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Period {
    pub start: String,
    pub end: String,
}

pub(crate) fn is_year_or_month(text: &str) -> bool {
    let (year, month) = text.split_once('-').unwrap_or((text, "01"));
    is_digits(year, 4) && is_digits(month, 2) && ("01"..="12").contains(&month)
}

fn is_digits(text: &str, count: usize) -> bool {
    text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Period {
    /// Only text that [`Period::print`] would give back exactly, so that nothing is lost.
    pub fn parse(text: &str) -> Option<Self> {
        let (start, end) = match text.split_once(DASH) {
            None if text == "Present" => ("", PRESENT),
            None if is_year_or_month(text) => (text, ""),
            Some((start, "Present")) if is_year_or_month(start) => (start, PRESENT),
            Some((start, end)) if is_year_or_month(start) && is_year_or_month(end) => (start, end),
            _ => return None,
        };
        Some(Self {
            start: start.into(),
            end: end.into(),
        })
    }

    pub fn print(&self) -> String {
        let end = if self.end == PRESENT {
            "Present"
        } else {
            &self.end
        };
        let ends: Vec<_> = [&self.start, end]
            .into_iter()
            .filter(|end| !end.is_empty())
            .collect();
        ends.join(DASH)
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn to_dates(&self) -> Json {
        let present = self.end == PRESENT;
        json!({
            "start": (!self.start.is_empty()).then_some(&self.start),
            "end": (!self.end.is_empty() && !present).then_some(&self.end),
            "present": present,
        })
    }
}

/// The key of an item's text, if the item is of a kind that has one.
fn text_key(item: &Map<String, Json>) -> Option<&'static str> {
    ["period", "date"]
        .into_iter()
        .find(|key| item.get(*key).is_some_and(Json::is_string))
}

/// Removes a key if it holds text. Anything else stays, for the diff to see.
fn take_text(keys: &mut Map<String, Json>, key: &str) -> String {
    let text = keys.get(key).and_then(Json::as_str).map(String::from);
    text.inspect(|_| drop(keys.shift_remove(key)))
        .unwrap_or_default()
}

/// Rewrites an item as the schema has it into what the server takes.
pub(super) fn to_stored(item: &mut Map<String, Json>, generation: Generation) {
    let Some(key) = text_key(item) else { return };
    let text = item[key].as_str().unwrap_or_default().to_owned();
    let given = Period {
        start: take_text(item, "start"),
        end: take_text(item, "end"),
    };
    let period = if text.is_empty() {
        Some(given)
    } else {
        Period::parse(&text)
    };
    let dates = match period {
        Some(period) => {
            item[key] = period.print().into();
            period.to_dates()
        }
        // Left to itself, 6 would read dates from the text and print them its own way.
        None => json!({ "start": null, "end": null, "present": false, "raw": text }),
    };
    // 5.2 drops `dates` from most items, but would keep them in a custom section's.
    if generation != Generation::V5 {
        item.insert("dates".into(), dates);
    }
}

/// Rewrites a stored item into what the schema has.
pub(super) fn from_stored(item: &mut Map<String, Json>) {
    let Some(key) = text_key(item) else { return };
    let mut text = item[key].as_str().unwrap_or_default().to_owned();
    let mut period = Period::default();
    match item.get_mut("dates").and_then(Json::as_object_mut) {
        Some(dates) if dates.get("raw").is_some_and(Json::is_string) => {
            if dates["raw"] == text {
                dates.shift_remove("raw");
            }
            if key == "period" {
                period = take_period(dates);
            }
        }
        Some(dates) => {
            period = take_period(dates);
            // Text that no dates account for would otherwise pass for a print of them.
            let printed = std::mem::take(&mut text);
            if period.is_empty() && !printed.is_empty() {
                dates.insert("printed".into(), printed.into());
            }
        }
        None => {
            if let Some(parsed) = Period::parse(&text) {
                period = parsed;
                text.clear();
            }
        }
    }
    let mut stray = Json::Null;
    if let Some(Json::Object(dates)) = item.get_mut("dates") {
        stray = take_stray_dates(dates);
    }
    if key == "period" {
        for (end, value) in [("start", period.start), ("end", period.end)] {
            // The server has no such keys, but keeps any that a custom section's item is given.
            if let Some(stored) = item.insert(end.into(), value.into()) {
                stray[format!("item.{end}")] = stored;
            }
        }
    } else if !period.is_empty() {
        text = period.print();
    }
    item[key] = text.into();
    if !stray.is_null() {
        item.insert("strayDates".into(), stray);
    }
}

/// What is left of the keys that we know, such as an end beside `present`. No fixture gives that,
/// so it is a difference; a key that we do not know is not.
fn take_stray_dates(dates: &mut Map<String, Json>) -> Json {
    let mut stray = Json::Null;
    for key in ["start", "end", "present", "raw", "printed"] {
        match dates.shift_remove(key) {
            None | Some(Json::Null) => {}
            Some(Json::Bool(false)) if key == "present" => {}
            Some(value) => stray[key] = value,
        }
    }
    stray
}

fn take_period(dates: &mut Map<String, Json>) -> Period {
    let present = dates.get("present").and_then(Json::as_bool);
    if present.is_some() {
        dates.shift_remove("present");
    }
    Period {
        start: take_text(dates, "start"),
        end: if present == Some(true) {
            PRESENT.into()
        } else {
            take_text(dates, "end")
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_spelling_is_read_as_dates() {
        for text in ["2020", "2020-03 – 2021", "2020 – Present", "Present"] {
            assert_eq!(
                Period::parse(text).map(|period| period.print()).as_deref(),
                Some(text)
            );
        }
        for text in [
            "",
            "2020 - 2021",
            "March 2022",
            "2020-13",
            "2020 – present",
            "Present – 2020",
        ] {
            assert_eq!(Period::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_stored_key_with_the_name_of_ours_is_kept() {
        let mut item = json!({ "period": "2020", "start": "1999" });
        from_stored(item.as_object_mut().unwrap());
        assert_eq!(item["start"], "2020");
        assert_eq!(item["strayDates"], json!({ "item.start": "1999" }));
    }

    #[test]
    fn every_form_survives_both_versions() {
        let items = [
            json!({ "period": "", "start": "2020-03", "end": "present" }),
            json!({ "period": "Summer 2019", "start": "", "end": "" }),
            json!({ "period": "", "start": "", "end": "" }),
            json!({ "date": "2021-04" }),
            json!({ "date": "April 2021" }),
        ];
        for item in items {
            for generation in [Generation::V5, Generation::V6] {
                let mut keys = item.as_object().unwrap().clone();
                to_stored(&mut keys, generation);
                from_stored(&mut keys);
                assert_eq!(
                    keys.shift_remove("strayDates").unwrap_or_default(),
                    Json::Null
                );
                keys.shift_remove("dates");
                assert_eq!(Json::Object(keys), item);
            }
        }
    }
}
