//! Keys: held in `secrecy`, exposed only to build a header or to redact them from text.

use std::borrow::Cow;

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

/// A short text, or a lone word or number, is a placeholder or a setting: `none`, `anything`, `production`.
/// Redacting it would change the data that is being evaluated.
fn is_secret(token: &str) -> bool {
    let is_ordinary = token.len() <= 12
        && (token.bytes().all(|byte| byte.is_ascii_lowercase())
            || token.bytes().all(|byte| byte.is_ascii_digit()));
    token.len() >= 8 && !is_ordinary
}

/// An API key or token.
#[derive(Clone, Debug)]
pub struct Key(SecretString);

/// The text holds a character that no HTTP header can carry.
#[derive(Debug, thiserror::Error)]
#[error("it holds a line break or a character outside ASCII; copy the key again")]
pub struct UnusableKey;

impl Key {
    /// Takes a key as it was pasted, without the spaces around it.
    pub fn new(text: &str) -> Result<Self, UnusableKey> {
        let text = text.trim();
        text.bytes()
            .all(|byte| matches!(byte, b' '..=b'~'))
            .then(|| Self(text.into()))
            .ok_or(UnusableKey)
    }

    pub(crate) fn header(&self, prefix: &str) -> HeaderValue {
        let mut value = HeaderValue::try_from([prefix, self.0.expose_secret()].concat())
            .expect("a key is printable ASCII");
        value.set_sensitive(true);
        value
    }

    /// Redacts the key from text that a server may have echoed it in.
    pub(crate) fn scrub<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        // A header's value may be a scheme and a token, and the token may be echoed alone.
        let token = self
            .0
            .expose_secret()
            .rsplit(' ')
            .next()
            .unwrap_or_default();
        if is_secret(token) && text.contains(token) {
            text.replace(token, "[key]").into()
        } else {
            text
        }
    }
}

/// Redacts each of the keys from the text.
pub(crate) fn scrub(keys: &[Key], text: String) -> String {
    keys.iter()
        .fold(Cow::Owned(text), |text, key| key.scrub(text))
        .into_owned()
}
