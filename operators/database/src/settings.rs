//! The part of a spec that becomes PostgreSQL's configuration, once it has been checked.
//!
//! Whoever may edit a Database must get no way to the host from it, and no way to switch off what keeps commits safe.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use serde::{Deserialize, Serialize};

use crate::api::DatabaseSpec;

/// Used where the spec says nothing.
const DEFAULTS: [(&str, &str); 7] = [
    ("archive_timeout", "60s"),
    ("log_checkpoints", "on"),
    ("log_lock_waits", "on"),
    ("log_rotation_age", "1d"),
    ("log_rotation_size", "10MB"),
    ("shared_buffers", "128MB"),
    // There are no replication slots: a standby that falls further behind is copied anew, and cannot fill the disk.
    ("wal_keep_size", "512MB"),
];

const RESERVED: [&str; 23] = [
    "archive_mode",
    "cluster_name",
    "dynamic_shared_memory_type",
    "fsync",
    "full_page_writes",
    "hot_standby",
    "jit_provider",
    "listen_addresses",
    "log_destination",
    "log_file_mode",
    "log_filename",
    "log_truncate_on_rotation",
    "logging_collector",
    "max_wal_senders",
    "port",
    "post_auth_delay",
    "pre_auth_delay",
    "role",
    "session_authorization",
    "shared_memory_type",
    "ssl",
    "synchronous_standby_names",
    "wal_retrieve_retry_interval",
];
const RESERVED_STARTS: [&str; 6] = ["include", "operator.", "primary_", "recovery_min", "recovery_target", "unix_"];
/// Settings that name a program or a file, an extension's too.
const RESERVED_ENDS: [&str; 7] = ["command", "_file", "_dir", "directory", "_keyfile", "_path", "_library"];

/// A setting that a standby must have at least as high as its primary.
pub struct Limit {
    pub name: &'static str,
    /// What `pg_controldata` calls it.
    pub label: &'static str,
    default: u32,
}

