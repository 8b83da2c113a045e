//! Devices, their settings and their peers.

use std::sync::atomic::Ordering::Relaxed;

use ktune_model::DeviceKind;

use super::{Out, unless_exited};
use crate::backend::{Address, HEAP_LIMIT, STACK_LIMIT};
use crate::device;
use crate::error::{Attribute, Error, Result, require, valid};
use crate::graph::capture;
use crate::memory::host_bytes;

const VERSION: i32 = 13000;
const MAP_HOST: u32 = 8;

/// What `cudaDeviceProp` has beyond the attributes.
#[repr(C)]
struct Identity {
    name: [u8; 256],
    uuid: [u8; 16],
    memory_bytes: usize,
}

fn set_flags(device: &device::Device, flags: u32) -> Result {
    valid(flags <= 0xff).map(|()| device.flags.store(flags, Relaxed))
}

fn set_peer_access(peer: i32, is_enabled: bool) -> Result {
    let (own, peer) = (device::selected()?, device::number(peer)?);
    require(own.ordinal != peer.ordinal, Error::InvalidDevice)?;
    let otherwise = if is_enabled { Error::PeerAccessUnsupported } else { Error::PeerAccessNotEnabled };
    require(own.backend.can_access_peer(&*peer.backend), otherwise)?;
    own.context()?.set_peer_access(&*peer.context()?, is_enabled)
}

fn set_limit(limit: u32, value: usize) -> Result {
    let (session, limit) = (device::session()?, limit as usize);
    require(limit < session.device.limits.lock().len(), Error::UnsupportedLimit)?;
    valid(!(limit == HEAP_LIMIT && session.has_heap()) && (limit != STACK_LIMIT || value <= 512 << 10))?;
    session.context.set_limit(limit, value)?;
    session.device.limits.lock()[limit] = value;
    // What was made for the old value goes.
    session.finish()?;
    session.reports.lock().clear();
    session.unload_recursive_kernels();
    Ok(())
}

api!(
    fn cudaGetDeviceCount(count: Out<i32>) -> Result {
        let devices = device::all();
        count.set(devices.map_or(0, |devices| devices.len() as i32)).and(devices.map(drop))
    }

    fn cudaGetDevice(ordinal: Out<i32>) -> Result {
        ordinal.set(device::selected()?.ordinal)
    }

    fn cudaSetDevice(ordinal: i32) -> Result {
        device::select(ordinal)
    }

    fn cudaInitDevice(ordinal: i32, device_flags: u32, flags: u32) -> Result {
        let device = device::number(ordinal)?;
        valid(flags <= 1)?;
        if flags == 1 {
            set_flags(device, device_flags)?;
        }
        device.default_stream().map(drop)
    }

    fn __kport_identify_device(identity: Out<Identity>, ordinal: i32) -> Result {
        let (description, mut name) = (device::number(ordinal)?.backend.description(), [0; 256]);
        name[..255].iter_mut().zip(description.identity.name.bytes()).for_each(|(to, byte)| *to = byte);
        identity.set(Identity { name, uuid: description.uuid, memory_bytes: description.memory_bytes })
    }

    fn __kport_ask_if_cpu(is_cpu: Out<i32>) -> Result {
        is_cpu.set((device::selected()?.backend.description().identity.kind == DeviceKind::Cpu).into())
    }

    fn cudaDeviceGetAttribute(value: Out<i32>, attribute: i32, ordinal: i32) -> Result {
        let device = device::number(ordinal)?;
        value.set(device.attribute(Attribute::from_code(attribute).ok_or(Error::InvalidValue)?))
    }

    fn cudaDeviceGetPCIBusId(text: Address, length: i32, ordinal: i32) -> Result {
        let device = device::number(ordinal)?;
        let [domain, bus, slot] = [Attribute::PciDomainId, Attribute::PciBusId, Attribute::PciDeviceId]
            .map(|it| device.attribute(it));
        let id = format!("{domain:04X}:{bus:02X}:{slot:02X}.0\0");
        valid(text != 0 && length >= id.len() as i32)?;
        // SAFETY: the program promises `length` bytes.
        unsafe { host_bytes(text, id.len()) }.copy_from_slice(id.as_bytes());
        Ok(())
    }

    fn cudaDeviceSynchronize() -> Result {
        let session = device::session()?;
        capture::forbid_all(&session).and_then(|()| session.finish())
    }

    fn cudaDeviceReset() -> Result {
        require(!crate::process::IS_IN_CALLBACK.get(), Error::NotPermitted)?;
        unless_exited(|| device::selected().map(device::Device::reset))
    }

    fn cudaSetDeviceFlags(flags: u32) -> Result {
        set_flags(device::selected()?, flags)
    }

    fn cudaGetDeviceFlags(flags: Out<u32>) -> Result {
        flags.set(device::selected()?.flags.load(Relaxed) | MAP_HOST)
    }

    fn cudaDeviceSetLimit(limit: u32, value: usize) -> Result {
        set_limit(limit, value)
    }

    fn cudaDeviceGetLimit(value: Out<usize>, limit: u32) -> Result {
        value.set(*device::selected()?.limits.lock().get(limit as usize).ok_or(Error::UnsupportedLimit)?)
    }

    fn cudaDeviceCanAccessPeer(can: Out<i32>, ordinal: i32, peer: i32) -> Result {
        let (own, other) = (device::number(ordinal)?, device::number(peer)?);
        can.set((ordinal != peer && own.backend.can_access_peer(&*other.backend)).into())
    }

    fn cudaDeviceGetP2PAttribute(value: Out<i32>, attribute: u32, ordinal: i32, peer: i32) -> Result {
        const ACCESS_SUPPORTED: u32 = 2;
        let (own, other) = (device::number(ordinal)?, device::number(peer)?);
        require(ordinal != peer, Error::InvalidDevice)?;
        value.set((attribute == ACCESS_SUPPORTED && own.backend.can_access_peer(&*other.backend)).into())
    }

    fn cudaDeviceEnablePeerAccess(peer: i32, flags: u32) -> Result {
        valid(flags == 0).and_then(|()| set_peer_access(peer, true))
    }

    fn cudaDeviceDisablePeerAccess(peer: i32) -> Result {
        set_peer_access(peer, false)
    }

    fn cudaRuntimeGetVersion(version: Out<i32>) -> Result {
        version.set(VERSION)
    }

    fn cudaDriverGetVersion(version: Out<i32>) -> Result {
        version.set(VERSION)
    }

    fn cudaDeviceSetCacheConfig(preference: u32) -> Result {
        device::selected().and(valid(preference <= 3))
    }

    fn cudaDeviceGetCacheConfig(preference: Out<u32>) -> Result {
        preference.set(0)
    }

    fn cudaDeviceSetSharedMemConfig(banks: u32) -> Result {
        device::selected().and(valid(banks <= 2))
    }

    fn cudaDeviceGetSharedMemConfig(banks: Out<u32>) -> Result {
        const FOUR_BYTES: u32 = 1;
        banks.set(FOUR_BYTES)
    }

    fn cudaCtxResetPersistingL2Cache() -> Result {
        device::selected().map(drop)
    }

    fn cudaProfilerStart() -> Result {
        device::selected().map(drop)
    }

    fn cudaProfilerStop() -> Result {
        device::selected().map(drop)
    }
);
