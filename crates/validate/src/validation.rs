//! One run, from paths to reports.

use std::io;
use std::path::{Path, PathBuf};

use crdplane_object::Value;
use crdplane_object::manifests::LoadError;
use crdplane_repository::{FLUX_GROUP, Problem, Role};
use crdplane_resource::definition;

use crate::catalog::{Catalog, Origin, Rank, is_crd};
use crate::catalogues::Catalogues;
use crate::download::{self, is_url};
use crate::gather::{Faults, Found, gather, gather_each};
use crate::input::{Inputs, Piece, batches, id_of};
use crate::judge::Judge;
use crate::parallel::map_in_order;
use crate::previous::Previous;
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
    judge: Judge,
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
        let (mut catalog, mut warnings) = (Catalog::new(Catalogues::new(&options)?), Vec::new());
        let mut old = Inputs::open(&options.old, &options.reading)?;
        add_crds(gather(old.pieces(), &[definition::KIND], is_crd, Faults::Fail)?, Rank::Old, &mut catalog);
        for crd in options.installed_crds.drain(..) {
            catalog.add(crd, Origin { rank: Rank::Installed, place: "the cluster".to_owned(), build: None });
        }
        for path in &options.crds {
            if add_crds(given_crds(path, &options, &mut warnings)?, Rank::Given, &mut catalog) == 0 {
                warnings.push(format!("{} holds no CRD", path.display()));
            }
        }

        let mut inputs = Inputs::open(paths, &options.reading)?;
        let (mut found, mut documents) = first_reading(&mut inputs)?;
        if found.iter().any(|it| is_flux(&it.object)) && inputs.follow_flux(&options.reading) {
            (found, documents) = first_reading(&mut inputs)?;
        }
        let (crds, others) = found.into_iter().partition(|it| is_crd(&it.object));
        add_crds(crds, Rank::Input, &mut catalog);
        let surroundings = Surroundings::new(others, &mut inputs, &catalog, options.namespace())?;

        let mut previous = Previous::default();
        let remember = |found: Found| previous.add(&found.object, &catalog, options.namespace());
        gather_each(old.pieces().filter(|it| it.role != Role::Unused), &[""], |_| true, Faults::Fail, remember)?;
        let judge = Judge { options, catalog, previous, surroundings, tracer: Tracer::default() };
        Ok(Self { inputs, judge, documents, warnings })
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
            let mut reports = Vec::with_capacity(batch.len());
            batch.iter().for_each(|piece| self.judge.piece(piece, &mut reports));
            (reports, batch.len() as u64)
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
    let (words, mut documents) = ([&[definition::KIND, FLUX_GROUP][..], &surroundings::WORDS].concat(), 0);
    let is_wanted = |object: &Value| is_crd(object) || is_flux(object) || surroundings::governs(object);
    let found = gather(inputs.pieces().inspect(|_| documents += 1), &words, is_wanted, Faults::PassOver)?;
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
fn add_crds(mut crds: Vec<Found>, rank: Rank, catalog: &mut Catalog) -> usize {
    let count = crds.len();
    crds.sort_by_key(|found| found.role != Role::Unused);
    for Found { object, place, build, .. } in crds {
        catalog.add(object, Origin { rank, place, build: id_of(build.as_ref()) });
    }
    count
}
