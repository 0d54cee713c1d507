//! Everything that must hold before the first write.

use super::{Options, Plan, SeedError, Unsupported, journal::Journal, reconcile::reconcile};
use crate::{
    fixture::Suite,
    reactive_resume::{Census, Client, Generation, Server},
};

/// Checks the journal, the server, the account and the key. Returns the journal to write to.
pub(super) async fn guard(
    suite: &Suite,
    plan: &Plan<'_>,
    client: &Client,
    options: &Options<'_>,
) -> Result<(Server, Journal), SeedError> {
    let mut earlier = earlier_journal(plan, client, options)?;
    let server = client.identify().await?;
    require_fit(suite, client, &server).await?;
    match &mut earlier {
        Some(journal) => reconcile(plan, client, server.generation, journal).await?,
        None => require_empty_account(client, server.generation, options).await?,
    }
    if !client.key_can_write().await? {
        return Err(SeedError::ReadOnlyKey);
    }
    // A new journal comes last, so that a refused run leaves no file behind.
    let journal = match earlier {
        Some(journal) => journal,
        None => {
            Journal::start(options.journal, plan, client.origin()).map_err(SeedError::Journal)?
        }
    };
    Ok((server, journal))
}

/// Refuses a suite that the server cannot store.
pub(crate) async fn require_fit(
    suite: &Suite,
    client: &Client,
    server: &Server,
) -> Result<(), SeedError> {
    Unsupported::check(suite, server)?;
    let faults = suite.beyond_limits_of_6_1();
    if !faults.is_empty() && client.has_rules_of_6_1(server).await? {
        return Err(Unsupported::OverLimits(faults).into());
    }
    Ok(())
}

/// The journal that a stopped run left, if there is one.
fn earlier_journal(
    plan: &Plan,
    client: &Client,
    options: &Options,
) -> Result<Option<Journal>, SeedError> {
    let Some(path) = options.journal.filter(|path| path.exists()) else {
        return Ok(None);
    };
    if !options.resume {
        return Err(SeedError::JournalExists(path.to_owned()));
    }
    Journal::resume(path, plan, client.origin()).map(Some)
}

async fn require_empty_account(
    client: &Client,
    generation: Generation,
    options: &Options<'_>,
) -> Result<(), SeedError> {
    let census = client.census(generation).await?;
    // With --resume and no journal, an empty account means that the last run stopped before its
    // first write.
    if census == Census::default() {
        return Ok(());
    }
    if options.resume {
        return Err(SeedError::CannotResume(format!(
            "there is no journal, and the account holds {census}. If the last run finished, `resume-eval verify` will say so; else name its journal with --journal"
        )));
    }
    Err(SeedError::NotEmpty(census))
}
