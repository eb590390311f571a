//! `$(NAME)` in a container's variables and arguments. `fuzz` compiles this file too.

/// Replaces `$(NAME)`. An unknown name stays as it is, and `$$` is one `$`.
pub fn expand<'a>(text: &str, look_up: impl Fn(&str) -> Option<&'a String>) -> String {
    // A few variables that each repeat the one before would otherwise fill the memory. No system passes on a longer one.
    const LONGEST: usize = 256 * 1024;
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$').filter(|_| expanded.len() < LONGEST) {
        expanded.push_str(before);
        if let Some((name, tail)) = after.strip_prefix('(').and_then(|it| it.split_once(')')) {
            expanded.push_str(&look_up(name).cloned().unwrap_or_else(|| format!("$({name})")));
            rest = tail;
        } else {
            expanded.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        }
    }
    expanded + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_variables_are_expanded_once() {
        let text = "$(B)".to_owned();
        let expanded = expand("$(A) $(B) $$(A) $$$(A) $A $(A", |name| (name == "A").then_some(&text));
        assert_eq!(expanded, "$(B) $(B) $(A) $$(B) $A $(A");
    }
}
