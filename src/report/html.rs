//! The one page that shows a run: on its own with the data inside it, or in a chat host that supplies the data.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use serde_json::{Value, json};

use super::{Report, Row, transcript};
use crate::diagnostic::shortened;

/// Tool results share this much of a page, so that a large run still opens at once.
const RESULTS_BUDGET: usize = 12 << 20;
const SHORTEST_EXCERPT: usize = 200;
const LONGEST_EXCERPT: usize = 200_000;

/// What the page draws before anything is selected. Transcripts are read one task at a time.
pub(crate) fn overview(report: &Report) -> Value {
    json!({
        "name": report.name, "subject": report.subject(), "noun": report.noun(), "headline": report.summary.headline(),
        "summary": report.summary, "tasks": report.rows.iter().map(task_line).collect::<Vec<_>>(),
    })
}

/// A task and how it went, in brief.
pub(crate) fn task_line(row: &Row) -> Value {
    let telling = row.telling();
    json!({
        "id": row.task.id, "topic": row.task.topic, "prompt": shortened(&row.task.prompt, 400), "expected": row.task.expected,
        "status": row.status(), "passed": row.passed(), "samples": row.samples(),
        "given": telling.and_then(|it| it.given()).map(|given| shortened(given, 200)),
        "why": telling.and_then(|it| it.reasons.first()).map(|reason| shortened(reason, 200)),
        "tools": row.tools(),
    })
}

impl Row<'_> {
    /// The tools that any of its attempts called.
    fn tools(&self) -> BTreeSet<&str> {
        self.attempts
            .iter()
            .flat_map(|it| it.attempt.calls())
            .map(|call| &*call.tool)
            .collect()
    }
}

pub(super) fn standalone(report: &Report) -> String {
    // The log holds a long result once, so its address identifies it.
    let (mut positions, mut results) = (HashMap::new(), Vec::new());
    let mut position_of = |text: &Arc<str>| {
        json!(
            positions
                .entry(Arc::as_ptr(text).cast::<u8>())
                .or_insert_with(|| (results.len(), results.push(text.clone())).0)
        )
    };
    let details: Vec<_> = report
        .rows
        .iter()
        .map(|row| transcript::task_json(row, true, &mut position_of).to_string())
        .collect();
    let excerpt = (RESULTS_BUDGET / results.len().max(1)).clamp(SHORTEST_EXCERPT, LONGEST_EXCERPT);
    let results: Vec<_> = results
        .iter()
        .map(|text| json!(shortened(text, excerpt)).to_string())
        .collect();
    // JSON can spell `<` another way, and without it no text can end the element.
    let block = |id: &str, lines: String| {
        format!(
            "<script type=\"application/x-ndjson\" id=\"{id}\">{}</script>\n",
            lines.replace('<', "\\u003c")
        )
    };
    page(
        &[
            block("overview", overview(report).to_string()),
            block("details", details.join("\n")),
            block("results", results.join("\n")),
        ]
        .concat(),
        include_str!("page/standalone.js"),
    )
}

/// `source` is the script that gets the data and starts the view.
pub(crate) fn page(data: &str, source: &str) -> String {
    let (style, view) = (include_str!("page/view.css"), include_str!("page/view.js"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>resume-eval report</title>
<style>{style}</style>
</head>
<body>
<main id="report">Loading the report…<noscript> It needs JavaScript; other formats do not.</noscript></main>
{data}<script>{view}</script>
<script>{source}</script>
</body>
</html>
"#
    )
}
