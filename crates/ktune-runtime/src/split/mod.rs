//! One launch on several devices at once. Each has a thread, and takes chunks of rows as it finishes.

#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod ids;
#[cfg(feature = "opencl")]
mod opencl;
mod schedule;
mod shape;
#[cfg(test)]
mod tests;

pub use device::Device;
pub(crate) use ids::with_true_ids;
pub use shape::Shape;

use crate::{Error, plan};
use schedule::{Pace, Schedule};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fmt, panic, thread};

/// Display drivers end kernels after two seconds or more, which leaves room for uneven rows.
const LONGEST_LAUNCH: Duration = Duration::from_millis(250);

/// A loaded kernel with buffers of its own. Arguments go by the application's order.
pub trait Engine: Send {
    /// Writes part of a buffer, or a scalar's value.
    fn write(&mut self, argument: usize, offset: usize, bytes: &[u8]) -> Result<(), String>;
    /// Runs these work-groups along the split axis, and waits for them.
    fn launch(&mut self, groups: Range<usize>) -> Result<(), String>;
    fn read(&mut self, argument: usize, offset: usize, into: &mut [u8]) -> Result<(), String>;
}

/// A device's name, and its kernel or the reason why it has none.
pub type Loaded = (String, Result<(Box<dyn Engine>, Shape), String>);

/// One argument, in the host's memory.
pub struct Host<'a> {
    /// A buffer's length in bytes, or an integer's value.
    measure: f64,
    bytes: Bytes<'a>,
}

enum Bytes<'a> {
    Shared(&'a [u8]),
    Writable(Mutex<&'a mut [u8]>),
}

impl<'a> Host<'a> {
    /// # Safety
    /// Every byte of the values must be initialised.
    pub unsafe fn input<T: Copy>(values: &'a [T]) -> Self {
        // SAFETY: the same memory, for the same lifetime.
        let bytes = unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        Host { measure: bytes.len() as f64, bytes: Bytes::Shared(bytes) }
    }

    /// # Safety
    /// As for [`Host::input`], and whatever the kernel writes must be a `T`.
    pub unsafe fn output<T: Copy>(values: &'a mut [T]) -> Self {
        // SAFETY: the same memory, for the same lifetime.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) };
        Host { measure: bytes.len() as f64, bytes: Bytes::Writable(Mutex::new(bytes)) }
    }

    /// # Safety
    /// As for [`Host::input`].
    pub unsafe fn value<T: Copy>(value: &'a [T], measure: f64) -> Self {
        // SAFETY: the caller vouches for it.
        Host { measure, ..unsafe { Host::input(value) } }
    }

    fn send(&self, argument: usize, range: Range<usize>, engine: &mut dyn Engine) -> Result<(), String> {
        match &self.bytes {
            _ if range.is_empty() => Ok(()),
            Bytes::Shared(bytes) => engine.write(argument, range.start, &bytes[range]),
            Bytes::Writable(bytes) => {
                // A copy, so that no device waits for another's transfer.
                let copy = bytes.lock().unwrap_or_else(PoisonError::into_inner)[range.clone()].to_vec();
                engine.write(argument, range.start, &copy)
            }
        }
    }
}

/// What one device did in a run. Printing it gives a line for a log.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Share {
    /// The device's name.
    pub device: String,
    /// Its variant, as a [`crate::Choice`] prints. Empty if none could be loaded.
    pub choice: String,
    /// The rows that it finished.
    pub rows: usize,
    /// The launches that it took for them.
    pub chunks: usize,
    /// Why it is not used any more. Its last chunk went to the others.
    pub failure: Option<String>,
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} rows in {} chunks", self.device, self.rows, self.chunks)?;
        self.failure.iter().try_for_each(|failure| write!(f, "; it failed: {failure}"))
    }
}

struct Member {
    share: Share,
    pace: Pace,
    /// `None` after a failure.
    loaded: Option<(Box<dyn Engine>, Shape)>,
}

pub struct SplitKernel {
    kernel: String,
    members: Vec<Member>,
    pub longest_launch: Duration,
}

impl fmt::Debug for SplitKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.members.iter().map(|member| &member.share)).finish()
    }
}

impl SplitKernel {
    /// With no `devices`: each piece of hardware once, under the driver with the closest variant.
    pub fn load(bundle: &[u8], devices: Option<&[Device]>, size: &[usize]) -> Result<Self, Error> {
        let kernel = crate::format::read_bundle(bundle)?.0.kernel;
        Self::new(kernel, device::load_all(bundle, devices, size))
    }

    /// It is an error only if no device has the kernel.
    pub fn new(kernel: String, loaded: Vec<Loaded>) -> Result<Self, Error> {
        let members = loaded.into_iter().map(|(device, loaded)| {
            let choice = loaded.as_ref().map_or(String::new(), |(_, shape)| shape.choice.clone());
            let share = Share { device, choice, failure: loaded.as_ref().err().cloned(), ..Share::default() };
            let pace = Pace::new(loaded.as_ref().map_or(0, |(_, shape)| shape.wave_rows()));
            Member { share, pace, loaded: loaded.ok() }
        });
        let split = SplitKernel { kernel, members: members.collect(), longest_launch: LONGEST_LAUNCH };
        let is_usable = split.shapes().next().is_some();
        if is_usable { Ok(split) } else { Err(Error::NoVariant(split.failures())) }
    }

