//! Every operation of the stand-in: its routes, its input and what it runs. REST and MCP both use this table.

mod applications;
mod documents;
mod letters;
mod resumes;

use serde_json::Value;

use self::{
    applications::{application_operations, application_trash_operations},
    documents::{document_operations, version_operations},
    letters::letter_operations,
    resumes::resume_operations,
};
use super::{
    Permission, Version, export,
    fault::Outcome,
    server_version::PerVersion,
    shape::{ID, Key, Shape, UNBOUNDED, optional, required, trimmed, whole},
    store::Store,
};

pub(super) struct Operation {
    /// Its path in the server's router, which MCP names and errors are made from.
    pub name: &'static str,
    /// Such as `GET /resumes/{id}`.
    pub routes: &'static [&'static str],
    pub permission: Permission,
    pub input: Shape,
    pub run: fn(&mut Store, Value) -> Outcome,
}

impl Operation {
    /// For an operation that needs more than its method suggests.
    fn needing(self, permission: Permission) -> Self {
        Self { permission, ..self }
    }

    pub fn keys(&self) -> &[Key] {
        if let Shape::Object(keys) = &self.input {
            keys
        } else {
            &[]
        }
    }

    /// Whether `run` gives `{items, total}`.
    pub fn is_list(&self) -> bool {
        self.keys().iter().any(|key| key.name == "offset")
    }

    /// Whether the caller gets only the items of that.
    pub fn is_bare_list(&self) -> bool {
        self.is_list() && !matches!(self.name, "coverLetters.list" | "applications.listTrash")
    }
}

pub(super) static OPERATIONS: PerVersion<Vec<Operation>> = PerVersion::new(|version| {
    [
        resume_operations(version),
        letter_operations(version),
        version_operations(),
        document_operations(version),
        application_operations(version),
        application_trash_operations(version),
        vec![operation(
            "auth.exportData",
            &["GET /auth/account/export"],
            [],
            export::account,
        )],
    ]
    .into_iter()
    .flatten()
    .collect()
});

/// The method of the first route decides the permission.
fn operation<const N: usize>(
    name: &'static str,
    routes: &'static [&'static str],
    keys: [&[Key]; N],
    run: fn(&mut Store, Value) -> Outcome,
) -> Operation {
    let permission = match routes[0].split(' ').next() {
        Some("GET") => Permission::Read,
        Some("DELETE") => Permission::Delete,
        _ => Permission::Write,
    };
    Operation {
        name,
        routes,
        permission,
        input: Shape::Object(keys.concat()),
        run,
    }
}

const FLAG: Shape = Shape::Flag;
const NAME: Shape = trimmed(1, UNBOUNDED);

fn id(name: &'static str, about: &'static str) -> [Key; 1] {
    [required(name, ID).about(about)]
}

fn paging() -> [Key; 2] {
    [
        optional("limit", whole(1.0, 100.0)).about("How many records to return."),
        optional("offset", whole(0.0, f64::MAX)).about("How many records to skip."),
    ]
}

/// `keys`, if the version has them.
fn since_6_1<const N: usize>(version: Version, keys: [Key; N]) -> Vec<Key> {
    match version {
        Version::V6_0 => Vec::new(),
        Version::V6_1 => keys.into(),
    }
}

fn all_optional(keys: &[Key]) -> Vec<Key> {
    keys.iter()
        .map(|key| Key {
            required: false,
            ..key.clone()
        })
        .collect()
}
