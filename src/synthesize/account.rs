//! An invented job search, as rounds of applications that share a tag and a few resumes.
//!
//! The server's lists filter only by stage and tag, so a question names its round's tag, and costs the same
//! at any size of account.

use std::collections::HashSet;

use super::{
    dice::{Dice, handle},
    documents, timeline,
    words::{CITIES, LEVELS, SECTORS, SOURCES, TRACKS, Track},
};
use crate::{
    calendar::Day,
    fixture::format::{AccountFile, Application, Contact, Person},
    reactive_resume::{Generation, limits::MOST_FOLLOW_UPS},
    yaml::FORMAT,
};

/// Over one default page of 20, so that paging matters, and under one of 100, so that a question fits.
const ROUND_SIZE: usize = 44;
/// How long a round's applications go out for.
pub(super) const ROUND_DAYS: i64 = 120;

/// What the records of one round share.
pub(super) struct Round<'a> {
    pub tag: String,
    pub city: &'static str,
    pub start: Day,
    pub person: &'a str,
    /// Whether to use what only version 6 stores.
    pub full: bool,
}

pub(super) fn invent(dice: &mut Dice, applications: usize, server: Generation) -> AccountFile {
    let name = dice.person();
    let person = Person {
        name: name.clone(),
        location: Some(dice.pick(CITIES).0.into()),
        ..Person::default()
    };
    let mut file = AccountFile {
        format: FORMAT,
        person,
        ..AccountFile::default()
    };
    let tags = dice.shuffled(CITIES.iter().flat_map(|(city, _)| {
        SECTORS
            .iter()
            .map(|sector| (*city, format!("{}-{sector}", handle(city, "-"))))
    }));
    let (rounds, mut taken) = (applications.div_ceil(ROUND_SIZE), HashSet::new());
    let first_day: Day = "2023-01-09".parse().expect("it is a date");
    for number in 0..rounds {
        let repeat = if number < tags.len() {
            String::new()
        } else {
            format!("-{}", number / tags.len() + 1)
        };
        let start =
            first_day.plus_days((number as i64 * 40).min(number as i64 * 500 / rounds as i64));
        let (city, tag) = &tags[number % tags.len()];
        let round = Round {
            city,
            tag: format!("{tag}{repeat}"),
            start,
            person: &name,
            full: server == Generation::V6,
        };
        let size = applications * (number + 1) / rounds - applications * number / rounds;
        add_round(dice, &round, size, &mut taken, &mut file);
    }
    keep_within_limits(&mut file.applications);
    file
}

/// Drops what 6.1 would refuse: follow-ups past its limit, and a posting that came up twice.
fn keep_within_limits(applications: &mut [Application]) {
    let mut follow_ups = 0;
    let mut postings = HashSet::new();
    for application in applications {
        follow_ups += usize::from(application.follow_up.is_some());
        if follow_ups > MOST_FOLLOW_UPS {
            application.follow_up = None;
            application.follow_up_note = None;
        }
        application.url.take_if(|url| !postings.insert(url.clone()));
    }
}

fn add_round(
    dice: &mut Dice,
    round: &Round,
    size: usize,
    taken: &mut HashSet<(String, String)>,
    file: &mut AccountFile,
) {
    let tracks: Vec<_> = dice
        .shuffled(TRACKS)
        .into_iter()
        .take(size.div_ceil(4).min(3))
        .collect();
    let resumes: Vec<_> = tracks
        .iter()
        .map(|track| documents::resume(dice, round, track))
        .collect();
    let mut days: Vec<_> = (0..size).map(|_| dice.roll(1..=ROUND_DAYS)).collect();
    days.sort_unstable();
    let mut companies: Vec<String> = Vec::new();
    for day in days {
        let which = dice.count(0..=tracks.len() - 1);
        let (company, role) = loop {
            let company = match dice.any(&companies).filter(|_| dice.percent(15)) {
                Some(earlier) => dice.near_name(earlier),
                None => dice.company(),
            };
            let role = format!("{}{}", dice.pick(LEVELS), dice.pick(tracks[which].roles));
            if !companies.contains(&company) && taken.insert((company.clone(), role.clone())) {
                break (company, role);
            }
        };
        companies.push(company.clone());
        let mut application = posting(dice, round, tracks[which], company, role);
        application.resume = dice.percent(97).then(|| resumes[which].key.clone());
        if round.full {
            application.requirements = documents::requirements(
                dice,
                &resumes[which],
                round.start.plus_days(day),
                tracks[which],
            );
        }
        timeline::fill(dice, round, round.start.plus_days(day), &mut application);
        if round.full && dice.percent(55) {
            let letter = documents::letter(
                dice,
                format!("letter-{}", file.letters.len() + 1),
                round.start.plus_days(day),
                &application,
            );
            application.letter = Some(letter.key.clone());
            file.letters.push(letter);
        }
        file.applications.push(application);
    }
    file.resumes.extend(resumes);
}

fn posting(
    dice: &mut Dice,
    round: &Round,
    track: &Track,
    company: String,
    role: String,
) -> Application {
    let domain = format!("{}.example", handle(&company, "-"));
    let kinds = [
        ("Recruiter", "Talent Partner", 90),
        ("Hiring manager", "Engineering Manager", 50),
        ("Referrer", "Engineer", 15),
    ];
    let mut contacts: Vec<Contact> = Vec::new();
    for (kind, title, chance) in kinds {
        let name = dice.person();
        if dice.percent(chance) && contacts.iter().all(|other| other.name != name) {
            let email = round
                .full
                .then(|| format!("{}@{domain}", handle(&name, ".")));
            contacts.push(Contact {
                name,
                role: Some(title.into()),
                kind: Some(kind.into()),
                email,
                phone: None,
            });
        }
    }
    let extra_tag = dice
        .percent(25)
        .then(|| (*dice.pick(&["remote", "priority", "long-shot"])).to_owned());
    Application {
        tags: [round.tag.clone()].into_iter().chain(extra_tag).collect(),
        location: Some(
            if dice.percent(70) {
                round.city
            } else {
                "Remote"
            }
            .into(),
        ),
        salary: dice.percent(70).then(|| {
            format!(
                "{} {}",
                dice.pick(&["EUR", "USD", "CHF"]),
                dice.roll(120..=320) * 500
            )
        }),
        source: Some((*dice.pick(SOURCES)).into()),
        url: dice
            .percent(40)
            .then(|| format!("https://jobs.{domain}/{}", dice.roll(1_000..=9_999))),
        description: dice.percent(50).then(|| {
            format!(
                "Join a small team that works on {}.",
                dice.pick(track.specialities)
            )
        }),
        contacts,
        company,
        role,
        ..Application::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_posting_that_comes_up_twice_is_kept_once() {
        let mut applications = ["a", "b", "a"].map(|url| Application {
            url: Some(url.into()),
            ..Application::default()
        });
        keep_within_limits(&mut applications);
        let urls = applications.map(|application| application.url.unwrap_or_default());
        assert_eq!(urls, ["a", "b", ""]);
    }
}