    /// # Safety
    /// The arguments must have the kernel's types, and the kernel must stay inside its buffers.
    pub unsafe fn run(&mut self, arguments: &[Host]) -> Result<Vec<Share>, Error> {
        self.shapes().try_for_each(|shape| self.check(shape, arguments))?;
        let rows = self.shapes().next().ok_or_else(|| Error::Driver(self.failures()))?.rows;
        // Chunks must end between work-groups on every device.
        let unit =
            self.shapes().fold(1, |unit, shape| least_common_multiple(unit, shape.group_rows).min(rows));
        let paces = self.members.iter().map(|member| member.loaded.as_ref().map(|_| member.pace));
        let schedule = Schedule::new(rows, unit, self.longest_launch.as_secs_f64(), paces.collect());
        thread::scope(|scope| {
            for (index, member) in self.members.iter_mut().enumerate() {
                let schedule = &schedule;
                scope.spawn(move || member.work(index, schedule, arguments));
            }
        });
        if !schedule.is_done() {
            return Err(Error::Driver(self.failures()));
        }
        Ok(self.members.iter().map(|member| member.share.clone()).collect())
    }

    fn check(&self, shape: &Shape, arguments: &[Host]) -> Result<(), Error> {
        plan::check(&self.kernel, &shape.settings, arguments.iter().map(|argument| argument.measure))?;
        let is_lost = |index: usize| matches!(arguments[index].bytes, Bytes::Shared(_));
        let why = if shape.cuts.iter().any(|cut| cut.is_output && is_lost(cut.argument)) {
            "an output is declared constant"
        } else if self.shapes().any(|other| other.rows != shape.rows) {
            "its variants disagree on the number of rows; keep tuning parameters out of `rows`"
        } else {
            return Ok(());
        };
        Err(Error::Argument(format!("{}: {why}", self.kernel)))
    }

    fn shapes(&self) -> impl Iterator<Item = &Shape> {
        self.members.iter().flat_map(|member| &member.loaded).map(|(_, shape)| shape)
    }

    fn failures(&self) -> String {
        let shares = self.members.iter().map(|member| &member.share);
        let lines =
            shares.filter_map(|share| Some(format!("\n  {}: {}", share.device, share.failure.as_ref()?)));
        let reasons =
            if self.members.is_empty() { ": there is none".into() } else { lines.collect::<String>() };
        format!("no device can run {}{reasons}", self.kernel)
    }
}

impl Member {
    fn work(&mut self, index: usize, schedule: &Schedule, arguments: &[Host]) {
        (self.share.rows, self.share.chunks) = (0, 0);
        let Some((engine, shape)) = &mut self.loaded else { return };
        let work = panic::AssertUnwindSafe(|| {
            for (argument, host) in arguments.iter().enumerate() {
                let length =
                    if let Bytes::Shared(bytes) = host.bytes { bytes.len() } else { host.measure as usize };
                host.send(argument, shape.uncut_bytes(argument, length), engine.as_mut())?;
            }
            while let Some(rows) = schedule.take(index) {
                let start = Instant::now();
                run_chunk(engine.as_mut(), shape, &rows, arguments)?;
                self.pace = schedule.finish(index, start.elapsed().as_secs_f64());
                self.share.rows += rows.len();
                self.share.chunks += 1;
            }
            Ok(())
        });
        // The others wait for this chunk, so even a panic must hand it back.
        if let Err(failure) = panic::catch_unwind(work).unwrap_or(Err("its thread panicked".into())) {
            schedule.retire(index);
            (self.loaded, self.share.failure) = (None, Some(failure));
        }
    }
}

fn run_chunk(
    engine: &mut dyn Engine,
    shape: &Shape,
    rows: &Range<usize>,
    arguments: &[Host],
) -> Result<(), String> {
    // Outputs are sent too, since a kernel may read them or leave parts of them alone.
    for cut in &shape.cuts {
        arguments[cut.argument].send(cut.argument, shape.cut_bytes(cut, rows), engine)?;
    }
    engine.launch(rows.start / shape.group_rows..rows.end.div_ceil(shape.group_rows))?;
    let outputs = shape.cuts.iter().filter(|cut| cut.is_output).map(|cut| {
        let range = shape.cut_bytes(cut, rows);
        let mut bytes = vec![0; range.len()];
        engine.read(cut.argument, range.start, &mut bytes).map(|()| (cut.argument, range, bytes))
    });
    // Nothing is overwritten until all has arrived, so a chunk that is handed back starts afresh.
    for (argument, range, bytes) in outputs.collect::<Result<Vec<_>, _>>()? {
        if let Bytes::Writable(host) = &arguments[argument].bytes {
            host.lock().unwrap_or_else(PoisonError::into_inner)[range].copy_from_slice(&bytes);
        }
    }
    Ok(())
}

fn least_common_multiple(a: usize, b: usize) -> usize {
    let (mut divisor, mut rest) = (a, b);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}
