use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::Webhooks;
use crdplane_object::{Value, json, value, yaml};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::site::{CRDS, MERGE, SIZE, SIZE_AND_NOTE, Site};
use crate::eventually;

/// Stores a revision of the release `app` as Helm does.
fn record_release(site: &Site, revision: u32, chart_version: &str, status: &str, templates: &[&Value]) {
    let manifest: String = templates.iter().map(|template| format!("---\n{}", yaml::to_string(template))).collect();
    let chart = value!({"metadata": {"version": chart_version}});
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    write!(packer, "{}", value!({"manifest": manifest, "chart": chart, "info": {"status": status}})).unwrap();
    let labels = value!({"owner": "helm", "name": "app", "status": status, "version": revision.to_string()});
    let metadata = value!({"name": format!("sh.helm.release.v1.app.v{revision}"), "labels": labels});
    let data = value!({"release": BASE64_STANDARD.encode(packer.finish().unwrap())});
    site.create(&site.core("secrets"), &value!({"metadata": metadata, "stringData": data}));
}

#[test]
fn helms_record_tells_of_a_downgrade_and_of_an_uninstall_that_stopped() {
    let site = Site::new();
    let [old, mut new] = [SIZE, SIZE_AND_NOTE].map(|fields| site.definition(&[("v1*", fields)]));
    new.metadata_mut().set("annotations", value!({"meta.helm.sh/release-name": "app"}));
    site.define(&new);
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"], "an annotation alone is no release");
    site.define(&old);
    record_release(&site, 9, "2.0.0", "superseded", &[&new]);
    record_release(&site, 10, "1.0.0", "uninstalling", &[&old]);
    let (found, id) = (site.findings(), &site.id);
    assert_eq!(
        found["downgraded"]["fix"][0],
        *format!("helm get manifest app -n {id} --revision 9 | crdplane install -")
    );
    assert_eq!(found["helm-half-uninstalled"]["fix"][0], *format!("helm rollback app 10 -n {id}"));
    record_release(&site, 11, "1.0.0", "uninstalled", &[&old]);
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"]);
}

#[test]
fn flux_and_argo_are_a_danger_only_if_they_prune() {
    let site = Site::on_crdplane();
    let mut crd = site.definition(&[("v1*", "")]);
    let flux = "kustomize.toolkit.fluxcd.io";
    crd.metadata_mut()
        .set("labels", value!({(&*format!("{flux}/name")): "a", (&*format!("{flux}/namespace")): &site.id}));
    crd.metadata_mut().set("annotations", value!({"argocd.argoproj.io/tracking-id": "a:x/y:/z"}));
    site.define(&crd);
    let levels = || {
        ["flux-would-prune", "argo-would-prune"].map(|check| site.findings().get(check).map(|it| it["level"].clone()))
    };
    assert_eq!(levels(), [Some("note".into()), Some("note".into())]);
    let tools = [(flux, "Kustomization"), ("argoproj.io", "Application")].map(|(group, kind)| {
        let fields = "prune: {type: boolean}, syncPolicy: {type: object, x-kubernetes-preserve-unknown-fields: true}";
        let (mut tool, plural) = (site.sibling(kind, site.definition(&[("v1*", fields)])), kind.to_lowercase() + "s");
        tool.metadata_mut().set("name", format!("{plural}.{group}"));
        tool.entry("spec").set("group", group);
        site.define(&tool);
        let collection = format!("/apis/{group}/v1/namespaces/{}/{plural}", site.id);
        site.create(
            &collection,
            &value!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": {"name": "a"}}),
        );
        collection + "/a"
    });
    assert_eq!(levels(), [None, None]);
    for path in &tools {
        site.merge(path, value!({"spec": {"prune": true, "syncPolicy": {"automated": {"prune": true}}}}));
    }
    assert_eq!(levels(), [Some("problem".into()), Some("problem".into())]);
    let exemptions =
        value!({(&*format!("{flux}/prune")): "disabled", "argocd.argoproj.io/sync-options": "Prune=false"});
    site.merge(&site.crd_path(), value!({"metadata": {"annotations": exemptions}}));
    assert_eq!(levels(), [None, None]);
}

