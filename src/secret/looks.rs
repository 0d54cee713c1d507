//! Guessing from a name or a value whether it is secret.
//!
//! A wrong guess costs either way: a missed secret is stored, and a redacted setting damages the data that a model reads.

pub(super) const SHORTEST_SECRET: usize = 8;

/// A word of a name that marks its value as secret.
const SECRET_WORDS: &str = "auth authentication authorization bearer cookie cookies credential credentials creds jwt \
    key keys pass pat pwd secrets session sid sig signature";
/// The same, also at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "accesskey apikey passphrase passwd password privatekey secret secretkey sessid sessionid token";
/// Before `key`, these make it an ordinary word.
const PLAIN_KEYS: &str = "cache idempotency issue partition primary project public sort space";
/// A name that ends in one of these is of a setting, as `TOKEN_FILE` and `AUTH_MODE` are.
const SETTING_WORDS: &str = "account commit dir directory domain email enabled endpoint file folder host id ids issuer \
    method mode model name org organization path project provider region root scheme scope scopes sha team tenant \
    timeout type uri url user username version workspace";
/// How well-known services begin their tokens.
const TOKEN_PREFIXES: &str = "AIza AKIA eyJ gho_ ghp_ ghs_ ghu_ github_pat_ glpat- hf_ lin_api_ ntn_ rk_live_ sk- \
    sk_live_ sk_test_ xapp- xoxb- xoxp-";
const KEY_FILE_ENDINGS: &str = ".json .key .p12 .pem .txt";

/// A short text, or a lone word or number, is a placeholder or a setting: `none`, `production`, `theme=dark`.
/// Redacting it would change the data that is being evaluated.
pub(super) fn is_placeholder(text: &str) -> bool {
    text.len() < SHORTEST_SECRET || text.splitn(2, '=').all(is_ordinary_word)
}

fn is_ordinary_word(word: &str) -> bool {
    (1..=12).contains(&word.len())
        && (word.bytes().all(|byte| byte.is_ascii_lowercase())
            || word.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a variable, a header or a flag of this name holds a secret.
pub(crate) fn is_secret_name(name: &str) -> bool {
    if is_setting_name(name) {
        return false;
    }
    let mut previous = String::new();
    for word in words(name) {
        let is_plain_key = word == "key" && is_among(PLAIN_KEYS, &previous);
        let has_secret_ending = SECRET_ENDINGS.split(' ').any(|end| word.ends_with(end));
        if has_secret_ending || (is_among(SECRET_WORDS, &word) && !is_plain_key) {
            return true;
        }
        previous = word;
    }
    false
}

pub(super) fn is_setting_name(name: &str) -> bool {
    match &words(name)[..] {
        // Unlike other ids, a session's is all that it takes to sign in.
        [.., kind, last] if kind == "session" && last == "id" => false,
        [.., last] => is_among(SETTING_WORDS, last),
        [] => false,
    }
}

/// The lower-case words of `API_KEY`, `x-api-key` or `apiKey`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for character in name.chars() {
        if follows_lower_case && character.is_ascii_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = character.is_ascii_lowercase();
        if character.is_ascii_alphabetic() {
            spaced.push(character.to_ascii_lowercase());
        } else {
            spaced.push(' ');
        }
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A private key, or a token in the form of a well-known service.
pub(super) fn is_known_token(text: &str) -> bool {
    let has_prefix = TOKEN_PREFIXES.split(' ').any(|it| text.starts_with(it));
    let is_token = has_prefix && text.len() >= 20 && has_random_run(text, 8);
    is_token || text.contains("PRIVATE KEY-----")
}

/// One word with a long run of letters and digits. A UUID has none, since it is more often an id than a key.
pub(super) fn looks_random(text: &str) -> bool {
    let is_one_word = !text.contains(char::is_whitespace) && !text.contains(['/', '\\']);
    (is_one_word && has_random_run(text, 20)) || is_base64(text)
}

pub(super) fn has_random_run(text: &str, shortest: usize) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| {
        run.len() >= shortest
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    })
}

/// Random bytes in base64 have few slashes and many capitals, which tells them from a path.
fn is_base64(text: &str) -> bool {
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    text.len() >= 32
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
        && text.matches('/').count() <= text.len() / 8
        && capitals >= text.len() / 5
}

pub(super) fn is_path(text: &str) -> bool {
    let is_absolute = text
        .strip_prefix('/')
        .is_some_and(|rest| rest.contains('/'));
    let is_relative = ["./", "../", "~/"].iter().any(|it| text.starts_with(it));
    let has_drive = matches!(text.get(1..3), Some(":\\" | ":/"));
    let is_key_file = KEY_FILE_ENDINGS.split(' ').any(|it| text.ends_with(it));
    (is_absolute || is_relative || has_drive || is_key_file) && !is_base64(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        let secret = "API_KEY x-api-key apiKey --token PGPASSWORD Authorization Cookie GITHUB_PAT JSESSIONID \
            session_id KEY2 AWS_SECRET_ACCESS_KEY";
        for name in secret.split(' ') {
            assert!(is_secret_name(name), "{name}");
        }
        let plain =
            "AUTHOR KEYBOARD MAX_TOKENS TOKEN_FILE AUTH_MODE JIRA_PROJECT_KEY X-Tenant PATH BYPASS";
        for name in plain.split(' ') {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
