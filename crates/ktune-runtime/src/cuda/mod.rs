//! Loading and launching through cudarc.

use crate::{
    Choice, Error,
    format::{Api, Identity, Variant},
    plan::{self, Arg, Launch, Plan, Value},
    select::{self, Code},
    split::Shape,
};
use cudarc::driver::{
    CudaContext, CudaStream, DevicePtr, DevicePtrMut, DriverError, SyncOnDrop, result,
    sys::{self, CUdevice_attribute::*, CUfunction_attribute::*},
};
use std::{
    ffi::{CString, c_void},
    ptr,
    sync::Arc,
};

/// As many arguments as this need no allocation in a launch.
const USUAL_ARGUMENTS: usize = 32;

#[derive(Debug)]
pub struct CudaKernel {
    module: Module,
    pub choice: Choice,
}

#[derive(Debug)]
struct Module {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
    /// One for each launch.
    functions: Vec<sys::CUfunction>,
}

// SAFETY: the driver API is thread-safe, and each use first binds the context to its thread.
unsafe impl Send for Module {}
// SAFETY: as above; a launch keeps no state in the function.
unsafe impl Sync for Module {}

impl CudaKernel {
    pub fn load(bundle: &[u8], context: &Arc<CudaContext>, size: &[usize]) -> Result<Self, Error> {
        let identity = identify(context).map_err(failed("asking what the device is"))?;
        let (module, choice) = select::load(bundle, &identity, size, builder(context, &identity))?;
        Ok(CudaKernel { module, choice })
    }

    pub(crate) fn load_split(
        bundle: &[u8],
        context: &Arc<CudaContext>,
        size: &[usize],
    ) -> Result<(Self, Shape), Error> {
        let identity = identify(context).map_err(failed("asking what the device is"))?;
        let ((module, shape), choice) =
            select::load_split(bundle, &identity, size, builder(context, &identity))?;
        Ok((CudaKernel { module, choice }, shape))
    }

    /// # Safety
    /// The arguments must have the kernel's types, and the kernel must stay inside its buffers.
    pub unsafe fn launch(&self, stream: &CudaStream, arguments: &[Arg]) -> Result<(), Error> {
        let Choice { kernel, plan, .. } = &self.choice;
        plan::check(kernel, &plan.settings, arguments.iter().map(|argument| argument.measure))?;
        if stream.context().cu_ctx() != self.module.context.cu_ctx() {
            return Err(Error::Argument(format!("{kernel}: the stream is of another context")));
        }
        stream.context().bind_to_thread().map_err(failed("binding the context"))?;
        for (step, launch) in plan.launches.iter().enumerate() {
            // SAFETY: the caller vouches for it.
            unsafe { self.enqueue(step, stream, arguments, grid_and_block(launch)) }?;
        }
        Ok(())
    }

    /// # Safety
    /// As for `launch`. The arguments must have been checked, and the context bound.
    pub(crate) unsafe fn launch_groups(
        &self,
        stream: &CudaStream,
        arguments: &[Arg],
        axis: usize,
        count: usize,
    ) -> Result<(), Error> {
        let [mut grid, block] = grid_and_block(&self.choice.plan.launches[0]);
        grid[axis] = count;
        // SAFETY: the caller vouches for it.
        unsafe { self.enqueue(0, stream, arguments, [grid, block]) }
    }

    /// The address of a `__constant__` or `__device__` variable.
    pub(crate) fn variable(&self, name: &str) -> Result<sys::CUdeviceptr, DriverError> {
        let (name, mut address) = (CString::new(name).unwrap_or_default(), 0);
        self.module.context.bind_to_thread()?;
        // SAFETY: the module is loaded, and the driver writes one address.
        unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, ptr::null_mut(), self.module.handle, name.as_ptr())
        }
        .result()?;
        Ok(address)
    }

    unsafe fn enqueue(
        &self,
        step: usize,
        stream: &CudaStream,
        arguments: &[Arg],
        shape: [[usize; 3]; 2],
    ) -> Result<(), Error> {
        let (function, launch) = (self.module.functions[step], &self.choice.plan.launches[step]);
        let (mut usual, mut many) = ([ptr::null_mut(); USUAL_ARGUMENTS], Vec::new());
        let pointers: &mut [*mut c_void] = usual.get_mut(..launch.values.len()).unwrap_or_else(|| {
            many.resize(launch.values.len(), ptr::null_mut());
            &mut many
        });
        for (pointer, value) in pointers.iter_mut().zip(&launch.values) {
            *pointer = match value {
                Value::Passed(argument) => arguments[*argument].pointer.cast_mut(),
                Value::Bytes(bytes) => bytes.as_ptr().cast_mut().cast(),
                Value::Local(_) => return Err(Error::Bundle("a CUDA kernel has no local arguments".into())),
            };
        }
        // `misfit` has checked that these fit.
        let ([grid, block], shared) =
            (shape.map(|[x, y, z]| (x as u32, y as u32, z as u32)), launch.shared_bytes as u32);
        // SAFETY: the driver only reads the arguments; the caller vouches for their types.
        unsafe { result::launch_kernel(function, grid, block, shared, stream.cu_stream(), pointers) }
            .map_err(failed("the launch"))
    }
}

