//! The reads that rebuild an account, whichever route carries them, and their REST form.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Client, ServerError,
    schema::{DocumentKinds, KINDS},
    wire,
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DocumentKind {
    Resume,
    Letter,
}

impl DocumentKind {
    pub(crate) fn kinds(self) -> &'static DocumentKinds {
        match self {
            Self::Resume => &KINDS.resume,
            Self::Letter => &KINDS.letter,
        }
    }

    /// An application's field for its link to such a document.
    pub(crate) fn link_field(self) -> &'static str {
        match self {
            Self::Resume => "resume",
            Self::Letter => "letter",
        }
    }

    /// An application's field for its copy of what it sent.
    pub(crate) fn snapshot_field(self) -> &'static str {
        match self {
            Self::Resume => "sent_resume",
            Self::Letter => "sent_letter",
        }
    }

    pub(super) fn route(self) -> &'static str {
        match self {
            Self::Resume => "resumes",
            Self::Letter => "cover-letters",
        }
    }
}

/// The three lists of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Listed {
    Resumes,
    Letters,
    Applications,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Page {
    pub limit: usize,
    pub offset: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    Counts,
    Stats,
    ApplicationTrash,
    /// With no page, all of a 5.2 list, archived records included.
    List(Listed, Option<Page>),
    /// The applications with a tag, likewise.
    Tagged(String, Option<Page>),
    Resume(String),
    Letter(String),
    Versions(DocumentKind, String, Page),
    /// A document's id, then its version's.
    Version(DocumentKind, String, String),
}

/// What a query's reply is read into.
pub(crate) trait Reply: DeserializeOwned + Clone + Default + PartialEq + 'static {
    /// Records override this, since serde would copy the whole tree before they could read it.
    fn from_json(json: Value) -> serde_json::Result<Self> {
        serde_json::from_value(json)
    }
}

impl Reply for Value {}
impl Reply for wire::Counts {}
impl Reply for wire::Total {}
impl Reply for wire::Version {}

impl<T: Reply> Reply for Vec<T> {
    fn from_json(json: Value) -> serde_json::Result<Self> {
        match json {
            Value::Array(items) => items.into_iter().map(T::from_json).collect(),
            // For serde's own words on what is wrong.
            other => serde_json::from_value(other),
        }
    }
}

impl Reply for wire::Letters {
    fn from_json(mut json: Value) -> serde_json::Result<Self> {
        let items = json.get_mut("items").map(Value::take).unwrap_or_default();
        Ok(Self {
            items: Reply::from_json(items)?,
        })
    }
}

/// A route to an account. Replies have the shape of the REST contract.
pub(crate) trait Source {
    async fn fetch<T: Reply>(&self, query: Query) -> Result<T, ServerError>;

    /// `None` on a server that has no Trash for applications. The version does not tell: a 6.0.x may have it.
    async fn applications_in_trash(&self) -> Result<Option<usize>, ServerError> {
        match self.fetch::<wire::Total>(Query::ApplicationTrash).await {
            Ok(trash) => Ok(Some(trash.total)),
            Err(ServerError::ToolAbsent(_)) => Ok(None),
            // 6.0 takes `trash` for an application's id.
            Err(error) if error.is_not_found() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Source for Client {
    async fn fetch<T: Reply>(&self, query: Query) -> Result<T, ServerError> {
        let (mut url, page) = match &query {
            Query::Counts => (self.api(&["documents", "counts"]), None),
            Query::Stats => (self.api(&["applications", "stats"]), None),
            Query::ApplicationTrash => (self.api(&["applications", "trash"]), None),
            Query::List(Listed::Letters, page) => (self.api(&["cover-letters"]), *page),
            Query::List(Listed::Resumes, page) => (self.api(&["resumes"]), *page),
            Query::List(Listed::Applications, page) | Query::Tagged(_, page) => {
                (self.api(&["applications"]), *page)
            }
            Query::Letter(id) => (self.api(&["cover-letters", id]), None),
            Query::Resume(id) => (self.api(&["resumes", id]), None),
            Query::Versions(kind, id, page) => {
                (self.api(&[kind.route(), id, "versions"]), Some(*page))
            }
            Query::Version(kind, id, version) => {
                (self.api(&[kind.route(), id, "versions", version]), None)
            }
        };
        if let Some(Page { limit, offset }) = page {
            url.set_query(Some(&format!("limit={limit}&offset={offset}")));
        } else if matches!(
            query,
            Query::List(Listed::Applications, _) | Query::Tagged(..)
        ) {
            url.set_query(Some("includeArchived=true"));
        }
        if let Query::Tagged(tag, _) = &query {
            // Without the brackets, a lone tag is not taken for a list.
            url.query_pairs_mut().append_pair("tags[]", tag);
        }
        self.get(url).await
    }
}
