//! Builds the library that `ktune app` loads into an OpenCL application.

fn main() -> kport_embed::Result<()> {
    let library = kport_embed::build("ktune-layer", "cdylib")?;
    std::fs::copy(library, std::path::Path::new(&std::env::var("OUT_DIR")?).join("layer"))?;
    Ok(())
}
