//! The exact JSON that we send for a resume, a letter and an application.

use quick_xml::escape::partial_escape;
use serde::Serialize;
use serde_json::{Value, json};
use validator::Validate;

use super::limits::{filled, fits, period_end, period_start};
use crate::{
    account::{Details, Interview, LetterContent, ResumeContent},
    json::merged,
};

/// The parts of resume `data` that come from a fixture, named as the fixture names them and
/// serialized as the server does. The rest of `data` is constant.
#[derive(Validate)]
pub(crate) struct ResumeData<'a> {
    content: &'a ResumeContent,
    #[validate(custom(function = "fits::<200_000>"))]
    summary: String,
    #[validate(nested)]
    experience: Vec<JobItem<'a>>,
    #[validate(nested)]
    education: Vec<StudyItem<'a>>,
    #[validate(nested)]
    skills: Vec<SkillItem<'a>>,
}

#[derive(Serialize, Validate)]
struct JobItem<'a> {
    #[serde(rename = "company")]
    #[validate(custom(function = "filled"))]
    employer: &'a str,
    position: &'a str,
    location: &'a str,
    #[serde(skip)]
    #[validate(custom(function = "period_start"))]
    start: &'a str,
    #[serde(skip)]
    #[validate(custom(function = "period_end"))]
    end: &'a str,
    #[validate(custom(function = "fits::<200_000>"))]
    description: String,
}

#[derive(Serialize, Validate)]
struct StudyItem<'a> {
    #[validate(custom(function = "filled"))]
    school: &'a str,
    degree: &'a str,
    area: &'a str,
    #[serde(skip)]
    #[validate(custom(function = "period_start"))]
    start: &'a str,
    #[serde(skip)]
    #[validate(custom(function = "period_end"))]
    end: &'a str,
}

#[derive(Serialize, Validate)]
struct SkillItem<'a> {
    #[validate(custom(function = "filled"))]
    name: &'a str,
    proficiency: &'a str,
    keywords: &'a [String],
}

/// Between the ends of a period. With the `iso` date format, 5.2's text and 6.0's dates agree.
pub(super) const PERIOD_DASH: &str = " – ";

impl<'a> ResumeData<'a> {
    pub fn new(content: &'a ResumeContent) -> Self {
        let jobs = content.experience.iter().map(|job| JobItem {
            employer: &job.employer,
            position: &job.position,
            location: &job.location,
            start: &job.start,
            end: &job.end,
            description: html(&job.description),
        });
        let studies = content.education.iter().map(|study| StudyItem {
            school: &study.school,
            degree: &study.degree,
            area: &study.area,
            start: &study.start,
            end: &study.end,
        });
        let skills = content.skills.iter().map(|skill| SkillItem {
            name: &skill.name,
            proficiency: &skill.proficiency,
            keywords: &skill.keywords,
        });
        Self {
            content,
            summary: html(&content.summary),
            experience: jobs.collect(),
            education: studies.collect(),
            skills: skills.collect(),
        }
    }

    pub fn to_json(&self) -> Value {
        let jobs = self.experience.iter().map(|job| {
            merged([
                json!(job),
                dated(job.start, job.end),
                json!({ "roles": [] }),
            ])
        });
        let studies = self.education.iter().map(|study| {
            merged([
                json!(study),
                dated(study.start, study.end),
                json!({ "grade": "", "location": "", "description": "" }),
            ])
        });
        let skills = self.skills.iter().map(|skill| {
            merged([
                json!(skill),
                json!({ "icon": "", "iconColor": "", "level": 0 }),
            ])
        });
        let mut sections = json!({});
        for (name, icon) in SECTIONS {
            let items: Vec<Value> = match name {
                "experience" => jobs.clone().collect(),
                "education" => studies.clone().collect(),
                "skills" => skills.clone().collect(),
                _ => Vec::new(),
            };
            let identified = |(index, item)| {
                merged([
                    json!({ "id": format!("{name}-{}", index + 1), "hidden": false }),
                    item,
                ])
            };
            sections[name] = frame(
                icon,
                "items",
                items
                    .into_iter()
                    .enumerate()
                    .map(|item: (usize, Value)| identified(item))
                    .collect(),
            );
        }
        let ResumeContent {
            full_name,
            headline,
            email,
            phone,
            location,
            ..
        } = self.content;
        let shade = "rgba(0, 0, 0, 0.5)";
        let mut data = json!({
            "picture": {
                "hidden": false, "fit": "cover", "url": "", "size": 80, "rotation": 0, "aspectRatio": 1,
                "borderRadius": 0, "borderColor": shade, "borderWidth": 0, "shadowColor": shade, "shadowWidth": 0,
            },
            "basics": {
                "name": full_name, "headline": headline, "email": email, "phone": phone, "location": location,
                "website": { "url": "", "label": "" }, "customFields": [],
            },
            "summary": frame("article", "content", json!(self.summary)),
        });
        data["sections"] = sections;
        data["customSections"] = json!([]);
        data["metadata"] = metadata();
        data
    }
}

