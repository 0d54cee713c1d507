//! `report`

use insta::assert_snapshot;

use crate::support::{
    Server, Workspace,
    model::{Turn, model},
    repository,
};

pub const MARKUP: &str =
    "</script><img src=x onerror=alert(1)> | **b** [l](u) ]]> \u{1b}[2J\u{FFFF}";

/// A log that the first release wrote, of questions and of scenarios.
fn stored(name: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "stored/run.jsonl",
        std::fs::read(repository(&format!("tests/formats/{name}-1.jsonl"))).unwrap(),
    );
    workspace
}

#[test]
fn format_1_logs_open_in_every_format() {
    for name in ["run", "scenarios"] {
        let workspace = stored(name);
        for format in ["text", "markdown", "junit", "json"] {
            assert_snapshot!(
                format!("{name}_as_{format}"),
                workspace
                    .run(&format!("report stored --format {format}"))
                    .exits(0)
                    .out
            );
        }
        workspace.run("report stored -o page.html").exits(0);
        assert!(
            workspace.read("page.html").starts_with("<!DOCTYPE html>")
                && !workspace.read("page.html").contains("://")
        );
    }
}

#[test]
fn a_models_text_stays_text() {
    let model = model(|_| {
        Turn::Say(format!(
            "<feedback>{MARKUP}</feedback><response>{MARKUP}</response>"
        ))
    });
    let workspace = Workspace::asking(1, &model);
    workspace
        .run_on(&Server::lookup(), "")
        .exits(0)
        .never_says("\u{1b}");
    for format in ["text", "markdown", "junit", "html"] {
        let ran = workspace
            .run(&format!("report out --format {format}"))
            .exits(0)
            .says("42")
            .says("onerror")
            .never_says("\u{1b}");
        assert_eq!(ran.out.contains("<img"), format == "text");
    }
    workspace
        .run("report out --format markdown")
        .exits(0)
        .says(r"\| \*\*b\*\* \[l\](u)");
    workspace
        .run("report out --format junit")
        .exits(0)
        .never_says("\u{FFFF}")
        .never_says("]]>");
}

#[test]
fn a_damaged_or_newer_log_is_named_and_never_overwritten() {
    let workspace = stored("run");
    workspace
        .run("report stored -o stored/run.jsonl")
        .exits(2)
        .says("own log");
    workspace.write(
        "stored/run.jsonl",
        workspace.read("stored/run.jsonl") + r#"{"event":"sta"#,
    );
    workspace.run("report stored").exits(0);
    workspace.edit("stored/run.jsonl", r#""event":"task""#, r#""event":"tusk""#);
    workspace.run("report stored").exits(2).says("line 2");
    workspace.edit("stored/run.jsonl", r#""format":1"#, r#""format":3"#);
    workspace
        .run("report stored")
        .exits(2)
        .says("upgrade resume-eval");
    workspace.run("report nowhere").exits(2).says("no such log");
}
