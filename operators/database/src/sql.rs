//! How the operator reaches a server, and how text gets into a statement.

use std::process::Command;
use std::time::Duration;

use tokio_postgres::{Client, NoTls, Row};

use crate::error::{Error, Result};
use crate::host::Host;

/// The role that clients use, and the database that it owns. It is no superuser, so it has no way to the host.
pub const APPLICATION: &str = "app";
pub const SUPERUSER: &str = "postgres";

/// These outrank the spec's parameters and `ALTER DATABASE`, with which a client could hinder or hijack our sessions.
const SESSION: &str = "-c search_path=pg_catalog -c role=none -c statement_timeout=0 -c lock_timeout=0 \
    -c idle_session_timeout=0 -c default_transaction_read_only=off -c default_transaction_isolation=read\\ committed";
/// Keeps the probes, and the password, out of the log.
const UNLOGGED: &str = "-c log_statement=none -c log_min_duration_statement=-1 -c log_min_duration_sample=-1 \
    -c log_transaction_sample_rate=0 -c log_min_error_statement=panic";

const ANSWER_PATIENCE: Duration = Duration::from_secs(60);

/// One server's socket.
#[derive(Clone, Copy)]
pub struct Socket<'a> {
    pub host: &'a Host,
    pub port: u16,
}

impl Socket<'_> {
    /// Connects as the superuser.
    pub async fn connect(self, database: &str) -> Result<Client, tokio_postgres::Error> {
        let mut config = tokio_postgres::Config::new();
        config.host_path(self.host.sockets()).port(self.port).user(SUPERUSER).dbname(database);
        config.application_name("database-operator").options(format!("{SESSION} {UNLOGGED}"));
        let (client, connection) = config.connect(NoTls).await?;
        tokio::spawn(connection);
        Ok(client)
    }

    /// Runs a query that returns one row.
    pub async fn ask(self, query: &str) -> Result<Row> {
        let answer = async { self.connect(SUPERUSER).await?.query_one(query, &[]).await };
        let answer = tokio::time::timeout(ANSWER_PATIENCE, answer).await;
        Ok(answer.map_err(|_| Error::Timeout("an answer from PostgreSQL"))??)
    }

    /// Points one of PostgreSQL's client programs at the server.
    pub fn aim(self, mut command: Command, user: &str) -> Command {
        command.env("PGHOST", self.host.sockets()).env("PGPORT", self.port.to_string()).env("PGUSER", user);
        command.env("PGOPTIONS", SESSION).env("PGCONNECT_TIMEOUT", "30").arg("--no-password");
        command
    }
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The argument that names a database to a client program, which would take a bare name with `=` for more settings.
pub fn database_argument(name: &str) -> String {
    format!("--dbname=dbname='{}'", name.replace('\\', "\\\\").replace('\'', "\\'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_names() {
        assert_eq!(identifier(r#"a"; DROP TABLE t; --"#), r#""a""; DROP TABLE t; --""#);
        assert_eq!(database_argument(r"a\' host=b"), r"--dbname=dbname='a\\\' host=b'");
    }
}
