//! Keeps `docs/commands.md` equal to the program's own help.

use std::collections::BTreeMap;
use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
const INTRODUCTION: &str = "# Commands and flags

This page is generated from the program. `crdplane COMMAND --help` says the same.

Every command exits with 0 if all is fine, 1 for findings or a refusal, 2 for wrong usage, and 3 if it could not run.
";
const TABLE: &str = "| Flag | Meaning |\n| --- | --- |\n";

fn row(flag: &Arg) -> String {
    let takes_value = flag.get_action().takes_values();
    let value = flag.get_value_names().and_then(<[_]>::first).filter(|_| takes_value).map(ToString::to_string);
    let names =
        [flag.get_short().map(|short| format!("-{short},")), flag.get_long().map(|long| format!("--{long}")), value];
    let mut meaning =
        flag.get_help().map(ToString::to_string).unwrap_or_default().replace('<', "&lt;").replace('*', "\\*");
    let choices: Vec<_> = flag.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect();
    let defaults: Vec<_> = flag.get_default_values().iter().map(|it| it.display().to_string()).collect();
    let variable = Vec::from_iter(flag.get_env().map(|name| name.display().to_string()));
    for (label, words) in [("One of", choices), ("Default:", defaults), ("Variable:", variable)] {
        if takes_value && !words.is_empty() {
            write!(meaning, ". {label} `{}`", words.join("`, `")).unwrap();
        }
    }
    let names: Vec<_> = names.into_iter().flatten().collect();
    format!("| `{}` | {} |\n", names.join(" ").replace('|', "\\|"), meaning.replace('|', "\\|"))
}

/// The flags of a command, and those that its commands share, each once.
fn page(program: &Command) -> String {
    let flags_of = |command: &'_ Command| -> Vec<(String, String)> {
        let shown = command.get_arguments().filter(|flag| !flag.is_hide_set() && flag.get_id() != "help");
        shown.map(|flag| (flag.get_help_heading().unwrap_or_default().to_owned(), row(flag))).collect()
    };
    let commands =
        || program.get_subcommands().filter(|command| command.get_name() != "help" && !command.is_hide_set());
    let mut takers = BTreeMap::<_, Vec<_>>::new();
    for command in commands() {
        flags_of(command).into_iter().for_each(|flag| takers.entry(flag).or_default().push(command.get_name()));
    }
    let (mut text, mut shared) = (INTRODUCTION.to_owned(), BTreeMap::<_, String>::new());
    for command in commands() {
        let (name, mut own) = (command.get_name(), String::new());
        for flag in flags_of(command) {
            match &takers[&flag][..] {
                all @ [first, _, _, ..] if *first == name => *shared.entry((all, flag.0)).or_default() += &flag.1,
                [_, _, _, ..] => {}
                _ => own += &flag.1,
            }
        }
        writeln!(text, "\n## {name}\n\n{}.", command.get_about().unwrap_or_default()).unwrap();
        if !own.is_empty() {
            write!(text, "\n{TABLE}{own}").unwrap();
        }
        if takers.values().any(|all| all.len() > 2 && all.contains(&name)) {
            text += "\nIt also takes [shared flags](#shared-flags).\n";
        }
    }
    text += "\n## Shared flags\n";
    for ((all, heading), rows) in shared {
        let heading = if heading.is_empty() { "General" } else { &heading };
        write!(text, "\n### {heading}\n\nOn `{}`.\n\n{TABLE}{rows}", all.join("`, `")).unwrap();
    }
    text
}

#[test]
fn the_page_of_commands_is_current() {
    let mut program = crate::Arguments::command();
    program.build();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, page(&program)).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).unwrap() == page(&program);
    assert!(is_current, "docs/commands.md is stale: run `UPDATE_DOCS=1 cargo test -p crdplane --bin crdplane`");
}
