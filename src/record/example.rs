//! A small schema for unit tests, so that they show what holds for any server.

use std::sync::{Arc, LazyLock};

use super::{Collection, Compared, Field, Kind, Origin, Record, Records, Schema, Type};

static CHAPTER: LazyLock<Arc<Kind>> = LazyLock::new(|| {
    let fields = vec![
        Field::new("title", Type::Text),
        Field::new("pages", Type::Number),
        Field::new("hidden", Type::Flag),
    ];
    Arc::new(Kind::new("chapter", fields))
});

static BOOK: LazyLock<Arc<Kind>> = LazyLock::new(|| {
    let fields = vec![
        Field::new("title", Type::Text).at("info.title"),
        id(),
        Field::new("tags", Type::Text).list(),
        Field::new("cover", Type::Text).or("paper"),
        Field::new("blurb", Type::RichText),
        Field::new("author", Type::Link("authors".into())),
        Field::new("chapters", Type::Record(CHAPTER.clone())).list(),
        Field {
            compared: Compared::WhereStated,
            ..Field::new("shelf", Type::Text)
        },
    ];
    Arc::new(Kind {
        ignored_keys: vec!["savedAt".into()],
        ..Kind::new("book", fields)
    })
});

static AUTHOR: LazyLock<Arc<Kind>> = LazyLock::new(|| {
    Arc::new(Kind::new(
        "author",
        vec![Field::new("name", Type::Text), id()],
    ))
});

pub static SCHEMA: LazyLock<Arc<Schema>> = LazyLock::new(|| {
    Arc::new(Schema {
        collections: vec![collection("books", &BOOK), collection("authors", &AUTHOR)],
    })
});

fn id() -> Field {
    Field {
        compared: Compared::Never,
        ..Field::new("id", Type::Text)
    }
}

fn collection(name: &str, kind: &Arc<Kind>) -> Collection {
    Collection {
        name: name.into(),
        kind: kind.clone(),
        list_tool: Some(format!("list_{name}")),
        filters: Vec::new(),
        short_row_bytes: None,
    }
}

pub fn book(title: &str) -> Record {
    Record::new(&BOOK).with("title", title)
}

pub fn chapter(title: &str, pages: u32) -> Record {
    Record::new(&CHAPTER)
        .with("title", title)
        .with("pages", pages)
}

pub fn author(id: &str, name: &str) -> Record {
    Record::new(&AUTHOR).with("id", id).with("name", name)
}

pub fn library(origin: Origin, books: Vec<Record>, authors: Vec<Record>) -> Records {
    Records::new(&SCHEMA, origin)
        .with("books", books)
        .with("authors", authors)
}
