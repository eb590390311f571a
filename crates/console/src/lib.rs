//! The page that shows what an operator does: as one file, or live on loopback. Its source is in `page/`.
//!
//! Internal to crdplane: no stability is promised.

mod document;
mod live;

pub use document::saved;
pub use live::Live;
