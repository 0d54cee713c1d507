//! How 6.1 differs from 6.0 in what it reports, in its documents and over MCP.

use resume_eval::sandbox::Version;
use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, NONE, by, pick, string};

#[test]
fn each_version_says_which_it_is() {
    for version in BOTH {
        let client = Client::new(version);
        let reported = by(version, "6.0.0-stand-in", "6.1.1-stand-in");
        let health = client.get("/api/health");
        assert_eq!(health["version"], reported);
        assert_eq!(health.get("revision"), by(version, None, Some(&NONE)));
        assert_eq!(client.initialize()["serverInfo"]["version"], reported);
        assert_eq!(client.sandbox.version().to_string(), reported[..3]);
    }
}

#[test]
fn a_slug_has_at_most_64_characters() {
    for version in BOTH {
        let client = Client::new(version);
        let refused = by(version, "200", "400 BAD_REQUEST");
        let create = |slug: String| {
            client.attempt(
                "POST /resumes",
                json!({ "name": "R", "tags": [], "slug": slug }),
            )
        };
        assert_eq!(create("a".repeat(64)), "200");
        assert_eq!(create("a".repeat(65)), refused);
        let id = string(&client.ok(
            "POST /resumes",
            json!({ "name": "a".repeat(70), "tags": [] }),
        ));
        assert_eq!(
            string(&client.get(&format!("/resumes/{id}"))["slug"]).len(),
            by(version, 70, 64)
        );
        assert_eq!(
            client.attempt(
                &format!("PUT /resumes/{id}"),
                json!({ "slug": "b".repeat(65) })
            ),
            refused
        );
    }
}

#[test]
fn a_resumes_update_and_lock_can_be_guarded() {
    for version in BOTH {
        let client = Client::new(version);
        let path = format!("/resumes/{}", client.resume());
        client.ok(
            &format!("PUT {path}"),
            json!({ "name": "N", "expectedUpdatedAt": client.get(&path)["updatedAt"] }),
        );
        let stale =
            json!({ "name": "O", "isLocked": true, "expectedUpdatedAt": "2020-01-01T00:00:00Z" });
        for route in [format!("PUT {path}"), format!("POST {path}/lock")] {
            assert_eq!(
                client.attempt(&route, stale.clone()),
                by(version, "200", "409 RESUME_VERSION_CONFLICT")
            );
        }
    }
}

#[test]
fn documents_have_the_new_keys() {
    for version in BOTH {
        let client = Client::new(version);
        let letter = client.ok(
            "POST /cover-letters",
            json!({ "name": "L", "signOff": " Bye " }),
        );
        assert_eq!(
            pick(&letter, "greeting signOff"),
            by(
                version,
                json!({}),
                json!({ "greeting": null, "signOff": "Bye" })
            )
        );
        let resumes = [client.resume(), client.resume()];
        for id in &resumes {
            let changed = client.ok(&format!("PUT /resumes/{id}"), json!({ "isPrimary": true }));
            assert_eq!(changed["isPrimary"], by(version, NONE, json!(true)));
        }
        let in_6_1 = json!({ "allowWordDownload": false, "showInSearchEngines": false, "hideContactDetails": false, "isPrimary": false });
        assert_eq!(
            pick(
                &client.get(&format!("/resumes/{}", resumes[0])),
                "allowWordDownload showInSearchEngines hideContactDetails isPrimary"
            ),
            by(version, json!({}), in_6_1)
        );
    }
}

#[test]
fn a_read_key_is_listed_only_read_only_tools_but_can_call_the_rest() {
    for version in BOTH {
        let writer = Client::new(version);
        let reader = writer.with_key("sandbox-read");
        let listed = reader.tools();
        assert_eq!(
            [writer.tools().len(), listed.len()],
            by(version, [42, 42], [48, 15])
        );
        assert_eq!(
            listed
                .iter()
                .any(|tool| tool["name"] == "api_documents_list"),
            by(version, true, false)
        );
        assert_eq!(
            reader.tool("api_documents_list", json!({})).get("isError"),
            None
        );
        let refusal =
            string(&reader.tool("create_resume", json!({ "name": "R" }))["content"][0]["text"]);
        assert_eq!(
            [refusal.contains("api:write"), refusal.contains("read-only")],
            by(version, [true, false], [false, true])
        );
    }
}

/// A tool's hints that are true.
fn hints(tool: &Value) -> String {
    let set = ["readOnly", "destructive", "idempotent", "openWorld"]
        .into_iter()
        .filter(|hint| tool["annotations"][format!("{hint}Hint")] == true);
    set.collect::<Vec<_>>().join(" ")
}

#[test]
fn annotations_have_a_title_and_these_other_hints() {
    let earlier = Client::new(Version::V6_0).tools();
    assert_eq!(earlier[0]["annotations"].get("title"), None);
    let mut changed = Vec::new();
    for tool in Client::new(Version::V6_1).tools() {
        assert_eq!(tool["annotations"]["title"], string(&tool["title"]));
        if earlier
            .iter()
            .find(|earlier| earlier["name"] == tool["name"])
            .map(hints)
            != Some(hints(&tool))
        {
            changed.push(format!("{}: {}", string(&tool["name"]), hints(&tool)));
        }
    }
    changed.sort();
    assert_eq!(
        changed,
        [
            "api_applications_bulk_trash: destructive openWorld",
            "api_applications_list_trash: readOnly idempotent",
            "api_applications_purge: destructive",
            "api_applications_restore: destructive openWorld",
            "api_applications_trash: destructive openWorld",
            "api_documents_list: destructive",
            "api_documents_restore: destructive openWorld",
            "api_documents_trash: destructive openWorld",
            "api_resume_restore_version: destructive openWorld",
            "bulk_delete_applications: destructive",
            "delete_application: destructive",
            "delete_cover_letter: destructive",
            "lock_resume: destructive",
            "unlock_resume: destructive",
        ]
    );
}

#[test]
fn errors_have_the_versions_labels_and_messages() {
    for version in BOTH {
        let client = Client::new(version);
        let error =
            |tool: &str| string(&client.tool(tool, json!({ "id": "x" }))["content"][0]["text"]);
        assert!(error("read_application").starts_with(by(
            version,
            "Error reading application: Not Found",
            "Error calling read_application: Not Found"
        )));
        assert!(error("read_resume").starts_with("Error getting resume: Not Found"));
        let stranger = client.with_key("wrong");
        for message in [
            stranger.send("GET /resumes", NONE).json()["message"].take(),
            stranger.rpc("ping", json!({})).json()["error"]["message"].take(),
        ] {
            assert_eq!(string(&message) == "Unauthorized", by(version, true, false));
        }
    }
}
