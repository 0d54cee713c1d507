//! Reads an account's records from a server, fetching each once.

use std::cell::RefCell;

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    DocumentKind, Generation, ServerError,
    paging::{LARGEST_PAGE, List, Row},
    query::{Listed, Page, Query, Source},
    schema::{APPLICATIONS, LETTERS, RESUMES, Trash, account_with_trash},
    stored::{self, Form, Stored},
    wire,
};
use crate::record::{Origin, Record, Records, Value};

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

/// The account as far as its lists show it, oldest first: no versions, snapshots or resume content.
pub(crate) struct Listing {
    pub resumes: Vec<Record>,
    pub letters: Vec<Record>,
    pub applications: Vec<Record>,
    pub trash: Trash,
}

/// A version that the user saved under a name.
pub(crate) struct NamedVersion {
    id: String,
    pub name: String,
}

impl Listing {
    pub fn into_records(self) -> Records {
        let mut letters = self.letters;
        let account = account_with_trash(Origin::Server, self.trash)
            .with(RESUMES, self.resumes)
            .with(APPLICATIONS, self.applications);
        // 6.1 mirrors an application's link on its letter, which says nothing new, and keeps the
        // mirror while the application is in Trash.
        for letter in &mut letters {
            let application = account.linked(letter, "application");
            if application.is_none_or(|application| application.text("letter") == letter.id()) {
                letter.set_or_clear("application", None);
            }
        }
        account.with(LETTERS, letters)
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

    /// Everything that the account holds.
    pub async fn account(&self) -> Result<Records, ServerError> {
        let listing = self.listing().await?;
        let (resumes, letters, applications) = tokio::try_join!(
            self.each(listing.resumes, async |row| self.whole_resume(row).await),
            self.each(listing.letters, async |row| self.whole_letter(row).await),
            self.each(listing.applications, async |row| self
                .with_snapshots(row)
                .await),
        )?;
        Ok(Listing {
            resumes,
            letters,
            applications,
            trash: listing.trash,
        }
        .into_records())
    }

    pub async fn listing(&self) -> Result<Listing, ServerError> {
        let mut counts = wire::Counts::default();
        let mut stats = wire::Total::default();
        let mut trashed_applications = None;
        if self.options.generation == Generation::V6 {
            (counts, stats, trashed_applications) = tokio::try_join!(
                self.source.fetch(Query::Counts),
                self.source.fetch(Query::Stats),
                self.source.applications_in_trash()
            )?;
        }
        let (resumes, letters, applications) = tokio::try_join!(
            self.resumes(counts.resume),
            self.letters(counts.letter),
            self.applications(None, Some(stats.total)),
        )?;
        let trash = Trash {
            documents: counts.trash,
            applications: trashed_applications.unwrap_or_default(),
        };
        Ok(Listing {
            resumes,
            letters,
            applications,
            trash,
        })
    }

    /// One list alone.
    pub(super) async fn rows(&self, collection: &str) -> Result<Vec<Record>, ServerError> {
        let mut counts = wire::Counts::default();
        let mut stats = wire::Total::default();
        match self.options.generation {
            Generation::V5 => {}
            Generation::V6 if collection == APPLICATIONS => {
                stats = self.source.fetch(Query::Stats).await?
            }
            Generation::V6 => counts = self.source.fetch(Query::Counts).await?,
        }
        match collection {
            RESUMES => self.resumes(counts.resume).await,
            LETTERS => self.letters(counts.letter).await,
            _ => self.applications(None, Some(stats.total)).await,
        }
    }

    /// The applications that have a tag.
    pub(super) async fn tagged(&self, tag: &str) -> Result<Vec<Record>, ServerError> {
        self.applications(Some(tag), None).await
    }

    async fn resumes(&self, total: usize) -> Result<Vec<Record>, ServerError> {
        let query = |page| Query::List(Listed::Resumes, page);
        self.all_rows::<stored::ResumeRow>(RESUMES, Some(total), query)
            .await
    }

    async fn applications(
        &self,
        tag: Option<&str>,
        total: Option<usize>,
    ) -> Result<Vec<Record>, ServerError> {
        let query = |page| match tag {
            Some(tag) => Query::Tagged(tag.to_owned(), page),
            None => Query::List(Listed::Applications, page),
        };
        self.all_rows::<stored::Application>(APPLICATIONS, total, query)
            .await
    }

    /// 5.2 gives a list in one piece.
    async fn all_rows<F: Form>(
        &self,
        name: &str,
        total: Option<usize>,
        query: impl Fn(Option<Page>) -> Query,
    ) -> Result<Vec<Record>, ServerError> {
        let fetch_page = async |page| self.source.fetch(query(Some(page))).await;
        let rows = match self.options.generation {
            Generation::V5 => self.source.fetch(query(None)).await?,
            Generation::V6 => self.list(name.into(), total, fetch_page).await?,
        };
        Ok(oldest_first::<F>(rows))
    }

    /// Unlike the other lists, this one comes inside an object, and 5.2 does not have it.
    async fn letters(&self, total: usize) -> Result<Vec<Record>, ServerError> {
        if self.options.generation == Generation::V5 {
            return Ok(Vec::new());
        }
        let fetch_page = async |page| {
            let query = Query::List(Listed::Letters, Some(page));
            Ok(self.source.fetch::<wire::Letters>(query).await?.items)
        };
        Ok(oldest_first(
            self.list(LETTERS.into(), Some(total), fetch_page).await?,
        ))
    }

    /// `None` if there is no such letter.
    pub(super) async fn letter(&self, id: &str) -> Result<Option<Record>, ServerError> {
        unless_not_found(
            self.record::<stored::Letter>(Query::Letter(id.to_owned()))
                .await,
        )
    }

    /// What reading a resume adds to its row in the list.
    pub async fn resume(&self, id: &str) -> Result<Record, ServerError> {
        self.record::<stored::Resume>(Query::Resume(id.to_owned()))
            .await
    }

    /// Oldest first.
    pub async fn version_names(
        &self,
        kind: DocumentKind,
        id: &str,
    ) -> Result<Vec<NamedVersion>, ServerError> {
        if self.options.generation == Generation::V5 {
            return Ok(Vec::new());
        }
        let fetch_page = async |page| {
            self.source
                .fetch(Query::Versions(kind, id.to_owned(), page))
                .await
        };
        let versions: Vec<wire::Version> = self
            .list(format!("versions of {kind} {id}"), None, fetch_page)
            .await?;
        let mut named = Vec::new();
        for version in versions.into_iter().rev() {
            if version.kind.as_deref() == Some("named") {
                named.push(NamedVersion {
                    id: version.id,
                    name: version.name.unwrap_or_default(),
                });
            }
        }
        Ok(named)
    }

    async fn whole_resume(&self, row: Record) -> Result<Record, ServerError> {
        let (rest, versions) = tokio::try_join!(
            self.resume(row.id()),
            self.versions(DocumentKind::Resume, row.id())
        )?;
        Ok(row.with_values_of(&rest).with("versions", versions))
    }

    async fn whole_letter(&self, row: Record) -> Result<Record, ServerError> {
        let versions = self.versions(DocumentKind::Letter, row.id()).await?;
        Ok(row.with("versions", versions))
    }

    /// The named ones, with their content.
    pub(super) async fn versions(
        &self,
        kind: DocumentKind,
        id: &str,
    ) -> Result<Value, ServerError> {
        let names = self.version_names(kind, id).await?;
        let versions = self.each(names, async |version| {
            let query = Query::Version(kind, id.to_owned(), version.id);
            let record = match kind {
                DocumentKind::Resume => self.record::<stored::ResumeVersion>(query).await?,
                DocumentKind::Letter => self.record::<stored::LetterVersion>(query).await?,
            };
            Ok(record.with("name", &version.name))
        });
        Ok(Value::list(versions.await?))
    }

    async fn with_snapshots(&self, mut application: Record) -> Result<Record, ServerError> {
        let (resume, letter) = tokio::try_join!(
            self.snapshot(DocumentKind::Resume, &application),
            self.snapshot(DocumentKind::Letter, &application)
        )?;
        application.set_or_clear("sent_resume", resume);
        application.set_or_clear("sent_letter", letter);
        Ok(application)
    }

    pub(super) async fn snapshot(
        &self,
        kind: DocumentKind,
        application: &Record,
    ) -> Result<Option<Value>, ServerError> {
        let document = application.text(kind.link_field());
        let version = application.text(&format!("{}_id", kind.snapshot_field()));
        if document.is_empty() || version.is_empty() {
            return Ok(None);
        }
        let query = Query::Version(kind, document.into(), version.into());
        let snapshot = match kind {
            DocumentKind::Resume => self.record::<stored::SentResume>(query).await,
            DocumentKind::Letter => self.record::<stored::SentLetter>(query).await,
        };
        Ok(unless_not_found(snapshot)?.map(Value::from))
    }

    async fn record<F: Form>(&self, query: Query) -> Result<Record, ServerError> {
        Ok(self.source.fetch::<Stored<F>>(query).await?.record)
    }

    async fn list<T: Row>(
        &self,
        name: String,
        total: Option<usize>,
        fetch: impl AsyncFn(Page) -> Result<Vec<T>, ServerError>,
    ) -> Result<Vec<T>, ServerError> {
        let list = List {
            name,
            total,
            concurrency: self.options.concurrency,
            fetch,
        };
        let (rows, remark) = list.read(self.options.page_size).await?;
        self.remarks.borrow_mut().extend(remark);
        Ok(rows)
    }

    /// Reads several items at once, and keeps their order.
    pub(super) async fn each<I, T>(
        &self,
        items: Vec<I>,
        read: impl AsyncFn(I) -> Result<T, ServerError>,
    ) -> Result<Vec<T>, ServerError> {
        stream::iter(items)
            .map(|item| read(item))
            .buffered(self.options.concurrency)
            .try_collect()
            .await
    }
}

/// A record that a link leads to and the server lacks is missing data, which the diff names.
fn unless_not_found(read: Result<Record, ServerError>) -> Result<Option<Record>, ServerError> {
    match read {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// The server lists the newest first.
fn oldest_first<F>(rows: Vec<Stored<F>>) -> Vec<Record> {
    rows.into_iter().rev().map(|row| row.record).collect()
}
