//! An open GPU. It is the device's primary context, which NVIDIA's libraries use too.

use std::any::Any;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cudarc::driver::sys::*;
use kport_module::{Language, Passed};

use super::function::Binaries;
use super::queue::{CudaQueue, Recording};
use crate::backend::{
    Address, Context, Function, Limits, Memory, MemoryKind, Place, Progress, Queue, Variant, own,
};
use crate::error::{Error, Result, require};
use crate::module::{Kernel, Module};

/// A driver's handle, which any thread may use.
#[derive(Clone, Copy)]
pub struct Shared<T>(pub T);

// SAFETY: the driver is thread-safe.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: likewise.
unsafe impl<T> Sync for Shared<T> {}

pub struct Primary {
    handle: Shared<CUcontext>,
    pub device: CUdevice,
    /// A reset after a fault has destroyed all that was made in it.
    is_gone: AtomicBool,
}

pub struct CudaContext {
    primary: Arc<Primary>,
    /// For the runtime's own transfers, which wait for no stream.
    errands: CudaQueue,
    binaries: Binaries,
}

impl Primary {
    /// Each call needs this first, since the program's threads use several devices.
    pub fn enter(&self) -> Result {
        require(!self.is_gone.load(Relaxed), Error::ContextIsDestroyed)?;
        cu!(cuCtxSetCurrent(self.handle.0))
    }
}

/// Runs its function in the context when it is dropped.
struct Cleanup<F: Fn() -> Result>(Arc<Primary>, F);

impl<F: Fn() -> Result> Drop for Cleanup<F> {
    fn drop(&mut self) {
        _ = self.0.enter().and_then(|()| self.1());
    }
}

impl CudaContext {
    pub fn open(device: CUdevice, identity: ktune_model::Device, flags: u32) -> Result<Self> {
        const SCHEDULING: u32 = 7;
        let mut handle = null_mut();
        _ = cu!(cuDevicePrimaryCtxSetFlags_v2(device, flags & SCHEDULING));
        cu!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        let primary = Arc::new(Primary { handle: Shared(handle), device, is_gone: false.into() });
        let errands = CudaQueue::new(primary.clone(), 0)?;
        Ok(CudaContext { binaries: Binaries::new(primary.clone(), identity), errands, primary })
    }

    fn owned(&self, address: Address, free: fn(Address) -> Result) -> Memory {
        Memory::new(address, Cleanup(self.primary.clone(), move || free(address)))
    }

    fn errand(&self, work: impl FnOnce(CUstream) -> Result) -> Result {
        self.primary.enter()?;
        work(self.errands.handle()).and_then(|()| self.errands.finish())
    }
}

