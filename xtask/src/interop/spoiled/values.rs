//! Values for a field: those that are likely to be valid, and those that are likely to meet a rule.

use crdplane_facts::{Field, Message, Type};
use crdplane_object::{Map, Value, value};
use fastrand::Rng;

/// Texts that fit the fields of these names better than a plain word does.
const TEXTS: [(&str, &str); 14] = [
    ("ip hostIP podIP loadBalancerIP nameservers externalIPs", "192.0.2.9"),
    ("cidr podCIDR podCIDRs ips", "192.0.2.0/24"),
    ("iqn initiatorName", "iqn.2001-04.com.example:a"),
    ("registry", "a:1"),
    ("diskURI", "https://a"),
    ("finalizers managedBy matchAttribute signerName", "example.com/a"),
    ("apiVersion", "apps/v1"),
    ("status", "True"),
    ("operator", "Exists"),
    ("expression", "true"),
    ("messageExpression valueExpression", "'a'"),
    ("fieldPath", "metadata.name"),
    ("resource", "limits.cpu"),
    ("version", "1.2.3"),
];

const ODD_TEXTS: [&str; 20] = [
    "10.0.0.77",
    "fd00::77",
    "",
    "",
    "Bad Value!",
    "Bad Value!",
    "zz",
    "Zz",
    "a/b",
    "example.com/b",
    "a/b/c",
    "/a",
    "../a",
    "*",
    " a",
    "a.b",
    "192.0.2.7",
    "192.0.02.7",
    "2001:DB8::1",
    "beta.kubernetes.io/os",
];

const ODD_KEYS: [&str; 8] =
    ["", "Bad Key!", "zz", "cpu", "storage", "example.com/b", "hugepages-2Mi", "beta.kubernetes.io/os"];

/// The annotations that Kubernetes itself reads, and a value that each may have.
const ANNOTATIONS: [(&str, &str); 12] = [
    ("container.apparmor.security.beta.kubernetes.io/a", "unconfined"),
    ("container.seccomp.security.alpha.kubernetes.io/a", "runtime/default"),
    ("controller.kubernetes.io/pod-deletion-cost", "1"),
    ("kubernetes.io/config.mirror", "a"),
    ("kubernetes.io/ingress.class", "b"),
    ("scheduler.alpha.kubernetes.io/taints", r#"[{"key":"a"}]"#),
    ("scheduler.alpha.kubernetes.io/tolerations", r#"[{"operator":"Equal"}]"#),
    ("seccomp.security.alpha.kubernetes.io/pod", "unconfined"),
    ("service.beta.kubernetes.io/load-balancer-source-ranges", "192.0.2.0/24"),
    ("service.kubernetes.io/topology-aware-hints", "auto"),
    ("volume.beta.kubernetes.io/mount-options", "ro"),
    ("volume.beta.kubernetes.io/storage-class", "a"),
];

/// The best guess comes first. `depth` bounds how far optional fields are filled in.
pub fn likely(ty: &Type, field: &Field, depth: usize) -> Vec<Value> {
    match ty {
        Type::Bool => vec![true.into(), false.into()],
        Type::Int32 | Type::Int64 | Type::Float | Type::IntOrString => vec![1.into(), 600.into(), 0.into()],
        Type::String if !field.enum_values.is_empty() => field.enum_values.iter().map(|&it| it.into()).collect(),
        Type::String => {
            let fitting = TEXTS.iter().filter(|(names, _)| names.split(' ').any(|name| name == field.name));
            fitting.map(|(_, text)| *text).chain(["a", "/a"]).map(Value::from).collect()
        }
        Type::Bytes => vec!["YQ==".into()],
        Type::Time => vec!["2031-01-01T00:00:00Z".into()],
        Type::MicroTime => vec!["2031-01-01T00:00:00.000000Z".into()],
        Type::Quantity => vec!["1".into()],
        Type::List(item) => likely(item, field, depth).into_iter().map(|item| vec![item].into()).collect(),
        Type::Map(entry) => {
            let keys: &[&str] = if matches!(**entry, Type::Quantity) { &["cpu", "storage"] } else { &["a", "storage"] };
            let entries = likely(entry, field, depth);
            keys.iter().flat_map(|&key| entries.iter().map(move |entry| value!({key: entry}))).collect()
        }
        Type::Message(message) => structs(message, depth),
        _ => vec![value!({"a": "b"})],
    }
}

/// With the required fields alone, with every plain text too, and with each optional field in turn.
fn structs(message: &Message, depth: usize) -> Vec<Value> {
    let best = |field: &Field| likely(&field.ty, field, 0).swap_remove(0);
    let with = |wanted: &dyn Fn(&Field) -> bool| -> Value {
        let fields = message.fields().iter().filter(|field| field.required || wanted(field));
        fields.map(|field| (field.name, best(field))).collect::<Map>().into()
    };
    let mut all = vec![with(&|field| field.name == "name")];
    if depth > 0 {
        all.push(with(&|field| matches!(field.ty, Type::String) && !field.pointer));
        let optional = message.fields().iter().filter(|field| !field.required).take(6);
        all.extend(optional.map(|one| with(&|field| field.name == one.name)));
        all.dedup();
    }
    all
}

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Something other than `now` for a place. Null stands for leaving it out.
pub fn odd(random: &mut Rng, ty: &Type, field: &Field, now: &Value) -> Value {
    match (ty, random.u8(..10)) {
        (_, 0) if !now.is_null() => Value::Null,
        (Type::Bool, _) => (!now.is_true()).into(),
        (_, 1 | 2) => {
            let choices = likely(ty, field, 1);
            pick(random, &choices)
        }
        (Type::String, 3) => "a".repeat(pick(random, &[64, 254, 1100])).into(),
        (Type::String, _) => pick(random, &ODD_TEXTS).into(),
        (Type::IntOrString, 3..6) => pick(random, &["", "0%", "50%", "101%", "http", "Bad Value!"]).into(),
        (Type::Int32 | Type::Int64 | Type::IntOrString, _) => {
            pick(random, &[-1, -1, 0, 0, 2, 101, 256, 70_000, 200_000, i32::MAX]).into()
        }
        (Type::Quantity, _) => pick(random, &["-1", "0", "1500m", "1e3", "1Gi", "1073741824", "2Gi", "1u"]).into(),
        (Type::Bytes, _) => pick(random, &["", "Yg=="]).into(),
        (Type::Time, _) => "2020-01-01T00:00:00Z".into(),
        (Type::MicroTime, _) => "2020-01-01T00:00:00.000000Z".into(),
        (Type::List(_), 3) => value!([]),
        (Type::List(_), 4) if !now.items().is_empty() => vec![now[0].clone(); pick(random, &[3, 9, 33])].into(),
        (Type::List(_), 5..8) if !now.items().is_empty() => now.items().iter().chain([&now[0]]).collect(),
        (Type::List(item), _) => now.items().iter().cloned().chain([odd(random, item, field, &Value::Null)]).collect(),
        (Type::Map(entry), 4..) => {
            let (mut key, mut item) = (pick(random, &ODD_KEYS), odd(random, entry, field, &Value::Null));
            if field.name == "annotations" {
                let known = pick(random, &ANNOTATIONS);
                (key, item) = (known.0, if random.bool() { known.1.into() } else { item });
            }
            let mut map = now.clone();
            map.set(key, item);
            map
        }
        (Type::RawExtension, 3..7) => pick(random, &[value!([1]), value!("a")]),
        _ => value!({}),
    }
}
