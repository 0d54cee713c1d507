//! The only kind of address that the client accepts.

use std::{fmt, str::FromStr};

use url::Url;

use crate::http::is_loopback;

/// Plain HTTP to this machine, with no user, path, query or fragment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(Url);

/// Why an address was refused. None repeats more than the host, since the rest may hold a password.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum OriginError {
    #[error("it is not a plain HTTP address; write it as in http://127.0.0.1:3000")]
    NotHttp,
    #[error("{0} is not this machine; only localhost, 127.x.x.x and [::1] are accepted")]
    NotLoopback(String),
    #[error("it holds a user name or password; remove everything up to the @")]
    Credentials,
    #[error("it has a path, query or fragment; end it at the port, as in http://127.0.0.1:3000")]
    NotBare,
}

impl FromStr for Origin {
    type Err = OriginError;

    fn from_str(text: &str) -> Result<Self, OriginError> {
        let url = Url::parse(text)
            .ok()
            .filter(|url| url.scheme() == "http")
            .ok_or(OriginError::NotHttp)?;
        if !url.username().is_empty() || url.password().is_some() {
            Err(OriginError::Credentials)
        } else if !is_loopback(&url) {
            Err(OriginError::NotLoopback(
                url.host_str().unwrap_or_default().to_owned(),
            ))
        } else if url.path() != "/" || url.query().is_some() || url.fragment().is_some() {
            Err(OriginError::NotBare)
        } else {
            Ok(Self(url))
        }
    }
}

impl Origin {
    /// The address of a path. Each segment is escaped, so an id from the server cannot lead elsewhere.
    pub fn url<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.0.clone();
        url.path_segments_mut()
            .expect("an HTTP address has a path")
            .clear()
            .extend(segments);
        url
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::{Origin, OriginError::*};

    #[test]
    fn accepts_loopback_origins() {
        for text in [
            "http://127.0.0.1:3000",
            "http://LOCALHOST:3000/",
            "http://[::1]:80",
            "http://127.8.0.1",
            " http://localhost ",
        ] {
            assert!(text.parse::<Origin>().is_ok(), "{text}");
        }
    }

    #[test]
    fn refuses_everything_else() {
        let foreign = |host: &str| NotLoopback(host.into());
        for (text, error) in [
            ("https://127.0.0.1", NotHttp),
            ("localhost:3000", NotHttp),
            ("", NotHttp),
            ("http://example.com", foreign("example.com")),
            (
                "http://localhost.example.com",
                foreign("localhost.example.com"),
            ),
            (
                "http://127.0.0.1.example.com",
                foreign("127.0.0.1.example.com"),
            ),
            ("http://app.localhost", foreign("app.localhost")),
            ("http://192.0.2.1:3000", foreign("192.0.2.1")),
            ("http://0.0.0.0:3000", foreign("0.0.0.0")),
            ("http://[2001:db8::1]", foreign("[2001:db8::1]")),
            ("http://localhost@example.com", Credentials),
            ("http://:secret@localhost", Credentials),
            ("http://localhost/api", NotBare),
            ("http://localhost?", NotBare),
            ("http://localhost#top", NotBare),
        ] {
            assert_eq!(text.parse::<Origin>(), Err(error), "{text}");
        }
    }

    #[test]
    fn an_id_stays_one_segment() {
        let origin: Origin = "http://localhost:1".parse().unwrap();
        assert_eq!(
            origin.url(["resumes", "../a?b#c"]).as_str(),
            "http://localhost:1/resumes/..%2Fa%3Fb%23c"
        );
    }
}
