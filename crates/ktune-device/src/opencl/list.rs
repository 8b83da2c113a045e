//! OpenCL's devices.

use crate::info::{hex, vendor_word};
use crate::{DeviceInfo, Listing};
use ktune_model::{Api, DeviceKind};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, ClError};
use opencl3::platform::get_platforms;
use std::sync::Mutex;

/// What cl3 answers when there is no libOpenCL.
const NO_LOADER: i32 = -2000;

/// From cl.h.
pub const CL_DEVICE_PARTITION_EQUALLY: isize = 0x1086;

pub fn list() -> Listing {
    let mut problems = Vec::new();
    let devices = all(&mut problems).into_iter().map(|(_, info)| info);
    Listing { devices: devices.collect(), problems }
}

/// Those that can run kernels.
pub fn all(problems: &mut Vec<String>) -> Vec<(Device, DeviceInfo)> {
    let (usable, flawed): (Vec<_>, Vec<_>) =
        every_device(problems).into_iter().partition(|(.., flaw)| flaw.is_none());
    problems.extend(
        flawed.iter().filter_map(|(_, info, flaw)| Some(format!("{} {}", info.identity.name, (*flaw)?))),
    );
    let numbered = |(index, (device, info, _))| (device, DeviceInfo { index, ..info });
    usable.into_iter().enumerate().map(numbered).collect()
}

/// Each with why it can run no kernel, if it cannot. A platform or device that fails is noted, and does not hide the
/// others.
pub fn every_device(problems: &mut Vec<String>) -> Vec<(Device, DeviceInfo, Option<&'static str>)> {
    // PoCL 3.1 crashes when two threads are the first to list its devices.
    static LISTING: Mutex<()> = Mutex::new(());
    let _turn = LISTING.lock();
    let platforms = get_platforms().unwrap_or_else(|error| {
        match error.0 {
            CL_PLATFORM_NOT_FOUND_KHR => {}
            NO_LOADER => problems.push("the OpenCL loader (libOpenCL) is not installed".into()),
            _ => problems.push(format!("OpenCL cannot list its platforms: {error}")),
        }
        Vec::new()
    });
    let mut devices = Vec::new();
    for platform in platforms {
        let name = platform.name().unwrap_or_default().trim().to_owned();
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL);
        let ids = ids.unwrap_or_else(|error| {
            if error.0 != CL_DEVICE_NOT_FOUND {
                problems.push(format!("{name} cannot list its devices: {error}"));
            }
            Vec::new()
        });
        for device in ids.into_iter().map(Device::new) {
            match describe(&device, &name, devices.len()) {
                Ok(info) => devices.push((device, info, flaw(&device))),
                Err(error) => problems.push(format!("a device of {name} fails: {error}")),
            }
        }
    }
    devices
}

/// Why no variant could run on a device that the driver lists all the same.
fn flaw(device: &Device) -> Option<&'static str> {
    let needs = [
        (device.available(), "is not available"),
        (device.compiler_available(), "has no compiler"),
        (device.endian_little(), "is big-endian"),
    ];
    needs.into_iter().find(|(holds, _)| matches!(holds, Ok(false))).map(|(_, flaw)| flaw)
}

fn describe(device: &Device, platform: &str, index: usize) -> Result<DeviceInfo, ClError> {
    let extensions = device.extensions()?;
    let extensions: Vec<_> = extensions.split_whitespace().map(String::from).collect();
    let has = |name: &str| extensions.iter().any(|extension| extension == name);
    let nvidia = has("cl_nv_device_attribute_query");
    let identity = identity(device, platform, nvidia)?;
    let sizes = device.max_work_item_sizes()?;
    let uuid = has("cl_khr_device_uuid").then(|| device.uuid_khr().ok());
    let warp_size = match (nvidia, has("cl_amd_device_attribute_query")) {
        (true, _) => device.wrap_size_nv().ok(),
        (_, true) => device.wavefront_width_amd().ok(),
        _ => None,
    };
    let watchdog = match identity.kind {
        DeviceKind::Cpu => Some(false),
        _ if nvidia => Some(device.compute_kernel_exec_timeout_nv()? != 0),
        _ => None,
    };
    let can_divide =
        device.partition_properties().is_ok_and(|ways| ways.contains(&CL_DEVICE_PARTITION_EQUALLY));
    let max_sub_devices = device.partition_max_sub_devices().ok().filter(|_| can_divide);
    Ok(DeviceInfo {
        identity,
        index,
        hardware: uuid.flatten().filter(|uuid| *uuid != [0; 16]).map(hex).unwrap_or_default(),
        vendor_name: device.vendor()?.trim().into(),
        version: device.version()?.trim().into(),
        compute_units: device.max_compute_units()?.into(),
        max_work_group_size: device.max_work_group_size()? as u64,
        max_work_item_sizes: [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&n| n as u64)),
        max_groups: [u32::MAX.into(); 3],
        local_mem_size: device.local_mem_size()?,
        global_mem_size: device.global_mem_size()?,
        max_alloc_size: device.max_mem_alloc_size()?,
        cache_size: device.global_mem_cache_size().unwrap_or(0),
        warp_size: warp_size.unwrap_or(1).into(),
        vector_width: vector_widths(device).collect(),
        extensions,
        watchdog,
        max_sub_devices: max_sub_devices.unwrap_or(1).max(1).into(),
        part: None,
    })
}

fn identity(device: &Device, platform: &str, nvidia: bool) -> Result<ktune_model::Device, ClError> {
    let name = device.name()?.trim().to_owned();
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Accelerator,
    };
    let architecture = if kind == DeviceKind::Cpu {
        std::env::consts::ARCH.into()
    } else if nvidia {
        let major = device.compute_capability_major_nv()?;
        format!("sm_{major}{}", device.compute_capability_minor_nv()?)
    } else if name.starts_with("gfx") {
        name.split(':').next().unwrap_or_default().into()
    } else {
        String::new()
    };
    Ok(ktune_model::Device {
        api: Api::OpenCl,
        vendor: vendor_word(&device.vendor()?),
        name,
        architecture,
        kind,
        platform: platform.into(),
        driver: device.driver_version()?.trim().into(),
    })
}

fn vector_widths(device: &Device) -> impl Iterator<Item = (String, u64)> {
    let widths = [
        ("char", device.max_preferred_vector_width_char()),
        ("short", device.max_preferred_vector_width_short()),
        ("int", device.max_preferred_vector_width_int()),
        ("long", device.max_preferred_vector_width_long()),
        ("half", device.preferred_vector_width_half()),
        ("float", device.max_preferred_vector_width_float()),
        ("double", device.max_preferred_vector_width_double()),
    ];
    let entry = |(name, width): (&str, Result<u32, _>)| (name.into(), width.unwrap_or(0).into());
    widths.into_iter().map(entry)
}
