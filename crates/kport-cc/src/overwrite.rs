//! Which files an output may replace. As nvcc's do, programs and objects replace others of their kind.

use std::io::Read;
use std::path::Path;

use crate::flags::Flags;
use crate::{Error, Result};

/// The last line of a file that `--keep` wrote.
pub const KEPT: &str = "\n// Kept by kport cc\n";

#[derive(Clone, Copy)]
pub enum Kind {
    Binary,
    Preprocessed,
    Rules,
    Kept,
}

pub fn check(path: &Path, kind: Kind, flags: &Flags) -> Result<()> {
    let Some(target) = path.canonicalize().ok().filter(|target| target.is_file()) else { return Ok(()) };
    let refuse = |why: &str| Err(Error::Input(format!("{} {why}", path.display())));
    let mut inputs = flags.files().chain(flags.preprocessor.iter().map(Path::new));
    if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        return refuse("is an input; choose another output with -o");
    }
    // It may be a header of this very build, so --force does not help.
    let suffix = target.extension().unwrap_or_default().to_ascii_lowercase();
    if ["cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hpp", "inl"].iter().any(|known| suffix == *known) {
        return refuse("is a source file; choose another output with -o");
    }
    if !flags.force && !is_of_kind(&target, kind).map_err(crate::cannot("read", path))? {
        return refuse("exists and kport did not write it; choose another output, or pass --force");
    }
    Ok(())
}

fn is_of_kind(path: &Path, kind: Kind) -> std::io::Result<bool> {
    // ELF, an archive, a thin one, LLVM's bitcode, Mach-O and Windows.
    const MAGICS: [&[u8]; 6] =
        [b"\x7fELF", b"!<arch>", b"!<thin>", b"BC\xc0\xde", b"\xcf\xfa\xed\xfe", b"MZ"];
    let mut start = Vec::new();
    std::fs::File::open(path)?.take(8192).read_to_end(&mut start)?;
    let first_line = start.split(|&byte| byte == b'\n').next().unwrap_or_default();
    Ok(match kind {
        // A linker that was killed leaves zeros.
        _ if start.iter().take(16).all(|&byte| byte == 0) => true,
        Kind::Binary => MAGICS.iter().any(|magic| start.starts_with(magic)),
        Kind::Preprocessed => start.starts_with(b"# 0 \"") || start.starts_with(b"# 1 \""),
        Kind::Rules => first_line.contains(&b':') || first_line.ends_with(b"\\"),
        Kind::Kept => std::fs::read(path)?.ends_with(KEPT.as_bytes()),
    })
}
