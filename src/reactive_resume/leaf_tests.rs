//! Makes any one change to any leaf of a stored account, and requires the diff to name it unless it
//! is on the list of what is ignored. The account is the sandbox's, seeded with every part of a resume.

use std::{cell::RefCell, collections::BTreeMap, sync::LazyLock};

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value as Json, json};

use super::{
    Client, Generation, ReadOptions, Reader, ServerError,
    query::{Query, Reply, Source},
    schema::{IGNORED, Scope, is_listed},
};
use crate::{
    Key,
    calendar::{Day, Moment},
    fixture::{Location, Suite},
    record::{Records, diff},
    sandbox::READ_KEY,
};

const MARKER: &str = "marker";

static SUITE: LazyLock<Suite> = LazyLock::new(|| {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suites/whole");
    Suite::check(&Location::Directory(directory.into()).read().unwrap()).unwrap()
});
static STORED: LazyLock<Replies> = LazyLock::new(|| {
    tokio::runtime::Runtime::new()
        .unwrap()
        .block_on(record_replies())
});
static UNCHANGED: LazyLock<Records> = LazyLock::new(|| STORED.read().unwrap());
static LEAVES: LazyLock<Vec<Leaf>> = LazyLock::new(|| {
    let mut leaves = Vec::new();
    for (query, reply) in &STORED.0 {
        collect_leaves(query, String::new(), reply, &mut leaves);
    }
    leaves.retain(|leaf| !leaf.is_repeated());
    leaves
});

/// Every reply of one reading, by its query, in an order that does not depend on ids or timing.
#[derive(Clone)]
struct Replies(Vec<(Query, Json)>);

struct Recorder(Client, RefCell<Vec<(Query, Json)>>);

impl Source for Recorder {
    async fn fetch<T: Reply>(&self, query: Query) -> Result<T, ServerError> {
        let reply: Json = self.0.fetch(query.clone()).await?;
        self.1.borrow_mut().push((query, reply.clone()));
        Ok(serde_json::from_value(reply).unwrap())
    }
}

impl Source for Replies {
    async fn fetch<T: Reply>(&self, query: Query) -> Result<T, ServerError> {
        let Some((_, reply)) = self.0.iter().find(|(known, _)| *known == query) else {
            return Err(ServerError::Tool {
                tool: String::new(),
                not_found: true,
                reason: String::new(),
            });
        };
        T::deserialize(reply).map_err(|error| ServerError::Unintelligible {
            request: String::new(),
            cause: error.to_string(),
        })
    }
}

async fn record_replies() -> Replies {
    let server = crate::seed::sandbox(&SUITE)
        .await
        .unwrap()
        .listen(0)
        .await
        .unwrap();
    let recorder = Recorder(
        Client::new(
            server.origin.parse().unwrap(),
            Key::new(READ_KEY).unwrap(),
            1,
        ),
        RefCell::default(),
    );
    Reader::new(&recorder, ReadOptions::quickest(Generation::V6, 1))
        .account()
        .await
        .unwrap();
    let mut replies = recorder.1.into_inner();
    replies.sort_by_key(|(_, reply)| reply.to_string().len());
    Replies(replies)
}

impl Replies {
    fn read(&self) -> Result<Records, ServerError> {
        futures::executor::block_on(
            Reader::new(self, ReadOptions::quickest(Generation::V6, 1)).account(),
        )
    }

    fn reply(&mut self, query: &Query) -> &mut Json {
        &mut self
            .0
            .iter_mut()
            .find(|(known, _)| known == query)
            .unwrap()
            .1
    }
}

#[derive(Clone, Debug)]
struct Leaf {
    query: Query,
    /// A JSON pointer into the reply.
    pointer: String,
}

fn collect_leaves(query: &Query, pointer: String, json: &Json, leaves: &mut Vec<Leaf>) {
    let children: Vec<(String, &Json)> = match json {
        Json::Object(keys) => keys
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        Json::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        _ => Vec::new(),
    };
    if children.is_empty() {
        return leaves.push(Leaf {
            query: query.clone(),
            pointer,
        });
    }
    for (key, child) in children {
        collect_leaves(query, format!("{pointer}/{key}"), child, leaves);
    }
}

impl Leaf {
    fn key(&self) -> &str {
        self.pointer.rsplit('/').next().unwrap()
    }

