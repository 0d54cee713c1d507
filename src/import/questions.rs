//! A few questions to start an imported suite with. Each candidate is kept only if it has one answer.

use crate::{
    question::{Authored, Condition, Question, Solver, Step},
    reactive_resume::schema::{APPLICATIONS, LETTERS, RESUMES, SECTIONS},
    record::{Record, Records},
};

const MOST_STARTERS: usize = 6;
const TEXT: &str = "Answer with that text alone, exactly as it is stored.";
const NUMBER: &str = "Answer with the integer alone.";

/// A question about one item of a section: the item is named by one field, and another is asked for.
struct Lookup {
    id: &'static str,
    section: &'static str,
    given: &'static str,
    asked: &'static str,
    /// Followed by the given value.
    words: &'static str,
}

const LOOKUPS: [Lookup; 5] = [
    Lookup {
        id: "job-title",
        section: "experience",
        given: "employer",
        asked: "position",
        words: "which position is given for the job at",
    },
    Lookup {
        id: "skill-by-keyword",
        section: "skills",
        given: "keywords",
        asked: "name",
        words: "what is the name of the skill that has the keyword",
    },
    Lookup {
        id: "fluency",
        section: "languages",
        given: "language",
        asked: "fluency",
        words: "which fluency is given for the language",
    },
    Lookup {
        id: "degree",
        section: "education",
        given: "school",
        asked: "degree",
        words: "which degree is given for the studies at",
    },
    Lookup {
        id: "issuer",
        section: "certifications",
        given: "title",
        asked: "issuer",
        words: "who issued the certification",
    },
];

pub(super) fn starters(account: &Records) -> Vec<Authored> {
    let mut candidates = Vec::new();
    if let Some(application) = account.list(APPLICATIONS).last() {
        candidates.extend(about_application(application));
    }
    if let Some(resume) = account
        .list(RESUMES)
        .iter()
        .max_by_key(|resume| resume.own_values().count())
    {
        candidates.extend(about_resume(resume));
    }

    let solver = Solver::new(account);
    let mut chosen = Vec::<Authored>::new();
    for candidate in candidates {
        let is_wanted = chosen.len() < MOST_STARTERS
            && chosen.iter().all(|question| question.id != candidate.id);
        if is_wanted && holds(&candidate, &solver) {
            chosen.push(candidate);
        }
    }
    // Even a blank resume gives this one.
    if chosen.is_empty() {
        let list = [RESUMES, LETTERS, APPLICATIONS]
            .into_iter()
            .max_by_key(|list| account.list(list).len());
        let list = list.unwrap_or(RESUMES);
        let ask = format!("How many {list} does the account hold? {NUMBER}");
        chosen.push(question(
            "how-many",
            ask,
            vec![Step::From(list.into()), Step::Count],
        ));
    }
    chosen
}

fn holds(candidate: &Authored, solver: &Solver) -> bool {
    let Ok(question) = Question::new(candidate.clone(), solver.records.schema()) else {
        return false;
    };
    question
        .answer(solver)
        .is_ok_and(|answer| !candidate.ask.contains(&answer))
}

fn question(id: &str, ask: String, derive: Vec<Step>) -> Authored {
    Authored {
        id: id.into(),
        topic: None,
        ask,
        traps: Vec::new(),
        derive,
    }
}

fn is(path: &str, value: &str) -> Step {
    Step::Where(Condition {
        path: path.into(),
        is: Some(value.into()),
        ..Condition::default()
    })
}

fn about_application(application: &Record) -> [Authored; 2] {
    let company = application.text("company");
    let found = [
        Step::From(APPLICATIONS.into()),
        is("company", company),
        Step::One,
    ];
    [
        question(
            "role-applied-for",
            format!("Which role is the application to {company} for? {TEXT}"),
            [&found[..], &[Step::Read("role".into())]].concat(),
        ),
        question(
            "linked-headline",
            format!(
                "What headline does the resume linked to the application to {company} have now? {TEXT}"
            ),
            [&found[..], &[Step::Read("resume.headline".into())]].concat(),
        ),
    ]
}

fn about_resume(resume: &Record) -> Vec<Authored> {
    let name = resume.text("name");
    let found = [Step::From(RESUMES.into()), is("name", name)];
    let opening = format!("In the resume named \"{name}\",");
    let mut candidates = vec![question(
        "headline",
        format!("{opening} what is the headline? {TEXT}"),
        [&found[..], &[Step::Read("headline".into())]].concat(),
    )];
    let longest = SECTIONS
        .iter()
        .map(|section| section.name)
        .max_by_key(|section| resume.items(section).len());
    if let Some(section) = longest.filter(|section| !resume.items(section).is_empty()) {
        candidates.push(question(
            "visible-items",
            format!("{opening} how many items of the standard \"{section}\" section are not marked hidden? {NUMBER}"),
            [&found[..], &[Step::Follow(section.into()), is("hidden", "false"), Step::Count]].concat(),
        ));
    }
    for lookup in &LOOKUPS {
        // A few tries find a value that names one item, if there is any.
        let values = resume
            .records(lookup.section)
            .into_iter()
            .flat_map(|item| item.texts(lookup.given));
        for value in values.take(10) {
            // A custom section may hold an item that a reader would find just as well.
            let elsewhere = resume
                .records("custom_sections")
                .into_iter()
                .flat_map(|custom| custom.records(lookup.section));
            if elsewhere
                .flat_map(|item| item.texts(lookup.given))
                .any(|other| other == value)
            {
                continue;
            }
            let steps = [
                Step::Follow(lookup.section.into()),
                is(lookup.given, value),
                Step::One,
                Step::Read(lookup.asked.into()),
            ];
            let ask = format!("{opening} {} \"{value}\"? {TEXT}", lookup.words);
            candidates.push(question(lookup.id, ask, [&found[..], &steps].concat()));
        }
    }
    candidates
}
