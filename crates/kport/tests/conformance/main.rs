//! Translates each case in `tests/conformance/cuda`, runs it on the device `native`, on every OpenCL platform and under Oclgrind, and
//! compares the result with the one recorded from nvcc. Those in `opencl` go to CUDA and back. Random kernels are
//! compared with the host compiler's result.

mod case;
mod native;
mod opencl;
mod random;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Arguments, Failed, Trial};

use case::Case;
use random::FAMILIES;
use random::batch::{self, Batch};

const CASES: [&str; 2] = ["../../tests/conformance/cuda", "../../tests/conformance/opencl"];
const OCLGRIND: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

/// Tells a run which `--target` to translate for.
const FOR_ONE_DRIVER: &str = "KPORT_TEST_TARGET";
/// The cases whose code differs most between targets.
const PER_DRIVER_CASES: [&str; 6] = ["atomic_", "half_", "lockstep_", "sync_", "trap_", "warp_"];

static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());

#[derive(Clone)]
enum Target {
    Platform(usize),
    Oclgrind,
    /// With this instruction set.
    Native(&'static str),
}

fn main() {
    // A run gets a process of its own, so that a crash costs one test.
    if let [_, flag, platform, files @ ..] = std::env::args().collect::<Vec<_>>().as_slice()
        && flag == "--run"
    {
        let outcome = platform.parse().map_or_else(|_| run_natively(files), |index| run_here(index, files));
        if let Err(message) = outcome {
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
    let sets = native::instruction_sets().into_iter();
    targets.extend(sets.map(|set| (format!("native with {set}"), Some(Target::Native(set)))));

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
        let is_native = matches!(target, Some(Target::Native(_)));
        let route = if Case::read(path).is_opencl() && !is_native { " by round trip" } else { "" };
        let name = format!("{}{route} on {device}", path.file_stem().unwrap().display());
        let differs =
            route.is_empty() && !is_native && PER_DRIVER_CASES.iter().any(|start| name.starts_with(start));
        for driver in ["any"].into_iter().chain(differs.then(|| own_target(device))) {
            let name = if driver == "any" { name.clone() } else { format!("{name}, for {driver}") };
            let (path, target, is_missing) = (path.clone(), target.clone(), target.is_none());
            let trial = Trial::test(name, move || {
                run(&[&path], target.ok_or("this device is not installed")?, driver)
            });
            trials.push(trial.with_ignored_flag(is_missing && !is_required));
        }
    }
    let lacks_nvrtc = ktune_nvrtc::version().is_err() && std::env::var_os("KPORT_REQUIRE_NVRTC").is_none();
    for path in paths.into_iter().filter(|path| Case::read(path).is_opencl()) {
        let name = format!("{} compiles with NVRTC", path.file_stem().unwrap().display());
        trials.push(Trial::test(name, move || compile_as_cuda(&path)).with_ignored_flag(lacks_nvrtc));
    }
    let is_platform = |target: &Target| !matches!(target, Target::Oclgrind);
    let platforms: Vec<_> =
        targets.into_iter().filter_map(|(name, it)| Some((name, it.filter(is_platform)?))).collect();
    for (seeds, family) in batch::seeds().flat_map(|seeds| FAMILIES.iter().map(move |it| (seeds.clone(), it)))
    {
        let (name, platforms) = (format!("random {} {seeds:?}", family.name), platforms.clone());
        trials.push(Trial::test(name, move || run_random(Batch::write(family, seeds)?, platforms)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// A round trip passes if kport reads what it wrote, so NVIDIA's compiler must accept it too.
fn compile_as_cuda(path: &Path) -> Result<(), Failed> {
    ktune_nvrtc::compile(&Case::read(path).as_cuda()?, &[], &[], "sm_80")?;
    Ok(())
}

/// The `--target` that suits a platform. Any other stands in for the GPUs that are not here.
fn own_target(platform: &str) -> &'static str {
    let known = [("NVIDIA", "nvidia"), ("Intel", "intel-cpu"), ("Portable", "pocl")];
    known.into_iter().find(|(word, _)| platform.contains(word)).map_or("amd", |(_, target)| target)
}

/// `files` is one case, or a translation and then the cases whose kernels it holds, each under its file's name.
fn run_here(platform: usize, files: &[String]) -> Result<(), String> {
    let (first, cases) = files.split_first().ok_or("there is nothing to run")?;
    if cases.is_empty() {
        let case = Case::read(Path::new(first));
        let target =
            std::env::var(FOR_ONE_DRIVER).ok().and_then(|name| kport_translate::Target::named(&name));
        let target = target.unwrap_or(kport_translate::Target::ANY);
        return case.compare(&opencl::run(&opencl::build(platform, &case.translate(target)?)?, "k", &case)?);
    }
    let built = opencl::build(platform, &std::fs::read_to_string(first).map_err(|error| error.to_string())?)?;
    cases.iter().map(Path::new).try_for_each(|path| {
        let (case, kernel) = (Case::read(path), path.file_stem().unwrap().to_string_lossy());
        case.compare(&opencl::run(&built, &kernel, &case)?).map_err(|why| format!("{kernel}: {why}"))
    })
}

/// `files` is one case, or a CUDA file and then the cases whose kernels it holds.
fn run_natively(files: &[String]) -> Result<(), String> {
    let cases =
        Vec::from_iter(files[usize::from(files.len() > 1)..].iter().map(|path| Case::read(Path::new(path))));
    let source =
        if files.len() > 1 { std::fs::read_to_string(&files[0]).unwrap() } else { cases[0].as_cuda()? };
    native::run(Path::new(&files[0]), &source, &cases).map_err(|error| error.to_string())
}

/// The folder of a batch that fails stays, and its kernels are run again one by one to tell which are at fault.
fn run_random(batch: Batch, platforms: Vec<(String, Target)>) -> Result<(), Failed> {
    let mut failures = Vec::new();
    for (device, platform) in platforms {
        let first = if let Target::Native(_) = platform { &batch.source } else { &batch.translation };
        let all: Vec<_> = [first].into_iter().chain(&batch.cases).map(|path| path.as_path()).collect();
        let mut passes = |files: &[&Path]| {
            let Err(why) = run(files, platform.clone(), "any") else { return true };
            failures.push(format!(
                "{} on {device}: {}",
                files[0].display(),
                why.message().unwrap_or_default()
            ));
            false
        };
        if !passes(&all) {
            for case in &batch.cases {
                passes(&[case]);
            }
        }
    }
    if failures.is_empty() {
        Ok(std::fs::remove_dir_all(batch.folder)?)
    } else {
        Err(failures.join("\n").into())
    }
}

fn run(files: &[&Path], target: Target, driver: &str) -> Result<(), Failed> {
    let vendors = tempfile::tempdir()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env_clear().envs(ENVIRONMENT.iter().cloned()).env(FOR_ONE_DRIVER, driver);
    match target {
        Target::Platform(index) => command.args(["--run", &index.to_string()]),
        Target::Native(set) => command.args(["--run", "native"]).env("KPORT_NATIVE_VECTORS", set),
        Target::Oclgrind => {
            // Oclgrind cannot run some of what its own optimiser makes.
            command.env("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");
            std::fs::write(vendors.path().join("oclgrind.icd"), OCLGRIND)?;
            command
                .env("OCL_ICD_VENDORS", vendors.path())
                .env("OCLGRIND_DATA_RACES", "1")
                .args(["--run", "0"])
        }
    };
    let output = command.args(files).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let is_flagged = matches!(target, Target::Oclgrind)
        && ["data race", "Invalid ", "divergence", "Unaligned"].iter().any(|fault| log.contains(fault));
    if output.status.success() && !is_flagged {
        return Ok(());
    }
    Err(format!("{}\n{}", output.status, log.lines().take(25).collect::<Vec<_>>().join("\n")).into())
}
