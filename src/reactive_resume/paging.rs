//! Reading a paged list whole, and telling a broken list from one that merely has ties.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};

use super::{ServerError, query::Page, stored::Stored, wire};
use crate::{calendar::Moment, diagnostic::listed};

/// The largest page that the server gives.
pub(crate) const LARGEST_PAGE: usize = 100;
const MOST_ROWS: usize = 1_000_000;
/// The server keeps fewer versions of one document, unless each is a submission.
const MOST_ROWS_WITHOUT_TOTAL: usize = 20_000;

pub(super) trait Row {
    fn id(&self) -> &str;
    fn name(&self) -> String;
    /// What the server sorts by, with no tie-break.
    fn sorted_by(&self) -> Option<Moment>;
}

impl<F> Row for Stored<F> {
    fn id(&self) -> &str {
        self.record.id()
    }

    fn name(&self) -> String {
        self.record.label()
    }

    fn sorted_by(&self) -> Option<Moment> {
        self.updated_at
    }
}

impl Row for wire::Version {
    fn id(&self) -> &str {
        &self.id
    }

    fn name(&self) -> String {
        self.name.as_ref().unwrap_or(&self.id).clone()
    }

    fn sorted_by(&self) -> Option<Moment> {
        self.created_at
    }
}

pub(super) struct List<F> {
    pub name: String,
    /// What the server says that it holds, where it says so.
    pub total: Option<usize>,
    pub concurrency: usize,
    pub fetch: F,
}

/// One reading from the first page to the last.
struct Pass<T> {
    rows: Vec<T>,
    seen: HashSet<String>,
    repeated: HashSet<String>,
    ended: bool,
}

impl<T: Row, F: AsyncFn(Page) -> Result<Vec<T>, ServerError>> List<F> {
    /// Every row, newest first, and a remark if it took more than one reading.
    pub async fn read(&self, limit: usize) -> Result<(Vec<T>, Option<String>), ServerError> {
        let broken = |fault| ServerError::Paging {
            list: self.name.clone(),
            fault,
        };
        if self.total > Some(MOST_ROWS) {
            return Err(broken(format!(
                "claims more than the {MOST_ROWS} records that we read"
            )));
        }
        let first = self.pass(limit).await?;
        let Some(fault) = self.fault(&first) else {
            return Ok((first.rows, None));
        };
        let mut second = self.pass(limit).await?;
        let Some(lasting) = self.fault(&second) else {
            return Ok((
                second.rows,
                Some(format!(
                    "the list of {} {fault} on one reading, and was whole on the next",
                    self.name
                )),
            ));
        };
        if !second.ended {
            return Err(broken(lasting));
        }

        // Other page borders cut through other ties, and so show what these pages skipped.
        let mut suspects = std::mem::take(&mut second.repeated);
        let skipped: Vec<_> = self
            .pass(if limit == LARGEST_PAGE {
                97
            } else {
                LARGEST_PAGE
            })
            .await?
            .rows
            .into_iter()
            .filter(|row| !second.seen.contains(row.id()))
            .collect();
        let named = if skipped.is_empty() {
            lasting
        } else {
            format!(
                "skips {} with {limit} to a page",
                listed(skipped.iter().map(|row| format!("{:?}", row.name())), 5)
            )
        };
        suspects.extend(skipped.iter().map(|row| row.id().to_owned()));
        second.rows.extend(skipped);
        let mut sharing = HashMap::<_, usize>::new();
        second
            .rows
            .iter()
            .for_each(|row| *sharing.entry(row.sorted_by()).or_default() += 1);
        let only_ties = second
            .rows
            .iter()
            .filter(|row| suspects.contains(row.id()))
            .all(|row| row.sorted_by().is_some() && sharing[&row.sorted_by()] > 1);
        if !only_ties || self.total.is_some_and(|total| total != second.rows.len()) {
            return Err(broken(named));
        }
        second
            .rows
            .sort_by_key(|row| std::cmp::Reverse(row.sorted_by()));
        Ok((
            second.rows,
            Some(format!(
                "the list of {} {named}, because the server does not order records that were saved in the same millisecond",
                self.name
            )),
        ))
    }

    async fn pass(&self, limit: usize) -> Result<Pass<T>, ServerError> {
        let mut pass = Pass {
            rows: Vec::new(),
            seen: HashSet::new(),
            repeated: HashSet::new(),
            ended: false,
        };
        // With a total, all pages up to the short one that ends the list are asked for at once.
        let mut pages = 0..self.total.unwrap_or_default() / limit + 1;
        loop {
            let rows_before = pass.rows.len();
            let mut replies = stream::iter(pages.clone())
                .map(|page| {
                    (self.fetch)(Page {
                        limit,
                        offset: page * limit,
                    })
                })
                .buffered(self.concurrency);
            while let Some(page) = replies.try_next().await? {
                pass.ended = page.len() < limit;
                for row in page {
                    if pass.seen.insert(row.id().to_owned()) {
                        pass.rows.push(row);
                    } else {
                        pass.repeated.insert(row.id().to_owned());
                    }
                }
            }
            let stalled =
                pass.rows.len() == rows_before && pages.end * limit > pass.rows.len() + 8 * limit;
            if pass.ended
                || stalled
                || pass.rows.len()
                    > self
                        .total
                        .map_or(MOST_ROWS_WITHOUT_TOTAL, |total| total + LARGEST_PAGE)
            {
                return Ok(pass);
            }
            pages = pages.end..pages.end + 1;
        }
    }

    fn fault(&self, pass: &Pass<T>) -> Option<String> {
        let repeated = pass
            .rows
            .iter()
            .filter(|row| pass.repeated.contains(row.id()))
            .map(|row| format!("{:?}", row.name()));
        match self.total {
            _ if !pass.ended => Some("never ends".into()),
            _ if !pass.repeated.is_empty() => Some(format!("repeats {}", listed(repeated, 5))),
            Some(total) if total != pass.rows.len() => Some(format!(
                "has {} records where the server counts {total}",
                pass.rows.len()
            )),
            _ => None,
        }
    }
}
