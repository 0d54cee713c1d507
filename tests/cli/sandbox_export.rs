//! The export of a whole account, in each version's shape.

use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, NONE, by, column, pick};

fn keys(record: &Value) -> String {
    let mut keys: Vec<_> = record.as_object().unwrap().keys().cloned().collect();
    keys.sort();
    keys.join(" ")
}

#[test]
fn the_export_has_the_versions_parts_and_includes_trash() {
    for version in BOTH {
        let client = Client::new(version);
        let resume = client.resume();
        let id = client.application(json!({ "resumeId": resume, "coverLetterId": client.letter(), "stageEnteredAt": "2024-09-01" }));
        client.change(&id, json!({ "status": "applied" }));
        client.ok(
            &format!("DELETE /applications/{}", client.application(json!({}))),
            NONE,
        );
        client.ok(&format!("DELETE /resumes/{resume}"), NONE);

        let export = client.with_key("sandbox-read").get("/auth/account/export");
        assert_eq!(
            keys(&export),
            by(
                version,
                "applications coverLetters exportedAt resumes user",
                "aiContentReports applicationPipeline applicationProfile applications career coverLetters documentVersions exportedAt feedback resumes user"
            )
        );
        assert_eq!(
            keys(&export["resumes"][0]),
            by(
                version,
                "createdAt data id isLocked isPublic name showDownloadButtons slug tags updatedAt",
                "aiOperationIds allowWordDownload createdAt data hideContactDetails id isLocked isPrimary isPublic name showDownloadButtons showInSearchEngines slug tags updatedAt"
            )
        );
        let applications = export["applications"].as_array().unwrap();
        assert_eq!(applications.len(), by(version, 1, 2));
        assert_eq!(
            column(&applications[0]["activity"], "stage"),
            json!(["saved", "applied"])
        );
        assert_eq!(
            keys(&pick(&applications[0], "submittedAt replyVersion")),
            by(version, "", "submittedAt")
        );
        if let Some(versions) = export.get("documentVersions") {
            assert!(applications[1]["trashedAt"].is_string());
            assert_eq!(
                column(&versions["resumes"], "kind"),
                json!(["created", "sent"])
            );
            assert_eq!(
                keys(&versions["resumes"][1]),
                "aiOperationIds createdAt data id kind name resumeId sessionId"
            );
            assert_eq!(
                versions["resumes"][1]["id"],
                applications[0]["sentResumeVersionId"]
            );
            assert_eq!(
                keys(&versions["letters"][1]),
                "coverLetterId createdAt data id kind name sessionId"
            );
        }
    }
}
