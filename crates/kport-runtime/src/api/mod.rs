//! The C functions, as `cuda_runtime_api.h` and `kport/stubs.h` declare them.
//!
//! A pointer that is only passed on is an [`Address`]. A pointer to read is an `Option<&T>`, and one to write an
//! [`Out`]; a null one is `cudaErrorInvalidValue`. C's enums are `u32`, since a program may pass any value.
#![allow(non_snake_case, clippy::too_many_arguments)]

/// Exports functions that give a `Result`. Each also gets the name by which a file that was built with
/// `--default-stream per-thread` calls it.
macro_rules! api {
    ($($(#[$attribute:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> Result $body:block)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $type),*) -> super::Status {
            super::call(|| $body)
        }

        const _: () = {
            #[unsafe(export_name = concat!(stringify!($name), "_ptsz"))]
            extern "C" fn per_thread($($parameter: $type),*) -> super::Status {
                super::with_stream_per_thread(|| $name($($parameter),*))
            }
        };
    )*};
}

mod arrays;
mod contexts;
mod copies;
mod devices;
mod graph_nodes;
mod graphs;
mod images;
mod kernels;
mod memory;
mod pools;
mod streams;
mod stubs;
mod textures;

use std::cell::Cell;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::backend::Address;
use crate::error::{Error, Result, valid};
use crate::handles::Handle;
use crate::process::{self, DefaultFloatModes};
use crate::stream::{self, Stream};

/// `cudaError_t`
type Status = i32;

thread_local! {
    static LAST_ERROR: Cell<Status> = const { Cell::new(0) };
    /// The stream that the handle 0 names in the current call.
    static NULL_STREAM: Cell<Handle> = const { Cell::new(stream::LEGACY) };
}

/// Where a call leaves a result.
#[repr(transparent)]
struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    fn set(self, value: T) -> Result {
        self.set_with(|| Ok(value))
    }

    /// For a value whose making has effects.
    fn set_with(self, make: impl FnOnce() -> Result<T>) -> Result {
        let place = self.0.ok_or(Error::InvalidValue)?;
        make().map(|value| _ = place.write(value))
    }

    /// For a result that the caller need not want.
    fn offer(self, value: T) {
        _ = self.set(value);
    }
}

impl Out<'_, Address> {
    /// The pointer is null if the allocation fails.
    fn allocate(mut self, make: impl FnOnce() -> Result<Address>) -> Result {
        Out(self.0.as_deref_mut()).set(0)?;
        self.set_with(make)
    }
}

fn given<T>(pointer: Option<&T>) -> Result<&T> {
    pointer.ok_or(Error::InvalidValue)
}

/// An array that the program gave.
fn list<'a, T>(first: *const T, count: usize) -> Result<&'a [T]> {
    valid(count == 0 || !first.is_null())?;
    // SAFETY: the program promises this many elements.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } })
}

fn call(work: impl FnOnce() -> Result) -> Status {
    let _modes = crate::device::may_inherit_float_modes().then(DefaultFloatModes::enter);
    match catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(Error::Unknown)) {
        Ok(()) => 0,
        Err(Error::NotReady) => Error::NotReady as Status,
        Err(error) => {
            LAST_ERROR.set(error as Status);
            error as Status
        }
    }
}

fn with_stream_per_thread(work: impl FnOnce() -> Status) -> Status {
    NULL_STREAM.set(stream::PER_THREAD);
    let status = work();
    NULL_STREAM.set(stream::LEGACY);
    status
}

fn stream(handle: Handle) -> Result<Arc<Stream>> {
    stream::from_handle(if handle == 0 { NULL_STREAM.get() } else { handle })
}

/// For a call that frees something, which programs make from static destructors after the drivers have gone.
fn unless_exited(work: impl FnOnce() -> Result) -> Result {
    if process::has_exited() { Ok(()) } else { work() }
}

#[unsafe(no_mangle)]
extern "C" fn cudaPeekAtLastError() -> Status {
    LAST_ERROR.get()
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetLastError() -> Status {
    LAST_ERROR.take()
}

/// Gives its name and its description.
fn texts(status: Status) -> [*const c_char; 2] {
    let row = Error::TABLE.iter().find(|(error, ..)| *error as Status == status);
    let otherwise = if status == 0 { [c"cudaSuccess", c"no error"] } else { [c"unrecognized error code"; 2] };
    row.map_or(otherwise, |&(_, name, description)| [name, description]).map(|text| text.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorName(status: Status) -> *const c_char {
    texts(status)[0]
}

#[unsafe(no_mangle)]
extern "C" fn cudaGetErrorString(status: Status) -> *const c_char {
    texts(status)[1]
}
