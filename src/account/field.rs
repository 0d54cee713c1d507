//! The account as a graph of named fields. Questions and the diff both read through this table.

use std::fmt;

use strum::VariantNames;

use super::{
    Account, Application, ClosedReason, Collection, Contact, Interview, InterviewKind, Job, Letter,
    LetterContent, Note, Resume, ResumeContent, Skill, Stage, StageEntry, Study, Version,
};
use crate::calendar::{Day, Moment};

/// A record or a value in an account.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node<'a> {
    Application(&'a Application),
    Resume(&'a Resume),
    Letter(&'a Letter),
    ResumeVersion(&'a Version<ResumeContent>),
    LetterVersion(&'a Version<LetterContent>),
    SentResume(&'a Application, &'a ResumeContent),
    SentLetter(&'a Application, &'a LetterContent),
    Job(&'a Job),
    Study(&'a Study),
    Skill(&'a Skill),
    Stage(&'a Application, &'a StageEntry),
    Interview(&'a Application, &'a Interview),
    Contact(&'a Application, &'a Contact),
    Note(&'a Application, &'a Note),
    Value(Value<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value<'a> {
    Text(&'a str),
    Number(i64),
    Day(Day),
    Moment(Moment),
}

/// The type of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Kind {
    Application,
    Resume,
    Letter,
    #[strum(to_string = "resume version")]
    ResumeVersion,
    #[strum(to_string = "letter version")]
    LetterVersion,
    #[strum(to_string = "sent resume")]
    SentResume,
    #[strum(to_string = "sent letter")]
    SentLetter,
    Job,
    Study,
    Skill,
    Stage,
    Interview,
    Contact,
    Note,
    Text,
    /// Text from a closed list.
    #[strum(to_string = "text")]
    Word(&'static [&'static str]),
    Number,
    #[strum(to_string = "date")]
    Day,
    #[strum(to_string = "time")]
    Moment,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    pub yields: Kind,
    /// Appends what the field holds on a node.
    pub read: for<'a> fn(Node<'a>, &mut Vec<Node<'a>>),
}

macro_rules! fields {
    ($table:ident: $node:ident => $pattern:pat = $subject:expr; $($name:literal: $kind:expr => $values:expr,)+) => {
        #[allow(unused_variables, reason = "the fields of a table share one pattern")]
        static $table: &[Field] = &[$(Field {
            name: $name,
            yields: $kind,
            read: |$node, found| if let $pattern = $subject { found.extend($values) },
        }),+];
    };
}

fn text(text: &str) -> Option<Node<'_>> {
    (!text.is_empty()).then_some(Node::Value(Value::Text(text)))
}

fn texts(texts: &[String]) -> impl Iterator<Item = Node<'_>> {
    texts.iter().map(|text| Node::Value(Value::Text(text)))
}

fn day<'a>(day: Day) -> Option<Node<'a>> {
    Some(Node::Value(Value::Day(day)))
}

fn moment<'a>(moment: Moment) -> Option<Node<'a>> {
    Some(Node::Value(Value::Moment(moment)))
}

const FLAG: Kind = Kind::Word(&["true", "false"]);

fn flag<'a>(set: bool) -> Option<Node<'a>> {
    text(if set { "true" } else { "false" })
}

fields! { APPLICATION: node => Node::Application(it) = node;
    "company": Kind::Text => text(&it.details.company),
    "role": Kind::Text => text(&it.details.role),
    "stage": Kind::Word(Stage::VARIANTS) => text(it.stage.into()),
    "closed_reason": Kind::Word(ClosedReason::VARIANTS) => it.closed_reason.and_then(|reason| text(reason.into())),
    "tags": Kind::Text => texts(&it.details.tags),
    "location": Kind::Text => text(&it.details.location),
    "salary": Kind::Text => text(&it.details.salary),
    "source": Kind::Text => text(&it.details.source),
    "url": Kind::Text => text(&it.details.url),
    "description": Kind::Text => text(&it.details.description),
    "requirements": Kind::Text => texts(&it.details.requirements),
    "follow_up": Kind::Moment => it.details.follow_up.and_then(moment),
    "follow_up_note": Kind::Text => text(&it.details.follow_up_note),
    "resume": Kind::Resume => it.resume.as_deref().map(Node::Resume),
    "letter": Kind::Letter => it.letter.as_deref().map(Node::Letter),
    "sent_resume": Kind::SentResume => it.sent_resume.as_deref().map(|sent| Node::SentResume(it, sent)),
    "sent_letter": Kind::SentLetter => it.sent_letter.as_deref().map(|sent| Node::SentLetter(it, sent)),
    "stages": Kind::Stage => it.stages.iter().map(|entry| Node::Stage(it, entry)),
    "interviews": Kind::Interview => it.interviews.iter().map(|entry| Node::Interview(it, entry)),
    "contacts": Kind::Contact => it.details.contacts.iter().map(|entry| Node::Contact(it, entry)),
    "notes": Kind::Note => it.notes.iter().map(|entry| Node::Note(it, entry)),
}
fields! { RESUME: node => Node::Resume(it) = node;
    "name": Kind::Text => text(&it.name),
    "tags": Kind::Text => texts(&it.tags),
    "locked": FLAG => flag(it.locked),
    "versions": Kind::ResumeVersion => it.versions.iter().map(Node::ResumeVersion),
}
fields! { LETTER: node => Node::Letter(it) = node;
    "name": Kind::Text => text(&it.name),
    "locked": FLAG => flag(it.locked),
    "versions": Kind::LetterVersion => it.versions.iter().map(Node::LetterVersion),
}
fields! { VERSION: node => Node::ResumeVersion(Version { name, .. }) | Node::LetterVersion(Version { name, .. }) = node;
    "name": Kind::Text => text(name),
}
fields! { RESUME_CONTENT: node => Some(it) = node.resume_content();
    "full_name": Kind::Text => text(&it.full_name),
    "headline": Kind::Text => text(&it.headline),
    "email": Kind::Text => text(&it.email),
    "phone": Kind::Text => text(&it.phone),
    "location": Kind::Text => text(&it.location),
    "summary": Kind::Text => text(&it.summary),
    "experience": Kind::Job => it.experience.iter().map(Node::Job),
    "education": Kind::Study => it.education.iter().map(Node::Study),
    "skills": Kind::Skill => it.skills.iter().map(Node::Skill),
}
fields! { LETTER_CONTENT: node => Some(it) = node.letter_content();
    "text": Kind::Text => text(&it.text),
    "recipient": Kind::Text => text(&it.recipient),
    "company": Kind::Text => text(&it.company),
    "letter_date": Kind::Day => it.letter_date.and_then(day),
}
fields! { JOB: node => Node::Job(it) = node;
    "employer": Kind::Text => text(&it.employer),
    "position": Kind::Text => text(&it.position),
    "location": Kind::Text => text(&it.location),
    "start": Kind::Text => text(&it.start),
    "end": Kind::Text => text(&it.end),
    "description": Kind::Text => text(&it.description),
}
fields! { STUDY: node => Node::Study(it) = node;
    "school": Kind::Text => text(&it.school),
    "degree": Kind::Text => text(&it.degree),
    "area": Kind::Text => text(&it.area),
    "start": Kind::Text => text(&it.start),
    "end": Kind::Text => text(&it.end),
}
fields! { SKILL: node => Node::Skill(it) = node;
    "name": Kind::Text => text(&it.name),
    "proficiency": Kind::Text => text(&it.proficiency),
    "keywords": Kind::Text => texts(&it.keywords),
}
fields! { STAGE: node => Node::Stage(_, it) = node;
    "stage": Kind::Word(Stage::VARIANTS) => text(it.stage.into()),
    "date": Kind::Day => day(it.date),
}
fields! { INTERVIEW: node => Node::Interview(_, it) = node;
    "at": Kind::Moment => moment(it.at),
    "kind": Kind::Word(InterviewKind::VARIANTS) => text(it.kind.into()),
    "minutes": Kind::Number => Some(Node::Value(Value::Number(it.minutes.into()))),
    "location": Kind::Text => text(&it.location),
    "notes": Kind::Text => text(&it.notes),
}
fields! { CONTACT: node => Node::Contact(_, it) = node;
    "name": Kind::Text => text(&it.name),
    "role": Kind::Text => text(&it.role),
    "type": Kind::Text => text(&it.kind),
    "email": Kind::Text => text(&it.email),
    "phone": Kind::Text => text(&it.phone),
}
fields! { NOTE: node => Node::Note(_, it) = node;
    "date": Kind::Day => day(it.date),
    "text": Kind::Text => text(&it.text),
}
fields! { PART_OF_APPLICATION: node => Some(it) = node.parent();
    "application": Kind::Application => Some(Node::Application(it)),
}
fields! { MOMENT: node => Node::Value(Value::Moment(it)) = node;
    "date": Kind::Day => day(it.day()),
}

impl Kind {
    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        let (own, shared): (&[Field], &[Field]) = match self {
            Self::Application => (APPLICATION, &[]),
            Self::Resume => (RESUME, RESUME_CONTENT),
            Self::Letter => (LETTER, LETTER_CONTENT),
            Self::ResumeVersion => (VERSION, RESUME_CONTENT),
            Self::LetterVersion => (VERSION, LETTER_CONTENT),
            Self::SentResume => (RESUME_CONTENT, PART_OF_APPLICATION),
            Self::SentLetter => (LETTER_CONTENT, PART_OF_APPLICATION),
            Self::Job => (JOB, &[]),
            Self::Study => (STUDY, &[]),
            Self::Skill => (SKILL, &[]),
            Self::Stage => (STAGE, PART_OF_APPLICATION),
            Self::Interview => (INTERVIEW, PART_OF_APPLICATION),
            Self::Contact => (CONTACT, PART_OF_APPLICATION),
            Self::Note => (NOTE, PART_OF_APPLICATION),
            Self::Moment => (MOMENT, &[]),
            Self::Text | Self::Word(_) | Self::Number | Self::Day => (&[], &[]),
        };
        own.iter().chain(shared)
    }

    pub fn is_value(self) -> bool {
        matches!(
            self,
            Self::Text | Self::Word(_) | Self::Number | Self::Day | Self::Moment
        )
    }

    /// Whether records of this kind stand in a list of their own, so that several others may link to one.
    pub fn is_listed(self) -> bool {
        matches!(self, Self::Application | Self::Resume | Self::Letter)
    }

    pub fn is_snapshot(self) -> bool {
        matches!(self, Self::SentResume | Self::SentLetter)
    }

    pub fn is_version(self) -> bool {
        matches!(self, Self::ResumeVersion | Self::LetterVersion)
    }
}

impl Field {
    pub fn of<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let mut found = Vec::new();
        (self.read)(node, &mut found);
        found
    }
}

impl Collection {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Applications => Kind::Application,
            Self::Resumes => Kind::Resume,
            Self::Letters => Kind::Letter,
        }
    }

    pub(crate) fn nodes(self, account: &Account) -> Vec<Node<'_>> {
        match self {
            Self::Applications => account.applications.iter().map(Node::Application).collect(),
            Self::Resumes => account
                .resumes
                .iter()
                .map(|resume| Node::Resume(resume))
                .collect(),
            Self::Letters => account
                .letters
                .iter()
                .map(|letter| Node::Letter(letter))
                .collect(),
        }
    }
}

