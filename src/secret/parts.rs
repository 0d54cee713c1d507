//! The secrets inside a compound value: a cookie among others, a password in a URL, a field of a JSON key file.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::Value;

use super::looks::{
    has_random_run, is_known_token, is_path, is_placeholder, is_secret_name, is_setting_name,
    looks_random,
};

const SCHEMES: [&str; 6] = ["apikey", "basic", "bearer", "bot", "key", "token"];

/// All that must be redacted of a value that is known to be secret, since any part may be echoed alone.
pub(super) fn parts_of(secret: &str) -> Vec<String> {
    let secret = without_scheme(secret);
    let mut parts = vec![secret.to_owned()];
    let words: Vec<_> = secret.split(' ').collect();
    // A scheme of the service's own, and its token.
    if let [scheme, token] = words[..]
        && !scheme.contains('=')
    {
        parts.push(token.to_owned());
    }
    parts.extend(password_of(secret));
    if let Some(credentials) = basic_credentials(secret) {
        parts.extend(password_of(&credentials));
        // Some services take the key as the user's name.
        let user = credentials.split(':').next().unwrap_or_default();
        if has_random_run(user, 12) || credentials.ends_with(':') {
            parts.push(user.to_owned());
        }
        parts.push(credentials);
    }
    parts.extend(url_passwords(secret));
    for (name, value) in fields(secret) {
        let may_be_token =
            has_random_run(&value, 12) && !is_setting_name(&name) && !value.contains("://");
        if is_named_or_known(&name, &value) || (may_be_token && !is_path(&value)) {
            parts.push(without_scheme(&value).to_owned());
        }
    }
    without_placeholders(parts)
}

/// What is plainly secret in a named value: all of it, some parts, or nothing.
pub(super) fn plain_secrets(name: &str, value: &str) -> Vec<String> {
    if is_named_or_known(name, value) {
        return without_placeholders(vec![without_scheme(value).to_owned()]);
    }
    let mut secrets = url_passwords(value);
    if value.trim().starts_with("Bearer ") {
        secrets.push(without_scheme(value).to_owned());
    }
    for (field, text) in fields(value) {
        if is_named_or_known(&field, &text) {
            secrets.push(without_scheme(&text).to_owned());
        }
    }
    without_placeholders(secrets)
}

/// The same, or else the whole value if it looks like a token and its name does not explain that.
pub(super) fn likely_secrets(name: &str, value: &str) -> Vec<String> {
    let mut secrets = plain_secrets(name, value);
    if secrets.is_empty() && looks_random(value) && !is_setting_name(name) && !is_path(value) {
        secrets.push(value.to_owned());
    }
    secrets
}

fn is_named_or_known(name: &str, value: &str) -> bool {
    is_known_token(value) || (is_secret_name(name) && !is_path(value))
}

fn without_placeholders(mut parts: Vec<String>) -> Vec<String> {
    parts.retain(|part| !is_placeholder(part));
    parts.sort();
    parts.dedup();
    parts
}

fn without_scheme(value: &str) -> &str {
    match value.trim().split_once(' ') {
        Some((scheme, token)) if SCHEMES.contains(&&*scheme.to_lowercase()) => token.trim(),
        _ => value.trim(),
    }
}

/// The `user:password` that a token spells in base64, if it does.
fn basic_credentials(token: &str) -> Option<String> {
    let text = String::from_utf8(STANDARD.decode(token).ok()?).ok()?;
    text.contains(':').then_some(text)
}

/// Of `user:password`.
fn password_of(credentials: &str) -> Option<String> {
    let (user, password) = credentials.split_once(':')?;
    let is_user = !user.contains([' ', '=', '{']) && !password.starts_with("//");
    is_user.then(|| password.to_owned())
}

/// As they are written. Connection strings often hold several hosts or a bare `#`, which a URL parser refuses.
fn url_passwords(text: &str) -> Vec<String> {
    let mut passwords = Vec::new();
    for rest in text.split("://").skip(1) {
        let address = rest.split([' ', '"', '/']).next().unwrap_or_default();
        let Some((credentials, _host)) = address.rsplit_once('@') else {
            continue;
        };
        match credentials.split_once(':') {
            Some((_user, password)) => passwords.push(password.to_owned()),
            None if has_random_run(credentials, 12) => passwords.push(credentials.to_owned()),
            None => {}
        }
    }
    passwords
}

