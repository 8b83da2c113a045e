//! NVRTC, which compiles with no GPU and no driver.
//!
//! It is loaded here and not through cudarc, which looks only on the loader's path and only for
//! the major version that it was built for.

use crate::{Built, Error, Result, Source};
use libloading::Library;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs, ptr, sync::OnceLock};

type Program = *mut c_void;

// The results that are no fault of the source, and must not be recorded against it.
const OUT_OF_MEMORY: c_int = 1;
const BUILTIN_OPERATION_FAILURE: c_int = 7;

struct Nvrtc {
    library: Library,
    /// NVRTC opens this by name, which finds it off the loader's path only if it is loaded already.
    _builtins: Option<Library>,
    include_dirs: Vec<PathBuf>,
}

/// Calls a function of nvrtc.h, which the caller must give its true types.
macro_rules! call {
    ($nvrtc:expr, $name:literal $(, $value:expr => $type:ty)*) => {
        match $nvrtc.library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name) {
            Ok(function) => match function($($value),*) {
                0 => Ok(()),
                code => Err(Error::Driver(format!("{} failed with code {code}", $name))),
            },
            Err(error) => Err(Error::Driver(format!("NVRTC is too old: {error}"))),
        }
    };
}

pub fn version() -> Result<(c_int, c_int)> {
    let (nvrtc, mut major, mut minor) = (nvrtc()?, 0, 0);
    // SAFETY: the types are nvrtc.h's.
    unsafe { call!(nvrtc, "nvrtcVersion", &mut major => *mut c_int, &mut minor => *mut c_int)? };
    Ok((major, minor))
}

/// Compiles to a cubin for an architecture such as `sm_90`.
pub fn compile(source: &Source, architecture: &str) -> Result<Built> {
    let nvrtc = nvrtc()?;
    let mut options = source.options.clone();
    let names_target =
        |option: &String| ["-arch", "--gpu-architecture"].iter().any(|flag| option.starts_with(flag));
    if !options.iter().any(names_target) {
        options.push(format!("--gpu-architecture={architecture}"));
    }
    let include_dirs = nvrtc.include_dirs.iter();
    options.extend(include_dirs.map(|directory| format!("-I{}", directory.display())));
    if version()? >= (12, 9) {
        // The cache starts the driver in every compiling process.
        options.push("--no-cache".into());
    }
    let mut program = nvrtc.create(&source.text)?;
    let built = nvrtc.compile(program, &source.kernels, &options);
    // SAFETY: the type is nvrtc.h's, and the program is not used again.
    unsafe { call!(nvrtc, "nvrtcDestroyProgram", &mut program => *mut Program)? };
    built
}

impl Nvrtc {
    fn create(&self, text: &str) -> Result<Program> {
        let (text, mut program) = (c_strings([text])?, ptr::null_mut());
        // SAFETY: the types are nvrtc.h's; the strings are copied, and there are no headers.
        unsafe {
            call!(self, "nvrtcCreateProgram",
                &mut program => *mut Program,
                text[0].as_ptr() => *const c_char,
                c"kernel.cu".as_ptr() => *const c_char,
                0 => c_int,
                ptr::null() => *const *const c_char,
                ptr::null() => *const *const c_char)?;
        }
        Ok(program)
    }

    fn compile(&self, program: Program, kernels: &[String], options: &[String]) -> Result<Built> {
        let (kernels, options) = (c_strings(kernels)?, c_strings(options)?);
        let options = pointers(&options);
        // SAFETY: the types are nvrtc.h's, the strings outlive the calls, and each buffer has the
        // size that NVRTC has just asked for.
        unsafe {
            for kernel in &kernels {
                call!(self, "nvrtcAddNameExpression", program => Program, kernel.as_ptr() => *const c_char)?;
            }
            type Compile = unsafe extern "C" fn(Program, c_int, *const *const c_char) -> c_int;
            let compile = self.library.get::<Compile>("nvrtcCompileProgram");
            let compile = compile.map_err(|error| Error::Driver(format!("NVRTC is too old: {error}")))?;
            let code = compile(program, options.len() as c_int, options.as_ptr());
            let mut size = 0;
            call!(self, "nvrtcGetProgramLogSize", program => Program, &mut size => *mut usize)?;
            let mut log = vec![0u8; size.max(1)];
            call!(self, "nvrtcGetProgramLog", program => Program, log.as_mut_ptr() => *mut u8)?;
            let log = String::from_utf8_lossy(&log);
            let log = log.trim_matches(['\0', '\n']).to_owned();
            if code != 0 {
                let why = format!("{log}\nnvrtcCompileProgram failed with code {code}");
                let is_the_machine = [OUT_OF_MEMORY, BUILTIN_OPERATION_FAILURE].contains(&code);
                return Err(if is_the_machine { Error::Driver(why) } else { Error::Build(why) });
            }
            call!(self, "nvrtcGetCUBINSize", program => Program, &mut size => *mut usize)?;
            if size == 0 {
                let why = "error: NVRTC made no cubin; name a real architecture, such as sm_90";
                return Err(Error::Build(why.into()));
            }
            let mut binary = vec![0u8; size];
            call!(self, "nvrtcGetCUBIN", program => Program, binary.as_mut_ptr() => *mut u8)?;
            let entries = kernels.iter().map(|name| self.lowered_name(program, name));
            let entries = entries.collect::<Result<_>>()?;
            Ok(Built { binary, entries, log })
        }
    }

