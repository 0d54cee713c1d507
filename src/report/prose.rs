//! The report for a terminal and as Markdown, from the same tables.

use std::collections::BTreeMap;

use super::{Report, Row, Status, transcript};
use crate::{diagnostic::shortened, table::table};

fn mark(status: Status) -> &'static str {
    match status {
        Status::Passed => "✓",
        Status::Failed => "✗",
        _ => "!",
    }
}

fn task_rows<'a>(report: &'a Report) -> impl Iterator<Item = [String; 5]> + 'a {
    let (several, questions) = (report.run.settings.trials > 1, report.noun() == "question");
    let keep = |wanted: bool, text: &str| {
        if wanted {
            text.to_owned()
        } else {
            String::new()
        }
    };
    let header = [
        format!("  {}", if questions { "Question" } else { "Scenario" }),
        keep(several, "Passed"),
        keep(questions, "Expected"),
        keep(questions, "Given"),
        "Why".into(),
    ];
    let row = move |row: &Row| {
        let given = row.telling().and_then(|it| it.given()).unwrap_or("-");
        let why = row.telling().map_or("not started".into(), |it| {
            crate::diagnostic::listed(it.reasons.iter().map(|reason| shortened(reason, 100)), 1)
        });
        [
            format!("{} {}", mark(row.status()), row.task.id),
            keep(several, &format!("{}/{}", row.passed(), row.samples())),
            row.task.expected.clone().unwrap_or_default(),
            keep(questions, given),
            why,
        ]
    };
    [header].into_iter().chain(report.rows.iter().map(row))
}

fn topic_rows(report: &Report) -> Vec<[String; 2]> {
    let rows = report
        .summary
        .topics
        .iter()
        .map(|(topic, it)| [topic.clone(), format!("{} of {}", it.passed, it.samples)]);
    [["Topic", "Passed"].map(String::from)]
        .into_iter()
        .chain(rows)
        .collect()
}

fn tool_rows(report: &Report) -> Vec<[String; 8]> {
    let rows = report.summary.tools.iter().map(|(tool, it)| {
        [
            tool.clone(),
            it.calls.to_string(),
            it.errors.to_string(),
            it.blocked.to_string(),
            format!("{:.1}", it.median_ms),
            format!("{:.1}", it.p95_ms),
            it.median_bytes.to_string(),
            it.largest_bytes.to_string(),
        ]
    });
    [[
        "Tool",
        "Calls",
        "Errors",
        "Blocked",
        "Median ms",
        "95% ms",
        "Median bytes",
        "Largest",
    ]
    .map(String::from)]
    .into_iter()
    .chain(rows)
    .collect()
}

/// A row for each kind of fault of each tool, under a header. Empty if there is none.
fn fault_rows(report: &Report) -> Vec<[String; 4]> {
    let mut rows = Vec::new();
    for (tool, usage) in &report.summary.tools {
        for (kind, count) in &usage.faults {
            rows.push([
                tool.clone(),
                kind.to_string(),
                count.calls.to_string(),
                count.example.clone(),
            ]);
        }
    }
    if !rows.is_empty() {
        rows.insert(
            0,
            ["Tool", "Fault", "Calls", "For example"].map(String::from),
        );
    }
    rows
}

