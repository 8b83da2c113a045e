fn main() -> Result<(), ktune_build::Error> {
    println!("cargo::rerun-if-env-changed=KTUNE_DB");
    let database = std::env::var_os("KTUNE_DB").unwrap_or("../tuning.json".into());
    let files = ["../../../kernels/gemm.cu", "../blend.cl", "../sum.cu"];
    files.iter().fold(ktune_build::Builder::new(database), ktune_build::Builder::kernel).write("kernels.rs")
}
