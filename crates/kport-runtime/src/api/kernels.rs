//! Launches, and questions about kernels.

use std::sync::atomic::Ordering::Relaxed;

use super::{Out, given, list, stream};
use crate::backend::{Address, Shape};
use crate::device;
use crate::error::{Attribute, Error, Result, require, valid};
use crate::graph::capture;
use crate::handles::Handle;
use crate::launch::{self, Arguments, Room};
use crate::module::{self, Kernel};
use crate::operation::{Operation, StoredLaunch};

const MAX_DYNAMIC_SHARED_BYTES: u32 = 8;
const PREFERRED_CARVEOUT: u32 = 9;

/// `dim3`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sizes(pub [u32; 3]);

/// `cudaLaunchConfig_t`, which `<<<…>>>` fills too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Configuration {
    pub grid: Sizes,
    pub block: Sizes,
    pub shared_bytes: usize,
    pub stream: Handle,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

/// `cudaLaunchAttribute`
#[repr(C)]
struct LaunchAttribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// `cudaFuncAttributes`
#[repr(C)]
struct FunctionAttributes {
    shared_bytes: usize,
    constant_bytes: usize,
    local_bytes: usize,
    max_threads: i32,
    registers: i32,
    /// Of the PTX and of the binary.
    versions: [i32; 2],
    caches_all: i32,
    max_dynamic_shared_bytes: i32,
    preferred_carveout: i32,
}

impl Configuration {
    pub fn new(grid: Sizes, block: Sizes, shared_bytes: usize, stream: Handle) -> Self {
        Configuration { grid, block, shared_bytes, stream, attributes: std::ptr::null(), attribute_count: 0 }
    }

    pub fn shape(&self) -> Result<Shape> {
        let mut is_cooperative = false;
        for attribute in list(self.attributes, self.attribute_count as usize)? {
            match (attribute.id, attribute.value) {
                (2, [value, ..]) => is_cooperative = value != 0,
                (4, [1, 1, 1, ..]) => {}
                (4, _) => return Err(Error::NotSupported.because("clusters of blocks are not supported")),
                (7 | 12, _) => {
                    return Err(
                        Error::NotSupported.because("a launch cannot record an event; record it after")
                    );
                }
                // The others are hints, or allow more overlap than a stream has.
                _ => {}
            }
        }
        Ok(Shape { grid: self.grid.0, block: self.block.0, shared_bytes: self.shared_bytes, is_cooperative })
    }
}

/// The values that a program's array of pointers leads to.
pub fn arguments<'a>(kernel: &Kernel, addresses: *const *const u8) -> Result<Arguments<'a>> {
    let parameters = &kernel.code.parameters;
    list(addresses, parameters.len())?
        .iter()
        .zip(parameters)
        .map(|(&first, it)| list(first, it.bytes))
        .collect()
}

pub fn launch(kernel: &'static Kernel, handle: Handle, shape: Shape, addresses: *const *const u8) -> Result {
    let (stream, arguments) = (stream(handle)?, arguments(kernel, addresses)?);
    require(stream.session.device.ordinal == device::selected()?.ordinal, Error::InvalidResourceHandle)?;
    launch::validate(stream.session.device, kernel, &shape)?;
    match capture::is_active(&stream)? {
        true => capture::add(&stream, Operation::Launch(StoredLaunch::new(kernel, shape, &arguments))),
        false => launch::run(&stream, kernel, shape, &arguments),
    }
}

fn room(kernel: Address) -> Result<Room> {
    Room::of(&*device::session()?, module::kernel_at(kernel)?)
}

fn resident_blocks(kernel: Address, threads: i32, shared_bytes: usize) -> Result<i32> {
    valid(threads > 0)?;
    Ok(room(kernel)?.resident_blocks(threads as usize, shared_bytes) as i32)
}

