//! The runtime as a guest in the program's process: its start, its exit, its forks and its floating-point modes.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::{device, profile, tuning};

static HAS_EXITED: AtomicBool = AtomicBool::new(false);
static HAS_LOST_DRIVER: AtomicBool = AtomicBool::new(false);
/// The process that opened a device. A forked child has none of the drivers' threads.
static OWNER: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// Set while the program's host function runs, where CUDA allows no call that uses a stream.
    pub static IS_IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    static DRAIN: Drain = const { Drain };
}

#[used]
#[unsafe(link_section = ".init_array.00101")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    for (name, value) in ktune_device::DRIVER_SETTINGS {
        if std::env::var_os(name).is_none() {
            // SAFETY: this runs before the program has threads that could read the environment.
            unsafe { std::env::set_var(name, value) };
        }
    }
    tuning::capture::hide_from_layer();
    DRAIN.with(|_| ());
}

/// A driver's threads crash if its statics are destroyed while they work, and that may come before any `atexit`
/// handler of ours. The exiting thread's own variables are destroyed earlier still.
struct Drain;

impl Drop for Drain {
    fn drop(&mut self) {
        drain();
    }
}

fn drain() {
    if is_owner() && !has_exited() && !IS_IN_CALLBACK.get() {
        let _modes = DefaultFloatModes::enter();
        device::open_sessions().iter().for_each(|session| _ = session.finish());
    }
}

/// Call it after opening a driver, so that the handler runs before those of the driver.
pub fn prepare_exit() {
    extern "C" fn exit() {
        drain();
        if is_owner() && !has_exited() {
            profile::write();
            tuning::capture::finish();
        }
        HAS_EXITED.store(true, Relaxed);
    }
    OWNER.store(std::process::id(), Relaxed);
    // SAFETY: the handler has the type that C expects.
    unsafe { libc::atexit(exit) };
}

/// Call it after opening a driver, whose threads a forked child would wait for in vain.
pub fn watch_forks() {
    extern "C" fn in_child() {
        HAS_LOST_DRIVER.store(true, Relaxed);
    }
    // SAFETY: the handler has the type that C expects.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

pub fn has_lost_driver() -> bool {
    HAS_LOST_DRIVER.load(Relaxed)
}

pub fn has_exited() -> bool {
    HAS_EXITED.load(Relaxed)
}

pub fn is_owner() -> bool {
    OWNER.load(Relaxed) == std::process::id()
}

/// Room for any platform's `fenv_t`.
type FloatModes = [u64; 8];

unsafe extern "C" {
    fn fegetenv(modes: *mut FloatModes) -> c_int;
    fn fesetenv(modes: *const FloatModes) -> c_int;
}

/// While this lives, the program's traps and rounding mode are off. A CPU's driver runs kernels on the calling thread,
/// or on threads that inherit its modes.
pub struct DefaultFloatModes(FloatModes);

impl DefaultFloatModes {
    pub fn enter() -> Self {
        const FE_DFL_ENV: *const FloatModes = usize::MAX as _;
        let mut modes = FloatModes::default();
        // SAFETY: `modes` is large enough, and the second argument is the C library's name for the default modes.
        unsafe { (fegetenv(&raw mut modes), fesetenv(FE_DFL_ENV)) };
        DefaultFloatModes(modes)
    }
}

impl Drop for DefaultFloatModes {
    fn drop(&mut self) {
        // SAFETY: these are the modes that `enter` saved.
        unsafe { fesetenv(&raw const self.0) };
    }
}
