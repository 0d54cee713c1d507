//! Trash in 6.1: applications go there too, and moving anything there needs `delete`.

use resume_eval::sandbox::Version;
use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, NONE, by, column, pick, string};

/// Deletes an application, and gives what restoring or purging it takes.
fn trash(client: &Client, id: &str) -> Value {
    client.ok(&format!("DELETE /applications/{id}"), NONE);
    pick(
        &client.get("/applications/trash")["items"][0],
        "id trashedAt",
    )
}

#[test]
fn a_deleted_application_is_hidden_from_all_but_trash() {
    for version in BOTH {
        let client = Client::new(version);
        let id = client.application(json!({ "tags": ["t"] }));
        client.ok(&format!("DELETE /applications/{id}"), NONE);
        for method in ["GET", "PATCH", "DELETE"] {
            assert_eq!(
                client.outcome(&format!("{method} /applications/{id}"), NONE),
                "404 NOT_FOUND"
            );
        }
        assert_eq!(client.get("/applications"), json!([]));
        assert_eq!(client.get("/applications/tags"), json!([]));
        assert_eq!(client.get("/applications/stats")["total"], 0);
        assert_eq!(client.get("/documents/counts")["trash"], 0);
        let listed = client.send("GET /applications/trash", NONE);
        assert_eq!(listed.status, by(version, 404, 200));
        assert_eq!(listed.json()["total"], by(version, NONE, json!(1)));
    }
}

#[test]
fn restoring_and_purging_need_the_listed_time() {
    let client = Client::new(Version::V6_1);
    let id = client.application(json!({ "status": "applied", "coverLetterId": client.letter() }));
    let kept = "activity coverLetterId sentCoverLetterVersionId trashedAt";
    let before = pick(&client.get(&format!("/applications/{id}")), kept);
    let restore = format!("POST /applications/{id}/restore");
    let purge = format!("DELETE /applications/{id}/trash");

    let first_stay = trash(&client, &id);
    client.ok(&restore, first_stay.clone());
    assert_eq!(
        pick(&client.get(&format!("/applications/{id}")), kept),
        before
    );
    assert_eq!(client.attempt(&purge, first_stay.clone()), "409 CONFLICT");

    let second_stay = trash(&client, &id);
    assert_eq!(client.attempt(&restore, first_stay), "409 CONFLICT");
    client.ok(&purge, second_stay.clone());
    assert_eq!(client.attempt(&restore, second_stay), "404 NOT_FOUND");
}

#[test]
fn trash_frees_a_posting_and_restoring_claims_it() {
    let client = Client::new(Version::V6_1);
    let posting = json!({ "sourceUrl": "https://jobs.example.test/1" });
    let first = client.application(posting.clone());
    let first_stay = trash(&client, &first);
    let second = client.application(posting);
    let restore = format!("POST /applications/{first}/restore");
    assert_eq!(client.attempt(&restore, first_stay.clone()), "409 CONFLICT");
    let second_stay = trash(&client, &second);
    client.ok(&restore, first_stay);
    assert_eq!(
        client.attempt(&format!("POST /applications/{second}/restore"), second_stay),
        "409 CONFLICT"
    );
}

#[test]
fn every_route_into_trash_needs_delete_and_the_last_trashed_is_first() {
    let client = Client::new(Version::V6_1);
    let ids: Vec<_> = (0..3).map(|_| client.application(json!({}))).collect();
    let ways = [
        (format!("POST /applications/{}/trash", ids[2]), NONE),
        (
            "POST /applications/trash".into(),
            json!({ "ids": [ids[1], "unknown"] }),
        ),
        (
            "POST /applications/bulk-delete".into(),
            json!({ "ids": [ids[0]] }),
        ),
    ];
    for (route, body) in ways {
        let refused = client.with_key("sandbox-read").send(&route, body.clone());
        assert!(
            refused.headers["www-authenticate"]
                .to_str()
                .unwrap()
                .contains("api:delete")
        );
        client.ok(&route, body);
    }
    let listed = client.get("/applications/trash")["items"].take();
    assert_eq!(column(&listed, "id"), json!(ids));
    let keys: Vec<_> = listed[0].as_object().unwrap().keys().collect();
    assert_eq!(
        keys,
        [
            "id",
            "company",
            "role",
            "location",
            "status",
            "trashedAt",
            "expiresAt"
        ]
    );
    let time = |key: &str| chrono::DateTime::parse_from_rfc3339(&string(&listed[0][key])).unwrap();
    assert_eq!((time("expiresAt") - time("trashedAt")).num_days(), 30);
    assert_eq!(
        client.ok("DELETE /applications/trash", NONE),
        json!({ "deleted": 3 })
    );
    assert_eq!(
        client.get("/applications/trash"),
        json!({ "items": [], "total": 0 })
    );
}

#[test]
fn trashing_a_document_needs_delete() {
    for version in BOTH {
        let refused = Client::new(version)
            .with_key("sandbox-read")
            .send("POST /documents/trash", NONE);
        assert!(
            refused.headers["www-authenticate"]
                .to_str()
                .unwrap()
                .contains(by(version, "api:write", "api:delete"))
        );
    }
}

#[test]
fn the_tools_go_through_trash() {
    let client = Client::new(Version::V6_1);
    let call = |name: &str, arguments: Value| {
        let mut result = client.tool(name, arguments);
        assert_eq!(result.get("isError"), None, "{name}: {result}");
        result["structuredContent"].take()
    };
    let id = client.application(json!({}));
    for (tool, arguments) in [
        ("delete_application", json!({ "id": id })),
        ("api_applications_trash", json!({ "id": id })),
        ("bulk_delete_applications", json!({ "ids": [id] })),
    ] {
        call(tool, arguments);
        let listed = call("api_applications_list_trash", json!({}));
        assert_eq!(listed["total"], 1);
        call("api_applications_restore", listed["items"][0].clone());
    }
    assert_eq!(
        call("api_applications_bulk_trash", json!({ "ids": [id] })),
        json!({ "deleted": 1 })
    );
    call(
        "api_applications_purge",
        call("api_applications_list_trash", json!({}))["items"][0].take(),
    );
    assert_eq!(client.get("/applications/trash")["total"], 0);
}
