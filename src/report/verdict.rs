//! Whether an attempt passed, and if not, why. It needs the log alone, so mending it costs no tokens.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::run::{Attempt, CallStatus, Ending, Grade, Judgement, Run, Task};

/// The least that a judge must give on every criterion.
const PASS_MARK: u8 = 4;

/// How an attempt counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// A sample that scores.
    Passed,
    /// A sample that does not.
    Failed,
    /// It broke no rule, but its criteria had no judge. A sample that does not score.
    NotJudged,
    /// No sample: something other than the model stopped it.
    Unfinished,
    /// No sample: a gateway repeated another attempt's reply.
    Replayed,
    /// No sample: it failed after a secret was cut out of what the model read.
    Redacted,
}

impl Status {
    /// Whether it counts towards the score.
    pub fn is_sample(self) -> bool {
        !matches!(self, Self::Unfinished | Self::Replayed | Self::Redacted)
    }
}

/// The status, with the reasons for any but a pass.
pub(super) fn verdict(task: &Task, attempt: &Attempt) -> (Status, Vec<String>) {
    let (status, mut reasons) = by_ending(task, attempt);
    match status {
        // The model may have been right about what it was shown.
        Status::Failed if attempt.saw_redaction() => {
            let reason =
                "what it read was redacted; pass a value that is no secret with --header or --env";
            reasons.insert(0, reason.into());
            return (Status::Redacted, reasons);
        }
        Status::Failed => reasons.extend(last_fault(attempt)),
        _ => {}
    }
    (status, reasons)
}

/// A fault of the server that the model was told of, and never got past.
fn last_fault(attempt: &Attempt) -> Option<String> {
    let (tool, result) = attempt.results().last()?;
    let fault = result.fault.as_ref()?;
    let is_news = !matches!(attempt.ending, Ending::BrokeServer(_));
    (is_news && result.status == CallStatus::Error)
        .then(|| format!("{tool} {}: {}", fault.kind, fault.detail))
}

fn by_ending(task: &Task, attempt: &Attempt) -> (Status, Vec<String>) {
    let failed = |reason: &str| (Status::Failed, vec![reason.to_owned()]);
    match (&attempt.ending, &attempt.grade, &task.expected) {
        (Ending::Unfinished(cause), ..) => (Status::Unfinished, vec![cause.clone()]),
        (Ending::TurnLimit, ..) => failed("hit the turn limit"),
        (Ending::TimeLimit, ..) => failed("hit the time limit"),
        (Ending::ContextOverflow, ..) => failed("overflowed its context"),
        (Ending::CutOff, ..) => {
            failed("its reply was cut off, by the token limit or a content filter")
        }
        (Ending::MalformedCall, ..) => {
            failed("wrote a tool call that its provider refused as malformed")
        }
        (Ending::BrokeServer(tool), ..) => failed(&format!(
            "the tool {tool} crashed or hung the server on every try"
        )),
        (Ending::Replied, Some(grade), _) => graded(grade),
        (Ending::Replied, None, None) => {
            (Status::Unfinished, vec!["it has not been graded".into()])
        }
        (Ending::Replied, None, Some(expected)) => match attempt.tagged("response") {
            Some(given) if given == expected => (Status::Passed, Vec::new()),
            Some(given) => (
                Status::Failed,
                diagnose(task, attempt, expected, given)
                    .into_iter()
                    .collect(),
            ),
            None => failed("gave no <response>"),
        },
    }
}

/// No verdict of a judge overrules a broken rule.
fn graded(grade: &Grade) -> (Status, Vec<String>) {
    if !grade.violations.is_empty() {
        return (
            Status::Failed,
            grade
                .violations
                .iter()
                .map(|it| format!("{}: {}", it.rule, it.detail))
                .collect(),
        );
    }
    match &grade.judgement {
        None => (Status::Passed, Vec::new()),
        Some(Judgement::NotJudged(criteria)) => (
            Status::NotJudged,
            vec![format!(
                "not judged: {}; name a --judge-model",
                criteria.join(", ")
            )],
        ),
        Some(Judgement::Error(cause)) => (
            Status::Unfinished,
            vec![format!("the judge failed: {cause}")],
        ),
        Some(Judgement::Scored(_, scores)) => {
            let low: Vec<_> = scores
                .iter()
                .filter(|it| it.score < PASS_MARK)
                .map(|it| format!("{} {} of 5: {}", it.criterion, it.score, it.reason))
                .collect();
            (
                if low.is_empty() {
                    Status::Passed
                } else {
                    Status::Failed
                },
                low,
            )
        }
    }
}

