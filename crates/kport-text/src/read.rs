//! Reading files, up to a limit.

use std::io::{self, Read};
use std::path::Path;

/// For a kernel, a header, a template or a spec.
pub const MAX_SOURCE_BYTES: u64 = 16 << 20;

pub fn read_source(path: &Path) -> io::Result<String> {
    Ok(crate::decode(&read_bytes(path, MAX_SOURCE_BYTES)?))
}

/// For a file that a C++ compiler reads too, which takes no wide characters.
pub fn read_narrow_source(path: &Path) -> io::Result<String> {
    let bytes = read_bytes(path, MAX_SOURCE_BYTES)?;
    if bytes.iter().take(16).any(|&byte| byte == 0) {
        let message = format!("the host's compiler cannot read wide characters; {}", crate::SAVE_AS_UTF8);
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(crate::decode(&bytes))
}

pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    // A pipe's length is known only by reading it.
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large(limit));
    }
    Ok(bytes)
}

pub fn too_large(limit: u64) -> io::Error {
    let message = format!("it is larger than the limit of {} MiB; split it", limit >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
