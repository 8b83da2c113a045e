//! Telling compiled code from source.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// PTX's `.version` follows a short comment.
const SNIFFED_BYTES: u64 = 1024;

/// Fails, and names the format, if the file's suffix or its first bytes show that it is no source.
pub fn refuse_compiled(path: &Path) -> io::Result<()> {
    let Some(format) = by_suffix(path).or_else(|| by_contents(path)) else { return Ok(()) };
    let path = path.display();
    Err(io::Error::other(format!(
        "{path} is {format}, and only source is supported; pass its CUDA source or OpenCL C"
    )))
}

fn by_suffix(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "ptx" => "PTX",
        "cubin" | "fatbin" | "hsaco" => "a device binary",
        "spv" => "SPIR-V",
        _ => return None,
    })
}

fn by_contents(path: &Path) -> Option<&'static str> {
    let mut start = Vec::new();
    // A pipe can be read only once.
    path.is_file().then(|| File::open(path))?.ok()?.take(SNIFFED_BYTES).read_to_end(&mut start).ok()?;
    match start.first_chunk()? {
        b"\x7fELF" | b"\x50\xed\x55\xba" | b"BC\xc0\xde" => Some("a binary"),
        b"\x03\x02\x23\x07" => Some("SPIR-V"),
        _ => {
            let text = String::from_utf8_lossy(&start);
            let first =
                text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"))?;
            first.starts_with(".version").then_some("PTX")
        }
    }
}
