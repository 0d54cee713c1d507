//! The replies of an attempt that could not finish, kept so that resuming does not ask for them again.
//!
//! A bad choice of the model's is often what made an attempt long or fragile. Asking anew would give it a second chance,
//! and raise its score. The calls are made again, and a reply serves again only if all that came before it is the same.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    digest::digest_of,
    model::{Api, Completion},
};

/// What the log keeps of an unfinished attempt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Kept {
    pub replies: Vec<KeptReply>,
    /// How often it may have broken the server.
    pub strikes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeptReply {
    /// A digest of the messages that it answers.
    after: String,
    /// As the provider sent it.
    body: String,
    millis: u64,
}

/// The replies of an attempt under way.
#[derive(Default)]
pub(super) struct Replies {
    /// From its last try, for as long as this one has gone the same way.
    earlier: Vec<KeptReply>,
    fresh: Vec<FreshReply>,
}

/// Most attempts finish, so no digest is taken until one is needed.
struct FreshReply {
    /// The length of the messages that it answers, which only grow.
    after_bytes: usize,
    body: String,
    time: Duration,
}

impl Replies {
    pub fn new(earlier: Vec<KeptReply>) -> Self {
        Self {
            earlier,
            fresh: Vec::new(),
        }
    }

    /// What the model replied to these very messages last time, if it did.
    pub fn recall(&mut self, api: Api, turn: usize, messages: &str) -> Option<Completion> {
        if let Some(kept) = self.earlier.get(turn)
            && kept.after == digest_of(messages.as_bytes())
            && let Ok(mut completion) = api.parse(&kept.body)
        {
            completion.time = Duration::from_millis(kept.millis);
            return Some(completion);
        }
        self.earlier.truncate(turn);
        None
    }

    /// Takes the body of a new reply to `messages`.
    pub fn add(&mut self, messages: &str, completion: &mut Completion) {
        self.fresh.push(FreshReply {
            after_bytes: messages.len(),
            body: std::mem::take(&mut completion.body),
            time: completion.time,
        });
    }

    /// All replies in order, given the messages as they stand now.
    pub fn into_kept(self, messages: &str) -> Vec<KeptReply> {
        let mut kept = self.earlier;
        for reply in self.fresh {
            // The messages shrink only when images are dropped, and a digest that fits nothing does no harm.
            let before = messages.as_bytes().get(..reply.after_bytes);
            kept.push(KeptReply {
                after: digest_of(before.unwrap_or_default()),
                body: reply.body,
                millis: reply.time.as_millis() as u64,
            });
        }
        kept
    }
}
