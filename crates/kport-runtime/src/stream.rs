//! Streams: a back end's in-order queues, with CUDA's order among them.
//!
//! The default stream waits for the blocking streams, and they wait for it. Before a command is submitted, a wait for a
//! marker is put in for each such stream that has had work since the last one. Only streams with unfinished work are
//! looked at, so idle ones cost nothing.
//!
//! A stream counts its commands, and the runtime learns how many have finished whenever it waits for something. What a
//! command needs, such as a staged copy's bytes, is kept until then. So that this stays bounded in a program that
//! never waits, every so many commands a marker is kept, and the caller waits when it is too far ahead.
//!
//! The default stream's lock may be held while another stream's is taken, but never the other way round.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};

use parking_lot::{Mutex, MutexGuard};

use crate::backend::{Command, Marker, Progress, Queue, Receipt};
use crate::device;
use crate::error::{Error, Result, require};
use crate::graph::capture::Branch;
use crate::handles::{self, Handle, Handles};
use crate::process::{self, IS_IN_CALLBACK};
use crate::report::Report;
use crate::session::Session;

pub static HANDLES: Handles<Stream> = Handles::new(Error::InvalidResourceHandle);
pub const LEGACY: Handle = 1;
pub const PER_THREAD: Handle = 2;

const COMMANDS_BETWEEN_CHECKPOINTS: u64 = 1024;
const MAX_CHECKPOINTS: usize = 8;
/// Of the streams that were destroyed with work in them.
const MAX_ABANDONED: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Default,
    Blocking,
    NonBlocking,
}

pub struct Stream {
    /// Dropped first, while the context is still there.
    queue: Box<dyn Queue>,
    pub session: Arc<Session>,
    pub kind: Kind,
    pub priority: i32,
    /// Unique in the process.
    pub id: Handle,
    pub progress: Arc<Progress>,
    /// Set while it records a graph rather than running its work.
    pub branch: Mutex<Option<Branch>>,
    state: Mutex<State>,
    /// How many of its commands the default stream has waited for.
    joined: AtomicU64,
    /// How many of the default stream's it has waited for.
    followed: AtomicU64,
    is_listed: AtomicBool,
    is_destroyed: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Each with the position of the command that it waits for.
    afterwards: VecDeque<(u64, Afterwards)>,
    checkpoints: VecDeque<(u64, Arc<dyn Marker>)>,
    /// With the position of the last command that uses it.
    report: Option<(u64, Arc<Report>)>,
}

enum Afterwards {
    Release(#[expect(dead_code, reason = "it is only kept alive")] Box<dyn Send>),
    /// The command waited for this point, so that is reached too.
    Reached(Arc<Stream>, u64),
}

/// A place in a stream.
#[derive(Clone)]
pub struct Point {
    pub stream: Arc<Stream>,
    pub position: u64,
    pub marker: Arc<dyn Marker>,
}

/// The right to submit to a stream, which has been ordered against the others.
pub struct Turn<'a> {
    stream: &'a Arc<Stream>,
    state: MutexGuard<'a, State>,
}

pub fn from_handle(handle: Handle) -> Result<Arc<Stream>> {
    require(!IS_IN_CALLBACK.get(), Error::NotPermitted)?;
    match handle {
        0 | LEGACY => device::selected()?.default_stream(),
        PER_THREAD => of_this_thread(),
        _ => {
            require(!process::has_exited(), Error::CudartUnloading)?;
            HANDLES.get(handle).and_then(|stream| stream.session.check().map(|()| stream))
        }
    }
}

fn of_this_thread() -> Result<Arc<Stream>> {
    struct Own(Arc<Stream>);
    impl Drop for Own {
        fn drop(&mut self) {
            if process::is_owner() && !process::has_exited() {
                self.0.destroy();
            }
        }
    }
    thread_local!(static OWN: RefCell<Vec<Own>> = const { RefCell::new(Vec::new()) });
    let session = device::session()?;
    let find = |own: &RefCell<Vec<Own>>| {
        let mut own = own.borrow_mut();
        if let Some(known) = own.iter().find(|known| Arc::ptr_eq(&known.0.session, &session)) {
            return Ok(known.0.clone());
        }
        own.retain(|known| known.0.session.check() != Err(Error::ContextIsDestroyed));
        Stream::new(&session, Kind::Blocking, 0).inspect(|stream| own.push(Own(stream.clone())))
    };
    // A thread's own destructors may still use it.
    OWN.try_with(find).unwrap_or_else(|_| session.device.default_stream())
}

impl Stream {
    pub fn new(session: &Arc<Session>, kind: Kind, priority: i32) -> Result<Arc<Self>> {
        let progress = Arc::<Progress>::default();
        Ok(Arc::new(Stream {
            queue: session.context.new_queue(priority, progress.clone())?,
            session: session.clone(),
            kind,
            priority,
            id: handles::fresh(),
            progress,
            branch: Mutex::default(),
            state: Mutex::default(),
            joined: AtomicU64::new(0),
            followed: AtomicU64::new(0),
            is_listed: AtomicBool::new(false),
            is_destroyed: AtomicBool::new(false),
        }))
    }

