//! All that is printed for people passes here, where control characters become visible and colour is added.

use std::{
    fmt::Write as _,
    io::{self, Write},
};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

pub(super) fn print(text: &str) -> io::Result<()> {
    let mut stdout = anstream::stdout().lock();
    stdout
        .write_all(styled(text).as_bytes())
        .and_then(|()| stdout.flush())
}

pub(super) fn print_verbatim(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
}

/// Progress and diagnostics. There is nowhere to report that standard error failed.
pub(super) fn note(text: &str) {
    anstream::stderr()
        .lock()
        .write_all(styled(text).as_bytes())
        .ok();
}

/// As it would be printed, without colour.
pub(super) fn plain(text: &str) -> String {
    anstream::adapter::strip_str(&styled(text)).to_string()
}

/// Colour comes only from how a line starts, so no text from a file, server or model can bring its own.
fn styled(text: &str) -> String {
    let marks = [
        ("error:", AnsiColor::Red),
        ("✗", AnsiColor::Red),
        ("warning:", AnsiColor::Yellow),
        ("✓", AnsiColor::Green),
        ("Next:", AnsiColor::Cyan),
    ];
    let mut styled = String::with_capacity(text.len());
    for line in text.lines() {
        let mut rest = line.trim_start_matches(' ');
        styled.push_str(&line[..line.len() - rest.len()]);
        if let Some((mark, colour)) = marks.iter().find(|(mark, _)| rest.starts_with(mark)) {
            let style = Style::new().bold().fg_color(Some((*colour).into()));
            write!(styled, "{style}{mark}{style:#}").ok();
            rest = &rest[mark.len()..];
        }
        for character in rest.chars() {
            let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
            if (character.is_control() && character != '\t') || reorders {
                styled.extend(character.escape_default())
            } else {
                styled.push(character)
            }
        }
        styled.push('\n');
    }
    styled
}

/// A bar with the time left, drawn on standard error if that is a terminal.
pub(super) fn progress_bar(length: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {prefix}, {eta} left {msg}")
        .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_prefix(unit)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// Turns until it is dropped, if standard error is a terminal.
pub(super) fn spinner(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner()
        .with_message(message)
        .with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(std::time::Duration::from_millis(200));
    spinner
}

/// A server's address, alone on the first line of standard output, for scripts to read.
pub(super) fn announce_address(key: &str, address: &str, as_json: bool) {
    print_verbatim(&if as_json {
        format!("{}\n", serde_json::json!({ key: address }))
    } else {
        format!("{address}\n")
    })
    .ok();
}
