//! A scenario file and its recording.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crdplane_object::{Release, Value, manifests};

use crate::play::Player;
use crate::recording::Recording;
use crate::template::Template;
use crate::{Client, Outcome};

/// kube-apiserver's controllers can take this long to notice a change.
const RECORDING_PATIENCE: Duration = Duration::from_secs(60);

pub struct Scenario {
    path: PathBuf,
    content: Template,
}

impl Scenario {
    /// The scenario in a file, or those below a folder.
    pub fn find(root: &Path) -> Result<Vec<Self>> {
        let mut paths = manifests::walk(root).collect::<Result<Vec<_>, _>>()?;
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
        ensure!(!paths.is_empty(), "{} holds no scenario", root.display());
        let read = |path: &Path| Template::parse(&fs::read_to_string(path)?);
        paths
            .into_iter()
            .map(|path| Ok(Self { content: read(&path).context(path.display().to_string())?, path }))
            .collect()
    }

    /// Its folder and its file, such as `basics/first-crd`.
    pub fn name(&self) -> String {
        let folder = self.path.parent().and_then(Path::file_name).unwrap_or_default();
        format!("{}/{}", folder.display(), self.path.file_stem().unwrap_or_default().display())
    }

    /// Each step that has a reply, with that reply.
    fn play(&self, client: &mut Client, patience: Duration) -> Result<Vec<(&Template, Value)>> {
        let mut player = Player::start(client, &self.content, patience)?;
        let mut replies = Vec::new();
        for step in self.content.items_of("steps") {
            let reply = player.step(step).with_context(|| format!("{}: step {:?}", self.name(), name(step)))?;
            replies.extend(reply.map(|reply| (step, reply)));
        }
        Ok(replies)
    }

    /// The first release that it is for.
    pub fn since(&self) -> Result<Release> {
        Ok(self.content.text_of("since").map_or(Ok(Release::OLDEST), str::parse)?)
    }

    /// Whether what earlier scenarios did to kube-apiserver would change its replies.
    pub fn needs_fresh_server(&self) -> bool {
        self.content.text_of("fresh") == Some("true")
    }

    fn recording(&self) -> Result<Recording<'_>> {
        Ok(Recording { scenario: &self.path, first: self.since()? })
    }

    /// The releases on either side of each change in its replies, and the newest.
    pub fn telling_releases(&self) -> Result<Vec<Release>> {
        let recording = self.recording()?;
        let is_last_of_its_kind =
            |it: Release| Release::all().nth(it.index() + 1).is_none_or(|next| recording.changes_in(next));
        let tells = |it: &Release| *it >= recording.first && (recording.changes_in(*it) || is_last_of_its_kind(*it));
        Ok(Release::all().filter(tells).collect())
    }

    /// Compares the server's replies with the recording of its release. An `until` waits for `patience` at most.
    pub fn check(&self, client: &mut Client, patience: Duration) -> Result<Outcome> {
        let release = client.release()?;
        let recorded = self.recording()?.replies(release)?;
        let replies = self.play(client, patience)?;
        ensure!(
            recorded.iter().map(|reply| reply["step"].text()).eq(replies.iter().map(|(step, _)| name(step))),
            "the recording of {} has other steps: record it again",
            self.path.display()
        );
        let mut outcome = Outcome::default();
        for (mut want, (step, got)) in recorded.into_iter().zip(&replies) {
            want.remove("step");
            outcome.add(name(step), &want, got, has_any_wording(step, release));
        }
        Ok(outcome)
    }

    /// Writes the server's replies beside the scenario, and says how many there were.
    pub fn record(&self, client: &mut Client) -> Result<usize> {
        let (release, mut replies) = (client.release()?, Vec::new());
        for (step, mut reply) in self.play(client, RECORDING_PATIENCE)? {
            reply.set("step", name(step));
            replies.push(reply);
        }
        let is_same = |old: &Value, new: &Value| {
            let is_loose = |step: &Template| old["step"] == name(step) && has_any_wording(step, Release::OLDEST);
            let mut outcome = Outcome::default();
            outcome.add("", old, new, self.content.items_of("steps").iter().any(is_loose));
            outcome.mismatches.is_empty()
        };
        self.recording()?.replace(release, &replies, is_same)?;
        Ok(replies.len())
    }
}

/// The key is `true`, or names the first release for which it is.
fn has_any_wording(step: &Template, release: Release) -> bool {
    step.text_of("anyWording").is_some_and(|it| it == "true" || it.parse().is_ok_and(|first: Release| first <= release))
}

fn name(step: &Template) -> &str {
    step.text_of("name").unwrap_or_default()
}
