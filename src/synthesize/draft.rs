//! The parts that generated questions are put together from. Each adds its words and its steps at once,
//! so that the two cannot come to say different things.

use super::dice::Dice;
use crate::{
    account::{Application, Collection, Stage},
    question::{Condition, Except, Shortcut, Step},
};

/// A question in the making, about or around one application.
pub(super) struct Draft<'a> {
    pub application: &'a Application,
    pub dice: &'a mut Dice,
    pub ask: String,
    pub steps: Vec<Step>,
    /// Shortcuts that must go wrong, or the question is dropped.
    pub traps: Vec<Shortcut>,
    /// Whether the application is picked out by its company's name.
    pub names_company: bool,
}

pub(super) const NAME: &str = "Answer with the name alone, exactly as it is stored.";
pub(super) const TEXT: &str = "Answer with that text alone, exactly as it is stored.";
pub(super) const NUMBER: &str = "Answer with the integer alone.";
pub(super) const EMAIL: &str = "Answer with the address alone.";
pub(super) const DATE: &str = "Answer as YYYY-MM-DD.";
pub(super) const TIME: &str = "Answer in UTC, as YYYY-MM-DDTHH:mm:ss.sssZ.";

impl<'a> Draft<'a> {
    pub fn tag(&self) -> &'a str {
        &self.application.details.tags[0]
    }

    pub fn say(&mut self, words: impl AsRef<str>) -> &mut Self {
        self.ask.push_str(words.as_ref());
        self
    }

    pub fn step(&mut self, step: Step) -> &mut Self {
        self.steps.push(step);
        self
    }

    pub fn is(&mut self, path: &str, value: impl ToString) -> &mut Self {
        self.step(Step::Where(Condition {
            path: path.into(),
            is: Some(value.to_string()),
            ..Condition::default()
        }))
    }

    pub fn follow(&mut self, path: &str) -> &mut Self {
        self.step(Step::Follow(path.into()))
    }

    pub fn read(&mut self, path: &str) -> &mut Self {
        self.step(Step::Read(path.into()))
    }

    /// The number before `unit` in the text at `path`.
    pub fn figure(&mut self, path: &str, unit: &str) -> &mut Self {
        self.read(path)
            .step(Step::Extract(format!("([0-9]+) {unit}")))
    }

    pub fn except(&mut self, values: &str, among: &str) -> &mut Self {
        self.step(Step::Except(Except {
            values: values.into(),
            among: among.into(),
        }))
    }

    pub fn trap(&mut self, trap: Shortcut) -> &mut Self {
        self.traps.push(trap);
        self
    }

    /// Ends the question. The same words serve whether or not there is one, so they give nothing away.
    pub fn ask_or_none(&mut self, exists: bool, question: &str, format: &str) -> Option<()> {
        if !exists {
            self.step(Step::None("none".into()));
        }
        self.ask(
            question,
            &format!("{format} If there is none, answer with the word none."),
        )
    }

    pub fn ask(&mut self, question: impl AsRef<str>, format: &str) -> Option<()> {
        self.say(question).say(" ").say(format);
        Some(())
    }

    fn tagged(&mut self) -> &mut Self {
        let tag = self.tag();
        self.step(Step::From(Collection::Applications))
            .is("tags", tag)
    }

    /// "Among the applications tagged …, "
    pub fn among_tagged(&mut self) -> &mut Self {
        let tag = self.tag();
        self.tagged()
            .say(format!("Among the applications tagged \"{tag}\", "))
    }

    /// The same, narrowed to this application's stage, so that few documents need reading.
    pub fn among_at_stage(&mut self) -> Option<&mut Self> {
        let (tag, stage) = (
            self.tag(),
            Some(self.application.stage).filter(|stage| *stage != Stage::Saved)?,
        );
        let words =
            format!("Among the applications tagged \"{tag}\" whose current stage is \"{stage}\", ");
        Some(self.tagged().is("stage", stage).say(words))
    }

    /// Picks the application by its company.
    pub fn by_company(&mut self) -> &mut Self {
        let (company, tag) = (&self.application.details.company, self.tag());
        self.names_company = true;
        self.tagged()
            .is("company", company)
            .step(Step::One)
            .say(format!(
                "Look up the application to {company}, which is tagged \"{tag}\". "
            ))
    }

    /// Picks the application by one of its contacts.
    pub fn by_contact(&mut self) -> Option<&mut Self> {
        let name = &self.dice.any(&self.application.details.contacts)?.name;
        let words = format!(
            "{name} is a contact on one of the applications tagged \"{}\". Take that application. ",
            self.tag()
        );
        Some(
            self.tagged()
                .is("contacts.name", name)
                .step(Step::One)
                .say(words),
        )
    }

    /// Picks the application by the claim in the letter that it sent.
    pub fn by_sent_claim(&mut self) -> Option<&mut Self> {
        let claim = self
            .application
            .sent_letter
            .as_ref()?
            .text
            .rsplit_once(" I ")?
            .1
            .trim_end_matches('.');
        let condition = Condition {
            path: "sent_letter.text".into(),
            contains: Some(claim.into()),
            ..Condition::default()
        };
        let words = format!("find the one whose cover letter, as submitted, says \"{claim}\". ");
        Some(
            self.among_at_stage()?
                .step(Step::Where(condition))
                .step(Step::One)
                .trap(Shortcut::CurrentDocument)
                .say(words),
        )
    }

    /// Picks the application by the headline of the resume that it sent.
    pub fn by_sent_headline(&mut self) -> Option<&mut Self> {
        let headline = &self.application.sent_resume.as_ref()?.headline;
        let words =
            format!("find the one whose resume, as submitted, had the headline \"{headline}\". ");
        Some(
            self.among_at_stage()?
                .is("sent_resume.headline", headline)
                .step(Step::One)
                .trap(Shortcut::CurrentDocument)
                .say(words),
        )
    }

    /// Picks the application whose interview is the first or last of those at its stage.
    pub fn by_interview_order(&mut self) -> Option<&mut Self> {
        let path = "interviews.at".to_owned();
        let (step, word) = if self.dice.percent(50) {
            (Step::Earliest(path), "earliest")
        } else {
            (Step::Latest(path), "latest")
        };
        Some(self.among_at_stage()?.step(step).say(format!(
            "find the one that has the {word} interview, by start time in UTC. "
        )))
    }

    /// Moves to one of the named versions of the application's resume.
    pub fn named_version(&mut self) -> Option<&'a str> {
        let name = &self
            .dice
            .any(&self.application.resume.as_ref()?.versions)?
            .name;
        self.by_company()
            .follow("resume.versions")
            .is("name", name)
            .trap(Shortcut::CurrentDocument);
        Some(name)
    }

    /// Requires that what was sent differs from today's document and from the named version.
    pub fn as_submitted(&mut self) -> &mut Self {
        self.trap(Shortcut::CurrentDocument)
            .trap(Shortcut::NamedVersion)
    }
}
