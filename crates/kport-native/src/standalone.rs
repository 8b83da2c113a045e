//! Kernels that run without kport's runtime, for the tuner and its library. Each has its own copy of the variables
//! that it uses.

use serde::{Deserialize, Serialize};

use crate::{Fault, Library, LoadError, allocations};

/// What a launch must know of a kernel. As JSON, it is the kernel's name in a binary.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// In the shared object.
    pub index: usize,
    pub parameter_bytes: Vec<usize>,
    /// The size of each variable that it uses, and the start of its initial value.
    pub variables: Vec<(usize, Vec<u8>)>,
}

#[repr(align(4096))]
#[derive(Clone)]
struct Page([u8; 4096]);

/// An allocation of the device's, which starts on a page.
pub struct Buffer {
    pages: Vec<Page>,
    bytes: usize,
}

impl Buffer {
    /// What follows `start` is zeros.
    pub fn new(bytes: usize, start: &[u8]) -> Result<Self, Fault> {
        let (mut pages, count) = (Vec::new(), bytes.div_ceil(size_of::<Page>()).max(1));
        pages.try_reserve_exact(count).map_err(|_| Fault::OutOfMemory)?;
        pages.resize(count, Page([0; _]));
        for (page, part) in pages.iter_mut().zip(start.chunks(size_of::<Page>())) {
            page.0[..part.len()].copy_from_slice(part);
        }
        allocations::add(pages.as_ptr() as usize, bytes);
        Ok(Buffer { pages, bytes })
    }

    pub fn address(&self) -> usize {
        self.pages.as_ptr() as usize
    }

    pub fn contents(&self) -> &[u8] {
        // SAFETY: the pages hold this many bytes, and whoever launches a kernel vouches that it has no other user.
        unsafe { std::slice::from_raw_parts(self.address() as *const u8, self.bytes) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        allocations::remove(self.address());
    }
}

pub struct Program {
    library: Library,
    kernels: Vec<(Entry, Vec<Buffer>)>,
}

impl Program {
    /// # Safety
    /// As for [`Library::load`].
    pub unsafe fn load<'a>(
        binary: &[u8],
        entries: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, LoadError> {
        // SAFETY: the caller vouches for it.
        let library = unsafe { Library::load(binary)? };
        let kernel = |text: &str| {
            let entry = serde_json::from_str::<Entry>(text)
                .ok()
                .filter(|entry| library.kernel(entry.index).is_some());
            let entry = entry.ok_or(LoadError::OtherVersion)?;
            let variables = entry.variables.iter().map(|(bytes, start)| Buffer::new(*bytes, start));
            let variables =
                variables.collect::<Result<_, _>>().map_err(|fault| LoadError::Loader(fault.to_string()))?;
            Ok((entry, variables))
        };
        Ok(Program { kernels: entries.into_iter().map(kernel).collect::<Result<_, LoadError>>()?, library })
    }

    pub fn entry(&self, kernel: usize) -> Option<&Entry> {
        self.kernels.get(kernel).map(|(entry, _)| entry)
    }

    /// Launches one of the entries. `global` counts threads, as in OpenCL, and `local` may lack axes.
    ///
    /// # Safety
    /// As for [`crate::Kernel::launch`].
    pub unsafe fn launch(
        &self,
        kernel: usize,
        [global, local]: [&[usize]; 2],
        shared_bytes: usize,
        mut arguments: Vec<*const u8>,
    ) -> Result<(), Fault> {
        let (entry, variables) = &self.kernels[kernel];
        let (mut grid, mut block) = ([1; 3], [1; 3]);
        for (axis, threads) in global.iter().enumerate().take(3) {
            let size = local.get(axis).map_or(1, |&size| size.max(1));
            let narrow = |count: usize| u32::try_from(count).map_err(|_| Fault::TooLarge);
            (grid[axis], block[axis]) = (narrow(threads / size)?, narrow(size)?);
        }
        let addresses = Vec::from_iter(variables.iter().map(Buffer::address));
        arguments.extend(addresses.iter().map(|address| std::ptr::from_ref(address).cast()));
        let kernel = self.library.kernel(entry.index).expect("each was found when it was loaded");
        // SAFETY: the caller vouches for its own arguments.
        unsafe { kernel.launch(grid, block, shared_bytes, &arguments) }
    }
}
