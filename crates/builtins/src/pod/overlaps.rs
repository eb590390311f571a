//! Warnings of files in one volume that would take each other's place.

use std::collections::BTreeMap;
use std::rc::Rc;

use crdplane_object::{Value, go};

use super::warnings::MOST;

/// A path, and the source of a projected volume that it comes from.
type File<'a> = (&'a str, Rc<str>);

/// No file system has a longer path.
const MAX_PATH: usize = 4096;

pub fn warn(volume: &Value, warnings: &mut Vec<String>) {
    let (name, sources) = (&volume["name"], volume["projected"]["sources"].items());
    let unlabelled = |key: &str| paths(&volume[key]).map(|path| (path, Rc::default())).collect();
    let kinds: [(String, Vec<File<'_>>); 4] = [
        (format!("ConfigMap {}", volume["configMap"]["name"]), unlabelled("configMap")),
        (format!("Secret {}", volume["secret"]["secretName"]), unlabelled("secret")),
        ("DownwardAPI".to_owned(), unlabelled("downwardAPI")),
        ("Projected".to_owned(), sources.iter().flat_map(Value::entries).flat_map(projected).collect()),
    ];
    if sources.iter().any(|source| source.entries().next().is_none()) {
        warnings.push(format!("volume {name} (Projected) has no sources provided"));
    }
    for (kind, files) in kinds {
        warnings.extend(pairs(&files).iter().map(|pair| format!("volume {name} ({kind}): overlapping paths: {pair}")));
    }
}

fn paths(source: &Value) -> impl Iterator<Item = &str> {
    source["items"].items().iter().map(|item| item["path"].text())
}

fn projected<'a>((kind, source): (&str, &'a Value)) -> Vec<File<'a>> {
    let listed = |label: String| paths(source).zip(std::iter::repeat(Rc::from(label))).collect();
    let single = |key: &str, label: &str| (source[key].text(), Rc::from(label));
    match kind {
        "configMap" => listed(format!("ConfigMap {}", source["name"])),
        "secret" => listed(format!("Secret {}", source["name"])),
        "downwardAPI" => listed("DownwardAPI".to_owned()),
        "serviceAccountToken" => vec![single("path", "ServiceAccountToken")],
        "clusterTrustBundle" => {
            vec![single("path", &format!("ClusterTrustBundle {}", source.get("name").unwrap_or(&source["signerName"])))]
        }
        _ => vec![
            single("certificateChainPath", "PodCertificate chain"),
            single("keyPath", "PodCertificate key"),
            single("credentialBundlePath", "PodCertificate credential bundle"),
        ],
    }
}

/// Each file with each earlier one that is at, above or below its path.
fn pairs(files: &[File<'_>]) -> Vec<String> {
    let path_of = |index: usize| files[index].0.trim_end_matches('/');
    let shown = |index: usize| match &*files[index].1 {
        "" => go::quote(path_of(index)),
        source => format!("{} ({source})", go::quote(path_of(index))),
    };
    let (mut earlier, mut pairs) = (BTreeMap::<&str, Vec<usize>>::new(), Vec::new());
    let paths = (0..files.len()).map(|index| (index, path_of(index)));
    for (index, path) in paths.filter(|(_, path)| (1..=MAX_PATH).contains(&path.len())) {
        let folder = format!("{path}/");
        let above = folder.match_indices('/').filter_map(|(end, _)| earlier.get(&folder[..end]));
        let below = earlier.range(folder.as_str()..).take_while(|(other, _)| other.starts_with(&folder));
        let mut others: Vec<_> = above.chain(below.map(|(_, indices)| indices)).flatten().copied().collect();
        others.sort_unstable();
        pairs.extend(others.into_iter().take(MOST).map(|other| format!("{} with {}", shown(index), shown(other))));
        if pairs.len() > MOST {
            break;
        }
        earlier.entry(path).or_default().push(index);
    }
    pairs
}
