//! Cross-compiles the archives and wheels of a release on Linux, with zig as the C compiler and linker.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::project::{self, output};
use crate::tools::Tool;

/// conda-forge does not have this release's standard library for every target, so it is built from its source.
const TOOLCHAIN: Tool = Tool("rust=1.95 rust-src=1.95 zig=0.15 maturin=1.12");
pub const LINUX: &str = "x86_64-unknown-linux-gnu";
const TARGETS: [&str; 4] = [LINUX, "aarch64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin"];
/// glibc 2.17.
const OLDEST_LINUX: &str = "manylinux2014";

#[derive(clap::Args)]
pub struct Options {
    /// Build only these
    #[arg(value_name = "TARGET", value_parser = TARGETS, default_values = TARGETS)]
    pub targets: Vec<String>,
    /// Cargo's profile; `dev` shows sooner that a target links
    #[arg(long, default_value = "release")]
    pub profile: String,
    /// Where the files go
    #[arg(long, value_name = "DIR", default_value = "dist")]
    pub out: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let out = std::path::absolute(&options.out)?;
    fs::create_dir_all(&out)?;
    for target in &options.targets {
        archive(&build(target, &options.profile, &out)?, target, &out)?;
    }
    let sums = output(Command::new("sh").current_dir(&out).args(["-c", "sha256sum crdplane-*"]))?;
    print!("{sums}");
    Ok(fs::write(out.join("SHA256SUMS"), sums)?)
}

/// Leaves the wheel in `out`, and gives the binary.
fn build(target: &str, profile: &str, out: &Path) -> Result<PathBuf> {
    let (folder, tools) = (project::target()?.join("cross"), TOOLCHAIN.folder()?);
    let mut maturin = TOOLCHAIN.command("maturin")?;
    maturin.current_dir(project::path("")).args(["build", "--zig", "--target", target, "--profile", profile]);
    maturin.arg("--out").arg(out).arg("--target-dir").arg(&folder).arg("-Zbuild-std=std");
    maturin.env("RUSTC_BOOTSTRAP", "1").env("CARGO", tools.join("cargo")).env("RUSTC", tools.join("rustc"));
    maturin.env("CARGO_INCREMENTAL", "0");
    if target.ends_with("darwin") {
        let frameworks = project::path("packaging/macos");
        maturin.env("CARGO_ENCODED_RUSTFLAGS", format!("-Lframework={}", frameworks.display()));
    } else {
        maturin.args(["--compatibility", OLDEST_LINUX]);
    }
    project::run(&mut maturin)?;
    Ok(folder.join(target).join(if profile == "dev" { "debug" } else { profile }).join("crdplane"))
}

fn archive(binary: &Path, target: &str, out: &Path) -> Result<()> {
    let (name, staging) = (format!("crdplane-{}-{target}", env!("CARGO_PKG_VERSION")), tempfile::tempdir()?);
    let folder = staging.path().join(&name);
    fs::create_dir(&folder)?;
    fs::copy(binary, folder.join("crdplane"))?;
    for file in ["LICENSE", "README.md", "CHANGELOG.md"] {
        fs::copy(project::path(file), folder.join(file))?;
    }
    let mut tar = Command::new("tar");
    tar.current_dir(&staging).args(["--owner=0", "--group=0", "-czf"]).arg(out.join(format!("{name}.tar.gz")));
    project::run(tar.arg(name))
}
