//! The way to the writer thread, which gathers concurrent writes so that they share a sync.
//!
//! A sync costs as much CPU as a dozen writes. So after a batch the writer waits a moment for half of the clients
//! that were writing to come back; the others keep the cores busy during the sync. One that writes alone never waits.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// The longest wait, from the end of the previous batch.
const LINGER: Duration = Duration::from_millis(2);

struct State<T> {
    jobs: Vec<T>,
    /// The writer is woken when there are this many.
    wanted: usize,
    closed: bool,
}

pub(super) struct Queue<T> {
    state: Mutex<State<T>>,
    enough: Condvar,
}

impl<T> Queue<T> {
    pub const fn new() -> Self {
        Self { state: Mutex::new(State { jobs: Vec::new(), wanted: 1, closed: false }), enough: Condvar::new() }
    }

    /// Drops the job if the queue is closed.
    pub fn push(&self, job: T) {
        let mut state = self.state.lock();
        if !state.closed {
            state.jobs.push(job);
            if state.jobs.len() == state.wanted {
                self.enough.notify_one();
            }
        }
    }

    /// How many jobs wait.
    pub fn len(&self) -> usize {
        self.state.lock().jobs.len()
    }

    /// Moves the next jobs to the empty `jobs`, given how many `clients` are believed to be writing.
    pub fn take(&self, jobs: &mut Vec<T>, clients: usize) {
        let mut state = self.state.lock();
        if clients > 1 {
            state.wanted = clients / 2 + 1;
            self.enough.wait_while_for(&mut state, |state| state.jobs.len() < state.wanted, LINGER);
        }
        state.wanted = 1;
        self.enough.wait_while(&mut state, |state| state.jobs.is_empty());
        std::mem::swap(jobs, &mut state.jobs);
    }

    /// Drops the jobs that wait, and all later ones.
    pub fn close(&self) {
        let mut state = self.state.lock();
        state.closed = true;
        state.jobs.clear();
    }
}
