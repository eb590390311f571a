//! API Priority and Fairness, second half: who is served now, who waits, and who is turned away.
//!
//! Each flow has a queue of its own, so no two share their fate as they can under Kubernetes' shuffle sharding.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crdplane_object::{ApiError, Str, Value};
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::timeout;

/// A priority level's part of the seats.
pub struct Share {
    pub level: Str,
    nominal: usize,
    /// The part of `nominal` that is never lent.
    reserved: usize,
    /// With what it may borrow.
    most: usize,
    /// What all levels lend.
    pool: usize,
    /// How many may wait. Zero if the level does not queue.
    waiting_per_flow: usize,
    waiting: usize,
}

pub struct Ticket {
    pub share: Arc<Share>,
    pub flow: u64,
}

impl Share {
    /// The shares of the PriorityLevelConfigurations that are not exempt.
    pub fn divide(seats: usize, levels: &[Value]) -> Vec<Arc<Self>> {
        let count = |value: &Value| value.as_i64().and_then(|number| usize::try_from(number).ok());
        let percent =
            |whole: usize, part: &Value| count(part).map(|part| whole.saturating_mul(part).saturating_add(50) / 100);
        let weight = |spec: &Value| count(&spec["nominalConcurrencyShares"]).unwrap_or(0);
        let total: usize = levels.iter().map(|it| weight(&it["spec"]["limited"]) + weight(&it["spec"]["exempt"])).sum();
        let share = |level: &Value| {
            let spec = level["spec"].get("limited")?;
            let nominal = seats.saturating_mul(weight(spec)).div_ceil(total.max(1));
            let queuing = |field: &str| count(&spec["limitResponse"]["queuing"][field]).unwrap_or(0);
            Some(Self {
                level: level.name().into(),
                nominal,
                reserved: nominal.saturating_sub(percent(nominal, &spec["lendablePercent"]).unwrap_or(0)),
                most: nominal.saturating_add(percent(nominal, &spec["borrowingLimitPercent"]).unwrap_or(seats)),
                pool: 0,
                waiting_per_flow: queuing("handSize").saturating_mul(queuing("queueLengthLimit")),
                waiting: queuing("queues").saturating_mul(queuing("queueLengthLimit")),
            })
        };
        let shares: Vec<_> = levels.iter().filter_map(share).collect();
        let pool = shares.iter().map(|share| share.nominal - share.reserved).sum();
        shares.into_iter().map(|share| Arc::new(Self { pool, ..share })).collect()
    }

    /// For the requests that no FlowSchema matches.
    pub fn undivided(seats: usize) -> Arc<Self> {
        let (nominal, reserved, most, waiting) = (seats, seats, seats, seats);
        Arc::new(Self { level: Str::default(), nominal, reserved, most, pool: 0, waiting_per_flow: waiting, waiting })
    }
}

/// The levels that have requests right now.
#[derive(Clone, Default)]
pub struct Seats(Arc<Mutex<HashMap<Str, Level>>>);

struct Level {
    share: Arc<Share>,
    seated: usize,
    /// Seats past the level's share, one at most for each flow.
    spare: usize,
    waiting: usize,
    flows: HashMap<u64, Flow>,
}

#[derive(Default)]
struct Flow {
    seated: usize,
    waiting: VecDeque<oneshot::Sender<Seat>>,
}

/// It is free again when this is dropped.
pub struct Seat {
    seats: Seats,
    level: Str,
    flow: u64,
    is_spare: bool,
}

fn drawn_from_pool(levels: &HashMap<Str, Level>) -> usize {
    levels.values().map(|level| level.seated.saturating_sub(level.share.reserved)).sum()
}

impl Level {
    fn new(share: Arc<Share>) -> Self {
        Self { share, seated: 0, spare: 0, waiting: 0, flows: HashMap::default() }
    }

    /// A flow that has no seat gets a spare one, so that another's flood cannot shut it out.
    fn seat(&mut self, flow: u64, drawn: usize, seats: &Seats) -> Option<Seat> {
        let (share, own) = (&self.share, self.flows.get(&flow).map_or(0, |flow| flow.seated));
        let is_spare = self.seated >= share.nominal && (self.seated >= share.most || drawn >= share.pool);
        if is_spare && (own > 0 || self.spare >= share.nominal || share.waiting == 0) {
            return None;
        }
        *(if is_spare { &mut self.spare } else { &mut self.seated }) += 1;
        self.flows.entry(flow).or_default().seated += 1;
        Some(Seat { seats: seats.clone(), level: share.level.clone(), flow, is_spare })
    }

    fn enqueue(&mut self, flow: u64) -> Option<oneshot::Receiver<Seat>> {
        let has_room = |level: &Self| {
            let own = level.flows.get(&flow).map_or(0, |flow| flow.waiting.len());
            own < level.share.waiting_per_flow && level.waiting < level.share.waiting
        };
        if !has_room(self) {
            self.forget_the_departed();
        }
        has_room(self).then(|| {
            let (sender, receiver) = oneshot::channel();
            self.flows.entry(flow).or_default().waiting.push_back(sender);
            self.waiting += 1;
            receiver
        })
    }

