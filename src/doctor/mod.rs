//! Finds which part of a set-up is at fault: the server, the keys, the account, the tools or the model.
//!
//! [`check_server`] and [`check_model`] change nothing. A problem is a failed [`Check`], never an error.

mod model;
mod server;

use std::fmt::Display;

use serde::{Serialize, Serializer};

pub use self::{
    model::check_model,
    server::{Catalog, Diagnosis, Setup, check_server},
};

/// What was found at one layer.
#[derive(Clone, Debug, Serialize)]
pub struct Check {
    /// Such as `Server`, `Account` or `Model`.
    pub layer: &'static str,
    /// Whether it is in order.
    pub status: Status,
    /// What was seen and, if something is amiss, what to do.
    pub detail: String,
}

/// Whether a layer is in order. It is serialized as `ok`, `warning` or `failed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It is.
    Ok,
    /// It is usable, or was not checked.
    Warning,
    /// It is not.
    Failed(Fault),
}

/// How a check failed, from the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// It works, but not as it should.
    Wrong,
    /// Something that it needs was not given.
    NotGiven,
    /// It cannot be reached, or refuses.
    Refused,
}

impl Check {
    pub(crate) fn new(layer: &'static str, status: Status, detail: impl Display) -> Self {
        Self {
            layer,
            status,
            detail: detail.to_string(),
        }
    }

    /// How it failed, if it did.
    pub fn fault(&self) -> Option<Fault> {
        match self.status {
            Status::Failed(fault) => Some(fault),
            Status::Ok | Status::Warning => None,
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(match self {
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::Failed(_) => "failed",
        })
    }
}
