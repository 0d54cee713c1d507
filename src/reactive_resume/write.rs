//! The writes that seeding makes. None is applied twice, and none deletes anything.

use reqwest::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::{Client, DocumentKind, Generation, ServerError, closing, resume_json, wire};
use crate::{
    calendar::Day,
    record::{Record, json::encode},
};

/// The most applications that one import takes.
pub(crate) const LARGEST_IMPORT: usize = 500;
/// The most that one bulk update takes.
pub(crate) const LARGEST_BULK_UPDATE: usize = 200;

/// How often an edit of a letter is tried again. Seeding itself causes one conflict at most.
const MOST_CONFLICTS: usize = 3;

/// A move of an application to a stage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StageMove<'a> {
    pub stage: &'a str,
    pub date: Day,
    pub closed_reason: Option<&'a str>,
}

pub(crate) struct NewApplication<'a> {
    pub record: &'a Record,
    pub first_stage: StageMove<'a>,
    /// Leave the stage's date to a later [`Client::enter_stage`].
    pub undated: bool,
    pub resume: Option<&'a str>,
    pub letter: Option<&'a str>,
}

impl NewApplication<'_> {
    fn body(&self) -> Json {
        let mut body = self.first_stage.add_to(encode(self.record), !self.undated);
        body["resumeId"] = json!(self.resume);
        body["coverLetterId"] = json!(self.letter);
        body
    }
}

fn require_count(route: &str, written: usize, sent: usize) -> Result<(), ServerError> {
    if written == sent {
        return Ok(());
    }
    Err(ServerError::Unintelligible {
        request: format!("POST /api/openapi/applications/{route}"),
        cause: format!("it counts {written} of the {sent} applications that were sent"),
    })
}

/// The least that a reply must hold to count as the record that was written.
#[derive(serde::Deserialize)]
struct Written {
    id: String,
}

impl StageMove<'_> {
    /// The same move in that version's words. `None` if it has no stage for it, and archives instead.
    pub fn in_words_of(self, generation: Generation) -> Option<Self> {
        match generation {
            Generation::V6 => Some(self),
            Generation::V5 => Some(Self {
                stage: closing::stage_on_5_2(self.stage, self.closed_reason)?,
                closed_reason: None,
                ..self
            }),
        }
    }

    fn add_to(self, mut body: Json, with_date: bool) -> Json {
        body["status"] = json!(self.stage);
        body["closedReason"] = json!(self.closed_reason);
        if with_date {
            body["stageEnteredAt"] = json!(self.date);
        }
        body
    }
}

impl Client {
    async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        body: Json,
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

    async fn change(&self, method: Method, path: &[&str], body: Json) -> Result<(), ServerError> {
        self.write::<Written>(method, path, body).await.map(drop)
    }

    pub(crate) async fn create_resume(
        &self,
        name: &str,
        slug: &str,
        tags: &[&str],
    ) -> Result<String, ServerError> {
        let body = json!({ "name": name, "slug": slug, "tags": tags, "withSampleData": false });
        self.write(Method::POST, &["resumes"], body).await
    }

