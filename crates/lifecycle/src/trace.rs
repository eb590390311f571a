//! A live timeline of what happens to some objects, and around them.

mod entry;
mod patterns;
#[cfg(test)]
mod tests;
mod timeline;

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crdplane_object::Value;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, stream};

pub use self::entry::Entry;
use self::timeline::Timeline;
use crate::cluster::{Detail, encode};
use crate::{ApiType, CONCURRENCY, Cluster, Error, Result};

/// What is traced.
#[derive(Debug, Clone)]
struct Subject {
    api_type: ApiType,
    /// Empty for all.
    name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Subject,
    Events,
    /// Any type whose objects might be owned by the subject.
    Dependents,
}

struct Feed {
    role: Role,
    api_type: ApiType,
    collection: String,
}

pub struct Trace<'a> {
    cluster: &'a Cluster,
    /// Each with the revision from which it goes on.
    feeds: Vec<(Feed, String)>,
    timeline: RefCell<Timeline>,
    /// The types that cannot be followed.
    pub unseen: Vec<String>,
}

impl<'a> Trace<'a> {
    /// Reads the present state of `TYPE[/NAME]`. Whatever happens after this returns is in the timeline.
    pub async fn start(cluster: &'a Cluster, what: &str, namespace: Option<&str>, with_owned: bool) -> Result<Self> {
        let (type_name, name) = what.split_once('/').unwrap_or((what, ""));
        let discovery = cluster.discover().await?;
        let api_type = discovery.preferred().find(|known| known.watchable && known.answers_to(type_name));
        let api_type =
            api_type.ok_or_else(|| Error::State(format!("the cluster has no type {type_name:?} to watch")))?;
        let namespace = match namespace {
            _ if !api_type.namespaced => "",
            Some(namespace) => namespace,
            None if name.is_empty() => "",
            None => cluster.default_namespace(),
        };
        let feed = |role, api_type: &ApiType| Feed {
            role,
            api_type: api_type.clone(),
            collection: api_type.collection(namespace),
        };
        let mut own = feed(Role::Subject, api_type);
        if !name.is_empty() {
            let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
            own.collection += &format!("?fieldSelector={}", encode(&format!("metadata.name={escaped}")));
        }
        // What has a namespace can own nothing that has none.
        let can_be_owned = |other: &&ApiType| {
            let is_shown_anyway = other.kind == "Event" || (*other == api_type && name.is_empty());
            with_owned && other.watchable && !is_shown_anyway && (other.namespaced || !api_type.namespaced)
        };
        let dependents = discovery.preferred().filter(can_be_owned).map(|other| feed(Role::Dependents, other));
        let events = discovery.kind("", "Event").map(|events| feed(Role::Events, events));
        let feeds: Vec<_> = [own].into_iter().chain(events).chain(dependents).collect();

        let subject = Subject { api_type: api_type.clone(), name: name.into() };
        let timeline = RefCell::new(Timeline::new(subject));
        let mut trace = Self { cluster, feeds: Vec::new(), timeline, unseen: Vec::new() };
        let starts = stream::iter(&feeds).map(|feed| trace.catch_up(feed, &|_| {})).buffered(CONCURRENCY);
        let starts: Vec<_> = starts.collect().await;
        for (feed, start) in feeds.into_iter().zip(starts) {
            match start {
                Ok(revision) => trace.feeds.push((feed, revision)),
                Err(error) if feed.role == Role::Subject => return Err(error),
                Err(error) => trace.unseen.push(error.answer().map(|_| feed.api_type.name())?),
            }
        }
        if !name.is_empty() && trace.count() == 0 {
            let place = if namespace.is_empty() { String::new() } else { format!(" in the namespace {namespace}") };
            return Err(Error::Input(format!("there is no {} {name:?}{place}", api_type.kind)));
        }
        Ok(trace)
    }

    /// How many objects of the subject exist.
    pub fn count(&self) -> usize {
        self.timeline.borrow().count()
    }

    /// Ends only with an error.
    pub async fn follow(&self, emit: &dyn Fn(Entry)) -> Result<()> {
        let follow = async |(feed, revision): &(Feed, String)| match self
            .follow_feed(feed, revision.clone(), emit)
            .await
        {
            Err(error) if feed.role != Role::Subject => {
                emit(Entry::remark(format!("{} are no longer followed: {}", feed.api_type.name(), error.answer()?)));
                Ok(())
            }
            ended => ended,
        };
        try_join_all(self.feeds.iter().map(follow)).await.map(drop)
    }

    async fn follow_feed(&self, feed: &Feed, mut revision: String, emit: &dyn Fn(Entry)) -> Result<()> {
        loop {
            let on_change = |change: &str, object| self.take(feed, object, change == "DELETED", emit);
            self.cluster.watch(&feed.collection, feed.detail(), revision, on_change).await?;
            if feed.role == Role::Subject {
                emit(Entry::remark("the server has dropped some history; the next lines may sum up several writes"));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            let emit_own = |entry: Entry| {
                if entry.is_about_subject() {
                    emit(entry);
                }
            };
            revision = self.catch_up(feed, &emit_own).await?;
        }
    }

    /// Lists a feed, and returns its revision.
    async fn catch_up(&self, feed: &Feed, emit: &dyn Fn(Entry)) -> Result<String> {
        let mut pages = self.cluster.pages(&feed.collection, feed.detail());
        if feed.role == Role::Events {
            pages.next_of(1).await?;
            return Ok(pages.resource_version);
        }
        let mut missing =
            if feed.role == Role::Subject { self.timeline.borrow().snapshot() } else { Default::default() };
        while let Some(page) = pages.next().await? {
            for object in page {
                missing.remove(object.uid());
                self.take(feed, object, false, emit);
            }
        }
        missing.into_values().for_each(|object| self.take(feed, object, true, emit));
        Ok(pages.resource_version)
    }

    fn take(&self, feed: &Feed, mut object: Value, is_gone: bool, emit: &dyn Fn(Entry)) {
        // The items of a built-in list, and bare metadata, do not say what they are.
        object.set("apiVersion", &feed.api_type.api_version);
        object.set("kind", &feed.api_type.kind);
        let mut timeline = self.timeline.borrow_mut();
        let entries = match feed.role {
            Role::Subject => timeline.subject_changed(object, is_gone, Instant::now()),
            Role::Dependents => timeline.dependent_changed(&object, is_gone, Instant::now()),
            Role::Events if is_gone => Vec::new(),
            Role::Events => Vec::from_iter(timeline.event(&object)),
        };
        entries.into_iter().for_each(emit);
    }
}

impl Feed {
    /// Of other objects, Secrets among them, only the metadata is fetched.
    fn detail(&self) -> Detail {
        if self.role == Role::Dependents { Detail::Metadata } else { Detail::Whole }
    }
}
