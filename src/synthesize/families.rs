//! The families of generated questions. Each tries to ask about one application, and may find nothing to ask.

use super::draft::{DATE, Draft, EMAIL, NAME, NUMBER, TEXT, TIME};
use crate::{
    question::{
        Condition,
        Shortcut::{CurrentDocument, LocalTime},
        Step,
    },
    reactive_resume::Generation,
};

/// What a generated question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, clap::ValueEnum)]
#[strum(serialize_all = "kebab-case")]
#[allow(
    missing_docs,
    reason = "the names say it, and comments would clutter --help"
)]
pub enum Topic {
    Applications,
    Links,
    Snapshots,
    CurrentDocuments,
    Versions,
    Interviews,
    TimeZones,
    Requirements,
    Contacts,
}

impl Topic {
    /// Whether a server stores anything to ask about under it.
    pub fn fits(self, server: Generation) -> bool {
        FAMILIES
            .iter()
            .any(|family| family.topic == self && family.fits(server))
    }
}

impl Family {
    pub fn fits(&self, server: Generation) -> bool {
        server == Generation::V6 || self.needs == Nothing
    }
}

/// What a family needs of the server.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Needs {
    Nothing,
    Version6,
    /// Version 6, and its answer lies in a snapshot or a named version.
    History,
}

pub(super) struct Family {
    pub name: &'static str,
    pub topic: Topic,
    pub needs: Needs,
    pub write: fn(&mut Draft) -> Option<()>,
}

const fn family(
    name: &'static str,
    topic: Topic,
    needs: Needs,
    write: fn(&mut Draft) -> Option<()>,
) -> Family {
    Family {
        name,
        topic,
        needs,
        write,
    }
}

use Needs::{History, Nothing, Version6};
use Topic::{
    Applications, Contacts, CurrentDocuments, Interviews, Links, Requirements, Snapshots,
    TimeZones, Versions,
};

const SKILL: &str = "Answer with the skill alone, exactly as it is stored.";
const DROPPED_KEYWORD: &str =
    "Which skill keyword was on its resume as submitted, but is not on that resume now?";

