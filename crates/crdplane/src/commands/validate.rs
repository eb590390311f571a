use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::{Args, ValueEnum};
use crdplane_lifecycle::text::counted;
use crdplane_object::{Release, Value, value, yaml};
use crdplane_validate::{Format, Options, Reading, Regex, Report, Reporter, Style, Tally, Validation, Values};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cluster_flags::ClusterFlags;
use crate::console::Unheeded;
use crate::failure::{Failure, Outcome};
use crate::release_flags::from_variable;

/// A CRD in a group of Kubernetes' own is invalid without it.
const APPROVAL: &str = "api-approved.kubernetes.io";
/// Fewer documents are done before a bar could be read.
const WORTH_A_BAR: u64 = 1000;

/// Check manifests as the API server would, with no server
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane validate .
  crdplane validate --save-crds vendor/crds
  helm template my-chart | crdplane validate --crds crds/ -
  crdplane validate --old deployed/ next/")]
pub struct Validate {
    /// Files, folders, or - for standard input; kustomizations and charts are built
    #[arg(required_unless_present = "save_crds", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The releases to check against, such as 1.36 or 1.34,1.37 [default: that of the cluster with --crds cluster, then $CRDPLANE_KUBERNETES_VERSION, then the newest]
    #[arg(long, value_name = "RELEASES", value_delimiter = ',')]
    kubernetes_version: Vec<Release>,
    /// More CRDs: a file, a folder, URL#sha256=HASH, or the word cluster
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// Save the cluster's CRDs in this folder, for later use with --crds
    #[arg(long, value_name = "DIR")]
    save_crds: Option<PathBuf>,
    /// Where the JSON schemas of kinds without a CRD are, as in kubeconform
    #[arg(long, value_name = "TEMPLATE")]
    schema_location: Vec<String>,
    /// Values for the Helm charts
    #[arg(long, value_name = "FILE")]
    values: Vec<PathBuf>,
    /// Let kustomize and Helm download remote bases and charts
    #[arg(long)]
    fetch: bool,
    /// Check each object as an update of the one with its name here
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,
    #[arg(short, long, value_enum, value_name = "FORMAT", default_value = "text")]
    output: Output,
    /// Print the valid objects as the server would store them
    #[arg(long)]
    print: bool,
    /// End with the counts
    #[arg(long)]
    summary: bool,
    /// Name the valid and the skipped documents too
    #[arg(short, long)]
    verbose: bool,
    /// Skip the objects whose kind has no CRD
    #[arg(long)]
    ignore_missing_schemas: bool,
    /// Kinds to leave unchecked, each as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    skip: Vec<String>,
    /// Kinds to refuse, each as Kind or apiVersion/Kind
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    reject: Vec<String>,
    /// Leave out the files whose path matches
    #[arg(long, value_name = "REGEX", value_parser = Regex::new)]
    ignore_filename_pattern: Vec<Regex>,
    #[command(flatten)]
    cluster: ClusterFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Output {
    Text,
    Json,
    Junit,
    Sarif,
    Github,
}

impl Validate {
    pub fn run(self) -> Outcome {
        if [&self.paths, &self.crds, &self.old].into_iter().flatten().filter(|path| *path == "-").count() > 1 {
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, "standard input (-) can be read only once\n")
                .exit();
        }
        if let Some(folder) = &self.save_crds {
            save_crds(self.installed_crds()?, folder)?;
            if self.paths.is_empty() {
                return Ok(ExitCode::SUCCESS);
            }
        }
        let mut validation = Validation::prepare(&self.paths, self.options()?)?;
        crate::console::warn(validation.warnings());
        let tally = self.report(&mut validation)?;
        match tally.unreadable {
            0 if tally.is_blank() => {
                Err(Failure::refusal("nothing was checked: the input holds no document that crdplane can check"))
            }
            0 => Ok(ExitCode::from(u8::from(tally.invalid + tally.errors > 0))),
            count => Err(Failure::could_not_run(format!("{count} of the paths could not be read"))),
        }
    }

