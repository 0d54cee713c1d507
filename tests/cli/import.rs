//! `init --from`

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Server, Workspace, recording};

fn seeded(workspace: &Workspace) -> Server {
    Server::seeded_with(workspace, |request, pass| pass(request))
}

fn first_resume(server: &Server) -> Value {
    server.api(
        "GET",
        &format!("/resumes/{}", server.id_of("/resumes", "")),
        Value::Null,
    )
}

/// What the server's export of an account holds.
fn export(server: &Server) -> Value {
    json!({
        "exportedAt": "2025-03-01T00:00:00.000Z",
        "user": { "name": "Noor Haddad", "email": "login@mail.nl" },
        "resumes": [first_resume(server)],
        "coverLetters": server.api("GET", "/cover-letters", Value::Null)["items"],
        "applications": server.api("GET", "/applications", Value::Null),
    })
}

fn whole_account() -> Value {
    export(&seeded(&Workspace::with_suite("whole")))
}

#[test]
fn a_resume_comes_back_from_the_server_exactly_as_it_was_exported() {
    let data = whole_account()["resumes"][0]["data"].take();
    let workspace = Workspace::new();
    // As Windows PowerShell saves it.
    let text = format!("\u{FEFF}{data:#}").replace('\n', "\r\n");
    workspace.write(
        "My CV.json",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    workspace
        .run("init . --from 'My CV.json'")
        .exits(0)
        .says("names remain")
        .never_says("Replaced");
    workspace.run("validate").exits(0);
    assert!(
        workspace
            .read("fixture/account.yaml")
            .contains("- Cut late deliveries by 12%")
    );

    let server = seeded(&workspace);
    let stored = first_resume(&server);
    assert_eq!(stored["name"], "My CV");
    // The one text that ended in a space.
    assert_eq!(
        stored["data"],
        serde_json::from_str::<Value>(&data.to_string().replace("at all ", "at all")).unwrap()
    );
    workspace
        .against(&server)
        .run("verify")
        .exits(0)
        .says("6 of 6 answers agree");
}

#[test]
fn an_account_is_made_safe_and_every_change_is_said() {
    let mut account = whole_account();
    let resume = &mut account["resumes"][0];
    resume["isLocked"] = json!(true);
    resume["data"]["basics"]["email"] = json!("Noor.Haddad@mail.nl");
    resume["data"]["basics"]["phone"] = json!("+31 6 1234 5678");
    resume["data"]["basics"]["pronouns"] = json!("she/her");
    resume["data"]["summary"]["content"] =
        json!("<p>Write to noor.haddad@mail.nl, or ring 06-12345678.</p>");
    resume["data"]["sections"]["skills"]["items"][0]["level"] = json!(9);
    let twin = json!({ "name": "Main resume", "data": resume["data"] });
    account["resumes"].as_array_mut().unwrap().push(twin);
    account["documentVersions"] = json!({ "resumes": [] });
    let application = &mut account["applications"][0];
    application["contacts"][0]["email"] = json!("sam@gull-lines.nl");
    application["tags"] = json!(["local", "local"]);
    application["notes"] = json!("Sam's mobile: 06 8765 4321");
    let trashed =
        json!({ "company": "Gone", "role": "Any", "trashedAt": "2025-02-01T00:00:00.000Z" });
    account["applications"]
        .as_array_mut()
        .unwrap()
        .push(trashed);

    let workspace = Workspace::new();
    workspace.write("account.json", account.to_string());
    assert_snapshot!(
        workspace
            .run("init mine --from account.json")
            .exits(0)
            .all()
    );
    for file in [
        "fixture/account.yaml",
        "fixture/questions.yaml",
        "evaluation.xml",
    ] {
        let text = workspace.read(&format!("mine/{file}"));
        for private in [".nl", "5678", "4321"] {
            assert!(!text.contains(private), "{private} in {file}");
        }
    }
    workspace
        .run("verify --sandbox --suite mine")
        .exits(0)
        .says("2 resumes, 2 letters, 1 application");
    workspace
        .run("init mine --from account.json")
        .exits(3)
        .says("nothing is overwritten");
}

#[test]
fn a_file_that_is_no_export_is_told_what_was_expected() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "it is not JSON"),
        (b"%PDF-1.7\n\xE2\xE3", "not valid UTF-8"),
        (b"PK\x03\x04\xFF", "a ZIP archive"),
        (b"[1, 2]", "not an object"),
        (
            br#"{ "name": "app", "version": "1.0.0" }"#,
            r#"its keys are "name", "version""#,
        ),
        (br#"{ "basics": {}, "work": [] }"#, "JSON Resume"),
        (
            br#"{ "basics": {}, "metadata": {}, "sections": { "summary": {} } }"#,
            "version 4",
        ),
        (
            br#"{ "resumes": [{ "name": "A" }] }"#,
            "resume 1 in it has no `data`",
        ),
    ];
    let workspace = Workspace::new();
    for (bytes, cause) in cases {
        workspace.write("file.json", bytes);
        let ran = workspace.run("init mine --from file.json").exits(2);
        ran.says("file.json is not an export")
            .says(cause)
            .says("Expected the JSON download");
    }
    workspace.write("file.json", r#"{ "resumes": [] }"#);
    workspace
        .run("init mine --from file.json")
        .exits(2)
        .says("hold no resume");
    workspace
        .run("init mine --from absent.json")
        .exits(2)
        .says("cannot read absent.json");
    assert!(!workspace.path("mine").exists());
}

