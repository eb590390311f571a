//! Picking the objects of a few kinds from a large input.

use std::path::PathBuf;
use std::sync::Arc;

use crdplane_object::Value;
use crdplane_object::manifests::LoadError;
use crdplane_repository::{Build, Role};
use memchr::memmem::Finder;

use crate::input::{Gap, Piece, batches};
use crate::parallel::map_in_order;
use crate::validation::Error;

#[derive(Clone)]
pub struct Found {
    pub object: Value,
    /// `file:line`.
    pub place: String,
    pub role: Role,
    pub build: Option<Arc<Build>>,
}

/// What to do about input that cannot be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Faults {
    Fail,
    /// They get a report later.
    PassOver,
}

pub fn gather(
    pieces: impl Iterator<Item = Piece>,
    words: &[&str],
    is_wanted: impl Fn(&Value) -> bool + Sync,
    faults: Faults,
) -> Result<Vec<Found>, Error> {
    let mut all = Vec::new();
    gather_each(pieces, words, is_wanted, faults, |found| all.push(found)).map(|()| all)
}

/// Tells whether a piece has one of the words, or cannot be read.
pub fn may_hold<'a>(words: &'a [&str]) -> impl Fn(&Piece) -> bool + Sync + 'a {
    let finders = Vec::from_iter(words.iter().map(Finder::new));
    let has_word = move |text: &str| finders.iter().any(|finder| finder.find(text.as_bytes()).is_some());
    move |piece| piece.chunk.as_ref().ok().is_none_or(|chunk| has_word(chunk.text()))
}

/// Only text that has one of the `words` in it is parsed.
pub fn gather_each(
    pieces: impl Iterator<Item = Piece>,
    words: &[&str],
    is_wanted: impl Fn(&Value) -> bool + Sync,
    faults: Faults,
    mut keep: impl FnMut(Found),
) -> Result<(), Error> {
    let find = |piece: Piece| {
        let passes_over = faults == Faults::PassOver || piece.role.is_unused();
        parse(piece, &is_wanted).or_else(|error| if passes_over { Ok(Vec::new()) } else { Err(error) })
    };
    let work = |batch: Vec<Piece>| batch.into_iter().map(find).collect::<Result<Vec<_>, _>>();
    map_in_order(batches(pieces.filter(may_hold(words))), work, |found| {
        found.map(|found| found.into_iter().flatten().for_each(&mut keep))
    })
}

fn parse(piece: Piece, is_wanted: impl Fn(&Value) -> bool) -> Result<Vec<Found>, Error> {
    let path = || PathBuf::from(&*piece.file);
    let chunk = match piece.chunk {
        Ok(chunk) => chunk,
        Err(Gap::Unreadable(error)) => return Err(LoadError::Read { path: path(), error }.into()),
        Err(Gap::Unbuilt(problem)) if problem.is_fault => return Err(problem.into()),
        // The files that it would have been built from follow.
        Err(Gap::Unbuilt(_)) => return Ok(Vec::new()),
    };
    let documents = chunk.documents().map_err(|error| LoadError::Syntax { path: path(), error })?;
    let objects = documents.into_iter().map(|document| document.value).filter(is_wanted);
    let place = format!("{}:{}", piece.file, chunk.first_line());
    Ok(objects
        .map(|object| Found { object, place: place.clone(), role: piece.role, build: piece.build.clone() })
        .collect())
}
