//! Compiling source when no embedded binary suits.
//!
//! cudarc's binding panics where NVRTC is missing, which is normal on a user's machine, and
//! finds only the version that it was built for. So the library is opened here.

use crate::format::Variant;
use libloading::Library;
use std::{
    env,
    ffi::{CStr, CString, c_char, c_int, c_void},
    fs, mem,
    path::PathBuf,
    ptr,
    sync::LazyLock,
};

const FILE_NAMES: &[&str] = &[
    "libnvrtc.so",
    "libnvrtc.so.13",
    "libnvrtc.so.12",
    "libnvrtc.so.11.2",
    "nvrtc64_130_0.dll",
    "nvrtc64_120_0.dll",
];

static NVRTC: LazyLock<Option<Library>> = LazyLock::new(|| {
    let in_toolkits = toolkits().flat_map(|root| ["lib64", "lib", "bin"].map(|sub| root.join(sub)));
    in_toolkits.chain([PathBuf::new()]).find_map(|directory| {
        let library = FILE_NAMES.iter().find_map(|name| open(directory.join(name)))?;
        // NVRTC opens its built-ins by name, which works off the loader's path once they are loaded.
        let files = fs::read_dir(directory).into_iter().flatten().flatten();
        let builtins = files.filter(|file| file.file_name().to_string_lossy().contains("nvrtc-builtins.so"));
        builtins.for_each(|file| mem::forget(open(file.path())));
        Some(library)
    })
});

fn open(path: PathBuf) -> Option<Library> {
    // SAFETY: NVRTC's initialisers have no preconditions.
    unsafe { Library::new(path) }.ok()
}

fn toolkits() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os);
    named.filter(|root| !root.is_empty()).map(PathBuf::from).chain(["/usr/local/cuda".into()])
}

/// Calls a function of `nvrtc.h`, given each argument with its C type.
macro_rules! call {
    ($library:expr, $name:expr $(, $value:expr => $type:ty)*) => {
        // SAFETY: the types are those of nvrtc.h, and every pointer outlives the call.
        match unsafe { $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name).map(|f| f($($value),*)) } {
            Ok(0) => Ok(()),
            Ok(code) => Err(format!("{} failed with error {code}", $name)),
            Err(error) => Err(error.to_string()),
        }
    };
}

struct Program<'a>(&'a Library, *mut c_void);

/// A cubin for `architecture`, or the compiler's complaint.
pub fn compile(source: &str, variant: &Variant, architecture: &str) -> Result<Vec<u8>, String> {
    let library = NVRTC.as_ref().ok_or("NVRTC was not found; install it, or set CUDA_HOME")?;
    let c_string = |text: &str| CString::new(text).map_err(|error| error.to_string());
    let source = c_string(source)?;
    let mut options = variant.options.clone();
    if !options
        .iter()
        .any(|option| ["-arch", "--gpu-architecture"].iter().any(|flag| option.starts_with(flag)))
    {
        options.push(format!("--gpu-architecture={architecture}"));
    }
    let includes = toolkits().flat_map(|root| ["include", "include/cccl"].map(|sub| root.join(sub)));
    options.extend(includes.map(|directory| format!("-I{}", directory.display())));
    let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>, _>>()?;
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

    let program = Program::new(library, &source)?;
    for launch in variant.launches.iter().filter(|launch| launch.name != launch.entry) {
        let name = c_string(&launch.name)?;
        // This instantiates a template.
        call!(library, "nvrtcAddNameExpression", program.1 => *mut c_void, name.as_ptr() => *const c_char)?;
    }
    let (count, options) = (options.len() as c_int, options.as_ptr());
    if let Err(error) = call!(library, "nvrtcCompileProgram", program.1 => *mut c_void, count => c_int, options => *const *const c_char)
    {
        let log = program.output("nvrtcGetProgramLog")?;
        return Err(format!("{error}\n{}", String::from_utf8_lossy(&log).trim_end_matches(['\0', '\n'])));
    }
    program.output("nvrtcGetCUBIN")
}

impl<'a> Program<'a> {
    fn new(library: &'a Library, source: &CStr) -> Result<Self, String> {
        let mut handle = ptr::null_mut();
        call!(library, "nvrtcCreateProgram",
            &raw mut handle => *mut *mut c_void,
            source.as_ptr() => *const c_char,
            c"kernel.cu".as_ptr() => *const c_char,
            0 => c_int,
            ptr::null() => *const *const c_char,
            ptr::null() => *const *const c_char)?;
        Ok(Program(library, handle))
    }

    fn output(&self, getter: &str) -> Result<Vec<u8>, String> {
        let (mut length, measure) = (0, format!("{getter}Size"));
        call!(self.0, measure.as_str(), self.1 => *mut c_void, &raw mut length => *mut usize)?;
        let mut bytes = vec![0; length];
        call!(self.0, getter, self.1 => *mut c_void, bytes.as_mut_ptr() => *mut u8)?;
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let _ = call!(self.0, "nvrtcDestroyProgram", &raw mut self.1 => *mut *mut c_void);
    }
}
