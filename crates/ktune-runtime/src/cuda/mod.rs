//! Loading and launching through cudarc.

mod nvrtc;

use crate::{
    Choice, Error,
    format::{Api, Identity, Variant},
    plan::{Arg, Plan},
    select::{self, Code},
};
use cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DriverError, SyncOnDrop, result,
    sys::{self, CUdevice_attribute::*, CUfunction_attribute::*},
};
use std::{
    ffi::{CString, c_void},
    sync::Arc,
};

#[derive(Debug)]
pub struct CudaKernel {
    function: Function,
    grid: (u32, u32, u32),
    block: (u32, u32, u32),
    pub choice: Choice,
}

#[derive(Debug)]
struct Function {
    context: Arc<CudaContext>,
    module: sys::CUmodule,
    handle: sys::CUfunction,
}

// SAFETY: the driver API is thread-safe, and each use first binds the context to its thread.
unsafe impl Send for Function {}
// SAFETY: as above; a launch keeps no state in the function.
unsafe impl Sync for Function {}

impl CudaKernel {
    pub fn load(bundle: &[u8], context: &Arc<CudaContext>, size: &[usize]) -> Result<Self, Error> {
        let identity = identify(context).map_err(failed("asking what the device is"))?;
        let (function, choice) = select::load(bundle, &identity, size, |variant, plan, code| {
            let image = match code {
                Code::Binary(binary) => binary.to_vec(),
                Code::Source(source) => nvrtc::compile(source, variant, &identity.architecture)?,
            };
            let function = Function::load(context, image, variant)?;
            let misfit = function.misfit(plan).map_err(|error| error.to_string())?;
            misfit.map_or(Ok(function), Err)
        })?;
        // `misfit` has checked that these fit.
        let narrow = |[x, y, z]: [usize; 3]| (x as u32, y as u32, z as u32);
        let (grid, block) = grid_and_block(&choice.plan);
        Ok(CudaKernel { function, grid: narrow(grid), block: narrow(block), choice })
    }

    /// # Safety
    /// The arguments must have the kernel's types, and the kernel must stay inside its buffers.
    pub unsafe fn launch<const N: usize>(
        &self,
        stream: &CudaStream,
        arguments: &[Arg; N],
    ) -> Result<(), Error> {
        let Choice { kernel, plan, .. } = &self.choice;
        plan.check(kernel, arguments)?;
        if stream.context().cu_ctx() != self.function.context.cu_ctx() {
            return Err(Error::Argument(format!("{kernel}: the stream is of another context")));
        }
        let mut pointers: [*mut c_void; N] = arguments.each_ref().map(|a| a.pointer.cast_mut());
        let (function, shared) = (self.function.handle, plan.shared_bytes as u32);
        stream.context().bind_to_thread().map_err(failed("binding the context"))?;
        // SAFETY: the driver only reads the arguments; the caller vouches for their types.
        unsafe {
            result::launch_kernel(function, self.grid, self.block, shared, stream.cu_stream(), &mut pointers)
        }
        .map_err(failed("the launch"))
    }
}

/// A buffer's address and length in bytes, and cudarc's record of its use, to drop after the launch.
pub fn cuda_buffer<'a, T>(
    buffer: &'a impl DevicePtr<T>,
    stream: &'a CudaStream,
) -> (sys::CUdeviceptr, usize, SyncOnDrop<'a>) {
    let (address, record) = buffer.device_ptr(stream);
    (address, buffer.num_bytes(), record)
}

pub fn cuda_buffer_mut<'a, T>(
    buffer: &'a mut impl DevicePtrMut<T>,
    stream: &'a CudaStream,
) -> (sys::CUdeviceptr, usize, SyncOnDrop<'a>) {
    let bytes = buffer.num_bytes();
    let (address, record) = buffer.device_ptr_mut(stream);
    (address, bytes, record)
}

impl Function {
    fn load(context: &Arc<CudaContext>, mut image: Vec<u8>, variant: &Variant) -> Result<Self, String> {
        let refused = |error: DriverError| format!("the driver refused it with {error}");
        let entry = CString::new(variant.entry.as_str()).map_err(|error| error.to_string())?;
        // The driver takes no length, and reads what is not a cubin as a C string.
        image.push(0);
        context.bind_to_thread().map_err(refused)?;
        // SAFETY: the image is whole, by its checksum or fresh from the compiler.
        let module = unsafe { result::module::load_data(image.as_ptr().cast()) }.map_err(refused)?;
        let mut function = Function { context: context.clone(), module, handle: std::ptr::null_mut() };
        // SAFETY: the module is loaded.
        function.handle = unsafe { result::module::get_function(module, entry) }.map_err(refused)?;
        Ok(function)
    }

    /// Grants the dynamic shared memory, or says which limit the launch exceeds.
    fn misfit(&self, plan: &Plan) -> Result<Option<String>, DriverError> {
        let (grid, block) = grid_and_block(plan);
        let limits = [
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        ];
        for (length, limit) in grid.into_iter().chain(block).zip(limits) {
            if length > self.context.attribute(limit)? as usize {
                return Ok(Some(format!("its grid {grid:?} or block {block:?} is too large for the device")));
            }
        }
        // SAFETY: the function lives as long as its module.
        let most = unsafe {
            result::function::get_function_attribute(self.handle, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        }?;
        if block.iter().product::<usize>() > most as usize {
            return Ok(Some(format!("its block {block:?} is too large for the device")));
        }
        let shared = plan.shared_bytes.try_into().unwrap_or(i32::MAX);
        let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: as above.
        let granted = unsafe { result::function::set_function_attribute(self.handle, attribute, shared) };
        Ok(granted
            .is_err()
            .then(|| format!("it needs {shared} bytes of shared memory, more than the device has")))
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // Launches may still be running. A failure leaks the module, which is the safe side.
        if self.context.synchronize().is_ok() {
            // SAFETY: nothing uses the module any more.
            let _ = unsafe { result::module::unload(self.module) };
        }
    }
}

fn grid_and_block(plan: &Plan) -> ([usize; 3], [usize; 3]) {
    let padded = |lengths: &[usize]| [0, 1, 2].map(|axis| lengths.get(axis).copied().unwrap_or(1));
    let (global, block) = (padded(&plan.global), padded(&plan.local));
    ([0, 1, 2].map(|axis| global[axis] / block[axis]), block)
}

fn failed(action: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| Error::Driver(format!("CUDA: {action} failed with {error}"))
}

/// Must agree with the identity that the tuner stores.
fn identify(context: &CudaContext) -> Result<Identity, DriverError> {
    let (major, minor) = context.compute_capability()?;
    let mut version = 0;
    // SAFETY: it writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    Ok(Identity {
        api: Api::Cuda,
        vendor: "nvidia".into(),
        name: context.name()?.trim().into(),
        architecture: format!("sm_{major}{minor}"),
        kind: "gpu".into(),
        platform: "CUDA".into(),
        driver: format!("{}.{}", version / 1000, version % 1000 / 10),
    })
}
