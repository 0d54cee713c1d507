//! A key that is replaced each time its quota is spent, however many requests share it.

use std::{
    fmt,
    sync::{
        Arc, RwLock, RwLockReadGuard,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use futures::future::BoxFuture;

use super::{Key, Secret};

/// If this many new keys in a row get nowhere, the quota is not the cause.
const MOST_FRUITLESS: usize = 3;

/// Makes further keys of one account.
pub(crate) trait KeyMaker: Send + Sync {
    /// A key with the same access. `None` if the refused one is not of this account.
    fn replace<'a>(&'a self, refused: &'a Key) -> BoxFuture<'a, Result<Option<Key>, String>>;
}

pub(super) struct Renewal {
    maker: Box<dyn KeyMaker>,
    /// Oldest first. Those that are spent must still be redacted.
    made: RwLock<Vec<Arc<Secret>>>,
    /// Held while a key is made. It keeps a failure, so that those who waited do not each try again.
    turn: tokio::sync::Mutex<Option<Result<bool, String>>>,
    /// How many keys have been made since a request was last accepted.
    fruitless: AtomicUsize,
}

impl Renewal {
    pub fn made(&self) -> RwLockReadGuard<'_, Vec<Arc<Secret>>> {
        self.made.read().expect("never poisoned")
    }
}

impl fmt::Debug for Renewal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Renewal")
    }
}

impl Key {
    /// This key, and after it as many as are needed. Clones share them.
    pub(crate) fn renewed_by(self, maker: impl KeyMaker + 'static) -> Self {
        let renewal = Renewal {
            maker: Box::new(maker),
            made: RwLock::default(),
            turn: tokio::sync::Mutex::default(),
            fruitless: AtomicUsize::new(0),
        };
        Self {
            renewal: Some(Arc::new(renewal)),
            ..self
        }
    }

    pub(crate) fn is_renewable(&self) -> bool {
        self.renewal.is_some()
    }

    /// The key to send now, which never changes.
    pub(crate) fn current(&self) -> Self {
        let latest = self
            .renewal
            .as_ref()
            .and_then(|renewal| renewal.made().last().cloned());
        Self {
            first: latest.unwrap_or_else(|| self.first.clone()),
            renewal: None,
        }
    }

    pub(crate) fn note_accepted(&self) {
        if let Some(renewal) = &self.renewal {
            renewal.fruitless.store(0, Relaxed);
        }
    }

    /// Whether there is now another key than `refused` to try. An error says why none could be made.
    pub(crate) async fn renew(&self, refused: &Key) -> Result<bool, String> {
        let Some(renewal) = &self.renewal else {
            return Ok(false);
        };
        let mut failure = renewal.turn.lock().await;
        if self.current().expose() != refused.expose() {
            // Another request has seen to it.
            return Ok(true);
        }
        if let Some(failure) = &*failure {
            return failure.clone();
        }
        if renewal.fruitless.load(Relaxed) >= MOST_FRUITLESS {
            return Ok(false);
        }
        match renewal.maker.replace(refused).await {
            Ok(Some(key)) => {
                renewal.fruitless.fetch_add(1, Relaxed);
                renewal
                    .made
                    .write()
                    .expect("never poisoned")
                    .push(key.first);
                Ok(true)
            }
            Ok(None) => failure.insert(Ok(false)).clone(),
            Err(cause) => failure.insert(Err(cause)).clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Counting(AtomicUsize);

    impl KeyMaker for Counting {
        fn replace<'a>(&'a self, _: &'a Key) -> BoxFuture<'a, Result<Option<Key>, String>> {
            let number = self.0.fetch_add(1, Relaxed) + 1;
            Box::pin(async move { Ok(Key::new(&format!("secret-key-{number}")).ok()) })
        }
    }

    fn renewable() -> Key {
        let first = Key::new("secret-key-0").unwrap();
        first.renewed_by(Counting(AtomicUsize::new(0)))
    }

    #[tokio::test]
    async fn requests_that_met_one_spent_key_share_one_new_key() {
        let key = renewable();
        let spent = key.current();
        assert_eq!(key.renew(&spent).await, Ok(true));
        assert_eq!(key.clone().renew(&spent).await, Ok(true));
        assert_eq!(key.header(""), "secret-key-1");
        assert_eq!(
            key.scrub("secret-key-0, secret-key-1".into()),
            "[key], [key]"
        );
    }

    #[tokio::test]
    async fn keys_that_get_nowhere_are_not_made_for_ever() {
        let key = renewable();
        for _ in 0..MOST_FRUITLESS {
            assert_eq!(key.renew(&key.current()).await, Ok(true));
        }
        assert_eq!(key.renew(&key.current()).await, Ok(false));
        key.note_accepted();
        assert_eq!(key.renew(&key.current()).await, Ok(true));
    }
}
