//! Files, folders, builds and pipes, as pieces of text that can be read more than once.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crdplane_object::manifests::{Chunk, Chunks, LoadError};
use crdplane_repository::{Build, Options, Problem, Rendered, Role, Source, is_plain, list, survey};
use tempfile::SpooledTempFile;

use crate::parallel::map_in_order;

/// More than this of a pipe goes to a file that has no name.
pub const SPOOL_MEMORY_BYTES: usize = 1 << 20;
/// A batch is worth handing to another thread, and small enough to spread a short input over the cores.
const BATCH_BYTES: usize = 32 << 10;
const BATCH_FILES: usize = 64;

/// A document, or the reason why there are no more in its file.
pub struct Piece {
    /// For the output of a build, the file that it comes from.
    pub file: Arc<str>,
    pub role: Role,
    pub build: Option<Arc<Build>>,
    /// An earlier document of its file names an API version.
    pub follows_manifest: bool,
    pub chunk: Result<Chunk, Gap>,
}

pub enum Gap {
    Unreadable(io::Error),
    Unbuilt(Box<Problem>),
}

/// Tells the builds of a run apart. Plain files have none.
pub type BuildId = Option<usize>;

pub fn id_of(build: Option<&Arc<Build>>) -> BuildId {
    build.map(|build| Arc::as_ptr(build).addr())
}

type Pieces<'a> = Box<dyn Iterator<Item = Piece> + 'a>;

enum Content {
    /// A copy of what can be read only once.
    Spooled(SpooledTempFile),
    /// Listed for each reading, so that no number of files fills the memory.
    Plain(Options),
    Surveyed(Vec<Source>),
}

impl Content {
    fn of(root: &Path, options: &Options) -> Self {
        if is_plain(root, options) { Self::Plain(options.clone()) } else { Self::Surveyed(survey(root, options)) }
    }

    fn sources<'a>(&'a self, root: &'a Path) -> Box<dyn Iterator<Item = Source> + 'a> {
        match self {
            Self::Spooled(_) => Box::new(iter::empty()),
            Self::Plain(options) => Box::new(list(root, options)),
            Self::Surveyed(sources) => Box::new(sources.iter().cloned()),
        }
    }

    fn pieces<'a>(&'a mut self, root: &'a Path) -> Pieces<'a> {
        match self {
            Self::Spooled(copy) => pieces_in(root, Role::Named, copy.rewind().map(|()| BufReader::new(copy))),
            _ => Box::new(self.sources(root).flat_map(pieces_of)),
        }
    }
}

pub struct Inputs(Vec<(PathBuf, Content)>);

impl Inputs {
    pub fn open(paths: &[PathBuf], options: &Options) -> Result<Self, LoadError> {
        let root = |path: &PathBuf| match spool(path) {
            Ok(Some(copy)) => Ok((path.clone(), Content::Spooled(copy))),
            Ok(None) => Ok((path.clone(), Content::of(path, options))),
            Err(error) => Err(LoadError::Read { path: path.clone(), error }),
        };
        paths.iter().map(root).collect::<Result<_, _>>().map(Self)
    }

    /// Surveys the folders of plain files again, now that a Flux Kustomization has turned up. Says if it did.
    pub fn follow_flux(&mut self, options: &Options) -> bool {
        let (options, mut has_changed) = (Options { expects_flux: true, ..options.clone() }, false);
        for (path, content) in &mut self.0 {
            if matches!(content, Content::Plain(_)) && path.is_dir() {
                (*content, has_changed) = (Content::of(path, &options), true);
            }
        }
        has_changed
    }

    pub fn builds(&self) -> impl Iterator<Item = &Arc<Build>> {
        let sources = self.0.iter().flat_map(|(_, content)| match content {
            Content::Surveyed(sources) => &sources[..],
            Content::Spooled(_) | Content::Plain(_) => &[],
        });
        sources.filter_map(|source| if let Source::Built(build) = source { Some(build) } else { None })
    }

    pub fn pieces(&mut self) -> impl Iterator<Item = Piece> {
        self.0.iter_mut().flat_map(|(root, content)| content.pieces(root))
    }

