//! When 6.1 takes two addresses for the same job posting.

use url::{Host, Url};

/// Addresses under these names are private, and may repeat.
const PRIVATE_SUFFIXES: [&str; 5] = [".localhost", ".local", ".internal", ".lan", ".home.arpa"];
/// Parameters that track a click or carry a credential, beside those that start with `utm_`.
const IGNORED_PARAMETERS: [&str; 22] = [
    "fbclid",
    "gclid",
    "msclkid",
    "gh_src",
    "trk",
    "refid",
    "trackingid",
    "source",
    "ref",
    "referrer",
    "token",
    "access_token",
    "auth",
    "authorization",
    "session",
    "sessionid",
    "session_id",
    "password",
    "key",
    "api_key",
    "signature",
    "expires",
];

/// Equal for two addresses of one posting.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Posting {
    page: Url,
    parameters: Vec<(String, String)>,
}

impl Posting {
    /// `None` for an address that the server does not compare.
    pub fn at(address: &str) -> Option<Self> {
        let mut page = Url::parse(address).ok()?;
        let Some(Host::Domain(host)) = page.host() else {
            return None;
        };
        let host = host.trim_end_matches('.');
        let is_private =
            !host.contains('.') || PRIVATE_SUFFIXES.iter().any(|end| host.ends_with(end));
        if is_private || !page.username().is_empty() || page.password().is_some() {
            return None;
        }

        let is_linkedin = host == "linkedin.com" || host.ends_with(".linkedin.com");
        let only_tracks = is_linkedin && page.path().starts_with("/jobs/view/");
        let mut parameters = Vec::new();
        for (name, value) in page.query_pairs() {
            if !only_tracks && !is_ignored(&name.to_ascii_lowercase()) {
                parameters.push((name.into_owned(), value.into_owned()));
            }
        }
        // The values of one name keep their order.
        parameters.sort_by(|a, b| a.0.cmp(&b.0));
        page.set_query(None);
        page.set_fragment(None);
        Some(Self { page, parameters })
    }
}

fn is_ignored(parameter: &str) -> bool {
    parameter.starts_with("utm_") || IGNORED_PARAMETERS.contains(&parameter)
}

#[cfg(test)]
mod tests {
    use super::Posting;

    #[test]
    fn tracking_does_not_make_another_posting() {
        let plain = Posting::at("https://jobs.example.test/7?a=1&b=2");
        assert!(plain.is_some());
        assert_eq!(
            Posting::at("https://JOBS.example.test/7?b=2&UTM_source=x&a=1&ref=y#apply"),
            plain
        );
        assert_ne!(Posting::at("https://jobs.example.test/7?a=1&b=3"), plain);
        assert_ne!(Posting::at("https://jobs.example.test/7/?a=1&b=2"), plain);
        assert_eq!(
            Posting::at("https://www.linkedin.com/jobs/view/7?position=3"),
            Posting::at("https://www.linkedin.com/jobs/view/7")
        );
    }

    #[test]
    fn private_addresses_are_not_compared() {
        for address in [
            "",
            "http://192.0.2.1/7",
            "http://intranet/7",
            "http://jobs.internal./7",
            "https://me@jobs.example.test/7",
        ] {
            assert_eq!(Posting::at(address), None, "{address}");
        }
    }
}
