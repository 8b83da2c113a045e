//! Gives a kernel its arguments, brings what they point to within the device's reach, and launches it.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use kport_module::Passed;
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES};
use smallvec::SmallVec;

use super::Sharing;
use super::blocks::{Block, Residence};
use super::context::OpenClContext;
use super::function::{Built, OpenClFunction};
use super::queue::Parts;
use super::shadow::Shadow;
use crate::backend::{Address, Launch, MemoryKind, own};
use crate::error::{Error, Result};
use crate::launch::address_in;
use crate::memory;

const CL_KERNEL_EXEC_INFO_SVM_PTRS: u32 = 0x11B6;

/// How a pointer reaches the kernel.
enum Pointer {
    Svm(Address),
    Buffer(Arc<Block>, usize),
    /// Drivers take no pointer that is null or outside their allocations, so the kernel is built to take a number.
    Number(Address),
}

struct Binder<'a, 'b> {
    parts: &'a mut Parts<'b>,
    context: &'b OpenClContext,
    name: &'static str,
    shadows: Vec<Shadow>,
    /// It has a pointer outside every allocation, from which it may reach into any.
    is_lost: bool,
}

/// Whether the kernel will take this pointer as a number, unless it is given a copy.
pub fn is_number(context: &OpenClContext, address: Address) -> bool {
    context.driver.device.sharing != Sharing::System
        && context.blocks.at(address).is_none_or(|block| block.residence == Residence::Pinned)
}

pub fn launch(parts: &mut Parts, launch: &Launch) -> Result {
    let (function, context) = (own::<OpenClFunction>(&**launch.function), &parts.queue.context);
    let (own, passed) = launch.arguments.split_at(function.parameters.len());
    let mut binder =
        Binder { parts, context, name: function.kernel.name(), shadows: Vec::new(), is_lost: false };
    let (mut pointers, mut patched) = (SmallVec::<[_; 16]>::new(), Vec::new());
    for (index, (parameter, value)) in function.parameters.iter().zip(own).enumerate() {
        if parameter.is_pointer {
            pointers.push((index, binder.reach(address_in(value))?));
        } else if let Some(value) = binder.reach_members(value, &parameter.pointer_offsets)? {
            patched.push((index, value));
        }
    }
    let own_pointers = pointers.len();
    for (index, (passed, value)) in (own.len()..).zip(function.signature.passed.iter().zip(passed)) {
        if *passed != Passed::DynamicShared {
            pointers.push((index, binder.reach(address_in(value))?));
        }
    }
    let numbers =
        pointers[..own_pointers].iter().filter(|(_, pointer)| matches!(pointer, Pointer::Number(_)));
    let numbers = Vec::from_iter(numbers.map(|(index, _)| *index));
    let exposes_all = function.signature.follows_pointers || binder.is_lost;
    let mut widest_block = 0;
    loop {
        let built = function.built(&numbers, widest_block)?;
        let mut built = built.lock();
        for (index, value) in
            own.iter().enumerate().filter(|(index, _)| !function.parameters[*index].is_pointer)
        {
            let patched = patched.iter().find(|(at, _)| *at == index).map(|(_, value)| &value[..]);
            binder.set(&mut built, index, patched.unwrap_or(value))?;
        }
        if let Some(at) = function.signature.passed.iter().position(|passed| *passed == Passed::DynamicShared)
        {
            binder.set_shared(&mut built, own.len() + at, launch.shape.shared_bytes.max(16))?;
        }
        let takes_offsets = context.driver.device.sharing == Sharing::None || !numbers.is_empty();
        for (place, (index, pointer)) in pointers.iter().enumerate() {
            let offset = (takes_offsets && place < own_pointers).then_some(launch.arguments.len() + place);
            binder.set_pointer(&mut built, *index, pointer, offset)?;
        }
        if exposes_all {
            binder.expose_all_memory(&mut built)?;
        }
        match binder.enqueue(&mut built, launch) {
            // OpenCL's compiler may use more registers than nvcc does.
            Err(Error::LaunchOutOfResources)
                if context.driver.device.is_nvidia
                    && launch.shape.block_threads() > built.widest_block.max(256) =>
            {
                widest_block = launch.shape.block_threads()
            }
            outcome => break outcome?,
        }
    }
    binder.shadows.into_iter().try_for_each(|shadow| shadow.bring_back(binder.parts))
}

