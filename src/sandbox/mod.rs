//! An in-memory stand-in for Reactive Resume 6, written from its contract.
//!
//! It shares no request or response type with the client, so that a wrong field name cannot pass on both sides.

mod accounts;
mod applications;
mod catalog;
mod documents;
mod export;
mod fault;
mod letters;
mod limits;
mod mcp;
mod operations;
pub(crate) mod resources;
mod rest;
mod resume_data;
mod resumes;
mod server_version;
mod shape;
mod store;
mod tools;
mod versions;

use std::{
    io,
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use self::{
    accounts::Accounts,
    fault::{Fault, Outcome},
    limits::Limits,
    operations::Operation,
    shape::Coerce,
    store::Store,
};
pub use self::{limits::Conditions, server_version::Version};

/// The public key that may read, write and delete.
pub const WRITE_KEY: &str = "sandbox-write";
/// The public key that may only read.
pub const READ_KEY: &str = "sandbox-read";

/// A handle on one stand-in, which starts with the account of the two public keys. Clones share it.
#[derive(Clone)]
pub struct Sandbox {
    version: Version,
    /// The account that this handle acts on: the public one, except in a [`accounts::Caller`].
    store: Arc<Mutex<Store>>,
    accounts: Arc<Mutex<Accounts>>,
    limits: Arc<Mutex<Limits>>,
    /// Listed in place of our own tools.
    catalog: Option<Arc<[rmcp::model::Tool]>>,
}

/// A sandbox on a loopback port. Dropping it stops it.
pub struct Listening {
    /// Such as `http://127.0.0.1:3000`.
    pub origin: String,
    _server: AbortOnDropHandle<io::Result<()>>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Permission {
    Read,
    Write,
    Delete,
}

/// What a key may do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access(pub &'static [Permission]);

impl Access {
    pub const FULL: Self = Self(&[Permission::Read, Permission::Write, Permission::Delete]);
    pub const READ: Self = Self(&[Permission::Read]);

    fn can_write(self) -> bool {
        self.0.contains(&Permission::Write)
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new(Version::default())
    }
}

impl Sandbox {
    /// An empty stand-in for this version.
    pub fn new(version: Version) -> Self {
        Self {
            version,
            store: Arc::new(Mutex::new(Store::new(
                version,
                accounts::public_user(version),
            ))),
            accounts: Arc::default(),
            limits: Arc::default(),
            catalog: None,
        }
    }

    /// The version that it stands in for.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The same account, listing these tools in place of its own.
    pub(crate) fn with_catalog(self, tools: Option<Vec<rmcp::model::Tool>>) -> Self {
        Self {
            catalog: tools.map(Into::into),
            ..self
        }
    }

    /// A copy of the public account that goes its own way.
    pub(crate) fn fork(&self) -> Self {
        Self {
            version: self.version,
            store: Arc::new(Mutex::new(locked(&self.store).clone())),
            accounts: Arc::default(),
            limits: Arc::default(),
            catalog: self.catalog.clone(),
        }
    }

    /// Sets latency and limits, and forgets what has been counted against them.
    pub fn set_conditions(&self, conditions: Conditions) {
        *locked(&self.limits) = Limits::new(conditions);
    }

    /// Serves on 127.0.0.1; port 0 picks a free one.
    pub async fn listen(&self, port: u16) -> io::Result<Listening> {
        self.serve(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?)
    }

    pub(crate) fn serve(&self, listener: TcpListener) -> io::Result<Listening> {
        let origin = format!("http://{}", listener.local_addr()?);
        let app = rest::routes(self.version)
            .merge(mcp::routes(self))
            .layer(middleware::from_fn_with_state(self.clone(), gate))
            .with_state(self.clone());
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(Listening {
            origin,
            _server: AbortOnDropHandle::new(tokio::spawn(axum::serve(listener, app).into_future())),
        })
    }

    /// The message of a 401.
    fn unauthorized_message(&self) -> &'static str {
        match self.version {
            Version::V6_0 => "Unauthorized",
            Version::V6_1 => "Send a valid API key in the header x-api-key.",
        }
    }

    fn check_permission(&self, access: Access, permission: Permission) -> Outcome<()> {
        if access.0.contains(&permission) {
            return Ok(());
        }
        let scope = format!("api:{permission}");
        let message = if self.version >= Version::V6_1 && !access.can_write() {
            "This key is read-only.".to_owned()
        } else {
            format!("This key lacks the permission {scope}.")
        };
        Err(Fault::new(403, "FORBIDDEN", message).with(json!({ "scope": scope })))
    }

    fn perform(&self, operation: &Operation, access: Access, mut input: Value) -> Outcome {
        let permission = operation.permission;
        self.check_permission(access, permission)?;
        Fault::unless_valid(operation.input.conform(&mut input, Coerce::Yes))?;
        let mut store = locked(&self.store);
        if permission != Permission::Read {
            locked(&self.limits).admit_write(store.user_id(), &input)?;
            if holds_nul(&input) {
                // PostgreSQL cannot store it.
                return Err(Fault::new(
                    500,
                    "INTERNAL_SERVER_ERROR",
                    "Internal server error",
                ));
            }
        }
        (operation.run)(&mut store, input)
    }
}

fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(entries) => entries.values().any(holds_nul),
        _ => false,
    }
}

/// The keys are public, so a web page must not reach the sandbox through the user's browser.
async fn gate(State(sandbox): State<Sandbox>, request: Request, next: Next) -> Response {
    if is_foreign(request.headers()) {
        if request.uri().path().starts_with("/api/auth/") {
            return accounts::routes::wrong_origin(request.headers()).into_response();
        }
        return Fault::new(
            403,
            "FORBIDDEN",
            "The stand-in answers only to its own Host and Origin.",
        )
        .into_response();
    }
    let latency = locked(&sandbox.limits).conditions.latency;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let mut response = next.run(request).await;
    response
        .headers_mut()
        .insert("cache-control", HeaderValue::from_static("no-store"));
    response
}

fn is_foreign(headers: &HeaderMap) -> bool {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let own = format!("http://{}", header("host").unwrap_or_default());
    !own.parse().is_ok_and(|url| crate::http::is_loopback(&url))
        || header("origin").is_some_and(|origin| origin != own)
}
