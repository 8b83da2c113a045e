use ktune_build::{Builder, Error};

/// run.sh writes both exports.
fn main() -> Result<(), Error> {
    let kernel = "../../kernels/gemm.cu";
    Builder::new("target/binary.json").kernel(kernel).write("binary.rs")?;
    Builder::new("target/source.json").kernel(kernel).write("source.rs")
}