api!(
    fn cudaLaunchKernel(
        kernel: Address,
        grid: Sizes,
        block: Sizes,
        arguments: *const *const u8,
        shared_bytes: usize,
        handle: Handle,
    ) -> Result {
        launch(
            module::kernel_at(kernel)?,
            handle,
            Configuration::new(grid, block, shared_bytes, handle).shape()?,
            arguments,
        )
    }

    fn cudaLaunchCooperativeKernel(
        kernel: Address,
        grid: Sizes,
        block: Sizes,
        arguments: *const *const u8,
        shared_bytes: usize,
        handle: Handle,
    ) -> Result {
        let shape = Configuration::new(grid, block, shared_bytes, handle).shape()?;
        launch(module::kernel_at(kernel)?, handle, Shape { is_cooperative: true, ..shape }, arguments)
    }

    fn cudaLaunchKernelExC(
        configuration: Option<&Configuration>,
        kernel: Address,
        arguments: *const *const u8,
    ) -> Result {
        let configuration = given(configuration)?;
        launch(module::kernel_at(kernel)?, configuration.stream, configuration.shape()?, arguments)
    }

    fn cudaFuncGetAttributes(attributes: Out<FunctionAttributes>, address: Address) -> Result {
        let (kernel, Room { resources, dynamic_shared_bytes, .. }) =
            (module::kernel_at(address)?, room(address)?);
        attributes.set(FunctionAttributes {
            shared_bytes: kernel.code.shared_bytes,
            constant_bytes: 0,
            local_bytes: resources.local_bytes,
            max_threads: resources.max_threads as i32,
            registers: resources.registers as i32,
            versions: [kernel.module.code.options.architecture as i32 / 10; 2],
            caches_all: 0,
            max_dynamic_shared_bytes: dynamic_shared_bytes as i32,
            preferred_carveout: -1,
        })
    }

    fn cudaFuncSetAttribute(address: Address, attribute: u32, value: i32) -> Result {
        let (session, kernel) = (device::session()?, module::kernel_at(address)?);
        if attribute == PREFERRED_CARVEOUT {
            return valid((-1..=100).contains(&value))
                .and(session.load(kernel)?.function.set_attribute(attribute, value));
        }
        valid(attribute == MAX_DYNAMIC_SHARED_BYTES && value >= 0)?;
        let available = session.device.attribute(Attribute::MaxSharedMemoryPerBlockOptin) as usize;
        if value as usize + kernel.code.shared_bytes > available {
            let (name, device) = (kernel.name(), session.device.name());
            let why = format!("`{name}` asks for more shared memory than the {available} bytes of {device}");
            return Err(Error::InvalidValue.because(why));
        }
        session.load(kernel)?.function.set_attribute(attribute, value)?;
        kernel.shared_limit.store(value as usize, Relaxed);
        Ok(())
    }

    fn cudaFuncSetCacheConfig(kernel: Address, preference: u32) -> Result {
        // The share of the first cache that becomes shared memory, for each `cudaFuncCache`.
        let carveout = *[-1, 100, 0, 50].get(preference as usize).ok_or(Error::InvalidValue)?;
        device::session()?
            .load(module::kernel_at(kernel)?)?
            .function
            .set_attribute(PREFERRED_CARVEOUT, carveout)
    }

    fn cudaFuncSetSharedMemConfig(kernel: Address, _banks: u32) -> Result {
        module::kernel_at(kernel).map(drop)
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: Out<i32>,
        kernel: Address,
        threads: i32,
        shared_bytes: usize,
    ) -> Result {
        blocks.set(resident_blocks(kernel, threads, shared_bytes)?)
    }

    fn cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        blocks: Out<i32>,
        kernel: Address,
        threads: i32,
        shared_bytes: usize,
        _flags: u32,
    ) -> Result {
        blocks.set(resident_blocks(kernel, threads, shared_bytes)?)
    }

    fn cudaOccupancyAvailableDynamicSMemPerBlock(
        bytes: Out<usize>,
        kernel: Address,
        blocks: i32,
        threads: i32,
    ) -> Result {
        const STEP: usize = 128;
        valid(threads > 0 && blocks > 0)?;
        let room = room(kernel)?;
        let mut sizes = (0..=room.dynamic_shared_bytes / STEP).rev().map(|steps| steps * STEP);
        bytes.set(
            sizes
                .find(|&bytes| room.resident_blocks(threads as usize, bytes) >= blocks as usize)
                .unwrap_or(0),
        )
    }
);
