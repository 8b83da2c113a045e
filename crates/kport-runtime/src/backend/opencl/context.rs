//! An open OpenCL device.

use std::collections::HashMap;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use kport_module::Language;
use opencl3::command_queue::CommandQueue;
use opencl3::error_codes::*;
use parking_lot::Mutex;

use super::blocks::Blocks;
use super::function::{self, OpenClFunction};
use super::migration::Migration;
use super::queue::OpenClQueue;
use super::{OpenCl, Sharing};
use crate::backend::{Address, Context, Function, Limits, Memory, MemoryKind, Progress, Queue, Variant};
use crate::error::{Error, Result};
use crate::module::Kernel;

/// What every object of a context needs.
pub struct Driver {
    /// For the runtime's own blocking transfers, which wait for no stream.
    pub errands: CommandQueue,
    pub context: opencl3::context::Context,
    pub(super) device: OpenCl,
    is_lost: AtomicBool,
}

#[derive(Clone)]
pub struct OpenClContext {
    pub driver: Arc<Driver>,
    pub blocks: Arc<Blocks>,
    pub migration: Arc<Migration>,
    /// Stands for a pointer that a kernel takes as a number.
    placeholder: Arc<Mutex<Option<Memory>>>,
    /// The kernels that were built before they were asked for, by their numbers.
    pub prepared: Arc<Mutex<HashMap<usize, Arc<OpenClFunction>>>>,
}

impl Driver {
    /// `None` is a function that the loader lacks.
    pub fn check(&self, status: Option<i32>, doing: &str) -> Result {
        match status.unwrap_or(CL_INVALID_OPERATION) {
            CL_SUCCESS => Ok(()),
            status => self.checked(Err(ClError(status)), doing),
        }
    }

    pub fn checked<T>(&self, outcome: std::result::Result<T, ClError>, doing: &str) -> Result<T> {
        const NVIDIAS_OWN: i32 = -9999;
        outcome.map_err(|error| match error.0 {
            CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => Error::MemoryAllocation,
            // NVIDIA reports a kernel's bad access with these, and its context is then lost.
            CL_OUT_OF_RESOURCES
            | CL_INVALID_COMMAND_QUEUE
            | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            | NVIDIAS_OWN
                if self.device.is_nvidia =>
            {
                self.is_lost.store(true, Relaxed);
                Error::IllegalAddress
            }
            _ => Error::Unknown.because(format!("{doing} failed on {} with {error}", self.device.name())),
        })
    }

    /// Waits for an errand that has just been enqueued with this status.
    pub fn finish_errand(&self, status: Option<i32>, doing: &str) -> Result {
        self.check(status, doing)?;
        self.checked(self.errands.finish(), doing)
    }
}

impl OpenClContext {
    pub(super) fn open(device: OpenCl) -> Result<Self> {
        let open = || {
            let context = opencl3::context::Context::from_device(&device.device)?;
            Ok((CommandQueue::create_default(&context, 0)?, context))
        };
        let (errands, context) = open().map_err(|error: ClError| {
            Error::DevicesUnavailable.because(format!("cannot open {}: {error}", device.name()))
        })?;
        let driver = Arc::new(Driver { errands, context, device, is_lost: AtomicBool::new(false) });
        let migration = Migration::new(driver.clone());
        Ok(OpenClContext {
            blocks: Arc::new(Blocks::new(driver.clone(), migration.clone())),
            migration,
            placeholder: Arc::default(),
            prepared: Arc::default(),
            driver,
        })
    }

    pub fn placeholder(&self) -> Result<Address> {
        Ok(match &mut *self.placeholder.lock() {
            Some(known) => known.address,
            empty => empty.insert(self.allocate(MemoryKind::Device, 1)?).address,
        })
    }
}

impl Context for OpenClContext {
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        self.blocks.allocate(kind, bytes)
    }

    fn allocate_argument(&self, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        self.blocks.allocate_whole(kind, bytes)
    }

    /// OpenCL does not say what other processes use.
    fn free_bytes(&self) -> Result<usize> {
        Ok(self.driver.device.description.memory_bytes.saturating_sub(self.blocks.allocated_bytes()))
    }

    fn read(&self, from: Address, into: &mut [u8]) -> Result {
        let Some(block) = self.blocks.at(from).filter(|_| !into.is_empty()) else { return Ok(()) };
        let (errands, offset, target) =
            (self.driver.errands.get(), from - block.start, into.as_mut_ptr().cast());
        let status = cl!(clEnqueueReadBuffer(
            errands,
            block.buffer(),
            1,
            offset,
            into.len(),
            target,
            0,
            null(),
            null_mut()
        ));
        self.driver.check(status, "a copy from the device")
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result {
        let Some(block) = self.blocks.at(to).filter(|_| !bytes.is_empty()) else { return Ok(()) };
        let (errands, offset, source) = (self.driver.errands.get(), to - block.start, bytes.as_ptr().cast());
        // A blocking write only promises that its source may be reused.
        let status = cl!(clEnqueueWriteBuffer(
            errands,
            block.buffer(),
            1,
            offset,
            bytes.len(),
            source,
            0,
            null(),
            null_mut()
        ));
        self.driver.finish_errand(status, "a copy to the device")
    }

    fn new_queue(&self, _priority: i32, progress: Arc<Progress>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(OpenClQueue::new(self.clone(), progress)?))
    }

    fn prepare(&self, kernels: &[&'static Kernel], limits: &Limits) {
        function::prepare(self, kernels, limits);
    }

    fn load(&self, kernel: &'static Kernel, limits: &Limits) -> Result<Arc<dyn Function>> {
        Ok(function::load(self, kernel, limits)?)
    }

    fn language(&self) -> Option<Language> {
        // A winner takes no offsets.
        (self.driver.device.sharing != Sharing::None).then_some(Language::OpenCl(self.driver.device.target))
    }

    fn load_variant(&self, original: &'static Kernel, variant: &Variant) -> Result<Arc<dyn Function>> {
        Ok(Arc::new(OpenClFunction::of_variant(self, original, variant)?))
    }

    fn after_wait(&self) -> Result {
        self.migration.bring_back_unused()
    }

    fn reset(&self) -> bool {
        self.prepared.lock().clear();
        self.migration.forget_users();
        !self.driver.is_lost.load(Relaxed)
    }
}