/// Makes a cubin where no embedded one suits.
fn compile(source: &str, variant: &Variant, architecture: &str) -> Result<Vec<u8>, String> {
    let mangled = variant.launches.iter().filter(|launch| launch.name != launch.entry);
    let kernels = Vec::from_iter(mangled.map(|launch| launch.name.clone()));
    let compiled = ktune_nvrtc::compile(source, &variant.options, &kernels, architecture);
    compiled.map(|compiled| compiled.cubin).map_err(|error| error.to_string())
}

fn builder(
    context: &Arc<CudaContext>,
    identity: &Identity,
) -> impl Fn(&Variant, &Plan, Code) -> Result<Module, String> {
    move |variant, plan, code| {
        let image = match code {
            Code::Binary(binary) => binary.to_vec(),
            Code::Source(source) => compile(source, variant, &identity.architecture)?,
        };
        let module = Module::load(context, image, variant)?;
        // Launches of one kernel share its grant of shared memory, so the largest comes last.
        let mut launches: Vec<_> = module.functions.iter().zip(&plan.launches).collect();
        launches.sort_by_key(|(_, launch)| launch.shared_bytes);
        for (&function, launch) in launches {
            module.misfit(function, launch).map_err(|error| error.to_string())?.map_or(Ok(()), Err)?;
        }
        Ok(module)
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

impl Module {
    fn load(context: &Arc<CudaContext>, mut image: Vec<u8>, variant: &Variant) -> Result<Self, String> {
        let refused = |error: DriverError| format!("the driver refused it with {error}");

        // The driver takes no length, and reads what is not a cubin as a C string.
        image.push(0);
        context.bind_to_thread().map_err(refused)?;
        // SAFETY: the image is whole, by its checksum or fresh from the compiler.
        let handle = unsafe { result::module::load_data(image.as_ptr().cast()) }.map_err(refused)?;
        let mut module = Module { context: context.clone(), handle, functions: Vec::new() };
        for launch in &variant.launches {
            let entry = CString::new(launch.entry.as_str()).map_err(|error| error.to_string())?;
            // SAFETY: the module is loaded.
            module.functions.push(unsafe { result::module::get_function(handle, entry) }.map_err(refused)?);
        }
        Ok(module)
    }

    /// Grants the dynamic shared memory, or says which limit the launch exceeds.
    fn misfit(&self, function: sys::CUfunction, launch: &Launch) -> Result<Option<String>, DriverError> {
        let [grid, block] = grid_and_block(launch);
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
            result::function::get_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        }?;
        if block.iter().product::<usize>() > most as usize {
            return Ok(Some(format!("its block {block:?} is too large for the device")));
        }
        let shared = launch.shared_bytes.try_into().unwrap_or(i32::MAX);
        let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: as above.
        let granted = unsafe { result::function::set_function_attribute(function, attribute, shared) };
        Ok(granted
            .is_err()
            .then(|| format!("it needs {shared} bytes of shared memory, more than the device has")))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // Launches may still be running. A failure leaks the module, which is the safe side.
        if self.context.synchronize().is_ok() {
            // SAFETY: nothing uses the module any more.
            let _ = unsafe { result::module::unload(self.handle) };
        }
    }
}

fn grid_and_block(launch: &Launch) -> [[usize; 3]; 2] {
    let padded = |lengths: &[usize]| [0, 1, 2].map(|axis| lengths.get(axis).copied().unwrap_or(1));
    let (global, block) = (padded(&launch.global), padded(&launch.local));
    [[0, 1, 2].map(|axis| global[axis] / block[axis]), block]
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
