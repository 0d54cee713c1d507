//! What can be seen of an account, whether it came from a fixture, from REST or from MCP.

#![allow(
    missing_docs,
    reason = "the fields are named as in a fixture, whose reference describes them"
)]

mod diff;
pub(crate) mod field;

use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantNames};

pub(crate) use self::diff::describe;
pub use self::diff::{Difference, diff};
use crate::calendar::{Day, Moment};

/// Documents and applications. Each list is in the order of writing, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Account {
    pub resumes: Vec<Arc<Resume>>,
    pub letters: Vec<Arc<Letter>>,
    pub applications: Vec<Application>,
    /// How many documents lie in Trash.
    pub trash: usize,
}

/// Seeding overlaps its writes, so an application may finish before at most this many of those
/// that precede it in [`Account::applications`]. The server lists by last write.
pub(crate) const ORDER_SLACK: usize = 16;

pub type Resume = Document<ResumeContent>;
pub type Letter = Document<LetterContent>;

/// Settings outside the model, by name. Two readings of one account must agree on them too.
pub type Extras = BTreeMap<String, String>;

/// A resume or a letter. In all of the model, empty text means "not set".
#[derive(Clone, Debug, Default)]
pub struct Document<C> {
    /// The server's id; empty in a fixture.
    pub id: String,
    pub name: String,
    pub tags: Vec<String>,
    pub locked: bool,
    pub current: Arc<C>,
    /// Named versions only, oldest first.
    pub versions: Vec<Version<C>>,
    pub extras: Extras,
}

/// A document's content, saved under a name.
#[derive(Clone, Debug)]
pub struct Version<C> {
    pub name: String,
    pub content: Arc<C>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct ResumeContent {
    pub full_name: String,
    pub headline: String,
    pub email: String,
    pub phone: String,
    pub location: String,
    pub summary: String,
    pub experience: Vec<Job>,
    pub education: Vec<Study>,
    pub skills: Vec<Skill>,
}

/// `start` and `end` are `YYYY` or `YYYY-MM`; `end` may be `present`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Job {
    pub employer: String,
    pub position: String,
    pub location: String,
    pub start: String,
    pub end: String,
    pub description: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Study {
    pub school: String,
    pub degree: String,
    pub area: String,
    pub start: String,
    pub end: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Skill {
    pub name: String,
    pub proficiency: String,
    pub keywords: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct LetterContent {
    pub text: String,
    pub recipient: String,
    pub company: String,
    pub letter_date: Option<Day>,
}

#[derive(Clone, Debug, Default)]
pub struct Application {
    /// The server's id; empty in a fixture.
    pub id: String,
    pub details: Details,
    pub stage: Stage,
    pub closed_reason: Option<ClosedReason>,
    pub resume: Option<Arc<Resume>>,
    pub letter: Option<Arc<Letter>>,
    /// The resume as it stood when the application was sent.
    pub sent_resume: Option<Arc<ResumeContent>>,
    pub sent_letter: Option<Arc<LetterContent>>,
    pub stages: Vec<StageEntry>,
    pub interviews: Vec<Interview>,
    pub notes: Vec<Note>,
    pub extras: Extras,
}

/// The part of an application that is neither a link nor history.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Details {
    pub company: String,
    pub role: String,
    pub tags: Vec<String>,
    pub location: String,
    pub salary: String,
    pub source: String,
    pub url: String,
    pub description: String,
    pub requirements: Vec<String>,
    pub follow_up: Option<Moment>,
    pub follow_up_note: String,
    pub contacts: Vec<Contact>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Contact {
    pub name: String,
    pub role: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub email: String,
    pub phone: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct StageEntry {
    pub stage: Stage,
    pub date: Day,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Interview {
    pub at: Moment,
    pub kind: InterviewKind,
    pub minutes: u32,
    pub location: String,
    pub notes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Note {
    pub date: Day,
    pub text: String,
}

/// Declares an enum whose variants are written as kebab-case words everywhere.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema, Display, IntoStaticStr, VariantNames)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($(#[$attribute])* $variant),+ }
    };
}

words! {
    /// Where an application stands.
    #[derive(Default)]
    Stage { #[default] Saved, Applied, Screening, Interview, Offer, Closed }
}
words! {
    /// Why an application was closed.
    ClosedReason { NotSelected, Withdrew, AcceptedOther, NoResponse }
}
words! {
    /// The kind of an interview.
    InterviewKind { Screening, Technical, Behavioral, Onsite, Other }
}
words! {
    /// The three lists of an account.
    Collection { Applications, Resumes, Letters }
}

/// A kind of request that reads part of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Lookup {
    List(Collection),
    Resume,
    Letter,
    ResumeVersions,
    LetterVersions,
    /// A named version or a submitted snapshot.
    ResumeVersion,
    LetterVersion,
}

impl Stage {
    /// Whether reaching this stage means that the documents have gone out.
    pub fn is_sent(self) -> bool {
        !matches!(self, Self::Saved | Self::Closed)
    }
}

impl Account {
    /// How many resumes, letters and applications it holds.
    pub fn records(&self) -> usize {
        self.resumes.len() + self.letters.len() + self.applications.len()
    }

    /// Whether it holds a named version, or a submitted document that differs from today's.
    pub(crate) fn has_history(&self) -> bool {
        self.named_versions() + self.changed_since_sent() > 0
    }

    pub(crate) fn named_versions(&self) -> usize {
        self.resumes
            .iter()
            .map(|it| it.versions.len())
            .chain(self.letters.iter().map(|it| it.versions.len()))
            .sum()
    }

    /// How many submitted documents differ from today's.
    pub(crate) fn changed_since_sent(&self) -> usize {
        fn differs<C: PartialEq>(
            sent: &Option<Arc<C>>,
            document: &Option<Arc<Document<C>>>,
        ) -> usize {
            sent.as_ref()
                .zip(document.as_ref())
                .is_some_and(|(sent, document)| *sent != document.current)
                .into()
        }
        self.applications
            .iter()
            .map(|it| differs(&it.sent_resume, &it.resume) + differs(&it.sent_letter, &it.letter))
            .sum()
    }

    /// The account as a server that takes no snapshots would hold it.
    pub(crate) fn without_snapshots(&self) -> Self {
        let forget = |application: &Application| Application {
            sent_resume: None,
            sent_letter: None,
            ..application.clone()
        };
        Self {
            applications: self.applications.iter().map(forget).collect(),
            resumes: self.resumes.clone(),
            letters: self.letters.clone(),
            trash: self.trash,
        }
    }
}

/// What an application is called, since it has no name of its own.
pub(crate) fn application_label(company: &str, role: &str) -> String {
    format!("{company} / {role}")
}

impl Details {
    pub(crate) fn label(&self) -> String {
        application_label(&self.company, &self.role)
    }
}

/// Prose in the one form that survives HTML: single spaces, and a blank line between paragraphs.
pub(crate) fn prose(text: &str) -> String {
    let mut prose = String::with_capacity(text.len());
    let mut gap = "";
    for line in text.lines() {
        let mut words = line.split_whitespace().peekable();
        if words.peek().is_none() && !prose.is_empty() {
            gap = "\n\n";
        }
        for word in words {
            prose.extend([gap, word]);
            gap = " ";
        }
    }
    prose
}
