//! Builds the runtime, which the crate embeds so that a user's build does not wait for it.
//!
//! The library is linked into one object that has only the code which the API reaches, and shows only the API's names.
//! So a program links quickly, and may have an SQLite or a Rust library of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use kport_embed::{Result, run};

const EXPORTED: [&str; 7] = ["cuda*", "cuCtx*", "cuModule*", "nvrtc*", "__kport*", "rand", "srand"];

/// Thousands of small sections would be placed one by one in every link.
const JOINED_SECTIONS: &str = "SECTIONS {
    .text 0 : { *(.text .text.*) }
    .rodata 0 : { *(.rodata .rodata.*) }
    .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
    .data 0 : { *(.data .data.*) }
    .bss 0 : { *(.bss .bss.*) }
    .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
    .kport_build 0 : { KEEP(*(.kport_build)) }
}";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (mut build, mut library) = (String::new(), Vec::new());
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        let whole = kport_embed::build("kport-runtime", "staticlib")?;
        build = blake3::hash(&fs::read(&whole)?).to_hex()[..32].into();
        library = fs::read(trim(&whole, &build, &out)?)?;
    }
    println!("cargo::rerun-if-changed=include\ncargo::rerun-if-changed=libraries");
    println!("cargo::rustc-env=KPORT_RUNTIME_BUILD={build}");
    println!("cargo::rustc-env=KPORT_RUNTIME_HASH={}", blake3::hash(&library).to_hex());
    Ok(fs::write(out.join("libcudart.a.lz4"), lz4_flex::compress_prepend_size(&library))?)
}

/// `build` is written into the object, where the runtime compares it with that of each object file.
fn trim(whole: &Path, build: &str, out: &Path) -> Result<PathBuf> {
    let (compiler, [object, archive]) =
        (cc::Build::new().try_get_compiler()?, ["cudart.o", "libcudart.a"].map(|it| out.join(it)));
    let tool = |name: &str| -> Result<Command> {
        let found = compiler.to_command().arg(format!("-print-prog-name={name}")).output()?.stdout;
        let mut command = Command::new(String::from_utf8(found)?.trim());
        command.current_dir(out);
        Ok(command)
    };
    fs::write(out.join("build"), build)?;
    fs::write(out.join("sections.ld"), JOINED_SECTIONS)?;
    let symbols =
        String::from_utf8(tool("nm")?.args(["--defined-only", "--extern-only"]).arg(whole).output()?.stdout)?;
    let is_exported = |name: &&str| {
        EXPORTED.iter().any(|it| it.strip_suffix('*').map_or(it == name, |start| name.starts_with(start)))
    };
    let roots = symbols
        .lines()
        .filter_map(|line| line.rsplit(' ').next())
        .filter(is_exported)
        .filter(|name| !name.ends_with(':'));
    let mut link = tool("ld")?;
    link.args([
        "-r",
        "--gc-sections",
        "--force-group-allocation",
        "--strip-debug",
        "-T",
        "sections.ld",
        "--whole-archive",
    ]);
    run(link.arg(whole).args(roots.map(|name| format!("-u{name}"))).arg("-o").arg(&object))?;
    let mut hide = tool("objcopy")?;
    hide.args([
        "--wildcard",
        "--strip-unneeded",
        "--update-section=.kport_build=build",
        "-R.llvmbc",
        "-R.llvmcmd",
    ]);
    run(hide.args(EXPORTED.map(|name| format!("--keep-global-symbol={name}"))).arg(&object))?;
    _ = fs::remove_file(&archive);
    run(tool("ar")?.arg("qcsD").arg(&archive).arg(&object)).map(|()| archive)
}
