//! Stream-ordered allocation, and its pools.

use std::sync::Arc;

use super::memory::Location;
use super::{Out, given, stream, unless_exited};
use crate::backend::{Address, MemoryKind};
use crate::device::{self, Device};
use crate::error::{Error, Result, valid};
use crate::graph::capture;
use crate::handles::Handle;
use crate::memory::{self, Origin, Owned};
use crate::operation::Operation;
use crate::pool::{self, HANDLES};

/// The start of `cudaMemPoolProps`.
#[repr(C)]
pub struct Properties {
    allocation_type: u32,
    handle_types: u32,
    location: Location,
}

impl Properties {
    pub fn on(device: &Device) -> Self {
        Properties { allocation_type: 1, handle_types: 0, location: Location { kind: 1, id: device.ordinal } }
    }

    pub fn device(&self) -> Result<&'static Device> {
        if self.handle_types != 0 {
            return Err(Error::NotSupported.because("a memory pool cannot be shared with another process"));
        }
        valid(self.allocation_type == 1)?;
        self.location
            .device()?
            .ok_or_else(|| Error::NotSupported.because("a memory pool must be on a device"))
    }
}

/// Gives the memory's address too.
pub fn allocation_node(device: &'static Device, bytes: usize) -> Result<(Operation, Address)> {
    let address = memory::allocate(device, MemoryKind::Device, bytes, Origin::Graph)?;
    Ok((Operation::Allocate(Arc::new(Owned(address)), bytes), address))
}

fn allocate(bytes: usize, pool: Option<Handle>, handle: Handle) -> Result<Address> {
    let stream = stream(handle)?;
    let pool = HANDLES
        .get(pool.unwrap_or_else(|| pool::with_chosen(stream.session.device, |[_, current]| *current)))?;
    if !capture::is_active(&stream)? {
        return pool.allocate(bytes, &stream);
    }
    let (operation, address) = allocation_node(pool.device, bytes)?;
    capture::add(&stream, operation).map(|()| address)
}

fn free(address: Address, handle: Handle) -> Result {
    let stream = stream(handle)?;
    let found = memory::find(address).filter(|it| it.start == address);
    match found.as_ref().map(|it| &it.origin) {
        _ if address == 0 => Ok(()),
        Some(Origin::Graph) if capture::is_active(&stream)? => {
            capture::add(&stream, Operation::Free(address))
        }
        Some(Origin::Graph) => stream.with_turn(|turn| {
            turn.keep(Box::new(memory::HELD_FOR_GRAPHS.lock().remove(&address)));
            Ok(())
        }),
        _ if capture::is_active(&stream)? => Err(Error::InvalidValue),
        Some(Origin::Pool(pool)) => stream.with_turn(|_| {
            memory::forget(address)?;
            pool.take_back(address, Some((stream.progress.clone(), stream.progress.submitted())));
            Ok(())
        }),
        Some(Origin::Program(_)) if found.as_ref().is_some_and(|it| it.kind == MemoryKind::Device) => {
            stream.with_turn(|turn| memory::forget(address).map(|allocation| turn.keep(Box::new(allocation))))
        }
        _ => Err(Error::InvalidValue),
    }
}

api!(
    fn cudaMallocAsync(pointer: Out<Address>, bytes: usize, handle: Handle) -> Result {
        pointer.allocate(|| allocate(bytes, None, handle))
    }

    fn cudaMallocFromPoolAsync(pointer: Out<Address>, bytes: usize, pool: Handle, handle: Handle) -> Result {
        pointer.allocate(|| allocate(bytes, Some(pool), handle))
    }

    fn cudaFreeAsync(address: Address, handle: Handle) -> Result {
        unless_exited(|| free(address, handle))
    }

    fn cudaMemPoolCreate(pool: Out<Handle>, properties: Option<&Properties>) -> Result {
        pool.set_with(|| Ok(pool::create(given(properties)?.device()?)))
    }

    fn cudaMemPoolDestroy(handle: Handle) -> Result {
        unless_exited(|| {
            pool::with_chosen(HANDLES.get(handle)?.device, |[default, current]| {
                *current = if *current == handle { *default } else { *current };
                valid(handle != *default)
            })?;
            HANDLES.remove(handle).map(|pool| pool.state().release_threshold = 0)
        })
    }

    fn cudaDeviceGetDefaultMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
        pool.set(pool::with_chosen(device::number(ordinal)?, |[default, _]| *default))
    }

    fn cudaDeviceGetMemPool(pool: Out<Handle>, ordinal: i32) -> Result {
        pool.set(pool::with_chosen(device::number(ordinal)?, |[_, current]| *current))
    }

    fn cudaDeviceSetMemPool(ordinal: i32, pool: Handle) -> Result {
        valid(HANDLES.get(pool)?.device.ordinal == ordinal)?;
        device::number(ordinal).map(|device| pool::with_chosen(device, |[_, current]| *current = pool))
    }

    fn cudaMemPoolTrimTo(pool: Handle, kept_bytes: usize) -> Result {
        HANDLES.get(pool).map(|pool| _ = pool.trim(kept_bytes as u64))
    }

    /// The first three attributes are an `int`, which allow kinds of reuse. The others are 64 bits.
    fn cudaMemPoolSetAttribute(pool: Handle, attribute: u32, value: *const u64) -> Result {
        let (pool, wide) = (HANDLES.get(pool)?, || super::list(value, 1).map(|value| value[0]));
        let mut state = pool.state();
        match attribute {
            1..=3 => valid(!value.is_null()),
            4 => wide().map(|bytes| state.release_threshold = bytes),
            6 => valid(wide()? == 0).map(|()| state.reserved[1] = state.reserved[0]),
            8 => valid(wide()? == 0).map(|()| state.used[1] = state.used[0]),
            _ => Err(Error::InvalidValue),
        }
    }

    fn cudaMemPoolGetAttribute(pool: Handle, attribute: u32, value: Address) -> Result {
        let pool = HANDLES.get(pool)?;
        let state = pool.state();
        let answer = match attribute as usize {
            1..=3 => 1i32.to_ne_bytes().to_vec(),
            4 => state.release_threshold.to_ne_bytes().into(),
            counter @ 5..=8 => [state.reserved, state.used].as_flattened()[counter - 5].to_ne_bytes().into(),
            _ => return Err(Error::InvalidValue),
        };
        // SAFETY: the program promises room for the attribute's type.
        valid(value != 0)
            .map(|()| unsafe { memory::host_bytes(value, answer.len()) }.copy_from_slice(&answer))
    }
);
