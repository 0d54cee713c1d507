//! One test case for each attempt. A wrong answer is a failure; an attempt that could not finish is an error.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Judged, Report, Row, Status, transcript};

pub(super) fn render(report: &Report) -> String {
    let (mut suite, trials) = (
        TestSuite::new(legal(report.name)),
        report.run.settings.trials,
    );
    suite.add_property(("subject".to_owned(), legal(&report.subject())));
    suite.add_property(("summary".to_owned(), report.summary.headline().join(". ")));
    for row in &report.rows {
        for trial in 0..trials {
            let name = if trials == 1 {
                row.task.id.clone()
            } else {
                format!("{} (trial {})", row.task.id, trial + 1)
            };
            let mut case = test_case(
                &legal(&name),
                row,
                row.attempts.iter().find(|it| it.attempt.trial == trial),
            );
            case.set_classname(legal(row.task.topic.as_deref().unwrap_or(report.noun())));
            suite.add_test_case(case);
        }
    }
    let mut junit = quick_junit::Report::new("resume-eval");
    junit
        .add_test_suite(suite)
        .to_string()
        .expect("writing to memory cannot fail")
}

fn test_case(name: &str, row: &Row, judged: Option<&Judged>) -> TestCase {
    let mut status = match judged.map(|it| it.status) {
        Some(Status::Passed) => TestCaseStatus::success(),
        Some(Status::Failed | Status::NotJudged) => {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        }
        Some(Status::Unfinished | Status::Redacted) | None => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
        Some(Status::Replayed) => TestCaseStatus::skipped(),
    };
    let answers = row.task.expected.as_ref().map(|expected| {
        format!(
            "expected: {expected}; given: {}",
            judged.and_then(|it| it.given()).unwrap_or("nothing")
        )
    });
    let reasons = judged.map_or(vec!["not started".into()], |it| it.reasons.clone());
    status.set_message(legal(
        &answers
            .iter()
            .chain(&reasons)
            .cloned()
            .collect::<Vec<_>>()
            .join("; "),
    ));
    let groups = judged
        .into_iter()
        .flat_map(|judged| transcript::explanation(row, judged))
        .map(|(label, lines)| format!("{label}:\n  {}", lines.join("\n  ")));
    let output: Vec<_> = [row.task.prompt.clone()]
        .into_iter()
        .chain(answers)
        .chain(groups)
        .collect();
    let mut case = TestCase::new(name, status);
    case.set_time(Duration::from_millis(
        judged.map_or(0, |it| it.attempt.millis),
    ))
    .set_system_out(legal(&output.join("\n")));
    case
}

/// The library removes control characters, but not these two, which XML forbids as well.
fn legal(text: &str) -> String {
    text.replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
