//! What the sandbox tells a model. It must be no more than the real server does.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use resume_eval::sandbox::Version;
use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, string};

/// Every text, by where it is: `instructions`, a resource's name, a tool's name, or `tool.argument`.
fn texts(client: &Client) -> BTreeMap<String, String> {
    let mut texts = BTreeMap::from([(
        "instructions".to_owned(),
        string(&client.initialize()["instructions"]),
    )]);
    let resources = [
        client.rpc("resources/list", json!({})).json()["result"]["resources"][0].take(),
        client.rpc("resources/templates/list", json!({})).json()["result"]["resourceTemplates"][0]
            .take(),
    ];
    for described in client.tools().iter().chain(&resources) {
        let name = string(&described["name"]);
        add_arguments(&mut texts, &name, &described["inputSchema"]);
        texts.insert(name, string(&described["description"]));
    }
    texts
}

fn add_arguments(texts: &mut BTreeMap<String, String>, place: &str, schema: &Value) {
    for (name, argument) in schema["properties"].as_object().into_iter().flatten() {
        let place = format!("{place}.{name}");
        add_arguments(texts, &place, argument.get("items").unwrap_or(argument));
        if let Some(text) = argument["description"].as_str() {
            texts.insert(place, text.to_owned());
        }
    }
}

fn places_that_say(texts: &BTreeMap<String, String>, pattern: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("(?i){pattern}")).unwrap();
    texts
        .iter()
        .filter(|(_, text)| pattern.is_match(text))
        .map(|(place, _)| place.clone())
        .collect()
}

#[test]
fn no_text_gives_away_what_the_questions_test() {
    for version in BOTH {
        let texts = texts(&Client::new(version));
        // The server, too, speaks of a sent version in just these two.
        assert_eq!(
            places_that_say(&texts, r"\bsent"),
            ["api_cover_letters_list_versions", "update_application"]
        );
        assert_eq!(
            places_that_say(
                &texts,
                r"submi|snapshot|VersionId|as it is now|instead|\bUTC|nextOffset|next page"
            ),
            [""; 0]
        );
        for place in places_that_say(&texts, "version") {
            assert!(
                place.contains("_version") || place == "update_application",
                "{place} speaks of versions"
            );
        }
    }
}

#[test]
fn every_tool_that_a_text_names_exists() {
    let name = Regex::new(r"\b[a-z]+(_[a-z]+)+\b").unwrap();
    for version in BOTH {
        let texts = texts(&Client::new(version));
        let named: BTreeSet<_> = texts
            .values()
            .flat_map(|text| name.find_iter(text))
            .map(|found| found.as_str())
            .collect();
        assert!(named.contains("list_resumes"));
        for tool in named {
            assert!(texts.contains_key(tool), "{version} has no {tool}");
        }
    }
}

/// Before you accept a change here, compare it with the server's text for the same tool.
#[test]
fn the_texts_are_those_compared_with_the_servers() {
    let earlier = texts(&Client::new(Version::V6_0));
    let mut lines = Vec::new();
    for (place, text) in &earlier {
        lines.push(format!("{place}: {text}"));
    }
    lines.push("\nNew or different in 6.1:".into());
    for (place, text) in texts(&Client::new(Version::V6_1)) {
        if earlier.get(&place) != Some(&text) {
            lines.push(format!("{place}: {text}"));
        }
    }
    insta::assert_snapshot!(lines.join("\n"));
}
