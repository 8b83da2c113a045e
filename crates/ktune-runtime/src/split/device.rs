//! The devices that a launch can be shared among.

use super::{Engine, Loaded, Shape};
use crate::{Choice, Error, format::Api};
use std::{fmt, thread};

/// A device of either API, or a part of one.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) name: String,
    /// Equal for a GPU under both APIs, and for the CPU under two drivers. Empty if unknown.
    pub(super) hardware: Vec<u8>,
    pub(super) handle: Handle,
}

#[derive(Clone, Debug)]
pub(super) enum Handle {
    #[cfg(feature = "cuda")]
    Cuda(usize),
    #[cfg(feature = "opencl")]
    OpenCl(super::opencl::Handle),
}

impl Device {
    /// Every device of the enabled APIs, CUDA's first. A driver that is missing or broken has none.
    pub fn all() -> Vec<Device> {
        [Api::Cuda, Api::OpenCl].map(Device::of).concat()
    }

    #[doc(hidden)]
    pub fn of(api: Api) -> Vec<Device> {
        match api {
            #[cfg(feature = "cuda")]
            Api::Cuda => super::cuda::devices(),
            #[cfg(feature = "opencl")]
            Api::OpenCl => super::opencl::devices(),
            #[allow(unreachable_patterns)]
            _ => Vec::new(),
        }
    }

    /// Divides an OpenCL device's compute units among `count` equal sub-devices.
    pub fn partition(&self, count: usize) -> Result<Vec<Device>, Error> {
        let parts = match self.handle {
            #[cfg(feature = "cuda")]
            Handle::Cuda(_) => Err("CUDA has no sub-devices".to_owned()),
            #[cfg(feature = "opencl")]
            Handle::OpenCl(ref handle) => super::opencl::partition(handle, count),
        };
        parts.map_err(|why: String| Error::Driver(format!("cannot divide {self} into {count}: {why}")))
    }

    #[doc(hidden)]
    pub fn engine(&self, bundle: &[u8], size: &[usize]) -> Result<(Box<dyn Engine>, Shape), String> {
        self.load(bundle, size).map(|(engine, shape, _)| (engine, shape))
    }

    fn load(&self, bundle: &[u8], size: &[usize]) -> Result<(Box<dyn Engine>, Shape, Choice), String> {
        let loaded: Result<(_, Shape, Choice), String> = match self.handle {
            #[cfg(feature = "cuda")]
            Handle::Cuda(ordinal) => super::cuda::load(ordinal, bundle, size),
            #[cfg(feature = "opencl")]
            Handle::OpenCl(ref handle) => super::opencl::load(handle, bundle, size),
        };
        loaded.map(|(engine, shape, choice)| (engine, Shape { choice: choice.to_string(), ..shape }, choice))
    }
}

/// Its name, then its platform in parentheses.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

pub(super) fn load_all(bundle: &[u8], chosen: Option<&[Device]>, size: &[usize]) -> Vec<Loaded> {
    let devices = chosen.map_or_else(Device::all, Vec::from);
    let loaded: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> =
            devices.iter().map(|device| scope.spawn(|| device.load(bundle, size))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap_or(Err("its thread panicked".into()))).collect()
    });
    let ranks: Vec<_> =
        loaded.iter().map(|result| result.as_ref().ok().map(|(.., choice)| choice.matched())).collect();
    let has_better_twin = |index: usize| {
        let hardware = &devices[index].hardware;
        let is_better = |other: usize| {
            ranks[other].is_some_and(|rank| ranks[index].is_none_or(|own| (rank, other) < (own, index)))
        };
        !hardware.is_empty()
            && (0..devices.len()).any(|other| devices[other].hardware == *hardware && is_better(other))
    };
    let kept =
        loaded.into_iter().enumerate().filter(|&(index, _)| chosen.is_some() || !has_better_twin(index));
    kept.map(|(index, result)| (devices[index].to_string(), result.map(|(engine, shape, _)| (engine, shape))))
        .collect()
}
