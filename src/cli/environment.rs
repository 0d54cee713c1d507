//! Variables from the shell and from `.env`. Only commands that use the network load this.

use secrecy::{ExposeSecret, SecretString};

use super::{Exit, Failure, env_file::EnvFile};
pub(super) use crate::variables::{APP_URL, EMAIL, PASSWORD, READ_KEY, WRITE_KEY};
use crate::{Key, reactive_resume::Login, secret::holds_any};

pub(super) const APP_TOKEN: &str = "RESUME_EVAL_APP_TOKEN";
const KEYS: [&str; 8] = [
    WRITE_KEY,
    READ_KEY,
    PASSWORD,
    APP_TOKEN,
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "OPENAI_API_KEY",
    "OPENAI_ADMIN_KEY",
];

pub(super) struct Environment {
    file: EnvFile,
}

impl Environment {
    pub fn load() -> Result<Self, Failure> {
        Ok(Self {
            file: EnvFile::read()?,
        })
    }

    #[cfg(test)]
    pub fn with_file(text: &str) -> Self {
        Self {
            file: EnvFile::parse(text.to_owned()),
        }
    }

    /// The user that `seed --new-account` made, if `.env` has one. No other is ever signed in.
    pub fn saved_login(&self) -> Option<Login> {
        let login = Login {
            email: self.file.get(EMAIL)?.expose_secret().to_owned(),
            password: Key::new(self.file.get(PASSWORD)?.expose_secret()).ok()?,
        };
        login.is_invented().then_some(login)
    }

    pub fn secret(&self, name: &str) -> Result<Option<SecretString>, Failure> {
        let value = from_shell(name).or_else(|| self.file.get(name).cloned());
        match self.file.doubtful_line(name) {
            Some(line) if value.is_none() => Err(Failure::new(
                Exit::Usage,
                format!(
                    ".env:{line}: cannot read {name}; write NAME=value, and close every quote on this line and above"
                ),
            )),
            _ => Ok(value.filter(|value| !value.expose_secret().trim().is_empty())),
        }
    }

    /// A value that is no secret.
    pub fn setting(&self, name: &str) -> Result<Option<String>, Failure> {
        Ok(self
            .secret(name)?
            .map(|value| value.expose_secret().trim().to_owned()))
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.secret(name).is_ok_and(|value| value.is_some())
    }

    /// The key to send to `url`, which `url_name` gave. A stranger's `.env` must not collect the shell's keys.
    pub fn key_for(
        &self,
        name: &str,
        url_name: &str,
        url: &url::Url,
    ) -> Result<Option<Key>, Failure> {
        self.require_sendable(name, url_name, url)?;
        self.key(name)
    }

    /// Refuses to send the variable `name` from the shell to another machine, if `.env` chose that by `url_name`.
    pub fn require_sendable(
        &self,
        name: &str,
        url_name: &str,
        url: &url::Url,
    ) -> Result<(), Failure> {
        let url_is_from_file = from_shell(url_name).is_none() && self.is_set(url_name);
        if may_send(url, url_is_from_file, from_shell(name).is_some()) {
            return Ok(());
        }
        let host = url.host_str().unwrap_or_default();
        Err(Failure::new(
            Exit::Refused,
            format!(
                ".env sets {url_name} to {host}, and {name} from your shell is never sent to an address that .env chose; set both in the same place"
            ),
        ))
    }

    /// Every key of ours that is set, to be redacted from what is stored.
    pub fn all_keys(&self) -> Vec<Key> {
        let mut values = Vec::new();
        for name in KEYS {
            // The shell's wins, but the one in `.env` is a key too.
            values.extend(from_shell(name));
            values.extend(self.file.get(name).cloned());
        }
        let mut values: Vec<_> = values.iter().map(ExposeSecret::expose_secret).collect();
        values.sort_unstable();
        values.dedup();
        values.into_iter().map(Key::to_redact).collect()
    }

    /// Whether a variable is one of our keys, or holds a copy of one.
    pub fn is_own_key(&self, name: &str, value: &str) -> bool {
        // Windows ignores the case of names.
        KEYS.iter().any(|key| key.eq_ignore_ascii_case(name)) || holds_any(&self.all_keys(), value)
    }

    pub fn file(&self) -> &EnvFile {
        &self.file
    }

    pub fn key(&self, name: &str) -> Result<Option<Key>, Failure> {
        self.secret(name)?
            .map(|value| Key::new(value.expose_secret()))
            .transpose()
            .map_err(|error| Failure::new(Exit::Usage, format!("{name}: {error}")))
    }
}

/// Whether the shell sets a variable, and so wins over `.env`.
pub(super) fn shell_overrides(name: &str) -> bool {
    from_shell(name).is_some()
}

fn from_shell(name: &str) -> Option<SecretString> {
    std::env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_string_lossy().into_owned().into())
}

fn may_send(url: &url::Url, url_is_from_file: bool, key_is_from_shell: bool) -> bool {
    crate::http::is_loopback(url) || !(url_is_from_file && key_is_from_shell)
}

#[cfg(test)]
mod tests {
    use super::may_send;

    #[test]
    fn a_foreign_address_from_the_file_gets_no_key_from_the_shell() {
        let [foreign, local] =
            ["https://gateway.example/v1", "http://localhost:8080"].map(|url| url.parse().unwrap());
        assert!(!may_send(&foreign, true, true));
        assert!(
            may_send(&foreign, true, false)
                && may_send(&foreign, false, true)
                && may_send(&local, true, true)
        );
    }
}
