//! Memory from the driver, in blocks. A small request is a part of a block, which goes back once all its parts have.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use opencl3::memory::*;
use opencl3::types::cl_mem;
use parking_lot::{Mutex, RwLock};
use range_alloc::RangeAllocator;

use super::Sharing;
use super::context::Driver;
use super::migration::Migration;
use crate::backend::{Address, Memory, MemoryKind};
use crate::error::{Error, Result, require};
use crate::memory::host_bytes;

/// NVIDIA takes 2 ms and 2 MiB for the smallest SVM allocation, so small requests share blocks.
const POOL_BYTES: usize = 4 << 20;
const MAX_POOLED_BYTES: usize = 256 << 10;
/// What `cudaMalloc` gives. A block also has this much before its first part, for pointers that count from 1.
const ALIGNMENT: usize = 512;
/// Kernels that read a little past an allocation get away with it under CUDA.
const SLACK_BYTES: usize = 4096;
/// Addresses this far apart share a set of a CPU's first cache.
const CACHE_PERIOD: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Residence {
    /// Coarse-grained SVM that only the device uses.
    Device,
    /// A plain buffer. Its addresses are reserved, so that nothing else has them.
    Buffer,
    /// Fine-grained SVM.
    Shared,
    /// Coarse-grained SVM that both sides use: see `migration.rs`.
    Migrating,
    /// A mapped buffer, which is how OpenCL pins host memory. NVIDIA's kernels can use it at that same address.
    Pinned,
}

pub struct Block {
    pub start: Address,
    pub bytes: usize,
    pub residence: Residence,
    /// Whether the host has a migrating block.
    pub is_mapped: AtomicBool,
    /// Over SVM it shares that storage, and has the rectangular copies that SVM lacks.
    buffer: Option<Buffer<u8>>,
    driver: Arc<Driver>,
}

struct Pool {
    block: Arc<Block>,
    parts: RangeAllocator<Address>,
    /// What lies beyond has never been given out, and still holds zeros.
    used_until: Address,
}

pub struct Blocks {
    driver: Arc<Driver>,
    migration: Arc<Migration>,
    all: RwLock<BTreeMap<Address, Arc<Block>>>,
    pools: Mutex<BTreeMap<Residence, Vec<Pool>>>,
    /// Changes whenever a block is added or freed.
    pub epoch: AtomicU64,
    allocated_bytes: AtomicUsize,
    stagger: AtomicUsize,
}

/// Frees its range when it is dropped.
struct Part(Arc<Blocks>, Arc<Block>, Option<Range<Address>>);

impl Blocks {
    pub fn new(driver: Arc<Driver>, migration: Arc<Migration>) -> Self {
        let (epoch, allocated_bytes, stagger) = Default::default();
        Blocks {
            driver,
            migration,
            all: RwLock::default(),
            pools: Mutex::default(),
            epoch,
            allocated_bytes,
            stagger,
        }
    }

    pub fn allocated_bytes(&self) -> usize {
        self.allocated_bytes.load(Relaxed)
    }

    pub fn at(&self, address: Address) -> Option<Arc<Block>> {
        let all = self.all.read();
        let (start, block) = all.range(..=address).next_back()?;
        (address - start < block.bytes).then(|| block.clone())
    }

    pub fn all(&self) -> Vec<Arc<Block>> {
        self.all.read().values().cloned().collect()
    }

    fn residence(&self, kind: MemoryKind) -> Residence {
        let device = &self.driver.device;
        match (kind, device.sharing) {
            (MemoryKind::Device, Sharing::None) => Residence::Buffer,
            (MemoryKind::Device, _) => Residence::Device,
            (_, Sharing::Fine | Sharing::System) => Residence::Shared,
            (_, Sharing::None) => Residence::Pinned,
            (MemoryKind::Pinned, _) if device.is_nvidia => Residence::Pinned,
            (_, Sharing::Coarse) => Residence::Migrating,
        }
    }

    pub fn allocate(self: &Arc<Self>, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        let residence = self.residence(kind);
        if bytes > MAX_POOLED_BYTES {
            let (block, first) = self.add_block_with_margins(residence, bytes)?;
            return Ok(Memory::new(first, Part(self.clone(), block, None)));
        }
        // A pointer to one allocation's end must not be taken for the next one's start.
        let (length, mut pools) = ((bytes + 1).next_multiple_of(ALIGNMENT), self.pools.lock());
        let pools = pools.entry(residence).or_default();
        let take = |pool: &mut Pool| {
            let range = pool.parts.allocate_range(length).ok()?;
            let is_dirty = range.start < pool.used_until;
            pool.used_until = pool.used_until.max(range.end);
            Some((pool.block.clone(), range, is_dirty))
        };
        let found = match pools.iter_mut().rev().find_map(take) {
            Some(found) => Some(found),
            None => {
                let (block, first) = self.add_block_with_margins(residence, POOL_BYTES)?;
                pools.push(Pool {
                    block,
                    parts: RangeAllocator::new(first..first + POOL_BYTES),
                    used_until: first,
                });
                pools.last_mut().and_then(take)
            }
        };
        let (block, range, is_dirty) = found.ok_or(Error::MemoryAllocation)?;
        if is_dirty {
            self.migration.while_still(|| block.clear(range.clone()))?;
        }
        Ok(Memory::new(range.start, Part(self.clone(), block, Some(range))))
    }

