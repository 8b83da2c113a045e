//! The driver's streams, events and graphs.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::*;
use smallvec::SmallVec;

use super::context::{Primary, Shared};
use super::function::CudaFunction;
use crate::backend::{Command, Extent, HostStep, Launch, Marker, Queue, Receipt, Rows, own};
use crate::error::{Error, Result};

pub struct CudaQueue {
    handle: Shared<CUstream>,
    primary: Arc<Primary>,
}

struct CudaMarker {
    handle: Shared<CUevent>,
    primary: Arc<Primary>,
}

/// An instantiated graph.
pub struct Recording {
    handle: Shared<CUgraphExec>,
    primary: Arc<Primary>,
}

/// A query's answer.
fn is_done(outcome: Result) -> Result<bool> {
    match outcome {
        Err(Error::NotReady) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

impl CudaQueue {
    /// The runtime orders its streams itself, so none of the driver's waits for the driver's default one.
    pub fn new(primary: Arc<Primary>, priority: i32) -> Result<Self> {
        let mut handle = null_mut();
        primary.enter()?;
        cu!(cuStreamCreateWithPriority(
            &mut handle,
            CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
            priority
        ))?;
        Ok(CudaQueue { handle: Shared(handle), primary })
    }

    pub fn handle(&self) -> CUstream {
        self.handle.0
    }

    fn launch(&self, launch: &Launch) -> Result {
        let (function, shape) = (own::<CudaFunction>(&**launch.function).handle.0, launch.shape);
        let mut arguments =
            SmallVec::<[*mut c_void; 16]>::from_iter(launch.arguments.iter().map(|it| it.as_ptr() as _));
        let ([gx, gy, gz], [bx, by, bz], shared) = (shape.grid, shape.block, shape.shared_bytes as u32);
        let (stream, arguments) = (self.handle(), arguments.as_mut_ptr());
        match shape.is_cooperative {
            true => {
                cu!(cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments))
            }
            false => {
                cu!(cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, null_mut()))
            }
        }
    }

    fn copy(&self, to: Rows, from: Rows, extent: Extent) -> Result {
        if extent.height * extent.depth == 1 {
            return cu!(cuMemcpyAsync(to.first as _, from.first as _, extent.width, self.handle()));
        }
        // Slices that are whole numbers of rows apart are one copy.
        let rows_in_slice = |rows: Rows| {
            rows.slice
                .checked_div(rows.pitch)
                .filter(|&count| count >= extent.height && count * rows.pitch == rows.slice)
        };
        let heights = rows_in_slice(to).zip(rows_in_slice(from));
        let (count, depth) = if heights.is_some() { (1, extent.depth) } else { (extent.depth, 1) };
        let (dst_height, src_height) = heights.unwrap_or((extent.height, extent.height));
        (0..count).try_for_each(|z| {
            let copy = CUDA_MEMCPY3D {
                srcXInBytes: 0,
                srcY: 0,
                srcZ: 0,
                srcLOD: 0,
                srcHost: null_mut(),
                srcArray: null_mut(),
                reserved0: null_mut(),
                dstXInBytes: 0,
                dstY: 0,
                dstZ: 0,
                dstLOD: 0,
                dstHost: null_mut(),
                dstArray: null_mut(),
                reserved1: null_mut(),
                srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
                srcDevice: from.row(0, z) as _,
                srcPitch: from.pitch.max(extent.width),
                srcHeight: src_height,
                dstMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
                dstDevice: to.row(0, z) as _,
                dstPitch: to.pitch.max(extent.width),
                dstHeight: dst_height,
                WidthInBytes: extent.width,
                Height: extent.height,
                Depth: depth,
            };
            cu!(cuMemcpy3DAsync_v2(&copy, self.handle()))
        })
    }

    fn fill(&self, to: Rows, extent: Extent, pattern: &[u8]) -> Result {
        let (stream, width, height) = (self.handle(), extent.width / pattern.len(), extent.height);
        (0..extent.depth).try_for_each(|z| {
            let (first, pitch) = (to.row(0, z) as CUdeviceptr, to.pitch.max(extent.width));
            match *pattern {
                [byte] if height == 1 => cu!(cuMemsetD8Async(first, byte, width, stream)),
                [byte] => cu!(cuMemsetD2D8Async(first, pitch, byte, width, height, stream)),
                [a, b] => {
                    cu!(cuMemsetD2D16Async(first, pitch, u16::from_le_bytes([a, b]), width, height, stream))
                }
                [a, b, c, d] => cu!(cuMemsetD2D32Async(
                    first,
                    pitch,
                    u32::from_le_bytes([a, b, c, d]),
                    width,
                    height,
                    stream
                )),
                _ => Err(Error::InvalidValue),
            }
        })
    }

    /// Unlike a host function, a callback is also called after a fault.
    fn add_step(&self, step: HostStep) -> Result {
        unsafe extern "C" fn run(_: CUstream, status: CUresult, step: *mut c_void) {
            // SAFETY: the driver calls this once, with the box that it was given.
            let step = unsafe { Box::from_raw(step.cast::<HostStep>()) };
            step(super::check(status));
        }
        cu!(cuStreamAddCallback(self.handle(), Some(run), Box::into_raw(Box::new(step)).cast(), 0))
    }
}

