//! The accounts that `--new-account` makes: making one, deleting it, and finding those that were left.

use std::{path::Path, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{Exit, Failure, terminal};
use crate::{
    fixture::Suite,
    reactive_resume::{Client, OnWait, Origin},
    seed::{SeedError, Throwaway, Unsupported},
};

/// Holds a note of each account that has yet to be deleted, in the current directory.
const NOTES: &str = ".resume-eval-accounts";

pub(super) fn on_wait() -> OnWait {
    Arc::new(terminal::note)
}

/// A new account, on a server that by its version can store the suite.
pub(super) async fn sign_up(
    suite: &Suite,
    origin: &Origin,
    stop: &CancellationToken,
) -> Result<Throwaway, Failure> {
    let signing_up = async {
        let client = Client::without_key(origin.clone());
        let server = stop.run_until_cancelled(client.identify()).await;
        Unsupported::check(suite, &server.ok_or(SeedError::Interrupted)??)?;
        Throwaway::sign_up(origin, Path::new(NOTES), on_wait(), stop).await
    };
    signing_up.await.map_err(|error| {
        let exit = match error {
            SeedError::Note(_) => Exit::Usage,
            _ => Exit::Refused,
        };
        Failure::new(exit, format!("{error}\nNothing was seeded."))
    })
}

/// A failure is only told, since it spoils no result and the next command tries again.
pub(super) async fn delete(throwaway: Throwaway) {
    let name = describe(&throwaway);
    let note = throwaway.note().display().to_string();
    match throwaway.delete().await {
        Ok(true) => terminal::note(&format!("Deleted {name}.")),
        Ok(false) => terminal::note(&format!(
            "The server does not have {name}, so there is nothing to delete. If it now uses another database, the account is still in the earlier one."
        )),
        Err(error) => terminal::note(&format!(
            "warning: {name} is left, since it could not be deleted: {error}\nThe next command in this directory tries again. If that server is gone for good, remove {note}."
        )),
    }
}

/// Says what earlier commands have left in this directory and, if `may_send`, deletes it.
pub(super) fn clear_up(may_send: bool) {
    for left in Throwaway::left_in(Path::new(NOTES), &on_wait()) {
        let throwaway = match left {
            Ok(throwaway) => throwaway,
            Err(error) => {
                terminal::note(&format!("warning: {error}"));
                continue;
            }
        };
        terminal::note(&format!(
            "note: an earlier command left {}.",
            describe(&throwaway)
        ));
        if !may_send {
            terminal::note("A dry run sends nothing, so the next other command deletes it.");
            continue;
        }
        // The command's own runtime would take over Ctrl-C, also from a command that never asks for it.
        let mut builder = tokio::runtime::Builder::new_current_thread();
        match builder.enable_all().build() {
            Ok(runtime) => runtime.block_on(delete(throwaway)),
            Err(error) => terminal::note(&format!("warning: cannot delete it: {error}")),
        }
    }
}

fn describe(throwaway: &Throwaway) -> String {
    let account = &throwaway.account;
    format!(
        "the throwaway account {} at {}",
        account.login().email,
        account.origin()
    )
}