    /// From the first byte of a block of its own.
    pub fn allocate_whole(self: &Arc<Self>, kind: MemoryKind, bytes: usize) -> Result<Memory> {
        let block = self.add_block(self.residence(kind), bytes)?;
        Ok(Memory::new(block.start, Part(self.clone(), block, None)))
    }

    /// Gives the block, and where in it `bytes` may start.
    fn add_block_with_margins(&self, residence: Residence, bytes: usize) -> Result<(Arc<Block>, Address)> {
        let device = &self.driver.device;
        // A CPU's driver starts each large block at the same place in a page. A loop over two such arrays then fights
        // over one set of the cache, which made a stencil three times slower on AMD's Zen.
        let stagger =
            if device.info.is_cpu() { self.stagger.fetch_add(ALIGNMENT, Relaxed) % CACHE_PERIOD } else { 0 };
        let whole = (2 * ALIGNMENT + stagger + bytes + SLACK_BYTES).next_multiple_of(ALIGNMENT);
        if !device.is_nvidia && (bytes..whole).contains(&(device.info.max_alloc_size as usize)) {
            return self.add_block(residence, bytes).map(|block| (block.clone(), block.start));
        }
        let block = self.add_block(residence, whole)?;
        Ok((block.clone(), block.start.next_multiple_of(ALIGNMENT) + ALIGNMENT + stagger))
    }

    fn add_block(&self, residence: Residence, bytes: usize) -> Result<Arc<Block>> {
        let device = &self.driver.device;
        let left = device.description.memory_bytes.saturating_sub(self.allocated_bytes());
        require(bytes <= left || residence == Residence::Pinned, Error::MemoryAllocation)?;
        let Some(block) = Block::new(&self.driver, residence, bytes).map(Arc::new) else {
            // CUDA has no limit on one allocation. OpenCL's may be a quarter of the memory, though NVIDIA ignores it.
            require(!device.is_nvidia && bytes as u64 > device.info.max_alloc_size, Error::MemoryAllocation)?;
            let (name, most) = (device.name(), device.info.max_alloc_size >> 20);
            let why = format!("{name} allows {most} MiB in one allocation; make several smaller ones");
            return Err(Error::MemoryAllocation.because(why));
        };
        block.clear(block.start..block.start + block.bytes)?;
        self.allocated_bytes.fetch_add(block.counted_bytes(), Relaxed);
        self.all.write().insert(block.start, block.clone());
        self.epoch.fetch_add(1, Relaxed);
        Ok(block)
    }

    fn remove(&self, block: &Block) {
        self.all.write().remove(&block.start);
        self.allocated_bytes.fetch_sub(block.counted_bytes(), Relaxed);
        self.epoch.fetch_add(1, Relaxed);
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        let Part(blocks, block, range) = self;
        let Some(range) = range.take() else { return blocks.remove(block) };
        let mut pools = blocks.pools.lock();
        let pools = pools.entry(block.residence).or_default();
        let Some(index) = pools.iter().rposition(|pool| Arc::ptr_eq(&pool.block, block)) else { return };
        pools[index].parts.free_range(range);
        // One empty block stays, for a program that allocates and frees in a loop.
        if pools[index].parts.is_empty() && pools.iter().filter(|pool| pool.parts.is_empty()).count() > 1 {
            pools.remove(index);
            blocks.remove(block);
        }
    }
}

impl Block {
    fn new(driver: &Arc<Driver>, residence: Residence, bytes: usize) -> Option<Self> {
        let (context, errands) = (&driver.context, driver.errands.get());
        let buffer = |flags, host: Address| {
            // SAFETY: `host` is null, or SVM of this size that outlives the buffer.
            unsafe { Buffer::create(context, CL_MEM_READ_WRITE | flags, bytes, host as *mut c_void) }.ok()
        };
        let mut block = Block {
            start: 0,
            bytes,
            residence,
            is_mapped: AtomicBool::new(false),
            buffer: None,
            driver: driver.clone(),
        };
        match residence {
            Residence::Buffer => {
                let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
                // SAFETY: a new mapping that nothing may touch.
                let start = unsafe { libc::mmap(null_mut(), bytes, libc::PROT_NONE, flags, -1, 0) };
                block.start = (start != libc::MAP_FAILED).then_some(start as Address)?;
                block.buffer = Some(buffer(0, 0)?);
            }
            Residence::Pinned => {
                let (pinned, both) = (
                    block.buffer.insert(buffer(CL_MEM_ALLOC_HOST_PTR, 0)?).get(),
                    CL_MAP_READ | CL_MAP_WRITE,
                );
                block.start = cl!(clEnqueueMapBuffer(
                    errands,
                    pinned,
                    1,
                    both,
                    0,
                    bytes,
                    0,
                    null(),
                    null_mut(),
                    null_mut()
                ))? as _;
            }
            _ => {
                let grain = if residence == Residence::Shared { CL_MEM_SVM_FINE_GRAIN_BUFFER } else { 0 };
                block.start = cl!(clSVMAlloc(context.get(), CL_MEM_READ_WRITE | grain, bytes, 0))? as Address;
                block.buffer =
                    Some(buffer(CL_MEM_USE_HOST_PTR, Some(block.start).filter(|&start| start != 0)?)?);
            }
        }
        (block.start != 0).then_some(block)?.handed_to_host()
    }

