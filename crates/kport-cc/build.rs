//! Compiles the runtime, which the crate embeds so that a user's build does not wait for it.

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=include");
    cc::Build::new()
        .cpp(true)
        .std("gnu++17")
        .opt_level(2)
        .debug(false)
        .pic(true)
        .include("include")
        .file("runtime/cudart.cpp")
        .cargo_metadata(false)
        .compile("cudart");
}
