//! Keeps long computing off the threads that serve sockets, probes and etcd's keep-alives.
//!
//! Moving a request costs more than most requests do, and its cost cannot be read off it. So the server remembers which
//! user's requests of which kind have lately held a thread, and moves only those.

use std::cell::Cell;
use std::future::poll_fn;
use std::hash::{BuildHasher, Hash};
use std::pin::Pin;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use crdplane_object::deadline;
use foldhash::fast::RandomState;
use rustix::time::{ClockId, clock_gettime};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

const LONG: Duration = Duration::from_millis(5);
/// How many quick requests in a row bring a kind back to the socket threads.
const PROBATION: u8 = 8;
const LANES: usize = 128;

pub struct Computing {
    hasher: RandomState,
    lanes: Vec<Lane>,
}

/// The kinds of request with one hash.
pub struct Lane {
    probation: AtomicU8,
    /// One for each core: more at once would only take more memory, and the others' share of the processor.
    turns: Semaphore,
}

impl Computing {
    pub fn new() -> Self {
        let cores = Handle::current().metrics().num_workers();
        let lane = |_| Lane { probation: AtomicU8::new(0), turns: Semaphore::new(cores) };
        Self { hasher: RandomState::default(), lanes: (0..LANES).map(lane).collect() }
    }

    pub fn lane(&self, kind: impl Hash) -> &Lane {
        &self.lanes[self.hasher.hash_one(kind) as usize % LANES]
    }
}

impl Lane {
    /// Runs `work`, whose loops end early once `deadline` has passed.
    pub async fn run<F: Future>(&self, deadline: Option<Instant>, mut work: Pin<&mut F>) -> F::Output {
        let mut was_long = false;
        loop {
            let turn = match self.probation.load(Relaxed) {
                0 => None,
                _ => Box::pin(self.turns.acquire()).await.ok(),
            };
            let is_moved = turn.is_some() && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
            let mut step = |context: &mut Context<'_>| {
                let began = Reading::recent();
                let progress = deadline::within(deadline, || work.as_mut().poll(context));
                if began.has_computed_long() {
                    was_long = true;
                    self.probation.store(PROBATION, Relaxed);
                }
                progress
            };
            let progress =
                poll_fn(|context| Poll::Ready(if is_moved { block_in_place(|| step(context)) } else { step(context) }))
                    .await;
            drop(turn);
            if let Poll::Ready(output) = progress {
                if !was_long {
                    let _ = self.probation.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
                }
                return output;
            }
            until_woken().await;
        }
    }
}

/// A thread's own processor time. On a busy machine any request may take long by the clock, and moving those would only
/// start more threads, each with memory of its own.
#[derive(Clone, Copy)]
struct Reading {
    at: Instant,
    used: Duration,
}

impl Reading {
    /// Taking one is a system call, so quick requests in a row share it.
    fn recent() -> Self {
        thread_local!(static LAST: Cell<Option<Reading>> = const { Cell::new(None) });
        let now = Instant::now();
        let last = LAST.get().filter(|last| now.duration_since(last.at) < LONG / 5);
        let reading = last.unwrap_or_else(|| Self { at: now, used: processor_time() });
        LAST.set(Some(reading));
        reading
    }

    fn has_computed_long(self) -> bool {
        self.at.elapsed() > LONG && processor_time().saturating_sub(self.used) > LONG
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

async fn until_woken() {
    let mut has_slept = false;
    poll_fn(|_| if std::mem::replace(&mut has_slept, true) { Poll::Ready(()) } else { Poll::Pending }).await;
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::sync::{Arc, mpsc};

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_kind_that_only_waited_for_the_processor_is_not_moved() {
        let computing = Computing::new();
        let lane = computing.lane("gets");
        lane.run(None, pin!(async { std::thread::sleep(LONG * 2) })).await;
        assert_eq!(lane.probation.load(Relaxed), 0);
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn a_kind_that_held_the_thread_leaves_it_to_others_from_then_on() {
        let computing = Arc::new(Computing::new());
        let heavy = tokio::spawn(async move {
            let lane = computing.lane("lists");
            let compute = async {
                let end = processor_time() + LONG * 2;
                while processor_time() < end {}
            };
            lane.run(None, pin!(compute)).await;
            // Only the runtime's one thread can send this.
            let (sender, receiver) = mpsc::channel();
            let blocked = async move {
                tokio::spawn(async move { sender.send(()) });
                receiver.recv_timeout(Duration::from_mins(2))
            };
            lane.run(None, pin!(blocked)).await
        });
        assert_eq!(heavy.await.unwrap(), Ok(()));
    }
}
