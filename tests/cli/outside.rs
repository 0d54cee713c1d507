//! Against programs that nobody here wrote. `.ci/run` installs them.

use crate::support::{
    BINARY, Ran, Server, Workspace,
    model::{model, solve},
    repository,
};

fn python(workspace: &Workspace, script: &str, arguments: &[&str]) -> Ran {
    let python = std::env::var_os("RESUME_EVAL_PYTHON")
        .expect("RESUME_EVAL_PYTHON names a Python with tests/outside/requirements.txt");
    workspace.program(python).arg(repository(script)).args(arguments).output().unwrap().into()
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON"]
fn the_python_sdk_reads_a_snapshot_over_http_and_stdio() {
    let server = Server::seeded();
    python(&Workspace::new(), "tests/outside/python_client.py", &[&server.origin, BINARY])
        .exits(0)
        .says("http: Harbor Systems\nstdio: Harbor Systems");
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON"]
fn the_built_in_and_generated_files_fit_their_schemas() {
    for workspace in [Workspace::initialised(), Workspace::synthesized("--rng-seed 1")] {
        python(&workspace, "tests/outside/check_schemas.py", &[]).exits(0).says("account fits");
        workspace.edit("fixture/account.yaml", "company:", "compny:");
        python(&workspace, "tests/outside/check_schemas.py", &[]).exits(1).says("compny");
    }
}

#[test]
#[ignore = "needs RESUME_EVAL_PYTHON and MCP_BUILDER_SKILL"]
fn the_mcp_builder_evaluator_scores_a_scripted_solver_in_full() {
    let (server, model) = (Server::seeded(), model(|conversation| solve(conversation, true)));
    let workspace = Workspace::initialised()
        .against(&server)
        .with_model(&model)
        .set("MCP_BUILDER_SKILL", &std::env::var("MCP_BUILDER_SKILL").unwrap());
    python(&workspace, "contrib/mcp_builder.py", &["evaluation.xml"]).exits(0).says("10/10");
}
