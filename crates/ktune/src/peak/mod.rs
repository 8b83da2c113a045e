//! A device's peak rates, measured with a plain copy and with chains of multiply-adds.

use crate::devices::Found;
use crate::worker::protocol::{Reply, Request, Setup, Stop};
use crate::worker::{Limits, Worker};
use crate::{text, unix};
use ktune_core::data::{Fill, Layout, Number, Scalar, Tolerance};
use ktune_core::spec::Role;
use ktune_core::variant::{Argument, Buffer, Plan, Step};
use ktune_device::{DeviceInfo, Source};
use ktune_model::Api;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(60);
const ROUNDS: i32 = 512;
const RUNS: usize = 6;

/// Single-precision GFLOP/s, and GB/s that count each byte read and each written.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Peak {
    pub gflops: f64,
    pub gbs: f64,
}

enum Probe {
    Copy { lanes: usize },
    Chains { count: usize, lanes: usize },
}

/// Warns, and gives nothing, if the device fails.
pub fn measure(device: &Found) -> Option<Peak> {
    let warn = |stop: &Stop| text::note(&format!("warning: {}: cannot measure its peak: {stop}", device.id));
    try_measure(device).inspect_err(warn).ok()
}

fn try_measure(device: &Found) -> Result<Peak, Stop> {
    let info = &device.info;
    let mut probes = vec![Probe::Copy { lanes: 4 }];
    match info.is_cpu() && info.identity.api == Api::OpenCl {
        true => probes.extend([
            Probe::Copy { lanes: 16 },
            Probe::Chains { count: 6, lanes: 16 },
            Probe::Chains { count: 12, lanes: 16 },
        ]),
        false => probes.push(Probe::Chains { count: 12, lanes: 1 }),
    }
    let text = match info.identity.api {
        Api::Cuda | Api::Native => include_str!("kernels.cu"),
        Api::OpenCl => include_str!("kernels.cl"),
    };
    let source = Source {
        text: text.into(),
        options: Vec::new(),
        kernels: probes.iter().map(Probe::kernel).collect(),
    };
    let directory = device.environment.scratch.clone();
    let setup = Setup { device: info.clone(), only_builds: false, directory, cold_cache: false };
    let limits = Limits { compile: LIMIT, run: LIMIT, is_cancelled: &unix::is_interrupted };
    let mut worker = Worker::start(&device.environment)?;
    let mut ask = |request| worker.ask(&request, limits, &mut |_| {});
    ask(Request::Attach(Box::new(setup)))?;
    ask(Request::Build(0, source))?;
    let mut peak = Peak::default();
    for (kernel, probe) in probes.iter().enumerate() {
        let (plan, work) = probe.plan(kernel, info);
        let Reply::Times(times) = ask(Request::Time(0, plan, RUNS))? else { return Err(Stop::out_of_turn()) };
        let rate = if matches!(probe, Probe::Copy { .. }) { &mut peak.gbs } else { &mut peak.gflops };
        let rates = times.iter().filter(|&&time_ms| time_ms > 0.0).map(|time_ms| work / time_ms / 1e6);
        *rate = rates.fold(*rate, f64::max);
    }
    Ok(peak)
}

impl Probe {
    fn kernel(&self) -> String {
        match self {
            Probe::Copy { lanes } => format!("copy{lanes}"),
            Probe::Chains { count, lanes } => format!("chains{count}x{lanes}"),
        }
    }

    /// With its bytes or operations.
    fn plan(&self, kernel: usize, info: &DeviceInfo) -> (Plan, f64) {
        // Well beyond the caches, which drivers understate.
        let wanted = if info.is_cpu() { (2 * info.cache_size).clamp(64 << 20, 512 << 20) } else { 256 << 20 };
        let bytes =
            1 << wanted.min(info.max_alloc_size / 2).min(info.global_mem_size / 8).max(1 << 20).ilog2();
        let local = 1 << info.max_work_group_size.clamp(1, if info.is_cpu() { 64 } else { 256 }).ilog2();
        let mut arguments = vec![Argument::Buffer(0), Argument::Buffer(1)];
        let (items, work) = match *self {
            Probe::Copy { lanes } => (bytes / 4 / lanes, 2 * bytes),
            Probe::Chains { count, lanes } => {
                arguments.push(Argument::Value(ROUNDS.to_ne_bytes().into()));
                let items =
                    (info.compute_units.max(1) as usize * 32 * local / lanes.isqrt()).min(bytes / 4 / lanes);
                (items, items * lanes * count * 8 * 2 * ROUNDS as usize)
            }
        };
        let buffer = |name: &str| Buffer {
            name: name.into(),
            element: Layout::vector(Scalar::Float, 1, 1, 4),
            bytes,
            page_offset: 0,
            role: Role::Input,
            fill: Fill::Constant(Number::Real(0.7)),
            expect: None,
            seed: 0,
            has_other_guards: false,
            tolerance: Tolerance::default(),
        };
        let step = Step { kernel, global: vec![items], local: vec![local], shared_bytes: 0, arguments };
        (Plan { buffers: vec![Some(buffer("out")), Some(buffer("in"))], steps: vec![step] }, work as f64)
    }
}