#[test]
fn an_admission_webhook_that_fails_every_write_is_found() {
    let (site, webhooks) = (Site::new(), Webhooks::start().unwrap());
    site.define(&site.definition(&[("v1*", SIZE)]));
    site.add("v1", "a", value!({"size": 1}));
    let rule = value!({"apiGroups": [format!("{}.test", site.id)], "apiVersions": ["*"], "resources": ["*"], "operations": ["UPDATE"]});
    let path = format!("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{}", site.id);
    let configure = |client: Value| {
        let webhook = value!({"name": "a.b.test", "clientConfig": client, "rules": [&rule], "sideEffects": "None", "admissionReviewVersions": ["v1"]});
        let kind = "ValidatingWebhookConfiguration";
        site.apply("test", &path, &value!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": &site.id}, "webhooks": [webhook]}));
    };
    webhooks.script("admit", value!({"http": 500}));
    configure(value!({"url": format!("{}/admit", webhooks.url), "caBundle": &webhooks.ca_bundle}));
    eventually("it is called", || site.try_patch(MERGE, &site.path("v1", "a"), &value!({})).status == 500);
    assert!(site.findings()["admission-webhook-dead"]["message"].text().contains(&site.crd));
    webhooks.script("admit", value!({"response": {"allowed": false}}));
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"], "a refusal is an answer");
    configure(value!({"service": {"namespace": &site.id, "name": "gone"}}));
    assert!(site.findings()["admission-webhook-dead"]["message"].text().contains("/gone does not exist"));
}

#[test]
fn a_healthy_cluster_has_no_problem_and_needs_only_to_be_read() {
    let site = Site::on_crdplane();
    site.define(&site.definition(&[("v1*", "")]));
    site.add("v1", "a", value!({}));
    site.limit("[{apiGroups: ['*'], resources: ['*'], verbs: [get, list]}]");
    site.run("doctor --kubeconfig limited", 0).says("0 problems, 1 note").says("=true --kubeconfig=limited\n");
    let role = format!("/apis/rbac.authorization.k8s.io/v1/clusterroles/{}", site.id);
    site.merge(
        &role,
        value!({"rules": [{"apiGroups": ["apiextensions.k8s.io"], "resources": ["*"], "verbs": ["list"]}]}),
    );
    site.run("doctor --kubeconfig limited", 3).says("could not examine the objects").says("in what could be examined");
}

#[test]
fn each_ailment_is_found_with_its_cure() {
    let site = Site::new();
    site.define(&site.definition(&[("v1*", "size: {type: integer}")]));
    for name in ["big", "held", "neglected"] {
        site.add("v1", name, value!({"size": name.len()}));
    }
    site.merge(&site.path("v1", "big"), value!({"spec": {"size": 100}}));
    site.merge(&site.path("v1", "held"), value!({"metadata": {"finalizers": ["example.com/cleanup"]}}));
    site.call("DELETE", &site.path("v1", "held"));
    site.merge(&site.path("v1", "neglected/status"), value!({"status": {"observedGeneration": 1}}));
    site.merge(&site.path("v1", "neglected"), value!({"spec": {"size": 2}}));
    let size = "size: {type: integer, maximum: 10}";
    let crd = site.definition(&[("v1", size), ("v2*", size)]);
    site.define(&crd);
    let mut kept = site.sibling("Zipper", crd.clone());
    kept.metadata_mut().entry("annotations").set("helm.sh/resource-policy", "keep");
    site.define(&kept);
    // Only what the chart itself says counts on an uninstall.
    site.merge(&site.crd_path(), value!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}));
    record_release(&site, 1, "1.0.0", "deployed", &[&crd, &kept]);
    let mut namesake = site.sibling("Gadget", site.definition(&[("v1*", "")]));
    namesake.entry("spec").entry("names").set("shortNames", vec!["widget"]);
    site.create(CRDS, &namesake);

    let (found, crd, id) = (site.findings(), &site.crd, &site.id);
    let expected = [
        ("helm-would-delete", format!("crdplane protect {crd}")),
        ("invalid-object", format!("kubectl edit {crd}/big -n {id}")),
        ("name-conflict", format!("kubectl edit crd {}", namesake.name())),
        ("no-role", format!("kubectl create clusterrole {}-edit", kept.name())),
        ("stale-stored-version", format!("crdplane migrate {crd}")),
        ("status-behind", format!("kubectl describe {crd}/neglected -n {id}")),
        ("stuck-on-finalizer", format!("kubectl patch {crd}/held -n {id} --type=json")),
    ];
    assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.iter().map(|(check, _)| check)));
    for (check, fix) in expected {
        assert!(found[check]["fix"][0].text().starts_with(&fix), "{}", found[check]);
    }

    let cure =
        json::parse(found["stuck-on-finalizer"]["fix"][0].text().split('\'').nth(1).unwrap().as_bytes()).unwrap();
    assert_eq!(site.try_patch("application/json-patch+json", &site.path("v2", "held"), &cure).status, 200);
    site.run("protect CRD", 0);
    site.run("migrate CRD", 0);
    site.limit(&format!("[{{apiGroups: [{id}.test, apiextensions.k8s.io], resources: ['*'], verbs: [get]}}]"));
    assert_eq!(Vec::from_iter(site.findings().keys()), ["invalid-object", "name-conflict", "status-behind"]);
}

