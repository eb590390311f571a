//! What `kubectl get` shows of each kind.

mod cluster;
mod core;
mod pod;
mod text;
mod workloads;

use crdplane_object::release::Change;
use crdplane_object::{Release, Value};
use crdplane_resource::Column;

use self::text::age;

#[derive(Clone, Copy)]
pub struct Table {
    /// Separated by `|`: a name, `:type` unless it is a string, and `*` if only `-o wide` shows it.
    header: &'static str,
    row: fn(&Value) -> Vec<Value>,
}

/// `table!("Name|Age", |object| [object.name(), age(object)])`
macro_rules! table {
    ($header:expr, |$object:ident| $({ $($before:stmt;)* })? [$($cell:expr),* $(,)?]) => {
        Table { header: $header, row: |$object| { $($($before)*)? vec![$(Value::from($cell)),*] } }
    };
}
use table;

pub fn of(kind: &str, release: Release) -> Table {
    let fallback = table!("Name|Created At:date", |o| [o.name(), &o.metadata()["creationTimestamp"]]);
    match kind {
        "DeviceClass" | "ResourceClaimTemplate" => table!("Name|Age", |o| [o.name(), age(o)]),
        "ServiceAccount" if release.has(Change::NoSecretsColumn) => table!("Name|Age", |o| [o.name(), age(o)]),
        "IngressClass" if release.has(Change::DefaultIngressClassMarked) => cluster::MARKED_INGRESS_CLASS,
        "Pod" => pod::TABLE,
        _ => core::of(kind).or_else(|| workloads::of(kind)).or_else(|| cluster::of(kind)).unwrap_or(fallback),
    }
}

impl Table {
    pub fn columns(self) -> Vec<Column> {
        let column = |header: &str| {
            let plain = header.trim_end_matches('*');
            let (name, column_type) = plain.split_once(':').unwrap_or((plain, "string"));
            Column {
                name: name.into(),
                column_type: column_type.into(),
                format: if matches!(name, "Name" | "Attacher") { "name" } else { "" }.into(),
                priority: (plain != header).into(),
                ..Column::default()
            }
        };
        self.header.split('|').map(column).collect()
    }

    pub fn cells(self, object: &Value) -> Vec<Value> {
        (self.row)(object)
    }
}
