//! Allocating memory, and asking about it.

use super::{Out, stream, unless_exited};
use crate::backend::{Address, Command, Extent, MemoryKind};
use crate::device;
use crate::error::{Attribute, Error, Result, valid};
use crate::graph::capture;
use crate::handles::Handle;
use crate::memory::{self, Allocation, Origin};

const PITCH_ALIGNMENT: usize = 512;
const MAPPED: u32 = 2;

/// `cudaPitchedPtr`
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Pitched {
    pub first: Address,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// `cudaMemLocation`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    pub kind: u32,
    pub id: i32,
}

#[repr(C)]
struct PointerAttributes {
    kind: u32,
    device: i32,
    on_device: Address,
    on_host: Address,
}

impl Location {
    /// `None` for the host.
    pub fn device(self) -> Result<Option<&'static device::Device>> {
        match self.kind {
            1 => device::number(self.id).map(Some),
            2..=4 => Ok(None),
            _ => Err(Error::InvalidValue),
        }
    }
}

fn allocate(kind: MemoryKind, bytes: usize, flags: u32) -> Result<Address> {
    memory::allocate(device::session()?.device, kind, bytes, Origin::Program(flags))
}

fn allocate_rows(extent: Extent) -> Result<Pitched> {
    let pitch = extent.width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Error::MemoryAllocation)?;
    let first = allocate(MemoryKind::Device, Extent { width: pitch, ..extent }.bytes(), 0)?;
    Ok(Pitched { first, pitch, width: extent.width, height: extent.height })
}

fn free_if(address: Address, is_right_kind: fn(&Allocation) -> bool, otherwise: Error) -> Result {
    unless_exited(|| {
        // Programs start the runtime with `cudaFree(0)`.
        if address == 0 {
            return device::session().map(drop);
        }
        let allocation =
            memory::find(address).filter(|it| it.start == address && is_right_kind(it)).ok_or(otherwise)?;
        memory::free(&allocation)
    })
}

pub fn free(address: Address) -> Result {
    let is_freeable = |it: &Allocation| {
        it.kind != MemoryKind::Pinned
            && matches!(it.origin, Origin::Program(_) | Origin::Pool(_) | Origin::Graph)
    };
    free_if(address, is_freeable, Error::InvalidValue)
}

/// Hints apply to managed memory, and to any memory where the device can use that.
fn check_hint(address: Address, bytes: usize) -> Result {
    match memory::find(address) {
        Some(it) => valid(it.kind == MemoryKind::Managed && bytes <= it.start + it.bytes - address),
        None => valid(device::selected()?.attribute(Attribute::PageableMemoryAccess) != 0),
    }
}

api!(
    fn cudaMalloc(pointer: Out<Address>, bytes: usize) -> Result {
        pointer.allocate(|| allocate(MemoryKind::Device, bytes, 0))
    }

    fn cudaMallocPitch(pointer: Out<Address>, pitch: Out<usize>, width: usize, height: usize) -> Result {
        valid(pitch.0.is_some())?;
        pointer.allocate(|| {
            allocate_rows(Extent { width, height, depth: 1 })
                .inspect(|it| pitch.offer(it.pitch))
                .map(|it| it.first)
        })
    }

    fn cudaMalloc3D(volume: Out<Pitched>, extent: Extent) -> Result {
        volume.set_with(|| allocate_rows(extent))
    }

    fn cudaMallocManaged(pointer: Out<Address>, bytes: usize, flags: u32) -> Result {
        pointer
            .allocate(|| valid(matches!(flags, 1 | 2)).and_then(|()| allocate(MemoryKind::Managed, bytes, 0)))
    }

    fn cudaHostAlloc(pointer: Out<Address>, bytes: usize, flags: u32) -> Result {
        pointer.allocate(|| valid(flags < 8).and_then(|()| allocate(MemoryKind::Pinned, bytes, flags)))
    }

    fn cudaMallocHost(pointer: Out<Address>, bytes: usize) -> Result {
        pointer.allocate(|| allocate(MemoryKind::Pinned, bytes, 0))
    }

    fn cudaFree(address: Address) -> Result {
        free(address)
    }

    fn cudaFreeHost(address: Address) -> Result {
        free_if(
            address,
            |it| it.kind == MemoryKind::Pinned && matches!(it.origin, Origin::Program(_)),
            Error::InvalidValue,
        )
    }

    fn cudaHostRegister(address: Address, bytes: usize, flags: u32) -> Result {
        let device = device::session()?.device;
        valid(address != 0 && bytes > 0 && flags < 16)?;
        memory::register(device, address, bytes, flags)
    }

    fn cudaHostUnregister(address: Address) -> Result {
        valid(address != 0)?;
        free_if(address, |it| matches!(it.origin, Origin::Registered(_)), Error::HostMemoryNotRegistered)
    }

    fn cudaHostGetDevicePointer(pointer: Out<Address>, address: Address, flags: u32) -> Result {
        valid(flags == 0 && memory::find(address).is_some_and(|it| it.kind != MemoryKind::Device))?;
        pointer.set(address)
    }

    fn cudaHostGetFlags(flags: Out<u32>, address: Address) -> Result {
        match memory::find(address).filter(|it| it.kind == MemoryKind::Pinned).map(|it| it.origin.clone()) {
            Some(Origin::Program(own) | Origin::Registered(own)) => flags.set(own | MAPPED),
            _ => Err(Error::InvalidValue),
        }
    }

    fn cudaMemGetInfo(free: Out<usize>, total: Out<usize>) -> Result {
        let session = device::session()?;
        total.offer(session.device.backend.description().memory_bytes);
        session.context.free_bytes().map(|bytes| free.offer(bytes))
    }

    fn cudaPointerGetAttributes(attributes: Out<PointerAttributes>, address: Address) -> Result {
        let found = memory::find(address);
        let (kind, on_device, on_host) = match found.as_ref().map(|it| it.kind) {
            None => (0, 0, address),
            Some(MemoryKind::Pinned) => (1, address, address),
            Some(MemoryKind::Device) => (2, address, 0),
            Some(MemoryKind::Managed) => (3, address, address),
        };
        attributes.set(PointerAttributes {
            kind,
            device: found.map_or(-2, |it| it.device.ordinal),
            on_device,
            on_host,
        })
    }

    fn cudaMemPrefetchAsync(
        address: Address,
        bytes: usize,
        location: Location,
        flags: u32,
        handle: Handle,
    ) -> Result {
        let (stream, device) = (stream(handle)?, location.device()?);
        valid(flags == 0).and(check_hint(address, bytes))?;
        // A queue fetches memory only for its own device.
        if bytes == 0
            || capture::is_active(&stream)?
            || device.is_some_and(|it| it.ordinal != stream.session.device.ordinal)
        {
            return Ok(());
        }
        stream.with_turn(|turn| {
            turn.submit(Command::Prefetch { address, bytes, is_for_host: device.is_none() }, false).map(drop)
        })
    }

    fn cudaMemAdvise(address: Address, bytes: usize, advice: u32, location: Location) -> Result {
        valid((1..=6).contains(&advice)).and(check_hint(address, bytes))?;
        // The first two kinds of advice, and the fourth, have no location.
        let device = if matches!(advice, 1 | 2 | 4) { None } else { location.device()? };
        device.map_or_else(device::selected, Ok)?.context()?.advise(address, bytes, advice, device.is_none())
    }

    fn cudaStreamAttachMemAsync(handle: Handle, address: Address, bytes: usize, flags: u32) -> Result {
        stream(handle).and(valid(matches!(flags, 1 | 2 | 4))).and(check_hint(address, bytes))
    }
);
