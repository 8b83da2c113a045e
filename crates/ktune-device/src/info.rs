//! What a device is and what it can do.

use ktune_model::{Device, DeviceKind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Templates and constraints see these fields, and the identity's, as `device.*`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceInfo {
    pub identity: Device,
    /// Its place among the devices that its API shows to one process.
    pub index: usize,
    /// Equal for devices that share hardware: a GPU under both APIs, or the CPU under two drivers.
    /// Empty if the driver does not tell.
    pub hardware: String,
    /// As the driver spells it.
    pub vendor_name: String,
    pub version: String,
    pub compute_units: u64,
    pub max_work_group_size: u64,
    pub max_work_item_sizes: [u64; 3],
    /// The most work-groups along each dimension.
    pub max_groups: [u64; 3],
    pub local_mem_size: u64,
    pub global_mem_size: u64,
    pub max_alloc_size: u64,
    pub cache_size: u64,
    /// Lanes in a warp or wavefront; 1 if the driver does not tell.
    pub warp_size: u64,
    /// Preferred, by element type.
    pub vector_width: BTreeMap<String, u64>,
    pub extensions: Vec<String>,
    /// Whether the driver ends kernels that run for long; `None` if it does not tell.
    pub watchdog: Option<bool>,
    /// Into how many sub-devices it can be divided evenly; 1 if it cannot.
    pub max_sub_devices: u64,
    /// Set for a sub-device, whose `index` is that of the whole.
    pub part: Option<Part>,
}

/// One of `count` equal sub-devices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub index: usize,
    pub count: usize,
    name_of_whole: String,
}

impl DeviceInfo {
    pub fn is_cpu(&self) -> bool {
        self.identity.kind == DeviceKind::Cpu
    }

    /// `None` if it cannot be divided so. ktune-runtime gives sub-devices the same names.
    pub fn parts(&self, count: usize) -> Option<Vec<DeviceInfo>> {
        let compute_units = self.compute_units.checked_div(count as u64)?;
        let part = |index| {
            let name = format!("{} ({compute_units}-unit part)", self.identity.name);
            let part = Some(Part { index, count, name_of_whole: self.identity.name.clone() });
            DeviceInfo {
                identity: Device { name, ..self.identity.clone() },
                compute_units,
                max_sub_devices: 1,
                part,
                ..self.clone()
            }
        };
        (compute_units > 0 && (2..=self.max_sub_devices).contains(&(count as u64)))
            .then(|| (0..count).map(part).collect())
    }

    pub fn name_of_whole(&self) -> &str {
        self.part.as_ref().map_or(&self.identity.name, |part| &part.name_of_whole)
    }

    /// When in doubt, yes: the price is only that they are searched in turn.
    pub fn shares_hardware_with(&self, other: &DeviceInfo) -> bool {
        if self.is_cpu() || other.is_cpu() {
            return self.is_cpu() == other.is_cpu();
        }
        if self.hardware.is_empty() || other.hardware.is_empty() {
            return self.identity.vendor == other.identity.vendor;
        }
        self.hardware == other.hardware
    }
}

/// One word for the many ways in which drivers spell a vendor.
pub(crate) fn vendor_word(vendor: &str) -> String {
    let vendor = vendor.trim().to_lowercase().replace("advanced micro", "amd");
    let known = ["nvidia", "amd", "intel", "apple", "qualcomm", "arm"];
    let word = known.into_iter().find(|word| vendor.contains(word));
    word.map_or(vendor, str::to_owned)
}

pub(crate) fn hex(bytes: impl IntoIterator<Item = u8>) -> String {
    bytes.into_iter().map(|b| format!("{b:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::vendor_word;

    #[test]
    fn vendors_have_one_spelling() {
        assert_eq!(vendor_word("GenuineIntel"), "intel");
        assert_eq!(vendor_word("Intel(R) Corporation"), "intel");
        assert_eq!(vendor_word("Advanced Micro Devices, Inc."), "amd");
        assert_eq!(vendor_word("AuthenticAMD"), "amd");
        assert_eq!(vendor_word(" Mesa "), "mesa");
    }
}
