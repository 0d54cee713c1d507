//! The MCP sessions of a run: one for each attempt, or one for all where that makes no difference or was asked for.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    sync::Arc,
    time::Duration,
};

use futures::future::Either;
use tokio::{
    sync::{Mutex, RwLock, Semaphore},
    time::{Instant, sleep},
};
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::exchange::Cause;
use crate::mcp::{Catalog, Connection, Connector, McpError, Request};

/// The pauses before a server that does not answer is tried again. They give a supervisor time to restart it.
const PAUSES_MS: [u64; 5] = [250, 500, 1_000, 2_000, 4_000];

/// A session that has been opened, and what it listed.
pub(super) struct Fresh {
    connection: Connection,
    pub catalog: Arc<Catalog>,
    /// How long that took.
    time: Duration,
}

impl Fresh {
    pub async fn open(connector: &Connector) -> Result<Self, McpError> {
        let start = Instant::now();
        let connection = connector.open().await?;
        Ok(Self {
            catalog: Arc::new(connection.catalog().await?),
            connection,
            time: start.elapsed(),
        })
    }
}

/// A session in use. It is closed in the background when its last user drops it.
pub(super) struct Link {
    /// `None` only while it is dropped.
    connection: Option<Connection>,
    catalog: RefCell<Arc<Catalog>>,
    is_given_up: Cell<bool>,
    closing: TaskTracker,
}

impl Link {
    pub fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("it is not being dropped")
    }

    pub fn is_lost(&self) -> bool {
        self.is_given_up.get() || self.connection().is_closed()
    }

    /// A process that hangs must go before another can take its place.
    pub fn give_up(&self) {
        self.is_given_up.set(true);
        self.connection().kill();
    }

    /// Sends a request for its effect alone. Any answer will do, even an error.
    pub async fn resend(&self, request: &Request) -> Result<(), McpError> {
        match self.connection().send_unredacted(request).await {
            Err(error) if Cause::of(&error) != Cause::Answer => Err(error),
            _ => Ok(()),
        }
    }

    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    /// If the listing fails the old one stands, and the next call meets the cause.
    pub async fn refresh_catalog(&self) {
        if !self.is_lost()
            && self.connection().tools_may_have_changed()
            && let Ok(listed) = self.connection().catalog().await
            && listed != *self.catalog()
        {
            self.catalog.replace(Arc::new(listed));
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Without a runtime, dropping the connection kills its child.
        if let Some(connection) = self.connection.take()
            && tokio::runtime::Handle::try_current().is_ok()
        {
            self.closing.spawn(connection.close());
        }
    }
}

/// What a run asks of its server.
pub(super) struct Demand {
    pub attempts: usize,
    pub concurrency: usize,
    pub wants_shared: bool,
    pub may_write: bool,
}

/// Hands out sessions.
pub(super) struct Connections {
    connector: Connector,
    /// As the run began.
    catalog: Arc<Catalog>,
    is_shared: bool,
    /// Whether a process starts only when those before it have ended.
    starts_in_turn: bool,
    is_crowded: bool,
    /// The session that all use. Otherwise the run's first, until an attempt takes it.
    current: Mutex<Option<Rc<Link>>>,
    /// When and why the shared session last failed to open.
    failure: RefCell<Option<(Instant, McpError)>>,
    /// Processes started ahead of need, oldest first.
    starting: RefCell<VecDeque<AbortOnDropHandle<Result<Fresh, McpError>>>>,
    /// How many to keep ahead.
    most_ahead: usize,
    /// Attempts that have no session, and none started for them.
    unserved: Cell<usize>,
    start_permits: Arc<Semaphore>,
    /// The latest read that the server answered in a new session.
    control: RefCell<Option<Request>>,
    traffic: RwLock<()>,
    closing: TaskTracker,
}

impl Connections {
    pub fn new(connector: Connector, first: Fresh, demand: Demand) -> Self {
        let is_shared = demand.wants_shared || !first.connection.keeps_state();
        let has_own_processes = connector.starts_processes() && !is_shared;
        // A process may load its data as it starts and save it as it ends, so it must not overlap one that writes.
        let starts_in_turn = has_own_processes && demand.may_write;
        // A session over HTTP is quick to open, and could expire while it waited.
        let starts_ahead = has_own_processes && !starts_in_turn;
        let closing = TaskTracker::new();
        // This only lets it be waited for. It still takes tasks.
        closing.close();
        let starts = starts_at_once(first.time, connector.patience());
        let mut connections = Self {
            connector,
            catalog: first.catalog.clone(),
            is_shared,
            starts_in_turn,
            is_crowded: demand.concurrency > 1 && !has_own_processes,
            current: Mutex::default(),
            failure: RefCell::default(),
            starting: RefCell::default(),
            most_ahead: if starts_ahead { demand.concurrency } else { 0 },
            unserved: Cell::new(demand.attempts.saturating_sub(1)),
            start_permits: Arc::new(Semaphore::new(starts)),
            control: RefCell::default(),
            traffic: RwLock::default(),
            closing,
        };
        // It has only listed its tools, so it is as good as new.
        *connections.current.get_mut() = Some(connections.link(first));
        connections.start_ahead();
        connections
    }

