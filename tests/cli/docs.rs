//! The manual's commands are run, and its links followed.

use std::path::PathBuf;

use crate::support::{
    Server, Workspace,
    model::{model, solve},
    repository,
};

fn pages() -> Vec<PathBuf> {
    let mut pages: Vec<_> = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "md")
        .collect();
    pages.push(repository("README.md"));
    pages
}

/// The arguments of each of our commands in a page's `sh` blocks, without its comment.
fn commands(page: &str) -> Vec<&str> {
    let lines = page
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines());
    lines
        .filter_map(|line| {
            line.strip_prefix("resume-eval ")
                .or(line.strip_prefix("cargo run -- "))
        })
        .map(|line| line.split("  #").next().unwrap().trim())
        .collect()
}

/// Each page runs from top to bottom in a new directory, against an empty sandbox and a scripted model.
/// A command that serves until it is stopped, or names someone else's server, is only parsed.
#[test]
fn every_command_runs() {
    let mut count = 0;
    for page in pages() {
        let (server, model) = (Server::sandbox(), model(|it| solve(it, true)));
        let workspace = Workspace::new()
            .set("MCP_EVALUATION_APP_URL", &server.origin)
            .with_model(&model);
        for command in commands(&std::fs::read_to_string(&page).unwrap()) {
            let only_parsed = command.starts_with("sandbox")
                || command.starts_with("app")
                || command.contains("--url")
                || command.contains("--config")
                || command.contains(" -- ");
            let ran = workspace.run(&if only_parsed {
                format!("{} --help", command.split(" -- ").next().unwrap())
            } else {
                command.to_owned()
            });
            assert_eq!(
                ran.code,
                Some(0),
                "{}: {command}\n{}",
                page.display(),
                ran.all()
            );
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn every_link_leads_to_a_file_and_every_flag_is_in_the_reference() {
    let link = regex::Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    let mut links = 0;
    for page in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
            assert!(
                page.parent().unwrap().join(&found[1]).exists(),
                "{}: {}",
                page.display(),
                &found[1]
            );
            links += 1;
        }
    }
    assert!(links > 10);
    let (workspace, reference) = (
        Workspace::new(),
        std::fs::read_to_string(repository("docs/commands.md")).unwrap(),
    );
    let script = workspace.run("completions fish").exits(0).out;
    let flags = regex::Regex::new(r"(?m)^complete .*? -l ([a-z-]+)").unwrap();
    assert!(flags.captures_iter(&script).count() > 50);
    // Whole words, or `--output` would vouch for `--out`.
    let words: Vec<_> = reference
        .split(|c: char| !c.is_ascii_lowercase() && c != '-')
        .collect();
    for found in flags.captures_iter(&script) {
        let flag = format!("--{}", &found[1]);
        assert!(words.contains(&flag.as_str()), "{flag}");
    }
    workspace
        .run("man seed")
        .exits(0)
        .says(".TH resume-eval-seed")
        .says(r"\-\-resume");
}

#[test]
fn colour_obeys_no_color() {
    Workspace::new()
        .set("CLICOLOR_FORCE", "1")
        .run("validate")
        .exits(0)
        .says("\u{1b}[");
    Workspace::new()
        .set("CLICOLOR_FORCE", "1")
        .set("NO_COLOR", "1")
        .run("validate")
        .exits(0)
        .says("is valid")
        .never_says("\u{1b}[");
}

#[test]
fn all_that_the_diff_ignores_is_listed_with_its_reason() {
    let page = std::fs::read_to_string(repository("docs/safety.md")).unwrap();
    let ignored = resume_eval::reactive_resume::schema::IGNORED;
    for entry in ignored {
        let row = format!("| {} | {} |", entry.what, entry.reason);
        assert!(page.contains(&row), "{row}");
    }
    let rows = page.matches("| Always |").count() + page.matches("| Against a fixture |").count();
    assert_eq!(rows, ignored.len());
}
