//! Keys: held in `secrecy`, exposed only to be sent, saved for their owner, or redacted from text.

mod renewal;

use std::{borrow::Cow, sync::Arc};

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

pub(crate) use self::renewal::KeyMaker;
use self::renewal::Renewal;

/// A short text, or a lone word or number, is a placeholder or a setting: `none`, `anything`, `production`.
/// Redacting it would change the data that is being evaluated.
fn is_secret(token: &str) -> bool {
    let is_ordinary = token.len() <= 12
        && (token.bytes().all(|byte| byte.is_ascii_lowercase())
            || token.bytes().all(|byte| byte.is_ascii_digit()));
    token.len() >= 8 && !is_ordinary
}

/// An API key, a token or a password.
#[derive(Clone, Debug)]
pub struct Key {
    first: SecretString,
    renewal: Option<Arc<Renewal>>,
}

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
            .then(|| Self {
                first: text.into(),
                renewal: None,
            })
            .ok_or(UnusableKey)
    }

    /// The secret itself, to send it or to save it for its owner. Of a key that is renewed, the first.
    pub fn expose(&self) -> &str {
        self.first.expose_secret()
    }

    pub(crate) fn header(&self, prefix: &str) -> HeaderValue {
        let mut value = HeaderValue::try_from([prefix, self.current().expose()].concat())
            .expect("a key is printable ASCII");
        value.set_sensitive(true);
        value
    }

    /// Redacts the key, and each that has replaced it, from text that a server may have echoed it in.
    pub(crate) fn scrub<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        let mut text = redact(&self.first, text);
        if let Some(renewal) = &self.renewal {
            for key in renewal.made().iter() {
                text = redact(key, text);
            }
        }
        text
    }
}

fn redact<'a>(key: &SecretString, text: Cow<'a, str>) -> Cow<'a, str> {
    // A header's value may be a scheme and a token, and the token may be echoed alone.
    let token = key.expose_secret().rsplit(' ').next().unwrap_or_default();
    if is_secret(token) && text.contains(token) {
        text.replace(token, "[key]").into()
    } else {
        text
    }
}

/// Redacts each of the keys from the text.
pub(crate) fn scrub(keys: &[Key], text: String) -> String {
    keys.iter()
        .fold(Cow::Owned(text), |text, key| key.scrub(text))
        .into_owned()
}
