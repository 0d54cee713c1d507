//! The writes that seeding makes. Each is sent once, and none deletes anything.

use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Client, DocumentKind, ServerError,
    canonical::{self, LetterData, ResumeData},
    wire,
};
use crate::{
    account::{ClosedReason, Details, Interview, LetterContent, Note, ResumeContent, StageEntry},
    json::merged,
};

pub(crate) struct NewApplication<'a> {
    pub details: &'a Details,
    pub stage: StageEntry,
    /// Leave the stage's date to a later [`Client::enter_stage`].
    pub undated: bool,
    pub closed_reason: Option<ClosedReason>,
    pub resume: Option<&'a str>,
    pub letter: Option<&'a str>,
}

/// The least that a reply must hold to count as the record that was written.
#[derive(serde::Deserialize)]
struct Written {
    id: String,
}

fn stage_fields(entry: StageEntry, closed_reason: Option<ClosedReason>) -> Value {
    json!({ "status": entry.stage, "stageEnteredAt": entry.date, "closedReason": closed_reason })
}

impl Client {
    async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: Value,
    ) -> Result<T, ServerError> {
        // The server's write limit counts by resume, else by record, else all together.
        let bucket = body["resumeId"]
            .as_str()
            .or(path.get(1).copied())
            .unwrap_or_default();
        self.call(method, self.api(path), Some(&body), bucket)
            .await?
            .json()
    }

    async fn change(&self, method: Method, path: &[&str], body: Value) -> Result<(), ServerError> {
        self.write::<Written>(method, path, body).await.map(drop)
    }

    pub(crate) async fn create_resume(
        &self,
        name: &str,
        slug: &str,
        tags: &[String],
    ) -> Result<String, ServerError> {
        self.write(
            Method::POST,
            &["resumes"],
            json!({ "name": name, "slug": slug, "tags": tags, "withSampleData": false }),
        )
        .await
    }

    pub(crate) async fn fill_resume(
        &self,
        id: &str,
        content: &ResumeContent,
    ) -> Result<(), ServerError> {
        self.change(
            Method::PUT,
            &["resumes", id],
            Value::from_iter([("data", ResumeData::new(content).to_json())]),
        )
        .await
    }

    pub(crate) async fn save_version(
        &self,
        kind: DocumentKind,
        id: &str,
        name: &str,
    ) -> Result<(), ServerError> {
        self.change(
            Method::POST,
            &[kind.route(), id, "versions"],
            json!({ "name": name }),
        )
        .await
    }

    pub(crate) async fn create_letter(
        &self,
        name: &str,
        content: &LetterContent,
        resume: Option<&str>,
    ) -> Result<String, ServerError> {
        let link = resume.map_or(Value::Null, |resume| json!({ "resumeId": resume }));
        let letter: Written = self
            .write(
                Method::POST,
                &["cover-letters"],
                merged([
                    json!({ "name": name }),
                    json!(LetterData::new(content)),
                    link,
                ]),
            )
            .await?;
        Ok(letter.id)
    }

    /// Reads the revision first: in later servers, linking a letter raises it too.
    pub(crate) async fn edit_letter(
        &self,
        id: &str,
        content: &LetterContent,
    ) -> Result<(), ServerError> {
        let letter: wire::Letter = self.get(self.api(&["cover-letters", id])).await?;
        self.change(
            Method::PUT,
            &["cover-letters", id],
            merged([
                json!({ "expectedRevision": letter.revision }),
                json!(LetterData::new(content)),
            ]),
        )
        .await
    }

    pub(crate) async fn create_application(
        &self,
        new: NewApplication<'_>,
    ) -> Result<String, ServerError> {
        let links = json!({ "resumeId": new.resume, "coverLetterId": new.letter });
        let mut body = merged([
            canonical::application(new.details),
            stage_fields(new.stage, new.closed_reason),
            links,
        ]);
        if new.undated {
            body.as_object_mut()
                .map(|fields| fields.shift_remove("stageEnteredAt"));
        }
        self.write(Method::POST, &["applications"], body).await
    }

    /// Safe to repeat: the server adds an entry only when the stage changes.
    /// With `dates_first`, the stage before it was left undated and is of the same day.
    pub(crate) async fn enter_stage(
        &self,
        id: &str,
        entry: StageEntry,
        closed_reason: Option<ClosedReason>,
        dates_first: bool,
    ) -> Result<(), ServerError> {
        let mut application: wire::Application = self
            .write(
                Method::PUT,
                &["applications", id],
                stage_fields(entry, closed_reason),
            )
            .await?;
        // Ids grow with time, so the last is the entry just made.
        application.activity.sort_by(|a, b| a.id.cmp(&b.id));
        let added = application
            .activity
            .iter()
            .rfind(|it| it.stage == <&str>::from(entry.stage))
            .ok_or_else(|| ServerError::Unintelligible {
                request: format!("PUT /api/openapi/applications/{id}"),
                cause: format!("it shows no entry for the stage `{}`", entry.stage),
            })?;
        // 5.2 ignores the date in an update, and never lets another stage be dated after the current one.
        let mut misdated: Vec<_> = application
            .activity
            .first()
            .filter(|_| dates_first)
            .into_iter()
            .chain([added])
            .filter(|it| it.at.day() != entry.date)
            .collect();
        if entry.date > added.at.day() {
            misdated.reverse();
        }
        for it in misdated {
            self.change(
                Method::PUT,
                &["applications", id, "timeline", &it.id],
                json!({ "date": entry.date }),
            )
            .await?;
        }
        Ok(())
    }

    pub(crate) async fn add_interview(
        &self,
        id: &str,
        interview: &Interview,
    ) -> Result<(), ServerError> {
        self.change(
            Method::POST,
            &["applications", id, "interviews"],
            canonical::interview(interview),
        )
        .await
    }

    pub(crate) async fn add_note(&self, id: &str, note: &Note) -> Result<(), ServerError> {
        self.change(
            Method::POST,
            &["applications", id, "notes"],
            json!({ "text": note.text, "date": note.date }),
        )
        .await
    }
}
