//! What several replicas add to the contract.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crdplane_store::ChangeKind::{Added, Deleted, Modified};
use crdplane_store::backup::{Location, restore, save};
use crdplane_store::{CommitError, Error, EtcdConfig, Guard, Key, OpenError, Store, Write};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::time::sleep;

use crate::{FOOS, changes, contents, create, delete, key, plain, record, sqlite, update};

/// One member on loopback.
pub struct Etcd {
    process: Child,
    port: u16,
    _folder: TempDir,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Etcd {
    async fn start(scheme: &str, flags: &[String]) -> Self {
        Self::start_at(free_port(), scheme, flags).await
    }

    async fn start_at(port: u16, scheme: &str, flags: &[String]) -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("{scheme}://127.0.0.1:{port}");
        let process = Command::new(std::env::var_os("ETCD").expect("ETCD names an etcd program"))
            .args(["--listen-client-urls", &url, "--advertise-client-urls", &url])
            .args(["--listen-peer-urls", "http://127.0.0.1:0", "--heartbeat-interval=10", "--election-timeout=100"])
            .args(flags)
            .current_dir(&folder)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut etcd = Self { process, port, _folder: folder };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(etcd.process.try_wait().unwrap().is_none(), "etcd has ended");
            sleep(Duration::from_millis(20)).await;
        }
        etcd
    }

    fn config(&self) -> EtcdConfig {
        config_for(self.port)
    }
}

fn config_for(port: u16) -> EtcdConfig {
    EtcdConfig::new(vec![format!("http://127.0.0.1:{port}")])
}

