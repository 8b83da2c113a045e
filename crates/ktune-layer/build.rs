//! Tells ktune's build script where this crate is.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    std::env::var("CARGO_MANIFEST_DIR").map(|folder| println!("cargo::metadata=folder={folder}"))
}
