//! Against programs that nobody here wrote. `.ci/run` installs them.

use std::net::{TcpListener, TcpStream};

use serde_json::json;

use crate::support::{
    BINARY, Ran, Running, Server, Workspace, evaluation,
    model::{Turn, model, obey, solve},
    repository, wait_until,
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
fn a_server_on_the_python_sdk_is_met_as_by_a_real_client() {
    let python = std::env::var("RESUME_EVAL_PYTHON").unwrap();
    let script = repository("tests/outside/python_server.py");
    let model = model(|conversation| match &*conversation.prompt {
        "read" if conversation.results.is_empty() => Turn::Call(vec![(
            "read_mcp_resource",
            json!({ "uri": "notes://answer" }),
        )]),
        _ => obey(conversation),
    });
    let workspace = Workspace::new().with_model(&model);
    let pairs = [
        ("select, selected", "chosen"),
        ("selected", "none"),
        ("chart", "42"),
        ("read", "42"),
    ];
    workspace.write("qa.xml", evaluation(&pairs));
    let run = |server: &str| workspace.run(&format!("run qa.xml --concurrency 1 {server}"));
    let serve = |transport: &str| {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let mut command = workspace.program(&python);
        command
            .arg(&script)
            .args([transport, &address.port().to_string()]);
        let running = Running(command.spawn().unwrap());
        wait_until(|| TcpStream::connect(address).is_ok());
        (running, address)
    };

    let (_http, address) = serve("streamable-http");
    for server in [
        format!("--url http://{address}/mcp"),
        format!("-- {python} {} stdio 0", script.display()),
    ] {
        run(&server).exits(0).says("(4 of 4").never_says("Fault");
        run(&format!("--shared-session {server}"))
            .exits(0)
            .says("(3 of 4");
    }
    model.assert_every_request(|request| {
        request.body["system"]
            .to_string()
            .contains("Select a project first.")
    });
    assert!(
        model
            .requests()
            .iter()
            .any(|request| request.body.to_string().contains("cGljdHVyZQ=="))
    );

    let (_legacy, address) = serve("sse");
    run(&format!("--url http://{address}/sse"))
        .exits(3)
        .says("legacy HTTP+SSE");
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
