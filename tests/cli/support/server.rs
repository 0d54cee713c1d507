//! A loopback server whose replies a test scripts, usually by tampering with a sandbox's.

use std::sync::{Arc, LazyLock, Mutex};

use axum::{
    body::Bytes,
    http::{HeaderMap, Method, Uri},
    response::Response,
};
use resume_eval::sandbox::{Conditions, Sandbox, Version};
use serde_json::Value;
use tokio::runtime::Runtime;
use tokio_util::task::AbortOnDropHandle;

pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    &RUNTIME
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn is(&self, method: &str, path_end: &str) -> bool {
        self.method == method && self.path.split('?').next().unwrap().ends_with(path_end)
    }

    /// The probe of the key's permission has an empty body, and creates nothing.
    pub fn is_write(&self) -> bool {
        self.method != "GET" && self.path.starts_with("/api/") && self.body != serde_json::json!({})
    }

    /// The tool that it calls, if it is a tool call.
    pub fn tool(&self) -> &str {
        self.body["params"]["name"].as_str().unwrap_or_default()
    }

    pub fn send(&self, origin: &str) -> Reply {
        static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
            reqwest::Client::builder()
                .no_proxy()
                .tls_certs_only([])
                .pool_max_idle_per_host(0)
                .build()
                .unwrap()
        });
        let mut request = CLIENT
            .request(
                self.method.parse().unwrap(),
                format!("{origin}{}", self.path),
            )
            .headers(self.headers.clone());
        if !self.body.is_null() {
            request = request.json(&self.body);
        }
        runtime().block_on(async {
            let response = request.send().await.unwrap();
            let (status, mut headers) = (response.status().as_u16(), response.headers().clone());
            headers.remove("content-length");
            headers.remove("transfer-encoding");
            Reply {
                status,
                headers,
                body: response.text().await.unwrap(),
            }
        })
    }
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self {
            status,
            headers: HeaderMap::new(),
            body: body.to_string(),
        }
        .header("content-type", "application/json")
    }

    /// The connection breaks before the reply is whole.
    pub fn lost() -> Self {
        Self::new(0, "")
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.insert(name, value.parse().unwrap());
        self
    }

    pub fn edited(self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut body = self.json();
        edit(&mut body);
        Self {
            body: body.to_string(),
            ..self
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

/// One REST call with the sandbox's writing key.
pub fn api(origin: &str, method: &str, path: &str, body: Value) -> Reply {
    let headers = HeaderMap::from_iter([(
        "x-api-key".parse().unwrap(),
        "sandbox-write".parse().unwrap(),
    )]);
    Request {
        method: method.into(),
        path: format!("/api/openapi{path}"),
        headers,
        body,
    }
    .send(origin)
}

/// One JSON-RPC request to `/mcp`, with no SDK in between.
pub fn rpc(origin: &str, headers: &[(&str, &str)], method: &str, params: Value) -> Reply {
    let headers = [("accept", "application/json, text/event-stream")]
        .iter()
        .chain(headers)
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    Request {
        method: "POST".into(),
        path: "/mcp".into(),
        headers,
        body: serde_json::json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }),
    }
    .send(origin)
}

pub struct Server {
    pub origin: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _task: AbortOnDropHandle<std::io::Result<()>>,
}

impl Server {
    pub fn scripted(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let (script, requests) = (Arc::new(script), Arc::<Mutex<Vec<Request>>>::default());
        let seen = requests.clone();
        let handler = move |method: Method, uri: Uri, mut headers: HeaderMap, body: Bytes| async move {
            headers.remove("content-length");
            let request = Request {
                method: method.to_string(),
                path: uri.to_string(),
                headers,
                body: serde_json::from_slice(&body).unwrap_or_default(),
            };
            seen.lock().unwrap().push(request.clone());
            let reply = tokio::task::spawn_blocking(move || script(&request))
                .await
                .unwrap();
            if reply.status == 0 {
                return Response::new(axum::body::Body::from_stream(futures::stream::iter([
                    Err::<Bytes, _>(std::io::Error::other("cut")),
                ])));
            }
            let mut response = Response::builder()
                .status(reply.status)
                .body(reply.body.into())
                .unwrap();
            *response.headers_mut() = reply.headers;
            response
        };
        let listener = runtime()
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let app = axum::Router::new()
            .fallback(handler)
            .layer(axum::extract::DefaultBodyLimit::disable());
        Self {
            origin,
            requests,
            _task: AbortOnDropHandle::new(
                runtime().spawn(axum::serve(listener, app).into_future()),
            ),
        }
    }

    /// An empty sandbox behind `script`, which is given the means to pass a request on.
    pub fn tampering(
        script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::in_front_of(Sandbox::default(), script)
    }

    pub fn in_front_of(
        sandbox: Sandbox,
        script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let sandbox = runtime().block_on(sandbox.listen(0)).unwrap();
        Self::scripted(move |request| {
            let sandbox = &sandbox;
            script(request, &|request| request.send(&sandbox.origin))
        })
    }

