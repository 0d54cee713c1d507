//! A schema as data: the lists that a server keeps, their kinds of record, and the fields of each.

use std::sync::Arc;

use super::{Record, Value};

/// A record has a bit for each of its fields.
const MOST_FIELDS: usize = u64::BITS as usize;

/// What one server stores.
#[derive(Debug)]
pub struct Schema {
    pub(crate) collections: Vec<Collection>,
}

/// A list of records that stand on their own, so that others may link to them.
#[derive(Debug)]
pub(crate) struct Collection {
    pub name: String,
    pub kind: Arc<Kind>,
    /// The tool that lists it. Without one, no question can start from it.
    pub list_tool: Option<String>,
    /// The fields that the tool can filter by, the most selective first.
    pub filters: Vec<String>,
    /// If a row shows only the fields marked [`Access::InList`], its bytes without their values.
    pub short_row_bytes: Option<usize>,
}

/// A kind of record.
#[derive(Debug)]
pub struct Kind {
    pub(crate) name: String,
    pub(crate) fields: Vec<Arc<Field>>,
    pub(crate) label: Label,
    /// Keys of the server's JSON that are neither read nor compared.
    pub(crate) ignored_keys: Vec<String>,
    /// The tool that fetches one. Without one, it comes with the record that holds it.
    pub(crate) read_tool: Option<String>,
    /// The bytes that one takes in a tool's result, without its values.
    pub(crate) frame_bytes: usize,
}

/// What people call a record. It also tells records apart where they have no ids.
#[derive(Debug)]
pub(crate) enum Label {
    /// The values of these fields, with this between them.
    Fields(Vec<String>, &'static str),
    /// These words, and then the name of the record that holds it.
    OfOwner(String),
}

/// One field of a kind.
#[derive(Clone, Debug)]
pub struct Field {
    pub(crate) name: String,
    /// Its place among its kind's fields.
    pub(crate) position: usize,
    pub(crate) value_type: Type,
    pub(crate) shape: Shape,
    /// Its value where a record has none of its own.
    pub(crate) default: Option<Value>,
    /// A value that is kept, but means the same as none.
    pub(crate) blank: Option<Value>,
    pub(crate) compared: Compared,
    pub(crate) role: Role,
    pub(crate) access: Access,
    /// The keys that lead to it in the server's JSON. Empty if it is put together from elsewhere.
    pub(crate) stored_at: Vec<String>,
    pub(crate) when_unset: WhenUnset,
    /// The first major version of the server that stores it.
    pub(crate) since_version: u32,
    pub(crate) writable: Writable,
    pub(crate) limit: Option<Limit>,
    /// One sentence for the author of a fixture.
    pub(crate) about: String,
}

/// The type of a field's values.
#[derive(Clone, Debug)]
pub(crate) enum Type {
    Text,
    RichText,
    Number,
    Flag,
    Day,
    Moment,
    /// Text from a closed list.
    Word(Arc<[String]>),
    /// Data that is compared, but that the schema does not describe.
    Json,
    /// A record inside this one.
    Record(Arc<Kind>),
    /// Fields that belong together and are always there, such as a link's address and label.
    Group(Arc<Kind>),
    /// A record of the named collection.
    Link(String),
    /// The record of the named collection that holds this one. Nothing is stored for it.
    Owner(String),
}

/// How many values a field holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    One,
    List,
    /// A list whose order means nothing.
    Unordered,
}

/// When the diff looks at a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Compared {
    Always,
    /// Between two readings, and against a fixture only if that gives it a value.
    WhereStated,
    Never,
}

/// What a field means to the audit, which tries the mistakes that it invites.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Plain,
    /// A frozen copy of the record that the named link leads to.
    SnapshotOf(String),
    /// Earlier states of the record, oldest first.
    Versions,
    /// A name that another record's may closely resemble.
    ProperName,
}

/// Which tool call shows a field.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Access {
    WithRecord,
    /// The list that names the record does, and the record's own tool need not.
    InList,
    Tool(String),
}

/// What the server is sent for a field that a record leaves unset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WhenUnset {
    /// Its default, or else empty text or an empty list.
    Default,
    Null,
    Omitted,
}

/// Whether a fixture writes a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Writable {
    No,
    Optional,
    Required,
}

/// What the server refuses in a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    /// In UTF-16 units.
    Length(usize),
    /// In UTF-8.
    Bytes(usize),
    Range(f64, f64),
    WholeRange(f64, f64),
    YearOrMonth,
    YearMonthOrPresent,
}

impl Schema {
    /// The place of a collection among this schema's. Panics if there is none of that name.
    pub(crate) fn position(&self, collection: &str) -> usize {
        self.collections
            .iter()
            .position(|known| known.name == collection)
            .unwrap_or_else(|| panic!("the schema has no collection `{collection}`"))
    }

    pub(crate) fn collection(&self, name: &str) -> &Collection {
        &self.collections[self.position(name)]
    }

    /// The names of the collections that a tool lists, in alphabetical order.
    pub(crate) fn listed_collections(&self) -> Vec<&str> {
        let listed = self
            .collections
            .iter()
            .filter(|collection| collection.list_tool.is_some());
        let mut names: Vec<_> = listed.map(|collection| collection.name.as_str()).collect();
        names.sort_unstable();
        names
    }

