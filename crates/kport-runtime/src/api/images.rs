//! NVRTC, and the driver API's modules.
//!
//! `kport cc` makes a shared object of the source, and that, in hexadecimal, stands for PTX. When it is loaded, its
//! kernels and variables register as those of any file do, so a `CUfunction` is the address of a host stub.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use super::{Out, list, stubs};
use crate::backend::Address;
use crate::error::{Error, Result, require};
use crate::module;

const HEADING: &str = "// kport's code, in place of PTX\n";
/// The variable with this prefix and a name expression's index holds the address of what it names.
const LOWERED: &str = "__kport_name_";
const TABLE_MARK: &[u8; 24] = b"kport fills this table\0\0";
/// A program does not export the runtime, so the image calls it through a table that is filled before it is loaded.
const SHIM: &str = r#"
static volatile struct {
    char mark[24];
    _Bool (*add_stub)(void *);
    void *(*add_symbol)(void *, int, void *, unsigned long, int);
} table = {"kport fills this table"};
_Bool __kport_add_stub(void *stub) { return table.add_stub(stub); }
void *__kport_add_symbol(void *module, int index, void *host, unsigned long bytes, int kind) {
    return table.add_symbol(module, index, host, bytes, kind);
}
void __kport_add_architecture(int architecture) {}
void __kport_configure(void) { __builtin_trap(); }
void __kport_launch(void) { __builtin_trap(); }
void __kport_device_only(void) { __builtin_trap(); }
"#;

/// `nvrtcResult`
type Outcome = i32;
const INVALID_INPUT: Outcome = 3;
const INVALID_PROGRAM: Outcome = 4;
const COMPILATION: Outcome = 6;
const NAME_EXPRESSION_NOT_VALID: Outcome = 10;

#[derive(Default)]
struct Program {
    /// The name and text of the source, and then of each header.
    files: Vec<(String, String)>,
    /// Each name expression, and what it is lowered to.
    names: Vec<(String, CString)>,
    log: CString,
    image: CString,
}

fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the program promises a string.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

fn texts(pointers: *const *const c_char, count: i32) -> Option<Vec<String>> {
    list(pointers, count.try_into().ok()?).ok()?.iter().map(|&pointer| text(pointer)).collect()
}

/// `None` for an option of NVRTC's that means nothing here.
fn nvcc_flag(option: &str) -> Option<String> {
    const IGNORED: [&str; 8] = [
        "default-device",
        "device-as-default",
        "builtin-",
        "device-int128",
        "minimal",
        "dlto",
        "no-source-include",
        "pch",
    ];
    match option.trim_start_matches('-') {
        name if IGNORED.iter().any(|start| name.starts_with(start)) => None,
        "dc" | "dw" | "device-c" | "device-w" | "rdc=false" | "relocatable-device-code=false" => None,
        _ => Some(option.into()),
    }
}

