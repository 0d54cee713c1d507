//! Editing tasks: a fresh instance of a [`World`](crate::world::World) for each attempt, graders of behaviour, and a
//! judge for open replies.
//!
//! [`load`] reads a suite's scenarios, [`check`] runs their offline controls, [`run`] has a model attempt them, and
//! [`regrade`] grades a stored run again.
//!
//! ```
//! use resume_eval::{
//!     CancellationToken,
//!     fixture::{Location, Suite},
//!     scenario,
//!     seed::{self, ReactiveResume, SandboxWorld},
//! };
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let suite = Suite::check(&Location::BuiltIn.read()?)?;
//! let scenarios = scenario::load(&suite, &ReactiveResume)?;
//! let world = SandboxWorld::new(&suite, seed::sandbox(&suite).await?);
//! let checked = scenario::check(&scenarios[..2], &world, &CancellationToken::new()).await?;
//! assert!(checked.iter().all(|scenario| scenario.holds()));
//! # Ok(())
//! # }
//! ```

mod change_test;
mod conduct;
mod controls;
mod error;
mod expectation;
mod files;
pub(crate) mod format;
mod format_1;
mod grade;
mod grader;
mod judge;
mod regrade;
mod rules;
mod runner;
mod stage;

use std::time::Duration;

pub(crate) use self::files::starter_files;
pub use self::{
    controls::{Checked, Control, check},
    error::ScenarioError,
    files::{load, select},
    format::Scenario,
    regrade::regrade,
    runner::run,
};

const DEFAULT_TURNS: u32 = 10;
const DEFAULT_TIME: Duration = Duration::from_secs(120);
