//! Our answers against those that oracle/main.go recorded from Kubernetes' libraries.

use std::fmt::Display;

use crdplane_object::names::{self, NameRule};
use crdplane_object::quantity::Quantity;
use crdplane_object::selector::{FieldSelector, LabelSelector};
use crdplane_object::{FieldError, Path, Release, Value, go, json, metadata, time, value, yaml};

fn answer(result: Result<Value, impl Display>) -> Value {
    result.unwrap_or_else(|error| value!({"error": error.to_string()}))
}

fn messages(errors: impl IntoIterator<Item = FieldError>) -> Vec<String> {
    let mut texts: Vec<_> = errors.into_iter().map(|error| error.to_string()).collect();
    texts.sort();
    texts
}

fn name_faults(text: &str) -> Value {
    let checks = [
        names::dns_label,
        names::dns_subdomain,
        names::dns_subdomain_with_underscore,
        names::dns_1035_label,
        names::wildcard_dns_subdomain,
        |text: &str| names::qualified_name(text, Release::OLDEST),
        |text: &str| names::label_value(text, Release::OLDEST),
        names::c_identifier,
        names::port_name,
        names::percent,
        names::http_header_name,
        names::env_var_name,
        names::config_key,
    ];
    let path = Path::new("name");
    let errors = [names::fully_qualified_name(&path, text), names::fully_qualified_domain_name(&path, text)];
    let errors = messages(errors.into_iter().flatten().chain(names::domain_prefixed_path(&path, text)));
    checks.iter().map(|check| check(text).join("; ")).chain(errors).collect()
}

fn ask(question: &str, text: &str) -> Option<Value> {
    let decoded = yaml::parse(text.as_bytes()).unwrap_or_default();
    let labels = value!({"a": "b", "n": "5"});
    Some(match question {
        "name" => name_faults(text),
        "metadata" => {
            messages(metadata::validate(&decoded, true, NameRule::Subdomain, &Path::new("metadata"), Release::OLDEST))
                .into()
        }
        "metadata update" => {
            messages(metadata::validate_update(&decoded[0], &decoded[1], &Path::new("metadata"), Release::OLDEST))
                .into()
        }
        "conditions" => messages(metadata::conditions(&decoded, &Path::new("conditions"), Release::OLDEST)).into(),
        "selector object" => value!([
            answer(LabelSelector::from_value(&decoded).map(|selector| selector.to_string().into())),
            messages(metadata::label_selector(&decoded, &Path::new("selector"), Release::OLDEST))
        ]),
        "label selector" => answer(
            LabelSelector::parse(text, Release::OLDEST).map(|it| value!([it.to_string(), it.matches_labels(&labels)])),
        ),
        "field selector" => answer(
            FieldSelector::parse(text).map(|it| value!([it.to_string(), it.matches(|field| labels[field].text())])),
        ),
        "quantity" => answer(
            Quantity::parse(text)
                .map(|it| value!([it.to_string(), it.as_i64().is_some(), go::float(it.approximate())])),
        ),
        "quantities" => {
            let (left, right) = text.split_once(' ')?;
            let (left, right) = (Quantity::parse(left).ok()?, Quantity::parse(right).ok()?);
            value!([
                left.checked_add(&right)?.to_string(),
                left.checked_sub(&right)?.to_string(),
                left.cmp(&right) as i64
            ])
        }
        "time" => time::parse(text).map(time::format).into(),
        "read json" => answer(json::parse(text.as_bytes())),
        "print" => value!([go::quote(text), go::display(&decoded), go::marshal(&decoded)]),
        "read yaml" => answer(yaml::parse_noting_duplicates(text.as_bytes()).map(|(value, duplicates)| {
            value!([value, answer(yaml::strict_error(&duplicates).map_or(Ok(Value::Null), Err))])
        })),
        "write yaml" => yaml::to_string(&decoded).into(),
        _ => return None,
    })
}

#[test]
fn every_answer_is_the_one_kubernetes_gives() {
    let mut wrong = Vec::new();
    for line in include_str!("../oracle/answers.jsonl").lines() {
        let case = json::parse(line.as_bytes()).unwrap();
        let ours = ask(case[0].text(), case[1].text()).unwrap();
        if ours != case[2] {
            wrong.push(format!("{} {}\n  want {}\n  got  {ours}", case[0], case[1], case[2]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
