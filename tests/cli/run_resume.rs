//! `run --resume` and `scenarios --resume`: what comes from the log, what is noted, and what is refused.

use serde_json::{Value, json};

use crate::support::{
    Server, Workspace,
    model::{Turn, model, respond},
};

const LOG: &str = "out/run.jsonl";

/// Gives up at once.
fn quitter() -> Server {
    model(|_| respond("NOT_FOUND"))
}

/// Starts a run that stops after its first request.
fn stopped(model: &Server, command: &str) -> Workspace {
    let workspace = Workspace::initialised().with_model(model);
    workspace.run("doctor --sandbox --save-catalog tools.json");
    workspace.edit("tools.json", "Create a cover letter.", "New wording.");
    workspace
        .run(&format!(
            "{command} --out out --concurrency 1 --token-budget 1"
        ))
        .exits(4);
    workspace
}

/// Changes the log's first line, to what another release would have written.
fn edit_header(workspace: &Workspace, edit: impl FnOnce(&mut Value)) {
    let log = workspace.read(LOG);
    let (header, rest) = log.split_once('\n').unwrap();
    let mut header: Value = serde_json::from_str(header).unwrap();
    edit(&mut header);
    workspace.write(LOG, format!("{header}\n{rest}"));
}

fn drop_choices(header: &mut Value) {
    header.as_object_mut().unwrap().remove("choices").unwrap();
}

#[test]
fn settings_that_are_not_given_come_from_the_log() {
    let model = quitter();
    let workspace = stopped(
        &model,
        "run --sandbox --provider openai --model first --trials 2 --max-turns 3 --max-tokens 77",
    )
    .set("MCP_EVALUATION_MODEL", "");
    let resume = "run --sandbox --out out --resume";
    for (flag, refusal) in [
        ("--trials 1", "trials was 2, and is now 1"),
        ("--max-turns 20", "max_turns was 3, and is now 20"),
        ("--max-tokens 78", "max_tokens was 77, and is now 78"),
        ("--provider anthropic", "provider was \"openai\""),
        ("--model second", "model was \"first\""),
    ] {
        workspace
            .run(&format!("{resume} {flag}"))
            .exits(3)
            .says(refusal);
    }
    workspace
        .run(resume)
        .exits(0)
        .says("note: the run goes on with its stored trials of 2; a new run would have 1")
        .says("stored max_turns of 3")
        .says("(0 of 20");
    let last = model.requests().pop().unwrap().body;
    assert_eq!(last["model"], "first");
    assert_eq!(last["max_completion_tokens"], 77);
}

#[test]
fn another_releases_defaults_and_catalog_are_noted() {
    for has_choices in [true, false] {
        let restless = model(|_| Turn::Call(vec![("list_resumes", json!({}))]));
        for (command, tools) in [("run --sandbox", 15), ("scenarios --only add-contact", 42)] {
            let workspace = stopped(&restless, command);
            edit_header(&workspace, |header| {
                header["settings"]["max_turns"] = json!(2);
                header["settings"]["tools_offered"] = json!(tools);
                header["settings"]["tools_digest"] = json!("0123456789abcdef01234567");
                if !has_choices {
                    drop_choices(header);
                }
            });
            workspace
                .run(&format!("{command} --out out --resume --verbose"))
                .exits(0)
                .says("stored max_turns of 2")
                .says("tools have changed since this run began")
                .says("] turn 2")
                .never_says("] turn 3");
        }
    }
}

#[test]
fn tools_that_the_user_changed_are_refused() {
    let model = quitter();
    let scenarios = "scenarios --only wrong-*";
    let with_catalog = "scenarios --only wrong-* --catalog tools.json";
    // How it began, how it is resumed, and whether a log without choices shows the difference.
    for (first, second, old_log_tells) in [
        ("run --sandbox", "run --sandbox --allow-writes", true),
        ("run --sandbox", "run --sandbox --allow-tool create_*", true),
        ("run --sandbox --offer-all-tools", "run --sandbox", true),
        (
            "run --sandbox --allow-tool create_*",
            "run --sandbox --allow-tool update_*",
            false,
        ),
        (scenarios, with_catalog, true),
        (with_catalog, scenarios, false),
    ] {
        let workspace = stopped(&model, first);
        let resume = format!("{second} --out out --resume");
        workspace
            .run(&resume)
            .exits(3)
            .says("the tools have changed");
        edit_header(&workspace, drop_choices);
        if old_log_tells {
            workspace
                .run(&resume)
                .exits(3)
                .says("the tools have changed");
        } else {
            workspace
                .run(&resume)
                .exits(0)
                .says("which its log does not record");
        }
    }
}

#[test]
fn a_real_servers_new_tools_are_refused() {
    let model = quitter();
    let server = Server::lookup();
    let workspace = Workspace::asking(2, &model);
    workspace.run_on(&server, "").exits(0);
    edit_header(&workspace, |header| {
        header["settings"]["tools_digest"] = json!("0123456789abcdef01234567");
    });
    workspace
        .run_on(&server, "--resume")
        .exits(3)
        .says("the tools have changed");
}

#[test]
fn a_log_with_more_tasks_than_its_digest_covers_is_refused() {
    let model = quitter();
    let command = "scenarios --only draft-* --out out";
    let workspace = Workspace::new().with_model(&model);
    workspace.run(command).exits(0);
    let extra = [
        json!({ "event": "task", "id": "extra", "prompt": "?", "expected": null }),
        json!({ "event": "started", "at": [1, 0] }),
        json!({ "event": "finished", "at": [1, 0], "ending": "replied", "millis": 1 }),
    ];
    let lines = extra.map(|event| format!("{event}\n")).concat();
    workspace.write(LOG, workspace.read(LOG) + &lines);
    workspace
        .run(&format!("{command} --resume"))
        .exits(3)
        .says("the log holds 2 tasks, and there are now 1");
}