#[test]
fn a_blank_resume_still_gets_a_question() {
    let server = Server::sandbox();
    server.api("POST", "/resumes", json!({ "name": "Blank", "tags": [] }));
    let workspace = Workspace::new();
    workspace.write("blank.json", first_resume(&server)["data"].to_string());
    workspace
        .run("init . --from blank.json blank.json")
        .exits(0)
        .says(r#"is now "blank (2)""#);
    workspace
        .run("verify --sandbox")
        .exits(0)
        .says("✓ how-many  2");
}

/// The sample as `init` says that it changed it.
pub fn sample_as_imported() -> Value {
    let text =
        std::fs::read_to_string(recording("reactive-resume/5.2.7/sample-resume.json")).unwrap();
    let mut sample: Value = serde_json::from_str(&text).unwrap();
    sample["basics"]["email"] = json!("person1@example.test");
    sample["basics"]["phone"] = json!("+1 202 555 0100");
    sample["customSections"].as_array_mut().unwrap().pop();
    sample["metadata"]["layout"]["pages"]
        .as_array_mut()
        .unwrap()
        .pop();
    sample
}

pub fn import_sample(workspace: &Workspace) {
    workspace.write(
        "sample.json",
        std::fs::read(recording("reactive-resume/5.2.7/sample-resume.json")).unwrap(),
    );
    let notes = workspace
        .run("init . --from sample.json --json")
        .exits(0)
        .json();
    assert_eq!(notes["needs_beyond_5_2"], json!([]));
    assert_eq!(notes["changed"], json!([]));
    // The letter in it, and the picture's file.
    assert_eq!(
        notes["not_carried"].as_array().unwrap().len(),
        2,
        "{notes:#}"
    );
}

#[test]
fn what_init_itself_lengthens_still_fits() {
    let mut account = whole_account();
    let mut letter = account["coverLetters"][0].clone();
    letter["name"] = json!("n".repeat(100));
    letter["id"] = json!("second");
    account["coverLetters"][0]["name"] = letter["name"].clone();
    account["coverLetters"].as_array_mut().unwrap().push(letter);
    account["applications"][0]["jobDescription"] = json!(format!("a@b.co {}", "x".repeat(19_990)));
    let workspace = Workspace::new();
    workspace.write("account.json", account.to_string());
    workspace
        .run("init . --from account.json")
        .exits(0)
        .says("nnn (2)")
        .says("description: \"person");
}

#[test]
fn an_export_of_5_2_is_said_to_lack_applications() {
    let mut account = whole_account();
    account.as_object_mut().unwrap().remove("applications");
    let workspace = Workspace::new();
    workspace.write("account.json", account.to_string());
    workspace
        .run("init . --from account.json")
        .exits(0)
        .says("any applications, since version 5.2 exports none");
}
