//! The library that `ktune app` loads into an OpenCL application, to save its launches.
//!
//! It links to no loader. Its own calls go through the dispatch table that starts each of a driver's objects, so it
//! works with whichever loader the application brings.
//!
//! Internal to ktune: nothing here is a stable API.
#![allow(non_snake_case, clippy::too_many_arguments)]

/// Calls the driver that made `$object`.
macro_rules! driver {
    ($object:expr => $name:ident($($argument:expr),*)) => {
        // SAFETY: the object is the application's, and each of a driver's objects starts with its table.
        unsafe { (*crate::table_of($object)).$name.map(|function| function($($argument),*)) }
    };
}

mod arguments;
mod hooks;
mod launch;

use std::ffi::c_void;

use opencl_sys::cl_icd::cl_icd_dispatch;

/// Any of OpenCL's handles.
type Object = *mut c_void;

/// A driver's table may end before ours does, so it is never borrowed whole.
unsafe fn table_of(object: Object) -> *const cl_icd_dispatch {
    // SAFETY: the caller gives a live object.
    unsafe { *object.cast() }
}
