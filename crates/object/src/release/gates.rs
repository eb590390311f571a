//! All of upstream's feature gates, and `--feature-gates`.
//!
//! `tools/facts` generates the table. A line has a gate's name, and for each release `-` or `STAGE,on|off[,locked]`.

use super::features::GATES;
use super::{Feature, Gate, Release};

const TABLE: &str = include_str!("gates.txt");

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum GateError {
    #[error("the feature gate {0:?} must be written NAME=true or NAME=false")]
    Malformed(String),
    #[error("unrecognized feature gate: {name} (in Kubernetes {release})")]
    Unknown { name: String, release: Release },
    #[error("cannot set feature gate {name} to {wanted}, feature is locked to {} (in Kubernetes {release})", !.wanted)]
    Locked { name: String, wanted: bool, release: Release },
}

struct State {
    stage: &'static str,
    is_on: bool,
    is_locked: bool,
}

fn implemented(name: &str) -> Option<Gate> {
    GATES.iter().find(|(_, known, _)| *known == name).map(|(gate, ..)| *gate)
}

impl Release {
    fn states(self) -> impl Iterator<Item = (&'static str, State)> {
        TABLE.lines().filter_map(move |line| {
            let mut words = line.split(' ');
            let (name, (stage, rest)) = (words.next()?, words.nth(self.index())?.split_once(',')?);
            Some((name, State { stage, is_on: rest.starts_with("on"), is_locked: rest.ends_with("locked") }))
        })
    }

    /// Whether the gate of this name is open. One that the release no longer has is.
    pub fn enables(self, name: &str) -> bool {
        static CLOSED: super::PerRelease<Vec<&str>> = super::PerRelease::new();
        let closed = || self.states().filter(|(_, state)| !state.is_on).map(|(name, _)| name).collect();
        implemented(name).map_or_else(|| !CLOSED.get(self.plain(), closed).contains(&name), |gate| self.has(gate))
    }

    /// Applies settings such as `ImageVolume=true`. Also returns those that would change what crdplane lacks.
    pub fn with_gates(mut self, settings: &[String]) -> Result<(Self, Vec<&str>), GateError> {
        let mut wanted =
            settings.iter().filter(|it| !it.is_empty()).map(|it| read(it)).collect::<Result<Vec<_>, _>>()?;
        // A gate's own setting outweighs that of its stage, wherever it stands.
        wanted.sort_by_key(|(_, name, _)| stage_named(name).is_none());
        let mut lacking = Vec::new();
        for (setting, name, wanted) in wanted {
            let is_meant = |(known, state): &(&str, State)| {
                *known == name || stage_named(name) == Some(state.stage) && !state.is_locked
            };
            let meant: Vec<_> = self.states().filter(is_meant).collect();
            if meant.is_empty() {
                return Err(GateError::Unknown { name: name.into(), release: self });
            }
            for (name, state) in meant {
                match implemented(name) {
                    _ if state.is_locked && state.is_on != wanted => {
                        return Err(GateError::Locked { name: name.into(), wanted, release: self });
                    }
                    Some(gate) if self.has(gate) != wanted => self.flipped ^= gate.bit(),
                    None if state.is_on != wanted && !lacking.contains(&setting) => lacking.push(setting),
                    _ => {}
                }
            }
        }
        Ok((self, lacking))
    }
}

fn stage_named(name: &str) -> Option<&'static str> {
    match name {
        "AllAlpha" => Some("alpha"),
        "AllBeta" => Some("beta"),
        _ => None,
    }
}

fn read(setting: &str) -> Result<(&str, &str, bool), GateError> {
    let (name, value) = setting.trim_start_matches("kube:").split_once('=').unwrap_or_default();
    match value.trim() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok((setting, name.trim(), true)),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok((setting, name.trim(), false)),
        _ => Err(GateError::Malformed(setting.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gate_opens_in_the_release_in_which_upstream_s_does() {
        for release in Release::all() {
            for (gate, name, _) in GATES {
                let upstream = release.states().any(|(known, state)| known == *name && state.is_on);
                assert_eq!(release.has(*gate), upstream, "{name} in {release}");
            }
        }
    }

    #[test]
    fn settings_flip_gates_and_name_what_is_lacking() {
        let settings =
            ["ImageVolume=false", "AllBeta=true", "CBORServingAndStorage=true", "WatchList=true"].map(String::from);
        let (release, lacking) = Release::OLDEST.with_gates(&settings).unwrap();
        assert!(release.has(Gate::MutatingAdmissionPolicy) && !release.has(Gate::ImageVolume));
        assert_eq!(lacking, ["AllBeta=true", "CBORServingAndStorage=true"]);
        assert_ne!(release.fingerprint(), Release::OLDEST.fingerprint());
    }

    #[test]
    fn unknown_locked_and_malformed_gates_are_refused() {
        for (setting, words) in
            [("Nonesuch=true", "unrecognized"), ("ImageVolume=false", "locked to true"), ("ImageVolume", "NAME=true")]
        {
            let error = Release::NEWEST.with_gates(&[setting.into()]).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
