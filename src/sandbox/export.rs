//! A whole account as one document. Trash is included, and only applications are marked as being there.

use serde_json::{Value, json};

use super::{
    Version,
    applications::{stages, view},
    fault::Outcome,
    letters, resumes,
    store::{Document, Kind, Store, Table, fill, now},
    versions,
};

/// The colours of the default lanes, in the order of the stages.
const LANE_COLOURS: [&str; 6] = [
    "#8D8C80", "#578BC7", "#319FA8", "#BB9135", "#449D70", "#C36B5C",
];

const CAREER_LISTS: &str = "aiRequests writingReviews reviewedAnswers facts stories artifacts schedules notifications \
    threads messages attachments opportunities jobs transcripts workspaces";

pub(super) fn account(store: &mut Store, _: Value) -> Outcome {
    let applications = store
        .applications
        .newest_first()
        .chain(store.trashed_applications.newest_first());
    let mut export = json!({ "exportedAt": now(), "user": store.user });
    export["resumes"] = store
        .resumes
        .newest_first()
        .map(|document| resume(store.version, document))
        .collect();
    export["coverLetters"] = store
        .letters
        .newest_first()
        .map(|letter| letters::show(store, letter))
        .collect();
    export["applications"] = applications
        .map(|application| view::with_defaults(store, application))
        .collect();
    if store.version >= Version::V6_1 {
        export["documentVersions"]["resumes"] = all_versions(Kind::Resume, &store.resumes);
        export["documentVersions"]["letters"] = all_versions(Kind::Letter, &store.letters);
        let others = json!({
            "applicationPipeline": pipeline(store),
            "applicationProfile": null,
            "career": empty_career(),
            "feedback": { "links": [], "comments": [], "events": [] },
            "aiContentReports": [],
        });
        fill(&mut export, others);
    }
    Ok(export)
}

fn resume(version: Version, document: &Document) -> Value {
    let mut shown = resumes::show(version, document);
    if let Some(keys) = shown.as_object_mut() {
        keys.retain(|key, _| key != "hasPassword" && key != "aiUsage");
    }
    shown
}

fn all_versions(kind: Kind, documents: &Table<Document>) -> Value {
    let (link, _) = kind.link_keys();
    let mut rows = Vec::new();
    for document in documents.newest_first() {
        for version in &document.versions {
            let mut row = versions::show(kind, version);
            row[link] = document.row["id"].clone();
            row["sessionId"] = json!(version.session);
            if kind == Kind::Resume {
                row["aiOperationIds"] = json!([]);
            }
            rows.push(row);
        }
    }
    Value::Array(rows)
}

fn pipeline(store: &Store) -> Value {
    let mut lanes = Vec::new();
    for (position, stage) in stages::STAGES.iter().enumerate() {
        lanes.push(json!({
            "id": stages::lane_id(store, stage),
            "category": stage,
            "label": null,
            "color": LANE_COLOURS[position],
            "position": position,
            "systemKey": stage,
            "closedReason": null,
            "retiredAt": null,
        }));
    }
    json!({ "revision": 0, "lanes": lanes })
}

fn empty_career() -> Value {
    let mut career = json!({
        "profile": {
            "targetRoles": [],
            "locations": [],
            "priorities": "",
            "minBase": { "amount": null, "currency": "USD", "period": "year" },
            "maxOfficeDays": null,
            "noticeWeeks": null,
            "memoryMode": "ask",
        },
    });
    for list in CAREER_LISTS.split(' ') {
        career[list] = json!([]);
    }
    career
}
