//! The link between a letter and an application: one way in 6.0, and both ways in 6.1.

use resume_eval::sandbox::Version;
use serde_json::{Value, json};

use crate::sandbox_client::{BOTH, Client, NONE, by, job, string};

/// A letter's application and revision.
fn state(client: &Client, letter: &str) -> Value {
    let letter = client.get(&format!("/cover-letters/{letter}"));
    json!([letter["sourceApplicationId"], letter["revision"]])
}

fn letter_of(client: &Client, application: &str) -> Value {
    client.get(&format!("/applications/{application}"))["coverLetterId"].take()
}

fn lock(client: &Client, letter: &str) {
    client.ok(
        "POST /documents/lock",
        json!({ "type": "letter", "id": letter, "isLocked": true }),
    );
}

#[test]
fn linking_and_unlinking_raise_the_revision() {
    for version in BOTH {
        let client = Client::new(version);
        let letter = client.letter();
        let id = client.application(json!({ "coverLetterId": letter }));
        client.change(&id, json!({ "coverLetterId": letter }));
        assert_eq!(
            state(&client, &letter),
            by(version, json!([null, 1]), json!([id, 2]))
        );
        client.change(&id, json!({ "coverLetterId": null }));
        assert_eq!(
            state(&client, &letter),
            by(version, json!([null, 1]), json!([null, 3]))
        );
    }
}

#[test]
fn a_letter_serves_one_application_and_stays_with_one_that_sent_it() {
    for version in BOTH {
        let client = Client::new(version);
        let letter = client.letter();
        let first = client.application(json!({ "coverLetterId": letter }));
        let sent =
            json!({ "coverLetterId": letter, "status": "applied", "resumeId": client.resume() });
        let second = client.application(sent.clone());
        assert_eq!(letter_of(&client, &first), by(version, json!(letter), NONE));
        let refused = by(version, "200", "400 BAD_REQUEST");
        assert_eq!(
            client.attempt("POST /applications", job(sent.clone())),
            refused
        );
        client.ok(&format!("DELETE /applications/{second}"), NONE);
        assert_eq!(client.attempt("POST /applications", job(sent)), refused);
    }
}

#[test]
fn a_locked_letter_is_neither_linked_nor_unlinked() {
    for version in BOTH {
        let client = Client::new(version);
        let refused = by(version, "200", "400 DOCUMENT_LOCKED");
        let letter = client.letter();
        let id = client.application(json!({ "coverLetterId": letter }));
        lock(&client, &letter);
        client.change(&id, json!({ "coverLetterId": letter }));
        assert_eq!(
            client.attempt(
                "POST /applications",
                job(json!({ "coverLetterId": letter }))
            ),
            refused
        );
        assert_eq!(
            client.attempt(
                "POST /cover-letters",
                json!({ "name": "New", "applicationId": id })
            ),
            refused
        );
        assert_eq!(
            client.attempt(
                &format!("PATCH /applications/{id}"),
                json!({ "coverLetterId": null })
            ),
            refused
        );
    }
}

#[test]
fn a_new_letter_replaces_an_applications_unless_that_was_sent() {
    for version in BOTH {
        let client = Client::new(version);
        let old = client.letter();
        let id = client.application(json!({ "coverLetterId": old }));
        let fields = json!({ "name": "New", "applicationId": id });
        let new = string(&client.ok("POST /cover-letters", fields.clone())["id"]);
        assert_eq!(letter_of(&client, &id), *by(version, &old, &new));
        assert_eq!(state(&client, &new), json!([id, 1]));
        assert_eq!(state(&client, &old), json!([null, by(version, 1, 3)]));
        client.change(&id, json!({ "status": "applied" }));
        assert_eq!(
            client.attempt("POST /cover-letters", fields),
            by(version, "200", "400 BAD_REQUEST")
        );
    }
}

#[test]
fn a_letters_update_moves_it_between_applications() {
    for version in BOTH {
        let client = Client::new(version);
        let first = client.application(json!({}));
        let second = client.application(json!({}));
        let letter = client.ok(
            "POST /cover-letters",
            json!({ "name": "L", "applicationId": first }),
        )["id"]
            .take();
        let route = format!("PATCH /cover-letters/{}", string(&letter));
        client.ok(
            &route,
            json!({ "expectedRevision": 1, "applicationId": second }),
        );
        assert_eq!(
            [letter_of(&client, &first), letter_of(&client, &second)],
            by(version, [letter.clone(), NONE], [NONE, letter.clone()])
        );
        client.change(&second, json!({ "status": "applied" }));
        assert_eq!(
            client.attempt(
                &route,
                json!({ "expectedRevision": 2, "applicationId": null })
            ),
            by(version, "200", "400 BAD_REQUEST")
        );
    }
}

#[test]
fn purging_either_end_clears_the_other() {
    let client = Client::new(Version::V6_1);
    let letter = client.letter();
    let first = client.application(json!({ "coverLetterId": letter, "status": "applied" }));
    client.ok(&format!("DELETE /applications/{first}"), NONE);
    client.ok("DELETE /applications/trash", NONE);
    assert_eq!(state(&client, &letter), json!([null, 2]));

    let second = client.application(json!({ "coverLetterId": letter }));
    client.ok(&format!("PUT /documents/letter/{letter}/trash"), NONE);
    client.ok(&format!("DELETE /documents/letter/{letter}"), NONE);
    assert_eq!(letter_of(&client, &second), NONE);
}
