//! Separate compilation.
//!
//! 1. An object that is compiled with `-rdc` carries its unit of device code in a section that no program keeps, and
//!    its stubs refer to a symbol that it does not define.
//! 2. `-dlink`, or the last link, finds the units in its objects and archives, and joins them.
//! 3. The object that it writes has the joined code, and defines each unit's symbol as a reference to its part.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use kport_module::link::{Unit, link};
use kport_module::{DeviceCode, Options};
use kport_translate::native::Switches;
use kport_translate::program;
use memchr::memmem;

use crate::compile::Job;
use crate::flags::Language;
use crate::tools::Tools;
use crate::{Error, Result, cannot, module, native, read, write};

/// Each of these is followed by the name of a unit.
const UNIT: &str = "kport has relocatable code:";
const LINKED: &str = "kport has linked the code:";
const NAME_BYTES: usize = 32;

fn symbol(name: &str) -> String {
    format!("__kport_needs_device_link_{name}")
}

/// The host's assembly with the unit added. `file` is for the unit's bytes.
pub fn embed(assembly: &[u8], code: &DeviceCode, exports: &[u8], file: &Path) -> Result<Vec<u8>> {
    let unit = [module::encode(code), (exports.len() as u64).to_le_bytes().into(), exports.into()].concat();
    let hash = blake3::Hasher::new().update(assembly).update(&unit).finalize().to_hex();
    let name = &hash[..NAME_BYTES];
    write(file, [UNIT.as_bytes(), name.as_bytes(), &unit].concat())?;
    let section = format!("\n.section .kport_unit,\"e\"\n{}", module::include(file));
    let renamed = String::from_utf8_lossy(assembly).replace("__kport_module", &symbol(name));
    Ok((renamed + &section).into_bytes())
}

/// What follows each `mark`: a name, and the rest of the file.
fn marked<'a>(file: &'a [u8], mark: &'static str) -> impl Iterator<Item = (&'a str, &'a [u8])> {
    memmem::find_iter(file, mark).filter_map(move |at| {
        let (name, rest) = file[at + mark.len()..].split_at_checked(NAME_BYTES)?;
        Some((
            str::from_utf8(name).ok().filter(|name| name.bytes().all(|byte| byte.is_ascii_hexdigit()))?,
            rest,
        ))
    })
}

fn decode(bytes: &[u8], is_optional: bool) -> Option<Unit> {
    fn counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (length, rest) = bytes.split_first_chunk()?;
        rest.split_at_checked(u64::from_le_bytes(*length) as usize)
    }
    let (code, rest) = counted(bytes.strip_prefix(env!("KPORT_RUNTIME_BUILD").as_bytes())?)?;
    Some(Unit { code: DeviceCode::decode(code)?, exports: counted(rest)?.0.into(), is_optional })
}

/// The objects and archives among a linker's arguments, those of `-l` included.
fn files(arguments: &[PathBuf]) -> Vec<PathBuf> {
    let with = |flag| arguments.iter().filter_map(move |argument| argument.to_str()?.strip_prefix(flag));
    let libraries = with("-l").filter_map(|name| {
        let archive = name.strip_prefix(':').map_or_else(|| format!("lib{name}.a"), str::to_owned);
        with("-L").map(|folder| Path::new(folder).join(&archive)).find(|path| path.is_file())
    });
    let is_shared = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().split('.').skip(1).any(|part| part == "so"))
    };
    arguments.iter().filter(|path| path.is_file() && !is_shared(path)).cloned().chain(libraries).collect()
}

/// Writes the object that completes the units among a linker's `arguments`. False if there are none left to link.
pub fn device_link(tools: &Tools, arguments: &[PathBuf], object: &Path) -> Result<bool> {
    let mut files =
        files(arguments).into_iter().map(|path| Ok((read(&path)?, path))).collect::<Result<Vec<_>>>()?;
    let is_archive = |bytes: &[u8]| bytes.starts_with(b"!<arch>");
    // As for the host's linker, an object's definition comes before an archive's.
    files.sort_by_key(|(bytes, _)| is_archive(bytes));
    let mut seen: HashSet<_> =
        files.iter().flat_map(|(bytes, _)| marked(bytes, LINKED)).map(|(name, _)| name).collect();
    let (mut names, mut units) = (Vec::new(), Vec::new());
    for (bytes, path) in &files {
        for (name, rest) in marked(bytes, UNIT).filter(|(name, _)| seen.insert(name)) {
            let stale = || std::io::Error::other("it comes from another version of kport; compile it again");
            units.push(
                decode(rest, is_archive(bytes) || tools.flags.keeps_going)
                    .ok_or_else(stale)
                    .map_err(cannot("link", path))?,
            );
            names.push(name);
        }
    }
    if units.is_empty() {
        return Ok(false);
    }
    let (mut code, parts) = link(&units).map_err(Error::Input)?;
    if let Some((compiler, switches)) = native::compiler(tools)?.filter(|_| !code.kernels.is_empty()) {
        let Options { flushes_denormals, keeps_products, .. } = code.options;
        let switches = Switches { debugs: false, flushes_denormals, keeps_products, ..switches };
        let sources = program::print_linked(&mut code, &compiler, switches).map_err(Error::Input)?;
        let job = Job {
            source: object,
            language: Language::Cuda,
            stem: tools.scratch.join("linked"),
            object: object.into(),
        };
        native::build(&job, &(compiler, switches), &sources, &mut code.native)?;
    }
    let [device_code, source] = ["linked.device", "linked.s"].map(|name| tools.scratch.join(name));
    write(&device_code, module::encode(&code))?;
    let mut assembly = module::assembly(&device_code);
    for (name, part) in names.iter().zip(parts) {
        // The runtime's `Reference`.
        let (symbol, variables) = (symbol(name), part.variables.iter().map(|index| format!(", {index}")));
        _ = writeln!(assembly, ".balign 8\n.globl {symbol}\n.hidden {symbol}\n{symbol}:\n.fill 32, 1, 255");
        _ = writeln!(
            assembly,
            ".quad __kport_module - {symbol}, {}, {}{}",
            part.kernels.start,
            part.kernels.end,
            variables.collect::<String>()
        );
    }
    assembly += ".section .kport_unit,\"e\"\n";
    names.iter().for_each(|name| _ = writeln!(assembly, ".ascii \"{LINKED}{name}\""));
    write(&source, assembly + ".section .note.GNU-stack,\"\",%progbits\n")?;
    tools.run("assembling", tools.bare().arg("-c").arg(&source).arg("-o").arg(object)).map(|()| true)
}
