//! The server's records, as far as we read them, and their meaning in the account model.
//! Unknown keys are ignored, because later servers add some; keys that 5.2 lacks have defaults.

use serde::Deserialize;

use super::canonical::PERIOD_DASH;
use crate::{
    account::{self, ClosedReason, InterviewKind, LetterContent, ResumeContent, Stage, prose},
    calendar::{Day, Moment},
};

/// Declares records that can be read, copied and compared.
macro_rules! records {
    ($($(#[$attribute:meta])* struct $name:ident $body:tt)+) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Deserialize)]
        #[serde(rename_all = "camelCase")]
        $(#[$attribute])*
        pub(crate) struct $name $body
    )+};
}

records! {
    struct Health { pub service: String, pub status: String, pub version: Option<String> }
    #[serde(default)]
    struct Fault { pub code: String, pub message: String, pub data: serde_json::Value }
    struct Counts {
        pub resume: usize, pub letter: usize, pub trash: usize,
        /// Without a flattened field, serde would take `[0, 0, 0]` for the counts too.
        #[serde(flatten)] only_from_an_object: (),
    }
    struct Stats { pub total: usize }

    struct ResumeRow {
        pub id: String,
        #[serde(default)] pub name: String,
        #[serde(default)] pub tags: Vec<String>,
        #[serde(default)] pub is_locked: bool,
        pub updated_at: Option<Moment>,
    }
    struct Resume { pub data: ResumeData }
    #[serde(default)]
    struct ResumeData { basics: Basics, summary: Summary, sections: Sections, custom_sections: Vec<Unread> }
    struct Unread {}
    #[serde(default)]
    struct Basics { name: String, headline: String, email: String, phone: String, location: String }
    #[serde(default)]
    struct Summary { content: String }
    #[serde(default)]
    struct Sections {
        experience: Section, education: Section, skills: Section,
        profiles: Other, projects: Other, languages: Other, interests: Other, awards: Other,
        certifications: Other, publications: Other, volunteer: Other, references: Other,
    }
    #[serde(default)]
    struct Other { items: Vec<Unread> }
    #[serde(default)]
    struct Section { items: Vec<Item> }
    /// The keys of the three kinds of item that we model.
    #[serde(default)]
    struct Item {
        company: String, position: String, location: String, description: String,
        school: String, degree: String, area: String,
        name: String, proficiency: String, keywords: Vec<String>,
        period: String, dates: Option<Dates>, hidden: bool, roles: Vec<Unread>,
    }
    #[serde(default)]
    struct Dates { start: Option<String>, end: Option<String>, present: bool, raw: Option<String> }

    struct Letters { pub items: Vec<Letter> }
    #[serde(default)]
    struct Letter {
        pub id: String, pub name: String, pub is_locked: bool, pub revision: u64, pub updated_at: Option<Moment>,
        pub recipient: String, content: String, recipient_name: String, recipient_company: String, letter_date: Option<String>,
    }
    struct LetterVersion { pub data: Letter }
    struct Version { pub id: String, pub kind: Option<String>, pub name: Option<String>, pub created_at: Option<Moment> }

    #[serde(default)]
    struct Application {
        pub id: String, pub company: String, pub role: String, status: String, closed_reason: Option<String>, archived: bool, notes: Option<String>,
        tags: Vec<String>, requirements: Vec<String>, contacts: Vec<Contact>, pub activity: Vec<Activity>,
        location: Option<String>, salary: Option<String>, source: Option<String>, source_url: Option<String>,
        job_description: Option<String>, follow_up_at: Option<Moment>, follow_up_note: Option<String>,
        pub resume_id: Option<String>, pub cover_letter_id: Option<String>,
        pub sent_resume_version_id: Option<String>, pub sent_cover_letter_version_id: Option<String>,
        pub updated_at: Option<Moment>,
    }
    #[serde(default)]
    struct Contact { name: String, role: String, r#type: String, email: String, phone: String }
    #[serde(default)]
    struct Activity {
        pub id: String, pub r#type: String, pub at: Moment, pub stage: String,
        text: String, kind: String, duration_minutes: u32, location: String, notes: String,
    }
}

fn text_of(html: &str) -> String {
    if html.is_empty() {
        return String::new();
    }
    let renderer = html2text::config::with_decorator(html2text::render::TrivialDecorator::new());
    // Wide enough that no word is ever broken.
    prose(
        &renderer
            .string_from_read(html.as_bytes(), 2 * html.len() + 80)
            .unwrap_or_else(|_| html.to_owned()),
    )
}

fn word<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(text)).ok()
}

impl Item {
    fn period(&self) -> (String, String) {
        let present = |end: &str| {
            if end.eq_ignore_ascii_case("present") {
                "present".to_owned()
            } else {
                end.to_owned()
            }
        };
        match (&self.dates, self.period.split_once(PERIOD_DASH)) {
            (
                Some(Dates {
                    raw: None,
                    start,
                    end,
                    present,
                }),
                _,
            ) => (
                start.clone().unwrap_or_default(),
                if *present {
                    "present".into()
                } else {
                    end.clone().unwrap_or_default()
                },
            ),
            (_, Some((start, end))) => (start.to_owned(), present(end)),
            _ if present(&self.period) == "present" => (String::new(), "present".into()),
            _ => (self.period.clone(), String::new()),
        }
    }
}

impl ResumeData {
    /// Content that no fixture writes, and that a model would read all the same.
    pub fn extras(&self) -> account::Extras {
        let it = &self.sections;
        let modelled = || {
            [&it.experience, &it.education, &it.skills]
                .into_iter()
                .flat_map(|section| &section.items)
        };
        let others = [
            &it.profiles,
            &it.projects,
            &it.languages,
            &it.interests,
            &it.awards,
            &it.certifications,
            &it.publications,
            &it.volunteer,
            &it.references,
        ];
        let counts = [
            (
                "hidden items",
                modelled().filter(|item| item.hidden).count(),
            ),
            (
                "roles within jobs",
                modelled().map(|item| item.roles.len()).sum(),
            ),
            (
                "items in other sections",
                others.iter().map(|section| section.items.len()).sum(),
            ),
            ("custom sections", self.custom_sections.len()),
        ];
        counts
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(name, count)| (name.into(), count.to_string()))
            .collect()
    }
}

