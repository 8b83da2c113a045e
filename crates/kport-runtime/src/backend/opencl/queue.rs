//! Queues and markers.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::ClError;
use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use opencl3::types::cl_event;
use parking_lot::Mutex;

use super::context::{Driver, OpenClContext};
use super::host_steps::HostSteps;
use super::{binder, copies};
use crate::backend::{Command, HostStep, Marker, Progress, Queue, Receipt, own};
use crate::error::{Error, Result};

/// A marker takes a moment even on an idle queue. A query that has just made one gives it this long.
const MARKER_PATIENCE: Duration = Duration::from_millis(5);
/// On NVIDIA a flush takes 1 µs. It follows a command on an idle queue, and then every so many.
const COMMANDS_BETWEEN_FLUSHES: u64 = 16;

/// A command queue, with how far it has come.
pub struct Line {
    queue: CommandQueue,
    driver: Arc<Driver>,
    pub progress: Arc<Progress>,
}

pub struct OpenClQueue {
    pub line: Arc<Line>,
    pub context: OpenClContext,
    steps: Arc<HostSteps>,
    /// The latest event, with the count of commands that it ends.
    latest: Mutex<Option<(u64, Arc<Event>)>>,
    /// Whether each command leaves its event there, so that a query needs no marker. That is free but on NVIDIA, where
    /// it starts with the first query.
    keeps_events: AtomicBool,
}

/// Enqueues the parts of one command, and keeps the events of its first and its last part if they are wanted.
pub struct Parts<'a> {
    pub queue: &'a OpenClQueue,
    wants_events: bool,
    events: Option<[Arc<Event>; 2]>,
    pub needs: Vec<Box<dyn Send>>,
}

struct OpenClMarker {
    event: Arc<Event>,
    clock: Clock,
    driver: Arc<Driver>,
}

enum Clock {
    Start,
    End,
    /// For a device with no timer.
    Host(Arc<OnceLock<Instant>>),
}

impl Line {
    pub fn marker(&self) -> Result<Event> {
        let mut event = null_mut();
        let status = cl!(clEnqueueMarkerWithWaitList(self.queue.get(), 0, null(), &mut event));
        self.driver.check(status, "recording an event")?;
        self.flush().map(|()| Event::new(event))
    }

    pub fn hold_until(&self, event: &Event) -> Result {
        let status = cl!(clEnqueueBarrierWithWaitList(self.queue.get(), 1, &event.get(), null_mut()));
        self.driver.check(status, "waiting for an event")
    }

    fn flush(&self) -> Result {
        self.driver.checked(self.queue.flush(), "starting the device")
    }

    pub fn finish(&self) -> Result {
        // Mesa 22's clFinish does not wait for commands that were flushed, unless another follows them.
        if self.driver.device.info.identity.platform == "rusticl" {
            cl!(clEnqueueMarkerWithWaitList(self.queue.get(), 0, null(), null_mut()));
        }
        self.driver.checked(self.queue.finish(), "waiting for the device")
    }
}

impl OpenClQueue {
    pub fn new(context: OpenClContext, progress: Arc<Progress>) -> Result<Self> {
        let driver = context.driver.clone();
        let queue = CommandQueue::create_default(&driver.context, CL_QUEUE_PROFILING_ENABLE);
        let line = Arc::new(Line { queue: driver.checked(queue, "creating a stream")?, driver, progress });
        let keeps_events = AtomicBool::new(!context.driver.device.is_nvidia);
        Ok(OpenClQueue { line, context, keeps_events, steps: Arc::default(), latest: Mutex::default() })
    }

    /// Whether nothing but the command that is being submitted is unfinished.
    pub fn was_idle(&self) -> bool {
        self.line.progress.has_finished(self.line.progress.submitted() - 1)
    }

    /// A user event holds the queue while another thread runs the step.
    pub fn add_step(&self, step: HostStep) -> Result {
        let (driver, migration) = (self.context.driver.clone(), self.context.migration.clone());
        let gate = driver
            .checked(create_user_event(driver.context.get()).map_err(ClError), "queueing a host function")?;
        let gate = Arc::new(Event::new(gate));
        let added =
            migration.order_step(&self.line, &gate).and_then(|()| self.line.marker()).and_then(|reached| {
                let gate = gate.clone();
                self.steps.add(Box::new(move || {
                    let earlier = driver.checked(reached.wait(), "earlier work");
                    migration.run_step(|| step(earlier));
                    _ = set_user_event_status(gate.get(), CL_COMPLETE);
                }))
            });
        added.inspect_err(|_| _ = set_user_event_status(gate.get(), CL_COMPLETE))?;
        self.line.hold_until(&gate)
    }

    fn marker(&self, event: Arc<Event>, clock: Clock) -> Arc<dyn Marker> {
        Arc::new(OpenClMarker { event, clock, driver: self.context.driver.clone() })
    }

    fn latest_event(&self) -> Result<Arc<Event>> {
        let position = self.line.progress.submitted();
        Ok(self.latest.lock().insert((position, self.line.marker()?.into())).1.clone())
    }
}

