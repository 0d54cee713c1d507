//! Tells phone numbers from the other figures in a text.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

/// Numbers that agree in this many last digits are one number, with or without its prefixes.
const SIGNIFICANT_DIGITS: usize = 7;
/// In digits, by the international numbering plan.
const LONGEST_NUMBER: usize = 15;
/// In digits. Few countries have shorter ones, with their area code.
const SHORTEST_NATIONAL_NUMBER: usize = 9;

static GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"\(\+?[0-9]+\)|\+?[0-9]+"));
/// What may stand between two groups of one number.
static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\p{Zs}?[./\p{Pd}]?\p{Zs}?$"));
static NORTH_AMERICAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:1[^0-9]{1,2})?(?:\([0-9]{3}\).?[0-9]{7}|\(?[0-9]{3}[^0-9]{1,3}[0-9]{3}[^0-9]{1,3}[0-9]{4})$",
    )
});
/// A date, a span of dates, a decimal fraction or a round amount.
static OTHER_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        ^ ([0-9]{1,2}[./-]){2} (19|20)[0-9]{2} \b
        | ^ [0-9]{1,2} [./-] (19|20)[0-9]{2} (\s?\p{Pd}|$)
        | ^ ([0-9]{1,2}[./\s]){0,2} (19|20)[0-9]{2} \s?\p{Pd}\s? ([0-9]{1,2}[./\s]){0,2} (19|20)[0-9]{2} $
        | ^ ([0-9]{1,2}[./]){2}[0-9]{2} \s?\p{Pd}\s? ([0-9]{1,2}[./]){2}[0-9]{2} $
        | ^ 0\.[0-9]
        | ^ \+?[0-9]{1,3} [.\s][0-9]{3} [.\s]000 $",
    )
});
static SPAN_OF_YEARS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:19|20)[0-9]{2}\s?\p{Pd}\s?(?:19|20)[0-9]{2}\b"));
/// Words after which any number of the right length is a phone's.
static ANNOUNCEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix)
        \b (tel|sms|fax|cell|mobile?|(tele)?phone|telefon|whatsapp|wa\.me|call(\sme)?(\sat|\son)?) (\snumber|\sno)? \W{1,3} $
        | (手机|电话|電話|携帯) \W{0,3} $",
    )
});
/// Words after which a leading zero means nothing.
static IDENTIFIER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(?:id|isbn(?:-1[03])?|issn|orcid|doi)\W{1,3}$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Where the text holds phone numbers. `is_known` says whether [`significant_digits`] are a known number's.
pub(super) fn find(text: &str, is_known: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let groups: Vec<_> = GROUP.find_iter(text).map(|found| found.range()).collect();
    let mut places = Vec::new();
    let mut first = 0;
    while first < groups.len() {
        let start = groups[first].start;
        let run = &groups[first..first + run_length(text, &groups[first..])];
        if OTHER_FIGURE.is_match(&text[start..run[run.len() - 1].end]) {
            first += run.len();
            continue;
        }
        let last = run.iter().rposition(|last| {
            let number = &text[start..last.end];
            digits(number).len() >= SIGNIFICANT_DIGITS
                && (is_known(&significant_digits(number))
                    || looks_like_a_number(text, start..last.end))
        });
        if let Some(place) = last.map(|last| start..run[last].end)
            && !is_reserved(&text[place.clone()])
        {
            places.push(place);
        }
        first += last.unwrap_or_default() + 1;
    }
    places
}

/// How many of the first groups could be one number.
fn run_length(text: &str, groups: &[Range<usize>]) -> usize {
    let mut count = digits(&text[groups[0].clone()]).len();
    for next in 1..groups.len() {
        let group = &text[groups[next].clone()];
        let between = &text[groups[next - 1].end..groups[next].start];
        let is_complete = count >= SHORTEST_NATIONAL_NUMBER && !between.is_empty();
        count += digits(group).len();
        if !SEPARATOR.is_match(between)
            || group.contains('+')
            || count > LONGEST_NUMBER
            || (is_complete && starts_afresh(&text[groups[next].start..]))
        {
            return next;
        }
    }
    groups.len()
}

/// Whether what follows a whole number is a span of years or a second number, and not its last digits.
fn starts_afresh(rest: &str) -> bool {
    let figures = rest
        .chars()
        .take_while(|c| !c.is_alphabetic() && !",;<\n".contains(*c));
    let count = figures
        .take(2 * LONGEST_NUMBER)
        .filter(char::is_ascii_digit)
        .count();
    SPAN_OF_YEARS.is_match(rest)
        || (rest.starts_with(['0', '(']) && count >= SHORTEST_NATIONAL_NUMBER)
}

