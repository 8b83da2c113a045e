//! Workers that are started on demand, lent out, and replaced when they break.

use crate::worker::protocol::{Reply, Request, Setup, Stop};
use crate::worker::{Environment, Limits, Worker};
use ktune_device::ProgramId;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Pool {
    environment: Environment,
    setup: Setup,
    capacity: usize,
    max_starting: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Member>,
    /// Idle, lent or starting.
    members: usize,
    starting: usize,
}

struct Member {
    worker: Worker,
    /// The kernels that it has run, in case one of them damaged it.
    runs: usize,
}

/// A worker, which goes back to its pool unless it broke.
pub struct Lease<'a> {
    pool: &'a Pool,
    member: Option<Member>,
    /// Unloaded when the lease ends.
    pub programs: Vec<ProgramId>,
}

impl Pool {
    pub fn new(environment: Environment, setup: Setup, capacity: usize, max_starting: usize) -> Self {
        Self { environment, setup, capacity, max_starting, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn lease(&self, limits: Limits) -> Result<Lease<'_>, Stop> {
        let is_busy = |state: &mut State| {
            state.idle.is_empty() && (state.members >= self.capacity || state.starting >= self.max_starting)
        };
        let mut state =
            self.changed.wait_while(self.state(), is_busy).unwrap_or_else(PoisonError::into_inner);
        let mut lease = Lease { pool: self, member: state.idle.pop(), programs: Vec::new() };
        if lease.member.is_none() {
            state.members += 1;
            state.starting += 1;
            drop(state);
            let started = self.start(limits);
            self.state().starting -= 1;
            self.changed.notify_all();
            lease.member = Some(started?);
        }
        Ok(lease)
    }

    /// Lets idle workers end, side by side.
    pub fn dismiss(&self) {
        self.state().idle.iter_mut().for_each(|member| member.worker.dismiss());
    }

    fn start(&self, limits: Limits) -> Result<Member, Stop> {
        if (limits.is_cancelled)() {
            return Err(Stop::Cancelled);
        }
        let mut worker = Worker::start(&self.environment)?;
        let limits = Limits { compile: limits.compile.max(std::time::Duration::from_secs(120)), ..limits };
        match worker.ask(&Request::Attach(Box::new(self.setup.clone())), limits, &mut |_| {}) {
            Ok(_) => Ok(Member { worker, runs: 0 }),
            Err(_) if (limits.is_cancelled)() => Err(Stop::Cancelled),
            Err(stop) => Err(Stop::Fatal(format!("cannot open the device: {stop}"))),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease<'_> {
    pub fn ask(
        &mut self,
        request: &Request,
        limits: Limits,
        on_start: &mut dyn FnMut(u32),
    ) -> Result<Reply, Stop> {
        let member = self.member.as_mut().ok_or_else(Stop::out_of_turn)?;
        member.runs += usize::from(matches!(request, Request::Check(..) | Request::Sample(..)));
        member.worker.ask(request, limits, on_start)
    }

    pub fn is_fresh(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.runs == 0)
    }

    pub fn is_sound(&self) -> bool {
        self.member.as_ref().is_some_and(|member| member.worker.is_sound())
    }

    /// Swaps the worker for one that has run nothing.
    pub fn renew(&mut self, limits: Limits) -> Result<(), Stop> {
        self.programs.clear();
        self.member = None;
        self.member = Some(self.pool.start(limits)?);
        Ok(())
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        match self.member.take().filter(|member| member.worker.is_sound()) {
            Some(mut member) => {
                self.programs.iter().for_each(|&id| member.worker.tell(&Request::Unload(id)));
                self.pool.state().idle.push(member);
            }
            None => self.pool.state().members -= 1,
        }
        self.pool.changed.notify_all();
    }
}
