//! Kernel code runs on stacks of its own, for three reasons: a thread can stop at a barrier, a kernel's large
//! arrays fit whatever the host thread's stack is, and after a bad access the stack can simply be abandoned.

use std::arch::naked_asm;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

/// Where a coroutine stopped: its stack pointer.
pub struct Coroutine(usize);

thread_local! {
    /// While a coroutine runs, where its caller stopped. Otherwise null.
    static CALLER: Cell<*const usize> = const { Cell::new(std::ptr::null()) };
    static BAD_ADDRESS: Cell<Option<usize>> = const { Cell::new(None) };
}

impl Coroutine {
    pub const FINISHED: Self = Coroutine(0);

    /// # Safety
    /// The memory below `top`, which is a multiple of 16, must be free for it for as long as it is resumed.
    pub unsafe fn new(top: usize, entry: unsafe extern "C" fn(usize) -> !, argument: usize) -> Self {
        let mut frame = [0; FRAME_WORDS];
        (frame[0], frame[1], frame[RETURN_WORD]) = (argument, entry as usize, start as *const () as usize);
        let bottom = top - size_of_val(&frame);
        // SAFETY: the caller gave this memory.
        unsafe { (bottom as *mut [usize; FRAME_WORDS]).write(frame) };
        Coroutine(bottom)
    }

    /// Runs it until it suspends itself. Fails with the address if it made a bad access, after which it is dead.
    ///
    /// # Safety
    /// It must be new or suspended.
    pub unsafe fn resume(this: *mut Self) -> Result<(), usize> {
        let mut caller = 0;
        CALLER.set(&raw const caller);
        // SAFETY: its stack holds the frame that `switch` expects.
        unsafe { switch(&raw mut caller, (*this).0) };
        CALLER.set(std::ptr::null());
        BAD_ADDRESS.take().map_or(Ok(()), Err)
    }

    /// # Safety
    /// It must be the one that is running.
    pub unsafe fn suspend(this: *mut Self) {
        // SAFETY: `resume` left the caller's frame there.
        unsafe { switch(&raw mut (*this).0, *CALLER.get()) }
    }

    /// Ends the one that is running.
    ///
    /// # Safety
    /// There must be one, and nothing on its stack may need dropping.
    pub unsafe fn abandon() -> ! {
        // SAFETY: as above.
        unsafe { Self::suspend(&mut Coroutine(0)) };
        unreachable!("nothing resumes it")
    }
}

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
static EARLIER_HANDLERS: OnceLock<[libc::sigaction; 2]> = OnceLock::new();

/// From now on a bad access ends its coroutine. One in host code goes to the handler that the program had.
pub fn catch_bad_accesses() {
    EARLIER_HANDLERS.get_or_init(|| {
        // SAFETY: zeros are a valid action, and the handler has the signature that SA_SIGINFO asks for.
        SIGNALS.map(|signal| unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

unsafe extern "C" fn on_signal(signal: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passed valid information, and an earlier handler has the signature that its flags say.
    unsafe {
        let is_sent = (*information).si_code <= 0;
        if !CALLER.get().is_null() && !is_sent {
            BAD_ADDRESS.set(Some((*information).si_addr() as usize));
            Coroutine::abandon();
        }
        let Some(earlier) = EARLIER_HANDLERS.get().map(|all| &all[usize::from(signal != SIGNALS[0])]) else {
            return;
        };
        match earlier.sa_sigaction {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::sigaction(signal, earlier, std::ptr::null_mut());
                if is_sent {
                    libc::raise(signal);
                }
            }
            handler if earlier.sa_flags & libc::SA_SIGINFO != 0 => {
                type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
                std::mem::transmute::<usize, Handler>(handler)(signal, information, context)
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

/// A stopped stack holds the registers that a call preserves, and the address to go on at.
const FRAME_WORDS: usize = if cfg!(target_arch = "x86_64") { 7 } else { 20 };
const RETURN_WORD: usize = if cfg!(target_arch = "x86_64") { 6 } else { 11 };

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn switch(from: *mut usize, to: usize) {
    naked_asm!(
        "push rbp; push r15; push r14; push r13; push r12; push rbx",
        "mov [rdi], rsp; mov rsp, rsi",
        "pop rbx; pop r12; pop r13; pop r14; pop r15; pop rbp",
        "ret",
    )
}

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn start() {
    naked_asm!(".cfi_startproc", ".cfi_undefined rip", "mov rdi, rbx; call r12; ud2", ".cfi_endproc")
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn switch(from: *mut usize, to: usize) {
    naked_asm!(
        "stp x19, x20, [sp, #-160]!; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48]",
        "stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "mov x2, sp; str x2, [x0]; mov sp, x1",
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]",
        "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x25, x26, [sp, #48]; ldp x19, x20, [sp], #160",
        "ret",
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn start() {
    naked_asm!(".cfi_startproc", ".cfi_undefined x30", "mov x0, x19; blr x20; brk #0", ".cfi_endproc")
}
