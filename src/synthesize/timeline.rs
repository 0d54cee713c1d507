//! An invented application's stages, interviews, notes and follow-up.
//!
//! The server keeps only UTC, so each local time is also written in a note, where a hurried reader takes it for UTC.

use super::{
    account::Round,
    dice::Dice,
    words::{CITIES, NOTES},
};
use crate::{
    calendar::{Day, Moment},
    fixture::format::{Application, Interview, Note, StageEntry},
    reactive_resume::schema::{ClosedReason, InterviewKind, Stage},
};

/// `day` is when it is sent, or saved if it never is.
pub(super) fn fill(dice: &mut Dice, round: &Round, day: Day, application: &mut Application) {
    let reached = *dice.pick(&[0, 1, 1, 1, 2, 2, 3, 3, 3, 4]);
    if reached == 0 || dice.percent(25) {
        application.stages.push(StageEntry {
            stage: Stage::Saved,
            date: day.plus_days(-dice.roll(0..=5)),
        });
    }
    let mut date = day;
    for stage in [
        Stage::Applied,
        Stage::Screening,
        Stage::Interview,
        Stage::Offer,
    ]
    .into_iter()
    .take(reached)
    {
        application.stages.push(StageEntry { stage, date });
        if round.full && stage == Stage::Screening {
            application.interviews.push(interview(
                dice,
                InterviewKind::Screening,
                date.plus_days(2),
            ));
        } else if round.full && stage == Stage::Interview {
            application
                .interviews
                .extend(panel(dice, date.plus_days(2)));
        }
        date = date.plus_days(dice.roll(9..=16));
    }
    if round.full && dice.percent(25) {
        application.stages.push(StageEntry {
            stage: Stage::Closed,
            date,
        });
        let reasons = [
            ClosedReason::NotSelected,
            ClosedReason::NoResponse,
            ClosedReason::Withdrew,
            ClosedReason::AcceptedOther,
        ];
        // Nobody is turned down after an offer.
        application.closed_reason = Some(*dice.pick(&reasons[if reached == 4 { 2 } else { 0 }..]));
    } else if dice.percent(60) {
        let at = working_hour(dice, date);
        (application.follow_up, application.follow_up_note) =
            (Some(at), Some(format!("Call them. {}", local_time(at))));
    }
    if dice.percent(30) {
        application.notes.push(Note {
            date: day.plus_days(dice.roll(1..=8)),
            text: (*dice.pick(NOTES)).into(),
        });
    }
}

fn working_hour(dice: &mut Dice, day: Day) -> Moment {
    day.at(dice.roll(30..=76) * 15, dice.pick(CITIES).1)
}

fn local_time(at: Moment) -> String {
    at.format("Their local time is %Y-%m-%d %H:%M (UTC%:z).")
}

fn interview(dice: &mut Dice, kind: InterviewKind, day: Day) -> Interview {
    let at = working_hour(dice, day);
    interview_at(dice, kind, at)
}

fn interview_at(dice: &mut Dice, kind: InterviewKind, at: Moment) -> Interview {
    let place = if kind == InterviewKind::Onsite {
        format!("{} House", dice.place_name())
    } else {
        format!("Video room {}", dice.roll(1_000..=9_999))
    };
    Interview {
        at,
        kind,
        minutes: Some(dice.count(4..=24) as u32 * 5),
        location: Some(place),
        notes: Some(local_time(at)),
    }
}

/// One to three interviews. Often two share a day, and the one that looks later by its local clock is the earlier.
fn panel(dice: &mut Dice, day: Day) -> Vec<Interview> {
    let kinds = dice.shuffled([
        InterviewKind::Technical,
        InterviewKind::Behavioral,
        InterviewKind::Onsite,
    ]);
    if dice.percent(40) {
        let (west, east) = (
            day.at(dice.roll(36..=44) * 15, *dice.pick(&[-420, -480])),
            day.at(dice.roll(50..=60) * 15, *dice.pick(&[60, 120, 330])),
        );
        return vec![
            interview_at(dice, InterviewKind::Technical, west),
            interview_at(dice, InterviewKind::Behavioral, east),
        ];
    }
    (0..dice.count(1..=3))
        .map(|number| interview(dice, kinds[number], day.plus_days(2 * number as i64)))
        .collect()
}
