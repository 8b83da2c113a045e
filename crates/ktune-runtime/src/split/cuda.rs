//! A CUDA device's part in a split launch.

use super::device::{Device, Handle};
use super::{Engine, Shape, ids::FIRST_BLOCK};
use crate::Choice;
use crate::cuda::CudaKernel;
use crate::plan::Arg;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DriverError, result, sys};
use std::{ops::Range, sync::Arc};

pub fn devices() -> Vec<Device> {
    // SAFETY: this only looks for the driver's library, without which cudarc panics.
    let is_present =
        unsafe { libloading::Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) }
            .is_ok();
    let count = if is_present { CudaContext::device_count().unwrap_or(0) } else { 0 };
    let describe = |ordinal: i32| -> Result<Device, DriverError> {
        let device = result::device::get(ordinal)?;
        let hardware = result::device::get_uuid(device)?.bytes.map(|byte| byte as u8).into();
        let name = format!("{} (CUDA)", result::device::get_name(device)?.trim());
        Ok(Device { name, hardware, handle: Handle::Cuda(ordinal as usize) })
    };
    (0..count).flat_map(describe).collect()
}

enum Held {
    Buffer(CudaSlice<u8>),
    Value(Vec<u8>),
}

struct Cuda {
    kernel: CudaKernel,
    arguments: Vec<Held>,
    axis: usize,
    first_block: sys::CUdeviceptr,
    stream: Arc<CudaStream>,
}

pub fn load(
    ordinal: usize,
    bundle: &[u8],
    size: &[usize],
) -> Result<(Box<dyn Engine>, Shape, Choice), String> {
    let context = CudaContext::new(ordinal).map_err(failed)?;
    let stream = context.new_stream().map_err(failed)?;
    let (kernel, mut shape) =
        CudaKernel::load_split(bundle, &context, size).map_err(|error| error.to_string())?;
    let units = context.attribute(sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    shape.compute_units = units.map_err(failed)? as usize;
    let hold = |argument| match shape.buffer_bytes(argument) {
        Some(bytes) => stream.alloc_zeros(bytes.max(1)).map(Held::Buffer),
        None => Ok(Held::Value(Vec::new())),
    };
    let arguments = (0..shape.settings.len()).map(hold).collect::<Result<_, _>>().map_err(failed)?;
    let (choice, first_block) = (kernel.choice.clone(), kernel.variable(FIRST_BLOCK).map_err(failed)?);
    Ok((Box::new(Cuda { kernel, arguments, axis: shape.axis, first_block, stream }), shape, choice))
}

impl Engine for Cuda {
    fn write(&mut self, argument: usize, offset: usize, bytes: &[u8]) -> Result<(), String> {
        match &mut self.arguments[argument] {
            Held::Value(value) => *value = bytes.into(),
            Held::Buffer(buffer) => {
                self.stream
                    .memcpy_htod(bytes, &mut buffer.slice_mut(offset..offset + bytes.len()))
                    .map_err(failed)?;
                // `bytes` may be page-locked, and is then read later.
                self.stream.synchronize().map_err(failed)?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, groups: Range<usize>) -> Result<(), String> {
        let address =
            |held: &Held| if let Held::Buffer(buffer) = held { buffer.device_ptr(&self.stream).0 } else { 0 };
        let addresses: Vec<_> = self.arguments.iter().map(address).collect();
        let arguments = self.arguments.iter().zip(&addresses).map(|(held, address)| match held {
            Held::Buffer(_) => Arg::new(address, 0.0),
            Held::Value(value) => Arg::new(&value[..], 0.0),
        });
        let (arguments, first): (Vec<_>, _) = (arguments.collect(), [groups.start as u32]);
        self.stream.context().bind_to_thread().map_err(failed)?;
        // SAFETY: the variable is an `unsigned`, and the driver copies from pageable memory at once.
        unsafe { result::memcpy_htod_async(self.first_block, &first, self.stream.cu_stream()) }
            .map_err(failed)?;
        // SAFETY: the caller of `SplitKernel::run` vouches for the kernel and its arguments.
        let launched =
            unsafe { self.kernel.launch_groups(&self.stream, &arguments, self.axis, groups.len()) };
        launched.map_err(|error| error.to_string())?;
        self.stream.synchronize().map_err(failed)
    }

    fn read(&mut self, argument: usize, offset: usize, into: &mut [u8]) -> Result<(), String> {
        let Held::Buffer(buffer) = &self.arguments[argument] else {
            return Err("a scalar cannot be read".into());
        };
        self.stream.memcpy_dtoh(&buffer.slice(offset..offset + into.len()), into).map_err(failed)?;
        self.stream.synchronize().map_err(failed)
    }
}

fn failed(error: DriverError) -> String {
    format!("CUDA failed with {error}")
}
