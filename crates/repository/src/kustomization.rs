//! Which files a kustomization uses, and for what.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crdplane_object::manifests::{self, KUSTOMIZATION_FILES};
use crdplane_object::{Value, yaml};

use crate::listing::{folder_of, real};

const RESOURCES: [&str; 3] = ["resources", "bases", "components"];
const PATCHES: [&str; 4] = ["patches", "patchesStrategicMerge", "patchesJson6902", "replacements"];
const PLUGINS: [&str; 3] = ["transformers", "generators", "validators"];

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATION_FILES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Null if it cannot be read, which kustomize will explain.
pub fn read(file: &Path) -> Value {
    fs::read(file).ok().and_then(|bytes| yaml::parse(&bytes).ok()).unwrap_or_default()
}

/// A kustomization with all that it leads to. Paths are real.
#[derive(Default)]
pub struct Tree {
    /// Kustomizations and patches, the one with the last word first.
    pub layers: Vec<PathBuf>,
    pub resources: Vec<PathBuf>,
    /// Every file of either kind, and the other inputs.
    pub used: BTreeSet<PathBuf>,
    /// The folders of the charts that it inflates.
    pub chart_homes: Vec<PathBuf>,
    /// The first thing that would be downloaded.
    pub remote: Option<String>,
    /// The inputs that are not there.
    pub missing: Vec<PathBuf>,
    /// Whether its resources may be incomplete.
    pub is_patched: bool,
}

impl Tree {
    /// `folder` is where the paths in `kustomization` start.
    pub fn of(folder: &Path, kustomization: &Value) -> Self {
        let mut tree = Self::default();
        tree.add(folder, kustomization);
        tree
    }

    fn add(&mut self, folder: &Path, kustomization: &Value) {
        let entries = |key: &str| kustomization[key].items().iter().map(|it| it.as_str().unwrap_or(it["path"].text()));
        self.is_patched |= PATCHES.iter().chain(&PLUGINS).chain(&["images"]).any(|key| entries(key).next().is_some());
        for entry in PATCHES.iter().flat_map(|key| entries(key).rev()) {
            let patch = self.input(folder, entry);
            self.layers.extend(patch);
        }
        let generators = ["configMapGenerator", "secretGenerator"].iter().flat_map(|key| kustomization[*key].items());
        let data = generators.flat_map(|it| it["files"].strings().chain(it["envs"].strings()));
        let data = data.map(|entry| entry.split_once('=').map_or(entry, |(_, path)| path));
        let charts = kustomization["helmCharts"].items();
        let values =
            charts.iter().flat_map(|it| it["additionalValuesFiles"].strings().chain(it["valuesFile"].as_str()));
        let settings =
            entries("configurations").chain(entries("crds")).chain(kustomization["openapi"]["path"].as_str());
        data.chain(values).chain(settings).for_each(|entry| drop(self.input(folder, entry)));
        if let Some(chart) = charts.iter().chain(kustomization["helmChartInflationGenerator"].items()).next() {
            let home = kustomization["helmGlobals"]["chartHome"].as_str().unwrap_or("charts");
            self.chart_homes.push(real(&folder.join(home)));
            if charts.is_empty() || charts.iter().any(|chart| !chart["repo"].is_null()) {
                self.remote.get_or_insert_with(|| format!("the chart {}", chart["name"].text()));
            }
        }
        for entry in PLUGINS.iter().flat_map(|key| entries(key)) {
            let before = self.resources.len();
            self.resource(folder, entry);
            for plugin in self.resources.split_off(before) {
                let documents = fs::read(&plugin).ok().and_then(|bytes| manifests::parse(&bytes).ok());
                for configuration in documents.unwrap_or_default() {
                    let patches = configuration["paths"].strings().chain(configuration["path"].as_str());
                    let patches = Vec::from_iter(patches.filter_map(|entry| self.input(folder, entry)));
                    self.layers.extend(patches);
                }
                self.layers.push(plugin);
            }
        }
        RESOURCES.iter().rev().flat_map(|key| entries(key)).for_each(|entry| self.resource(folder, entry));
    }

    fn resource(&mut self, folder: &Path, entry: &str) {
        if let Some(file) = file_in(&real(&folder.join(entry))).filter(|_| !entry.is_empty()) {
            if self.used.insert(real(&file)) {
                self.layers.push(file.clone());
                self.add(folder_of(&file), &read(&file));
            }
        } else {
            let file = self.input(folder, entry);
            self.resources.extend(file);
        }
    }

    /// The file that an entry names, the first time. An entry may be a whole patch instead.
    fn input(&mut self, folder: &Path, entry: &str) -> Option<PathBuf> {
        let path = real(&folder.join(entry));
        if !path.exists() && is_remote(entry) {
            self.remote.get_or_insert_with(|| entry.to_owned());
        } else if !path.exists() && !entry.contains(char::is_whitespace) {
            self.missing.push(path.clone());
        }
        (path.is_file() && self.used.insert(path.clone())).then_some(path)
    }
}

fn is_remote(entry: &str) -> bool {
    let host = entry.split('/').next().unwrap_or_default();
    let is_address = host.contains([':', '@']) || host.eq_ignore_ascii_case("github.com");
    is_address && !entry.contains(char::is_whitespace)
}
