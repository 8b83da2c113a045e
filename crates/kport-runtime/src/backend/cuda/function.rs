//! Compiles and loads kernels. Each source file becomes one binary, as under nvcc.

use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{CUfunction, CUfunction_attribute::*, CUlimit, CUmodule};
use kport_module::{CudaFile, Passed};
use parking_lot::Mutex;

use super::context::{Primary, Shared};
use crate::backend::{Function, Limits, Place, Resources, STACK_LIMIT, Variant};
use crate::cache;
use crate::error::{Error, Result};
use crate::module::{Kernel, Module};

/// In a larger program, a file is compiled when one of its kernels is first needed.
const MAX_KERNELS_BUILT_AHEAD: usize = 256;
/// Other devices allow a call for every 8 bytes of `cudaLimitStackSize`. A real frame is about this many times larger.
const STACK_GROWTH: usize = 8;

type Compiled = std::result::Result<(CudaFile, Arc<Binary>), String>;

pub struct Binaries {
    primary: Arc<Primary>,
    identity: ktune_model::Device,
    /// By the address of each module.
    files: Mutex<HashMap<usize, Arc<OnceLock<Compiled>>>>,
}

struct Binary {
    handle: Shared<CUmodule>,
    primary: Arc<Primary>,
}

pub struct CudaFunction {
    pub handle: Shared<CUfunction>,
    passed: Vec<Passed>,
    binary: Arc<Binary>,
}

impl Drop for Binary {
    fn drop(&mut self) {
        _ = self.primary.enter().and_then(|()| cu!(cuModuleUnload(self.handle.0)));
    }
}

impl Binary {
    fn function(self: &Arc<Self>, entry: &str, passed: &[Passed]) -> Result<Arc<dyn Function>> {
        let (mut handle, entry) = (null_mut(), CString::new(entry).unwrap_or_default());
        self.primary.enter()?;
        cu!(cuModuleGetFunction(&mut handle, self.handle.0, entry.as_ptr()))?;
        Ok(Arc::new(CudaFunction { handle: Shared(handle), passed: passed.into(), binary: self.clone() }))
    }
}

impl Binaries {
    pub fn new(primary: Arc<Primary>, identity: ktune_model::Device) -> Self {
        Binaries { primary, identity, files: Mutex::default() }
    }

    pub fn clear(&self) {
        self.files.lock().clear();
    }

    /// The files are compiled side by side.
    pub fn prepare(&self, kernels: &[&'static Kernel]) {
        if kernels.len() > MAX_KERNELS_BUILT_AHEAD {
            return;
        }
        let mut modules = Vec::from_iter(kernels.iter().map(|kernel| kernel.module));
        modules.sort_by_key(|module| std::ptr::from_ref(*module));
        modules.dedup_by_key(|module| std::ptr::from_ref(*module));
        let helpers =
            std::thread::available_parallelism().map_or(1, usize::from).min(modules.len()).saturating_sub(1);
        let pending = Mutex::new(modules);
        let work = || std::iter::from_fn(|| pending.lock().pop()).for_each(|module| drop(self.file(module)));
        std::thread::scope(|scope| {
            // NVRTC recurses deeply.
            (0..helpers).for_each(|_| {
                drop(std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work))
            });
            work();
        });
        // The driver loads a kernel's code when it is first named.
        for kernel in kernels {
            if let Some(Ok((file, binary))) = self.file(kernel.module).get() {
                _ = binary.function(&file.entries[kernel.index], &[]);
            }
        }
    }

    fn file(&self, module: &'static Module) -> Arc<OnceLock<Compiled>> {
        let file = self.files.lock().entry(std::ptr::from_ref(module) as usize).or_default().clone();
        file.get_or_init(|| {
            let printed = module.code.cuda()?;
            let binary = self.compile(&printed.source, &module.code.options.for_nvrtc())?;
            Ok((printed, binary))
        });
        file
    }

