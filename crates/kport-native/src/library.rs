//! A shared object of compiled kernels, loaded from its bytes.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::AtomicU64;

use crate::abi;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot hold the compiled kernels in a file: {0}")]
    File(#[from] std::io::Error),
    #[error("cannot load the compiled kernels: {0}")]
    Loader(String),
    #[error("the kernels were compiled by another version of kport; build them again")]
    OtherVersion,
}

pub struct Library {
    kernels: Vec<Option<Kernel>>,
    _loaded: Option<Loaded>,
}

struct Loaded {
    handle: usize,
    /// The loader knows a library by its path, so the number must not be used again while this one is loaded.
    _file: File,
}

pub struct Kernel {
    pub(crate) compiled: &'static abi::Kernel,
    pub(crate) sites: *const *const std::ffi::c_char,
    /// The processor time of a thread in the last launch, or 0.
    pub(crate) picoseconds: AtomicU64,
}

// SAFETY: the pointers are to the library's constants.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

impl Library {
    /// # Safety
    /// The bytes must be kernels that kport compiled, since they will be run.
    pub unsafe fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        // SAFETY: the name is a C string, and a descriptor that comes back is new.
        let mut file = unsafe {
            let descriptor = libc::memfd_create(c"kport-kernels".as_ptr(), libc::MFD_CLOEXEC);
            (descriptor >= 0)
                .then(|| File::from_raw_fd(descriptor))
                .ok_or_else(std::io::Error::last_os_error)?
        };
        file.write_all(bytes)?;
        // A debugger opens the same path, so `self` would be the wrong process.
        let process = std::fs::read_link("/proc/self")?;
        let path =
            CString::new(format!("/proc/{}/fd/{}", process.display(), file.as_raw_fd())).unwrap_or_default();
        // SAFETY: the caller vouches for the code, whose table has the layout of its version.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_LOCAL);
            if handle.is_null() {
                return Err(LoadError::Loader(CStr::from_ptr(libc::dlerror()).to_string_lossy().into()));
            }
            let loaded = Loaded { handle: handle as usize, _file: file };
            Self::with_table(libc::dlsym(handle, c"kport_native_library".as_ptr()).cast(), Some(loaded))
        }
    }

    /// For kernels that are part of the program itself, so that a debugger knows them from the start.
    ///
    /// # Safety
    /// It must be the address of their table.
    pub unsafe fn linked(table: usize) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::with_table(table as *const _, None) }
    }

    unsafe fn with_table(table: *const abi::Library, loaded: Option<Loaded>) -> Result<Self, LoadError> {
        // SAFETY: a table has the layout of its version, and lives as long as its code.
        let (table, compiled) = unsafe {
            let table = table
                .as_ref()
                .filter(|table| table.version == abi::VERSION)
                .ok_or(LoadError::OtherVersion)?;
            (table, std::slice::from_raw_parts(table.kernels, table.kernel_count as usize))
        };
        let kernel = |compiled: &'static abi::Kernel| {
            compiled.thread.map(|_| Kernel { compiled, sites: table.sites, picoseconds: AtomicU64::new(0) })
        };
        Ok(Library { kernels: compiled.iter().map(kernel).collect(), _loaded: loaded })
    }

    /// `None` for one that could not be compiled for the CPU.
    pub fn kernel(&self, index: usize) -> Option<&Kernel> {
        self.kernels.get(index)?.as_ref()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: kernels are borrowed from its library, so none is running.
        unsafe { libc::dlclose(self.handle as *mut _) };
    }
}

impl Kernel {
    pub(crate) fn has(&self, flag: u32) -> bool {
        self.compiled.flags & flag != 0
    }

    /// Best first.
    pub(crate) fn versions(&self) -> impl Iterator<Item = &abi::Version> {
        // SAFETY: the list ends with a null pointer.
        (0..).map_while(|index| unsafe { (*self.compiled.versions.add(index)).as_ref() })
    }
}
