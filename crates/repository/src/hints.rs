//! The likely cause of a syntax error.

pub fn for_syntax(text: &str, offset: usize) -> Option<String> {
    let (head, tail) = text.split_at_checked(offset)?;
    let line = text[head.rfind('\n').map_or(0, |at| at + 1)..].lines().next()?;
    // The parser often notices a fault a line or two after it.
    let start = head.rmatch_indices('\n').nth(2).map_or(0, |(at, _)| at);
    let near = &text[start..offset + tail.find('\n').unwrap_or(tail.len())];
    let indentation = &line[..line.len() - line.trim_start().len()];
    let is_template =
        |line: &str| line.trim_start().starts_with("{{") || line.contains(": {{") || line.contains("- {{");
    let hint = if text.lines().any(is_template) {
        "this looks like a template: pass what it renders, or the folder of its chart"
    } else if indentation.contains('\t') {
        "YAML is indented with spaces, not tabs"
    } else if near.contains('\u{A0}') {
        "there is a no-break space (U+00A0) here or just above, which YAML does not take for a space"
    } else if near.lines().any(|line| line.trim_start().starts_with("//")) {
        "neither JSON nor YAML has // comments"
    } else if line.starts_with("```") {
        "remove the Markdown fence around the manifest"
    } else if tail.starts_with(':') && line.matches(": ").count() > 1 {
        "quote a value that has `: ` in it"
    } else {
        return None;
    };
    Some(hint.to_owned())
}
