//! CUDA's devices.

use super::describe_error;
use crate::{DeviceInfo, Listing, info::hex};
use cudarc::driver::result::{self, DriverError, device};
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult};
use ktune_model::{Api, DeviceKind};

pub fn list() -> Listing {
    let mut listing = Listing::default();
    // SAFETY: loading NVIDIA's driver has no preconditions. cudarc panics if it is absent.
    if !unsafe { sys::is_culib_present() } {
        return listing;
    }
    let count = result::init().and_then(|()| device::get_count());
    let count = count.unwrap_or_else(|error| {
        use CUresult::{CUDA_ERROR_NO_DEVICE, CUDA_ERROR_STUB_LIBRARY};
        if !matches!(error.0, CUDA_ERROR_NO_DEVICE | CUDA_ERROR_STUB_LIBRARY) {
            let problem = format!("CUDA does not start: {}", describe_error(&error));
            listing.problems.push(problem);
        }
        0
    });
    for index in 0..count {
        match describe(index) {
            Ok(info) => listing.devices.push(info),
            Err(error) => {
                let problem = format!("CUDA device {index} fails: {}", describe_error(&error));
                listing.problems.push(problem);
            }
        }
    }
    if count > 0 {
        let missing = ktune_nvrtc::version().err();
        listing.problems.extend(missing.map(|why| why.to_string()));
    }
    listing
}

fn describe(index: i32) -> Result<DeviceInfo, DriverError> {
    let handle = device::get(index)?;
    // SAFETY: the handle came from the driver.
    let get = |attribute| unsafe { device::get_attribute(handle, attribute).map(|n| n as u64) };
    // SAFETY: likewise.
    let memory = unsafe { device::total_mem(handle)? } as u64;
    let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let types = ["char", "short", "int", "long", "half", "float", "double"];
    Ok(DeviceInfo {
        identity: ktune_model::Device {
            api: Api::Cuda,
            vendor: "nvidia".into(),
            name: device::get_name(handle)?,
            architecture: format!("sm_{major}{minor}"),
            kind: DeviceKind::Gpu,
            platform: "CUDA".into(),
            driver: driver()?,
        },
        index: index as usize,
        hardware: hex(device::get_uuid(handle)?.bytes.map(|byte| byte as u8)),
        vendor_name: "NVIDIA Corporation".into(),
        version: format!("compute capability {major}.{minor}"),
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        max_work_group_size: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_work_item_sizes: [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        max_groups: [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        local_mem_size: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?),
        global_mem_size: memory,
        max_alloc_size: memory,
        cache_size: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        warp_size: get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?,
        vector_width: types.into_iter().map(|name| (name.into(), 1)).collect(),
        extensions: Vec::new(),
        max_sub_devices: 1,
        part: None,
        watchdog: Some(get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0),
    })
}

/// The API's version, then the kernel module's and the compiler's, since each changes the results.
fn driver() -> Result<String, DriverError> {
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version).result()? };
    let mut text = format!("{}.{}", version / 1000, version % 1000 / 10);
    let module = std::fs::read_to_string("/proc/driver/nvidia/version").unwrap_or_default();
    let is_version = |word: &&str| word.contains('.') && word.starts_with(char::is_numeric);
    if let Some(module) = module.split_whitespace().find(is_version) {
        text += &format!(", kernel module {module}");
    }
    if let Ok((major, minor)) = ktune_nvrtc::version() {
        text += &format!(", NVRTC {major}.{minor}");
    }
    Ok(text)
}
