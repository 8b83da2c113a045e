//! Launches, and what the host may ask about a kernel.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

use kport_module::Passed;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::backend::{Address, Command, Function, Launch, Marker, Resources, Shape};
use crate::device::Device;
use crate::error::{Attribute, Error, Result, require, valid};
use crate::module::{Kernel, SymbolKind};
use crate::report::Report;
use crate::session::Session;
use crate::stream::Stream;
use crate::tuning::winners::{self, Winner};
use crate::{image, profile, tuning};

pub type Arguments<'a> = SmallVec<[&'a [u8]; 16]>;

/// A kernel on one device.
pub struct Loaded {
    pub kernel: &'static Kernel,
    pub function: Arc<dyn Function>,
    pub winner: Option<Winner>,
    /// The texture and surface references among its variables.
    references: Vec<usize>,
    /// Set once its variables have their first values.
    is_initialised: OnceLock<()>,
}

impl Loaded {
    pub fn new(session: &Session, kernel: &'static Kernel, function: Arc<dyn Function>) -> Self {
        let is_reference = |index: &usize| {
            matches!(kernel.module.host_copy(*index), Some((_, SymbolKind::Texture | SymbolKind::Surface)))
        };
        let references = kernel.code.variables.iter().copied().filter(is_reference).collect();
        Loaded {
            kernel,
            function,
            winner: winners::find(session, kernel),
            references,
            is_initialised: OnceLock::new(),
        }
    }

    /// Whether a launch needs nothing but its command, so that it can be recorded once and repeated.
    pub fn is_plain(&self) -> bool {
        self.references.is_empty() && self.function.passed().is_empty() && self.winner.is_none()
    }

    pub fn initialise(&self, session: &Session) -> Result {
        let Kernel { module, code, .. } = self.kernel;
        if self.is_initialised.get().is_none() {
            let mut needed = code
                .variables
                .iter()
                .map(|&index| Passed::Variable(index))
                .chain(code.allocates.then_some(Passed::Heap));
            needed.try_for_each(|variable| session.address_of(module, variable).map(drop))?;
            _ = self.is_initialised.set(());
        }
        self.references.iter().try_for_each(|&index| image::update_reference(session, module, index))
    }
}

/// The checks that CUDA makes at once.
pub fn validate(device: &Device, kernel: &Kernel, shape: &Shape) -> Result {
    let within = |sizes: [u32; 3], limits: [u32; 3]| {
        sizes.iter().zip(limits).all(|(size, limit)| (1..=limit).contains(size))
    };
    let is_shaped =
        within(shape.grid, [i32::MAX as u32, 65535, 65535]) && within(shape.block, [1024, 1024, 64]);
    require(is_shaped && shape.block_threads() <= 1024, Error::InvalidConfiguration)?;
    let (threads, name) = (shape.block_threads(), kernel.name());
    valid(
        threads <= kernel.code.max_threads.unwrap_or(threads)
            && shape.shared_bytes <= kernel.shared_limit.load(Relaxed),
    )?;
    if threads > device.max_block_threads {
        let (device, most) = (device.name(), device.max_block_threads);
        let why = format!("`{name}` is launched with {threads} threads a block, and {device} allows {most}");
        return Err(Error::InvalidConfiguration.because(why));
    }
    let shared = shape.shared_bytes + kernel.code.shared_bytes;
    if shared > device.max_shared_bytes {
        let why = format!(
            "`{name}` needs {shared} bytes of shared memory, and {} has {}",
            device.name(),
            device.max_shared_bytes
        );
        return Err(Error::LaunchOutOfResources.because(why));
    }
    Ok(())
}

/// The launch has been validated.
pub fn run(stream: &Arc<Stream>, kernel: &'static Kernel, shape: Shape, own: &[&[u8]]) -> Result {
    match kernel.code.children {
        Some(_) => crate::children::run_family(stream, kernel, shape, own),
        None => run_alone(stream, kernel, shape, own),
    }
}

