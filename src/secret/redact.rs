//! Putting a marker in place of secrets, so that JSON stays JSON.

use std::{ops::Range, sync::LazyLock};

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

use super::matcher::{Matcher, find};

const MARKER: &str = "[key]";
/// JSON in a string of JSON is kept valid too, down to this depth.
const DEEPEST_JSON: usize = 4;

/// A string or a number, in text that is known to be JSON.
static JSON_SCALAR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("the pattern is valid")
});

/// `None` if the text holds no secret.
pub(super) fn redact(matchers: &[&Matcher], text: &str) -> Option<String> {
    redact_within(matchers, text, DEEPEST_JSON)
}

fn redact_within(matchers: &[&Matcher], text: &str, depth: usize) -> Option<String> {
    let found = find(matchers, text);
    if found.is_empty() {
        return None;
    }
    if depth == 0 || serde_json::from_str::<IgnoredAny>(text).is_err() {
        return Some(with_markers(text, &found));
    }
    // A match may begin inside an escape, or run over a closing quote, so each value is taken by itself.
    let redacted = JSON_SCALAR.replace_all(text, |scalar: &Captures| {
        redact_scalar(matchers, &scalar[0], depth - 1).unwrap_or_else(|| scalar[0].to_owned())
    });
    Some(redacted.into_owned())
}

fn redact_scalar(matchers: &[&Matcher], scalar: &str, depth: usize) -> Option<String> {
    let redacted = match serde_json::from_str::<String>(scalar) {
        // Digits in a string are text, though they would pass for JSON.
        Ok(text) if !text.contains(['"', '[']) => redact_within(matchers, &text, 0)?,
        Ok(text) => redact_within(matchers, &text, depth)?,
        // A number, or a string with half a surrogate pair.
        Err(_) if find(matchers, scalar).is_empty() => return None,
        Err(_) => MARKER.to_owned(),
    };
    Some(serde_json::Value::String(redacted).to_string())
}

fn with_markers(text: &str, secrets: &[Range<usize>]) -> String {
    let mut redacted = String::new();
    let mut copied = 0;
    for secret in secrets {
        redacted += &text[copied..text.floor_char_boundary(secret.start).max(copied)];
        redacted += MARKER;
        copied = text.ceil_char_boundary(secret.end);
    }
    redacted + &text[copied..]
}

#[cfg(test)]
mod tests {
    use base64::{
        Engine,
        engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD},
    };
    use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
    use serde_json::{Value, json};

    use crate::secret::{Key, scrub};

    fn scrubbed(secret: &str, text: &str) -> String {
        scrub(&[Key::to_redact(secret)], text.to_owned())
    }

    #[test]
    fn each_kind_of_echo_is_redacted() {
        for echo in [
            r#"a/b+c"d é😀"#,
            r#"a\/b\u002Bc\"d \u00e9\ud83d\ude00"#,
            r#"a\\\/b\\u002bc\\\"d é😀"#,
            r#"a/b+c"d \xc3\xa9\xf0\x9f\x98\x80"#,
            "a%2Fb%2bc%22d%20%C3%A9%F0%9F%98%80",
            "%61%252Fb%252Bc%2522d%2520é😀",
            "a&#47;b&#x2B;c&quot;d &eacute;😀",
            r"a/b+c\u0026quot;d é😀",
        ] {
            let text = format!(r"%41\n<{echo}>&amp;");
            assert_eq!(scrubbed(r#"a/b+c"d é😀"#, &text), r"%41\n<[key]>&amp;");
        }
        assert_eq!(scrubbed("open sesame!", "?p=open+sesame%21"), "?p=[key]");
        assert_eq!(scrubbed("db://a:p%40ss-word@h", "p@ss-word"), "[key]");
    }

    #[test]
    fn json_stays_valid_and_keeps_its_layout() {
        for (secret, text, expected) in [
            ("next-key-1", r#"["\next-key-1"]"#, r#"["\next-key-1"]"#),
            (r#"abcd","efgh"#, r#"["abcd","efgh"]"#, r#"["abcd","efgh"]"#),
            (
                "1234567890123",
                r#"[ 1234567890123, "1234567890123", 1.0, "\/" ]"#,
                r#"[ "[key]", "[key]", 1.0, "\/" ]"#,
            ),
            ("some-key-1", r#"["\ud83d some-key-1"]"#, r#"["[key]"]"#),
            (
                r"some-key\",
                r#"{"a":"{\"b\":\"some-key\\\\\"}"}"#,
                r#"{"a":"{\"b\":\"[key]\"}"}"#,
            ),
        ] {
            assert_eq!(scrubbed(secret, text), expected);
        }
    }

    #[test]
    fn keys_that_overlap_leave_nothing_of_either() {
        let keys = ["first-key-shared", "shared-second-key"].map(Key::to_redact);
        assert_eq!(scrub(&keys, "first-key-shared-second-key".into()), "[key]");
    }

    fn random_text(dice: &mut ChaCha8Rng, length: usize) -> String {
        let alphabet: Vec<_> = "abnu019XYZ/+=\"'\\%&;#<>?~é".chars().collect();
        (0..length)
            .map(|_| alphabet[dice.random_range(..alphabet.len())])
            .collect()
    }

    /// As encoders do: always the character that begins an escape, and any of the others.
    fn escaped(dice: &mut ChaCha8Rng, text: &str) -> String {
        let kind = dice.random_range(..3_usize);
        let mut echo = String::new();
        for character in text.chars() {
            if character != ['\\', '%', '&'][kind] && dice.random_bool(0.7) {
                echo.push(character);
            } else if kind == 0 {
                echo += &format!("\\u{:04x}", u32::from(character));
            } else if kind == 1 {
                for byte in character.to_string().bytes() {
                    echo += &format!("%{byte:02X}");
                }
            } else {
                echo += &format!("&#{};", u32::from(character));
            }
        }
        echo
    }

    #[test]
    fn random_echoes_are_redacted_and_other_text_is_untouched() {
        let mut dice = ChaCha8Rng::seed_from_u64(1);
        for round in 0..500 {
            let secret = format!("K{}K", random_text(&mut dice, 10 + round % 7));
            let keys = [Key::to_redact(&secret)];
            let noise = random_text(&mut dice, round % 11);
            let surrounded = format!("{noise} {secret} {noise}");
            let encoded = match round % 4 {
                0 => STANDARD.encode(&surrounded),
                1 => URL_SAFE_NO_PAD.encode(&surrounded),
                2 => hex::encode(&surrounded),
                _ => surrounded,
            };
            let echo = escaped(&mut dice, &encoded);
            let line = json!({ "echo": json!([echo]).to_string(), "noise": noise });

            let redacted = scrub(&keys, line.to_string());
            let parsed: Value = serde_json::from_str(&redacted).unwrap();
            let inner: Value = serde_json::from_str(parsed["echo"].as_str().unwrap()).unwrap();
            assert!(inner[0].to_string().contains("[key]"), "{secret} in {echo}");
            assert_eq!(parsed["noise"], noise);

            let innocent = escaped(&mut dice, &noise);
            assert_eq!(scrub(&keys, innocent.clone()), innocent);
        }
    }
}
