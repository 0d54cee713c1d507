//! Against programs that nobody here wrote. `.ci/run` installs them.

use crate::support::{
    BINARY, Ran, Server, Workspace,
    model::{model, solve},
    repository,
};

fn python(workspace: &Workspace, script: &str, arguments: &[&str]) -> Ran {
    let python = std::env::var_os("RESUME_EVAL_PYTHON")
        .expect("RESUME_EVAL_PYTHON names a Python with tests/outside/requirements.txt");
    workspace
        .program(python)
        .arg(repository(script))
        .args(arguments)
        .output()
        .unwrap()
        .into()
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON"]
fn the_python_sdk_reads_a_snapshot_over_http_and_stdio() {
    let server = Server::seeded();
    python(
        &Workspace::new(),
        "tests/outside/python_client.py",
        &[&server.origin, BINARY],
    )
    .exits(0)
    .says("http: Harbor Systems\nstdio: Harbor Systems");
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON"]
fn the_built_in_and_generated_files_fit_their_schemas() {
    for workspace in [
        Workspace::initialised(),
        Workspace::synthesized("--rng-seed 1"),
    ] {
        python(&workspace, "tests/outside/check_schemas.py", &[])
            .exits(0)
            .says("account fits")
            .says("questions fits");
        workspace.edit("fixture/account.yaml", "company:", "compny:");
        python(&workspace, "tests/outside/check_schemas.py", &[])
            .exits(1)
            .says("compny");
    }
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON"]
fn a_whole_resume_fits_the_schemas() {
    let workspace = Workspace::initialised();
    for stem in ["account", "questions", "scenarios"] {
        let file = format!("fixture/{stem}.yaml");
        let text = std::fs::read(crate::support::repository("tests/suites/whole").join(&file));
        workspace.write(&file, text.unwrap());
    }
    // The reader takes a word in any case, and an editor offers the usual one.
    workspace.edit("fixture/account.yaml", "Pikachu", "pikachu");
    python(&workspace, "tests/outside/check_schemas.py", &[])
        .exits(0)
        .says("scenarios fits");
    workspace.edit("fixture/account.yaml", "level: 2", "level: 9");
    python(&workspace, "tests/outside/check_schemas.py", &[])
        .exits(1)
        .says("maximum");
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON and MCP_BUILDER_SKILL"]
fn the_mcp_builder_evaluator_scores_a_scripted_solver_in_full() {
    let (server, model) = (
        Server::seeded(),
        model(|conversation| solve(conversation, true)),
    );
    let workspace = Workspace::initialised()
        .against(&server)
        .with_model(&model)
        .set(
            "MCP_BUILDER_SKILL",
            &std::env::var("MCP_BUILDER_SKILL").unwrap(),
        );
    python(&workspace, "contrib/mcp_builder.py", &["evaluation.xml"])
        .exits(0)
        .says("10/10");
}

#[test]
#[ignore = "needs RESUME_EVAL_NODE_MODULES and Chromium"]
fn a_browser_shows_the_page_and_a_host_receives_the_selection() {
    let workspace = crate::app::with_two_runs();
    workspace.run("report before -o report.html").exits(0);
    let (_app, url) = crate::app::serve(&workspace, "--canary");
    let mut node = workspace.program("node");
    node.envs(
        std::env::vars().filter(|(name, _)| {
            name.starts_with("RESUME_EVAL_") && name != "RESUME_EVAL_APP_TOKEN"
        }),
    )
    .env("HOME", workspace.path(""));
    Ran::from(
        node.arg(repository("tests/outside/browser.mjs"))
            .arg(url)
            .output()
            .unwrap(),
    )
    .exits(0)
    .says("every layer holds");
}
