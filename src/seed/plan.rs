//! The writes that turn an empty account into a fixture's, as data: a dry run prints what `--seed` executes.

use std::{collections::HashSet, fmt, sync::Arc};

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{
    account::{
        Account, Application, ClosedReason, Details, Interview, LetterContent, Note, ORDER_SLACK,
        ResumeContent, StageEntry,
    },
    fixture::{History, Revision},
    reactive_resume::{DocumentKind, Generation},
};

/// Steps in an order that works one at a time. Each names the earlier ones that it must wait for.
#[derive(Debug, Serialize)]
pub struct Plan<'a> {
    pub(crate) steps: Vec<Step<'a>>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Step<'a> {
    /// The step that creates the record written to; a create names itself.
    pub record: usize,
    pub after: Vec<usize>,
    #[serde(flatten)]
    pub action: Action<'a>,
}

/// Links are the numbers of the steps that create the linked records.
#[derive(Debug, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action<'a> {
    CreateResume {
        name: &'a str,
        slug: String,
        tags: &'a [String],
    },
    FillResume {
        content: &'a ResumeContent,
    },
    CreateLetter {
        name: &'a str,
        content: &'a LetterContent,
        resume: Option<usize>,
    },
    EditLetter {
        content: &'a LetterContent,
    },
    SaveVersion {
        of: DocumentKind,
        name: &'a str,
    },
    CreateApplication {
        details: &'a Details,
        stage: StageEntry,
        closed_reason: Option<ClosedReason>,
        resume: Option<usize>,
        letter: Option<usize>,
    },
    EnterStage {
        stage: StageEntry,
        closed_reason: Option<ClosedReason>,
    },
    AddInterview {
        interview: &'a Interview,
    },
    AddNote {
        note: &'a Note,
    },
}

/// Where a document stands while the calendar is walked.
struct Progress {
    kind: DocumentKind,
    created: usize,
    /// Its latest write, which a submission waits for.
    head: usize,
    /// Submissions since then, which its next write waits for.
    submissions: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    // In this order, so that on one day edits come before submissions.
    ResumeRevision(usize, usize),
    LetterRevision(usize, usize),
    Application(usize),
}

impl<'a> Plan<'a> {
    /// Walks the calendar, so that each application is sent the revision current on its day.
    pub fn new(history: &'a History) -> Self {
        let (mut plan, account) = (Self { steps: Vec::new() }, &history.account);
        let (mut resumes, mut letters, mut slugs) = (Vec::new(), Vec::new(), HashSet::new());
        for (resume, revisions) in account.resumes.iter().zip(&history.resumes) {
            let create = Action::CreateResume {
                name: &resume.name,
                slug: slug(&resume.name, &mut slugs),
                tags: &resume.tags,
            };
            let mut progress = plan.create_document(DocumentKind::Resume, Vec::new(), create);
            plan.revise(&mut progress, &revisions[0], None, |content| {
                Action::FillResume { content }
            });
            resumes.push(progress);
        }
        for ((letter, revisions), resume) in account
            .letters
            .iter()
            .zip(&history.letters)
            .zip(&history.letter_resumes)
        {
            let (first, resume) = (&revisions[0], resume.map(|index| &resumes[index]));
            let create = Action::CreateLetter {
                name: &letter.name,
                content: &first.content,
                resume: resume.map(|it| it.created),
            };
            // A letter copies its sender from the resume, which the step after its creation fills.
            let mut progress = plan.create_document(
                DocumentKind::Letter,
                resume.map(|it| it.created + 1).into_iter().collect(),
                create,
            );
            plan.revise(&mut progress, first, Some(&first.content), |content| {
                Action::EditLetter { content }
            });
            letters.push(progress);
        }

        let mut calendar: Vec<_> = history
            .links
            .iter()
            .enumerate()
            .map(|(index, links)| (links.day, Event::Application(index)))
            .collect();
        calendar.extend(
            later_revisions(&history.resumes, Event::ResumeRevision)
                .chain(later_revisions(&history.letters, Event::LetterRevision)),
        );
        calendar.sort();
        let mut last_writes = Vec::new();
        for (_, event) in calendar {
            match event {
                Event::ResumeRevision(index, number) => {
                    let revisions = &history.resumes[index];
                    plan.revise(
                        &mut resumes[index],
                        &revisions[number],
                        Some(&revisions[number - 1].content),
                        |content| Action::FillResume { content },
                    );
                }
                Event::LetterRevision(index, number) => {
                    let revisions = &history.letters[index];
                    plan.revise(
                        &mut letters[index],
                        &revisions[number],
                        Some(&revisions[number - 1].content),
                        |content| Action::EditLetter { content },
                    );
                }
                Event::Application(index) => {
                    let links = history.links[index];
                    let last = plan.apply(
                        &account.applications[index],
                        [
                            links.resume.map(|it| &mut resumes[it]),
                            links.letter.map(|it| &mut letters[it]),
                        ],
                    );
                    // Keeps the server's list near calendar order, which questions about paging rely on.
                    plan.steps[last].after.extend(
                        last_writes
                            .iter()
                            .rev()
                            .skip(ORDER_SLACK - 1)
                            .take(ORDER_SLACK),
                    );
                    last_writes.push(last);
                }
            }
        }
        plan
    }