    fn lowered_name(&self, program: Program, kernel: &CStr) -> Result<String> {
        let mut name = ptr::null();
        // SAFETY: the types are nvrtc.h's; on success `name` is a string that the program owns.
        unsafe {
            call!(self, "nvrtcGetLoweredName",
                program => Program, kernel.as_ptr() => *const c_char, &mut name => *mut *const c_char)
            .map_err(|_| Error::Build(format!("error: no kernel {kernel:?}")))?;
            Ok(CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

fn c_strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<CString>> {
    let strings = texts.into_iter().map(|text| CString::new(text.as_ref()));
    let strings = strings.collect::<std::result::Result<_, _>>();
    strings.map_err(|_| Error::Build("error: the source holds a NUL character".into()))
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}

fn nvrtc() -> Result<&'static Nvrtc> {
    static NVRTC: OnceLock<Option<Nvrtc>> = OnceLock::new();
    NVRTC.get_or_init(load).as_ref().ok_or_else(|| {
        Error::Driver(
            "NVRTC, CUDA's run-time compiler, was not found; install the CUDA toolkit, \
             or set CUDA_HOME to the directory whose lib/ holds libnvrtc"
                .into(),
        )
    })
}

fn load() -> Option<Nvrtc> {
    let toolkits = toolkits();
    let in_toolkit = toolkits.iter().find_map(|root| {
        let mut directories = ["lib64", "lib", "bin", "bin/x64"].iter();
        directories.find_map(|name| {
            let directory = root.join(name);
            Some(Nvrtc {
                _builtins: open_in(&directory, &["libnvrtc-builtins.so", "nvrtc-builtins64_"]),
                library: open_in(&directory, &["libnvrtc.so", "nvrtc64_"])?,
                include_dirs: include_dirs(root),
            })
        })
    });
    in_toolkit.or_else(|| {
        let versions = ["", ".13", ".12", ".11.2"];
        let mut names = versions.iter().map(|v| format!("libnvrtc.so{v}"));
        Some(Nvrtc {
            library: names.find_map(|name| open(Path::new(&name)))?,
            _builtins: None,
            include_dirs: toolkits.first().map_or(Vec::new(), |r| include_dirs(r)),
        })
    })
}

fn toolkits() -> Vec<PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].map(env::var_os).into_iter();
    let path = env::var_os("PATH").unwrap_or_default();
    let beside_nvcc = env::split_paths(&path).filter_map(|directory| {
        let nvcc = directory.join("nvcc").canonicalize().ok()?;
        Some(nvcc.parent()?.parent()?.to_owned())
    });
    let usual = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from);
    let roots = named.flatten().map(PathBuf::from);
    let roots = roots.chain(beside_nvcc).chain(usual);
    roots.filter(|root| root.is_dir()).collect()
}

fn include_dirs(root: &Path) -> Vec<PathBuf> {
    let directories = [root.join("include"), root.join("include/cccl")].into_iter();
    // Debian puts the toolkit's headers among the C library's, which NVRTC cannot compile.
    let usable = |directory: &PathBuf| directory.is_dir() && !directory.join("stdio.h").exists();
    directories.filter(usable).collect()
}

fn open_in(directory: &Path, prefixes: &[&str]) -> Option<Library> {
    let entries = fs::read_dir(directory).ok()?.flatten();
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        .filter(|name| !name.contains(".alt."))
        .collect();
    names.sort();
    (names.iter().rev()).find_map(|name| open(&directory.join(name)))
}

fn open(path: &Path) -> Option<Library> {
    // SAFETY: NVRTC's initialisers have no preconditions.
    unsafe { Library::new(path).ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(text: &str, kernel: &str) -> Result<Built> {
        let source = Source { text: text.into(), options: Vec::new(), kernels: vec![kernel.into()] };
        compile(&source, "sm_80")
    }

    #[test]
    fn kernels_compile_and_report_their_symbols() {
        if version().is_err() {
            return eprintln!("skipped: no NVRTC, which comes with a GPU's toolkit");
        }
        let text = "template <class T> __global__ void fill(T *out) { *out = 1; }";
        let built = build(text, "fill<float>").unwrap();
        assert_eq!(built.entries, ["_Z4fillIfEvPT_"]);
        assert!(built.binary.starts_with(b"\x7fELF"));
        let (options, kernels) = (vec!["-DNAME=multi-arch".into()], vec!["fill<float>".into()]);
        assert_eq!(
            compile(&Source { text: text.into(), options, kernels }, "sm_80").unwrap().binary,
            built.binary
        );
        assert!(build(super::super::run::HELPERS, "differ").is_ok());
        let broken = build("__global__ void k() { nothing; }", "k");
        assert!(matches!(broken, Err(Error::Build(log)) if log.contains("nothing")));
    }
}
