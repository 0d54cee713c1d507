//! Finding out what a server is, what a key may do and what an account holds, without changing anything.

use reqwest::Method;
use serde::{Serialize, de::IgnoredAny};
use serde_json::json;

use super::{Client, ServerError, query::Source, rest::Credential, wire};

/// The two contracts that we speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display, clap::ValueEnum)]
pub enum Generation {
    /// No letters, named versions, snapshots, interviews or paging.
    #[strum(to_string = "5.2")]
    #[serde(rename = "5.2")]
    #[value(name = "5.2", alias = "5.2.7")]
    V5,
    /// Stores everything that a suite can hold.
    #[strum(to_string = "6")]
    #[serde(rename = "6")]
    #[value(name = "6", aliases = ["6.0", "6.1"])]
    V6,
}

/// The releases that differ in what seeding costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the release that it names")]
pub enum Release {
    V5_2,
    V6_0,
    V6_1,
}

/// What answers at an origin.
#[derive(Clone, Debug, Serialize)]
pub struct Server {
    /// Its contract.
    pub generation: Generation,
    /// Its own word on its version, which 5.2 does not give.
    pub version: Option<String>,
}

impl Server {
    /// Whether it says that it is 6.1 or later.
    pub fn is_at_least_6_1(&self) -> bool {
        self.version.as_deref().and_then(major_and_minor) >= Some((6, 1))
    }
}

fn major_and_minor(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.trim_start_matches('v').split('.');
    let major = numbers.next()?.parse().ok()?;
    let minor = numbers.next().and_then(|minor| minor.parse().ok());
    Some((major, minor.unwrap_or_default()))
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.version {
            Some(version) if version.contains("stand-in") => {
                let (major, minor) = major_and_minor(version).unwrap_or_default();
                write!(
                    f,
                    "the sandbox, a stand-in for Reactive Resume {major}.{minor}"
                )
            }
            Some(version) => write!(f, "Reactive Resume {version}"),
            None => write!(f, "Reactive Resume {}", self.generation),
        }
    }
}

/// How much an account holds, hidden records included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "each is a count of what it names")]
pub struct Census {
    pub resumes: usize,
    pub letters: usize,
    pub applications: usize,
    pub trash: usize,
    pub trashed_applications: usize,
}

impl std::fmt::Display for Census {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = [
            (self.resumes, "resume"),
            (self.letters, "letter"),
            (self.applications, "application"),
            (self.trash, "trashed document"),
            (self.trashed_applications, "trashed application"),
        ];
        let held: Vec<_> = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| crate::diagnostic::counted(count, noun))
            .collect();
        f.write_str(&if held.is_empty() {
            "nothing".into()
        } else {
            held.join(", ")
        })
    }
}

impl Client {
    /// Checks that a healthy Reactive Resume answers, before any key is sent to it.
    pub async fn identify(&self) -> Result<Server, ServerError> {
        let reply = self
            .exchange(
                Method::GET,
                self.origin.url(["api", "health"]),
                None,
                Credential::None,
            )
            .await?;
        let health = reply
            .json::<wire::Health>()
            .ok()
            .filter(|health| health.service == "reactive-resume");
        let health = health.ok_or_else(|| {
            reply.unintelligible(format!(
                "what answers at {} (status {}) is not Reactive Resume; check MCP_EVALUATION_APP_URL",
                self.origin, reply.status
            ))
        })?;
        if reply.status != 200 || health.status != "healthy" {
            return Err(ServerError::Rejected {
                request: "GET /api/health".into(),
                status: reply.status,
                code: health.status,
                reason: "check the server's database and storage".into(),
            });
        }
        let generation = match health.version.as_deref().and_then(major_and_minor) {
            Some((6.., _)) => Generation::V6,
            Some((1.., _)) => Generation::V5,
            // Only 6 has this route, and it asks for a key.
            _ => match self
                .exchange(
                    Method::GET,
                    self.api(&["documents", "counts"]),
                    None,
                    Credential::None,
                )
                .await?
            {
                reply if reply.status == 404 => Generation::V5,
                reply
                    if matches!(reply.status, 200 | 401) && reply.json::<IgnoredAny>().is_ok() =>
                {
                    Generation::V6
                }
                reply => {
                    return Err(reply.unintelligible(format!(
                        "status {} tells neither version 5.2 nor 6",
                        reply.status
                    )));
                }
            },
        };
        Ok(Server {
            generation,
            version: health.version,
        })
    }

    /// Counts the account's records, Trash and archived ones too. Every reply must have its exact shape.
    pub async fn census(&self, generation: Generation) -> Result<Census, ServerError> {
        let mut applications = self.api(&["applications"]);
        if generation == Generation::V5 {
            applications.set_query(Some("includeArchived=true"));
            let (resumes, applications): (Vec<IgnoredAny>, Vec<IgnoredAny>) =
                tokio::try_join!(self.get(self.api(&["resumes"])), self.get(applications))?;
            return Ok(Census {
                resumes: resumes.len(),
                applications: applications.len(),
                ..Census::default()
            });
        }
        applications.set_query(Some("limit=1"));
        let (counts, first, trashed_applications) = tokio::try_join!(
            self.get::<wire::Counts>(self.api(&["documents", "counts"])),
            self.get::<Vec<IgnoredAny>>(applications),
            self.applications_in_trash()
        )?;
        let applications = match first.len() {
            0 => 0,
            seen => self
                .get::<wire::Total>(self.api(&["applications", "stats"]))
                .await
                .map_or(seen, |stats| stats.total.max(seen)),
        };
        Ok(Census {
            resumes: counts.resume,
            letters: counts.letter,
            applications,
            trash: counts.trash,
            trashed_applications: trashed_applications.unwrap_or_default(),
        })
    }

    /// Whether the server has the limits of 6.1. A 6.0.x may have taken its features early.
    pub(crate) async fn has_rules_of_6_1(&self, server: &Server) -> Result<bool, ServerError> {
        if server.generation == Generation::V5 {
            return Ok(false);
        }
        Ok(server.is_at_least_6_1() || self.applications_in_trash().await?.is_some())
    }

    /// The server checks permission before input, so a create with no fields tells without creating.
    pub async fn key_can_write(&self) -> Result<bool, ServerError> {
        match self
            .call(Method::POST, self.api(&["resumes"]), Some(&json!({})), "")
            .await
        {
            Ok(reply) => Err(reply.unintelligible(
                "it accepts a resume with no name, which Reactive Resume refuses".into(),
            )),
            Err(ServerError::Rejected {
                status: 400, code, ..
            }) if code == "BAD_REQUEST" => Ok(true),
            Err(ServerError::Rejected { status: 403, .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
