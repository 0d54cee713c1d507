//! Random valid fixtures survive seeding and read-back.

use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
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

fn text() -> impl Strategy<Value = String> {
    let words = vec![
        "Ada", "R&D", "<b>", "&amp;", "a\"b'", "Zoë", "東京", "🙂", "no", "007", "x\u{A0}y", "\\",
        "#1", "a\n\nb", "c\nd", "null", "e\u{301}", "*_[x]_*",
    ];
    vec(select(words), 1..4).prop_map(|words| words.join(" "))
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

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn survive_seeding_and_read_back(account in account()) {
        let workspace = Workspace::new();
        workspace.write("fixture/account.yaml", format!("{account:#}"));
        workspace.write("fixture/questions.yaml", "format: 1\nquestions: [{ id: n, ask: How many?, derive: [from: applications, follow: sent_resume.experience, count] }]");
        workspace.run("generate").exits(0);
        workspace.run("seed --seed --sandbox").exits(0);
    }
}