    /// Its work goes on, and it is freed once that has finished.
    pub fn destroy(self: &Arc<Self>) {
        self.is_destroyed.store(true, SeqCst);
        if self.progress.is_busy() {
            let end = self.point().ok();
            self.state.lock().checkpoints.extend(end.map(|end| (end.position, end.marker)));
        }
        self.list().sweep();
    }

    fn list(&self) -> &BusyStreams {
        if self.kind == Kind::Blocking { &self.session.blocking } else { &self.session.independent }
    }

    /// Runs `work` as the only thread that submits to this stream.
    pub fn with_turn<T>(self: &Arc<Self>, work: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        let outcome = (|| {
            let leader = self.leader().map(|leader| leader.point()).transpose()?;
            let mut turn = Turn { stream: self, state: self.state.lock() };
            if let Some(point) = leader {
                turn.wait_for(&point)?;
                self.followed.fetch_max(point.position, SeqCst);
            }
            if self.kind == Kind::Default {
                for other in self.session.blocking.all() {
                    if other.progress.submitted() > other.joined.load(SeqCst) {
                        let point = other.point()?;
                        turn.wait_for(&point)?;
                        other.joined.store(point.position, SeqCst);
                    }
                }
            }
            let result = work(&mut turn)?;
            let overdue = turn.checkpoint()?;
            drop(turn);
            if let Some((position, marker)) = overdue {
                marker.wait()?;
                self.reached(position)?;
            }
            Ok(result)
        })();
        self.session.watch(outcome)
    }

    /// The default stream, if this one must wait for work in it.
    fn leader(&self) -> Option<Arc<Stream>> {
        let leader = self.session.default_stream.get().filter(|_| self.kind == Kind::Blocking)?.upgrade()?;
        (leader.progress.is_busy() && leader.progress.submitted() > self.followed.load(SeqCst))
            .then_some(leader)
    }

    /// The place after all that it has been given.
    pub fn point(self: &Arc<Self>) -> Result<Point> {
        let _submitting = self.state.lock();
        Ok(Point {
            stream: self.clone(),
            position: self.progress.submitted(),
            marker: self.queue.mark(false)?,
        })
    }

    /// The number of commands that the queue has been given whole.
    fn position(&self) -> u64 {
        let _submitting = self.state.lock();
        self.progress.submitted()
    }

    /// Waits for the stream's own commands.
    pub fn wait(&self) -> Result {
        require(!IS_IN_CALLBACK.get(), Error::NotPermitted)?;
        let position = self.position();
        if !self.progress.has_finished(position) {
            self.session.watch(self.queue.finish())?;
        }
        self.reached(position)
    }

    /// `cudaStreamSynchronize`
    pub fn synchronize(&self) -> Result {
        self.with_implied().iter().try_for_each(|other| other.wait())?;
        self.wait().and_then(|()| self.session.after_wait())
    }

    /// `cudaStreamQuery`
    pub fn query(&self) -> Result {
        for stream in self.with_implied().iter().map(|other| &**other).chain([self]) {
            require(stream.poll()?, Error::NotReady)?;
        }
        self.session.after_wait()
    }

    fn with_implied(&self) -> Vec<Arc<Stream>> {
        if self.kind == Kind::Default { self.session.blocking.all() } else { Vec::new() }
    }

    /// Whether its commands have finished.
    fn poll(&self) -> Result<bool> {
        let position = self.position();
        let is_done = self.progress.has_finished(position) || self.session.watch(self.queue.is_idle())?;
        if is_done {
            self.reached(position)?;
        }
        Ok(is_done)
    }

    /// Notes that the commands up to `position` have finished, and prints what their kernels printed.
    pub fn reached(&self, position: u64) -> Result {
        // A thread that sees the stream as finished must also see its fault.
        let mut spare = self.session.reports.lock();
        let (due, report) = {
            let mut state = self.state.lock();
            let count = state.afterwards.partition_point(|(needed, _)| *needed <= position);
            state.checkpoints.retain(|(at, _)| *at > position);
            (
                Vec::from_iter(state.afterwards.drain(..count)),
                state.report.take_if(|(last, _)| *last <= position),
            )
        };
        if let Some((_, report)) = report {
            report.collect(&self.session)?;
            spare.push(report);
        }
        self.progress.finished.fetch_max(position, SeqCst);
        drop(spare);
        due.into_iter().try_for_each(|(_, afterwards)| match afterwards {
            Afterwards::Reached(stream, position) if !stream.progress.has_finished(position) => {
                stream.reached(position)
            }
            _ => Ok(()),
        })
    }
}

