//! A server with one custom type, and short ways to talk to it.

use std::path::Path;
use std::time::{Duration, Instant};

pub use crdplane_conformance::open_version as version;
use crdplane_conformance::{Dialer, Events, Http2, Server, open_crd};
use crdplane_object::{Value, value};
use futures_util::{StreamExt, stream};

use crate::BINARY;

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const WIDGET_CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
pub const NAMESPACES: &str = "/api/v1/namespaces";
pub const ALL_WIDGETS: &str = "/apis/example.com/v1/widgets";
pub const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

/// Far longer than a busy machine needs: only a test that fails waits for it.
pub const PATIENCE: Duration = Duration::from_secs(240);

pub fn serve(flags: &[&str]) -> Server {
    Server::crdplane(Path::new(BINARY), &[&["--in-memory"], flags].concat()).unwrap()
}

pub fn serve_folder(folder: &Path, flags: &[&str]) -> Server {
    Server::crdplane(Path::new(BINARY), &[&["--data-dir", folder.to_str().unwrap()], flags].concat()).unwrap()
}

pub fn widget_crd() -> Value {
    open_crd("example.com", "Widget")
}

pub fn widget(name: &str) -> Value {
    value!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}})
}

/// A widget of about this size.
pub fn heavy_widget(name: &str, bytes: usize) -> Value {
    let mut widget = widget(name);
    widget.set("spec", "x".repeat(bytes));
    widget
}

pub fn namespace(name: &str) -> Value {
    value!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
}

/// Runs `conversation` with a connection to `server`, which must not panic meanwhile.
pub fn talk<T>(server: &Server, conversation: impl AsyncFnOnce(&Api) -> T) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let outcome = runtime.block_on(async {
        let dialer = Dialer::new(&server.kubeconfig()).unwrap();
        let api = Api { http: dialer.http2().await.unwrap(), dialer };
        tokio::time::timeout(PATIENCE, conversation(&api)).await
    });
    let log = server.log_tail();
    assert!(!log.contains("panicked"), "{log}");
    outcome.unwrap_or_else(|_| panic!("the conversation did not end:\n{log}"))
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let start = Instant::now();
    while !holds().await {
        assert!(start.elapsed() < PATIENCE / 2, "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// The type of the next event, and its object.
pub async fn next_event(events: &mut Events) -> (String, Value) {
    let event = events.next().await.unwrap().expect("the watch has ended");
    (event["type"].text().to_owned(), event["object"].clone())
}

/// Each call must succeed, unless it asks for the status.
pub struct Api {
    pub http: Http2,
    pub dialer: Dialer,
}

impl Api {
    pub async fn get(&self, path: &str) -> Value {
        self.http.demand("GET", path, None).await.unwrap().body()
    }

    pub async fn create(&self, path: &str, object: Value) -> Value {
        self.http.demand("POST", path, Some(&object)).await.unwrap().body()
    }

    pub async fn create_all(&self, path: &str, objects: impl Iterator<Item = Value>) {
        stream::iter(objects).for_each_concurrent(32, async |object| drop(self.create(path, object).await)).await;
    }

    pub async fn patch(&self, path: &str, patch: Value) -> Value {
        self.http.demand("PATCH", path, Some(&patch)).await.unwrap().body()
    }

    pub async fn delete(&self, path: &str) {
        self.http.demand("DELETE", path, None).await.unwrap();
    }

    pub async fn status(&self, path: &str) -> u16 {
        self.http.call("GET", path, None).await.unwrap().status
    }

    pub async fn watch(&self, path: &str, query: &str) -> Events {
        self.http.watch(&format!("{path}?watch=true&{query}")).await.unwrap()
    }

    pub async fn names(&self, path: &str) -> Vec<String> {
        self.get(path).await["items"].items().iter().map(|item| item.name().to_owned()).collect()
    }

    pub async fn until_gone(&self, path: &str) {
        eventually(&format!("{path} is gone"), async || self.status(path).await == 404).await;
    }
}
