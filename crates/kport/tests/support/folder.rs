//! A folder in which a test builds programs with `kport cc` and runs them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

/// Loading the drivers may edit the environment, and a program must find the same ones.
static ENVIRONMENT: LazyLock<Vec<(OsString, OsString)>> = LazyLock::new(|| std::env::vars_os().collect());

pub static PLATFORMS: LazyLock<Vec<String>> = LazyLock::new(|| {
    LazyLock::force(&ENVIRONMENT);
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let has_devices = |platform: &&opencl3::platform::Platform| {
        platform.get_devices(opencl3::device::CL_DEVICE_TYPE_ALL).is_ok_and(|devices| !devices.is_empty())
    };
    platforms.iter().filter(has_devices).map(|platform| platform.name().unwrap()).collect()
});

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a shell command in which `kport` is the program under test.
    pub fn shell(&self, script: &str) -> Outcome {
        let programs = std::path::Path::new(env!("CARGO_BIN_EXE_kport")).parent().unwrap();
        let Output { status, stdout, stderr } = Command::new("sh")
            .args(["-c", &format!("PATH='{}':$PATH\n{script}", programs.display())])
            .env_clear()
            .envs(ENVIRONMENT.iter().cloned())
            .env("KPORT_CACHE", self.path("cache"))
            .env("XDG_DATA_HOME", self.path("data"))
            .current_dir(&self.0)
            .output()
            .unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Outcome { code: status.code(), out: text(stdout), err: text(stderr) }
    }

    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let outcome = self.shell(script);
        assert_eq!(outcome.code, Some(0), "{script}\n{}{}", outcome.out, outcome.err);
        outcome.out
    }
}