    fn with_file<T>(
        &self,
        module: &'static Module,
        work: impl FnOnce(&CudaFile, &Arc<Binary>) -> Result<T>,
    ) -> Result<T> {
        match self.file(module).wait() {
            Ok((file, binary)) => work(file, binary),
            Err(log) => Err(Error::NoKernelImageForDevice.because(format!(
                "a file's kernels do not build on {}; `kport cc --keep` saves their source, and KPORT_DEVICE=opencl \
                 takes the other API\n{log}",
                self.identity.name
            ))),
        }
    }

    fn compile(&self, source: &str, options: &[String]) -> std::result::Result<Arc<Binary>, String> {
        let entry = cache::Entry::of(&self.identity, options.iter().map(String::as_str).chain([source]));
        let load = |cubin: &[u8]| {
            let mut handle = null_mut();
            self.primary.enter().and_then(|()| cu!(cuModuleLoadData(&mut handle, cubin.as_ptr().cast())))?;
            Ok(Arc::new(Binary { handle: Shared(handle), primary: self.primary.clone() }))
        };
        if let Some(Ok(binary)) = entry.load().map(|cubin| load(&cubin)) {
            return Ok(binary);
        }
        let compiled = ktune_nvrtc::compile(source, options, &[], &self.identity.architecture);
        let cubin = compiled.map_err(|error| error.to_string())?.cubin;
        entry.store(&cubin);
        load(&cubin).map_err(|error: Error| format!("the driver does not load them: {error:?}"))
    }

    pub fn function(&self, kernel: &'static Kernel, limits: &Limits) -> Result<Arc<dyn Function>> {
        if kernel.code.recurses {
            self.primary.enter()?;
            // If the GPU has no room for that, the stack stays as the program set it.
            _ = cu!(cuCtxSetLimit(
                CUlimit::CU_LIMIT_STACK_SIZE,
                limits[STACK_LIMIT].max(1024 * STACK_GROWTH)
            ));
        }
        self.with_file(kernel.module, |file, binary| binary.function(&file.entries[kernel.index], &[]))
    }

    pub fn variant(&self, variant: &Variant) -> Result<Arc<dyn Function>> {
        let binary =
            self.compile(variant.source, variant.options).map_err(|_| Error::NoKernelImageForDevice)?;
        binary.function(&variant.signature.entry, &variant.signature.passed)
    }

    /// `None` for a variable that no kernel uses.
    pub fn place(&self, module: &'static Module, variable: Passed) -> Result<Option<Place>> {
        self.with_file(module, |file, binary| {
            let Some(found) = file.variables.iter().find(|known| known.stands_for == variable) else {
                return Ok(None);
            };
            let (mut address, name) = (0, CString::new(found.name.as_str()).unwrap_or_default());
            self.primary.enter()?;
            match cu!(cuModuleGetGlobal_v2(&mut address, null_mut(), binary.handle.0, name.as_ptr())) {
                Err(Error::SymbolNotFound) => Ok(None),
                outcome => {
                    outcome.map(|()| Some(Place { address: address as usize, is_address: found.is_address }))
                }
            }
        })
    }
}

impl Function for CudaFunction {
    fn passed(&self) -> &[Passed] {
        &self.passed
    }

    fn resources(&self) -> Result<Resources> {
        self.binary.primary.enter()?;
        let get = |attribute| {
            let mut value = 0;
            cu!(cuFuncGetAttribute(&mut value, attribute, self.handle.0)).map(|()| value as usize)
        };
        Ok(Resources {
            max_threads: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            shared_bytes: get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
            registers: get(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            local_bytes: get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
        })
    }

    fn set_attribute(&self, attribute: u32, value: i32) -> Result {
        let known = [
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        ];
        let attribute =
            known.into_iter().find(|known| *known as u32 == attribute).ok_or(Error::InvalidValue)?;
        self.binary.primary.enter().and_then(|()| cu!(cuFuncSetAttribute(self.handle.0, attribute, value)))
    }

    fn resident_blocks(&self, threads: usize, shared_bytes: usize) -> Option<usize> {
        let mut blocks = 0;
        self.binary.primary.enter().ok()?;
        cu!(cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &mut blocks,
            self.handle.0,
            threads as i32,
            shared_bytes
        ))
        .ok()?;
        Some(blocks as usize)
    }
}
