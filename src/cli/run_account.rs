//! The account that `run` asks about: one of its own making, or the user's once it is known to be right.

use tokio_util::sync::CancellationToken;

use super::{
    Exit, Failure, proof, suite,
    target::{DEFAULT_CONCURRENCY, Target},
    terminal,
};
use crate::{
    diagnostic::{counted, listed},
    fixture::Suite,
    reactive_resume::{Access, Account, Server, ServerError},
    seed::{self, Mismatch, Plan, SeedError, Unsupported},
};

/// Enough to show what kind of mistake it is. `verify` lists them all.
const MOST_DIFFERENCES: usize = 10;

/// Seeds a new account and reads it back. Returns it with a key of that access.
pub(super) async fn fill(
    suite: &Suite,
    account: &Account,
    access: Access,
    stop: &CancellationToken,
) -> Result<Target, Failure> {
    let with_key = async |access| match account.endless_key(access).await {
        Ok(key) => Ok(Target::new(account.origin().clone(), key)),
        Err(error) => Err(not_seeded(error.into())),
    };
    let client = with_key(Access::Full).await?.client(DEFAULT_CONCURRENCY);
    let plan = Plan::new(&suite.history);
    let bar = terminal::progress_bar(plan.writes(), "writes");
    let options = seed::Options {
        stop: stop.clone(),
        progress: Some(&|done| bar.set_position(done as u64)),
        ..seed::Options::default()
    };
    let seeded = seed::seed(suite, &plan, &client, options).await;
    bar.finish_and_clear();

    let seeded = seeded.map_err(not_seeded)?;
    let verdict = proof::verdict(&seeded.proof, "Read back over REST");
    if !seeded.proof.holds() {
        let message = format!(
            "the server did not store what was sent, so a score on it would mean nothing.\n{verdict}No model was called."
        );
        return Err(Failure::new(Exit::Wrong, message).with("drift", &seeded.proof.drift));
    }
    terminal::note(&format!(
        "Seeded {} on {} at {}.\n{}{verdict}",
        account.login().email,
        seeded.server,
        account.origin(),
        proof::warnings(&[&seeded.proof])
    ));
    with_key(access).await
}

fn not_seeded(error: SeedError) -> Failure {
    let exit = match error {
        SeedError::Stopped(_) => Exit::Unfinished,
        _ => Exit::Refused,
    };
    Failure::new(exit, format!("{error}\nNo model was called."))
}

/// Refuses an account on which any of these questions of the suite has another answer.
pub(super) async fn require_right(
    suite: &Suite,
    questions: &[usize],
    target: &Target,
) -> Result<(), Failure> {
    let _spinner = terminal::spinner("Checking the account");
    let client = target.client(DEFAULT_CONCURRENCY);
    let server = match client.identify().await {
        Ok(server) => server,
        Err(ServerError::Unintelligible { .. }) => {
            terminal::note(&format!(
                "warning: {} has no REST API of Reactive Resume's, so its account is not checked against the suite.",
                target.origin
            ));
            return Ok(());
        }
        Err(error) => return Err(unchecked(error)),
    };
    match seed::precheck(suite, questions, &client, server.generation).await {
        Ok(None) => Ok(()),
        Ok(Some(mismatch)) => Err(wrong_account(suite, &server, &mismatch, questions.len())),
        Err(error) => Err(unchecked(error)),
    }
}

fn unchecked(error: ServerError) -> Failure {
    Failure::new(
        Exit::Refused,
        format!(
            "the account could not be checked against the suite: {error}\nNo model was called."
        ),
    )
}

fn wrong_account(suite: &Suite, server: &Server, mismatch: &Mismatch, asked: usize) -> Failure {
    let flag = suite::flag(&suite.location);
    let mut text = if mismatch.is_empty_account {
        "the account is empty: this suite has not been seeded into it.\n".to_owned()
    } else {
        differences(mismatch, asked)
    };
    text += "No model was called.\n";
    text += &match Unsupported::check(suite, server) {
        Err(unsupported) => unsupported.to_string(),
        Ok(()) if mismatch.is_empty_account => format!(
            "Next: `resume-eval seed --seed{flag}` fills it; or add --new-account, to run in an account that is made, seeded and deleted for you."
        ),
        Ok(()) => format!(
            "Next: `resume-eval seed --seed --new-account{flag}` seeds the suite as it is now into a new account; or add --new-account to this command."
        ),
    };
    Failure::new(Exit::Refused, text)
        .with("answers", &mismatch.answers)
        .with("drift", &mismatch.drift)
}

fn differences(mismatch: &Mismatch, asked: usize) -> String {
    let wrong = mismatch.answers.iter().map(|answer| &answer.id);
    let mut text = format!(
        "the account does not hold this suite: it gives another answer to {} of {} ({}). It differs here:\n",
        mismatch.answers.len(),
        counted(asked, "question"),
        listed(wrong, 5)
    );
    text += &proof::differences(&mismatch.drift, MOST_DIFFERENCES);
    text
}
