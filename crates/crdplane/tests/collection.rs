//! Garbage collection and namespace deletion: switched off, resumed, at size, in races, and beside a dead webhook.

use crdplane_conformance::Webhooks;
use crdplane_object::{Value, value};
use futures_util::future::{join, join_all};
use tempfile::TempDir;

use crate::widgets::*;

const POLICIES: [&str; 3] = ["Background", "Foreground", "Orphan"];
const SHOP: &str = "/api/v1/namespaces/shop";
const SHOP_WIDGETS: &str = "/apis/example.com/v1/namespaces/shop/widgets";

fn dependent(name: &str, owner: &Value) -> Value {
    let reference = value!({
        "apiVersion": owner.api_version(), "kind": owner.kind(), "name": owner.name(), "uid": owner.uid(),
        "blockOwnerDeletion": true,
    });
    let mut dependent = widget(name);
    dependent.set("apiVersion", owner.api_version());
    dependent.metadata_mut().set("ownerReferences", value!([reference]));
    dependent
}

/// For each policy, an owner of that name with `count` dependents, written in `version`.
async fn create_families(api: &Api, version: &str, count: usize) {
    let path = WIDGETS.replace("v1", version);
    for name in POLICIES.map(str::to_lowercase) {
        let mut owner = widget(&name);
        owner.set("apiVersion", format!("example.com/{version}"));
        let owner = api.create(&path, owner).await;
        api.create_all(&path, (0..count).map(|index| dependent(&format!("{name}-{index}"), &owner))).await;
    }
}

async fn delete_owners(api: &Api) {
    for policy in POLICIES {
        api.delete(&format!("{WIDGETS}/{}?propagationPolicy={policy}", policy.to_lowercase())).await;
    }
}

async fn until_only_orphans_remain(api: &Api, count: usize) {
    let remaining = async || api.get(&format!("{WIDGETS}?limit=1")).await["metadata"]["remainingItemCount"].as_i64();
    eventually("the families are collected", async || remaining().await.unwrap_or(0) < count as i64).await;
    let orphans = api.get(WIDGETS).await;
    assert_eq!(orphans["items"].items().len(), count);
    for orphan in orphans["items"].items() {
        assert!(orphan.name().starts_with("orphan-") && orphan.metadata()["ownerReferences"].is_null(), "{orphan}");
    }
}

async fn create_shop(api: &Api) {
    api.create(NAMESPACES, namespace("shop")).await;
    api.create(SHOP_WIDGETS, widget("stock")).await;
}

#[test]
fn with_collection_off_dependents_stay_and_a_restart_with_it_on_catches_up() {
    let folder = TempDir::new().unwrap();
    talk(&serve_folder(folder.path(), &["--no-garbage-collection"]), async |api| {
        api.create(CRDS, widget_crd()).await;
        create_families(api, "v1", 1).await;
        create_shop(api).await;
        delete_owners(api).await;
        api.delete(SHOP).await;
        api.until_gone(SHOP).await;
        assert_eq!(api.names(WIDGETS).await, ["background-0", "foreground", "foreground-0", "orphan", "orphan-0"]);
    });
    talk(&serve_folder(folder.path(), &[]), async |api| until_only_orphans_remain(api, 1).await);
}

#[test]
fn with_namespace_deletion_off_content_stays_and_a_restart_with_it_on_catches_up() {
    let folder = TempDir::new().unwrap();
    talk(&serve_folder(folder.path(), &["--no-namespace-deletion"]), async |api| {
        api.create(CRDS, widget_crd()).await;
        create_families(api, "v1", 1).await;
        create_shop(api).await;
        api.delete(SHOP).await;
        delete_owners(api).await;
        until_only_orphans_remain(api, 1).await;
        assert_eq!(api.get(SHOP).await["status"]["phase"], "Terminating");
        assert_eq!(api.names(SHOP_WIDGETS).await, ["stock"]);
    });
    talk(&serve_folder(folder.path(), &[]), async |api| {
        api.until_gone(SHOP).await;
        assert_eq!(api.names(ALL_WIDGETS).await, ["orphan-0"]);
    });
}

