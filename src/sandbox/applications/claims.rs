//! What applications compete for in 6.1: a posting has one application, and an account has 100 follow-ups.

use std::collections::HashSet;

use serde_json::Value;
use url::{Host, Url};

use crate::sandbox::{
    Version,
    fault::{Fault, Outcome},
    store::text,
};

const MOST_FOLLOW_UPS: usize = 100;

/// Query parameters that track a click or carry a credential, beside `utm_*`.
const IGNORED_PARAMETERS: &str = "access_token api_key auth authorization expires fbclid gclid gh_src key msclkid \
    password ref referrer refid session session_id sessionid signature source token trackingid trk";

/// What one application holds.
#[derive(Default)]
pub(super) struct Claim {
    posting: Option<String>,
    follow_up: bool,
}

/// What all of an account's applications hold, so that a write need not look at them.
#[derive(Clone, Default)]
pub(in crate::sandbox) struct Claims {
    postings: HashSet<String>,
    follow_ups: usize,
}

impl Claim {
    pub fn of(version: Version, application: &Value) -> Self {
        if version < Version::V6_1 {
            return Self::default();
        }
        // Trash frees the posting, but not the follow-up.
        let is_live = application["trashedAt"].is_null();
        Self {
            posting: posting(text(application, "sourceUrl")).filter(|_| is_live),
            follow_up: !application["followUpAt"].is_null(),
        }
    }
}

impl Claims {
    /// Whether an application that holds `before` may hold `after` instead.
    pub(super) fn check(&self, before: &Claim, after: &Claim) -> Outcome<()> {
        if let Some(posting) = &after.posting
            && after.posting != before.posting
            && self.postings.contains(posting)
        {
            return Err(Fault::new(
                409,
                "CONFLICT",
                "Another application already has this posting.",
            ));
        }
        if after.follow_up && !before.follow_up && self.follow_ups >= MOST_FOLLOW_UPS {
            return Err(Fault::bad_request(format!(
                "An account has at most {MOST_FOLLOW_UPS} schedules, and each follow-up is one."
            )));
        }
        Ok(())
    }

    pub(super) fn replace(&mut self, before: Claim, after: Claim) {
        if let Some(posting) = &before.posting {
            self.postings.remove(posting);
        }
        self.postings.extend(after.posting);
        self.follow_ups += usize::from(after.follow_up);
        self.follow_ups -= usize::from(before.follow_up);
    }
}

/// What is compared of an address, or nothing if it is no public posting.
fn posting(address: &str) -> Option<String> {
    let mut url = Url::parse(address).ok()?;
    let Host::Domain(host) = url.host()? else {
        return None;
    };
    let host = host.trim_end_matches('.');
    let is_private = !host.contains('.')
        || [".localhost", ".local", ".internal", ".lan", ".home.arpa"]
            .iter()
            .any(|end| host.ends_with(end));
    if is_private || !url.username().is_empty() || url.password().is_some() {
        return None;
    }
    // On LinkedIn the path alone names the job.
    let is_linkedin_job = (host == "linkedin.com" || host.ends_with(".linkedin.com"))
        && url.path().starts_with("/jobs/view/");
    let mut parameters = Vec::new();
    for (name, value) in url.query_pairs().into_owned() {
        if !is_linkedin_job && !is_ignored(&name.to_lowercase()) {
            parameters.push((name, value));
        }
    }
    parameters.sort_by(|a, b| a.0.cmp(&b.0));
    url.set_fragment(None);
    url.set_query(None);
    if !parameters.is_empty() {
        url.query_pairs_mut().extend_pairs(parameters);
    }
    Some(url.into())
}

fn is_ignored(parameter: &str) -> bool {
    parameter.starts_with("utm_") || IGNORED_PARAMETERS.split(' ').any(|name| name == parameter)
}