impl Context for CudaContext {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        self.primary.enter()?;
        let (mut device, mut host) = (0, null_mut());
        match kind {
            MemoryKind::Device => cu!(cuMemAlloc_v2(&mut device, bytes))?,
            MemoryKind::Managed => {
                cu!(cuMemAllocManaged(&mut device, bytes, CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32))?
            }
            MemoryKind::Pinned => {
                cu!(cuMemHostAlloc(&mut host, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP))?;
                return Ok(self.owned(host as Address, |address| cu!(cuMemFreeHost(address as _))));
            }
        }
        Ok(self.owned(device as Address, |address| cu!(cuMemFree_v2(address as _))))
    }

    fn allocate_argument(&self, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        let memory = self.allocate(kind, bytes)?;
        self.errand(|stream| cu!(cuMemsetD8Async(memory.address as _, 0, bytes, stream))).map(|()| memory)
    }

    fn register(&self, address: Address, bytes: usize, flags: u32) -> Result<Memory> {
        self.primary.enter()?;
        cu!(cuMemHostRegister_v2(address as _, bytes, flags | CU_MEMHOSTREGISTER_PORTABLE))?;
        Ok(self.owned(address, |address| cu!(cuMemHostUnregister(address as _))))
    }

    fn free_bytes(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        self.primary.enter()?;
        cu!(cuMemGetInfo_v2(&mut free, &mut total)).map(|()| free)
    }

    fn read(&self, from: Address, into: &mut [u8]) -> Result {
        self.errand(|stream| {
            cu!(cuMemcpyDtoHAsync_v2(into.as_mut_ptr().cast(), from as _, into.len(), stream))
        })
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result {
        self.errand(|stream| cu!(cuMemcpyHtoDAsync_v2(to as _, bytes.as_ptr().cast(), bytes.len(), stream)))
    }

    fn new_queue(&self, priority: i32, _progress: Arc<Progress>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self.primary.clone(), priority)?))
    }

    fn priorities(&self) -> Result<[i32; 2]> {
        let (mut least, mut greatest) = (0, 0);
        self.primary.enter()?;
        cu!(cuCtxGetStreamPriorityRange(&mut least, &mut greatest)).map(|()| [least, greatest])
    }

    fn reaches(&self, other: &dyn Context) -> bool {
        (other as &dyn Any).is::<CudaContext>()
    }

    fn set_peer_access(&self, peer: &dyn Context, is_enabled: bool) -> Result {
        require(self.reaches(peer), Error::PeerAccessUnsupported)?;
        let peer = own::<CudaContext>(peer).primary.handle.0;
        self.primary.enter()?;
        if is_enabled { cu!(cuCtxEnablePeerAccess(peer, 0)) } else { cu!(cuCtxDisablePeerAccess(peer)) }
    }

    fn stages_pageable_memory(&self) -> bool {
        true
    }

    fn prepare(&self, kernels: &[&'static Kernel], _limits: &Limits) {
        self.binaries.prepare(kernels);
    }

    fn load(&self, kernel: &'static Kernel, limits: &Limits) -> Result<Arc<dyn Function>> {
        self.binaries.function(kernel, limits)
    }

    fn language(&self) -> Option<Language> {
        Some(Language::Cuda)
    }

    fn load_variant(&self, _original: &'static Kernel, variant: &Variant) -> Result<Arc<dyn Function>> {
        self.binaries.variant(variant)
    }

    fn place(&self, module: &'static Module, variable: Passed) -> Result<Option<Place>> {
        self.binaries.place(module, variable)
    }

    fn set_limit(&self, limit: usize, value: usize) -> Result {
        use CUlimit::*;
        let limit = match limit {
            0 => CU_LIMIT_STACK_SIZE,
            1 => CU_LIMIT_PRINTF_FIFO_SIZE,
            5 => CU_LIMIT_MAX_L2_FETCH_GRANULARITY,
            6 => CU_LIMIT_PERSISTING_L2_CACHE_SIZE,
            // The heap is the runtime's own.
            _ => return Ok(()),
        };
        self.primary.enter().and_then(|()| cu!(cuCtxSetLimit(limit, value)))
    }

    fn advise(&self, address: Address, bytes: usize, advice: u32, is_for_host: bool) -> Result {
        use CUmem_advise::*;
        let all = [
            CU_MEM_ADVISE_SET_READ_MOSTLY,
            CU_MEM_ADVISE_UNSET_READ_MOSTLY,
            CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
            CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
            CU_MEM_ADVISE_SET_ACCESSED_BY,
            CU_MEM_ADVISE_UNSET_ACCESSED_BY,
        ];
        let advice = all.into_iter().find(|known| *known as u32 == advice).ok_or(Error::InvalidValue)?;
        self.primary.enter()?;
        cu!(cuMemAdvise(address as _, bytes, advice, if is_for_host { -1 } else { self.primary.device }))
    }

    fn record(&self, work: &mut dyn FnMut(&dyn Queue) -> Result) -> Option<Arc<dyn Any + Send + Sync>> {
        Some(Arc::new(Recording::of(&self.primary, work).ok()?))
    }

    fn reset(&self) -> bool {
        self.binaries.clear();
        if self.errands.finish().and_then(|()| cu!(cuCtxSynchronize())).is_ok() {
            return true;
        }
        self.primary.is_gone.store(true, Relaxed);
        _ = cu!(cuDevicePrimaryCtxReset_v2(self.primary.device));
        false
    }
}