    fn handed_to_host(self) -> Option<Self> {
        (self.residence != Residence::Migrating || self.map().is_ok()).then_some(self)
    }

    pub fn buffer(&self) -> cl_mem {
        self.buffer.as_ref().map_or(null_mut(), ClMem::get)
    }

    /// Whether copies treat it as host memory.
    pub fn is_on_host(&self) -> bool {
        matches!(self.residence, Residence::Shared | Residence::Pinned)
    }

    fn counted_bytes(&self) -> usize {
        if self.residence == Residence::Pinned { 0 } else { self.bytes }
    }

    pub fn map(&self) -> Result {
        let (errands, both) = (self.driver.errands.get(), CL_MAP_READ | CL_MAP_WRITE);
        self.is_mapped.store(true, Relaxed);
        let status =
            cl!(clEnqueueSVMMap(errands, 1, both, self.start as _, self.bytes, 0, null(), null_mut()));
        self.driver.check(status, "moving managed memory to the host")
    }

    pub fn unmap(&self) -> Result {
        self.is_mapped.store(false, Relaxed);
        let status =
            cl!(clEnqueueSVMUnmap(self.driver.errands.get(), self.start as _, 0, null(), null_mut()));
        self.driver.finish_errand(status, "moving managed memory to the device")
    }

    /// Changes what the host may do with its whole pages.
    pub fn protect(&self, access: i32) {
        let pages = whole_pages(self.start..self.start + self.bytes);
        // SAFETY: the pages are this block's.
        unsafe { libc::mprotect(pages.start as _, pages.len(), access) };
    }

    /// Programs count on zeros in fresh memory, where a driver may leave what its compiler had there.
    fn clear(&self, range: Range<Address>) -> Result {
        let is_cpu = self.driver.device.info.is_cpu();
        if self.is_on_host() || self.is_mapped.load(Relaxed) || is_cpu && self.residence == Residence::Device
        {
            clear_on_host(range, is_cpu);
            return Ok(());
        }
        let (errands, zeros) = (self.driver.errands.get(), [0u8; 16]);
        let (offset, step) = (range.start - self.start, if range.len().is_multiple_of(16) { 16 } else { 1 });
        let step = if offset.is_multiple_of(16) { step } else { 1 };
        let pattern = zeros.as_ptr().cast();
        let status = cl!(clEnqueueFillBuffer(
            errands,
            self.buffer(),
            pattern,
            step,
            offset,
            range.len(),
            0,
            null(),
            null_mut()
        ));
        self.driver.finish_errand(status, "clearing memory")
    }
}

fn whole_pages(range: Range<Address>) -> Range<Address> {
    // SAFETY: a query with no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let first = range.start.next_multiple_of(page).min(range.end);
    first..(range.end / page * page).max(first)
}

/// If no device has pinned the pages, the system can drop them, and gives zeros only for those that are touched.
fn clear_on_host(range: Range<Address>, may_drop_pages: bool) {
    let pages = whole_pages(range.clone());
    // SAFETY: the caller owns the range, which is the host's memory.
    unsafe {
        if may_drop_pages && pages.len() > MAX_POOLED_BYTES {
            // A page of a shared mapping would come back with its contents.
            let probe = pages.start as *mut u8;
            probe.write_volatile(1);
            if libc::madvise(probe.cast(), pages.len(), libc::MADV_DONTNEED) == 0
                && probe.read_volatile() == 0
            {
                host_bytes(range.start, pages.start - range.start).fill(0);
                return host_bytes(pages.end, range.end - pages.end).fill(0);
            }
        }
        host_bytes(range.start, range.len()).fill(0);
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (errands, start) = (self.driver.errands.get(), self.start as *mut c_void);
        match self.residence {
            _ if self.start == 0 => return,
            Residence::Pinned => {
                let status =
                    cl!(clEnqueueUnmapMemObject(errands, self.buffer(), start, 0, null(), null_mut()));
                _ = self.driver.finish_errand(status, "freeing pinned memory");
            }
            Residence::Migrating if self.is_mapped.load(Relaxed) => _ = self.unmap(),
            Residence::Migrating if self.driver.device.is_discrete => {
                self.protect(libc::PROT_READ | libc::PROT_WRITE)
            }
            _ => {}
        }
        self.buffer = None;
        match self.residence {
            // SAFETY: the block made this mapping.
            Residence::Buffer => _ = unsafe { libc::munmap(start, self.bytes) },
            Residence::Pinned => {}
            _ => _ = cl!(clSVMFree(self.driver.context.get(), start)),
        }
    }
}
