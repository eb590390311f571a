//! A client that writes all the time, and remembers which rows were acknowledged.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use operator_testbed::poll;
use parking_lot::Mutex;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_postgres::{Client, NoTls};

const PATIENCE: Duration = Duration::from_secs(10);

pub async fn connect(uri: &str) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(uri, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

pub async fn execute(uri: &str, statements: &str) {
    connect(uri).await.unwrap().batch_execute(statements).await.unwrap();
}

/// The one value that a query returns, as text.
pub async fn value(uri: &str, query: &str) -> String {
    connect(uri).await.unwrap().query_one(&format!("SELECT ({query})::text"), &[]).await.unwrap().get(0)
}

pub async fn rows(uri: &str) -> BTreeSet<i64> {
    let rows = connect(uri).await.unwrap().query("SELECT id FROM ledger", &[]).await.unwrap();
    rows.iter().map(|row| row.get(0)).collect()
}

pub struct Writer {
    acknowledged: Arc<Mutex<BTreeSet<i64>>>,
    task: JoinSet<()>,
}

impl Writer {
    pub async fn start(uri: &str) -> Self {
        execute(uri, "CREATE TABLE ledger (id bigint PRIMARY KEY)").await;
        let mut writer = Self { acknowledged: Arc::default(), task: JoinSet::new() };
        writer.task.spawn(write(uri.to_owned(), writer.acknowledged.clone()));
        writer.progresses().await;
        writer
    }

    pub fn acknowledged(&self) -> BTreeSet<i64> {
        self.acknowledged.lock().clone()
    }

    /// Waits for ten more commits.
    pub async fn progresses(&self) {
        let goal = self.acknowledged.lock().len() + 10;
        poll(async || self.acknowledged.lock().len(), |&count| count >= goal).await;
    }

    /// Stops, and checks that the database has every row that was acknowledged.
    pub async fn lost_nothing(self, uri: &str) {
        self.progresses().await;
        let acknowledged = self.stop().await;
        assert_eq!(acknowledged.difference(&rows(uri).await).collect::<Vec<_>>(), [&0; 0], "these rows were lost");
        println!("all {} acknowledged rows are there", acknowledged.len());
    }

    pub async fn stop(mut self) -> BTreeSet<i64> {
        self.task.shutdown().await;
        self.acknowledged()
    }
}

async fn write(uri: String, acknowledged: Arc<Mutex<BTreeSet<i64>>>) {
    let mut ids = 0_i64..;
    loop {
        if let Ok(Ok(client)) = timeout(PATIENCE, connect(&uri)).await {
            for id in ids.by_ref() {
                match timeout(PATIENCE, client.execute("INSERT INTO ledger VALUES ($1)", &[&id])).await {
                    Ok(Ok(_)) => acknowledged.lock().insert(id),
                    Ok(Err(_)) | Err(_) => break,
                };
                sleep(Duration::from_millis(5)).await;
            }
        }
        sleep(Duration::from_millis(200)).await;
    }
}
