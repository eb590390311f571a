//! A Job's indexes as text, such as `0,3-5`. `fuzz` compiles this file too.

use std::collections::BTreeSet;

pub fn read(text: &str, highest: usize) -> BTreeSet<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse::<usize>().ok()?.min(highest))
    };
    text.split(',').filter_map(range).flatten().collect()
}

pub fn write(indexes: &BTreeSet<usize>) -> String {
    let indexes: Vec<_> = indexes.iter().collect();
    let runs = indexes.chunk_by(|a, b| **a + 1 == **b).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        few => few.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
    });
    runs.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_indexes_in_a_row_are_a_range() {
        let indexes = read("0-1,3,5,6,7-9", 7);
        assert_eq!(write(&indexes), "0,1,3,5-7");
        assert_eq!(write(&read("", 7)), "");
    }
}