impl From<ResumeData> for ResumeContent {
    fn from(
        ResumeData {
            basics,
            summary,
            sections,
            ..
        }: ResumeData,
    ) -> Self {
        let job = |item: Item| {
            let (start, end) = item.period();
            account::Job {
                employer: item.company,
                position: item.position,
                location: item.location,
                start,
                end,
                description: text_of(&item.description),
            }
        };
        let study = |item: Item| {
            let (start, end) = item.period();
            account::Study {
                school: item.school,
                degree: item.degree,
                area: item.area,
                start,
                end,
            }
        };
        let skill = |item: Item| account::Skill {
            name: item.name,
            proficiency: item.proficiency,
            keywords: item.keywords,
        };
        Self {
            full_name: basics.name,
            headline: basics.headline,
            email: basics.email,
            phone: basics.phone,
            location: basics.location,
            summary: text_of(&summary.content),
            experience: sections.experience.items.into_iter().map(job).collect(),
            education: sections.education.items.into_iter().map(study).collect(),
            skills: sections.skills.items.into_iter().map(skill).collect(),
        }
    }
}

impl From<&Letter> for LetterContent {
    fn from(letter: &Letter) -> Self {
        Self {
            text: text_of(&letter.content),
            recipient: letter.recipient_name.clone(),
            company: letter.recipient_company.clone(),
            letter_date: letter
                .letter_date
                .as_ref()
                .and_then(|date| date.parse::<Day>().ok()),
        }
    }
}

/// Without its documents. What the model has no word for goes to `extras`, so that the diff shows it.
impl From<Application> for account::Application {
    fn from(mut record: Application) -> Self {
        // Oldest first; entries of one instant are in the order of writing already.
        record.activity.sort_by_key(|entry| entry.at);
        let contact = |it: Contact| account::Contact {
            name: it.name,
            role: it.role,
            kind: it.r#type,
            email: it.email,
            phone: it.phone,
        };
        let mut application = Self {
            id: record.id,
            details: account::Details {
                company: record.company,
                role: record.role,
                tags: record.tags,
                location: record.location.unwrap_or_default(),
                salary: record.salary.unwrap_or_default(),
                source: record.source.unwrap_or_default(),
                url: record.source_url.unwrap_or_default(),
                description: record.job_description.unwrap_or_default(),
                requirements: record.requirements,
                follow_up: record.follow_up_at,
                follow_up_note: record.follow_up_note.unwrap_or_default(),
                contacts: record.contacts.into_iter().map(contact).collect(),
            },
            stage: word(&record.status).unwrap_or(Stage::Closed),
            closed_reason: record
                .closed_reason
                .and_then(|reason| word::<ClosedReason>(&reason)),
            ..Self::default()
        };
        if word::<Stage>(&record.status).is_none() {
            application.extras.insert("status".into(), record.status);
        }
        application.extras.extend(
            record
                .notes
                .filter(|notes| !notes.is_empty())
                .map(|notes| ("notes field".into(), notes)),
        );
        if record.archived {
            application.extras.insert("archived".into(), "true".into());
        }
        for entry in record.activity {
            let date = entry.at.day();
            match (
                entry.r#type.as_str(),
                word(&entry.stage),
                word::<InterviewKind>(&entry.kind),
            ) {
                ("stage", Some(stage), _) => {
                    application.stages.push(account::StageEntry { stage, date })
                }
                ("note", ..) => application.notes.push(account::Note {
                    date,
                    text: entry.text,
                }),
                ("interview", _, Some(kind)) => application.interviews.push(account::Interview {
                    at: entry.at,
                    kind,
                    minutes: entry.duration_minutes,
                    location: entry.location,
                    notes: entry.notes,
                }),
                (other, ..) => drop(application.extras.insert(
                    format!("activity[{}]", entry.at.utc()),
                    format!("{other} {}{}", entry.stage, entry.kind),
                )),
            }
        }
        application
    }
}