    /// The value at a pointer of which this leaf's is the continuation after `start`.
    fn above(&self, start: &str) -> Option<&'static Json> {
        let (_, reply) = STORED.0.iter().find(|(query, _)| *query == self.query)?;
        reply.pointer(&self.pointer[..self.pointer.rfind(start)?])
    }

    /// Whether it only repeats what another reply holds, and so is no leaf of the account.
    fn is_repeated(&self) -> bool {
        let row_keys = [
            "/name",
            "/slug",
            "/tags/0",
            "/isPublic",
            "/isLocked",
            "/showDownloadButtons",
            "/allowWordDownload",
            "/showInSearchEngines",
            "/hideContactDetails",
            "/isPrimary",
        ];
        match self.query {
            Query::Stats | Query::Tagged(..) | Query::Letter(_) => true,
            Query::Counts => self.key() != "trash",
            Query::ApplicationTrash => self.key() != "total",
            Query::List(..) => self.pointer == "/total",
            Query::Resume(_) => row_keys.contains(&self.pointer.as_str()),
            Query::Version(..) => ["/name", "/kind"].contains(&self.pointer.as_str()),
            Query::Versions(..) => false,
        }
    }

    /// The start of the entry that covers it in the list of what is ignored. This is written from the
    /// list's words, not its keys, so that the two check each other.
    fn ignored_as(&self) -> Option<&'static str> {
        let parent = self.above("/").unwrap();
        let is_id = [
            "id",
            "sentResumeVersionId",
            "sentCoverLetterVersionId",
            "sectionId",
            "itemId",
        ]
        .contains(&self.key());
        let is_printed =
            ["period", "date"].contains(&self.key()) && parent["dates"]["start"].is_string();
        let is_worked_out = match parent["type"].as_str() {
            Some("stage") => !["type", "stage", "at"].contains(&self.key()),
            _ => [
                "replyVersion",
                "contactsVersion",
                "laneId",
                "followUpDateOnly",
            ]
            .contains(&self.key()),
        };
        let is_new_setting = [
            "allowWordDownload",
            "showInSearchEngines",
            "hideContactDetails",
            "isPrimary",
            "participants",
            "audience",
            "timezone",
            "aiOperationIds",
            "aiUsage",
        ]
        .contains(&self.key());
        match self.above("/style/") {
            _ if is_id && parent.get("items").is_none() => Some("Ids"),
            _ if ["createdAt", "updatedAt", "revision"].contains(&self.key()) => {
                Some("Times of creation")
            }
            _ if ["appliedAt", "sentCheckScore"].contains(&self.key()) => {
                Some("An application's `appliedAt`")
            }
            _ if is_worked_out => Some("What 6.1 works out"),
            _ if self.key() == "sourceApplicationId" => Some("A letter's link back"),
            _ if self.key() == "trashedAt" => Some("The content of what lies in Trash"),
            _ if is_new_setting => Some("Settings that came with 6.1"),
            _ if matches!(self.query, Query::Versions(..)) && parent["kind"] != "named" => {
                Some("Automatic versions")
            }
            _ if is_printed => Some("The printed text"),
            Some(letter) if letter["senderLinked"] == true => Some("A letter's copy"),
            Some(letter) if self.key() == "template" && letter["senderLinked"] == false => None,
            Some(_) => Some("A letter's other copies"),
            None => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mutation {
    /// Another value of the same type.
    Edit,
    /// The same text with other markup.
    Embolden,
    Clear,
    /// A value of another type.
    Retype,
}

const MUTATIONS: [Mutation; 4] = [
    Mutation::Edit,
    Mutation::Embolden,
    Mutation::Clear,
    Mutation::Retype,
];

impl Mutation {
    /// One that does not apply to the value is an edit.
    fn of(self, value: &Json) -> Json {
        match (self, value) {
            (Self::Retype, _) => json!({ "other": MARKER }),
            (Self::Clear, Json::String(text)) if !text.is_empty() => json!(""),
            (Self::Embolden, Json::String(html)) if html.starts_with("<p") => {
                json!(format!("<b>{html}</b>"))
            }
            (_, Json::String(text)) => json!(edited(text)),
            (_, Json::Number(number)) => {
                json!(number.as_u64().map_or(0.25, |whole| whole as f64 + 1.0))
            }
            (_, Json::Bool(flag)) => json!(!flag),
            (_, Json::Array(_)) => json!([MARKER]),
            _ => json!(MARKER),
        }
    }
}

fn edited(text: &str) -> String {
    match (text.parse::<Moment>(), text.parse::<Day>()) {
        (Ok(moment), _) => moment.moved_to(moment.day().plus_days(1)).utc(),
        (_, Ok(day)) => day.plus_days(1).to_string(),
        _ => format!("{text}{MARKER}"),
    }
}

/// Returns the entry of the list that excused the change, if one did.
fn check(leaf: &Leaf, mutation: Mutation) -> Option<&'static str> {
    let mut replies = STORED.clone();
    let value = replies
        .reply(&leaf.query)
        .pointer_mut(&leaf.pointer)
        .unwrap();
    *value = mutation.of(value);
    let has_marker = value.to_string().contains(MARKER);
    let what = format!("{mutation:?} of {leaf:?} to {value}");

    let entry = leaf.ignored_as().map(|start| {
        IGNORED
            .iter()
            .find(|entry| entry.what.starts_with(start))
            .unwrap()
    });
    if let Some(entry) = entry.filter(|entry| entry.scope == Scope::Always) {
        // With another id, the reading itself would take another way.
        if mutation == Mutation::Edit && entry.what != IGNORED[0].what {
            assert_eq!(
                diff(&UNCHANGED, &replies.read().unwrap()).changes,
                [],
                "{what}"
            );
        }
        return Some(entry.what);
    }
    let Ok(changed) = replies.read() else {
        // These replies are not records, and one of the wrong shape is an error of its own.
        assert!(
            matches!(
                leaf.query,
                Query::Counts | Query::ApplicationTrash | Query::Versions(..)
            ),
            "{what}"
        );
        return None;
    };
    let changes = diff(&UNCHANGED, &changed).changes;
    assert!(!changes.is_empty(), "the diff misses the {what}");
    // A change of these two takes the whole version or the link away.
    let is_shown = changes.iter().any(|change| {
        change.texts()[1]
            .as_ref()
            .is_some_and(|text| text.contains(MARKER))
    });
    assert!(
        is_shown || !has_marker || leaf.key() == "kind" || leaf.key().ends_with("Id"),
        "{changes:#?} for the {what}"
    );
    if entry.is_none() {
        assert_ne!(
            diff(SUITE.account(), &changed).changes,
            [],
            "the fixture agrees with the {what}"
        );
    }
    entry.map(|entry| entry.what)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_change_to_any_leaf_is_named(leaf in select(&LEAVES[..]), mutation in select(&MUTATIONS[..])) {
        check(&leaf, mutation);
    }
}

