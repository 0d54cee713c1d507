//! Reading a paged list whole, and telling a broken list from one that merely has ties.

use std::collections::{HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};

use super::{ServerError, query::Page, stored::Stored, wire};
use crate::{calendar::Moment, diagnostic::listed};

/// The largest page that the server gives.
pub(crate) const LARGEST_PAGE: usize = 100;
/// A prime, so that its page borders seldom fall where those of [`LARGEST_PAGE`] do.
const OTHER_PAGE: usize = 97;
/// How many pages' worth of repeats we read before we conclude that a list never ends.
const MOST_REPEATED_PAGES: usize = 8;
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

/// A list on the server. `fetch` gets one page of it.
pub(super) struct List<F> {
    pub name: String,
    /// What the server says that it holds, where it says so.
    pub total: Option<usize>,
    pub concurrency: usize,
    pub fetch: F,
}

/// One reading from the first page to the last.
struct Pass<T> {
    /// Each row once, in the order of arrival.
    rows: Vec<T>,
    /// The ids of the rows that arrived.
    seen: HashSet<String>,
    /// The ids of those that arrived more than once.
    repeated: HashSet<String>,
    /// Whether the last page was short, which is how a list ends.
    ended: bool,
}

impl<T: Row> Pass<T> {
    fn add(&mut self, row: T) {
        if self.seen.insert(row.id().to_owned()) {
            self.rows.push(row);
        } else {
            self.repeated.insert(row.id().to_owned());
        }
    }

    /// What is wrong with this reading, in words that follow "the list of …".
    fn fault(&self, total: Option<usize>) -> Option<String> {
        if !self.ended {
            return Some("never ends".into());
        }
        if !self.repeated.is_empty() {
            let repeated = self
                .rows
                .iter()
                .filter(|row| self.repeated.contains(row.id()));
            return Some(format!("repeats {}", names(repeated)));
        }
        if let Some(total) = total
            && total != self.rows.len()
        {
            return Some(format!(
                "has {} records where the server counts {total}",
                self.rows.len()
            ));
        }
        None
    }
}

impl<T: Row, F: AsyncFn(Page) -> Result<Vec<T>, ServerError>> List<F> {
    /// Every row, newest first, and a remark if it took more than one reading.
    pub async fn read(&self, limit: usize) -> Result<(Vec<T>, Option<String>), ServerError> {
        if self.total.is_some_and(|total| total > MOST_ROWS) {
            return Err(self.broken(format!(
                "claims more than the {MOST_ROWS} records that we read"
            )));
        }
        let first = self.pass(limit).await?;
        let Some(first_fault) = first.fault(self.total) else {
            return Ok((first.rows, None));
        };

        // A write during the reading shifts the pages, so one fault proves nothing.
        let second = self.pass(limit).await?;
        let Some(second_fault) = second.fault(self.total) else {
            let remark = format!(
                "the list of {} {first_fault} on one reading, and was whole on the next",
                self.name
            );
            return Ok((second.rows, Some(remark)));
        };
        if !second.ended {
            return Err(self.broken(second_fault));
        }
        self.recover_from_ties(second, second_fault, limit).await
    }

    /// Completes a faulty reading, provided that ties in the sort order explain its fault.
    async fn recover_from_ties(
        &self,
        pass: Pass<T>,
        mut fault: String,
        limit: usize,
    ) -> Result<(Vec<T>, Option<String>), ServerError> {
        // Other page borders cut through other ties, and so show what these pages skipped.
        let other_limit = if limit == LARGEST_PAGE {
            OTHER_PAGE
        } else {
            LARGEST_PAGE
        };
        let mut skipped = self.pass(other_limit).await?.rows;
        skipped.retain(|row| !pass.seen.contains(row.id()));
        if !skipped.is_empty() {
            fault = format!("skips {} with {limit} to a page", names(skipped.iter()));
        }

        let mut rows = pass.rows;
        let mut misplaced = pass.repeated;
        for row in skipped {
            misplaced.insert(row.id().to_owned());
            rows.push(row);
        }
        let miscounted = self.total.is_some_and(|total| total != rows.len());
        if miscounted || !are_all_tied(&misplaced, &rows) {
            return Err(self.broken(fault));
        }

        rows.sort_by_key(|row| std::cmp::Reverse(row.sorted_by()));
        let remark = format!(
            "the list of {} {fault}, because the server does not order records that were saved in the same millisecond",
            self.name
        );
        Ok((rows, Some(remark)))
    }

