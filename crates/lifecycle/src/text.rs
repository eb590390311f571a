//! Names and tables, as the commands print them.

use crdplane_object::Value;
pub use crdplane_object::text::{Plain, contrast, counted, excerpt, shell_word, some_of};
use ring::digest::{SHA256, digest};

/// `namespace/name`, or the name alone.
pub fn object_name(object: &Value) -> String {
    match object.namespace() {
        "" => object.name().to_owned(),
        namespace => format!("{namespace}/{}", object.name()),
    }
}

/// A name that is safe for a file or an object, with room for an affix. Different texts get different names.
pub fn safe_name(text: &str) -> String {
    const MAX_BYTES: usize = 200;
    if text.len() <= MAX_BYTES && crdplane_object::names::dns_subdomain(text).is_empty() {
        return text.to_owned();
    }
    let head = text.chars().filter(|character| matches!(character, 'a'..='z' | '0'..='9')).take(40);
    let hash = digest(&SHA256, text.as_bytes());
    head.chain(hash.as_ref()[..8].iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).map(char::from)).collect()
}

/// Aligned columns, as kubectl prints them.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| Plain(cell).to_string()));
    let rows: Vec<_> = [header.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width + 3 - cell.chars().count()));
        padded.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_safe_name_is_one_short_segment() {
        assert_eq!(safe_name("foos.example.com"), "foos.example.com");
        let names = ["../../etc/x", "../../etc.x", "", "..", &"a".repeat(253)].map(safe_name);
        assert!(names.iter().all(|name| name.len() < 64 && name.bytes().all(|byte| byte.is_ascii_alphanumeric())));
        assert_ne!(names[0], names[1]);
    }
}
