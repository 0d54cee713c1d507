//! Reactive Resume as its clients see it. Only this module and the sandbox know its wire format.

mod account;
pub(crate) mod calls;
pub(crate) mod closing;
pub(crate) mod editor;
mod error;
mod export;
#[cfg(test)]
mod leaf_tests;
pub(crate) mod limits;
mod login;
mod origin;
mod pace;
mod paging;
mod partial;
pub(crate) mod periods;
mod posting;
mod probe;
mod query;
mod read;
pub(crate) mod references;
mod rest;
pub(crate) mod resume_json;
pub mod schema;
pub(crate) mod stored;
mod tools;
mod wire;
mod write;

pub use self::{
    account::{Access, Account, OnWait},
    error::ServerError,
    login::Login,
    origin::{Origin, OriginError},
    probe::{Census, Generation, Release, Server},
    read::ReadOptions,
    rest::Client,
};
pub(crate) use self::{
    export::WithExport,
    partial::{PartialAccount, Piece},
    posting::Posting,
    query::{DocumentKind, Source},
    read::{Listing, Reader},
    tools::{GATEWAY, GATEWAY_SEARCH, ToolSource, is_reachable, unreachable_tools},
    wire::Activity,
    write::{LARGEST_BULK_UPDATE, LARGEST_IMPORT, NewApplication, StageMove},
};

/// How many requests the server accepts from one key.
pub(crate) const KEY_QUOTA: usize = 1_000;

/// The cure for a spent key.
const LIFT_QUOTA: &str = "make a new key, wait an hour without using this one, or start the server with FLAG_DISABLE_API_RATE_LIMIT=true";
