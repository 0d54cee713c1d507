//! Reads an account that has just been seeded, in as few requests as prove it.

use super::Proof;
use crate::{
    fixture::Suite,
    question::record_bytes,
    reactive_resume::{
        Client, Generation, ReadOptions, Reader, ServerError, Source, WithExport, schema::RESUMES,
    },
    record::{Records, Role, Value},
};

/// Well under the limit on a reply, since an export also holds the versions that the server made itself.
const LARGEST_EXPORT_BYTES: usize = 16 << 20;

pub(super) async fn read_back(
    suite: &Suite,
    client: &Client,
    generation: Generation,
) -> Result<Proof, ServerError> {
    let options = ReadOptions::quickest(generation, client.concurrency);
    if fits_one_export(suite.account()) {
        let by_export = async { prove(suite, &WithExport::fetch(client).await?, options).await };
        match by_export.await {
            Ok(proof) if proof.holds() => return Ok(proof),
            Err(error @ ServerError::Redirected { .. }) => return Err(error),
            // The fault may be the export's alone, so the routes that `verify` takes decide.
            _ => {}
        }
    }
    prove(suite, client, options).await
}

async fn prove(
    suite: &Suite,
    source: &impl Source,
    options: ReadOptions,
) -> Result<Proof, ServerError> {
    let reader = Reader::new(source, options);
    let live = reader.account().await?;
    Ok(Proof::new(
        suite,
        &live,
        options.generation,
        reader.remarks.take(),
    ))
}

/// Whether the account's export would save requests, and come in one reply.
pub(super) fn fits_one_export(account: &Records) -> bool {
    let mut bytes = 0;
    for record in account.all() {
        bytes += record_bytes(record);
        for (field, value) in record.own_values() {
            if field.is_snapshot() || field.role == Role::Versions {
                let copies = value.items().iter().filter_map(Value::as_record);
                bytes += copies.map(record_bytes).sum::<usize>();
            }
        }
        if bytes > LARGEST_EXPORT_BYTES {
            return false;
        }
    }
    !account.list(RESUMES).is_empty()
}