    /// A session for an attempt that begins.
    pub async fn take(&self) -> Result<Rc<Link>, McpError> {
        if self.is_shared {
            return self.replacement().await;
        }
        if let Some(first) = self.current.lock().await.take() {
            return Ok(first);
        }
        let started = self.starting.borrow_mut().pop_front();
        self.start_ahead();
        match started {
            Some(started) => match started.await.expect("opening does not panic") {
                Ok(fresh) => Ok(self.link(fresh)),
                Err(error) => Err(as_further_process(error)),
            },
            None => self.replacement().await,
        }
    }

    /// A session in place of one that is lost.
    pub async fn replacement(&self) -> Result<Rc<Link>, McpError> {
        if self.starts_in_turn {
            self.closing.wait().await;
        }
        if !self.is_shared {
            return Ok(self.link(self.open().await?));
        }
        // The first to find it lost opens the next, and those who wait for that share the outcome.
        let asked = Instant::now();
        let mut current = self.current.lock().await;
        if let Some(link) = &*current
            && !link.is_lost()
        {
            return Ok(link.clone());
        }
        if let Some((when, error)) = &*self.failure.borrow()
            && *when > asked
        {
            return Err(error.clone());
        }
        match self.open().await {
            Ok(fresh) => Ok(current.insert(self.link(fresh)).clone()),
            Err(error) => {
                self.failure.replace(Some((Instant::now(), error.clone())));
                Err(error)
            }
        }
    }

    /// Keeps a read that worked, for [`Self::check_health`].
    pub fn note_answered(&self, read: &Request) {
        self.control.replace(Some(read.clone()));
    }

    /// Sends a read that the server answered before, which tells a bad call from a bad time. `false` if there is none.
    pub async fn check_health(&self) -> Result<bool, McpError> {
        let Some(control) = self.control.borrow().clone() else {
            return Ok(false);
        };
        let link = self.replacement().await?;
        link.resend(&control)
            .await
            .inspect_err(|_| link.give_up())?;
        Ok(true)
    }

    /// Whether several attempts' calls may be in one process at once.
    pub fn is_crowded(&self) -> bool {
        self.is_crowded
    }

    /// Every request holds a turn. One that is alone waits for all others, and they for it.
    pub async fn take_turn(&self, is_alone: bool) -> impl Sized {
        if is_alone {
            Either::Left(self.traffic.write().await)
        } else {
            Either::Right(self.traffic.read().await)
        }
    }

    /// Waits until every child has ended.
    pub async fn close(self) {
        let closing = self.closing.clone();
        drop(self);
        closing.wait().await;
    }

    fn start_ahead(&self) {
        let mut starting = self.starting.borrow_mut();
        while starting.len() < self.most_ahead && self.unserved.get() > 0 {
            self.unserved.update(|unserved| unserved - 1);
            starting.push_back(AbortOnDropHandle::new(tokio::spawn(self.open())));
        }
    }

    fn open(&self) -> impl Future<Output = Result<Fresh, McpError>> + use<> {
        open_patiently(self.connector.clone(), self.start_permits.clone())
    }

    fn link(&self, fresh: Fresh) -> Rc<Link> {
        // With the same `Arc`, the request that was prepared for it serves again.
        let catalog = if fresh.catalog == self.catalog {
            self.catalog.clone()
        } else {
            fresh.catalog
        };
        Rc::new(Link {
            connection: Some(fresh.connection),
            catalog: RefCell::new(catalog),
            is_given_up: Cell::new(false),
            closing: self.closing.clone(),
        })
    }
}

async fn open_patiently(connector: Connector, permits: Arc<Semaphore>) -> Result<Fresh, McpError> {
    let _permit = permits.acquire().await;
    // A process that will not start has no supervisor to wait for.
    let pauses = if connector.starts_processes() {
        2
    } else {
        PAUSES_MS.len()
    };
    for pause in PAUSES_MS.into_iter().take(pauses) {
        match Fresh::open(&connector).await {
            Err(error) if may_pass(&error) => sleep(Duration::from_millis(pause)).await,
            outcome => return outcome,
        }
    }
    Fresh::open(&connector).await
}

/// The run's first process did start, so the likely cause is another.
fn as_further_process(error: McpError) -> McpError {
    let detail = match error {
        McpError::DiedAtStart(last_words) => last_words,
        other => other.to_string(),
    };
    McpError::Unreachable(format!(
        "add --shared-session if it cannot run twice at once, since a further process of it did not start:\n{detail}"
    ))
}

fn may_pass(error: &McpError) -> bool {
    Cause::of(error) != Cause::Refusal && !matches!(error, McpError::Timeout(_))
}

/// As many as would all be up in a quarter of the time allowed, even if starting is all computation.
fn starts_at_once(one_start: Duration, allowed: Duration) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let for_each_core = (allowed / 4).div_duration_f64(one_start).clamp(1.0, 512.0);
    cores * for_each_core as usize
}
