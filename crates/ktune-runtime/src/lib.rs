//! Picks, loads and launches the tuned kernels that `ktune-build` embedded.
//!
//! Enable the feature `opencl`, `cuda` or `native`, or several. The functions to call are generated, one module
//! per kernel; this crate holds the types that they return.
//!
//! ```ignore
//! mod kernels {
//!     include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
//! }
//!
//! let gemm = kernels::gemm::OpenCl::load(&context, device, kernels::gemm::Size { n: 1024 })?;
//! println!("{}", gemm.choice());
//! unsafe { gemm.launch(&queue, &mut c, &a, &b, 1024) }?.wait()?;
//! ```

// With no feature, as in a build script, only the format is used.
#![cfg_attr(not(any(feature = "opencl", feature = "cuda")), allow(dead_code))]

mod choice;
#[cfg(feature = "cuda")]
mod cuda;
mod format;
#[cfg(feature = "native")]
mod native;
#[cfg(feature = "opencl")]
mod opencl;
mod plan;
mod select;
#[cfg(any(feature = "opencl", feature = "cuda"))]
mod split;
#[cfg(test)]
mod tests;

pub use choice::{Choice, Match};
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use split::{Device, Share};

/// Why a kernel could not be loaded or launched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No embedded variant runs on this device at this size. The text gives each one's reason.
    #[error("{0}")]
    NoVariant(String),
    /// An argument disagrees with the size or the device that the kernel was loaded for.
    #[error("{0}")]
    Argument(String),
    /// A call to the driver failed.
    #[error("{0}")]
    Driver(String),
    /// The embedded data is damaged, or comes from a newer `ktune-build`.
    #[error("{0}")]
    Bundle(String),
}

/// For `ktune-build` and the code that it generates. It may change in any release.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "native")]
    pub use crate::native::NativeKernel;
    pub use crate::{format::*, plan::Arg, select::load};
    #[cfg(any(feature = "opencl", feature = "cuda"))]
    pub use crate::{
        select::load_split,
        split::{Engine, Host, Loaded, Shape, SplitKernel},
    };
    #[cfg(feature = "cuda")]
    pub use {
        crate::cuda::{CudaKernel, cuda_buffer, cuda_buffer_mut},
        cudarc,
    };
    #[cfg(feature = "opencl")]
    pub use {
        crate::opencl::{OpenClKernel, opencl_buffer},
        opencl3,
    };
}

/// Keeps generated items only if the feature is on.
#[doc(hidden)]
#[macro_export]
#[cfg(feature = "opencl")]
macro_rules! if_opencl { ($($item:item)*) => { $($item)* }; }

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "opencl"))]
macro_rules! if_opencl {
    ($($item:item)*) => {};
}

#[doc(hidden)]
#[macro_export]
#[cfg(feature = "native")]
macro_rules! if_native { ($($item:item)*) => { $($item)* }; }

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "native"))]
macro_rules! if_native {
    ($($item:item)*) => {};
}

#[doc(hidden)]
#[macro_export]
#[cfg(feature = "cuda")]
macro_rules! if_cuda { ($($item:item)*) => { $($item)* }; }

#[doc(hidden)]
#[macro_export]
#[cfg(not(feature = "cuda"))]
macro_rules! if_cuda {
    ($($item:item)*) => {};
}

#[doc(hidden)]
#[macro_export]
#[cfg(any(feature = "opencl", feature = "cuda"))]
macro_rules! if_either { ($($item:item)*) => { $($item)* }; }

#[doc(hidden)]
#[macro_export]
#[cfg(not(any(feature = "opencl", feature = "cuda")))]
macro_rules! if_either {
    ($($item:item)*) => {};
}
