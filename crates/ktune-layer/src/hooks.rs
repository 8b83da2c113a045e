//! The calls that are watched.
//!
//! Each is offered twice: by name, for `LD_PRELOAD`, and to a loader that takes layers. Some loaders take none, and some
//! applications look their functions up by themselves. A call that comes by name goes straight to the driver, so none
//! is seen twice.

use std::ffi::{CStr, c_char, c_void};
use std::mem::offset_of;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering::Relaxed};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_COMMAND_QUEUE, CL_INVALID_CONTEXT, CL_INVALID_EVENT, CL_INVALID_KERNEL};
use opencl_sys::{CL_INVALID_MEM_OBJECT, CL_INVALID_PROGRAM, CL_INVALID_VALUE};

use crate::arguments::{Argument, known, remember_buffer};
use crate::launch::{self, Request};
use crate::{Object, table_of};

/// What lies below the layer.
static BELOW: AtomicPtr<cl_icd_dispatch> = AtomicPtr::new(null_mut());
/// While one is open, waiting for a queue might never end.
static OPEN_USER_EVENTS: AtomicI32 = AtomicI32::new(0);

/// Each body is given `next`, which makes the real call. The expression after `else` answers for a null object.
macro_rules! hooks {
    ($(fn $name:ident($next:ident, $object:ident $(, $parameter:ident: $type:ty)*) -> $result:ty $body:block else $if_null:expr;)*) => {
        $(mod $name {
            use super::*;

            type Next = unsafe extern "C" fn(Object $(, $type)*) -> $result;

            /// # Safety
            /// As for the function that it stands for. `table` has that function.
            #[allow(unused_unsafe)]
            pub unsafe fn through(table: *const cl_icd_dispatch, $object: Object $(, $parameter: $type)*) -> $result {
                // SAFETY: the caller's promise.
                let real = unsafe { table.byte_add(offset_of!(cl_icd_dispatch, $name)).cast::<Next>().read() };
                // SAFETY: the application's own arguments.
                let $next = |$($parameter: $type),*| unsafe { real($object $(, $parameter)*) };
                $body
            }

            #[unsafe(export_name = stringify!($name))]
            unsafe extern "C" fn by_name($object: Object $(, $parameter: $type)*) -> $result {
                // SAFETY: the object's driver has the function, since the application calls it.
                if $object.is_null() { $if_null } else { unsafe { through(table_of($object), $object $(, $parameter)*) } }
            }

            pub unsafe extern "C" fn as_layer($object: Object $(, $parameter: $type)*) -> $result {
                // SAFETY: it was installed only if the table below has the function.
                if $object.is_null() { $if_null } else { unsafe { through(BELOW.load(Relaxed), $object $(, $parameter)*) } }
            }
        })*

        fn install(table: &mut [usize]) {
            $(if let Some(entry) = table.get_mut(offset_of!(cl_icd_dispatch, $name) / size_of::<usize>()) {
                *entry = $name::as_layer as *const () as usize;
            })*
        }
    };
}

fn refuse(error: *mut i32, code: i32) -> Object {
    // SAFETY: the application's pointer is null or valid.
    unsafe { error.as_mut() }.into_iter().for_each(|error| *error = code);
    null_mut()
}

