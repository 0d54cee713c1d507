//! An account that is read piece by piece, each piece once.

use std::collections::HashSet;

use super::{
    Client, DocumentKind, Listing, ReadOptions, Reader, ServerError,
    schema::{APPLICATIONS, LETTERS, RESUMES, Trash},
};
use crate::record::{Record, Records};

/// Something that takes requests of its own. A part of a record goes by the record's label, which is the same
/// in a fixture.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    /// All rows of a collection.
    List(&'static str),
    /// The applications with this tag.
    Tagged(String),
    /// The letter with this id.
    Letter(String),
    /// What a resume's row lacks.
    Content(String),
    /// A document's named versions.
    Versions(DocumentKind, String),
    /// An application's copy of what it sent.
    Snapshot(DocumentKind, String),
}

pub(crate) struct PartialAccount<'a> {
    reader: Reader<'a, Client>,
    done: HashSet<Piece>,
    resumes: Vec<Record>,
    letters: Vec<Record>,
    applications: Vec<Record>,
}

impl<'a> PartialAccount<'a> {
    pub fn new(client: &'a Client, options: ReadOptions) -> Self {
        Self {
            reader: Reader::new(client, options),
            done: HashSet::new(),
            resumes: Vec::new(),
            letters: Vec::new(),
            applications: Vec::new(),
        }
    }

    /// All that has been read.
    pub fn records(&self) -> Records {
        let listing = Listing {
            resumes: self.resumes.clone(),
            letters: self.letters.clone(),
            applications: self.applications.clone(),
            trash: Trash::default(),
        };
        listing.into_records()
    }

    /// Says whether any of the pieces was new. A whole list must be asked for before any of its records.
    pub async fn read(&mut self, mut pieces: HashSet<Piece>) -> Result<bool, ServerError> {
        pieces.retain(|piece| self.done.insert(piece.clone()));
        if pieces.is_empty() {
            return Ok(false);
        }
        self.read_rows(&pieces).await?;
        for list in [&mut self.resumes, &mut self.letters, &mut self.applications] {
            let complete = async |row| with_parts(&self.reader, row, &pieces).await;
            *list = self.reader.each(std::mem::take(list), complete).await?;
        }
        Ok(true)
    }

    async fn read_rows(&mut self, pieces: &HashSet<Piece>) -> Result<(), ServerError> {
        let mut tags = Vec::new();
        let mut letters = Vec::new();
        for piece in pieces {
            match piece {
                Piece::List(RESUMES) => self.resumes = self.reader.rows(RESUMES).await?,
                Piece::List(LETTERS) => self.letters = self.reader.rows(LETTERS).await?,
                Piece::List(_) => self.applications = self.reader.rows(APPLICATIONS).await?,
                Piece::Tagged(tag) if !self.done.contains(&Piece::List(APPLICATIONS)) => {
                    tags.push(tag)
                }
                Piece::Letter(id) if !self.done.contains(&Piece::List(LETTERS)) => letters.push(id),
                _ => {}
            }
        }

        let reader = &self.reader;
        let mut ids: HashSet<_> = self
            .applications
            .iter()
            .map(|known| known.id().to_owned())
            .collect();
        for tagged in reader
            .each(tags, async |tag| reader.tagged(tag).await)
            .await?
        {
            // An application may have several of the tags.
            self.applications.extend(
                tagged
                    .into_iter()
                    .filter(|row| ids.insert(row.id().to_owned())),
            );
        }
        let letters = reader
            .each(letters, async |id| reader.letter(id).await)
            .await?;
        self.letters.extend(letters.into_iter().flatten());
        Ok(())
    }
}

/// The record, with those of its parts that are among the pieces.
async fn with_parts(
    reader: &Reader<'_, Client>,
    mut record: Record,
    pieces: &HashSet<Piece>,
) -> Result<Record, ServerError> {
    let label = record.label();
    for kind in [DocumentKind::Resume, DocumentKind::Letter] {
        let is_of_kind = record.kind().name() == kind.kinds().current.name();
        if is_of_kind
            && kind == DocumentKind::Resume
            && pieces.contains(&Piece::Content(label.clone()))
        {
            let content = reader.resume(record.id()).await?;
            record = record.with_values_of(&content);
        }
        if is_of_kind && pieces.contains(&Piece::Versions(kind, label.clone())) {
            record.set("versions", reader.versions(kind, record.id()).await?);
        }
        let may_have_sent = record.kind().field(kind.snapshot_field()).is_some();
        if may_have_sent && pieces.contains(&Piece::Snapshot(kind, label.clone())) {
            let snapshot = reader.snapshot(kind, &record).await?;
            record.set_or_clear(kind.snapshot_field(), snapshot);
        }
    }
    Ok(record)
}