fn looks_like_a_number(text: &str, place: Range<usize>) -> bool {
    let number = &text[place.clone()];
    let count = digits(number).len();
    if count > LONGEST_NUMBER || OTHER_FIGURE.is_match(number) {
        return false;
    }
    let before = &text[..place.start];
    let words_before = &before[before.floor_char_boundary(before.len().saturating_sub(24))..];
    let opening = number.trim_start_matches('(');
    if ANNOUNCEMENT.is_match(words_before) || (opening.starts_with('+') && count >= 8) {
        return true;
    }
    // Most countries start a national number with 0.
    let is_national = opening.starts_with('0')
        && !opening.starts_with("000")
        && count >= SHORTEST_NATIONAL_NUMBER;
    (is_national || NORTH_AMERICAN.is_match(number))
        && !IDENTIFIER.is_match(words_before)
        && !is_inside_a_name(words_before, &text[place.end..])
}

/// As in `jane-doe-012345678` or an id. Scripts that have no spaces between words do not count.
fn is_inside_a_name(before: &str, after: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric();
    let after_extension = after.strip_prefix("ext").or(after.strip_prefix('x'));
    before
        .strip_suffix(['-', '_'])
        .unwrap_or(before)
        .ends_with(is_plain)
        || (after_extension.is_none() && after.starts_with(is_plain))
}

pub(super) fn digits(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_numeric())
        .collect()
}

/// The same for every spelling of a number. An extension, as in `ext. 12`, is no part of it.
pub(super) fn significant_digits(number: &str) -> String {
    let mut parts = number.split(char::is_alphabetic).map(digits);
    let main = parts.find(|part| part.len() >= SIGNIFICANT_DIGITS);
    let main = main.unwrap_or_else(|| digits(number));
    main.chars().rev().take(SIGNIFICANT_DIGITS).collect()
}

/// 555-0100 to 555-0199 are kept for fiction in every North American area code.
pub(super) fn is_reserved(number: &str) -> bool {
    let digits = digits(number);
    let national = digits.strip_prefix('1').unwrap_or(&digits);
    national.len() == 10 && national.get(3..8) == Some("55501")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        let known = significant_digits("089 / 123456 ext. 12");
        let places = find(text, |digits| digits == known);
        places.into_iter().map(|place| &text[place]).collect()
    }

    #[test]
    fn a_number_is_found_however_it_is_grouped() {
        for number in [
            "020 7946 2001",
            "0171 2019 456",
            "0171 / 2345611",
            "+49 (0) 30 / 1234 5671",
            "+49 30 - 123 456 78",
            "06.12.34.56.78",
            "415–867–5309",
            "(415) 867-5309",
            "(415) 8675309",
            "+33\u{A0}6\u{A0}12\u{A0}34\u{A0}56\u{A0}78",
            "89 123456",
        ] {
            assert_eq!(found(&format!("Try {number}.")), [number]);
        }
    }

    #[test]
    fn a_number_is_told_from_its_neighbours() {
        for (text, numbers) in [
            (
                "0171 2345678 030 1234567",
                &["0171 2345678", "030 1234567"][..],
            ),
            ("+49 171 2345678 2019-2021", &["+49 171 2345678"]),
            ("Berlin 10115 030 1234567", &["030 1234567"]),
            ("+44 20 7946 0951x12", &["+44 20 7946 0951"]),
            ("电话+86 138 0013 8000联系", &["+86 138 0013 8000"]),
            ("Phone number: 98765 43210", &["98765 43210"]),
            ("手机13800138000", &["13800138000"]),
            (
                "415-867-5309/415-867-5310",
                &["415-867-5309", "415-867-5310"],
            ),
        ] {
            assert_eq!(found(text), numbers);
        }
    }

    #[test]
    fn other_figures_are_no_numbers() {
        for text in [
            "2014-2018, 01.02.2020-03.04.2021, 2021-03-04",
            "01.03.19-01.04.21, 06/2019 - 08/2020, 06 2019 – 08 2020",
            "EUR 95,000 - 110,000, +12 500 000 EUR, 12 000 000 000 or 1200000 users",
            "019bef5a-0477-7700-9680-500200000003",
            "linkedin.com/in/jane-doe-012345678",
            "01.02.2020 15:30, 0.95-0.99 0.80-0.85, p = 0.00000001, matrix(0.866025404, 0.5)",
            "ISBN 0-306-40615-2, Credential ID 012345678",
            "+1 415 555 0123",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
