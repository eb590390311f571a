//! The `${VARIABLES}` that Flux fills in after a build.

use std::collections::BTreeMap;

use crdplane_object::{Value, yaml};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

#[derive(Debug, Default)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Later values win. One that is encrypted or is itself a variable stays unknown.
    pub fn add(&mut self, values: &Value) {
        for (name, value) in values.entries() {
            let text = value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\n', ""));
            let is_known = !text.starts_with("ENC[") && !text.contains("${");
            self.0.insert(name.to_owned(), if is_known { text } else { format!("${{{name}}}") });
        }
    }

    /// The object as YAML. Flux works on that text too, so a value may become a number.
    pub fn fill(&self, object: &Value) -> String {
        let text = yaml::to_string(object);
        let is_off = object.labels()[SWITCH] == "disabled" || object.annotations()[SWITCH] == "disabled";
        if is_off { text } else { self.substitute(&text) }
    }

    /// What cannot be worked out stays as it is written.
    fn substitute(&self, mut rest: &str) -> String {
        let mut filled = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            filled.push_str(before);
            let Some((expression, after)) = after.split_once('}') else { return filled + "${" + after };
            match self.evaluate(expression) {
                _ if before.ends_with('$') => filled.extend(["{", expression, "}"]),
                Some(value) => filled.push_str(value),
                None => filled.extend(["${", expression, "}"]),
            }
            rest = after;
        }
        filled + rest
    }

    fn evaluate<'a>(&'a self, expression: &'a str) -> Option<&'a str> {
        let end = expression.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(expression.len());
        let (name, operation) = expression.split_at(end);
        let value = self.0.get(name).map(String::as_str);
        if operation.is_empty() {
            return value;
        }
        let default = [":=", ":-", "="].iter().find_map(|sign| operation.strip_prefix(sign))?;
        value.filter(|value| !value.is_empty()).or((!default.contains("${")).then_some(default))
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn known_values_and_defaults_are_filled_in_and_the_rest_stays() {
        let mut variables = Variables::default();
        variables.add(&value!({"A": "one", "HIDDEN": "ENC[AES256_GCM,data:x]"}));
        let text = "${A} ${A:=x} ${B:=two} ${B} $${A} ${HIDDEN:=x} ${A/o/x} ${B:=${A}} ${open";
        assert_eq!(variables.substitute(text), "one one two ${B} ${A} ${HIDDEN} ${A/o/x} ${B:=${A}} ${open");
    }
}