    fn options(&self) -> Result<Options, Failure> {
        let (cluster, crds): (Vec<_>, Vec<_>) =
            self.crds.iter().cloned().partition(|path| path.as_os_str() == "cluster");
        let trimmed = |kinds: &[String]| kinds.iter().map(|kind| kind.trim().to_owned()).collect();
        for file in &self.values {
            fs::metadata(file)
                .map_err(|error| Failure::could_not_run(format!("cannot read {}: {error}", file.display())))?;
        }
        let mut options = Options {
            releases: self.releases(!cluster.is_empty())?,
            crds: crds.into_iter().chain(self.save_crds.clone()).collect(),
            schema_locations: self.schema_location.clone(),
            installed_crds: if cluster.is_empty() { Vec::new() } else { self.installed_crds()? },
            old: self.old.clone(),
            namespace: self.cluster.namespace.clone(),
            skip: trimmed(&self.skip),
            reject: trimmed(&self.reject),
            ignore_missing_schemas: self.ignore_missing_schemas,
            reading: Reading {
                honours_gitignore: true,
                ignored: self.ignore_filename_pattern.clone(),
                may_fetch: self.fetch,
                values: self.values.iter().map(|file| Values { chart: None, file: file.clone() }).collect(),
                ..Reading::default()
            },
            keep_objects: self.print,
            ..Options::default()
        };
        self.paths.first().map(|first| options.add_settings_near(first)).transpose()?;
        Ok(options)
    }

    fn releases(&self, has_cluster: bool) -> Result<Vec<Release>, Failure> {
        Ok(match &self.kubernetes_version[..] {
            [] if has_cluster => {
                crate::runtime::block_on(async { Ok(vec![self.cluster.connect().await?.release().await?]) })?
            }
            [] => from_variable().into_iter().collect(),
            named => named.to_vec(),
        })
    }

    fn installed_crds(&self) -> Result<Vec<Value>, Failure> {
        crate::runtime::block_on(async {
            let crds = self.cluster.connect().await?.crds().await?;
            Ok(crds.into_iter().filter(|crd| crd.is_established()).map(|crd| crd.0).collect())
        })
    }

    fn report(&self, validation: &mut Validation) -> io::Result<Tally> {
        let format = match self.output {
            Output::Text => Format::Text,
            Output::Json => Format::Json,
            Output::Junit => Format::Junit,
            Output::Sarif => Format::Sarif,
            Output::Github => Format::Github,
        };
        // JSON has room for the objects. With any other format they take standard output for themselves.
        let prints_yaml = self.print && format != Format::Json;
        let (colour, out): (_, Box<dyn Write>) = match prints_yaml {
            true => (AutoStream::choice(&io::stderr()), Box::new(io::stderr())),
            false => (AutoStream::choice(&io::stdout()), Box::new(io::stdout())),
        };
        let style = Style {
            format,
            summary: self.summary,
            verbose: self.verbose,
            colour: colour != ColorChoice::Never,
            only_failures: false,
        };
        let mut reporter = Reporter::new(style, BufWriter::new(Unheeded(out)));
        let bar = progress_bar(validation.documents());
        validation.run(|reports, documents| {
            bar.inc(documents);
            let mut show =
                || if prints_yaml { print_objects(reports) } else { Ok(()) }.and_then(|()| reporter.add(reports));
            // Taking the bar away and back for every batch would make it flicker.
            let is_quiet = format == Format::Text && !self.print && !self.verbose;
            if is_quiet && reports.iter().all(|report| report.findings.is_empty()) { show() } else { bar.suspend(show) }
        })?;
        drop(bar);
        reporter.finish()
    }
}

/// One file for each, with only what a check needs, so that saving again changes little.
fn save_crds(crds: Vec<Value>, folder: &Path) -> Result<(), Failure> {
    let unwritable = |error| Failure::could_not_run(format!("cannot write to {}: {error}", folder.display()));
    fs::create_dir_all(folder).map_err(unwritable)?;
    for crd in &crds {
        let mut saved = value!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": crd.name()},
            "spec": &crd["spec"],
        });
        if let Some(approval) = crd.annotations().get(APPROVAL) {
            saved.metadata_mut().entry("annotations").set(APPROVAL, approval);
        }
        let file = folder.join(format!("{}.yaml", crd.name().replace('/', "_")));
        fs::write(file, yaml::to_string(&saved)).map_err(unwritable)?;
    }
    eprintln!("saved {} in {}", counted(crds.len(), "CRD"), folder.display());
    Ok(())
}

fn print_objects(reports: &[Report]) -> io::Result<()> {
    let objects = reports.iter().filter_map(|report| report.stored.as_ref());
    let text: String = objects.flat_map(|object| ["---\n".to_owned(), yaml::to_string(object)]).collect();
    Unheeded(io::stdout()).write_all(text.as_bytes())
}

/// Drawn only if standard error is a terminal.
fn progress_bar(documents: u64) -> ProgressBar {
    match ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} documents") {
        Ok(style) if documents >= WORTH_A_BAR => {
            ProgressBar::new(documents).with_style(style).with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}
