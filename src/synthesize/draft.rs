//! The parts that generated questions are put together from. Each adds its words and its steps at once,
//! so that the two cannot come to say different things.
//!
//! A part returns `None` if the application does not suit it, and the draft is then dropped.

use super::dice::Dice;
use crate::{
    question::{Condition, Except, Shortcut, Step},
    reactive_resume::schema::{APPLICATIONS, Stage},
    record::{Record, Records},
};

/// A question in the making, about or around one application.
pub(super) struct Draft<'a> {
    pub account: &'a Records,
    pub application: &'a Record,
    pub dice: &'a mut Dice,
    /// The question's words so far.
    pub ask: String,
    /// The steps that derive its answer.
    pub steps: Vec<Step>,
    /// Shortcuts that must go wrong, or the question is dropped.
    pub traps: Vec<Shortcut>,
    /// Whether the application is picked out by its company's name.
    pub names_company: bool,
}

// The sentences that end a question and say what form its answer takes.
pub(super) const NAME: &str = "Answer with the name alone, exactly as it is stored.";
pub(super) const TEXT: &str = "Answer with that text alone, exactly as it is stored.";
pub(super) const NUMBER: &str = "Answer with the integer alone.";
pub(super) const EMAIL: &str = "Answer with the address alone.";
pub(super) const DATE: &str = "Answer as YYYY-MM-DD.";
pub(super) const TIME: &str = "Answer in UTC, as YYYY-MM-DDTHH:mm:ss.sssZ.";

/// The tag that an application shares with the others of its round.
pub(super) fn round_tag(application: &Record) -> &str {
    application.texts("tags")[0]
}

impl<'a> Draft<'a> {
    pub fn new(account: &'a Records, application: &'a Record, dice: &'a mut Dice) -> Self {
        Self {
            account,
            application,
            dice,
            ask: String::new(),
            steps: Vec::new(),
            traps: Vec::new(),
            names_company: false,
        }
    }

    pub fn tag(&self) -> &'a str {
        round_tag(self.application)
    }

    /// The application's `resume` or `letter`, as it stands now.
    pub fn linked(&self, link: &str) -> Option<&'a Record> {
        self.account.linked(self.application, link)
    }

    /// One of the records in a list of `record`, at random.
    pub fn any_record(&mut self, record: &'a Record, list: &str) -> Option<&'a Record> {
        self.dice.any(record.items(list))?.as_record()
    }

    /// One of the texts in a list of `record`, at random.
    pub fn any_text(&mut self, record: &'a Record, list: &str) -> Option<&'a str> {
        self.dice.any(record.items(list))?.as_text()
    }

    /// Whether one of the records in a list of the application has this value in a field.
    pub fn has(&self, list: &str, field: &str, value: &str) -> bool {
        self.application
            .records(list)
            .iter()
            .any(|record| record.text(field) == value)
    }

    /// Adds words to the question.
    pub fn say(&mut self, words: impl AsRef<str>) -> &mut Self {
        self.ask.push_str(words.as_ref());
        self
    }

    /// Adds a step to the derivation.
    pub fn step(&mut self, step: Step) -> &mut Self {
        self.steps.push(step);
        self
    }

    /// Keeps the records that have `value` at `path`.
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

    /// Requires that this shortcut gives a wrong answer.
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

    /// Ends the question. Always `Some`, so that a family can end with this call.
    pub fn ask(&mut self, question: impl AsRef<str>, format: &str) -> Option<()> {
        self.say(question).say(" ").say(format);
        Some(())
    }

    /// Starts the derivation from the applications of this round. Adds no words.
    fn tagged(&mut self) -> &mut Self {
        let tag = self.tag();
        self.step(Step::From(APPLICATIONS.into())).is("tags", tag)
    }

    /// "Among the applications tagged …, "
    pub fn among_tagged(&mut self) -> &mut Self {
        let tag = self.tag();
        self.tagged()
            .say(format!("Among the applications tagged \"{tag}\", "))
    }

    /// The same, narrowed to this application's stage, so that few documents need reading.
    pub fn among_at_stage(&mut self) -> Option<&mut Self> {
        let tag = self.tag();
        let stage = self.application.text("stage");
        if stage.parse() == Ok(Stage::Saved) {
            return None;
        }
        let words =
            format!("Among the applications tagged \"{tag}\" whose current stage is \"{stage}\", ");
        Some(self.tagged().is("stage", stage).say(words))
    }

    /// Picks the application by its company.
    pub fn by_company(&mut self) -> &mut Self {
        let company = self.application.text("company");
        let tag = self.tag();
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
        let name = self.any_record(self.application, "contacts")?.text("name");
        let words = format!(
            "{name} is a contact on one of the applications tagged \"{}\". Take that application. ",
            self.tag()
        );
        self.tagged().is("contacts.name", name).step(Step::One);
        Some(self.say(words))
    }

    /// Picks the application by the claim in the letter that it sent.
    pub fn by_sent_claim(&mut self) -> Option<&mut Self> {
        let letter = self.application.record("sent_letter")?.text("text");
        // A generated letter ends with its claim: "… I <claim>."
        let (_, ending) = letter.rsplit_once(" I ")?;
        let claim = ending.trim_end_matches('.');
        let condition = Condition {
            path: "sent_letter.text".into(),
            contains: Some(claim.into()),
            ..Condition::default()
        };
        let words = format!("find the one whose cover letter, as submitted, says \"{claim}\". ");
        self.among_at_stage()?;
        self.step(Step::Where(condition)).step(Step::One);
        self.trap(Shortcut::CurrentDocument);
        Some(self.say(words))
    }

    /// Picks the application by the headline of the resume that it sent.
    pub fn by_sent_headline(&mut self) -> Option<&mut Self> {
        let headline = self.application.record("sent_resume")?.text("headline");
        let words =
            format!("find the one whose resume, as submitted, had the headline \"{headline}\". ");
        self.among_at_stage()?;
        self.is("sent_resume.headline", headline).step(Step::One);
        self.trap(Shortcut::CurrentDocument);
        Some(self.say(words))
    }

    /// Picks the application whose interview is the first or last of those at its stage.
    pub fn by_interview_order(&mut self) -> Option<&mut Self> {
        let path = "interviews.at".to_owned();
        // Rolled even if the stage then rules the question out; a seed's output depends on that.
        let (step, word) = if self.dice.percent(50) {
            (Step::Earliest(path), "earliest")
        } else {
            (Step::Latest(path), "latest")
        };
        let words = format!("find the one that has the {word} interview, by start time in UTC. ");
        self.among_at_stage()?;
        Some(self.step(step).say(words))
    }

    /// Moves to one of the named versions of the application's resume.
    pub fn named_version(&mut self) -> Option<&'a str> {
        let resume = self.linked("resume")?;
        let name = self.any_record(resume, "versions")?.text("name");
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
