//! Expressions against what Kubernetes' own libraries made of them (`tools/cel-cases`).

use crdplane_cel::{Shape, Val};
use crdplane_object::{Path, Release, Value, json, value};

use super::programs::{Role, Source};
use super::shapes;
use crate::{Rule, Schema};

/// What became of an expression, in the form of a recorded case.
fn judge(case: &Value, shape: &Shape, values: &Value) -> Value {
    let optional = case["optional"].is_true();
    let rule =
        Rule { message_expression: case["text"].text().into(), optional_old_self: Some(optional), ..Rule::default() };
    let mut found =
        Value::Map(case.entries().filter(|(key, _)| ["text", "stored", "optional"].contains(key)).collect());
    match Source::new(&rule, Role::Message, shape, Release::OLDEST).compile(case["stored"].is_true()) {
        Err(refusal) => found.set("refusal", refusal.why),
        Ok(expression) => {
            let old =
                Val::shaped(&values["oldSelf"], shape).map(|old| if optional { Val::optional(Some(old)) } else { old });
            let evaluation = expression.program.run(&[Val::shaped(&values["self"], shape), old]);
            found.set("estimate", expression.estimated_cost.to_string());
            found.set_or_remove("cost", Some(evaluation.cost as i64).filter(|cost| *cost > 0));
            match evaluation.result {
                Ok(value) => found.set("value", value.text()),
                Err(error) => found.set("failure", error.to_string()),
            }
        }
    }
    found
}

/// `CEL_CASES` names a file of other cases.
#[test]
fn generated_expressions_have_the_recorded_verdicts_results_and_costs() {
    let text = std::env::var("CEL_CASES")
        .map_or(include_str!("cases.jsonl").to_owned(), |path| std::fs::read_to_string(path).unwrap());
    let mut lines = text.lines().map(|line| json::parse(line.as_bytes()).unwrap());
    let mut subject = lines.next().unwrap();
    subject.entry("schema").set("x-kubernetes-validations", value!([{"rule": "true"}]));
    let shape = shapes::in_scope(&Schema::new(&subject["schema"], Release::OLDEST), false, None).unwrap();
    let mut differences = 0;
    for case in lines {
        let found = judge(&case, &shape, &subject["values"]);
        if found != case {
            println!("expected {case}\n   found {found}");
            differences += 1;
        }
    }
    assert_eq!(differences, 0);
}

#[test]
fn a_rule_with_a_bad_constant_still_counts_as_using_old_self() {
    let rule = value!({"rule": "oldSelf.orValue(0) < int('')", "optionalOldSelf": true});
    let schema = Schema::new(&value!({"type": "integer", "x-kubernetes-validations": [rule]}), Release::OLDEST);
    let errors = super::check(&schema, &Path::Root, &super::Exemptions::default(), &[]);
    assert_eq!(
        errors.iter().map(|error| error.field.as_str()).collect::<Vec<_>>(),
        ["x-kubernetes-validations[0].rule"]
    );
}
