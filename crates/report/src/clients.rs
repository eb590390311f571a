//! Who makes requests, and which.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use crdplane_cluster::access::{MASTERS, service_account_of};
use crdplane_cluster::journal::Entry;
use crdplane_object::Str;

/// Past this many clients, further user agents are not told apart. The same bound holds for a client's kinds of request.
const MAX_DISTINCT: usize = 2000;
/// The user agents of tools that people run by hand.
const BY_HAND: [&str; 4] = ["kubectl", "Helm/", "helm/", "crdplane/"];

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Client {
    pub user: Str,
    pub agent: Str,
    /// One of the server's own controllers.
    pub is_server: bool,
    pub is_administrator: bool,
}

impl Client {
    pub fn is_operator(&self) -> bool {
        let is_by_hand = BY_HAND.iter().any(|tool| self.agent.starts_with(tool));
        !self.is_server && (!is_by_hand || service_account_of(&self.user).is_some())
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let between = if self.agent.is_empty() || self.user.is_empty() { "" } else { " as " };
        write!(f, "{}{between}{}", self.agent, self.user)
    }
}

/// What a role would have to allow.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub group: Str,
    pub resource: Str,
    pub subresource: Str,
    pub verb: Str,
}

impl Need {
    /// As a role lists it.
    pub fn resource_path(&self) -> String {
        let slash = if self.subresource.is_empty() { "" } else { "/" };
        format!("{}{slash}{}", self.resource, self.subresource)
    }

    /// `deployments.apps/status`.
    pub fn type_name(&self) -> String {
        let after = |mark: &str, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
        format!("{}{}{}", self.resource, after(".", &self.group), after("/", &self.subresource))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Usage {
    pub count: usize,
    /// The first few namespaces and names that it was needed for.
    pub objects: BTreeSet<(Str, Str)>,
}

pub type Requests = BTreeMap<Need, Usage>;

#[derive(Default, Clone)]
pub struct Clients(pub BTreeMap<Arc<Client>, Requests>);

impl Clients {
    /// `None` if the credentials were refused.
    pub(crate) fn of(&mut self, entry: &Entry) -> Option<Arc<Client>> {
        let user = entry.impersonated.as_ref().or(entry.user.as_ref())?;
        let agent = entry.request.as_ref().map(|request| request.user_agent.clone()).unwrap_or_default();
        let is_server = entry.request.is_none();
        let mut client = Client { user: user.name.clone(), agent, is_server, is_administrator: user.is_in(MASTERS) };
        if self.0.len() >= MAX_DISTINCT && !self.0.contains_key(&client) {
            (client.user, client.agent) = ("further clients".into(), Str::default());
        }
        let known = self.0.entry(Arc::new(client));
        let client = known.key().clone();
        known.or_default();
        Some(client)
    }

    pub(crate) fn count(&mut self, client: &Client, need: Need, namespace: &Str, name: &Str) {
        const OBJECTS: usize = 32;
        let Some(requests) = self.0.get_mut(client) else { return };
        if requests.len() < MAX_DISTINCT || requests.contains_key(&need) {
            let usage = requests.entry(need).or_default();
            usage.count += 1;
            if usage.objects.len() < OBJECTS {
                usage.objects.insert((namespace.clone(), name.clone()));
            }
        }
    }

    /// The clients that roles are for. If some have an account of their own, the administrators are the tests.
    pub fn operators(&self) -> impl Iterator<Item = (&Arc<Client>, &Requests)> {
        let all = self.0.iter().filter(|(client, requests)| client.is_operator() && !requests.is_empty());
        let has_accounts = all.clone().any(|(client, _)| service_account_of(&client.user).is_some());
        all.filter(move |(client, _)| !(has_accounts && client.is_administrator))
    }
}
