//! What identifies a device, in the tuner's terms, and how alike two devices are.

use crate::Match;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    OpenCl,
    Cuda,
    Native,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub api: Api,
    pub vendor: String,
    pub name: String,
    /// `sm_90`, `gfx1100` or `x86_64`; empty if unknown.
    pub architecture: String,
    /// `cpu`, `gpu` or `accelerator`.
    pub kind: String,
    pub platform: String,
    pub driver: String,
}

impl Identity {
    pub fn likeness(&self, other: &Identity) -> Match {
        let same_architecture = self.architecture == other.architecture;
        let may_share_architecture =
            same_architecture || self.architecture.is_empty() || other.architecture.is_empty();
        if self.kind != other.kind {
            Match::BestAcrossDevices
        } else if (&self.name, &self.platform, &self.driver) == (&other.name, &other.platform, &other.driver)
            && same_architecture
        {
            Match::DeviceAndDriver
        } else if may_share_architecture && self.model() == other.model() {
            Match::Device
        } else if same_architecture && !self.architecture.is_empty() {
            Match::Architecture
        } else if self.vendor == other.vendor {
            Match::VendorAndKind
        } else {
            Match::BestAcrossDevices
        }
    }

    /// The name without what drivers add and change: PoCL's `cpu-znver4-`, anything in
    /// parentheses, the vendor, case and punctuation.
    pub fn model(&self) -> String {
        let mut name = self.name.as_str();
        if ["cpu-", "pthread-", "basic-"].iter().any(|prefix| name.starts_with(prefix)) {
            let is_prefix = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
            let prefix = &name[..name.find(|c| !is_prefix(c)).unwrap_or(name.len())];
            name = &name[prefix.rfind('-').unwrap_or(0)..];
        }
        let (mut model, mut depth) = (String::new(), 0);
        for c in name.chars() {
            depth += i32::from(c == '(') - i32::from(c == ')');
            if depth <= 0 && c.is_ascii_alphanumeric() {
                model.push(c.to_ascii_lowercase());
            }
        }
        let unbranded = ["nvidia", "amd", "intel"].iter().find_map(|brand| model.strip_prefix(brand));
        unbranded.unwrap_or(&model).into()
    }
}
