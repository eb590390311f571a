//! A scenario's recorded replies: `NAME.json` for its first release, and `NAME.1.36.json` for those that 1.36 changed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use crdplane_object::{Release, Value, json};

use crate::mask::spaced;

pub struct Recording<'a> {
    pub scenario: &'a Path,
    pub first: Release,
}

impl Recording<'_> {
    fn file(&self, release: Release) -> PathBuf {
        let prefix = if release == self.first { String::new() } else { format!("{release}.") };
        self.scenario.with_extension(format!("{prefix}json"))
    }

    fn releases(&self) -> impl Iterator<Item = Release> {
        Release::all().filter(|release| *release >= self.first)
    }

    /// Whether any reply of `release` is not that of the one before.
    pub fn changes_in(&self, release: Release) -> bool {
        release > self.first && self.file(release).exists()
    }

    /// Each has the name of its `step`.
    pub fn replies(&self, release: Release) -> Result<Vec<Value>> {
        let mut replies = read(&self.file(self.first))?;
        for later in self.releases().filter(|later| *later <= release && self.changes_in(*later)) {
            for changed in read(&self.file(later))? {
                let same_step = replies.iter_mut().filter(|reply| reply["step"] == changed["step"]);
                same_step.for_each(|reply| reply.clone_from(&changed));
            }
        }
        Ok(replies)
    }

    /// Replaces the replies of `release`, and keeps those of the others. The very first recording stands for all.
    pub fn replace(&self, release: Release, new: &[Value], is_same: impl Fn(&Value, &Value) -> bool) -> Result<()> {
        let base = self.file(self.first);
        if !base.exists() {
            return write(&base, new.iter());
        }
        let of = |other| Ok((other, if other == release { new.to_vec() } else { self.replies(other)? }));
        let all = self.releases().map(of).collect::<Result<Vec<_>>>()?;
        let Some(((_, first), later)) = all.split_first() else { return Ok(()) };
        let has_same_steps = first.iter().map(|it| &it["step"]).eq(new.iter().map(|it| &it["step"]));
        ensure!(has_same_steps, "{} has other steps: record it on {} first", base.display(), self.first);
        if release == self.first {
            write(&base, first.iter())?;
        }
        let mut before = first.clone();
        for (release, replies) in later {
            let mut changed = Vec::new();
            for old in &mut before {
                if let Some(reply) = replies.iter().find(|it| it["step"] == old["step"] && !is_same(old, it)) {
                    old.clone_from(reply);
                    changed.push(reply);
                }
            }
            if !changed.is_empty() {
                write(&self.file(*release), changed.into_iter())?;
            } else if self.changes_in(*release) {
                fs::remove_file(self.file(*release))?;
            }
        }
        Ok(())
    }
}

fn read(path: &Path) -> Result<Vec<Value>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(json::parse(&bytes)?.items().to_vec())
}

fn write<'a>(path: &Path, replies: impl Iterator<Item = &'a Value>) -> Result<()> {
    let line = |reply: &Value| {
        let others = reply.entries().filter(|(key, _)| !matches!(*key, "step" | "status"));
        let rest: String = others.map(|(key, it)| format!(", {}: {}", Value::from(key), spaced(it))).collect();
        format!(r#"{{"step": {}, "status": {}{rest}}}"#, reply["step"], reply["status"])
    };
    Ok(fs::write(path, format!("[\n{}\n]\n", replies.map(line).collect::<Vec<_>>().join(",\n")))?)
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn recording_one_release_keeps_the_others_and_stores_only_differences() {
        let folder = tempfile::tempdir().unwrap();
        let recording = Recording { scenario: &folder.path().join("a.yaml"), first: Release::OLDEST };
        let replies = |code: i64| [value!({"step": "same", "status": 200}), value!({"step": "other", "status": code})];
        let second = Release::all().nth(1).unwrap();
        for (release, code) in [(Release::OLDEST, 400), (second, 422)] {
            recording.replace(release, &replies(code), PartialEq::eq).unwrap();
        }
        assert_eq!(recording.replies(second).unwrap(), replies(422));
        assert_eq!(recording.replies(Release::NEWEST).unwrap(), replies(400));
        assert_eq!(read(&recording.file(second)).unwrap(), replies(422)[1..]);

        recording.replace(second, &replies(400), PartialEq::eq).unwrap();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
