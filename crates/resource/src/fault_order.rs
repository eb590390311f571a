//! Go's decoder names the unknown and repeated fields of a built-in kind as it meets them in the text.

use std::collections::HashMap;

/// A longer path is not looked up, since a text could repeat it for every key.
const LONGEST_PATH: usize = 1024;

/// `json` is the valid text that the faults were found in.
pub fn sort(faults: &mut [String], json: &[u8]) {
    let path_of = |fault: &str| fault.split_once('"').map(|(_, path)| format!(".{}", path.trim_end_matches('"')));
    let mut places =
        HashMap::<_, Vec<usize>>::from_iter(faults.iter().filter_map(|it| Some((path_of(it)?, Vec::new()))));
    each_key(json, |path, at| places.get_mut(path).into_iter().for_each(|known| known.push(at)));
    faults.sort_by_cached_key(|fault| {
        let occurrence = usize::from(fault.starts_with("duplicate"));
        path_of(fault).and_then(|path| places.get(&path)?.get(occurrence).copied()).unwrap_or(usize::MAX)
    });
}

/// Calls `visit` with the path and the offset of each key.
fn each_key(json: &[u8], mut visit: impl FnMut(&str, usize)) {
    // For each open collection, the length of its path and, in a list, the current index.
    let (mut path, mut open) = (String::new(), Vec::<(usize, Option<usize>)>::new());
    let (mut bytes, mut string) = (json.iter().enumerate(), 0..0);
    while let Some((at, byte)) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'"', _) => {
                let mut is_escaped = false;
                let end = bytes.find(|(_, next)| {
                    let was_escaped = is_escaped;
                    is_escaped = !was_escaped && **next == b'\\';
                    !was_escaped && **next == b'"'
                });
                string = at + 1..end.map_or(json.len(), |(end, _)| end);
            }
            (b':', Some((length, _))) => {
                path.truncate(*length);
                path.extend([".", &*String::from_utf8_lossy(&json[string.clone()])]);
                if path.len() <= LONGEST_PATH {
                    visit(&path, at);
                }
            }
            (b',', Some((length, Some(index)))) => {
                *index += 1;
                path.truncate(*length);
                path.extend(["[", &index.to_string(), "]"]);
            }
            (b'{', _) => open.push((path.len(), None)),
            (b'[', _) => {
                open.push((path.len(), Some(0)));
                path.push_str("[0]");
            }
            (b'}' | b']', _) => drop(open.pop()),
            _ => {}
        }
    }
}