pub fn run_alone(stream: &Arc<Stream>, kernel: &'static Kernel, shape: Shape, own: &[&[u8]]) -> Result {
    let (session, mut pause) = (&stream.session, None);
    let loaded = match session.loaded(kernel) {
        Some(loaded) => loaded,
        None => {
            pause = start_pause(stream)?;
            session.load(kernel)?
        }
    };
    loaded.initialise(session)?;
    let _turn = kernel.code.syncs_grid.then(|| take_grid_turn(stream, kernel, &shape)).transpose()?;
    let mut submit = |function: &Arc<dyn Function>, shape, own: &[&[u8]], name, wants_times| {
        submit(stream, Launch { function, shape, arguments: own }, kernel, name, &mut pause, wants_times)
    };
    if tuning::capture::is_on() {
        let run = || submit(&loaded.function, shape, own, kernel.name(), true);
        return tuning::capture::observe(stream, kernel, shape, own, run);
    }
    if let Some(winner) = &loaded.winner
        && let Some((shape, sizes)) = winner.launch_for(session, kernel, shape, own)
    {
        let own = Arguments::from_iter(own.iter().copied().chain(sizes.iter().map(|size| &size[..])));
        match submit(&winner.function, shape, &own, &winner.name, false) {
            Err(Error::LaunchOutOfResources) => winner.retire(),
            outcome => return outcome.map(drop),
        }
    }
    submit(&loaded.function, shape, own, kernel.name(), false).map(drop).inspect_err(|error| {
        if *error == Error::LaunchOutOfResources {
            explain_misfit(session.device, &loaded, &shape);
        }
    })
}

/// A kernel whose blocks wait for each other needs them all resident, and the one counter of arrivals to itself.
fn take_grid_turn(
    stream: &Arc<Stream>,
    kernel: &'static Kernel,
    shape: &Shape,
) -> Result<MutexGuard<'static, Weak<Stream>>> {
    static LAST: Mutex<Weak<Stream>> = Mutex::new(Weak::new());
    let session = &stream.session;
    let room = Room::of(session, kernel)?;
    let each = room.resident_blocks(shape.block_threads(), shape.shared_bytes);
    let most = each * session.device.attribute(Attribute::MultiProcessorCount) as usize;
    if shape.grid.iter().map(|&size| size as usize).product::<usize>() > most
        && !room.function.starts_blocks_while_waiting()
    {
        let (name, device) = (kernel.name(), session.device.name());
        return Err(Error::CooperativeLaunchTooLarge
            .because(format!("{device} runs {most} blocks of `{name}` at once")));
    }
    let mut last = LAST.lock();
    let earlier = std::mem::replace(&mut *last, Arc::downgrade(stream)).upgrade();
    earlier.filter(|earlier| !Arc::ptr_eq(earlier, stream)).map_or(Ok(()), |earlier| earlier.wait())?;
    Ok(last)
}

/// Marks where the device starts to wait for a compiler, if an event could time that.
fn start_pause(stream: &Arc<Stream>) -> Result<Option<Arc<dyn Marker>>> {
    let is_timed = stream.session.is_timed.load(Relaxed);
    is_timed.then(|| stream.with_turn(|turn| Ok(turn.mark(true)?.marker))).transpose()
}

