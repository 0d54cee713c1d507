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
//! A run puts those questions to a model, which has the tools of any MCP server. It writes a log as it goes. Cancel
//! [`run::Options::stop`] to stop it, and set [`run::Options::resume`] to go on.
//!
//! ```
//! use resume_eval::{
//!     fixture::{Location, Suite},
//!     model::{Api, Provider},
//!     report::Report,
//!     run::{self, Directory, Options, Questions, ToolAccess},
//!     seed::{self, ServedSandbox},
//! };
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let reply = r#"{"content": [{"type": "text", "text": "<response>NOT_FOUND</response>"}]}"#;
//! # let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let base_url = format!("http://{}", listener.local_addr()?);
//! # tokio::spawn(axum::serve(listener, axum::Router::new().fallback(move || async move { reply })).into_future());
//! # let api_key = resume_eval::Key::new("none")?;
//! # let scratch = tempfile::tempdir()?;
//! # let directory = scratch.path().join("first");
//! let suite = Suite::check(&Location::BuiltIn.read()?)?;
//! let sandbox = ServedSandbox::start(&seed::sandbox(&suite).await?).await?;
//! let tools = ToolAccess::read_only(sandbox.mcp_server(sandbox.read_key()));
//! let model = Provider::new(Api::Anthropic, &base_url.parse()?, Some(api_key), "my-model".into(), None)?;
//! let options = Options {
//!     directory: Directory::At(directory),
//!     trials: Some(3),
//!     ..Options::default()
//! };
//!
//! let outcome = run::ask(Questions::of_suite(&suite), &tools, &model, &options).await?;
//! assert_eq!(outcome.run.attempts.len(), 30);
//! println!("{:?}", Report::new("first", &outcome.run).summary.score);
//! # assert!(outcome.run.attempts.iter().all(run::Attempt::is_finished));
//! # Ok(())
//! # }
//! ```
//!
//! | Module | For |
//! |---|---|
//! | [`scenario`] | Editing tasks on a [`world::World`]: checking, running and grading them |
//! | [`doctor`] | Finding the fault in a set-up |
//! | [`report`] | Scoring and comparing runs, which [`run::Run::open`] reads from their logs |
//! | [`synthesize`], [`import`] | Making new suites, which [`question::Audit`] rates |
//! | [`record`] | An account's records under their schema, and the changes between two accounts |
//!
//! The library prints nothing, and progress comes by callback. Keys and addresses are arguments: only the HTTP client
//! looks at the environment, for a proxy and certificates.

#![warn(missing_docs)]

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
pub mod import;
mod journal;
mod json;
pub mod mcp;
pub mod model;
pub mod question;
pub mod reactive_resume;
pub mod record;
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
