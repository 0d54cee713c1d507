//! Invented resumes and letters, edited so that their named, submitted and current versions all differ.

use super::{
    account::{ROUND_DAYS, Round},
    dice::{Dice, handle},
    words::{ACHIEVEMENTS, LEVELS, SUBJECTS, Track, VERSION_NAMES},
};
use crate::{
    calendar::Day,
    fixture::{
        format::{Application, Letter, Resume},
        written::{Edit, OfLetter, Revision, Written},
    },
    reactive_resume::schema::{KINDS, inner_kind},
};

const REVISIONS: usize = 7;
const KEYWORDS: usize = 6;

// The dice are rolled in the order of these lines, so moving one changes what every seed gives.

pub(super) fn resume(dice: &mut Dice, round: &Round, track: &Track) -> Resume {
    let specialities = dice.shuffled(track.specialities);
    let team_sizes = dice.shuffled(4..60);
    let version_names = dice.shuffled(VERSION_NAMES);
    let mut pool = dice.shuffled(track.skills.iter().copied());
    let mut keywords = pool.split_off(pool.len() - KEYWORDS);
    let earlier_job = job(dice, track).with("start", "2016").with("end", "2020");

    let mut revisions = Vec::new();
    for number in 0..REVISIONS {
        let mut revision = Revision::on(round.start.plus_days(revision_day(round, number as i64)));
        if round.full && matches!(number, 0 | 3) {
            revision.version = Some((*version_names[number]).into());
        }
        // Late edits swap one keyword each, so that some submissions differ from today's in exactly one.
        if matches!(number, 2 | 4 | 6) {
            keywords[number / 2] = pool.pop().unwrap_or_default();
        }
        let current_job = job(dice, track)
            .with("start", format!("2021-{:02}", dice.roll(1..=12)))
            .with("end", "present");
        let edit = &mut revision.edit;
        edit.set(
            "headline",
            format!(
                "{}{} for {}",
                dice.pick(LEVELS),
                track.title,
                specialities[number]
            ),
        );
        edit.set("phone", dice.phone());
        edit.set(
            "summary",
            format!(
                "I build dependable systems, and have led a team of {} people.",
                team_sizes[number]
            ),
        );
        if matches!(number, 0 | 1 | 4 | 6) {
            edit.set("experience", vec![current_job, earlier_job.clone()]);
        }
        if number % 2 == 0 {
            edit.set(
                "skills",
                vec![
                    skill("Daily tools", &keywords[..3]),
                    skill("Also used", &keywords[3..]),
                ],
            );
        }
        revisions.push(revision);
    }
    let first = &mut revisions[0].edit;
    first.set(
        "email",
        format!(
            "{}{}@example.test",
            handle(round.person, "."),
            dice.roll(100..=999)
        ),
    );
    first.set(
        "education",
        vec![
            study(dice, "MSc", "2014", "2016"),
            study(dice, "BSc", "2011", "2014"),
        ],
    );
    Resume {
        key: format!("{}-{}", round.tag, handle(track.title, "-")),
        name: format!("{} CV ({})", track.title, round.tag),
        tags: vec![round.tag.clone()],
        revisions,
    }
}

/// Counted from the start of the round.
fn revision_day(round: &Round, number: i64) -> i64 {
    let last = REVISIONS as i64 - 1;
    if !round.full {
        // With no snapshots to keep what was sent, all editing is done before the first application.
        number - last - 1
    } else if number == last {
        ROUND_DAYS + 30
    } else {
        number * ROUND_DAYS / last
    }
}

fn item_of(section: &str) -> Edit {
    Edit::of(inner_kind(&KINDS.resume.content, section))
}

fn job(dice: &mut Dice, track: &Track) -> Edit {
    item_of("experience")
        .with("employer", dice.company())
        .with("position", *dice.pick(track.roles))
}

fn skill(name: &str, keywords: &[&str]) -> Edit {
    item_of("skills")
        .with("name", name)
        .with("keywords", keywords.to_vec())
}

fn study(dice: &mut Dice, degree: &str, start: &str, end: &str) -> Edit {
    let school = format!(
        "{} {}",
        dice.place_name(),
        dice.pick(&["University", "Institute", "Polytechnic"])
    );
    let study = item_of("education")
        .with("school", school)
        .with("degree", degree);
    study
        .with("area", *dice.pick(SUBJECTS))
        .with("start", start)
        .with("end", end)
}

/// The skill keywords that a resume lists on a day.
fn keywords_on(resume: &Resume, day: Day) -> Vec<&str> {
    let mut so_far = resume
        .revisions
        .iter()
        .rev()
        .filter(|revision| revision.date <= day);
    let skills = so_far.find_map(|revision| revision.edit.get("skills"));
    let mut keywords = Vec::new();
    for skill in skills.map(Written::items).unwrap_or_default() {
        if let Written::Record(skill) = skill
            && let Some(listed) = skill.get("keywords")
        {
            keywords.extend(listed.items().iter().filter_map(Written::as_text));
        }
    }
    keywords
}

/// Mostly what the resume lists on that day, and usually one thing that it does not.
pub(super) fn requirements(
    dice: &mut Dice,
    resume: &Resume,
    day: Day,
    track: &Track,
) -> Vec<String> {
    let listed = keywords_on(resume, day);
    let lacking: Vec<_> = track
        .skills
        .iter()
        .copied()
        .filter(|skill| !listed.contains(skill))
        .collect();
    let met = dice.count(2..=4);
    let unmet = usize::from(dice.percent(75));
    let mut chosen: Vec<_> = dice.shuffled(listed).into_iter().take(met).collect();
    chosen.extend(dice.shuffled(lacking).into_iter().take(unmet));
    dice.shuffled(chosen.into_iter().map(String::from))
}

/// A draft, the text that goes out on `day`, and often a later edit, each with its own figure.
pub(super) fn letter(dice: &mut Dice, key: String, day: Day, application: &Application) -> Letter {
    let achievement = dice.pick(ACHIEVEMENTS);
    let figure = dice.roll(21..=79);
    let opening = format!(
        "I am applying for the post of {}. In my current job I {achievement}",
        application.role
    );

    let draft_day = day.plus_days(-dice.roll(1..=6));
    let version = dice.percent(60).then(|| (*dice.pick(VERSION_NAMES)).into());
    let mut draft = claiming(draft_day, &opening, figure + dice.roll(1..=9));
    draft.version = version;
    draft.edit.set("company", application.company.as_str());
    if let Some(contact) = application.contacts.first() {
        draft.edit.set("recipient", contact.name.as_str());
    }
    let mut revisions = vec![draft, claiming(day, &opening, figure)];
    if dice.percent(70) {
        revisions.push(claiming(
            day.plus_days(dice.roll(1..=20)),
            &opening,
            figure - dice.roll(1..=9),
        ));
    }
    Letter {
        key,
        name: format!("{}: {}", application.company, application.role),
        resume: application.resume.clone(),
        revisions,
    }
}

fn claiming(day: Day, opening: &str, figure: i64) -> Revision<OfLetter> {
    let mut revision = Revision::on(day);
    revision
        .edit
        .set("text", format!("{opening} by {figure} percent."));
    revision
}
