//! NVRTC, CUDA's run-time compiler, which needs neither a GPU nor a driver.
//!
//! cudarc has a binding too, but it looks only on the loader's path, accepts only the major version that it was built
//! for, and panics where NVRTC is missing. That is normal on a user's machine, so the library is opened here.

mod library;

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;

use libloading::Library;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "NVRTC, CUDA's run-time compiler, was not found; install the CUDA toolkit, \
         or set CUDA_HOME to the directory whose lib/ holds libnvrtc"
    )]
    NotFound,
    /// The source or the options are at fault. The text is the compiler's log.
    #[error("{0}")]
    Rejected(String),
    /// NVRTC or the machine is at fault, so the same source may compile another time.
    #[error("{0}")]
    Failed(String),
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Compiled {
    pub cubin: Vec<u8>,
    /// The mangled name of each kernel that was asked for.
    pub entries: Vec<String>,
    pub log: String,
}

const OUT_OF_MEMORY: c_int = 1;
const BUILTIN_OPERATION_FAILURE: c_int = 7;

/// Gives the status of a function of `nvrtc.h`, which is passed each argument with its C type.
macro_rules! status {
    ($library:expr, $name:expr $(, $value:expr => $type:ty)*) => {
        // SAFETY: the types are those of nvrtc.h, and every pointer outlives the call.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name).map(|f| f($($value),*)) }
            .map_err(|error| Error::Failed(format!("NVRTC is too old: {error}")))
    };
}

/// The same, for a function that should not fail.
macro_rules! call {
    ($library:expr, $name:expr $(, $value:expr => $type:ty)*) => {
        status!($library, $name $(, $value => $type)*).and_then(|code| match code {
            0 => Ok(()),
            code => Err(Error::Failed(format!("{} failed with code {code}", $name))),
        })
    };
}

/// The major and minor version.
pub fn version() -> Result<(c_int, c_int)> {
    let (library, mut major, mut minor) = (&library::get()?.library, 0, 0);
    call!(library, "nvrtcVersion", &raw mut major => *mut c_int, &raw mut minor => *mut c_int)?;
    Ok((major, minor))
}

/// Whether it can compile for an architecture such as `sm_90`.
pub fn knows(architecture: &str) -> bool {
    let supported = || -> Result<Vec<c_int>> {
        let (library, mut count) = (&library::get()?.library, 0);
        call!(library, "nvrtcGetNumSupportedArchs", &raw mut count => *mut c_int)?;
        let mut all = vec![0; count as usize];
        call!(library, "nvrtcGetSupportedArchs", all.as_mut_ptr() => *mut c_int).map(|()| all)
    };
    supported().is_ok_and(|all| all.iter().any(|known| format!("sm_{known}") == architecture))
}

/// Compiles to a cubin for an architecture such as `sm_90`, unless `options` name another.
/// `kernels` are names as C++ spells them; naming a template's instance creates it.
pub fn compile(source: &str, options: &[String], kernels: &[String], architecture: &str) -> Result<Compiled> {
    let nvrtc = library::get()?;
    let mut options = options.to_vec();
    let names_architecture =
        |option: &String| ["-arch", "--gpu-architecture"].iter().any(|flag| option.starts_with(flag));
    if !options.iter().any(names_architecture) {
        options.push(format!("--gpu-architecture={architecture}"));
    }
    options.extend(nvrtc.include_dirs.iter().map(|directory| format!("-I{}", directory.display())));

    let program = Program::new(&nvrtc.library, &c_string(source)?)?;
    let kernels = kernels.iter().map(|name| c_string(name)).collect::<Result<Vec<_>>>()?;
    kernels.iter().try_for_each(|name| program.add_name(name))?;
    let log = program.compile(&options)?;
    let cubin = program.output("nvrtcGetCUBIN")?;
    if cubin.is_empty() {
        let why = "error: NVRTC made no cubin; name a real architecture, such as sm_90";
        return Err(Error::Rejected(why.into()));
    }
    let entries = kernels.iter().map(|name| program.mangled_name(name)).collect::<Result<_>>()?;
    Ok(Compiled { cubin, entries, log })
}

struct Program<'a> {
    library: &'a Library,
    handle: *mut c_void,
}

impl<'a> Program<'a> {
    fn new(library: &'a Library, source: &CStr) -> Result<Self> {
        let mut handle = ptr::null_mut();
        call!(library, "nvrtcCreateProgram",
            &raw mut handle => *mut *mut c_void,
            source.as_ptr() => *const c_char,
            c"kernel.cu".as_ptr() => *const c_char,
            0 => c_int,
            ptr::null() => *const *const c_char,
            ptr::null() => *const *const c_char)?;
        Ok(Program { library, handle })
    }

    fn add_name(&self, kernel: &CStr) -> Result<()> {
        call!(self.library, "nvrtcAddNameExpression",
            self.handle => *mut c_void,
            kernel.as_ptr() => *const c_char)
    }

    /// Gives the log.
    fn compile(&self, options: &[String]) -> Result<String> {
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let pointers = Vec::from_iter(options.iter().map(|option| option.as_ptr()));
        let code = status!(self.library, "nvrtcCompileProgram",
            self.handle => *mut c_void,
            pointers.len() as c_int => c_int,
            pointers.as_ptr() => *const *const c_char)?;
        let log = self.output("nvrtcGetProgramLog")?;
        let log = String::from_utf8_lossy(&log).trim_matches(['\0', '\n']).to_owned();
        let failure = || format!("{log}\nnvrtcCompileProgram failed with code {code}");
        match code {
            0 => Ok(log),
            OUT_OF_MEMORY | BUILTIN_OPERATION_FAILURE => Err(Error::Failed(failure())),
            _ => Err(Error::Rejected(failure())),
        }
    }

    /// Calls one of the functions that fill a buffer, whose length its namesake with `Size` gives.
    fn output(&self, getter: &str) -> Result<Vec<u8>> {
        let (mut length, measure) = (0, format!("{getter}Size"));
        call!(self.library, measure.as_str(), self.handle => *mut c_void, &raw mut length => *mut usize)?;
        let mut bytes = vec![0; length];
        if length > 0 {
            call!(self.library, getter, self.handle => *mut c_void, bytes.as_mut_ptr() => *mut u8)?;
        }
        Ok(bytes)
    }

    fn mangled_name(&self, kernel: &CStr) -> Result<String> {
        let mut name = ptr::null();
        call!(self.library, "nvrtcGetLoweredName",
            self.handle => *mut c_void,
            kernel.as_ptr() => *const c_char,
            &raw mut name => *mut *const c_char)
        .map_err(|_| Error::Rejected(format!("error: no kernel {kernel:?}")))?;
        // SAFETY: on success, `name` is a string that the program owns.
        Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let _ = call!(self.library, "nvrtcDestroyProgram", &raw mut self.handle => *mut *mut c_void);
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::Rejected("error: the source holds a NUL character".into()))
}