    pub(crate) async fn fill_resume(
        &self,
        id: &str,
        content: &Record,
        generation: Generation,
    ) -> Result<(), ServerError> {
        self.change(
            Method::PUT,
            &["resumes", id],
            resume_json::encode(content, generation),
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
        content: &Record,
        resume: Option<&str>,
    ) -> Result<String, ServerError> {
        let mut body = encode(content);
        body["name"] = json!(name);
        if let Some(resume) = resume {
            body["resumeId"] = json!(resume);
        }
        let letter: Written = self.write(Method::POST, &["cover-letters"], body).await?;
        Ok(letter.id)
    }

    /// The server is asked for the revision, since on 6.1 an application's link raises it too.
    pub(crate) async fn edit_letter(&self, id: &str, content: &Record) -> Result<(), ServerError> {
        let mut conflicts = 0;
        loop {
            let stored: wire::LetterState = self.get(self.api(&["cover-letters", id])).await?;
            let mut body = encode(content);
            body["expectedRevision"] = json!(stored.revision);
            // An address block that is left out would stay.
            if !stored.recipient.is_empty() && body.get("recipient").is_none() {
                body["recipient"] = json!("");
            }
            match self.change(Method::PUT, &["cover-letters", id], body).await {
                // A link landed between the read and the write, which therefore changed nothing.
                Err(ServerError::Rejected { status: 409, .. }) if conflicts < MOST_CONFLICTS => {
                    conflicts += 1;
                }
                result => return result,
            }
        }
    }

    pub(crate) async fn create_application(
        &self,
        new: &NewApplication<'_>,
    ) -> Result<String, ServerError> {
        self.write(Method::POST, &["applications"], new.body())
            .await
    }

    /// At most [`LARGEST_IMPORT`]. The server makes all of them or none.
    pub(crate) async fn import_applications(
        &self,
        applications: &[NewApplication<'_>],
    ) -> Result<(), ServerError> {
        let items: Json = applications.iter().map(NewApplication::body).collect();
        let body = Json::from_iter([("items", items)]);
        let reply: wire::Imported = self
            .write(Method::POST, &["applications", "import"], body)
            .await?;
        require_count("import", reply.imported, applications.len())
    }

    /// Moves at most [`LARGEST_BULK_UPDATE`] to a stage as of now, or with `None` archives them. Only on 5.2.
    pub(crate) async fn move_applications(
        &self,
        ids: &[&str],
        stage: Option<&str>,
    ) -> Result<(), ServerError> {
        let body = match stage {
            Some(stage) => json!({ "ids": ids, "status": stage }),
            None => json!({ "ids": ids, "archived": true }),
        };
        let reply: wire::Updated = self
            .write(Method::POST, &["applications", "bulk-update"], body)
            .await?;
        require_count("bulk-update", reply.updated, ids.len())
    }

    /// Every application's timeline. Only on 5.2, whose list has no pages.
    pub(crate) async fn timelines(&self) -> Result<Vec<wire::Timeline>, ServerError> {
        let mut url = self.api(&["applications"]);
        url.set_query(Some("includeArchived=true"));
        self.get(url).await
    }

    /// Safe to repeat: the server adds an entry only when the stage changes.
    /// With `dates_first`, the stage before it was left undated and is of the same day.
    pub(crate) async fn enter_stage(
        &self,
        id: &str,
        entry: StageMove<'_>,
        dates_first: bool,
    ) -> Result<(), ServerError> {
        let body = entry.add_to(json!({}), true);
        let stored: wire::Timeline = self.write(Method::PUT, &["applications", id], body).await?;
        self.date_stage(id, stored.activity, entry, dates_first)
            .await
    }

    /// Dates the stage that has just been entered, unless `activity` shows it on its day already.
    pub(crate) async fn date_stage(
        &self,
        id: &str,
        mut activity: Vec<wire::Activity>,
        entry: StageMove<'_>,
        dates_first: bool,
    ) -> Result<(), ServerError> {
        // Ids grow with time, so the last is the entry just made.
        activity.sort_by(|a, b| a.id.cmp(&b.id));
        let Some(added) = activity.iter().rfind(|stored| stored.stage == entry.stage) else {
            return Err(ServerError::Unintelligible {
                request: format!("PUT /api/openapi/applications/{id}"),
                cause: format!("it shows no entry for the stage `{}`", entry.stage),
            });
        };
        // 5.2 ignores the date in an update, and never lets another stage be dated after the current one.
        let mut to_date = if dates_first {
            vec![&activity[0], added]
        } else {
            vec![added]
        };
        if entry.date > added.at.day() {
            to_date.reverse();
        }
        for stored in to_date {
            if stored.at.day() != entry.date {
                let path = ["applications", id, "timeline", &stored.id];
                self.change(Method::PUT, &path, json!({ "date": entry.date }))
                    .await?;
            }
        }
        Ok(())
    }

    /// Only on 5.2. Safe to repeat.
    pub(crate) async fn archive(&self, id: &str) -> Result<(), ServerError> {
        let body = json!({ "archived": true });
        self.change(Method::PUT, &["applications", id], body).await
    }

    pub(crate) async fn add_interview(
        &self,
        id: &str,
        interview: &Record,
    ) -> Result<(), ServerError> {
        self.change(
            Method::POST,
            &["applications", id, "interviews"],
            encode(interview),
        )
        .await
    }

    pub(crate) async fn add_note(&self, id: &str, note: &Record) -> Result<(), ServerError> {
        self.change(Method::POST, &["applications", id, "notes"], encode(note))
            .await
    }
}
