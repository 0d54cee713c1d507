//! Random valid fixtures survive seeding and read-back.

use std::cell::Cell;

use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::select,
    test_runner::{RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::support::Workspace;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    }
}

/// Words that some layer might take for markup, drop or respell, among any other printable characters.
fn text() -> impl Strategy<Value = String> {
    let awkward = vec![
        "Ada",
        "R&D",
        "<b>",
        "&amp;",
        "a\"b'",
        "Zoë",
        "東京",
        "🙂",
        "no",
        "007",
        "x\u{A0}y",
        "\\",
        "#1",
        "a\n\nb",
        "c\nd",
        "null",
        "e\u{301}",
        "*_[x]_*",
        "a\u{200B}b",
        "\u{200B}",
        "\u{AD}",
        "\u{200D}\u{FE0F}",
        "\u{202E}z",
        "\u{301}",
        "\u{2060}",
        "g\u{2028}h",
        "i\tj",
        "k  l",
        "\u{FFFD}",
        "**m**",
        "n\n\n- o\n- p",
        "q\n1. r",
        "s\\\nt",
        "[u](https://v.test/?a&b)",
        "<u>w</u>",
        "x\n> y",
        "<T>",
        "&nbsp;",
        "~~z~~",
    ];
    let word = prop_oneof![4 => select(awkward).prop_map(String::from), 1 => r"[^\p{Cc}\s@`\x{FEFF}\x{FFFE}\x{FFFF}]{1,4}"];
    vec(word, 1..4).prop_map(|words| words.join(" "))
}

