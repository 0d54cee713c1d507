//! The account's export, as a short cut to the documents that would each take a request.
//!
//! It does not mark what is in Trash, so the lists still say what exists. Nor does it say whether a resume has
//! a password or an application of its own, which seeding never sets. So it serves read-back, and not `verify`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};

use super::{
    Client, DocumentKind, ServerError,
    query::{Page, Query, Reply, Source},
};

/// Content stays text until it is asked for, since its tree is many times as large.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Export {
    resumes: Vec<ExportedResume>,
    /// From 6.1.
    document_versions: Option<ExportedVersions>,
}

#[derive(Deserialize)]
struct ExportedResume {
    id: String,
    data: Box<RawValue>,
}

#[derive(Deserialize)]
struct ExportedVersions {
    resumes: Vec<ExportedVersion>,
    letters: Vec<ExportedVersion>,
}

#[derive(Deserialize)]
struct ExportedVersion {
    #[serde(rename = "resumeId", alias = "coverLetterId")]
    document: String,
    id: String,
    kind: String,
    name: Option<String>,
    #[serde(rename = "createdAt")]
    created_at: String,
    data: Box<RawValue>,
}

/// A reply that holds only content.
#[derive(Serialize)]
struct Content<'a> {
    data: &'a RawValue,
}

/// Answers from the export what it holds, and asks the server for the rest.
pub(crate) struct WithExport<'a> {
    client: &'a Client,
    resumes: HashMap<String, Box<RawValue>>,
    /// Each document's versions, newest first.
    versions: HashMap<(DocumentKind, String), Vec<ExportedVersion>>,
}

impl<'a> WithExport<'a> {
    pub async fn fetch(client: &'a Client) -> Result<Self, ServerError> {
        let export: Export = client
            .get(client.api(&["auth", "account", "export"]))
            .await?;
        let resumes = export.resumes.into_iter();
        let mut source = Self {
            client,
            resumes: resumes.map(|resume| (resume.id, resume.data)).collect(),
            versions: HashMap::new(),
        };
        if let Some(versions) = export.document_versions {
            source.add_versions(DocumentKind::Resume, versions.resumes);
            source.add_versions(DocumentKind::Letter, versions.letters);
        }
        Ok(source)
    }

    fn add_versions(&mut self, kind: DocumentKind, mut versions: Vec<ExportedVersion>) {
        versions.sort_by(|a, b| (&b.created_at, &b.id).cmp(&(&a.created_at, &a.id)));
        for version in versions {
            let document = (kind, version.document.clone());
            self.versions.entry(document).or_default().push(version);
        }
    }

    /// The reply to a query as JSON, if the export has it.
    fn reply(&self, query: &Query) -> Option<String> {
        let data = match query {
            Query::Resume(id) => self.resumes.get(id)?,
            Query::Version(kind, document, id) => {
                let versions = self.versions.get(&(*kind, document.clone()))?;
                &versions.iter().find(|version| version.id == *id)?.data
            }
            Query::Versions(kind, document, page) => {
                return Some(rows(self.versions.get(&(*kind, document.clone()))?, *page));
            }
            _ => return None,
        };
        serde_json::to_string(&Content { data }).ok()
    }
}

fn rows(versions: &[ExportedVersion], page: Page) -> String {
    let mut rows = Vec::new();
    for version in versions.iter().skip(page.offset).take(page.limit) {
        rows.push(json!({
            "id": version.id,
            "kind": version.kind,
            "name": version.name,
            "createdAt": version.created_at,
        }));
    }
    json!(rows).to_string()
}

impl Source for WithExport<'_> {
    async fn fetch<T: Reply>(&self, query: Query) -> Result<T, ServerError> {
        let Some(reply) = self.reply(&query) else {
            return self.client.fetch(query).await;
        };
        serde_json::from_str(&reply).map_err(|error| ServerError::Unintelligible {
            request: "GET /api/openapi/auth/account/export".into(),
            cause: error.to_string(),
        })
    }
}
