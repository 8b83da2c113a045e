//! Turns commands into work for the scheduler.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use smallvec::SmallVec;

use super::scheduler::{self, Line, Step};
use super::{Fault, HAS_FINDING, NativeFunction};
use crate::backend::{Command, Extent, Launch, Marker, Queue, Receipt, Rows, own};
use crate::copy::{fill_on_host, on_host};
use crate::error::{Error, Result};

/// On an idle queue, a copy or a fill of up to this size is made at once.
const MAX_IMMEDIATE_BYTES: usize = 16 << 10;

pub struct NativeQueue {
    line: Arc<Line>,
    fault: Arc<Fault>,
}

struct NativeMarker {
    line: Arc<Line>,
    /// The number of steps that must have finished.
    position: u64,
    time: Option<Arc<OnceLock<Instant>>>,
    fault: Arc<Fault>,
}

/// Arguments are kept as aligned as any type needs.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Aligned(#[expect(dead_code, reason = "kernels read it")] [u8; 16]);

impl NativeQueue {
    pub(super) fn new(fault: Arc<Fault>) -> Self {
        NativeQueue { line: Arc::default(), fault }
    }

    fn add(&self, is_short: bool, work: impl FnOnce() -> Result + Send + 'static) {
        let fault = self.fault.clone();
        let work = move || _ = fault.check().and_then(|()| work()).map_err(|error| fault.set(error));
        match is_short && self.line.is_idle() {
            true => work(),
            false => self.line.add(Step::Work(Box::new(work))),
        }
    }

    fn launch(&self, Launch { function, shape, arguments }: Launch) {
        let &NativeFunction { kernel, compiled, .. } = own(&**function);
        let (mut values, mut starts) = (SmallVec::<[Aligned; 16]>::new(), SmallVec::<[u16; 16]>::new());
        for argument in arguments {
            let start = values.len();
            starts.push(start as u16);
            values.resize(start + argument.len().div_ceil(size_of::<Aligned>()), Aligned([0; 16]));
            // SAFETY: there is room for it now.
            unsafe {
                values.as_mut_ptr().add(start).cast::<u8>().copy_from(argument.as_ptr(), argument.len())
            };
        }
        self.add(false, move || {
            let pointer = |&start: &u16| values.as_ptr().wrapping_add(start.into()).cast();
            let pointers = SmallVec::<[_; 16]>::from_iter(starts.iter().map(pointer));
            // SAFETY: the runtime has checked the arguments' sizes, and the program vouches for the rest.
            unsafe { compiled.launch(shape.grid, shape.block, shape.shared_bytes, &pointers) }.map_err(
                |fault| {
                    HAS_FINDING.fetch_or(kernel.module.code.native.is_sanitized, SeqCst);
                    let error = match fault {
                        kport_native::Fault::IllegalAddress(_) | kport_native::Fault::BadAccess(_) => {
                            Error::IllegalAddress
                        }
                        kport_native::Fault::StackOverflow => Error::HardwareStackError,
                        _ => Error::LaunchFailure,
                    };
                    error.because(format!("in `{}`: {fault}", kernel.name()))
                },
            )
        });
    }
}

/// Calls `work` on pieces of rows, with where each lies in `sides`. Large extents are shared out.
fn for_each_piece<const N: usize>(
    sides: [Rows; N],
    extent: Extent,
    work: impl Fn([Rows; N], Extent) + Sync,
) -> Result {
    kport_native::for_each_part(extent.bytes(), &|part| {
        let mut done = part.start;
        while done < part.end {
            let (row, start) = (done / extent.width, done % extent.width);
            let bytes = (extent.width - start).min(part.end - done);
            let piece = |rows: Rows| Rows {
                first: rows.row(row % extent.height, row / extent.height) + start,
                ..rows
            };
            work(sides.map(piece), Extent::line(bytes));
            done += bytes;
        }
    });
    Ok(())
}

fn copy(to: Rows, from: Rows, extent: Extent) -> Result {
    let end = |rows: Rows| rows.first + rows.span(extent).unwrap_or(0);
    if to.first < end(from) && from.first < end(to) {
        on_host(to, from, extent);
        return Ok(());
    }
    for_each_piece([to, from], extent, |[to, from], piece| on_host(to, from, piece))
}

impl Queue for NativeQueue {
    fn submit(&self, command: Command, receipt: &mut Receipt) -> Result {
        let start = receipt.wants_times.then(|| self.mark(true)).transpose()?;
        match command {
            Command::Launch(launch) => self.launch(launch),
            Command::Copy { to, from, extent } => {
                self.add(extent.bytes() <= MAX_IMMEDIATE_BYTES, move || copy(to, from, extent))
            }
            Command::Fill { to, extent, pattern } => {
                // A piece starts at a multiple of the pattern's length.
                let pattern = SmallVec::<[u8; 4]>::from_slice(pattern);
                let fill =
                    move || for_each_piece([to], extent, |[to], piece| fill_on_host(to, piece, &pattern));
                self.add(extent.bytes() <= MAX_IMMEDIATE_BYTES, fill)
            }
            Command::Wait(marker) => {
                let NativeMarker { line, position, .. } = own(marker);
                self.line.add(Step::Wait(line.clone(), *position))
            }
            Command::Host(step) => {
                let fault = self.fault.clone();
                self.line.add(Step::Host(Box::new(move || step(fault.check()))))
            }
            Command::Prefetch { .. } => {}
            Command::Recorded(_) => return Err(Error::NotSupported),
        }
        receipt.times = start.map(|start| Ok::<_, Error>([start, self.mark(true)?])).transpose()?;
        Ok(())
    }

    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Marker>> {
        let time = is_timed.then(Arc::<OnceLock<Instant>>::default);
        if let Some(time) = time.clone() {
            self.add(true, move || Ok(_ = time.set(Instant::now())));
        }
        Ok(Arc::new(NativeMarker {
            line: self.line.clone(),
            position: self.line.added(),
            time,
            fault: self.fault.clone(),
        }))
    }

    fn finish(&self) -> Result {
        scheduler::wait(&self.line, self.line.added());
        self.fault.check()
    }

    fn is_idle(&self) -> Result<bool> {
        let is_idle = scheduler::query(&self.line, self.line.added());
        self.fault.check().map(|()| is_idle)
    }
}

impl Marker for NativeMarker {
    fn is_reached(&self) -> Result<bool> {
        let is_reached = scheduler::query(&self.line, self.position);
        self.fault.check().map(|()| is_reached)
    }

    fn wait(&self) -> Result {
        scheduler::wait(&self.line, self.position);
        self.fault.check()
    }

    fn milliseconds_since(&self, earlier: &dyn Marker) -> Result<f64> {
        let time = |marker: &NativeMarker| {
            marker.time.as_ref().and_then(|time| time.get().copied()).ok_or(Error::NotReady)
        };
        let (now, then) = (time(self)?, time(own(earlier))?);
        Ok((now.duration_since(then).as_secs_f64() - then.duration_since(now).as_secs_f64()) * 1e3)
    }
}
