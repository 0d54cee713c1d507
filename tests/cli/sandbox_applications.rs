//! The rules for applications that set 6.1 apart from 6.0.

use resume_eval::sandbox::Version;
use serde_json::json;

use crate::sandbox_client::{BOTH, Client, NONE, by, column, job, pick, string};

#[test]
fn tied_stages_are_shown_last_written_first_and_before_notes() {
    for version in BOTH {
        let client = Client::new(version);
        let id = client.application(json!({ "stageEnteredAt": "2024-09-01" }));
        client.ok(
            &format!("POST /applications/{id}/notes"),
            json!({ "text": "N", "date": "2024-09-01" }),
        );
        let shown = client.change(
            &id,
            json!({ "status": "applied", "stageEnteredAt": "2024-09-01" }),
        );
        assert_eq!(
            column(&shown["activity"], "stage"),
            by(
                version,
                json!(["saved", null, "applied"]),
                json!(["applied", "saved", null])
            )
        );
        assert_eq!(
            column(&shown["activity"], "writeSequence"),
            by(version, json!([null, null, null]), json!([2, 1, null]))
        );
    }
}

#[test]
fn the_current_stages_entry_is_the_last_written_whatever_its_date() {
    for version in BOTH {
        let client = Client::new(version);
        let id = client.application(json!({ "status": "applied", "stageEnteredAt": "2024-09-09" }));
        client.change(
            &id,
            json!({ "status": "saved", "stageEnteredAt": "2024-09-01" }),
        );
        let shown = client.change(
            &id,
            json!({ "status": "applied", "stageEnteredAt": "2024-09-05" }),
        );
        let delete = |index: usize| {
            client.attempt(
                &format!(
                    "DELETE /applications/{id}/timeline/{}",
                    string(&shown["activity"][index]["id"])
                ),
                NONE,
            )
        };
        assert_eq!(delete(by(version, 0, 1)), "400 BAD_REQUEST");
        assert_eq!(delete(by(version, 1, 0)), "200");
    }
}

#[test]
fn editing_a_note_leaves_the_time_of_applying_alone() {
    for version in BOTH {
        let client = Client::new(version);
        let id = client.application(json!({ "stageEnteredAt": "2024-09-09" }));
        let noted = client.ok(
            &format!("POST /applications/{id}/notes"),
            json!({ "text": "N" }),
        );
        let route = format!(
            "PATCH /applications/{id}/timeline/{}",
            string(&noted["activity"][0]["id"])
        );
        assert_eq!(
            client.ok(&route, json!({ "date": "2024-01-01" }))["appliedAt"]
                .as_str()
                .unwrap()[..10],
            *by(version, "2024-01-01", "2024-09-09")
        );
    }
}

#[test]
fn only_a_closed_application_has_a_reason_and_a_new_reason_is_an_entry() {
    for version in BOTH {
        let client = Client::new(version);
        let create = |fields| client.attempt("POST /applications", job(fields));
        assert_eq!(
            create(json!({ "closedReason": "withdrew" })),
            by(version, "200", "400 BAD_REQUEST")
        );
        assert_eq!(
            create(json!({ "status": "closed", "closedReason": "accepted" })),
            by(version, "400 BAD_REQUEST", "200")
        );
        let id = client.application(json!({ "status": "closed", "closedReason": "withdrew" }));
        let shown = client.change(&id, json!({ "closedReason": "no-response" }));
        assert_eq!(
            column(&shown["activity"], "closedReason"),
            by(version, json!([null]), json!(["no-response", "withdrew"]))
        );
        assert_eq!(
            column(&shown["activity"], "canonicalTransition"),
            by(version, json!([null]), json!([false, true]))
        );
        assert_eq!(
            client.change(&id, json!({ "status": "saved" }))["closedReason"],
            NONE
        );
    }
}

#[test]
fn a_snapshot_is_taken_only_on_the_first_move_into_a_sent_stage() {
    for version in BOTH {
        let client = Client::new(version);
        let resume = client.resume();
        let early = client.application(json!({ "resumeId": resume }));
        assert!(
            client.change(&early, json!({ "status": "applied" }))["sentResumeVersionId"]
                .is_string()
        );

        let late = client.application(json!({ "status": "applied" }));
        client.change(&late, json!({ "status": "saved", "resumeId": resume }));
        let shown = client.change(&late, json!({ "status": "offer" }));
        assert_eq!(
            shown["sentResumeVersionId"].is_string(),
            by(version, true, false)
        );
    }
}

#[test]
fn a_document_in_trash_is_not_submitted() {
    for version in BOTH {
        let client = Client::new(version);
        let resume = client.resume();
        let letter = client.letter();
        client.ok(&format!("PUT /documents/letter/{letter}/trash"), NONE);
        let fields =
            job(json!({ "status": "applied", "resumeId": resume, "coverLetterId": letter }));
        assert_eq!(
            client.attempt("POST /applications", fields),
            by(version, "200", "404 NOT_FOUND")
        );
    }
}

#[test]
fn an_account_has_a_hundred_follow_ups() {
    for version in BOTH {
        let client = Client::new(version);
        let follow_up = json!({ "followUpAt": "2020-01-01T10:00:00Z" });
        let ids: Vec<_> = (0..100)
            .map(|_| client.application(follow_up.clone()))
            .collect();
        let one_more = || client.outcome("POST /applications", job(follow_up.clone()));
        let refused = by(version, "200", "400 BAD_REQUEST");
        assert_eq!(one_more(), refused);
        client.change(&ids[0], json!({ "followUpAt": "2021-01-01T10:00:00Z" }));
        client.ok(&format!("DELETE /applications/{}", ids[0]), NONE);
        assert_eq!(one_more(), refused, "Trash keeps its follow-up");
        client.change(&ids[1], json!({ "followUpAt": null }));
        assert_eq!(one_more(), "200");
        assert_eq!(
            client.attempt(
                &format!("PATCH /applications/{}", ids[1]),
                follow_up.clone()
            ),
            refused
        );
        client.send("DELETE /applications/trash", NONE);
        assert_eq!(one_more(), "200");
    }
}

