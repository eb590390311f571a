//! PostgreSQL's configuration. The spec's parameters have checked names, and every value is quoted.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Instance;
use crate::record::Id;
use crate::snapshots::archive;
use crate::sql::SUPERUSER;

pub const ACCESS_RULES: &str = "\
local all all trust
local replication postgres trust
host app app 127.0.0.1/32 scram-sha-256
hostssl app app all scram-sha-256
";

/// The name by which a primary knows a standby.
pub fn link_name(id: Id) -> String {
    format!("instance{id}")
}

pub struct Config {
    pub text: String,
    /// Also a setting in the text, so a server can be asked which configuration it has loaded.
    pub revision: String,
}

impl Instance<'_> {
    pub fn config(&self) -> Config {
        let own = [self.identity(), self.member.map(|id| self.membership(id)).unwrap_or_default()].concat();
        let mut settings = self.cluster.record.settings.parameters();
        settings.extend(own.iter().map(|(name, value)| (*name, value.as_str())));
        let mut hasher = DefaultHasher::new();
        settings.hash(&mut hasher);
        let revision = format!("{:016x}", hasher.finish());
        let lines = settings.iter().map(|(name, value)| format!("{name} = {}\n", quote(value))).collect::<String>();
        Config {
            text: format!("# Written by the Database operator.\n{lines}operator.revision = '{revision}'\n"),
            revision,
        }
    }

    fn identity(&self) -> Vec<(&'static str, String)> {
        let (host, certificate) = (self.cluster.host, self.cluster.certificate_path().display().to_string());
        vec![
            ("cluster_name", self.cluster_name()),
            ("listen_addresses", String::new()),
            ("port", self.port().to_string()),
            ("unix_socket_directories", host.sockets().display().to_string()),
            ("hba_file", self.access_rules_path().display().to_string()),
            ("ssl", "on".to_owned()),
            ("ssl_cert_file", certificate.clone()),
            ("ssl_key_file", certificate),
            // Every process of the same user can write to what is in /dev/shm.
            ("dynamic_shared_memory_type", if host.shares_user() { "mmap" } else { "posix" }.to_owned()),
            // Eight standbys and some copies, with room for connections that are going away.
            ("max_wal_senders", "16".to_owned()),
        ]
    }

    fn membership(&self, id: Id) -> Vec<(&'static str, String)> {
        let (cluster, record) = (self.cluster, &self.cluster.record);
        let acknowledgers: Vec<_> = record.acknowledgers(id).map(link_name).collect();
        let quorum =
            if acknowledgers.is_empty() { String::new() } else { format!("ANY 1 ({})", acknowledgers.join(", ")) };
        let upstream = record.upstream(id).map(|primary| {
            let (sockets, port) = (cluster.host.sockets(), record.port(primary));
            format!("host={} port={port} user={SUPERUSER} application_name={}", sockets.display(), link_name(id))
        });
        vec![
            ("listen_addresses", record.settings.address.to_string()),
            ("synchronous_standby_names", quorum),
            ("primary_conninfo", upstream.unwrap_or_default()),
            ("wal_retrieve_retry_interval", "200ms".to_owned()),
            // On even without a Backup, so that adding one needs no restart.
            ("archive_mode", "always".to_owned()),
            ("archive_command", archive::command(&cluster.workspace.folder, record.version.major)),
            ("logging_collector", "on".to_owned()),
            ("log_directory", cluster.log_folder().display().to_string()),
            ("log_filename", format!("{id}-%Y%m%dT%H%M%S.log")),
        ]
    }
}

fn quote(value: &str) -> String {
    format!("'{}'", value.replace('\\', r"\\").replace('\'', "''").replace('\n', r"\n").replace('\r', r"\r"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_cannot_leave_its_quotes_or_its_line() {
        assert_eq!(super::quote("a\\'\nfsync = off"), r"'a\\''\nfsync = off'");
    }
}
