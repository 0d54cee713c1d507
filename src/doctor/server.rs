//! The checks of a Reactive Resume, in the order in which they depend on each other.

use std::{collections::BTreeSet, fmt::Display};

use serde_json::json;

use super::{Check, Fault, Status};
use crate::{
    Key,
    diagnostic::{counted, listed},
    fixture::Suite,
    mcp::{Tool, is_read_only},
    question::Solver,
    reactive_resume::{
        Account, Census, Client, GATEWAY, Generation, Origin, ReadOptions, Reader, ServerError,
        unreachable_tools,
    },
    record::diff,
    seed::Unsupported,
    variables::{APP_URL, READ_KEY, WRITE_KEY},
};

/// Requests at once.
const CONCURRENCY: usize = 16;

/// A Reactive Resume to check.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Where it is.
    pub origin: Origin,
    /// The key for seeding.
    pub write_key: Option<Key>,
    /// The key for verifying and for runs.
    pub read_key: Option<Key>,
    /// The account that `seed --new-account` made, whose spent keys other commands replace.
    pub account: Option<Account>,
    /// Whether a seeding that stopped has left its journal, which would explain a partial account.
    pub has_journal: bool,
    /// Appended to each command that a check suggests, such as ` --suite my-suite`.
    pub command_suffix: String,
}

impl Setup {
    /// With both keys, and no journal.
    pub fn new(origin: Origin, write_key: Key, read_key: Key) -> Self {
        Self {
            origin,
            write_key: Some(write_key),
            read_key: Some(read_key),
            account: None,
            has_journal: false,
            command_suffix: String::new(),
        }
    }
}

/// What [`check_server`] found.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// In order. They end early at a failure that later checks depend on.
    pub checks: Vec<Check>,
    /// The server's tool list, if the checks got that far.
    pub catalog: Option<Catalog>,
}

/// A server's tools, as far as the keys are shown them.
#[derive(Clone, Debug)]
pub struct Catalog {
    /// The tools.
    pub tools: Vec<Tool>,
    /// From 6.1, a key that cannot write is shown only the read-only ones.
    pub is_read_only_part: bool,
}

/// Checks the server, the keys, the account and the tools against what the suite needs. To stop it, drop its future.
pub async fn check_server(suite: &Suite, setup: &Setup) -> Diagnosis {
    let mut examination = Examination {
        suite,
        setup,
        checks: Vec::new(),
    };
    let catalog = examination.run().await;
    Diagnosis {
        checks: examination.checks,
        catalog,
    }
}

/// What a key is meant for.
#[derive(Clone, Copy)]
enum Role {
    Writing,
    Reading,
}

/// An account that a key has opened.
struct OpenAccount {
    client: Client,
    census: Census,
    can_write: bool,
}

/// The checks so far. A step gives `None` once it has recorded why the later ones cannot run.
struct Examination<'a> {
    suite: &'a Suite,
    setup: &'a Setup,
    checks: Vec<Check>,
}

