//! Called `kubeconform`, the binary takes that program's flags and gives its output and exit codes.

use std::ffi::OsString;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use clap::{Parser, ValueEnum};
use crdplane_object::Release;
use crdplane_validate::{Format, Options, Reading, Regex, Reporter, Status, Style, Validation};

use crate::console::{Unheeded, show};
use crate::failure::{Failure, Outcome, verdict};

const NAME: &str = "kubeconform";

/// crdplane validate, with kubeconform's flags. Each may be written with one dash or two.
#[derive(Parser)]
#[command(name = NAME, args_override_self = true)]
struct Kubeconform {
    /// Files and folders [default: standard input]
    paths: Vec<PathBuf>,
    /// Refuse unknown and duplicate fields
    #[arg(long)]
    strict: bool,
    /// End with the counts
    #[arg(long)]
    summary: bool,
    /// Name the valid and the skipped documents too
    #[arg(long)]
    verbose: bool,
    /// Stop at the first document that fails
    #[arg(long)]
    exit_on_error: bool,
    /// Skip the objects whose kind has no schema
    #[arg(long)]
    ignore_missing_schemas: bool,
    /// Leave out the files whose path matches
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    ignore_filename_pattern: Vec<Regex>,
    /// Where the JSON schemas of kinds without a CRD are
    #[arg(long, value_name = "TEMPLATE")]
    schema_location: Vec<String>,
    /// The release to check against, or the nearest; schema locations are filled in with it
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<String>,
    /// Kinds to leave unchecked
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Kinds to refuse
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    reject: Vec<String>,
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Output,
    /// Print the version
    #[arg(long = "v")]
    version: bool,
    /// Has no effect: every core is used
    #[arg(long = "n", value_name = "COUNT")]
    _workers: Option<u32>,
    /// Has no effect: downloads are kept in the user's cache
    #[arg(long = "cache", value_name = "DIR")]
    _cache: Option<PathBuf>,
    /// Has no effect
    #[arg(long = "debug")]
    _debug: bool,
    /// Has no effect: name the authority in CURL_CA_BUNDLE
    #[arg(long = "insecure-skip-tls-verify")]
    _insecure: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Text,
    Pretty,
    Json,
    Junit,
    Tap,
}

pub fn run() -> Option<Outcome> {
    let mut arguments = std::env::args_os();
    let called = arguments.next().filter(|called| Path::new(called).ends_with(NAME))?;
    let outcome = match Kubeconform::try_parse_from([called].into_iter().chain(arguments.filter_map(from_go))) {
        Ok(command) => command.run(),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => Err(Failure::refusal(error.to_string().trim_start_matches("error: ").trim_end())),
    };
    // kubeconform exits 1 whatever went wrong.
    Some(outcome.or_else(|failure| {
        failure.report();
        Ok(verdict(false))
    }))
}

/// Go writes a long flag with one dash, and a switch may have a value.
fn from_go(argument: OsString) -> Option<OsString> {
    let flag = argument.to_str().and_then(|text| text.strip_prefix('-')).map(|flag| flag.trim_start_matches('-'));
    match flag.filter(|flag| !flag.is_empty()) {
        None => Some(argument),
        Some("h") => Some("--help".into()),
        Some(flag) if flag.ends_with("=false") => None,
        Some(flag) => Some(format!("--{}", flag.strip_suffix("=true").unwrap_or(flag)).into()),
    }
}

impl Kubeconform {
    fn run(self) -> Outcome {
        if self.version {
            show(concat!("crdplane ", env!("CARGO_PKG_VERSION"), "\n"))?;
            return Ok(verdict(true));
        }
        let named = self.kubernetes_version.as_ref().and_then(|version| Release::of_cluster(&format!("v{version}")));
        let options = Options {
            releases: named.or_else(crate::release_flags::from_variable).into_iter().collect(),
            schema_locations: self.schema_location,
            schema_version: self.kubernetes_version,
            skip: self.skip,
            reject: self.reject,
            ignore_missing_schemas: self.ignore_missing_schemas,
            is_lenient: !self.strict,
            reading: Reading { ignored: self.ignore_filename_pattern, builds_nothing: true, ..Reading::default() },
            ..Options::default()
        };
        let format = match self.output {
            Output::Text => Format::Lines,
            Output::Pretty => Format::Text,
            Output::Json => Format::Json,
            Output::Junit => Format::Junit,
            Output::Tap => Format::Tap,
        };
        let (summary, verbose) = (self.summary, self.verbose);
        let style = Style { format, summary, verbose, colour: false, only_failures: !verbose };
        let (mut reporter, mut has_stopped) = (Reporter::new(style, BufWriter::new(Unheeded(io::stdout()))), false);
        let paths = if self.paths.is_empty() { vec!["-".into()] } else { self.paths };
        Validation::prepare(&paths, options)?.run(|reports, _| {
            let failure = reports.iter().position(|it| matches!(it.status, Status::Invalid | Status::Error));
            let last = failure.filter(|_| self.exit_on_error);
            let count = if has_stopped { 0 } else { last.map_or(reports.len(), |last| last + 1) };
            has_stopped |= last.is_some();
            reporter.add(&reports[..count])
        })?;
        let tally = reporter.finish()?;
        Ok(verdict(tally.invalid + tally.errors == 0))
    }
}