impl Binder<'_, '_> {
    fn reach(&mut self, address: Address) -> Result<Pointer> {
        let device = &self.context.driver.device;
        if let Some(block) = self.context.blocks.at(address) {
            match block.residence {
                Residence::Buffer => return Ok(Pointer::Buffer(block.clone(), address - block.start)),
                Residence::Pinned if device.is_nvidia && device.sharing != Sharing::None => {
                    return Ok(Pointer::Number(address));
                }
                Residence::Pinned => {}
                Residence::Migrating => return self.lend(&block).map(|()| Pointer::Svm(address)),
                Residence::Device | Residence::Shared => return Ok(Pointer::Svm(address)),
            }
        }
        // The end of a range points just past it.
        match memory::find(address).or_else(|| memory::find(address.wrapping_sub(1))) {
            Some(allocation) if allocation.kind == MemoryKind::Device => {
                let (name, here, there) = (self.name, device.name(), allocation.device.name());
                let why = format!(
                    "`{name}` is launched on {here} with memory of {there}; copy it with cudaMemcpyPeer"
                );
                Err(Error::IllegalAddress.because(why))
            }
            _ if device.sharing == Sharing::System => Ok(Pointer::Svm(address)),
            Some(allocation) if !device.reaches_host_memory => {
                let offset = address - allocation.start;
                let known =
                    self.shadows.iter().position(|shadow| shadow.allocation.start == allocation.start);
                if known.is_none() {
                    self.shadows.push(Shadow::send(self.parts, allocation)?);
                }
                self.reach(self.shadows[known.unwrap_or(self.shadows.len() - 1)].address + offset)
            }
            None if address != 0 && device.sharing == Sharing::None => Err(Error::IllegalAddress
                .because(format!("an argument of `{}` points into no allocation", self.name))),
            found => {
                self.is_lost |= found.is_none() && address != 0;
                Ok(Pointer::Number(address))
            }
        }
    }

    /// Gives a struct's bytes anew if one of its pointers must point to a copy.
    fn reach_members(&mut self, value: &[u8], offsets: &[usize]) -> Result<Option<Vec<u8>>> {
        let mut patched = None;
        for &offset in offsets.iter().filter(|_| self.context.driver.device.sharing != Sharing::None) {
            let address = address_in(&value[offset..]);
            // A struct may hold pointers that this kernel does not follow, such as another device's.
            if memory::find(address).is_some_and(|allocation| allocation.kind != MemoryKind::Device)
                && let Pointer::Svm(reached) = self.reach(address)?
                && reached != address
            {
                let bytes = patched.get_or_insert_with(|| value.to_vec());
                bytes[offset..][..size_of::<Address>()].copy_from_slice(&reached.to_ne_bytes());
            }
        }
        Ok(patched)
    }

    fn lend(&self, block: &Arc<Block>) -> Result {
        self.context.migration.lend(block, &self.parts.queue.line)
    }

    /// Calls `set` unless the argument already has this value.
    fn update(
        &self,
        built: &mut Built,
        index: usize,
        value: &[u8],
        set: impl FnOnce(*mut c_void, u32) -> Option<i32>,
    ) -> Result {
        let epoch = self.context.blocks.epoch.load(Relaxed);
        if std::mem::replace(&mut built.arguments_epoch, epoch) != epoch {
            built.arguments.clear();
        }
        built.arguments.resize(built.arguments.len().max(index + 1), Vec::new());
        if built.arguments[index] == value {
            return Ok(());
        }
        built.arguments[index].clear();
        match set(built.kernel.get(), index as u32) {
            Some(0) => built.arguments[index].extend(value),
            status => {
                let (device, number, status) =
                    (self.context.driver.device.name(), index + 1, status.unwrap_or_default());
                let why = format!(
                    "{device} rejects argument {number} of `{}` with OpenCL error {status}",
                    self.name
                );
                return Err(Error::InvalidValue.because(why));
            }
        }
        Ok(())
    }

