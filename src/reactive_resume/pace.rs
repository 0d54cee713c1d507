//! Full speed until the server says 429; from then on, its own rate.

use std::{collections::HashMap, sync::Mutex, time::Duration};

use tokio::time::{Instant, sleep_until};

/// The server's limit counts writes over this long.
const WINDOW: Duration = Duration::from_secs(60);

/// The server counts each target apart, so only a bucket that has been refused is slowed.
#[derive(Default)]
pub(super) struct Pacer(Mutex<HashMap<String, Pace>>);

struct Pace {
    next: Instant,
    gap: Duration,
}

impl Pacer {
    pub async fn wait_turn(&self, bucket: &str) {
        let turn = self
            .0
            .lock()
            .expect("never poisoned")
            .get_mut(bucket)
            .map(|pace| {
                let turn = pace.next.max(Instant::now());
                pace.next = turn + pace.gap;
                turn
            });
        if let Some(turn) = turn {
            sleep_until(turn).await;
        }
    }

    pub fn refused(&self, bucket: &str, wait: Duration, limit: Option<u32>) {
        let (resume_at, gap) = (
            Instant::now() + wait,
            limit
                .and_then(|limit| WINDOW.checked_div(limit))
                .unwrap_or_default(),
        );
        let mut buckets = self.0.lock().expect("never poisoned");
        let pace = buckets.entry(bucket.to_owned()).or_insert(Pace {
            next: resume_at,
            gap,
        });
        pace.next = pace.next.max(resume_at);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn only_a_refused_bucket_is_paced() {
        let (pacer, start) = (Pacer::default(), Instant::now());
        pacer.refused("shared", Duration::from_secs(5), Some(300));
        pacer.wait_turn("another").await;
        assert_eq!(start.elapsed(), Duration::ZERO);
        for _ in 0..11 {
            pacer.wait_turn("shared").await;
        }
        assert_eq!(start.elapsed(), Duration::from_secs(7));
    }
}
