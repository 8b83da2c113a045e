//! Tunes a kernel, then builds and runs the applications in tests/consumers.
#![cfg(unix)]

use ktune_db::Contents;
use ktune_model::Winner;
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const KTUNE: &str = env!("CARGO_BIN_EXE_ktune");

fn consumers() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/consumers")
}

/// Both output streams, as `Ok` if the command succeeded.
fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}

fn is_skipped(reason: &str) {
    assert!(env::var_os("KPORT_REQUIRE_OPENCL").is_none(), "{reason}");
    eprintln!("skipped: {reason}");
}

/// The reference configurations on each OpenCL device.
fn tune(directory: &Path) -> Option<Contents> {
    if !output(Command::new(KTUNE).args(["devices", "--json"])).is_ok_and(|list| list.contains("\"opencl\""))
    {
        is_skipped("there is no OpenCL device");
        return None;
    }
    let database = directory.join("ktune.db");
    for (file, size) in [("../../kernels/gemm.cu", "n=128"), ("blend.cl", "n=1000"), ("sum.cu", "n=1000")] {
        let mut search = Command::new(KTUNE);
        search.arg("search").arg(consumers().join(file)).arg("--db").arg(&database);
        search.args(if file == "sum.cu" { ["--device", "native"].as_slice() } else { &[] });
        output(search.args(["--device", "opencl", "--size", size, "--budget", "1"])).unwrap();
    }
    Some(Contents::read(&database).unwrap())
}

/// Changes the database in each way that the runtime must survive. `build` must notice each
/// change by itself, and is given no driver.
fn check_consumer(directory: &Path, tuned: &Contents, program: &Path, build: impl Fn(&Path) -> Command) {
    let database = directory.join("tuning.json");
    let rebuild = |change: fn(&mut Winner)| {
        let mut contents = tuned.clone();
        contents.winners.iter_mut().for_each(change);
        fs::write(&database, contents.to_text().unwrap()).unwrap();
        output(build(&database).env("OCL_ICD_VENDORS", directory.join("none"))).unwrap()
    };
    let expect = |size: &str, choice: &str| {
        let text = output(Command::new(program).arg(size)).unwrap();
        let lines = text.lines().filter(|line| line.starts_with("OpenCL"));
        assert!(lines.clone().count() > 0 && lines.clone().all(|line| line.ends_with(choice)), "{text}");
        text
    };

    assert!(!rebuild(|_| {}).contains("stale"));
    let text = expect("128", "(this device and driver), from its binary");
    assert!(text.contains("the native pipeline is right") || !program.ends_with("consumer"), "{text}");
    expect("192", "(this device and driver), from its binary");
    let refusal = output(Command::new(program).arg("100")).unwrap_err();
    assert!(refusal.contains("does not divide evenly"), "{refusal}");

    rebuild(|winner| winner.binary = vec![7; 4096]);
    assert!(expect("128", "from source").contains("passed over the binary"));

    let log = rebuild(|winner| {
        winner.device.kind = ktune_model::DeviceKind::Accelerator;
        winner.details.inputs[0].hash.clear();
    });
    assert!(log.contains("gemm is stale"), "{log}");
    expect("128", "(the best across devices), from source");
}

#[test]
fn the_rust_consumer_runs_the_winner_and_falls_back() {
    let directory = tempfile::tempdir().unwrap();
    let Some(tuned) = tune(directory.path()) else { return };
    // With the workspace's versions, nothing has to be fetched.
    fs::copy(consumers().join("../../Cargo.lock"), consumers().join("rust/Cargo.lock")).unwrap();
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("consumer");
    check_consumer(directory.path(), &tuned, &target.join("debug/consumer"), |database| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.arg("build").arg("--target-dir").arg(&target).current_dir(consumers().join("rust"));
        cargo.env("KTUNE_DB", database);
        cargo
    });
}

#[test]
fn the_cmake_consumer_runs_the_winner_and_falls_back() {
    if output(Command::new("cmake").arg("--version")).is_err() {
        return is_skipped("CMake is not installed");
    }
    let directory = tempfile::tempdir().unwrap();
    let Some(tuned) = tune(directory.path()) else { return };
    let build = directory.path().join("a build");
    check_consumer(directory.path(), &tuned, &build.join("consumer_opencl"), |database| {
        if !build.exists() {
            let mut configure = Command::new("cmake");
            configure.arg("-S").arg(consumers().join("cmake")).arg("-B").arg(&build);
            output(
                configure.args([format!("-DKTUNE={KTUNE}"), format!("-DKTUNE_DB={}", database.display())]),
            )
            .unwrap();
        }
        let mut cmake = Command::new("cmake");
        cmake.arg("--build").arg(&build);
        cmake
    });
}
