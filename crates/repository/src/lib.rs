//! The one reader of folders: plain manifests, kustomizations, Helm charts and Flux Kustomizations.
//!
//! [`survey`] says what each file is and runs the user's own tools on those that need building. [`load`] goes on to
//! parse it all. Internal to crdplane: no stability is promised.

mod flux;
mod helm;
mod hints;
mod kustomization;
mod kustomize;
mod listing;
mod load;
mod source;
mod survey;
mod tool;
mod variables;

pub use flux::GROUP as FLUX_GROUP;
pub use hints::for_syntax as syntax_hint;
pub use listing::{is_recipe, list};
pub use load::{Error, Loaded, load};
pub use source::{Build, Builder, Options, Problem, Rendered, Role, Source, Values};
pub use survey::{is_plain, survey};
