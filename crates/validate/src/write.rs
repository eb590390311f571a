//! A create or an update, through the server's write sequence. Where the server stops at the first fault in decoding,
//! this finds them all.

use std::sync::Arc;

use crdplane_admission::{AdmissionPlugins, Chain, Settings};
use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::registry::Endpoint;
use crdplane_cluster::resources::NAMESPACES;
use crdplane_cluster::{
    AdmitAll, Call, Cluster, DEFAULT_MAX_OBJECT_BYTES, Edit, MAX_REQUEST_BYTES, Notes, Origin, Pipeline, too_large,
};
use crdplane_facts::{object_meta, take_misfits};
use crdplane_object::{ApiError, Cause, FieldErrorKind, Path, Release, Str, Value, json, value};
use crdplane_resource::custom::Definition;
use crdplane_resource::{Resource, Shape, Verb, remove_repeated_owners};
use crdplane_store::{Key, Object, Record, Write};
use futures_util::FutureExt;

use crate::previous::Old;
use crate::report::{Code, Finding, Reason};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Verdict,
    Object,
}

pub struct Written {
    /// What would be stored, if that is wanted and no finding is an error.
    pub object: Option<Object>,
    pub findings: Vec<Finding>,
    /// Otherwise a value is of the wrong type, and the object was not looked at further.
    pub is_decoded: bool,
}

/// The write sequence of a cluster that stores nothing and allocates no address. A new one has no admission.
pub struct Offline {
    pipeline: Pipeline,
    has_admission: bool,
}

impl Offline {
    pub fn new(release: Release) -> Self {
        let pipeline =
            Pipeline::new(Cluster::offline(release).into(), Box::new(AdmitAll), &[], DEFAULT_MAX_OBJECT_BYTES);
        Self { pipeline, has_admission: false }
    }

    pub fn release(&self) -> Release {
        self.pipeline.cluster().release()
    }

    /// One whose admission goes by these objects. The `crds` define the parameters of policies.
    pub fn holding<'a>(objects: impl Iterator<Item = (&'a Key, &'a Value)>, crds: &[Value], release: Release) -> Self {
        let cluster = Cluster::offline(release);
        let settings = Settings { plugins: AdmissionPlugins::offline(), ..Settings::default() };
        let chain = Box::new(Chain::new(&cluster, settings));
        for crd in crds {
            cluster.registry.define(crd.name(), Some(Definition::from_crd(crd, json::to_vec(crd).into(), release)));
        }
        let offline =
            Self { pipeline: Pipeline::new(cluster.into(), chain, &[], DEFAULT_MAX_OBJECT_BYTES), has_admission: true };
        objects.for_each(|(key, object)| offline.hold(key.clone(), object));
        offline
    }

    fn hold(&self, key: Key, object: &Value) {
        // In memory this fails only if the object is there already.
        let _ = self.pipeline.cluster().store.commit(Write::create(key, Record::new(object))).now_or_never();
    }

    /// A namespace that the repository does not define is taken to exist, with no labels of the user's.
    fn assume_namespace(&self, name: &str) {
        let key = Key::new(NAMESPACES, "", name);
        if !name.is_empty() && self.pipeline.cluster().store.cached(&key).is_none() {
            let metadata = value!({"name": name, "labels": {"kubernetes.io/metadata.name": name}});
            self.hold(key, &value!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
        }
    }

    pub fn is_builtin_group(&self, group: &str) -> bool {
        self.pipeline.cluster().registry.is_builtin_group(group)
    }

    pub fn builtin(&self, api_version: &str, kind: &str) -> Option<&Endpoint> {
        self.pipeline.cluster().registry.find_builtin(api_version, kind)
    }

    /// `namespace` is for an object that names none.
    pub fn submit(
        &self,
        endpoint: &Endpoint,
        mut object: Value,
        old: Option<Old>,
        namespace: &str,
        wanted: Wanted,
    ) -> Written {
        let resource = &*endpoint.resource;
        let mut findings =
            Vec::from_iter(resource.deprecation.iter().map(|it| Finding::new(Code::ServerWarning, "apiVersion", it)));
        if !resource.verbs.contains(&Verb::Create) {
            let refusal = ApiError::method_not_supported(resource.qualified(), "create");
            findings.push(Finding::new(Code::Invalid, "kind", refusal.to_string()));
            return Written { object: None, findings, is_decoded: true };
        }
        let Some(size) = decode(resource, &mut object, &mut findings) else {
            return Written { object: None, findings, is_decoded: false };
        };
        place(resource, &mut object, namespace);
        // A kind that is only ever answered, such as a TokenReview, needs no name and is not stored.
        if !resource.verbs.contains(&Verb::Get) {
            return Written {
                object: Some(Object::new(endpoint.key("", ""), Record::new(&object), 0)),
                findings,
                is_decoded: true,
            };
        }
        if !remove_repeated_owners(&mut object).is_empty() {
            let problem = "contains duplicate entries, which the server drops";
            findings.push(Finding::about(Code::ServerWarning, "metadata.ownerReferences", problem));
        }
        if self.has_admission {
            self.assume_namespace(object.namespace());
        }
        let notes = Notes::default();
        let outcome = self.rehearse(endpoint, object, old, &notes, wanted);
        match &outcome {
            Ok(_) => {
                findings.extend(notes.into_warnings().into_iter().map(|it| in_servers_words(Code::ServerWarning, it)))
            }
            Err(refusal) if refusal.message == too_large().message => {
                let hint = format!(
                    "it takes {size} bytes, and etcd stores {DEFAULT_MAX_OBJECT_BYTES} unless it is told otherwise"
                );
                findings.push(Finding::new(Code::TooLarge, "", &refusal.message).hinting(hint));
            }
            // The parameters of a policy may be in the cluster only.
            Err(refusal) if refusal.message.contains("denied request: failed to configure") => {
                findings.push(Finding::new(Code::NotChecked, "", format!("a policy was not run: {}", refusal.message)));
            }
            Err(refusal) if refusal.message.contains(" denied request: ") => {
                findings.push(Finding::new(Code::Denied, "metadata.name", &refusal.message).because(Reason::Policy));
            }
            Err(refusal) if refusal.code == 403 => {
                findings.push(Finding::new(Code::Denied, "metadata.name", &refusal.message));
            }
            Err(refusal) => findings.extend(causes(refusal)),
        }
        Written { object: outcome.ok().flatten(), findings, is_decoded: true }
    }

    fn rehearse(
        &self,
        endpoint: &Endpoint,
        mut object: Value,
        old: Option<Old>,
        notes: &Notes,
        wanted: Wanted,
    ) -> Result<Option<Object>, ApiError> {
        let [namespace, name] = [object.namespace(), object.name()].map(Str::from);
        let call = Call {
            namespace: &namespace,
            name: &name,
            manager: "kubectl",
            // Only a webhook might convert it.
            keeps_version: true,
            // Owners are costly to work out. They bear on the verdict only by their depth, or by replacing faulty ones.
            records_owners: object.depth() > json::MAX_DEPTH / 2 || object.metadata().get("managedFields").is_some(),
            ..Call::new(self.pipeline.cluster(), endpoint, &SYSTEM, notes, Origin::Manifest)
        };
        let write = |edit, stored: Option<&Arc<Object>>| match wanted {
            Wanted::Verdict => Some(self.pipeline.judge(&call, edit, stored).now_or_never()?.map(|()| None)),
            Wanted::Object => self.pipeline.rehearse(&call, edit, stored).now_or_never(),
        };
        let outcome = if let Some(old) = old {
            old.pass_on(&mut object);
            let record = Record::new(&old.stored).stable_under(endpoint.form());
            let stored = Arc::new(Object::new(call.key(), record, Old::REVISION));
            write(Edit::Replace(&object), Some(&stored))
        } else {
            // As kubectl does.
            object.metadata_mut().remove("resourceVersion");
            write(Edit::Create(object), None)
        };
        outcome.unwrap_or_else(|| Err(ApiError::internal("an offline write had to wait")))
    }
}

