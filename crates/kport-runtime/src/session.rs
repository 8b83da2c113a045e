//! A device from its first use until its reset: its streams, its loaded kernels, its variables and its fault.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use kport_module::Passed;
use parking_lot::{Mutex, RwLock};

use crate::backend::{Address, Context, HEAP_LIMIT, Marker, MemoryKind};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::graph::capture::Capture;
use crate::launch::Loaded;
use crate::memory::{self, Origin};
use crate::module::{self, Kernel, Module};
use crate::report::Report;
use crate::stream::{BusyStreams, Kind, Stream};
use crate::{pool, tuning};

pub struct Session {
    pub device: &'static Device,
    pub context: Arc<dyn Context>,
    pub default_stream: OnceLock<Weak<Stream>>,
    /// The streams that the default stream waits for, and the others.
    pub blocking: BusyStreams,
    pub independent: BusyStreams,
    pub captures: Mutex<Vec<Arc<Capture>>>,
    pub is_capturing: AtomicBool,
    /// The report buffers that no stream has.
    pub reports: Mutex<Vec<Arc<Report>>>,
    /// Whether the program has recorded an event that it can time.
    pub is_timed: AtomicBool,
    /// The spans in which the device stood still while a kernel was compiled. Events leave them out.
    pub pauses: Mutex<Vec<[Arc<dyn Marker>; 2]>>,
    fault: OnceLock<Error>,
    /// By each kernel's number.
    loaded: RwLock<Vec<Option<Arc<Loaded>>>>,
    prepared_kernels: AtomicUsize,
    /// By the address of each module.
    variables: Mutex<HashMap<(usize, Passed), Address>>,
    heap: Mutex<Option<Address>>,
}

impl Session {
    /// Gives the default stream, which keeps the session alive.
    pub fn start(device: &'static Device) -> Result<Arc<Stream>> {
        let session = Arc::new(Session {
            device,
            context: device.context()?,
            default_stream: OnceLock::new(),
            blocking: BusyStreams::default(),
            independent: BusyStreams::default(),
            captures: Mutex::default(),
            is_capturing: AtomicBool::new(false),
            reports: Mutex::default(),
            is_timed: AtomicBool::new(false),
            pauses: Mutex::default(),
            fault: OnceLock::new(),
            loaded: RwLock::default(),
            prepared_kernels: AtomicUsize::new(0),
            variables: Mutex::default(),
            heap: Mutex::default(),
        });
        let stream = Stream::new(&session, Kind::Default, 0)?;
        _ = session.default_stream.set(Arc::downgrade(&stream));
        Ok(stream)
    }

    /// Lets go of the streams, which hold the session. Any that the program still has then fail.
    pub fn close(&self) {
        _ = self.fault.set(Error::ContextIsDestroyed);
        self.blocking.clear();
        self.independent.clear();
        self.captures.lock().clear();
        self.reports.lock().clear();
        self.pauses.lock().clear();
        self.loaded.write().clear();
    }

    pub fn check(&self) -> Result {
        self.fault.get().map_or(Ok(()), |&fault| Err(fault))
    }

    pub fn set_fault(&self, fault: Error) {
        _ = self.fault.set(fault);
    }

    /// Remembers the outcome of a driver's call if it tells of a fault.
    pub fn watch<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| if error.is_sticky() { *self.fault.get_or_init(|| error) } else { error })
    }

    /// Waits for every stream.
    pub fn finish(&self) -> Result {
        self.blocking.all().iter().chain(&self.independent.all()).try_for_each(|stream| stream.wait())?;
        self.after_wait()
    }

    /// What follows every wait that a program asks for.
    pub fn after_wait(&self) -> Result {
        self.watch(self.context.after_wait())?;
        pool::release_surplus(self);
        self.check()
    }

    pub fn is_idle(&self) -> bool {
        self.blocking.all().is_empty() && self.independent.all().is_empty()
    }

    /// Kernels are registered by static constructors, so more may come after the device was opened.
    pub fn prepare_new_kernels(&self, count: usize) {
        if self.prepared_kernels.load(Relaxed) >= count {
            return;
        }
        let known = self.prepared_kernels.fetch_max(count, Relaxed);
        let (kernels, limits) = (module::kernels_from(known), *self.device.limits.lock());
        self.context.prepare(&kernels, &limits);
        tuning::winners::prepare(self, &kernels);
    }

    pub fn loaded(&self, kernel: &'static Kernel) -> Option<Arc<Loaded>> {
        self.loaded.read().get(kernel.number)?.clone()
    }

    pub fn load(&self, kernel: &'static Kernel) -> Result<Arc<Loaded>> {
        if let Some(known) = self.loaded(kernel) {
            return Ok(known);
        }
        let limits = *self.device.limits.lock();
        let fresh = Loaded::new(self, kernel, self.context.load(kernel, &limits)?);
        let mut loaded = self.loaded.write();
        let count = loaded.len().max(kernel.number + 1);
        loaded.resize(count, None);
        Ok(loaded[kernel.number].get_or_insert(Arc::new(fresh)).clone())
    }

    /// Recursion is compiled for one size of stack.
    pub fn unload_recursive_kernels(&self) {
        self.loaded
            .write()
            .iter_mut()
            .for_each(|slot| drop(slot.take_if(|loaded| loaded.kernel.code.recurses)));
    }

    pub fn has_heap(&self) -> bool {
        self.heap.lock().is_some()
    }

    /// The device's copy of a variable, or the heap. It gets its first value here.
    pub fn address_of(&self, module: &'static Module, variable: Passed) -> Result<Address> {
        let key = (std::ptr::from_ref(module) as usize, variable);
        if let Some(&known) = self.variables.lock().get(&key) {
            return Ok(known);
        }
        let place = self.context.place(module, variable)?;
        let mut variables = self.variables.lock();
        if let Some(&known) = variables.get(&key) {
            return Ok(known);
        }
        let address = match variable {
            Passed::Variable(index) if module.code.variables[index].is_managed => {
                module.managed_address(index)?
            }
            Passed::Variable(index) => {
                self.initialise(&module.code.variables[index], place.map(|place| place.address))?
            }
            _ => self.heap()?,
        };
        if let Some(place) = place.filter(|place| place.is_address) {
            self.context.write(place.address, &address.to_ne_bytes())?;
        }
        Ok(*variables.entry(key).or_insert(address))
    }

    fn initialise(&self, variable: &kport_module::Variable, place: Option<Address>) -> Result<Address> {
        let address = match place {
            Some(address) => memory::adopt(self.device, address, variable.bytes),
            None => {
                memory::allocate_variable(self.device, MemoryKind::Device, variable.bytes, Origin::Variable)?
            }
        };
        self.context.write(address, &variable.initial).map(|()| address)
    }

    fn heap(&self) -> Result<Address> {
        let mut heap = self.heap.lock();
        if let Some(known) = *heap {
            return Ok(known);
        }
        let (header, bytes) = crate::report::empty_heap(self.device.limits.lock()[HEAP_LIMIT], self.device);
        let address = memory::allocate_variable(self.device, MemoryKind::Device, bytes, Origin::Variable)?;
        self.context.write(address, &header)?;
        Ok(*heap.insert(address))
    }
}