hooks! {
    fn clCreateBuffer(next, context, flags: u64, bytes: usize, host: *mut c_void, error: *mut i32) -> Object {
        remember_buffer(next(flags, bytes, host, error))
    } else refuse(error, CL_INVALID_CONTEXT);

    fn clCreateBufferWithProperties(
        next, context, list: *const u64, flags: u64, bytes: usize, host: *mut c_void, error: *mut i32
    ) -> Object {
        remember_buffer(next(list, flags, bytes, host, error))
    } else refuse(error, CL_INVALID_CONTEXT);

    fn clCreateSubBuffer(next, buffer, flags: u64, kind: u32, region: *const c_void, error: *mut i32) -> Object {
        remember_buffer(next(flags, kind, region, error))
    } else refuse(error, CL_INVALID_MEM_OBJECT);

    fn clBuildProgram(
        next, program, count: u32, devices: *const Object, options: *const c_char, notify: usize, data: usize
    ) -> i32 {
        if launch::is_watching() {
            // Once the application has released it, Intel's driver no longer gives its source, though its kernels live.
            driver!(program => clRetainProgram(program));
            // SAFETY: the application's options are null or a string.
            let text = (!options.is_null()).then(|| unsafe { CStr::from_ptr(options) }.to_string_lossy());
            known().options.insert(program as usize, text.unwrap_or_default().into());
        }
        next(count, devices, options, notify, data)
    } else CL_INVALID_PROGRAM;

    fn clSetKernelArg(next, kernel, index: u32, bytes: usize, value: *const u8) -> i32 {
        let status = next(index, bytes, value);
        if status == 0 {
            // SAFETY: the driver has just read these bytes.
            let copy = || Argument::Value(unsafe { std::slice::from_raw_parts(value, bytes) }.into());
            known().set(kernel, index, Some(if value.is_null() { Argument::Local(bytes) } else { copy() }));
        }
        status
    } else CL_INVALID_KERNEL;

    fn clSetKernelArgSVMPointer(next, kernel, index: u32, pointer: *const c_void) -> i32 {
        known().set(kernel, index, None);
        next(index, pointer)
    } else CL_INVALID_KERNEL;

    fn clCreateUserEvent(next, context, error: *mut i32) -> Object {
        let event = next(error);
        OPEN_USER_EVENTS.fetch_add((!event.is_null()).into(), Relaxed);
        event
    } else refuse(error, CL_INVALID_CONTEXT);

    fn clSetUserEventStatus(next, event, state: i32) -> i32 {
        let status = next(state);
        OPEN_USER_EVENTS.fetch_sub((status == 0).into(), Relaxed);
        status
    } else CL_INVALID_EVENT;

    fn clEnqueueNDRangeKernel(
        next, queue, kernel: Object, axes: u32, offset: *const usize, global: *const usize, local: *const usize,
        wait_count: u32, waits: *const Object, event: *mut Object
    ) -> i32 {
        let enqueue = |event| next(kernel, axes, offset, global, local, wait_count, waits, event);
        let is_valid = !kernel.is_null() && !global.is_null() && (1..=3).contains(&axes) && waits.is_null() == (wait_count == 0);
        if !is_valid || OPEN_USER_EVENTS.load(Relaxed) > 0 {
            return enqueue(event);
        }
        let (offset, global, local) = (list(offset, axes), list(global, axes), list(local, axes));
        launch::observe(Request { queue, kernel, offset, global, local, waits: list(waits, wait_count), event }, &enqueue)
    } else CL_INVALID_COMMAND_QUEUE;
}

fn list<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the application promises this many.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

#[unsafe(no_mangle)]
extern "C" fn clGetLayerInfo(
    name: u32,
    room: usize,
    value: Option<&mut u32>,
    bytes: Option<&mut usize>,
) -> i32 {
    const LAYER_API_VERSION: u32 = 0x4240;
    if name != LAYER_API_VERSION || value.is_some() && room < size_of::<u32>() {
        return CL_INVALID_VALUE;
    }
    value.into_iter().for_each(|version| *version = 100);
    bytes.into_iter().for_each(|bytes| *bytes = size_of::<u32>());
    0
}

#[unsafe(no_mangle)]
extern "C" fn clInitLayer(
    count: u32,
    below: *mut cl_icd_dispatch,
    own_count: &mut u32,
    own: &mut *const usize,
) -> i32 {
    // An application may hold two loaders, and the hooks have room for one.
    if BELOW.compare_exchange(null_mut(), below, Relaxed, Relaxed).is_err() {
        return CL_INVALID_VALUE;
    }
    let table = list(below.cast::<usize>(), count).to_vec().leak();
    install(table);
    (*own_count, *own) = (count, table.as_ptr());
    0
}