    /// All wait equally long, so those that gave up are mostly at the head of their queue.
    fn forget_the_departed(&mut self) {
        self.flows.retain(|_, flow| {
            while flow.waiting.pop_front_if(|sender| sender.is_closed()).is_some() {
                self.waiting -= 1;
            }
            flow.seated > 0 || !flow.waiting.is_empty()
        });
    }

    /// The next turn is that of the flow with the fewest seats.
    fn call_next(&mut self, drawn: usize, seats: &Seats) -> Option<(oneshot::Sender<Seat>, Seat)> {
        if self.waiting == 0 {
            return None;
        }
        self.forget_the_departed();
        let waiting = self.flows.iter().filter(|(_, flow)| !flow.waiting.is_empty());
        let flow = *waiting.min_by_key(|(_, flow)| flow.seated)?.0;
        let seat = self.seat(flow, drawn, seats)?;
        self.waiting -= 1;
        self.flows.entry(flow).or_default().waiting.pop_front().map(|sender| (sender, seat))
    }
}

impl Seats {
    pub async fn take(&self, Ticket { share, flow }: Ticket, patience: Duration) -> Result<Seat, ApiError> {
        let turn = {
            let mut levels = self.0.lock();
            let drawn = drawn_from_pool(&levels);
            let level = levels.entry(share.level.clone()).or_insert_with(|| Level::new(share.clone()));
            level.share = share;
            match level.seat(flow, drawn, self) {
                Some(seat) => return Ok(seat),
                None => level.enqueue(flow),
            }
        };
        let seat = match turn {
            Some(turn) => Box::pin(timeout(patience, turn)).await.ok().and_then(Result::ok),
            None => None,
        };
        seat.ok_or_else(|| {
            ApiError::new(429, "TooManyRequests", "Too many requests, please try again later.").retry_after(1)
        })
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut levels = self.seats.0.lock();
        if let Some(level) = levels.get_mut(&self.level) {
            *(if self.is_spare { &mut level.spare } else { &mut level.seated }) -= 1;
            let flow = level.flows.entry(self.flow).or_default();
            flow.seated -= 1;
            if flow.seated == 0 && flow.waiting.is_empty() {
                level.flows.remove(&self.flow);
            }
        }
        let mut called = Vec::new();
        loop {
            let drawn = drawn_from_pool(&levels);
            let Some(next) = levels.values_mut().find_map(|level| level.call_next(drawn, &self.seats)) else { break };
            called.push(next);
        }
        levels.retain(|_, level| !level.flows.is_empty());
        // A seat that nobody takes any more is dropped in turn, which needs the lock.
        drop(levels);
        called.into_iter().for_each(|(sender, seat)| drop(sender.send(seat)));
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;
    use futures_util::FutureExt;

    use super::*;

    const LONG: Duration = Duration::from_hours(1);

    /// Two levels of two seats, of which the second lends one. Two of a flow may wait.
    fn shares() -> Vec<Arc<Share>> {
        let level = |name: &str, lendable: i64| {
            let queuing = value!({"handSize": 1, "queueLengthLimit": 2, "queues": 8});
            let limited = value!({"nominalConcurrencyShares": 1, "lendablePercent": lendable, "limitResponse": {"queuing": queuing}});
            value!({"metadata": {"name": name}, "spec": {"limited": limited}})
        };
        Share::divide(4, &[level("keeps", 0), level("lends", 50)])
    }

    #[tokio::test]
    async fn a_flood_borrows_then_waits_then_is_refused_and_shuts_nobody_out() {
        let (seats, shares) = (Seats::default(), shares());
        let take = |level: usize, flow| Box::pin(seats.take(Ticket { share: shares[level].clone(), flow }, LONG));
        let at_once = |level, flow| take(level, flow).now_or_never().unwrap();
        let mut flood = vec![at_once(0, 1).unwrap(), at_once(0, 1).unwrap(), at_once(0, 1).unwrap()];
        let mut waiting = [take(0, 1), take(0, 1)];
        assert!(waiting.iter_mut().all(|turn| turn.now_or_never().is_none()));
        assert_eq!(at_once(0, 1).err().unwrap().code, 429);

        let (neighbour, lender) = (at_once(0, 2).unwrap(), [at_once(1, 3).unwrap(), at_once(1, 3).unwrap()]);
        drop(lender);
        let mut second = take(0, 2);
        assert!((&mut second).now_or_never().is_none());
        flood.pop();
        let second = second.now_or_never().expect("the flow with fewer seats goes first").unwrap();

        drop((waiting, flood, neighbour, second));
        assert!(seats.0.lock().is_empty());
    }
}
