//! The names of the variables that say where Reactive Resume is. Only the command line reads them; others name them in
//! advice.

pub(crate) const APP_URL: &str = "MCP_EVALUATION_APP_URL";
pub(crate) const WRITE_KEY: &str = "MCP_EVALUATION_API_KEY";
pub(crate) const READ_KEY: &str = "MCP_EVALUATION_READ_API_KEY";
pub(crate) const EMAIL: &str = "MCP_EVALUATION_EMAIL";
pub(crate) const PASSWORD: &str = "MCP_EVALUATION_PASSWORD";