impl Turn<'_> {
    pub fn stream(&self) -> &Arc<Stream> {
        self.stream
    }

    fn count(&mut self) -> u64 {
        let position = self.stream.progress.submitted.fetch_add(1, SeqCst) + 1;
        if !self.stream.is_listed.load(SeqCst) && !self.stream.is_listed.swap(true, SeqCst) {
            self.stream.list().0.lock().push(self.stream.clone());
        }
        position
    }

    /// Gives the command's start and end, if `wants_times`.
    pub fn submit(&mut self, command: Command, wants_times: bool) -> Result<Option<[Arc<dyn Marker>; 2]>> {
        let mut receipt = Receipt { wants_times, ..Receipt::default() };
        self.count();
        let outcome = self.stream.queue.submit(command, &mut receipt);
        receipt.needs.into_iter().for_each(|needed| self.keep(needed));
        outcome.map(|()| receipt.times)
    }

    /// Keeps something alive until all that has been submitted has finished.
    pub fn keep(&mut self, needed: Box<dyn Send>) {
        self.state.afterwards.push_back((self.stream.progress.submitted(), Afterwards::Release(needed)));
    }

    pub fn mark(&mut self, is_timed: bool) -> Result<Point> {
        let position = self.count();
        Ok(Point { stream: self.stream.clone(), position, marker: self.stream.queue.mark(is_timed)? })
    }

    pub fn wait_for(&mut self, point: &Point) -> Result {
        if Arc::ptr_eq(&point.stream, self.stream) || point.stream.progress.has_finished(point.position) {
            return Ok(());
        }
        let marker = point.marker.clone();
        match self.stream.session.context.reaches(&*point.stream.session.context) {
            true => self.submit(Command::Wait(&*marker), false)?,
            false => self.submit(Command::Host(Box::new(move |_| _ = marker.wait())), false)?,
        };
        let reached = Afterwards::Reached(point.stream.clone(), point.position);
        self.state.afterwards.push_back((self.stream.progress.submitted(), reached));
        Ok(())
    }

    /// The buffer that the stream's kernels report to, if they have one. It is kept for the next command.
    pub fn report(&mut self, spare: Option<Arc<Report>>) -> Option<Arc<Report>> {
        let report = self.state.report.take().map(|(_, report)| report).or(spare)?;
        Some(self.state.report.insert((self.stream.progress.submitted() + 1, report)).1.clone())
    }

    /// Gives the oldest checkpoint if the caller must wait for it.
    fn checkpoint(&mut self) -> Result<Option<(u64, Arc<dyn Marker>)>> {
        let progress = &self.stream.progress;
        let last =
            self.state.checkpoints.back().map_or_else(|| progress.finished.load(SeqCst), |(at, _)| *at);
        if progress.submitted() < last + COMMANDS_BETWEEN_CHECKPOINTS {
            return Ok(None);
        }
        self.state.checkpoints.push_back((progress.submitted(), self.stream.queue.mark(false)?));
        Ok(self.state.checkpoints.front().filter(|_| self.state.checkpoints.len() > MAX_CHECKPOINTS).cloned())
    }
}

/// The streams that may have unfinished work.
#[derive(Default)]
pub struct BusyStreams(Mutex<Vec<Arc<Stream>>>, AtomicUsize);

impl BusyStreams {
    pub fn all(&self) -> Vec<Arc<Stream>> {
        let mut streams = self.0.lock();
        let is_finished = |stream: &mut Arc<Stream>| {
            if stream.progress.is_busy() {
                return false;
            }
            // Another thread may submit to it now, and then one of the two lists it again.
            stream.is_listed.store(false, SeqCst);
            !stream.progress.is_busy() || stream.is_listed.swap(true, SeqCst)
        };
        let finished = Vec::from_iter(streams.extract_if(.., is_finished));
        let busy = streams.clone();
        drop((streams, finished));
        busy
    }

    pub fn clear(&self) {
        let streams = std::mem::take(&mut *self.0.lock());
        streams.iter().for_each(|stream| *stream.state.lock() = State::default());
    }

    /// Now and then frees the destroyed streams that have finished, and waits if too many have not.
    fn sweep(&self) {
        if !self.1.fetch_add(1, SeqCst).is_multiple_of(MAX_ABANDONED / 8) {
            return;
        }
        let mut abandoned = self.all();
        abandoned.retain(|stream| {
            let end = stream
                .is_destroyed
                .load(SeqCst)
                .then(|| stream.state.lock().checkpoints.back().cloned())
                .flatten();
            end.is_some_and(|(position, marker)| {
                marker.is_reached() == Ok(false) || stream.reached(position).is_err()
            })
        });
        abandoned.iter().rev().skip(MAX_ABANDONED).for_each(|stream| _ = stream.wait());
    }
}
