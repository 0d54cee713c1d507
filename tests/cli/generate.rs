use crate::support::{Workspace, repository};

#[test]
fn writes_the_committed_bytes_every_time() {
    let (workspace, committed) = (
        Workspace::new(),
        std::fs::read_to_string(repository("evaluation.xml")).unwrap(),
    );
    assert_eq!(
        workspace
            .run("generate -o -")
            .exits(0)
            .says("Suite: built-in")
            .out,
        committed
    );
    workspace.run("generate").exits(0);
    assert_eq!(workspace.read("evaluation.xml"), committed);
    assert_eq!(std::fs::read_dir(workspace.path("")).unwrap().count(), 1);
}

#[test]
fn text_stays_text() {
    insta::assert_snapshot!(Workspace::with_suite("small").read("evaluation.xml"));
}

#[test]
fn the_built_in_suite_overwrites_nothing() {
    let workspace = Workspace::new();
    workspace.write("evaluation.xml", "mine");
    workspace.run("generate").exits(3).says("never overwrites");
    assert_eq!(workspace.read("evaluation.xml"), "mine");
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let workspace = Workspace::initialised();
    let before = workspace.read("evaluation.xml");
    workspace.run("generate -o fixture/account.yaml").exits(2);
    workspace.edit("fixture/account.yaml", "resume: atlas", "resume: atlsa");
    workspace.run("generate").exits(1);
    assert_eq!(workspace.read("evaluation.xml"), before);
}

#[test]
fn init_gives_a_valid_suite_with_the_committed_schemas() {
    let workspace = Workspace::new();
    workspace
        .run("init 'my suite'")
        .exits(0)
        .says("--suite 'my suite'");
    workspace
        .run("validate --suite 'my suite'")
        .exits(0)
        .says("Suite: my suite");
    let count = |folder| std::fs::read_dir(folder).unwrap().count();
    assert_eq!(
        count(workspace.path("my suite/fixture/schema")),
        count(repository("fixture/schema"))
    );
    for schema in std::fs::read_dir(workspace.path("my suite/fixture/schema"))
        .unwrap()
        .map(Result::unwrap)
    {
        let committed =
            std::fs::read_to_string(repository("fixture/schema").join(schema.file_name())).unwrap();
        assert!(
            std::fs::read_to_string(schema.path()).unwrap() == committed,
            "{:?} differs",
            schema.file_name()
        );
    }
}

#[test]
fn init_overwrites_nothing() {
    for taken in [
        "evaluation.xml",
        "fixture/questions.yaml",
        "fixture/account.yml",
    ] {
        let workspace = Workspace::new();
        workspace.write(taken, "mine");
        workspace
            .run("init .")
            .exits(3)
            .says("nothing is overwritten");
        assert_eq!(workspace.read(taken), "mine");
        assert!(!workspace.path("fixture/account.yaml").exists());
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Workspace::new()
        .command("seed")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
