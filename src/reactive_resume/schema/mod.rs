//! What Reactive Resume stores, as a [`Schema`]: each field's name here, its place in the server's
//! JSON, its default and its limits. The fixture format, the editors' schemas, what is sent, what
//! questions can read and what the diff compares all follow from these tables.

mod application;
mod design;
mod ignored;
mod letter;
mod resume;
mod words;

use std::sync::{Arc, LazyLock};

pub(crate) use self::{design::DEFAULT_TEMPLATE, ignored::is_listed, resume::SECTIONS};
pub use self::{
    ignored::{IGNORED, Ignored, Scope},
    words::{ClosedReason, InterviewKind, Stage},
};
use crate::record::{
    Access, Collection, Field, Kind, Label, Limit, Origin, Record, Records, Role, Schema, Type,
    Value,
};

/// The collection of job applications.
pub const APPLICATIONS: &str = "applications";
/// The collection of resumes.
pub const RESUMES: &str = "resumes";
/// The collection of cover letters.
pub const LETTERS: &str = "letters";
/// One record that counts what lies in Trash.
pub(crate) const TRASH: &str = "trash";

/// The kinds that code builds records of.
pub(crate) static KINDS: LazyLock<Kinds> = LazyLock::new(|| {
    let resume = resume::kinds();
    let letter = letter::kinds();
    Kinds {
        application: application::kind(&resume, &letter),
        trash: Arc::new(kind(
            "account",
            vec![text("name"), number("documents"), number("applications")],
        )),
        resume,
        letter,
    }
});

static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    let collections = vec![
        Collection {
            short_row_bytes: Some(400),
            ..collection(RESUMES, &KINDS.resume.current, "list_resumes", &["tags"])
        },
        collection(LETTERS, &KINDS.letter.current, "list_cover_letters", &[]),
        collection(
            APPLICATIONS,
            &KINDS.application,
            "list_applications",
            &["tags", "stage"],
        ),
        Collection {
            list_tool: None,
            ..collection(TRASH, &KINDS.trash, "", &[])
        },
    ];
    Arc::new(Schema { collections })
});

/// Reactive Resume's schema, for versions 5.2 and 6.
pub fn schema() -> &'static Arc<Schema> {
    &SCHEMA
}

/// How much lies in Trash.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Trash {
    pub documents: usize,
    /// Before 6.1, a deleted application is gone at once.
    pub applications: usize,
}

/// An account that holds nothing yet, but for what is in Trash.
pub(crate) fn account_with_trash(origin: Origin, trash: Trash) -> Records {
    let trash = Record::new(&KINDS.trash)
        .with("name", "Trash")
        .with("documents", trash.documents)
        .with("applications", trash.applications);
    Records::new(schema(), origin).with(TRASH, vec![trash])
}

pub(crate) struct Kinds {
    pub resume: DocumentKinds,
    pub letter: DocumentKinds,
    pub application: Arc<Kind>,
    pub trash: Arc<Kind>,
}

/// The forms that a resume or a letter takes. Each has all the fields of `content`.
pub(crate) struct DocumentKinds {
    /// What one revision of a fixture says.
    pub content: Arc<Kind>,
    pub current: Arc<Kind>,
    pub version: Arc<Kind>,
    /// The copy that an application keeps of what it sent.
    pub sent: Arc<Kind>,
}

/// The kind of the records in one of a kind's fields. Panics if it holds none.
pub(crate) fn inner_kind<'a>(kind: &'a Kind, field: &str) -> &'a Arc<Kind> {
    let inner = kind
        .field(field)
        .and_then(|field| SCHEMA.kind_of(&field.value_type));
    inner.unwrap_or_else(|| panic!("a {} has no records in `{field}`", kind.name))
}

fn collection(name: &str, kind: &Arc<Kind>, list_tool: &str, filters: &[&str]) -> Collection {
    Collection {
        name: name.into(),
        kind: kind.clone(),
        list_tool: Some(list_tool.into()),
        filters: filters.iter().map(|name| (*name).into()).collect(),
        short_row_bytes: None,
    }
}

/// A kind, less what is on the list of things that are ignored.
fn kind(name: &str, mut fields: Vec<Field>) -> Kind {
    ignored::mark(name, &mut fields);
    Kind {
        ignored_keys: ignored::keys_of(name),
        ..Kind::new(name, fields)
    }
}

/// A kind that a tool fetches, with the bytes that an empty one takes there.
fn fetched_kind(name: &str, fields: Vec<Field>, tool: &str, frame_bytes: usize) -> Kind {
    Kind {
        read_tool: Some(tool.into()),
        frame_bytes,
        ..kind(name, fields)
    }
}

/// The kind of a document's named versions.
fn version_kind(document: &str, content: &[Field], tool: &str, frame_bytes: usize) -> Arc<Kind> {
    let fields = [&[text("name").read_only().access(Access::InList)], content].concat();
    Arc::new(fetched_kind(
        &format!("{document} version"),
        fields,
        tool,
        frame_bytes,
    ))
}

/// The kind of the copy that an application keeps of a document.
fn sent_kind(document: &str, content: &[Field], tool: &str, frame_bytes: usize) -> Arc<Kind> {
    let fields = [content, &[owning_application()]].concat();
    Arc::new(Kind {
        label: Label::OfOwner(format!("{document} sent to")),
        ..fetched_kind(&format!("sent {document}"), fields, tool, frame_bytes)
    })
}

fn versions(kind: &Arc<Kind>, list_tool: &str) -> Field {
    let versions = field("versions", Type::Record(kind.clone()))
        .unordered()
        .at("");
    versions
        .role(Role::Versions)
        .access(Access::Tool(list_tool.into()))
}

fn owning_application() -> Field {
    field("application", Type::Owner(APPLICATIONS.into()))
        .at("")
        .read_only()
}

/// The same fields, stored one level down.
fn under(key: &str, fields: &[Field]) -> Vec<Field> {
    let mut fields = fields.to_vec();
    for field in &mut fields {
        field.stored_at.insert(0, key.into());
    }
    fields
}

/// Unless `at` says otherwise, the server's name for a field is ours in camel case.
fn field(name: &str, value_type: Type) -> Field {
    let mut field = Field::new(name, value_type);
    let key = &mut field.stored_at[0];
    while let Some(place) = key.find('_') {
        key.remove(place);
        key[place..=place].make_ascii_uppercase();
    }
    field
}

fn text(name: &str) -> Field {
    field(name, Type::Text)
}

fn rich_text(name: &str) -> Field {
    field(name, Type::RichText).within(Limit::Length(200_000))
}

fn flag(name: &str) -> Field {
    field(name, Type::Flag)
}

fn number(name: &str) -> Field {
    field(name, Type::Number)
}

/// A number from `least` to `most`.
fn measure(name: &str, least: f64, most: f64) -> Field {
    number(name).within(Limit::Range(least, most))
}

fn decimal(number: f64) -> Value {
    Value::from_float(number).expect("a default is an ordinary number")
}

fn word(name: &str, words: &[&str]) -> Field {
    field(
        name,
        Type::Word(words.iter().map(|word| (*word).to_owned()).collect()),
    )
}

fn link(name: &str, collection: &str) -> Field {
    field(name, Type::Link(collection.into()))
}

fn group(name: &str, kind_name: &str, fields: Vec<Field>) -> Field {
    field(name, Type::Group(Arc::new(kind(kind_name, fields))))
}

fn list_of(name: &str, kind: Kind) -> Field {
    field(name, Type::Record(Arc::new(kind))).list()
}
