//! The file of `--pod-rules`: what `log` and `exec` answer.

use std::path::Path;

use crdplane_object::{Value, yaml};
use crdplane_re2::Regex;

use crate::error::Error;

const PATTERNS: [&str; 4] = ["namespace", "pod", "container", "command"];

#[derive(Clone, Default)]
pub struct Answer {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: u8,
}

struct Rule {
    /// In the order of [`PATTERNS`].
    patterns: Vec<Option<Regex>>,
    answer: Answer,
}

#[derive(Default)]
pub struct Rules {
    log: Vec<Rule>,
    exec: Vec<Rule>,
}

impl Rules {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file =
            yaml::parse(&std::fs::read(path).map_err(Error::file(path))?).map_err(|it| Error::content(path, it))?;
        Self::of(&file).map_err(|problem| Error::content(path, problem))
    }

    fn of(file: &Value) -> Result<Self, String> {
        check_fields(file, &["log", "exec"])?;
        let section = |name: &str, fields: &[&str]| {
            if !file[name].is_null() && file[name].as_list().is_none() {
                return Err(format!("{name} must be a list of rules"));
            }
            let rules = file[name].items().iter().enumerate();
            rules.map(|(at, rule)| Rule::of(rule, fields).map_err(|why| format!("{name}[{at}]: {why}"))).collect()
        };
        Ok(Self {
            log: section("log", &["namespace", "pod", "container", "stdout"])?,
            exec: section("exec", &["namespace", "pod", "container", "command", "stdout", "stderr", "exitCode"])?,
        })
    }

    pub fn log(&self, pod: &Value, container: &str) -> String {
        first(&self.log, [pod.namespace(), pod.name(), container, ""]).stdout
    }

    pub fn exec(&self, pod: &Value, container: &str, command: &str) -> Answer {
        first(&self.exec, [pod.namespace(), pod.name(), container, command])
    }
}

fn first(rules: &[Rule], facts: [&str; 4]) -> Answer {
    let fits =
        |rule: &&Rule| rule.patterns.iter().zip(facts).all(|(it, fact)| it.as_ref().is_none_or(|it| it.is_match(fact)));
    rules.iter().find(fits).map(|rule| rule.answer.clone()).unwrap_or_default()
}

fn check_fields(map: &Value, known: &[&str]) -> Result<(), String> {
    match map.entries().find(|(field, _)| !known.contains(field)) {
        Some((field, _)) => Err(format!("unknown field {field:?}; expected one of {}", known.join(", "))),
        None if map.as_map().is_none() && !map.is_null() => Err(format!("expected a map with {}", known.join(", "))),
        None => Ok(()),
    }
}

impl Rule {
    fn of(rule: &Value, fields: &[&str]) -> Result<Self, String> {
        check_fields(rule, fields)?;
        let text = |field: &str| {
            rule.get(field).map(|it| it.as_str().ok_or(format!("{field} must be text; put it in quotes"))).transpose()
        };
        let pattern =
            |field: &str| text(field)?.map(|it| Regex::new(it).map_err(|why| format!("{field}: {why}"))).transpose();
        let exit_code = rule.get("exitCode").map_or(Some(0), |code| code.as_i64()?.try_into().ok());
        let answer = Answer {
            stdout: text("stdout")?.unwrap_or_default().into(),
            stderr: text("stderr")?.unwrap_or_default().into(),
            exit_code: exit_code.ok_or("exitCode must be a number from 0 to 255")?,
        };
        Ok(Self { patterns: PATTERNS.into_iter().map(pattern).collect::<Result<_, _>>()?, answer })
    }
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn a_mistake_is_named_with_its_place() {
        let problem = |file: Value| Rules::of(&file).err().unwrap();
        assert!(problem(value!({"logs": []})).starts_with("unknown field \"logs\""));
        assert!(problem(value!({"exec": [{}, {"pod": "("}]})).starts_with("exec[1]: pod: "));
        assert_eq!(problem(value!({"exec": [{"stdout": 1}]})), "exec[0]: stdout must be text; put it in quotes");
        assert_eq!(problem(value!({"exec": [{"exitCode": 256}]})), "exec[0]: exitCode must be a number from 0 to 255");
    }
}