pub(super) const FAMILIES: &[Family] = &[
    family("salary", Applications, Nothing, |draft| {
        draft
            .by_company()
            .read("salary")
            .ask("What salary is recorded for it?", TEXT)
    }),
    family("stage-date", Applications, Nothing, |draft| {
        let stage = draft.any_record(draft.application, "stages")?.text("stage");
        draft
            .by_company()
            .follow("stages")
            .is("stage", stage)
            .read("date")
            .ask(
                format!("On which day did it enter the stage \"{stage}\"?"),
                DATE,
            )
    }),
    family("role-by-sent-claim", Applications, History, |draft| {
        draft
            .by_sent_claim()?
            .read("role")
            .ask("Which role is it for?", TEXT)
    }),
    family("resume-email", Links, Nothing, |draft| {
        draft.by_company().read("resume.email").ask(
            "Which email address does its linked resume give now?",
            EMAIL,
        )
    }),
    family("resume-name", Links, Nothing, |draft| {
        draft
            .by_contact()?
            .read("resume.name")
            .ask("Under what name is its linked resume listed?", NAME)
    }),
    family("resume-uses", Links, Nothing, |draft| {
        let email = draft.linked("resume")?.text("email");
        draft
            .among_tagged()
            .is("resume.email", email)
            .step(Step::Count)
            .ask(
                format!(
                    "how many are linked to a resume that now gives the email address {email}?"
                ),
                NUMBER,
            )
    }),
    family("letter-date", Links, Version6, |draft| {
        let exists = draft.linked("letter").is_some();
        draft.by_company().read("letter.letter_date").ask_or_none(
            exists,
            "What date does its linked cover letter bear?",
            DATE,
        )
    }),
    family("company-by-sent-headline", Links, History, |draft| {
        draft
            .by_sent_headline()?
            .read("company")
            .ask("Which company is it for?", NAME)
    }),
    family("sent-headline", Snapshots, History, |draft| {
        draft
            .by_company()
            .read("sent_resume.headline")
            .as_submitted()
            .ask("What headline did its resume have as submitted?", TEXT)
    }),
    family("sent-phone", Snapshots, History, |draft| {
        draft
            .by_contact()?
            .read("sent_resume.phone")
            .as_submitted()
            .ask("Which phone number did its resume give as submitted?", TEXT)
    }),
    family("sent-employer", Snapshots, History, |draft| {
        draft
            .by_company()
            .follow("sent_resume.experience")
            .is("end", "present")
            .read("employer")
            .as_submitted();
        draft.ask(
            "In its resume as submitted, who is the employer in the job that has not ended?",
            NAME,
        )
    }),
    family("sent-claim", Snapshots, History, |draft| {
        draft
            .by_company()
            .figure("sent_letter.text", "percent")
            .as_submitted()
            .ask(
                "What percentage does its cover letter state, as submitted?",
                NUMBER,
            )
    }),
    family("sent-team-size", Snapshots, History, |draft| {
        draft
            .by_interview_order()?
            .figure("sent_resume.summary", "people")
            .trap(CurrentDocument);
        draft.ask(
            "How many people were in the team that its resume's summary mentions, as submitted?",
            NUMBER,
        )
    }),
    family("dropped-keyword", Snapshots, History, |draft| {
        draft
            .by_company()
            .except("sent_resume.skills.keywords", "resume.skills.keywords")
            .trap(CurrentDocument)
            .ask(DROPPED_KEYWORD, SKILL)
    }),
    family("dropped-keyword-by-contact", Snapshots, History, |draft| {
        draft
            .by_contact()?
            .except("sent_resume.skills.keywords", "resume.skills.keywords")
            .trap(CurrentDocument)
            .ask(DROPPED_KEYWORD, SKILL)
    }),
    family("letters-edited-since", Snapshots, History, |draft| {
        let edited = Condition {
            path: "sent_letter.text".into(),
            differs_from: Some("letter.text".into()),
            ..Condition::default()
        };
        draft
            .among_at_stage()?
            .step(Step::Where(edited))
            .step(Step::Count)
            .trap(CurrentDocument);
        draft.ask(
            "how many were submitted with a cover letter whose text has been changed since?",
            NUMBER,
        )
    }),
    family("current-employer", CurrentDocuments, Nothing, |draft| {
        draft
            .by_company()
            .follow("resume.experience")
            .is("end", "present")
            .read("employer");
        draft.ask("In its linked resume as it stands now, who is the employer in the job that has not ended?", NAME)
    }),
    family("school", CurrentDocuments, Nothing, |draft| {
        let degree = draft.dice.pick(&["MSc", "BSc"]);
        draft
            .by_contact()?
            .follow("resume.education")
            .is("degree", degree)
            .read("school")
            .ask(
                format!(
                    "In its linked resume as it stands now, which school is given for the {degree}?"
                ),
                NAME,
            )
    }),
    family("current-claim", CurrentDocuments, Version6, |draft| {
        draft.by_company().figure("letter.text", "percent").ask(
            "What percentage does its cover letter state as it stands now?",
            NUMBER,
        )
    }),
    family("headline-now", CurrentDocuments, History, |draft| {
        draft
            .by_sent_claim()?
            .read("resume.headline")
            .ask("What headline does its linked resume have now?", TEXT)
    }),
    family("added-keyword", CurrentDocuments, History, |draft| {
        draft
            .by_interview_order()?
            .except("resume.skills.keywords", "sent_resume.skills.keywords")
            .trap(CurrentDocument);
        draft.ask(
            "Which skill keyword is on its resume now, but was not on that resume as submitted?",
            SKILL,
        )
    }),
    family("version-headline", Versions, History, |draft| {
        let name = draft.named_version()?;
        draft.read("headline").ask(
            format!("What headline does its resume have in the version saved as \"{name}\"?"),
            TEXT,
        )
    }),
    family("version-employer", Versions, History, |draft| {
        let name = draft.named_version()?;
        draft.follow("experience").is("end", "present").read("employer").ask(
            format!(
                "In the version of its resume saved as \"{name}\", who is the employer in the job that has not ended?"
            ),
            NAME,
        )
    }),
    family("version-name", Versions, History, |draft| {
        let phone = draft
            .any_record(draft.linked("resume")?, "versions")?
            .text("phone");
        draft
            .by_company()
            .follow("resume.versions")
            .is("phone", phone)
            .read("name")
            .trap(CurrentDocument);
        draft.ask(format!("Of the versions of its resume that the user saved under a name (not submitted copies), which one gives the phone number {phone}?"), NAME)
    }),
    family("draft-claim", Versions, History, |draft| {
        let name = draft
            .linked("letter")?
            .records("versions")
            .first()?
            .text("name");
        draft.by_company()
            .figure("letter.versions.text", "percent")
            .trap(CurrentDocument)
            .ask(format!("What percentage does its cover letter state in the version saved as \"{name}\"?"), NUMBER)
    }),
    family("interview-minutes", Interviews, Version6, |draft| {
        draft.application.items("interviews").get(1)?;
        draft
            .by_company()
            .step(Step::Sum(Some("interviews.minutes".into())))
            .ask("How many minutes do its interviews add up to?", NUMBER)
    }),
    family("longest-interview", Interviews, Version6, |draft| {
        draft.application.items("interviews").get(1)?;
        draft
            .by_company()
            .follow("interviews")
            .step(Step::Largest("minutes".into()))
            .read("location")
            .ask("What location is recorded for its longest interview?", TEXT)
    }),
    family("onsite-location", Interviews, Version6, |draft| {
        draft.application.items("interviews").get(1)?;
        let exists = draft.has("interviews", "kind", "onsite");
        draft
            .by_company()
            .follow("interviews")
            .is("kind", "onsite")
            .read("location")
            .ask_or_none(
                exists,
                "What location is recorded for its interview of kind \"onsite\"?",
                TEXT,
            )
    }),
    family("interview-count", Interviews, Version6, |draft| {
        let kind = draft
            .any_record(draft.application, "interviews")?
            .text("kind");
        draft
            .among_tagged()
            .follow("interviews")
            .is("kind", kind)
            .step(Step::Count)
            .ask(
                format!("how many interviews of kind \"{kind}\" are there in all?"),
                NUMBER,
            )
    }),
    family("minutes-by-sent-keyword", Interviews, History, |draft| {
        draft.application.items("interviews").first()?;
        let group = draft.any_record(draft.application.record("sent_resume")?, "skills")?;
        let keyword = draft.any_text(group, "keywords")?;
        draft
            .among_at_stage()?
            .is("sent_resume.skills.keywords", keyword)
            .step(Step::Sum(Some("interviews.minutes".into())))
            .trap(CurrentDocument);
        draft.ask(format!("take those whose resume, as submitted, had the skill keyword {keyword}. How many minutes do all their interviews add up to?"), NUMBER)
    }),
    family("follow-up", TimeZones, Nothing, |draft| {
        draft
            .by_company()
            .read("follow_up")
            .trap(LocalTime)
            .ask("When is its follow-up due?", TIME)
    }),
    family("interview-utc-date", TimeZones, Version6, |draft| {
        let kind = draft
            .any_record(draft.application, "interviews")?
            .text("kind");
        draft
            .by_company()
            .follow("interviews")
            .is("kind", kind)
            .read("at.date")
            .trap(LocalTime)
            .ask(
                format!("On which date, in UTC, does its interview of kind \"{kind}\" start?"),
                DATE,
            )
    }),
    family("last-interview", TimeZones, Version6, |draft| {
        draft
            .by_company()
            .follow("interviews")
            .step(Step::Latest("at".into()))
            .read("location")
            .trap(LocalTime);
        draft.ask("What location is recorded for the interview of that application that starts last, in UTC?", TEXT)
    }),
    family("interview-by-sent-claim", TimeZones, History, |draft| {
        draft
            .by_sent_claim()?
            .follow("interviews")
            .step(Step::Earliest("at".into()))
            .read("at")
            .trap(LocalTime)
            .ask("When does its first interview start?", TIME)
    }),
    family("unmet-when-sent", Requirements, History, |draft| {
        let skills = draft.application.record("sent_resume")?.records("skills");
        let keywords: Vec<_> = skills
            .iter()
            .flat_map(|skill| skill.texts("keywords"))
            .collect();
        let exists = draft
            .application
            .texts("requirements")
            .iter()
            .any(|wanted| !keywords.contains(wanted));
        draft
            .by_company()
            .except("requirements", "sent_resume.skills.keywords")
            .trap(CurrentDocument);
        draft.ask_or_none(
            exists,
            "Which of its requirements was not among the skill keywords of its resume as submitted?",
            SKILL,
        )
    }),
    family("unmet-now", Requirements, Version6, |draft| {
        draft.linked("resume")?;
        draft.by_contact()?
            .except("requirements", "resume.skills.keywords")
            .ask("Which of its requirements is not among the skill keywords of its resume as it stands now?", SKILL)
    }),
    family("requirement-count", Requirements, Version6, |draft| {
        let skill = draft.any_text(draft.application, "requirements")?;
        draft
            .among_tagged()
            .is("requirements", skill)
            .step(Step::Count)
            .ask(
                format!("how many have {skill} among their requirements?"),
                NUMBER,
            )
    }),
    family("recruiter-email", Contacts, Version6, |draft| {
        draft
            .by_company()
            .follow("contacts")
            .is("type", "Recruiter")
            .read("email")
            .ask(
                "What is the email address of its contact of type \"Recruiter\"?",
                EMAIL,
            )
    }),
    family("hiring-manager", Contacts, Nothing, |draft| {
        let exists = draft.has("contacts", "type", "Hiring manager");
        draft
            .by_company()
            .follow("contacts")
            .is("type", "Hiring manager")
            .read("name")
            .ask_or_none(
                exists,
                "Who is its contact of type \"Hiring manager\"?",
                NAME,
            )
    }),
    family("company-by-contact", Contacts, Nothing, |draft| {
        draft
            .by_contact()?
            .read("company")
            .ask("Which company is it for?", NAME)
    }),
    family("recruiter-by-sent-headline", Contacts, History, |draft| {
        draft
            .by_sent_headline()?
            .follow("contacts")
            .is("type", "Recruiter")
            .read("name")
            .ask("Who is its contact of type \"Recruiter\"?", NAME)
    }),
];
