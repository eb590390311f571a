//! How much history is kept.

use std::time::Duration;

/// How much history is kept for watches and continued lists.
#[derive(Clone, Copy, Debug)]
pub struct HistoryLimits {
    pub age: Duration,
    /// For one type.
    pub bytes: usize,
    /// For all types. Past it, those with the most give way.
    pub total_bytes: usize,
    /// A change this young is kept past those two sizes, and so is a backlog that a client read from this recently.
    pub grace: Duration,
    /// For all types, with what the grace keeps. A backlog may take half, and writes wait before it is reached.
    pub peak_bytes: usize,
    /// A change this old is compressed, or one as old as the grace while a watcher is busy.
    pub packed_after: Duration,
}

impl HistoryLimits {
    /// From this size on, writes to the types that have much history wait.
    pub(crate) const fn crowded(self) -> usize {
        self.peak_bytes / 3 * 2
    }

    /// From this size on, all writes that add to the history wait.
    pub(crate) const fn full(self) -> usize {
        self.peak_bytes / 6 * 5
    }

    /// How much the histories may grow before their sum is looked at again.
    pub(crate) const fn slack(self) -> usize {
        self.total_bytes / 8
    }

    /// The limits for one type under which histories of these `sizes` fit together, with slack.
    pub(crate) fn shared_among(self, mut sizes: Vec<usize>) -> Self {
        sizes.sort_unstable();
        let mut room = self.total_bytes - self.slack();
        for (index, &size) in sizes.iter().enumerate() {
            let share = room / (sizes.len() - index);
            if size > share {
                return Self { bytes: share.min(self.bytes), ..self };
            }
            room -= size;
        }
        self
    }
}

impl Default for HistoryLimits {
    fn default() -> Self {
        Self {
            age: Duration::from_secs(300),
            bytes: 16 << 20,
            total_bytes: 64 << 20,
            grace: Duration::from_secs(10),
            peak_bytes: 384 << 20,
            packed_after: Duration::from_millis(100),
        }
    }
}
