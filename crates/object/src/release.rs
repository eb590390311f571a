//! The release of Kubernetes whose answers are given, with its feature gates.
//!
//! A rule asks [`Release::has`] for a [`Gate`] or a [`Change`], and never for a number.

mod features;
mod gates;

use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

pub use features::{Change, Feature, Gate};
pub use gates::GateError;

/// The patch releases that were recorded, oldest first. `tools/facts` reads it too.
const RECORDED: &str = include_str!("release/releases.txt");
const FIRST_MINOR: u8 = 34;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release {
    minor: u8,
    /// A bit for each [`Gate`] that is not at its default.
    flipped: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("crdplane answers as Kubernetes {oldest} to {newest}, and {0:?} is none of those", oldest = Release::OLDEST, newest = Release::NEWEST)]
pub struct UnknownRelease(String);

impl Release {
    pub const COUNT: usize = 4;
    pub const OLDEST: Self = Self::of(FIRST_MINOR);
    pub const NEWEST: Self = Self::of(FIRST_MINOR + Self::COUNT as u8 - 1);
    /// Names the release where no flag does.
    pub const VARIABLE: &str = "CRDPLANE_KUBERNETES_VERSION";

    const fn of(minor: u8) -> Self {
        Self { minor, flipped: 0 }
    }

    /// Oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (FIRST_MINOR..=Self::NEWEST.minor).map(Self::of)
    }

    pub fn nearest(minor: u32) -> Self {
        Self::all().find(|release| u32::from(release.minor) >= minor).unwrap_or(Self::NEWEST)
    }

    /// The one that is nearest to a cluster's `gitVersion`.
    pub fn of_cluster(git_version: &str) -> Option<Self> {
        let minor = git_version.strip_prefix("v1.")?.split(|c: char| !c.is_ascii_digit()).next()?;
        minor.parse().ok().map(Self::nearest)
    }

    /// What [`Self::VARIABLE`] says.
    pub fn from_environment() -> Result<Option<Self>, UnknownRelease> {
        let value = std::env::var_os(Self::VARIABLE).filter(|value| !value.is_empty());
        value.map(|value| value.to_string_lossy().parse()).transpose()
    }

    pub const fn minor(self) -> u8 {
        self.minor
    }

    /// Its place in [`Self::all`].
    pub const fn index(self) -> usize {
        (self.minor - FIRST_MINOR) as usize
    }

    /// Such as `1.36.8`.
    pub fn patch_version(self) -> &'static str {
        RECORDED.lines().nth(self.index()).unwrap_or_default()
    }

    /// The same release with every gate at its default.
    pub const fn plain(self) -> Self {
        Self::of(self.minor)
    }

    #[inline]
    pub fn has(self, feature: impl Feature) -> bool {
        (self.minor >= feature.since()) != (self.flipped & feature.bit() != 0)
    }

    /// Differs between releases and gates, and is the same in every build that has the same gates, so it may be stored.
    pub const fn fingerprint(self) -> u64 {
        self.flipped.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(self.minor as u64 - 34)
    }
}

impl Default for Release {
    fn default() -> Self {
        Self::NEWEST
    }
}

/// Reads `1.36`, `v1.36` and `1.36.2`.
impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        let version = text.strip_prefix('v').unwrap_or(text);
        let is_patch = |rest: &str| {
            rest.strip_prefix('.').is_some_and(|patch| patch == "x" || patch.parse::<u16>().is_ok()) || rest.is_empty()
        };
        let is_it = |release: &Self| version.strip_prefix(&release.to_string()).is_some_and(is_patch);
        Self::all().find(is_it).ok_or_else(|| UnknownRelease(text.to_owned()))
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One value for each release that is asked for, made on first use.
pub struct PerRelease<T>(OnceLock<Box<Link<T>>>);

struct Link<T> {
    release: Release,
    value: OnceLock<T>,
    next: PerRelease<T>,
}

impl<T> PerRelease<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub fn get(&self, release: Release, make: impl FnOnce() -> T) -> &T {
        let link = self.0.get_or_init(|| Box::new(Link { release, value: OnceLock::new(), next: Self::new() }));
        if link.release == release { link.value.get_or_init(make) } else { link.next.get(release, make) }
    }
}

impl<T> Default for PerRelease<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_has_its_patch_version() {
        assert_eq!(
            RECORDED.lines().map(|line| line.parse().unwrap()).collect::<Vec<Release>>(),
            Vec::from_iter(Release::all())
        );
    }

    #[test]
    fn a_release_is_read_in_its_usual_spellings_and_no_others() {
        for text in ["1.36", "v1.36", "1.36.2", "v1.36.12", "1.36.x"] {
            assert_eq!(text.parse::<Release>().unwrap().minor(), 36, "{text}");
        }
        for text in ["", "1.3", "1.33", "1.360", "1.36.", "2.36", "36", "latest"] {
            assert!(text.parse::<Release>().unwrap_err().to_string().contains("1.34 to 1.37"), "{text}");
        }
    }

    #[test]
    fn a_cluster_outside_the_range_gets_the_nearest() {
        let minors = ["v1.30.2-eks-1", "v1.35.0+k3s1", "v1.99.0"].map(|it| Release::of_cluster(it).unwrap().minor());
        assert_eq!(minors, [34, 35, Release::NEWEST.minor()]);
    }
}
