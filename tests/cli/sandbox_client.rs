//! What the sandbox's own tests share: a sandbox of a named version, and raw calls to it.

use std::sync::Arc;

use resume_eval::sandbox::{Listening, Sandbox, Version};
use serde_json::{Value, json};

use crate::support::{Reply, Request, Server, Workspace, rpc, runtime};

pub const NONE: Value = Value::Null;
pub const BOTH: [Version; 2] = [Version::V6_0, Version::V6_1];

pub fn in_front_of(sandbox: Sandbox) -> Server {
    Server::in_front_of(sandbox, |request, pass| pass(request))
}

pub fn empty_6_0() -> Server {
    in_front_of(Sandbox::new(Version::V6_0))
}

pub fn seeded_6_0() -> Server {
    let server = empty_6_0();
    Workspace::new()
        .against(&server)
        .run("seed --seed")
        .exits(0);
    server
}

/// What a version is expected to do.
pub fn by<T>(version: Version, in_6_0: T, in_6_1: T) -> T {
    match version {
        Version::V6_0 => in_6_0,
        Version::V6_1 => in_6_1,
    }
}

/// A running sandbox, and the headers that each call carries.
pub struct Client {
    pub sandbox: Sandbox,
    listening: Arc<Listening>,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    /// With the public writing key.
    pub fn new(version: Version) -> Self {
        let sandbox = Sandbox::new(version);
        let listening = Arc::new(runtime().block_on(sandbox.listen(0)).unwrap());
        Self {
            sandbox,
            listening,
            headers: vec![("x-api-key", "sandbox-write".into())],
        }
    }

    /// The same sandbox, called with only these headers.
    pub fn with(&self, headers: &[(&'static str, &str)]) -> Self {
        Self {
            sandbox: self.sandbox.clone(),
            listening: self.listening.clone(),
            headers: headers
                .iter()
                .map(|&(name, value)| (name, value.to_owned()))
                .collect(),
        }
    }

    pub fn with_key(&self, key: &str) -> Self {
        self.with(&[("x-api-key", key)])
    }

    pub fn origin(&self) -> &str {
        &self.listening.origin
    }

    /// `route` is such as `GET /resumes`. A path that does not start with `/api` is below `/api/openapi`.
    pub fn send(&self, route: &str, body: Value) -> Reply {
        let (method, path) = route.split_once(' ').unwrap();
        let base = if path.starts_with("/api/") {
            ""
        } else {
            "/api/openapi"
        };
        let headers = self
            .headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        Request {
            method: method.into(),
            path: format!("{base}{path}"),
            headers,
            body,
        }
        .send(self.origin())
    }

    #[track_caller]
    pub fn ok(&self, route: &str, body: Value) -> Value {
        let reply = self.send(route, body);
        assert_eq!(reply.status, 200, "{route}: {reply:?}");
        serde_json::from_str(&reply.body).unwrap_or_default()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), NONE)
    }

    /// `200`, or a refusal's status and code.
    #[track_caller]
    pub fn outcome(&self, route: &str, body: Value) -> String {
        let reply = self.send(route, body);
        match reply.status {
            200 => "200".into(),
            status => format!("{status} {}", reply.json()["code"].as_str().unwrap()),
        }
    }

    /// As `outcome`, and checks that a refusal leaves every record and version as it was.
    #[track_caller]
    pub fn attempt(&self, route: &str, body: Value) -> String {
        let before = self.everything();
        let outcome = self.outcome(route, body);
        if outcome != "200" {
            assert_eq!(self.everything(), before, "{route} was refused");
        }
        outcome
    }

    fn everything(&self) -> Vec<String> {
        let mut paths = [
            "/applications",
            "/applications/trash",
            "/cover-letters",
            "/resumes",
        ]
        .map(String::from)
        .to_vec();
        for document in self.get("/documents").as_array().unwrap() {
            let list = if document["type"] == "resume" {
                "resumes"
            } else {
                "cover-letters"
            };
            paths.push(format!("/{list}/{}/versions", string(&document["id"])));
        }
        paths
            .iter()
            .map(|path| self.send(&format!("GET {path}"), NONE).body)
            .collect()
    }

    pub fn rpc(&self, method: &str, params: Value) -> Reply {
        let headers: Vec<_> = self
            .headers
            .iter()
            .map(|(name, value)| (*name, value.as_str()))
            .collect();
        rpc(self.origin(), &headers, method, params)
    }

    pub fn initialize(&self) -> Value {
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
        self.rpc("initialize", hello).json()["result"].take()
    }

    pub fn tools(&self) -> Vec<Value> {
        self.rpc("tools/list", json!({})).json()["result"]["tools"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        self.rpc(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
        .json()["result"]
            .take()
    }

    /// The id of a new application with these fields.
    #[track_caller]
    pub fn application(&self, fields: Value) -> String {
        string(&self.ok("POST /applications", job(fields)))
    }

    #[track_caller]
    pub fn change(&self, application: &str, fields: Value) -> Value {
        self.ok(&format!("PATCH /applications/{application}"), fields)
    }

    pub fn resume(&self) -> String {
        string(&self.ok("POST /resumes", json!({ "name": "R", "tags": [] })))
    }

    pub fn letter(&self) -> String {
        string(&self.ok("POST /cover-letters", json!({ "name": "L" }))["id"])
    }
}

/// The fields, with those that a new application must have.
pub fn job(mut fields: Value) -> Value {
    fields["company"] = json!("A");
    fields["role"] = json!("B");
    fields
}

#[track_caller]
pub fn string(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// One key of each item.
pub fn column(items: &Value, key: &str) -> Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

/// Those of the space-separated `keys` that the record has.
pub fn pick(record: &Value, keys: &str) -> Value {
    keys.split(' ')
        .filter_map(|key| Some((key, record.get(key)?.clone())))
        .collect()
}
