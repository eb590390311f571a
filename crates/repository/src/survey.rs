//! Deciding what each file of a folder is, and building what needs it.

use std::borrow::Borrow;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crdplane_object::manifests;

use crate::flux::{self, Flux};
use crate::kustomize::Job;
use crate::listing::{folder_of, is_kustomization, is_recipe, list, real, relative};
use crate::source::{Build, Builder, Options, Problem, Role, Source};
use crate::tool::on_all_cores;
use crate::{helm, kustomization};

/// Flux Kustomizations that lead to one another more deeply than this are changing each other without end.
const MAX_FLUX_DEPTH: usize = 16;

/// Whether nothing needs building, so that [`list`] gives what [`survey`] would.
pub fn is_plain(root: &Path, options: &Options) -> bool {
    is_plain_with(list(root, options), root, options)
}

fn is_plain_with(mut listed: impl Iterator<Item = impl Borrow<Source>>, root: &Path, options: &Options) -> bool {
    let mut has_recipe = || listed.any(|source| matches!(source.borrow(), Source::File(path, _) if is_recipe(path)));
    options.builds_nothing || !(options.expects_flux && root.is_dir() || has_recipe())
}

/// What is in a file or below a folder: the builds, and then the files that no build covers.
pub fn survey(root: &Path, options: &Options) -> Vec<Source> {
    let listed = Vec::from_iter(list(root, options));
    if is_plain_with(listed.iter(), root, options) {
        return listed;
    }
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    for source in listed {
        match source {
            // A link to a file belongs to the folder that it stands in.
            Source::File(path, _) => files.push(real(folder_of(&path)).join(path.file_name().unwrap_or_default())),
            other => unreadable.push(other),
        }
    }
    let top = if root.is_dir() { root } else { folder_of(root) };
    let mut survey = Survey { options, top, real_top: real(top), sources: unreadable, used: BTreeSet::new() };
    let is_top_recipe = |file: &PathBuf| is_recipe(file) && folder_of(file) == survey.real_top;
    if options.only_top && files.iter().any(is_top_recipe) {
        files.retain(is_top_recipe);
    }
    survey.take(&files);
    survey.sources
}

struct Survey<'a> {
    options: &'a Options,
    /// The folder as the user named it.
    top: &'a Path,
    real_top: PathBuf,
    sources: Vec<Source>,
    /// The files that are accounted for.
    used: BTreeSet<PathBuf>,
}