/// The names and values of JSON, cookies, a query or a connection string. A lone word has an empty name.
fn fields(text: &str) -> Vec<(String, String)> {
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
        return json_fields(json);
    }
    let mut fields = Vec::new();
    // A value may hold spaces or commas, or end at one, so the text is cut both ways.
    let coarse = text.split([';', '\n']);
    let fine = text.split([';', '\n', ',', '&', '?', ' ']);
    for piece in coarse.chain(fine) {
        let piece = piece.trim();
        let (name, value) = match piece.split_once(['=', ':']) {
            // `=` also pads base64, and `:` also follows a URL's scheme.
            Some((name, value))
                if !value.trim_matches('=').is_empty() && !value.starts_with("//") =>
            {
                (name, value)
            }
            _ => ("", piece),
        };
        let value = value.trim().trim_matches(['"', '\'']);
        if !name.contains([' ', '?']) {
            fields.push((name.to_owned(), value.to_owned()));
        }
    }
    fields
}

fn json_fields(json: Value) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    let mut pending = vec![(String::new(), json)];
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::String(text) => fields.push((name, text)),
            Value::Object(entries) => pending.extend(entries),
            Value::Array(items) => {
                pending.extend(items.into_iter().map(|item| (name.clone(), item)));
            }
            _ => {}
        }
    }
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compound_secret_has_parts() {
        for (secret, part) in [
            ("theme=dark; sid=first-cookie; a=b", "first-cookie"),
            ("x=\"k3j4h5g6f7d8s9\"; theme=dark", "k3j4h5g6f7d8s9"),
            ("SSWS some-token", "some-token"),
            ("ada:her-password", "her-password"),
            ("Basic c29tZS1rZXktMTo=", "some-key-1"),
            ("mongodb://ada:p@ss#word@one:1,two:2/db", "p@ss#word"),
            ("https://a.example/?page=2&token=in-a-query", "in-a-query"),
            ("Server=db;Password=with a space;", "with a space"),
            (r#"{"a":[{"client_secret":"in-a-file"}]}"#, "in-a-file"),
            ("-----BEGIN-----\nMIIEvQIBADANBg9w0\n", "MIIEvQIBADANBg9w0"),
        ] {
            assert!(parts_of(secret).contains(&part.into()), "{secret}");
        }
    }

    #[test]
    fn settings_beside_a_secret_are_no_parts_of_it() {
        for whole in [
            "tenant=acme-industries; theme=dark",
            "postgres://postgres:postgres@db.internal/customers",
            r#"{"project_id":"acme-industries"}"#,
        ] {
            assert_eq!(parts_of(whole), [whole]);
        }
        for placeholder in ["theme=dark", "Bearer anything", "12345678", "x"] {
            assert!(parts_of(placeholder).is_empty(), "{placeholder}");
        }
    }

    #[test]
    fn a_named_value_is_secret_by_its_name_its_look_or_a_part() {
        let random = "9f8e7d6c5b4a39281706f5e4d3c2b1a0";
        let slashed = "/JalrXUtnFEMI/K7MDENG/bPxRfiCYzT4mPLEKEY";
        for (name, value, secret) in [
            ("DB_PASSWORD", "open-sesame", "open-sesame"),
            ("AWS_SECRET", slashed, slashed),
            ("ANYTHING", random, random),
            ("ANYTHING", "Bearer open-sesame", "open-sesame"),
            ("DB_URL", "mysql://ada:open-sesame@db/x", "open-sesame"),
            ("", "--api-key=open-sesame", "open-sesame"),
            ("H", r#"{"Authorization":"Bearer a-token-1"}"#, "a-token-1"),
        ] {
            assert_eq!(likely_secrets(name, value), [secret], "{value}");
        }
        for (name, value) in [
            ("TENANT", "acme-industries"),
            ("ANYTHING", "0198c5f2-7b1e-7c3a-9d4f-2a6b8c0d1e2f"),
            ("ACCOUNT_ID", random),
            ("GOOGLE_APPLICATION_CREDENTIALS", "/home/ada/service"),
            ("SSH_KEY", r"C:\Users\ada\id"),
            ("DATA", &format!("/var/cache/{random}")),
            ("DATA", &format!("cache/{random}")),
            ("AUTH_URL", "https://login.example.com/oauth"),
            ("API_KEY", "changeme"),
        ] {
            assert!(likely_secrets(name, value).is_empty(), "{value}");
        }
    }
}
