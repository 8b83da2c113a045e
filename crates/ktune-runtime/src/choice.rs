//! What was chosen, and why.

use crate::plan::{Plan, Setting};
use std::fmt;

/// What the device that a variant was tuned on shares with the one that runs it, closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Match {
    /// The same device under the same driver.
    DeviceAndDriver,
    /// The same device under another driver, whatever that calls it.
    Device,
    /// The same architecture, such as `sm_90`, `gfx1100` or `x86_64`.
    Architecture,
    /// The same vendor, and both are GPUs or both are CPUs.
    VendorAndKind,
    /// Nothing: this is the winner that did best across the tuned devices.
    BestAcrossDevices,
}

/// The variant that a kernel was loaded with. Printing it explains the choice.
#[derive(Clone, Debug)]
pub struct Choice {
    pub(crate) kernel: String,
    pub(crate) matched: Match,
    pub(crate) is_from_binary: bool,
    pub(crate) params: Vec<(String, String)>,
    pub(crate) description: String,
    pub(crate) plan: Plan,
    pub(crate) setbacks: Vec<String>,
}

impl Choice {
    /// How close the tuned device is to this one.
    pub fn matched(&self) -> Match {
        self.matched
    }

    /// Whether the embedded binary was loaded, and the source did not have to be compiled.
    pub fn is_from_binary(&self) -> bool {
        self.is_from_binary
    }

    /// A tuning parameter's value.
    pub fn param(&self, name: &str) -> Option<&str> {
        let (_, value) = self.params.iter().find(|(param, _)| param == name)?;
        Some(value)
    }

    /// The launch's size in work-items (threads), also on CUDA. A pipeline gives its first.
    pub fn global(&self) -> &[usize] {
        &self.plan.launches[0].global
    }

    /// The work-group (block) size. It is empty if the driver chooses.
    pub fn local(&self) -> &[usize] {
        &self.plan.launches[0].local
    }

    /// The least size of a buffer argument, which can depend on the variant.
    pub fn buffer_bytes(&self, argument: &str) -> Option<usize> {
        self.plan.settings.iter().find_map(|setting| match setting {
            Setting::Buffer { name, bytes } if name == argument => Some(*bytes),
            _ => None,
        })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let why = match self.matched {
            Match::DeviceAndDriver => "this device and driver",
            Match::Device => "the same device",
            Match::Architecture => "the same architecture",
            Match::VendorAndKind => "the same vendor and kind",
            Match::BestAcrossDevices => "the best across devices",
        };
        let origin = if self.is_from_binary { "its binary" } else { "source" };
        write!(f, "{}: {} ({why}), from {origin}", self.kernel, self.description)?;
        self.setbacks.iter().try_for_each(|setback| write!(f, "\n  passed over {setback}"))
    }
}
