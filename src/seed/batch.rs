//! Many steps in a few requests, by 5.2's bulk routes. Its processor is the bound on seeding, and
//! spends most of its time on being asked.

use std::collections::{BTreeMap, HashMap};

use super::{
    Plan,
    action::{Action, Sent},
    execute::{Done, Ids, is_dated_late},
};
use crate::reactive_resume::{
    Client, Generation, LARGEST_BULK_UPDATE, LARGEST_IMPORT, ServerError,
};

/// Steps that create or move applications, each a different one.
#[derive(Default)]
pub(super) struct Batch<'a> {
    creates: Vec<(usize, &'a Action<'a>, Ids)>,
    /// Each step with its application's id, by the stage that it moves to. `None` archives.
    moves: BTreeMap<Option<&'a str>, Vec<(usize, String)>>,
}

impl<'a> Batch<'a> {
    pub fn new(plan: &'a Plan, steps: &[usize], ids_of: impl Fn(usize) -> Ids) -> Self {
        let mut batch = Self::default();
        for &number in steps {
            let action = &plan.steps[number].action;
            match action {
                Action::CreateApplication { .. } => {
                    batch.creates.push((number, action, ids_of(number)));
                }
                _ => {
                    let entry = action.stage_move(Generation::V5);
                    let moves = batch.moves.entry(entry.map(|entry| entry.stage));
                    moves.or_default().push((number, ids_of(number).record));
                }
            }
        }
        batch
    }

    /// How many requests [`Batch::send`] makes.
    pub fn requests(&self) -> usize {
        let mut requests = self.creates.len().div_ceil(LARGEST_IMPORT) + 1;
        for moves in self.moves.values() {
            requests += moves.len().div_ceil(LARGEST_BULK_UPDATE);
        }
        requests
    }

    /// Says what has become of each step.
    pub async fn send(
        &self,
        plan: &Plan<'_>,
        client: &Client,
    ) -> Result<Vec<(usize, Done)>, ServerError> {
        // One after another, so that a failure leaves no other request under way.
        for creates in self.creates.chunks(LARGEST_IMPORT) {
            let mut applications = Vec::new();
            for (number, action, ids) in creates {
                let undated = is_dated_late(plan, *number, Generation::V5);
                applications.extend(ids.new_application(action, Generation::V5, undated));
            }
            client.import_applications(&applications).await?;
        }
        for (&stage, moves) in &self.moves {
            for moves in moves.chunks(LARGEST_BULK_UPDATE) {
                let ids: Vec<_> = moves.iter().map(|(_, id)| id.as_str()).collect();
                client.move_applications(&ids, stage).await?;
            }
        }
        self.look_up(client).await
    }

    /// Both routes answer with a count alone, so the new ids are taken from the list.
    async fn look_up(&self, client: &Client) -> Result<Vec<(usize, Done)>, ServerError> {
        let mut ids = HashMap::new();
        let mut timelines = HashMap::new();
        for row in client.timelines().await? {
            // A fixture has each pair once.
            ids.insert((row.company, row.role), row.id.clone());
            timelines.insert(row.id, row.activity);
        }

        let mut done = Vec::new();
        for (number, action, _) in &self.creates {
            let Action::CreateApplication {
                details: Sent(details),
                ..
            } = action
            else {
                continue;
            };
            let name = (details.text("company").into(), details.text("role").into());
            let id = ids
                .remove(&name)
                .ok_or_else(|| not_listed(&details.label()))?;
            done.push((*number, Done::Wholly(Some(id))));
        }
        for (stage, moves) in &self.moves {
            for (number, id) in moves {
                let timeline = timelines.remove(id).ok_or_else(|| not_listed(id))?;
                match stage {
                    Some(_) => done.push((*number, Done::ButForItsDate(timeline))),
                    None => done.push((*number, Done::Wholly(None))),
                }
            }
        }
        Ok(done)
    }
}

fn not_listed(application: &str) -> ServerError {
    ServerError::Unintelligible {
        request: "GET /api/openapi/applications".into(),
        cause: format!("it lacks the application {application:?}, which has just been written"),
    }
}
