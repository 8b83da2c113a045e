//! What the code that kport writes into a file's host half calls.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::kernels::{self, Configuration, Sizes};
use super::{call, list};
use crate::backend::Address;
use crate::device::NEWEST_ARCHITECTURE;
use crate::error::Error;
use crate::handles::Handle;
use crate::module::{self, Stub, SymbolKind, abort};

thread_local! {
    /// A launch's arguments may launch kernels themselves. It has no destructor, since static ones launch kernels too.
    static CONFIGURED: RefCell<std::mem::ManuallyDrop<SmallVec<[Configuration; 4]>>> = RefCell::default();
}

#[unsafe(no_mangle)]
extern "C" fn __kport_add_architecture(architecture: i32) {
    NEWEST_ARCHITECTURE.fetch_max(architecture, Relaxed);
}

#[unsafe(no_mangle)]
pub(super) extern "C" fn __kport_add_stub(stub: &'static Stub) -> bool {
    module::add_stub(stub);
    true
}

/// Gives the address at which host code is to use the variable.
#[unsafe(no_mangle)]
pub(super) extern "C" fn __kport_add_symbol(
    module: Address,
    index: i32,
    host: Address,
    bytes: usize,
    kind: SymbolKind,
) -> Address {
    let (symbol, mut address) = (module::symbol(module, index as usize), host);
    let variable = symbol.variable();
    if matches!(kind, SymbolKind::Plain | SymbolKind::Managed) && bytes != variable.bytes {
        let (name, on_device) = (&variable.name, variable.bytes);
        abort(&format!(
            "`{name}` has {bytes} bytes on the host and {on_device} on the device; its type must not depend on __CUDA_ARCH__"
        ));
    }
    if kind == SymbolKind::Managed {
        // Without a device, the host's own copy serves.
        call(|| symbol.module.managed_address(symbol.index).map(|managed| address = managed));
    }
    symbol.register(address, kind);
    address
}

#[unsafe(no_mangle)]
extern "C" fn __kport_configure(grid: Sizes, block: Sizes, shared_bytes: usize, stream: Handle) {
    CONFIGURED.with_borrow_mut(|stack| stack.push(Configuration::new(grid, block, shared_bytes, stream)));
}

#[unsafe(no_mangle)]
extern "C" fn __kport_launch(stub: &Stub, arguments: *const *const u8, sizes: *const usize, count: usize) {
    call(|| {
        let configuration =
            CONFIGURED.with_borrow_mut(|stack| stack.pop()).ok_or(Error::MissingConfiguration)?;
        let (kernel, sizes) = (stub.kernel()?, list(sizes, count)?);
        let on_device = |index: usize| kernel.code.parameters.get(index).map(|parameter| &parameter.bytes);
        if let Some(index) = (0..=count).find(|&index| sizes.get(index) != on_device(index)) {
            return Err(Error::InvalidValue.because(format!(
                "argument {} of `{}` has one size on the host and another on the device; its type must not depend on \
                 __CUDA_ARCH__",
                index + 1,
                kernel.name()
            )));
        }
        kernels::launch(kernel, configuration.stream, configuration.shape()?, arguments)
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kport_device_only(function: *const c_char) -> ! {
    // SAFETY: it is the function's `__func__`.
    let name = unsafe { CStr::from_ptr(function) }.to_string_lossy();
    abort(&format!("host code called the __device__ function `{name}`; declare it `__host__ __device__`"))
}