impl Program {
    /// Gives the shared object if there is one, and the compiler's messages.
    fn build(&self, kport: &OsStr, options: &[String]) -> std::io::Result<(Option<Vec<u8>>, Vec<u8>)> {
        let folder = tempfile::tempdir()?;
        // Messages name the file.
        let name = Path::new(&self.files[0].0).file_stem().unwrap_or("source".as_ref());
        let source = folder.path().join(name).with_extension("cu");
        let [shim, image, include] = ["shim.c", "image.so", "include"].map(|name| folder.path().join(name));
        std::fs::create_dir(&include)?;
        for (name, text) in &self.files[1..] {
            // Only the names that stay inside the folder can be included.
            let parts =
                Path::new(name).components().filter(|part| matches!(part, std::path::Component::Normal(_)));
            let path = include.join(parts.collect::<std::path::PathBuf>());
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            std::fs::write(path, text)?;
        }
        let mut whole = self.files[0].1.clone() + "\n";
        for (expression, lowered) in &self.names {
            _ = writeln!(whole, "const void *{} = (const void *){expression};", lowered.to_string_lossy());
        }
        std::fs::write(&source, whole)?;
        std::fs::write(&shim, SHIM)?;
        let mut command = Command::new(if Path::new(kport).is_file() { kport } else { OsStr::new("kport") });
        command
            .args([
                "cc",
                "-D__CUDACC_RTC__",
                "-rdc=true",
                "-shared",
                "-Xcompiler=-fPIC,-fno-gnu-unique",
                "-Xlinker=-Bsymbolic",
                "-I",
            ])
            .arg(include);
        for flag in options.iter().filter_map(|option| nvcc_flag(option)) {
            // NVRTC takes `-I folder` as one option.
            command.args(
                flag.split_once(' ')
                    .filter(|(name, _)| !name.contains('='))
                    .map_or(vec![&*flag], |(name, value)| vec![name, value.trim()]),
            );
        }
        let output = command.args([&source, &shim]).arg("-o").arg(&image).output()?;
        Ok((output.status.success().then(|| std::fs::read(image)).transpose()?, output.stderr))
    }
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcCreateProgram(
    program: Out<Box<Program>>,
    source: *const c_char,
    name: *const c_char,
    count: i32,
    headers: *const *const c_char,
    names: *const *const c_char,
) -> Outcome {
    let Some((source, (names, headers))) = text(source).zip(texts(names, count).zip(texts(headers, count)))
    else {
        return INVALID_INPUT;
    };
    let name = text(name).filter(|name| !name.is_empty()).unwrap_or_else(|| "default_program".into());
    let files = [(name, source)].into_iter().chain(names.into_iter().zip(headers)).collect();
    program.set(Box::new(Program { files, ..Program::default() })).map_or(INVALID_PROGRAM, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcDestroyProgram(program: Option<&mut Option<Box<Program>>>) -> Outcome {
    program.and_then(Option::take).map_or(INVALID_PROGRAM, |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcAddNameExpression(program: Option<&mut Program>, expression: *const c_char) -> Outcome {
    let Some((program, expression)) = program.zip(text(expression)) else { return INVALID_INPUT };
    program
        .names
        .push((expression, CString::new(format!("{LOWERED}{}", program.names.len())).unwrap_or_default()));
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvrtcGetLoweredName(
    program: Option<&Program>,
    expression: *const c_char,
    lowered: Out<*const c_char>,
) -> Outcome {
    let Some((program, expression)) = program.zip(text(expression)) else { return INVALID_INPUT };
    let Some((_, name)) = program.names.iter().find(|(known, _)| *known == expression) else {
        return NAME_EXPRESSION_NOT_VALID;
    };
    lowered.set(name.as_ptr()).map_or(INVALID_INPUT, |()| 0)
}

/// `kport` is where it was when the program was built.
#[unsafe(no_mangle)]
extern "C" fn __kport_compile(
    program: Option<&mut Program>,
    count: i32,
    options: *const *const c_char,
    kport: *const c_char,
) -> Outcome {
    let Some((program, options)) = program.zip(texts(options, count)) else { return INVALID_INPUT };
    let (image, log) =
        program.build(text(kport).unwrap_or_default().as_ref(), &options).unwrap_or_else(|error| {
            (
                None,
                format!(
                    "error: cannot run `kport cc`, which stands in for NVRTC: {error}; put kport on PATH\n"
                )
                .into(),
            )
        });
    program.log = CString::new(log).unwrap_or_default();
    let Some(image) = image else { return COMPILATION };
    let mut encoded = String::from(HEADING);
    image.iter().for_each(|byte| _ = write!(encoded, "{byte:02x}"));
    program.image = CString::new(encoded).unwrap_or_default();
    0
}

/// Gives the size of the log or of the image, and copies it if there is a place for it.
#[unsafe(no_mangle)]
unsafe extern "C" fn __kport_compiled(
    program: Option<&Program>,
    is_log: i32,
    size: Out<usize>,
    to: *mut u8,
) -> Outcome {
    let Some(program) = program else { return INVALID_PROGRAM };
    let bytes = if is_log != 0 { &program.log } else { &program.image }.as_bytes_with_nul();
    size.offer(bytes.len());
    if !to.is_null() {
        // SAFETY: the program has asked for the size, and made room.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    0
}

fn load(image: &str) -> Option<*mut c_void> {
    let pairs = image.trim_end().as_bytes().chunks(2);
    let mut bytes = pairs
        .map(|pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok())
        .collect::<Option<Vec<_>>>()?;
    let table = bytes.windows(TABLE_MARK.len()).position(|window| window == TABLE_MARK)? + TABLE_MARK.len();
    let entries = [stubs::__kport_add_stub as *const (), stubs::__kport_add_symbol as *const ()];
    bytes
        .get_mut(table..table + size_of_val(&entries))?
        .copy_from_slice(entries.map(|entry| (entry as usize).to_ne_bytes()).as_flattened());
    let file = tempfile::NamedTempFile::new().ok()?;
    std::fs::write(&file, bytes).ok()?;
    let path = CString::new(file.path().as_os_str().as_bytes()).ok()?;
    // SAFETY: the program vouches for the image. It is never closed, since its kernels stay registered.
    Some(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL) })
        .filter(|handle| !handle.is_null())
}

/// The host's address for a kernel or a variable.
fn find(image: *mut c_void, name: *const c_char) -> Result<Address> {
    require(!image.is_null(), Error::InvalidResourceHandle)?;
    let is_lowered = text(name).ok_or(Error::InvalidValue)?.starts_with(LOWERED);
    // SAFETY: the handle came from `load`, and a lowered name is that of a pointer.
    unsafe {
        let symbol = libc::dlsym(image, name).cast::<Address>();
        require(!symbol.is_null(), Error::SymbolNotFound)?;
        Ok(if is_lowered { *symbol } else { symbol as Address })
    }
}

api!(
    fn cuModuleLoadData(module: Out<*mut c_void>, image: *const c_char) -> Result {
        let image = text(image).ok_or(Error::InvalidValue)?;
        let encoded = image.strip_prefix(HEADING).ok_or_else(|| {
            Error::InvalidKernelImage
                .because("PTX and binaries that nvcc made cannot be loaded; compile the source with NVRTC")
        })?;
        module.set(load(encoded).ok_or(Error::InvalidKernelImage)?)
    }

    fn cuModuleGetFunction(function: Out<Address>, image: *mut c_void, name: *const c_char) -> Result {
        let address = find(image, name)?;
        module::kernel_at(address).map_err(|_| Error::SymbolNotFound)?;
        function.set(address)
    }

    fn cuModuleGetGlobal(
        address: Out<Address>,
        bytes: Out<usize>,
        image: *mut c_void,
        name: *const c_char,
    ) -> Result {
        let host = find(image, name)?;
        bytes.offer(module::symbol_at(host).map_err(|_| Error::SymbolNotFound)?.variable().bytes);
        address.offer(super::copies::in_symbol(host, 0, 0)?);
        Ok(())
    }
);