    /// The pieces without those of files in which none `matters`, and the number of those. Many small files take
    /// longer to open than to search, so all cores do it.
    pub fn sifted(
        &mut self,
        matters: impl Fn(&Piece) -> bool + Sync,
    ) -> io::Result<(impl Iterator<Item = Piece>, u64)> {
        let (mut kept, mut left_out) = (Vec::<Pieces<'_>>::new(), 0);
        for (root, content) in &mut self.0 {
            if content.sources(root).nth(BATCH_FILES).is_none() {
                kept.push(content.pieces(root));
                continue;
            }
            let mut sources = content.sources(root).fuse();
            let batches = iter::repeat_with(|| Vec::from_iter(sources.by_ref().take(BATCH_FILES)));
            let count = |source: Source| {
                pieces_of(source.clone()).try_fold(0, |all, it| (!matters(&it)).then_some(all + 1)).ok_or(source)
            };
            let sift = |batch: Vec<Source>| Vec::from_iter(batch.into_iter().map(count));
            map_in_order(batches.take_while(|batch| !batch.is_empty()), sift, |counted| {
                for outcome in counted {
                    match outcome {
                        Ok(count) => left_out += count,
                        Err(source) => kept.push(Box::new(iter::once(source).flat_map(pieces_of))),
                    }
                }
                io::Result::Ok(())
            })?;
        }
        Ok((kept.into_iter().flatten(), left_out))
    }
}

fn spool(path: &Path) -> io::Result<Option<SpooledTempFile>> {
    let mut pipe: Box<dyn Read> = match path.metadata() {
        _ if path == "-" => Box::new(io::stdin().lock()),
        Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => Box::new(File::open(path)?),
        _ => return Ok(None),
    };
    let mut copy = SpooledTempFile::new(SPOOL_MEMORY_BYTES);
    io::copy(&mut pipe, &mut copy)?;
    Ok(Some(copy))
}

fn name_of(path: &Path) -> Arc<str> {
    if path == "-" { "stdin".into() } else { path.to_string_lossy().into() }
}

fn lone(path: &Path, chunk: Result<Chunk, Gap>) -> Piece {
    Piece { file: name_of(path), role: Role::Named, build: None, follows_manifest: false, chunk }
}

fn pieces_of<'a>(source: Source) -> Pieces<'a> {
    match source {
        Source::File(path, role) => pieces_in(&path, role, File::open(&path).map(BufReader::new)),
        Source::Unreadable(path, kind, why) => {
            Box::new(iter::once(lone(&path, Err(Gap::Unreadable(io::Error::new(kind, &*why))))))
        }
        Source::Problem(problem) => Box::new(iter::once(lone(&problem.path, Err(Gap::Unbuilt(problem.clone()))))),
        Source::Built(build) => Box::new((0..build.documents.len()).map(move |index| {
            let Rendered { text, origin } = &build.documents[index];
            let chunk = Ok(Chunk::of_text(text.clone()));
            Piece { build: Some(build.clone()), ..lone(origin.as_ref().unwrap_or(&build.recipe), chunk) }
        })),
    }
}

fn pieces_in<'a>(path: &Path, role: Role, reader: io::Result<impl BufRead + 'a>) -> Pieces<'a> {
    let (file, mut has_manifest) = (name_of(path), false);
    let mut piece = move |chunk: io::Result<Chunk>| {
        let follows_manifest = has_manifest;
        let names_version = |chunk: &Chunk| chunk.text().lines().any(|line| line.starts_with("apiVersion:"));
        has_manifest = has_manifest || chunk.as_ref().is_ok_and(names_version);
        Piece { file: file.clone(), role, build: None, follows_manifest, chunk: chunk.map_err(Gap::Unreadable) }
    };
    match reader {
        Ok(reader) => Box::new(Chunks::new(reader).map(piece)),
        Err(error) => Box::new(iter::once(piece(Err(error)))),
    }
}

pub fn batches(pieces: impl Iterator<Item = Piece>) -> impl Iterator<Item = Vec<Piece>> {
    let mut pieces = pieces.fuse();
    iter::from_fn(move || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(piece) = pieces.next()
        {
            bytes += size_of::<Piece>() + piece.chunk.as_ref().map_or(0, |chunk| chunk.text().len());
            batch.push(piece);
        }
        (!batch.is_empty()).then_some(batch)
    })
}
