//! Has the linker put the functions of `link-order.txt` side by side.
//!
//! The kernel maps code 64 KiB at a time, so functions that are spread over the binary make most of it resident. A
//! stale list, or a linker that cannot do this, costs only that memory.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ORDER: &str = "link-order.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={ORDER}");
    if env::var("PROFILE")? != "release" || env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let script = PathBuf::from(env::var("OUT_DIR")?).join("order.ld");
    fs::write(&script, linker_script(&fs::read_to_string(ORDER)?)?)?;
    let argument = format!("-T{}", script.display());
    if links_with(&argument, &script.with_file_name("probe.rs"))? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Assembly has no section for each function, and goes first.
fn linker_script(order: &str) -> Result<String, std::fmt::Error> {
    let mut script = String::from("SECTIONS { .text.ordered : {\n*(.text .text.startup .text.startup.*)\n");
    for function in order.lines().filter(|line| !line.starts_with('#')) {
        writeln!(script, "*(.text.{function} .text.unlikely.{function})")?;
    }
    Ok(script + "} } INSERT AFTER .text;\n")
}

/// Whether the linker of this build takes `argument`. gold and mold do not.
fn links_with(argument: &str, probe: &Path) -> Result<bool, Box<dyn Error>> {
    fs::write(probe, "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(probe).arg("-o").arg(probe.with_extension("")).args(["--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Ok(rustc.arg(format!("-Clink-arg={argument}")).output()?.status.success())
}
