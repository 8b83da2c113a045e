//! What each kernel's arguments and each program's options were set to, which OpenCL cannot be asked.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Object;

#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(usize),
    Local(usize),
}

/// Objects are known by their addresses.
pub struct Known {
    buffers: BTreeSet<usize>,
    arguments: BTreeMap<(usize, u32), Argument>,
    pub options: BTreeMap<usize, String>,
}

/// Never hold it across a call to the driver, whose threads take it when a buffer goes.
pub fn known() -> MutexGuard<'static, Known> {
    static KNOWN: Mutex<Known> =
        Mutex::new(Known { buffers: BTreeSet::new(), arguments: BTreeMap::new(), options: BTreeMap::new() });
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the buffer back.
pub fn remember_buffer(buffer: Object) -> Object {
    extern "C" fn forget(buffer: Object, _: *mut c_void) {
        known().buffers.remove(&(buffer as usize));
    }
    if !buffer.is_null()
        && driver!(buffer => clSetMemObjectDestructorCallback(buffer, Some(forget), std::ptr::null_mut()))
            == Some(0)
    {
        known().buffers.insert(buffer as usize);
    }
    buffer
}

impl Known {
    /// `None` is a value that cannot be saved.
    pub fn set(&mut self, kernel: Object, index: u32, argument: Option<Argument>) {
        match argument {
            Some(argument) => self.arguments.insert((kernel as usize, index), argument),
            None => self.arguments.remove(&(kernel as usize, index)),
        };
    }

    pub fn get(&self, kernel: Object, index: u32) -> Option<Argument> {
        let argument = self.arguments.get(&(kernel as usize, index))?;
        let address = if let Argument::Value(bytes) = argument { bytes[..].try_into().ok() } else { None };
        let buffer = address.map(usize::from_ne_bytes).filter(|address| self.buffers.contains(address));
        Some(buffer.map_or_else(|| argument.clone(), Argument::Buffer))
    }
}