    fn set(&self, built: &mut Built, index: usize, value: &[u8]) -> Result {
        self.update(built, index, value, |kernel, index| {
            cl!(clSetKernelArg(kernel, index, value.len(), value.as_ptr().cast()))
        })
    }

    fn set_shared(&self, built: &mut Built, index: usize, bytes: usize) -> Result {
        self.update(built, index, &bytes.to_ne_bytes(), |kernel, index| {
            cl!(clSetKernelArg(kernel, index, bytes, null()))
        })
    }

    /// `offset` is the index of the argument that takes an offset or a number for it.
    fn set_pointer(
        &self,
        built: &mut Built,
        index: usize,
        pointer: &Pointer,
        offset: Option<usize>,
    ) -> Result {
        let set_address = |built: &mut Built, address: Address| {
            let set = |kernel, index| cl!(clSetKernelArgSVMPointer(kernel, index, address as _));
            self.update(built, index, &address.to_ne_bytes(), set)
        };
        let number = match (pointer, offset) {
            (&Pointer::Svm(address), _) | (&Pointer::Number(address), None) => {
                set_address(built, address).map(|()| 0)?
            }
            (Pointer::Buffer(block, bytes), _) => {
                self.set(built, index, &(block.buffer() as usize).to_ne_bytes()).map(|()| *bytes)?
            }
            (&Pointer::Number(address), _) if self.context.driver.device.sharing == Sharing::None => {
                self.set(built, index, &0usize.to_ne_bytes()).map(|()| address)?
            }
            (&Pointer::Number(address), _) => {
                set_address(built, self.context.placeholder()?).map(|()| address)?
            }
        };
        offset.map_or(Ok(()), |offset| self.set(built, offset, &number.to_ne_bytes()))
    }

    fn expose_all_memory(&self, built: &mut Built) -> Result {
        let epoch = self.context.blocks.epoch.load(Relaxed);
        let is_listed = built.exposed_epoch == Some(epoch);
        if is_listed && self.context.driver.device.sharing != Sharing::Coarse {
            return Ok(());
        }
        let mut blocks = self.context.blocks.all();
        blocks.retain(|block| block.residence != Residence::Pinned);
        blocks
            .iter()
            .filter(|block| block.residence == Residence::Migrating)
            .try_for_each(|block| self.lend(block))?;
        let starts = Vec::from_iter(blocks.iter().map(|block| block.start));
        if !is_listed && !starts.is_empty() {
            let (bytes, list) = (size_of_val(&starts[..]), starts.as_ptr().cast());
            let status =
                cl!(clSetKernelExecInfo(built.kernel.get(), CL_KERNEL_EXEC_INFO_SVM_PTRS, bytes, list));
            self.context.driver.check(status, "listing a kernel's memory")?;
        }
        built.exposed_epoch = Some(epoch);
        Ok(())
    }

    fn enqueue(&mut self, built: &mut Built, launch: &Launch) -> Result {
        let (driver, shape) = (&self.context.driver, launch.shape);

        // PoCL aborts the process where the specification has an error code.
        if built.shared_bytes > 0
            && (built.shared_bytes + shape.shared_bytes) as u64 > driver.device.info.local_mem_size
        {
            return Err(Error::LaunchOutOfResources);
        }
        let (global, local) = (shape.global(), shape.block.map(|size| size as usize));
        let status = self.parts.enqueue(|queue, event| {
            cl!(clEnqueueNDRangeKernel(
                queue,
                built.kernel.get(),
                3,
                null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                null(),
                event
            ))
        });
        if let Some(CL_OUT_OF_RESOURCES | CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE) = status {
            // NVIDIA has one code for that and for an earlier kernel's fault.
            if driver.device.is_nvidia && status == Some(CL_OUT_OF_RESOURCES) {
                self.parts.queue.line.finish()?;
            }
            return Err(Error::LaunchOutOfResources);
        }
        if !built.launched_blocks.contains(&shape.block) {
            built.launched_blocks.push(shape.block);
        }
        driver.check(status, "a launch")
    }
}
