//! Faults that a test asks for by name, such as `500,verb=create,type=secrets`.

use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crdplane_object::formats::parse_go_duration;
use parking_lot::RwLock;

use super::{Attempt, Delivery, Faults, Refusal};

const DEFAULT_DELAY: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Effect {
    Refuse(Refusal),
    LoseReply,
    DelayEvent,
    ExpireWatch,
}

#[derive(Debug, Clone)]
pub struct FaultRule {
    effect: Effect,
    client: Option<String>,
    verb: Option<String>,
    resource: Option<String>,
    /// How many matches pass unharmed, and how many after those do not.
    after: usize,
    times: usize,
    delay: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum FaultRuleError {
    #[error("{0:?} is no fault; there are 500, 409, 429, lost-reply, late-event and expired-watch")]
    Effect(String),
    #[error(
        "{0:?} is none of client=NAME, verb=create|update|delete, type=PLURAL[.GROUP], after=COUNT, times=COUNT and delay=DURATION"
    )]
    Setting(String),
}

impl FromStr for FaultRule {
    type Err = FaultRuleError;

    fn from_str(text: &str) -> Result<Self, FaultRuleError> {
        let mut parts = text.split(',');
        let effect = match parts.next().unwrap_or_default() {
            "500" => Effect::Refuse(Refusal::Failure),
            "409" => Effect::Refuse(Refusal::Conflict),
            "429" => Effect::Refuse(Refusal::Throttled),
            "lost-reply" => Effect::LoseReply,
            "late-event" => Effect::DelayEvent,
            "expired-watch" => Effect::ExpireWatch,
            other => return Err(FaultRuleError::Effect(other.to_owned())),
        };
        let mut rule =
            Self { effect, client: None, verb: None, resource: None, after: 0, times: 1, delay: DEFAULT_DELAY };
        for part in parts {
            rule.set(part).ok_or_else(|| FaultRuleError::Setting(part.to_owned()))?;
        }
        Ok(rule)
    }
}

impl FaultRule {
    fn set(&mut self, setting: &str) -> Option<()> {
        match setting.split_once('=')? {
            ("client", name) => self.client = Some(name.to_owned()),
            ("verb", verb @ ("create" | "update" | "delete")) => self.verb = Some(verb.to_owned()),
            ("type", resource) => self.resource = Some(resource.to_owned()),
            ("after", count) => self.after = count.parse().ok()?,
            ("times", count) => self.times = count.parse().ok()?,
            ("delay", text) => self.delay = Duration::from_nanos(parse_go_duration(text)?.try_into().ok()?),
            _ => return None,
        }
        Some(())
    }

    fn matches(&self, user: &str, agent: &str, verb: &str, resource: &str) -> bool {
        self.client.as_ref().is_none_or(|client| client == user || agent.starts_with(client))
            && self.verb.as_ref().is_none_or(|wanted| wanted == verb)
            && self.resource.as_deref().is_none_or(|it| it == resource || Some(it) == resource.split('.').next())
    }
}

/// Each rule, with how often it has matched.
#[derive(Debug, Default)]
pub struct FaultRules(RwLock<Vec<(FaultRule, AtomicUsize)>>);

impl FaultRules {
    pub fn add(&self, rule: FaultRule) {
        self.0.write().push((rule, AtomicUsize::new(0)));
    }

    /// What `read` makes of the first rule that is due.
    fn due<T>(&self, [user, agent, verb, resource]: [&str; 4], read: impl Fn(&FaultRule) -> Option<T>) -> Option<T> {
        self.0.read().iter().find_map(|(rule, matched)| {
            let effect = read(rule).filter(|_| rule.matches(user, agent, verb, resource))?;
            let earlier = matched.fetch_add(1, Relaxed);
            earlier.checked_sub(rule.after).is_some_and(|harmed| harmed < rule.times).then_some(effect)
        })
    }
}

fn described<'a>(attempt: &'a Attempt<'_>) -> [&'a str; 4] {
    [attempt.user, attempt.agent, attempt.verb, &attempt.key.resource]
}

impl Faults for FaultRules {
    fn before_commit(&self, attempt: &Attempt<'_>) -> Option<Refusal> {
        self.due(described(attempt), |rule| match rule.effect {
            Effect::Refuse(refusal) => Some(refusal),
            _ => None,
        })
    }

    fn loses_reply(&self, attempt: &Attempt<'_>) -> bool {
        self.due(described(attempt), |rule| (rule.effect == Effect::LoseReply).then_some(())).is_some()
    }

    fn before_event(&self, user: &str, agent: &str, resource: &str) -> Delivery {
        let delivery = |rule: &FaultRule| match rule.effect {
            Effect::DelayEvent => Some(Delivery::At(Instant::now() + rule.delay)),
            Effect::ExpireWatch => Some(Delivery::Expired),
            _ => None,
        };
        self.due([user, agent, "watch", resource], delivery).unwrap_or(Delivery::Now)
    }
}
