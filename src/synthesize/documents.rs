//! Invented resumes and letters, edited so that their named, submitted and current versions all differ.

use super::{
    account::{ROUND_DAYS, Round},
    dice::{Dice, handle},
    words::{ACHIEVEMENTS, LEVELS, SUBJECTS, Track, VERSION_NAMES},
};
use crate::{
    calendar::Day,
    fixture::format::{
        Application, Job, Letter, LetterRevision, Resume, ResumeRevision, Skill, Study,
    },
};

const REVISIONS: usize = 7;
const KEYWORDS: usize = 6;

pub(super) fn resume(dice: &mut Dice, round: &Round, track: &Track) -> Resume {
    let key = format!("{}-{}", round.tag, handle(track.title, "-"));
    let (specialities, team_sizes, names) = (
        dice.shuffled(track.specialities),
        dice.shuffled(4..60),
        dice.shuffled(VERSION_NAMES),
    );
    let mut pool = dice.shuffled(track.skills.iter().map(|skill| (*skill).to_owned()));
    let mut keywords = pool.split_off(pool.len() - KEYWORDS);
    let earlier_job = Job {
        employer: dice.company(),
        position: Some((*dice.pick(track.roles)).into()),
        start: Some("2016".into()),
        end: Some("2020".into()),
        ..Job::default()
    };

    let mut revisions = Vec::new();
    for number in 0..REVISIONS {
        // With no snapshots to keep what was sent, all editing is done before the first application.
        let day = match number as i64 {
            number if !round.full => number - REVISIONS as i64,
            number if number + 1 == REVISIONS as i64 => ROUND_DAYS + 30,
            number => number * ROUND_DAYS / (REVISIONS as i64 - 1),
        };
        // Late edits swap one keyword each, so that some submissions differ from today's in exactly one.
        if matches!(number, 2 | 4 | 6) {
            keywords[number / 2] = pool.pop().unwrap_or_default();
        }
        let group = |name: &str, keywords: &[String]| Skill {
            name: name.into(),
            proficiency: None,
            keywords: keywords.to_vec(),
        };
        let current_job = Job {
            employer: dice.company(),
            position: Some((*dice.pick(track.roles)).into()),
            start: Some(format!("2021-{:02}", dice.roll(1..=12))),
            end: Some("present".into()),
            ..Job::default()
        };
        revisions.push(ResumeRevision {
            date: round.start.plus_days(day),
            version: (round.full && matches!(number, 0 | 3)).then(|| (*names[number]).into()),
            headline: Some(format!(
                "{}{} for {}",
                dice.pick(LEVELS),
                track.title,
                specialities[number]
            )),
            phone: Some(dice.phone()),
            summary: Some(format!(
                "I build dependable systems, and have led a team of {} people.",
                team_sizes[number]
            )),
            experience: matches!(number, 0 | 1 | 4 | 6)
                .then(|| vec![current_job, earlier_job.clone()]),
            skills: (number % 2 == 0).then(|| {
                vec![
                    group("Daily tools", &keywords[..3]),
                    group("Also used", &keywords[3..]),
                ]
            }),
            ..ResumeRevision::default()
        });
    }
    revisions[0].email = Some(format!(
        "{}{}@example.test",
        handle(round.person, "."),
        dice.roll(100..=999)
    ));
    let study = |dice: &mut Dice, degree: &str, start: &str, end: &str| Study {
        school: format!(
            "{} {}",
            dice.place_name(),
            dice.pick(&["University", "Institute", "Polytechnic"])
        ),
        degree: Some(degree.into()),
        area: Some((*dice.pick(SUBJECTS)).into()),
        start: Some(start.into()),
        end: Some(end.into()),
    };
    revisions[0].education = Some(vec![
        study(dice, "MSc", "2014", "2016"),
        study(dice, "BSc", "2011", "2014"),
    ]);
    Resume {
        key,
        name: format!("{} CV ({})", track.title, round.tag),
        tags: vec![round.tag.clone()],
        revisions,
    }
}

/// Mostly what the resume lists on that day, and usually one thing that it does not.
pub(super) fn requirements(
    dice: &mut Dice,
    resume: &Resume,
    day: Day,
    track: &Track,
) -> Vec<String> {
    let skills = resume
        .revisions
        .iter()
        .rev()
        .filter(|revision| revision.date <= day)
        .find_map(|revision| revision.skills.as_ref());
    let listed: Vec<_> = skills
        .into_iter()
        .flatten()
        .flat_map(|skill| skill.keywords.clone())
        .collect();
    let lacking: Vec<_> = track
        .skills
        .iter()
        .map(|skill| (*skill).to_owned())
        .filter(|skill| !listed.contains(skill))
        .collect();
    let (met, unmet) = (dice.count(2..=4), usize::from(dice.percent(75)));
    let chosen: Vec<_> = dice
        .shuffled(listed)
        .into_iter()
        .take(met)
        .chain(dice.shuffled(lacking).into_iter().take(unmet))
        .collect();
    dice.shuffled(chosen)
}

/// A draft, the text that goes out on `day`, and often a later edit, each with its own figure.
pub(super) fn letter(dice: &mut Dice, key: String, day: Day, application: &Application) -> Letter {
    let (achievement, figure) = (dice.pick(ACHIEVEMENTS), dice.roll(21..=79));
    let text = |figure: i64| {
        Some(format!(
            "I am applying for the post of {}. In my current job I {achievement} by {figure} percent.",
            application.role
        ))
    };
    let mut revisions = vec![LetterRevision {
        date: day.plus_days(-dice.roll(1..=6)),
        version: dice.percent(60).then(|| (*dice.pick(VERSION_NAMES)).into()),
        recipient: application
            .contacts
            .first()
            .map(|contact| contact.name.clone()),
        company: Some(application.company.clone()),
        text: text(figure + dice.roll(1..=9)),
        ..LetterRevision::default()
    }];
    revisions.push(LetterRevision {
        date: day,
        text: text(figure),
        ..LetterRevision::default()
    });
    if dice.percent(70) {
        revisions.push(LetterRevision {
            date: day.plus_days(dice.roll(1..=20)),
            text: text(figure - dice.roll(1..=9)),
            ..LetterRevision::default()
        });
    }
    Letter {
        key,
        name: format!("{}: {}", application.company, application.role),
        resume: application.resume.clone(),
        revisions,
    }
}
