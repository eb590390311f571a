//! One run, from paths to reports.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdplane_object::manifests::LoadError;
use crdplane_object::{Release, Value};
use crdplane_repository::{FLUX_GROUP, Problem};
use crdplane_resource::definition;

use crate::catalog::{Catalog, Origin, Rank, is_crd};
use crate::catalogues::Catalogues;
use crate::download::{self, is_url};
use crate::gather::{Faults, Found, gather, gather_each, may_hold};
use crate::input::{Inputs, Piece, batches, id_of};
use crate::judge::Judge;
use crate::parallel::map_in_order;
use crate::partial::Built;
use crate::previous::Previous;
use crate::releases;
use crate::repeats::Repeats;
use crate::report::Report;
use crate::surroundings::{self, Surroundings};
use crate::trace::Tracer;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Build(#[from] Box<Problem>),
    #[error(transparent)]
    Download(#[from] download::Error),
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Every document must pass on each of these. With none, on the newest.
    pub releases: Vec<Release>,
    /// Files, folders and URLs with more CRDs, which get no report of their own.
    pub crds: Vec<PathBuf>,
    /// CRDs that a server has accepted already.
    pub installed_crds: Vec<Value>,
    /// kubeconform's templates for the place of a kind's JSON schema.
    pub schema_locations: Vec<String>,
    /// What those templates call the version of Kubernetes. Otherwise `master`.
    pub schema_version: Option<String>,
    /// Files and folders with the objects that the inputs would replace.
    pub old: Vec<PathBuf>,
    /// For objects that name none. Otherwise `default`.
    pub namespace: Option<String>,
    /// Each is `Kind` or `apiVersion/Kind`.
    pub skip: Vec<String>,
    pub reject: Vec<String>,
    pub ignore_missing_schemas: bool,
    /// Pass over unknown and duplicate fields, as kubeconform does without `-strict`.
    pub is_lenient: bool,
    pub reading: crdplane_repository::Options,
    /// Fill in [`Report::stored`].
    pub keep_objects: bool,
}

impl Options {
    pub(crate) fn namespace(&self) -> &str {
        self.namespace.as_deref().filter(|namespace| !namespace.is_empty()).unwrap_or("default")
    }
}

pub struct Validation {
    inputs: Inputs,
    /// One for each release, oldest first.
    judges: Vec<Judge>,
    documents: u64,
    warnings: Vec<String>,
}

impl Validation {
    /// Builds what needs it, and gathers the CRDs, the policies and the old objects. A path is a file, a folder, or
    /// `-` for standard input.
    ///
    /// A fault in `paths` becomes a report later. One in what the options name is an error, as every verdict may
    /// depend on it.
    pub fn prepare(paths: &[PathBuf], mut options: Options) -> Result<Self, Error> {
        options.releases.extend(options.releases.is_empty().then_some(Release::NEWEST));
        options.releases.sort_unstable();
        options.releases.dedup();
        options.reading.release = options.releases.last().copied().unwrap_or_default();
        let catalog = |release: &Release| Ok(Catalog::new(Catalogues::new(&options, *release)?, *release));
        let mut catalogs = options.releases.iter().map(catalog).collect::<Result<Vec<_>, Error>>()?;
        let (mut old, mut warnings) = (Inputs::open(&options.old, &options.reading)?, Vec::new());
        add_crds(gather(old.pieces(), &[definition::KIND], is_crd, Faults::Fail)?, Rank::Old, &mut catalogs);
        for crd in options.installed_crds.drain(..) {
            add_crd(crd, Origin { rank: Rank::Installed, place: "the cluster".to_owned(), build: None }, &mut catalogs);
        }
        for path in &options.crds {
            if add_crds(given_crds(path, &options, &mut warnings)?, Rank::Given, &mut catalogs) == 0 {
                warnings.push(format!("{} holds no CRD", path.display()));
            }
        }
        let mut inputs = Inputs::open(paths, &options.reading)?;
        let (mut found, mut documents) = first_reading(&mut inputs)?;
        if found.iter().any(|it| is_flux(&it.object)) && inputs.follow_flux(&options.reading) {
            (found, documents) = first_reading(&mut inputs)?;
        }
        let (crds, others): (_, Vec<_>) = found.into_iter().partition(|it| is_crd(&it.object));
        add_crds(crds, Rank::Input, &mut catalogs);

        let (options, mut judges) = (Arc::new(options), Vec::new());
        for catalog in catalogs {
            let surroundings = Surroundings::new(others.clone(), &mut inputs, &catalog, options.namespace())?;
            let (previous, tracer) = (Previous::default(), Tracer::default());
            let built = Built::by(inputs.builds());
            judges.push(Judge { options: options.clone(), catalog, previous, surroundings, tracer, built });
        }
        let remember = |found: Found| {
            judges.iter_mut().for_each(|judge| judge.previous.add(&found.object, &judge.catalog, options.namespace()));
        };
        gather_each(old.pieces().filter(|it| !it.role.is_unused()), &[""], |_| true, Faults::Fail, remember)?;
        Ok(Self { inputs, judges, documents, warnings })
    }

    /// How many documents there are. A list counts as one.
    pub const fn documents(&self) -> u64 {
        self.documents
    }

    /// What looks like a mistake in the command.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Calls `consume` with the next reports, in the order of the input, and the number of documents that they cover.
    pub fn run(&mut self, mut consume: impl FnMut(&[Report], u64) -> io::Result<()>) -> io::Result<()> {
        let judge = |batch: Vec<Piece>| {
            let verdicts = self.judges.iter().map(|judge| {
                let mut reports = Vec::with_capacity(batch.len());
                batch.iter().for_each(|piece| judge.piece(piece, &mut reports));
                (judge.catalog.server.release(), reports)
            });
            (releases::merge(verdicts.collect()), batch.len() as u64)
        };
        let mut repeats = Repeats::default();
        map_in_order(batches(self.inputs.pieces()), judge, |(mut reports, documents)| {
            reports.iter_mut().for_each(|report| repeats.review(report));
            consume(&reports, documents)
        })
    }
}

fn is_flux(object: &Value) -> bool {
    object.api_version().starts_with(FLUX_GROUP)
}

/// The objects that bear on the verdict on others, and the number of documents.
fn first_reading(inputs: &mut Inputs) -> Result<(Vec<Found>, u64), Error> {
    let words = [&[definition::KIND, FLUX_GROUP][..], &surroundings::WORDS].concat();
    let (pieces, mut documents) = inputs.sifted(may_hold(&words))?;
    let is_wanted = |object: &Value| is_crd(object) || is_flux(object) || surroundings::governs(object);
    let found = gather(pieces.inspect(|_| documents += 1), &words, is_wanted, Faults::PassOver)?;
    Ok((found, documents))
}

fn given_crds(path: &Path, options: &Options, warnings: &mut Vec<String>) -> Result<Vec<Found>, Error> {
    let url = path.to_str().filter(|path| is_url(path));
    let file = url.map_or_else(|| Ok(path.to_owned()), |url| download::release_file(url, warnings))?;
    // Saved and vendored CRDs are often kept out of git.
    let reading =
        crdplane_repository::Options { honours_gitignore: false, ignored: Vec::new(), ..options.reading.clone() };
    gather(Inputs::open(&[file], &reading)?.pieces(), &[definition::KIND], is_crd, Faults::Fail)
}

/// Returns how many there are.
fn add_crds(mut crds: Vec<Found>, rank: Rank, catalogs: &mut [Catalog]) -> usize {
    let count = crds.len();
    crds.sort_by_key(|found| !found.role.is_unused());
    for Found { object, place, build, .. } in crds {
        add_crd(object, Origin { rank, place, build: id_of(build.as_ref()) }, catalogs);
    }
    count
}

fn add_crd(crd: Value, origin: Origin, catalogs: &mut [Catalog]) {
    let copies = std::iter::repeat_n((crd, origin), catalogs.len());
    catalogs.iter_mut().zip(copies).for_each(|(catalog, (crd, origin))| catalog.add(crd, origin));
}
