fn main() -> Result<(), ktune_build::Error> {
    println!("cargo::rerun-if-env-changed=KTUNE_DB");
    let database = std::env::var_os("KTUNE_DB").unwrap_or("../tuning.json".into());
    ktune_build::Builder::new(database).kernel("../gemm.cu").kernel("../blend.cl").write("kernels.rs")
}
