//! Measures the SQLite back end with 100,000 objects of 2 KiB, on Linux:
//! `cargo run --release -p crdplane-store --example cost [WRITERS]`

use std::error::Error;
use std::time::{Duration, Instant};

use crdplane_object::{new_uid, value};
use crdplane_store::{Durability, Key, Keyring, Record, Store, Write};
use tokio::task::JoinSet;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const OBJECTS: usize = 100_000;
const FOOS: &str = "foos.example.com";

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// The CPU time of all threads so far.
fn cpu() -> Outcome<Duration> {
    let of_thread = |entry: std::io::Result<std::fs::DirEntry>| -> Outcome<Duration> {
        let figures = std::fs::read_to_string(entry?.path().join("schedstat"))?;
        Ok(Duration::from_nanos(figures.split(' ').next().unwrap_or_default().parse()?))
    };
    std::fs::read_dir("/proc/self/task")?.map(of_thread).sum()
}

fn resident() -> Outcome<String> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    Ok(status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or_default().trim().into())
}

fn key(index: usize) -> Key {
    Key::new(FOOS, format!("team-{}", index % 100), format!("foo-{index}"))
}

async fn write(store: &Store, key: Key) -> Outcome {
    let metadata = value!({"labels": {"app": "foo"}, "name": &key.name, "uid": new_uid()});
    let record = Record::new(&value!({"metadata": metadata, "spec": "x".repeat(1940)}));
    let write = match store.cached(&key) {
        Some(held) => Write::update(key, held.revision(), record),
        None => Write::create(key, record),
    };
    Ok(store.commit(write).await.map(drop)?)
}

async fn write_all(what: &str, store: &Store, writers: usize) -> Outcome {
    let (began, cpu_before) = (Instant::now(), cpu()?);
    let mut tasks = JoinSet::new();
    for first in 0..writers {
        let store = store.clone();
        tasks.spawn(async move {
            for index in (first..OBJECTS).step_by(writers) {
                write(&store, key(index)).await?;
            }
            Outcome::Ok(())
        });
    }
    tasks.join_all().await.into_iter().collect::<Outcome>()?;
    let (cpu, wall) = ((cpu()? - cpu_before) / OBJECTS as u32, began.elapsed() / OBJECTS as u32);
    println!("{what}, {writers} writers: {cpu:.1?} of CPU and {wall:.1?} of wall time each; resident {}", resident()?);
    Ok(())
}

#[tokio::main]
async fn main() -> Outcome {
    let writers = std::env::args().nth(1).map_or(Ok(64), |writers| writers.parse())?;
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("store.db");
    let began = Instant::now();
    let store = Store::sqlite(&path, Durability::Synced, &Keyring::default())?;
    let opened = began.elapsed();
    write(&store, Key::new("namespaces", "", "default")).await?;
    println!("a new store: open after {opened:.1?}, first write after {:.1?}", began.elapsed());
    write_all("create", &store, writers).await?;
    write_all("update", &store, writers).await?;
    let began = Instant::now();
    let page = store.list(FOOS, None, None, Some(&key(50))).await?.take(500).count();
    println!("a page of {page}: {:.1?}", began.elapsed());
    drop(store);

    let began = Instant::now();
    let store = Store::sqlite(&path, Durability::Synced, &Keyring::default())?;
    let opened = began.elapsed();
    let (count, megabytes) = (store.count(FOOS), path.metadata()?.len() >> 20);
    println!(
        "a restart: open after {opened:.1?}, {count} objects ({megabytes} MiB) read after {:.1?}",
        began.elapsed()
    );
    Ok(())
}
