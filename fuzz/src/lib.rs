//! What `cargo xtask fuzz` feeds, and what must hold for any input. `cargo test` replays the files in `seeds`.

mod connections;
mod documents;
mod languages;
mod settings;
#[cfg(test)]
mod tests;
#[path = "../../crates/server/src/tokens"]
mod tokens {
    pub mod compact;
    #[path = "oidc/jwk.rs"]
    pub mod jwk;
}
mod validation;
mod writes;

use crdplane_object::{Value, json};

/// Panics if something that must hold does not. Gives `None` if the input was refused.
pub type Target = fn(&[u8]) -> Option<()>;

pub const TARGETS: &[(&str, Target)] = &[
    ("cel", languages::cel),
    ("definition", writes::definition),
    ("formats", languages::formats),
    ("json", documents::json),
    ("jsonpath", languages::jsonpath),
    ("manifests", documents::manifests),
    ("ownership", writes::ownership),
    ("patches", writes::patches),
    ("pattern", languages::pattern),
    ("protobuf", documents::protobuf),
    ("selectors", languages::selectors),
    ("settings", settings::all),
    ("spdy", connections::spdy),
    ("tokens", connections::tokens),
    ("validate", validation::file),
    ("yaml", documents::yaml),
];

fn text(input: &[u8]) -> Option<&str> {
    str::from_utf8(input).ok()
}

/// An input of `N` JSON values, one a line.
fn values<const N: usize>(input: &[u8]) -> Option<[Value; N]> {
    let values = text(input)?.lines().map(|line| json::parse(line.as_bytes()).ok());
    values.collect::<Option<Vec<_>>>()?.try_into().ok()
}
