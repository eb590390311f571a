//! The query of an `exec`, `attach` or `portforward`, as the object that admission reviews.

use crdplane_object::{Value, value};

use crate::http::query::Query;

pub fn of(kind: &str, query: &Query<'_>) -> Value {
    let mut options = value!({"apiVersion": "v1", "kind": kind});
    let list = |items: Vec<Value>| Some(items).filter(|it| !it.is_empty());
    if kind == "PodPortForwardOptions" {
        let ports = query.all("ports").flat_map(|it| it.split(',')).filter_map(|it| it.parse::<i64>().ok());
        options.set_or_remove("ports", list(ports.map(Value::from).collect()));
        return options;
    }
    for stream in ["stdin", "stdout", "stderr", "tty"] {
        options.set_or_remove(stream, query.flag(stream).filter(|is_on| *is_on));
    }
    options.set_or_remove("container", query.get("container").filter(|it| !it.is_empty()));
    if kind == "PodExecOptions" {
        options.set_or_remove("command", list(query.all("command").map(Value::from).collect()));
    }
    options
}