/// The model's remarks on the tools, commonest first.
fn feedback<'a>(report: &Report<'a>) -> Vec<(&'a str, usize)> {
    let mut counts = BTreeMap::<_, usize>::new();
    report
        .run
        .attempts
        .iter()
        .filter_map(|attempt| attempt.tagged("feedback"))
        .for_each(|remark| *counts.entry(remark).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

/// `in_full` adds what explains each failure, and the model's feedback. A scenario's failure is always explained.
pub(super) fn text(report: &Report, in_full: bool) -> String {
    let mut text = format!(
        "{}: {}\n\n{}\n",
        report.name,
        report.subject(),
        table(task_rows(report))
    );
    let explained = |row: &&Row| {
        (in_full || report.noun() == "scenario")
            && row.telling().is_some_and(|it| {
                it.status == Status::Failed || (in_full && it.attempt.evidence.is_some())
            })
    };
    for (row, judged) in report
        .rows
        .iter()
        .filter(explained)
        .filter_map(|row| Some((row, row.telling()?)))
    {
        text += &format!(
            "{} {}: {}\n",
            mark(judged.status),
            row.task.id,
            row.task.prompt.replace('\n', " ")
        );
        for (label, lines) in transcript::explanation(row, judged) {
            // No line of a model's may pass for one of ours.
            text += &format!(
                "  {label}\n{}",
                lines
                    .iter()
                    .map(|line| format!("    · {}\n", line.replace('\n', " ")))
                    .collect::<String>()
            );
        }
        text += "\n";
    }
    let faults = fault_rows(report);
    let tables = [
        (!report.summary.topics.is_empty()).then(|| table(topic_rows(report))),
        (!report.summary.tools.is_empty()).then(|| table(tool_rows(report))),
        (!faults.is_empty()).then(|| table(faults)),
    ];
    text.extend(tables.into_iter().flatten().map(|table| table + "\n"));
    if in_full && !feedback(report).is_empty() {
        text += &format!(
            "The model's feedback, commonest first:\n{}\n",
            table(
                feedback(report)
                    .into_iter()
                    .take(10)
                    .map(|(remark, count)| [format!("{count}×"), remark.to_owned()])
            )
        );
    }
    text + &report.summary.headline().join(".\n") + ".\n"
}

/// Makes any text plain, on one line.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '!' => {
                escaped.extend(['\\', character])
            }
            _ if character.is_control() => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}

fn markdown_table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let columns: Vec<_> = (0..N)
        .filter(|column| !rows[0][*column].is_empty())
        .collect();
    let line = |row: &[String; N]| {
        format!(
            "| {} |\n",
            columns
                .iter()
                .map(|column| escaped(&shortened(row[*column].trim(), 500)))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    format!(
        "{}|{}\n{}\n",
        line(&rows[0]),
        "---|".repeat(columns.len()),
        rows[1..].iter().map(line).collect::<String>()
    )
}

pub(super) fn markdown(report: &Report) -> String {
    let bullets = |lines: &[String], indent: &str| {
        lines
            .iter()
            .map(|line| format!("{indent}- {}\n", escaped(line)))
            .collect::<String>()
    };
    let mut text = format!(
        "# {}\n\n{}\n\n{}\n{}",
        escaped(report.name),
        escaped(&report.subject()),
        bullets(&report.summary.headline(), ""),
        markdown_table(task_rows(report))
    );
    if !report.summary.topics.is_empty() {
        text += &format!("## Topics\n\n{}", markdown_table(topic_rows(report)));
    }
    text += &format!("## Tools\n\n{}", markdown_table(tool_rows(report)));
    let faults = fault_rows(report);
    if !faults.is_empty() {
        text += &format!("## Faults of the server\n\n{}", markdown_table(faults));
    }
    text += "## Attempts\n";
    for row in &report.rows {
        for judged in &row.attempts {
            text += &format!(
                "\n### {}, trial {}: {}\n\n- Asked: {}\n",
                escaped(&row.task.id),
                judged.attempt.trial + 1,
                judged.status,
                escaped(&row.task.prompt)
            );
            if let Some(expected) = &row.task.expected {
                text += &format!(
                    "- Expected: {}\n- Given: {}\n",
                    escaped(expected),
                    escaped(judged.given().unwrap_or("nothing"))
                );
            }
            text.extend(
                transcript::explanation(row, judged)
                    .into_iter()
                    .map(|(label, lines)| format!("- {label}\n{}", bullets(&lines, "  "))),
            );
        }
    }
    text
}
