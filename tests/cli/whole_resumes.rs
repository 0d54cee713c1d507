//! Format 2: all that a resume holds can be written, seeded, asked about, compared and edited.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{
    Reply, Server, Workspace,
    model::{Turn, model},
    repository,
};

const SCENARIOS: &str = "fixture/scenarios.yaml";

fn whole() -> Workspace {
    let workspace = Workspace::with_suite("whole");
    workspace.write(
        SCENARIOS,
        std::fs::read(repository("tests/suites/whole").join(SCENARIOS)).unwrap(),
    );
    workspace
}

fn seeded(workspace: &Workspace) -> Server {
    Server::seeded_with(workspace, |request, pass| pass(request))
}

fn resume_path(server: &Server) -> String {
    format!("/resumes/{}", server.id_of("/resumes", "Main"))
}

fn stored_data(server: &Server) -> Value {
    server.api("GET", &resume_path(server), Value::Null)["data"].take()
}

#[test]
fn questions_reach_every_part_by_both_routes() {
    assert_snapshot!(
        whole()
            .run("verify --sandbox")
            .exits(0)
            .never_says("warning")
            .steady()
    );
}

#[test]
fn the_server_gets_its_own_shape() {
    let data = stored_data(&seeded(&whole()));
    let job = &data["sections"]["experience"]["items"][0];
    assert_eq!(job["roles"][0]["period"], "2019-04 – 2021");
    assert_eq!(
        job["website"],
        json!({ "url": "https://tern.example.test", "label": "", "inlineLink": true })
    );
    assert_eq!(
        data["sections"]["education"]["items"][0]["period"],
        "2014 - 2018"
    );
    assert_eq!(
        data["sections"]["publications"]["items"][0]["description"],
        "No tags at all "
    );
    assert_eq!(data["customSections"][0]["type"], "projects");
    assert_eq!(
        data["customSections"][1]["items"][0]["content"],
        "<p><em>Never</em> drive empty.</p>"
    );
    assert_eq!(data["sections"]["skills"]["columns"], 2);
    assert_eq!(
        data["metadata"]["typography"]["body"]["fontWeights"],
        json!(["400", "600"])
    );
    assert_eq!(
        data["metadata"]["styleRules"][0]["slots"],
        json!({ "heading": { "color": "red" } })
    );
}

#[test]
fn a_list_stays_a_list_in_format_2_and_text_in_format_1() {
    let workspace = Workspace::with_suite("bullets");
    let description = || {
        stored_data(&seeded(&workspace))["sections"]["experience"]["items"][0]["description"].take()
    };
    assert_eq!(
        description(),
        "<p>Led the <strong>routing</strong> team.</p><ul><li><p>Cut late deliveries by 12%</p></li><li><p>Hired four engineers</p></li></ul><p></p>"
    );
    workspace.edit("fixture/account.yaml", "format: 2", "format: 1");
    assert_eq!(
        description(),
        "<p>Led the **routing** team.</p><p>- Cut late deliveries by 12% - Hired four engineers</p>"
    );
}

#[test]
fn other_sections_need_format_2() {
    let workspace = Workspace::with_suite("other-sections");
    workspace
        .run("seed --seed --sandbox")
        .exits(0)
        .says("✓ dutch  B2");
    workspace.edit("fixture/account.yaml", "format: 2", "format: 1");
    workspace
        .run("validate")
        .exits(1)
        .says("this `languages` needs format 2")
        .says("3 problems");
}

#[test]
fn pasted_text_survives_read_back() {
    Workspace::with_suite("pasted-text")
        .run("verify --sandbox")
        .exits(0)
        .says("✓ REST")
        .says("✓ MCP");
}

#[test]
fn what_the_server_would_refuse_or_rewrite_is_refused() {
    assert_snapshot!(
        Workspace::with_suite("broken-resume")
            .run("validate")
            .exits(1)
            .err
    );
}

#[test]
fn settings_of_version_6_are_named_as_such() {
    let workspace = Workspace::with_suite("other-sections");
    assert_eq!(
        workspace.run("seed --json").exits(0).json()["needs_beyond_5_2"],
        json!([])
    );
    workspace.edit(
        "fixture/account.yaml",
        "        projects:",
        "        picture: { fit: contain }\n        projects:",
    );
    let needs = workspace.run("seed --json").exits(0).json()["needs_beyond_5_2"].take();
    assert_eq!(needs, json!(["some of a resume's settings (fit)"]));
}

