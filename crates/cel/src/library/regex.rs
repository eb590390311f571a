//! Regular expressions, in Go's syntax.

use crdplane_object::release::Change;
use crdplane_re2::Regex;

use super::operators::unsupported;
use super::strings::{limit, strings};
use super::{Body, Library, Offered};
use crate::cost::Cost;
use crate::{EvalError, Val};

pub(super) fn declare(library: &mut Library) {
    let matches = Body::Pattern(|pattern, args| Ok(pattern.is_match(args[0].text()).into()));
    library.add("matches", false, "string, string -> bool", matches).offered(Offered::Until(Change::CelRevised));
    let by_size = library.add("matches", false, "string, string -> bool", matches);
    by_size.offered(Offered::Since(Change::CelRevised)).costs(Cost::Matches);
    library.add("matches", true, "string, string -> bool", matches).costs(Cost::Matches);
    let find = Body::Pattern(|pattern, args| Ok(args[0].part(pattern.find(args[0].text()).unwrap_or_default())));
    library.add("find", true, "string, string -> string", find).costs(Cost::Find);
    let find_all =
        Body::Pattern(|pattern, args| strings(&args[0], pattern.find_all(args[0].text()).take(limit(args, 2))));
    library.add("findAll", true, "string, string -> list(string)", find_all).costs(Cost::Find);
    library.add("findAll", true, "string, string, int -> list(string)", find_all).costs(Cost::Find);
}

pub(crate) fn compile(pattern: &str) -> Result<Regex, EvalError> {
    Regex::new(pattern).map_err(EvalError::new)
}

/// Compiles a pattern that is known only when `function` is called.
pub(crate) fn compile_for(function: &str, pattern: &str) -> Result<Regex, EvalError> {
    compile(pattern).map_err(|error| {
        if function == "matches" { error } else { EvalError::new(format_args!("Illegal regex: {error}")) }
    })
}

pub(crate) fn misapplied(text: &Val<'_>) -> EvalError {
    unsupported("matches", text)
}
