//! The server's verdict on manifest files, offline.
//!
//! A [`Validation`] reads its inputs twice: once for the CRDs and policies among them, and once to give each document a [`Report`].
//! A [`Reporter`] prints reports as they come, so neither holds more than a few documents at a time.
//! Internal to crdplane: no stability is promised.

mod advice;
mod catalog;
mod catalogues;
mod code;
mod download;
mod gather;
mod hints;
mod input;
mod judge;
mod locate;
mod output;
mod parallel;
mod partial;
mod placeholders;
mod previous;
mod recognise;
mod releases;
mod repeats;
mod report;
mod settings;
mod surroundings;
mod trace;
mod unknowns;
mod validation;
mod write;

pub use crdplane_re2::Regex;
pub use crdplane_repository::{Options as Reading, Values};
pub use output::{Format, Reporter, Style, Tally};
pub use report::{Finding, Report, Status};
pub use validation::{Error, Options, Validation};