impl Examination<'_> {
    async fn run(&mut self) -> Option<Catalog> {
        self.pass("Origin", format!("{} ({APP_URL})", self.setup.origin));
        let generation = self.check_health().await?;
        let accounts = self.check_keys(generation).await;
        let account = accounts.first()?;
        self.check_account(account, generation).await;
        let tools = self.check_mcp(&account.client).await?;
        self.check_tools(&tools);
        self.check_catalog(tools, &accounts).await
    }

    async fn check_health(&mut self) -> Option<Generation> {
        let client = Client::without_key(self.setup.origin.clone());
        let server = self.require("Server", client.identify().await)?;
        match Unsupported::check(self.suite, &server) {
            Ok(()) => self.pass("Server", format!("{server}, healthy")),
            Err(error) => self.fail("Server", Fault::Refused, error),
        }
        Some(server.generation)
    }

    /// The account by each key that works, the read-only one first.
    async fn check_keys(&mut self, generation: Generation) -> Vec<OpenAccount> {
        let writing = self.check_key(Role::Writing, generation).await;
        let reading = self.check_key(Role::Reading, generation).await;
        if let (Some(writing), Some(reading)) = (&writing, &reading)
            && writing.census != reading.census
        {
            let detail = format!(
                "they open different accounts (one holds {}, the other {}); make both keys in one account",
                writing.census, reading.census
            );
            self.fail("Keys", Fault::Wrong, detail);
        }
        reading.into_iter().chain(writing).collect()
    }

    async fn check_key(&mut self, role: Role, generation: Generation) -> Option<OpenAccount> {
        let setup = self.setup;
        let (key, layer, variable, purpose) = match role {
            Role::Writing => (&setup.write_key, "Writing key", WRITE_KEY, "`seed --seed`"),
            Role::Reading => (
                &setup.read_key,
                "Read-only key",
                READ_KEY,
                "`verify` and `run`",
            ),
        };
        let Some(key) = key else {
            // Either key alone is enough for some of the commands.
            let has_other = setup.write_key.is_some() || setup.read_key.is_some();
            let status = if has_other {
                Status::Warning
            } else {
                Status::Failed(Fault::NotGiven)
            };
            let detail = format!(
                "{variable} is not set; it is needed for {purpose}, and `resume-eval seed --seed --new-account{}` makes one",
                setup.command_suffix
            );
            self.checks.push(Check::new(layer, status, detail));
            return None;
        };
        let client = self.client(key.clone());
        let probed = probe_key(&client, generation).await;
        // On version 6 only the account's own list of keys shows that this one is not wrong.
        if let Err(ServerError::QuotaSpent | ServerError::BadOrSpentKey) = probed
            && let Some(account) = &setup.account
            && account.owns(key).await.is_ok_and(|is_own| is_own)
        {
            self.warn(layer, format!("{variable} has spent its quota; for {purpose}, another is made when it is needed"));
            return None;
        }
        let (census, can_write) = self.require(
            layer,
            probed.map_err(|error| format!("{variable}: {error}")),
        )?;
        match role {
            Role::Writing if can_write => self.pass(layer, "may read and write"),
            Role::Writing => self.fail(
                layer,
                Fault::Refused,
                format!("may only read; set {variable} to a key with full access"),
            ),
            Role::Reading if !can_write => self.pass(layer, "may only read"),
            Role::Reading if generation == Generation::V5 => self.warn(
                layer,
                "may also write, as every key on 5.2 may; `run` still offers only read-only tools",
            ),
            Role::Reading => self.warn(
                layer,
                format!("may also write; set {variable} to a key with read access only"),
            ),
        }
        Some(OpenAccount {
            client,
            census,
            can_write,
        })
    }

    async fn check_account(&mut self, account: &OpenAccount, generation: Generation) {
        let suffix = &self.setup.command_suffix;
        if account.census == Census::default() {
            return self.pass(
                "Account",
                format!("empty; `resume-eval seed --seed{suffix}` fills it"),
            );
        }
        let counted_records = odd_records(self.suite, &account.client, generation).await;
        let Some(odd) = self.require("Account", counted_records) else {
            return;
        };
        if odd == 0 {
            self.pass("Account", format!("seeded with this suite's records; `resume-eval verify{suffix}` proves their content"));
        } else if self.setup.has_journal {
            let detail = format!(
                "partly seeded; `resume-eval seed --seed --resume{suffix}` goes on from the journal here"
            );
            self.fail("Account", Fault::Wrong, detail);
        } else {
            let detail = format!(
                "holds {}: neither empty nor this suite ({} missing or extra); name the right --suite, or run `resume-eval seed --seed --new-account{suffix}`",
                account.census,
                counted(odd, "record")
            );
            self.fail("Account", Fault::Wrong, detail);
        }
    }

    /// The server's tool list.
    async fn check_mcp(&mut self, client: &Client) -> Option<Vec<Tool>> {
        let opened = client.mcp_session().await;
        let session = self.require(
            "MCP",
            opened.map_err(|error| format!("{error}; check that /mcp is served at this origin")),
        )?;
        self.pass("MCP", session.connection.describe());
        Some(session.catalog)
    }

    fn check_tools(&mut self, catalog: &[Tool]) {
        let solver = Solver::new(self.suite.account());
        let mut needed = BTreeSet::new();
        for question in &self.suite.questions {
            needed.extend(question.cost(&solver).tools);
        }
        let missing = unreachable_tools(needed.iter().map(String::as_str), catalog);
        let is_behind_gateway = needed
            .iter()
            .any(|name| catalog.iter().all(|tool| tool.name != *name));
        if missing.is_empty() && is_behind_gateway {
            let detail = format!(
                "the questions need {}, some of them through the server's gateway; give `run` --allow-tool {GATEWAY}",
                listed(&needed, 20)
            );
            self.warn("Tools", detail);
        } else if missing.is_empty() {
            self.pass(
                "Tools",
                format!("the questions need {}", listed(&needed, 20)),
            );
        } else {
            let detail = format!(
                "the questions need {}, which the server does not list; check its version and MCP_API_TOOLS",
                listed(missing, 20)
            );
            self.fail("Tools", Fault::Refused, detail);
        }
    }

    /// `tools` are those that the first of the `accounts` is shown.
    async fn check_catalog(
        &mut self,
        mut tools: Vec<Tool>,
        accounts: &[OpenAccount],
    ) -> Option<Catalog> {
        // Every key is shown the gateway.
        let only_read = tools
            .iter()
            .all(|tool| is_read_only(tool) || tool.name == GATEWAY);
        let mut is_read_only_part = only_read && !accounts[0].can_write;
        if is_read_only_part
            && let Some(writing) = accounts.iter().find(|account| account.can_write)
        {
            tools = self
                .require("Catalog", writing.client.mcp_session().await)?
                .catalog;
            is_read_only_part = false;
        }
        let read_only = size_of_tools(tools.iter().filter(|tool| is_read_only(tool)));
        let detail = if is_read_only_part {
            format!(
                "read-only: {read_only} as a model is sent them; only a writing key is shown the rest"
            )
        } else {
            format!(
                "{} as a model is sent them; read-only: {read_only}",
                size_of_tools(tools.iter())
            )
        };
        self.pass("Catalog", detail);
        Some(Catalog {
            tools,
            is_read_only_part,
        })
    }

    fn client(&self, key: Key) -> Client {
        Client::new(self.setup.origin.clone(), key, CONCURRENCY)
    }

    fn pass(&mut self, layer: &'static str, detail: impl Display) {
        self.checks.push(Check::new(layer, Status::Ok, detail));
    }

    fn warn(&mut self, layer: &'static str, detail: impl Display) {
        self.checks.push(Check::new(layer, Status::Warning, detail));
    }

    fn fail(&mut self, layer: &'static str, fault: Fault, detail: impl Display) {
        self.checks
            .push(Check::new(layer, Status::Failed(fault), detail));
    }

    /// The value, or `None` with a failure recorded against the layer.
    fn require<T>(&mut self, layer: &'static str, result: Result<T, impl Display>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.fail(layer, Fault::Refused, error);
                None
            }
        }
    }
}

