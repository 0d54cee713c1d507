//! A made-up user's email address and password.

use crate::Key;

const USERNAME_START: &str = "resume-eval-";
/// Reserved, so that the mail which the server sends on sign-up reaches nobody.
const DOMAIN: &str = "@example.test";

/// What signs a user in.
#[derive(Clone, Debug)]
pub struct Login {
    /// The address.
    pub email: String,
    /// It is as secret as a key.
    pub password: Key,
}

impl Login {
    /// A new one each time, since 6.1 keeps a deleted user's name taken for 30 days.
    pub fn invent() -> Self {
        let password = hex::encode(rand::random::<[u8; 16]>());
        Self {
            email: format!(
                "{USERNAME_START}{}{DOMAIN}",
                hex::encode(rand::random::<[u8; 6]>())
            ),
            password: Key::new(&password).expect("hex is plain ASCII"),
        }
    }

    /// Whether the address is of the form that [`Login::invent`] gives.
    pub fn is_invented(&self) -> bool {
        let number = self
            .email
            .strip_prefix(USERNAME_START)
            .and_then(|rest| rest.strip_suffix(DOMAIN));
        number.is_some_and(|number| hex::decode(number).is_ok())
    }

    pub(crate) fn username(&self) -> &str {
        self.email.trim_end_matches(DOMAIN)
    }
}
