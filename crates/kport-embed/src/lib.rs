//! For build scripts: builds another crate as a static or a shared library, which the program then embeds.
//!
//! Cargo cannot build such a library as a dependency, so a second Cargo does. The crate is an ordinary dependency as
//! well, so that it has been fetched, and its own build script says where it is.
//!
//! Internal to kport and ktune: nothing here is a stable API.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// `kind` is `staticlib` or `cdylib`. Gives the library's path.
pub fn build(package: &str, kind: &str) -> Result<PathBuf> {
    let name = package.replace('-', "_");
    let folder = PathBuf::from(env::var(format!("DEP_{}_FOLDER", name.to_uppercase()))?);
    // OUT_DIR changes with the features of any dependency. This folder, three levels up, serves every build of a profile.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let products = out.ancestors().nth(3).unwrap_or(&out).join("embedded");
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(&folder).args(["rustc", "--quiet", "--lib", "--crate-type", kind, "--target", &target]);
    cargo.arg("--target-dir").arg(&products).args((profile == "release").then_some("--release"));
    // Programs are smaller and link faster without what only debugging kport itself would need.
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_PROFILE_RELEASE_LTO", "true");
    run(cargo.env_remove("RUSTC_WORKSPACE_WRAPPER"))?;
    let library = products.join(target).join(profile).join(format!("lib{name}"));
    // Cargo lists the sources as a rule for make.
    let rule = fs::read_to_string(library.with_extension("d"))?.replace("\\ ", "\0");
    for source in rule.split_whitespace().skip(1).map(|source| source.replace('\0', " ")) {
        if !Path::new(&source).starts_with(&products) {
            println!("cargo::rerun-if-changed={source}");
        }
    }
    println!("cargo::rerun-if-changed={}", folder.join("Cargo.toml").display());
    Ok(library.with_extension(if kind == "cdylib" { env::consts::DLL_EXTENSION } else { "a" }))
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} ended with {status}").into()) }
}
