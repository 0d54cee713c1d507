//! The server's errors: a status, a code to branch on, and a message.

use serde_json::{Value, json};

use super::shape::Issue;

#[derive(Debug)]
pub(super) struct Fault {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    pub data: Value,
}

pub(super) type Outcome<T = Value> = Result<T, Fault>;

impl Fault {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self {
            status,
            code,
            message: message.into(),
            data: Value::Null,
        }
    }

    pub fn with(self, data: Value) -> Self {
        Self { data, ..self }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(400, "BAD_REQUEST", message)
    }

    pub fn not_found() -> Self {
        Self::new(404, "NOT_FOUND", "Not Found")
    }

    pub fn unless_valid(issues: Vec<Issue>) -> Outcome<()> {
        if issues.is_empty() {
            return Ok(());
        }
        let issues: Vec<_> = issues
            .into_iter()
            .take(50)
            .map(
                |issue| json!({ "code": issue.code, "path": issue.path, "message": issue.message }),
            )
            .collect();
        Err(Self::bad_request("Input validation failed").with(json!({ "issues": issues })))
    }

    pub fn body(&self) -> Value {
        let generic = [
            "BAD_REQUEST",
            "UNAUTHORIZED",
            "FORBIDDEN",
            "NOT_FOUND",
            "TOO_MANY_REQUESTS",
            "INTERNAL_SERVER_ERROR",
        ];
        let mut body = json!({ "defined": !generic.contains(&self.code), "code": self.code, "status": self.status, "message": self.message });
        if !self.data.is_null() {
            body["data"] = self.data.clone();
        }
        body
    }
}