#[test]
#[ignore = "slow"]
fn every_change_to_every_leaf_is_named() {
    let mut outcomes = BTreeMap::<_, usize>::new();
    for leaf in LEAVES.iter() {
        for mutation in MUTATIONS {
            *outcomes.entry(check(leaf, mutation)).or_default() += 1;
        }
    }
    println!("{} leaves: {outcomes:#?}", LEAVES.len());
    assert!(outcomes[&None] > 2 * LEAVES.len(), "{outcomes:#?}");
}

#[test]
fn the_account_is_the_fixtures_and_all_its_fields_are_known() {
    let found = diff(SUITE.account(), &UNCHANGED);
    assert_eq!(found.changes, []);
    for field in found.unknown_fields {
        assert!(is_listed(&field), "{field}");
    }
}

#[test]
fn a_new_key_anywhere_differs_between_readings_but_not_from_the_fixture() {
    let in_records = LEAVES.iter().filter(|leaf| {
        !matches!(
            leaf.query,
            Query::Counts | Query::ApplicationTrash | Query::Versions(..)
        )
    });
    let mut places: Vec<_> = in_records
        .filter(|leaf| leaf.ignored_as().is_none())
        .collect();
    places.retain(|leaf| leaf.above("/").unwrap().is_object());
    places.dedup_by_key(|leaf| std::ptr::from_ref(leaf.above("/").unwrap()));
    assert!(places.len() > 100);
    for leaf in places {
        let mut replies = STORED.clone();
        let (parent, _) = leaf.pointer.rsplit_once('/').unwrap();
        replies.reply(&leaf.query).pointer_mut(parent).unwrap()["novel"] = json!(MARKER);
        let changed = replies.read().unwrap();
        let changes = diff(&UNCHANGED, &changed).changes;
        assert!(
            changes.len() == 1 && changes[0].field().ends_with("novel"),
            "{changes:#?} for {leaf:?}"
        );
        assert_eq!(diff(SUITE.account(), &changed).changes, [], "{leaf:?}");
    }
}
