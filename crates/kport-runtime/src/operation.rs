//! The work that a stream can be given, as a value. A graph is a stored set of these.

use std::ffi::c_void;
use std::sync::Arc;

use crate::backend::{Address, Command, Shape};
use crate::copy::{Call, Copy, Fill};
use crate::error::{Result, valid};
use crate::event::Event;
use crate::graph::{Graph, capture};
use crate::launch::{self, Arguments};
use crate::memory::Owned;
use crate::module::Kernel;
use crate::process::IS_IN_CALLBACK;
use crate::stream::Stream;

pub type HostFunction = extern "C" fn(*mut c_void);

#[derive(Clone)]
pub enum Operation {
    Launch(StoredLaunch),
    Copy(Copy),
    Fill(Fill),
    /// With its argument.
    Host(HostFunction, Address),
    Child(Arc<Graph>),
    Empty,
    Wait(Arc<Event>),
    Record(Arc<Event>),
    /// A graph's allocation has its memory for as long as any copy of the graph lives.
    Allocate(Arc<Owned>, usize),
    Free(Address),
}

#[derive(Clone)]
pub struct StoredLaunch {
    pub kernel: &'static Kernel,
    pub shape: Shape,
    pub arguments: Arc<StoredArguments>,
}

pub struct StoredArguments {
    pub values: Vec<Vec<u8>>,
    /// Of those values, for a program that asks for a node's parameters.
    pub addresses: Vec<Address>,
}

impl StoredLaunch {
    pub fn new(kernel: &'static Kernel, shape: Shape, arguments: &[&[u8]]) -> Self {
        let values = Vec::from_iter(arguments.iter().map(|argument| argument.to_vec()));
        let addresses = values.iter().map(|value| value.as_ptr() as Address).collect();
        StoredLaunch { kernel, shape, arguments: Arc::new(StoredArguments { values, addresses }) }
    }

    pub fn arguments(&self) -> Arguments<'_> {
        self.arguments.values.iter().map(Vec::as_slice).collect()
    }
}

impl Operation {
    /// The checks that do not depend on when it runs.
    pub fn checked(self) -> Result<Self> {
        match &self {
            Operation::Copy(copy) => drop(copy.check()?),
            Operation::Fill(fill) => drop(fill.check()?),
            Operation::Free(address) => valid(crate::memory::find(*address).is_some())?,
            _ => {}
        }
        Ok(self)
    }

    /// Runs it, or adds it to the graph that the stream captures.
    pub fn submit(self, stream: &Arc<Stream>, call: Call) -> Result {
        match (capture::is_active(stream)?, call) {
            (true, Call::Synchronous) => capture::forbid(stream),
            (true, _) => capture::add(stream, self.checked()?),
            (false, _) => self.run(stream, call),
        }
    }

    pub fn run(&self, stream: &Arc<Stream>, call: Call) -> Result {
        match self {
            Operation::Launch(stored) => {
                launch::run(stream, stored.kernel, stored.shape, &stored.arguments())
            }
            Operation::Copy(copy) => copy.run(stream, call),
            Operation::Fill(fill) => fill.run(stream, call),
            &Operation::Host(function, data) => on_host(stream, move |earlier| {
                // As under CUDA, it is not called after a fault.
                if earlier.is_ok() {
                    function(data as _);
                }
            }),
            Operation::Child(graph) => {
                graph.in_order()?.iter().try_for_each(|node| node.operation.run(stream, call))
            }
            Operation::Wait(event) => {
                event.latest()?.map_or(Ok(()), |record| stream.with_turn(|turn| turn.wait_for(&record.point)))
            }
            Operation::Record(event) => event.record(stream),
            Operation::Empty | Operation::Allocate(..) | Operation::Free(_) => Ok(()),
        }
    }
}

/// Runs a function of the program's in the stream's order, once what the stream's kernels printed is out.
pub fn on_host(stream: &Arc<Stream>, function: impl FnOnce(Result) + Send + 'static) -> Result {
    stream.with_turn(|turn| {
        let (session, report) = (stream.session.clone(), turn.report(None));
        let step = move |earlier: Result| {
            let outcome = session
                .watch(earlier)
                .and_then(|()| report.map_or(Ok(()), |report| report.collect(&session)));
            IS_IN_CALLBACK.set(true);
            function(outcome.and(session.check()));
            IS_IN_CALLBACK.set(false);
        };

        turn.submit(Command::Host(Box::new(step)), false).map(drop)
    })
}