    /// The collection whose records are of this kind.
    pub(crate) fn collection_of(&self, kind: &Arc<Kind>) -> Option<&Collection> {
        self.collections
            .iter()
            .find(|collection| Arc::ptr_eq(&collection.kind, kind))
    }

    /// The kind of record that a type leads to, unless it is a value's.
    pub(crate) fn kind_of<'a>(&'a self, value_type: &'a Type) -> Option<&'a Arc<Kind>> {
        match value_type {
            Type::Record(kind) | Type::Group(kind) => Some(kind),
            Type::Link(collection) | Type::Owner(collection) => {
                Some(&self.collection(collection).kind)
            }
            _ => None,
        }
    }
}

impl Kind {
    /// A kind that is called by its first field. Panics if it has more fields than a record can hold.
    pub(crate) fn new(name: &str, fields: Vec<Field>) -> Self {
        assert!(fields.len() <= MOST_FIELDS, "a {name} has too many fields");
        let first = fields.first().map(|field| field.name.clone());
        let mut numbered = Vec::new();
        for (position, field) in fields.into_iter().enumerate() {
            numbered.push(Arc::new(Field { position, ..field }));
        }
        Self {
            name: name.into(),
            fields: numbered,
            label: Label::Fields(first.into_iter().collect(), ""),
            ignored_keys: Vec::new(),
            read_tool: None,
            frame_bytes: 0,
        }
    }

    /// Such as `resume` or `job`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its fields, in the order in which they are shown.
    pub fn fields(&self) -> &[Arc<Field>] {
        &self.fields
    }

    /// The field of that name.
    pub fn field(&self, name: &str) -> Option<&Arc<Field>> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The path, as a question writes it, of the field that the server stores under these keys.
    pub(crate) fn path_stored_at(&self, keys: &[String]) -> Option<String> {
        for field in &self.fields {
            match (keys.strip_prefix(&field.stored_at[..]), &field.value_type) {
                (Some([]), _) => return Some(field.name.clone()),
                (Some(rest), Type::Group(kind)) => {
                    return Some(format!("{}.{}", field.name, kind.path_stored_at(rest)?));
                }
                _ => {}
            }
        }
        None
    }

    /// Whether its records keep a frozen copy of what `link` leads to.
    pub(crate) fn has_snapshot_of(&self, link: &Field) -> bool {
        self.fields
            .iter()
            .any(|field| matches!(&field.role, Role::SnapshotOf(name) if *name == link.name))
    }

    pub(crate) fn writable_fields(&self) -> impl Iterator<Item = &Arc<Field>> {
        self.fields
            .iter()
            .filter(|field| field.writable != Writable::No)
    }
}

impl Field {
    /// A single, optional value that the server stores under the same name.
    pub(crate) fn new(name: &str, value_type: Type) -> Self {
        let default = match &value_type {
            Type::Flag => Some(Value::Flag(false)),
            Type::Group(kind) => Some(Record::new(kind).into()),
            _ => None,
        };
        Self {
            name: name.into(),
            position: 0,
            value_type,
            shape: Shape::One,
            default,
            blank: None,
            compared: Compared::Always,
            role: Role::Plain,
            access: Access::WithRecord,
            stored_at: vec![name.into()],
            when_unset: WhenUnset::Default,
            since_version: 0,
            writable: Writable::Optional,
            limit: None,
            about: String::new(),
        }
    }

    /// What fixtures, questions and changes call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_list(&self) -> bool {
        self.shape != Shape::One
    }

    pub(crate) fn is_snapshot(&self) -> bool {
        matches!(self.role, Role::SnapshotOf(_))
    }

    /// Whether it leads to a record that stands in a collection.
    pub(crate) fn is_link(&self) -> bool {
        matches!(self.value_type, Type::Link(_) | Type::Owner(_))
    }

    pub(crate) fn list(self) -> Self {
        Self {
            shape: Shape::List,
            ..self
        }
    }

    pub(crate) fn unordered(self) -> Self {
        Self {
            shape: Shape::Unordered,
            ..self
        }
    }

    pub(crate) fn or(self, default: impl Into<Value>) -> Self {
        Self {
            default: Some(default.into()),
            ..self
        }
    }

    /// Where the server stores it: keys joined by dots.
    pub(crate) fn at(self, path: &str) -> Self {
        Self {
            stored_at: path.split_terminator('.').map(String::from).collect(),
            ..self
        }
    }

    pub(crate) fn when_unset(self, when_unset: WhenUnset) -> Self {
        Self { when_unset, ..self }
    }

    pub(crate) fn since(self, since_version: u32) -> Self {
        Self {
            since_version,
            ..self
        }
    }

    pub(crate) fn required(self) -> Self {
        Self {
            writable: Writable::Required,
            ..self
        }
    }

    pub(crate) fn read_only(self) -> Self {
        Self {
            writable: Writable::No,
            ..self
        }
    }

    pub(crate) fn within(self, limit: Limit) -> Self {
        Self {
            limit: Some(limit),
            ..self
        }
    }

    pub(crate) fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub(crate) fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub(crate) fn about(self, about: &str) -> Self {
        Self {
            about: about.into(),
            ..self
        }
    }
}
