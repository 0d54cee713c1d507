//! Whether a live account gives a run's answers, found from no more than those answers rest on.
//!
//! The questions are derived from what has been read so far, and what they reach for is then read, until they
//! reach for nothing new. So it follows the server's records, as a model would, and not the fixture's.

use std::{collections::HashSet, sync::Arc};

use super::{Drift, LiveAnswer, Proof};
use crate::{
    fixture::Suite,
    question::{Observer, Question, Solver},
    reactive_resume::{
        Census, Client, DocumentKind, Generation, PartialAccount, Piece, ReadOptions, ServerError,
        schema::{APPLICATIONS, LETTERS, RESUMES},
    },
    record::{Access, Field, Located, Records, Role, Type},
};

/// How an account differs from its suite, as far as a run's answers rest on it.
#[derive(Debug)]
pub struct Mismatch {
    /// Whether it holds nothing, not even in Trash, and so could be seeded.
    pub is_empty_account: bool,
    /// The questions that have another answer there, or none.
    pub answers: Vec<LiveAnswer>,
    /// The differences that those questions read.
    pub drift: Vec<Drift>,
}

/// Checks the suite's questions at these positions over REST. `None` if each has the suite's answer.
pub async fn precheck(
    suite: &Suite,
    positions: &[usize],
    client: &Client,
    generation: Generation,
) -> Result<Option<Mismatch>, ServerError> {
    let options = ReadOptions::quickest(generation, client.concurrency);
    let questions: Vec<_> = positions
        .iter()
        .map(|&position| &suite.questions[position])
        .collect();
    let mut account = PartialAccount::new(client, options);
    account
        .read(
            questions
                .iter()
                .map(|question| first_list(question))
                .collect(),
        )
        .await?;
    let live = read_all_reached(&mut account, &questions).await?;

    let solver = Solver::new(&live);
    let mut wrong = Vec::new();
    for &position in positions {
        let question = &suite.questions[position];
        if question.answer(&solver).ok().as_ref() != Some(&suite.answers[position]) {
            wrong.push(question);
        }
    }
    if wrong.is_empty() {
        return Ok(None);
    }
    explain(suite, &wrong, client, options).await.map(Some)
}

/// Reads the whole lists, since a record that has lost its tag is not missing, and what the wrong
/// answers rest on in either account.
async fn explain(
    suite: &Suite,
    wrong: &[&Question],
    client: &Client,
    options: ReadOptions,
) -> Result<Mismatch, ServerError> {
    let generation = options.generation;
    let mut account = PartialAccount::new(client, options);
    account
        .read([RESUMES, LETTERS, APPLICATIONS].map(Piece::List).into())
        .await?;
    account.read(reached(suite.account(), wrong)).await?;
    let live = read_all_reached(&mut account, wrong).await?;

    // All else has not been read, and so differs too.
    let ids: HashSet<_> = wrong.iter().map(|question| &question.authored.id).collect();
    let Proof {
        mut drift,
        mut answers,
        ..
    } = Proof::new(suite, &live, generation, Vec::new());
    answers.retain(|answer| ids.contains(&answer.id));
    drift.retain_mut(|drift| {
        drift.questions.retain(|id| ids.contains(id));
        !drift.questions.is_empty()
    });
    Ok(Mismatch {
        is_empty_account: client.census(generation).await? == Census::default(),
        answers,
        drift,
    })
}

async fn read_all_reached(
    account: &mut PartialAccount<'_>,
    questions: &[&Question],
) -> Result<Records, ServerError> {
    loop {
        let live = account.records();
        let has_read_more = account.read(reached(&live, questions)).await?;
        if !has_read_more {
            return Ok(live);
        }
    }
}

fn first_list(question: &Question) -> Piece {
    match (
        question.program.collection.as_str(),
        question.program.first_filter(),
    ) {
        (APPLICATIONS, Some(tag)) => Piece::Tagged(tag.to_owned()),
        (APPLICATIONS, None) => Piece::List(APPLICATIONS),
        (LETTERS, _) => Piece::List(LETTERS),
        _ => Piece::List(RESUMES),
    }
}

/// What the questions reach for in these records, beyond the rows of their first lists.
fn reached(records: &Records, questions: &[&Question]) -> HashSet<Piece> {
    let solver = Solver::new(records);
    let mut observer = Reached {
        records,
        pieces: HashSet::new(),
    };
    for question in questions {
        // What it reached for on the way to a failure is what it lacks.
        solver.run(&question.program, None, &mut observer).ok();
    }
    observer.pieces
}

struct Reached<'a> {
    records: &'a Records,
    pieces: HashSet<Piece>,
}

impl Observer<'_> for Reached<'_> {
    fn read(&mut self, located: Located, field: &Arc<Field>) {
        // An inner record comes whole.
        if located.is_inner() {
            return;
        }
        let record = located.record;
        let collection = self.records.schema().collection_of(record.kind());
        let is_resume = collection.is_some_and(|collection| collection.name == RESUMES);
        let piece = match (&field.role, &field.value_type) {
            (Role::SnapshotOf(link), _) if link == DocumentKind::Resume.link_field() => {
                Piece::Snapshot(DocumentKind::Resume, record.label())
            }
            (Role::SnapshotOf(_), _) => Piece::Snapshot(DocumentKind::Letter, record.label()),
            (Role::Versions, _) if is_resume => {
                Piece::Versions(DocumentKind::Resume, record.label())
            }
            (Role::Versions, _) => Piece::Versions(DocumentKind::Letter, record.label()),
            (_, Type::Link(_)) if record.value(field).is_none() => return,
            // Its rows are short, and only it shows that a resume is not in Trash.
            (_, Type::Link(target)) if target == RESUMES => Piece::List(RESUMES),
            (_, Type::Link(target)) if target == LETTERS => {
                Piece::Letter(record.text(field.name()).to_owned())
            }
            _ if is_resume && field.access != Access::InList => Piece::Content(record.label()),
            _ => return,
        };
        self.pieces.insert(piece);
    }
}
