use insta::assert_snapshot;

use crate::support::Workspace;

const ACCOUNT: &str = "fixture/account.yaml";

#[test]
fn derives_the_ten_reference_answers() {
    assert_snapshot!(Workspace::new().run("validate").exits(0).all());
}

#[test]
fn explains_each_hop() {
    assert_snapshot!(Workspace::new().run("validate --explain").exits(0).all());
}

#[test]
fn lists_every_problem_at_once() {
    assert_snapshot!(
        Workspace::with_suite("broken")
            .run("validate")
            .exits(1)
            .all()
    );
}

#[test]
fn refuses_derivations_without_one_fair_answer() {
    assert_snapshot!(
        Workspace::with_suite("underivable")
            .run("validate")
            .exits(1)
            .all()
    );
}

#[test]
fn problems_are_data_with_json() {
    let report = Workspace::with_suite("broken")
        .run("validate --json")
        .exits(1)
        .json();
    assert_eq!(report["ok"], false);
    let link = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["message"] == "unknown resume `mian`")
        .unwrap();
    assert_eq!(
        (&link["line"], &link["help"]),
        (&26.into(), &"did you mean `main`?".into())
    );
}

#[test]
fn a_stale_or_missing_file_fails_with_its_cure() {
    let workspace = Workspace::initialised();
    workspace.edit(ACCOUNT, "minutes: 45", "minutes: 50");
    assert_snapshot!(workspace.run("validate").exits(1).all());
    workspace.run("seed").exits(1).says("stale");
    std::fs::remove_file(workspace.path("evaluation.xml")).unwrap();
    workspace
        .run("validate")
        .exits(1)
        .says("evaluation.xml is missing; run `resume-eval generate`");
}

#[test]
fn an_edit_on_the_day_of_sending_is_submitted() {
    let workspace = Workspace::initialised();
    workspace.edit(ACCOUNT, "2024-09-16", "2024-09-03");
    workspace
        .run("generate -o -")
        .exits(0)
        .says("<answer>15</answer>");
}

#[test]
fn the_data_that_would_be_sent_is_checked() {
    let workspace = Workspace::initialised();
    // Under the limit as typed, over it once escaped as HTML.
    workspace.edit(ACCOUNT, "for your fleet.", &"&".repeat(30_000));
    workspace.edit(
        ACCOUNT,
        "name: Cedar letter",
        &format!("name: {}", "🙂".repeat(51)),
    );
    workspace
        .run("validate")
        .exits(1)
        .says("at most 100000 characters")
        .says("at most 100 characters here, and this has 102");
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let clean = Workspace::initialised().run("seed --json").exits(0).out;
    let changes: [fn(String) -> Vec<u8>; 6] = [
        |text| format!("\u{FEFF}{text}").into_bytes(),
        |text| text.replace('\n', "\r\n").into_bytes(),
        |text| {
            format!("\u{FEFF}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            text.replace("stage: applied", "stage: Applied")
                .replace("behavioral", "Behavioural")
                .replace("- one", "- One")
                .into_bytes()
        },
        |text| {
            text.replace("date: 2024-09-03", "date: 3 Sep 2024")
                .replace("10T09:00:00-04:00", "10 09:00 -0400")
                .into_bytes()
        },
        |text| {
            text.replacen("[mcp-evaluation]", "&tags [mcp-evaluation]", 1)
                .replace("tags: [mcp-evaluation]", "tags: *tags")
                .into_bytes()
        },
    ];
    for change in changes {
        let workspace = Workspace::initialised();
        let account = workspace.read(ACCOUNT);
        assert_ne!(change(account.clone()), account.as_bytes());
        for file in [ACCOUNT, "fixture/questions.yaml", "evaluation.xml"] {
            workspace.write(file, change(workspace.read(file)));
        }
        std::fs::rename(
            workspace.path(ACCOUNT),
            workspace.path("fixture/account.yml"),
        )
        .unwrap();
        assert_eq!(workspace.run("seed --json").exits(0).out, clean);
    }
}

#[test]
fn values_that_yaml_would_guess_at_stay_text() {
    let plan = Workspace::with_suite("small")
        .run("seed --json")
        .exits(0)
        .json();
    assert_eq!(
        plan["plan"][1]["content"]["skills"][0]["keywords"],
        serde_json::json!(["tokio", "no", "02134"])
    );
}

#[test]
fn unusable_files_name_the_cause() {
    let bomb = (1..12).fold("a0: &a0 [x, x]\n".to_owned(), |text, level| {
        format!(
            "{text}a{level}: &a{level} [{}]\n",
            format!("*a{}, ", level - 1).repeat(9)
        )
    });
    for (content, code, cause) in [
        (
            b"format: 1\nperson: { name: Zo\xEB }".to_vec(),
            2,
            "line 2 is not valid UTF-8",
        ),
        (b"".to_vec(), 1, "the file is empty"),
        (b"format: 3".to_vec(), 1, "reads formats 1 to 2, not 3"),
        (
            b"format: 1\nperson:\n\tname: A".to_vec(),
            1,
            "account.yaml:3",
        ),
        (
            b"format: 1\n---\nformat: 1".to_vec(),
            1,
            "a second YAML document",
        ),
        (
            format!("{}{}", "[".repeat(100), "]".repeat(100)).into_bytes(),
            1,
            "more than 64 levels",
        ),
        (
            format!("resumes:\n{}", "- a\n".repeat(200_001)).into_bytes(),
            1,
            "more than 200000 items",
        ),
        (
            format!("resumes:\n{}", "- a\n".repeat(5_000)).into_bytes(),
            1,
            "after 1000 problems",
        ),
        (bomb.into_bytes(), 1, "aliases expand to more than 32 MiB"),
    ] {
        let workspace = Workspace::initialised();
        workspace.write(ACCOUNT, content);
        workspace.run("validate").exits(code).says(cause);
    }
    let workspace = Workspace::initialised();
    std::fs::File::create(workspace.path(ACCOUNT))
        .unwrap()
        .set_len(257 << 20)
        .unwrap();
    workspace
        .run("validate")
        .exits(2)
        .says("over the limit of 256 MiB");
    workspace
        .run("validate --suite nowhere")
        .exits(2)
        .says("resume-eval init DIR");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let workspace = Workspace::initialised().set("CLICOLOR_FORCE", "1");
    workspace.edit(ACCOUNT, "resume: atlas", r#"resume: "\e[2J""#);
    workspace
        .run("validate")
        .exits(1)
        .says("U+001B")
        .never_says("\x1b[2J");
}

#[test]
fn too_many_revisions_or_steps_are_refused() {
    let workspace = Workspace::initialised();
    workspace.edit(
        ACCOUNT,
        "      - date: 2024-09-15\n",
        &"      - date: 2024-09-15\n".repeat(1_000),
    );
    workspace.edit(
        "fixture/questions.yaml",
        "      - one\n",
        &"      - one\n".repeat(40),
    );
    workspace.edit(
        "fixture/questions.yaml",
        "read: company",
        "read: notes.application.notes.application.company",
    );
    workspace
        .run("validate")
        .exits(1)
        .says("at most 1000 revisions")
        .says("at most 40 steps")
        .says("goes round in circles");
}

#[test]
fn an_answer_that_rests_on_letter_case_is_refused() {
    let workspace = Workspace::initialised();
    workspace.edit(ACCOUNT, "[Python, Kubernetes]", "[python]");
    workspace
        .run("validate")
        .exits(1)
        .says(r#"rests on "python" not being "Python""#);
}
