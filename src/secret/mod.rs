//! Keys: held in `secrecy`, exposed only to be sent, saved for their owner, or redacted from text.

mod escapes;
mod looks;
mod matcher;
mod parts;
mod redact;
mod renewal;

use std::{
    borrow::Cow,
    fmt,
    sync::{Arc, OnceLock},
};

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

pub(crate) use self::{looks::is_secret_name, renewal::KeyMaker};
use self::{matcher::Matcher, renewal::Renewal};

/// An API key, a token or a password.
#[derive(Clone, Debug)]
pub struct Key {
    first: Arc<Secret>,
    renewal: Option<Arc<Renewal>>,
}

/// A key's text, and the means to find it, which is built when it is first needed.
struct Secret {
    text: SecretString,
    matcher: OnceLock<Option<Matcher>>,
}

impl Secret {
    fn matcher(&self) -> Option<&Matcher> {
        self.matcher
            .get_or_init(|| Matcher::new(self.text.expose_secret()))
            .as_ref()
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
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
            .then(|| Self::to_redact(text))
            .ok_or(UnusableKey)
    }

    /// A secret of any characters. It must not be sent as a header.
    pub(crate) fn to_redact(text: &str) -> Self {
        let secret = Secret {
            text: text.trim().into(),
            matcher: OnceLock::new(),
        };
        Self {
            first: Arc::new(secret),
            renewal: None,
        }
    }

    /// The secret itself, to send it or to save it for its owner. Of a key that is renewed, the first.
    pub fn expose(&self) -> &str {
        self.first.text.expose_secret()
    }

    pub(crate) fn header(&self, prefix: &str) -> HeaderValue {
        let mut value = HeaderValue::try_from([prefix, self.current().expose()].concat())
            .expect("a key is printable ASCII");
        value.set_sensitive(true);
        value
    }

    /// Redacts the key, and each that has replaced it, from text that a server may have echoed it in.
    pub(crate) fn scrub<'a>(&self, text: Cow<'a, str>) -> Cow<'a, str> {
        redacted(std::slice::from_ref(self), &text).map_or(text, Cow::Owned)
    }
}

/// Redacts each of the keys from the text: whole or in part, plain or encoded. Valid JSON stays valid.
pub(crate) fn scrub(keys: &[Key], text: String) -> String {
    redacted(keys, &text).unwrap_or(text)
}

/// `None` if the text holds none of the keys.
fn redacted(keys: &[Key], text: &str) -> Option<String> {
    if text.len() < looks::SHORTEST_SECRET {
        return None;
    }
    let mut secrets = Vec::new();
    for key in keys {
        secrets.push(key.first.clone());
        if let Some(renewal) = &key.renewal {
            secrets.extend(renewal.made().iter().cloned());
        }
    }
    let matchers: Vec<_> = secrets.iter().filter_map(|it| it.matcher()).collect();
    if matchers.is_empty() {
        return None;
    }
    redact::redact(&matchers, text)
}

/// Whether the text holds one of the keys, in any form that would be redacted.
pub(crate) fn holds_any(keys: &[Key], text: &str) -> bool {
    redacted(keys, text).is_some()
}

/// Whether a named value is a secret, or holds one, beyond reasonable doubt.
pub(crate) fn is_plainly_secret(name: &str, value: &str) -> bool {
    !parts::plain_secrets(name, value).is_empty()
}

/// What looks secret in a named value, such as a variable, a header or a flag's argument.
pub(crate) fn likely_secrets(name: &str, value: &str) -> Vec<Key> {
    let secrets = parts::likely_secrets(name, value);
    secrets.iter().map(|it| Key::to_redact(it)).collect()
}