/// The first six fill the page's main column, the rest its sidebar.
const SECTIONS: [(&str, &str); 12] = [
    ("profiles", "messenger-logo"),
    ("experience", "briefcase"),
    ("education", "graduation-cap"),
    ("projects", "code-simple"),
    ("volunteer", "hand-heart"),
    ("references", "phone"),
    ("skills", "compass-tool"),
    ("certifications", "certificate"),
    ("awards", "trophy"),
    ("languages", "translate"),
    ("interests", "football"),
    ("publications", "books"),
];

fn frame(icon: &str, key: &str, body: Value) -> Value {
    let mut frame = json!({ "title": "", "icon": icon, "columns": 1, "hidden": false, "keepTogether": false, "startOnNewPage": false });
    frame[key] = body;
    frame
}

fn metadata() -> Value {
    let names = SECTIONS.map(|(name, _)| name);
    let main = [&["summary"], &names[..6]].concat();
    let font = |size: u8, weight: &str| json!({ "fontFamily": "IBM Plex Serif", "fontWeights": [weight], "fontSize": size, "lineHeight": 1.5 });
    json!({
        "template": "onyx",
        "layout": { "sidebarWidth": 35, "pages": [{ "fullWidth": false, "main": main, "sidebar": names[6..] }] },
        "page": {
            "gapX": 4, "gapY": 6, "marginX": 14, "marginY": 12, "format": "a4", "locale": "en-US", "dateFormat": "iso",
            "hideLinkUnderline": false, "hideIcons": false, "hideSectionIcons": true,
        },
        "design": {
            "level": { "icon": "star", "type": "circle" },
            "colors": { "primary": "rgba(30, 64, 175, 1)", "text": "rgba(0, 0, 0, 1)", "background": "rgba(255, 255, 255, 1)" },
        },
        "typography": { "body": font(10, "400"), "heading": font(14, "600") },
        "notes": "",
        "styleRules": [],
    })
}

fn dated(start: &str, end: &str) -> Value {
    let present = end == "present";
    let ends: Vec<_> = [start, if present { "Present" } else { end }]
        .into_iter()
        .filter(|end| !end.is_empty())
        .collect();
    json!({
        "period": ends.join(PERIOD_DASH),
        "dates": { "start": or_null(start), "end": or_null(end).filter(|_| !present), "present": present },
        "website": { "url": "", "label": "", "inlineLink": false },
    })
}

fn or_null(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Paragraphs with these three escapes alone pass the server's sanitiser unchanged.
fn html(prose: &str) -> String {
    prose
        .split_terminator("\n\n")
        .map(|paragraph| format!("<p>{}</p>", partial_escape(paragraph)))
        .collect()
}

/// A letter's fields, for a create or an update.
#[derive(Serialize, Validate)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LetterData<'a> {
    #[serde(rename = "content")]
    #[validate(custom(function = "fits::<100_000>"))]
    text: String,
    recipient_name: &'a str,
    recipient_company: &'a str,
    letter_date: Option<crate::calendar::Day>,
}

impl<'a> LetterData<'a> {
    pub fn new(content: &'a LetterContent) -> Self {
        Self {
            text: html(&content.text),
            recipient_name: &content.recipient,
            recipient_company: &content.company,
            letter_date: content.letter_date,
        }
    }
}

pub(super) fn application(details: &Details) -> Value {
    json!({
        "company": details.company,
        "role": details.role,
        "tags": details.tags,
        "location": or_null(&details.location),
        "salary": or_null(&details.salary),
        "source": or_null(&details.source),
        "sourceUrl": or_null(&details.url),
        "jobDescription": or_null(&details.description),
        "requirements": details.requirements,
        // The server refuses a negative offset here.
        "followUpAt": details.follow_up.map(|at| at.utc()),
        "followUpNote": or_null(&details.follow_up_note),
        "contacts": details.contacts,
    })
}

pub(super) fn interview(interview: &Interview) -> Value {
    json!({
        "at": interview.at.utc(),
        "kind": interview.kind,
        "durationMinutes": interview.minutes,
        "location": interview.location,
        "notes": interview.notes,
    })
}