pub fn place(resource: &Resource, object: &mut Value, default_namespace: &str) {
    if !resource.namespaced {
        object.metadata_mut().remove("namespace");
    } else if object.namespace().is_empty() {
        object.metadata_mut().set("namespace", default_namespace);
    }
}

/// Prunes and defaults, and returns the size of the request if the object can be checked further.
fn decode(resource: &Resource, object: &mut Value, findings: &mut Vec<Finding>) -> Option<usize> {
    let sent = json::to_vec(object);
    if sent.len() > MAX_REQUEST_BYTES {
        let refusal = ApiError::too_large(format_args!("limit is {MAX_REQUEST_BYTES}"));
        findings.push(Finding::new(Code::TooLarge, "", refusal.to_string()));
        return None;
    }
    let mut decoded = resource.rules.decode(object);
    let fits = decoded.is_ok();
    if !fits {
        *object = json::parse(&sent).unwrap_or_default();
        let misfits = match resource.rules.shape() {
            Shape::Struct { message, .. } => take_misfits(message, object, &Path::Root),
            _ => take_misfits(object_meta(), object.entry("metadata"), &Path::new("metadata")),
        };
        if !misfits.is_empty() {
            findings.extend(misfits.into_iter().map(|(field, error)| Finding::about(Code::Invalid, field, error)));
            decoded = resource.rules.decode(object);
        }
    }
    match decoded {
        Ok(decoded) => findings.extend(decoded.unknown_fields.into_iter().map(|field| {
            let message = format!("unknown field \"{field}\"");
            Finding::new(Code::UnknownField, field, message)
        })),
        Err(error) => findings.push(in_servers_words(Code::Invalid, error.0)),
    }
    fits.then_some(sent.len())
}

fn causes(refusal: &ApiError) -> Vec<Finding> {
    let mut findings = Vec::from_iter(refusal.details.iter().flat_map(|details| &details.causes).map(of_cause));
    if findings.is_empty() {
        findings.push(Finding::new(Code::Invalid, "", refusal.to_string()));
    }
    findings
}

fn of_cause(cause: &Cause) -> Finding {
    let finding = match cause.field.as_str() {
        "<nil>" | "" => Finding::new(Code::Invalid, "", &cause.message),
        field => Finding::about(Code::Invalid, field, &cause.message),
    };
    let reasons = [(FieldErrorKind::Required, Reason::Required), (FieldErrorKind::NotFound, Reason::NotFound)];
    finding.because(reasons.into_iter().find_map(|(kind, reason)| (kind.reason() == cause.reason).then_some(reason)))
}

/// A finding from a message, which starts with its field if it has one.
fn in_servers_words(code: Code, message: String) -> Finding {
    let start = message.split_once(": ").map_or("", |(start, _)| start);
    let field = if start.contains([' ', '<']) || start == "json" { "" } else { start }.to_owned();
    Finding::new(code, field, message)
}
