//! Builds the library that `ktune app` loads into an OpenCL application.

use std::{env, error::Error, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=capture");
    let mut compiler = cc::Build::new().pic(true).opt_level(2).debug(false).try_get_compiler()?.to_command();
    compiler.args(["-std=gnu11", "-shared", "-pthread", "-fvisibility=hidden", "-o"]);
    compiler.arg(Path::new(&env::var("OUT_DIR")?).join("capture.so"));
    let status = compiler.args(["capture/arguments.c", "capture/hooks.c", "capture/launches.c"]).status()?;
    if status.success() { Ok(()) } else { Err(format!("the C compiler ended with {status}").into()) }
}