pub const LIMITS: [Limit; 4] = [
    Limit { name: "max_connections", label: "max_connections setting:", default: 100 },
    Limit { name: "max_locks_per_transaction", label: "max_locks_per_xact setting:", default: 64 },
    Limit { name: "max_prepared_transactions", label: "max_prepared_xacts setting:", default: 0 },
    Limit { name: "max_worker_processes", label: "max_worker_processes setting:", default: 8 },
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("{0:?} is not the name of a parameter")]
    Name(String),
    #[error("the parameter {0} is given twice")]
    Twice(String),
    #[error("the parameter {0} belongs to the operator, and cannot be set")]
    Reserved(String),
    #[error("the parameter {0} must be {1}")]
    Value(String, &'static str),
    #[error("listenAddress {0:?} is not an IP address")]
    Address(String),
    #[error("hostname {0:?} is neither a host name nor an IP address")]
    Hostname(String),
    #[error("with listenAddress {0}, hostname must say where clients reach this host")]
    NoHostname(IpAddr),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Settings {
    /// With names in lower case.
    parameters: BTreeMap<String, String>,
    pub address: IpAddr,
    /// What clients connect to.
    pub hostname: String,
}

impl Default for Settings {
    fn default() -> Self {
        let address = Ipv4Addr::LOCALHOST.into();
        Self { parameters: BTreeMap::new(), address, hostname: address.to_string() }
    }
}

impl Settings {
    pub fn of(spec: &DatabaseSpec) -> Result<Self, Invalid> {
        let mut settings = Self::default();
        for (name, value) in &spec.parameters {
            let name = name.to_ascii_lowercase();
            check(&name, value)?;
            if settings.parameters.insert(name.clone(), value.clone()).is_some() {
                return Err(Invalid::Twice(name));
            }
        }
        // The one extension that comes with PostgreSQL and does nothing unless it is loaded at start.
        if let Some(library) = spec.extensions.iter().find(|name| *name == "pg_stat_statements") {
            let list = settings.parameters.entry("shared_preload_libraries".to_owned()).or_default();
            let others = list.split(',').map(str::trim).filter(|other| !other.is_empty() && other != library);
            *list = others.chain([library.as_str()]).collect::<Vec<_>>().join(",");
        }
        if let Some(text) = &spec.listen_address {
            settings.address = text.parse().map_err(|_| Invalid::Address(text.clone()))?;
        }
        settings.hostname = match &spec.hostname {
            Some(name) if crate::host::files::is_name(name) || name.parse::<IpAddr>().is_ok() => name.clone(),
            Some(name) => return Err(Invalid::Hostname(name.clone())),
            None if settings.address.is_unspecified() => return Err(Invalid::NoHostname(settings.address)),
            None => settings.address.to_string(),
        };
        Ok(settings)
    }

    /// The spec's parameters over the defaults.
    pub fn parameters(&self) -> BTreeMap<&str, &str> {
        DEFAULTS.into_iter().chain(self.parameters.iter().map(|(name, value)| (&**name, &**value))).collect()
    }

    pub fn limit(&self, limit: &Limit) -> u32 {
        self.parameters.get(limit.name).and_then(|value| value.parse().ok()).unwrap_or(limit.default)
    }
}

fn check(name: &str, value: &str) -> Result<(), Invalid> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    if !name.splitn(2, '.').all(is_word) {
        return Err(Invalid::Name(name.to_owned()));
    }
    if RESERVED.contains(&name)
        || RESERVED_STARTS.iter().any(|start| name.starts_with(start))
        || RESERVED_ENDS.iter().any(|end| name.ends_with(end))
    {
        return Err(Invalid::Reserved(name.to_owned()));
    }
    let (is_valid, rule) = match name {
        "synchronous_commit" => (["on", "remote_apply"].contains(&value), "on or remote_apply"),
        "wal_level" => (["replica", "logical"].contains(&value), "replica or logical"),
        _ if name.ends_with("_libraries") => {
            (value.chars().all(|c| c.is_ascii_alphanumeric() || "_-, ".contains(c)), "a list of names, without paths")
        }
        // PostgreSQL would read 010 as eight.
        _ if LIMITS.iter().any(|limit| limit.name == name) => {
            (value.parse::<u32>().is_ok_and(|number| number.to_string() == value), "a whole number")
        }
        _ => (!value.contains('\0'), "text without a NUL"),
    };
    if is_valid { Ok(()) } else { Err(Invalid::Value(name.to_owned(), rule)) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn settings(mut spec: Value) -> Result<Settings, Invalid> {
        (spec["engine"], spec["version"]) = ("postgresql".into(), "15".into());
        Settings::of(&serde_json::from_value(spec).unwrap())
    }

    #[test]
    fn the_spec_outranks_the_defaults() {
        let spec = json!({"parameters": {"Shared_Buffers": "1GB", "shared_preload_libraries": "auto_explain"},
                          "extensions": ["pg_stat_statements"]});
        let settings = settings(spec).unwrap();
        assert_eq!(settings.parameters()["shared_buffers"], "1GB");
        assert_eq!(settings.parameters()["shared_preload_libraries"], "auto_explain,pg_stat_statements");
        assert_eq!(Settings::default().parameters()["shared_buffers"], "128MB");
    }

    #[test]
    fn no_parameter_leads_to_the_host_or_weakens_a_commit() {
        for (name, value) in [
            ("Archive_Command", "true"),
            ("basebackup_to_shell.command", "true"),
            ("include_if_exists", "other.conf"),
            ("data_directory", "other"),
            ("hba_file", "other.conf"),
            ("session_preload_libraries", "../other"),
            ("fsync", "off"),
            ("synchronous_commit", "local"),
            ("max_connections", "010"),
            ("work_mem = 1\nfsync", "off"),
            ("a.b.c", ""),
            ("", ""),
        ] {
            assert!(settings(json!({"parameters": {name: value}})).is_err(), "{name}");
        }
        let twice = settings(json!({"parameters": {"TimeZone": "UTC", "timezone": "CET"}}));
        assert_eq!(twice, Err(Invalid::Twice("timezone".to_owned())));
    }

    #[test]
    fn clients_are_given_an_address_that_they_can_dial() {
        assert_eq!(settings(json!({})), Ok(Settings::default()));
        assert_eq!(settings(json!({"listenAddress": "::1"})).unwrap().hostname, "::1");
        assert!(matches!(settings(json!({"listenAddress": "0.0.0.0"})), Err(Invalid::NoHostname(_))));
        assert!(matches!(settings(json!({"listenAddress": "*"})), Err(Invalid::Address(_))));
        assert!(matches!(settings(json!({"hostname": "a/b?c"})), Err(Invalid::Hostname(_))));
    }
}
