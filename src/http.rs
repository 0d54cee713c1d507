//! What every HTTP client here has in common: no redirects, no hidden retries, bounded replies.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use reqwest::{Client, Response, header::HeaderMap, redirect::Policy};
use url::{Host, Url};

/// 5.2 does not page, so one list holds the whole account.
pub(crate) const LARGEST_REPLY: usize = 64 << 20;

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// A client for `url`'s origin. A redirect would carry its key elsewhere, and so would a proxy
/// that can read the request; only HTTPS to another machine is tunnelled through one.
pub(crate) fn client_for(url: &Url) -> reqwest::Result<Client> {
    let loopback = [
        IpAddr::from(Ipv4Addr::LOCALHOST),
        Ipv6Addr::LOCALHOST.into(),
    ]
    .map(|address| SocketAddr::new(address, 0));
    let builder = Client::builder()
        .user_agent(concat!("resume-eval/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .retry(reqwest::retry::never())
        .resolve_to_addrs("localhost", &loopback)
        .connect_timeout(Duration::from_secs(30))
        // Node closes an idle connection after 5 s, and a write that meets the close would be in doubt.
        .pool_idle_timeout(Duration::from_secs(2));
    match (url.scheme(), is_loopback(url)) {
        ("https", false) => builder,
        ("https", true) => builder.no_proxy(),
        // Loading the system's certificates is slow, and fails where there are none.
        _ => builder.no_proxy().tls_certs_only([]),
    }
    .build()
}

/// The whole body as text, or why it could not be had.
pub(crate) async fn body(mut response: Response) -> Result<String, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| cause(&error))? {
        if bytes.len() + chunk.len() > LARGEST_REPLY {
            return Err(format!(
                "the reply is over the limit of {} MiB",
                LARGEST_REPLY >> 20
            ));
        }
        bytes.extend_from_slice(&chunk);
    }
    String::from_utf8(bytes).map_err(|_| "the reply is not UTF-8 text".into())
}

/// The innermost error, which is the one that says what happened.
pub(crate) fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .unwrap_or(error)
        .to_string()
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    seconds(headers.get("retry-after")?.to_str().ok()?)
}

pub(crate) fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}
