//! Under `ktune app`, each launch runs alone and is shown to the recorder.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use kport_module::Passed;
use ktune_capture::{Argument, DERIVED, LAYER_VARIABLE, ORIGINAL, Origin, RUNTIME_VARIABLE, Recorder, Saved};
use ktune_model::DeviceKind;
use parking_lot::Mutex;

use super::{Tunable, are_aliased, pointers};
use crate::backend::{Address, Marker, MemoryKind, Shape};
use crate::error::Result;
use crate::memory;
use crate::module::Kernel;
use crate::stream::Stream;

/// A kernel's number and a device's ordinal.
type Key = (usize, i32);

struct Capture {
    recorder: Recorder<Key>,
    kernels: HashMap<Key, std::result::Result<Tunable, String>>,
}

static CAPTURE: LazyLock<Option<Mutex<Capture>>> = LazyLock::new(|| {
    Some(Mutex::new(Capture {
        recorder: Recorder::from_environment(RUNTIME_VARIABLE)?,
        kernels: HashMap::new(),
    }))
});

pub fn is_on() -> bool {
    CAPTURE.is_some()
}

/// ktune also watches a program's own OpenCL calls, and would see each launch twice.
pub fn hide_from_layer() {
    if is_on() {
        // SAFETY: this runs before the program has threads that could read the environment.
        unsafe { std::env::remove_var(LAYER_VARIABLE) };
    }
}

pub fn finish() {
    CAPTURE.iter().for_each(|capture| capture.lock().recorder.finish());
}

struct Launch<'a, Run> {
    stream: &'a Arc<Stream>,
    kernel: &'static Kernel,
    tunable: &'a std::result::Result<Tunable, String>,
    shape: Shape,
    own: &'a [&'a [u8]],
    pointers: Vec<Option<Address>>,
    run: Run,
    outcome: Result,
}

/// `run` submits the launch, and gives its start and its end.
pub fn observe(
    stream: &Arc<Stream>,
    kernel: &'static Kernel,
    shape: Shape,
    own: &[&[u8]],
    run: impl FnMut() -> Result<Option<[Arc<dyn Marker>; 2]>>,
) -> Result {
    let Some(capture) = &*CAPTURE else { return Ok(()) };
    let (session, key) = (&stream.session, (kernel.number, stream.session.device.ordinal));
    stream.with_turn(|_| Ok(())).and_then(|()| stream.synchronize())?;
    let Capture { recorder, kernels } = &mut *capture.lock();
    let tunable = &*kernels.entry(key).or_insert_with(|| Tunable::of(session, kernel));
    let passed = tunable.as_ref().map_or(&[][..], |tunable| &tunable.variants.signature.passed);
    let pointers = pointers(session, kernel, passed, own)?;
    let mut launch = Launch { stream, kernel, tunable, shape, own, pointers, run, outcome: Ok(()) };
    recorder.observe(key, &mut launch);
    launch.outcome
}

impl<Run: FnMut() -> Result<Option<[Arc<dyn Marker>; 2]>>> ktune_capture::Launch for Launch<'_, Run> {
    fn introduce(&mut self) -> (ktune_capture::Kernel, Vec<(&'static str, String)>) {
        let identity = self.stream.session.device.backend.description().identity.clone();
        let mut kernel = ktune_capture::Kernel {
            name: self.kernel.name().into(),
            source_name: self.kernel.name().into(),
            api: identity.api,
            device: identity.name,
            platform: identity.platform,
            origin: Origin::Program {
                key: self.kernel.name().into(),
                options: Vec::new(),
                variants: Default::default(),
            },
        };
        let Ok(Tunable { variants, options, key }) = self.tunable else { return (kernel, Vec::new()) };
        let freedoms = &variants.freedoms;
        let described = ktune_capture::Variants {
            prelude: variants.prelude.into(),
            parameter_names: variants.parameter_names.clone(),
            own_parameters: self.own.len(),
            read_only: variants.read_only.clone(),
            integers: freedoms.integers.clone(),
            reshapes: freedoms.reshapes,
            jams: freedoms.jams,
            unrolls: freedoms.unrolls,
            rounds_by_width: freedoms.rounds_by_width,
            rounds_by_constants: freedoms.rounds_by_constants,
        };
        kernel.name = variants.signature.entry.clone();
        kernel.origin = Origin::Program { key: key.clone(), options: options.clone(), variants: described };
        (kernel, vec![(ORIGINAL, variants.original.clone()), (DERIVED, variants.derived.clone())])
    }

    fn threads(&self) -> f64 {
        self.shape.global().iter().map(|&size| size as f64).product()
    }

    fn values(&self) -> Vec<Vec<u8>> {
        self.own
            .iter()
            .map(|value| value.to_vec())
            .chain(self.shape.global().map(|size| size.to_ne_bytes().into()))
            .collect()
    }

    fn describe(&self) -> std::result::Result<Saved, String> {
        let passed = &self.tunable.as_ref()?.variants.signature.passed;
        let is_cpu = self.stream.session.device.backend.description().identity.kind == DeviceKind::Cpu;
        let argument = |(index, pointer): (usize, &Option<Address>)| match pointer {
            Some(pointer) => memory::find(*pointer).map(|allocation| Argument::Buffer {
                bytes: allocation.start + allocation.bytes - pointer,
                page_offset: if is_cpu { pointer % 4096 / 512 * 512 } else { 0 },
            }),
            None if index >= self.own.len() && passed[index - self.own.len()] == Passed::DynamicShared => {
                Some(Argument::Local { bytes: self.shape.shared_bytes as u64 })
            }
            None => Some(Argument::Value),
        };
        let arguments: Option<_> = self.pointers.iter().enumerate().map(argument).collect();
        Ok(Saved {
            global: self.shape.global().map(|size| size as u64).into(),
            local: self.shape.block.map(u64::from).into(),
            shared_bytes: self.shape.shared_bytes as u64,
            is_aliased: are_aliased(&self.pointers),
            arguments: arguments.ok_or("an argument is null, or points into no allocation")?,
        })
    }

    fn read(&self, argument: usize) -> Option<Vec<u8>> {
        let Some(pointer) = self.pointers[argument] else { return Some(self.own[argument].into()) };
        let allocation = memory::find(pointer)?;
        let length = allocation.start + allocation.bytes - pointer;
        if allocation.kind != MemoryKind::Device {
            // SAFETY: the host can use this kind of memory, and the stream is idle.
            return Some(unsafe { memory::host_bytes(pointer, length) }.into());
        }
        let mut bytes = vec![0; length];
        allocation.device.context().and_then(|context| context.read(pointer, &mut bytes)).ok().map(|()| bytes)
    }

    fn run(&mut self) -> Option<f64> {
        let start = Instant::now();
        let times = (self.run)();
        self.outcome = times.as_ref().map(drop).map_err(|error| *error);
        // A kernel's fault is left for a later call to report.
        let times = times.and_then(|times| self.stream.synchronize().map(|()| times)).ok()?;
        // The host's clock also counts the time in which the driver compiles the kernel.
        let on_device = times.and_then(|[started, ended]| ended.milliseconds_since(&*started).ok());
        Some(on_device.filter(|&time| time > 0.0).map_or(start.elapsed().as_secs_f64(), |time| time / 1e3))
    }
}