/// Few days, so that edits and submissions often share one.
fn days(first: u32, count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<String>> {
    vec(first..7, count).prop_map(|mut days| {
        days.sort_unstable();
        days.iter()
            .map(|day| format!("2024-03-0{}", day + 1))
            .collect()
    })
}

fn revisions(edit: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<Value>> {
    (days(0, 3..4), vec((edit, any::<bool>()), 1..5)).prop_map(|(days, edits)| {
        let dates = ["2024-03-01".to_owned()].into_iter().chain(days);
        let revision = |(index, (date, (mut edit, saved))): (usize, (String, (Value, bool)))| {
            (edit["date"], edit["version"]) =
                (json!(date), json!(saved.then(|| format!("v{index}"))));
            edit
        };
        dates.zip(edits).enumerate().map(revision).collect()
    })
}

fn resume_edit() -> impl Strategy<Value = Value> {
    let period = || {
        select(vec![
            (None, None),
            (Some("2020"), None),
            (Some("2019-04"), Some("2021")),
            (Some("2020"), Some("Present")),
            (None, Some("present")),
        ])
    };
    let job = (text(), period(), option::of(text())).prop_map(|(employer, (start, end), description)| json!({ "employer": employer, "start": start, "end": end, "description": description }));
    let study = (text(), period())
        .prop_map(|(school, (start, end))| json!({ "school": school, "start": start, "end": end }));
    let skill = (text(), vec(text(), 0..3))
        .prop_map(|(name, keywords)| json!({ "name": name, "keywords": keywords }));
    (option::of(text()), option::of(text()), option::of(vec(job, 0..3)), option::of(vec(study, 0..2)), option::of(vec(skill, 0..3)))
        .prop_map(|(headline, summary, experience, education, skills)| json!({ "headline": headline, "summary": summary, "experience": experience, "education": education, "skills": skills }))
}

/// The keys that came with format 2.
fn further_sections() -> impl Strategy<Value = Value> {
    let period = prop_oneof![
        text(),
        select(vec!["2020", "2020 – Present", "Mar 2020 – Apr 2021"]).prop_map(String::from)
    ];
    (text(), text(), period, 0.0..=5.0, any::<bool>()).prop_map(|(name, prose, period, level, flag)| {
        let project = json!({ "name": name, "period": period, "description": prose, "website": name, "hidden": flag });
        json!({
            "projects": [project],
            "awards": [{ "title": name, "date": period, "description": { "html": prose } }],
            "languages": [{ "language": name, "level": level }],
            "custom_sections": [{ "title": name, "experience": [{ "employer": name, "roles": [{ "period": period }] }] }],
            "sections": { "summary": { "title": name, "hidden": flag } },
            "design": { "page": { "date_format": if flag { "long" } else { "iso" } } },
        })
    })
}

fn application() -> impl Strategy<Value = Value> {
    let stages = vec(
        select(vec![
            "saved",
            "applied",
            "screening",
            "interview",
            "offer",
            "closed",
        ]),
        1..5,
    );
    let offsets = vec(select(vec!["Z", "-09:30", "+13:00"]), 0..3);
    (text(), stages, days(0, 4..5), offsets, option::of(text()), option::of(0..3), option::of(0..2)).prop_map(|(text, mut stages, days, offsets, note, resume, letter)| {
        stages.dedup();
        let interviews: Vec<_> = offsets.iter().enumerate().map(|(index, offset)| json!({ "at": format!("2024-04-1{index}T23:30:00{offset}"), "kind": "onsite", "notes": text })).collect();
        json!({
            "company": text, "resume": resume.map(|it| format!("r{it}")), "letter": letter.map(|it| format!("l{it}")),
            "stages": stages.iter().zip(&days).map(|(stage, date)| json!({ "stage": stage, "date": date })).collect::<Vec<_>>(),
            "closed_reason": (stages.last() == Some(&"closed")).then_some("withdrew"),
            "follow_up": offsets.first().map(|offset| format!("2024-05-01T01:00:00.250{offset}")),
            "notes": note.iter().map(|note| json!({ "date": days[0], "text": note })).collect::<Vec<_>>(),
            "contacts": [{ "name": text }], "interviews": interviews, "requirements": [text], "tags": [text], "description": note,
        })
    })
}

fn account() -> impl Strategy<Value = Value> {
    let letter_edit = (option::of(text()), option::of(text()))
        .prop_map(|(text, recipient)| json!({ "text": text, "recipient": recipient }));
    (vec(revisions(resume_edit()), 3), vec((revisions(letter_edit), any::<bool>()), 2), vec(application(), 0..24)).prop_map(|(resumes, letters, mut applications)| {
        applications.iter_mut().enumerate().for_each(|(index, application)| application["role"] = json!(format!("Role {index}")));
        // The names differ, but would all give one slug.
        let resumes: Vec<_> = resumes.iter().enumerate().map(|(index, revisions)| json!({ "key": format!("r{index}"), "name": format!("CV{}", "!".repeat(index)), "revisions": revisions })).collect();
        let letters: Vec<_> = letters.iter().enumerate().map(|(index, (revisions, linked))| json!({ "key": format!("l{index}"), "name": format!("Letter {index}"), "resume": linked.then_some("r0"), "revisions": revisions })).collect();
        json!({ "format": 1, "person": { "name": "A" }, "resumes": resumes, "letters": letters, "applications": applications })
    })
}

/// How many applications are sent with a resume, worked out from the file alone.
fn sent_resumes(account: &Value) -> usize {
    let mut count = 0;
    for application in account["applications"].as_array().unwrap() {
        let stages = application["stages"].as_array().unwrap();
        let is_sent = stages
            .iter()
            .any(|entry| entry["stage"] != "saved" && entry["stage"] != "closed");
        count += usize::from(is_sent && application["resume"].is_string());
    }
    count
}

/// Returns how many of the accounts were valid.
fn check_read_back(accounts: impl Strategy<Value = Value>, cases: u32) -> u32 {
    let valid = Cell::new(0);
    let result = TestRunner::new(seeded(cases)).run(&accounts, |account| {
        let workspace = Workspace::new();
        workspace.write("fixture/account.yaml", format!("{account:#}"));
        let question = "{ id: n, ask: How many?, derive: [from: applications, follow: sent_resume, count] }";
        workspace.write("fixture/questions.yaml", format!("format: 1\nquestions: [{question}]"));
        let generated = workspace.run("generate");
        if generated.code != Some(0) {
            // Random Markdown may say what the editor or a letter cannot hold, and nothing else may be refused.
            let ran = generated.exits(1);
            let mut errors = ran.err.lines().filter(|line| line.starts_with("error: ") && !line.contains(" in the suite"));
            prop_assert!(errors.clone().count() > 0);
            prop_assert!(errors.all(|line| line.contains("Markdown reads") || line.contains("letter's markup")), "{}", ran.err);
            return Ok(());
        }
        let report = workspace.run("seed --seed --sandbox --json").exits(0).json();
        prop_assert_eq!(&report["answers"][0]["found"], &json!(sent_resumes(&account).to_string()));
        valid.set(valid.get() + 1);
        Ok(())
    });
    result.unwrap();
    valid.get()
}

#[test]
fn every_format_1_account_survives_read_back() {
    assert_eq!(check_read_back(account(), 30), 30);
}

#[test]
fn whatever_validates_in_format_2_survives_read_back() {
    let accounts = (account(), further_sections()).prop_map(|(mut account, further)| {
        account["format"] = json!(2);
        let first = account["resumes"][0]["revisions"][0]
            .as_object_mut()
            .unwrap();
        first.extend(further.as_object().unwrap().clone());
        account
    });
    let valid = check_read_back(accounts, 40);
    assert!(valid >= 20, "only {valid} were valid");
}