#[test]
fn a_posting_has_one_application() {
    for version in BOTH {
        let client = Client::new(version);
        let taken = by(version, "200", "409 CONFLICT");
        let create =
            |url: &str| client.attempt("POST /applications", job(json!({ "sourceUrl": url })));
        let posting = json!({ "sourceUrl": "https://jobs.example.test/1?a=1&b=2" });
        let first = client.application(posting.clone());
        assert_eq!(
            create("https://JOBS.example.test/1?b=2&UTM_x=y&a=1&ref=z#top"),
            taken
        );
        assert_eq!(create("https://jobs.example.test/1?a=1&b=3"), "200");
        assert_eq!(
            create("https://www.linkedin.com/jobs/view/1?position=1"),
            "200"
        );
        assert_eq!(
            create("https://www.linkedin.com/jobs/view/1?position=2"),
            taken
        );
        for exempt in [
            "http://192.0.2.1/1",
            "http://jobs/1",
            "http://jobs.internal/1",
        ] {
            assert_eq!([create(exempt), create(exempt)], ["200", "200"]);
        }

        client.change(&first, posting.clone());
        let second = client.application(json!({}));
        assert_eq!(
            client.attempt(&format!("PATCH /applications/{second}"), posting.clone()),
            taken
        );
        client.change(&first, json!({ "sourceUrl": null }));
        client.change(&second, posting);
    }
}

#[test]
fn a_create_with_its_own_id_is_safe_to_repeat() {
    let id = "0190a0a0-0000-7000-8000-000000000001";
    for version in BOTH {
        let client = Client::new(version);
        let ids = [
            client.application(json!({ "newId": id })),
            client.application(json!({ "newId": id })),
        ];
        assert_eq!(ids == [id, id], by(version, false, true));
        let create = |fields| client.attempt("POST /applications", job(fields));
        let conflict = by(version, "200", "409 CONFLICT");
        assert_eq!(create(json!({ "newId": id, "notes": "other" })), conflict);
        assert_eq!(create(json!({ "newId": client.resume() })), conflict);
        assert_eq!(
            create(json!({ "newId": "1" })),
            by(version, "200", "400 BAD_REQUEST")
        );
    }
}

#[test]
fn the_new_keys_have_their_defaults() {
    for version in BOTH {
        let client = Client::new(version);
        let id = client.application(json!({ "stageEnteredAt": "2024-09-01" }));
        let shown = client.ok(
            &format!("POST /applications/{id}/interviews"),
            json!({ "at": "2024-09-10T09:00:00Z", "kind": "other" }),
        );
        let found = json!([
            pick(
                &shown,
                "laneId trashedAt followUpDateOnly postingFileUrl postingFileName submittedAt"
            ),
            pick(&shown["activity"][0], "participants audience timezone"),
            pick(
                &shown["activity"][1],
                "laneId laneLabel closedReason canonicalTransition"
            ),
        ]);
        let lane = "application-lane:00000000-0000-7000-8000-000000000000:saved";
        let in_6_1 = json!([
            { "laneId": lane, "trashedAt": null, "followUpDateOnly": false, "postingFileUrl": null, "postingFileName": null },
            { "participants": [], "audience": "other", "timezone": "UTC" },
            { "laneId": lane, "laneLabel": null, "closedReason": null, "canonicalTransition": true },
        ]);
        assert_eq!(found, by(version, json!([{}, {}, {}]), in_6_1));
        let at_midnight = client.change(&id, json!({ "followUpAt": "2024-09-11T00:00:00Z" }));
        assert_eq!(
            at_midnight["followUpDateOnly"],
            by(version, NONE, json!(true))
        );
    }
}

#[test]
fn the_hashes_follow_the_record_and_its_contacts() {
    let client = Client::new(Version::V6_1);
    let id = client.application(json!({}));
    let first = client.get(&format!("/applications/{id}"));
    assert_eq!(string(&first["replyVersion"]).len(), 64);
    assert_eq!(
        client.change(&id, json!({ "status": "saved" })),
        first,
        "an update that asks for nothing new is no write"
    );
    let second = client.change(&id, json!({ "notes": "N" }));
    assert_ne!(second["replyVersion"], first["replyVersion"]);
    assert_eq!(second["contactsVersion"], first["contactsVersion"]);
    let third = client.change(&id, json!({ "contacts": [{ "name": "C" }] }));
    assert_ne!(third["contactsVersion"], first["contactsVersion"]);
}

#[test]
fn a_lane_stands_for_its_stage() {
    let client = Client::new(Version::V6_1);
    let offer = client.application(json!({ "status": "offer" }));
    let lane = string(&client.get(&format!("/applications/{offer}"))["laneId"]);
    let id = client.application(json!({}));
    assert_eq!(
        column(&client.get(&format!("/applications?laneId={lane}")), "id"),
        json!([offer])
    );
    for fields in [
        json!({ "laneId": "x" }),
        json!({ "laneId": lane, "status": "saved" }),
    ] {
        assert_eq!(
            client.attempt(&format!("PATCH /applications/{id}"), fields),
            "400 BAD_REQUEST"
        );
    }
    assert_eq!(
        client.change(&id, json!({ "laneId": lane }))["status"],
        "offer"
    );
}