/// What the key's account holds, and whether the key may write.
async fn probe_key(client: &Client, generation: Generation) -> Result<(Census, bool), ServerError> {
    let census = client.census(generation).await?;
    Ok((census, client.key_can_write().await?))
}

/// How many records are missing from the account, or extra in it.
async fn odd_records(
    suite: &Suite,
    client: &Client,
    generation: Generation,
) -> Result<usize, ServerError> {
    let reader = Reader::new(
        client,
        ReadOptions::quickest(generation, client.concurrency),
    );
    let listing = reader.listing().await?;
    let trash = listing.trash.documents + listing.trash.applications;
    // The lists show which records exist; their content is for `verify` to judge.
    let changes = diff(suite.account(), &listing.into_records()).changes;
    Ok(changes
        .iter()
        .filter(|change| change.path.is_empty())
        .count()
        + trash)
}

/// Such as "42 tools, 57 KB".
fn size_of_tools<'a>(tools: impl Iterator<Item = &'a Tool>) -> String {
    let mut count = 0;
    let mut bytes = 0;
    for tool in tools {
        count += 1;
        bytes += json!([tool.name, tool.description, tool.input_schema])
            .to_string()
            .len();
    }
    format!("{}, {} KB", counted(count, "tool"), bytes.div_ceil(1_000))
}
