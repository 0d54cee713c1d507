//! The releases of Reactive Resume that the sandbox can stand in for.

use std::sync::OnceLock;

/// A release of Reactive Resume. Later ones compare greater.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    clap::ValueEnum,
    strum::Display,
)]
pub enum Version {
    /// As 6.0.0
    #[value(name = "6.0")]
    #[strum(to_string = "6.0")]
    V6_0,
    /// As 6.1.1
    #[default]
    #[value(name = "6.1")]
    #[strum(to_string = "6.1")]
    V6_1,
}

impl Version {
    /// What health and `serverInfo` report.
    pub(super) fn reported(self) -> &'static str {
        match self {
            Self::V6_0 => "6.0.0-stand-in",
            Self::V6_1 => "6.1.1-stand-in",
        }
    }
}

/// A table that is built for each version when it is first needed.
pub(super) struct PerVersion<T> {
    built: [OnceLock<T>; 2],
    build: fn(Version) -> T,
}

impl<T> PerVersion<T> {
    pub const fn new(build: fn(Version) -> T) -> Self {
        Self {
            built: [OnceLock::new(), OnceLock::new()],
            build,
        }
    }

    pub fn get(&self, version: Version) -> &T {
        self.built[version as usize].get_or_init(|| (self.build)(version))
    }
}
