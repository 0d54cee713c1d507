//! Walks a fixture's calendar, so that each application is sent the revision current on its day.

use std::collections::HashSet;

use super::{
    action::{Action, Sent, StageEntry},
    plan::Step,
};
use crate::{
    calendar::Day,
    fixture::{History, ORDER_SLACK, Revision},
    reactive_resume::{
        DocumentKind,
        schema::{APPLICATIONS, LETTERS, RESUMES, Stage},
    },
    record::Record,
};

/// In this order, so that on one day edits come before submissions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Revision {
        kind: DocumentKind,
        document: usize,
        number: usize,
    },
    Application(usize),
}

/// Where a document stands while the calendar is walked.
struct Progress {
    kind: DocumentKind,
    /// The step that creates it.
    created: usize,
    /// Its latest write, which a submission waits for.
    head: usize,
    /// Submissions since then, which its next write waits for.
    submissions: Vec<usize>,
}

struct Schedule<'a> {
    steps: Vec<Step<'a>>,
}

/// Steps in an order that works one at a time.
pub(super) fn steps(history: &History) -> Vec<Step<'_>> {
    let mut schedule = Schedule { steps: Vec::new() };
    let mut resumes = Vec::new();
    for (resume, revisions) in history.account.list(RESUMES).iter().zip(&history.resumes) {
        resumes.push(schedule.create_resume(resume, &revisions[0]));
    }
    let mut letters = Vec::new();
    for (index, letter) in history.account.list(LETTERS).iter().enumerate() {
        let resume = history.letter_resumes[index].map(|resume| resumes[resume].created);
        letters.push(schedule.create_letter(letter, &history.letters[index][0], resume));
    }

    let mut last_writes = Vec::new();
    for (_, event) in calendar(history) {
        match event {
            Event::Revision {
                kind,
                document,
                number,
            } => {
                let (progress, revisions) = match kind {
                    DocumentKind::Resume => (&mut resumes[document], &history.resumes[document]),
                    DocumentKind::Letter => (&mut letters[document], &history.letters[document]),
                };
                schedule.revise(
                    progress,
                    &revisions[number],
                    Some(&revisions[number - 1].content),
                );
            }
            Event::Application(index) => {
                let links = history.links[index];
                let resume = links.resume.map(|resume| &mut resumes[resume]);
                let letter = links.letter.map(|letter| &mut letters[letter]);
                let last =
                    schedule.apply(&history.account.list(APPLICATIONS)[index], resume, letter);
                // Keeps the server's list near calendar order, which questions about paging rely on.
                let earlier = last_writes
                    .iter()
                    .rev()
                    .skip(ORDER_SLACK - 1)
                    .take(ORDER_SLACK);
                schedule.steps[last].after.extend(earlier);
                last_writes.push(last);
            }
        }
    }
    mark_overwritten(&mut schedule.steps);
    schedule.steps
}

fn mark_overwritten(steps: &mut [Step]) {
    let mut filled_later = HashSet::new();
    for step in steps.iter_mut().rev() {
        if matches!(step.action, Action::FillResume { .. }) {
            step.is_overwritten = !filled_later.insert(step.record);
        }
    }
}

/// All that happens after each document's first revision, in order.
fn calendar(history: &History) -> Vec<(Day, Event)> {
    let mut calendar = Vec::new();
    for (index, links) in history.links.iter().enumerate() {
        calendar.push((links.day, Event::Application(index)));
    }
    for (kind, documents) in [
        (DocumentKind::Resume, &history.resumes),
        (DocumentKind::Letter, &history.letters),
    ] {
        for (document, revisions) in documents.iter().enumerate() {
            for (number, revision) in revisions.iter().enumerate().skip(1) {
                calendar.push((
                    revision.date,
                    Event::Revision {
                        kind,
                        document,
                        number,
                    },
                ));
            }
        }
    }
    calendar.sort();
    calendar
}

impl<'a> Schedule<'a> {
    /// `record` is `None` for a step that creates its record.
    fn push(&mut self, record: Option<usize>, after: Vec<usize>, action: Action<'a>) -> usize {
        let number = self.steps.len();
        self.steps.push(Step {
            record: record.unwrap_or(number),
            needed: after.len(),
            is_overwritten: false,
            after,
            action,
        });
        number
    }

