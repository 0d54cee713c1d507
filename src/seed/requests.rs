//! How many requests a plan counts against a key, when nothing is refused.

use super::{
    Plan, action::Action, batch::Batch, execute::Ids, queue::StepQueue, read_back::fits_one_export,
};
use crate::{
    reactive_resume::{
        Generation, Release,
        schema::{APPLICATIONS, LETTERS, RESUMES},
    },
    record::Records,
};

impl Plan<'_> {
    /// The requests of the guards, the writes and read-back together.
    pub fn requests(&self, account: &Records, release: Release) -> usize {
        let (guards, writes) = match release {
            // Its two lists, and a try of the key.
            Release::V5_2 => (3, self.writes_on_5_2()),
            // Trash is counted too.
            Release::V6_0 | Release::V6_1 => (4, self.writes_on_6()),
        };
        guards + writes + list_requests(account, release) + document_requests(account, release)
    }

    fn writes_on_6(&self) -> usize {
        // A letter's revision is read before each edit.
        let is_edit = |action: &Action| matches!(action, Action::EditLetter { .. });
        self.writes()
            + self
                .steps
                .iter()
                .filter(|step| is_edit(&step.action))
                .count()
    }

    /// Walks the queue as seeding does.
    fn writes_on_5_2(&self) -> usize {
        let mut queue = StepQueue::new(self, Generation::V5, |_| false);
        let mut requests = 0;
        while !queue.is_empty() {
            let steps = if let Some(number) = queue.pop_ready() {
                requests += usize::from(!self.steps[number].is_overwritten);
                vec![number]
            } else if let Some(steps) = queue.release_batch() {
                requests += Batch::new(self, &steps, |_| Ids::default()).requests();
                steps
            } else {
                continue;
            };
            for number in steps {
                requests += self.dates_set_on_5_2(number);
                queue.finish(number);
            }
        }
        requests
    }

    /// Each entry that 5.2 files under today takes a write of its own to be dated.
    fn dates_set_on_5_2(&self, number: usize) -> usize {
        match &self.steps[number].action {
            action @ Action::EnterStage { .. } => usize::from(!action.archives_on_5_2()),
            _ => usize::from(self.moves_on_first_day(number)),
        }
    }
}

fn list_requests(account: &Records, release: Release) -> usize {
    if release == Release::V5_2 {
        return 2;
    }
    // The three totals, and then the pages.
    let mut requests = 3;
    for list in [RESUMES, LETTERS, APPLICATIONS] {
        requests += account.list(list).len() / 100 + 1;
    }
    requests
}

fn document_requests(account: &Records, release: Release) -> usize {
    let resumes = account.list(RESUMES).len();
    let is_exported = fits_one_export(account);
    let contents = if is_exported { 1 } else { resumes };
    if release == Release::V5_2 || (release == Release::V6_1 && is_exported) {
        return contents;
    }
    // Each document's list of versions, and then each version and snapshot.
    let mut requests = contents + resumes + account.list(LETTERS).len() + account.versions();
    for application in account.list(APPLICATIONS) {
        let values = application.own_values();
        requests += values.filter(|(field, _)| field.is_snapshot()).count();
    }
    requests
}
