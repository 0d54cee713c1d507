//! What a call can show to be wrong with the server, whatever the model did.

use serde::{Deserialize, Serialize};

/// A fault of the server, counted against the tool that was called.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The error, or the place where a result breaks its schema.
    pub detail: String,
}

/// Displayed as what the tool did.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    /// JSON-RPC's internal or server errors, or an HTTP error.
    #[strum(to_string = "met a server error")]
    ServerError,
    /// A reply that is not JSON, or not a result.
    #[strum(to_string = "gave an unusable reply")]
    UnusableReply,
    /// The server died, or dropped the connection or the session.
    #[strum(to_string = "lost its server")]
    Disconnected,
    /// No reply came in time.
    #[strum(to_string = "timed out")]
    TimedOut,
    /// The server broke or restarted under the call, and a retry got past it. Another call may have been the cause.
    #[strum(to_string = "was interrupted, then answered")]
    Interrupted,
    /// A result that is not as the tool's `outputSchema` promises.
    #[strum(to_string = "broke its outputSchema")]
    OutputSchema,
}
