//! Keeps a program's `rand` to itself.
//!
//! The compilers inside drivers seed it from the clock and draw from it, on threads of their own too, so a program's
//! data would depend on whether its kernels were cached. Here `rand` and `srand` look at who called them. They are
//! weak, so that a program may define its own.

use std::cell::Cell;
use std::ffi::{CStr, c_int, c_long, c_uint, c_void};
use std::hash::{BuildHasher, RandomState};

const DRIVERS: [&str; 9] = [
    "/libLLVM",
    "/libclang",
    "/libcommon_clang",
    "/libopencl-clang",
    "/libintelocl",
    "/libpocl",
    "/libnvidia-",
    "/libcuda.",
    "/libnvrtc",
];

// Each adds its return address as one more argument, which Rust has no other way to learn.
#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(
    ".text; .weak rand, srand; .type rand, @function; .type srand, @function",
    "rand: mov rdi, [rsp]; jmp {draw}",
    "srand: mov rsi, [rsp]; jmp {seed}",
    draw = sym draw,
    seed = sym seed,
);
#[cfg(target_arch = "aarch64")]
std::arch::global_asm!(
    ".text; .weak rand, srand; .type rand, %function; .type srand, %function",
    "rand: mov x0, lr; b {draw}",
    "srand: mov x1, lr; b {seed}",
    draw = sym draw,
    seed = sym seed,
);

// In glibc, `rand` is `random`.
unsafe extern "C" {
    safe fn random() -> c_long;
    safe fn srandom(seed: c_uint);
}

extern "C" fn draw(caller: usize) -> c_int {
    match is_in_driver(caller) {
        true => (RandomState::new().hash_one(caller) >> 33) as c_int,
        false => random() as c_int,
    }
}

extern "C" fn seed(seed: c_uint, caller: usize) {
    if !is_in_driver(caller) {
        srandom(seed);
    }
}

/// A part of a loaded library or of the program.
#[derive(Clone, Copy)]
struct Segment {
    start: usize,
    bytes: usize,
    is_drivers: bool,
}

fn is_in_driver(caller: usize) -> bool {
    thread_local!(static LAST: Cell<Segment> = const { Cell::new(Segment { start: 0, bytes: 0, is_drivers: false }) });
    let mut segment = LAST.get();
    if caller.wrapping_sub(segment.start) >= segment.bytes {
        segment = Segment { start: caller, bytes: 1, is_drivers: false };
        // SAFETY: `widen` is given the segment that it expects.
        unsafe { libc::dl_iterate_phdr(Some(widen), (&raw mut segment).cast()) };
        LAST.set(segment);
    }
    segment.is_drivers
}

/// Makes a segment of one byte the whole one that holds that byte, if `library` has it.
unsafe extern "C" fn widen(library: *mut libc::dl_phdr_info, _: usize, segment: *mut c_void) -> c_int {
    // SAFETY: the loader describes a library that stays loaded during this call.
    let (segment, base, name, parts) = unsafe {
        let library = &*library;
        let parts = std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into());
        (&mut *segment.cast::<Segment>(), library.dlpi_addr, CStr::from_ptr(library.dlpi_name), parts)
    };
    for part in parts.iter().filter(|part| part.p_type == libc::PT_LOAD) {
        let (start, bytes) = ((base + part.p_vaddr) as usize, part.p_memsz as usize);
        if segment.start.wrapping_sub(start) < bytes {
            let is_drivers = DRIVERS.iter().any(|driver| name.to_string_lossy().contains(driver));
            *segment = Segment { start, bytes, is_drivers };
            return 1;
        }
    }
    0
}
