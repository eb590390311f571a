//! The short texts in flags and fields that have a syntax of their own.

#[path = "../../crates/node/src/image.rs"]
#[expect(dead_code, reason = "only its syntax is tried")]
mod image;
#[path = "../../crates/controllers/src/simulation/indexes.rs"]
mod indexes;
#[path = "../../crates/controllers/src/simulation/references.rs"]
mod references;
#[path = "../../crates/repository/src/variables.rs"]
mod variables;

use crdplane_cluster::faults::FaultRule;
use crdplane_cluster::registry::RuntimeConfig;
use crdplane_object::ip::{self, Network};
use crdplane_object::{Release, value, yaml};

/// Each reader gets the same text.
pub fn all(input: &[u8]) -> Option<()> {
    let text = crate::text(input)?;
    flags(text);
    addresses(text);
    variables(text);
    let read = indexes::read(text, 100);
    assert_eq!(indexes::read(&indexes::write(&read), 100), read);
    Some(())
}

fn flags(text: &str) {
    drop((text.parse::<FaultRule>(), text.parse::<image::Image>(), Release::of_cluster(text)));
    if let Ok(release) = text.parse::<Release>() {
        assert_eq!(release.to_string().parse().ok(), Some(release));
    }
    let settings = Vec::from_iter(text.split(',').map(str::to_owned));
    drop(RuntimeConfig::new(&settings).map(|config| config.lacking(Release::NEWEST).count()));
    if let Ok((release, _)) = Release::OLDEST.with_gates(&settings) {
        assert_eq!(release.with_gates(&settings).map(|(again, _)| again), Ok(release));
    }
}

/// The lax readers take all that the strict ones do, apart from zones.
fn addresses(text: &str) {
    let (address, network) = (ip::parse_lax(text), Network::parse_lax(text));
    assert!(ip::parse(text).ok().is_none_or(|strict| address == Some(strict) || text.contains('%')));
    assert!(Network::parse(text).ok().is_none_or(|strict| network == Some(strict)));
    assert_eq!(network.and_then(|it| Network::parse(&it.to_string()).ok()), network);
}

/// A text with no `$` stays as it is.
fn variables(text: &str) {
    let (known, object) = ("one".to_owned(), value!({"a": text}));
    let mut flux = variables::Variables::default();
    flux.add(&value!({"A": "one", "B": "", "C": text}));
    let (filled, expanded) = (flux.fill(&object), references::expand(text, |name| (name == "A").then_some(&known)));
    assert!(text.contains('$') || filled == yaml::to_string(&object) && expanded == text);
}
