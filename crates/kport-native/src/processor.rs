//! What the processor offers, and its floating-point modes.

use std::arch::asm;
use std::sync::LazyLock;

/// The widest set that this processor has, by the number that compiled code gives it. `None` leaves the scalar
/// versions. `KPORT_NATIVE_VECTORS` sets a limit: `avx2` or `none`.
pub(crate) static VECTORS: LazyLock<Option<u32>> =
    LazyLock::new(|| match std::env::var("KPORT_NATIVE_VECTORS").as_deref() {
        Ok("none") => None,
        Ok("avx2") => widest().map(|number| number.min(1)),
        _ => widest(),
    });

/// The name of the vector instructions in use.
pub fn instruction_set() -> &'static str {
    VECTORS.map_or("none", |number| ["neon", "avx2", "avx512"][number as usize])
}

/// What tells results on this device from those on others.
pub struct Processor {
    pub name: String,
    /// One word in lower case.
    pub vendor: String,
    /// kport's version and the instruction set.
    pub driver: String,
}

impl Processor {
    pub fn describe() -> Self {
        let information = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let field = |name: &str| {
            Some(information.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim())
        };
        Processor {
            name: field("model name").unwrap_or("CPU").into(),
            vendor: field("vendor_id")
                .unwrap_or("arm")
                .to_lowercase()
                .replace("genuine", "")
                .replace("authentic", ""),
            driver: format!("kport {}, {}", env!("CARGO_PKG_VERSION"), instruction_set()),
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn widest() -> Option<u32> {
    macro_rules! has {
        ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt")
        .then(|| 1 + u32::from(has!("avx512f" "avx512vl" "avx512bw" "avx512dq" "avx512cd")))
}

#[cfg(target_arch = "aarch64")]
fn widest() -> Option<u32> {
    Some(0)
}

/// While it lives, the thread rounds to nearest and traps on nothing, as a GPU does. The host's modes and flags
/// come back afterwards.
pub(crate) struct FloatModes([u64; 2]);

impl FloatModes {
    pub fn enter(flushes_denormals: bool) -> Self {
        let (plain, flushing) = if cfg!(target_arch = "x86_64") { (0x1f80, 0x8040) } else { (0, 1 << 24) };
        FloatModes(exchange([plain | if flushes_denormals { flushing } else { 0 }, 0x37f]))
    }
}

impl Drop for FloatModes {
    fn drop(&mut self) {
        exchange(self.0);
    }
}

/// The control words of SSE and of the x87, which the C library also uses.
#[cfg(target_arch = "x86_64")]
fn exchange(new: [u64; 2]) -> [u64; 2] {
    let mut old = [0; 2];
    // SAFETY: only compiled kernels do floating-point arithmetic before the modes are restored.
    unsafe {
        asm!("stmxcsr [{0}]", "fnstcw [{0} + 8]", "ldmxcsr [{1}]", in(reg) &raw mut old, in(reg) &new);
        if old[1] != new[1] {
            asm!("fnclex", "fldcw [{0} + 8]", in(reg) &new);
        }
    }
    old
}

/// The control register and the status register.
#[cfg(target_arch = "aarch64")]
fn exchange(new: [u64; 2]) -> [u64; 2] {
    let (control, status);
    // SAFETY: only compiled kernels do floating-point arithmetic before the modes are restored.
    unsafe {
        asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status);
        asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) new[0], in(reg) new[1]);
    }
    [control, status]
}