#[test]
fn a_terminating_namespace_counts_what_remains_as_it_goes() {
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        api.create(NAMESPACES, namespace("shop")).await;
        for name in ["a", "b", "c"] {
            let mut held = widget(name);
            held.metadata_mut().set("finalizers", value!(["example.com/one", "example.com/two"]));
            api.create(SHOP_WIDGETS, held).await;
        }
        api.delete(SHOP).await;
        let until_it_says = async |kind: &str, ending: &str| {
            let says = |shop: Value| shop.condition(kind).is_some_and(|it| it["message"].text().ends_with(ending));
            eventually(ending, async || says(api.get(SHOP).await)).await;
        };
        let keep = async |name: &str, finalizers: Value| {
            api.patch(&format!("{SHOP_WIDGETS}/{name}"), value!({"metadata": {"finalizers": finalizers}})).await;
        };
        until_it_says("NamespaceContentRemaining", ": widgets.example.com has 3 resource instances").await;
        keep("a", value!([])).await;
        keep("b", value!(["example.com/two"])).await;
        let counts = ": example.com/one in 1 resource instances, example.com/two in 2 resource instances";
        until_it_says("NamespaceFinalizersRemaining", counts).await;
        keep("c", value!([])).await;
        until_it_says("NamespaceFinalizersRemaining", ": example.com/two in 1 resource instances").await;
        until_it_says("NamespaceContentRemaining", ": widgets.example.com has 1 resource instances").await;
        keep("b", value!([])).await;
        api.until_gone(SHOP).await;
    });
}

