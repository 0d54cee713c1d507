//! Holds a live account against its suite: the records by diff, the answers by deriving them again.

use std::collections::{BTreeSet, HashMap};

use serde::{Serialize, Serializer};
use serde_json::json;

use crate::{
    diagnostic::counted,
    fixture::Suite,
    question::{Footprint, RecordName, Solver},
    reactive_resume::{Generation, closing, schema},
    record::{Change, Diff, Records, diff},
};

/// What a reading of the server showed.
#[derive(Debug, Serialize)]
pub struct Proof {
    /// Where the records differ from the fixture.
    pub drift: Vec<Drift>,
    /// Each question, derived from the live records.
    pub answers: Vec<LiveAnswer>,
    /// Oddities that change no verdict.
    pub remarks: Vec<String>,
    /// The server's fields that this release does not know, as `kind.field`. They change no verdict either.
    pub unknown_fields: BTreeSet<String>,
}

/// A difference and what it does to the evaluation.
#[derive(Debug)]
pub struct Drift {
    /// From the fixture's value to the server's.
    pub change: Change,
    /// The questions that read it and now have another answer.
    pub questions: Vec<String>,
}

/// One question's answer from the fixture and from the server.
#[derive(Debug, Serialize)]
pub struct LiveAnswer {
    /// The question.
    pub id: String,
    /// From the fixture.
    pub expected: String,
    /// From the server, if its records give one.
    pub found: Option<String>,
    /// Why they give none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The text of the tool results does not give the answer; only their `structuredContent` does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_structured_content: bool,
}

impl LiveAnswer {
    /// Whether the server gives the fixture's answer.
    pub fn agrees(&self) -> bool {
        self.found.as_ref() == Some(&self.expected) && !self.needs_structured_content
    }
}

/// With both sides in words, for scripts and people.
impl Serialize for Drift {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [expected, found] = self.change.texts();
        let drift = json!({
            "kind": self.change.kind,
            "record": self.change.record,
            "field": self.change.field(),
            "expected": expected,
            "found": found,
            "path": self.change.field_path(),
            "questions": self.questions,
        });
        drift.serialize(serializer)
    }
}

impl Proof {
    /// Compares `live` with what a server of that generation should hold.
    pub fn new(
        suite: &Suite,
        live: &Records,
        generation: Generation,
        mut remarks: Vec<String>,
    ) -> Self {
        let expected = suite.account_on(generation);
        if generation == Generation::V5 {
            remarks.extend(remark_on_archived(suite));
        }
        let Diff {
            changes,
            mut unknown_fields,
        } = diff(&expected, live);
        unknown_fields.retain(|field| !schema::is_listed(field));
        let mut drift = Vec::new();
        let mut drift_by_record = HashMap::<RecordName, Vec<usize>>::new();
        for change in changes {
            drift_by_record
                .entry((&change).into())
                .or_default()
                .push(drift.len());
            drift.push(Drift {
                change,
                questions: Vec::new(),
            });
        }

        let fixture_solver = Solver::new(&expected);
        let live_solver = Solver::new(live);
        let mut answers = Vec::new();
        for (question, expected) in suite.questions.iter().zip(&suite.answers) {
            let derived = question.answer(&live_solver);
            let answer = LiveAnswer {
                id: question.authored.id.clone(),
                expected: expected.clone(),
                problem: derived.as_ref().err().map(ToString::to_string),
                found: derived.ok(),
                needs_structured_content: false,
            };
            if !answer.agrees() {
                let footprint = Footprint::of(question, [&fixture_solver, &live_solver]);
                for &position in footprint
                    .records()
                    .filter_map(|record| drift_by_record.get(record))
                    .flatten()
                {
                    if footprint.touches(&drift[position].change) {
                        drift[position].questions.push(answer.id.clone());
                    }
                }
            }
            answers.push(answer);
        }
        Self {
            drift,
            answers,
            remarks,
            unknown_fields,
        }
    }

    /// Whether records and answers all agree.
    pub fn holds(&self) -> bool {
        self.drift.is_empty() && self.answers.iter().all(LiveAnswer::agrees)
    }
}

fn remark_on_archived(suite: &Suite) -> Option<String> {
    let applications = suite.account().list(schema::APPLICATIONS).iter();
    let archived = applications
        .filter(|application| closing::is_archived_on_5_2(application))
        .count();
    (archived > 0).then(|| {
        format!(
            "5.2 holds {} as archived, at the stage reached and without the day and reason of closing. A model sees them only with includeArchived, and must take archived for closed",
            counted(archived, "closed application")
        )
    })
}
