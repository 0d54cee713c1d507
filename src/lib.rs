//! Evaluations with provable answers for Reactive Resume's MCP server.
//!
//! A [`fixture::Suite`] is an invented account and questions whose answers are derived from it. This seeds
//! the built-in suite into the sandbox, and proves its answers through MCP:
//!
//! ```
//! use resume_eval::{
//!     Key,
//!     fixture::{Location, Suite},
//!     reactive_resume::{Client, ReadOptions},
//!     sandbox::{Sandbox, WRITE_KEY},
//!     seed::{self, Plan, Route},
//! };
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let suite = Suite::check(&Location::BuiltIn.read()?)?;
//! assert_eq!(suite.answers[0], "Harbor Systems");
//!
//! let sandbox = Sandbox::default().listen(0).await?;
//! let client = Client::new(sandbox.origin.parse()?, Key::new(WRITE_KEY)?, 16);
//! let seeded = seed::seed(&suite, &Plan::new(&suite.history), &client, Default::default()).await?;
//!
//! let options = ReadOptions::quickest(seeded.server.generation, 16);
//! assert!(seed::verify(&suite, &client, Route::Mcp, options).await?.holds());
//! # Ok(())
//! # }
//! ```
//!
//! [`synthesize`] makes new suites, [`question::Audit`] rates them, and [`run::Run`] with [`report::Report`]
//! reads and scores what `resume-eval run` stored.

#![warn(missing_docs)]

pub mod account;
mod app;
pub mod calendar;
#[doc(hidden)]
pub mod cli;
pub mod diagnostic;
mod digest;
pub mod doctor;
mod files;
pub mod fixture;
mod http;
mod journal;
mod json;
pub mod mcp;
pub mod model;
pub mod question;
pub mod reactive_resume;
pub mod report;
pub mod run;
pub mod sandbox;
pub mod scenario;
mod secret;
pub mod seed;
mod serve;
pub mod synthesize;
mod table;
mod variables;
pub mod world;
mod yaml;

pub use tokio_util::sync::CancellationToken;

pub use self::{
    files::FileError,
    mcp::McpError,
    secret::{Key, UnusableKey},
};