impl<'a> Node<'a> {
    pub fn value(self) -> Option<Value<'a>> {
        if let Self::Value(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn resume_content(self) -> Option<&'a ResumeContent> {
        match self {
            Self::Resume(resume) => Some(&resume.current),
            Self::ResumeVersion(version) => Some(&version.content),
            Self::SentResume(_, content) => Some(content),
            _ => None,
        }
    }

    pub fn letter_content(self) -> Option<&'a LetterContent> {
        match self {
            Self::Letter(letter) => Some(&letter.current),
            Self::LetterVersion(version) => Some(&version.content),
            Self::SentLetter(_, content) => Some(content),
            _ => None,
        }
    }

    fn parent(self) -> Option<&'a Application> {
        match self {
            Self::SentResume(parent, _)
            | Self::SentLetter(parent, _)
            | Self::Stage(parent, _)
            | Self::Interview(parent, _)
            | Self::Contact(parent, _)
            | Self::Note(parent, _) => Some(parent),
            _ => None,
        }
    }

    /// Tells apart, within one account, the records that a server hands out one at a time.
    pub fn identity(self) -> Option<(Kind, usize)> {
        use std::ptr::from_ref;
        Some(match self {
            Self::Application(it) => (Kind::Application, from_ref(it).addr()),
            Self::Resume(it) => (Kind::Resume, from_ref(it).addr()),
            Self::Letter(it) => (Kind::Letter, from_ref(it).addr()),
            Self::ResumeVersion(it) => (Kind::ResumeVersion, from_ref(it).addr()),
            Self::LetterVersion(it) => (Kind::LetterVersion, from_ref(it).addr()),
            Self::SentResume(it, _) => (Kind::SentResume, from_ref(it).addr()),
            Self::SentLetter(it, _) => (Kind::SentLetter, from_ref(it).addr()),
            _ => return None,
        })
    }
}

/// What people call the node.
impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Application(it) => f.write_str(&it.details.label()),
            Self::Resume(it) => f.write_str(&it.name),
            Self::Letter(it) => f.write_str(&it.name),
            Self::ResumeVersion(it) => f.write_str(&it.name),
            Self::LetterVersion(it) => f.write_str(&it.name),
            Self::SentResume(it, _) => write!(f, "resume sent to {}", it.details.company),
            Self::SentLetter(it, _) => write!(f, "letter sent to {}", it.details.company),
            Self::Job(it) => f.write_str(&it.employer),
            Self::Study(it) => f.write_str(&it.school),
            Self::Skill(it) => f.write_str(&it.name),
            Self::Stage(_, it) => write!(f, "{} {}", it.stage, it.date),
            Self::Interview(_, it) => write!(f, "{} {}", it.kind, it.at.utc()),
            Self::Contact(_, it) => f.write_str(&it.name),
            Self::Note(_, it) => it.date.fmt(f),
            Self::Value(value) => value.fmt(f),
        }
    }
}

/// The value as an answer states it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Number(number) => number.fmt(f),
            Self::Day(day) => day.fmt(f),
            Self::Moment(moment) => f.write_str(&moment.utc()),
        }
    }
}
