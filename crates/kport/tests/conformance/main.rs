//! Translates each case in `tests/conformance/cuda`, runs it on every OpenCL platform and under Oclgrind, and
//! compares the result with the one recorded from nvcc. Those in `opencl` go to CUDA and back. Random kernels are
//! compared with the host compiler's result.

mod case;
mod opencl;
mod random;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Failed, Trial};

use case::Case;

const CASES: [&str; 2] = ["../../tests/conformance/cuda", "../../tests/conformance/opencl"];
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());

#[derive(Clone)]
enum Target {
    Platform(usize),
    Oclgrind,
}

fn main() {
    // A run gets a process of its own, so that a crash costs one test.
    if let [_, flag, platform, case] = std::env::args().collect::<Vec<_>>().as_slice()
        && flag == "--run-case"
    {
        let case = Case::read(Path::new(case));
        let outcome =
            case.translate().and_then(|source| opencl::run(platform.parse().unwrap(), &source, &case));
        if let Err(message) = outcome.and_then(|result| case.compare(&result)) {
            eprintln!("{message}");
            std::process::exit(1);
        }
        return;
    }
    // Loading the drivers may edit the environment, and a run must find the same ones.
    LazyLock::force(&ENVIRONMENT);
    let mut targets: Vec<_> = opencl::platform_names()
        .into_iter()
        .map(|(index, name)| (name, Some(Target::Platform(index))))
        .collect();
    if targets.is_empty() {
        targets.push(("opencl".into(), None));
    }
    targets.push(("oclgrind".into(), Path::new(OCLGRIND).exists().then_some(Target::Oclgrind)));

    let mut paths: Vec<_> = CASES
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cu" || extension == "cl"));
    paths.sort();
    let is_required = std::env::var_os("KPORT_REQUIRE_OPENCL").is_some();
    let mut trials = Vec::new();
    for (path, (device, target)) in
        paths.iter().flat_map(|path| targets.iter().map(move |target| (path, target)))
    {
        if matches!(target, Some(Target::Oclgrind)) && !Case::read(path).suits_oclgrind {
            continue;
        }
        let route = if Case::read(path).is_opencl() { " by round trip" } else { "" };
        let name = format!("{}{route} on {device}", path.file_stem().unwrap().display());
        let (path, target, is_missing) = (path.clone(), target.clone(), target.is_none());
        let trial = Trial::test(name, move || run(&path, target.ok_or("this device is not installed")?));
        trials.push(trial.with_ignored_flag(is_missing && !is_required));
    }
    for (seed, (name, family)) in random::seeds().flat_map(|seed| random::FAMILIES.map(|it| (seed, it))) {
        let is_platform = |target: &Target| matches!(target, Target::Platform(_));
        let platforms: Vec<_> =
            targets.iter().filter_map(|(_, target)| target.clone()).filter(is_platform).collect();
        let is_skipped = platforms.is_empty() && !is_required;
        let trial = Trial::test(format!("random {name} {seed}"), move || {
            run_random(&format!("random-{name}-{seed}"), &family(seed), platforms)
        });
        trials.push(trial.with_ignored_flag(is_skipped));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// The folder of a kernel that fails stays.
fn run_random(name: &str, source: &str, platforms: Vec<Target>) -> Result<(), Failed> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let case = random::write_case(source, &folder)?;
    if platforms.is_empty() {
        return Err("there is no OpenCL device".into());
    }
    for platform in platforms {
        run(&case, platform)
            .map_err(|why| format!("{}: {}", case.display(), why.message().unwrap_or_default()))?;
    }
    Ok(std::fs::remove_dir_all(folder)?)
}

fn run(case: &Path, target: Target) -> Result<(), Failed> {
    let vendors = tempfile::tempdir()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env_clear().envs(ENVIRONMENT.iter().cloned());
    match target {
        Target::Platform(index) => command.args(["--run-case", &index.to_string()]),
        Target::Oclgrind => {
            // Oclgrind cannot run some of what its own optimiser makes.
            command.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");
            std::fs::write(vendors.path().join("oclgrind.icd"), OCLGRIND)?;
            command
                .env("OCL_ICD_VENDORS", vendors.path())
                .env("OCLGRIND_DATA_RACES", "1")
                .args(["--run-case", "0"])
        }
    };
    let output = command.arg(case).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let is_flagged = matches!(target, Target::Oclgrind)
        && ["data race", "Invalid ", "divergence", "Unaligned"].iter().any(|fault| log.contains(fault));
    if output.status.success() && !is_flagged {
        return Ok(());
    }
    Err(format!("{}\n{}", output.status, log.lines().take(25).collect::<Vec<_>>().join("\n")).into())
}