#[test]
fn a_stuck_namespace_is_traced_to_what_holds_it() {
    let site = Site::new();
    let namespace = format!("/api/v1/namespaces/{}", site.id);
    let map = value!({"metadata": {"name": "map", "finalizers": ["example.com/cleanup"]}});
    site.create(&format!("{namespace}/configmaps"), &map);
    site.call("DELETE", &namespace);
    eventually("it is being emptied", || site.get(&format!("{namespace}/configmaps/map")).is_deleting());
    let found = site.findings();
    assert_eq!(Vec::from_iter(found.keys()), ["namespace-stuck", "stuck-on-finalizer"]);
    assert!(found["stuck-on-finalizer"]["fix"][0].text().starts_with("kubectl patch configmaps/map"));
}

#[test]
fn a_webhook_that_fails_is_missing_or_has_an_old_ca_is_found() {
    let (site, webhooks) = (Site::new(), Webhooks::start().unwrap());
    let mut crd = Site::with_webhook(site.definition(&[("v1*", ""), ("v2", "")]), &webhooks);
    webhooks.script("convert", value!({}));
    site.define(&crd);
    site.add("v1", "a", value!({}));
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role"]);
    webhooks.script("convert", value!({"http": 500}));
    // A change to the CRD empties kube-apiserver's cache of converted objects.
    crd.entry("spec").entry("names").set("categories", vec!["any"]);
    site.define(&crd);
    assert_eq!(Vec::from_iter(site.findings().keys()), ["no-role", "webhook-dead"]);

    webhooks.script("convert", value!({}));
    site.delete(&site.path("v1", "a"));
    let mut old = rcgen::CertificateParams::default();
    old.not_after = rcgen::date_time_ymd(2020, 1, 1);
    let ca_bundle = BASE64_STANDARD.encode(old.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem());
    let config = value!({"service": {"namespace": &site.id, "name": "gone"}, "caBundle": ca_bundle});
    crd.entry("spec").entry("conversion").entry("webhook").set("clientConfig", config);
    site.define(&crd);
    let found = site.findings();
    assert!(found["webhook-dead"]["message"].text().contains("/gone does not exist"));
    assert!(found["webhook-expiring"]["message"].text().contains("expired at 2020-01-01"));
}

#[test]
fn no_matches_for_kind_is_explained() {
    let site = Site::new();
    let crd = site.definition(&[("v1alpha1-", ""), ("v1*", "")]);
    site.define(&crd);
    let object =
        |api_version: &str, kind: &str| value!({"apiVersion": api_version.replace("ID", &site.id), "kind": kind});
    site.file("a.yaml", &[&object("ID.test/v1", "Widget"), &object("v1", "ConfigMap")]);
    site.run("doctor a.yaml", 0).says("0 problems");
    let gadgets = site.sibling("Gadget", crd);
    for (api_version, kind, explanation) in [
        ("ID.test/v1alpha1", "Widget", "no longer serves v1alpha1; it serves [v1]"),
        ("ID.test/v2", "Widget", "has no version v2"),
        ("ID.test/v1", "widgets", "has kind Widget in"),
        ("ID.tset/v1", "Widget", "has kind Widget in"),
        ("ID.test/v1", "Gadget", "$ crdplane install a.yaml"),
        ("ID.test/v1", "Sprocket", "has no such kind"),
        ("extensions/v1beta1", "Deployment", "has kind Deployment in apps/v1"),
        ("unheard-of.example.com/v1", "Deployment", "install its CRDs first"),
    ] {
        site.file("a.yaml", &[&object(api_version, kind), &gadgets]);
        site.run("doctor a.yaml", 1).says("a.yaml:2").says(explanation).says("1 problem,");
    }
}