    /// Reads pages until the list ends, or shows that it will not.
    async fn pass(&self, limit: usize) -> Result<Pass<T>, ServerError> {
        let mut pass = Pass {
            rows: Vec::new(),
            seen: HashSet::new(),
            repeated: HashSet::new(),
            ended: false,
        };
        let most_rows = match self.total {
            Some(total) => total + LARGEST_PAGE,
            None => MOST_ROWS_WITHOUT_TOTAL,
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
                    pass.add(row);
                }
            }
            // Ties can fill a page with repeats, so one page with nothing new is not yet a stall.
            let rows_asked_for = pages.end * limit;
            let stalled = pass.rows.len() == rows_before
                && rows_asked_for > pass.rows.len() + MOST_REPEATED_PAGES * limit;
            if pass.ended || stalled || pass.rows.len() > most_rows {
                return Ok(pass);
            }
            pages = pages.end..pages.end + 1;
        }
    }

    fn broken(&self, fault: String) -> ServerError {
        ServerError::Paging {
            list: self.name.clone(),
            fault,
        }
    }
}

/// Whether each row with one of these ids shares its sort time with another row.
fn are_all_tied<T: Row>(ids: &HashSet<String>, rows: &[T]) -> bool {
    let mut rows_at = HashMap::<Option<Moment>, usize>::new();
    for row in rows {
        *rows_at.entry(row.sorted_by()).or_default() += 1;
    }
    rows.iter()
        .filter(|row| ids.contains(row.id()))
        .all(|row| row.sorted_by().is_some() && rows_at[&row.sorted_by()] > 1)
}

/// The first few rows' names, quoted.
fn names<'a, T: Row + 'a>(rows: impl Iterator<Item = &'a T>) -> String {
    listed(rows.map(|row| format!("{:?}", row.name())), 5)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// A row's id is a letter and the second at which it was saved: `b2` and `c2` are tied.
    impl Row for &str {
        fn id(&self) -> &str {
            self
        }

        fn name(&self) -> String {
            self.to_string()
        }

        fn sorted_by(&self) -> Option<Moment> {
            format!("2024-01-01T00:00:0{}Z", &self[1..]).parse().ok()
        }
    }

    /// Reads two to a page from a server that answers each reading with the next of `readings`.
    async fn verdict(total: usize, readings: &[&'static str]) -> String {
        let started = Cell::new(0);
        let list = List {
            name: "rows".into(),
            total: Some(total),
            concurrency: 1,
            fetch: async |page: Page| {
                if page.offset == 0 {
                    started.set(started.get() + 1);
                }
                let rows = readings[started.get() - 1].split(' ');
                Ok(rows.skip(page.offset).take(page.limit).collect::<Vec<_>>())
            },
        };
        match list.read(2).await {
            Ok((rows, None)) => rows.join(" "),
            Ok((rows, Some(remark))) => format!("{}: {remark}", rows.join(" ")),
            Err(ServerError::Paging { fault, .. }) => format!("broken: {fault}"),
            Err(other) => panic!("{other}"),
        }
    }

    #[tokio::test]
    async fn a_list_is_read_again_only_after_a_fault() {
        assert_eq!(verdict(3, &["a3 b2 c1"]).await, "a3 b2 c1");
        assert_eq!(
            verdict(3, &["a3 b2 b2", "a3 b2 c1"]).await,
            r#"a3 b2 c1: the list of rows repeats "b2" on one reading, and was whole on the next"#
        );
    }

    #[tokio::test]
    async fn a_row_skipped_in_a_tie_is_put_back_in_order() {
        let verdict = verdict(4, &["a3 b2 b2 d1", "a3 b2 b2 d1", "a3 b2 c2 d1"]).await;
        let expected = r#"a3 b2 c2 d1: the list of rows skips "c2" with 2 to a page, because"#;
        assert!(verdict.starts_with(expected), "{verdict}");
    }

    #[tokio::test]
    async fn a_row_skipped_without_a_tie_means_a_broken_list() {
        assert_eq!(
            verdict(3, &["a3 b2 b2", "a3 b2 b2", "a3 b2 c1"]).await,
            r#"broken: skips "c1" with 2 to a page"#
        );
    }

    #[tokio::test]
    async fn a_lasting_miscount_means_a_broken_list() {
        assert_eq!(
            verdict(3, &["a3 b2"; 3]).await,
            "broken: has 2 records where the server counts 3"
        );
    }
}
