//! The kernels and variables of each source file, as its object file registers them.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use kport_module::DeviceCode;
use parking_lot::Mutex;

use crate::backend::{Address, MemoryKind};
use crate::device;
use crate::error::{Error, Result};
use crate::memory::{self, Origin};

/// kport-cc's build script writes the library's hash here. Object files start with the same.
#[unsafe(link_section = ".kport_build")]
#[used]
static BUILD: [u8; 32] = [0; 32];

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    modules: BTreeMap::new(),
    stubs: Vec::new(),
    kernels: Vec::new(),
    by_address: BTreeMap::new(),
    symbols: BTreeMap::new(),
});
static STUB_COUNT: AtomicUsize = AtomicUsize::new(0);

struct Registry {
    /// By the address of their bytes.
    modules: BTreeMap<Address, &'static Module>,
    /// Those that have not been looked at.
    stubs: Vec<&'static Stub>,
    /// In the order of their stubs.
    kernels: Vec<&'static Kernel>,
    /// By the address of their host function, or of their host copy.
    by_address: BTreeMap<Address, &'static Kernel>,
    symbols: BTreeMap<Address, Symbol>,
}

pub struct Module {
    pub code: DeviceCode,
    /// For each variable that host code names.
    symbols: Mutex<BTreeMap<usize, (Address, SymbolKind)>>,
    managed: Mutex<BTreeMap<usize, Address>>,
}

pub struct Kernel {
    pub module: &'static Module,
    /// Its place in the module, and among all kernels.
    pub index: usize,
    pub number: usize,
    pub code: &'static kport_module::Kernel,
    /// Of its host function.
    pub address: Address,
    /// The most dynamic shared memory that a launch may ask for.
    pub shared_limit: AtomicUsize,
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub module: &'static Module,
    pub index: usize,
}

/// As in `kport/stubs.h`, like the two structs below.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[expect(dead_code, reason = "programs make these values")]
pub enum SymbolKind {
    Plain,
    Managed,
    Texture,
    Surface,
}

#[repr(C)]
pub struct Stub {
    name: extern "C" fn() -> KernelName,
    kernel: AtomicPtr<Kernel>,
}

#[repr(C)]
struct KernelName {
    module: Address,
    key: *const c_char,
    address: Address,
}

/// What stands for the module of a file that was compiled with `-rdc`: its part of the linked one.
#[repr(C)]
struct Reference {
    /// All ones, where a module has its hash.
    mark: [u8; 32],
    /// From here to the module.
    offset: isize,
    kernels: [usize; 2],
    /// The index of each of the file's variables follows.
    variables: [usize; 0],
}

fn reference(address: Address) -> Option<&'static Reference> {
    // SAFETY: a module and a reference both start with 32 bytes.
    unsafe { (*(address as *const [u8; 32]) == [u8::MAX; 32]).then(|| &*(address as *const Reference)) }
}

pub fn abort(why: &str) -> ! {
    crate::error::warn(why);
    std::process::abort()
}

impl Registry {
    /// The bytes are the hash of the runtime that they were made for, their length, and the encoded code.
    fn module(&mut self, address: Address) -> &'static Module {
        let address = address.wrapping_add_signed(reference(address).map_or(0, |part| part.offset));
        self.modules.entry(address).or_insert_with(|| {
            let header = address as *const [u8; 32];
            // SAFETY: every object file starts its device code with that header. The compiler must not assume zeros.
            let bytes = unsafe {
                (*header == std::ptr::read_volatile(&BUILD)).then(|| {
                    let length = header.add(1).cast::<u64>();
                    std::slice::from_raw_parts(length.add(1).cast(), length.read_unaligned() as usize)
                })
            };
            let Some(code) = bytes.and_then(DeviceCode::decode) else {
                abort("an object file of this program comes from another version of kport; build it again")
            };
            Box::leak(Box::new(Module { code, symbols: Mutex::default(), managed: Mutex::default() }))
        })
    }

    fn kernel(&mut self, stub: &Stub) -> Result<&'static Kernel> {
        let name = (stub.name)();
        // SAFETY: a stub's key is a string literal.
        let (module, key) = (self.module(name.module), unsafe { CStr::from_ptr(name.key) }.to_string_lossy());
        if let Some(known) = self.by_address.get(&name.address).filter(|known| known.code.key == key) {
            return Ok(known);
        }
        let [first, end] = reference(name.module).map_or([0, module.code.kernels.len()], |part| part.kernels);
        let index = (first..end).find(|&index| module.code.kernels[index].key == key);
        let index = index.ok_or_else(|| {
            Error::InvalidDeviceFunction
                .because(format!("no device code was built for {key}; see the warnings of its build"))
        })?;
        let kernel = self.add(module, index, name.address);
        self.by_address.insert(name.address, kernel);
        Ok(kernel)
    }

    fn add(&mut self, module: &'static Module, index: usize, address: Address) -> &'static Kernel {
        let code = &module.code.kernels[index];
        let shared_limit = AtomicUsize::new((48usize << 10).saturating_sub(code.shared_bytes));
        let kernel = &*Box::leak(Box::new(Kernel {
            module,
            index,
            number: self.kernels.len(),
            code,
            address,
            shared_limit,
        }));
        self.kernels.push(kernel);
        kernel
    }

    fn read_stubs(&mut self) -> &mut Self {
        std::mem::take(&mut self.stubs).into_iter().for_each(|stub| _ = self.kernel(stub));
        self
    }
}

