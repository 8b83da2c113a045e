//! An engine that lives in a worker, so that a device that crashes or hangs only hands its chunk back.

use super::{Job, Part, limits};
use crate::worker::Worker;
use crate::worker::protocol::{Chunk, Reply, Request, Stop};
use ktune_model::{Api, Winner};
use ktune_runtime::internal::{Engine, Shape};
use std::{ops::Range, time::Duration};

/// Small enough for the allocator to reuse its memory from message to message.
const MESSAGE_BYTES: usize = 4 << 20;

struct Remote {
    worker: Worker,
    timeout: Duration,
}

pub fn load(job: &Job, part: &Part) -> Result<(Box<dyn Engine>, Shape), String> {
    try_load(job, part).map_err(|stop| stop.to_string())
}

fn try_load(job: &Job, part: &Part) -> Result<(Box<dyn Engine>, Shape), Stop> {
    let (Part { device, variant, .. }, mut details) = (part, part.variant.details.clone());
    // Only NVRTC knows a C++ kernel's symbol.
    let entries = match device.info.identity.api {
        Api::Cuda => job.build(device, variant, None)?.1.entries,
        Api::OpenCl => variant.kernels.clone(),
        Api::Native => {
            return Err(Stop::Fatal("`ktune run` needs an OpenCL or CUDA device, not `native`".into()));
        }
    };
    details.launches.iter_mut().zip(entries).for_each(|(launch, entry)| launch.entry = entry);
    let winner = Winner {
        problem: part.problem.clone(),
        device: device.info.identity.clone(),
        trial: String::new(),
        params: part.params.clone(),
        time_ms: 0.0,
        source: variant.source.clone(),
        binary: Vec::new(),
        details,
        decided_at: 0,
    };
    let bundle = ktune_build::internal::bundle_of(&winner).map_err(|error| Stop::Fatal(error.to_string()))?;
    let size =
        job.size.values().map(|&n| usize::try_from(n).map_err(|_| Stop::Fatal("a size is negative".into())));
    let mut worker = Worker::start(&device.environment)?;
    let request = Request::Join(Box::new(device.info.clone()), bundle, size.collect::<Result<_, _>>()?);
    match job.ask(&mut worker, &request)? {
        Reply::Joined(shape) => Ok((Box::new(Remote { worker, timeout: job.timeout }), shape)),
        _ => Err(Stop::out_of_turn()),
    }
}

impl Remote {
    fn ask(&mut self, chunk: Chunk) -> Result<Reply, String> {
        self.worker
            .ask(&Request::Chunk(chunk), limits(self.timeout), &mut |_| {})
            .map_err(|stop| stop.to_string())
    }
}

impl Engine for Remote {
    fn write(&mut self, argument: usize, offset: usize, bytes: &[u8]) -> Result<(), String> {
        let mut messages = bytes.chunks(MESSAGE_BYTES).zip((offset..).step_by(MESSAGE_BYTES));
        messages.try_for_each(|(bytes, offset)| {
            self.ask(Chunk::Write { argument, offset, bytes: bytes.into() }).map(drop)
        })
    }

    fn launch(&mut self, groups: Range<usize>) -> Result<(), String> {
        self.ask(Chunk::Launch(groups)).map(drop)
    }

    fn read(&mut self, argument: usize, offset: usize, into: &mut [u8]) -> Result<(), String> {
        for (into, offset) in into.chunks_mut(MESSAGE_BYTES).zip((offset..).step_by(MESSAGE_BYTES)) {
            match self.ask(Chunk::Read { argument, offset, length: into.len() })? {
                Reply::Binary(bytes) if bytes.len() == into.len() => into.copy_from_slice(&bytes),
                _ => return Err(Stop::out_of_turn().to_string()),
            }
        }
        Ok(())
    }
}
