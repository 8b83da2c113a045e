//! What a file is checked against: a version of the standard, or a device.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

pub struct Target {
    pub name: String,
    /// Of OpenCL, as in 120.
    pub version: u32,
    /// `None` for the standard alone.
    pub device: Option<Device>,
}

/// The part of `ktune devices --json` that matters here.
#[derive(Clone, Deserialize)]
pub struct Device {
    #[serde(default)]
    id: String,
    api: String,
    name: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    vendor: String,
    #[serde(default)]
    platform: String,
    version: String,
    pub extensions: Vec<String>,
    pub local_mem_size: u64,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
}

#[derive(Deserialize)]
struct Profile {
    devices: Vec<Device>,
}

pub fn version_name(version: u32) -> String {
    format!("{}.{}", version / 100, version / 10 % 10)
}

/// `3.1` as 310. A device may be newer than kport.
fn numbered(word: &str) -> Option<u32> {
    let (major, minor) = word.split_once('.')?;
    Some(100 * u32::from(major.parse::<u8>().ok()?) + 10 * u32::from(minor.parse::<u8>().ok()?))
}

impl Target {
    pub fn is_cuda(&self) -> bool {
        self.device.as_ref().is_some_and(|device| device.api == "cuda")
    }

    /// Whether NVIDIA's compiler builds for it. PoCL can drive the same GPU with another.
    pub fn is_nvidia(&self) -> bool {
        self.is_cuda() || self.device.as_ref().is_some_and(|device| device.platform.contains("NVIDIA"))
    }
}

impl Device {
    fn matches(&self, selector: &str) -> bool {
        let selector = selector.to_lowercase();
        let short = self.platform.replace("Portable Computing Language", "PoCL");
        match selector.as_str() {
            "all" => true,
            "cpu" | "gpu" => self.kind == selector,
            "cuda" | "opencl" => self.api == selector,
            _ => {
                self.id == selector
                    || [&self.name, &self.vendor, &self.platform, &short]
                        .iter()
                        .any(|name| name.to_lowercase().contains(&selector))
            }
        }
    }

    fn into_target(self) -> Result<Target> {
        let version = match self.version.split_whitespace().find_map(numbered) {
            _ if self.api == "cuda" => 300,
            Some(version) => version,
            None => bail!("cannot tell the OpenCL version of {} from `{}`", self.name, self.version),
        };
        Ok(Target { name: format!("{} {}", self.id, self.name).trim().into(), version, device: Some(self) })
    }
}

pub fn choose(versions: &[u32], selectors: &[String], profiles: &[PathBuf]) -> Result<Vec<Target>> {
    let mut devices = if profiles.is_empty() && !selectors.is_empty() { installed()? } else { Vec::new() };
    for path in profiles {
        let text =
            kport_translate::read_source(path).with_context(|| format!("cannot read {}", path.display()))?;
        let not_a_profile =
            || format!("{} is not a profile; write one with `ktune devices --json`", path.display());
        let listed = serde_json::from_str::<Profile>(&text).with_context(not_a_profile)?.devices;
        ensure!(!listed.is_empty(), "{} lists no device", path.display());
        devices.extend(listed);
    }
    if let Some(selector) =
        selectors.iter().find(|selector| !devices.iter().any(|device| device.matches(selector)))
    {
        let names: Vec<_> = devices.iter().map(|device| format!("{} {}", device.id, device.name)).collect();
        let about =
            devices.iter().map(|device| format!("{} {} {}", device.name, device.vendor, device.platform));
        let words =
            format!("all cpu gpu cuda opencl pocl {}", about.collect::<Vec<_>>().join(" ")).to_lowercase();
        let words = words
            .split([' ', '(', ')'])
            .filter(|word| devices.iter().any(|device| word.len() > 2 && device.matches(word)));
        let near = kport_text::nearest(selector, words).map(|near| format!(" did you mean `{near}`?"));
        bail!(
            "no device matches `{selector}`;{} there are: {}",
            near.unwrap_or_default(),
            if names.is_empty() { "none".into() } else { names.join("; ") }
        );
    }
    devices
        .retain(|device| selectors.is_empty() || selectors.iter().any(|selector| device.matches(selector)));
    let versions = if versions.is_empty() && devices.is_empty() { &[120] } else { versions };
    let standards = versions.iter().map(|&version| {
        Ok(Target { name: format!("OpenCL {}", version_name(version)), version, device: None })
    });
    standards.chain(devices.into_iter().map(Device::into_target)).collect()
}

/// ktune asks each driver in a process of its own, so kport need load none.
fn installed() -> Result<Vec<Device>> {
    let beside = std::env::current_exe()
        .ok()
        .map(|kport| kport.with_file_name("ktune"))
        .filter(|ktune| ktune.is_file());
    let output = Command::new(beside.unwrap_or_else(|| "ktune".into()))
        .args(["devices", "--json"])
        .stderr(Stdio::inherit())
        .output();
    let output =
        output.context("cannot run `ktune devices --json`; install ktune beside kport, or give --profile")?;
    ensure!(output.status.success(), "`ktune devices --json` failed");
    Ok(serde_json::from_slice::<Profile>(&output.stdout)
        .context("cannot read what `ktune devices --json` printed")?
        .devices)
}