/// Adds the arguments that follow the kernel's own.
fn submit(
    stream: &Arc<Stream>,
    own: Launch,
    kernel: &'static Kernel,
    name: &str,
    pause: &mut Option<Arc<dyn Marker>>,
    wants_times: bool,
) -> Result<Option<[Arc<dyn Marker>; 2]>> {
    let (session, passed) = (&stream.session, own.function.passed());
    let mut addresses = SmallVec::<[[u8; 8]; 8]>::new();
    for &variable in passed {
        let is_lasting = matches!(variable, Passed::Variable(_) | Passed::Heap);
        addresses
            .push(if is_lasting { session.address_of(kernel.module, variable)? } else { 0 }.to_ne_bytes());
    }
    if pause.is_none() && session.is_timed.load(Relaxed) && !own.function.is_warm(&own) {
        *pause = start_pause(stream)?;
    }
    let reporting = passed.iter().position(|passed| *passed == Passed::Report);
    let mut spare = reporting.map(|_| Report::take(session)).transpose()?;
    let times = stream.with_turn(|turn| {
        if let Some(index) = reporting {
            let report = turn.report(None).or_else(|| turn.report(spare.take()));
            addresses[index] = report.map_or(0, |report| report.address()).to_ne_bytes();
        }
        let arguments =
            Arguments::from_iter(own.arguments.iter().copied().chain(addresses.iter().map(|it| &it[..])));
        let command = Command::Launch(Launch { arguments: &arguments, ..own });
        let times = turn.submit(command, wants_times || pause.is_some() || profile::is_on())?;
        profile::note(stream, "kernel", name, 0, &times);
        Ok(times)
    });
    if let Some(unused) = spare {
        session.reports.lock().push(unused);
    }
    let times = times?;
    if let Some((from, [started, _])) = pause.take().zip(times.clone()) {
        session.pauses.lock().push([from, started]);
    }
    Ok(times)
}

fn explain_misfit(device: &Device, loaded: &Loaded, shape: &Shape) {
    let Ok(Resources { max_threads, shared_bytes, .. }) = loaded.function.resources() else { return };
    crate::error::warn(format!(
        "`{}` does not fit on {} with {} threads a block and {} bytes of shared memory, emulated warps included; \
         it may have {} and {}",
        loaded.kernel.name(),
        device.name(),
        shape.block_threads(),
        shared_bytes + shape.shared_bytes,
        max_threads.min(device.max_block_threads),
        device.max_shared_bytes
    ));
}

/// What a launch of a kernel may ask for on a device.
pub struct Room {
    pub resources: Resources,
    pub dynamic_shared_bytes: usize,
    device: &'static Device,
    function: Arc<dyn Function>,
    syncs_grid: bool,
}

impl Room {
    pub fn of(session: &Session, kernel: &'static Kernel) -> Result<Self> {
        let (device, function) = (session.device, session.load(kernel)?.function.clone());
        let mut resources = function.resources()?;
        let limits =
            [resources.max_threads, device.max_block_threads].into_iter().chain(kernel.code.max_threads);
        resources.max_threads = limits.min().unwrap_or_default();
        resources.shared_bytes = resources.shared_bytes.max(kernel.code.shared_bytes);
        let left = device.max_shared_bytes.saturating_sub(resources.shared_bytes);
        Ok(Room {
            resources,
            dynamic_shared_bytes: kernel.shared_limit.load(Relaxed).min(left),
            device,
            function,
            syncs_grid: kernel.code.syncs_grid,
        })
    }

    /// The blocks that fit a multiprocessor together.
    pub fn resident_blocks(&self, threads: usize, shared_bytes: usize) -> usize {
        if threads > self.resources.max_threads || shared_bytes > self.dynamic_shared_bytes {
            return 0;
        }
        self.function.resident_blocks(threads, shared_bytes).unwrap_or_else(|| {
            // A driver that does not say is trusted to run one block on each of its units.
            if self.syncs_grid {
                return 1;
            }
            let limit = |attribute| self.device.attribute(attribute) as usize;
            let by_memory = limit(Attribute::MaxSharedMemoryPerMultiprocessor)
                / (shared_bytes + self.resources.shared_bytes).max(1);
            let by_threads = limit(Attribute::MaxThreadsPerMultiProcessor) / threads.next_multiple_of(32);
            by_memory.min(by_threads).min(limit(Attribute::MaxBlocksPerMultiprocessor))
        })
    }
}

/// The address that an argument of 8 bytes holds.
pub fn address_in(argument: &[u8]) -> Address {
    argument.first_chunk().map_or(0, |bytes| Address::from_ne_bytes(*bytes))
}