#[test]
fn a_collection_that_a_kill_cuts_short_is_finished() {
    const COUNT: usize = 500;
    let folder = TempDir::new().unwrap();
    talk(&serve_folder(folder.path(), &[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        create_families(api, "v1", COUNT).await;
        delete_owners(api).await;
    });
    talk(&serve_folder(folder.path(), &[]), async |api| until_only_orphans_remain(api, COUNT).await);
}

#[test]
fn the_deletion_of_a_definition_goes_on_after_a_kill() {
    let (folder, held) = (TempDir::new().unwrap(), format!("{WIDGETS}/held"));
    talk(&serve_folder(folder.path(), &[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        api.create(WIDGETS, widget("held")).await;
        api.patch(&held, value!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
        api.delete(WIDGET_CRD).await;
    });
    talk(&serve_folder(folder.path(), &[]), async |api| {
        eventually("the object is being deleted", async || api.get(&held).await.is_deleting()).await;
        assert_eq!(api.status(WIDGET_CRD).await, 200);
        api.patch(&held, value!({"metadata": {"finalizers": null}})).await;
        api.until_gone(WIDGET_CRD).await;
    });
}

#[test]
fn ten_thousand_dependents_go_with_their_owner() {
    talk(&serve(&[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        let owner = api.create(WIDGETS, widget("owner")).await;
        api.create_all(WIDGETS, (0..10_000).map(|index| dependent(&format!("w{index}"), &owner))).await;
        api.delete(&format!("{WIDGETS}/owner?propagationPolicy=Foreground")).await;
        api.until_gone(&format!("{WIDGETS}/owner")).await;
        assert_eq!(api.names(WIDGETS).await.len(), 0);
    });
}

#[test]
fn nothing_slips_in_behind_the_deletion_of_a_namespace_or_a_definition() {
    let folder = TempDir::new().unwrap();
    talk(&serve_folder(folder.path(), &[]), async |api| {
        api.create(CRDS, widget_crd()).await;
        api.create(NAMESPACES, namespace("shop")).await;
        let mut unnamed = widget("");
        unnamed.set("metadata", value!({"generateName": "w"}));
        let races = [(SHOP, NAMESPACES, namespace("shop")), (WIDGET_CRD, CRDS, widget_crd())];
        for (path, collection, object) in races.iter().cycle().take(6) {
            let create =
                async |_| while api.http.call("POST", SHOP_WIDGETS, Some(&unnamed)).await.unwrap().status != 404 {};
            let delete = async {
                api.create(SHOP_WIDGETS, widget("first")).await;
                api.delete(path).await;
            };
            join(join_all((0..8).map(create)), delete).await;
            api.create(collection, object.clone()).await;
            assert_eq!(api.names(ALL_WIDGETS).await, [""; 0], "after the deletion of {path}");
        }
    });
}

#[test]
fn a_dead_conversion_webhook_holds_up_only_what_needs_it() {
    let (server, webhooks) = (serve(&[]), Webhooks::start().unwrap());
    webhooks.script("convert", value!({}));
    let (url, in_v2) = (format!("{}/convert", webhooks.url), WIDGETS.replace("v1", "v2"));
    let mut crd = widget_crd();
    let webhook =
        value!({"conversionReviewVersions": ["v1"], "clientConfig": {"url": &url, "caBundle": &webhooks.ca_bundle}});
    crd.entry("spec").set("conversion", value!({"strategy": "Webhook", "webhook": webhook}));
    crd.entry("spec").set("versions", value!([version("v1", true), version("v2", false)]));
    talk(&server, async |api| {
        api.create(CRDS, crd).await;
        create_families(api, "v2", 2).await;
        create_shop(api).await;
    });
    // Its port stays its own, but it converts no more.
    webhooks.script("convert", value!({"http": 503}));
    talk(&server, async |api| {
        for path in [in_v2.clone(), format!("{in_v2}/orphan")] {
            let failure = api.http.call("GET", &path, None).await.unwrap();
            let message = failure.body()["message"].text().to_owned();
            assert!(failure.status == 500 && message.contains("conversion webhook for example.com/v1, Kind=Widget"));
        }
        let mut events =
            api.watch(&in_v2, &format!("resourceVersion={}", api.get(WIDGETS).await.resource_version())).await;
        delete_owners(api).await;
        while next_event(&mut events).await.0 != "ERROR" {}
        until_only_orphans_remain(api, 2).await;
        api.delete(SHOP).await;
        let failure = async || api.get(SHOP).await.condition("NamespaceDeletionContentFailure").cloned();
        eventually("the namespace says why it stays", async || {
            failure().await.is_some_and(|it| it["status"] == "True")
        })
        .await;
    });
    webhooks.script("convert", value!({}));
    talk(&server, async |api| {
        api.until_gone(SHOP).await;
        api.patch(WIDGET_CRD, value!({"spec": {"versions": [version("v1", false), version("v2", true)]}})).await;
    });
    webhooks.script("convert", value!({"http": 503}));
    webhooks.take_calls("convert");
    talk(&server, async |api| {
        api.delete(WIDGET_CRD).await;
        eventually("the webhook is asked", async || !webhooks.take_calls("convert").is_empty()).await;
        assert_eq!(api.names(WIDGETS).await.len(), 2);
        webhooks.script("convert", value!({}));
        api.until_gone(WIDGET_CRD).await;
    });
}

#[test]
fn an_owner_in_another_namespace_is_reported_and_its_dependent_collected() {
    talk(&serve(&[]), async |api| {
        api.create(NAMESPACES, namespace("shop")).await;
        let map = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owner"}});
        let owner = api.create("/api/v1/namespaces/default/configmaps", map).await;
        let mut child = dependent("child", &owner);
        child.set("kind", "ConfigMap");
        api.create(&format!("{SHOP}/configmaps"), child).await;
        api.until_gone(&format!("{SHOP}/configmaps/child")).await;
        let event = api.get(&format!("{SHOP}/events")).await["items"][0].clone();
        assert_eq!(
            [event["reason"].text(), event["involvedObject"]["name"].text()],
            ["OwnerRefInvalidNamespace", "child"]
        );
    });
}
