//! The routes of accounts. Those under `/api/auth` are the server's sign-in library's, and have its kind of errors.

use axum::{
    Json, Router,
    body::Bytes,
    extract::{State, rejection::BytesRejection},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use serde_json::{Value, json};

use super::{Accounts, Caller, SESSION_COOKIE, SESSION_SECONDS, Session, keys};
use crate::{
    calendar::Moment,
    sandbox::{
        Permission, Sandbox, Version,
        fault::{Fault, Outcome},
        locked,
        rest::from_body,
        store::{fill, text, utc},
    },
};

const RECENT_SIGN_IN_MS: i64 = 24 * 3_600_000;

type Body = Result<Bytes, BytesRejection>;

pub(in crate::sandbox) fn routes() -> Router<Sandbox> {
    Router::new()
        .route("/api/auth/sign-up/email", post(sign_up))
        .route("/api/auth/sign-in/email", post(sign_in))
        .route("/api/auth/get-session", get(read_session))
        .route("/api/auth/api-key/list", get(list_keys))
        .route("/api/openapi/auth/api-keys", post(create_key))
        .route("/api/openapi/auth/account", delete(delete_account))
        .route("/api/openapi/flags", get(flags))
}

/// A fault as the sign-in library puts it.
pub(in crate::sandbox) struct AuthFault(Fault);

impl From<Fault> for AuthFault {
    fn from(fault: Fault) -> Self {
        Self(fault)
    }
}

impl IntoResponse for AuthFault {
    fn into_response(self) -> Response {
        let Self(fault) = self;
        let status =
            StatusCode::from_u16(fault.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (
            status,
            Json(json!({ "message": fault.message, "code": fault.code })),
        )
            .into_response()
    }
}

/// The refusal of an Origin that is absent, `null` or another site's.
pub(in crate::sandbox) fn wrong_origin(headers: &HeaderMap) -> AuthFault {
    AuthFault(match headers.get("origin") {
        Some(origin) if origin != "null" => {
            Fault::new(403, "INVALID_ORIGIN", "This Origin is not trusted.")
        }
        _ => Fault::new(
            403,
            "MISSING_OR_NULL_ORIGIN",
            "This request needs an Origin.",
        ),
    })
}

/// A foreign Origin never gets this far. A missing one matters only with a cookie.
fn check_origin(headers: &HeaderMap) -> Result<(), AuthFault> {
    if headers.contains_key("cookie") && !headers.contains_key("origin") {
        return Err(wrong_origin(headers));
    }
    Ok(())
}

async fn sign_up(
    State(sandbox): State<Sandbox>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, AuthFault> {
    if let Err(seconds) = locked(&sandbox.limits).admit_sign_up() {
        let body = json!({ "message": "Too many sign-ups. Try again later." }).to_string();
        return Ok((
            StatusCode::TOO_MANY_REQUESTS,
            [("x-retry-after", seconds.to_string())],
            body,
        )
            .into_response());
    }
    check_origin(&headers)?;
    let input = from_body(&headers, body)?;
    let mut accounts = locked(&sandbox.accounts);
    let user = accounts.sign_up(sandbox.version, input)?;
    Ok(signed_in(&mut accounts, json!({ "user": user })))
}

async fn sign_in(
    State(sandbox): State<Sandbox>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, AuthFault> {
    check_origin(&headers)?;
    let input = from_body(&headers, body)?;
    let (Some(email), Some(password)) = (input["email"].as_str(), input["password"].as_str())
    else {
        return Err(Fault::new(
            400,
            "VALIDATION_ERROR",
            "Give an email address and a password.",
        )
        .into());
    };
    let mut accounts = locked(&sandbox.accounts);
    let account = accounts
        .find("email", &email.to_lowercase())
        .filter(|account| account.password == password);
    let Some(account) = account else {
        return Err(Fault::new(
            401,
            "INVALID_EMAIL_OR_PASSWORD",
            "The email address or the password is wrong.",
        )
        .into());
    };
    let body = json!({ "redirect": false, "user": account.user });
    Ok(signed_in(&mut accounts, body))
}

/// Starts a session for the `user` in `body`, and adds its token and its cookie.
fn signed_in(accounts: &mut Accounts, mut body: Value) -> Response {
    let (token, cookie) = accounts.start_session(text(&body["user"], "id"));
    body["token"] = json!(token);
    let cookie = format!(
        "{SESSION_COOKIE}={cookie}; Max-Age={SESSION_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    );
    ([("set-cookie", cookie)], Json(body)).into_response()
}

/// A key is ignored here, so it cannot be used to tell a spent key from a wrong one.
async fn read_session(State(sandbox): State<Sandbox>, headers: HeaderMap) -> Json<Value> {
    let accounts = locked(&sandbox.accounts);
    let Some(session) = accounts.session(&headers) else {
        return Json(Value::Null);
    };
    Json(json!({
        "session": {
            "id": session.id,
            "token": session.token,
            "userId": session.user_id,
            "createdAt": utc(session.started_at),
            "expiresAt": utc(session.expires_at()),
        },
        "user": accounts.by_id.get(&session.user_id).map(|account| &account.user),
    }))
}

async fn list_keys(
    State(sandbox): State<Sandbox>,
    headers: HeaderMap,
) -> Result<Json<Value>, AuthFault> {
    let accounts = locked(&sandbox.accounts);
    let Some(session) = accounts.session(&headers) else {
        return Err(Fault::new(401, "UNAUTHORIZED", "Unauthorized").into());
    };
    Ok(Json(
        accounts.list_keys(&session.user_id, &locked(&sandbox.limits)),
    ))
}

/// The caller's session, for what a key may not do. 6.1 also wants it to be from the last day.
fn required_session(caller: &Caller) -> Outcome<&Session> {
    let Some(session) = &caller.session else {
        return Err(Fault::new(
            403,
            "FORBIDDEN",
            "This needs the session cookie; a key cannot do it.",
        ));
    };
    let age = Moment::now().epoch_millis() - session.started_at;
    if caller.sandbox.version >= Version::V6_1 && age > RECENT_SIGN_IN_MS {
        return Err(Fault::new(403, "FORBIDDEN", "Sign in again first."));
    }
    Ok(session)
}

async fn create_key(
    State(sandbox): State<Sandbox>,
    headers: HeaderMap,
    body: Body,
) -> Outcome<Json<Value>> {
    let mut input = from_body(&headers, body)?;
    let caller = sandbox.caller_by_key_or_cookie(&headers)?;
    sandbox.check_permission(caller.access, Permission::Write)?;
    keys::conform_request(&mut input)?;
    let session = required_session(&caller)?;
    let secret = locked(&sandbox.accounts).create_key(sandbox.version, &session.user_id, &input)?;
    Ok(Json(json!({ "key": secret })))
}

async fn delete_account(State(sandbox): State<Sandbox>, headers: HeaderMap) -> Outcome<()> {
    let caller = sandbox.caller_by_key_or_cookie(&headers)?;
    sandbox.check_permission(caller.access, Permission::Delete)?;
    if sandbox.version >= Version::V6_1 {
        required_session(&caller)?;
    }
    let user_id = locked(&caller.sandbox.store).user_id().to_owned();
    if !locked(&sandbox.accounts).delete(&user_id) {
        return Err(Fault::new(
            403,
            "FORBIDDEN",
            "The stand-in's public account cannot be deleted.",
        ));
    }
    Ok(())
}

async fn flags(State(sandbox): State<Sandbox>, headers: HeaderMap) -> Json<Value> {
    let mut flags =
        json!({ "disableSignups": false, "disableEmailAuth": false, "smtpEnabled": false });
    if sandbox.version >= Version::V6_1 {
        let host = headers
            .get("host")
            .and_then(|host| host.to_str().ok())
            .unwrap_or_default();
        let added = json!({
            "allowGuestLogin": false,
            "careerSchedulingEnabled": false,
            "appUrl": format!("http://{host}"),
            "customDomains": false,
            "olacvSuggestion": false,
        });
        fill(&mut flags, added);
    }
    Json(flags)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Access;

    #[test]
    fn only_6_1_refuses_a_sign_in_from_before_the_last_day() {
        for (version, allowed) in [(Version::V6_0, true), (Version::V6_1, false)] {
            let session = Session {
                id: String::new(),
                token: String::new(),
                user_id: String::new(),
                started_at: Moment::now().epoch_millis() - 25 * 3_600_000,
            };
            let caller = Caller {
                sandbox: Sandbox::new(version),
                access: Access::FULL,
                session: Some(session),
            };
            assert_eq!(required_session(&caller).is_ok(), allowed);
        }
    }
}