#[test]
fn settings_markup_links_and_files_are_drift() {
    let workspace = whole();
    let server = seeded(&workspace);
    let edits = [
        ("/sections/awards/hidden", json!(true)),
        ("/sections/skills/title", json!("Skills")),
        ("/sections/skills/items/1/level", json!(3)),
        (
            "/sections/skills/items/0/keywords",
            json!(["OR-Tools", "Python", "pandas"]),
        ),
        (
            "/sections/profiles/items/0/website/url",
            json!("https://other.example.test"),
        ),
        (
            "/customSections/1/items/0/content",
            json!("<p>Never drive empty.</p>"),
        ),
        ("/metadata/page/marginY", json!(20)),
    ];
    let operations =
        edits.map(|(path, value)| json!({ "op": "replace", "path": path, "value": value }));
    server.api(
        "PATCH",
        &resume_path(&server),
        json!({ "operations": operations }),
    );
    server.api("PUT", &resume_path(&server), json!({ "isPublic": true }));
    let application = server.id_of("/applications", "Gull");
    server.api(
        "PATCH",
        &format!("/applications/{application}"),
        json!({ "resumeFileName": "cv.pdf" }),
    );
    let letter = format!("/cover-letters/{}", server.id_of("/cover-letters", "Open"));
    server.api(
        "PATCH",
        &letter,
        json!({ "expectedRevision": 2, "template": "ditto", "greeting": "Ahoy," }),
    );
    let ran = workspace.against(&server).run("verify --via rest").exits(1);
    assert_snapshot!(ran.out[ran.out.find("✗ REST").unwrap()..]);
}

#[test]
fn markup_counts_in_versions_and_snapshots_too() {
    let workspace = whole();
    let server = Server::seeded_with(&workspace, |request, pass| match pass(request) {
        reply if request.path.contains("/versions/") => Reply {
            body: reply.body.replace("em>", "u>"),
            ..reply
        },
        reply => reply,
    });
    let drift = workspace
        .against(&server)
        .run("verify --via rest --json")
        .exits(1)
        .json()["routes"][0]["drift"]
        .take();
    let paths: Vec<_> = drift
        .as_array()
        .unwrap()
        .iter()
        .map(|drift| drift["path"].as_str().unwrap())
        .collect();
    let in_resume = "custom_sections.summary.content";
    assert_eq!(
        paths,
        [
            &format!("versions.{in_resume}"),
            "versions.text",
            &format!("sent_resume.{in_resume}"),
            "sent_letter.text"
        ]
    );
}

#[test]
fn a_newer_servers_fields_are_named_once_and_do_not_fail() {
    let workspace = whole();
    let server = Server::seeded_with(&workspace, |request, pass| {
        let reply = pass(request);
        Reply {
            body: reply
                .body
                .replace(r#""fluency":"#, r#""accent":"none","fluency":"#),
            ..reply
        }
    });
    let ran = workspace
        .against(&server)
        .run("verify")
        .exits(0)
        .says("does not know");
    assert_eq!(ran.all().matches("language.accent").count(), 1);
}

#[test]
fn scenarios_reach_every_part() {
    let workspace = whole();
    workspace
        .run("scenarios --check")
        .exits(0)
        .says("controls hold");
    // Each is the right text with the wrong markup.
    workspace.edit(SCENARIOS, "<i>voyages</i>", "voyages");
    workspace.edit(SCENARIOS, "<b>routing</b>", "routing");
    let ran = workspace.run("scenarios --check").exits(1);
    ran.says("summary to become")
        .says("experience.roles.description to have");
}

#[test]
fn the_graders_tell_one_keyword_from_two() {
    for format in ["format: 1", "format: 2"] {
        for (keywords, score) in [
            (json!(["b", "a"]), "Score: 100%"),
            (json!(["a, b"]), "Score: 0%"),
        ] {
            let assistant = model(move |conversation| {
                let Some((_, _, list)) = conversation.results.first() else {
                    return Turn::Call(vec![("list_resumes", json!({}))]);
                };
                let id = serde_json::from_str::<Value>(list).unwrap()[0]["id"].take();
                let operation = json!({ "op": "add", "path": "/sections/skills/items/1/keywords", "value": keywords });
                match conversation.results.len() {
                    1 => Turn::Call(vec![("read_resume", json!({ "id": id }))]),
                    2 => Turn::Call(vec![(
                        "apply_resume_patch",
                        json!({ "id": id, "operations": [operation] }),
                    )]),
                    _ => Turn::Say("Done.".into()),
                }
            });
            let workspace = whole().with_model(&assistant);
            workspace.edit(SCENARIOS, "format: 2", format);
            workspace
                .run("scenarios --only keywords")
                .exits(0)
                .says(score);
        }
    }
}
