//! What kernels print and why they stopped, and the heap's first state. The front end's `program.h` uses both.
//!
//! A stream has a report buffer of its own while it has unfinished kernels that may write one. So it can be read as
//! soon as that stream has been waited for, whatever the others do.

use std::ffi::{CStr, CString, c_int};
use std::sync::Arc;

use crate::backend::{Address, Memory, MemoryKind, PRINTF_LIMIT};
use crate::device::Device;
use crate::error::{Error, Result, warn};

use crate::session::Session;

/// Records hold their formats, so they need more room than CUDA's.
const REPORT_GROWTH: usize = 16;
/// The fields of `__kp_report_buffer` before its records: the status, the bytes used, the capacity and a clock.
const HEADER_BYTES: usize = 16;

pub struct Report {
    memory: Memory,
    capacity: usize,
}

impl Report {
    /// One that no stream has.
    pub fn take(session: &Session) -> Result<Arc<Self>> {
        if let Some(spare) = session.reports.lock().pop() {
            return Ok(spare);
        }
        let capacity =
            session.device.limits.lock()[PRINTF_LIMIT].clamp(4096, (1 << 30) / REPORT_GROWTH) * REPORT_GROWTH;
        let memory = session.context.allocate_argument(MemoryKind::Device, HEADER_BYTES + capacity + 1)?;
        session
            .context
            .write(memory.address, [0, 0, capacity as u32, 0].map(u32::to_ne_bytes).as_flattened())?;
        Ok(Arc::new(Report { memory, capacity }))
    }

    pub fn address(&self) -> Address {
        self.memory.address
    }

    /// Prints the records, notes a fault, and empties the buffer. No kernel may be writing to it.
    pub fn collect(&self, session: &Session) -> Result {
        let mut header = [[0; 4]; 2];
        session.watch(session.context.read(self.address(), header.as_flattened_mut()))?;
        let [status, used] = header.map(u32::from_ne_bytes);
        if (status, used) == (0, 0) {
            return Ok(());
        }
        let mut records = vec![0; self.capacity.min(used as usize)];
        session.context.read(self.address() + HEADER_BYTES, &mut records)?;
        let mut records = Records(&records);
        while let Some((is_error, text)) = records.next() {
            print(is_error, &text);
        }
        if used as usize > self.capacity {
            warn("some device output was lost; raise cudaLimitPrintfFifoSize, or synchronize more often");
        }
        if status != 0 {
            session.set_fault(Error::from_code(status as i32).unwrap_or(Error::LaunchFailure));
        }
        session.context.write(self.address(), &[0; 8])
    }
}

/// Through C's streams, so that it keeps its place among the program's own output.
fn print(is_error: bool, text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        static stderr: *mut libc::FILE;
    }
    // SAFETY: the C library keeps both streams for the life of the process.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), if is_error { stderr } else { stdout }) };
}

/// Each record is a stream's number, a format, its arguments and a zero. An argument is a letter for its kind, and then
/// a string or 8 bytes.
struct Records<'a>(&'a [u8]);

#[derive(Clone, Copy)]
struct Argument<'a> {
    integer: i64,
    real: f64,
    text: &'a CStr,
}

/// `snprintf` with one argument.
macro_rules! formatted {
    ($spec:expr, $value:expr) => {{
        let (spec, value) = (CString::new($spec).unwrap_or_default(), $value);
        // SAFETY: the caller built a specification for this type, and the second call is given the room that it needs.
        unsafe {
            let mut text = vec![0u8; libc::snprintf(std::ptr::null_mut(), 0, spec.as_ptr(), value).max(0) as usize + 1];
            libc::snprintf(text.as_mut_ptr().cast(), text.len(), spec.as_ptr(), value);
            text.pop();
            text
        }
    }};
}

impl<'a> Records<'a> {
    /// Gives whether the record is for standard error, and its text.
    fn next(&mut self) -> Option<(bool, Vec<u8>)> {
        let stream = self.0.split_off_first().filter(|&&stream| stream != 0)?;
        let (mut format, mut text) = (self.string()?.to_bytes(), Vec::new());
        while let Some(&byte) = format.split_off_first() {
            match byte {
                b'%' => text.extend(self.convert(&mut format)),
                _ => text.push(byte),
            }
        }
        while self.0.first().is_some_and(|&kind| kind != 0) {
            self.argument();
        }
        self.0.split_off_first();
        Some((*stream == 2, text))
    }