impl Drop for Etcd {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub async fn fresh() -> (Etcd, Store) {
    let etcd = Etcd::start("http", &[]).await;
    let store = Store::etcd(&etcd.config(), plain()).await.unwrap();
    (etcd, store)
}

/// A link from one port to another that is cut when the result is dropped.
async fn link(from: u16, to: u16) -> tokio::task::JoinSet<()> {
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", from)).await.unwrap();
    let mut link = tokio::task::JoinSet::new();
    link.spawn(async move {
        let mut connections = tokio::task::JoinSet::new();
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = tokio::net::TcpStream::connect(("127.0.0.1", to)).await.unwrap();
            connections.spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
    });
    link
}

#[tokio::test]
async fn replicas_read_guard_and_watch_each_others_writes() {
    let (etcd, one) = fresh().await;
    let other = Store::etcd(&etcd.config(), plain()).await.unwrap();
    let mut object = create(&one, key("n", "a"), 0).await;
    let mut watcher = other.watch(FOOS, None, object.revision()).unwrap();
    for n in 1..=20 {
        let (writer, reader) = if n % 2 == 0 { (&one, &other) } else { (&other, &one) };
        object = update(writer, &object, n).await;
        assert_eq!(reader.get(object.key()).await.unwrap().unwrap().json(), object.json());
    }
    assert_eq!(changes(&mut watcher, 20).await[19].revision, object.revision());
    delete(&one, &object).await;
    let guarded = Write::create(key("n", "b"), record(0)).guard(Guard::Live(key("n", "a")));
    assert!(matches!(other.commit(guarded).await, Err(CommitError::Guard { .. })));

    let apart = Store::etcd(&EtcdConfig { prefix: "/crdplane/more".into(), ..etcd.config() }, plain()).await.unwrap();
    create(&apart, key("n", "c"), 0).await;
    assert_eq!(contents(&one).await, []);
}

#[tokio::test]
async fn one_replica_leads_and_another_takes_over() {
    let (etcd, one) = fresh().await;
    let other = Store::etcd(&etcd.config(), plain()).await.unwrap();
    assert!(one.is_leader() && !other.is_leader());
    one.close().await;
    other.leadership().wait_for(|&leading| leading).await.unwrap();
    assert!(!one.is_leader());
}

#[tokio::test]
async fn a_replica_that_was_cut_off_serves_nothing_and_then_catches_up_past_a_compaction() {
    let (etcd, port) = (Etcd::start("http", &[]).await, free_port());
    let connection = link(port, etcd.port).await;
    let cut_off = Store::etcd(&config_for(port), plain()).await.unwrap();
    let compaction_interval = Duration::from_millis(20);
    let other = Store::etcd(&EtcdConfig { compaction_interval, ..etcd.config() }, plain()).await.unwrap();
    let (a, b) = (create(&cut_off, key("n", "a"), 0).await, create(&cut_off, key("n", "b"), 0).await);
    create(&cut_off, key("n", "untouched"), 0).await;
    let mut watcher = cut_off.watch(FOOS, None, cut_off.revision()).unwrap();
    let observed = Arc::new(Mutex::new(Vec::new()));
    let log = observed.clone();
    cut_off.observe(move |change| log.lock().push(change.kind));

    drop(connection);
    assert!(matches!(cut_off.get(a.key()).await, Err(Error::Unavailable(_))));
    assert!(matches!(watcher.next().await, Err(Error::Unavailable(_))));
    update(&other, &a, 1).await;
    delete(&other, &b).await;
    create(&other, key("n", "c"), 0).await;
    other.leadership().wait_for(|&leading| leading).await.unwrap();
    assert!(!cut_off.is_leader() && cut_off.ready().await.is_err());

    let _connection = link(port, etcd.port).await;
    while cut_off.ready().await.is_err() {}
    assert_eq!(contents(&cut_off).await, contents(&other).await);
    assert!(matches!(watcher.next().await, Err(Error::Expired { .. })));
    assert_eq!(*observed.lock(), [Deleted, Modified, Added]);
}

#[tokio::test]
async fn a_dead_member_is_passed_over() {
    let etcd = Etcd::start("http", &[]).await;
    let servers = [config_for(free_port()).servers, etcd.config().servers].concat();
    let store = Store::etcd(&EtcdConfig::new(servers), plain()).await.unwrap();
    create(&store, key("n", "a"), 0).await;
}

#[tokio::test]
async fn an_etcd_that_is_still_starting_is_waited_for() {
    let port = free_port();
    let config = EtcdConfig { start_timeout: Duration::from_secs(120), ..config_for(port) };
    let late = async {
        // Longer than one request waits.
        sleep(Duration::from_secs(5)).await;
        Etcd::start_at(port, "http", &[]).await
    };
    let (store, _etcd) = tokio::join!(Store::etcd(&config, plain()), late);
    create(&store.unwrap(), key("n", "a"), 0).await;
}

#[tokio::test]
async fn an_etcd_that_is_out_of_space_takes_deletions_and_every_replica_sees_them() {
    let etcd = Etcd::start("http", &["--quota-backend-bytes=1000000".into()]).await;
    let (one, other) =
        (Store::etcd(&etcd.config(), plain()).await.unwrap(), Store::etcd(&etcd.config(), plain()).await.unwrap());
    let objects = futures_util::future::join_all((0..20).map(|n| create(&one, key("n", &n.to_string()), 0))).await;
    let mut watcher = other.watch(FOOS, None, other.sync().await.unwrap()).unwrap();
    let refusal = one.commit(Write::create(key("n", "large"), record("x".repeat(1_200_000)))).await.unwrap_err();
    assert!(refusal.to_string().contains("database space exceeded"), "{refusal}");
    for object in &objects[1..] {
        delete(&one, object).await;
        assert!(other.get(object.key()).await.unwrap().is_none());
    }
    assert!(changes(&mut watcher, 19).await.iter().all(|change| change.kind == Deleted));
    let newcomer = Store::etcd(&etcd.config(), plain()).await.unwrap();
    assert_eq!((contents(&newcomer).await.len(), newcomer.revision()), (1, one.revision()));
    assert!(one.commit(Write::create(key("n", "small"), record(0))).await.is_err());
}

#[tokio::test]
async fn a_write_may_have_more_guards_than_etcd_allows_comparisons() {
    let (etcd, one) = fresh().await;
    let other = Store::etcd(&etcd.config(), plain()).await.unwrap();
    let claim = |n: usize| create(&one, Key::new("claims", "", n.to_string()), 0);
    let mut claims = futures_util::future::join_all((0..200).map(claim)).await;
    for round in 0..10 {
        let guards = claims.iter().map(|claim| Guard::At(claim.key().clone(), claim.revision()));
        let write = |name: String| guards.clone().fold(Write::create(key("n", &name), record(0)), Write::guard);
        other.commit(write(format!("before-{round}"))).await.unwrap();
        // The other replica may not have heard of this yet.
        let spoil =
            async { if round % 2 == 0 { delete(&one, &claims[7]).await } else { update(&one, &claims[7], 1).await } };
        match tokio::join!(spoil, other.commit(write(format!("during-{round}")))) {
            (spoiled, Ok(written)) => assert!(written.revision() < spoiled.revision()),
            (_, Err(refusal)) => assert!(matches!(refusal, CommitError::Guard { .. }), "{refusal}"),
        }
        claims.remove(7);
    }
}

#[tokio::test]
async fn etcds_size_limit_is_reported() {
    let (_etcd, store) = fresh().await;
    for size in [1600 << 10, 3 << 20] {
        let write = Write::create(key("n", "a"), record("x".repeat(size)));
        assert!(matches!(store.commit(write).await, Err(CommitError::TooLarge)));
    }
    create(&store, key("n", "a"), "x".repeat(1500 << 10)).await;
}

#[tokio::test]
async fn certificates_are_presented_and_checked() {
    let folder = TempDir::new().unwrap();
    let issue = |name: &str| {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let files = (folder.path().join(format!("{name}.crt")), folder.path().join(format!("{name}.key")));
        std::fs::write(&files.0, made.cert.pem()).unwrap();
        std::fs::write(&files.1, made.signing_key.serialize_pem()).unwrap();
        files
    };
    let (server, client) = (issue("server"), issue("client"));
    let flags = [("cert-file", &server.0), ("key-file", &server.1), ("trusted-ca-file", &client.0)];
    let mut flags = flags.map(|(flag, file)| format!("--{flag}={}", file.display())).to_vec();
    flags.push("--client-cert-auth".into());
    let etcd = Etcd::start("https", &flags).await;
    let config = EtcdConfig {
        ca_file: Some(server.0),
        identity_files: Some(client.clone()),
        ..EtcdConfig::new(vec![format!("https://127.0.0.1:{}", etcd.port)])
    };
    create(&Store::etcd(&config, plain()).await.unwrap(), key("n", "a"), 0).await;
    let anonymous = EtcdConfig { identity_files: None, ..config.clone() };
    let mistrustful = EtcdConfig { ca_file: Some(client.0), ..config };
    let (anonymous, mistrustful) = tokio::join!(Store::etcd(&anonymous, plain()), Store::etcd(&mistrustful, plain()));
    assert!(anonymous.is_err() && mistrustful.is_err());
}

#[tokio::test]
async fn snapshots_move_data_to_etcd_and_back() {
    let (source, store) = sqlite::fresh();
    let keys = (0..600).map(|n| Key::new(["a", "b"][n % 2], ["", "n"][n % 2], n.to_string()));
    futures_util::future::join_all(keys.map(|key| create(&store, key, 1))).await;
    let (etcd, folder) = (Etcd::start("http", &[]).await, TempDir::new().unwrap());
    let (there, back) = (folder.path().join("there"), folder.path().join("back"));
    let location = Location::Etcd(etcd.config());
    save(&Location::Sqlite(sqlite::file(&source)), &there, plain()).await.unwrap();
    restore(&there, &location, plain()).await.unwrap();
    assert!(matches!(restore(&there, &location, plain()).await, Err(OpenError::Occupied(_))));

    let replica = Store::etcd(&etcd.config(), plain()).await.unwrap();
    assert_eq!(contents(&replica).await, contents(&store).await);
    assert!(replica.cached_list("a", None).all(|object| object.revision() > store.revision()));
    update(&replica, &replica.cached(&Key::new("a", "", "0")).unwrap(), 2).await;

    save(&location, &back, plain()).await.unwrap();
    restore(&back, &Location::Sqlite(sqlite::file(&folder)), plain()).await.unwrap();
    let returned = sqlite::open(&sqlite::file(&folder)).unwrap();
    assert_eq!(contents(&returned).await, contents(&replica).await);
    assert!(returned.cached_list("a", None).all(|object| object.revision() > replica.revision()));
}