fn diagnose(task: &Task, attempt: &Attempt, expected: &str, given: &str) -> Option<String> {
    let shortcut = task
        .mistakes
        .iter()
        .find(|(answer, _)| answer == given)
        .map(|(_, mistake)| mistake.clone());
    let unread: Vec<_> = task
        .history_tools
        .iter()
        .filter(|tool| attempt.calls().all(|call| *call.tool != ***tool))
        .map(String::as_str)
        .collect();
    match near_miss(expected, given) {
        Some(kind) => Some(format!("near miss: {kind}")),
        None if attempt.calls().next().is_none() => Some("called no tool".into()),
        None => shortcut
            .or((!unread.is_empty())
                .then(|| format!("read no history: never called {}", unread.join(" or "))))
            .or((given == "NOT_FOUND").then(|| "gave up".into())),
    }
}

/// How a wrong answer differs, if only in form. It stays wrong.
fn near_miss(expected: &str, given: &str) -> Option<&'static str> {
    let number = |text: &str| text.replace([',', ' ', '%'], "").parse::<f64>().ok();
    let bare = |text: &str| text.trim_matches(|c: char| "\"'`*.".contains(c)).to_owned();
    let instant = |text: &str| text.parse::<crate::calendar::Moment>().ok();
    let forms: [(&str, bool); 6] = [
        (
            "letter case",
            expected.to_lowercase() == given.to_lowercase(),
        ),
        (
            "spacing",
            expected.split_whitespace().collect::<String>()
                == given.split_whitespace().collect::<String>(),
        ),
        ("quotes or punctuation", bare(expected) == bare(given)),
        (
            "number format",
            number(expected).is_some() && number(expected) == number(given),
        ),
        (
            "time format",
            instant(expected).is_some() && instant(expected) == instant(given),
        ),
        (
            "character encoding",
            expected.nfc().eq(given.replace("&amp;", "&").nfc()),
        ),
    ];
    forms
        .into_iter()
        .find(|(_, alike)| *alike)
        .map(|(kind, _)| kind)
}

/// The positions of attempts that repeat a reply of an earlier trial, with the same reply and call ids.
pub(super) fn replays(run: &Run) -> HashSet<usize> {
    // An id that turns up at another task or turn is a server's habit of numbering, and proves nothing.
    let mut homes = HashMap::new();
    for attempt in &run.attempts {
        for (number, turn) in attempt
            .turns
            .iter()
            .enumerate()
            .filter(|(_, turn)| !turn.id.is_empty())
        {
            let here = Some((&run.tasks[attempt.task].prompt, number));
            homes
                .entry(&*turn.id)
                .and_modify(|home| *home = here.filter(|_| *home == here))
                .or_insert(here);
        }
    }
    // With one task there is no other to compare with, so the id itself must look random.
    let is_telling = |id: &str| {
        homes.get(id).is_some_and(Option::is_some) && (run.tasks.len() > 1 || id.len() >= 20)
    };
    let mut seen = HashSet::new();
    let repeats = run.attempts.iter().enumerate().filter(|(_, attempt)| {
        let replies = attempt
            .turns
            .iter()
            .filter(|turn| attempt.is_finished() && is_telling(&turn.id));
        replies
            .filter(|turn| {
                !seen.insert((
                    attempt.task,
                    &turn.id,
                    turn.calls.iter().map(|call| &call.id).collect::<Vec<_>>(),
                ))
            })
            .count()
            > 0
    });
    repeats.map(|(position, _)| position).collect()
}