impl Survey<'_> {
    fn take(&mut self, files: &[PathBuf]) {
        let mut charts = Vec::from_iter(files.iter().filter(|file| is_recipe(file) && !is_kustomization(file)));
        let files = Vec::from_iter(files.iter().filter(|file| !charts.iter().any(|chart| helm::owns(chart, file))));
        let all_charts = charts.clone();
        charts.retain(|chart| !all_charts.iter().any(|outer| outer != chart && helm::owns(outer, chart)));

        let kustomizations = Vec::from_iter(files.iter().filter(|file| is_kustomization(file)));
        let jobs = Vec::from_iter(kustomizations.iter().map(|file| Job::of_kustomization(file)));
        let inflated = Vec::from_iter(jobs.iter().flat_map(|job| &job.tree.chart_homes));
        charts.retain(|chart| !inflated.iter().any(|home| chart.starts_with(home)));
        self.kustomize(jobs, &Flux::among(&files));
        self.render(&charts);

        let folders = HashSet::<&Path>::from_iter(kustomizations.iter().map(|file| folder_of(file)));
        let in_use = HashSet::<&Path>::from_iter(self.used.iter().map(|file| folder_of(file)));
        for file in files.iter().filter(|file| !is_kustomization(file) && !self.used.contains(&real(file))) {
            let is_near = |top: &Path| {
                let way = file.strip_prefix(top).unwrap_or(file);
                let has_patch = way.to_string_lossy().split(['/', '-', '_', '.']).any(|word| word.starts_with("patch"));
                way.iter().count() <= 2 || has_patch || in_use.contains(folder_of(file))
            };
            let role = match file.ancestors().find(|folder| folders.contains(folder)) {
                Some(top) if is_near(top) => Role::Unused,
                Some(_) => Role::Apart,
                None => Role::Found,
            };
            self.sources.push(Source::File(self.shown(file), role));
        }
    }

    /// Builds the kustomizations that nothing else uses, and then whatever their Flux Kustomizations lead to.
    fn kustomize(&mut self, mut jobs: Vec<Job>, flux: &Flux) {
        let as_written = flux.kustomizations.iter().filter_map(|(file, object)| flux.job(file, object));
        jobs.extend(as_written);
        let has_user = Vec::from_iter(jobs.iter().enumerate().map(|(index, job)| {
            let recipe = real(&job.recipe);
            let mut others = jobs.iter().enumerate().filter(|(other, _)| *other != index);
            others.any(|(_, other)| other.tree.used.contains(&recipe))
        }));
        let (mut next, mut waiting) = (Vec::new(), Vec::new());
        for (job, has_user) in jobs.into_iter().zip(has_user) {
            let is_component =
                job.builder == Builder::Kustomize && kustomization::read(&job.recipe).kind() == "Component";
            match () {
                () if is_component => {}
                () if has_user => waiting.push(job),
                () => next.push(job),
            }
        }
        let mut done = HashSet::new();
        for _ in 0..MAX_FLUX_DEPTH {
            if next.is_empty() {
                // What is left uses itself, as the folder that Flux was bootstrapped in does, or its user failed.
                waiting.retain(|job| job.tree.used.iter().any(|file| !self.used.contains(file)));
                let has_flux = waiting.iter().any(|job| job.builder == Builder::Flux);
                next.extend(waiting.extract_if(.., |job| (job.builder == Builder::Flux) == has_flux));
            }
            next.retain(|job| done.insert(job.identity()));
            next = self.run(&next, flux);
        }
    }

    /// Returns the jobs that the outputs ask for.
    fn run(&mut self, jobs: &[Job], flux: &Flux) -> Vec<Job> {
        let (mut next, options) = (Vec::new(), self.options);
        for (job, outcome) in jobs.iter().zip(on_all_cores(jobs, |job| job.run(options))) {
            match outcome {
                Ok(build) => {
                    next.extend(jobs_in(&build, flux));
                    self.add_build(build);
                }
                Err(problem) => {
                    let rest = problem.is_fault.then(|| job.run_around_broken(options)).flatten();
                    self.add_problem(problem);
                    let unbuilt = match rest {
                        Some((build, broken)) => {
                            next.extend(jobs_in(&build, flux));
                            self.add_build(build);
                            broken
                        }
                        None => job.tree.resources.iter().collect(),
                    };
                    let role = if job.tree.is_patched { Role::Part } else { Role::Found };
                    for file in unbuilt.into_iter().filter(|file| !self.used.contains(*file)) {
                        let file = self.shown(file);
                        self.sources.extend((!options.ignores(&file)).then_some(Source::File(file, role)));
                    }
                }
            }
            self.used.extend(job.tree.used.iter().cloned());
        }
        next
    }

    fn render(&mut self, charts: &[&PathBuf]) {
        let options = self.options;
        for (chart, outcome) in charts.iter().zip(on_all_cores(charts, |chart| helm::render(chart, options))) {
            match outcome {
                Ok(build) => self.add_build(build),
                Err(problem) => {
                    self.add_problem(problem);
                    // These are no templates.
                    let crds = self.shown(&folder_of(chart).join("crds"));
                    if crds.is_dir() {
                        self.sources.extend(list(&crds, options));
                    }
                }
            }
        }
    }

    fn add_build(&mut self, mut build: Build) {
        let origins = build.documents.iter_mut().filter_map(|document| document.origin.as_mut());
        origins.chain(&mut build.layers).chain([&mut build.recipe]).for_each(|path| *path = self.shown(path));
        build.documents.retain(|document| !document.origin.as_ref().is_some_and(|origin| self.options.ignores(origin)));
        self.sources.push(Source::Built(build.into()));
    }

    fn add_problem(&mut self, mut problem: Problem) {
        problem.path = self.shown(&problem.path);
        problem.message = problem.message.replace(&format!("{}/", self.real_top.display()), "");
        self.sources.extend((!self.options.ignores(&problem.path)).then(|| Source::Problem(problem.into())));
    }

    /// A real path in the terms in which the user named the folder.
    fn shown(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.real_top) {
            Ok(inner) => self.top.join(inner),
            Err(_) if self.top.is_relative() => relative(&real(Path::new(".")), path),
            Err(_) => path.to_owned(),
        }
    }
}

/// What the Flux Kustomizations in a build ask for.
fn jobs_in(build: &Build, flux: &Flux) -> Vec<Job> {
    let mut jobs = Vec::new();
    for document in build.documents.iter().filter(|it| it.text.contains(flux::GROUP)) {
        let objects = manifests::parse(document.text.as_bytes()).unwrap_or_default();
        let file = document.origin.as_ref().unwrap_or(&build.recipe);
        jobs.extend(objects.iter().filter(|it| flux::is_kustomization(it)).filter_map(|it| flux.job(file, it)));
    }
    jobs
}