impl Parts<'_> {
    /// Gives the driver's status.
    pub fn enqueue(
        &mut self,
        call: impl FnOnce(opencl3::types::cl_command_queue, *mut cl_event) -> Option<i32>,
    ) -> Option<i32> {
        let mut event = null_mut();
        let status =
            call(self.queue.line.queue.get(), if self.wants_events { &raw mut event } else { null_mut() });
        if status == Some(0) && !event.is_null() {
            let event = Arc::new(Event::new(event));
            self.events = Some([self.events.take().map_or(event.clone(), |[first, _]| first), event]);
        }
        status
    }

    pub fn add_step(&mut self, step: impl FnOnce() + Send + 'static) -> Result {
        self.wants_events = false;
        self.queue.add_step(Box::new(|earlier| _ = earlier.map(|()| step())))
    }
}

impl Queue for OpenClQueue {
    fn submit(&self, command: Command, receipt: &mut Receipt) -> Result {
        let device = &self.context.driver.device;
        let is_timed_on_host = receipt.wants_times && !device.has_timer;
        let started = is_timed_on_host.then(|| self.mark(true)).transpose()?;
        let keeps_events = self.keeps_events.load(Relaxed);
        let mut parts = Parts {
            queue: self,
            wants_events: receipt.wants_times || keeps_events,
            events: None,
            needs: Vec::new(),
        };
        let outcome = match command {
            Command::Launch(launch) => binder::launch(&mut parts, &launch),
            Command::Copy { to, from, extent } => copies::copy(&mut parts, to, from, extent),
            Command::Fill { to, extent, pattern } => copies::fill(&mut parts, to, extent, pattern),
            Command::Wait(marker) => self.line.hold_until(&own::<OpenClMarker>(marker).event),
            Command::Host(step) => self.add_step(step),
            Command::Prefetch { .. } => Ok(()),
            Command::Recorded(_) => Err(Error::NotSupported),
        };
        let Parts { wants_events: is_whole, events, needs, .. } = parts;
        receipt.needs = (!needs.is_empty()).then(|| Box::new(needs) as _);
        outcome?;
        let position = self.line.progress.submitted();
        receipt.times = match (started, &events) {
            (Some(started), _) => Some([started, self.mark(true)?]),
            (None, Some([first, last])) if receipt.wants_times => {
                Some([self.marker(first.clone(), Clock::Start), self.marker(last.clone(), Clock::End)])
            }
            _ => None,
        };
        match events.filter(|_| is_whole) {
            Some([_, last]) => *self.latest.lock() = Some((position, last)),
            None if keeps_events => drop(self.latest_event()?),
            None => {}
        }
        let is_due = keeps_events || self.was_idle() || position.is_multiple_of(COMMANDS_BETWEEN_FLUSHES);
        if is_due { self.line.flush() } else { Ok(()) }
    }

    fn mark(&self, is_timed: bool) -> Result<Arc<dyn Marker>> {
        let mut clock = Clock::End;
        if is_timed && !self.context.driver.device.has_timer {
            let time = Arc::<OnceLock<Instant>>::default();
            clock = Clock::Host(time.clone());
            self.add_step(Box::new(move |_| _ = time.set(Instant::now())))?;
        }
        Ok(self.marker(self.latest_event()?, clock))
    }

    fn finish(&self) -> Result {
        self.line.finish()
    }

    fn is_idle(&self) -> Result<bool> {
        let (driver, position) = (&self.context.driver, self.line.progress.submitted());
        if let Some((_, event)) = self.latest.lock().as_ref().filter(|(ends, _)| *ends == position) {
            return is_complete(driver, event);
        }
        let patience = if self.keeps_events.swap(true, Relaxed) { Duration::ZERO } else { MARKER_PATIENCE };
        let (event, start) = (self.latest_event()?, Instant::now());
        while start.elapsed() < patience && !is_complete(driver, &event)? {}
        is_complete(driver, &event)
    }
}

fn is_complete(driver: &Driver, event: &Event) -> Result<bool> {
    let status = driver.checked(event.command_execution_status(), "querying an event")?.0;
    driver.check(Some(status.min(0)), "earlier work").map(|()| status == CL_COMPLETE)
}

impl OpenClMarker {
    fn nanoseconds(&self) -> Result<u64> {
        let time = match self.clock {
            Clock::Start => self.event.profiling_command_start(),
            _ => self.event.profiling_command_end(),
        };
        self.driver.checked(time, "timing an event")
    }
}

impl Marker for OpenClMarker {
    fn is_reached(&self) -> Result<bool> {
        is_complete(&self.driver, &self.event)
    }

    fn wait(&self) -> Result {
        self.driver.checked(self.event.wait(), "waiting for an event")
    }

    fn milliseconds_since(&self, earlier: &dyn Marker) -> Result<f64> {
        let earlier = own::<OpenClMarker>(earlier);
        if let (Clock::Host(now), Clock::Host(then)) = (&self.clock, &earlier.clock) {
            let (now, then) = now.get().zip(then.get()).ok_or(Error::NotReady)?;
            return Ok(
                (now.duration_since(*then).as_secs_f64() - then.duration_since(*now).as_secs_f64()) * 1e3
            );
        }
        Ok(self.nanoseconds()?.wrapping_sub(earlier.nanoseconds()?) as i64 as f64 / 1e6)
    }
}