pub fn add_stub(stub: &'static Stub) {
    REGISTRY.lock().stubs.push(stub);
    STUB_COUNT.fetch_add(1, Ordering::Relaxed);
}

/// At most this many kernels are known.
pub fn kernel_count() -> usize {
    STUB_COUNT.load(Ordering::Relaxed)
}

pub fn kernels_from(first: usize) -> Vec<&'static Kernel> {
    REGISTRY.lock().read_stubs().kernels.get(first..).unwrap_or_default().to_vec()
}

pub fn kernel_at(address: Address) -> Result<&'static Kernel> {
    REGISTRY.lock().read_stubs().by_address.get(&address).copied().ok_or(Error::InvalidDeviceFunction)
}

/// The kernel that device code launches under this number.
pub fn child(module: &'static Module, number: u64) -> Result<&'static Kernel> {
    let index = module.code.kernels.iter().position(|kernel| kernel.child_number == Some(number));
    let (index, mut registry) = (index.ok_or(Error::InvalidDeviceFunction)?, REGISTRY.lock());
    let known = registry
        .read_stubs()
        .kernels
        .iter()
        .find(|kernel| std::ptr::eq(kernel.module, module) && kernel.index == index);
    Ok(known.copied().unwrap_or_else(|| {
        STUB_COUNT.fetch_add(1, Ordering::Relaxed);
        registry.add(module, index, 0)
    }))
}

pub fn symbol_at(address: Address) -> Result<Symbol> {
    REGISTRY.lock().symbols.get(&address).copied().ok_or(Error::InvalidSymbol)
}

/// The variable with this index in the module at `module`.
pub fn symbol(module: Address, index: usize) -> Symbol {
    // SAFETY: the link step listed each variable that the file registers.
    let index = reference(module).map_or(index, |part| unsafe { *part.variables.as_ptr().add(index) });
    Symbol { module: REGISTRY.lock().module(module), index }
}

impl Stub {
    pub fn kernel(&self) -> Result<&'static Kernel> {
        // SAFETY: it is null, or a kernel that was leaked.
        if let Some(known) = unsafe { self.kernel.load(Ordering::Acquire).as_ref() } {
            return Ok(known);
        }
        let kernel = REGISTRY.lock().kernel(self)?;
        self.kernel.store(std::ptr::from_ref(kernel).cast_mut(), Ordering::Release);
        Ok(kernel)
    }
}

impl Symbol {
    pub fn variable(&self) -> &'static kport_module::Variable {
        &self.module.code.variables[self.index]
    }

    /// Ties it to the address by which host code names it.
    pub fn register(self, host: Address, kind: SymbolKind) {
        self.module.symbols.lock().insert(self.index, (host, kind));
        REGISTRY.lock().symbols.insert(host, self);
    }
}

impl Module {
    pub fn host_copy(&self, index: usize) -> Option<(Address, SymbolKind)> {
        self.symbols.lock().get(&index).copied()
    }

    /// A `__managed__` variable has one copy, for the host and all devices.
    pub fn managed_address(&self, index: usize) -> Result<Address> {
        let (mut managed, variable) = (self.managed.lock(), &self.code.variables[index]);
        if let Some(&known) = managed.get(&index) {
            return Ok(known);
        }
        let address = memory::allocate_variable(
            device::selected()?,
            MemoryKind::Managed,
            variable.bytes,
            Origin::Lasting,
        )?;
        // SAFETY: no kernel has been given the memory yet.
        unsafe { memory::host_bytes(address, variable.initial.len()) }.copy_from_slice(&variable.initial);
        Ok(*managed.entry(index).or_insert(address))
    }
}

impl Kernel {
    pub fn name(&self) -> &'static str {
        &self.code.source_name
    }
}
