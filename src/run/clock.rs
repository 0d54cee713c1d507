//! Tells time that the model used from time that it was kept waiting.

use std::time::Duration;

use tokio::time::Instant;

/// The pace of one attempt.
pub(super) struct Clock {
    last_progress: Instant,
    longest_step: Duration,
    /// On pauses and failed requests.
    lost: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self {
            last_progress: Instant::now(),
            longest_step: Duration::ZERO,
            lost: Duration::ZERO,
        }
    }

    /// A reply or a result has come. `lost` of the wait for it went on retries.
    pub fn step(&mut self, lost: Duration) {
        self.longest_step = self.longest_step.max(self.last_progress.elapsed());
        self.last_progress = Instant::now();
        self.lost += lost;
    }

    /// Whether a time limit went mostly on retries, or ended on a request that hung.
    pub fn was_kept_waiting(&self, limit: Duration) -> bool {
        let pending = self.last_progress.elapsed();
        let mostly_waited = self.lost + pending > limit / 2;
        let hung = pending > (limit / 4).max(self.longest_step * 3);
        mostly_waited || hung
    }
}
