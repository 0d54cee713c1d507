//! Evaluations with provable answers for Reactive Resume's MCP server.

pub mod account;
pub mod calendar;
#[doc(hidden)]
pub mod cli;
pub mod diagnostic;
mod files;
pub mod fixture;
mod http;
mod journal;
pub mod mcp;
pub mod question;
pub mod reactive_resume;
pub mod sandbox;
mod secret;
pub mod seed;
pub mod synthesize;
mod table;

pub use self::{
    files::FileError,
    secret::{Key, UnusableKey},
};