impl Queue for CudaQueue {
    fn submit(&self, command: Command, receipt: &mut Receipt) -> Result {
        self.primary.enter()?;
        let started = receipt.wants_times.then(|| self.mark(true)).transpose()?;
        match command {
            Command::Launch(launch) => self.launch(&launch),
            Command::Copy { to, from, extent } => self.copy(to, from, extent),
            Command::Fill { to, extent, pattern } => self.fill(to, extent, pattern),
            Command::Prefetch { address, bytes, is_for_host } => {
                let place = if is_for_host { -1 } else { self.primary.device };
                cu!(cuMemPrefetchAsync(address as _, bytes, place, self.handle()))
            }
            Command::Wait(marker) => {
                cu!(cuStreamWaitEvent(self.handle(), own::<CudaMarker>(marker).handle.0, 0))
            }
            Command::Host(step) => self.add_step(step),
            Command::Recorded(recorded) => {
                cu!(cuGraphLaunch(own::<Recording>(recorded).handle.0, self.handle()))
            }
        }?;
        receipt.times = started.map(|started| self.mark(true).map(|ended| [started, ended])).transpose()?;
        Ok(())
    }

    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Marker>> {
        let (mut handle, flags) =
            (null_mut(), if is_timed { 0 } else { CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 });
        self.primary.enter()?;
        cu!(cuEventCreate(&mut handle, flags))?;
        let marker = Arc::new(CudaMarker { handle: Shared(handle), primary: self.primary.clone() });
        cu!(cuEventRecord(handle, self.handle())).map(|()| marker as _)
    }

    fn finish(&self) -> Result {
        self.primary.enter().and_then(|()| cu!(cuStreamSynchronize(self.handle())))
    }

    fn is_idle(&self) -> Result<bool> {
        is_done(self.primary.enter().and_then(|()| cu!(cuStreamQuery(self.handle()))))
    }
}

impl Marker for CudaMarker {
    fn is_reached(&self) -> Result<bool> {
        is_done(self.primary.enter().and_then(|()| cu!(cuEventQuery(self.handle.0))))
    }

    fn wait(&self) -> Result {
        self.primary.enter().and_then(|()| cu!(cuEventSynchronize(self.handle.0)))
    }

    fn milliseconds_since(&self, earlier: &dyn Marker) -> Result<f64> {
        let mut elapsed = 0.0;
        self.primary.enter()?;
        cu!(cuEventElapsedTime(&mut elapsed, own::<CudaMarker>(earlier).handle.0, self.handle.0))
            .map(|()| elapsed.into())
    }
}

impl Recording {
    pub fn of(primary: &Arc<Primary>, work: &mut dyn FnMut(&dyn Queue) -> Result) -> Result<Self> {
        let (queue, mut graph, mut handle) = (CudaQueue::new(primary.clone(), 0)?, null_mut(), null_mut());
        cu!(cuStreamBeginCapture_v2(queue.handle(), CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED))?;
        let submitted = work(&queue);
        cu!(cuStreamEndCapture(queue.handle(), &mut graph))?;
        let instantiated = submitted.and_then(|()| cu!(cuGraphInstantiateWithFlags(&mut handle, graph, 0)));
        cu!(cuGraphDestroy(graph))?;
        instantiated.map(|()| Recording { handle: Shared(handle), primary: primary.clone() })
    }
}

impl Drop for CudaQueue {
    fn drop(&mut self) {
        _ = self.primary.enter().and_then(|()| cu!(cuStreamDestroy_v2(self.handle.0)));
    }
}

impl Drop for CudaMarker {
    fn drop(&mut self) {
        _ = self.primary.enter().and_then(|()| cu!(cuEventDestroy_v2(self.handle.0)));
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        _ = self.primary.enter().and_then(|()| cu!(cuGraphExecDestroy(self.handle.0)));
    }
}
