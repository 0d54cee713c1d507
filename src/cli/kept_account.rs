//! The account that `seed --new-account` makes and keeps, with its keys and its login in `.env`.

use std::fs::{File, TryLockError};

use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure,
    env_file::EnvFile,
    environment::{APP_URL, EMAIL, Environment, PASSWORD, READ_KEY, WRITE_KEY, shell_overrides},
    target::{self, Target},
    terminal, throwaway,
};
use crate::{
    Key,
    diagnostic::listed,
    fixture::Suite,
    reactive_resume::{Access, Account, Client},
    seed::{self, SeedError},
};

const SAVED: [&str; 4] = [WRITE_KEY, READ_KEY, EMAIL, PASSWORD];

/// Keeps a second such command out until the result is dropped, since it would replace the keys in `.env`.
pub(super) fn lock_directory() -> Result<Option<File>, Failure> {
    // Some systems cannot open or lock a directory.
    let directory = File::open(".").ok();
    if let Some(Err(TryLockError::WouldBlock)) = directory.as_ref().map(File::try_lock) {
        return Err(Failure::new(
            Exit::Refused,
            "another `seed --new-account` is at work in this directory, and .env holds one account; wait for it to end\nNothing was seeded.",
        ));
    }
    Ok(directory)
}

/// Signs up, and saves the keys before anything is seeded, so that a seeding that stops can go on.
pub(super) async fn make(
    suite: &Suite,
    environment: &Environment,
    stop: &CancellationToken,
) -> Result<Target, Failure> {
    let origin = target::origin(environment)?;
    // A file that cannot take the keys is found before there is an account.
    EnvFile::require_plain_file()?;
    EnvFile::read()?.with(&SAVED.map(|name| (name, "trial")))?;

    let throwaway = throwaway::sign_up(suite, &origin, stop).await?;
    let saving = stop.run_until_cancelled(save_keys(suite, &throwaway.account));
    match saving
        .await
        .unwrap_or_else(|| Err(refused(SeedError::Interrupted)))
    {
        Ok(seeding_key) => {
            announce(&throwaway.keep());
            Ok(Target::new(origin, seeding_key))
        }
        Err(failure) => {
            throwaway::delete(throwaway).await;
            Err(failure)
        }
    }
}

/// The account in `.env`, whatever keys the shell holds, for going on with a seeding that stopped.
pub(super) async fn reopen(environment: &Environment) -> Result<Target, Failure> {
    let origin = target::origin(environment)?;
    let Some(account) = target::saved_account(environment, &origin) else {
        return Err(Failure::new(
            Exit::Usage,
            ".env holds no account that --new-account made, so the journal is of another; give --resume alone",
        ));
    };
    let key = account.endless_key(Access::Full).await.map_err(refused)?;
    Ok(Target::new(origin, key))
}

/// Returns a further key to seed with, so that the saved ones have their whole quota.
async fn save_keys(suite: &Suite, account: &Account) -> Result<Key, Failure> {
    let seeding_key = account.endless_key(Access::Full).await.map_err(refused)?;
    let client = Client::new(account.origin().clone(), seeding_key.clone(), 1);
    let server = client.identify().await.map_err(refused)?;
    seed::require_fit(suite, &client, &server)
        .await
        .map_err(refused)?;

    let write_key = account.make_key(Access::Full).await.map_err(refused)?;
    let read_key = account.make_key(Access::Read).await.map_err(refused)?;
    let login = account.login();
    let file = EnvFile::read()?.with(&[
        // The keys are good at no other address.
        (APP_URL, &account.origin().to_string()),
        (WRITE_KEY, write_key.expose()),
        (READ_KEY, read_key.expose()),
        (EMAIL, &login.email),
        (PASSWORD, login.password.expose()),
    ])?;
    file.save()?;
    Ok(seeding_key)
}

fn refused(error: impl Into<SeedError>) -> Failure {
    Failure::new(
        Exit::Refused,
        format!("{}\nNothing was seeded.", error.into()),
    )
}

fn announce(account: &Account) {
    terminal::note(&format!(
        "Signed up {}. Its keys and password are in .env; keep that file out of version control.",
        account.login().email
    ));
    let overridden: Vec<_> = SAVED
        .into_iter()
        .filter(|name| shell_overrides(name))
        .collect();
    if !overridden.is_empty() {
        terminal::note(&format!(
            "warning: your shell sets {}, and the shell wins over .env. To use the new account, first run `unset {}`.",
            listed(&overridden, 4),
            overridden.join(" ")
        ));
    }
}
