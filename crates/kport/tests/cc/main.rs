//! `kport cc` as a user meets it: programs are built and run.

mod building;
mod drivers;
mod errors;
mod files;
mod language;
mod programs;
mod running;
mod semantics;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

/// Loading the drivers may edit the environment, and a program must find the same ones.
static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());

static PLATFORMS: LazyLock<Vec<String>> = LazyLock::new(|| {
    LazyLock::force(&ENVIRONMENT);
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let has_devices = |platform: &&opencl3::platform::Platform| {
        platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL).is_ok_and(|devices| !devices.is_empty())
    };
    platforms.iter().filter(has_devices).map(|platform| platform.name().unwrap()).collect()
});

/// Ends a test that has no device, and says so.
macro_rules! require_device {
    () => {
        if crate::PLATFORMS.is_empty() {
            assert!(std::env::var_os("KPORT_REQUIRE_OPENCL").is_none(), "there is no OpenCL device");
            return eprintln!("skipped: there is no OpenCL device");
        }
    };
}
use require_device;

const SAXPY: &str = r#"#include <cstdio>
__global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }
int main() {
    float *data, host[4] = {1, 2, 10, 20};
    cudaMalloc(&data, sizeof host);
    cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
    saxpy<<<1, 2>>>(3, data, data + 2);
    cudaError_t status = cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
    printf("%g %g %s\n", host[2], host[3], cudaGetErrorName(status));
}
"#;

struct Folder(tempfile::TempDir);

struct Outcome {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a shell command in which `kport` is the program under test.
    fn shell(&self, script: &str) -> Outcome {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_kport")).parent().unwrap();
        let Output { status, stdout, stderr } = Command::new("sh")
            .args(["-c", &format!("PATH='{}':$PATH\n{script}", programs.display())])
            .env_clear()
            .envs(ENVIRONMENT.iter().cloned())
            .env("KPORT_CACHE", self.path("cache"))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Outcome { code: status.code(), out: text(stdout), err: text(stderr) }
    }

    #[track_caller]
    fn output(&self, script: &str) -> String {
        let outcome = self.shell(script);
        assert_eq!(outcome.code, Some(0), "{script}\n{}{}", outcome.out, outcome.err);
        outcome.out
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}