    fn string(&mut self) -> Option<&'a CStr> {
        let text = CStr::from_bytes_until_nul(self.0).ok();
        self.0 = &self.0[text.map_or(self.0.len(), |text| text.count_bytes() + 1)..];
        text
    }

    fn argument(&mut self) -> Argument<'a> {
        let missing = Argument { integer: 0, real: 0.0, text: c"(null)" };
        let Some((&kind @ 1.., rest)) = self.0.split_first() else { return missing };
        self.0 = rest;
        if kind == b's' {
            return Argument { text: self.string().unwrap_or(missing.text), ..missing };
        }
        let (bits, rest) =
            self.0.split_first_chunk().map_or((0, &[][..]), |(bits, rest)| (u64::from_le_bytes(*bits), rest));
        self.0 = rest;
        match kind {
            b'f' => Argument { real: f32::from_bits(bits as u32).into(), ..missing },
            b'd' => Argument { real: f64::from_bits(bits), ..missing },
            _ => Argument { integer: bits as i64, ..missing },
        }
    }

    /// Takes the conversion that `format` starts with, after its `%`.
    fn convert(&mut self, format: &mut &[u8]) -> Vec<u8> {
        let (mut spec, mut shorts, mut is_long) = (b"%".to_vec(), 0, false);
        let letter = loop {
            match format.split_off_first() {
                None => return Vec::new(),
                Some(b'*') => spec.extend((self.argument().integer as c_int).to_string().bytes()),
                Some(b'h') => shorts += 1,
                Some(b'l' | b'L' | b'z' | b'j' | b't') => is_long = true,
                Some(&option @ (b'-' | b'+' | b' ' | b'#' | b'.' | b'0'..=b'9')) => spec.push(option),
                Some(&letter) => break letter,
            }
        };
        let spec = |length: &[u8]| [&spec, length, &[letter]].concat();
        match letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' if is_long => {
                formatted!(spec(b"ll"), self.argument().integer)
            }
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'c' => {
                formatted!(spec(&b"hh"[..shorts.min(2)]), self.argument().integer as c_int)
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                formatted!(spec(b""), self.argument().real)
            }
            b's' => formatted!(spec(b""), self.argument().text.as_ptr()),
            b'p' => formatted!(spec(b""), self.argument().integer as *const u8),
            _ => vec![letter],
        }
    }
}

/// Gives the first bytes of `__kp_heap_buffer`, and its whole size. The rest of it is zeros.
pub fn empty_heap(limit: usize, device: &Device) -> (Vec<u8>, usize) {
    const UNIT_BYTES: usize = 16;
    const UNITS_IN_WORD: usize = 32;
    // Each allocation has a header, so more than the limit may be taken. As much again keeps gaps easy to find.
    let ample = device.backend.description().memory_bytes / 5;
    let [quota, units] = [2, 4].map(|growth| {
        (limit.max(limit.saturating_mul(growth).min(ample)) / UNIT_BYTES).min(i32::MAX as usize)
    });
    // The bitmap takes whole units too.
    let words = units.div_ceil(UNITS_IN_WORD).max(1).next_multiple_of(4);
    let header = [words as u32, quota as u32].map(u32::to_ne_bytes).concat();
    (header, 2 * UNIT_BYTES + words * (size_of::<u32>() + UNITS_IN_WORD * UNIT_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_formatted_as_c_would_and_a_cut_one_does_no_harm() {
        let mut bytes = b"\x01%*d|%hhu|%5.1f|%s|%lx|%%|%d\n\0".to_vec();
        for (kind, bits) in [(b'i', 3), (b'i', 7), (b'i', 257), (b'f', 1.25f32.to_bits().into())] {
            bytes.extend([kind].into_iter().chain(u64::to_le_bytes(bits)));
        }
        bytes.extend(b"sword\0i".iter().chain(&(1u64 << 40).to_le_bytes()).chain(b"\0"));
        assert_eq!(Records(&bytes).next(), Some((false, b"  7|1|  1.2|word|10000000000|%|0\n".to_vec())));
        for length in 0..bytes.len() {
            let mut cut = Records(&bytes[..length]);
            cut.next();
            assert_eq!(cut.next(), None);
        }
    }
}