    fn create_document(
        &mut self,
        kind: DocumentKind,
        after: Vec<usize>,
        action: Action<'a>,
    ) -> Progress {
        let created = self.push(None, after, action);
        Progress {
            kind,
            created,
            head: created,
            submissions: Vec::new(),
        }
    }

    fn create_resume(&mut self, resume: &'a Record, first: &'a Revision) -> Progress {
        let create = Action::CreateResume {
            name: resume.text("name"),
            slug: resume.text("slug"),
            tags: resume.texts("tags"),
        };
        let mut progress = self.create_document(DocumentKind::Resume, Vec::new(), create);
        self.revise(&mut progress, first, None);
        progress
    }

    fn create_letter(
        &mut self,
        letter: &'a Record,
        first: &'a Revision,
        resume: Option<usize>,
    ) -> Progress {
        let create = Action::CreateLetter {
            name: letter.text("name"),
            content: Sent(&first.content),
            resume,
        };
        // A letter copies its sender from the resume, which the step after its creation fills.
        let after = resume.map(|created| created + 1).into_iter().collect();
        let mut progress = self.create_document(DocumentKind::Letter, after, create);
        self.revise(&mut progress, first, Some(&first.content));
        progress
    }

    /// `stored` is the content that the server has by then.
    fn revise(&mut self, document: &mut Progress, revision: &'a Revision, stored: Option<&Record>) {
        if stored != Some(&revision.content) {
            let content = Sent(&revision.content);
            let edit = match document.kind {
                DocumentKind::Resume => Action::FillResume { content },
                DocumentKind::Letter => Action::EditLetter { content },
            };
            self.write_to(document, edit);
        }
        if let Some(name) = &revision.version {
            self.write_to(
                document,
                Action::SaveVersion {
                    of: document.kind,
                    name,
                },
            );
        }
    }

    fn write_to(&mut self, document: &mut Progress, action: Action<'a>) {
        let mut after = vec![document.head];
        after.append(&mut document.submissions);
        document.head = self.push(Some(document.created), after, action);
    }

    /// An application's writes go one at a time, since each rewrites its whole timeline. Returns the last.
    fn apply(
        &mut self,
        application: &'a Record,
        resume: Option<&mut Progress>,
        letter: Option<&mut Progress>,
    ) -> usize {
        let resume_step = resume.as_ref().map(|resume| resume.created);
        let letter_step = letter.as_ref().map(|letter| letter.created);
        let mut documents: Vec<_> = resume.into_iter().chain(letter).collect();
        let stages = StageEntry::all_of(application);
        let sending = stages
            .iter()
            .position(|entry| entry.stage.parse().is_ok_and(Stage::is_sent));
        let created = self.steps.len();
        for (index, &stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            let closed_reason = application
                .get("closed_reason")
                .filter(|_| is_last)
                .and_then(|reason| reason.as_text());
            let mut after = if index == 0 {
                Vec::new()
            } else {
                vec![self.steps.len() - 1]
            };
            for document in &mut documents {
                if sending == Some(index) {
                    after.push(document.head);
                    document.submissions.push(self.steps.len());
                } else if index == 0 {
                    after.push(document.created);
                }
            }
            let action = match index {
                0 => Action::CreateApplication {
                    details: Sent(application),
                    stage,
                    closed_reason,
                    resume: resume_step,
                    letter: letter_step,
                },
                _ => Action::EnterStage {
                    stage,
                    closed_reason,
                },
            };
            self.push(Some(created), after, action);
        }
        for interview in application.records("interviews") {
            self.push(
                Some(created),
                vec![self.steps.len() - 1],
                Action::AddInterview {
                    interview: Sent(interview),
                },
            );
        }
        for note in application.records("notes") {
            self.push(
                Some(created),
                vec![self.steps.len() - 1],
                Action::AddNote { note: Sent(note) },
            );
        }
        self.steps.len() - 1
    }
}
