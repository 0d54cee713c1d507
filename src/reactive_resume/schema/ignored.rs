//! The one list of what the diff ignores. Anything else that differs is a difference.

use std::sync::LazyLock;

use crate::record::{Compared, Field};

/// Something that may differ without being a difference.
#[derive(Debug)]
pub struct Ignored {
    /// What it is.
    pub what: &'static str,
    /// Why it is ignored.
    pub reason: &'static str,
    /// When it is.
    pub scope: Scope,
    /// The server's keys, in any kind of record or as `kind/key`. Empty where no one key holds it.
    pub keys: &'static [&'static str],
}

/// When something is ignored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// In every comparison.
    Always,
    /// Against a fixture that does not state it. Two readings must still agree on it.
    AgainstFixture,
}

/// All that is ignored in an account on Reactive Resume.
pub const IGNORED: &[Ignored] = &[
    Ignored {
        what: "Ids, except a custom section's",
        reason: "Whoever writes a record or an item makes its id up. Links are compared by where they lead.",
        scope: Scope::Always,
        keys: &[
            "id",
            "sentResumeVersionId",
            "sentCoverLetterVersionId",
            "style.sectionId",
            "style.itemId",
            "data.style.sectionId",
            "data.style.itemId",
        ],
    },
    Ignored {
        what: "Times of creation and of the last write, and a letter's revision number",
        reason: "The server sets them, and they move with every write.",
        scope: Scope::Always,
        keys: &["createdAt", "updatedAt", "letter/revision"],
    },
    Ignored {
        what: "Automatic versions, and the labels on a submitted one",
        reason: "The server makes and names them, and how many there are depends on timing.",
        scope: Scope::Always,
        keys: &[
            "resume version/kind",
            "letter version/kind",
            "sent resume/kind",
            "sent letter/kind",
            "sent resume/name",
            "sent letter/name",
        ],
    },
    Ignored {
        what: "An application's `appliedAt` and `sentCheckScore`",
        reason: "The server works them out from the stages and the submitted resume, which are compared.",
        scope: Scope::Always,
        keys: &["application/appliedAt", "application/sentCheckScore"],
    },
    Ignored {
        what: "What 6.1 works out for an application: its two hashes, its lane, the numbers and labels of its stages, and whether a follow-up has a time of day",
        reason: "They follow from the stages, the contacts and the follow-up, which are compared.",
        scope: Scope::Always,
        keys: &[
            "application/replyVersion",
            "application/contactsVersion",
            "application/laneId",
            "application/submittedAt",
            "application/followUpDateOnly",
            "stage/laneId",
            "stage/laneLabel",
            "stage/closedReason",
            "stage/canonicalTransition",
            "stage/writeSequence",
        ],
    },
    Ignored {
        what: "The time of day of a stage or a note",
        reason: "Only the day can be written; the server picks the hour.",
        scope: Scope::Always,
        keys: &[],
    },
    Ignored {
        what: "The printed text of a period that has dates",
        reason: "Version 6 prints it from the dates and the date format, which are compared.",
        scope: Scope::Always,
        keys: &[],
    },
    Ignored {
        what: "A letter's copy of the sender and design, while it follows a resume",
        reason: "The letter shows the resume's own, which are compared there.",
        scope: Scope::Always,
        keys: &[],
    },
    Ignored {
        what: "A letter's link back to the application that links to it, or to one in Trash",
        reason: "6.1 mirrors the application's link, which is compared.",
        scope: Scope::Always,
        keys: &[],
    },
    Ignored {
        what: "The content of what lies in Trash",
        reason: "Listing Trash can purge what has expired in it, so its documents and applications are only counted.",
        scope: Scope::Always,
        keys: &["application/trashedAt"],
    },
    Ignored {
        what: "Other spellings of the same thing",
        reason: "Versions differ in whether an unset value is absent, null, empty or its default, in `<br>` or `<br />`, and in what a stylesheet with no rules holds.",
        scope: Scope::Always,
        keys: &[],
    },
    Ignored {
        what: "A letter's other copies of a sender and design, but for the template of a letter with no resume",
        reason: "The server copies them at the moment of writing, from the resume or from its own defaults.",
        scope: Scope::AgainstFixture,
        keys: &[
            "style.basics",
            "style.picture",
            "style.metadata",
            "style.metadata.template",
            "data.style.basics",
            "data.style.picture",
            "data.style.metadata",
            "data.style.metadata.template",
        ],
    },
    Ignored {
        what: "Settings that came with 6.1: a resume's sharing options, an interview's participants, audience and time zone, and records of AI use",
        reason: "A fixture cannot state them, since it must fit 6.0 too.",
        scope: Scope::AgainstFixture,
        keys: &[
            "resume/allowWordDownload",
            "resume/showInSearchEngines",
            "resume/hideContactDetails",
            "resume/isPrimary",
            "interview/participants",
            "interview/audience",
            "interview/timezone",
            "aiOperationIds",
            "aiUsage",
            "data.aiOperationIds",
            "data.aiUsage",
        ],
    },
    Ignored {
        what: "Fields that this release does not know",
        reason: "A fixture cannot state them. A warning names each once.",
        scope: Scope::AgainstFixture,
        keys: &[],
    },
];

/// The custom section's id is ours, and the page layout refers to it.
const KEEPS_ITS_ID: &str = "custom section";

/// Marks the fields of a kind that are on the list.
pub(super) fn mark(kind: &str, fields: &mut [Field]) {
    if kind == KEEPS_ITS_ID {
        return;
    }
    for field in fields {
        let stored_at = field.stored_at.join(".");
        field.compared = match keys_in(kind).find(|(key, _)| *key == stored_at) {
            None => Compared::Always,
            Some((_, Scope::Always)) => Compared::Never,
            Some((_, Scope::AgainstFixture)) => Compared::WhereStated,
        };
    }
}

/// The keys that are dropped from a kind's JSON if the schema has no field for them.
pub(super) fn keys_of(kind: &str) -> Vec<String> {
    let always = keys_in(kind).filter(|(_, scope)| *scope == Scope::Always);
    always.map(|(key, _)| key.into()).collect()
}

/// Whether a key that the schema has no field for, written as `kind.key`, is on the list.
pub(crate) fn is_listed(field: &str) -> bool {
    let (kind, path) = field.split_once('.').unwrap_or_default();
    keys_in(kind).any(|(listed, _)| {
        let rest = path.strip_prefix(listed);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    })
}

/// The listed keys that apply to a kind.
fn keys_in(kind: &str) -> impl Iterator<Item = (&'static str, Scope)> {
    KEYS.iter()
        .filter(move |listed| listed.only_kind.is_none_or(|only| only == kind))
        .map(|listed| (listed.key, listed.scope))
}

struct ListedKey {
    only_kind: Option<&'static str>,
    key: &'static str,
    scope: Scope,
}

/// Taken apart once, since every kind asks at every start of the program.
static KEYS: LazyLock<Vec<ListedKey>> = LazyLock::new(|| {
    let mut keys = Vec::new();
    for entry in IGNORED {
        for written in entry.keys {
            let parts = written.split_once('/');
            keys.push(ListedKey {
                only_kind: parts.map(|(kind, _)| kind),
                key: parts.map_or(*written, |(_, key)| key),
                scope: entry.scope,
            });
        }
    }
    keys
});
