//! NVIDIA's GPUs through CUDA's driver, with kernels compiled by NVRTC. Most calls have a namesake there.

/// Calls a function of the driver.
macro_rules! cu {
    ($name:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: handles come from the driver and are alive, and it checks the program's addresses itself.
        crate::backend::cuda::check(unsafe { cudarc::driver::sys::$name($($argument),*) })
    };
}

mod context;
mod function;
mod queue;

use std::sync::Arc;

use cudarc::driver::sys::{CUdevice, CUdevice_attribute, CUresult};

use super::{Backend, Context, Description};
use crate::error::{Attribute, Error, Result};

struct Cuda {
    handle: CUdevice,
    description: Description,
}

/// The driver's codes are the runtime's.
fn check(status: CUresult) -> Result {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::from_code(status as i32).unwrap_or(Error::Unknown)),
    }
}

pub fn list() -> Vec<Box<dyn Backend>> {
    let backend = |info: ktune_device::DeviceInfo| {
        let (mut handle, mut uuid) = (0, cudarc::driver::sys::CUuuid { bytes: [0; 16] });
        cu!(cuDeviceGet(&mut handle, info.index as i32)).ok()?;
        cu!(cuDeviceGetUuid(&mut uuid, handle)).ok()?;
        let description = Description {
            id: format!("cuda:{}", info.index),
            flaw: flaw(&info.identity.architecture),
            identity: info.identity,
            vendor: info.vendor_name,
            uuid: uuid.bytes.map(|byte| byte as u8),
            memory_bytes: info.global_mem_size as usize,
        };
        Some(Box::new(Cuda { handle, description }) as _)
    };
    ktune_device::cuda::list().devices.into_iter().filter_map(backend).collect()
}

fn flaw(architecture: &str) -> Option<String> {
    let mut driver = 0;
    cu!(cuDriverGetVersion(&mut driver)).ok()?;
    match ktune_nvrtc::version() {
        Err(error) => Some(error.to_string()),
        Ok((major, _)) if major > driver / 1000 => Some(format!("NVRTC {major} is newer than the driver")),
        // The printed code is C++17 with `__builtin_bit_cast`.
        Ok((major, _)) if major < 12 => Some(format!("NVRTC {major} is older than 12")),
        Ok((major, _)) if !ktune_nvrtc::knows(architecture) => {
            Some(format!("NVRTC {major} does not know {architecture}"))
        }
        Ok(_) => None,
    }
}

impl Backend for Cuda {
    fn description(&self) -> &Description {
        &self.description
    }

    fn attribute(&self, attribute: Attribute) -> Option<i32> {
        let mut value = 0;
        // SAFETY: the driver numbers its attributes as the runtime does, and has each one of the table.
        let attribute = unsafe { std::mem::transmute::<u32, CUdevice_attribute>(attribute as u32) };
        cu!(cuDeviceGetAttribute(&mut value, attribute, self.handle)).ok().map(|()| value)
    }

    fn open(&self, flags: u32) -> Result<Arc<dyn Context>> {
        Ok(Arc::new(context::CudaContext::open(self.handle, self.description.identity.clone(), flags)?))
    }

    fn can_access_peer(&self, peer: &dyn Backend) -> bool {
        let (mut can, mut other) = (0, 0);
        let index = peer.description().id.strip_prefix("cuda:").and_then(|index| index.parse().ok());
        index.is_some_and(|index| cu!(cuDeviceGet(&mut other, index)).is_ok())
            && cu!(cuDeviceCanAccessPeer(&mut can, self.handle, other)).is_ok()
            && can != 0
    }
}