    fn push(&mut self, record: Option<usize>, after: Vec<usize>, action: Action<'a>) -> usize {
        let number = self.steps.len();
        self.steps.push(Step {
            record: record.unwrap_or(number),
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

    fn revise<C: PartialEq>(
        &mut self,
        document: &mut Progress,
        revision: &'a Revision<C>,
        before: Option<&Arc<C>>,
        edit: fn(&'a C) -> Action<'a>,
    ) {
        let edit = (before != Some(&revision.content)).then(|| edit(&revision.content));
        let save = revision.version.as_deref().map(|name| Action::SaveVersion {
            of: document.kind,
            name,
        });
        for action in edit.into_iter().chain(save) {
            let after = [document.head]
                .into_iter()
                .chain(document.submissions.drain(..))
                .collect();
            document.head = self.push(Some(document.created), after, action);
        }
    }

    /// An application's writes go one at a time, since each rewrites its whole timeline. Returns the last.
    fn apply(
        &mut self,
        application: &'a Application,
        mut documents: [Option<&mut Progress>; 2],
    ) -> usize {
        let [resume, letter] = documents
            .each_ref()
            .map(|document| document.as_ref().map(|it| it.created));
        let created = self.steps.len();
        let sending = application
            .stages
            .iter()
            .position(|entry| entry.stage.is_sent());
        for (index, &stage) in application.stages.iter().enumerate() {
            let closed_reason = application
                .closed_reason
                .filter(|_| index + 1 == application.stages.len());
            let (mut after, action) = match index {
                0 => (
                    resume.into_iter().chain(letter).collect(),
                    Action::CreateApplication {
                        details: &application.details,
                        stage,
                        closed_reason,
                        resume,
                        letter,
                    },
                ),
                _ => (
                    vec![self.steps.len() - 1],
                    Action::EnterStage {
                        stage,
                        closed_reason,
                    },
                ),
            };
            for document in documents
                .iter_mut()
                .flatten()
                .filter(|_| sending == Some(index))
            {
                after.retain(|step| *step != document.created);
                after.push(document.head);
                document.submissions.push(self.steps.len());
            }
            self.push(Some(created), after, action);
        }
        let interviews = application
            .interviews
            .iter()
            .map(|interview| Action::AddInterview { interview });
        for action in interviews.chain(
            application
                .notes
                .iter()
                .map(|note| Action::AddNote { note }),
        ) {
            self.push(Some(created), vec![self.steps.len() - 1], action);
        }
        self.steps.len() - 1
    }

    /// Whether a step creates an application that moves on to its second stage the same day.
    ///
    /// 5.2 files a first stage at noon and later ones at the time of writing, which can swap the two.
    /// So there such an application is created undated, and both entries are dated by the next step.
    pub(super) fn moves_on_first_day(&self, step: usize) -> bool {
        match (
            &self.steps[step].action,
            self.steps.get(step + 1).map(|next| &next.action),
        ) {
            (
                Action::CreateApplication { stage: first, .. },
                Some(Action::EnterStage { stage, .. }),
            ) => first.date == stage.date,
            _ => false,
        }
    }

    /// How many writes it makes.
    pub fn writes(&self) -> usize {
        self.steps.len()
    }

    /// The requests that count against the key when nothing is refused: guards, writes and read-back.
    pub fn requests(&self, account: &Account, generation: Generation) -> usize {
        let steps = |matching: fn(&Action) -> bool| {
            self.steps
                .iter()
                .filter(|step| matching(&step.action))
                .count()
        };
        let guards_and_writes =
            3 + self.writes() + steps(|action| matches!(action, Action::EditLetter { .. }));
        if generation == Generation::V5 {
            return guards_and_writes
                + steps(|action| matches!(action, Action::EnterStage { .. }))
                + 2
                + account.resumes.len();
        }
        let (resumes, letters) = (account.resumes.len(), account.letters.len());
        let pages: usize = [resumes, letters, account.applications.len()]
            .iter()
            .map(|records| records / 100 + 1)
            .sum();
        let snapshots: usize = account
            .applications
            .iter()
            .map(|it| usize::from(it.sent_resume.is_some()) + usize::from(it.sent_letter.is_some()))
            .sum();
        guards_and_writes
            + 2
            + pages
            + 2 * resumes
            + letters
            + steps(|action| matches!(action, Action::SaveVersion { .. }))
            + snapshots
    }

    /// Ties a journal to what it was writing. Stored journals hold this, so a test pins it.
    pub(crate) fn fingerprint(&self) -> String {
        let mut digest = Sha256::new();
        for step in &self.steps {
            digest.update(
                serde_json::to_vec(&(step.record, &step.action)).expect("a step is plain data"),
            );
        }
        hex::encode(digest.finalize())
    }

    /// The record that a step writes to, as in `resume "Beacon variant"`.
    pub(crate) fn subject(&self, step: usize) -> String {
        match &self.steps[self.steps[step].record].action {
            Action::CreateResume { name, .. } => format!("resume {name:?}"),
            Action::CreateLetter { name, .. } => format!("letter {name:?}"),
            Action::CreateApplication { details, .. } => {
                format!("application {:?}", details.label())
            }
            _ => unreachable!("a step's record is a create"),
        }
    }

    /// A step in words.
    pub(crate) fn describe(&self, step: usize) -> String {
        let subject = self.subject(step);
        match &self.steps[step].action {
            Action::CreateResume { .. } | Action::CreateLetter { .. } => {
                format!("create {subject}")
            }
            Action::FillResume { .. } if self.steps[step].record + 1 == step => {
                format!("fill {subject}")
            }
            Action::FillResume { .. } | Action::EditLetter { .. } => format!("edit {subject}"),
            Action::SaveVersion { name, .. } => format!("save version {name:?} of {subject}"),
            Action::CreateApplication { stage, .. } => {
                format!("create {subject}, {} {}", stage.stage, stage.date)
            }
            Action::EnterStage { stage, .. } => {
                format!("move {subject} to {} on {}", stage.stage, stage.date)
            }
            Action::AddInterview { interview } => {
                format!(
                    "add {} interview at {} to {subject}",
                    interview.kind,
                    interview.at.utc()
                )
            }
            Action::AddNote { note } => format!("add note of {} to {subject}", note.date),
        }
    }
}

/// One line a step, numbered from 0 as in the journal.
impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.steps.len().to_string().len();
        for (number, step) in self.steps.iter().enumerate() {
            let after = if step.after.is_empty() {
                String::new()
            } else {
                format!("  (after {})", crate::diagnostic::listed(&step.after, 3))
            };
            writeln!(f, "  {number:>width$}  {}{after}", self.describe(number))?;
        }
        Ok(())
    }
}

fn later_revisions<C>(
    documents: &[Vec<Revision<C>>],
    event: fn(usize, usize) -> Event,
) -> impl Iterator<Item = (crate::calendar::Day, Event)> {
    documents
        .iter()
        .enumerate()
        .flat_map(move |(index, revisions)| {
            revisions
                .iter()
                .enumerate()
                .skip(1)
                .map(move |(number, revision)| (revision.date, event(index, number)))
        })
}

/// 5.2 needs a slug, and either server refuses one that is taken.
fn slug(name: &str, taken: &mut HashSet<String>) -> String {
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(8)
        .collect();
    let mut slug = if words.is_empty() {
        "resume".to_owned()
    } else {
        words.join("-").to_lowercase()
    };
    while !taken.insert(slug.clone()) {
        slug = format!("{slug}-{}", taken.len());
    }
    slug
}
