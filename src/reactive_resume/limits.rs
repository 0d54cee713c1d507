//! What the server refuses in single fields, as `validator` rules. An error's code is its cure.

use validator::{ValidateEmail, ValidationError};

type Verdict = Result<(), ValidationError>;

fn require(holds: bool, cure: &'static str, message: impl FnOnce() -> String) -> Verdict {
    if holds {
        Ok(())
    } else {
        Err(ValidationError::new(cure).with_message(message().into()))
    }
}

pub(crate) fn filled(text: &str) -> Verdict {
    require(!text.trim().is_empty(), "give it some text", || {
        "this cannot be empty".into()
    })
}

/// The server counts UTF-16 units, so an emoji counts twice.
pub(crate) fn fits<const MOST: usize>(text: &str) -> Verdict {
    let length = || text.encode_utf16().count();
    require(text.len() <= MOST || length() <= MOST, "shorten it", || {
        format!(
            "the server takes at most {MOST} characters here, and this has {} (an emoji counts as two)",
            length()
        )
    })
}

pub(crate) fn web_address(text: &str) -> Verdict {
    let is_web = url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        && text.contains("://");
    require(
        text.is_empty() || is_web,
        "write it as in https://jobs.example.test/42",
        || "the server takes only an http or https address here".into(),
    )
}

/// The server's pattern is narrower than the standard's.
pub(crate) fn contact_email(text: &str) -> Verdict {
    let (user, domain) = text.split_once('@').unwrap_or_default();
    let plain = user.split('.').all(|part| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_'+-".contains(c))
    });
    let valid = plain
        && !user.ends_with('\'')
        && domain.is_ascii()
        && domain.contains('.')
        && text.validate_email();
    require(
        text.is_empty() || valid,
        "use ASCII only, as in mara.lin@example.test",
        || "the server refuses this email address".into(),
    )
}

pub(crate) fn period_start(text: &str) -> Verdict {
    let (year, month) = text.split_once('-').unwrap_or((text, "01"));
    let digits =
        |text: &str, count| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    let valid = digits(year, 4) && digits(month, 2) && ("01"..="12").contains(&month);
    require(
        text.is_empty() || valid,
        "write YYYY or YYYY-MM; an end may also be `present`",
        || format!("the server cannot store `{text}` as a year or a month"),
    )
}

pub(crate) fn period_end(text: &str) -> Verdict {
    if text == "present" {
        Ok(())
    } else {
        period_start(text)
    }
}
