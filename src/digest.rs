//! Short fingerprints. Logs store them, so the way that they are made must never change.

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The fingerprint of a value's JSON.
pub(crate) fn digest(value: &impl Serialize) -> String {
    digest_of(&serde_json::to_vec(value).expect("it is plain data"))
}

pub(crate) fn digest_of(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..12])
}
