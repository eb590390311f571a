//! The findings and each client's requests, as text, JSON or roles.

use std::collections::BTreeMap;
use std::fmt;

use crdplane_object::text::{Plain, counted};
use crdplane_object::{Value, value};

use crate::clients::{Client, Clients, Requests};
use crate::finding::Finding;

pub struct Report {
    pub findings: Vec<Finding>,
    pub(crate) clients: Clients,
}

impl Report {
    fn clients(&self) -> impl Iterator<Item = (&Client, &Requests)> {
        self.clients
            .0
            .iter()
            .filter(|(_, requests)| !requests.is_empty())
            .map(|(client, requests)| (&**client, requests))
    }

    pub fn to_value(&self) -> Value {
        let client = |(client, requests): (&Client, &Requests)| {
            let requests = requests
                .iter()
                .map(|(need, usage)| value!({"verb": &need.verb, "type": need.type_name(), "count": usage.count}));
            value!({"client": client.to_string(), "user": &client.user, "userAgent": &client.agent, "requests": requests.collect::<Value>()})
        };
        let findings: Value = self.findings.iter().map(Finding::to_value).collect();
        value!({"findings": findings, "clients": self.clients().map(client).collect::<Value>()})
    }

    /// The smallest ClusterRole that would have served, as YAML with Kubebuilder's markers.
    pub fn smallest_role(&self) -> String {
        crate::roles::smallest(&self.clients)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (client, requests) in self.clients() {
            writeln!(f, "{}", Plain(client))?;
            let mut by_type = BTreeMap::<_, Vec<_>>::new();
            for (need, usage) in requests {
                by_type.entry(need.type_name()).or_default().push(format!("{} {}", usage.count, need.verb));
            }
            by_type
                .iter()
                .try_for_each(|(name, verbs)| writeln!(f, "  {}: {}", Plain(name), Plain(verbs.join(", "))))?;
            writeln!(f)?;
        }
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}\n"))?;
        writeln!(f, "{}", counted(self.findings.len(), "finding"))
    }
}
