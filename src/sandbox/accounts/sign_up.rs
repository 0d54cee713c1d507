//! What a sign-up must hold, and the account that it makes.

use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::{Account, Accounts, user};
use crate::sandbox::{
    Version,
    fault::{Fault, Outcome},
    shape::{Coerce, ID, Shape, TEXT, optional, required},
    store::{Store, new_id, text},
};

const USERNAME_LENGTHS: std::ops::RangeInclusive<usize> = 3..=64;

/// Some of the names that 6.1 keeps for its own paths.
const RESERVED_USERNAMES: &[&str] = &["api", "auth", "builder", "dashboard", "login"];

impl Accounts {
    /// Gives the new user.
    pub(super) fn sign_up(&mut self, version: Version, mut input: Value) -> Outcome {
        check_fields(&mut input)?;
        let email = text(&input, "email").to_lowercase();
        let username = match input["username"].as_str() {
            Some(asked) => self.check_username(version, normalised(asked))?,
            None if version >= Version::V6_1 => self.username_from(&email),
            None => return Err(Fault::new(400, "MISSING_FIELD", "A username is required.")),
        };
        if self.find("email", &email).is_some() {
            return Err(Fault::new(
                422,
                "USER_ALREADY_EXISTS_USE_ANOTHER_EMAIL",
                "An account already has this email address.",
            ));
        }
        let id = new_id();
        let user = user(version, &id, text(&input, "name"), &email, &username);
        let account = Account {
            user: user.clone(),
            password: text(&input, "password").to_owned(),
            store: Arc::new(Mutex::new(Store::new(version, user.clone()))),
        };
        self.by_id.insert(id, account);
        Ok(user)
    }

    fn check_username(&self, version: Version, username: String) -> Outcome<String> {
        if !USERNAME_LENGTHS.contains(&username.len()) {
            return Err(Fault::new(
                400,
                "USERNAME_TOO_SHORT",
                "A username has at least 3 characters.",
            ));
        }
        let taken = |status| {
            Fault::new(
                status,
                "USERNAME_IS_ALREADY_TAKEN",
                "This username is taken.",
            )
        };
        if self.find("username", &username).is_some() {
            return Err(taken(400));
        }
        if version >= Version::V6_1 && self.is_reserved(&username) {
            return Err(taken(422));
        }
        Ok(username)
    }

    fn is_reserved(&self, username: &str) -> bool {
        RESERVED_USERNAMES.contains(&username) || self.released_usernames.contains(username)
    }

    /// The part before the `@`, with `-1`, `-2` and so on until it is free.
    fn username_from(&self, email: &str) -> String {
        let mut base = normalised(email.split('@').next().unwrap_or_default());
        if !USERNAME_LENGTHS.contains(&base.len()) {
            base = "user".into();
        }
        let mut username = base.clone();
        let mut number = 0;
        while self.find("username", &username).is_some() || self.is_reserved(&username) {
            number += 1;
            let suffix = format!("-{number}");
            base.truncate(USERNAME_LENGTHS.end() - suffix.len());
            username = format!("{base}{suffix}");
        }
        username
    }
}

fn check_fields(input: &mut Value) -> Outcome<()> {
    let shape = Shape::Object(vec![
        required("name", TEXT),
        required("email", Shape::Email),
        required("password", ID),
        optional("username", TEXT),
    ]);
    if let Some(issue) = shape.conform(input, Coerce::No).first() {
        return Err(Fault::new(400, "VALIDATION_ERROR", issue.describe()));
    }
    // That shape lets a blank address through, as a contact may have one.
    if input["email"] == "" {
        return Err(Fault::new(
            400,
            "VALIDATION_ERROR",
            "An email address is required.",
        ));
    }
    match text(input, "password").encode_utf16().count() {
        ..8 => Err(Fault::new(
            400,
            "PASSWORD_TOO_SHORT",
            "A password has at least 8 characters.",
        )),
        65.. => Err(Fault::new(
            400,
            "PASSWORD_TOO_LONG",
            "A password has at most 64 characters.",
        )),
        _ => Ok(()),
    }
}

/// The server drops what a username may not hold before it checks the rest.
fn normalised(username: &str) -> String {
    username
        .to_lowercase()
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
        .take(*USERNAME_LENGTHS.end())
        .collect()
}
