use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::{env, fs, sync::OnceLock};

/// A directory to work in, and the device to work on.
pub struct Lab {
    directory: tempfile::TempDir,
    pub device: String,
}

/// Gives a lab with a CPU device, or leaves the test.
macro_rules! lab {
    () => {
        match crate::harness::Lab::on_cpu() {
            Some(lab) => lab,
            None => return eprintln!("skipped: no OpenCL device for the CPU"),
        }
    };
}
pub(crate) use lab;

/// Whether a test that lacks an OpenCL device fails, where it would otherwise skip.
pub fn is_opencl_required() -> bool {
    env::var_os("KPORT_REQUIRE_OPENCL").is_some()
}

pub fn devices() -> &'static [Value] {
    static DEVICES: OnceLock<Vec<Value>> = OnceLock::new();
    DEVICES.get_or_init(|| {
        let output = Lab::on("").run("devices --json");
        json(&output)["devices"].as_array().unwrap().clone()
    })
}

impl Lab {
    pub fn on(device: &str) -> Self {
        let directory = tempfile::Builder::new().prefix("ktune test's é").tempdir().unwrap();
        Self { directory, device: device.into() }
    }

    pub fn on_cpu() -> Option<Self> {
        let cpu = devices().iter().find(|device| device["kind"] == "cpu");
        assert!(cpu.is_some() || !is_opencl_required(), "no OpenCL device");
        Some(Self::on(cpu?["id"].as_str()?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ktune"));
        command.args(arguments.split_whitespace()).current_dir(self.directory.path()).env_remove("KTUNE_DB");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    pub fn search_command(&self, arguments: &str) -> Command {
        self.command(&format!("search {arguments} --device {} --json", self.device))
    }

    /// The device's part of the JSON of a search that must succeed.
    pub fn search(&self, arguments: &str) -> Value {
        let output = self.search_command(arguments).output().unwrap();
        assert!(output.status.success(), "{}", errors(&output));
        json(&output)["devices"][0].take()
    }

    /// The message of a search that must fail.
    pub fn refusal(&self, arguments: &str) -> String {
        let output = self.search_command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{}", errors(&output));
        errors(&output)
    }
}

pub fn json(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|error| panic!("{error}: {}", errors(output)))
}

pub fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

pub fn text(output: &Output) -> String {
    assert!(output.status.success(), "{}", errors(output));
    String::from_utf8_lossy(&output.stdout).into()
}

/// One key of each trial, joined by spaces.
pub fn column(search: &Value, pointer: &str) -> String {
    let values = search["trials"].as_array().unwrap().iter().map(|trial| trial.pointer(pointer).unwrap());
    values.map(|value| value.to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// A kernel over `y` and `x` with one parameter `V`, whose body has `i`.
pub fn kernel(values: &str, body: &str) -> String {
    format!(
        r#"/* ktune
[size]
n = 1024
[params]
V = {values}
[launch]
global = ["n"]
local = [64]
[args]
y = {{ len = "n", output = true }}
x = {{ len = "n", fill = "random" }}
*/
__kernel void k(__global float *y, __global float *x, int n) {{
    int i = get_global_id(0);
    {body}
}}
"#
    )
}

pub fn example(name: &str) -> String {
    fs::read_to_string(format!("{}/../../kernels/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A file of tests/trust, whose first comment says what must come of it.
pub fn trust_case(name: &str) -> String {
    fs::read_to_string(format!("{}/../../tests/trust/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Checks every status of kernels/faulty.cl, or of a port of it.
pub fn assert_faults_are_told_apart(lab: &Lab, file: &str) {
    let search = lab.search(&format!("{file} --timeout 1"));
    let statuses = ["ok", "wrong", "crash", "timeout", "build-error", "out-of-bounds"];
    assert_eq!(column(&search, "/status"), statuses.map(|status| format!("{status} {status}")).join(" "));
    assert_eq!(search["best"]["params"]["FAULT"], 0);
}
