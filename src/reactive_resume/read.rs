//! Rebuilds an [`Account`] from a server, fetching each record once.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    DocumentKind, Generation, ServerError,
    paging::{LARGEST_PAGE, List, Row},
    query::{Page, Query, Record, Source},
    wire,
};
use crate::account::{
    Account, Application, Collection, Document, LetterContent, ResumeContent, Version,
};

/// How to read an account.
#[derive(Clone, Copy, Debug)]
pub struct ReadOptions {
    /// The server's contract.
    pub generation: Generation,
    /// Records to a page, from 1 to 100.
    pub page_size: usize,
    /// How many records to fetch at once.
    pub concurrency: usize,
}

impl ReadOptions {
    /// The fewest requests: pages of 100.
    pub fn quickest(generation: Generation, concurrency: usize) -> Self {
        Self {
            generation,
            page_size: LARGEST_PAGE,
            concurrency,
        }
    }
}

pub(crate) struct Reader<'a, S> {
    source: &'a S,
    options: ReadOptions,
    /// Oddities that did not stop the reading.
    pub remarks: RefCell<Vec<String>>,
}

/// The three lists, oldest first.
pub(crate) struct Listing {
    resumes: Vec<wire::ResumeRow>,
    letters: Vec<wire::Letter>,
    applications: Vec<wire::Application>,
    pub trash: usize,
}

impl Listing {
    /// The account as far as the lists show it: no links, no versions, no resume content.
    pub fn into_outline(self) -> Account {
        Account {
            resumes: self
                .resumes
                .into_iter()
                .map(|row| Arc::new(resume_outline(row)))
                .collect(),
            letters: self
                .letters
                .iter()
                .map(|row| Arc::new(letter_outline(row)))
                .collect(),
            applications: self
                .applications
                .into_iter()
                .map(Application::from)
                .collect(),
            trash: self.trash,
        }
    }
}

fn resume_outline(row: wire::ResumeRow) -> Document<ResumeContent> {
    Document {
        id: row.id,
        name: row.name,
        tags: row.tags,
        locked: row.is_locked,
        ..Document::default()
    }
}

fn letter_outline(row: &wire::Letter) -> Document<LetterContent> {
    Document {
        id: row.id.clone(),
        name: row.name.clone(),
        locked: row.is_locked,
        current: Arc::new(row.into()),
        extras: (!row.recipient.is_empty())
            .then(|| ("address block".into(), row.recipient.clone()))
            .into_iter()
            .collect(),
        ..Document::default()
    }
}

/// What differs between reading a resume's versions and a letter's.
trait Content: Sized {
    const KIND: DocumentKind;
    type Wire: Record;
    fn from_wire(version: Self::Wire) -> Self;
}

impl Content for ResumeContent {
    const KIND: DocumentKind = DocumentKind::Resume;
    type Wire = wire::Resume;
    fn from_wire(version: wire::Resume) -> Self {
        version.data.into()
    }
}

impl Content for LetterContent {
    const KIND: DocumentKind = DocumentKind::Letter;
    type Wire = wire::LetterVersion;
    fn from_wire(version: wire::LetterVersion) -> Self {
        (&version.data).into()
    }
}

impl<'a, S: Source> Reader<'a, S> {
    pub fn new(source: &'a S, options: ReadOptions) -> Self {
        let options = ReadOptions {
            page_size: options.page_size.clamp(1, LARGEST_PAGE),
            concurrency: options.concurrency.max(1),
            ..options
        };
        Self {
            source,
            options,
            remarks: RefCell::default(),
        }
    }

    pub async fn account(&self) -> Result<Account, ServerError> {
        let Listing {
            resumes,
            letters,
            applications,
            trash,
        } = self.listing().await?;
        let (resumes, letters, snapshots) = tokio::try_join!(
            self.each(resumes, async |row| {
                let (wire::Resume { data }, versions) = tokio::try_join!(
                    self.source.fetch(Query::Resume(row.id.clone())),
                    self.named_versions(&row.id)
                )?;
                Ok(Arc::new(Document {
                    extras: data.extras(),
                    current: Arc::new(data.into()),
                    versions,
                    ..resume_outline(row)
                }))
            }),
            self.each(letters, async |row| Ok(Arc::new(Document {
                versions: self.named_versions(&row.id).await?,
                ..letter_outline(&row)
            }))),
            self.each(&applications, async |it| tokio::try_join!(
                self.snapshot(&it.resume_id, &it.sent_resume_version_id),
                self.snapshot(&it.cover_letter_id, &it.sent_cover_letter_version_id)
            )),
        )?;
        let (resume_ids, letter_ids) = (by_id(&resumes), by_id(&letters));
        let link = |(record, (sent_resume, sent_letter)): (wire::Application, _)| Application {
            resume: record
                .resume_id
                .as_deref()
                .map(|id| linked(&resume_ids, id)),
            letter: record
                .cover_letter_id
                .as_deref()
                .map(|id| linked(&letter_ids, id)),
            sent_resume,
            sent_letter,
            ..record.into()
        };
        let applications = applications.into_iter().zip(snapshots).map(link).collect();
        Ok(Account {
            resumes,
            letters,
            applications,
            trash,
        })
    }

