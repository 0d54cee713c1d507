//! The operations as REST, with the checks in the server's order: route, JSON, key, permission, input.

use std::collections::HashMap;

use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, RawQuery, State, rejection::BytesRejection},
    http::{HeaderMap, HeaderValue, Method, StatusCode},
    response::{IntoResponse, Response},
    routing::{MethodFilter, get, on},
};
use serde_json::{Value, json};

use super::{
    Sandbox, Version, accounts,
    fault::{Fault, Outcome},
    operations::{OPERATIONS, Operation},
    store::now,
};

const LARGEST_BODY: usize = 40 << 20;

pub(super) fn routes(version: Version) -> Router<Sandbox> {
    let mut router = accounts::routes::routes().route("/api/health", get(health));
    for operation in OPERATIONS.get(version) {
        for (method, path) in operation
            .routes
            .iter()
            .filter_map(|route| route.split_once(' '))
        {
            let filter = method
                .parse::<Method>()
                .ok()
                .and_then(|method| MethodFilter::try_from(method).ok())
                .expect("the table holds real methods");
            let handler = move |State(sandbox): State<Sandbox>,
                                Path(path): Path<HashMap<String, String>>,
                                RawQuery(query): RawQuery,
                                headers: HeaderMap,
                                body: Result<Bytes, BytesRejection>| async move {
                let mut input = if method == "GET" {
                    from_query(&query.unwrap_or_default())
                } else {
                    from_body(&headers, body)?
                };
                for (key, value) in path {
                    input[key] = json!(value);
                }
                respond(&sandbox, operation, &headers, input)
            };
            router = router.route(&format!("/api/openapi{path}"), on(filter, handler));
        }
    }
    let unknown = async || Fault::not_found();
    router
        .fallback(unknown)
        .method_not_allowed_fallback(unknown)
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
}

async fn health(State(sandbox): State<Sandbox>) -> Json<Value> {
    let part = json!({ "status": "healthy", "latencyMs": 0 });
    let mut health = json!({
        "service": "reactive-resume",
        "version": sandbox.version.reported(),
        "status": "healthy",
        "timestamp": now(),
        "database": part,
        "storage": part,
    });
    if sandbox.version >= Version::V6_1 {
        health["revision"] = Value::Null;
    }
    Json(health)
}

fn from_query(query: &str) -> Value {
    let mut input = json!({});
    for (key, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match key.split_once('[') {
            Some((name, _)) if input[name].is_array() => input[name]
                .as_array_mut()
                .into_iter()
                .for_each(|items| items.push(json!(value))),
            Some((name, _)) => input[name] = json!([value]),
            None => input[&*key] = json!(value),
        }
    }
    input
}

pub(super) fn from_body(headers: &HeaderMap, body: Result<Bytes, BytesRejection>) -> Outcome {
    let body = body.map_err(|_| Fault::new(413, "PAYLOAD_TOO_LARGE", "Payload Too Large"))?;
    let is_json = headers
        .get("content-type")
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
    match serde_json::from_slice(&body) {
        _ if body.is_empty() => Ok(json!({})),
        Ok(input @ Value::Object(_)) if is_json => Ok(input),
        _ => Err(Fault::bad_request(
            "The body must be a JSON object, sent as application/json.",
        )),
    }
}

fn respond(
    sandbox: &Sandbox,
    operation: &Operation,
    headers: &HeaderMap,
    input: Value,
) -> Outcome<Response> {
    let caller = sandbox.caller_by_key_or_cookie(headers)?;
    let asked = |key: &str| {
        input[key]
            .as_str()
            .and_then(|number| number.parse::<u64>().ok())
    };
    let (limit, offset) = (asked("limit"), asked("offset"));
    let mut output = caller.sandbox.perform(operation, caller.access, input)?;
    Ok(if output.is_null() {
        Response::default()
    } else if operation.is_bare_list() {
        let mut response = Json(output["items"].take()).into_response();
        let paged = limit.or(offset).is_some();
        let counts = [
            ("x-total-count", output["total"].as_u64()),
            ("x-limit", paged.then(|| limit.unwrap_or(20))),
            ("x-offset", paged.then(|| offset.unwrap_or(0))),
        ];
        for (name, count) in counts
            .into_iter()
            .filter_map(|(name, count)| Some((name, count?)))
        {
            response.headers_mut().insert(name, count.into());
        }
        response
    } else {
        Json(output).into_response()
    })
}

impl IntoResponse for Fault {
    fn into_response(self) -> Response {
        let mut response = (
            StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            Json(self.body()),
        )
            .into_response();
        if let Some(Ok(challenge)) = self.data["scope"].as_str().map(|scope| {
            HeaderValue::try_from(format!(
                r#"Bearer error="insufficient_scope", scope="{scope}""#
            ))
        }) {
            response.headers_mut().insert("www-authenticate", challenge);
        }
        response
    }
}
