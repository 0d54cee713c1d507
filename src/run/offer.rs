//! What a model is given before its question: the server's instructions, our prompt and the tools.

use std::sync::Arc;

use super::{Policy, toolbox::Toolbox};
use crate::{
    mcp::Catalog,
    model::{Preamble, Provider},
};

/// What stays the same when a server's catalog changes.
pub(crate) struct Framing<'a> {
    pub provider: &'a Provider,
    pub max_tokens: Option<u32>,
    pub prompt: String,
    pub policy: Policy,
}

/// One catalog, ready to be sent.
pub(crate) struct Offer {
    pub catalog: Arc<Catalog>,
    pub toolbox: Toolbox,
    pub preamble: Preamble,
}

impl Offer {
    /// Whether a secret was cut out of anything that the model is shown.
    pub fn is_redacted(&self) -> bool {
        let mut tools = self.catalog.redacted_tools.iter();
        self.catalog.are_instructions_redacted || tools.any(|tool| !self.toolbox.withholds(tool))
    }
}

impl Framing<'_> {
    pub fn offer(&self, catalog: Arc<Catalog>) -> Offer {
        let toolbox = Toolbox::of(&catalog, &self.policy);
        let instructions = catalog.instructions.as_deref().unwrap_or_default().trim();
        // Our prompt comes last, so that its form of answer has the last word.
        let system = if instructions.is_empty() {
            self.prompt.clone()
        } else {
            format!(
                "The MCP server gives these instructions:\n<instructions>\n{instructions}\n</instructions>\n\n{}",
                self.prompt
            )
        };
        let Provider { api, model, .. } = self.provider;
        Offer {
            preamble: api.preamble(model, self.max_tokens, &system, &toolbox.offered),
            toolbox,
            catalog,
        }
    }
}