    pub async fn listing(&self) -> Result<Listing, ServerError> {
        let mut listing = if self.options.generation == Generation::V5 {
            let (resumes, applications) = tokio::try_join!(
                self.source.fetch(Query::List(Collection::Resumes, None)),
                self.source
                    .fetch(Query::List(Collection::Applications, None))
            )?;
            Listing {
                resumes,
                letters: Vec::new(),
                applications,
                trash: 0,
            }
        } else {
            let (counts, stats): (wire::Counts, wire::Stats) = tokio::try_join!(
                self.source.fetch(Query::Counts),
                self.source.fetch(Query::Stats)
            )?;
            let (resumes, letters, applications) = tokio::try_join!(
                self.list("resumes".into(), Some(counts.resume), async |page| self
                    .source
                    .fetch(Query::List(Collection::Resumes, Some(page)))
                    .await),
                self.list("letters".into(), Some(counts.letter), async |page| Ok(self
                    .source
                    .fetch::<wire::Letters>(Query::List(Collection::Letters, Some(page)))
                    .await?
                    .items)),
                self.list("applications".into(), Some(stats.total), async |page| self
                    .source
                    .fetch(Query::List(Collection::Applications, Some(page)))
                    .await),
            )?;
            Listing {
                resumes,
                letters,
                applications,
                trash: counts.trash,
            }
        };
        listing.resumes.reverse();
        listing.letters.reverse();
        listing.applications.reverse();
        Ok(listing)
    }

    pub async fn resume(&self, id: &str) -> Result<ResumeContent, ServerError> {
        self.source
            .fetch(Query::Resume(id.to_owned()))
            .await
            .map(ResumeContent::from_wire)
    }

    /// The id and name of each named version, oldest first.
    pub async fn version_names(
        &self,
        kind: DocumentKind,
        id: &str,
    ) -> Result<Vec<(String, String)>, ServerError> {
        if self.options.generation == Generation::V5 {
            return Ok(Vec::new());
        }
        let versions: Vec<wire::Version> = self
            .list(format!("versions of {kind} {id}"), None, async |page| {
                self.source
                    .fetch(Query::Versions(kind, id.to_owned(), page))
                    .await
            })
            .await?;
        let named = versions
            .into_iter()
            .rev()
            .filter(|version| version.kind.as_deref() == Some("named"));
        Ok(named
            .map(|version| (version.id, version.name.unwrap_or_default()))
            .collect())
    }

    async fn named_versions<C: Content>(&self, id: &str) -> Result<Vec<Version<C>>, ServerError> {
        let names = self.version_names(C::KIND, id).await?;
        self.each(names, async |(version, name)| {
            Ok(Version {
                name,
                content: self.version(id, version).await?,
            })
        })
        .await
    }

    /// A snapshot that cannot be found is missing data, which the diff names.
    async fn snapshot<C: Content>(
        &self,
        document: &Option<String>,
        version: &Option<String>,
    ) -> Result<Option<Arc<C>>, ServerError> {
        let (Some(document), Some(version)) = (document, version) else {
            return Ok(None);
        };
        match self.version(document, version.clone()).await {
            Err(error) if error.is_not_found() => Ok(None),
            other => other.map(Some),
        }
    }

    async fn version<C: Content>(
        &self,
        document: &str,
        version: String,
    ) -> Result<Arc<C>, ServerError> {
        Ok(Arc::new(C::from_wire(
            self.source
                .fetch(Query::Version(C::KIND, document.to_owned(), version))
                .await?,
        )))
    }

    async fn list<T: Row>(
        &self,
        name: String,
        total: Option<usize>,
        fetch: impl AsyncFn(Page) -> Result<Vec<T>, ServerError>,
    ) -> Result<Vec<T>, ServerError> {
        let (rows, remark) = List {
            name,
            total,
            concurrency: self.options.concurrency,
            fetch,
        }
        .read(self.options.page_size)
        .await?;
        self.remarks.borrow_mut().extend(remark);
        Ok(rows)
    }

    async fn each<I, T>(
        &self,
        items: impl IntoIterator<Item = I>,
        read: impl AsyncFn(I) -> Result<T, ServerError>,
    ) -> Result<Vec<T>, ServerError> {
        stream::iter(items)
            .map(|item| read(item))
            .buffered(self.options.concurrency)
            .try_collect()
            .await
    }
}

fn by_id<C>(documents: &[Arc<Document<C>>]) -> HashMap<&str, &Arc<Document<C>>> {
    documents
        .iter()
        .map(|document| (document.id.as_str(), document))
        .collect()
}

/// Listing Trash would purge what has expired in it, so a document there is known by its id alone.
fn linked<C: Default>(listed: &HashMap<&str, &Arc<Document<C>>>, id: &str) -> Arc<Document<C>> {
    listed.get(id).map_or_else(
        || {
            Arc::new(Document {
                id: id.to_owned(),
                name: "(in Trash or not listed)".into(),
                ..Document::default()
            })
        },
        |document| Arc::clone(document),
    )
}
