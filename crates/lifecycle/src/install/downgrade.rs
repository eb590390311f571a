//! Telling an older release of a CRD from a newer one.

use std::cmp::Ordering;

use crdplane_object::Value;

use crate::Crd;
use crate::crd::by_age;
use crate::diff::Change;
use crate::text::some_of;

/// Why `new` looks older than `live`, if it does.
pub(crate) fn evidence(live: &Crd, new: &Crd, changes: &[Change]) -> Option<String> {
    let mut is_newer = false;
    for (key, installed, offered) in
        marks(live.labels(), new.labels()).chain(marks(live.annotations(), new.annotations()))
    {
        match Release::parse(offered).zip(Release::parse(installed)).map(|(offered, installed)| offered.cmp(&installed))
        {
            Some(Ordering::Less) => return Some(format!("{key} goes from {installed} back to {offered}")),
            Some(Ordering::Greater) => is_newer = true,
            _ => {}
        }
    }
    // A newer release may retire things. Whether data is lost by that is another check.
    if is_newer {
        return None;
    }
    let newest = live.served_versions().max_by(|a, b| by_age(a, b))?;
    if new.served_versions().all(|version| by_age(version, newest).is_lt()) {
        return Some(format!("it does not serve {newest}, or anything newer"));
    }
    let lost: Vec<_> = changes.iter().filter(|change| change.drops_fields()).map(|change| &change.path).collect();
    (!lost.is_empty()).then(|| format!("it lacks {}", some_of(lost)))
}

pub(crate) fn goes_back(installed: &str, offered: &str) -> bool {
    Release::parse(offered).zip(Release::parse(installed)).is_some_and(|(offered, installed)| offered < installed)
}

/// The labels or annotations that name a release in both.
fn marks<'a>(live: &'a Value, new: &'a Value) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
    let names_release = |key: &str| {
        let is_generator = key.starts_with("controller-gen.") || key.contains("generator");
        !is_generator && (key.ends_with("version") || matches!(key, "helm.sh/chart" | "chart"))
    };
    let shared = live.entries().filter_map(|(key, installed)| Some((key, installed.text(), new[key].as_str()?)));
    shared.filter(move |(key, ..)| names_release(key))
}

/// A semantic version. The derived order is the right one.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Release<'a> {
    numbers: Vec<u64>,
    is_final: bool,
    /// Numbers come before words.
    prerelease: Vec<Result<u64, &'a str>>,
}

impl<'a> Release<'a> {
    /// Reads `v1.2.0`, `1.2.0-rc.1` or `chart-name-1.2.0`. A label cannot hold `+`, so Helm writes `_` for it.
    fn parse(text: &'a str) -> Option<Self> {
        let text = text.split(['+', '_']).next()?;
        let starts = [0].into_iter().chain(text.match_indices('-').map(|(dash, _)| dash + 1));
        starts.into_iter().find_map(|start| {
            let version = text[start..].trim_start_matches('v');
            let (numbers, prerelease) = version.split_once('-').unwrap_or((version, ""));
            let mut numbers: Vec<u64> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
            if numbers.len() == 1 && start > 0 {
                return None;
            }
            numbers.resize(numbers.len().max(3), 0);
            let parts = prerelease.split('.').map(|part| part.parse().map_err(|_| part));
            Some(Self { numbers, is_final: prerelease.is_empty(), prerelease: parts.collect() })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::compare;
    use crate::diff::tests::{V1, crd};

    #[test]
    fn releases_are_ordered() {
        let ascending =
            ["0.9", "v1.0.0-2", "1.0.0-rc.2", "v1.0.0-rc.10", "my-2-chart-v1.0.0", "1.2.0+build", "1.10.0", "2"];
        assert!(ascending.map(|text| Release::parse(text).unwrap()).is_sorted_by(|a, b| a < b));
        assert_eq!(Release::parse("(devel)"), None);
    }

    #[test]
    fn marks_decide_and_then_what_is_lost() {
        let marked = |key: &str, version: &str, schema| {
            let mut crd = crd(&[(V1, schema)]);
            crd.0.metadata_mut().entry("annotations").set(key, version);
            crd
        };
        let judge = |live: &Crd, new: &Crd| evidence(live, new, &compare(live, new));
        let (key, tool, field) =
            ("a.io/bundle-version", "controller-gen.kubebuilder.io/version", "properties: {a: {}}");
        assert_eq!(
            judge(&marked(key, "v2", ""), &marked(key, "v1", "")).unwrap(),
            "a.io/bundle-version goes from v2 back to v1"
        );
        assert_eq!(judge(&marked(tool, "v2", ""), &marked(tool, "v1", "")), None);
        assert_eq!(judge(&marked(key, "v1", field), &marked(key, "v2", "")), None);
        assert_eq!(judge(&marked(key, "v1", field), &marked(key, "v1", "")).unwrap(), "it lacks .spec.a");

        let [plain, ahead, behind] = [
            &[(V1, "")][..],
            &[(V1, ""), ("name: v2alpha1, served: true", "")],
            &[(V1, ""), ("name: v1beta1, served: true", "")],
        ]
        .map(crd);
        assert_eq!(judge(&ahead, &plain).unwrap(), "it does not serve v2alpha1, or anything newer");
        assert_eq!(judge(&behind, &plain), None);
    }
}