    /// A sandbox that holds the workspace's suite; `script` sees only what comes afterwards.
    pub fn seeded_with(
        workspace: &super::Workspace,
        script: impl Fn(&Request, &dyn Fn(&Request) -> Reply) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let sandbox = Sandbox::default();
        let direct = runtime().block_on(sandbox.listen(0)).unwrap();
        let mut seed = workspace.command("seed --seed");
        super::Ran::from(
            seed.env("MCP_EVALUATION_APP_URL", &direct.origin)
                .env("MCP_EVALUATION_API_KEY", "sandbox-write")
                .output()
                .unwrap(),
        )
        .exits(0);
        Self::in_front_of(sandbox, script)
    }

    /// A sandbox that holds the built-in suite.
    pub fn seeded() -> Self {
        Self::seeded_with(&super::Workspace::new(), |request, pass| pass(request))
    }

    /// A tool's whole result, with the writing key.
    pub fn tool(&self, name: &str, arguments: Value) -> Value {
        rpc(
            &self.origin,
            &[("x-api-key", "sandbox-write")],
            "tools/call",
            serde_json::json!({ "name": name, "arguments": arguments }),
        )
        .json()["result"]
            .take()
    }

    pub fn sandbox() -> Self {
        Self::limited(Conditions::default())
    }

    /// An empty sandbox of that version.
    pub fn of(version: Version) -> Self {
        Self::in_front_of(Sandbox::new(version), |request, pass| pass(request))
    }

    pub fn limited(conditions: Conditions) -> Self {
        let sandbox = Sandbox::default();
        sandbox.set_conditions(conditions);
        Self::in_front_of(sandbox, |request, pass| pass(request))
    }

    /// Its reply to a request that came to another server.
    pub fn answer(&self, request: &Request) -> Reply {
        request.send(&self.origin)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Fails if no request came, too: then the rule would hold whatever it said.
    #[track_caller]
    pub fn assert_every_request(&self, rule: impl Fn(&Request) -> bool) {
        let requests = self.requests();
        assert!(!requests.is_empty(), "no request came");
        for request in requests {
            assert!(rule(&request), "{request:?}");
        }
    }

    pub fn writes(&self) -> usize {
        self.requests()
            .iter()
            .filter(|request| request.is_write())
            .count()
    }

    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        let reply = api(&self.origin, method, path, body);
        assert_eq!(reply.status, 200, "{reply:?}");
        serde_json::from_str(&reply.body).unwrap_or_default()
    }

    /// The id of the record in a list whose name or company starts with `name`.
    pub fn id_of(&self, list: &str, name: &str) -> String {
        let rows = self.api("GET", list, Value::Null);
        let rows = rows.get("items").unwrap_or(&rows).as_array().unwrap();
        let named = |row: &&Value| {
            row.get("company")
                .unwrap_or(&row["name"])
                .as_str()
                .is_some_and(|it| it.starts_with(name))
        };
        rows.iter().find(named).unwrap()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }
}

impl Server {
    /// Any MCP server, by raw JSON-RPC. It lists one tool to a page, and `call` gives a call's `result` or `error`.
    pub fn mcp(tools: Value, call: impl Fn(&Request) -> Value + Send + Sync + 'static) -> Self {
        use serde_json::json;
        Self::scripted(move |request| {
            let mut reply = match request.body["method"].as_str() {
                _ if request.method != "POST" => return Reply::new(405, ""),
                _ if request.body["id"].is_null() => return Reply::new(202, ""),
                Some("initialize") => {
                    json!({ "result": { "protocolVersion": "2024-11-05", "capabilities": { "tools": {} }, "serverInfo": { "name": "old", "version": "1" } } })
                }
                Some("tools/list") => {
                    let page: usize = request.body["params"]["cursor"]
                        .as_str()
                        .map_or(0, |cursor| cursor.parse().unwrap());
                    json!({ "result": { "tools": [tools[page]], "nextCursor": tools.get(page + 1).map(|_| (page + 1).to_string()) } })
                }
                _ => call(request),
            };
            (reply["jsonrpc"], reply["id"]) = (json!("2.0"), request.body["id"].clone());
            Reply::new(200, reply)
        })
    }

    /// A server whose one read-only tool, `lookup`, always says `42`.
    pub fn lookup() -> Self {
        let tool = serde_json::json!([{ "name": "lookup", "inputSchema": { "type": "object" }, "annotations": { "readOnlyHint": true } }]);
        Self::mcp(
            tool,
            |_| serde_json::json!({ "result": { "content": [{ "type": "text", "text": "42" }] } }),
        )
    }

    pub fn calls(&self) -> Vec<String> {
        self.requests()
            .iter()
            .map(|request| request.tool().to_owned())
            .filter(|tool| !tool.is_empty())
            .collect()
    }
}
