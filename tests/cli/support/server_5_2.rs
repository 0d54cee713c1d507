//! As much of Reactive Resume 5.2's REST API as seeding uses. Its applications are kept here, by 5.2's
//! rules, and all else is passed to a sandbox. The `real_server` tests hold the same paths to the real one.

use std::sync::Mutex;

use resume_eval::{
    calendar::Moment,
    sandbox::{Sandbox, Version},
};
use serde_json::{Value, json};

use super::{Reply, Request, Server};

const STAGES: [&str; 6] = [
    "saved",
    "applied",
    "screening",
    "interview",
    "offer",
    "rejected",
];

impl Server {
    pub fn of_5_2() -> Self {
        Self::tampering_with_5_2(|request, pass| pass(request))
    }

    pub fn tampering_with_5_2(
        script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let applications = Mutex::new(Vec::new());
        Self::in_front_of(Sandbox::new(Version::V6_0), move |request, pass| {
            script(request, &|request| {
                let path = request.path.split('?').next().unwrap();
                let segments: Vec<_> = path
                    .trim_start_matches("/api/openapi")
                    .split('/')
                    .skip(1)
                    .collect();
                match segments[..] {
                    ["api", "health"] => Reply::new(
                        200,
                        json!({ "service": "reactive-resume", "status": "healthy" }),
                    ),
                    ["documents", ..] => Reply::new(404, "NOT_FOUND"),
                    ["applications", ref rest @ ..] => {
                        match respond(&mut applications.lock().unwrap(), request, rest) {
                            Some(body) => Reply::new(200, body),
                            None => Reply::new(400, json!({ "code": "BAD_REQUEST" })),
                        }
                    }
                    _ => pass(request),
                }
            })
        })
    }
}

/// `None` for a request that 5.2 refuses.
fn respond(applications: &mut Vec<Value>, request: &Request, path: &[&str]) -> Option<Value> {
    let body = &request.body;
    match (request.method.as_str(), path) {
        ("GET", []) => {
            let shows_archived = request.path.contains("includeArchived=true");
            let listed = applications
                .iter()
                .filter(|row| shows_archived || row["archived"] == false);
            Some(listed.cloned().collect())
        }
        ("POST", []) => Some(applications.push_mut(created(body)?)["id"].clone()),
        ("POST", ["import"]) => {
            let items = body["items"]
                .as_array()
                .filter(|items| items.len() <= 500)?;
            applications.extend(items.iter().map(created).collect::<Option<Vec<_>>>()?);
            Some(json!({ "imported": items.len() }))
        }
        ("POST", ["bulk-update"]) => {
            let ids = body["ids"].as_array().filter(|ids| ids.len() <= 200)?;
            for application in applications
                .iter_mut()
                .filter(|row| ids.contains(&row["id"]))
            {
                update(application, body)?;
            }
            Some(json!({ "updated": ids.len() }))
        }
        (_, [id, rest @ ..]) => {
            let application = applications.iter_mut().find(|row| row["id"] == *id)?;
            match rest {
                [] => update(application, body)?,
                ["notes"] => add_entry(
                    application,
                    json!({ "type": "note", "text": body["text"] }),
                    &body["date"],
                ),
                ["timeline", entry] => date_entry(application, entry, body["date"].as_str()?)?,
                _ => return None,
            }
            Some(application.clone())
        }
        _ => None,
    }
}

fn created(body: &Value) -> Option<Value> {
    STAGES.contains(&body["status"].as_str()?).then_some(())?;
    let mut application = body.clone();
    let keys = application.as_object_mut()?;
    for unknown in [
        "stageEnteredAt",
        "closedReason",
        "coverLetterId",
        "requirements",
    ] {
        keys.remove(unknown);
    }
    application["id"] = json!(uuid::Uuid::now_v7().to_string());
    application["archived"] = json!(false);
    application["activity"] = json!([]);
    let entry = json!({ "type": "stage", "stage": body["status"] });
    add_entry(&mut application, entry, &body["stageEnteredAt"]);
    Some(application)
}

/// It ignores a date.
fn update(application: &mut Value, body: &Value) -> Option<()> {
    if body["archived"].is_boolean() {
        application["archived"] = body["archived"].clone();
    }
    if let Some(stage) = body["status"]
        .as_str()
        .filter(|stage| application["status"] != *stage)
    {
        STAGES.contains(&stage).then_some(())?;
        application["status"] = json!(stage);
        add_entry(
            application,
            json!({ "type": "stage", "stage": stage }),
            &Value::Null,
        );
    }
    Some(())
}

/// A dated entry is filed at noon. Here the clock always says morning, when that is a trap.
fn add_entry(application: &mut Value, mut entry: Value, date: &Value) {
    let activity = application["activity"].as_array_mut().unwrap();
    entry["id"] = json!(uuid::Uuid::now_v7().to_string());
    entry["at"] = json!(match date.as_str() {
        Some(date) => format!("{date}T12:00:00.000Z"),
        None => format!("{}T09:{:02}:00.000Z", Moment::now().day(), activity.len()),
    });
    activity.push(entry);
}

/// It keeps the time of day, and lets no stage be later than the current one.
fn date_entry(application: &mut Value, id: &str, date: &str) -> Option<()> {
    let mut activity = application["activity"].as_array()?.clone();
    let entry = activity.iter_mut().find(|entry| entry["id"] == id)?;
    entry["at"] = json!(format!("{date}{}", &entry["at"].as_str()?[10..]));
    let stages = activity.iter().filter(|entry| entry["type"] == "stage");
    let days: Vec<_> = stages
        .map(|entry| &entry["at"].as_str().unwrap()[..10])
        .collect();
    (days.iter().max() == days.last()).then_some(())?;
    application["activity"] = activity.into();
    Some(())
}
