//! Reading other people's `evaluation.xml`.

use crate::support::{
    Ran, Server, Workspace, evaluation,
    model::{model, respond},
};

fn run(content: impl AsRef<[u8]>) -> Ran {
    let model = model(|_| respond("?"));
    let workspace = Workspace::new().with_model(&model);
    workspace.write("qa.xml", content);
    let ran = workspace.run_on(&Server::lookup(), "--json");
    assert_eq!(model.requests().is_empty(), ran.code == Some(2));
    ran
}

fn pair(answer: &str) -> String {
    format!(
        "<evaluation>\n<qa_pair>\n<question>Which?</question>\n<answer>{answer}</answer>\n</qa_pair>\n</evaluation>"
    )
}

#[test]
fn every_way_of_saving_it_gives_the_same_answer() {
    let plain = pair("Café\nbar");
    let declared =
        |encoding: &str| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{plain}");
    for content in [
        format!("\u{FEFF}{}", plain.replace('\n', "\r\n")).into_bytes(),
        format!("\u{FEFF}{}", declared("UTF-16"))
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
        declared("ISO-8859-1").chars().map(|c| c as u8).collect(),
        format!("\n  {}", declared("utf8")).into_bytes(),
        plain
            .replace("<evaluation>", "<evaluation xmlns=\"urn:mine\">")
            .into_bytes(),
        format!(
            "<!DOCTYPE evaluation [<!ENTITY place \"Caf&#233;\">]>{}",
            pair(" <b>&place;</b><!-- x -->\n<![CDATA[bar]]>\u{A0}")
        )
        .into_bytes(),
    ] {
        assert_eq!(
            run(content).exits(0).json()["tasks"][0]["expected"],
            "Café\nbar"
        );
    }
}

#[test]
fn an_unusable_file_names_its_line_and_cause() {
    let files = [
        pair("a & b"),
        pair("a &nbsp; b"),
        pair("<name>"),
        pair("1 < 2"),
        pair(" "),
        pair("x").replace("answer", "reply"),
        pair("x").replace("qa_pair", "item"),
        pair("x").replace("</evaluation>", ""),
        pair("x").repeat(2),
        String::new(),
    ];
    insta::assert_snapshot!(files.map(|content| run(content).exits(2).err).join("\n"));
}

#[test]
fn placeholders_earn_a_warning() {
    for answer in ["TODO", "REPLACE_WITH_NAME", "__LATER__", "tbd: ask Sam"] {
        run(pair(answer))
            .exits(0)
            .says("qa.xml:4: the answer")
            .says("looks like a placeholder");
    }
    run(pair("Todoroki")).exits(0).never_says("warning");
}

#[test]
fn a_question_that_stands_twice_earns_a_warning() {
    run(evaluation(&[("Which?", "a"), ("Which?", "a")]))
        .exits(0)
        .says("warning: qa.xml:")
        .says("pair 2 repeats the question of pair 1");
}

#[test]
fn limits_are_refused() {
    run("<a>".repeat(300)).exits(2).says("nested more than 256");
    run(format!(
        "<!DOCTYPE a [<!ENTITY a \"x\"><!ENTITY b \"&a;&a;\">]>{}",
        pair("&b;")
    ))
    .exits(2)
    .says("refers to another");
    run(format!(
        "<!DOCTYPE a [<!ENTITY a \"{}\">]>{}",
        "x".repeat(100_000),
        pair(&"&a;".repeat(200))
    ))
    .exits(2)
    .says("more than 16 MiB");
    run(format!(
        "<!DOCTYPE a [<!ENTITY a SYSTEM \"qa.xml\">]>{}",
        pair("&a;")
    ))
    .exits(2)
    .says("unknown entity");
}
